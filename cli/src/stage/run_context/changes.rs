//! What differs from the base, and so which roots to plan.

use std::collections::BTreeSet;

use terragucci_model::text::listed;
use terragucci_pipeline::Repository;
use terragucci_pipeline::code::{LOCK_FILE, Module, Modules, is_code, is_module_file};
use terragucci_pipeline::graph::{Removed, Selection, removed_roots, select};
use terragucci_pipeline::paths::{ancestors, file_name, parent};
use terragucci_pipeline::terragrunt::{STACK_FILE, UNIT_FILE, is_catalog, stack_templates};

use crate::settings::CONFIG_NAMES;
use crate::stage::Checkout;
use crate::stage::git::Base;
use crate::{Result, console};

pub struct Changes {
    /// The merge base of the checkout and the base.
    fork: Base,
    files: Vec<String>,
}

impl Changes {
    /// It is the working tree that gets planned, so edits count before they are committed.
    pub fn since(base: &Base) -> Result<Self> {
        let fork = base.at_fork()?;
        let (mut files, untracked) = fork.changed_files()?;
        // Other untracked files are what tools leave: states, lock files and caches.
        let is_source = |path: &String| {
            let name = file_name(path);
            (is_module_file(name) || name.ends_with(".hcl") || name.contains(".tfvars"))
                && name != LOCK_FILE
                && !path.split('/').any(|part| part.starts_with('.'))
        };
        files.extend(untracked.into_iter().filter(|path| is_source(path) || CONFIG_NAMES.contains(&path.as_str())));
        Ok(Self { fork, files })
    }

    /// The base's version of each folder of code in which a file changed, and which is no root now.
    fn earlier_modules(&self, repository: &Repository, all: &[String]) -> Modules {
        let folders = self.files.iter().filter(|path| is_code(file_name(path))).map(|path| parent(path));
        let folders: BTreeSet<_> = folders.filter(|folder| !repository.graph.roots.contains_key(*folder)).collect();
        let module = |folder: &str| {
            let paths = all.iter().filter(|path| parent(path) == folder && is_code(file_name(path)));
            let files: Vec<_> =
                paths.filter_map(|path| Some((file_name(path).into(), Ok(self.fork.file(path).ok()??)))).collect();
            (!files.is_empty()).then(|| (folder.to_owned(), Module::read(folder, files)))
        };
        folders.into_iter().filter_map(module).collect()
    }

    fn removed_units(&self, repository: &Repository, all: &[String], checkout: &Checkout) -> Vec<Removed> {
        let stacks = all.iter().filter(|path| file_name(path) == STACK_FILE);
        let templates: Vec<_> =
            stacks.filter_map(|path| Some(stack_templates(path, self.fork.file(path).ok()??))).flatten().collect();
        let is_template = |path: &str| templates.iter().any(|template| template.is_source_of(path));
        let written = all
            .iter()
            .filter(|path| file_name(path) == UNIT_FILE && !checkout.path(path).exists())
            .map(|path| parent(path));
        let generated = templates.iter().map(|template| template.place.as_str());
        let still_there: BTreeSet<_> = repository.graph.roots.keys().flat_map(|unit| ancestors(unit)).collect();
        let generated = generated
            .filter(|path| !still_there.contains(path) && !repository.templates.iter().any(|now| now.place == *path));
        let gone = written.chain(generated).filter(|path| {
            !is_template(path) && !is_catalog(path) && !repository.settings.terragrunt.exclude.matches(path)
        });
        gone.map(|path| Removed { path: path.into(), ..Removed::default() }).collect()
    }
}

/// The roots to plan. `changes` has the base, with what changed or why that is not known. `is_listed` says that
/// `--layers` named the roots, so none was discovered.
pub fn selection(
    repository: &Repository,
    changes: Option<(&Base, Result<Changes>)>,
    checkout: &Checkout,
    is_listed: bool,
    notices: &mut Vec<String>,
) -> Selection {
    let graph = &repository.graph;
    let changes = match changes {
        None if repository.mode.checks_drift() => return Selection::all(graph, "drift checks every root"),
        None => return Selection::all(graph, "there is no base to compare with"),
        Some((base, Err(cause))) => {
            console::warning(&format!(
                "every root is selected, because the base {} cannot be compared: {cause}",
                base.name
            ));
            return Selection::all(graph, "the base cannot be compared");
        }
        Some((_, Ok(changes))) => changes,
    };
    let config = super::config::path_in_checkout(checkout);
    let is_global = |path: &&String| {
        CONFIG_NAMES.iter().chain(&[".opentofu-version", ".terraform-version"]).any(|name| path == name)
            || config.as_ref() == Some(path)
    };
    let mut selection = match changes.files.iter().find(is_global) {
        Some(file) => Selection::all(graph, &format!("{file} changed")),
        None => select(graph, &changes.files),
    };
    let all = changes.fork.files().unwrap_or_default();
    selection.removed = if repository.uses_terragrunt {
        changes.removed_units(repository, &all, checkout)
    } else {
        removed_roots(
            changes.earlier_modules(repository, &all),
            graph,
            &repository.modules,
            repository.settings.roots.as_ref(),
        )
    };
    selection.removed.retain(|root| !is_listed || !repository.modules.contains_key(&root.path));
    let code = changes
        .files
        .iter()
        .filter(|path| (is_code(file_name(path)) || file_name(path) == UNIT_FILE) && checkout.path(path).exists());
    let parts = graph.parts();
    let mut unplanned: BTreeSet<_> =
        code.filter(|file| !parts.contains(file.as_str())).map(|file| parent(file)).collect();
    unplanned.retain(|folder| !parts.contains(folder) && !is_listed && !folder.starts_with(".."));
    if !unplanned.is_empty() {
        notices
            .push(format!("changed code that is part of no root, and so of no plan: {}", listed(unplanned.iter(), 20)));
    }
    selection
}

/// For an apply: a notice on the roots that its commit deletes.
pub fn deletions(repository: &Repository, base: &Base, checkout: &Checkout) -> Option<String> {
    let mut removed =
        selection(repository, Some((base, Ok(Changes::since(base).ok()?))), checkout, false, &mut Vec::new()).removed;
    removed.retain(|root| root.heir.is_none());
    let paths = listed(removed.iter().map(|root| &root.path), 20);
    (!removed.is_empty())
        .then(|| format!("this commit deletes {paths}; whatever their states still hold is left running"))
}

/// For an apply, a notice on uncommitted edits to its roots. The ledger and the store record the apply under its
/// commit, which lacks those edits.
pub fn uncommitted(repository: &Repository, checkout: &Checkout) -> Option<String> {
    let changes = Changes::since(&Base::new("HEAD".into(), &checkout.top)).ok()?;
    let parts = repository.graph.parts();
    let mut files = changes.files;
    // `init` adds to a lock file, a local state may be tracked, and a stack generates its units.
    files.retain(|path| file_name(path) != LOCK_FILE && !path.contains(".tfstate"));
    files.retain(|path| !ancestors(path).any(|folder| repository.templates.iter().any(|unit| unit.place == folder)));
    files.retain(|path| parts.contains(path.as_str()) || parts.contains(parent(path)));
    (!files.is_empty()).then(|| format!("this run has edits that are in no commit: {}", listed(files.iter(), 20)))
}
