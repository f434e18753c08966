//! What a run says about where each of its roots stands.

use std::collections::BTreeSet;

use terragucci_model::schema::store::{Mark, RootList, RootRuns, Row, RowApproval, Stop};
use terragucci_model::schema::{Report, Root, Stage};

use crate::outcome::failed_roots;

/// Whether a run is of the code that is meant to be live. That of a pull request may never be merged.
pub fn tells_of_roots(row: &Row) -> bool {
    row.source.is_none() && (row.stage != Stage::Plan || row.pull_request.is_none())
}

pub(super) fn of_report(report: &Report, row: &Row, mark: &Mark, due: Option<&RootList>) -> Vec<RootRuns> {
    let failed = BTreeSet::from_iter(failed_roots(report));
    let due = BTreeSet::from_iter(due.iter().flat_map(|due| &due.roots));
    let entry = |root: &Root| {
        let mut runs = RootRuns { root: root.path.clone(), ..RootRuns::default() };
        let stop = |at_gate| Stop { run: mark.clone(), at_gate, was_due: due.contains(&root.path), ..Stop::default() };
        let has_failed = failed.contains(&root.path);
        runs.planned = (!has_failed).then(|| row.finished.clone());
        match row.stage {
            Stage::Apply if has_failed => runs.failed = Some(stop(false)),
            Stage::Apply if is_settled(root, row) => runs.applied = Some(mark.clone()),
            Stage::Apply => runs.stopped = Some(stop(row.approval == Some(RowApproval::Waiting))),
            _ if has_failed => runs.plan_failed = Some(mark.clone()),
            Stage::Drift if root.is_changed() => runs.drifted = vec![row.finished.clone()],
            Stage::Drift => runs.clean = Some(row.finished.clone()),
            _ => {}
        }
        runs
    };
    report.roots.iter().filter(|root| tells_of_roots(row) && !root.is_provisional()).map(entry).collect()
}

/// Whether a root that did not fail has nothing left to apply.
pub(super) fn is_settled(root: &Root, row: &Row) -> bool {
    root.resources.is_some() || row.applied.is_some() || !root.would_act()
}
