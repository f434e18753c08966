//! From the files that a change touches to the roots that must be planned.

use std::collections::BTreeSet;

use terragucci_model::text::listed;

use crate::Repository;
use crate::code::syntax::parse;
use crate::code::{is_code, is_loaded_tfvars, is_var_file};
use crate::graph::{Graph, Removed, Selection, StrandedReader, removed_roots, select, stranded_readers};
use crate::layout::{ATLANTIS_FILES, PlainRoot, stray_file_refusal};
use crate::paths::{ancestors, file_name, is_within, parent};
use crate::settings::CONFIG_NAMES;
use crate::terragrunt::{STACK_FILE, UNIT_FILE, is_catalog, stack_templates};

/// The files of the checkout and of the commit that it is compared with, which the host reads only when asked.
pub trait Versions {
    fn exists(&self, path: &str) -> bool;
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    fn earlier_files(&self) -> Vec<String>;
    fn read_earlier(&self, path: &str) -> Option<Vec<u8>>;
}

pub struct Change<'a> {
    /// The files that differ.
    pub files: &'a [String],
    pub versions: &'a dyn Versions,
    /// The plain roots from before the change.
    pub earlier: &'a [PlainRoot],
    /// The path of the run's config.
    pub config: Option<&'a str>,
    /// `--layers` named the roots, so none was discovered.
    pub is_listed: bool,
}

/// The roots that changed `files` reach. `config` is the path of the run's config.
pub fn reached(files: &[String], graph: &Graph, config: Option<&str>) -> Selection {
    let is_global = |path: &&String| {
        CONFIG_NAMES
            .iter()
            .chain(&ATLANTIS_FILES)
            .chain(&[".opentofu-version", ".terraform-version"])
            .any(|name| path == name)
            || config == Some(path)
    };
    match files.iter().find(is_global) {
        Some(file) => Selection::all(graph, &format!("{file} changed")),
        None => select(graph, files),
    }
}

impl Change<'_> {
    /// The roots to plan, and those that the change deletes.
    pub fn selection(&self, repository: &Repository, notices: &mut Vec<String>) -> Selection {
        let Self { files, versions, earlier, config, is_listed } = *self;
        let graph = &repository.graph;
        let mut selection = reached(files, graph, config);
        selection.removed = removed_roots(earlier, &repository.plain, &repository.modules);
        if repository.uses_terragrunt {
            let states =
                Vec::from_iter(repository.units.keys().filter_map(|unit| graph.roots.get(unit)?.state.as_ref()));
            selection
                .removed
                .retain(|gone| gone.root.as_ref().is_none_or(|root| !states.contains(&&root.address.name())));
            selection.removed.extend(removed_units(repository, versions));
        }
        let has_code =
            |root: &Removed| repository.modules.contains_key(root.root.as_ref().map_or(&root.path, |it| &it.folder));
        selection.removed.retain(|root| !is_listed || !has_code(root));
        selection.removed.retain(|root| !is_only_unplaced(root, repository, versions));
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
            (is_code(name) || name == UNIT_FILE || is_var_file(name)) && !is_part && !is_in_use && versions.exists(file)
        };
        let unplanned = files.iter().filter(|file| !is_listed && !file.starts_with("..")).filter(is_unplanned);
        let unplanned: BTreeSet<_> =
            unplanned.map(|file| if is_var_file(file_name(file)) { file } else { parent(file) }).collect();
        for file in unplanned.iter().filter(|file| is_var_file(file_name(file))) {
            refuse_possible_takers(file, repository, versions, &mut selection);
        }
        if !unplanned.is_empty() {
            notices.push(format!(
                "changed code that is part of no root, and so of no plan: {}",
                listed(unplanned.iter(), 20)
            ));
        }
        selection
    }
}

fn removed_units(repository: &Repository, versions: &dyn Versions) -> Vec<Removed> {
    let all = versions.earlier_files();
    let stacks = all.iter().filter(|path| file_name(path) == STACK_FILE);
    let templates: Vec<_> =
        stacks.filter_map(|path| Some(stack_templates(path, versions.read_earlier(path)?))).flatten().collect();
    let is_template = |path: &str| templates.iter().any(|template| template.is_source_of(path));
    let unit_files = || all.iter().filter(|path| file_name(path) == UNIT_FILE);
    let was_parent = |file: &String| {
        let body = || parse(file, versions.read_earlier(file)?).ok();
        unit_files().any(|other| other != file && is_within(other, parent(file)))
            && !all.iter().any(|other| parent(other) == parent(file) && is_code(file_name(other)))
            && body().is_some_and(|body| !body.has_blocks("include"))
    };
    let written = unit_files().filter(|path| !versions.exists(path) && !was_parent(path)).map(|path| parent(path));
    let generated = templates.iter().map(|template| template.place.as_str());
    let still_there: BTreeSet<_> = repository.graph.roots.keys().flat_map(|unit| ancestors(unit)).collect();
    let generated = generated
        .filter(|path| !still_there.contains(path) && !repository.templates.iter().any(|now| now.place == *path));
    let gone = written.chain(generated).filter(|path| {
        !is_template(path) && !is_catalog(path) && !repository.settings.terragrunt.exclude.matches(path)
    });
    gone.map(|path| Removed { path: path.into(), ..Removed::default() }).collect()
}

/// Whether a root has all its files still, and is gone only because the roots of its folder can no longer be told.
fn is_only_unplaced(removed: &Removed, repository: &Repository, versions: &dyn Versions) -> bool {
    removed.root.as_ref().is_some_and(|was| {
        repository.plain.get(&was.path).is_some_and(|folder| folder.setup.refusal.is_some())
            && was.files.iter().all(|file| versions.exists(file))
    })
}

/// Fails the roots that a changed var file may be meant for, since the run would otherwise look clean.
fn refuse_possible_takers(file: &str, repository: &Repository, versions: &dyn Versions, selection: &mut Selection) {
    let Some(bytes) = versions.read(file) else { return };
    let owner = ancestors(parent(file))
        .find(|folder| repository.modules.get(*folder).is_some_and(|it| it.is_root || it.declares_objects()));
    // A root that the file is named after leaves no doubt about the others.
    let is_named = |root: &&PlainRoot| file.split(['/', '.']).any(|word| word == file_name(&root.path));
    let has_namesake =
        owner.is_none() && repository.plain.values().any(|root| is_named(&root) && root.could_take_files());
    for root in repository
        .plain
        .values()
        .filter(|root| !has_namesake || is_named(root))
        .filter(|root| owner.is_none_or(|folder| folder == root.folder))
    {
        let module = repository.modules.get(&root.folder);
        if let Some(refusal) = module.and_then(|module| stray_file_refusal(root, module, file, bytes.clone())) {
            let selected = selection.roots.entry(root.name.clone()).or_default();
            selected.reasons.push(format!("{file} changed, and may be meant for it"));
            selected.refusal.get_or_insert(refusal);
        }
    }
}
