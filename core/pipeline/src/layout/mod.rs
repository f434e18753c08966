//! Which roots a folder of code is. A root is a folder with its workspace, var files, backend config and environment.
//!
//! The first of these that says something of a folder counts: `layouts` in the config, `atlantis.yaml`, and the names
//! of the folder's files.

mod atlantis;
mod configured;
mod conventions;
mod elsewhere;
mod flags;
mod folders;
mod leftovers;
mod names;
mod root;
mod suggestion;

use std::collections::BTreeMap;

use terragucci_model::buckets::bucketed;
use terragucci_model::glob::VARIANT_MARK;
use terragucci_model::text::listed;
use terragucci_model::{Error, Result};

use crate::code::{Module, Modules};
use crate::{Globs, Tree};

pub use self::atlantis::{ATLANTIS_FILES, Atlantis};
pub use self::configured::Layouts;
pub use self::conventions::stray_file_refusal;
pub use self::elsewhere::refuse_roots_with_files_elsewhere;
pub use self::flags::{variable_flags_in, variable_flags_of};
pub(crate) use self::folders::is_in_sample;
pub use self::leftovers::Leftovers;
pub use self::root::PlainRoot;
pub use self::suggestion::Suggestion;

/// What a variant's name cannot hold: these separate folders, variants, and the roots in a list.
const SEPARATORS: [char; 4] = ['/', '@', ',', ';'];

/// In `each`, it stands for the workspaces that a folder's backend lists.
const BACKEND_WORKSPACES: &str = "{workspaces}";

/// By folder, the named workspaces that its backend lists, for the layouts that ask for those.
pub type Workspaces = BTreeMap<String, Result<Vec<String>>>;

/// The plain roots of a repository, by name.
pub type PlainRoots = BTreeMap<String, PlainRoot>;

/// What the binary is given for one root. Files are named from the top.
#[derive(Clone, Default)]
pub struct Setup {
    /// What tells it from the other roots of its folder.
    pub variant: Option<String>,
    pub workspace: Option<String>,
    pub var_files: Vec<String>,
    pub vars: Vec<(String, String)>,
    pub backend_files: Vec<String>,
    pub backend_values: Vec<(String, String)>,
    /// It may hold secrets, so this does not implement `Debug`.
    pub env: Vec<(String, String)>,
    pub origin: Origin,
    /// Set if it cannot be planned without a guess.
    pub refusal: Option<Error>,
    /// The entry under `layouts` that would likely end the refusal.
    pub suggestion: Option<Suggestion>,
    /// The binary that Atlantis is told to run.
    pub distribution: Option<&'static str>,
    /// The key of `atlantis.yaml` by which it applies only if a person says so.
    pub held_by: Option<&'static str>,
    /// A binary, and the release of it that Atlantis would run.
    pub release: Option<(&'static str, String)>,
    /// More files and folders whose change selects it.
    pub watched: Vec<String>,
    /// The roots that go before it.
    pub after: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    /// The names of the folder's files.
    #[default]
    Inferred,
    Config,
    Atlantis,
}

/// What says how folders become roots.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// `roots` in the config.
    pub wanted: Option<&'a Globs>,
    pub layouts: &'a Layouts,
    /// Whether a step runs before a root's plan, and so may give it variables.
    pub is_prepared: &'a dyn Fn(&str) -> bool,
    pub atlantis: &'a Atlantis,
    pub workspaces: &'a Workspaces,
    /// Set in a repository with Terragrunt units: whether a folder is part of one.
    pub is_of_unit: Option<&'a dyn Fn(&str) -> bool>,
}

/// `folder@variant`, or the folder alone.
pub fn root_name(folder: &str, variant: Option<&str>) -> String {
    match variant {
        Some(variant) => format!("{}{VARIANT_MARK}{variant}", if folder == "." { "" } else { folder }),
        None => folder.into(),
    }
}

impl Rules<'_> {
    pub fn root_folders(self, modules: &Modules) -> Vec<String> {
        let named = |path: &str| self.layouts.names(path) || self.atlantis.names(path);
        let mut folders = folders::root_folders(modules, self.wanted, &named);
        folders.retain(|folder| self.is_of_unit.is_none_or(|is_of_unit| !is_of_unit(folder)));
        // Where nothing else is a root, the code at the top is what `tofu plan` would take there.
        if folders.is_empty() && self.wanted.is_none() && self.is_of_unit.is_none() && modules.contains_key(".") {
            folders.extend([".".to_owned()]);
        }
        folders
    }

    /// The roots of the code in `folder`.
    pub fn roots_of(self, folder: &str, module: &Module, tree: Tree<'_>) -> Vec<PlainRoot> {
        let path = module.linked_as.as_deref().unwrap_or(folder);
        let mut setups = self.layouts.setups(path, folder, self.workspaces.get(folder), tree);
        if setups.is_empty() {
            setups = self.atlantis.setups(path, folder, module, tree);
        }
        if setups.is_empty() {
            setups = conventions::setups(path, folder, module, tree);
            // They would lack what the layout gives, such as their cloud accounts.
            if self.layouts.names(path) && setups.iter().any(|setup| setup.variant.is_some()) {
                let error = Error::config("`each` in its layout matches none of its files")
                    .with_hint("mend that pattern, or give this folder an earlier line under `layouts`");
                setups = vec![Setup { refusal: Some(error), ..Setup::default() }];
            }
        }
        let load = |setup| PlainRoot::new(path, folder, setup, module, self.is_prepared, tree);
        let is_listed = self.layouts.names(path) || self.wanted.is_some_and(|globs| !globs.only_excludes());
        // A module for units may have an empty backend block, which Terragrunt fills in.
        let has_own_state = |root: &PlainRoot| {
            !root.backend_settings.is_empty() || (root.has_backend() && root.local_state().is_some())
        };
        let is_own = |root: &PlainRoot| self.is_of_unit.is_none() || is_listed || has_own_state(root);
        let is_wanted = |root: &PlainRoot| self.wanted.is_none_or(|globs| !globs.excludes(&root.name));
        setups.into_iter().map(load).filter(is_own).filter(is_wanted).collect()
    }
}

/// The roots by name. Two with one state are refused, since each would destroy what the other made.
pub fn by_name(roots: Vec<PlainRoot>) -> Result<PlainRoots> {
    let mut refusals = Vec::new();
    for (_, alike) in bucketed(roots.iter().map(|root| (&root.address.key, root))) {
        for root in &alike {
            let others = alike.iter().filter(|other| other.name != root.name && other.has_state_of(root));
            let others = Vec::from_iter(others.map(|other| &other.name));
            if !others.is_empty() {
                refusals.push((root.name.clone(), shared_state_refusal(root, &listed(others.iter(), 5))));
            }
        }
    }
    let mut named = PlainRoots::new();
    for root in roots {
        if let Some(twice) = named.insert(root.name.clone(), root) {
            return Err(Error::config(format!("two roots would have the name {}", twice.name))
                .with_hint("give each a name of its own, with `each` under `layouts`"));
        }
    }
    for (name, refusal) in refusals {
        named.entry(name).and_modify(|root| _ = root.setup.refusal.get_or_insert(refusal));
    }
    Ok(named)
}

fn shared_state_refusal(root: &PlainRoot, others: &str) -> Error {
    let cause = format!("it would share its state with {others}");
    match &root.unread_backend_file {
        Some(file) => Error::config(format!("its backend file {file} cannot be read, so {cause}"))
            .with_hint("add that file, or mend its path"),
        None => Error::config(cause).with_hint(
            "give each a state of its own, in its backend, or with `workspace` or `backend_config` under `layouts`",
        ),
    }
}
