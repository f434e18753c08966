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
    /// By the time of an apply, the pull requests that reached the roots which it changed.
    carried: HashMap<&'a String, HashSet<&'a String>>,
    /// By commit, the first plan that an earlier wave of it was traced to.
    traced: HashMap<&'a str, Timestamp>,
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
        let mut carried = HashMap::<_, HashSet<_>>::default();
        for change in &own.changes.changes {
            carried
                .entry(&change.finished)
                .or_default()
                .extend(change.reached_by.iter().flat_map(|it| &it.pull_requests));
        }
        Self { own, plans, first_plans, carried, traced: HashMap::default(), at_gates, taken: HashSet::default() }
    }

    /// A squash gives a change another commit, and a later wave is planned anew, so neither need match any plan.
    fn first_plan(&mut self, end: Timestamp, apply: &'a AuditEntry, row: Option<&Row>) -> Option<Timestamp> {
        let commit = detail_text(apply, "commit");
        let of_request = |number: &String| self.first_plans.get(number).copied().filter(|at| *at <= end);
        let carried = self.carried.get(&apply.at).into_iter().flatten().filter_map(|number| of_request(number)).min();
        let names = commit.into_iter().chain(ApprovalKey::of(apply).digest);
        let plans = names.filter_map(|name| self.plans.get(name)?.iter().find(|(at, _)| *at <= end));
        let matching = plans.max_by_key(|(at, _)| *at);
        let of_matching = matching.and_then(|(_, plan)| of_request(plan.pull_request.as_ref()?));
        let start = (carried.or(of_matching))
            .or_else(|| of_request(row?.pull_request.as_ref()?))
            .or_else(|| self.traced.get(commit?).copied())
            .or(matching.map(|(at, _)| *at))?;
        self.traced.extend(commit.map(|commit| (commit, start)));
        Some(start)
    }

    /// `None` if the store has no plan of what the apply applied, or if that has applied before: to run it again, as
    /// to undo drift, is no new change. Applies must come oldest first.
    pub fn take(&mut self, end: Timestamp, apply: &'a AuditEntry, row: Option<&Row>) -> Option<Lead> {
        let key = ApprovalKey::of(apply);
        let start = self.first_plan(end, apply, row)?;
        if !self.taken.insert((start, &apply.what, row.and_then(|row| row.share))) {
            return None;
        }
        let times = |kind: AuditKind| {
            let all = self.at_gates.get(&key).into_iter().flatten();
            all.filter(move |(at, entry)| entry.kind == kind && (start..=end).contains(at)).map(|(at, _)| *at)
        };
        // The plans may have moved while the wave waited, and the ledger may not have been read.
        let just_before = time::plus(end, SignedDuration::from_millis(-1));
        let by_runs = row.and_then(|row| time::parse(waiting_since(self.own, (row.wave, &row.commit), just_before)?));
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
