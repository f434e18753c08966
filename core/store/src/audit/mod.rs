//! The audit trail. It only grows, and each line that we add holds the hash of the line before it.

mod entry;
mod ledger;
mod report;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use terragucci_core::digest::lines_hash;
use terragucci_model::json::compact;
use terragucci_model::schema::store::{AuditEntry, AuditSummary, Document};

use crate::time;

pub use entry::{ApprovalKey, detail_text, detail_texts, link_approval};
pub use ledger::{LedgerCommit, ledger_entries};
pub use report::{report_entry, report_entry_id};

/// `audit.jsonl`.
#[derive(Default)]
pub struct Record {
    /// Every line as it is stored, also one that cannot be read as an entry.
    lines: Vec<String>,
    pub entries: Vec<AuditEntry>,
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    format!("sha256:{}", lines_hash(parts))
}

/// An entry's `detail`, without the members that are null or an empty list.
fn detail(members: Value) -> BTreeMap<String, Value> {
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let Value::Object(members) = members else { return BTreeMap::new() };
    members.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}

impl Record {
    pub fn parse(text: &str) -> Self {
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect();
        Self { entries: lines.iter().filter_map(|line| AuditEntry::parse(line).ok()).collect(), lines }
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line, "\n"]).collect()
    }

    fn head(&self) -> Option<String> {
        self.lines.last().map(|line| hash([line.as_str()]))
    }

    /// Appends the entries that the record lacks, and returns their number.
    pub fn append(&mut self, mut new: Vec<AuditEntry>) -> usize {
        let mut known: foldhash::HashSet<_> = self.entries.iter().map(|entry| entry.id.clone()).collect();
        new.retain(|entry| known.insert(entry.id.clone()));
        new.sort_by_cached_key(|entry| (time::parse(&entry.at), entry.id.clone()));
        let count = new.len();
        for mut entry in new {
            entry.previous = self.head();
            self.lines.push(compact(&entry));
            self.entries.push(entry);
        }
        count
    }

    fn has_lost_head(&self, summary: &AuditSummary) -> bool {
        summary.head.as_ref().is_some_and(|head| !self.lines.iter().rev().any(|line| hash([line.as_str()]) == *head))
    }

    /// Describes each edit of the record that the `earlier` summary has not accepted. A description holds the hash of
    /// the edited line, so that accepting one edit accepts no later one.
    pub fn edits(&self, earlier: Option<&AuditSummary>) -> Vec<String> {
        let hashes: Vec<_> = self.lines.iter().map(|line| hash([line.as_str()])).collect();
        let short = |hash: Option<&String>| hash.and_then(|hash| hash.get(7..15)).unwrap_or("nothing").to_owned();
        let edit = |(at, line): (usize, &String)| {
            let Ok(entry) = AuditEntry::parse(line) else {
                return Some(format!("line {} ({}) is no entry", at + 1, short(hashes.get(at))));
            };
            let before = at.checked_sub(1).map(|at| &hashes[at]);
            let follows = entry.previous.is_none() || entry.previous.as_ref() == before;
            (!follows)
                .then(|| format!("what was before line {} was changed or removed (now {})", at + 1, short(before)))
        };
        let lost_head = earlier.filter(|summary| self.has_lost_head(summary)).map(|summary| {
            format!(
                "the line that audit.json names as its last ({}) was changed or removed",
                short(summary.head.as_ref())
            )
        });
        let edits = self.lines.iter().enumerate().filter_map(edit).chain(lost_head);
        edits.filter(|edit| earlier.is_none_or(|summary| !summary.accepted_edits.contains(edit))).collect()
    }

    pub fn summary(&self, earlier: Option<&AuditSummary>, accepts_edits: bool, now: Timestamp) -> AuditSummary {
        let mut kinds = BTreeMap::<_, u64>::new();
        for entry in &self.entries {
            *kinds.entry(entry.kind.to_string()).or_default() += 1;
        }
        let mut edits = self.edits(earlier);
        let mut accepted_edits = earlier.map(|earlier| earlier.accepted_edits.clone()).unwrap_or_default();
        if accepts_edits {
            accepted_edits.append(&mut edits);
        }
        // A lost last line shows only against the earlier head, so that is kept until the loss is accepted.
        let lost = earlier.filter(|earlier| !accepts_edits && self.has_lost_head(earlier));
        AuditSummary {
            generated: time::text(now),
            record: AuditEntry::FILE.into(),
            entries: self.entries.len() as u64,
            kinds,
            head: lost.map_or_else(|| self.head(), |earlier| earlier.head.clone()),
            edits,
            accepted_edits,
            ..AuditSummary::empty()
        }
    }
}
