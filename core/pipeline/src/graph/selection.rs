//! Which roots a change reaches, and why.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::text::listed;

use super::Graph;
use crate::code::Module;
use crate::paths::ancestors;

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub roots: BTreeMap<String, Selected>,
    pub removed: Vec<Removed>,
}

#[derive(Debug, Clone, Default)]
pub struct Selected {
    pub reasons: Vec<String>,
    /// Set if it is selected only because it follows other roots: those of them whose own files changed.
    pub after: BTreeSet<String>,
}

/// A root of the base that the change deletes.
#[derive(Debug, Clone, Default)]
pub struct Removed {
    pub path: String,
    /// The root that now uses its state, if the code only moved.
    pub heir: Option<String>,
    /// Its code at the base, unless it is a Terragrunt unit.
    pub module: Module,
}

impl Selection {
    pub fn all(graph: &Graph, reason: &str) -> Self {
        let selected = Selected { reasons: vec![reason.into()], ..Selected::default() };
        Self { roots: graph.roots.keys().map(|path| (path.clone(), selected.clone())).collect(), removed: Vec::new() }
    }
}

/// The roots that are made of one of the `changed` files, and all that follow those.
pub fn select(graph: &Graph, changed: &[String]) -> Selection {
    let mut first_under = BTreeMap::<&str, &str>::new();
    for file in changed {
        for folder in ancestors(file) {
            first_under.entry(folder).or_insert(file);
        }
    }
    // git names a submodule or a link itself, and not the files behind it.
    let whole = |path: &str| ancestors(path).find_map(|folder| first_under.get(folder).filter(|file| **file == folder));
    let change_in = |path: &str| first_under.get(path).or_else(|| whole(path));
    let mut roots = BTreeMap::new();
    for (path, node) in &graph.roots {
        let own = change_in(path).map(|file| format!("{file} changed"));
        let is_inside = |source: &str| own.is_some() && ancestors(source).any(|folder| folder == path);
        let sources = node.sources.iter().filter(|(source, _)| change_in(source).is_some() && !is_inside(source));
        let sources = sources.map(|(source, role)| format!("{role} {source} changed"));
        let unsure =
            node.fault.iter().filter(|_| !changed.is_empty()).map(|_| "what it is made of is not wholly known".into());
        let reasons: Vec<_> = own.clone().into_iter().chain(sources).chain(unsure).collect();
        if !reasons.is_empty() {
            roots.insert(path.clone(), Selected { reasons, ..Selected::default() });
        }
    }
    for (path, upstreams) in graph.in_order().unwrap_or_default() {
        let reached: Vec<_> = upstreams.into_iter().filter_map(|upstream| roots.get_key_value(upstream)).collect();
        if reached.is_empty() || roots.contains_key(path) {
            continue;
        }
        let origins = reached
            .iter()
            .flat_map(|(upstream, own)| own.after.iter().chain(own.after.is_empty().then_some(*upstream)));
        let reason = format!("it follows {}", listed(reached.iter().map(|(upstream, _)| upstream), 5));
        let selected = Selected { reasons: vec![reason], after: origins.cloned().collect() };
        roots.insert(path.into(), selected);
    }
    Selection { roots, removed: Vec::new() }
}
