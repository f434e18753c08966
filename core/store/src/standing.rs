//! Where each root stands now: by its own newest runs, and by what the ledger last had as due.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{Mark, RootRuns, Stop};

use crate::project::ProjectDocuments;
use crate::roots::{at, is_reverted_by};
use crate::time;

/// A weekly check for drift may be a day late.
const UNCHECKED_SECONDS: u64 = 8 * 24 * 3600;

#[derive(Default)]
pub(crate) struct RootState<'a> {
    pub applied: Option<&'a Mark>,
    /// The apply, or else the plan or check, whose failure still stands.
    pub failed: Option<&'a Mark>,
    /// The apply at whose gate it still waits.
    pub waiting: Option<&'a Mark>,
    pub is_due: bool,
    pub checked: Option<&'a String>,
    pub drifted_since: Option<&'a String>,
    pub is_unchecked: bool,
}

pub(crate) struct Standings<'a> {
    pub roots: BTreeMap<&'a str, RootState<'a>>,
    /// For how long some root has not been checked for drift, if that is too long.
    pub unchecked_seconds: Option<u64>,
}

fn finished(mark: Option<&Mark>) -> Option<Timestamp> {
    at(mark.map(|mark| &mark.finished))
}

/// When the ledger was last read, and whether it had a root as due.
type Reading = Option<(Timestamp, bool)>;

pub(crate) fn root_states(own: &ProjectDocuments, now: Timestamp) -> Standings<'_> {
    let document = &own.roots;
    let due = BTreeSet::from_iter(document.due.iter().flat_map(|due| &due.roots));
    let read_at = at(document.due.as_ref().map(|due| &due.finished));
    let mut whole_checks = own.rows_of(Stage::Drift).filter(|row| row.only_roots.is_empty() && row.roots > 0);
    let whole_check = at(whole_checks.next().map(|row| &row.finished));

    let mut roots = BTreeMap::new();
    for root in document.repository.iter().flat_map(|list| &list.roots).chain(due.iter().copied()) {
        // Without a reading of the ledger, a root that no run has taken has yet to apply.
        let is_due = read_at.is_none() || due.contains(root);
        roots.insert(root.as_str(), RootState { is_due, ..RootState::default() });
    }
    for runs in &document.roots {
        let mut state = after_applies(runs, read_at.map(|read_at| (read_at, due.contains(&runs.root))));
        state.is_due |= read_at.is_none() && runs.applied.is_none() && roots.contains_key(runs.root.as_str());
        state.checked = runs.drifted.last().or(runs.clean.as_ref());
        let plan_failed = finished(runs.plan_failed.as_ref());
        // A check of all roots that did not come upon this one shows that it is gone.
        if at(state.checked).max(plan_failed) >= whole_check {
            state.drifted_since = runs.drifted.first();
            let plan_failed = runs.plan_failed.as_ref().filter(|_| plan_failed > at(runs.planned.as_ref()));
            state.failed = state.failed.or(plan_failed);
        }
        roots.insert(&runs.root, state);
    }

    let first_run = own.rows_of(Stage::Apply).next_back().or(own.rows_of(Stage::Drift).next_back());
    // A root that the last check of all roots did not have is new, and waits for the next.
    let unchecked_for = |checked: Option<Timestamp>| match checked.max(whole_check) {
        Some(checked) => Some(time::seconds_between(checked, now)).filter(|age| *age > UNCHECKED_SECONDS),
        None => Some(time::seconds_between(time::parse(&first_run?.finished)?, now)),
    };
    // Without a list of the repository's roots, there may be some that no run has named.
    let mut unchecked_seconds = unchecked_for(None).filter(|_| document.repository.is_none());
    for state in roots.values_mut() {
        let seconds = unchecked_for(at(state.checked));
        state.is_unchecked = seconds.is_some();
        unchecked_seconds = unchecked_seconds.max(seconds);
    }
    Standings { roots, unchecked_seconds }
}

fn after_applies(runs: &RootRuns, reading: Reading) -> RootState<'_> {
    let applied = finished(runs.applied.as_ref());
    let stands = |stop: &&Stop| {
        let is_void = reading.is_some_and(|(read_at, is_due)| !is_due && is_reverted_by(stop, Some(read_at)));
        finished(Some(&stop.run)) > applied && !stop.reverted && !is_void
    };
    let (stopped, failed) = (runs.stopped.as_ref().filter(stands), runs.failed.as_ref().filter(stands));
    let failed = failed.map(|stop| &stop.run);
    RootState {
        applied: runs.applied.as_ref(),
        failed,
        waiting: stopped.filter(|it| it.at_gate && finished(Some(&it.run)) > finished(failed)).map(|it| &it.run),
        is_due: stopped.is_some() || reading.is_some_and(|(read_at, is_due)| is_due && Some(read_at) >= applied),
        ..RootState::default()
    }
}
