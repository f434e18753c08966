//! Following drift from one check to the next: when it began, when it ended, and what a check could not see.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{EarlierDrift, Row, RunIndex};
use terragucci_pipeline::Globs;

use crate::outcome::MAX_NAMES;
use crate::time;

/// Fills in the drift fields of each check in a project's index, from the oldest on.
pub fn carry_forward(index: &mut RunIndex) {
    let newest_cut = index.left_out.as_ref().map(|left_out| time::parse(&left_out.newest));
    // Whether the index has the check that came before the current one.
    let mut has_previous = newest_cut.is_none();
    let mut open = None;
    for check in index.reports.iter_mut().rev().filter(|row| row.stage == Stage::Drift && row.source.is_none()) {
        let is_filled = check.drift_since.is_some() || check.drift_cleared.is_some() || check.drift_unchecked.is_some();
        if has_previous || !is_filled {
            follow(check, open.as_ref());
        }
        has_previous |= newest_cut.is_some_and(|cut| time::parse(&check.finished) > cut);
        open = open_after(check);
    }
}

/// The drift that is still open after a check.
fn open_after(check: &Row) -> Option<EarlierDrift> {
    if !has_drift(check) {
        return check.drift_unchecked.clone();
    }
    let unchecked = check.drift_unchecked.iter().flat_map(|drift| &drift.roots);
    let roots: BTreeSet<_> = check.drifted_roots.iter().chain(unchecked).cloned().collect();
    Some(EarlierDrift {
        since: check.drift_since.as_ref().unwrap_or(&check.finished).clone(),
        roots: roots.into_iter().take(MAX_NAMES).collect(),
        ..EarlierDrift::default()
    })
}

fn has_drift(check: &Row) -> bool {
    check.changed > Some(0)
}

/// `open` is the drift that was open before the check.
fn follow(check: &mut Row, open: Option<&EarlierDrift>) {
    check.drift_unchecked = open.and_then(|open| unchecked(check, open));
    check.drift_since = has_drift(check).then(|| open.map_or(&check.finished, |open| &open.since).clone());
    check.drift_cleared = open.filter(|_| !has_drift(check) && check.drift_unchecked.is_none()).cloned();
}

/// The part of the open drift that a check says nothing about, because it failed for those roots or left them out.
fn unchecked(check: &Row, open: &EarlierDrift) -> Option<EarlierDrift> {
    let failed = check.failed.unwrap_or(0) as usize;
    let is_narrowed = !check.only_roots.is_empty();
    let saw_everything = failed == 0 && !is_narrowed;
    // Lists of names are capped. Where one that matters may be cut, every root counts as unchecked.
    let names_suffice =
        check.failed_roots.len() == failed && (saw_everything || (1..MAX_NAMES).contains(&open.roots.len()));
    let is_blind = !names_suffice || check.roots == 0;
    let covered = Globs::new(&check.only_roots);
    let is_missed = |root: &String| check.failed_roots.contains(root) || (is_narrowed && !covered.matches(root));
    let is_unchecked = |root: &&String| !check.drifted_roots.contains(root) && (is_blind || is_missed(root));
    let roots: Vec<_> = open.roots.iter().filter(is_unchecked).cloned().collect();
    (!roots.is_empty() || (is_blind && open.roots.is_empty())).then(|| EarlierDrift { roots, ..open.clone() })
}

/// The time for which one root has drifted.
pub struct DriftPeriod<'a> {
    /// Empty if the checks did not name their roots.
    pub root: &'a str,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
}

/// `checks` are oldest first.
pub fn drift_periods<'a>(checks: impl Iterator<Item = &'a Row>) -> Vec<DriftPeriod<'a>> {
    let (mut ended, mut open) = (Vec::new(), BTreeMap::new());
    for (position, (at, check)) in checks.filter_map(|check| Some((time::parse(&check.finished)?, check))).enumerate() {
        // What came before the first check is known only from that check.
        if position == 0 {
            let since = check.drift_since.iter().map(|since| (since, &check.drifted_roots));
            let earlier = check.drift_cleared.iter().chain(&check.drift_unchecked).map(|it| (&it.since, &it.roots));
            for (since, roots) in since.chain(earlier) {
                open.extend(names(roots).into_iter().map(|root| (root, time::parse(since).unwrap_or(at))));
            }
        }
        let drifted = if has_drift(check) { names(&check.drifted_roots) } else { Vec::new() };
        let is_list_cut = check.changed > Some(check.drifted_roots.len() as u64);
        let unchecked = check.drift_unchecked.as_ref().map(|drift| names(&drift.roots)).unwrap_or_default();
        let goes_on = |root: &str| is_list_cut || drifted.contains(&root) || unchecked.contains(&root);
        ended.extend(open.iter().filter(|(root, _)| !goes_on(root)).map(|(root, start)| DriftPeriod {
            root,
            start: *start,
            end: Some(at),
        }));
        open.retain(|root, _| goes_on(root));
        for root in drifted {
            open.entry(root).or_insert(at);
        }
    }
    ended.into_iter().chain(open.into_iter().map(|(root, start)| DriftPeriod { root, start, end: None })).collect()
}

fn names(roots: &[String]) -> Vec<&str> {
    if roots.is_empty() { vec![""] } else { roots.iter().map(String::as_str).collect() }
}
