//! What is known of a repository before anything is planned.

use std::collections::BTreeMap;

use terragucci_model::address::without_keys;
use terragucci_model::schema::Stage;

use crate::code::{Module, Modules};
use crate::ephemeral::EphemeralEnv;
use crate::graph::Graph;
use crate::layout::{Leftovers, PlainRoots, Workspaces};
use crate::paths::resolved;
use crate::settings::Settings;
use crate::terragrunt::{Template, Unit};

#[derive(Default)]
pub struct Repository {
    pub settings: Settings,
    /// The path of the top inside the git repository.
    pub prefix: String,
    pub modules: Modules,
    pub workspaces: Workspaces,
    pub leftovers: Leftovers,
    pub plain: PlainRoots,
    /// The Terragrunt units by path.
    pub units: BTreeMap<String, Unit>,
    pub templates: Vec<Template>,
    pub graph: Graph,
    /// `--layers` left no root of the checkout out of `graph`.
    pub has_every_root: bool,
    pub uses_terragrunt: bool,
    /// What is not carried over from `atlantis.yaml`, in sentences.
    pub atlantis_omissions: Vec<String>,
    pub mode: RunMode,
}

/// What a run does with the plans that it makes.
#[derive(Debug, Clone, Default)]
pub enum RunMode {
    /// It only reports them.
    #[default]
    Plan,
    /// It makes refresh-only plans, and reports what changed outside the code.
    Drift,
    /// It takes them through the gate, and applies them to the real states.
    Apply,
    /// It takes them through the gate, and applies them to the states of an ephemeral environment.
    Ephemeral(EphemeralEnv),
}

impl RunMode {
    /// The stage that the run's report names.
    pub fn stage(&self) -> Stage {
        match self {
            Self::Plan => Stage::Plan,
            Self::Drift => Stage::Drift,
            Self::Apply | Self::Ephemeral(_) => Stage::Apply,
        }
    }

    pub fn checks_drift(&self) -> bool {
        matches!(self, Self::Drift)
    }

    /// Whether plans are saved and applied, to real or to ephemeral states.
    pub fn applies(&self) -> bool {
        matches!(self, Self::Apply | Self::Ephemeral(_))
    }

    pub fn ephemeral(&self) -> Option<&EphemeralEnv> {
        match self {
            Self::Ephemeral(environment) => Some(environment),
            Self::Plan | Self::Drift | Self::Apply => None,
        }
    }
}

impl Repository {
    /// The code of `root`, if choudoufu runs it live, with no state file.
    pub fn live_module(&self, root: &str) -> Option<&Module> {
        self.modules.get(self.folder(root)).filter(|module| module.is_live)
    }

    /// Whether a root's code uses a provider and gives it no credentials, which must then come from the environment.
    pub fn uses_provider_anonymously(&self, root: &str, provider: &str) -> bool {
        let called = self.graph.roots.get(root).into_iter().flat_map(|node| &node.modules).map(String::as_str);
        let modules = Vec::from_iter(called.chain([self.folder(root)]).filter_map(|folder| self.modules.get(folder)));
        let is_used = |module: &&Module| {
            module.providers_in_use.contains(provider) || module.required_providers.contains_key(provider)
        };
        modules.iter().any(is_used) && !modules.iter().any(|module| module.signed_in_providers.contains(provider))
    }

    /// `file:line` of a resource's block, from the top of the git repository. `None` in a module from elsewhere.
    pub fn source_of(&self, root: &str, address: &str) -> Option<String> {
        let block = without_keys(address);
        let (mut folder, mut rest) = (self.code_folder(root).to_owned(), &*block);
        while let Some((call, inner)) = rest.strip_prefix("module.").and_then(|rest| rest.split_once('.')) {
            (folder, rest) = (self.modules.get(&folder)?.folder_of_call(call, &folder)?, inner);
        }
        let (file, line) = self.modules.get(&folder)?.line_of(rest)?;
        Some(format!("{}:{line}", resolved(&resolved(&self.prefix, &folder), file)))
    }

    /// The state of a root or a unit whose backend is local.
    pub fn state_file(&self, root: &str) -> Option<&str> {
        match self.units.get(root) {
            Some(unit) => unit.rendered.as_ref()?.state_file.as_deref(),
            None => self.plain.get(root)?.local_state(),
        }
    }

    /// Where the binary or Terragrunt runs for a root.
    pub fn folder<'a>(&'a self, root: &'a str) -> &'a str {
        self.plain.get(root).map_or(root, |root| &root.folder)
    }

    /// The folder of a root's own module. For a Terragrunt unit that is its `source`, if that is in the repository.
    pub fn code_folder<'a>(&'a self, root: &'a str) -> &'a str {
        self.units
            .get(root)
            .and_then(|unit| unit.rendered.as_ref()?.local_source.as_deref())
            .unwrap_or(self.folder(root))
    }
}
