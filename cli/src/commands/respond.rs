//! `respond description`.

use std::path::Path;
use std::time::Duration;

use terragucci_core::{ForgeKind, render};
use terragucci_model::schema::Intent;
use terragucci_model::text::visible;
use terragucci_model::{Error, Report};
use terragucci_pipeline::intent::{Question, intent_json};
use terragucci_pipeline::settings::{Decide, Settings};

use super::VIEWER;
use crate::args::{DescriptionArgs, ModeArg};
use crate::environment::variable;
use crate::forge::{self, CiEnvironment, PullRequestText};
use crate::host::Files;
use crate::judging::named_base;
use crate::run_directory::{self, RunDirectory};
use crate::settings::load_settings;
use crate::stage::{Base, find_top, settings_at};
use crate::store::Store;
use crate::{Exit, Result, console, http};

pub fn description(args: &DescriptionArgs) -> Result<Exit> {
    let folder = super::report_folder(&args.report);
    let mut report = super::read_report(&folder.join("report.json"))?;
    super::require_plan(&report, &args.report)?;
    let (top, config) = find_top(args.config.as_deref())?;
    let own = load_settings(config.as_deref(), &report.run.project)?;
    // A change must not choose the service, nor the variable that is sent to it.
    let judging = match named_base(args.base.clone()) {
        None => own.clone(),
        Some(name) => {
            settings_at(&Base::new(name, &top), &top, config.as_deref(), &report.run.project).unwrap_or_else(|error| {
                console::warning(&format!("no service is asked, because {}", error.message()));
                Settings::default()
            })
        }
    };
    if judging.no_description_check {
        return console::print("Nothing was checked: `respond.description` is off.\n").map(|()| Exit::Done);
    }
    let forge = CiEnvironment::get().forge(own.config.forge);
    let Some(text) = text_of_request(args, &report, forge) else {
        return console::print("Nothing was checked: there is no title and no description.\n").map(|()| Exit::Done);
    };
    let question = Question::new(&report, &text.title, &text.description);
    if let Some(decide) = &judging.decide {
        decide.check()?;
    }
    let intent = judging
        .decide
        .as_ref()
        .map_or_else(|| question.by_rule(), |it| question.by_service(it, ask(it, &question.request(it))));
    console::print(&summary(&intent))?;
    if args.mode == ModeArg::DryRun {
        return console::print("Nothing was written; `--mode apply` adds this to the report.\n").map(|()| Exit::Done);
    }
    let json = intent_json(&intent);
    report.intent = Some(intent);
    rewrite(folder, &report, &json, forge)?;
    let store = Store::open_if_set(&args.bucket.over(own.reports), &top).transpose();
    if let Some(Err(error)) = store.map(|store| super::store::publish(&store?, folder, &report, forge)) {
        console::warning(&format!(
            "the stored report lacks the check, until `terragucci upload` brings it: {}",
            error.message()
        ));
    }
    Ok(Exit::Done)
}

/// From the flags, else from the CI, else from the forge's API. `None` if both parts are blank.
fn text_of_request(args: &DescriptionArgs, report: &Report, forge: ForgeKind) -> Option<PullRequestText> {
    let from_api = || {
        let number = variable("TG_PR").or(report.run.pull_request.clone())?.parse().ok()?;
        let request = forge::connect(forge).and_then(|client| client.pull_request(number));
        let request = request.inspect_err(|error| console::warning(error.message())).ok()?;
        PullRequestText::new(Some(request.title), Some(request.description))
    };
    let from_flags = PullRequestText::new(args.title.clone(), args.description.clone());
    let text = match from_flags.or_else(|| CiEnvironment::get().pull_request_text()) {
        Some(text) if text.is_truncated => from_api().unwrap_or(text),
        Some(text) => text,
        None => from_api()?,
    };
    Some(text).filter(|text| !text.title.trim().is_empty() || !text.description.trim().is_empty())
}

/// The error goes into the report, so it holds neither the address nor the answer.
fn ask(decide: &Decide, body: &str) -> Result<String> {
    let mut request = http::api_client(&decide.url, Duration::from_secs(30))
        .post(format!("{}/v1/systemone", decide.url.trim_end_matches('/')));
    if let Some(name) = &decide.token_env {
        request = request.header(
            "authorization",
            format!("Bearer {}", variable(name).ok_or_else(|| Error::usage(format!("{name} is not set")))?.trim()),
        );
    }
    let mut response =
        request.content_type("application/json").send(body).map_err(|_| Error::io("it did not answer"))?;
    if !response.status().is_success() {
        return Err(Error::io(format!("it answered with {}", response.status().as_u16())));
    }
    response.body_mut().read_to_string().map_err(|_| Error::io("its answer broke off"))
}

fn summary(intent: &Intent) -> String {
    let missing = intent.unmentioned.iter().map(|entry| format!("  not mentioned: {}\n", visible(entry)));
    let verdict = if intent.flagged { "Flagged" } else { "Not flagged" };
    format!("{verdict}; {}.\n{}", visible(&intent.decision), String::from_iter(missing))
}

/// The report, its page and its note change together, or not at all.
fn rewrite(folder: &Path, report: &Report, intent_json: &str, forge: ForgeKind) -> Result<()> {
    let note = std::fs::read_to_string(folder.join("note.md")).unwrap_or_default();
    let out = RunDirectory::open(folder)?;
    out.copy_from(folder, |name| name.starts_with("roots/"))?;
    out.write("intent.json", &mut |part| part(intent_json))?;
    render::store_run_files(report, forge, &VIEWER, &Files::new(&[], &out, None))?;
    let previous = out.previous();
    out.commit(previous)?;
    // An upload gave the note its link, which the report does not hold.
    let link = terragucci_view::note::link_in_note(&note).filter(|_| report.run.report_url.is_none());
    link.map_or(Ok(()), |link| {
        run_directory::replace_file(&folder.join("note.md"), &render::note_with_marker(report, "", Some(link), forge))
    })
}
