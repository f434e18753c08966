//! The parts of a report that depend on all its roots.

use foldhash::{HashMap, HashSet};

use super::Draft;
use crate::config::{Config, GateRule};
use crate::digest::Digests;
use crate::group;
use crate::schema::{
    Action, Approval, Change, Counts, Fold, Highlight, HostOutcome, MARKER, Named, NamedAction, NamedOutcome, Outcome,
    REPORT_SCHEMA, Redaction, Report, Root, Run, SlowResource, Stage, StepStatus, TimedRoot, Timings, Unit, Wave,
    WaveState,
};
use crate::text::counted;
use crate::view::{host_outcome, outcome_words, partial_reasons};
use crate::workers::Workers;

const MINOR: u32 = 32;
const EXTENSIONS: u32 = 1;

pub(crate) fn assemble(
    drafts: Vec<Draft>,
    mut run: Run,
    config: &Config,
    digests: &Digests,
    workers: Workers<'_>,
) -> Report {
    let (mut roots, mut holes, mut hidden) = (Vec::with_capacity(drafts.len()), Vec::new(), 0);
    for mut draft in drafts {
        draft.root.job_url.clone_from(&run.job_url);
        draft.root.highlights = draft.root.changes.iter().filter_map(highlight).collect();
        roots.push(draft.root);
        holes.extend(draft.holes);
        hidden += draft.hidden;
    }
    if run.binary.is_empty() {
        let first = roots.iter().find_map(|root| root.binary.as_ref()).map(|binary| binary.name.clone());
        run.binary = first.or(config.binary.clone()).unwrap_or_else(|| "terraform".into());
    }
    if run.runtime.is_empty() {
        run.runtime = "forge".into();
    }
    run.terragucci = Some(env!("CARGO_PKG_VERSION").into());
    let wave = wave(&roots, &run.stage, config.gate, digests).filter(|_| !run.is_of_hosts());
    run.wave = wave.as_ref().filter(|_| run.stage == Stage::Apply).map(|wave| wave.number);
    let mut report = Report {
        schema: REPORT_SCHEMA.into(),
        minor: MINOR,
        extensions: Some(EXTENSIONS),
        change_set: digests.change_set(&roots),
        unit: if roots.len() == 1 && !run.is_of_hosts() { Unit::Instance } else { Unit::Member },
        totals: totals(&roots),
        waves: wave.into_iter().collect(),
        named: named(&roots),
        redaction: Redaction { marker: MARKER.into(), values: hidden, ..Redaction::default() },
        timings: timings(&roots),
        run,
        roots,
        holes,
        ..Report::default()
    };
    group::group(&mut report, workers);
    report
}

fn highlight(change: &Change) -> Option<Highlight> {
    let why = change.why.clone()?;
    let Change { address, r#type, action, .. } = change;
    Some(Highlight {
        address: address.clone(),
        r#type: r#type.clone(),
        action: action.clone(),
        why,
        ..Default::default()
    })
}

pub(crate) fn totals(roots: &[Root]) -> Counts {
    let actions = ["create", "update", "replace", "delete", "read", "no-op", "forget"];
    let mut totals: Counts = actions.into_iter().map(|action| (action.into(), 0)).collect();
    let mut add =
        |action: &str, count| totals.get_mut(action).into_iter().for_each(|total| *total = total.saturating_add(count));
    for root in roots {
        if root.is_failed() && root.openvox.is_none() {
            // Nothing of a failed plan will apply, but what a failed apply did stays done.
            let done = root.changes.iter().filter(|change| change.outcome == Some(Outcome::Applied));
            done.for_each(|change| add(change.action.as_str(), 1));
        } else {
            root.counts.iter().for_each(|(action, count)| add(action, *count));
        }
    }
    totals
}

pub(crate) fn named(roots: &[Root]) -> Vec<Named> {
    let mut named = Vec::new();
    for root in roots {
        let refusal = || Named { root: root.path.clone(), reason: root.error.clone(), ..Named::default() };
        named.extend(root.is_failed().then(refusal));
        named.extend(root.changes.iter().filter_map(|change| {
            let action = match change.action {
                Action::Delete => NamedAction::Delete,
                Action::Replace => NamedAction::Replace,
                _ if change.action == Action::Forget || change.forgets => NamedAction::Forget,
                _ => change.importing.as_ref().map(|_| NamedAction::Import)?,
            };
            Some(Named {
                root: root.path.clone(),
                address: Some(change.address.clone()),
                r#type: Some(change.r#type.clone()),
                action,
                deposed: change.deposed.clone(),
                replace_paths: change.replace_paths.clone(),
                reason: change.reason.clone(),
                openvox: change
                    .openvox
                    .as_ref()
                    .map(|run| NamedOutcome { outcome: run.outcome.clone(), ..Default::default() }),
                ..Named::default()
            })
        }));
    }
    named.sort_by(|a, b| a.action.cmp(&b.action));
    named
}

/// Files say nothing of the order of their roots, so all are one wave.
fn wave(roots: &[Root], stage: &Stage, gate: GateRule, digests: &Digests) -> Option<Wave> {
    let mut wave = Wave { number: 1, roots: roots.iter().map(|root| root.path.clone()).collect(), ..Wave::default() };
    let members: Vec<_> = roots.iter().collect();
    match stage {
        Stage::Drift => return None,
        Stage::Apply => {
            apply_wave(&mut wave, &members, digests);
            wave.state = Some(if roots.iter().any(Root::is_failed) { WaveState::Failed } else { WaveState::Applied });
        }
        _ => plan_wave(&mut wave, &members, gate, digests),
    }
    Some(wave)
}

/// Gives a planned wave its digests, and says whether its apply will wait.
pub(crate) fn plan_wave(wave: &mut Wave, roots: &[&Root], gate: GateRule, digests: &Digests) {
    let taken = digests.of_wave(wave, roots, |root| root.changing);
    (wave.set_digest, wave.exact_digest) = (taken.all, taken.exact);
    wave.review_digest = Some(taken.changing.filter(|_| wave.replans_after.is_empty()));
    wave.state = Some(WaveState::Planned);
    wave.waits = Some(wave.needs_approval(roots, gate));
}

/// Gives a wave that is to apply its digests.
pub(crate) fn apply_wave(wave: &mut Wave, roots: &[&Root], digests: &Digests) {
    let taken = digests.of_wave(wave, roots, |root| root.changing);
    (wave.set_digest, wave.exact_digest) = (taken.changing.or(taken.all), taken.exact);
    wave.approval = Approval::NotRequired;
}

impl Wave {
    #[doc(hidden)]
    pub fn needs_approval(&self, roots: &[&Root], gate: GateRule) -> bool {
        let is_gated = match gate {
            GateRule::Always => true,
            GateRule::OnDestroy => roots.iter().flat_map(|root| &root.changes).any(|change| change.action.destroys()),
            GateRule::Never => false,
        };
        (is_gated || self.is_held()) && roots.iter().any(|root| root.would_act())
    }
}

fn timings(roots: &[Root]) -> Option<Timings> {
    let mut all = Timings::default();
    for (root, timings) in roots.iter().filter_map(|root| Some((&root.path, root.timings.as_ref()?))) {
        all.roots.push(TimedRoot {
            root: root.clone(),
            seconds: timings.seconds,
            plan_seconds: timings.plan_seconds,
            apply_seconds: timings.apply_seconds,
            source: timings.source.clone(),
            detail: timings.detail.clone(),
            ..TimedRoot::default()
        });
        all.resources.extend(timings.resources.iter().map(|resource| SlowResource {
            root: root.clone(),
            address: resource.address.clone(),
            r#type: resource.r#type.clone(),
            ms: resource.ms,
            ..SlowResource::default()
        }));
    }
    all.roots.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    all.resources.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    all.resources.truncate(10);
    (!all.roots.is_empty()).then_some(all)
}

/// Sets each root's `why` and `fold`.
pub(crate) fn explain_roots(report: &mut Report) {
    let outliers: HashSet<_> = report.groups.iter().filter(|group| group.outlier).map(|group| &group.id).collect();
    let mut holes = HashMap::<&str, usize>::default();
    report.holes.iter().for_each(|hole| *holes.entry(&hole.root).or_default() += 1);
    let mocked: HashSet<_> = report.mock_reads.iter().map(|read| read.unit.as_str()).collect();
    let are_hosts = report.is_of_hosts();
    for root in &mut report.roots {
        let mut why = Vec::new();
        let mut add = |applies: bool, reason: &str| why.extend(applies.then(|| reason.to_owned()));
        let outcome = host_outcome(root);
        add(
            root.is_failed() || outcome == HostOutcome::CachedCatalog,
            match () {
                () if are_hosts => outcome_words(&outcome).0,
                () if root.applied_changes.is_some() => "the apply failed",
                () if root.policy.is_some() => "refused by policy",
                () => "refused to plan",
            },
        );
        let holding = root.steps.iter().filter(|step| step.status == StepStatus::Approval);
        let holding: Vec<_> = holding.map(|step| step.name.as_str()).collect();
        add(!holding.is_empty(), &format!("step {} asks for an approval", holding.join(", ")));
        let warnings = root.policy.as_ref().map_or(0, |policy| policy.warnings.len());
        add(warnings > 0, &counted(warnings, "policy warning"));
        let holes = holes.get(root.path.as_str()).copied().unwrap_or(0);
        partial_reasons(root, holes, mocked.contains(root.path.as_str())).iter().for_each(|reason| add(true, reason));
        add(!root.checks.is_empty(), &counted(root.checks.len(), "failed check"));
        add(!root.invocations.is_empty(), &format!("triggers {}", counted(root.invocations.len(), "action")));
        add(report.run.stage == Stage::Drift && !root.changes.is_empty(), "drifted");
        add(
            root.group.as_ref().is_some_and(|id| outliers.contains(id)),
            &format!("outlier: its change matches no other {}'s", if are_hosts { "host" } else { "root" }),
        );
        let mut seen = HashSet::default();
        root.highlights.iter().for_each(|highlight| add(seen.insert(&highlight.why), &highlight.why));
        root.fold = Fold::for_reasons(&why);
        root.why = why;
    }
}
