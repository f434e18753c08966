//! One wave: plan, check, gate, and apply exactly the plans that the gate saw.

mod applying;
mod gating;
mod reviews;

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::Built;
use terragucci_model::schema::{Approval, Root, Wave, WaveState};
use terragucci_model::{Error, Report};
use terragucci_pipeline::gate::{ApprovalContext, Decided, Mode, Overrides};
use terragucci_pipeline::ledger::GateName;
use terragucci_pipeline::report::Attempt;
use terragucci_store::JobTimes;

use self::gating::Gatekeeper;
use self::reviews::MergedRequest;
use super::rules::Authority;
use super::{Checkout, Plans, RunContext, process};
use crate::environment::variable;
use crate::run_directory::RunDirectory;
use crate::{Result, clock, console};

/// What this job does with the wave.
pub enum WavePart {
    /// It decides, and applies every root.
    Whole,
    /// It decides for other jobs, and applies nothing.
    Decide,
    /// It applies the share with this number, as another job decided.
    Share(u32, Box<Decided>),
}

/// Called just before a wave applies. An error stops the apply.
pub type Announce<'a> = &'a dyn Fn(&Plans<'_>, &Wave, &JobTimes) -> Result<()>;

/// The wave that a job is asked to apply, and how.
pub struct Task<'a> {
    pub number: u32,
    pub name: GateName,
    /// Such as "wave 2 of 3".
    pub title: String,
    pub part: WavePart,
    /// From `--approval`.
    pub mode: Option<Mode>,
    pub announce: Announce<'a>,
    /// Other roots come to the same gate, so an open request may be theirs and must not be closed.
    pub shares_gate: bool,
}

/// What became of a wave.
pub struct Ended {
    pub built: Built,
    pub times: JobTimes,
    pub approval_context: ApprovalContext,
    /// By root, where its state is.
    pub locations: BTreeMap<String, String>,
    /// After a refusal, the report that was approved.
    pub approved_report: Option<Report>,
    /// By root, the id of the denial that waits for an override.
    pub denials: BTreeMap<String, String>,
    /// Set if the gate could not be decided, or what was applied could not be written down.
    pub error: Option<Error>,
}

/// One wave on its way from its plans through the gate to its apply.
struct WaveApply<'a> {
    task: &'a Task<'a>,
    plans: Plans<'a>,
    keeper: Gatekeeper<'a>,
    built: Built,
    wave: Wave,
    times: JobTimes,
}

pub fn apply_wave(context: &RunContext, checkout: &Checkout, out: &RunDirectory, task: &Task<'_>) -> Result<Ended> {
    let share = if let WavePart::Share(share, decided) = &task.part { Some((*share, decided.shares)) } else { None };
    let authority = Authority::new(context, &checkout.top, task.mode, share)?;
    let mode = authority.rules.mode;
    if let Some(asked) = task.mode.filter(|asked| *asked != mode) {
        console::warning(&format!(
            "the base says `approval: {}`, so --approval {} does not count",
            mode.name(),
            asked.name()
        ));
    }
    let mut plans = Plans::new(context, checkout)?;
    let mut overrides = Ok(Overrides::default());
    plans.options.run.share = share.map(|(share, _)| share);
    let mut built = plans.check(out, |drafts, results| overrides = authority.overrides(drafts, results))?;
    let asks_forge = task.name.op == GateName::APPLY && (mode == Mode::Review || variable("TG_TOKEN").is_some());
    let merged = asks_forge
        .then(|| MergedRequest::find(context.forge, context.run.pull_request.as_deref(), &context.run.commit));
    let keeper =
        Gatekeeper::new(&authority, task, plans.options.digests.clone(), built.secret_digests.clone(), merged.as_ref());
    let idle = || Wave { number: task.number, approval: Approval::NotRequired, ..Wave::default() };
    let mut wave = built.report.waves.pop().unwrap_or_else(idle);
    wave.held_by_history.clone_from(&context.apart);
    let times = JobTimes { planned: clock::now()?, applying: None };
    let mut wave_apply = WaveApply { task, plans, keeper, built, wave, times };
    let error = overrides.and_then(|overrides| wave_apply.go_through(overrides, out)).err();
    let WaveApply { plans, keeper, mut built, mut wave, times, .. } = wave_apply;
    if let Some(error) = &error {
        if times.applying.is_none() {
            process::stop_if_interrupted()?;
            wave.state = Some(WaveState::Failed);
            wave.approval = if keeper.approval.is_some() { Approval::Approved } else { Approval::NotRequested };
        }
        built.report.notices.push(plans.scrub(error.message()));
    }
    if matches!(wave.state, Some(WaveState::Waiting | WaveState::Refused)) {
        context.keep_base()?;
    }
    plans.export_trace();
    built.report.run.wave = Some(wave.number);
    built.report.waves = vec![wave];
    if let Some(Ok(merged)) = &merged {
        merged.describe(&mut built.report);
    }
    let locations = plans.saved.keys().filter_map(|root| Some((root.clone(), plans.location(root)?))).collect();
    Ok(Ended {
        built,
        locations,
        times,
        approval_context: plans.approval_context(),
        approved_report: keeper.approved_report,
        denials: keeper.overrides.request_ids,
        error,
    })
}

impl WaveApply<'_> {
    fn admit(&mut self) -> Result<bool> {
        process::stop_if_interrupted()?;
        let report = &self.built.report;
        let approval_context = self.plans.approval_context();
        self.wave.held_by_steps = approval_context.held_roots();
        match &self.task.part {
            WavePart::Share(share, decided) => {
                self.keeper.admit_share(&mut self.wave, report, &approval_context, *share, decided)
            }
            _ => self.keeper.admit(&mut self.wave, report, &approval_context),
        }
    }

    fn go_through(&mut self, overrides: Overrides, out: &RunDirectory) -> Result<()> {
        self.keeper.overrides = overrides;
        if self.built.report.roots.iter().any(Root::is_failed) {
            return self.keeper.refuse(&mut self.wave, &self.built.report);
        }
        if !self.admit()? {
            return Ok(());
        }
        self.wave.state = Some(WaveState::Applying);
        if matches!(self.task.part, WavePart::Decide) {
            // No share will run for a wave without roots, and the commit may be whole with it.
            return if self.plans.attempts.is_empty() { self.record_done(&BTreeSet::new()) } else { Ok(()) };
        }
        let acting = self.built.report.roots.iter().filter(|root| root.would_act());
        let acting = acting.map(|root| root.path.clone()).collect::<BTreeSet<_>>();
        if let Some(unseen) = acting.iter().find(|root| !self.wave.roots.contains(root)) {
            return Err(Error::refused(format!("nothing applies, because the gate has not seen the plan of {unseen}")));
        }
        let holds = self.plans.approval_context().holds;
        self.plans.run_steps_before_apply(&acting);
        // A step that has just failed may hold the wave, which must then pass the gate again.
        if self.plans.approval_context().holds == holds || self.admit()? {
            self.apply(&acting)?;
        }
        // After an interrupt no command runs any more, and the roots stay due.
        let can_record = self.times.applying.is_some() && process::stop_if_interrupted().is_ok();
        let recorded = if can_record { self.record_done(&acting) } else { Ok(()) };
        self.built = self.plans.report_again(out, &self.built.report)?;
        recorded
    }

    /// Records the roots that have applied, or had nothing to do. `acting` are those that had.
    fn record_done(&self, acting: &BTreeSet<String>) -> Result<()> {
        let context = self.plans.context;
        let Some(recorder) = &context.recorder else { return Ok(()) };
        let is_done = |root: &&Attempt| !root.has_failed() && (root.apply.is_some() || !acting.contains(&root.path));
        let done: Vec<_> = self.plans.attempts.iter().filter(is_done).map(|root| root.path.clone()).collect();
        recorder.finish(&done, acting, &context.repository)
    }

    fn apply(&mut self, roots: &BTreeSet<String>) -> Result<()> {
        let times = JobTimes { applying: Some(clock::now()?), ..self.times.clone() };
        if let Some(recorder) = &self.plans.context.recorder {
            recorder.start(roots)?;
        }
        (self.task.announce)(&self.plans, &self.wave, &times)?;
        self.times = times;
        // The roots of a wave do not read each other, but those of an ephemeral environment can come from several
        // waves.
        let layers = match self.plans.context.repository.mode.ephemeral() {
            Some(environment) => &environment.layers,
            None => std::slice::from_ref(roots),
        };
        for layer in layers {
            self.plans.apply(&(layer & roots));
            if self.plans.attempts.iter().any(|root| root.has_failed()) {
                break;
            }
        }
        let has_failed = self.plans.attempts.iter().any(|root| root.has_failed());
        self.wave.state = Some(if has_failed { WaveState::Failed } else { WaveState::Applied });
        if !has_failed {
            self.keeper.finish(!self.plans.attempts.is_empty());
        }
        if self.plans.context.repository.mode.ephemeral().is_some() && has_failed {
            self.plans.keep_errored_states();
        }
        self.plans.read_states();
        Ok(())
    }
}
