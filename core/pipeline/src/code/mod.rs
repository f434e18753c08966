//! What the files of one folder declare, as far as literal values say it.

mod files_read;
mod json_syntax;
mod lock_file;
mod read;
pub(super) mod syntax;

use std::collections::{BTreeMap, BTreeSet};

pub use lock_file::{LockedProvider, locked_providers};
pub use syntax::MAX_CODE_BYTES;

use super::paths::resolved;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

const ESTATE_FILE: &str = "estate.chdf.hcl";

/// The modules of a repository, by folder.
pub type Modules = BTreeMap<String, Module>;

/// For each thing in a module (`local.x`, `type.name`, `output.x`, `module.m.argument`), the names that it uses.
pub(super) type References = BTreeMap<String, BTreeSet<String>>;

/// Settings by dotted name. A value is `None` when it is an expression.
pub(super) type Literals = BTreeMap<String, Option<String>>;

#[derive(Debug, Clone, Default)]
pub struct Module {
    /// For each file that could not be read, why. The other files of the folder still count.
    pub faults: Vec<String>,
    /// It has a backend or configures a provider.
    pub is_root: bool,
    pub has_tofu_files: bool,
    pub has_lock_file: bool,
    pub(super) has_terraform_block: bool,
    /// choudoufu runs it live: it has no state file, but records under the name in `estate`.
    pub is_live: bool,
    pub estate: Option<String>,
    /// By the label of each `terraform_estate_outputs` block, the estate that it reads.
    pub(super) estate_reads: BTreeMap<String, Option<String>>,
    pub(super) backend: Option<Backend>,
    pub(super) required_versions: Vec<String>,
    pub(super) required_providers: BTreeMap<String, Requirement>,
    pub(super) providers_in_use: BTreeSet<String>,
    pub(super) calls: BTreeMap<String, Call>,
    pub(super) remote_states: BTreeMap<String, RemoteState>,
    /// The files and folders that `file` and its like read. One that starts with `@` is relative to the root.
    pub files_read: BTreeSet<String>,
    /// `type.name` of each resource under `prevent_destroy`.
    pub(super) protected: BTreeSet<String>,
    pub(super) references: References,
    /// By the address of each resource: its file in the folder, and its line.
    pub(super) lines: BTreeMap<String, (String, usize)>,
    /// Each `provisioner` and `connection` block, as it is written.
    pub(super) provisioners: Vec<String>,
    pub secret_variables: BTreeSet<String>,
    /// Each text in a variable's default or in a `.tfvars` file, with the name of the variable.
    pub variable_texts: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Backend {
    pub kind: String,
    pub settings: Literals,
    /// The block as it is written.
    pub block: Option<hcl_edit::structure::Block>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Requirement {
    pub source: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Call {
    pub source: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct RemoteState {
    /// `backend`, `workspace`, `count` and `for_each`, and what is under `config`.
    pub settings: Literals,
}

/// Whether a file in a module's folder is one that [`Module::read`] wants.
pub fn is_module_file(name: &str) -> bool {
    is_code(name) || is_loaded_tfvars(name) || name == LOCK_FILE || name == ESTATE_FILE
}

/// Whether the binary would load this file. It skips hidden files and editors' backups.
pub fn is_code(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    (stem.ends_with(".tf") || stem.ends_with(".tofu")) && !name.starts_with(['.', '#'])
}

fn is_loaded_tfvars(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    stem == "terraform.tfvars" || stem.ends_with(".auto.tfvars")
}

impl Call {
    pub fn local_folder(&self, caller: &str) -> Option<String> {
        let is_local = |source: &&String| ["./", "../", ".\\", "..\\"].iter().any(|start| source.starts_with(start));
        Some(resolved(caller, self.source.as_ref().filter(is_local)?))
    }
}

impl Module {
    /// The folders of the local modules that this one, in `folder`, calls.
    pub fn local_calls<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = String> + 'a {
        self.calls.values().filter_map(|call| call.local_folder(folder))
    }

    /// The folder of a local module that this one, in `folder`, calls.
    pub fn folder_of_call(&self, name: &str, folder: &str) -> Option<String> {
        self.calls.get(name)?.local_folder(folder)
    }

    /// The file and the line of a resource.
    pub fn line_of(&self, address: &str) -> Option<&(String, usize)> {
        self.lines.get(address)
    }

    /// Whether `init` may install a provider for it, local modules aside.
    pub(super) fn may_need_providers(&self) -> bool {
        !self.faults.is_empty()
            || !self.providers_in_use.is_empty()
            || !self.required_providers.is_empty()
            || self.calls.values().any(|call| call.local_folder(".").is_none())
    }

    pub fn has_backend(&self) -> bool {
        self.backend.is_some()
    }

    /// The `path` of its state, if that is a file.
    pub fn local_state(&self) -> Option<&str> {
        match &self.backend {
            None => Some("terraform.tfstate").filter(|_| !self.is_live),
            Some(backend) if backend.kind == "local" => {
                backend.settings.get("path").map_or(Some("terraform.tfstate"), Option::as_deref)
            }
            Some(_) => None,
        }
    }

    /// A configuration that reaches the same state, and declares nothing else.
    pub fn backend_alone(&self) -> Option<String> {
        let block = hcl_edit::structure::Body::builder().block(self.backend.as_ref()?.block.clone()?).build();
        Some(format!("terraform {{\n{block}\n}}\n"))
    }

    /// Whether its state is kept by GitLab, which limits how fast its state API may be called.
    pub fn uses_gitlab_state(&self, default_address: Option<&str>) -> bool {
        let http = self.backend.as_ref().filter(|backend| backend.kind == "http");
        http.and_then(|http| http.settings.get("address").map_or(default_address, Option::as_deref))
            .is_some_and(is_gitlab_state)
    }
}

pub(super) fn is_gitlab_state(address: &str) -> bool {
    address.split_once("/api/v4/projects/").is_some_and(|(_, rest)| rest.contains("/terraform/state/"))
}
