//! Which roots read which, and whether a reader has taken in what it reads.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::schema::{Report, Root, Stage};
use terragucci_pipeline::time::instant;

use super::merge::{Derived, IsStored, later, merge_by, run_id};
use super::roots::take_removed;
use super::{Edge, EdgeRun, EdgeStatus, Edges, Followed, Mark, RootEdges, Row, RunFacts, Via};

pub(super) fn of_report(report: &Report, row: &Row) -> Vec<RootEdges> {
    let is_apply = row.stage == Stage::Apply;
    let is_of_default_branch = is_apply || (row.stage == Stage::Plan && row.pull_request.is_none());
    let has_changed = |root: &Root| is_apply && root.has_applied_changes();
    let has_outputs = |root: &Root| is_apply && root.resources.is_some() && !root.outputs.is_empty();
    let matters =
        |root: &Root| !root.reads.is_empty() || !root.dependencies.is_empty() || has_changed(root) || has_outputs(root);
    if row.source.is_some() || !report.roots.iter().any(matters) {
        return Vec::new();
    }
    let entry = |root: &Root| {
        let mark = Mark {
            stage: row.stage.clone(),
            commit: row.commit.clone(),
            finished: row.finished.clone(),
            wave: row.wave,
            path: row.path.clone(),
            pull_request: row.pull_request.clone(),
            ..Mark::default()
        };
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
        let is_seen = is_planned && is_of_default_branch;
        RootEdges {
            root: root.path.clone(),
            reads: reads.filter(|_| is_seen).collect(),
            reads_seen: is_seen.then(|| row.finished.clone()),
            settled: (is_seen && (root.resources.is_some() || row.applied.is_some() || !root.would_act()))
                .then(|| mark.clone()),
            planned: is_planned.then_some(mark),
            applied: has_changed(root).then(|| left.clone()),
            outputs_changed: has_outputs(root).then_some(left),
            ..RootEdges::default()
        }
    };
    report.roots.iter().map(entry).filter(|entry| entry.planned.is_some() || entry.applied.is_some()).collect()
}

fn time(mark: &Option<Mark>) -> Option<i64> {
    mark.as_ref().map(|mark| instant(&mark.finished))
}

impl Derived for Edges {
    fn is_changed_by(run: &RunFacts) -> bool {
        !run.edges.is_empty() || run.repository.is_some()
    }

    fn add(&mut self, runs: &[&RunFacts]) {
        let mark =
            |stored, new| later(stored, new, |it: &Option<Mark>| it.as_ref().map(|it| run_id(&it.path, &it.finished)));
        let join = |stored: RootEdges, new: RootEdges| {
            let (reads_seen, reads) =
                later((stored.reads_seen, stored.reads), (new.reads_seen, new.reads), |(at, _)| {
                    at.as_deref().map(instant)
                });
            RootEdges {
                reads,
                reads_seen,
                planned: mark(stored.planned, new.planned),
                applied: mark(stored.applied, new.applied),
                settled: mark(stored.settled, new.settled),
                outputs_changed: mark(stored.outputs_changed, new.outputs_changed),
                ..new
            }
        };
        self.roots.append(&mut self.removed);
        merge_by(&mut self.roots, runs.iter().flat_map(|run| run.edges.clone()), |it| it.root.clone(), join);
        self.removed = take_removed(&mut self.roots, &mut self.repository, runs, |it| {
            (&it.root, time(&it.planned).max(time(&it.applied)).unwrap_or(0))
        });
    }

    fn keep_only(&mut self, is_stored: IsStored<'_>) {
        self.roots.append(&mut self.removed);
        for root in &mut self.roots {
            for mark in [&mut root.planned, &mut root.applied, &mut root.settled, &mut root.outputs_changed] {
                mark.take_if(|mark| !is_stored(&mark.path, &mark.finished));
            }
            (root.reads, root.reads_seen) = (Vec::new(), None);
        }
        self.roots.retain(|root| root.planned.is_some() || root.applied.is_some());
        self.repository = None;
    }
}

/// Whether each root has applied since the roots that it reads did.
pub(crate) trait EdgeStatuses {
    /// A pull request's plan, a check for drift and a wave that waits take nothing in, so none makes an edge current.
    fn statuses(&self, link: &dyn Fn(&str) -> Option<String>) -> Vec<Edge>;
}

impl EdgeStatuses for Edges {
    fn statuses(&self, link: &dyn Fn(&str) -> Option<String>) -> Vec<Edge> {
        let by_root: BTreeMap<_, _> = self.roots.iter().map(|root| (&root.root, root)).collect();
        let run = |mark: &Mark| EdgeRun {
            stage: mark.stage.clone(),
            commit: mark.commit.clone(),
            finished: mark.finished.clone(),
            wave: mark.wave,
            pull_request: mark.pull_request.clone(),
            version_id: mark.version_id.clone(),
            report: link(&mark.path),
            ..EdgeRun::default()
        };
        let edge = |consumer: &RootEdges, read: &Followed| {
            let producer = by_root.get(&read.root);
            let applied = producer.and_then(|it| later(&it.outputs_changed, &it.applied, |mark| time(mark)).clone());
            // Upstream records no more than the plan, and one of an apply has nearly always applied.
            let of_upstream =
                consumer.planned.clone().filter(|mark| mark.stage == Stage::Apply && self.repository.is_none());
            let status = match (time(&applied), time(&consumer.settled).or(time(&of_upstream)), time(&consumer.planned))
            {
                (Some(applied), Some(settled), _) if applied <= settled => EdgeStatus::Current,
                (Some(_), Some(_), _) => EdgeStatus::Stale,
                (Some(applied), None, Some(planned)) if applied > planned => EdgeStatus::Stale,
                _ => EdgeStatus::Unknown,
            };
            Edge {
                consumer: consumer.root.clone(),
                producer: read.root.clone(),
                via: read.via.clone(),
                consumer_planned: consumer.planned.as_ref().map(run),
                producer_applied: applied.as_ref().map(run),
                status,
                ..Edge::default()
            }
        };
        let mut edges: Vec<_> =
            self.roots.iter().flat_map(|root| root.reads.iter().map(|read| edge(root, read))).collect();
        edges.sort_by(|a, b| (&a.consumer, &a.producer).cmp(&(&b.consumer, &b.producer)));
        edges
    }
}
