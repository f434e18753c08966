//! A pull request's own copy of some roots, in states of its own.

mod ledger;
mod states;

use std::collections::{BTreeMap, BTreeSet};

pub use ledger::{Event, EventRoot, Live, LiveRoot, live_copies};
pub use states::{backend_settings, names_a_state};

use super::Backend;

/// The variable that a Terragrunt unit's state key must end in.
pub const SUFFIX_VARIABLE: &str = "TERRAGUCCI_EPHEMERAL_SUFFIX";
/// All that hold the suffix. The second lets a root's code give its resources names of their own.
pub const SUFFIX_VARIABLES: [&str; 2] = [SUFFIX_VARIABLE, "TF_VAR_terragucci_ephemeral_suffix"];

/// What makes a run one on a copy.
#[derive(Debug, Clone, Default)]
pub struct Copy {
    /// Such as `-pr-17`.
    pub suffix: String,
    pub destroys: bool,
    /// For each plain root, the backend's settings that make its state the copy's.
    pub settings: BTreeMap<String, Vec<(&'static str, String)>>,
    /// The roots in the order in which they apply.
    pub layers: Vec<BTreeSet<String>>,
    /// The roots that the ledger has for this copy.
    pub applied: BTreeMap<String, LiveRoot>,
}

impl Copy {
    /// Holds what `init` recorded against what was asked for. Flags, workspaces and overrides can all come between.
    pub fn check(&self, root: &str, backend: &Backend) -> Result<(), String> {
        let location = backend.location().unwrap_or_default();
        let mut asked = self.settings.get(root).into_iter().flatten();
        let is_own =
            location.contains(&self.suffix) && asked.all(|(name, value)| backend.setting(name).as_ref() == Some(value));
        if is_own { Ok(()) } else { Err(format!("its state would be {location}, which is not the copy's own")) }
    }

    /// Holds the state that a plan found against the ledger. In any other, a destroy would take too much or too little.
    pub fn check_state(&self, root: &str, location: &str, is_empty: bool, is_missing: bool) -> Result<(), String> {
        match self.applied.get(root).or_else(|| self.applied.values().find(|it| it.location == location)) {
            None if !is_empty => Err(format!(
                "its state is not empty, though the ledger has no copy in {location}; if that is a copy's leftover, delete it"
            )),
            Some(applied) if applied.location != location => Err(format!(
                "its copy is in {}, and this run would use {location}; run `ephemeral down` first, where the copy was made",
                applied.location
            )),
            Some(applied) if applied.has_state && is_missing => Err(format!(
                "its copy's state {location} is gone; put it back, or clear up by hand and run `ephemeral down --forget`"
            )),
            _ => Ok(()),
        }
    }
}
