//! What a run says about which roots read which, and about when each last planned and applied.

use std::collections::BTreeSet;

use terragucci_model::schema::store::{Followed, Mark, RootEdges, Row, Via};
use terragucci_model::schema::{Report, Root, Stage};

use super::roots::is_settled;

pub(super) fn of_report(report: &Report, row: &Row, mark: &Mark) -> Vec<RootEdges> {
    let is_apply = row.stage == Stage::Apply;
    let is_of_default_branch = is_apply || (row.stage == Stage::Plan && row.pull_request.is_none());
    let has_changed = |root: &Root| is_apply && root.has_applied_changes();
    // Upstream's reports do not say which outputs change, so there any change may have altered one.
    let has_outputs = |root: &Root| match report.extensions {
        Some(_) => !root.outputs.is_empty() && (has_changed(root) || (is_apply && root.resources.is_some())),
        None => has_changed(root),
    };
    let matters =
        |root: &Root| !root.reads.is_empty() || !root.dependencies.is_empty() || has_changed(root) || has_outputs(root);
    if row.source.is_some() || !report.roots.iter().any(matters) {
        return Vec::new();
    }
    let entry = |root: &Root| {
        let left = Mark { version_id: root.state.as_ref().and_then(|state| state.version_id.clone()), ..mark.clone() };
        let read: BTreeSet<_> = root.reads.iter().map(|read| &read.upstream).collect();
        let others: BTreeSet<_> = root.dependencies.iter().filter(|path| !read.contains(path)).collect();
        let via = if root.terragrunt.is_some() { Via::Dependency } else { Via::RemoteState };
        let reads = read
            .into_iter()
            .map(|path| (path, via.clone()))
            .chain(others.into_iter().map(|path| (path, Via::Dependency)));
        let reads = reads.map(|(path, via)| Followed { root: path.clone(), via, ..Followed::default() });
        let is_planned = !root.is_failed() && !root.is_provisional();
        // A pull request's plan shows code that may never be merged, so it does not say what a root reads.
        let is_seen = is_planned && is_of_default_branch;
        RootEdges {
            root: root.path.clone(),
            reads: reads.filter(|_| is_seen).collect(),
            reads_seen: is_seen.then(|| row.finished.clone()),
            settled: (is_seen && is_settled(root, row)).then(|| mark.clone()),
            planned: is_planned.then(|| mark.clone()),
            applied: has_changed(root).then(|| left.clone()),
            outputs_changed: has_outputs(root).then_some(left),
            ..RootEdges::default()
        }
    };
    report.roots.iter().map(entry).filter(|entry| entry.planned.is_some() || entry.applied.is_some()).collect()
}
