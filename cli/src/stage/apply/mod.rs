//! One wave: plan, check, gate, and apply exactly the plans that the gate saw.

mod applying;
mod gating;
mod open_values;
mod reporting;
mod reviews;

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::Built;
use terragucci_core::waves::waiting_roots;
use terragucci_model::schema::{Approval, Refusal, Root, Wave, WaveState};
use terragucci_model::{Comparison, Error, Report};
use terragucci_pipeline::gate::{ApprovalContext, Decided, MatchedRules, Mode, Overrides, Shown, Start};
use terragucci_pipeline::ledger::GateName;
use terragucci_pipeline::report::Attempt;
use terragucci_store::JobTimes;

use self::gating::Gatekeeper;
pub use self::reporting::{report_back, report_stop};
use self::reviews::Merges;
use super::rules::Authority;
use super::{Checkout, Plans, RunContext, process};
use crate::conditions::{Conditions, first_that_holds};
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
    /// The globs by which the job was asked for its roots, unless it takes those that are due.
    pub only: Vec<String>,
    /// What the reports of `--reviewed` showed.
    pub reviewed: Option<&'a Shown>,
    /// If one of these holds, nothing of the wave applies or asks for an approval.
    pub fail_on: Vec<Conditions>,
}

/// What became of a wave.
pub struct Ended {
    pub built: Built,
    pub times: JobTimes,
    pub approval_context: ApprovalContext,
    /// By root, where its state is.
    pub locations: BTreeMap<String, String>,
    /// After a refusal, how the plans differ from those that were approved.
    pub moved: Option<Comparison>,
    /// The report on the roots that wait.
    pub asked: Option<Report>,
    /// The pull requests that the wave carries, each with its roots.
    pub carried: BTreeMap<u64, BTreeSet<String>>,
    /// By root, the id of the denial that waits for an override.
    pub denials: BTreeMap<String, String>,
    /// The condition of `--fail-on` that kept the wave from its gate.
    pub halted: Option<Error>,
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
    let mut plans = Plans::new(context, checkout, None)?;
    let mut overrides = Ok(Overrides::default());
    plans.options.run.share = share.map(|(share, _)| share);
    let mut built = plans.check(out, |drafts, results| overrides = authority.overrides(drafts, results))?;
    let merges = (task.name.op == GateName::APPLY).then(|| Merges::find(&plans, &built.report, task.reviewed));
    let is_open = |address: &str, path: &str| context.repository.settings.volatile.covers(address, path);
    let (digests, secrets) = (plans.options.digests.clone(), built.secret_digests.clone());
    let keeper = Gatekeeper::new(&authority, task, digests, secrets, merges.as_ref(), &is_open);
    let idle = || Wave { number: task.number, approval: Approval::NotRequired, ..Wave::default() };
    let mut wave = built.report.waves.pop().unwrap_or_else(idle);
    wave.held_by_history.clone_from(&context.apart);
    if merges.is_some() {
        wave.held_by_rules =
            MatchedRules::new(&context.repository.settings.approval_rules, &built.report).held(&wave.roots);
    }
    wave.unshown = merges.iter().flat_map(|merges| merges.unshown(&built.report, &is_open)).collect();
    wave.out_of_turn = context.turn.early.iter().filter(|root| wave.roots.contains(root)).cloned().collect();
    wave.sent_past = context.turn.awaited.iter().filter(|_| !wave.out_of_turn.is_empty()).cloned().collect();
    let times = JobTimes { planned: clock::now()?, applying: None };
    let mut wave_apply = WaveApply { task, plans, keeper, built, wave, times };
    let halted = first_that_holds(&task.fail_on, &wave_apply.built.report);
    let error = overrides.and_then(|it| if halted.is_some() { Ok(()) } else { wave_apply.go_through(it, out) }).err();
    let WaveApply { plans, keeper, mut built, mut wave, times, .. } = wave_apply;
    if let Some(error) = &error {
        if times.applying.is_none() {
            process::stop_if_interrupted()?;
            wave.state = Some(WaveState::Failed);
            wave.approval = if keeper.approval.is_some() { Approval::Approved } else { Approval::NotRequested };
        }
        built.report.notices.push(plans.scrub(error.message()));
    }
    if let Some(halted) = &halted {
        (wave.state, wave.approval) = (Some(WaveState::Planned), Approval::NotRequested);
        built.report.notices.push(format!("nothing was applied, because of {}", halted.message()));
    }
    if wave.approval == Approval::Waiting || wave.refused.is_some() {
        context.keep_base()?;
    }
    plans.export_trace();
    built.report.run.wave = Some(wave.number);
    built.report.waves = vec![wave];
    if let Some(merges) = &merges {
        merges.describe(&mut built.report, context);
    }
    let locations = plans.saved.keys().filter_map(|root| Some((root.clone(), plans.location(root)?))).collect();
    Ok(Ended {
        built,
        locations,
        times,
        approval_context: plans.approval_context(),
        moved: keeper.moved,
        asked: keeper.asked,
        carried: merges.as_ref().map(Merges::carried).unwrap_or_default(),
        denials: keeper.overrides.request_ids,
        halted,
        error,
    })
}

impl WaveApply<'_> {
    /// Whether each root goes on its own. An ephemeral environment is one whole, and so is the decision for shares.
    fn is_by_root(&self) -> bool {
        matches!(self.task.part, WavePart::Whole) && self.task.name.op == GateName::APPLY
    }

    /// The roots whose plans would do something.
    fn acting(&self) -> BTreeSet<String> {
        let roots = self.built.report.roots.iter().filter(|root| root.would_act() && !root.is_failed());
        roots.map(|root| root.path.clone()).collect()
    }

    /// The roots that may apply, or `None` if the wave as a whole may not.
    fn admit(&mut self, out: &RunDirectory) -> Result<Option<BTreeSet<String>>> {
        process::stop_if_interrupted()?;
        let (report, acting, context) = (&self.built.report, self.acting(), self.plans.approval_context());
        self.wave.held_by_steps = context.held_roots();
        if let WavePart::Share(share, decided) = &self.task.part {
            return Ok(self.keeper.admit_share(&mut self.wave, report, &context, *share, decided)?.then_some(acting));
        }
        let has_failure = report.roots.iter().any(Root::is_failed);
        let sound = has_failure.then(|| self.plans.part_of_wave(&self.wave, &|root| acting.contains(root)));
        let gated = waiting_roots(sound.as_ref().unwrap_or(&self.wave), report, self.keeper.gates());
        let gated = BTreeSet::from_iter(gated.into_iter().map(String::from));
        let is_part = self.is_by_root() && (has_failure || gated != acting);
        let part = (is_part && !gated.is_empty()).then(|| self.plans.report_on(&gated, &self.built, &self.wave, out));
        if !gated.is_empty() && self.keeper.admit(&mut self.wave, report, part.as_ref(), &context, &self.plans)? {
            return Ok(Some(acting));
        }
        let free = (gated.is_empty() || self.is_by_root()).then(|| &acting - &gated);
        if free.as_ref().is_some_and(|free| !free.is_empty() || gated.is_empty()) {
            self.keeper.use_overrides()?;
        }
        Ok(free)
    }

    fn go_through(&mut self, overrides: Overrides, out: &RunDirectory) -> Result<()> {
        self.keeper.overrides = overrides;
        let has_failure = self.built.report.roots.iter().any(Root::is_failed);
        if has_failure {
            self.keeper.refuse(&mut self.wave, &self.built.report)?;
        }
        let (acting, denial) = (self.acting(), self.wave.refused.clone());
        if has_failure && !self.is_by_root() {
            return Ok(());
        }
        let Some(mut cleared) = self.admit(out)? else { return Ok(()) };
        if matches!(self.task.part, WavePart::Decide) {
            self.wave.state = Some(WaveState::Applying);
            // No share will run for a wave without roots, and the commit may be whole with it.
            return if self.plans.attempts.is_empty() { self.record_done(&acting, &cleared) } else { Ok(()) };
        }
        if let Some(unseen) = acting.iter().find(|root| !self.wave.roots.contains(root)) {
            return Err(Error::refused(format!("nothing applies, because the gate has not seen the plan of {unseen}")));
        }
        let (holds, is_changed) = (self.plans.approval_context().holds, !cleared.is_empty());
        self.plans.run_steps_before_apply(&cleared);
        // A step that has just failed may hold its root, which must then pass the gate again.
        if self.plans.approval_context().holds != holds {
            cleared = &cleared & &self.admit(out)?.unwrap_or_default();
        }
        if !cleared.is_empty() || (acting.is_empty() && !has_failure) {
            self.apply(&cleared)?;
        }
        self.conclude(&acting, &cleared, denial);
        // After an interrupt no command runs any more, and the roots stay due.
        let can_record = (self.times.applying.is_some() || self.is_by_root()) && process::stop_if_interrupted().is_ok();
        let recorded = if can_record { self.record_done(&acting, &cleared) } else { Ok(()) };
        if is_changed || self.times.applying.is_some() {
            self.built = self.plans.report_again(out, &self.built.report)?;
        }
        recorded
    }

    /// Gives the wave the state of the root that fared worst. `denial` is what policy refused.
    fn conclude(&mut self, acting: &BTreeSet<String>, cleared: &BTreeSet<String>, denial: Option<Refusal>) {
        let failed = Vec::from_iter(self.plans.attempts.iter().filter(|root| root.has_failed()).map(|root| &root.path));
        let is_sound = failed.is_empty() && !self.built.report.roots.iter().any(Root::is_failed);
        if self.times.applying.is_some() && !failed.iter().any(|root| cleared.contains(*root)) {
            self.keeper.finish(!self.plans.attempts.is_empty(), is_sound && cleared == acting);
        }
        if denial.is_some() {
            (self.wave.refused, self.wave.state) = (denial, Some(WaveState::Refused));
        } else if !is_sound {
            self.wave.state = Some(WaveState::Failed);
        } else if cleared == acting {
            self.wave.state = Some(WaveState::Applied);
        }
    }

    /// Records the roots that have applied, or had nothing to do. `acting` are those that had.
    fn record_done(&self, acting: &BTreeSet<String>, changed: &BTreeSet<String>) -> Result<()> {
        let context = self.plans.context;
        let Some(recorder) = &context.recorder else { return Ok(()) };
        let is_denied = |root: &str| self.built.report.root(root).is_none_or(Root::is_failed);
        let is_done = |root: &&Attempt| {
            !root.has_failed() && !is_denied(&root.path) && (root.apply.is_some() || !acting.contains(&root.path))
        };
        let done: Vec<_> = self.plans.attempts.iter().filter(is_done).map(|root| root.path.clone()).collect();
        recorder.finish(&done, changed, &context.repository)
    }

    fn apply(&mut self, roots: &BTreeSet<String>) -> Result<()> {
        let times = JobTimes { applying: Some(clock::now()?), ..self.times.clone() };
        if let Some(recorder) = &self.plans.context.recorder {
            let writers =
                self.built.report.roots.iter().filter(|root| roots.contains(&root.path) && !root.outputs.is_empty());
            let readers =
                self.plans.context.repository.graph.readers_of(&writers.map(|root| root.path.as_str()).collect());
            let with_state = self.plans.attempts.iter().filter(|root| root.had_state()).map(|root| root.path.clone());
            recorder.start(Start { roots, readers: &readers, with_state: &Vec::from_iter(with_state) })?;
        }
        (self.task.announce)(&self.plans, &Wave { state: Some(WaveState::Applying), ..self.wave.clone() }, &times)?;
        self.times = times;
        match self.plans.context.repository.mode.ephemeral() {
            // Unlike those of a wave, its roots can read each other.
            Some(environment) => {
                for layer in &environment.layers {
                    self.plans.apply(&(layer & roots));
                    if self.plans.attempts.iter().any(|root| root.has_failed()) {
                        break;
                    }
                }
            }
            None => self.apply_readers_first(roots.clone()),
        }
        let has_failed = self.plans.attempts.iter().any(|root| root.has_failed());
        if self.plans.context.repository.mode.ephemeral().is_some() && has_failed {
            self.plans.keep_errored_states();
        }
        self.plans.read_states(&(&self.acting() - roots));
        Ok(())
    }

    /// Applies all at once, but for a deleted root, which stays as long as another deleted root that read it.
    fn apply_readers_first(&mut self, mut left: BTreeSet<String>) {
        let acting = self.acting();
        loop {
            let stands = |root: &&Attempt| root.has_failed() || (root.apply.is_none() && acting.contains(&root.path));
            let needed = self.plans.attempts.iter().filter(stands).flat_map(|root| root.former_upstreams.clone());
            let layer = &left - &needed.collect();
            if layer.is_empty() {
                return;
            }
            self.plans.apply(&layer);
            left = &left - &layer;
        }
    }
}
