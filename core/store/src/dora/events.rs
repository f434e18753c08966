//! The applies and incidents of one project, over its whole record.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use terragucci_model::compare::bare_digest;
use terragucci_model::schema::Stage;
use terragucci_pipeline::time::{instant, seconds_between};

use super::DRIFT_WINDOW;
use crate::audit::AuditDetail;
use crate::{AuditEntry, AuditKind, ProjectDocuments, Row};

pub(super) struct Apply {
    pub at: i64,
    pub has_failed: bool,
    pub has_drifted: bool,
    /// In seconds: the whole, before the gate, at it and after it.
    pub lead_time: Option<[u64; 4]>,
}

pub(super) struct Incident {
    pub start: i64,
    pub end: Option<i64>,
    pub is_drift: bool,
}

#[derive(Default)]
pub(super) struct Events {
    pub applies: Vec<Apply>,
    pub incidents: Vec<Incident>,
}

/// By its start: its roots, and its end.
type Drift<'a> = BTreeMap<i64, (BTreeSet<&'a str>, Option<i64>)>;

/// `entries` are the project's, each once and in the order of time.
pub(super) fn events(own: &ProjectDocuments, entries: &[&AuditEntry]) -> Events {
    let is_apply =
        |entry: &&&AuditEntry| entry.kind == AuditKind::Apply && matches!(entry.result.as_str(), "applied" | "failed");
    let applies: Vec<_> = entries.iter().filter(is_apply).copied().collect();
    let (drift, leads) = (drift_incidents(own), Leads::new(own, entries));
    let mut applied_at = HashMap::<_, Vec<_>>::default();
    for entry in applies.iter().filter(|entry| entry.result == "applied") {
        entry.texts("roots").into_iter().for_each(|root| applied_at.entry(root).or_default().push(instant(&entry.at)));
    }
    let apply = |entry: &&AuditEntry| {
        let (at, has_failed) = (instant(&entry.at), entry.result == "failed");
        let is_its_own = |root: &str, start: i64| {
            let times = applied_at.get(root).map_or(&[][..], Vec::as_slice);
            times.get(times.partition_point(|time| *time <= at)).is_none_or(|next| *next > start)
        };
        let has_drifted = drift.range(at..=at + DRIFT_WINDOW).any(|(start, (roots, _))| {
            entry
                .texts("roots")
                .into_iter()
                .any(|root| (roots.is_empty() || roots.contains(root)) && is_its_own(root, *start))
        });
        Apply {
            at,
            has_failed,
            has_drifted: has_drifted && !has_failed,
            lead_time: leads.of(entry).filter(|_| !has_failed),
        }
    };
    let mut incidents = failure_incidents(&applies);
    incidents.extend(drift.iter().map(|(start, (_, end))| Incident { start: *start, end: *end, is_drift: true }));
    Events { applies: applies.iter().map(apply).collect(), incidents }
}

fn drift_incidents(own: &ProjectDocuments) -> Drift<'_> {
    let (mut all, mut open) = (Drift::new(), None);
    for row in own.rows_of(Stage::Drift).rev() {
        let at = instant(&row.finished);
        if row.changed > Some(0) {
            let start = *open.insert(row.drift_since.as_deref().map(instant).or(open).unwrap_or(at));
            all.entry(start).or_default().0.extend(row.drifted_roots.iter().map(String::as_str));
        } else if row.drift_unchecked.is_none()
            && let Some(start) = row.drift_cleared.as_ref().map(|drift| instant(&drift.since)).or(open)
        {
            let (roots, end) = all.entry(start).or_default();
            roots.extend(row.drift_cleared.iter().flat_map(|drift| &drift.roots).map(String::as_str));
            (*end, open) = (end.or(Some(at)), None);
        }
    }
    all
}

/// A failure lasts until the last of its roots has applied.
fn failure_incidents(applies: &[&AuditEntry]) -> Vec<Incident> {
    let (mut incidents, mut broken) = (Vec::<(Incident, usize)>::new(), HashMap::default());
    for entry in applies {
        let at = instant(&entry.at);
        if entry.result == "failed" {
            let roots =
                Some(entry.texts("failed")).filter(|roots| !roots.is_empty()).unwrap_or_else(|| entry.texts("roots"));
            let roots: BTreeSet<_> = roots.into_iter().filter(|root| !broken.contains_key(root)).collect();
            broken.extend(roots.iter().map(|root| (*root, incidents.len())));
            incidents.extend(
                (!roots.is_empty()).then_some((Incident { start: at, end: None, is_drift: false }, roots.len())),
            );
            continue;
        }
        for position in entry.texts("roots").into_iter().filter_map(|root| broken.remove(root)) {
            let (incident, left) = &mut incidents[position];
            *left -= 1;
            incident.end = (*left == 0).then_some(at);
        }
    }
    incidents.into_iter().map(|(incident, _)| incident).collect()
}

/// What a lead time is looked up in.
struct Leads<'a> {
    /// By commit and by digest, newest first.
    plans: HashMap<&'a str, Vec<&'a Row>>,
    /// By pull request.
    first_plans: HashMap<&'a String, i64>,
    requests: HashMap<(&'a str, &'a str, Option<&'a str>), Vec<i64>>,
    times: HashMap<&'a str, i64>,
}

impl<'a> Leads<'a> {
    fn new(own: &'a ProjectDocuments, entries: &[&'a AuditEntry]) -> Self {
        let times = entries.iter().map(|entry| (entry.id.as_str(), instant(&entry.at))).collect();
        let mut leads =
            Self { plans: HashMap::default(), first_plans: HashMap::default(), requests: HashMap::default(), times };
        for row in own.rows_of(Stage::Plan) {
            let names = row.wave_digests.iter().map(|digest| bare_digest(digest)).chain([row.commit.as_str()]);
            names.for_each(|name| leads.plans.entry(name).or_default().push(row));
            leads.first_plans.extend(row.pull_request.as_ref().map(|number| (number, instant(&row.finished))));
        }
        for entry in entries.iter().filter(|entry| entry.kind == AuditKind::ApprovalRequested) {
            leads.requests.entry(entry.subject()).or_default().push(instant(&entry.at));
        }
        leads
    }

    fn of(&self, entry: &AuditEntry) -> Option<[u64; 4]> {
        let end = instant(&entry.at);
        let names = entry.text("commit").into_iter().chain(entry.subject().2);
        let plans = names.filter_map(|name| self.plans.get(name)?.iter().find(|row| instant(&row.finished) <= end));
        let plan = plans.max_by_key(|row| instant(&row.finished))?;
        let start = plan.pull_request.as_ref().and_then(|number| self.first_plans.get(number).copied());
        let start = start.unwrap_or(instant(&plan.finished));
        let total = seconds_between(start, end);
        let asked = self.requests.get(&entry.subject()).and_then(|times| times.first()).filter(|asked| **asked <= end);
        let Some(&asked) = asked else { return Some([total, total, 0, 0]) };
        let approved =
            entry.text("approval").and_then(|id| self.times.get(id)).map_or(asked, |at| (*at).clamp(asked, end));
        Some([total, seconds_between(start, asked), seconds_between(asked, approved), seconds_between(approved, end)])
    }
}
