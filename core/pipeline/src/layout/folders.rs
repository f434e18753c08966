//! Which folders of code are roots, and which are modules, examples or fixtures.

use crate::Globs;
use crate::code::{Module, Modules};
use crate::paths::{ancestors, is_hidden, parent};

/// A file or a folder with one of these words in its name is for no root.
pub(super) const SAMPLES: [&str; 11] = [
    "example",
    "examples",
    "fixture",
    "fixtures",
    "sample",
    "samples",
    "template",
    "templates",
    "testdata",
    "tests",
    "tmpl",
];

/// The folders that other folders call as modules.
pub(super) struct Called(foldhash::HashSet<String>);

impl Called {
    pub fn of(modules: &Modules) -> Self {
        Self(modules.iter().flat_map(|(folder, module)| module.local_calls(folder)).collect())
    }

    /// Whether a folder is there only for others' sake, whatever blocks it has.
    pub fn is_ancillary(&self, folder: &str, module: &Module) -> bool {
        let path = module.linked_as.as_deref().unwrap_or(folder);
        let has_state = module.has_backend() || module.is_live;
        let holds_others =
            |step: &str| step.rsplit(['-', '_']).next().is_some_and(|it| it == "modules" || SAMPLES.contains(&it));
        // A module's example or test lies in its folder, and calls it.
        let calls_upwards =
            || module.local_calls(folder).any(|called| ancestors(parent(folder)).any(|it| it == called));
        let is_of_module = || self.0.contains(folder) || path.rsplit('/').skip(1).any(holds_others) || calls_upwards();
        is_in_sample(parent(path))
            || (is_in_sample(path) && (!has_state || calls_upwards()))
            || module.is_only_linked_to
            || (!has_state && is_of_module())
    }

    pub fn contains(&self, folder: &str) -> bool {
        self.0.contains(folder)
    }
}

pub(crate) fn is_in_sample(path: &str) -> bool {
    path.split('/').any(|step| SAMPLES.contains(&step))
}

/// The folders that hold roots: those that `wanted` matches, if it does more than exclude. Otherwise those with a backend
/// or a provider block that are not ancillary, and those that are `named` and not only modules.
pub(super) fn root_folders(modules: &Modules, wanted: Option<&Globs>, named: &dyn Fn(&str) -> bool) -> Vec<String> {
    let called = Called::of(modules);
    let is_root = |folder: &String, module: &Module| {
        let path = module.linked_as.as_ref().unwrap_or(folder);
        let is_found = || {
            (module.is_root && !called.is_ancillary(folder, module))
                || (named(path) && (module.has_backend() || !called.contains(folder)))
        };
        !is_hidden(path)
            && wanted.map_or_else(is_found, |globs| globs.matches(path) && (!globs.only_excludes() || is_found()))
    };
    modules.iter().filter(|(folder, module)| is_root(folder, module)).map(|(folder, _)| folder.clone()).collect()
}
