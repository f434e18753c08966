//! A run's row in an index.

use std::collections::BTreeSet;

use terragucci_model::schema::store::{Row, RowApproval};
use terragucci_model::schema::{Approval, Named, NamedAction, Outcome, Report, Root, Stage, WaveState};

use crate::outcome::{MAX_NAMES, applied_wave, failed_roots, totals};
use crate::time;

pub fn of_report(report: &Report, path: &str) -> Row {
    let run = &report.run;
    let wave = applied_wave(report);
    let failed = failed_roots(report);
    let finished = time::normalized(&run.finished);
    let is_drift = run.stage == Stage::Drift && report.format().has_plans();
    let changed = report
        .roots
        .iter()
        .filter(|root| if root.is_failed() { root.has_applied_changes() } else { root.is_changed() });
    let first = |names: Vec<String>| names.into_iter().take(MAX_NAMES).collect::<Vec<_>>();
    let unreached = never_started(report);
    let was_reached =
        |named: &Named| !unreached.contains(&(named.root.as_str(), named.address.as_deref(), named.deposed.as_deref()));
    let destroys: Vec<_> =
        report.named.iter().filter(|named| named.destroys() && was_reached(named)).map(Named::with_root).collect();
    let approval = wave.and_then(|wave| match wave.approval {
        Approval::Waiting => Some(RowApproval::Waiting),
        Approval::Approved => Some(RowApproval::Approved),
        Approval::NotRequired => Some(RowApproval::NotRequired),
        _ => None,
    });
    let waits = approval == Some(RowApproval::Waiting);
    let has_applied =
        wave.is_some_and(|wave| wave.refused.is_none() && matches!(wave.state, None | Some(WaveState::Applied)));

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
        wave_digests: wave_digests(report),
        drifted_roots: first(changed.filter(|_| is_drift).map(|root| root.path.clone()).collect()),
        failed_roots: if is_drift { first(failed) } else { Vec::new() },
        only_roots: run.only_roots.clone(),
        destroys_total: Some(destroys.len() as u64).filter(|_| destroys.len() > MAX_NAMES),
        destroys: first(destroys),
        author: given(&run.author).or(given(&run.started_by)),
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

/// The digests by which a later apply finds its plan, each once.
fn wave_digests(report: &Report) -> Vec<String> {
    if report.run.stage != Stage::Plan {
        return Vec::new();
    }
    let digests =
        report.waves.iter().flat_map(|wave| wave.set_digest.iter().chain(wave.review_digest.iter().flatten()));
    let mut seen = BTreeSet::new();
    digests.filter(|digest| seen.insert(*digest)).cloned().collect()
}

/// The root, the address and the deposed key of each change that a failed apply did not reach.
fn never_started(report: &Report) -> BTreeSet<(&str, Option<&str>, Option<&str>)> {
    let mut unreached = BTreeSet::new();
    for root in report.roots.iter().filter(|root| root.is_failed()) {
        for change in root.changes.iter().filter(|change| change.outcome == Some(Outcome::NotStarted)) {
            unreached.insert((root.path.as_str(), Some(change.address.as_str()), change.deposed.as_deref()));
        }
    }
    unreached
}
