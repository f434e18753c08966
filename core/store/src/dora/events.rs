//! The applies and incidents of one project, over its whole audit trail.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jiff::Timestamp;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{AuditEntry, AuditKind, Row};

use super::DRIFT_WINDOW;
use super::leads::{Lead, Leads};
use crate::audit::{detail_texts, report_entry_id};
use crate::drift::{DriftPeriod, drift_periods};
use crate::merge::run_id;
use crate::project::ProjectDocuments;
use crate::time;

/// An entry with its time. One without a valid time counts in no metric.
pub(super) type Dated<'a, T> = (Timestamp, &'a T);

/// An apply that failed or changed something.
pub(super) struct Apply {
    pub at: Timestamp,
    pub has_failed: bool,
    pub has_drifted: bool,
    pub lead_time: Option<Lead>,
}

/// A failed apply or a drift, until it was put right.
pub(super) struct Incident {
    pub start: Timestamp,
    pub end: Option<Timestamp>,
    pub is_drift: bool,
}

pub(super) struct Events {
    /// When the project first ran, if it has.
    pub since: Option<Timestamp>,
    pub applies: Vec<Apply>,
    pub incidents: Vec<Incident>,
}

/// `entries` are the project's, each once and oldest first.
pub(super) fn events(own: &ProjectDocuments, entries: &[Dated<'_, AuditEntry>]) -> Events {
    let is_apply =
        |entry: &AuditEntry| entry.kind == AuditKind::Apply && matches!(entry.result.as_str(), "applied" | "failed");
    let runs: Vec<_> = entries.iter().copied().filter(|(_, entry)| is_apply(entry)).collect();
    let id = |row: &Row| report_entry_id(&row.project, &row.path, &row.finished);
    let rows: HashMap<_, _> = own.rows_of(Stage::Apply).map(|row| (id(row), row)).collect();
    let mut changed = HashMap::<_, BTreeSet<_>>::default();
    for change in &own.changes.changes {
        changed.entry(run_id(&change.path, &change.finished)).or_default().insert(change.root.as_str());
    }
    let mut leads = Leads::new(own, entries);
    let mut applies = Vec::new();
    // For each root, the positions of the applies that changed it.
    let mut changed_by = HashMap::<_, Vec<_>>::default();
    for &(at, entry) in &runs {
        let (row, has_failed) = (rows.get(&entry.id).copied(), entry.result == "failed");
        let lead_time = if has_failed { None } else { leads.take(at, entry, row) };
        if has_failed || has_changes(entry, row) {
            let named = row.and_then(|row| changed.get(&run_id(&row.path, &row.finished))).cloned();
            // Upstream's reports do not say what an apply did, and then any of the wave's roots may have changed.
            let is_unsaid = own.changes.changes.is_empty() && !has_failed;
            let roots = named.or_else(|| is_unsaid.then(|| detail_texts(entry, "roots").into_iter().collect()));
            for root in roots.into_iter().flatten() {
                changed_by.entry(root).or_default().push(applies.len());
            }
            applies.push(Apply { at, has_failed, has_drifted: false, lead_time });
        }
    }
    let periods = drift_periods(own.rows_of(Stage::Drift).rev());
    for period in &periods {
        // A drift is held against only the last apply that changed its root.
        let last =
            changed_by.get(period.root).into_iter().flatten().rfind(|&&position| applies[position].at <= period.start);
        if let Some(apply) = last.map(|&position| &mut applies[position]) {
            apply.has_drifted |= !apply.has_failed && period.start <= time::plus(apply.at, DRIFT_WINDOW);
        }
    }
    let mut incidents = failure_incidents(own, &runs);
    incidents.extend(drift_incidents(&periods));
    let times = own.rows().filter_map(|row| time::parse(&row.finished)).chain(entries.first().map(|(at, _)| *at));
    Events { since: times.min(), applies, incidents }
}

/// An entry whose row is archived still has its totals.
fn has_changes(entry: &AuditEntry, row: Option<&Row>) -> bool {
    let totals = || entry.detail.get("changes")?.as_object();
    let by_totals = || totals().is_none_or(|totals| totals.values().any(|count| count != 0));
    row.and_then(|row| row.changed).map_or_else(by_totals, |roots| roots > 0)
}

/// The roots that one check first found are one incident, until the last of them is cleared.
fn drift_incidents(periods: &[DriftPeriod<'_>]) -> impl Iterator<Item = Incident> {
    let mut ends = BTreeMap::new();
    for period in periods {
        let end = ends.entry(period.start).or_insert(period.end);
        *end = end.zip(period.end).map(|(a, b)| a.max(b));
    }
    ends.into_iter().map(|(start, end)| Incident { start, end, is_drift: true })
}

/// A failure lasts until the last of its roots has applied. A root that was deleted instead is left out of it.
fn failure_incidents(own: &ProjectDocuments, applies: &[Dated<'_, AuditEntry>]) -> Vec<Incident> {
    // The end of each is when a root of it last applied.
    let mut incidents = Vec::new();
    // For each broken root, the position of its incident.
    let mut broken = HashMap::default();
    for &(at, entry) in applies {
        let mut failed = detail_texts(entry, "failed");
        if failed.is_empty() && entry.result == "failed" {
            failed = detail_texts(entry, "roots");
        }
        let repaired = detail_texts(entry, "roots").into_iter().filter(|_| entry.result == "applied");
        for position in repaired.filter_map(|root| broken.remove(root)) {
            let incident: &mut Incident = &mut incidents[position];
            incident.end = Some(at);
        }
        failed.retain(|root| !broken.contains_key(root));
        if !failed.is_empty() {
            broken.extend(failed.into_iter().map(|root| (root, incidents.len())));
            incidents.push(Incident { start: at, end: None, is_drift: false });
        }
    }
    let is_deleted = |root: &str, failed_at: Timestamp| {
        let list = own.inventory.repository.as_ref().filter(|list| time::parse(&list.finished) > Some(failed_at));
        list.is_some_and(|list| !list.roots.iter().any(|listed| listed == root))
    };
    broken.retain(|root, position| !is_deleted(root, incidents[*position].start));
    let open = BTreeSet::from_iter(broken.into_values());
    let settled = |(position, incident): (usize, Incident)| match open.contains(&position) {
        true => Some(Incident { end: None, ..incident }),
        false => incident.end.is_some().then_some(incident),
    };
    incidents.into_iter().enumerate().filter_map(settled).collect()
}
