//! The indexes of runs: one for each project, an archive for each day that its cap cut, and one at the top of the store.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::schema::store::{Row, RunIndex};
use terragucci_model::store_keys::project_key;

use crate::merge::{IsStored, leave_out, merge_by, run_id};
use crate::{drift, time};

pub(crate) const MAX_ROWS: usize = 500;

/// The key of a day's archive, within the project's folder.
pub fn archive_key(day: &str) -> String {
    format!("archive/{}.json", day.replace(|c: char| !c.is_ascii_digit(), "-"))
}

/// Adds rows, newest first, without a cap. That is all that an archive needs.
pub fn add_rows(index: &mut RunIndex, rows: impl IntoIterator<Item = Row>) {
    merge_by(&mut index.reports, rows, |row| run_id(&row.path, &row.finished), |_, new| new);
    index.reports.sort_by_cached_key(|row| (Reverse(time::parse(&row.finished)), row.path.clone()));
}

/// Adds rows to a project's index. Returns those that the cap cut, by day, which the caller must archive before it
/// writes the index.
pub fn add_runs(index: &mut RunIndex, rows: impl IntoIterator<Item = Row>) -> BTreeMap<String, Vec<Row>> {
    let stored: BTreeMap<_, _> = index.reports.iter().map(|row| (run_id(&row.path, &row.finished), row)).collect();
    let mut rows: Vec<_> = rows.into_iter().collect();
    for row in &mut rows {
        // Once the cap has cut the earlier drift checks, these fields cannot be computed again.
        if let Some(stored) = stored.get(&run_id(&row.path, &row.finished)) {
            row.drift_since.clone_from(&stored.drift_since);
            row.drift_cleared.clone_from(&stored.drift_cleared);
            row.drift_unchecked.clone_from(&stored.drift_unchecked);
        }
    }
    add_rows(index, rows);
    drift::carry_forward(index);
    let mut by_day = BTreeMap::<_, Vec<_>>::new();
    for row in cap(index) {
        // A row without a valid time must not be lost, so it goes into the first archive that there can be.
        let finished = time::parse(&row.finished).unwrap_or(Timestamp::UNIX_EPOCH);
        by_day.entry(time::day(finished)).or_default().push(row);
    }
    by_day
}

/// Adds the newest rows of the projects' indexes to the top index.
pub fn add_projects<'a>(top: &mut RunIndex, indexes: impl IntoIterator<Item = &'a RunIndex>) {
    let from_top = |row: &Row| Row { path: format!("{}/{}", project_key(&row.project), row.path), ..row.clone() };
    for index in indexes {
        add_rows(top, index.reports.iter().map(from_top));
        if let Some(left_out) = &index.left_out {
            leave_out(&mut top.left_out, &left_out.newest);
        }
        cap(top);
    }
}

/// A project may have ephemeral environments and no run, so the top index names such projects apart from its rows.
pub fn add_project_with_environments(top: &mut RunIndex, project: &str) {
    if let Err(at) = top.projects_with_copies.binary_search_by(|listed| listed.as_str().cmp(project)) {
        top.projects_with_copies.insert(at, project.into());
    }
}

/// The names of all projects that the top index knows of.
pub fn projects(top: RunIndex) -> BTreeSet<String> {
    top.reports.into_iter().map(|row| row.project).chain(top.projects_with_copies).collect()
}

/// Whether a project's index lacks runs that the top index lists.
pub fn has_lost_rows(index: &RunIndex, top: &RunIndex) -> bool {
    let Some(first) = index.reports.first() else { return false };
    let in_top = top.reports.iter().filter(|row| row.project == first.project).count();
    index.left_out.is_none() && in_top > index.reports.len()
}

/// Prepares a rebuild: forgets the runs that are gone, and what the cap cut.
pub fn keep_only(index: &mut RunIndex, is_stored: IsStored<'_>) {
    index.reports.retain(|row| is_stored(&row.path, &row.finished));
    index.left_out = None;
}

/// Records how many rows a day's archive holds.
pub fn count_archived(index: &mut RunIndex, day: &str, rows: usize) {
    index.left_out.get_or_insert_default().days.insert(day.into(), rows as u64);
}

/// Cuts the rows past [`MAX_ROWS`], and returns them. The newest row of each kind of run stays, because the estate
/// shows it however old it is.
fn cap(index: &mut RunIndex) -> Vec<Row> {
    let mut kinds = BTreeSet::new();
    let mut cut = Vec::new();
    for (position, row) in std::mem::take(&mut index.reports).into_iter().enumerate() {
        let is_newest = kinds.insert((row.project.clone(), row.stage.clone(), row.wave, row.share, row.source.clone()));
        if position < MAX_ROWS || is_newest {
            index.reports.push(row);
        } else {
            cut.push(row);
        }
    }
    if let Some(newest) = cut.first() {
        leave_out(&mut index.left_out, &newest.finished);
    }
    cut
}
