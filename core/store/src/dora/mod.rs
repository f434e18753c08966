//! The delivery metrics.

mod events;

use std::ops::RangeInclusive;

use terragucci_pipeline::time::{DAY, SECOND, instant, seconds_between, time_text};

use self::events::{Events, events};
use super::*;

pub(super) const WEEK: i64 = 7 * DAY;
pub(super) const WEEKS: i64 = 8;
const DRIFT_WINDOW: i64 = WEEK;
/// 1970 began on a Thursday.
const FIRST_MONDAY: i64 = 4 * DAY;

pub(super) fn dora(projects: &[ProjectDocuments], record: Option<&Record>, now: i64) -> Dora {
    let (mut by_project, mut seen) = (foldhash::HashMap::<_, Vec<_>>::default(), foldhash::HashSet::default());
    for entry in record.iter().flat_map(|record| &record.entries).filter(|entry| seen.insert(&entry.id)) {
        by_project.entry(&entry.project).or_default().push(entry);
    }
    by_project.values_mut().for_each(|entries| entries.sort_by_cached_key(|entry| instant(&entry.at)));
    let all: Vec<_> =
        projects.iter().map(|own| events(own, by_project.get(&own.project).map_or(&[], Vec::as_slice))).collect();
    let from = now - (now - FIRST_MONDAY).rem_euclid(WEEK) - (WEEKS - 1) * WEEK;
    let of_project = |(own, events): (&ProjectDocuments, _)| Metrics {
        project: Some(own.project.clone()),
        ..metrics(events, from..=now)
    };
    Dora {
        generated: time_text(now),
        weeks: WEEKS as u32,
        window: Window { from: time_text(from), to: time_text(now), ..Window::default() },
        drift_window_seconds: (DRIFT_WINDOW / SECOND) as u64,
        audit: record.is_some(),
        estate: metrics(&all, from..=now),
        projects: projects.iter().zip(all.chunks(1)).map(of_project).collect(),
        ..Dora::empty()
    }
}

/// Of an even count, the mean of the middle two, rounded half up.
fn median(values: impl Iterator<Item = u64>) -> Option<u64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]).div_ceil(2))
}

fn metrics(events: &[Events], window: RangeInclusive<i64>) -> Metrics {
    let week = |number: i64| {
        let monday = window.start() + number * WEEK;
        let Metrics { deployments, lead_time, change_failure: failure, restore, .. } =
            within(events, &(monday..=(monday + WEEK - 1).min(*window.end())));
        Week {
            week: time_text(monday)[..10].into(),
            deployments,
            applies: failure.applies,
            failures: failure.failed + failure.drifted,
            lead_time_seconds: lead_time.median_seconds,
            restore_seconds: restore.median_seconds,
            ..Week::default()
        }
    };
    Metrics { trend: (0..WEEKS).map(week).collect(), ..within(events, &window) }
}

fn within(events: &[Events], window: &RangeInclusive<i64>) -> Metrics {
    let applies: Vec<_> =
        events.iter().flat_map(|own| &own.applies).filter(|apply| window.contains(&apply.at)).collect();
    let incidents = || events.iter().flat_map(|own| &own.incidents);
    let restored = || incidents().filter_map(|it| Some((it, it.end.filter(|end| window.contains(end))?)));
    let leads = || applies.iter().filter_map(|apply| apply.lead_time);
    let [median_seconds, before_gate_seconds, at_gate_seconds, after_gate_seconds] =
        [0, 1, 2, 3].map(|part| median(leads().map(|parts| parts[part])));
    let [total, failed, drifted, changes, ended, drift_restored, open] = [
        applies.len(),
        applies.iter().filter(|apply| apply.has_failed).count(),
        applies.iter().filter(|apply| apply.has_drifted).count(),
        leads().count(),
        restored().count(),
        restored().filter(|(incident, _)| incident.is_drift).count(),
        incidents().filter(|incident| incident.end.is_none()).count(),
    ]
    .map(|count| count as u64);
    let ratio = |part: u64, whole: u64, scale: f64| (part as f64 / whole as f64 * scale).round() / scale;
    Metrics {
        deployments: total - failed,
        per_week: ratio(total - failed, WEEKS as u64, 100.0),
        lead_time: LeadTime {
            changes,
            median_seconds,
            before_gate_seconds,
            at_gate_seconds,
            after_gate_seconds,
            ..LeadTime::default()
        },
        change_failure: ChangeFailure {
            applies: total,
            failed,
            drifted,
            rate: (total > 0).then(|| ratio(failed + drifted, total, 1000.0)),
            ..ChangeFailure::default()
        },
        restore: Restore {
            restored: ended,
            open,
            median_seconds: median(restored().map(|(incident, end)| seconds_between(incident.start, end))),
            apply_restored: ended - drift_restored,
            drift_restored,
            ..Restore::default()
        },
        ..Metrics::default()
    }
}
