//! The approval context: what an apply would do or waive that no plan shows.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::ledger::ShownContext;

/// An approval is bound to this as well as to the plans, and does not count once it has changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ApprovalContext {
    /// For each root, the digest of where its state is kept and of its provisioners.
    pub contexts: BTreeMap<String, String>,
    /// The root and name of each failed step with `on_failure: approve`.
    pub holds: BTreeSet<(String, String)>,
    #[serde(skip)]
    pub shown: BTreeMap<String, ShownContext>,
}

impl ApprovalContext {
    /// The roots in which a failed step holds the wave.
    pub fn held_roots(&self) -> Vec<String> {
        let roots: BTreeSet<_> = self.holds.iter().map(|(root, _)| root.clone()).collect();
        roots.into_iter().collect()
    }
}
