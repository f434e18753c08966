//! What the documents take from one report.

use std::collections::BTreeSet;

use terragucci_model::schema::{Action, Approval, Named, NamedAction, Report, Root, Stage, Wave, WaveState};
use terragucci_pipeline::time::{instant, time_text};

use super::*;

pub(super) const MAX_NAMES: usize = 50;

pub struct RunFacts {
    pub row: Row,
    pub(super) inventory: Vec<RootInventory>,
    pub(super) changes: Vec<ChangeRow>,
    pub(super) states: Vec<RootStates>,
    pub(super) edges: Vec<RootEdges>,
    pub(super) repository: Option<RootList>,
    pub view: Option<RunView>,
}

/// Upstream leaves the roots of a failed apply `planned`.
pub(super) fn failed_roots(report: &Report) -> Vec<String> {
    let failed = report.roots.iter().filter(|root| root.is_failed() && !root.is_provisional());
    let failed: Vec<_> = failed.map(|root| root.path.clone()).collect();
    let wave = applied_wave(report).filter(|wave| failed.is_empty() && wave.state == Some(WaveState::Failed));
    wave.map_or(failed, |wave| wave.roots.clone())
}

pub(super) fn applied_wave(report: &Report) -> Option<&Wave> {
    report.waves.first().filter(|_| report.run.stage == Stage::Apply)
}

pub(super) fn totals(report: &Report) -> Totals {
    let [create, update, replace, delete] =
        [Action::Create, Action::Update, Action::Replace, Action::Delete].map(|action| report.total(&action));
    Totals { create, update, replace, delete, ..Totals::default() }
}

impl RunFacts {
    /// `path` is the run's folder in its project's. `view` is the `wave.json` beside the report.
    pub fn new(report: &Report, path: &str, view: Option<RunView>) -> Self {
        let row = row(report, path);
        let wave = applied_wave(report);
        let applied = || report.roots.iter().filter(|_| row.stage == Stage::Apply && row.source.is_none());
        let (commit, finished, path) = (|| row.commit.clone(), || row.finished.clone(), || path.to_owned());
        let inventory = applied().filter_map(|root| {
            let resources = root.resources.clone()?;
            let root = root.path.clone();
            Some(RootInventory {
                root,
                commit: commit(),
                finished: finished(),
                wave: row.wave,
                path: path(),
                resources,
                ..Default::default()
            })
        });
        let changes =
            applied().flat_map(|root| root.applied_changes.iter().flatten().map(move |change| (root, change)));
        let changes = changes.map(|(root, change)| ChangeRow {
            address: change.address.clone(),
            r#type: change.r#type.clone(),
            actions: change.actions.clone(),
            attributes: change.attributes.clone(),
            previous_address: change.previous_address.clone(),
            record_versions: change.record_versions.clone(),
            root: root.path.clone(),
            commit: commit(),
            wave: row.wave,
            finished: finished(),
            path: path(),
            plan_digest: root.plan_digest.clone(),
            set_digest: wave.and_then(|wave| wave.set_digest.clone()),
            pull_request: row.pull_request.clone(),
            ..ChangeRow::default()
        });
        let states = applied().filter_map(|root| {
            let state = root.state.clone()?;
            let version = |version_id| StateVersion {
                version_id,
                commit: commit(),
                finished: finished(),
                wave: row.wave,
                path: path(),
                ..Default::default()
            };
            Some(RootStates {
                root: root.path.clone(),
                backend: state.backend,
                location: state.location,
                versioning: state.versioning,
                note: state.note,
                checked: finished(),
                versions: state.version_id.map(version).into_iter().collect(),
                ..RootStates::default()
            })
        });
        let view = wave.map(|_| super::run_view::of_report(report, &row, view));
        let repository = view.as_ref().filter(|view| view.is_whole).map(|view| {
            let roots = view.roots.iter().map(|root| root.root.clone()).collect::<BTreeSet<_>>().into_iter().collect();
            RootList { finished: finished(), roots, ..RootList::default() }
        });
        let (inventory, changes, states) = (inventory.collect(), changes.collect(), states.collect());
        Self { inventory, changes, states, edges: super::edges::of_report(report, &row), repository, view, row }
    }
}

fn row(report: &Report, path: &str) -> Row {
    let (run, wave, failed) = (&report.run, applied_wave(report), failed_roots(report));
    let finished = time_text(instant(&run.finished));
    let is_drift = run.stage == Stage::Drift && report.format().has_plans();
    let changed = report
        .roots
        .iter()
        .filter(|root| if root.is_failed() { root.has_applied_changes() } else { root.is_changed() });
    let first = |names: Vec<String>| names.into_iter().take(MAX_NAMES).collect::<Vec<_>>();
    let destroys: Vec<_> = report.named.iter().filter(|named| named.destroys()).map(Named::with_root).collect();
    let approval = wave.and_then(|wave| match wave.approval {
        Approval::Waiting => Some(RowApproval::Waiting),
        Approval::Approved => Some(RowApproval::Approved),
        Approval::NotRequired => Some(RowApproval::NotRequired),
        _ => None,
    });
    let waits = approval == Some(RowApproval::Waiting);
    let has_applied =
        wave.is_some_and(|wave| wave.refused.is_none() && matches!(wave.state, None | Some(WaveState::Applied)));
    let (mut wave_digests, mut seen) = (Vec::new(), BTreeSet::new());
    for wave in report.waves.iter().filter(|_| run.stage == Stage::Plan) {
        let digests = wave.set_digest.iter().chain(wave.review_digest.iter().flatten());
        wave_digests.extend(digests.filter(|digest| seen.insert(*digest)).cloned());
    }
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let is_overridden = |root: &&Root| root.policy.as_ref().is_some_and(|policy| policy.r#override.is_some());
    Row {
        project: run.project.clone(),
        commit: run.commit.clone(),
        stage: run.stage.clone(),
        wave: run.wave,
        share: run.share,
        path: path.into(),
        roots: report.roots.len() as u64,
        groups: report.groups.len() as u64,
        totals: totals(report),
        refused: report.named.iter().filter(|named| named.action == NamedAction::Refused).count() as u64,
        failed: Some(failed.len() as u64),
        changed: Some(changed.clone().count() as u64),
        waiting_since: wave.filter(|_| waits).map(|wave| wave.waiting_since.clone().unwrap_or(finished.clone())),
        applied: (approval.is_some() && !waits && failed.is_empty() && has_applied).then(|| finished.clone()),
        approval,
        refusal: wave.and_then(|wave| Some(wave.refused.as_ref()?.reason.clone())),
        overridden: report.roots.iter().filter(is_overridden).count() as u64,
        wave_digests,
        drifted_roots: first(changed.filter(|_| is_drift).map(|root| root.path.clone()).collect()),
        failed_roots: if is_drift { first(failed) } else { Vec::new() },
        only_roots: run.only_roots.clone(),
        destroys_total: Some(destroys.len() as u64).filter(|_| destroys.len() > MAX_NAMES),
        destroys: first(destroys),
        commit_url: given(&run.commit_url),
        pull_request: given(&run.pull_request),
        pull_request_url: given(&run.pull_request_url),
        job_url: given(&run.job_url),
        trace_url: given(&run.trace_url),
        source: run.source.clone(),
        finished,
        ..Row::default()
    }
}
