//! A pull request's own copy of some roots, in states of its own.

mod ledger;
mod states;

use std::collections::{BTreeMap, BTreeSet};

pub use ledger::{Event, EventRoot, Live, live_copies};
pub use states::backend_settings;

use super::Backend;

/// The variable that a Terragrunt unit's state key must end in.
pub const SUFFIX_VARIABLE: &str = "TERRAGUCCI_EPHEMERAL_SUFFIX";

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
}
