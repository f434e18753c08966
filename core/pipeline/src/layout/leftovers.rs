//! What the roots leave over: var files that none is given, and folders that look like roots. From those comes the config
//! that a repository needs.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::Error;
use terragucci_model::buckets::bucketed;
use terragucci_model::json::quoted;
use terragucci_model::text::listed;

use super::conventions::is_sample;
use super::folders::Called;
use super::{Origin, PlainRoot, PlainRoots, Suggestion};
use crate::code::{Modules, is_loaded_tfvars, is_var_file};
use crate::paths::{ancestors, file_name, is_hidden, parent, resolved};
use crate::{Globs, Tree};

#[derive(Clone, Default)]
pub struct Leftovers {
    /// Folders that nothing calls, and that stand beside a root or have variables of their own. It says which have those.
    pub likely_roots: BTreeMap<String, bool>,
    var_files: Vec<String>,
}

impl Leftovers {
    /// `parts` are all that roots are made of. `wanted` is `roots` in the config. One that lists the roots leaves none to guess.
    pub fn find(
        roots: &PlainRoots,
        parts: &BTreeSet<&str>,
        modules: &Modules,
        wanted: Option<&Globs>,
        tree: Tree<'_>,
    ) -> Self {
        let called = Called::of(modules);
        let is_open =
            |path: &str| !is_hidden(path) && wanted.is_none_or(|globs| globs.only_excludes() && globs.matches(path));
        let var_files = Vec::from_iter(tree.files.iter().filter(|file| is_var_file(file) && !is_sample(file)));
        let code_folder = |file: &'_ str| {
            ancestors(parent(file)).take(3).find(|folder| modules.contains_key(*folder)).map(String::from)
        };
        let with_values = BTreeSet::from_iter(var_files.iter().filter_map(|file| code_folder(file)));
        let beside_roots = BTreeSet::from_iter(roots.values().map(|root| parent(&root.folder)));
        let mut likely_roots = BTreeMap::new();
        for (folder, module) in modules.iter().filter(|(folder, module)| module.declares_objects() && is_open(folder)) {
            let has_values = with_values.contains(folder);
            let is_free =
                !parts.contains(folder.as_str()) && !called.is_ancillary(folder, module) && !called.contains(folder);
            if is_free && (has_values || beside_roots.contains(parent(folder))) {
                likely_roots.insert(folder.clone(), has_values);
            }
        }
        let is_left = |file: &&String| {
            let is_loaded = is_loaded_tfvars(file_name(file)) && modules.contains_key(parent(file));
            let is_of_module =
                code_folder(file).is_some_and(|it| modules[&it].declares_objects() && !parts.contains(it.as_str()));
            !parts.contains(file.as_str()) && !is_loaded && !is_of_module && is_open(parent(file))
        };
        Self { likely_roots, var_files: var_files.into_iter().filter(is_left).cloned().collect() }
    }

    /// Why a change to a likely root fails.
    pub fn refusal(folder: &str) -> Error {
        Error::config("it has var files, but no `backend` or `provider` block, so it is not known to be a root")
            .with_hint(format!(
                "name it under `layouts` in terragucci.yml, or leave it out with `roots: [{}]`",
                quoted(&format!("!{folder}"))
            ))
    }

    /// What is left over, and the lines for the config that would take it in. `None` if nothing is.
    pub fn proposal(&self, roots: &PlainRoots) -> Option<String> {
        let mut layouts =
            BTreeMap::from_iter(self.likely_roots.keys().map(|folder| (folder.as_str(), Suggestion::default())));
        layouts.extend(roots.values().filter_map(|root| Some((root.path.as_str(), suggestion_for(root)?))));
        let said =
            |what: &str, all: Vec<&String>| (!all.is_empty()).then(|| format!("{what}: {}.\n", listed(all.iter(), 5)));
        let mut text = String::from_iter(said(
            "These folders look like roots, and are not planned",
            self.likely_roots.keys().collect(),
        ));
        text.extend(said("No root is given these var files", self.var_files.iter().collect()));
        if !layouts.is_empty() {
            let guesses = layouts.values().any(|it| it.workspace.is_some() && it.each != [super::BACKEND_WORKSPACES]);
            let caution =
                if guesses { " Check each workspace's name, since a plan creates one that is missing." } else { "" };
            text += &format!("The config likely needs these lines.{caution}\n\n");
            text += &Suggestion::config(&merged(layouts));
        }
        Some(text).filter(|text| !text.is_empty())
    }
}

fn suggestion_for(root: &PlainRoot) -> Option<Suggestion> {
    let has_workspaces = root.uses_workspace || root.backend_setting("workspace_key_prefix").is_some();
    let is_unnamed =
        root.setup.origin == Origin::Inferred && root.setup.variant.is_none() && root.workspace == "default";
    let of_backend = || Suggestion {
        each: vec![super::BACKEND_WORKSPACES.into()],
        workspace: Some("{name}".into()),
        ..root.as_layout()
    };
    root.setup
        .suggestion
        .clone()
        .or_else(|| (has_workspaces && is_unnamed && root.may_have_workspaces() && !root.is_hosted()).then(of_backend))
}

/// Sibling folders whose entries differ only in their own names share one. A folder in which its `each` matches nothing
/// stays as it was.
fn merged(layouts: BTreeMap<&str, Suggestion>) -> Vec<(String, Suggestion)> {
    let general = |(folder, layout): (&&str, &Suggestion)| {
        ((parent(folder).to_owned(), layout.for_siblings_of(folder)), folder.to_string())
    };
    let (mut own, mut shared) = (Vec::new(), Vec::<(String, Suggestion)>::new());
    for ((above, layout), folders) in bucketed(layouts.iter().map(general)) {
        let glob = resolved(&above, "*");
        if folders.len() > 2 && layout.may_match_nothing() && shared.iter().all(|(other, _)| *other != glob) {
            shared.push((glob, layout));
        } else {
            own.extend(folders.into_iter().map(|folder| (folder.clone(), layouts[folder.as_str()].clone())));
        }
    }
    [own, shared].concat()
}
