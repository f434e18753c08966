//! The CI job that stands at the gate.

use jiff::Timestamp;

use crate::ledger::{ApprovalEntry, Scope, UseEntry};

/// The job that asks for an approval, or uses one.
#[derive(Debug, Clone)]
pub struct Job {
    pub repository: String,
    pub scope: Scope,
    pub commit: String,
    /// The CI's id of the workflow run or pipeline.
    pub run_id: Option<String>,
    /// If the job applies one share of a wave: its number, and the number of shares.
    pub share: Option<(u32, u32)>,
    pub now: Timestamp,
}

impl Job {
    /// The record that this job starts or finishes an apply under `approval`.
    pub(super) fn use_of(&self, approval: &ApprovalEntry) -> UseEntry {
        UseEntry {
            header: approval.header.with_time(self.now),
            plan_digest: approval.terms.plan_digest.clone(),
            approved_at: Some(approval.header.timestamp.clone()),
            approved_by: Some(approval.by.clone()),
            run_id: self.run_id.clone(),
            commit: Some(self.commit.clone()),
            repository: Some(self.repository.clone()),
            share: self.share,
        }
    }
}
