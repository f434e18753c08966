//! Merging runs into the document of what each has said of each root.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::Timestamp;
use terragucci_model::schema::store::{Mark, RootList, RootRuns, Roots, Row, RunIndex, Stop};

use crate::derived::{Derived, take_removed};
use crate::facts::{RunFacts, tells_of_roots};
use crate::index::MAX_ROWS;
use crate::merge::{IsStored, later, merge_by, run_id};
use crate::time;

/// So many later findings of a drift are kept beside the first, in case a check from between them arrives late.
const LATER_DRIFTS: usize = 7;

pub(crate) fn at(time: Option<&String>) -> Option<Timestamp> {
    time::parse(time?)
}

impl Derived for Roots {
    fn is_changed_by(run: &RunFacts) -> bool {
        tells_of_roots(&run.row)
    }

    fn add(&mut self, runs: &[&RunFacts]) {
        self.roots.append(&mut self.removed);
        merge_by(&mut self.roots, runs.iter().flat_map(|run| run.roots.clone()), |it| it.root.clone(), join);
        self.removed = take_removed(&mut self.roots, &mut self.repository, runs, |it| (&it.root, last_seen(it)));
        for due in runs.iter().filter_map(|run| run.due.as_ref()) {
            set_due(self, due);
        }
        set_merged(self, runs.iter().map(|run| &run.row).filter(|row| tells_of_roots(row)));
    }

    /// `due` stays, since a job with nothing to apply sets it and stores no report.
    fn keep_only(&mut self, is_stored: IsStored<'_>) {
        self.roots.append(&mut self.removed);
        let is_gone = |mark: &mut Mark| !is_stored(&mark.path, &mark.finished);
        for root in &mut self.roots {
            root.applied.take_if(is_gone);
            root.plan_failed.take_if(is_gone);
            root.stopped.take_if(|stop| is_gone(&mut stop.run));
            root.failed.take_if(|stop| is_gone(&mut stop.run));
            (root.planned, root.clean, root.drifted) = (None, None, Vec::new());
        }
        self.roots.retain(|root| last_seen(root).is_some());
        (self.repository, self.merged) = (None, Vec::new());
    }
}

fn join(stored: RootRuns, new: RootRuns) -> RootRuns {
    let id = |mark: &Mark| run_id(&mark.path, &mark.finished);
    let mark = |stored, new| later(stored, new, |it: &Option<Mark>| it.as_ref().map(id));
    // A run's report does not know of its revert, so a rebuild must keep the mark.
    let stop = |stored, new| later(stored, new, |it: &Option<Stop>| it.as_ref().map(|it| (id(&it.run), it.reverted)));
    let time = |stored, new| later(stored, new, |it: &Option<String>| at(it.as_ref()));
    let clean = time(stored.clean, new.clean);
    let drifted = BTreeSet::from_iter(stored.drifted.into_iter().chain(new.drifted));
    let mut drifted = Vec::from_iter(drifted.into_iter().filter(|found| at(Some(found)) > at(clean.as_ref())));
    if drifted.len() > 1 + LATER_DRIFTS {
        drifted.drain(1..drifted.len() - LATER_DRIFTS);
    }
    RootRuns {
        applied: mark(stored.applied, new.applied),
        stopped: stop(stored.stopped, new.stopped),
        failed: stop(stored.failed, new.failed),
        planned: time(stored.planned, new.planned),
        plan_failed: mark(stored.plan_failed, new.plan_failed),
        clean,
        drifted,
        ..new
    }
}

fn last_seen(root: &RootRuns) -> Option<Timestamp> {
    let stops = root.stopped.iter().chain(&root.failed).map(|stop| &stop.run);
    let marks = stops.chain(&root.applied).chain(&root.plan_failed).map(|mark| &mark.finished);
    marks.chain(&root.planned).filter_map(|time| time::parse(time)).max()
}

/// Keeps the newer of two readings of the ledger.
pub fn set_due(roots: &mut Roots, due: &RootList) {
    let order = |list: &RootList| (time::parse(&list.finished), list.roots.clone());
    if roots.due.as_ref().map(order) < Some(order(due)) {
        roots.due = Some(due.clone());
    }
}

/// Whether a stop is over, given that the ledger did not have its root as due at `read_at`.
pub(crate) fn is_reverted_by(stop: &Stop, read_at: Option<Timestamp>) -> bool {
    stop.was_due && time::parse(&stop.run.finished) < read_at
}

/// Marks the failures that a revert has ended, so that they do not stand again when their roots are next due.
pub fn end_reverted_failures(roots: &mut Roots, due: &RootList) {
    let (read_at, due) = (time::parse(&due.finished), BTreeSet::from_iter(&due.roots));
    for root in roots.roots.iter_mut().filter(|root| !due.contains(&root.root)) {
        let applied = at(root.applied.as_ref().map(|mark| &mark.finished));
        if let Some(stop) = root.failed.as_mut().filter(|stop| applied < time::parse(&stop.run.finished)) {
            stop.reverted |= is_reverted_by(stop, read_at);
        }
    }
}

pub fn set_merged<'a>(roots: &mut Roots, rows: impl IntoIterator<Item = &'a Row>) {
    roots.merged.extend(rows.into_iter().map(|row| row.finished.clone()));
    roots.merged.sort_by_cached_key(|finished| Reverse(time::parse(finished)));
    roots.merged.dedup();
    roots.merged.truncate(MAX_ROWS);
}

/// The runs of a project's index that a writer without this document stored.
pub fn unmerged<'a>(roots: &Roots, index: &'a RunIndex) -> Vec<&'a Row> {
    let merged = BTreeSet::from_iter(&roots.merged);
    let oldest = at(roots.merged.get(MAX_ROWS - 1));
    let is_missing = |row: &&Row| !merged.contains(&row.finished) && time::parse(&row.finished) > oldest;
    index.reports.iter().filter(|row| tells_of_roots(row)).filter(is_missing).collect()
}
