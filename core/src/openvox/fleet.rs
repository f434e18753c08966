//! The parts of a report that summarize all hosts together.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use terragucci_analysis::names::with_host_placeholder;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{DeclaredEvents, Fleet, HostCount, OPENVOX_SOURCE, Root, Run, Stage, TimeSpent};

use super::host::HostRuns;
use super::read::PuppetRun;
use crate::redact::Scrubber;

/// Fills in the report's `run` (times, commit, stage) from the hosts' runs. `commit` is the user's `--commit`, which
/// takes precedence.
pub(super) fn describe_run(run: &mut Run, hosts: &[&HostRuns], commit: Option<String>, scrubber: &Scrubber) {
    let runs = || all_runs(hosts);
    let ends = runs().filter_map(|run| {
        run.started.checked_add(SignedDuration::try_from_secs_f64(run.facts.seconds.unwrap_or(0.0)).ok()?).ok()
    });
    if let Some((first, last)) = runs().map(|run| run.started).min().zip(ends.max()) {
        run.started = format!("{first:.3}");
        run.finished = format!("{last:.3}");
    } else {
        run.finished.clone_from(&run.started);
    }
    let code = runs().next().and_then(|first| first.code.as_ref().filter(|_| runs().all(|run| run.code == first.code)));
    if commit.is_none() {
        // These describe the checkout that the report was made in, which says nothing of what the hosts ran.
        run.commit_url = None;
        run.base = None;
        run.pull_request = None;
        run.pull_request_url = None;
    }
    run.commit = commit.or(code.map(|code| scrubber.scrub(code).into())).unwrap_or_default();
    run.stage = if runs().all(|run| run.facts.noop) { Stage::Plan } else { Stage::Apply };
    run.binary = "puppet".into();
    run.source = Some(OPENVOX_SOURCE.into());
}

fn all_runs<'a>(hosts: &[&'a HostRuns]) -> impl Iterator<Item = &'a PuppetRun> {
    hosts.iter().flat_map(|host| host.merged.iter().chain([&host.newest]))
}

/// The seconds that the runs spent on each phase and resource type, the longest first.
pub(super) fn times(hosts: &[&HostRuns], scrubber: &Scrubber) -> Vec<TimeSpent> {
    let times =
        bucketed(all_runs(hosts).flat_map(|run| &run.times).map(|time| (&time.name, time.seconds.clamp(0.0, 1e9))));
    let sum = |(name, seconds): (&String, Vec<f64>)| TimeSpent {
        name: scrubber.scrub(name).into(),
        seconds: (seconds.iter().sum::<f64>() * 1000.0).round() / 1000.0,
        ..Default::default()
    };
    let mut times: Vec<_> = times.into_iter().map(sum).collect();
    times.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then_with(|| a.name.cmp(&b.name)));
    times
}

pub(super) fn summarize(roots: &[Root], times: Vec<TimeSpent>) -> Fleet {
    let mut fleet = Fleet { times, ..Fleet::default() };
    let (mut hosts, mut events) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, u64>::new());
    for root in roots {
        *hosts.entry(root.host_outcome()).or_default() += 1;
        let Some(own) = root.openvox.as_ref().map(|run| &run.resources) else { continue };
        let all = &mut fleet.resources;
        let sums = [
            &mut all.total,
            &mut all.changed,
            &mut all.failed,
            &mut all.skipped,
            &mut all.out_of_sync,
            &mut all.restarted,
            &mut all.corrective,
        ];
        let counts = [own.total, own.changed, own.failed, own.skipped, own.out_of_sync, own.restarted, own.corrective];
        for (sum, count) in sums.into_iter().zip(counts) {
            *sum = sum.saturating_add(count);
        }
        let declared = root.changes.iter().filter_map(|change| {
            let run = change.openvox.as_ref()?;
            Some((
                &change.module,
                &run.file,
                run.line,
                with_host_placeholder(&change.address, &root.path),
                &run.outcome,
            ))
        });
        // A set, so that each host counts once for an event that several of its runs have.
        for key in declared.collect::<foldhash::HashSet<_>>() {
            *events.entry(key).or_default() += 1;
        }
    }
    fleet.hosts =
        hosts.into_iter().map(|(outcome, count)| HostCount { outcome, count, ..HostCount::default() }).collect();
    let event = |((class, file, line, address, outcome), hosts): (
        (&Option<_>, &Option<_>, _, _, &terragucci_model::schema::Outcome),
        _,
    )| {
        DeclaredEvents {
            class: class.clone(),
            address,
            file: file.clone(),
            line,
            outcome: outcome.clone(),
            hosts,
            ..Default::default()
        }
    };
    fleet.events = events.into_iter().map(event).collect();
    fleet
}
