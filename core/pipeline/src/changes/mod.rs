//! What a change to a repository means: which roots it reaches, which it deletes, and which gates they keep.

mod gates;
mod selection;

use terragucci_model::text::listed;

use crate::Repository;
use crate::code::{LOCK_FILE, is_module_file};
use crate::layout::{Origin, PlainRoot};
use crate::paths::{ancestors, file_name, parent};
use crate::settings::CONFIG_NAMES;

pub use gates::{carry_gates, hold_as_atlantis_does, hold_successors};
pub use selection::{Change, Versions, reached};

/// Whether a file that git does not track is part of a change. The others are what tools leave: states, lock files and
/// caches.
pub fn is_source(path: &str) -> bool {
    let name = file_name(path);
    let is_code =
        is_module_file(name) || name.ends_with(".hcl") || name.contains(".tfvars") || name.ends_with(".tfbackend");
    (is_code && name != LOCK_FILE && !path.split('/').any(|part| part.starts_with('.'))) || CONFIG_NAMES.contains(&path)
}

/// Whether a run edits this file itself: `init` adds to a lock file, a local state may be tracked, and a stack generates
/// its units.
pub fn is_written_by_run(path: &str, repository: &Repository) -> bool {
    file_name(path) == LOCK_FILE
        || path.contains(".tfstate")
        || ancestors(path).any(|folder| repository.templates.iter().any(|unit| unit.place == folder))
}

/// A notice for each root that the change gives a var file only by that file's name.
pub fn newly_inferred(repository: &Repository, earlier: &[PlainRoot]) -> Vec<String> {
    let notice = |was: &PlainRoot| {
        let root = repository.plain.get(&was.name).filter(|root| root.setup.origin == Origin::Inferred)?;
        let new = Vec::from_iter(root.setup.var_files.iter().filter(|file| !was.files.contains(file)));
        (!new.is_empty() && was.setup.refusal.is_none()).then(|| {
            format!(
                "{} is now planned with {}, as its name suggests; `layouts` can say otherwise",
                root.name,
                listed(new.iter(), 5)
            )
        })
    };
    earlier.iter().filter_map(notice).collect()
}

/// For an apply, a notice on the uncommitted `files` that are part of its roots. The ledger and the store record the
/// apply under its commit, which lacks those edits.
pub fn uncommitted_notice(repository: &Repository, mut files: Vec<String>) -> Option<String> {
    let parts = repository.graph.parts();
    files.retain(|path| parts.contains(path.as_str()) || parts.contains(parent(path)));
    (!files.is_empty()).then(|| format!("this run has edits that are in no commit: {}", listed(files.iter(), 20)))
}
