//! The entries that record what was applied to an ephemeral environment, and what was destroyed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{EntryTime, GateName, VERSION};

pub(super) const DONE_FILE: &str = "_gates/tf-ephemeral/done.jsonl";
/// Written while a job runs, so that the next job can go on where a killed one stopped. Upstream does not read it.
pub(super) const STARTED_FILE: &str = "_gates/tf-ephemeral/started.jsonl";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    /// An apply is about to begin.
    #[serde(rename = "ephemeral-start")]
    Start,
    #[serde(rename = "ephemeral-apply")]
    Apply,
    /// A destroy has removed some roots, and goes on with the others.
    #[serde(rename = "ephemeral-progress")]
    Progress,
    #[serde(rename = "ephemeral-destroy")]
    Destroy,
}

/// What became of one root, or of a whole event.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventResult {
    Started,
    Applied,
    Destroyed,
    /// A result that this release does not know is read as a failure.
    #[default]
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EventRoot {
    pub root: String,
    /// Where the environment keeps this root's state.
    pub location: String,
    pub result: EventResult,
    /// The apply changed a resource, so a state must exist from now on. Upstream does not write this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wrote_state: bool,
}

/// Nearly every field may be missing: an event that was skipped would leave resources running that nothing destroys.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EphemeralEvent {
    version: u32,
    pub kind: EventKind,
    #[serde(default)]
    op: String,
    #[serde(default)]
    pub gate: String,
    /// The key of the config. An event without one counts for every config. Upstream does not write this.
    pub config: Option<String>,
    #[serde(default, rename = "pr")]
    pub pull_request: u64,
    #[serde(default)]
    pub suffix: String,
    #[serde(default, deserialize_with = "EntryTime::if_readable")]
    pub timestamp: Option<EntryTime>,
    #[serde(default)]
    pub commit: String,
    pub run_id: Option<String>,
    #[serde(default)]
    pub result: EventResult,
    #[serde(default)]
    pub roots: Vec<EventRoot>,
    #[serde(default)]
    pub by: String,
    pub plan_digest: Option<String>,
    #[serde(default, deserialize_with = "EntryTime::if_readable")]
    pub expires_at: Option<EntryTime>,
    pub approved_by: Option<String>,
    /// Why the environment was destroyed.
    pub reason: Option<String>,
}

impl EphemeralEvent {
    /// The event succeeds only if all of its roots did.
    pub fn new(kind: EventKind, pull_request: u64, commit: &str, roots: Vec<EventRoot>, at: Timestamp) -> Self {
        let GateName { op, gate } = GateName::ephemeral(pull_request);
        let success = match kind {
            EventKind::Start | EventKind::Apply => EventResult::Applied,
            EventKind::Progress | EventKind::Destroy => EventResult::Destroyed,
        };
        Self {
            version: VERSION,
            kind,
            op: op.into(),
            suffix: gate.clone(),
            gate,
            config: None,
            pull_request,
            timestamp: Some(at.into()),
            commit: commit.into(),
            run_id: None,
            result: if roots.iter().all(|root| root.result == success) { success } else { EventResult::Failed },
            roots,
            by: String::new(),
            plan_digest: None,
            expires_at: None,
            approved_by: None,
            reason: None,
        }
    }

    pub(super) fn path(&self) -> &'static str {
        match self.kind {
            EventKind::Start | EventKind::Progress => STARTED_FILE,
            EventKind::Apply | EventKind::Destroy => DONE_FILE,
        }
    }
}
