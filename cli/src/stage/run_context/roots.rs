//! The plain roots of a checkout, and those that an earlier commit had.

use std::collections::BTreeSet;

use terragucci_model::Error;
use terragucci_model::glob::split_variant;
use terragucci_pipeline::code::{Module, Modules, is_code, is_module_file, is_var_file};
use terragucci_pipeline::graph::{Graph, Node, Order, Selection, plain_graph};
use terragucci_pipeline::layout::{
    ATLANTIS_FILES, Atlantis, Layouts, Leftovers, PlainRoot, PlainRoots, Rules, Workspaces, by_name,
    refuse_roots_with_files_elsewhere,
};
use terragucci_pipeline::paths::{ancestors, file_name, is_within, parent, resolved};
use terragucci_pipeline::settings::{CONFIG_NAMES, Settings};
use terragucci_pipeline::terragrunt::{UNIT_FILE, is_catalog};
use terragucci_pipeline::{Globs, Repository, Tree};

use super::code::{self, Found};
use super::{Changes, config_in, not_listed, settings_at};
use crate::Result;
use crate::stage::tools::{Binaries, Binary};
use crate::stage::{Checkout, schedule};

/// Whether a folder is for Terragrunt, and so no plain root.
fn is_of_unit(repository: &Repository, tree: Tree<'_>) -> impl Fn(&str) -> bool + use<> {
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
    let mut named = Vec::new();
    for layer in layers {
        let mut names = Vec::new();
        for entry in layer {
            let count = names.len();
            names.extend(
                plain.values().filter(|root| root.name == *entry || root.path == *entry).map(|it| it.name.clone()),
            );
            names.extend(repository.units.contains_key(entry).then(|| entry.clone()));
            if names.len() == count {
                return Err(not_listed(entry));
            }
        }
        named.push(names);
    }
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

/// The roots that the commit before `changes` had, in each folder whose roots the changes may have altered.
pub fn earlier_roots(
    repository: &Repository,
    changes: &Changes,
    found: &Found,
    checkout: &Checkout,
    project: &str,
) -> Vec<PlainRoot> {
    let changed: BTreeSet<_> = changes.files.iter().map(String::as_str).collect();
    let mut files = BTreeSet::from_iter(changes.fork.files().unwrap_or_default());
    files.extend(found.files.iter().filter(|path| !changed.contains(path.as_str())).cloned());
    // Asking git takes two processes for each file.
    let read = |path: &str| {
        if changed.contains(path) {
            changes.fork.file(path)?.ok_or_else(|| Error::input("it did not exist"))
        } else {
            checkout.read(path)
        }
    };
    let tree = Tree { files: &files, ..found.tree(&read) };

    let settings = &repository.settings;
    let config = config_in(checkout);
    let has_new_config = CONFIG_NAMES.into_iter().chain(config.as_deref()).any(|name| changed.contains(name));
    let earlier = has_new_config
        .then(|| settings_at(&changes.fork, &checkout.top, checkout.config.as_deref(), project).ok())
        .flatten();
    let layouts = &earlier.as_ref().unwrap_or(settings).layouts;
    // A file that a pattern of `layouts` matched may have been anywhere.
    let is_all_altered = *layouts != settings.layouts
        || ATLANTIS_FILES.iter().any(|name| changed.contains(name))
        || changed.iter().any(|path| !is_code(file_name(path)) && !found.files.contains(*path));
    let mut folders: BTreeSet<_> = changed.iter().flat_map(|path| ancestors(parent(path)).take(3)).collect();
    let is_altered = |root: &&PlainRoot| {
        is_all_altered || root.files.iter().chain(&root.setup.watched).any(|file| changed.contains(file.as_str()))
    };
    folders.extend(repository.plain.values().filter(is_altered).map(|root| root.folder.as_str()));

    let has_new_code: BTreeSet<_> =
        changed.iter().filter(|path| is_module_file(file_name(path))).map(|it| parent(it)).collect();
    let module = |folder: &str| {
        let own = repository.modules.get(folder);
        if !has_new_code.contains(folder) {
            return own.cloned();
        }
        let names = tree.under(folder).filter(|name| !name.contains('/') && is_module_file(name));
        let code = Vec::from_iter(names.map(|name| (name.to_owned(), read(&resolved(folder, name)))));
        let mut module = code.iter().any(|(name, _)| is_code(name)).then(|| Module::read(folder, code))?;
        module.linked_as = own.and_then(|own| own.linked_as.clone());
        module.is_only_linked_to = own.is_some_and(|own| own.is_only_linked_to);
        Some(module)
    };
    let modules: Modules = folders.into_iter().filter_map(|folder| Some((folder.into(), module(folder)?))).collect();
    let is_of_unit = is_of_unit(repository, tree);
    let rules = Rules {
        workspaces: &repository.workspaces,
        is_of_unit: repository.uses_terragrunt.then_some(&is_of_unit),
        wanted: settings.roots.as_ref(),
        layouts,
        is_prepared: &|root| settings.prepares(root),
        atlantis: &Atlantis::read(tree).unwrap_or_default(),
    };
    let roots_of = |folder: String| rules.roots_of(&folder, &modules[&folder], tree);
    let mut earlier = Vec::from_iter(rules.root_folders(&modules).into_iter().flat_map(roots_of));
    let gone = earlier.iter().filter(|root| !repository.plain.contains_key(&root.name));
    let gone = PlainRoots::from_iter(gone.map(|root| (root.name.clone(), root.clone())));
    // Roots that are deleted together must be destroyed in the reverse of their order.
    if gone.len() > 1 {
        let all = Modules::from_iter(repository.modules.clone().into_iter().chain(modules.clone()));
        let order = Order { canary: &Globs::default(), gates: &settings.config.gate, after: &[], layers: &[] };
        let graph = plain_graph(Graph::default(), &gone, &all, tree, &order).unwrap_or_default();
        for root in &mut earlier {
            root.setup
                .after
                .extend(graph.roots.get(&root.name).iter().flat_map(|node| node.upstreams()).map(String::from));
        }
    }
    earlier
}
