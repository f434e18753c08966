//! The plain roots that an earlier commit had.

use std::collections::BTreeSet;

use terragucci_model::Error;
use terragucci_pipeline::code::{Module, Modules, is_code, is_module_file};
use terragucci_pipeline::graph::{Graph, Order, plain_graph};
use terragucci_pipeline::layout::{ATLANTIS_FILES, Atlantis, PlainRoot, PlainRoots, Rules};
use terragucci_pipeline::paths::{ancestors, file_name, parent, resolved};
use terragucci_pipeline::settings::CONFIG_NAMES;
use terragucci_pipeline::{Globs, Repository, Tree};

use super::code::Found;
use super::roots::is_of_unit;
use super::{Changes, config_in, settings_at};
use crate::stage::Checkout;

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
