//! Var files that lie apart from the roots that they are for. Their workspaces would be a guess, so such a root is
//! refused, with the layout that is likely meant.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::Error;

use super::conventions::{SHARED, is_backend_file, is_sample, name_in};
use super::root::variables_in;
use super::{PlainRoot, PlainRoots, Setup, Suggestion};
use crate::Tree;
use crate::code::{Module, Modules, is_loaded_tfvars, is_var_file};
use crate::paths::{ancestors, file_name, is_within, parent, resolved};

/// The files that no root is given.
#[derive(Default)]
struct Strays<'a> {
    /// Var files by their own names, and by those of their folders.
    by_name: BTreeMap<&'a str, Vec<&'a str>>,
    /// Var files in folders without code, by the folder above.
    by_place: BTreeMap<&'a str, Vec<&'a str>>,
    /// By the name of the root that each is for.
    backends: BTreeMap<String, Vec<&'a str>>,
}

/// Refuses each root without var files for which some lie elsewhere: named after it, as in `variables/prod/STACK.tfvars`,
/// or in a folder beside or above it with values that it cannot do without.
pub fn refuse_roots_with_files_elsewhere(roots: &mut PlainRoots, modules: &Modules, tree: Tree<'_>) {
    let strays = Strays::find(roots, modules, tree);
    for root in roots.values_mut().filter(|root| root.could_take_files() && root.setup.refusal.is_none()) {
        let Some(module) = modules.get(&root.folder) else { continue };
        let Some(file) = strays.meant_for(root, module, tree) else { continue };
        let layout = Suggestion::keeping(&strays.setup_with(file, root, module, tree), &root.folder);
        let error = Error::config(format!("{file} seems to be meant for it, but it is not given that file"));
        root.setup.refusal = Some(error.with_hint(layout.hint(&root.path)));
        root.setup.suggestion = Some(layout);
    }
}

impl<'a> Strays<'a> {
    fn find(roots: &PlainRoots, modules: &Modules, tree: Tree<'a>) -> Self {
        let (given, mut strays) = (BTreeSet::from_iter(roots.values().flat_map(|root| &root.files)), Self::default());
        for file in tree
            .files
            .iter()
            .filter(|file| file.contains("tfvars") || file.contains("backend"))
            .filter(|file| !is_sample(file))
        {
            let is_beside_code = modules.contains_key(parent(file));
            if is_backend_file(file) {
                strays.backends.entry(name_in(file, true).unwrap_or_default()).or_default().push(file);
            } else if is_var_file(file)
                && !given.contains(file)
                && !(is_beside_code && is_loaded_tfvars(file_name(file)))
            {
                strays.by_name.entry(stem(file)).or_default().push(file);
                if !is_beside_code {
                    strays.by_name.entry(file_name(parent(file))).or_default().push(file);
                    strays.by_place.entry(parent(parent(file))).or_default().push(file);
                }
            }
        }
        strays
    }

    fn meant_for(&self, root: &PlainRoot, module: &Module, tree: Tree<'_>) -> Option<&'a str> {
        let sets = |file: &str, is_wanted: &dyn Fn(&String) -> bool| {
            with_shared(file, tree).iter().any(|file| variables_in(file, tree).iter().any(is_wanted))
        };
        let is_declared = |name: &String| module.variables.contains_key(name);
        let is_lacking = |name: &String| {
            module.variables.get(name).is_some_and(|it| it.default.is_none()) && !root.inputs.given.contains_key(name)
        };
        let named = self.by_name.get(file_name(&root.path)).into_iter().flatten().find(|file| sets(file, &is_declared));
        let lacks_any = module.variables.keys().any(is_lacking);
        let mut near =
            ancestors(parent(&root.path)).filter(|_| lacks_any).filter_map(|above| self.by_place.get(above)).flatten();
        named.or_else(|| near.find(|file| !SHARED.contains(&stem(file)) && sets(file, &is_lacking))).copied()
    }

    fn setup_with(&self, file: &str, root: &PlainRoot, module: &Module, tree: Tree<'_>) -> Setup {
        let own_name = file_name(&root.path);
        let unnamed =
            if stem(file) == own_name { resolved(parent(file), "terraform.tfvars") } else { file_name(file).into() };
        let variant = name_in(&unnamed, false).filter(|name| !SHARED.contains(&name.as_str()));
        let mut setup = Setup { var_files: with_shared(file, tree), variant, ..root.setup.clone() };
        let Some(name) = &setup.variant else { return setup };
        let is_partial = !root.is_hosted() && (root.unaddressed.is_some() || !root.address.is_global());
        let backends = self.backends.get(name).filter(|_| is_partial && setup.backend_files.is_empty());
        let nearest = ancestors(&root.path).find_map(|above| backends?.iter().find(|file| is_within(file, above)));
        match nearest {
            Some(&file) => {
                setup.backend_files.push(file.into());
                // Such a file may also tell the root in which bucket the states are that it reads.
                let is_for_both = is_var_file(file)
                    && variables_in(file, tree).iter().all(|name| module.variables.contains_key(name));
                setup.var_files.splice(0..0, is_for_both.then(|| file.into()));
            }
            // A hosted workspace's name is unique in its organization.
            None if root.is_hosted() => setup.workspace = Some(format!("{own_name}-{name}")),
            None => setup.workspace = Some(name.clone()),
        }
        setup
    }
}

/// The file after those beside it that are for several roots.
fn with_shared(file: &str, tree: Tree<'_>) -> Vec<String> {
    let shared = SHARED.iter().map(|name| resolved(parent(file), &format!("{name}.tfvars")));
    shared.filter(|it| tree.files.contains(it) && it != file).chain([file.into()]).collect()
}

fn stem(file: &str) -> &str {
    file_name(file).split('.').next().unwrap_or_default()
}
