use terragucci_model::schema::{PolicyResult, Report, Root};
use terragucci_model::text::counted;
use yew::prelude::*;

use super::root_cell;
use crate::model::Model;
use crate::widgets::{Cell, facts, table};

pub fn summary(report: &Report) -> Option<String> {
    let policy = report.policy.as_ref()?;
    Some(format!("{} denied, {}", counted(policy.denied.len(), "root"), counted(policy.warnings as usize, "warning")))
}

pub fn view(model: &Model) -> Html {
    let Some(policy) = &model.report().policy else { return Html::default() };
    let rows = vec![
        (
            "Engine",
            Cell::Text(format!(
                "{}, on the {} input, with the policy of the {}",
                policy.engine, policy.input, policy.from
            )),
        ),
        ("Namespace", Cell::code(policy.namespace.as_ref())),
        ("Denied", Cell::Units(policy.denied.clone())),
        ("Overridden", Cell::Units(policy.overridden.clone().unwrap_or_default())),
        ("May override", Cell::text(policy.overriders.as_ref().map(|names| names.join(", ")))),
    ];
    [facts(model, rows), verdicts(model, &model.report().roots)].into_iter().collect()
}

/// The policy's verdict on each root. With several roots, those that passed without a warning are left out.
pub fn verdicts(model: &Model, roots: &[Root]) -> Html {
    let rows = roots.iter().filter_map(|root| {
        let policy = root.policy.as_ref()?;
        let passed = policy.result == PolicyResult::Passed;
        let recorded = policy.r#override.as_ref().map(|recorded| {
            let seal = if recorded.sealed { "sealed" } else { "not sealed" };
            format!(
                "{} at {} ({seal}), of {}: {}",
                recorded.by,
                recorded.at,
                recorded.rules.join(", "),
                recorded.reason
            )
        });
        (roots.len() == 1 || !passed || !policy.warnings.is_empty()).then(|| {
            vec![
                root_cell(root, roots),
                Cell::Badge(if passed { "create" } else { "destroy" }, policy.result.to_string()),
                Cell::Several(vec![Cell::lines(&policy.denials), Cell::text(policy.error.as_ref())]),
                Cell::text(policy.rules.as_ref().map(|rules| rules.join("\n"))),
                Cell::lines(&policy.warnings),
                Cell::text(recorded),
            ]
        })
    });
    table(
        model,
        "Policy verdicts",
        &["Root", "Result", "Denials", "Rules", "Warnings", "Overridden by"],
        rows.collect(),
    )
}
