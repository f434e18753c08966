//! The entries that record which commit applied which roots. Upstream does not read them.

use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{EntryTime, VERSION};

pub const COMMITS_FILE: &str = "_gates/tf-apply/commits.jsonl";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CommitStep {
    /// No commit has applied whole yet, and this one's rules judge until one has.
    #[serde(rename = "commit-base")]
    Base,
    #[serde(rename = "commit-start")]
    Start,
    #[serde(rename = "commit-done")]
    Done,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    #[serde(rename = "commit")]
    pub id: String,
    /// A squash or a rebase makes another commit with the same tree.
    pub tree: String,
}

/// These count in the order of the file, since each is decided on the very ledger that it is appended to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitEntry {
    version: u32,
    pub kind: CommitStep,
    /// The key of the config.
    pub config: String,
    pub(crate) timestamp: EntryTime,
    #[serde(flatten)]
    pub commit: Commit,
    #[serde(default)]
    pub roots: Vec<String>,
    /// Those of `roots` that were applied with edits that are in no commit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edited: Vec<String>,
    /// The roots that read outputs which this apply changes. They are due until they apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readers: Vec<String>,
    /// Those of `roots` whose states held something that the record knew nothing of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrecorded: Vec<String>,
    /// No root of the config is left to apply, so the others are at this commit too.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub whole: bool,
    /// This commit's rules judge the later ones.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub judges: bool,
}

impl CommitEntry {
    pub(crate) fn new(kind: CommitStep, config: &str, commit: Commit, at: Timestamp) -> Self {
        let (config, timestamp) = (config.into(), at.into());
        let judges = kind == CommitStep::Base;
        Self {
            version: VERSION,
            kind,
            config,
            timestamp,
            commit,
            roots: Vec::new(),
            edited: Vec::new(),
            readers: Vec::new(),
            unrecorded: Vec::new(),
            whole: false,
            judges,
        }
    }
}
