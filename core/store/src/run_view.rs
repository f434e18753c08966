//! The view of one commit's waves. Each job writes a view of its own, and the store's is the merge of those.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::config::GateRule;
use terragucci_model::schema::{Report, Run, Wave};
use terragucci_pipeline::Repository;
use terragucci_pipeline::time::instant;

use super::facts::applied_wave;
use super::merge::{later, merge_by};
use super::{Document, Phase, PhaseSpan, Progress, Row, RunView, ViewRoot, ViewWave, WaveJob};

const MAX_SPANS: usize = 24;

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
    let policy = GateRule::NAMES.iter().rev().find(|(_, rule)| *rule == repository.settings.config.gate);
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
        // A job that only decides stores no report, so it leaves nothing that a rebuild would lack.
        own.spans.extend(
            (has_ended || times.applying.is_some()).then(|| span(Phase::Plan, &run.started, Some(&times.planned))),
        );
        own.spans.extend(wave.waiting_since.iter().map(|since| span(Phase::Gate, since, None)));
        own.spans
            .extend(times.applying.iter().map(|start| span(Phase::Apply, start, has_ended.then_some(&run.finished))));
        (own.jobs, own.policy) = (vec![job], policy.map(|(name, _)| (*name).into()));
        own.settle();
    }
    view
}

fn job(run: &Run, wave: &Wave) -> WaveJob {
    WaveJob {
        share: run.share,
        state: wave.state.as_ref().map_or(Progress::Planned, |state| state.as_str().into()),
        approval: Some(wave.approval.clone()),
        digest: wave.set_digest.clone(),
        updated: run.finished.clone(),
        ..WaveJob::default()
    }
}

fn outline(run: &Run, mut roots: Vec<ViewRoot>) -> RunView {
    roots.sort_by(|a, b| (a.wave, &a.root).cmp(&(b.wave, &b.root)));
    let numbers: BTreeMap<_, _> = roots.iter().map(|root| (&root.root, root.wave)).collect();
    let wave = |roots: &[ViewRoot]| {
        let (number, reads) = (roots[0].wave, roots.iter().flat_map(|root| &root.reads));
        let reads: BTreeSet<_> =
            reads.filter_map(|root| numbers.get(root).copied()).filter(|it| *it != number).collect();
        let (roots, gate) = (roots.iter().map(|root| root.root.clone()).collect(), format!("wave-{number}"));
        ViewWave { number, roots, reads: reads.into_iter().collect(), gate, ..ViewWave::default() }
    };
    let waves = roots.chunk_by(|a, b| a.wave == b.wave).map(wave).collect();
    let (project, commit, updated) = (run.project.clone(), run.commit.clone(), run.finished.clone());
    RunView { project, commit, updated, roots, waves, ..RunView::empty() }
}

/// The job's own view, if the run has one, else as much as the report tells.
pub(super) fn of_report(report: &Report, row: &Row, own: Option<RunView>) -> RunView {
    let (run, wave) = (&report.run, applied_wave(report).cloned().unwrap_or_default());
    let own = own.filter(|view| (&view.commit, &view.updated) == (&run.commit, &run.finished));
    let mut view = own.unwrap_or_else(|| {
        let root = |root: &terragucci_model::schema::Root| {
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
        view.waves.iter_mut().for_each(|own| (own.jobs, own.reads) = (vec![job(run, &wave)], wave.reads.clone()));
        view
    });
    for own in view.waves.iter_mut().filter(|own| own.number == wave.number) {
        own.changed = report.roots.iter().filter(|root| root.would_act()).map(|root| root.path.clone()).collect();
        own.jobs.iter_mut().for_each(|job| job.report = Some(row.path.clone()));
    }
    view
}

fn union<T: Ord>(a: Vec<T>, b: Vec<T>) -> Vec<T> {
    a.into_iter().chain(b).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Merging the jobs of one commit's apply.
pub trait RunViewMerge {
    fn add(&mut self, new: &Self);
}

impl RunViewMerge for RunView {
    fn add(&mut self, new: &Self) {
        (self.project, self.commit) = (new.project.clone(), new.commit.clone());
        self.updated = later(self.updated.clone(), new.updated.clone(), |time| instant(time));
        self.is_whole |= new.is_whole;
        merge_by(
            &mut self.roots,
            new.roots.clone(),
            |it| (it.wave, it.root.clone()),
            |stored, new| later(stored, new, |it| it.state.is_some()),
        );
        merge_by(&mut self.waves, new.waves.clone(), |wave| wave.number, ViewWave::joined);
        self.waves.iter_mut().for_each(ViewWave::settle);
    }
}

/// Merging the jobs of one wave.
trait WaveMerge {
    fn joined(self, new: Self) -> Self;

    /// Works out the wave's fields from its jobs.
    fn settle(&mut self);
}

impl WaveMerge for ViewWave {
    fn joined(mut self, new: Self) -> Self {
        if new.jobs.is_empty() {
            return Self { roots: union(self.roots, new.roots), reads: union(self.reads, new.reads), ..self };
        }
        merge_by(
            &mut self.jobs,
            new.jobs,
            |job| job.share,
            |stored, new| later(stored, new, |job| instant(&job.updated)),
        );
        let key = |span: &PhaseSpan| (span.start.clone(), span.phase.clone(), span.share);
        merge_by(&mut self.spans, new.spans, key, |stored, new| later(stored, new, |span| span.end.is_some()));
        Self {
            roots: union(self.roots, new.roots),
            reads: union(self.reads, new.reads),
            changed: union(self.changed, new.changed),
            policy: later((self.updated, self.policy), (new.updated, new.policy), Clone::clone).1,
            updated: None,
            ..self
        }
    }

    fn settle(&mut self) {
        let Some(newest) = self.jobs.iter().max_by_key(|job| instant(&job.updated)).cloned() else { return };
        self.jobs.retain(|job| job.share.is_some() || newest.share.is_none());
        let shares = || self.jobs.iter().filter(|job| job.share.is_some() && job.digest == newest.digest);
        self.shares_applied =
            shares().filter(|job| job.state == Progress::Applied).filter_map(|job| job.share).collect();
        let stopped = shares().find(|job| matches!(job.state, Progress::Failed | Progress::Refused));
        self.state = match (newest.share, stopped) {
            (None, _) => newest.state,
            (_, Some(job)) => job.state.clone(),
            _ if newest.shares.is_some_and(|count| self.shares_applied.len() < count as usize) => Progress::Applying,
            _ => newest.state,
        };
        let waits = newest.approval == Some(terragucci_model::schema::Approval::Waiting);
        let command = |digest: &String| format!("terragucci approve {} --plan {digest}", self.gate);
        self.command = newest.digest.as_ref().filter(|_| waits).map(command);
        (self.approval, self.digest, self.report) = (newest.approval, newest.digest, newest.report);
        (self.shares, self.updated) = (newest.shares, Some(newest.updated));
        // A wait lasts until the wave applies, or asks again.
        let mut next = None;
        for span in self.spans.iter_mut().rev().filter(|span| span.phase != Phase::Plan) {
            let later = next.replace(span.start.clone());
            span.end = if span.phase == Phase::Gate { later.or(span.end.take()) } else { span.end.take() };
        }
        self.spans_left_out |= self.spans.drain(..self.spans.len().saturating_sub(MAX_SPANS)).count() > 0;
    }
}
