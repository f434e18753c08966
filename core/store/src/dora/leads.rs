//! How long a change took from its first plan to its apply.

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};
use terragucci_analysis::compare::bare_digest;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{AuditEntry, AuditKind, Row};

use super::events::Dated;
use crate::audit::{ApprovalKey, detail_text};
use crate::project::ProjectDocuments;
use crate::time::{self, seconds_between};
use crate::waits::waiting_since;

/// In seconds.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub total: u64,
    pub before_gate: u64,
    /// These two are `None` for a change that did not wait.
    pub at_gate: Option<u64>,
    pub after_gate: Option<u64>,
}

/// The tables in which a lead time is looked up.
pub(super) struct Leads<'a> {
    own: &'a ProjectDocuments,
    /// By commit and by digest, newest first.
    plans: HashMap<&'a str, Vec<Dated<'a, Row>>>,
    /// By pull request.
    first_plans: HashMap<&'a String, Timestamp>,
    /// The requests and approvals, oldest first.
    at_gates: HashMap<ApprovalKey<'a>, Vec<Dated<'a, AuditEntry>>>,
    /// The changes that have applied: each by its first plan, its wave and its share.
    taken: HashSet<(Timestamp, &'a str, Option<u32>)>,
}

impl<'a> Leads<'a> {
    pub fn new(own: &'a ProjectDocuments, entries: &[Dated<'a, AuditEntry>]) -> Self {
        let (mut plans, mut first_plans) = (HashMap::<_, Vec<_>>::default(), HashMap::default());
        for (at, row) in own.rows_of(Stage::Plan).filter_map(|row| Some((time::parse(&row.finished)?, row))) {
            for name in row.wave_digests.iter().map(|digest| bare_digest(digest)).chain([row.commit.as_str()]) {
                plans.entry(name).or_default().push((at, row));
            }
            first_plans.extend(row.pull_request.as_ref().map(|number| (number, at)));
        }
        let mut at_gates = HashMap::<_, Vec<_>>::default();
        for &(at, entry) in
            entries.iter().filter(|(_, it)| matches!(it.kind, AuditKind::ApprovalRequested | AuditKind::Approval))
        {
            at_gates.entry(ApprovalKey::of(entry)).or_default().push((at, entry));
        }
        Self { own, plans, first_plans, at_gates, taken: HashSet::default() }
    }

    /// `None` if the store has no plan of what the apply applied, or if that has applied before: to run it again, as
    /// to undo drift, is no new change. Applies must come oldest first.
    pub fn take(&mut self, end: Timestamp, apply: &'a AuditEntry, row: Option<&Row>) -> Option<Lead> {
        let key = ApprovalKey::of(apply);
        let names = detail_text(apply, "commit").into_iter().chain(key.digest);
        let plans = names.filter_map(|name| self.plans.get(name)?.iter().find(|(at, _)| *at <= end));
        let (planned, plan) = plans.max_by_key(|(at, _)| *at)?;
        let start = *plan.pull_request.as_ref().and_then(|number| self.first_plans.get(number)).unwrap_or(planned);
        if !self.taken.insert((start, &apply.what, row.and_then(|row| row.share))) {
            return None;
        }
        let times = |kind: AuditKind| {
            let all = self.at_gates.get(&key).into_iter().flatten();
            all.filter(move |(at, entry)| entry.kind == kind && (start..=end).contains(at)).map(|(at, _)| *at)
        };
        // The plans may have moved while the wave waited, and the ledger may not have been read.
        let just_before = time::plus(end, SignedDuration::from_millis(-1));
        let by_runs = row.and_then(|row| time::parse(waiting_since(self.own, row, just_before)?));
        let asked = times(AuditKind::ApprovalRequested).chain(by_runs).min();
        let approved = asked.map(|asked| times(AuditKind::Approval).max().map_or(end, |at| at.max(asked)));
        Some(Lead {
            total: seconds_between(start, end),
            before_gate: seconds_between(start, asked.unwrap_or(end)),
            at_gate: asked.zip(approved).map(|(asked, approved)| seconds_between(asked, approved)),
            after_gate: approved.map(|approved| seconds_between(approved, end)),
        })
    }
}
