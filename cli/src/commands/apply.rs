//! `stage tf-apply`.

use std::path::{Path, PathBuf};

use terragucci_analysis::Query;
use terragucci_core::{Gates, render};
use terragucci_model::Error;
use terragucci_model::schema::{Root, Run, Wave, WaveState};
use terragucci_model::text::{counted, listed, visible};
use terragucci_pipeline::gate::{Decided, Shown, Wanted, share_of};
use terragucci_pipeline::ledger::GateName;
use terragucci_pipeline::{Globs, RunMode};
use terragucci_store::{Document, JobTimes, RunView, job_view};

use super::apply_verdict::{after_apply, exit, print_what_moved};
use super::stage::{open_store, print_summary, upload, write_run};
use crate::args::ApplyArgs;
use crate::run_directory::RunDirectory;
use crate::stage::apply::{Announce, Ended, Task, WavePart, apply_wave, report_back, report_stop};
use crate::stage::{self, Checkout, Plans, RunContext};
use crate::store::Store;
use crate::{Exit, Result, clock, console, host, settings};

pub fn run(args: &ApplyArgs) -> Result<Exit> {
    super::report::check_report_url(args.output.report_url.as_deref())?;
    let mut checkout = Checkout::new(&args.repository)?;
    checkout.lock(&args.output.out);
    let mut context = RunContext::new(&args.repository, &checkout, RunMode::Apply).inspect_err(report_stop)?;
    if let Some(gate) = args.gate {
        context.repository.settings.ask_for_gate(gate);
        if Gates::from(gate)
            .is_looser_than(&context.repository.settings.config.gate, context.repository.graph.roots.keys())
        {
            console::warning("--gate does not count, because the config asks for a stricter one");
        }
    }
    context.plan_destroys(&checkout);
    let mut waves = Vec::new();
    let ended = run_waves(args, &mut context, &mut checkout, &mut waves);
    if stage::stop_if_interrupted().is_ok() {
        // Roots that wait for others are no error of the job, and are told as that.
        let error = ended.as_ref().err().filter(|_| context.left_waiting().is_empty());
        report_back(&context, &checkout, &waves, error);
        if let Err(error) = store_due_roots(args, &context, &checkout) {
            console::warning(&format!("the store was not told which roots are due: {}", error.message()));
        }
    }
    ended
}

/// A job whose wave had nothing due stores no report, but later waves may have roots that are.
fn store_due_roots(args: &ApplyArgs, context: &RunContext, checkout: &Checkout) -> Result<()> {
    let Some(store) = open_store(context, checkout, &args.output)? else { return Ok(()) };
    context.due_now().map_or(Ok(()), |due| store.set_due(&context.run.project, &due))
}

/// Adds each wave that had something due to `waves`.
fn run_waves(
    args: &ApplyArgs,
    context: &mut RunContext,
    checkout: &mut Checkout,
    waves: &mut Vec<Ended>,
) -> Result<Exit> {
    let first = args.wave;
    let last = context.last_wave();
    if first > last {
        console::print(&format!("There is no wave {first}: the repository has {}.\n", counted(last as usize, "wave")))?;
        return Ok(Exit::Done);
    }
    let reviewed = reviewed(&args.reviewed)?;
    let (last, mut exit, mut reported) =
        (if args.rest { last.min(args.up_to.unwrap_or(last)) } else { first }, Exit::Done, None);
    for wave in first..=last {
        if wave > first {
            checkout.renew_scratch()?;
        }
        let Some(part) = select(args, context, wave)? else { return Ok(Exit::Failed) };
        let waiting = context.left_waiting();
        context.turn.stopped.extend(waiting.iter().cloned());
        let is_idle = context.selection.roots.is_empty();
        let own = if is_idle && !waiting.is_empty() {
            Exit::Done
        } else if is_idle && args.shares.is_none() {
            // A script that reads the report must not find that of an earlier job.
            let out = (wave == last && reported.is_none()).then_some(&*args.output.out);
            pass_idle_wave(args, context, checkout, wave, out)?
        } else {
            if let Some(earlier) = reported.replace(wave) {
                keep_as_wave(&args.output.out, earlier)?;
            }
            run_wave(args, context, checkout, wave, part, reviewed.as_ref(), waves)?
        };
        if !matches!(own, Exit::Done | Exit::Failed | Exit::Look | Exit::Moved) {
            return Ok(own);
        }
        if exit == Exit::Done || own == Exit::Failed {
            exit = own;
        }
        if !waiting.is_empty() {
            let error = out_of_turn(&waiting, context, wave);
            if exit == Exit::Done && wave == last {
                return Err(error);
            }
            console::warning(&error.to_string());
            exit = if exit == Exit::Done { Exit::Usage } else { exit };
        }
    }
    Ok(exit)
}

fn reviewed(paths: &[PathBuf]) -> Result<Option<Shown>> {
    let mut all = None::<Shown>;
    for path in paths {
        let report = super::read_report(path)?;
        super::require_plan(&report, path)?;
        all.get_or_insert_default().add(Shown::of(&report));
    }
    Ok(all)
}

fn out_of_turn(roots: &[String], context: &RunContext, wave: u32) -> Error {
    let awaited = &context.turn.awaited;
    let first = awaited.iter().map(|root| context.repository.graph.roots[root].wave).min().unwrap_or(1);
    Error::refused(format!("wave {wave} leaves out {}, which must follow {}", listed(roots.iter(), 10), listed(awaited.iter(), 10)))
        .with_hint(format!(
            "apply wave {first} first. For an urgent fix, `terragucci stage tf-apply --wave {wave} --root {}` asks an approver to let it go ahead",
            if let [only] = roots { console::shell_word(only) } else { "ROOT".into() }
        ))
}

/// A wave with nothing due prints and stores nothing. It may still complete the commit, and close a request.
fn pass_idle_wave(
    args: &ApplyArgs,
    context: &mut RunContext,
    checkout: &Checkout,
    wave: u32,
    out: Option<&Path>,
) -> Result<Exit> {
    context.run.started = clock::now()?;
    let directory = RunDirectory::open(out.unwrap_or(&checkout.folder("report")))?;
    let task = task(args, context, wave, WavePart::Whole, &|_, _, _| Ok(()));
    let mut ended = apply_wave(context, checkout, &directory, &task)?;
    if out.is_some() {
        write_wave(&mut ended, directory, args, context, checkout, None, None)?;
        console::print("No root is due.\n")?;
    }
    ended.error.map_or(Ok(Exit::Done), Err)
}

fn task<'a>(args: &ApplyArgs, context: &RunContext, number: u32, part: WavePart, announce: Announce<'a>) -> Task<'a> {
    let title = format!("wave {number} of {}", context.last_wave());
    let name = context.scope.gate(GateName::wave(number));
    let shares_gate = !args.repository.root.is_empty() || !context.left_waiting().is_empty();
    let only = if args.all { vec!["**".into()] } else { args.repository.root.clone() };
    Task {
        number,
        name,
        title,
        part,
        only,
        mode: args.approval,
        announce,
        shares_gate,
        reviewed: None,
        fail_on: args.failing.fail_on.clone(),
    }
}

fn write_wave(
    ended: &mut Ended,
    out: RunDirectory,
    args: &ApplyArgs,
    context: &RunContext,
    checkout: &Checkout,
    shares: Option<u32>,
    store: Option<&Store>,
) -> Result<()> {
    let Ended { built, times, .. } = ended;
    built.report.run.finished = clock::now()?;
    let view = |wave| {
        RunView { due: context.due_now(), ..job_view(&context.repository, &built.report.run, wave, shares, times) }
            .to_json()
    };
    let views = String::from_iter(built.report.waves.iter().map(view));
    out.write("wave.json", &mut |part| part(&views))?;
    write_run(built, out, context, checkout, &args.output, store)
}

fn decision_file(args: &ApplyArgs, wave: u32) -> PathBuf {
    args.decided.clone().unwrap_or_else(|| PathBuf::from(format!("terragucci-wave/wave-{wave}.json")))
}

/// Selects the roots that this job takes of a wave. Returns its part, and into how many shares the wave is split.
fn select(args: &ApplyArgs, context: &mut RunContext, wave: u32) -> Result<Option<(WavePart, u32)>> {
    let file = &decision_file(args, wave);
    if args.shares.is_some() && args.share.is_none() {
        // An earlier run's decision must not outlast a wave that now waits.
        _ = std::fs::remove_file(file);
    }
    let asked =
        args.shares.map(|shares| shares.map_or(context.repository.settings.jobs.unwrap_or(1) as u32, u32::from));
    let shares_of = |context: &RunContext| asked.unwrap_or(1).min(context.selection.roots.len() as u32).max(1);
    let Some(share) = args.share.map(u32::from) else {
        let wanted = match &args.repository.root[..] {
            [] if args.all => Wanted::All,
            [] => Wanted::Due,
            globs => Wanted::Matching(Globs::new(globs)),
        };
        context.select_wave(wave, &wanted)?;
        return Ok(Some((if asked.is_some() { WavePart::Decide } else { WavePart::Whole }, shares_of(context))));
    };
    if Some(share) > asked {
        return Err(Error::usage("--share is greater than --shares"));
    }
    let decided = host::read_file(file).and_then(Decided::parse).map_err(|error| {
        error.about(file.display()).with_hint("run the wave with --shares alone first, and hand on its file")
    })?;
    // The other shares change the record as they finish, so only the decision says which roots the wave had.
    context.select_wave(wave, &Wanted::All)?;
    context.selection.roots.retain(|root, _| decided.has_root(root));
    let shares = shares_of(context);
    if (decided.wave, decided.shares, &decided.commit) != (wave, shares, &context.run.commit) {
        let what =
            format!("wave {} of {} in {}", decided.wave, decided.commit, counted(decided.shares as usize, "share"));
        console::error(&Error::usage(format!("it decides {what}, which is not this job's")).about(file.display()));
        return Ok(None);
    }
    let mut positions = 0..;
    context.selection.roots.retain(|_, _| positions.next().map(|at| share_of(at, shares)) == Some(share));
    context.apart.retain(|root| context.selection.roots.contains_key(root));
    Ok(Some((WavePart::Share(share, Box::new(decided)), shares)))
}

fn run_wave(
    args: &ApplyArgs,
    context: &mut RunContext,
    checkout: &Checkout,
    wave: u32,
    (part, shares): (WavePart, u32),
    reviewed: Option<&Shown>,
    waves: &mut Vec<Ended>,
) -> Result<Exit> {
    let file = decision_file(args, wave);
    if context.selection.roots.is_empty() && matches!(part, WavePart::Share(..)) {
        console::print(&format!("Wave {wave} has no root for this share.\n"))?;
        return Ok(Exit::Done);
    }

    context.run.started = clock::now()?;
    let out = RunDirectory::open(&args.output.out)?;
    let store = open_store(context, checkout, &args.output)?;
    let count = (!matches!(part, WavePart::Whole)).then_some(shares);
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
    let task = Task { reviewed, ..task(args, context, wave, part, &announce) };
    let mut ended = apply_wave(context, checkout, &out, &task)?;
    let written = write_wave(&mut ended, out, args, context, checkout, count, store.as_ref());
    waves.push(ended);
    let ended = &waves[waves.len() - 1];
    let report = &ended.built.report;
    if let Err(error) = written {
        console::print(&render::summary(report, &Query::default(), console::style().brief()))?;
        return after_apply(ended, "its report could not be written", error);
    }
    print_summary(report, &args.output.out)?;
    if let Some(halted) = &ended.halted {
        console::error(halted);
        context.turn.stopped.extend(report.roots.iter().map(|root| root.path.clone()));
        return Ok(Exit::Look);
    }
    // The shares store their reports, and the job that decided for them does not.
    let has_decided = report.waves.iter().any(|wave| wave.state == Some(WaveState::Applying));
    let is_stored = upload(store.as_ref().filter(|_| !has_decided), report, context, &args.output.out, false)?;
    if let Some(error) = &ended.error {
        return after_apply(ended, "that could not all be written down", error.clone());
    }
    print_what_moved(ended)?;
    let Some(wave) = report.waves.first() else { return Ok(Exit::Failed) };
    if has_decided {
        show(&report.run, wave, &ended.times);
        let binding = |roots: &[&Root]| settings::digests().binding(roots, None, &ended.built.secret_digests);
        let decided =
            Decided::new(wave, &report.roots, ended.approval_context.clone(), shares, &report.run.commit, &binding);
        write_decision(&decided, &file, args.decided.is_none())?;

        console::print(&format!("Decided for {}: {}\n", counted(shares as usize, "share"), file.display()))?;
    }
    let exit = exit(ended, wave, &format!("wave-{}", wave.number), matches!(task.part, WavePart::Share(..)));
    let exit = if exit == Exit::Done && !is_stored { Exit::Failed } else { exit };
    let stopped =
        report.roots.iter().filter(|root| root.is_failed() || (root.would_act() && root.applied_changes.is_none()));
    context.turn.stopped.extend(stopped.map(|root| root.path.clone()));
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

/// Copies a run directory to `wave-<number>` inside it, before the next wave's report takes its place.
fn keep_as_wave(out: &Path, number: u32) -> Result<()> {
    let folder = out.join(format!("wave-{number}"));
    let copy = RunDirectory::open(&folder)?;
    copy.copy_from(out, |_| true)?;
    let previous = copy.previous();
    copy.commit(previous)?;
    console::print(&format!("Kept in: {}\n\n", visible(&folder.to_string_lossy())))
}
