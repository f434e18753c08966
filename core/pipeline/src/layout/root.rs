//! One Terraform or OpenTofu root, with what its files say of its variables and its state.

use hcl_edit::structure::Body;
use terragucci_model::Error;

use super::{Origin, Setup, Suggestion, root_name};
use crate::Tree;
use crate::code::syntax::{literals, parse, texts};
use crate::code::{Literals, Module, Source, is_gitlab_state, is_loaded_tfvars, is_var_file};
use crate::evaluate::{Evaluation, Input, Inputs, UNKNOWN};
use crate::paths::{file_name, resolved};
use crate::state_address::{StateAddress, UnknownAddress};

/// It may hold secrets, so it does not implement `Debug`.
#[derive(Clone, Default)]
pub struct PlainRoot {
    pub name: String,
    /// What its name starts with: its folder, or the link to that.
    pub path: String,
    /// Where the binary runs.
    pub folder: String,
    pub setup: Setup,
    /// Its own, else the job's.
    pub workspace: String,
    /// Empty for a live root.
    pub(crate) backend_kind: String,
    /// The backend's block, under all that `init` is given.
    pub(crate) backend_settings: Literals,
    pub(crate) address: StateAddress,
    /// Set if `address` is not wholly known, to the reason.
    pub(crate) unaddressed: Option<UnknownAddress>,
    /// A configuration that reaches the same state, and declares nothing else. `None` without a backend block.
    pub backend_alone: Option<String>,
    /// The contents of the backend's files.
    pub backend_texts: Vec<Vec<u8>>,
    pub(super) unread_backend_file: Option<String>,
    pub(crate) inputs: Inputs,
    /// Every file of variables or of backend settings that it is given.
    pub files: Vec<String>,
    /// Each text in those files and in its environment, with the name that it stands under.
    pub named_texts: Vec<(String, String)>,
    /// A step runs before its plan.
    pub(super) is_prepared: bool,
    pub needs_variables_early: bool,
    pub uses_workspace: bool,
}

impl PlainRoot {
    pub(super) fn new(
        path: &str,
        folder: &str,
        setup: Setup,
        module: &Module,
        is_prepared: &dyn Fn(&str) -> bool,
        tree: Tree<'_>,
    ) -> Self {
        let name = root_name(path, setup.variant.as_deref());
        let workspace = setup.workspace.as_deref().or(tree.variable("TF_WORKSPACE")).unwrap_or("default").into();

        let mut root = Self {
            inputs: Inputs { is_open: is_prepared(&name), ..Inputs::default() },
            is_prepared: is_prepared(&name),
            name,
            path: path.into(),
            folder: folder.into(),
            setup,
            workspace,
            needs_variables_early: module.needs_variables_early,
            uses_workspace: module.uses_workspace(),
            ..Self::default()
        };
        // The binary puts the job's flags before those that it is called with.
        let setups = [Setup::of_job(folder, tree), root.setup.clone()];
        root.add_variables(module, &setups, tree);
        root.inputs.starts_in_folder = root.starts_in_folder();
        root.add_backend(module, &setups, tree);
        let (address, unaddressed) =
            StateAddress::as_far_as_known(folder, &root.backend_kind, &root.backend_settings, &root.workspace);
        Self { address: address.seen_from_top(tree), unaddressed, ..root }
    }

    /// In the binary's order, in which a later value wins.
    fn add_variables(&mut self, module: &Module, setups: &[Setup], tree: Tree<'_>) {
        let own = self.setup.env.clone();
        for (name, text) in tree.variables.iter().chain(own.iter().map(|(name, text)| (name, text))) {
            if let Some(name) = name.strip_prefix("TF_VAR_").filter(|name| module.variables.contains_key(*name)) {
                self.inputs.given.insert(name.into(), Input::Text(text.clone()));
            }
        }
        self.named_texts.extend(own.into_iter().map(|(name, text)| (name.trim_start_matches("TF_VAR_").into(), text)));
        let mut loaded =
            Vec::from_iter(tree.under(&self.folder).filter(|it| !it.contains('/') && is_loaded_tfvars(it)));
        loaded.sort_by_key(|name| name.contains(".auto."));
        for name in loaded {
            self.add_var_file(&resolved(&self.folder, name), tree);
        }
        for setup in setups {
            for file in &setup.var_files {
                self.add_var_file(file, tree);
            }
            self.inputs.given.extend(setup.vars.iter().map(|(name, text)| (name.clone(), Input::Text(text.clone()))));
            self.named_texts.extend(setup.vars.iter().cloned());
        }
    }

    fn add_var_file(&mut self, file: &str, tree: Tree<'_>) {
        self.files.push(file.into());
        let Some(body) = (tree.read)(file).ok().and_then(|bytes| parse_values(file, bytes)) else {
            // It may overrule any value that came before it.
            self.inputs = Inputs { is_open: true, ..Inputs::default() };
            return;
        };
        for entry in body.attributes() {
            self.inputs.given.insert(entry.key.to_string(), Input::Code(Source::new(&entry.value)));
            self.named_texts.extend(texts(&entry.value).into_iter().map(|text| (entry.key.to_string(), text)));
        }
    }

    fn add_backend(&mut self, module: &Module, setups: &[Setup], tree: Tree<'_>) {
        let Some(backend) = &module.backend else {
            self.backend_kind = if module.is_live { "" } else { "local" }.into();
            return;
        };
        self.backend_kind.clone_from(&backend.kind);
        self.backend_settings = self.evaluation(tree).scope(module, &self.folder).settings(&backend.block.body);
        self.backend_alone =
            Some(format!("terraform {{\n{}\n}}\n", Body::builder().block(backend.block.clone()).build()));
        for setup in setups {
            let mut given = Literals::new();
            for file in &setup.backend_files {
                let bytes = (tree.read)(file).inspect_err(|_| self.unread_backend_file = Some(file.clone()));
                let bytes = bytes.unwrap_or_default();
                given.extend(parse_values(file, bytes.clone()).iter().flat_map(literals));
                self.backend_texts.push(bytes);
                self.files.push(file.clone());
            }
            given.extend(setup.backend_values.iter().cloned());
            self.named_texts.extend(given.clone());
            self.backend_settings.extend(given);
        }
    }

    pub(crate) fn evaluation<'a>(&'a self, tree: Tree<'a>) -> Evaluation<'a> {
        Evaluation::new(tree.top, &self.folder, &self.workspace, &self.inputs)
    }

    /// Atlantis starts the binary in the project's folder, which is then `path.cwd`.
    pub fn starts_in_folder(&self) -> bool {
        self.setup.origin == Origin::Atlantis
    }

    /// Nothing gives it var files, or says that it has none.
    pub(crate) fn could_take_files(&self) -> bool {
        let has_own = |file: &String| {
            is_var_file(file) && !is_loaded_tfvars(file_name(file)) && !self.setup.backend_files.contains(file)
        };
        self.setup.origin == Origin::Inferred
            && self.setup.var_files.is_empty()
            && !self.is_prepared
            && !self.files.iter().any(has_own)
    }

    pub fn in_default_workspace(&self) -> Self {
        let mut root = self.clone();
        if !root.is_hosted() {
            root.setup.workspace = Some("default".into());
        }
        root
    }

    pub fn has_backend(&self) -> bool {
        self.backend_alone.is_some()
    }

    /// A setting of its backend, if that is known and not empty.
    pub fn backend_setting(&self, name: &str) -> Option<&str> {
        self.backend_settings.get(name).map(String::as_str).filter(|text| !text.is_empty() && !text.contains(UNKNOWN))
    }

    /// Whether another root, of any folder or commit, is known to have the same state.
    pub fn has_state_of(&self, other: &Self) -> bool {
        if self.folder == other.folder {
            return self.has_place_of(other);
        }
        // A step may write a backend's settings.
        let is_known = |root: &Self| root.unaddressed.is_none() && !root.is_prepared && !root.backend_kind.is_empty();
        let is_same_server = match self.address.is_global() {
            true => self.endpoints().eq(other.endpoints()),
            false => (&self.backend_settings, &self.setup.env) == (&other.backend_settings, &other.setup.env),
        };
        is_known(self) && is_known(other) && self.address == other.address && is_same_server
    }

    fn endpoints(&self) -> impl Iterator<Item = (&String, &String)> {
        let of_environment = self.setup.env.iter().map(|(name, text)| (name, text));
        self.backend_settings.iter().chain(of_environment).filter(|(name, _)| name.to_lowercase().contains("endpoint"))
    }

    /// Whether another root of its folder, or another version of it, says alike where its state is.
    pub fn has_place_of(&self, other: &Self) -> bool {
        // Where the code does not say it all, the environment may.
        let is_given_alike =
            || (&self.backend_settings, &self.setup.env) == (&other.backend_settings, &other.setup.env);
        self.address == other.address && (self.unaddressed.is_none() || is_given_alike())
    }

    /// The path of its state from the top, if that is a file.
    pub fn local_state(&self) -> Option<&str> {
        self.address.key.strip_prefix("local:").filter(|_| self.unaddressed.is_none())
    }

    /// Whether its state is kept by GitLab, which limits how fast its state API may be called.
    pub fn uses_gitlab_state(&self, default_address: Option<&str>) -> bool {
        self.backend_kind == "http" && self.backend_setting("address").or(default_address).is_some_and(is_gitlab_state)
    }

    /// Whether HCP Terraform or one of its like keeps its state. Those may have no default workspace.
    pub fn is_hosted(&self) -> bool {
        self.backend_kind == "remote"
    }

    /// False where the backend is known to give it one state only.
    pub fn may_have_workspaces(&self) -> bool {
        !["", "http"].contains(&self.backend_kind.as_str()) && self.backend_setting("workspaces.name").is_none()
    }

    /// For a hosted root: the host, the organization and the workspace there.
    pub fn hosted_workspace(&self, variable: &dyn Fn(&str) -> Option<String>) -> Option<[String; 3]> {
        let setting = |name, fallback| self.backend_setting(name).map(String::from).or_else(|| variable(fallback));
        let prefixed =
            || format!("{}{}", self.backend_setting("workspaces.prefix").unwrap_or_default(), self.workspace);
        let name = self.backend_setting("workspaces.name").map_or_else(prefixed, String::from);
        let host = setting("hostname", "TF_CLOUD_HOSTNAME").unwrap_or_else(|| "app.terraform.io".into());
        Some([host, setting("organization", "TF_CLOUD_ORGANIZATION")?, name]).filter(|_| self.is_hosted())
    }

    /// The entry under `layouts` that plans it as it is planned now.
    pub fn as_layout(&self) -> Suggestion {
        Suggestion::keeping(&self.setup, &self.folder)
    }

    /// Adds the likely cure to the failure of its `init`.
    pub fn with_backend_hint(&self, error: Error) -> Error {
        match &self.unaddressed {
            Some(UnknownAddress::NotInCode(name)) if self.setup.origin == Origin::Inferred => {
                let mut layout = self.as_layout();
                layout.backend_config.push("PATH/backend.hcl".into());
                error.with_hint(format!("its backend has no `{name}`; {}", layout.hint(&self.path)))
            }
            _ => error,
        }
    }
}

/// A file of values is JSON if its name says so, whatever else it is called.
fn parse_values(file: &str, bytes: Vec<u8>) -> Option<Body> {
    parse(if file.ends_with(".json") { "values.tfvars.json" } else { "values.tfvars" }, bytes).ok()
}

/// The variables that a file sets.
pub(super) fn variables_in(file: &str, tree: Tree<'_>) -> Vec<String> {
    (tree.read)(file).map(|bytes| variables_set(file, bytes)).unwrap_or_default()
}

pub(super) fn variables_set(file: &str, bytes: Vec<u8>) -> Vec<String> {
    parse_values(file, bytes).iter().flat_map(Body::attributes).map(|entry| entry.key.to_string()).collect()
}
