//! A root's timings, from the timestamps in its streams.

use foldhash::HashMap;
use jiff::Timestamp;
use terragucci_model::address;
use terragucci_model::schema::{LockWait, RootTimings, TimedResource, TimingDetail};

use super::read::{Hook, Moment, Stream};
use crate::redact::Scrubber;

/// How many of a root's slowest resources a report keeps.
const SLOWEST: usize = 10;

fn milliseconds(from: Timestamp, to: Timestamp) -> f64 {
    (to.duration_since(from).as_secs_f64().max(0.0) * 10_000.0).round() / 10.0
}

pub(super) fn timings(streams: &[&Stream], scrubber: &Scrubber) -> Option<RootTimings> {
    let seconds = |apply: bool| {
        let stream = streams.iter().find(|stream| stream.is_apply() == apply)?;
        Some((milliseconds(stream.first?, stream.last?) / 10.0).round() / 100.0)
    };
    let (plan_seconds, apply_seconds) = (seconds(false), seconds(true));
    let mut resources: Vec<_> = streams.iter().flat_map(|stream| resources(stream, scrubber)).collect();
    resources.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    resources.truncate(SLOWEST);
    let lock_wait = |stream: &&Stream| {
        let (start, end) = stream.lock_wait?;
        Some(LockWait { ms: milliseconds(start, end?), ..LockWait::default() })
    };
    plan_seconds.or(apply_seconds).map(|_| RootTimings {
        seconds: ((plan_seconds.unwrap_or(0.0) + apply_seconds.unwrap_or(0.0)) * 100.0).round() / 100.0,
        plan_seconds,
        apply_seconds,
        detail: if resources.is_empty() { TimingDetail::None } else { TimingDetail::Resources },
        note: Some("from the UI stream, which times refreshing and applying, but not planning".into()),
        resources,
        lock_waits: streams.iter().filter_map(lock_wait).collect(),
        ..RootTimings::default()
    })
}

fn resources(stream: &Stream, scrubber: &Scrubber) -> Vec<TimedResource> {
    let (starts, ends): (Vec<&Hook>, Vec<&Hook>) = stream.hooks.iter().partition(|hook| hook.moment == Moment::Start);
    let started: HashMap<_, _> = starts.iter().map(|hook| ((&hook.address, &hook.action), hook.at)).collect();
    let timed = |end: &Hook| {
        let measured = || Some(milliseconds((*started.get(&(&end.address, &end.action))?)?, end.at?));
        let ms = measured().or(end.elapsed_seconds.map(|seconds| seconds * 1000.0).filter(|ms| ms.is_finite()))?;
        let address = scrubber.scrub_address(&end.address).into_owned();
        Some(TimedResource {
            r#type: Some(address::parts(&address).r#type.into()),
            address,
            action: Some(end.action.as_ref().map_or("refresh".into(), ToString::to_string)),
            ms,
            refresh_ms: end.action.is_none().then_some(ms),
            ..TimedResource::default()
        })
    };
    ends.into_iter().filter_map(timed).collect()
}
