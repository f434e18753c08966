//! What the files of one folder declare, whichever root or module call uses them.

mod cli_config;
mod file_uses;
mod json_syntax;
mod lock_file;
mod read;
mod source;
pub(super) mod syntax;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

pub use cli_config::configured_token;
pub(crate) use file_uses::{FileUse, Role, reads_a_file};
pub use lock_file::{LockedProvider, locked_providers};
pub(crate) use source::{Arguments, Source, arguments};
pub use syntax::MAX_CODE_BYTES;
pub(crate) use writes::FileWrite;
pub use writes::Writes;

use super::paths::resolved;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(super) const HOSTED_READ: &str = "tfe_outputs.";

const ESTATE_FILE: &str = "estate.chdf.hcl";

/// The modules of a repository, by folder.
pub type Modules = BTreeMap<String, Module>;

/// For each thing in a module (`local.x`, `type.name`, `output.x`, `module.m.argument`), the names that it uses.
pub(super) type References = BTreeMap<String, BTreeSet<String>>;

/// Settings by dotted name.
pub(super) type Literals = BTreeMap<String, String>;

#[derive(Debug, Clone, Default)]
pub struct Module {
    /// For each file that could not be read, why. The other files of the folder still count.
    pub faults: Vec<String>,
    /// It has a backend or configures a provider.
    pub is_root: bool,
    /// The link by which its folder is known, if that folder is itself hidden or outside the top.
    pub linked_as: Option<String>,
    /// Other folders link to each of its files, so it is no root itself.
    pub is_only_linked_to: bool,
    pub has_tofu_files: bool,
    pub has_lock_file: bool,
    pub(super) has_terraform_block: bool,
    /// choudoufu runs it live: it has no state file, but records under the name in `estate`.
    pub is_live: bool,
    pub estate: Option<String>,
    /// By the label of each `terraform_estate_outputs` block, the estate that it reads.
    pub(super) estate_reads: BTreeMap<String, Option<String>>,
    pub(super) backend: Option<Backend>,
    /// Each `required_version`, and whether it is in a `.tofu` file.
    pub(super) required_versions: Vec<(String, bool)>,
    pub(super) required_providers: BTreeMap<String, Requirement>,
    pub(super) providers_in_use: BTreeSet<String>,
    pub(super) calls: BTreeMap<String, Call>,
    /// The `terraform_remote_state` blocks by label, and each `tfe_outputs` block as one, behind [`HOSTED_READ`].
    pub(super) remote_states: BTreeMap<String, Arguments>,
    pub(super) variables: BTreeMap<String, Variable>,
    pub(super) locals: Arguments,
    pub(super) file_uses: Vec<FileUse>,
    pub(super) file_writes: Vec<FileWrite>,
    /// The providers that its code gives credentials.
    pub(super) signed_in_providers: BTreeSet<String>,
    /// Its backend, its encryption or the source of a module depends on variables, which OpenTofu then needs for every command.
    pub needs_variables_early: bool,
    pub encrypts_state: bool,
    /// `type.name` of each resource under `prevent_destroy`.
    pub(super) protected: BTreeSet<String>,
    pub(super) references: References,
    /// By the address of each resource: its file in the folder, and its line.
    pub(super) lines: BTreeMap<String, (String, usize)>,
    /// Each `provisioner` and `connection` block, as it is written.
    pub(super) provisioners: Vec<String>,
    pub secret_variables: BTreeSet<String>,
    /// Each text in a variable's default, with the name of the variable.
    pub variable_texts: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub(super) struct Backend {
    pub kind: String,
    /// The block as it is written.
    pub block: hcl_edit::structure::Block,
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
    pub arguments: Arguments,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Variable {
    pub default: Option<Source>,
    pub kind: Option<Source>,
    /// `nullable = false`: given null, it has its default.
    pub refuses_null: bool,
}

/// Whether a file in a module's folder is one that [`Module::read`] wants.
pub fn is_module_file(name: &str) -> bool {
    is_code(name) || name == LOCK_FILE || name == ESTATE_FILE
}

/// Whether the binary would load this file. It skips hidden files and editors' backups.
pub fn is_code(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    (stem.ends_with(".tf") || stem.ends_with(".tofu")) && !name.starts_with(['.', '#'])
}

pub fn is_var_file(name: &str) -> bool {
    name.strip_suffix(".json").unwrap_or(name).ends_with(".tfvars")
}

/// Whether the binary loads this file of variables without being told to.
pub fn is_loaded_tfvars(name: &str) -> bool {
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
    pub(super) fn declares_objects(&self) -> bool {
        !self.calls.is_empty() || !self.lines.is_empty()
    }

    pub(super) fn has_variables(&self) -> bool {
        !self.variables.is_empty()
    }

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
            || self.calls_remote_modules()
    }

    /// For a module whose paths cannot be evaluated: whatever it writes is taken to be in `folder`.
    pub fn add_writes(&self, folder: &str, writes: &mut Writes) {
        for write in &self.file_writes {
            writes.add(folder.into(), write.is_data);
        }
    }

    pub fn has_backend(&self) -> bool {
        self.backend.is_some()
    }

    pub(super) fn uses_workspace(&self) -> bool {
        self.references.values().flatten().any(|name| name == "terraform.workspace" || name == "tofu.workspace")
    }

    pub(super) fn calls_remote_modules(&self) -> bool {
        self.calls.values().any(|call| call.local_folder(".").is_none())
    }
}

pub(super) fn is_gitlab_state(address: &str) -> bool {
    address.split_once("/api/v4/projects/").is_some_and(|(_, rest)| rest.contains("/terraform/state/"))
}
