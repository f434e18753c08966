//! The ledger: a git branch of append-only `.jsonl` files that record requests for approval, approvals, their uses, the
//! commits that applied, and the life of ephemeral environments.
//!
//! Upstream reads and writes the same files. Each line is parsed here, once, into a [`LedgerEntry`]; no decision looks
//! at JSON.

mod commit;
mod entry;
mod event;
mod gate_name;
mod scope;
mod time;

use std::collections::BTreeMap;

use terragucci_model::{Error, Result};

pub use commit::{COMMITS_FILE, Commit, CommitEntry, CommitStep};
pub use entry::{
    ApprovalEntry, ClosedEntry, Header, LedgerEntry, Member, OpenValues, RequestEntry, Seal, ShownContext, Terms,
    UseEntry,
};
pub use event::{EphemeralEvent, EventKind, EventResult, EventRoot};
pub use gate_name::GateName;
pub use scope::Scope;
pub use time::EntryTime;

pub const BRANCH: &str = "chant/lifecycle";

/// The definition of the exact digest that this release has. Digests of two definitions cannot be compared.
pub const DIGEST_VERSION: u32 = 2;

/// The `version` of every line that this release writes or understands.
const VERSION: u32 = 1;

/// The text of each `.jsonl` file on the branch, by path.
#[derive(Debug, Clone, Default)]
pub struct Ledger(pub BTreeMap<String, String>);

impl Ledger {
    /// The entries that concern the gates of one operation. One that is in the wrong file is ignored, as upstream does.
    pub(crate) fn gate_entries(&self, op: &str) -> Vec<LedgerEntry> {
        let prefix = format!("_gates/{op}");
        let mut entries = Vec::new();
        for (path, text) in self.0.iter().filter(|(path, _)| path.starts_with(&prefix)) {
            let belongs =
                |entry: &LedgerEntry| entry.header().is_some_and(|header| header.op == op) && entry.path() == *path;
            entries.extend(text.lines().filter_map(LedgerEntry::parse).filter(belongs));
        }
        entries
    }

    /// The entries on the commits of all configs, oldest first. A line that cannot be read may be the newest of them,
    /// so it is an error.
    pub(crate) fn commit_entries(&self) -> Result<Vec<CommitEntry>> {
        let lines = self.0.get(commit::COMMITS_FILE).into_iter().flat_map(|text| text.lines());
        let mut entries = Vec::new();
        for (position, line) in lines.enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let Some(LedgerEntry::Commit(entry)) = LedgerEntry::parse(line) else {
                let place = format!("line {} of {} on {BRANCH}", position + 1, commit::COMMITS_FILE);
                return Err(Error::refused(format!("nothing applies, because {place} cannot be read"))
                    .with_hint("mend or remove that line; if a newer terragucci wrote it, use that release"));
            };
            entries.push(entry);
        }
        Ok(entries)
    }

    /// The events of all ephemeral environments, oldest first.
    ///
    /// An event with an unreadable time is kept, and comes before all others. Such a destroy then ends no environment.
    pub(crate) fn ephemeral_events(&self) -> Vec<EphemeralEvent> {
        let files = [event::STARTED_FILE, event::DONE_FILE].into_iter().filter_map(|path| self.0.get(path));
        let mut events = Vec::new();
        for line in files.flat_map(|text| text.lines()) {
            if let Some(LedgerEntry::Ephemeral(event)) = LedgerEntry::parse(line) {
                events.push(event);
            }
        }
        events.sort_by_key(|event| event.timestamp.as_ref().map(EntryTime::instant));
        events
    }
}
