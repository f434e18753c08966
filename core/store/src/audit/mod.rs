//! The audit trail. It only grows, and each line that we add holds the hash of the line before it.

mod ledger;
mod report;

use std::collections::BTreeMap;

use serde_json::Value;
use terragucci_core::digest::lines_hash;
use terragucci_model::compare::bare_digest;
use terragucci_model::json::compact;
use terragucci_pipeline::time::{instant, time_text};

use super::{AuditEntry, AuditKind, AuditSummary, Document};

pub use ledger::{LedgerCommit, ledger_entries};
pub use report::{report_entry, report_entry_id};

/// `audit.jsonl`.
#[derive(Default)]
pub struct Record {
    /// Also those that are no entry.
    lines: Vec<String>,
    pub entries: Vec<AuditEntry>,
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    format!("sha256:{}", lines_hash(parts))
}

/// Without what is missing or empty.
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

    /// Appends those that it lacks, and says how many those are.
    pub fn append(&mut self, mut new: Vec<AuditEntry>) -> usize {
        let mut known: foldhash::HashSet<_> = self.entries.iter().map(|entry| entry.id.clone()).collect();
        new.retain(|entry| known.insert(entry.id.clone()));
        new.sort_by_cached_key(|entry| (instant(&entry.at), entry.id.clone()));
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

    /// How it was edited, beyond what the summary of an `earlier` run accepts. Each names the hash of what is there
    /// now, so that accepting one edit accepts no other.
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

    pub fn summary(&self, earlier: Option<&AuditSummary>, accepts_edits: bool, now: i64) -> AuditSummary {
        let mut kinds = BTreeMap::<_, u64>::new();
        self.entries.iter().for_each(|entry| *kinds.entry(entry.kind.to_string()).or_default() += 1);
        let (mut edits, mut accepted_edits) =
            (self.edits(earlier), earlier.map(|it| it.accepted_edits.clone()).unwrap_or_default());
        if accepts_edits {
            accepted_edits.append(&mut edits);
        }
        // A lost last line shows only against the earlier head, so that is kept until the loss is accepted.
        let lost = earlier.filter(|earlier| !accepts_edits && self.has_lost_head(earlier));
        AuditSummary {
            generated: time_text(now),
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

/// Reading and completing an audit entry's `detail`.
pub trait AuditDetail {
    fn text(&self, name: &str) -> Option<&str>;

    fn texts(&self, name: &str) -> Vec<&str>;

    /// What a request, its approval and its apply have in common.
    fn subject(&self) -> (&str, &str, Option<&str>);

    /// Names the newest approval of an approved wave's digest that came before it.
    fn add_approval(&mut self, approvals: &[&Self]);
}

impl AuditDetail for AuditEntry {
    fn text(&self, name: &str) -> Option<&str> {
        self.detail.get(name)?.as_str()
    }

    fn texts(&self, name: &str) -> Vec<&str> {
        self.detail.get(name).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
    }

    fn subject(&self) -> (&str, &str, Option<&str>) {
        (&self.project, &self.what, self.digest.as_deref().map(bare_digest))
    }

    fn add_approval(&mut self, approvals: &[&Self]) {
        let is_it = |it: &&&Self| {
            it.kind == AuditKind::Approval && it.subject() == self.subject() && instant(&it.at) <= instant(&self.at)
        };
        let approval = approvals.iter().filter(is_it).max_by_key(|it| instant(&it.at));
        if let Some(approval) = approval.filter(|_| self.text("gate") == Some("approved")) {
            self.who.clone_from(&approval.who);
            self.detail.insert("approval".into(), approval.id.clone().into());
        }
    }
}
