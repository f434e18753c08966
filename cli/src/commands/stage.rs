//! `stage tf-plan` and `stage tf-drift`, and how every stage ends.

use std::path::Path;

use terragucci_analysis::Query;
use terragucci_core::{Built, render};
use terragucci_model::text::{counted, visible};
use terragucci_model::{Error, Report};
use terragucci_pipeline::RunMode;
use terragucci_pipeline::shares::Workload;
use terragucci_store::keys::{project_key, run_path};

use super::VIEWER;
use crate::args::{OutputArgs, PlanArgs, ReportingArgs, ReusingArgs, StageCommand};
use crate::host::Files;
use crate::run_directory::{HANDOVER, RunDirectory};
use crate::stage::handover::{Handover, PlanKey, Share};
use crate::stage::rules::Authority;
use crate::stage::{self, Base, Checkout, Plans, Reuse, RunContext};
use crate::store::Store;
use crate::{Exit, Result, clock, conditions, console};

pub fn run(command: &StageCommand) -> Result<Exit> {
    let ended = match command {
        StageCommand::Plan(args) => plan(&args.plan, Some(args)),
        StageCommand::Drift(args) => plan(args, None),
        StageCommand::Apply(args) => super::apply::run(args),
    };
    ended.or_else(|error| stage::interruption("no report was written").ok_or(error))
}

/// Without `reusing`, it is a check for drift.
fn plan(args: &PlanArgs, reusing: Option<&ReusingArgs>) -> Result<Exit> {
    let share = args.share.map(usize::from).zip(args.shares.map(usize::from));
    if let Some((number, count)) = share.filter(|(number, count)| number > count) {
        return Err(Error::usage(format!("there is no share {number} of {count}")).with_hint("count them from 1"));
    }
    let (started, out) = (clock::now()?, &args.reporting.output.out);
    let mut checkout = Checkout::new(&args.repository)?;
    checkout.lock(out);
    let mode = if reusing.is_some() { RunMode::Plan } else { RunMode::Drift };
    let mut context = RunContext::new(&args.repository, &checkout, mode)?;
    context.plan_destroys(&checkout);
    context.run.started = started;
    if let Some((number, count)) = share {
        context.keep_share(number, count);
    }
    let reuse = reusing
        .map(|args| Reuse::new(&context, &checkout, args.reuse.as_deref().map(super::report_folder), args.max_age));
    let reuse = reuse.as_ref();
    if args.count_shares {
        let workload = Workload::new(&context.repository, context.selection.roots.keys())
            .with_times(|root| Some(reuse?.earlier.roots.get(root)?.seconds));
        let count = workload.share_count(context.parallelism, |root| reuse.is_some_and(|it| it.is_likely(root)));
        return console::print(&format!("{count}\n")).map(|()| Exit::Done);
    }
    if let Some((number, count)) = share {
        let mut args = args.repository.clone();
        args.base = context.base.as_ref().map(|base| base.name.clone());
        let share = Share { number, count, head: Base::head_of(&checkout.top), args };
        return plan_share(share, &context, &checkout, reuse, out);
    }
    let reporting = Reporting::prepare(&args.reporting, &mut context, &checkout)?;
    let written = reporting.write(Plans::new(&context, &checkout, reuse)?)?;
    drop(checkout);
    written.publish(&context)
}

/// It prints no error of a root, since that could quote a secret which only another share knows.
fn plan_share(
    share: Share,
    context: &RunContext,
    checkout: &Checkout,
    reuse: Option<&Reuse>,
    out: &Path,
) -> Result<Exit> {
    let (key, file) = (PlanKey::get()?, out.join(share.file_name()));
    std::fs::create_dir_all(out).map_err(|error| console::io_error(out.display(), &error))?;
    let (handover, failed) = stage::plan_share(context, checkout, reuse)?;
    let heading = format!("Share {} of {}: {}", share.number, share.count, counted(handover.roots.len(), "root"));
    Handover { share: Some(share), ..handover }.write(&file, &key)?;
    let failures = if failed > 0 { format!(", of which {failed} failed") } else { String::new() };
    let file = visible(&file.to_string_lossy()).into_owned();
    console::print(&format!("{heading}{failures}. `terragucci merge` reports on {file}\n"))?;
    Ok(if failed > 0 { Exit::Failed } else { Exit::Done })
}

/// Where the report on some plans goes. It is set up first, so that a wrong address does not waste a run.
pub struct Reporting<'a> {
    args: &'a ReportingArgs,
    store: Option<Store>,
    out: RunDirectory,
}

/// A report that is in its folder.
pub struct Written<'a> {
    args: &'a ReportingArgs,
    store: Option<Store>,
    report: Report,
}

impl<'a> Reporting<'a> {
    pub fn prepare(args: &'a ReportingArgs, context: &mut RunContext, checkout: &Checkout) -> Result<Self> {
        super::report::check_report_url(args.output.report_url.as_deref())?;
        if args.no_cost && context.repository.settings.cost.take().is_some_and(|cost| cost.approve_above.is_some()) {
            console::warning(
                "--no-cost leaves out `cost.approve_above`, so a wave may wait although this report says not",
            );
        }
        let store = open_store(context, checkout, &args.output)?;
        Ok(Self { args, store, out: RunDirectory::open(&args.output.out)? })
    }

    pub fn write(self, mut plans: Plans<'_>) -> Result<Written<'a>> {
        let (Self { args, store, out }, context, checkout) = (self, plans.context, plans.checkout);
        let mut built = plans.check(&out, |drafts, results| {
            let may_override =
                context.repository.settings.policy.as_ref().is_some_and(|policy| !policy.overriders.is_empty());
            if may_override
                && let Err(error) = Authority::new(context, &checkout.top, None, None)
                    .and_then(|authority| authority.overrides(drafts, results))
            {
                console::warning(&format!("no override is shown, because {}", error.message()));
            }
        })?;
        stage::approvers::add_needs(&mut built.report, context, checkout);
        plans.export_trace();
        if !context.repository.mode.checks_drift()
            && let Err(error) = PlanKey::get().and_then(|key| plans.handover.write(&out.staged(HANDOVER), &key))
        {
            console::warning(&format!("a later run cannot reuse these plans, because {}", error.message()));
        }
        stage::stop_if_interrupted()?;
        built.report.run.finished = clock::now()?;
        write_run(&mut built, out, context, checkout, &args.output, store.as_ref())?;
        Ok(Written { args, store, report: built.report })
    }
}

impl Written<'_> {
    /// Prints the report, stores it, and gives the exit code.
    pub fn publish(self, context: &RunContext) -> Result<Exit> {
        let Self { args, store, report } = self;
        if args.json {
            console::print(&report.to_json())?
        } else {
            print_summary(&report, &args.output.out)?
        }
        let is_stored = upload(store.as_ref(), &report, context, &args.output.out, args.json)?;
        Ok(if is_stored { conditions::exit(&report, &args.failing.fail_on) } else { Exit::Failed })
    }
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
