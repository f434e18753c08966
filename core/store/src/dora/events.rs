//! The applies and incidents of one project, over its whole audit trail.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jiff::Timestamp;
use terragucci_model::compare::bare_digest;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{AuditEntry, AuditKind, Row};

use super::DRIFT_WINDOW;
use crate::audit::{ApprovalKey, detail_text, detail_texts};
use crate::project::ProjectDocuments;
use crate::time::{self, seconds_between};

/// An entry with its time. One without a valid time counts in no metric.
type Dated<'a, T> = (Timestamp, &'a T);

pub(super) struct Apply {
    pub at: Timestamp,
    pub has_failed: bool,
    pub has_drifted: bool,
    pub lead_time: Option<Lead>,
}

/// The seconds from a change's first plan to its apply.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub total: u64,
    pub before_gate: u64,
    pub at_gate: u64,
    pub after_gate: u64,
}

/// A failed apply or a drift, until it was put right.
pub(super) struct Incident {
    pub start: Timestamp,
    pub end: Option<Timestamp>,
    pub is_drift: bool,
}

pub(super) struct Events {
    pub applies: Vec<Apply>,
    pub incidents: Vec<Incident>,
}

#[derive(Default)]
struct Drift<'a> {
    /// Empty if the checks did not name them.
    roots: BTreeSet<&'a str>,
    end: Option<Timestamp>,
}

/// `entries` are the project's, each once and oldest first.
pub(super) fn events(own: &ProjectDocuments, entries: &[Dated<'_, AuditEntry>]) -> Events {
    let is_apply =
        |entry: &AuditEntry| entry.kind == AuditKind::Apply && matches!(entry.result.as_str(), "applied" | "failed");
    let applies: Vec<_> = entries.iter().copied().filter(|(_, entry)| is_apply(entry)).collect();
    let drifts = drifts_by_start(own);
    let leads = Leads::new(own, entries);
    let mut applied_at = HashMap::<_, Vec<_>>::default();
    for (at, entry) in applies.iter().filter(|(_, entry)| entry.result == "applied") {
        for root in detail_texts(entry, "roots") {
            applied_at.entry(root).or_default().push(*at);
        }
    }
    let apply = |&(at, entry): &Dated<'_, AuditEntry>| {
        if entry.result == "failed" {
            return Apply { at, has_failed: true, has_drifted: false, lead_time: None };
        }
        // A drift is held against only the last apply of a root before it.
        let is_last_before = |root: &str, start: Timestamp| {
            let times = applied_at.get(root).map_or(&[][..], Vec::as_slice);
            times.get(times.partition_point(|time| *time <= at)).is_none_or(|next| *next > start)
        };
        let roots = detail_texts(entry, "roots");
        let has_drifted = drifts.range(at..=time::plus(at, DRIFT_WINDOW)).any(|(start, drift)| {
            roots
                .iter()
                .any(|root| (drift.roots.is_empty() || drift.roots.contains(root)) && is_last_before(root, *start))
        });
        Apply { at, has_failed: false, has_drifted, lead_time: leads.of(at, entry) }
    };
    let mut incidents = failure_incidents(&applies);
    incidents.extend(drifts.iter().map(|(start, drift)| Incident { start: *start, end: drift.end, is_drift: true }));
    Events { applies: applies.iter().map(apply).collect(), incidents }
}

/// Newest first.
fn dated_rows(own: &ProjectDocuments, stage: Stage) -> impl DoubleEndedIterator<Item = Dated<'_, Row>> {
    own.rows_of(stage).filter_map(|row| Some((time::parse(&row.finished)?, row)))
}

fn drifts_by_start(own: &ProjectDocuments) -> BTreeMap<Timestamp, Drift<'_>> {
    let mut drifts = BTreeMap::<_, Drift<'_>>::new();
    let mut open_since = None;
    for (at, check) in dated_rows(own, Stage::Drift).rev() {
        if check.changed > Some(0) {
            let start = check.drift_since.as_deref().and_then(time::parse).or(open_since).unwrap_or(at);
            drifts.entry(start).or_default().roots.extend(check.drifted_roots.iter().map(String::as_str));
            open_since = Some(start);
        } else if check.drift_unchecked.is_none()
            && let Some(start) = check.drift_cleared.as_ref().and_then(|drift| time::parse(&drift.since)).or(open_since)
        {
            let drift = drifts.entry(start).or_default();
            drift.roots.extend(check.drift_cleared.iter().flat_map(|cleared| &cleared.roots).map(String::as_str));
            drift.end.get_or_insert(at);
            open_since = None;
        }
    }
    drifts
}

/// A failure lasts until the last of its roots has applied.
fn failure_incidents(applies: &[Dated<'_, AuditEntry>]) -> Vec<Incident> {
    // Each with the number of its roots that are still broken.
    let mut incidents = Vec::<(Incident, usize)>::new();
    // For each broken root, the position of its incident.
    let mut broken = HashMap::default();
    for &(at, entry) in applies {
        if entry.result == "failed" {
            let mut roots = detail_texts(entry, "failed");
            if roots.is_empty() {
                roots = detail_texts(entry, "roots");
            }
            let roots: BTreeSet<_> = roots.into_iter().filter(|root| !broken.contains_key(root)).collect();
            if !roots.is_empty() {
                broken.extend(roots.iter().map(|root| (*root, incidents.len())));
                incidents.push((Incident { start: at, end: None, is_drift: false }, roots.len()));
            }
            continue;
        }
        for position in detail_texts(entry, "roots").into_iter().filter_map(|root| broken.remove(root)) {
            let (incident, left) = &mut incidents[position];
            *left -= 1;
            if *left == 0 {
                incident.end = Some(at);
            }
        }
    }
    incidents.into_iter().map(|(incident, _)| incident).collect()
}

/// The tables in which a lead time is looked up.
#[derive(Default)]
struct Leads<'a> {
    /// By commit and by digest, newest first.
    plans: HashMap<&'a str, Vec<Dated<'a, Row>>>,
    /// By pull request.
    first_plans: HashMap<&'a String, Timestamp>,
    first_requests: HashMap<ApprovalKey<'a>, Timestamp>,
    /// By the id of an entry.
    times: HashMap<&'a str, Timestamp>,
}

impl<'a> Leads<'a> {
    fn new(own: &'a ProjectDocuments, entries: &[Dated<'a, AuditEntry>]) -> Self {
        let mut leads = Self::default();
        for (at, row) in dated_rows(own, Stage::Plan) {
            for name in row.wave_digests.iter().map(|digest| bare_digest(digest)).chain([row.commit.as_str()]) {
                leads.plans.entry(name).or_default().push((at, row));
            }
            if let Some(number) = &row.pull_request {
                leads.first_plans.insert(number, at);
            }
        }
        for &(at, entry) in entries {
            leads.times.insert(&entry.id, at);
            if entry.kind == AuditKind::ApprovalRequested {
                leads.first_requests.entry(ApprovalKey::of(entry)).or_insert(at);
            }
        }
        leads
    }

    /// `None` if the store has no plan of what the apply applied.
    fn of(&self, end: Timestamp, apply: &'a AuditEntry) -> Option<Lead> {
        let key = ApprovalKey::of(apply);
        let names = detail_text(apply, "commit").into_iter().chain(key.digest);
        let plans = names.filter_map(|name| self.plans.get(name)?.iter().find(|(at, _)| *at <= end));
        let (planned, plan) = plans.max_by_key(|(at, _)| *at)?;
        let start = *plan.pull_request.as_ref().and_then(|number| self.first_plans.get(number)).unwrap_or(planned);
        let asked = self.first_requests.get(&key).copied().filter(|asked| *asked <= end).unwrap_or(end);
        let approval = detail_text(apply, "approval").and_then(|id| self.times.get(id));
        let approved = approval.map_or(asked, |at| (*at).clamp(asked, end));
        Some(Lead {
            total: seconds_between(start, end),
            before_gate: seconds_between(start, asked),
            at_gate: seconds_between(asked, approved),
            after_gate: seconds_between(approved, end),
        })
    }
}
