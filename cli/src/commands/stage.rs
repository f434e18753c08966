//! `stage tf-plan` and `stage tf-drift`, and how every stage ends.

use std::path::Path;

use terragucci_analysis::Query;
use terragucci_core::{Built, render};
use terragucci_model::Report;
use terragucci_model::text::visible;
use terragucci_pipeline::RunMode;
use terragucci_store::keys::{project_key, run_path};

use super::VIEWER;
use crate::args::{OutputArgs, PlanArgs, StageCommand};
use crate::host::Files;
use crate::run_directory::RunDirectory;
use crate::stage::rules::Authority;
use crate::stage::{self, Checkout, Plans, RunContext};
use crate::store::Store;
use crate::{Exit, Result, clock, console};

pub fn run(command: &StageCommand) -> Result<Exit> {
    let ended = match command {
        StageCommand::Plan(args) => plan(args, RunMode::Plan),
        StageCommand::Drift(args) => plan(args, RunMode::Drift),
        StageCommand::Apply(args) => super::apply::run(args),
    };
    ended.or_else(|error| stage::interruption("no report was written").ok_or(error))
}

fn plan(args: &PlanArgs, mode: RunMode) -> Result<Exit> {
    super::report::check_report_url(args.output.report_url.as_deref())?;
    let started = clock::now()?;
    let mut checkout = Checkout::new(&args.repository)?;
    checkout.lock(&args.output.out);
    let mut context = RunContext::new(&args.repository, &checkout, mode)?;
    context.plan_destroys(&checkout);
    if args.no_cost && context.repository.settings.cost.take().is_some_and(|cost| cost.approve_above.is_some()) {
        console::warning("--no-cost leaves out `cost.approve_above`, so a wave may wait although this report says not");
    }
    context.run.started = started;
    let store = open_store(&context, &checkout, &args.output)?;

    let out = RunDirectory::open(&args.output.out)?;
    let mut plans = Plans::new(&context, &checkout)?;
    let mut built = plans.check(&out, |drafts, results| {
        let may_override =
            context.repository.settings.policy.as_ref().is_some_and(|policy| !policy.overriders.is_empty());
        if may_override
            && let Err(error) = Authority::new(&context, &checkout.top, None, None)
                .and_then(|authority| authority.overrides(drafts, results))
        {
            console::warning(&format!("no override is shown, because {}", error.message()));
        }
    })?;
    stage::approvers::add_needs(&mut built.report, &context, &checkout);
    plans.export_trace();
    stage::stop_if_interrupted()?;
    built.report.run.finished = clock::now()?;
    write_run(&mut built, out, &context, &checkout, &args.output, store.as_ref())?;
    drop(checkout);
    if args.json {
        console::print(&built.report.to_json())?
    } else {
        print_summary(&built.report, &args.output.out)?
    }
    let is_stored = upload(store.as_ref(), &built.report, &context, &args.output.out, args.json)?;
    Ok(if is_stored { super::report::exit(&built.report, &[]) } else { Exit::Failed })
}

/// Opens the store, if one is set. Call it before planning, so that a wrong address does not waste a run.
pub fn open_store(context: &RunContext, checkout: &Checkout, args: &OutputArgs) -> Result<Option<Store>> {
    Store::open_if_set(&args.bucket.over(context.repository.settings.reports.clone()), &checkout.top)
}

/// Uploads the run if there is a store. Returns false if that failed, after printing why.
pub fn upload(
    store: Option<&Store>,
    report: &Report,
    context: &RunContext,
    out: &Path,
    is_quiet: bool,
) -> Result<bool> {
    match store.map(|store| super::store::publish(store, out, report, context.forge)) {
        Some(Err(error)) => {
            let again = format!("then run `terragucci upload {}`", console::shell_word(&out.to_string_lossy()));
            let hint = error
                .hint()
                .map_or(again.clone(), |hint| format!("{}; {again}", hint.trim_end_matches(", and run this again")));
            console::error(&error.about("the report was written, but not stored").with_hint(hint));
            Ok(false)
        }
        Some(Ok(link)) if !is_quiet => console::print(&format!("Stored: {}\n", visible(&link))).map(|()| true),
        _ => Ok(true),
    }
}

/// Puts a run's files in place.
pub fn write_run(
    built: &mut Built,
    out: RunDirectory,
    context: &RunContext,
    checkout: &Checkout,
    args: &OutputArgs,
    store: Option<&Store>,
) -> Result<()> {
    let run = &mut built.report.run;
    let served = || store?.served_url(&format!("{}/{}/report.html", project_key(&run.project), run_path(run).ok()?));
    run.report_url = args.report_url.clone().or_else(served);
    render::store_run_files(&built.report, context.forge, &VIEWER, &Files::new(&[], &out, None))?;
    let hides = out.was_empty && args.out.canonicalize().is_ok_and(|out| out.starts_with(&checkout.top));
    let previous = out.previous();
    out.commit(previous)?;
    if hides {
        _ = std::fs::write(args.out.join(".gitignore"), "*\n");
    }
    for warning in &built.warnings {
        console::warning(warning);
    }
    Ok(())
}

pub fn print_summary(report: &Report, out: &Path) -> Result<()> {
    let summary = render::summary(report, &Query::default(), console::style().brief());
    console::print(&format!("{summary}\nReport: {}\n", visible(&out.join("report.html").to_string_lossy())))
}
