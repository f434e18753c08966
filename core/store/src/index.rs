//! The indexes of runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::schema::Stage;
use terragucci_pipeline::Globs;
use terragucci_pipeline::time::{instant, time_text};

use super::facts::MAX_NAMES;
use super::keys::project_key;
use super::merge::{IsStored, leave_out, merge_by, run_id};
use super::{EarlierDrift, Row, RunIndex};

const MAX_ROWS: usize = 500;

/// The rows that the cap took out of a project's index, by day. They go into its archive before the index is written.
pub type Spill = BTreeMap<String, Vec<Row>>;

/// From the project's folder.
pub fn archive_key(day: &str) -> String {
    format!("archive/{}.json", day.replace(|c: char| !c.is_ascii_digit(), "-"))
}

/// Merging runs into an index.
pub trait IndexMerge {
    /// Without a cap, as an archive has none.
    fn add_rows(&mut self, rows: impl IntoIterator<Item = Row>);

    /// For a project's own index.
    fn add_runs(&mut self, rows: impl IntoIterator<Item = Row>) -> Spill;

    /// For the top index, which has the newest rows of the projects' own.
    fn add_projects<'a>(&mut self, indexes: impl IntoIterator<Item = &'a RunIndex>);

    fn add_project_with_copies(&mut self, project: &str);

    /// Those that the top index knows of.
    fn projects(self) -> BTreeSet<String>;

    /// Whether the top index lists runs that a project's own has lost.
    fn has_more_than(&self, own: &Self) -> bool;

    fn keep_only(&mut self, is_stored: IsStored<'_>);

    fn count_archived(&mut self, day: &str, rows: usize);

    /// Past the cap, only the newest row of each kind of run stays.
    fn cap(&mut self) -> Vec<Row>;

    /// Works out, from the oldest check on, when each one's drift began.
    fn carry_drift(&mut self);
}

impl IndexMerge for RunIndex {
    fn add_rows(&mut self, rows: impl IntoIterator<Item = Row>) {
        merge_by(&mut self.reports, rows, |row| run_id(&row.path, &row.finished), |_, new| new);
        self.reports.sort_by_cached_key(|row| (Reverse(instant(&row.finished)), row.path.clone()));
    }

    fn add_runs(&mut self, rows: impl IntoIterator<Item = Row>) -> Spill {
        let carried: BTreeMap<_, _> =
            self.reports.iter().map(|row| (run_id(&row.path, &row.finished), row.clone())).collect();
        // Where the cap has cut the checks before it, a row is all that is known of them.
        self.add_rows(rows.into_iter().map(|row| match carried.get(&run_id(&row.path, &row.finished)).cloned() {
            Some(Row { drift_since, drift_cleared, drift_unchecked, .. }) => {
                Row { drift_since, drift_cleared, drift_unchecked, ..row }
            }
            None => row,
        }));
        self.carry_drift();
        let mut spill = Spill::new();
        self.cap()
            .into_iter()
            .for_each(|row| spill.entry(time_text(instant(&row.finished))[..10].into()).or_default().push(row));
        spill
    }

    fn add_projects<'a>(&mut self, indexes: impl IntoIterator<Item = &'a Self>) {
        for index in indexes {
            let placed = |row: &Row| Row { path: format!("{}/{}", project_key(&row.project), row.path), ..row.clone() };
            self.add_rows(index.reports.iter().map(placed));
            index.left_out.iter().for_each(|own| _ = leave_out(&mut self.left_out, &own.newest));
            self.cap();
        }
    }

    fn add_project_with_copies(&mut self, project: &str) {
        if let Err(at) = self.projects_with_copies.binary_search_by(|listed| listed.as_str().cmp(project)) {
            self.projects_with_copies.insert(at, project.into());
        }
    }

    fn projects(self) -> BTreeSet<String> {
        self.reports.into_iter().map(|row| row.project).chain(self.projects_with_copies).collect()
    }

    fn has_more_than(&self, own: &Self) -> bool {
        let is_of_it = |row: &&Row| own.reports.first().is_some_and(|first| first.project == row.project);
        own.left_out.is_none() && self.reports.iter().filter(is_of_it).count() > own.reports.len()
    }

    fn keep_only(&mut self, is_stored: IsStored<'_>) {
        self.reports.retain(|row| is_stored(&row.path, &row.finished));
        self.left_out = None;
    }

    fn count_archived(&mut self, day: &str, rows: usize) {
        self.left_out.get_or_insert_default().days.insert(day.into(), rows as u64);
    }

    fn cap(&mut self) -> Vec<Row> {
        let (mut kinds, mut positions) = (BTreeSet::new(), 0..);
        let is_cut = |row: &mut Row| {
            let is_newest =
                kinds.insert((row.project.clone(), row.stage.clone(), row.wave, row.share, row.source.clone()));
            positions.next() >= Some(MAX_ROWS) && !is_newest
        };
        let cut: Vec<_> = self.reports.extract_if(.., is_cut).collect();
        cut.first().into_iter().for_each(|row| _ = leave_out(&mut self.left_out, &row.finished));
        cut
    }

    fn carry_drift(&mut self) {
        let whole_after = self.left_out.as_ref().map(|left_out| instant(&left_out.newest));
        let (mut open, mut is_known) = (None::<EarlierDrift>, whole_after.is_none());
        for row in self.reports.iter_mut().rev().filter(|row| row.stage == Stage::Drift && row.source.is_none()) {
            let has_carried = row.drift_since.is_some() || row.drift_cleared.is_some() || row.drift_unchecked.is_some();
            if is_known || !has_carried {
                row.follow(open.as_ref());
            }
            is_known |= Some(instant(&row.finished)) > whole_after;
            open = row.open_drift();
        }
    }
}

/// The row of a check for drift.
pub(crate) trait DriftCheck {
    /// The drift that is open after this check.
    fn open_drift(&self) -> Option<EarlierDrift>;

    /// A check says nothing of a root that it failed for, or left out.
    fn follow(&mut self, open: Option<&EarlierDrift>);
}

impl DriftCheck for Row {
    fn open_drift(&self) -> Option<EarlierDrift> {
        let found = (self.changed > Some(0)).then(|| {
            let unchecked = self.drift_unchecked.iter().flat_map(|drift| &drift.roots);
            let roots: BTreeSet<_> = self.drifted_roots.iter().chain(unchecked).cloned().collect();
            let since = self.drift_since.clone().unwrap_or(self.finished.clone());
            EarlierDrift { since, roots: roots.into_iter().take(MAX_NAMES).collect(), ..EarlierDrift::default() }
        });
        found.or(self.drift_unchecked.clone())
    }

    fn follow(&mut self, open: Option<&EarlierDrift>) {
        let (failed, is_narrowed) = (self.failed.unwrap_or(0) as usize, !self.only_roots.is_empty());
        self.drift_unchecked = open.and_then(|open| {
            let names_all = self.failed_roots.len() == failed
                && (failed == 0 && !is_narrowed || (1..MAX_NAMES).contains(&open.roots.len()));
            let is_blind = !names_all || self.roots == 0;
            let covered = Globs::new(&self.only_roots);
            let is_missed = |root: &String| self.failed_roots.contains(root) || is_narrowed && !covered.matches(root);
            let is_unchecked = |root: &&String| !self.drifted_roots.contains(root) && (is_blind || is_missed(root));
            let roots: Vec<_> = open.roots.iter().filter(is_unchecked).cloned().collect();
            (!roots.is_empty() || (is_blind && open.roots.is_empty())).then(|| EarlierDrift { roots, ..open.clone() })
        });
        let has_drift = self.changed > Some(0);
        self.drift_since = has_drift.then(|| open.map_or(self.finished.clone(), |open| open.since.clone()));
        self.drift_cleared = open.filter(|_| !has_drift && self.drift_unchecked.is_none()).cloned();
    }
}
