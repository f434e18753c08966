//! The inventory, the changes, the state versions and the copies of a project's roots.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use terragucci_pipeline::time::{instant, time_text};

use super::merge::{Derived, IsStored, later, leave_out, merge_by, run_id};
use super::{ChangeRow, Changes, Environment, Environments, Inventory, RootList, RootStates, RunFacts, States};

const MAX_CHANGES: usize = 20_000;
const MAX_VERSIONS: usize = 20;

/// Takes the roots that the repository no longer has out of `entries`. `of` gives an entry's root and its time.
pub(super) fn take_removed<T>(
    entries: &mut Vec<T>,
    repository: &mut Option<RootList>,
    runs: &[&RunFacts],
    of: impl Fn(&T) -> (&str, i64),
) -> Vec<T> {
    let lists = repository.iter().chain(runs.iter().filter_map(|run| run.repository.as_ref()));
    *repository = lists.max_by_key(|list| (instant(&list.finished), &list.roots)).cloned();
    let Some(list) = repository else { return Vec::new() };
    let (present, at): (BTreeSet<_>, _) = (list.roots.iter().map(String::as_str).collect(), instant(&list.finished));
    entries.extract_if(.., |entry| !present.contains(of(entry).0) && of(entry).1 <= at).collect()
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
            take_removed(&mut self.roots, &mut self.repository, runs, |it| (&it.root, instant(&it.finished)));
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
        self.changes.get(MAX_CHANGES).into_iter().for_each(|row| _ = leave_out(&mut self.left_out, &row.finished));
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
            let (mut versions, left_out) = (std::mem::take(&mut stored.versions), stored.left_out.take());
            // A version keeps the run that first recorded it.
            merge_by(
                &mut versions,
                new.versions.drain(..),
                |it| it.version_id.clone(),
                |stored, new| later(stored, new, |it| Reverse(run_id(&it.path, &it.finished))),
            );
            RootStates { versions, left_out, ..later(stored, new, |it| instant(&it.checked)) }
        };
        self.roots.append(&mut self.removed);
        merge_by(&mut self.roots, runs.iter().flat_map(|run| run.states.clone()), |it| it.root.clone(), join);
        for root in &mut self.roots {
            root.versions.sort_by_key(|version| Reverse(instant(&version.finished)));
            root.versions.get(MAX_VERSIONS).into_iter().for_each(|it| _ = leave_out(&mut root.left_out, &it.finished));
            root.versions.truncate(MAX_VERSIONS);
        }
        self.removed = take_removed(&mut self.roots, &mut self.repository, runs, |it| (&it.root, instant(&it.checked)));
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

/// Keeping the list of ephemeral environments.
pub trait EnvironmentsMerge {
    /// The ledger is the truth of these, and not the reports.
    fn replace(&mut self, project: &str, live: Vec<Environment>, now: i64);
}

impl EnvironmentsMerge for Environments {
    fn replace(&mut self, project: &str, live: Vec<Environment>, now: i64) {
        let earlier = self.clone();
        self.environments.retain(|stored| live.iter().any(|it| it.pull_request == stored.pull_request));
        merge_by(&mut self.environments, live, |it| it.pull_request, |_, new| new);
        self.project = project.into();
        if *self != earlier {
            self.updated = time_text(now);
        }
    }
}
