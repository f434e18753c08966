//! `stage tf-apply`.

use std::path::{Path, PathBuf};

use terragucci_analysis::Query;
use terragucci_core::{Gates, render};
use terragucci_model::Error;
use terragucci_model::schema::{RefusalReason, Root, Run, Wave, WaveState};
use terragucci_model::text::{counted, listed, visible};
use terragucci_pipeline::gate::{Decided, Wanted, share_of};
use terragucci_pipeline::ledger::GateName;
use terragucci_pipeline::{Globs, RunMode};
use terragucci_store::{Document, JobTimes, job_view};
use terragucci_view::compare;

use super::stage::{open_store, print_summary, upload, write_run};
use crate::args::ApplyArgs;
use crate::run_directory::RunDirectory;
use crate::stage::apply::{Ended, Task, WavePart, apply_wave};
use crate::stage::{self, Checkout, Plans, RunContext};
use crate::{Exit, Result, clock, console, host, settings};

pub fn run(args: &ApplyArgs) -> Result<Exit> {
    super::report::check_report_url(args.output.report_url.as_deref())?;
    let mut checkout = Checkout::new(&args.repository)?;
    checkout.lock(&args.output.out);
    let mut context = RunContext::new(&args.repository, &checkout, RunMode::Apply)?;
    if let Some(gate) = args.gate {
        context.repository.settings.ask_for_gate(gate);
        if Gates::from(gate)
            .is_looser_than(&context.repository.settings.config.gate, context.repository.graph.roots.keys())
        {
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

/// Selects the roots that this job takes of a wave. Returns its part, and into how many shares the wave is split.
fn select(args: &ApplyArgs, context: &mut RunContext, wave: u32, file: &Path) -> Result<Option<(WavePart, u32)>> {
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

fn run_wave(args: &ApplyArgs, context: &mut RunContext, checkout: &Checkout, wave: u32) -> Result<Exit> {
    let file = args.decided.clone().unwrap_or_else(|| PathBuf::from(format!("terragucci-wave/wave-{wave}.json")));
    if args.shares.is_some() && args.share.is_none() {
        // An earlier run's decision must not outlast a wave that now waits.
        _ = std::fs::remove_file(&file);
    }
    let Some((part, shares)) = select(args, context, wave, &file)? else { return Ok(Exit::Failed) };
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
    let title = format!("wave {wave} of {}", context.last_wave());
    let name = context.scope.gate(GateName::wave(wave));
    let shares_gate = !args.repository.root.is_empty();
    let task = Task { number: wave, name, title, part, mode: args.approval, announce: &announce, shares_gate };
    let mut ended = apply_wave(context, checkout, &out, &task)?;
    let Ended { built, times, .. } = &mut ended;
    built.report.run.finished = clock::now()?;
    let own_view =
        built.report.waves.iter().map(|wave| view(&built.report.run, wave, times).to_json()).collect::<String>();
    let written = out.write("wave.json", &mut |part| part(&own_view));
    let written = written.and_then(|()| write_run(built, out, context, checkout, &args.output, store.as_ref()));
    let report = &ended.built.report;
    if let Err(error) = written {
        console::print(&render::summary(report, &Query::default(), console::style().brief()))?;
        return after_apply(&ended, "its report could not be written", error);
    }
    print_summary(report, &args.output.out)?;
    // The shares store their reports, and the job that decided for them does not.
    let has_decided = report.waves.iter().any(|wave| wave.state == Some(WaveState::Applying));
    let is_stored = upload(store.as_ref().filter(|_| !has_decided), report, context, &args.output.out, false)?;
    if let Some(error) = &ended.error {
        return after_apply(&ended, "that could not all be written down", error.clone());
    }
    print_what_moved(&ended)?;
    let Some(wave) = report.waves.first() else { return Ok(Exit::Failed) };
    if has_decided {
        show(&report.run, wave, &ended.times);
        let binding = |roots: &[&Root]| settings::digests().binding(roots, None, &ended.built.secret_digests);
        let decided =
            Decided::new(wave, &report.roots, ended.approval_context.clone(), shares, &report.run.commit, &binding);
        write_decision(&decided, &file, args.decided.is_none())?;

        console::print(&format!("Decided for {}: {}\n", counted(shares as usize, "share"), file.display()))?;
    }
    let exit = exit(&ended, wave, &format!("wave-{}", wave.number), matches!(task.part, WavePart::Share(..)));
    let exit = if exit == Exit::Done && !is_stored { Exit::Failed } else { exit };
    Ok(stage::interruption("the report says how far the apply got").unwrap_or(exit))
}

/// Ends a job in which `error` came up. If the wave has applied, that is the first thing that a person must know.
fn after_apply(ended: &Ended, fault: &str, error: Error) -> Result<Exit> {
    let Some(wave) = ended.built.report.waves.first().filter(|_| ended.times.applying.is_some()) else {
        return Err(error);
    };
    let extent = if wave.state == Some(WaveState::Applied) { "was applied" } else { "was applied in part" };
    console::error(&error.about(format!("wave {} {extent}, but {fault}", wave.number)));
    Ok(Exit::Failed)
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
pub fn exit(ended: &Ended, wave: &Wave, gate: &str, is_share: bool) -> Exit {
    let report = &ended.built.report;
    let approve = if is_share {
        "run the job that decides the wave again".into()
    } else {
        format!("`terragucci approve {gate} {}`, and run this job again", wave.approve_flags().unwrap_or_default())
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
            "mend the code, or `terragucci override {} --rule {} --request {} --reason …`",
            console::shell_word(root),
            console::shell_word(&rules.join(",")),
            ended.denials.get(root).map_or("", String::as_str)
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
