//! `report`: one report from plans that already exist.

use std::path::Path;

use terragucci_core::config::Config;
use terragucci_core::{Options, build, expected_roots, render};
use terragucci_model::Error;
use terragucci_model::schema::{Run, Stage};
use terragucci_model::text::{safe_url, visible};

use super::VIEWER;
use crate::args::{ReadingArgs, ReportArgs, StageArg};
use crate::forge::CiEnvironment;
use crate::host::{Files, read_file};
use crate::judging::{hiding_as, named_base};
use crate::run_directory::RunDirectory;
#[cfg(unix)]
use crate::stage::config_at;
use crate::{Exit, Result, clock, conditions, console, discover, facts, settings};

pub fn run(args: &ReportArgs) -> Result<Exit> {
    check_report_url(args.report_url.as_deref())?;
    RunDirectory::recover(&args.out)?;
    let options = || options(&args.reading).map(|options| with_facts(options, args));
    let (options, found) = rayon::join(options, || discover::discover(&args.inputs, None));
    let (mut options, found) = (options?, found?);
    options.run.report_url.clone_from(&args.report_url);
    let forge = CiEnvironment::get().forge(options.config.forge);

    let out = RunDirectory::open(&args.out)?;
    let host = Files::new(&found.sources, &out, options.config.binary.clone());
    // The previous report may be large, so it is read and let go before this one takes up memory.
    let mut built = rayon::join(|| _ = out.stored_before(), || build(&found.inputs, options, &host)).1?;
    // The times of a report on hosts are those of their runs.
    if built.report.format().has_plans() {
        built.report.run.finished = clock::now()?;
    }
    let report = &built.report;
    let (outline, previous) = rayon::join(|| render::store_run_files(report, forge, &VIEWER, &host), || out.previous());
    let summary = terragucci_view::terminal::text(&outline?, console::style().brief());
    out.commit(previous)?;

    for warning in &built.warnings {
        console::warning(warning);
    }
    let page = args.out.join("report.html");
    console::print(&format!("{summary}\nReport: {}\n", visible(&page.to_string_lossy())))?;
    if args.open {
        open_page(&page);
    }
    let exit = conditions::exit(report, &args.failing.fail_on);
    super::abandon(built);
    Ok(exit)
}

/// Says which commit of which project the run is of. Asking git takes as long as judging a small plan.
fn with_facts(mut options: Options, args: &ReportArgs) -> Options {
    let forge = CiEnvironment::get().forge(options.config.forge);
    let facts = facts::run(forge, args.project.as_deref(), args.reading.commit.as_deref());
    options.run = Run { started: options.run.started, stage: options.run.stage, ..facts };
    options
}

pub(super) fn options(args: &ReadingArgs) -> Result<Options> {
    let mut options = Options::default();
    let started = clock::now()?;
    options.config = settings::load_config(args.config.as_deref())?;
    judge_by_base(&mut options.config, args.config.as_deref())?;
    options.config.redact.show_unmarked |= args.show_unmarked;
    options.secrets = settings::secrets(&mut options.config, &crate::environment::variables());
    options.digests = settings::digests_or_warn();
    if let Some(path) = &args.expect {
        options.expected = read_file(path).and_then(expected_roots).map_err(|error| error.about(path.display()))?;
        if options.expected.is_empty() {
            console::warning(&format!("{} lists no root, so none is expected", path.display()));
        }
    }
    options.commit.clone_from(&args.commit);
    options.since = args.since.as_ref().map(|when| clock::since(when, &started)).transpose()?;
    options.run.started = started;
    options.run.stage = match args.stage {
        StageArg::TfPlan => Stage::Plan,
        StageArg::TfDrift => Stage::Drift,
    };
    Ok(options)
}

/// In the job of a pull request, the base says what stays hidden, as it does in a stage.
fn judge_by_base(config: &mut Config, given: Option<&Path>) -> Result<()> {
    let Some(name) = named_base(None) else { return Ok(()) };
    let (earlier, when) = match config_at(&name, given)? {
        None => return Ok(()),
        Some(Ok(earlier)) => (earlier, "counts once it is merged".into()),
        Some(Err(_)) => (hiding_as(config), format!("uncovers nothing until the config at {name} can be read")),
    };
    for key in config.judge_by(earlier) {
        console::warning(&format!("`{key}` in the config {when}"));
    }
    Ok(())
}

#[cfg(not(unix))]
fn config_at(_name: &str, _given: Option<&Path>) -> Result<Option<Result<Config>>> {
    Ok(Some(Err(Error::io("git is run only on Linux and macOS"))))
}

pub fn check_report_url(url: Option<&str>) -> Result<()> {
    if url.is_some_and(|url| safe_url(url).is_none()) {
        return Err(
            Error::usage("--report-url is not a link").with_hint("give an http or https address without spaces")
        );
    }
    Ok(())
}

fn open_page(page: &Path) {
    if let Err(error) = std::path::absolute(page).and_then(open::that_detached) {
        console::warning(&format!(
            "no browser could be started ({}); open the page yourself",
            console::io_cause(&error).message()
        ));
    }
}
