//! The documents that a project's runs are merged into: its inventory, changes, state versions and edges.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::Timestamp;
use terragucci_model::schema::store::{
    ChangeRow, Changes, Document, Edges, Inventory, Mark, RootEdges, RootList, RootStates, States,
};

use crate::facts::RunFacts;
use crate::merge::{IsStored, later, leave_out, merge_by, run_id};
use crate::time;

pub const MAX_CHANGES: usize = 20_000;
/// Of each root's state.
pub const MAX_VERSIONS: usize = 20;

/// A document of a project that its runs are merged into.
pub trait Derived: Document {
    /// Whether the run has anything for this document, which otherwise need not be read.
    fn is_changed_by(run: &RunFacts) -> bool;

    fn add(&mut self, runs: &[&RunFacts]);

    /// Prepares a rebuild: forgets the runs that are gone, and whatever `add` computes. Unknown fields stay.
    fn keep_only(&mut self, is_stored: IsStored<'_>);
}

/// Updates `repository` to the newest list of roots, and takes out the entries of roots that it no longer has.
/// An entry that is newer than the list stays. `root_and_time` gives those two of an entry.
pub(crate) fn take_removed<T>(
    entries: &mut Vec<T>,
    repository: &mut Option<RootList>,
    runs: &[&RunFacts],
    root_and_time: impl Fn(&T) -> (&str, Option<Timestamp>),
) -> Vec<T> {
    let lists = repository.iter().chain(runs.iter().filter_map(|run| run.repository.as_ref()));
    *repository = lists.max_by_key(|list| (time::parse(&list.finished), &list.roots)).cloned();
    let Some(list) = repository else { return Vec::new() };
    let present: BTreeSet<_> = list.roots.iter().map(String::as_str).collect();
    let listed_at = time::parse(&list.finished);
    let is_removed = |entry: &mut T| {
        let (root, at) = root_and_time(entry);
        !present.contains(root) && at <= listed_at
    };
    entries.extract_if(.., is_removed).collect()
}

impl Derived for Inventory {
    fn is_changed_by(run: &RunFacts) -> bool {
        !run.inventory.is_empty() || run.repository.is_some()
    }

    fn add(&mut self, runs: &[&RunFacts]) {
        self.roots.append(&mut self.removed);
        let new = runs.iter().flat_map(|run| run.inventory.clone());
        merge_by(
            &mut self.roots,
            new,
            |it| it.root.clone(),
            |stored, new| later(stored, new, |it| run_id(&it.path, &it.finished)),
        );
        self.removed =
            take_removed(&mut self.roots, &mut self.repository, runs, |it| (&it.root, time::parse(&it.finished)));
    }

    fn keep_only(&mut self, is_stored: IsStored<'_>) {
        self.roots.append(&mut self.removed);
        self.roots.retain(|entry| is_stored(&entry.path, &entry.finished));
        self.repository = None;
    }
}

impl Derived for Changes {
    fn is_changed_by(run: &RunFacts) -> bool {
        !run.changes.is_empty()
    }

    fn add(&mut self, runs: &[&RunFacts]) {
        let key = |row: &ChangeRow| {
            let (at, run) = run_id(&row.path, &row.finished);
            (Reverse(at), run, row.root.clone(), row.address.clone(), row.actions.clone())
        };
        merge_by(&mut self.changes, runs.iter().flat_map(|run| run.changes.clone()), key, |_, new| new);
        if let Some(newest_cut) = self.changes.get(MAX_CHANGES) {
            leave_out(&mut self.left_out, &newest_cut.finished);
        }
        self.changes.truncate(MAX_CHANGES);
    }

    fn keep_only(&mut self, is_stored: IsStored<'_>) {
        self.changes.retain(|row| is_stored(&row.path, &row.finished));
        self.left_out = None;
    }
}

impl Derived for States {
    fn is_changed_by(run: &RunFacts) -> bool {
        !run.states.is_empty() || run.repository.is_some()
    }

    fn add(&mut self, runs: &[&RunFacts]) {
        let join = |mut stored: RootStates, mut new: RootStates| {
            let mut versions = std::mem::take(&mut stored.versions);
            let left_out = stored.left_out.take();
            // A version keeps the run that first recorded it.
            merge_by(
                &mut versions,
                new.versions.drain(..),
                |it| it.version_id.clone(),
                |stored, new| later(stored, new, |it| Reverse(run_id(&it.path, &it.finished))),
            );
            RootStates { versions, left_out, ..later(stored, new, |it| time::parse(&it.checked)) }
        };
        self.roots.append(&mut self.removed);
        merge_by(&mut self.roots, runs.iter().flat_map(|run| run.states.clone()), |it| it.root.clone(), join);
        for root in &mut self.roots {
            root.versions.sort_by_key(|version| Reverse(time::parse(&version.finished)));
            if let Some(newest_cut) = root.versions.get(MAX_VERSIONS) {
                leave_out(&mut root.left_out, &newest_cut.finished);
            }
            root.versions.truncate(MAX_VERSIONS);
        }
        self.removed =
            take_removed(&mut self.roots, &mut self.repository, runs, |it| (&it.root, time::parse(&it.checked)));
    }

    fn keep_only(&mut self, is_stored: IsStored<'_>) {
        self.roots.append(&mut self.removed);
        self.roots.retain(|root| is_stored("", &root.checked));
        for root in &mut self.roots {
            root.versions.retain(|version| is_stored(&version.path, &version.finished));
            root.left_out = None;
        }
        self.repository = None;
    }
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
                    at.as_deref().map(time::parse)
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
            let marks = it.planned.iter().chain(&it.applied);
            (&it.root, marks.filter_map(|mark| time::parse(&mark.finished)).max())
        });
    }

    fn keep_only(&mut self, is_stored: IsStored<'_>) {
        self.roots.append(&mut self.removed);
        for root in &mut self.roots {
            for mark in [&mut root.planned, &mut root.applied, &mut root.settled, &mut root.outputs_changed] {
                mark.take_if(|mark| !is_stored(&mark.path, &mark.finished));
            }
            root.reads.clear();
            root.reads_seen = None;
        }
        self.roots.retain(|root| root.planned.is_some() || root.applied.is_some());
        self.repository = None;
    }
}
