//! The plain roots of a checkout.

use std::collections::BTreeSet;

use terragucci_model::Error;
use terragucci_model::glob::split_variant;
use terragucci_pipeline::code::{is_code, is_var_file};
use terragucci_pipeline::graph::{Node, Order, Selection, plain_graph};
use terragucci_pipeline::layout::{
    Atlantis, Layouts, Leftovers, Rules, Workspaces, by_name, refuse_roots_with_files_elsewhere,
};
use terragucci_pipeline::paths::{file_name, is_within, parent};
use terragucci_pipeline::settings::Settings;
use terragucci_pipeline::terragrunt::{UNIT_FILE, is_catalog};
use terragucci_pipeline::{Repository, Tree};

use super::{code, not_listed};
use crate::Result;
use crate::stage::tools::{Binaries, Binary};
use crate::stage::{Checkout, schedule};

/// Whether a folder is for Terragrunt, and so no plain root.
pub(super) fn is_of_unit(repository: &Repository, tree: Tree<'_>) -> impl Fn(&str) -> bool + use<> {
    let nodes = repository.units.keys().filter_map(|unit| repository.graph.roots.get(unit));
    let mut parts = BTreeSet::from_iter(nodes.flat_map(|node| node.sources.keys().chain([&node.folder])).cloned());
    parts.extend(repository.templates.iter().filter_map(|template| template.source.clone()));
    parts.extend(tree.files.iter().filter(|file| file.ends_with(UNIT_FILE)).map(|file| parent(file).to_owned()));
    let excluded = repository.settings.terragrunt.exclude.clone();
    move |folder| parts.contains(folder) || is_catalog(folder) || excluded.matches(folder)
}

/// Asks the backends of the folders whose layouts take their names from there.
fn list_workspaces(
    rules: Rules<'_>,
    repository: &Repository,
    (checkout, binaries): (&Checkout, &Binaries),
    tree: Tree<'_>,
) -> Workspaces {
    let mut folders = rules.root_folders(&repository.modules);
    folders.retain(|folder| {
        rules.layouts.lists_workspaces(repository.modules[folder].linked_as.as_ref().unwrap_or(folder))
    });
    let stand_ins = Workspaces::from_iter(folders.iter().map(|folder| (folder.clone(), Ok(vec!["default".into()]))));
    let default_root = |folder: &String| {
        let all = Rules { workspaces: &stand_ins, ..rules }.roots_of(folder, &repository.modules[folder], tree);
        let mut root = all.into_iter().find(|root| root.setup.variant.as_deref() == Some("default"))?;
        root.setup.var_files.retain(|file| tree.files.contains(file));
        Some(root)
    };
    let roots = Vec::from_iter(folders.iter().filter_map(default_root));
    let settings = &repository.settings;
    let listed = schedule::each(&roots, settings.parallelism.unwrap_or(4), |_, root| {
        let binary = Binary::of(&root.folder, checkout, binaries, settings, None)?;
        binary.init(root, None, &[])?;
        binary.named_workspaces(root)
    });
    roots.into_iter().map(|root| root.folder).zip(listed).collect()
}

/// Adds the plain roots to the units, if there are any, and numbers the waves. `layers` is empty unless the roots are listed.
pub fn add_roots(
    repository: &mut Repository,
    layers: &[Vec<String>],
    (checkout, binaries): (&Checkout, &Binaries),
    tree: Tree<'_>,
) -> Result<()> {
    let listed = layers.concat();
    let listed = listed.iter().filter(|name| !repository.units.contains_key(*name));
    let listed_folders =
        listed.flat_map(|name| split_variant(name).map(|(folder, _)| folder).into_iter().chain([&**name]));
    let listed_folders = Vec::from_iter(listed_folders.map(String::from));
    code::add_folders(&mut repository.modules, listed_folders.clone(), checkout);
    let (is_of_unit, atlantis) = (is_of_unit(repository, tree), Atlantis::read(tree));
    let settings = &repository.settings;
    let moments = Vec::from_iter(settings.steps.iter().map(|step| &step.when));
    repository.atlantis_omissions = atlantis.iter().flat_map(|file| file.omissions(&moments)).collect();
    let rules = Rules {
        wanted: settings.roots.as_ref(),
        layouts: &settings.layouts,
        is_prepared: &|root| settings.prepares(root),
        atlantis: &atlantis.clone().unwrap_or_default(),
        workspaces: &Workspaces::new(),
        is_of_unit: repository.uses_terragrunt.then_some(&is_of_unit),
    };
    repository.workspaces = list_workspaces(rules, repository, (checkout, binaries), tree);
    let rules = Rules { workspaces: &repository.workspaces, ..rules };
    let (modules, plain) = (&repository.modules, &mut repository.plain);
    let discovered = rules.root_folders(modules);
    let folders: BTreeSet<_> = discovered.iter().chain(&listed_folders).collect();
    let folders = folders.into_iter().filter_map(|folder| modules.get_key_value(folder));
    *plain = by_name(folders.flat_map(|(folder, module)| rules.roots_of(folder, module, tree)).collect())?;
    refuse_roots_with_files_elsewhere(plain, modules, tree);
    if repository.uses_terragrunt && plain.is_empty() {
        refuse_keys_of_plain_roots(settings)?;
    } else {
        atlantis?.check(tree)?;
    }
    let named = layers.iter().map(|layer| names_in(layer, repository)).collect::<Result<Vec<_>>>()?;
    let plain = &mut repository.plain;
    let count = plain.len();
    let wanted: BTreeSet<_> = named.iter().flatten().collect();
    plain.retain(|name, _| layers.is_empty() || wanted.contains(name));
    let order =
        Order { canary: &settings.canary, gates: &settings.config.gate, after: &settings.after, layers: &named };
    repository.graph = plain_graph(std::mem::take(&mut repository.graph), plain, modules, tree, &order)?;
    repository.has_every_root = plain.len() == count && (layers.is_empty() || !repository.uses_terragrunt);
    if layers.is_empty() {
        repository.leftovers =
            Leftovers::find(plain, &repository.graph.parts(), modules, settings.roots.as_ref(), tree);
        repository.leftovers.likely_roots.retain(|folder, _| !repository.uses_terragrunt || !is_of_unit(folder));
    }
    Ok(())
}

/// The roots and units of a layer. An entry that is a folder stands for all of that folder's roots.
fn names_in(layer: &[String], repository: &Repository) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in layer {
        let count = names.len();
        let roots = repository.plain.values().filter(|root| root.name == *entry || root.path == *entry);
        names.extend(roots.map(|root| root.name.clone()));
        names.extend(repository.units.contains_key(entry).then(|| entry.clone()));
        if names.len() == count {
            return Err(not_listed(entry));
        }
    }
    Ok(names)
}

fn refuse_keys_of_plain_roots(settings: &Settings) -> Result<()> {
    let keys = [
        ("roots", settings.roots.as_ref().is_some_and(|globs| !globs.only_excludes())),
        ("layouts", settings.layouts != Layouts::default()),
        ("waves.after", !settings.after.is_empty()),
    ];
    keys.into_iter().find(|(_, is_set)| *is_set).map_or(Ok(()), |(key, _)| {
        Err(Error::config(format!("`{key}` is for plain roots, and this repository has only Terragrunt units"))
            .with_hint("Terragrunt finds and orders the units; `terragrunt.exclude` leaves some out"))
    })
}

/// Fails each folder with var files that is likely a root, if `changed` has its code. The run would otherwise look clean.
pub fn refuse_likely_roots(repository: &mut Repository, selection: &mut Selection, changed: &[String]) {
    for (folder, _) in repository.leftovers.likely_roots.iter().filter(|(_, has_var_files)| **has_var_files) {
        let is_own = |file: &&String| {
            (is_code(file_name(file)) && parent(file) == folder) || (is_var_file(file) && is_within(file, folder))
        };
        if let Some(file) = changed.iter().find(is_own) {
            let mut node = Node::default();
            (node.folder, node.wave, node.refusal) = (folder.clone(), 1, Some(Leftovers::refusal(folder)));
            repository.graph.roots.insert(folder.clone(), node);
            selection.roots.entry(folder.clone()).or_default().reasons.push(format!("{file} changed"));
        }
    }
}
