//! `stage tf-plan` and `stage tf-drift`, and how every stage ends.

use std::path::Path;

use terragucci_core::{Built, render};
use terragucci_model::schema::Stage;
use terragucci_model::text::visible;
use terragucci_model::{Query, Report};
use terragucci_store::keys::{project_key, run_path};

use super::VIEWER;
use crate::args::{OutputArgs, PlanArgs, StageCommand};
use crate::host::Files;
use crate::run_directory::RunDirectory;
use crate::stage::rules::Authority;
use crate::stage::{self, Plans, Survey, Workplace};
use crate::store::Store;
use crate::{Exit, Result, clock, console};

pub fn run(command: &StageCommand) -> Result<Exit> {
    let ended = match command {
        StageCommand::Plan(args) => plan(args, Stage::Plan),
        StageCommand::Drift(args) => plan(args, Stage::Drift),
        StageCommand::Apply(args) => super::apply::run(args),
    };
    ended.or_else(|error| stage::interruption("no report was written").ok_or(error))
}

fn plan(args: &PlanArgs, kind: Stage) -> Result<Exit> {
    super::report::check_report_url(args.output.report_url.as_deref())?;
    let started = clock::now()?;
    let mut place = Workplace::new(&args.repository)?;
    place.lock(&args.output.out);
    let mut survey = Survey::new(&args.repository, &place, kind)?;
    if args.no_cost && survey.repository.settings.cost.take().is_some_and(|cost| cost.approve_above.is_some()) {
        console::warning("--no-cost leaves out `cost.approve_above`, so a wave may wait although this report says not");
    }
    survey.run.started = started;
    let store = open_store(&survey, &place, &args.output)?;

    let out = RunDirectory::open(&args.output.out)?;
    let mut plans = Plans::new(&survey, &place)?;
    let mut built = plans.check(&out, |roots, findings| {
        let may_override =
            survey.repository.settings.policy.as_ref().is_some_and(|policy| !policy.overriders.is_empty());
        if may_override && let Err(error) = Authority::new(&survey, &place.top, None, None).overrides(roots, findings) {
            console::warning(&format!("no override is shown, because {}", error.message()));
        }
    })?;
    plans.export_trace();
    stage::stop_if_interrupted()?;
    built.report.run.finished = clock::now()?;
    write_run(&mut built, out, &survey, &place, &args.output, store.as_ref())?;
    drop(place);
    match args.json {
        true => console::print(&built.report.to_json())?,
        false => print_summary(&built.report, &args.output.out)?,
    }
    let is_stored = upload(store.as_ref(), &built.report, &survey, &args.output.out, args.json)?;
    Ok(if is_stored { super::report::exit(&built.report, &[]) } else { Exit::Failed })
}

/// Before anything is planned, so that a wrong address costs no run.
pub fn open_store(survey: &Survey, place: &Workplace, args: &OutputArgs) -> Result<Option<Store>> {
    Store::open_if_set(&args.bucket.over(survey.repository.settings.reports.clone()), &place.top)
}

/// Whether all went well. If not, it has said why.
pub fn upload(store: Option<&Store>, report: &Report, survey: &Survey, out: &Path, is_quiet: bool) -> Result<bool> {
    match store.map(|store| super::store::publish(store, out, report, survey.forge)) {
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
    survey: &Survey,
    place: &Workplace,
    args: &OutputArgs,
    store: Option<&Store>,
) -> Result<()> {
    let run = &mut built.report.run;
    let served = || store?.served_url(&format!("{}/{}/report.html", project_key(&run.project), run_path(run).ok()?));
    run.report_url = args.report_url.clone().or_else(served);
    render::store_run_files(&built.report, survey.forge, &VIEWER, &Files::new(&[], &out, None))?;
    let hides = out.was_empty() && args.out.canonicalize().is_ok_and(|out| out.starts_with(&place.top));
    let previous = out.previous();
    out.commit(previous)?;
    if hides {
        _ = std::fs::write(args.out.join(".gitignore"), "*\n");
    }
    built.warnings.iter().for_each(|warning| console::warning(warning));
    Ok(())
}

pub fn print_summary(report: &Report, out: &Path) -> Result<()> {
    let summary = render::summary(report, &Query::default(), console::style().brief());
    console::print(&format!("{summary}\nReport: {}\n", visible(&out.join("report.html").to_string_lossy())))
}
