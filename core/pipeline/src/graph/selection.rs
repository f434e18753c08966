//! Which roots a change reaches, and why.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::Error;
use terragucci_model::text::listed;

use super::{Graph, Node, Removed};
use crate::code::is_module_file;
use crate::layout::is_in_sample;
use crate::paths::{ancestors, file_name, is_within, parent};

#[derive(Clone, Default)]
pub struct Selection {
    pub roots: BTreeMap<String, Selected>,
    pub removed: Vec<Removed>,
}

#[derive(Debug, Clone, Default)]
pub struct Selected {
    pub reasons: Vec<String>,
    /// Set if it is selected only because it follows other roots: those of them whose own files changed.
    pub after: BTreeSet<String>,
    /// Set if the change that selects it cannot be planned without a guess.
    pub refusal: Option<Error>,
}

impl Selection {
    pub fn all(graph: &Graph, reason: &str) -> Self {
        let selected = Selected { reasons: vec![reason.into()], ..Selected::default() };
        Self { roots: graph.roots.keys().map(|path| (path.clone(), selected.clone())).collect(), removed: Vec::new() }
    }
}

/// The roots that are made of one of the `changed` files, and all that follow or may follow those.
pub fn select(graph: &Graph, changed: &[String]) -> Selection {
    let changed = BTreeSet::from_iter(changed.iter().map(String::as_str));
    let folders = BTreeSet::from_iter(graph.roots.values().map(|node| node.folder.as_str()));
    let selected = |(path, node): (&String, &Node)| {
        let reasons = reasons_of(node, &changed, &folders);
        (!reasons.is_empty()).then(|| (path.clone(), Selected { reasons, ..Selected::default() }))
    };
    let mut roots = graph.roots.iter().filter_map(selected).collect();
    add_followers(graph, &mut roots);
    let certain = BTreeSet::from_iter(roots.keys().cloned());
    while add_possible_readers(graph, &certain, &mut roots) {
        add_followers(graph, &mut roots);
    }
    Selection { roots, removed: Vec::new() }
}

/// The changed files that are `path`, lie under it, or hold it: git names a submodule or a link itself, and not the
/// files behind it.
fn changes_in<'a>(path: &'a str, changed: &'a BTreeSet<&str>) -> impl Iterator<Item = &'a str> {
    let start = if path == "." { "" } else { path };
    let under = changed.range(start..).take_while(move |file| file.starts_with(start));
    let under = under.copied().filter(move |file| is_within(file, path));
    under.chain(ancestors(path).filter(|folder| changed.contains(folder)))
}

/// Whether a file is for people, or for the forge. No path that is unknown is taken to lead there.
fn is_about_the_code(path: &str) -> bool {
    let name = file_name(path).to_uppercase();
    let is_named =
        ["README", "CHANGELOG", "CONTRIBUTING", "LICENSE", "CODEOWNERS"].iter().any(|it| name.starts_with(it));
    is_named || name.ends_with(".MD") || path.starts_with(".git") || path.starts_with(".forgejo")
}

/// `folders` are those of all roots.
fn reasons_of(node: &Node, changed: &BTreeSet<&str>, folders: &BTreeSet<&str>) -> Vec<String> {
    let is_of_nested_root = |file: &str| {
        let nearest = ancestors(parent(file)).find(|folder| folders.contains(folder));
        nearest.is_some_and(|folder| folder != node.folder && is_within(folder, &node.folder))
    };
    let own =
        changes_in(&node.folder, changed).find(|file| !node.not_its_own.contains(*file) && !is_of_nested_root(file));
    let is_said = |source: &str| own.is_some() && is_within(source, &node.folder);
    let sources =
        node.sources.iter().filter(|(source, _)| changes_in(source, changed).next().is_some() && !is_said(source));
    let mut reasons = Vec::from_iter(own.map(|file| format!("{file} changed")));
    reasons.extend(sources.map(|(source, role)| format!("{role} {source} changed")));
    if reasons.is_empty() {
        let may_be = |file: &str, end: &str| match end {
            _ if is_in_sample(file) && !is_in_sample(&node.folder) => false,
            "" => !is_about_the_code(file) && !is_module_file(file_name(file)),
            _ => file.ends_with(end),
        };
        let possible = node.path_ends.iter().find_map(|end| changed.iter().find(|file| may_be(file, end)));
        reasons.extend(possible.map(|file| format!("it reads a file whose path is not known, and {file} changed")));
    }
    if node.fault.is_some() && !changed.iter().all(|file| is_about_the_code(file)) {
        reasons.push("what it is made of is not wholly known".into());
    }
    reasons
}

fn add_followers(graph: &Graph, roots: &mut BTreeMap<String, Selected>) {
    for (path, upstreams) in graph.in_order() {
        let reached: Vec<_> = upstreams.into_iter().filter_map(|upstream| roots.get_key_value(upstream)).collect();
        if reached.is_empty() || roots.contains_key(path) {
            continue;
        }
        let origins = reached
            .iter()
            .flat_map(|(upstream, own)| own.after.iter().chain(own.after.is_empty().then_some(*upstream)));
        let reason = format!("it follows {}", listed(reached.iter().map(|(upstream, _)| upstream), 5));
        let selected = Selected { reasons: vec![reason], after: origins.cloned().collect(), refusal: None };
        roots.insert(path.into(), selected);
    }
}

/// Adds each root with a read that may be of a selected one. Says whether there was any. A root whose state is not known
/// counts only if it is among the `certain`, since it would otherwise link all that may read anything to all others.
fn add_possible_readers(graph: &Graph, certain: &BTreeSet<String>, roots: &mut BTreeMap<String, Selected>) -> bool {
    let count = roots.len();
    for (path, node) in graph.roots.iter().filter(|(_, node)| !node.untraced.is_empty()) {
        let may_be_read = |name: &&String| {
            let upstream = &graph.roots[*name];
            (upstream.unaddressed.is_none() || certain.contains(*name))
                && node.possible_reads(name, upstream).next().is_some()
        };
        if let Some(upstream) = roots.keys().find(may_be_read).filter(|_| !roots.contains_key(path)) {
            let reasons = vec![format!("it may read the state of {upstream}")];
            roots.insert(path.clone(), Selected { reasons, ..Selected::default() });
        }
    }
    roots.len() > count
}
