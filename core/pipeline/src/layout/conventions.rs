//! The roots that the names of a folder's files give, where nothing says how it is planned.

use std::collections::BTreeSet;

use terragucci_model::Error;
use terragucci_model::text::listed;

use super::folders::SAMPLES;
use super::root::{variables_in, variables_set};
use super::{PlainRoot, Setup, Suggestion};
use crate::Tree;
use crate::code::{Module, is_code, is_loaded_tfvars, is_var_file};
use crate::paths::{ancestors, file_name, is_within, parent, relative, resolved};

/// A var file with one of these names is for several roots.
pub(super) const SHARED: [&str; 4] = ["common", "global", "globals", "shared"];
/// The words of a file's name that say what it is, and not which root it is for.
const GENERIC: [&str; 22] = [
    "auto",
    "azurerm",
    "backend",
    "backends",
    "cfg",
    "conf",
    "config",
    "consul",
    "gcs",
    "hcl",
    "http",
    "json",
    "local",
    "pg",
    "s3",
    "state",
    "terraform",
    "tf",
    "tfbackend",
    "tfvars",
    "variables",
    "vars",
];

/// A var file or a backend file.
struct Found {
    /// From the root's folder.
    path: String,
    /// The root that it is for, if its name or its folder's says.
    name: Option<String>,
}

#[derive(Default)]
struct Files {
    shared: Vec<Found>,
    variables: Vec<Found>,
    backends: Vec<Found>,
}

fn words(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '.', '-', '_'])
}

pub(super) fn is_sample(path: &str) -> bool {
    words(path).any(|word| SAMPLES.contains(&word))
}

pub(super) fn is_backend_file(path: &str) -> bool {
    let ending = path.trim_end_matches(".json").rsplit('.').next().unwrap_or_default();
    let says_so = words(path).any(|word| word == "backend" || word == "backends");
    ending == "tfbackend" || (says_so && ["backend", "cfg", "conf", "config", "hcl", "tfvars"].contains(&ending))
}

/// `prod` for `env/prod.tfvars`, `backend-prod.hcl`, `prod.s3.tfbackend` and `env/prod/terraform.tfvars`.
pub(super) fn name_in(path: &str, is_backend: bool) -> Option<String> {
    // Only a backend's file is called after a kind of backend: `local.tfvars` is for an environment of that name.
    let is_generic = |word: &&str| GENERIC.contains(word) && (is_backend || *word != "local");
    let parts = file_name(path).split('.').filter(|part| !is_generic(part));
    let bare = |part: &str| {
        let part = ["backend-config", "backend"]
            .iter()
            .fold(part, |part, word| part.strip_prefix(word).or_else(|| part.strip_suffix(word)).unwrap_or(part));
        Some(part.trim_matches(['-', '_']).to_owned()).filter(|part| !part.is_empty())
    };
    let own = Vec::from_iter(parts.filter_map(bare)).join(".");
    let folder =
        Some(file_name(parent(path))).filter(|name| *name != "." && !words(name).all(|word| is_generic(&word)));
    Some(own).filter(|own| !own.is_empty()).or(folder.map(String::from))
}

impl Files {
    /// Those beside the code, and in folders up to two deep that hold no code.
    fn of(folder: &str, module: &Module, tree: Tree<'_>) -> Self {
        let near = || tree.under(folder).filter(|path| path.matches('/').count() <= 2);
        let with_code: BTreeSet<_> = near().filter(|path| is_code(file_name(path))).map(parent).collect();
        let is_own = |path: &&str| ancestors(parent(path)).all(|folder| folder == "." || !with_code.contains(folder));
        let mut files = Self::default();
        for path in near().filter(is_own).filter(|path| !is_sample(path)) {
            let is_backend = is_backend_file(path);
            let found = Found { path: path.into(), name: name_in(path, is_backend) };
            if is_backend {
                files.backends.extend(module.has_backend().then_some(found));
            } else if !is_var_file(path) || (parent(path) == "." && is_loaded_tfvars(path)) {
                continue;
            } else if found.name.as_deref().is_some_and(|name| SHARED.contains(&name)) {
                files.shared.push(found);
            } else {
                files.variables.push(found);
            }
        }
        files.shared.sort_by_key(|found| found.path.matches('/').count());
        files
    }

    /// The files of the roots that a shared file is for: those in its folder or named after it. None means all.
    fn sharing<'a>(&'a self, shared: &'a Found) -> impl Iterator<Item = &'a Found> {
        let folder = parent(&shared.path);
        let named = self.variables.iter().chain(&self.backends).filter(|found| found.name.is_some());
        named.filter(move |found| {
            folder != "." && (is_within(&found.path, folder) || found.name.as_deref() == Some(file_name(folder)))
        })
    }

    /// Whether a shared file, such as `env/qa/common.tfvars` beside `env/dev/common.tfvars`, is for a root that has no other.
    fn has_shared_file_of_no_root(&self) -> bool {
        self.shared.iter().any(|shared| {
            let folder = parent(&shared.path);
            let is_apart =
                |other: &Found| !is_within(&shared.path, parent(&other.path)) && !is_within(&other.path, folder);
            !SHARED.contains(&file_name(folder))
                && self.sharing(shared).next().is_none()
                && self.shared.iter().any(is_apart)
        })
    }

    fn setup(&self, folder: &str, is_chosen: impl Fn(&Found) -> bool) -> Setup {
        let path = |found: &Found| resolved(folder, &found.path);
        let own = self.variables.iter().filter(|found| is_chosen(found));
        let backends = self.backends.iter().filter(|found| found.name.is_none() || is_chosen(found));
        let shared =
            self.shared.iter().filter(|it| self.sharing(it).next().is_none() || self.sharing(it).any(&is_chosen));
        Setup {
            var_files: shared.chain(own).map(path).collect(),
            backend_files: backends.map(path).collect(),
            ..Setup::default()
        }
    }

    /// The root that has a name: with its own backend file if the backend files have names, or else in its workspace.
    fn variant(&self, folder: &str, name: &str) -> Setup {
        let has_own_backends = self.backends.iter().any(|found| found.name.is_some());
        Setup {
            workspace: (!has_own_backends).then(|| name.into()),
            variant: Some(name.into()),
            ..self.setup(folder, |found| found.name.as_deref() == Some(name))
        }
    }

    /// The layout that is most likely meant.
    fn likely_layout(&self) -> Suggestion {
        let named = self.backends.iter().chain(&self.variables).filter_map(|found| found.name.as_deref());
        let variants = named.map(|name| self.variant(".", name));
        match variants.min_by_key(|setup| setup.var_files.len() <= self.shared.len()) {
            Some(setup) => Suggestion::keeping(&setup, "."),
            None => Suggestion {
                var_files: vec!["FILE".into()],
                backend_config: vec!["FILE".into()],
                ..Suggestion::default()
            },
        }
    }

    /// The setup of a folder whose files leave more than one way to plan it.
    fn refused(&self, path: &str, cause: &str) -> Setup {
        let all =
            Vec::from_iter(self.variables.iter().chain(&self.backends).chain(&self.shared).map(|found| &found.path));
        let error = Error::config(format!("it is not known how it is planned: {cause} ({})", listed(all.iter(), 8)));
        let layout = self.likely_layout();
        Setup { refusal: Some(error.with_hint(layout.hint(path))), suggestion: Some(layout), ..Setup::default() }
    }
}

/// The var files of a folder that the binary does not load by itself, by their paths from there.
pub(super) fn var_files(folder: &str, module: &Module, tree: Tree<'_>) -> Vec<String> {
    Files::of(folder, module, tree).variables.into_iter().map(|found| found.path).collect()
}

/// `path` is what the folder is known by.
pub(super) fn setups(path: &str, folder: &str, module: &Module, tree: Tree<'_>) -> Vec<Setup> {
    let mut files = Files::of(folder, module, tree);
    let job = Setup::of_job(folder, tree);
    if !job.var_files.is_empty() {
        (files.shared, files.variables) = Default::default();
    }
    if !job.backend_files.is_empty() || !job.backend_values.is_empty() {
        files.backends.clear();
    }
    if files.has_shared_file_of_no_root() {
        return vec![files.refused(path, "a shared var file has no root beside it")];
    }
    let names = |all: &[Found]| BTreeSet::from_iter(all.iter().filter_map(|found| found.name.clone()));
    let (of_variables, of_backends) = (names(&files.variables), names(&files.backends));
    let is_lone = |all: &[Found]| all.len() <= 1;
    // The last of several roots keeps its name when the others go, and so its gate.
    let is_named_pair =
        of_backends == of_variables && of_backends.iter().any(|name| !words(path).any(|word| word == name));
    if !is_named_pair
        && is_lone(&files.variables)
        && is_lone(&files.backends)
        && files.variables.iter().all(|it| parent(&it.path) == ".")
    {
        let setup = files.setup(folder, |_| true);
        let is_contested = overrules_loaded_values(&setup, folder, tree);
        return vec![if is_contested {
            files.refused(path, "a var file overrules one that always counts")
        } else {
            setup
        }];
    }
    let unnamed = |all: &[Found]| all.iter().filter(|found| found.name.is_none()).count();
    let has_own_backends = !of_backends.is_empty();
    let unpaired = listed(Vec::from_iter(of_variables.symmetric_difference(&of_backends)).iter(), 5);
    let unpaired = format!("its var files and its backend files do not pair up by name, for {unpaired}");
    let cause = if of_variables.len() < files.variables.len() || unnamed(&files.backends) > 1 {
        Some("the names of its files do not say which root each is for")
    } else if has_own_backends && !of_variables.is_empty() && of_variables != of_backends {
        Some(unpaired.as_str())
    } else if !job.var_files.is_empty() {
        Some("the job names a var file, but no backend file")
    } else {
        None
    };
    let all = if has_own_backends { of_backends } else { of_variables };
    let named = |name: &str| files.setup(folder, |found| found.name.as_deref() == Some(name));
    match (cause, tree.variable("TF_WORKSPACE")) {
        (Some(cause), _) => vec![files.refused(path, cause)],
        (None, Some(workspace)) if all.contains(workspace) => vec![named(workspace)],
        (None, Some(_)) => vec![files.refused(path, "none of its files is named after TF_WORKSPACE")],
        (None, None) => all.iter().map(|name| files.variant(folder, name)).collect(),
    }
}

/// A file that sets what `terraform.tfvars` sets too may be meant for some occasions only.
fn overrules_loaded_values(setup: &Setup, folder: &str, tree: Tree<'_>) -> bool {
    let given = BTreeSet::from_iter(setup.var_files.iter().flat_map(|file| variables_in(file, tree)));
    let loaded = tree.under(folder).filter(|name| !given.is_empty() && !name.contains('/') && is_loaded_tfvars(name));
    loaded.flat_map(|name| variables_in(&resolved(folder, name), tree)).any(|name| given.contains(&name))
}

/// The refusal for a root that may be meant to get `file`, a var file that no root is given.
pub fn stray_file_refusal(root: &PlainRoot, module: &Module, file: &str, bytes: Vec<u8>) -> Option<Error> {
    let variables = variables_set(file, bytes);
    let fits = !variables.is_empty() && variables.iter().all(|name| module.variables.contains_key(name));
    if !fits || !root.could_take_files() || is_sample(file) {
        return None;
    }
    let mut meant = root.setup.clone();
    meant.var_files.push(file.into());
    if meant.variant.is_none() {
        meant.variant = name_in(&relative(&root.folder, file), false).filter(|name| !SHARED.contains(&name.as_str()));
        meant.workspace.clone_from(&meant.variant);
    }
    let error = Error::config(format!("{file} changed and sets its variables, but no root is given that file"));
    Some(error.with_hint(Suggestion::keeping(&meant, &root.folder).hint(&root.path)))
}
