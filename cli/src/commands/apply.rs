//! `stage tf-apply`.

use std::path::{Path, PathBuf};

use terragucci_core::render;
use terragucci_model::schema::{RefusalReason, Run, Wave, WaveState};
use terragucci_model::text::{counted, listed, visible};
use terragucci_model::{Error, Report};
use terragucci_pipeline::RunMode;
use terragucci_pipeline::gate::{Decided, share_of};
use terragucci_pipeline::ledger::GateName;
use terragucci_store::{Document, JobTimes, job_view};
use terragucci_view::compare;

use super::stage::{open_store, print_summary, upload, write_run};
use crate::args::ApplyArgs;
use crate::run_directory::RunDirectory;
use crate::stage::apply::{Ended, Part, Task, apply_wave};
use crate::stage::{self, Checkout, Plans, RunContext};
use crate::{Exit, Result, clock, console, host};

pub fn run(args: &ApplyArgs) -> Result<Exit> {
    if !args.repository.root.is_empty() {
        return Err(Error::usage("--root cannot narrow an apply, since an approval covers a whole wave")
            .with_hint("leave it out; `waves.canary` gives some roots a wave of their own"));
    }
    super::report::check_report_url(args.output.report_url.as_deref())?;
    let mut checkout = Checkout::new(&args.repository)?;
    checkout.lock(&args.output.out);
    let mut context = RunContext::new(&args.repository, &checkout, RunMode::Apply)?;
    if let Some(gate) = args.gate {
        context.repository.settings.ask_for_gate(gate);
        if context.repository.settings.config.gate != gate {
            console::warning("--gate does not count, because the config asks for a stricter one");
        }
    }
    let first = args.wave;
    let last = context.last_wave();
    if first > last {
        console::print(&format!("There is no wave {first}: the repository has {}.\n", counted(last as usize, "wave")))?;
        return Ok(Exit::Done);
    }
    for wave in first..=if args.rest { last } else { first } {
        if wave > first {
            keep_as_wave(&args.output.out, wave - 1)?;
            console::print(&format!(
                "Kept in: {}\n\n",
                visible(&args.output.out.join(format!("wave-{}", wave - 1)).to_string_lossy())
            ))?;
            checkout.renew_scratch()?;
        }
        let exit = run_wave(args, &mut context, &checkout, wave)?;
        if exit != Exit::Done {
            return Ok(exit);
        }
    }
    Ok(Exit::Done)
}

fn run_wave(args: &ApplyArgs, context: &mut RunContext, checkout: &Checkout, wave: u32) -> Result<Exit> {
    context.select_wave(wave);
    let asked =
        args.shares.map(|shares| shares.map_or(context.repository.settings.jobs.unwrap_or(1) as u32, u32::from));
    let shares = asked.unwrap_or(1).min(context.selection.roots.len() as u32);
    let file = args.decided.clone().unwrap_or_else(|| PathBuf::from(format!("terragucci-wave/wave-{wave}.json")));
    let part = match args.share.map(u32::from) {
        None if asked.is_some() => Part::Decide,
        None => Part::Whole,
        Some(share) if Some(share) > asked => return Err(Error::usage("--share is greater than --shares")),
        Some(share) => {
            let decided = host::read_file(&file).and_then(Decided::parse).map_err(|error| {
                error.about(file.display()).with_hint("run the wave with --shares alone first, and hand on its file")
            })?;
            if (decided.wave, decided.shares, &decided.commit) != (wave, shares, &context.run.commit) {
                let what = format!(
                    "wave {} of {} in {}",
                    decided.wave,
                    decided.commit,
                    counted(decided.shares as usize, "share")
                );
                console::error(
                    &Error::usage(format!("it decides {what}, which is not this job's")).about(file.display()),
                );
                return Ok(Exit::Failed);
            }
            let mut positions = 0..;
            context.selection.roots.retain(|_, _| positions.next().map(|at| share_of(at, shares)) == Some(share));
            Part::Share(share, Box::new(decided))
        }
    };
    if context.selection.roots.is_empty() {
        console::print(&format!("Wave {wave} has no root for this share.\n"))?;
        return Ok(Exit::Done);
    }
    if matches!(part, Part::Decide) {
        // An earlier run's decision must not outlast a wave that now waits.
        _ = std::fs::remove_file(&file);
    }
    context.run.started = clock::now()?;
    let out = RunDirectory::open(&args.output.out)?;
    let store = open_store(context, checkout, &args.output)?;
    let count = (!matches!(part, Part::Whole)).then_some(shares);
    let view = |run: &Run, wave: &Wave, times: &JobTimes| job_view(&context.repository, run, wave, count, times);
    // The upload at the end of the job writes the view again, so a failure here only delays it.
    let show = |run: &Run, wave: &Wave, times: &JobTimes| {
        if let Some(Err(error)) = store.as_ref().map(|store| store.add_views(&[&view(run, wave, times)])) {
            console::warning(&format!("the run view was not updated: {}", error.message()));
        }
    };
    let announce = |plans: &Plans<'_>, wave: &Wave, times: &JobTimes| {
        let mut run = plans.options.run.clone();
        run.finished = times.applying.clone().unwrap_or_default();
        show(&run, wave, times);
        Ok(())
    };
    let title = format!("wave {wave} of {}", context.last_wave());
    let task =
        Task { name: GateName::wave(wave), title, part, mode: args.approval, announce: &announce, shares_gate: false };
    let mut ended = apply_wave(context, checkout, &out, &task)?;
    let Ended { built, times, .. } = &mut ended;
    built.report.run.finished = clock::now()?;
    let own_view =
        built.report.waves.iter().map(|wave| view(&built.report.run, wave, times).to_json()).collect::<String>();
    out.write("wave.json", &mut |part| part(&own_view))?;
    write_run(built, out, context, checkout, &args.output, store.as_ref())?;
    let report = &ended.built.report;
    print_summary(report, &args.output.out)?;
    // The shares store their reports, and the job that decided for them does not.
    let has_decided = report.waves.iter().any(|wave| wave.state == Some(WaveState::Applying));
    let is_stored = upload(store.as_ref().filter(|_| !has_decided), report, context, &args.output.out, false)?;
    if let Some(error) = &ended.error {
        return Err(error.clone());
    }
    print_what_moved(&ended)?;
    let Some(wave) = report.waves.first() else { return Ok(Exit::Failed) };
    if has_decided {
        show(&report.run, wave, &ended.times);
        let decided = Decided::new(wave, &report.roots, ended.approval_context.clone(), shares, &report.run.commit);
        write_decision(&decided, &file, args.decided.is_none())?;

        console::print(&format!("Decided for {}: {}\n", counted(shares as usize, "share"), file.display()))?;
    }
    let exit = exit(report, wave, &format!("wave-{}", wave.number), matches!(task.part, Part::Share(..)));
    let exit = if exit == Exit::Done && !is_stored { Exit::Failed } else { exit };
    Ok(stage::interruption("the report says how far the apply got").unwrap_or(exit))
}

/// Writes the file for the jobs that apply the shares. Its default folder is ours, and is hidden from git.
fn write_decision(decided: &Decided, file: &Path, is_default: bool) -> Result<()> {
    let written =
        file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(file, decided.to_json()));
    written.map_err(|error| console::io_error(file.display(), &error))?;
    if is_default {
        _ = std::fs::write(file.with_file_name(".gitignore"), "*\n");
    }
    Ok(())
}

/// After a refusal, prints how the plans differ from those that were approved.
pub fn print_what_moved(ended: &Ended) -> Result<()> {
    let Some(approved) = &ended.approved_report else { return Ok(()) };
    let moved = render::comparison_text(&compare(approved, &ended.built.report), console::style().brief());
    console::print(&format!("\nSince the approval:\n\n{moved}"))
}

/// Says what became of a wave, and what a person can do about it. `gate` is as `approve` takes it.
pub fn exit(report: &Report, wave: &Wave, gate: &str, is_share: bool) -> Exit {
    let approve = if is_share {
        "run the job that decides the wave again".into()
    } else {
        format!(
            "`terragucci approve {gate} --plan {} --exact {}`, and run this job again",
            wave.set_digest.as_deref().unwrap_or_default(),
            wave.exact_digest.as_deref().unwrap_or_default()
        )
    };
    let Some(refusal) = &wave.refused else {
        if wave.state != Some(WaveState::Waiting) {
            return super::report::exit(report, &[]);
        }
        console::waiting(&format!("{gate} needs an approval, and nothing was applied"), &approve);
        return Exit::Look;
    };
    let roots = listed(refusal.roots.iter(), 10);
    let by = refusal.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
    let may_override = report.policy.as_ref().is_some_and(|policy| policy.overriders.is_some());
    let mut denied =
        refusal.roots.iter().filter_map(|root| Some((root, report.root(root)?.policy.as_ref()?.rules.as_ref()?)));
    let mend = match denied.next() {
        Some((root, rules)) if may_override => format!(
            "mend the code, or `terragucci override {} --rule {} --reason …`",
            console::shell_word(root),
            console::shell_word(&rules.join(","))
        ),
        _ => "mend the code".into(),
    };
    let (cause, hint, exit) = match refusal.reason {
        RefusalReason::Policy => (format!("policy refused {roots}"), mend, Exit::Failed),
        RefusalReason::Override => {
            (format!("the plan is not the one that was overridden{by}: {roots}"), mend, Exit::Moved)
        }
        _ if is_share => (format!("these plans are not cleared to apply: {roots}"), approve, Exit::Moved),
        _ => (format!("plans moved after the {}{by}: {roots}", refusal.reason), approve, Exit::Moved),
    };
    console::error(&Error::refused(format!("nothing was applied, because {cause}")).with_hint(hint));
    exit
}

/// Copies a run directory to `wave-<number>` inside it, before the next wave's report takes its place.
fn keep_as_wave(out: &Path, number: u32) -> Result<()> {
    let copy = RunDirectory::open(&out.join(format!("wave-{number}")))?;
    copy.copy_from(out, |_| true)?;
    let previous = copy.previous();
    copy.commit(previous)
}
