//! The waves that wait for an approval, by their runs and by what the audit trail knows of their approvals.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{AuditEntry, AuditKind, Mark, RowApproval, WaitingWave};

use crate::audit::{ApprovalKey, detail_text, report_entry_id};
use crate::facts::mark;
use crate::project::ProjectDocuments;
use crate::standing::Standings;
use crate::time;

pub(crate) struct Waits {
    pub waiting: Vec<WaitingWave>,
    /// Their job has not run since.
    pub approved: Vec<WaitingWave>,
    /// A later commit took their roots. Its plans hold their changes, so they need no approval any more.
    pub superseded: Vec<WaitingWave>,
}

/// When the runs of a wave at one commit began to wait, of those that waited without a break up to `end`. A request
/// expires, and a rerun then makes a new one.
pub(crate) fn waiting_since<'a>(
    own: &'a ProjectDocuments,
    of: (Option<u32>, &String),
    end: Timestamp,
) -> Option<&'a str> {
    let same = own.rows_of(Stage::Apply).filter(|row| (row.wave, &row.commit) == of);
    let earlier = same.filter(|row| time::parse(&row.finished) <= Some(end));
    let waited = earlier.take_while(|row| row.approval == Some(RowApproval::Waiting));
    waited.map(|row| row.waiting_since.as_deref().unwrap_or(&row.finished)).min_by_key(|since| time::parse(since))
}

/// Who approved the plans of a run that waited, after it ended. `entries` are the project's.
fn approver<'a>(project: &str, run: &Mark, entries: &[&'a AuditEntry]) -> Option<&'a str> {
    let id = report_entry_id(project, &run.path, &run.finished);
    let key = ApprovalKey::of(entries.iter().find(|entry| entry.id == id)?);
    let is_about_approval = |entry: &AuditEntry| {
        matches!(entry.kind, AuditKind::Approval | AuditKind::ApprovalRevoked)
            || detail_text(entry, "gate") == Some("approved")
    };
    let later = entries.iter().filter(|entry| is_about_approval(entry) && ApprovalKey::of(entry) == key);
    let last = later
        .filter(|entry| time::parse(&entry.at) >= time::parse(&run.finished))
        .max_by_key(|entry| time::parse(&entry.at))?;
    (last.kind != AuditKind::ApprovalRevoked).then(|| last.who.as_deref().unwrap_or("someone"))
}

pub(crate) fn waits(own: &ProjectDocuments, states: &Standings<'_>, entries: &[&AuditEntry], now: Timestamp) -> Waits {
    let describe = |run: &Mark, roots: Vec<String>| {
        let end = time::parse(&run.finished).unwrap_or(Timestamp::MAX);
        let since = waiting_since(own, (run.wave, &run.commit), end).unwrap_or(&run.finished);
        WaitingWave {
            project: own.project.clone(),
            wave: run.wave.unwrap_or(1),
            commit: run.commit.clone(),
            since: since.into(),
            age_seconds: time::parse(since).map_or(0, |since| time::seconds_between(since, now)),
            report: own.report(&run.path),
            approved_by: approver(&own.project, run, entries).map(String::from),
            roots,
            ..WaitingWave::default()
        }
    };
    let mut by_run = BTreeMap::new();
    for (root, run) in states.roots.iter().filter_map(|(root, state)| Some((root, state.waiting?))) {
        by_run.entry((run.wave, &run.finished, &run.path)).or_insert((run, Vec::new())).1.push(root.to_string());
    }
    let mut seen = BTreeSet::from_iter(by_run.values().map(|(run, _)| (run.wave, &run.commit)));
    let (approved, waiting) =
        by_run.into_values().map(|(run, roots)| describe(run, roots)).partition(|wave| wave.approved_by.is_some());
    let newest = own.rows_of(Stage::Apply).filter(|row| seen.insert((row.wave, &row.commit)));
    let waited = newest.filter(|row| row.approval == Some(RowApproval::Waiting));
    let superseded = waited.map(|row| describe(&mark(row), Vec::new())).filter(|wave| wave.approved_by.is_none());
    Waits { waiting, approved, superseded: superseded.collect() }
}
