//! The totals, each with the query that shows just what it counts.

use terragucci_analysis::index::ReportIndex;
use terragucci_model::schema::{Change, Outcome, Report, Root, Stage, WaveState};
use terragucci_model::text::grouped_digits;

use crate::formats::vocabulary;
use crate::outline::Tally;

/// Each deed with its words on a plan, after an apply, and for drift.
const DEEDS: [(&str, [&str; 3]); 8] = [
    ("create", ["to create", "created", "appeared"]),
    ("update", ["to update", "updated", "changed outside"]),
    ("replace", ["to replace", "replaced", "replaced"]),
    ("delete", ["to destroy", "destroyed", "deleted outside"]),
    ("forget", ["to forget", "forgotten", "forgotten"]),
    ("import", ["to import", "imported", "imported"]),
    ("move", ["to move", "moved", "moved"]),
    ("read", ["to read", "read", "read"]),
];

/// How many changes pass `test`.
fn count(report: &Report, test: &dyn Fn(&Root, &Change) -> bool) -> usize {
    report.roots.iter().map(|root| root.changes.iter().filter(|change| test(root, change)).count()).sum()
}

pub fn tallies(index: &ReportIndex<'_>) -> Vec<Tally> {
    let report = index.report;
    if let Some(own) = (vocabulary(&report.run).tallies)(index) {
        return own;
    }
    let mut tallies = Vec::new();
    let mut add = |count: usize, words: &str, query: String| {
        tallies.extend((count > 0).then(|| Tally { count: count as u64, words: words.into(), query }));
    };
    let has_outcomes = report.has_outcomes();
    for (deed, words) in DEEDS.into_iter().filter(|_| has_outcomes) {
        add(count(report, &|root, change| root.did(change, deed)), words[1], format!("did:{deed}"));
    }
    for (outcome, words) in [
        (Outcome::NotNeeded, "needed nothing"),
        (Outcome::Failed, "failed"),
        (Outcome::Interrupted, "interrupted"),
        (Outcome::NotStarted, "never started"),
    ] {
        add(count(report, &|_, change| change.outcome.as_ref() == Some(&outcome)), words, format!("outcome:{outcome}"));
    }
    let tense = match report.run.stage {
        // Upstream's reports say only of a whole wave that it was applied.
        Stage::Apply if !has_outcomes && report.waves.iter().all(|wave| wave.state == Some(WaveState::Applied)) => 1,
        Stage::Drift => 2,
        _ => 0,
    };
    for (deed, words) in DEEDS {
        let planned = count(report, &|root, change| change.does(deed) && change.outcome.is_none() && !root.is_failed());
        let narrowing = if planned < count(report, &|_, change| change.does(deed)) { " outcome:planned" } else { "" };
        add(planned, words[tense], format!("action:{deed}{narrowing}"));
    }
    let mut add_of_roots = |size: fn(&Root) -> usize, noun: &str, term: &str| {
        let count: usize = report.roots.iter().filter(|root| !root.is_failed()).map(size).sum();
        let narrowing = if count < report.roots.iter().map(size).sum() { " -is:failed" } else { "" };
        add(count, &format!("{noun}{}", if count == 1 { "" } else { "s" }), format!("{term}{narrowing}"));
    };
    add_of_roots(|root| root.outputs.len(), "output change", "action:output");
    add_of_roots(|root| root.invocations.len(), "triggered action", "action:invoke");
    if report.run.stage != Stage::Drift {
        add_of_roots(|root| usize::from(!root.drift.is_empty()), "drifted root", "is:drifted");
    }
    tallies
}

/// Whether a failed plan lists changes, which are named but cannot apply.
pub fn totals_omit_changes(index: &ReportIndex<'_>) -> bool {
    index.report.roots.iter().any(|root| {
        root.is_failed() && root.is_changed() && root.changes.iter().all(|change| change.result().is_none())
    })
}

pub(crate) fn totals_sentence(index: &ReportIndex<'_>, scope: &str) -> String {
    let tallies: Vec<_> =
        tallies(index).iter().map(|tally| format!("{} {}", grouped_digits(tally.count), tally.words)).collect();
    let aside = if totals_omit_changes(index) { ", not counting failed roots" } else { "" };
    if tallies.is_empty() { format!("{scope}.") } else { format!("{scope}: {}{aside}.", tallies.join(", ")) }
}
