//! Ephemeral environments: some roots of a pull request, applied into states of their own and destroyed later.

mod live;
mod names;
mod states;

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::{Error, Result};

use crate::state_place::Backend;

pub use live::{Live, LiveRoot, live_environments};
pub use names::CloudObject;
pub use states::{backend_settings, names_a_state};

/// The variable whose value a Terragrunt unit's state key must end in.
pub const SUFFIX_VARIABLE: &str = "TERRAGUCCI_EPHEMERAL_SUFFIX";
/// The variables that are set to the suffix. The second lets a root's code give its resources names of their own.
pub const SUFFIX_VARIABLES: [&str; 2] = [SUFFIX_VARIABLE, "TF_VAR_terragucci_ephemeral_suffix"];

/// The ephemeral environment that a run applies or destroys.
#[derive(Debug, Clone, Default)]
pub struct EphemeralEnv {
    /// What the names of its states end in, such as `-pr-17`.
    pub suffix: String,
    pub destroys: bool,
    /// For each plain root, the backend settings that point it at the environment's state.
    pub settings: BTreeMap<String, Vec<(&'static str, String)>>,
    /// Its roots, wave by wave.
    pub layers: Vec<BTreeSet<String>>,
    /// The roots that the ledger has recorded for it.
    pub applied: BTreeMap<String, LiveRoot>,
}

impl EphemeralEnv {
    /// Fails unless `init` really pointed the root at the environment's own state. Flags, workspaces and override files
    /// can each overrule the settings that it was given.
    pub fn check_backend(&self, root: &str, backend: &Backend) -> Result<()> {
        let location = backend.location().unwrap_or_default();
        let mut given = self.settings.get(root).into_iter().flatten();
        if location.contains(&self.suffix) && given.all(|(name, value)| backend.setting(name).as_ref() == Some(value)) {
            return Ok(());
        }
        let cause = format!("its state would be {location}, which is not the ephemeral environment's own");
        Err(Error::refused(cause))
    }

    /// Fails unless the state that a plan found is the one that the ledger has recorded. A destroy in any other state
    /// would remove too much or too little.
    pub fn check_state(&self, root: &str, location: &str, is_empty: bool, is_missing: bool) -> Result<()> {
        let cause = match self.applied.get(root).or_else(|| self.applied.values().find(|it| it.location == location)) {
            None if !is_empty => format!(
                "its state is not empty, though the ledger has no ephemeral environment in {location}; \
                 if an earlier one left it behind, delete it"
            ),
            Some(applied) if applied.location != location => format!(
                "its ephemeral state is in {}, and this run would use {location}; \
                 run `ephemeral down` first, where the environment was made",
                applied.location
            ),
            Some(applied) if applied.has_state && is_missing => format!(
                "its ephemeral state {location} is gone; \
                 put it back, or clear up by hand and run `ephemeral down --forget`"
            ),
            _ => return Ok(()),
        };
        Err(Error::refused(cause))
    }
}
