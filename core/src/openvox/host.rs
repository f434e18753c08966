//! From a host's runs to its root.

use std::collections::BTreeMap;

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};
use terragucci_model::json::{self, code_unit_order};
use terragucci_model::schema::{Binary, Change, HostOutcome, HostRun, MARKER, Status};
use terragucci_model::text::{clipped, counted, without_colour};

use super::change::{change, error};
use super::read::{PuppetRun, Resource};
use crate::draft::{Context, Draft, sorted};

/// An agent runs every half hour by default, so a day behind another host is no schedule of its own.
const SILENT_AFTER: SignedDuration = SignedDuration::from_hours(24);
/// Two runs in a row may be two rollouts.
const MIN_REPEATS: u64 = 3;

/// The runs of one host that the report covers.
pub(super) struct HostRuns {
    pub(super) newest: PuppetRun,
    /// The runs before `newest` that fall in the `--since` window, oldest first.
    pub(super) merged: Vec<PuppetRun>,
    earlier_runs: usize,
    /// By address, in how many runs in a row the resources that never settle have changed.
    repeats: BTreeMap<String, u64>,
    is_silent: bool,
}

/// Each host's newest run, and with `since` all its runs from then on. A host with none in that window is `None`.
pub(super) fn hosts(mut runs: Vec<PuppetRun>, since: Option<Timestamp>) -> BTreeMap<String, Option<HostRuns>> {
    runs.sort_by(|a, b| (a.started, &a.facts.transaction_uuid).cmp(&(b.started, &b.facts.transaction_uuid)));
    let mut by_host = BTreeMap::<String, Vec<PuppetRun>>::new();
    for run in runs {
        by_host.entry(crate::input::root_path(&run.host)).or_default().push(run);
    }
    // Not the median, by which a fleet that has mostly stopped would look well.
    let latest = by_host.values().filter_map(|runs| Some(runs.last()?.started)).max().filter(|_| since.is_none());
    let host = |mut runs: Vec<PuppetRun>| {
        // One run may be there twice, as YAML and as JSON.
        let mut seen = HashSet::default();
        runs.retain(|run| seen.insert((run.facts.transaction_uuid.clone(), run.started.as_second())));
        let newest = runs.pop().filter(|run| since.is_none_or(|since| run.started >= since))?;
        let earlier_runs = runs.len();
        let repeats = repeats(&newest, &runs);
        let is_silent = latest.is_some_and(|latest| latest.duration_since(newest.started) > SILENT_AFTER);
        runs.retain(|run| since.is_some_and(|since| run.started >= since));
        Some(HostRuns { newest, merged: runs, earlier_runs, repeats, is_silent })
    };
    by_host.into_iter().map(|(name, runs)| (name, host(runs))).collect()
}

/// `earlier` is oldest first.
fn repeats(newest: &PuppetRun, earlier: &[PuppetRun]) -> BTreeMap<String, u64> {
    fn changed(run: &PuppetRun) -> HashSet<&String> {
        let changed = run.resources.iter().filter(|it| it.events.iter().any(|event| event.status == "success"));
        changed.map(|resource| &resource.address).collect()
    }
    let (mut unbroken, mut repeats) = (changed(newest), BTreeMap::new());
    for (count, run) in (2..).zip(earlier.iter().rev()) {
        unbroken = &unbroken & &changed(run);
        if count >= MIN_REPEATS {
            repeats.extend(unbroken.iter().map(|address| (address.to_string(), count)));
        }
    }
    repeats
}

/// A run that stops early, or cannot list a folder, may only log that and count no failure.
fn has_failed(run: &PuppetRun) -> bool {
    run.facts.status.as_deref() == Some("failed")
        || (run.logged_error.is_some() && !run.compile_failed)
        || run.resources.iter().any(|resource| resource.failed)
}

impl HostRuns {
    /// The resources with events in any of the runs, without duplicates. Of earlier runs only successes and audits
    /// count, because the newest run has retried whatever they left pending or failed.
    fn resources(&self) -> Vec<&Resource> {
        let happened =
            |resource: &&Resource| resource.events.iter().any(|event| matches!(&*event.status, "success" | "audit"));
        let earlier = self.merged.iter().flat_map(|run| &run.resources).filter(happened);
        let mut seen = HashSet::default();
        let all =
            earlier.chain(&self.newest.resources).filter(|resource| resource.failed || !resource.events.is_empty());
        all.filter(|resource| seen.insert((&resource.address, &resource.events))).collect()
    }

    fn outcome(&self, resources: &[&Resource]) -> HostOutcome {
        let run = &self.newest;
        let failed = has_failed(run);
        let events = |status: &'static str| {
            resources.iter().flat_map(|resource| &resource.events).filter(move |event| event.status == status)
        };
        let is_cached = run.facts.cached_catalog_status.as_deref().is_some_and(|status| status != "not_used");
        if failed && run.compile_failed && run.resources.is_empty() {
            HostOutcome::CompileFailed
        } else if failed {
            HostOutcome::Failed
        } else if self.is_silent {
            HostOutcome::Silent
        } else if run.compile_failed || is_cached {
            HostOutcome::CachedCatalog
        } else if events("success").any(|event| event.corrective) {
            HostOutcome::Corrective
        } else if events("success").next().is_some() || run.facts.status.as_deref() == Some("changed") {
            HostOutcome::Changed
        } else if events("noop").next().is_some() {
            HostOutcome::Pending
        } else if run.resources.iter().any(|resource| resource.skipped) {
            HostOutcome::Skipped
        } else {
            HostOutcome::Unchanged
        }
    }
}

pub(super) fn read_host(path: &str, host: &HostRuns, context: &Context<'_>) -> Draft {
    let (run, resources) = (&host.newest, host.resources());
    let scrub = |text: &String| context.scrubber.scrub(text).into_owned();
    let outcome = host.outcome(&resources);
    let mut skipped: Vec<_> =
        run.resources.iter().filter(|resource| resource.skipped).map(|resource| scrub(&resource.address)).collect();
    skipped.sort_by(|a, b| code_unit_order(a, b));

    let mut draft = Draft::new(path);
    let change =
        |resource: &&Resource| change(resource, host.repeats.get(&resource.address).copied(), context.scrubber);
    let changes = sorted(resources.iter().map(change).collect());
    for change in &changes {
        draft.count(&change.action);
    }
    let unchanged = run.facts.resources.total.saturating_sub((changes.len() + skipped.len()) as u64);
    if unchanged > 0 {
        draft.root.counts.insert("no-op".into(), unchanged);
    }
    draft.hidden =
        changes.iter().flat_map(|change| &change.attributes).filter(|attribute| attribute.sensitive).count() as u64;
    draft.root.changes = changes;
    draft.root.binary =
        Some(Binary { name: "puppet".into(), version: run.version.as_ref().map(scrub), ..Binary::default() });
    let shown = context.redacts_digests.then(|| shown_if_hiding(&draft.root.changes, &skipped)).flatten();
    draft.root.redacted_digests = shown.is_some();
    draft.root.plan_digest = Some(digest(shown.unwrap_or_else(|| events(&resources, run)), &outcome, context));
    let failed = matches!(outcome, HostOutcome::Failed | HostOutcome::CompileFailed);
    draft.root.status = if failed { Status::Failed } else { Status::Planned };
    let cause =
        run.resources.iter().find_map(error).or(run.logged_error.clone()).filter(|_| failed || run.compile_failed);
    let cause = cause.or(failed.then(|| "the run failed, and its report does not say why".into()));
    // Only the first line is kept: later ones are a command's output, which may hold secrets.
    draft.root.error = cause.map(|cause| {
        clipped(scrub(&without_colour(&cause).into()).trim().lines().next().unwrap_or_default(), 2000).trim_end().into()
    });

    let events = || resources.iter().flat_map(|resource| &resource.events);
    draft.root.openvox = Some(HostRun {
        outcome,
        noop_pending: events().any(|event| event.status == "noop"),
        // Reports before format 6 have no `noop` field, so it is inferred from the events.
        noop: run.facts.noop
            || (run.facts.report_format < Some(6)
                && events().next().is_some()
                && events().all(|event| event.status == "noop")),
        corrective: events().any(|event| event.corrective),
        environment: run.facts.environment.as_ref().map(scrub),
        configuration_version: run.facts.configuration_version.as_ref().map(scrub),
        earlier_runs: host.earlier_runs as u64,
        merged_runs: host.merged.len() as u64,
        merged_failures: host.merged.iter().filter(|run| has_failed(run)).count() as u64,
        skipped,
        ..run.facts.clone()
    });
    add_holes(&mut draft, run, &scrub);
    draft
}

fn add_holes(draft: &mut Draft, run: &PuppetRun, scrub: &dyn Fn(&String) -> String) {
    if run.is_unfinished && !has_failed(run) {
        draft.hole("(the rest of the run)".into(), None, "its report says that it did not complete");
    }
    for address in &run.blank {
        draft.hole(scrub(address), None, "its entry in the run's report is empty");
    }
    let events =
        |resource: &Resource, status: &str| resource.events.iter().filter(|event| event.status == status).count();
    let audits: usize = run.resources.iter().map(|resource| events(resource, "audit")).sum();
    if let Some(unlisted @ 1..) = (run.audit_events as usize).checked_sub(audits) {
        let reason =
            format!("the metrics count {} on resources that the report leaves out", counted(unlisted, "audit event"));
        draft.hole(
            "(audited resources)".into(),
            None,
            reason + "; set exclude_unchanged_resources = false to see them",
        );
    }
    let listed = run.resources.iter().filter(|resource| resource.is_in_metrics()).count();
    let metrics = &run.facts.resources;
    if let Some(unlisted @ 1..) =
        (metrics.changed.max(metrics.failed).max(metrics.out_of_sync) as usize).checked_sub(listed)
    {
        let reason = format!(
            "the metrics count {} more than the report lists; it may be cut short",
            counted(unlisted, "changed resource")
        );
        draft.hole("(unlisted resources)".into(), None, reason);
    }
}

/// What the report shows of a host's events and skipped resources, as JSON, if that hides anything.
fn shown_if_hiding(changes: &[Change], skipped: &[String]) -> Option<Vec<String>> {
    let attributes = || changes.iter().flat_map(|change| &change.attributes);
    let mut addresses = changes.iter().map(|change| &change.address).chain(skipped);
    let hides = attributes().flat_map(|attribute| &attribute.leaves).any(|leaf| leaf.sensitive)
        || attributes().any(|attribute| attribute.path.contains(MARKER))
        || addresses.any(|address| address.contains(MARKER));
    let shown = changes.iter().map(|change| json::compact(&(&change.address, &change.attributes)));
    hides.then(|| shown.chain(skipped.iter().map(|address| json::quoted(address))).collect())
}

/// A host's events and skipped resources as JSON, without times or messages.
fn events(resources: &[&Resource], run: &PuppetRun) -> Vec<String> {
    let events = resources.iter().flat_map(|resource| {
        resource.events.iter().map(|event| {
            let names =
                [resource.address.as_str(), event.property.as_deref().unwrap_or(""), &event.status].map(json::quoted);
            format!("[{},{},{},{}]", names.join(","), event.before, event.after, event.corrective)
        })
    });
    let skips =
        run.resources.iter().filter(|resource| resource.skipped).map(|resource| json::quoted(&resource.address));
    events.chain(skips).collect()
}

/// Two runs that did the same have the same digest.
fn digest(mut parts: Vec<String>, outcome: &HostOutcome, context: &Context<'_>) -> String {
    parts.sort_by(|a, b| code_unit_order(a, b));
    let mut hasher = context.digests.start("terragucci-openvox-run");
    hasher.text().push_str(&format!(r#"{{"events":[{}],"outcome":"{outcome}"}}"#, parts.join(",")));
    hasher.finish()
}
