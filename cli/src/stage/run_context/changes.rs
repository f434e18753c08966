//! What differs from the base, and so which roots to plan.

use std::collections::BTreeSet;
use std::path::Path;

use terragucci_core::GateRule;
use terragucci_model::text::listed;
use terragucci_pipeline::Repository;
use terragucci_pipeline::code::{LOCK_FILE, is_code, is_loaded_tfvars, is_module_file, is_var_file};
use terragucci_pipeline::graph::{Graph, Removed, Selection, StrandedReader, removed_roots, select, stranded_readers};
use terragucci_pipeline::layout::{ATLANTIS_FILES, Origin, PlainRoot, stray_file_refusal};
use terragucci_pipeline::paths::{ancestors, file_name, parent};
use terragucci_pipeline::terragrunt::{STACK_FILE, UNIT_FILE, is_catalog, stack_templates};

use crate::Result;
use crate::settings::CONFIG_NAMES;
use crate::stage::Checkout;
use crate::stage::git::Base;

pub struct Changes {
    /// The commit that the checkout is compared with.
    pub(super) fork: Base,
    pub(super) files: Vec<String>,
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
            CONFIG_NAMES
                .iter()
                .chain(&ATLANTIS_FILES)
                .chain(&[".opentofu-version", ".terraform-version"])
                .any(|name| path == name)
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
            (is_module_file(name) || name.ends_with(".hcl") || name.contains(".tfvars") || name.ends_with(".tfbackend"))
                && name != LOCK_FILE
                && !path.split('/').any(|part| part.starts_with('.'))
        };
        files.extend(untracked.into_iter().filter(|path| is_source(path) || CONFIG_NAMES.contains(&path.as_str())));
        Ok(Self { fork, files })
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

/// The roots to plan, and those that the changes delete. `earlier` has the plain roots from before the changes.
/// `is_listed` says that `--layers` named the roots, so none was discovered.
pub fn selection(
    repository: &Repository,
    changes: &Changes,
    earlier: &[PlainRoot],
    checkout: &Checkout,
    is_listed: bool,
    notices: &mut Vec<String>,
) -> Selection {
    let graph = &repository.graph;
    let mut selection = changes.reached(graph, super::config_in(checkout).as_deref());
    selection.removed = if repository.uses_terragrunt {
        changes.removed_units(repository, &changes.fork.files().unwrap_or_default(), checkout)
    } else {
        removed_roots(earlier, &repository.plain, &repository.modules)
    };
    let has_code =
        |root: &Removed| repository.modules.contains_key(root.root.as_ref().map_or(&root.path, |it| &it.folder));
    selection.removed.retain(|root| !is_listed || !has_code(root));
    selection.removed.retain(|root| !is_only_unplaced(root, repository, checkout));
    for StrandedReader { name, writer, is_certain } in stranded_readers(earlier, &repository.plain, graph) {
        if is_listed && !repository.plain.contains_key(writer) {
            continue;
        }
        let verb = if is_certain { "reads" } else { "may read" };
        let fact = format!("{verb} the state that {writer} had, which no root writes after this change");
        notices.extend(is_certain.then(|| format!("{name} {fact}")));
        selection.roots.entry(name.into()).or_default().reasons.push(format!("it {fact}"));
    }
    let parts = graph.parts();
    let is_unplanned = |file: &&String| {
        let name = file_name(file);
        let is_part = parts.contains(file.as_str()) || (parts.contains(parent(file)) && !is_var_file(name));
        let is_in_use = is_loaded_tfvars(name) && parts.contains(parent(file));
        (is_code(name) || name == UNIT_FILE || is_var_file(name))
            && !is_part
            && !is_in_use
            && checkout.path(file).exists()
    };
    let unplanned = changes.files.iter().filter(|file| !is_listed && !file.starts_with("..")).filter(is_unplanned);
    let unplanned: BTreeSet<_> =
        unplanned.map(|file| if is_var_file(file_name(file)) { file } else { parent(file) }).collect();
    for file in unplanned.iter().filter(|file| is_var_file(file_name(file))) {
        refuse_possible_takers(file, repository, checkout, &mut selection);
    }
    if !unplanned.is_empty() {
        notices
            .push(format!("changed code that is part of no root, and so of no plan: {}", listed(unplanned.iter(), 20)));
    }
    selection
}

/// Whether a root has all its files still, and is gone only because the roots of its folder can no longer be told.
fn is_only_unplaced(removed: &Removed, repository: &Repository, checkout: &Checkout) -> bool {
    removed.root.as_ref().is_some_and(|was| {
        repository.plain.get(&was.path).is_some_and(|folder| folder.setup.refusal.is_some())
            && was.files.iter().all(|file| checkout.path(file).exists())
    })
}

/// Fails the roots that a changed var file may be meant for, since the run would otherwise look clean.
fn refuse_possible_takers(file: &str, repository: &Repository, checkout: &Checkout, selection: &mut Selection) {
    let Ok(bytes) = checkout.read(file) else { return };
    let owner = ancestors(parent(file)).find(|folder| repository.modules.contains_key(*folder));
    for root in repository.plain.values().filter(|root| owner.is_none_or(|folder| folder == root.folder)) {
        let module = repository.modules.get(&root.folder);
        if let Some(refusal) = module.and_then(|module| stray_file_refusal(root, module, file, bytes.clone())) {
            let selected = selection.roots.entry(root.name.clone()).or_default();
            selected.reasons.push(format!("{file} changed, and may be meant for it"));
            selected.refusal.get_or_insert(refusal);
        }
    }
}

pub fn deletion_notice(removed: &[Removed]) -> Option<String> {
    let paths = Vec::from_iter(removed.iter().filter(|root| root.heir.is_none()).map(|root| &root.path));
    (!paths.is_empty()).then(|| {
        format!("this commit deletes {}; whatever their states still hold is left running", listed(paths.iter(), 20))
    })
}

/// A root that takes over a state keeps the gate of the root that had it, for this change. Returns a notice where later
/// changes will be held to less.
pub fn carry_gates(repository: &mut Repository, earlier: &[PlainRoot]) -> Vec<String> {
    let gates = &mut repository.settings.config.gate;
    let mut loosened = Vec::new();
    for was in earlier.iter().filter(|was| was.setup.refusal.is_none()) {
        let rule = gates.of_root(&was.name);
        let heirs = repository.plain.values().filter(|root| root.name != was.name && root.has_state_of(was));
        loosened
            .extend(heirs.filter(|heir| gates.of_root(&heir.name) < rule).map(|heir| (&was.name, &heir.name, rule)));
    }
    let carry = |(was, heir, rule): (&String, &String, GateRule)| {
        gates.tighten_root(heir, rule);
        format!(
            "{heir} takes over the state of {was}, whose gate is `{}`; after this change it has a looser one, unless `gate` is changed to match it",
            rule.name()
        )
    };
    loosened.into_iter().map(carry).collect()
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

/// A renamed root keeps the gate of its old path. If a root is deleted with its state, each new one may be that root
/// about to create everything again, and so waits.
pub fn hold_successors(repository: &mut Repository, removed: &[Removed], base: &Base) {
    let gates = &mut repository.settings.config.gate;
    for (root, heir) in removed.iter().filter_map(|root| Some((&root.path, root.heir.as_ref()?))) {
        gates.tighten_root(heir, gates.of_root(root));
    }
    if removed.iter().any(|root| root.heir.is_none()) {
        let lost = || removed.iter().filter(|root| root.heir.is_none()).filter_map(|root| root.root.as_ref());
        let is_new = |folder: &str| {
            lost().any(|root| root.folder == folder) || (base.has_entry(folder) == Ok(false) && base.is_tracked(folder))
        };
        for (path, _) in repository.graph.roots.iter().filter(|(_, node)| is_new(&node.folder)) {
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
