//! The view of one commit's waves. Each job writes a view of its own, and the store's is the merge of those.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::schema::store::{
    Document, Phase, PhaseSpan, Progress, Row, RunView, ViewRoot, ViewWave, WaveJob,
};
use terragucci_model::schema::{Approval, Report, Root, Run, Wave};
use terragucci_pipeline::Repository;

use crate::merge::{later, merge_by};
use crate::outcome::applied_wave;
use crate::time;

pub const MAX_SPANS: usize = 24;

/// When a job's phases began and ended.
#[derive(Clone, Default)]
pub struct JobTimes {
    pub planned: String,
    pub applying: Option<String>,
}

/// Every root and wave of the repository, and how far this job has got with `wave` by `run.finished`.
pub fn job_view(repository: &Repository, run: &Run, wave: &Wave, shares: Option<u32>, times: &JobTimes) -> RunView {
    let roots = repository.graph.roots.iter().map(|(path, node)| ViewRoot {
        root: path.clone(),
        wave: node.wave,
        reads: node.upstreams().into_iter().map(String::from).collect(),
        state: node.state.clone(),
        external: node.external.clone(),
        ..ViewRoot::default()
    });
    let mut view = outline(run, roots.collect());
    view.is_whole = repository.has_every_root;

    let span = |phase, start: &String, end: Option<&String>| PhaseSpan {
        phase,
        start: start.clone(),
        end: end.cloned(),
        share: run.share,
        ..PhaseSpan::default()
    };
    for own in view.waves.iter_mut().filter(|own| own.number == wave.number) {
        let job = WaveJob { shares, ..job(run, wave) };
        let has_ended = job.state != Progress::Applying;
        // A job that only decides for its shares stores no report, so a rebuild could not bring its span back.
        if has_ended || times.applying.is_some() {
            own.spans.push(span(Phase::Plan, &run.started, Some(&times.planned)));
        }
        if let Some(since) = &wave.waiting_since {
            own.spans.push(span(Phase::Gate, since, None));
        }
        if let Some(start) = &times.applying {
            own.spans.push(span(Phase::Apply, start, has_ended.then_some(&run.finished)));
        }
        own.jobs = vec![job];
        own.policy = own
            .roots
            .iter()
            .map(|root| repository.settings.config.gate.of_root(root))
            .max()
            .map(|rule| rule.name().into());
        summarize_jobs(own);
    }
    view
}

fn job(run: &Run, wave: &Wave) -> WaveJob {
    WaveJob {
        share: run.share,
        state: wave.state.as_ref().map_or(Progress::Planned, |state| state.as_str().into()),
        approval: Some(wave.approval.clone()),
        digest: wave.set_digest.clone(),
        approve_flags: wave.approve_flags().filter(|_| wave.approval == Approval::Waiting),
        updated: run.finished.clone(),
        ..WaveJob::default()
    }
}

/// A view of these roots in which no wave has started.
fn outline(run: &Run, mut roots: Vec<ViewRoot>) -> RunView {
    roots.sort_by(|a, b| (a.wave, &a.root).cmp(&(b.wave, &b.root)));
    let numbers: BTreeMap<_, _> = roots.iter().map(|root| (&root.root, root.wave)).collect();
    let wave = |roots: &[ViewRoot]| {
        let number = roots[0].wave;
        let reads = roots.iter().flat_map(|root| &root.reads);
        let reads: BTreeSet<_> =
            reads.filter_map(|root| numbers.get(root).copied()).filter(|it| *it != number).collect();
        ViewWave {
            number,
            roots: roots.iter().map(|root| root.root.clone()).collect(),
            reads: reads.into_iter().collect(),
            gate: format!("wave-{number}"),
            ..ViewWave::default()
        }
    };
    let waves = roots.chunk_by(|a, b| a.wave == b.wave).map(wave).collect();
    RunView {
        project: run.project.clone(),
        commit: run.commit.clone(),
        updated: run.finished.clone(),
        roots,
        waves,
        ..RunView::empty()
    }
}

/// The job's own view, if the run has one, else as much as the report tells.
pub(super) fn of_report(report: &Report, row: &Row, own: Option<RunView>) -> RunView {
    let run = &report.run;
    let wave = applied_wave(report).cloned().unwrap_or_default();
    let own = own.filter(|view| (&view.commit, &view.updated) == (&run.commit, &run.finished));
    let mut view = own.unwrap_or_else(|| {
        let root = |root: &Root| {
            let reads: BTreeSet<_> =
                root.reads.iter().map(|read| &read.upstream).chain(&root.dependencies).cloned().collect();
            ViewRoot {
                root: root.path.clone(),
                wave: wave.number,
                reads: reads.into_iter().collect(),
                ..ViewRoot::default()
            }
        };
        let mut view = outline(run, report.roots.iter().map(root).collect());
        for own in &mut view.waves {
            own.jobs = vec![job(run, &wave)];
            own.reads.clone_from(&wave.reads);
        }
        view
    });
    for own in view.waves.iter_mut().filter(|own| own.number == wave.number) {
        own.changed = report.roots.iter().filter(|root| root.would_act()).map(|root| root.path.clone()).collect();
        for job in &mut own.jobs {
            job.report = Some(row.path.clone());
        }
    }
    view
}

fn union<T: Ord>(a: Vec<T>, b: Vec<T>) -> Vec<T> {
    a.into_iter().chain(b).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Merges one job's view into the view of its commit.
pub fn merge_view(view: &mut RunView, new: &RunView) {
    view.project.clone_from(&new.project);
    view.commit.clone_from(&new.commit);
    view.updated = later(&view.updated, &new.updated, |updated| time::parse(updated)).clone();
    view.is_whole |= new.is_whole;
    // A view that was made from a report does not know where a root's state is.
    let better_known = |stored, new| later(stored, new, |root: &ViewRoot| root.state.is_some());
    merge_by(&mut view.roots, new.roots.clone(), |root| (root.wave, root.root.clone()), better_known);
    merge_by(&mut view.waves, new.waves.clone(), |wave| wave.number, join_waves);
    for wave in &mut view.waves {
        summarize_jobs(wave);
    }
}

fn join_waves(mut stored: ViewWave, new: ViewWave) -> ViewWave {
    stored.roots = union(stored.roots, new.roots);
    stored.reads = union(stored.reads, new.reads);
    if new.jobs.is_empty() {
        return stored;
    }
    stored.changed = union(stored.changed, new.changed);
    if (&new.updated, &new.policy) > (&stored.updated, &stored.policy) {
        stored.policy = new.policy;
    }
    let newer_job = |stored, new| later(stored, new, |job: &WaveJob| time::parse(&job.updated));
    merge_by(&mut stored.jobs, new.jobs, |job| job.share, newer_job);
    let ended_span = |stored, new| later(stored, new, |span: &PhaseSpan| span.end.is_some());
    merge_by(&mut stored.spans, new.spans, |span| (span.start.clone(), span.phase.clone(), span.share), ended_span);
    stored
}

/// Computes a wave's own fields from its jobs.
fn summarize_jobs(wave: &mut ViewWave) {
    let Some(newest) = wave.jobs.iter().max_by_key(|job| time::parse(&job.updated)).cloned() else { return };
    if newest.share.is_some() {
        wave.jobs.retain(|job| job.share.is_some());
    }
    let shares = || wave.jobs.iter().filter(|job| job.share.is_some() && job.digest == newest.digest);
    wave.shares_applied = shares().filter(|job| job.state == Progress::Applied).filter_map(|job| job.share).collect();
    let stopped = shares().find(|job| matches!(job.state, Progress::Failed | Progress::Refused));
    let has_shares_left = newest.shares.is_some_and(|count| wave.shares_applied.len() < count as usize);
    wave.state = match (newest.share, stopped) {
        (Some(_), Some(stopped)) => stopped.state.clone(),
        (Some(_), None) if has_shares_left => Progress::Applying,
        _ => newest.state,
    };
    let awaited = newest.digest.as_ref().filter(|_| newest.approval == Some(Approval::Waiting));
    let flags = awaited.map(|digest| newest.approve_flags.clone().unwrap_or_else(|| format!("--plan {digest}")));
    wave.command = flags.map(|flags| format!("terragucci approve {} {flags}", wave.gate));
    wave.approval = newest.approval;
    wave.digest = newest.digest;
    wave.report = newest.report;
    wave.shares = newest.shares;
    wave.updated = Some(newest.updated);
    end_waits(&mut wave.spans);
    if wave.spans.len() > MAX_SPANS {
        wave.spans.drain(..wave.spans.len() - MAX_SPANS);
        wave.spans_left_out = true;
    }
}

/// A wait at the gate lasts until the wave applies, or asks again.
fn end_waits(spans: &mut [PhaseSpan]) {
    let mut next_start = None;
    for span in spans.iter_mut().rev().filter(|span| span.phase != Phase::Plan) {
        if span.phase == Phase::Gate && next_start.is_some() {
            span.end = next_start;
        }
        next_start = Some(span.start.clone());
    }
}
