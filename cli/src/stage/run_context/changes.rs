//! What differs from the base, and so which roots to plan.

use std::collections::BTreeSet;
use std::path::Path;

use terragucci_core::GateRule;
use terragucci_model::text::listed;
use terragucci_pipeline::Repository;
use terragucci_pipeline::code::{LOCK_FILE, Modules, is_code, is_module_file};
use terragucci_pipeline::graph::{Graph, Removed, Selection, removed_roots, select};
use terragucci_pipeline::paths::{ancestors, file_name, parent};
use terragucci_pipeline::terragrunt::{STACK_FILE, UNIT_FILE, is_catalog, stack_templates};

use crate::Result;
use crate::settings::CONFIG_NAMES;
use crate::stage::Checkout;
use crate::stage::git::Base;

pub struct Changes {
    /// The commit that the checkout is compared with.
    fork: Base,
    files: Vec<String>,
}

impl Changes {
    /// What the checkout has changed since it left `base`.
    pub fn since(base: &Base) -> Result<Self> {
        Self::against(base.at_fork()?)
    }

    /// The edits that are in no commit, other than those that a run makes itself.
    pub fn uncommitted(repository: &Repository, top: &Path) -> Result<Self> {
        let mut changes = Self::against(Base::new("HEAD".into(), top))?;
        // `init` adds to a lock file, a local state may be tracked, and a stack generates its units.
        changes.files.retain(|path| file_name(path) != LOCK_FILE && !path.contains(".tfstate"));
        changes
            .files
            .retain(|path| !ancestors(path).any(|folder| repository.templates.iter().any(|unit| unit.place == folder)));
        Ok(changes)
    }

    /// The roots that the changes reach. `config` is the path of the run's config.
    pub fn reached(&self, graph: &Graph, config: Option<&str>) -> Selection {
        let is_global = |path: &&String| {
            CONFIG_NAMES.iter().chain(&[".opentofu-version", ".terraform-version"]).any(|name| path == name)
                || config == Some(path)
        };
        match self.files.iter().find(is_global) {
            Some(file) => Selection::all(graph, &format!("{file} changed")),
            None => select(graph, &self.files),
        }
    }

    /// It is the working tree that gets planned, so edits count before they are committed.
    pub fn against(fork: Base) -> Result<Self> {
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
    fn earlier_modules(&self, repository: &Repository) -> Modules {
        let folders = self.files.iter().filter(|path| is_code(file_name(path))).map(|path| parent(path));
        let folders: BTreeSet<_> = folders.filter(|folder| !repository.graph.roots.contains_key(*folder)).collect();
        folders.into_iter().filter_map(|folder| Some((folder.to_owned(), self.fork.module(folder)?))).collect()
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

/// The roots to plan. `changes` is `None` without a base. `is_listed` says that
/// `--layers` named the roots, so none was discovered.
pub fn selection(
    repository: &Repository,
    changes: Option<Changes>,
    checkout: &Checkout,
    is_listed: bool,
    notices: &mut Vec<String>,
) -> Selection {
    let graph = &repository.graph;
    let changes = match changes {
        None if repository.mode.checks_drift() => return Selection::all(graph, "drift checks every root"),
        None => return Selection::all(graph, "there is no base to compare with"),
        Some(changes) => changes,
    };
    let mut selection = changes.reached(graph, super::config_in(checkout).as_deref());

    selection.removed = if repository.uses_terragrunt {
        changes.removed_units(repository, &changes.fork.files().unwrap_or_default(), checkout)
    } else {
        removed_roots(
            changes.earlier_modules(repository),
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

/// For an apply: the roots that its commits delete or rename.
pub fn removed_since(repository: &Repository, base: &Base, checkout: &Checkout) -> Result<Vec<Removed>> {
    Ok(selection(repository, Some(Changes::against(base.clone())?), checkout, false, &mut Vec::new()).removed)
}

pub fn deletion_notice(removed: &[Removed]) -> Option<String> {
    let paths = Vec::from_iter(removed.iter().filter(|root| root.heir.is_none()).map(|root| &root.path));
    (!paths.is_empty()).then(|| {
        format!("this commit deletes {}; whatever their states still hold is left running", listed(paths.iter(), 20))
    })
}

/// A renamed root keeps the gate of its old path. If a root is deleted with its state, each new one may be that root
/// about to create everything again, and so waits.
pub fn carry_gates(repository: &mut Repository, removed: &[Removed], base: &Base) {
    let gates = &mut repository.settings.config.gate;
    for (root, heir) in removed.iter().filter_map(|root| Some((&root.path, root.heir.as_ref()?))) {
        gates.tighten_root(heir, gates.of_root(root));
    }
    if removed.iter().any(|root| root.heir.is_none()) {
        let is_new = |path: &&String| base.has_entry(path) == Ok(false) && base.is_tracked(path);
        for path in repository.graph.roots.keys().filter(is_new) {
            gates.tighten_root(path, GateRule::Always);
        }
    }
}

/// For an apply, a notice on uncommitted edits to its roots. The ledger and the store record the apply under its
/// commit, which lacks those edits.
pub fn uncommitted(repository: &Repository, checkout: &Checkout) -> Option<String> {
    let mut files = Changes::uncommitted(repository, &checkout.top).ok()?.files;
    let parts = repository.graph.parts();
    files.retain(|path| parts.contains(path.as_str()) || parts.contains(parent(path)));
    (!files.is_empty()).then(|| format!("this run has edits that are in no commit: {}", listed(files.iter(), 20)))
}
