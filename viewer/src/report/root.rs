//! All that a report holds about one root.

use terragucci_analysis::index::Operation;
use terragucci_analysis::reasons::{OpenReason, root_reasons};
use terragucci_model::schema::{AppliedChange, NoValues, Root};
use terragucci_view::reason_words;
use yew::prelude::*;

use crate::diff::Diff;
use crate::model::Model;
use crate::sections::{openvox, policy, state, steps, timings};
use crate::widgets::{Cell, Facts, Shared, facts, file_url, span, table};

#[derive(Properties, PartialEq)]
pub struct RootProps {
    pub model: Model,
    pub at: usize,
}

#[component]
pub fn RootDetail(&RootProps { ref model, at }: &RootProps) -> Html {
    let root = &model.report().roots[at];
    let entries = model.index().entries(&model.index().report.roots[at]);
    let drift: Vec<_> = root.drift.iter().map(|change| Operation::Change(change).entry()).collect();
    let parts = [
        facts(model, status(model, root)),
        html! { <Diff model={model.clone()} entries={Shared::new(entries)} root={Some(root.path.clone())} /> },
        html! {
            if !drift.is_empty() {
                <details>
                    <summary>{terragucci_view::drift_title(model.report())}{" "}{span("count", &drift.len().to_string())}</summary>
                    <Diff model={model.clone()} entries={Shared::new(drift)} root={None} />
                </details>
            }
        },
        messages(model, root),
        policy::verdicts(model, std::slice::from_ref(root)),
        steps(model, std::slice::from_ref(root)),
        reads(model, root),
        applied(model, root),
        state(model, std::slice::from_ref(root)),
        root.timings.as_ref().map(|timings| timings::of_root(model, timings)).unwrap_or_default(),
        root.openvox.as_ref().map(|run| openvox::of_host(model, root, run)).unwrap_or_default(),
        facts(model, provenance(model, root)),
    ];
    parts.into_iter().collect()
}

fn status(model: &Model, root: &Root) -> Facts {
    let reasons = root_reasons(model.index(), root).into_iter().filter(|reason| *reason != OpenReason::OutlierRoot);
    let reasons: Vec<_> = reasons.map(|reason| reason_words(&reason, &model.report().run)).collect();
    vec![
        ("Error", Cell::text(root.error.as_ref())),
        ("Remarks", Cell::Text(reasons.join(" · "))),
        (
            "Values",
            Cell::text(
                root.no_values
                    .as_ref()
                    .filter(|why| **why == NoValues::Stream)
                    .map(|_| "none: only its UI stream was read"),
            ),
        ),
    ]
}

fn provenance(model: &Model, root: &Root) -> Facts {
    let versioned = |name: &str, version: Option<&String>, pin: Option<&String>| {
        let pin = pin.map(|pin| format!(", pinned by {pin}")).unwrap_or_default();
        format!("{name} {}{pin}", version.map_or("", String::as_str))
    };
    let (binary, unit) = (root.binary.as_ref(), root.terragrunt.as_ref());
    let terragrunt = binary.and_then(|binary| binary.terragrunt.as_ref());
    let group =
        |id: &String| Cell::Link(format!("group {}", model.group_label(id)), format!("#group-{}", file_url(id)));
    let links = vec![
        root.group.as_ref().map(group).unwrap_or_default(),
        Cell::link("plan text", root.plan.text.as_deref().map(file_url).as_ref()),
        Cell::link("plan JSON", root.plan.json.as_deref().map(file_url).as_ref()),
        Cell::link("job", root.job_url.as_ref()),
    ];
    vec![
        ("Links", Cell::Several(links)),
        (
            "Binary",
            Cell::text(binary.map(|binary| versioned(&binary.name, binary.version.as_ref(), binary.pin.as_ref()))),
        ),
        ("Terragrunt", Cell::text(terragrunt.map(|own| versioned("terragrunt", Some(&own.version), own.pin.as_ref())))),
        ("Stack", Cell::code(unit.map(|unit| unit.stack_file.as_ref().unwrap_or(&unit.stack)))),
        ("Selected", Cell::text(unit.map(|unit| &unit.selection))),
        ("Run result", Cell::text(unit.map(|unit| &unit.run_result))),
        (
            "Preview",
            Cell::text(unit.filter(|unit| unit.provisional).map(|_| "provisional: no approval covers this plan")),
        ),
        ("Goes after", Cell::Units(root.dependencies.clone())),
        ("State address", Cell::text(root.unaddressed.as_ref())),
        (if root.openvox.is_some() { "Run digest" } else { "Plan digest" }, Cell::digest(root.plan_digest.as_ref())),
        ("Exact digest", Cell::digest(root.exact_digest.as_ref())),
    ]
}

fn messages(model: &Model, root: &Root) -> Html {
    let checks = root.checks.iter().map(|check| {
        vec![
            Cell::Badge("destroy", format!("check: {}", check.status)),
            Cell::Code(check.address.clone()),
            Cell::lines(&check.problems),
        ]
    });
    let diagnostics = root.diagnostics.iter().map(|said| {
        let kind = if said.severity == "error" { "destroy" } else { "near" };
        let place = Cell::Several(vec![Cell::code(said.address.as_ref()), Cell::code(said.location.as_ref())]);
        vec![
            Cell::Badge(kind, said.severity.clone()),
            place,
            Cell::Text(format!("{}\n{}", said.summary, said.detail.as_deref().unwrap_or(""))),
        ]
    });
    table(model, "Checks and diagnostics", &["Kind", "Where", "Message"], checks.chain(diagnostics).collect())
}

fn reads(model: &Model, root: &Root) -> Html {
    let known = root.reads.iter().map(|read| {
        let outputs = Cell::Badge("note", read.outputs.to_string());
        vec![
            Cell::Code(read.data.clone()),
            Cell::Unit(read.upstream.clone()),
            outputs,
            Cell::Text(read.unknown.join(", ")),
            Cell::text(read.why.as_ref()),
        ]
    });
    let unknown = root.unknown_reads.iter().map(|read| {
        vec![
            Cell::Code(read.data.clone()),
            Cell::Badge("near", "not known".into()),
            Cell::Empty,
            Cell::Empty,
            Cell::Text(read.why.clone()),
        ]
    });
    table(
        model,
        "State it reads",
        &["Block", "Root", "Outputs", "Not yet known", "Why"],
        known.chain(unknown).collect(),
    )
}

fn applied(model: &Model, root: &Root) -> Html {
    let change = |change: &AppliedChange| {
        let actions = change.actions.iter().map(|action| Cell::Badge("note", action.to_string())).collect();
        let records = change.record_versions.as_ref().map(|record| {
            let mut lines: Vec<_> = record.store.iter().chain(&record.error).cloned().collect();
            if record.kept == Some(false) {
                lines.push("no versions are kept".to_owned());
            }
            for version in record.versions.iter().flatten() {
                let current = if version.current { ", current" } else { "" };
                let deleted = if version.deleted { ", deleted" } else { "" };
                lines.push(format!("{} ({}{current}{deleted})", version.version_id, version.last_modified));
            }
            lines.join("\n")
        });
        let from = Cell::code(change.previous_address.as_ref());
        vec![
            Cell::Code(change.address.clone()),
            Cell::Several(actions),
            Cell::Text(change.attributes.join(", ")),
            from,
            Cell::text(records),
        ]
    };
    let outputs = root.applied_outputs.iter().map(|output| {
        let value = output.after.as_ref().map(|value| Cell::Code(value.as_json().into()));
        vec![
            Cell::Code(output.name.clone()),
            if output.sensitive { Cell::Badge("hidden", "hidden".into()) } else { value.unwrap_or_default() },
        ]
    });
    let resources = root.resources.iter().flatten().map(|resource| {
        [&resource.address, &resource.r#type, &resource.provider].map(|text| Cell::Code(text.clone())).into()
    });
    let heads = ["Address", "Did", "Attributes", "Moved from", "Record versions"];
    let tables = [
        table(model, "What the apply did", &heads, root.applied_changes.iter().flatten().map(change).collect()),
        table(model, "Outputs afterwards", &["Name", "Value"], outputs.collect()),
        table(model, "Resources afterwards", &["Address", "Type", "Provider"], resources.collect()),
    ];
    tables.into_iter().collect()
}
