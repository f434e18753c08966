//! The optional sections of a report. Each is shown when the report has it.

mod blast;
mod cost;
pub mod openvox;
pub mod policy;
pub mod timings;
mod waves;

use terragucci_model::schema::{Report, Root, StepStatus, Versioning};
use terragucci_model::text::counted;
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Cell, Fold, facts, span, table};

struct Part {
    id: &'static str,
    title: &'static str,
    /// A few words for its heading; `None` when the report does not have it.
    summary: fn(&Report) -> Option<String>,
    view: fn(&Model) -> Html,
}

/// "3 tips", or `None` for a count of zero.
fn some(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| counted(count, noun))
}

const PARTS: [Part; 15] = [
    Part {
        id: "events",
        title: "Events by class",
        summary: |report| some(report.openvox.as_ref()?.events.len(), "kind"),
        view: openvox::events,
    },
    Part {
        id: "time",
        title: "Where the time went",
        summary: |report| some(report.openvox.as_ref()?.times.len(), "metric"),
        view: openvox::times,
    },
    Part { id: "holes", title: "Could not be read", summary: |report| some(report.holes.len(), "hole"), view: holes },
    Part {
        id: "waves",
        title: "Waves and gates",
        summary: |report| some(report.waves.len(), "wave"),
        view: waves::view,
    },
    Part { id: "policy", title: "Policy", summary: policy::summary, view: policy::view },
    Part {
        id: "intent",
        title: "Description check",
        summary: |report| Some(report.intent.as_ref()?.decision.clone()),
        view: intent,
    },
    Part { id: "cost", title: "Cost", summary: cost::summary, view: cost::view },
    Part { id: "blast", title: "Blast radius", summary: blast::summary, view: blast::view },
    Part { id: "deferred", title: "Deferred", summary: |report| some(report.deferred.len(), "unit"), view: deferred },
    Part {
        id: "mock-reads",
        title: "Mock reads",
        summary: |report| some(report.mock_reads.len(), "read"),
        view: mock_reads,
    },
    Part {
        id: "steps",
        title: "Steps",
        summary: |report| some(report.roots.iter().map(|root| root.steps.len()).sum(), "step"),
        view: |model| steps(model, &model.report().roots),
    },
    Part {
        id: "states",
        title: "State versions",
        summary: |report| some(report.roots.iter().filter(|root| root.state.is_some()).count(), "state"),
        view: |model| state(model, &model.report().roots),
    },
    Part { id: "timings", title: "Timings", summary: timings::summary, view: timings::view },
    Part { id: "tips", title: "Tips", summary: |report| some(report.tips.as_ref()?.len(), "tip"), view: tips },
    Part {
        id: "run",
        title: "This run",
        summary: |report| Some(format!("{} hidden", counted(report.redaction.values as usize, "value"))),
        view: run,
    },
];

pub fn details(model: &Model) -> Html {
    let folds = PARTS.iter().enumerate().filter_map(|(at, part)| {
        let head = html! { <>{span("name", part.title)}{span("muted", &(part.summary)(model.report())?)}</> };
        let is_routine = part.id == "run" || (part.id == "waves" && waves::is_routine(model.report()));
        Some(html! { <Fold id={part.id} starts_open={!is_routine} {head}><PartView model={model.clone()} {at} /></Fold> })
    });
    html! { <section id="details"><h2>{"Details"}</h2>{for folds}</section> }
}

#[derive(Properties, PartialEq)]
struct PartProps {
    model: Model,
    at: usize,
}

#[component]
fn PartView(&PartProps { ref model, at }: &PartProps) -> Html {
    (PARTS[at].view)(model)
}

fn holes(model: &Model) -> Html {
    let rows = model.report().holes.iter().map(|hole| {
        vec![Cell::Unit(hole.root.clone()), Cell::Code(hole.address.clone()), Cell::Text(hole.reason.clone())]
    });
    table(model, "Holes", &[model.words.root_title, "Address", "Why"], rows.collect())
}

fn intent(model: &Model) -> Html {
    let Some(intent) = &model.report().intent else { return Html::default() };
    let percent = |share: Option<f64>| Cell::text(share.map(|share| format!("{}%", (share * 100.0).round() as i64)));
    let flag = if intent.flagged {
        Cell::Badge("destroy", "flagged".into())
    } else {
        Cell::Badge("note", "not flagged".into())
    };
    let rows = vec![
        ("Result", Cell::Several(vec![flag, Cell::Text(intent.status.clone())])),
        ("Not mentioned", Cell::lines(&intent.unmentioned)),
        ("Probability", percent(intent.probability)),
        ("Threshold", percent(intent.threshold)),
        ("Model", Cell::code(intent.model.as_ref())),
        ("State digest", Cell::Digest(intent.state_digest.clone())),
    ];
    facts(model, rows)
}

fn deferred(model: &Model) -> Html {
    let rows = model.report().deferred.iter().map(|unit| {
        let previewed = Cell::Text(if unit.previewed { "yes" } else { "no" }.into());
        vec![Cell::Unit(unit.unit.clone()), Cell::Units(unit.after.clone()), Cell::Text(unit.why.clone()), previewed]
    });
    table(model, "Planned once others have applied", &["Unit", "Waits for", "Why", "Previewed"], rows.collect())
}

fn mock_reads(model: &Model) -> Html {
    let rows = model.report().mock_reads.iter().map(|read| {
        let block = Cell::Code(read.dependency.clone());
        let reason = Cell::Badge("near", read.reason.to_string());
        vec![
            Cell::Unit(read.unit.clone()),
            block,
            Cell::Unit(read.upstream.clone()),
            reason,
            Cell::Text(read.keys.join(", ")),
        ]
    });
    table(
        model,
        "Dependencies on mock outputs",
        &["Unit", "Dependency", "Upstream", "Why", "Missing outputs"],
        rows.collect(),
    )
}

/// The cell for a table's "Root" column. It is empty in a table about one root, which drops the column.
fn root_cell(root: &Root, roots: &[Root]) -> Cell {
    if roots.len() > 1 { Cell::Unit(root.path.clone()) } else { Cell::Empty }
}

pub fn steps(model: &Model, roots: &[Root]) -> Html {
    let mut all: Vec<_> = roots.iter().flat_map(|root| root.steps.iter().map(move |step| (root, step))).collect();
    all.sort_by_key(|(_, step)| roots.len() > 1 && step.status == StepStatus::Passed);
    let rows = all.into_iter().map(|(root, step)| {
        let status = match step.status {
            StepStatus::Passed => Cell::Badge("create", "passed".into()),
            StepStatus::Approval => Cell::Badge("near", "asks for an approval".into()),
            _ => Cell::Badge("destroy", step.status.to_string()),
        };
        let name = Cell::Code(step.name.clone());
        let when = Cell::Text(step.when.to_string());
        vec![
            root_cell(root, roots),
            name,
            when,
            status,
            Cell::text(step.exit),
            Cell::Number(timings::duration(step.seconds * 1000.0)),
        ]
    });
    table(model, "Steps", &["Root", "Step", "When", "Result", "Exit", "Time"], rows.collect())
}

pub fn state(model: &Model, roots: &[Root]) -> Html {
    let rows = roots.iter().filter_map(|root| {
        let state = root.state.as_ref()?;
        let versioning = Cell::Badge(
            if state.versioning == Versioning::On { "create" } else { "near" },
            state.versioning.to_string(),
        );
        let backend = Cell::Text(state.backend.clone());
        let location = Cell::code(state.location.as_ref());
        Some(vec![
            root_cell(root, roots),
            backend,
            location,
            versioning,
            Cell::digest(state.version_id.as_ref()),
            Cell::text(state.note.as_ref()),
        ])
    });
    table(
        model,
        "State after the apply",
        &["Root", "Backend", "Location", "Versioning", "Version", "Note"],
        rows.collect(),
    )
}

fn tips(model: &Model) -> Html {
    let rows = model.report().tips.iter().flatten().map(|tip| {
        vec![
            Cell::Link(tip.rule.clone(), tip.url.clone()),
            tip.root.clone().map(Cell::Unit).unwrap_or_default(),
            Cell::Text(tip.message.clone()),
        ]
    });
    table(model, "Advice", &["Rule", "Root", "Tip"], rows.collect())
}

fn run(model: &Model) -> Html {
    let report = model.report();
    let run = &report.run;
    let links = [
        ("commit", &run.commit_url),
        ("pull request", &run.pull_request_url),
        ("job", &run.job_url),
        ("trace", &run.trace_url),
        ("stored report", &run.report_url),
    ];
    let rows = vec![
        ("Project", Cell::Code(run.project.clone())),
        ("Commit", Cell::Code(run.commit.clone())),
        ("Started by", Cell::text(run.started_by.as_ref())),
        ("Stage", Cell::Text(format!("{}, with {}", run.stage, run.binary))),
        ("Wave", Cell::text(run.wave)),
        ("Share", Cell::text(run.share)),
        ("Time", Cell::Text(format!("{} to {}", run.started, run.finished))),
        ("Links", Cell::Several(links.map(|(words, url)| Cell::link(words, url.as_ref())).into())),
        ("Trace", Cell::digest(run.trace_id.as_ref())),
        ("Change set", Cell::Digest(report.change_set.clone())),
        (
            "Written by",
            Cell::Text(format!(
                "terragucci {}, as {} minor {}",
                run.terragucci.as_deref().unwrap_or(""),
                report.schema,
                report.minor
            )),
        ),
    ];
    facts(model, rows)
}
