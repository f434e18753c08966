//! One wave: plan, check, gate, and apply exactly the plans that the gate saw.

mod applying;
mod gating;
mod reviews;

use std::collections::BTreeSet;

use terragucci_core::schema::{Approval, StepStatus, Wave, WaveState};
use terragucci_core::stage::gate::{Decided, GateName, Mode, Overrides};
use terragucci_core::{Built, Error, Report};

use self::gating::Gatekeeper;
use self::reviews::Origin;
use super::rules::Authority;
use super::{Plans, Survey, Workplace, process};
use crate::run_directory::RunDirectory;
use crate::settings::variable;
use crate::{Result, console};

/// What this job does with the wave.
pub enum Part {
    Whole,
    /// It decides for other jobs, and applies nothing.
    Decide,
    Share(u32, Decided),
}

pub struct Task {
    pub wave: u32,
    pub part: Part,
    /// From `--approval`.
    pub mode: Option<Mode>,
}

pub struct Ended {
    pub built: Built,
    /// After a refusal, the report that was approved.
    pub approved_report: Option<Report>,
    /// The gate could not be decided.
    pub error: Option<Error>,
}

pub fn apply_wave(survey: &Survey, place: &Workplace, out: &RunDirectory, task: &Task) -> Result<Ended> {
    let share = if let Part::Share(share, decided) = &task.part { Some((*share, decided.shares)) } else { None };
    let authority = Authority::new(survey, &place.top, task.mode, share);
    if let Some(asked) = task.mode.filter(|mode| *mode != authority.rules.mode) {
        console::warning(&format!(
            "the base says `approval: {}`, so --approval {} does not count",
            authority.rules.mode.name(),
            asked.name()
        ));
    }
    let (mut plans, mut overrides) = (Plans::new(survey, place)?, Ok(Overrides::default()));
    let mut built = plans.check(out, |roots, findings| overrides = authority.overrides(roots, findings))?;
    let asks_forge = authority.rules.mode == Mode::Review || variable("TG_TOKEN").is_some();
    let origin = asks_forge.then(|| Origin::find(survey.forge, survey.run.pull_request.as_deref(), &survey.run.commit));
    let mut keeper = Gatekeeper {
        authority: &authority,
        name: GateName::wave(task.wave),
        title: format!("wave {} of {}", task.wave, survey.last_wave()),
        digests: plans.options.digests.clone(),
        origin: origin.as_ref(),
        overrides: Overrides::default(),
        approval: None,
        approved_report: None,
    };
    let mut wave = built.report.waves.pop().unwrap_or_default();
    let ended = overrides.and_then(|overrides| {
        keeper.overrides = overrides;
        go_through(&mut plans, &mut keeper, &mut wave, &mut built, out, &task.part)
    });
    if ended.is_err() {
        process::stop_if_interrupted()?;
        wave.state = Some(WaveState::Failed);
        wave.approval = if keeper.approval.is_some() { Approval::Approved } else { Approval::NotRequested };
    }
    plans.export_trace();
    (built.report.waves, built.report.run.share) = (vec![wave], share.map(|(share, _)| share));
    origin.iter().flatten().for_each(|origin| origin.describe(&mut built.report));
    Ok(Ended { built, approved_report: keeper.approved_report, error: ended.err() })
}

fn go_through(
    plans: &mut Plans<'_>,
    keeper: &mut Gatekeeper<'_>,
    wave: &mut Wave,
    built: &mut Built,
    out: &RunDirectory,
    part: &Part,
) -> Result<()> {
    let report = &built.report;
    if report.roots.iter().any(|root| root.is_failed()) {
        return keeper.refuse(wave, report);
    }
    let mut admit = |wave: &mut Wave| {
        process::stop_if_interrupted()?;
        match part {
            Part::Share(_, decided) => keeper.admit_share(wave, report, decided),
            _ => keeper.admit(wave, report),
        }
    };
    if !admit(wave)? {
        return Ok(());
    }
    if matches!(part, Part::Decide) {
        wave.state = Some(WaveState::Applying);
        return Ok(());
    }
    let acting: BTreeSet<_> =
        report.roots.iter().filter(|root| root.would_act()).map(|root| root.path.clone()).collect();
    plans.run_steps_before_apply(&acting);
    let holding =
        plans.attempts.iter().filter(|root| root.steps.iter().any(|step| step.status == StepStatus::Approval));
    wave.held_by_steps = holding.map(|root| root.path.clone()).collect();
    let is_cleared = wave.held_by_steps.is_empty() || wave.approval == Approval::Approved || admit(wave)?;
    if is_cleared {
        plans.apply(&acting);
        let has_failed = plans.attempts.iter().any(|root| root.has_failed());
        wave.state = Some(if has_failed { WaveState::Failed } else { WaveState::Applied });
        if !has_failed {
            keeper.finish();
        }
        plans.read_states();
    }
    *built = plans.report_again(out)?;
    Ok(())
}
