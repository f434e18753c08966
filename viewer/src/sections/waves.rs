use terragucci_model::schema::{Approval, Report, Wave, WaveState};
use yew::prelude::*;

use super::cost::money;
use crate::model::Model;
use crate::widgets::{Cell, facts, table};

/// Whether there is a single wave with no gate, cost or approval to show. Its section then starts closed.
pub fn is_routine(report: &Report) -> bool {
    matches!(&report.waves[..], [only] if only.gate.is_none() && only.cost.is_none() && only.approval != Approval::Waiting)
}

pub fn view(model: &Model) -> Html {
    model
        .report()
        .waves
        .iter()
        .map(|wave| html! { <><h4>{format!("Wave {}", wave.number)}</h4>{details(model, wave)}</> })
        .collect()
}

fn details(model: &Model, wave: &Wave) -> Html {
    let state = wave.state.as_ref().map(|state| match state {
        WaveState::Applied => Cell::Badge("create", state.to_string()),
        WaveState::Failed | WaveState::Refused => Cell::Badge("destroy", state.to_string()),
        _ => Cell::Badge(if *state == WaveState::Waiting { "near" } else { "note" }, state.to_string()),
    });
    let waits = wave
        .waits
        .map(|waits| if waits { "it will wait for an approval" } else { "it will apply without an approval" });
    let numbers =
        |waves: &[u32]| Cell::Text(waves.iter().map(|number| format!("wave {number}")).collect::<Vec<_>>().join(", "));
    let refused = wave.refused.as_ref();
    let cost = wave.cost.as_ref();
    let limit = |cost: &terragucci_model::schema::WaveCost| {
        let verdict = if cost.over == Some(true) { "over it" } else { "within it" };
        Some(format!("{}; this wave is {verdict}", money(Some(cost.approve_above?), &cost.currency, false)))
    };
    let rows = vec![
        ("State", Cell::Several(vec![state.unwrap_or_default(), Cell::text(waits)])),
        ("Approval", Cell::Text(wave.approval.as_str().replace('-', " "))),
        ("Approved by", Cell::text(wave.gate.as_ref().and_then(|gate| gate.approved_by.as_ref()))),
        ("Waiting since", Cell::text(wave.waiting_since.as_ref())),
        (
            "Review",
            wave.review
                .as_ref()
                .map(|review| Cell::Link(format!("pull request {}", review.pull_request), review.url.clone()))
                .unwrap_or_default(),
        ),
        (
            "Refused over",
            Cell::text(refused.map(|refusal| {
                format!("{}{}", refusal.reason, refusal.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default())
            })),
        ),
        ("Approved digest", Cell::digest(refused.and_then(|refusal| refusal.approved.as_ref()))),
        ("Moved or denied", Cell::Units(refused.map(|refusal| refusal.roots.clone()).unwrap_or_default())),
        ("Held by steps in", Cell::Units(wave.held_by_steps.clone())),
        ("Roots", Cell::Units(wave.roots.clone())),
        ("Reads", numbers(&wave.reads)),
        ("Plans again after", numbers(&wave.replans_after)),
        ("Monthly change", Cell::text(cost.map(|cost| money(cost.monthly_delta, &cost.currency, true)))),
        ("Approval above", Cell::text(cost.and_then(limit))),
        ("Not estimated", Cell::Units(cost.map(|cost| cost.unestimated.clone()).unwrap_or_default())),
        ("Ledger", Cell::code(wave.gate.as_ref().map(|gate| format!("{}:{}", gate.branch, gate.path)).as_ref())),
        ("Set digest", Cell::digest(wave.set_digest.as_ref())),
        ("Review digest", Cell::digest(wave.review_digest.as_ref().and_then(Option::as_ref))),
        ("Exact digest", Cell::digest(wave.exact_digest.as_ref())),
    ];
    let previews = wave.preview.iter().flat_map(|preview| &preview.units).map(|unit| {
        vec![
            Cell::Unit(unit.unit.clone()),
            if unit.differences.is_empty() {
                Cell::Text("as previewed".into())
            } else {
                Cell::lines(&unit.differences)
            },
        ]
    });
    [
        facts(model, rows),
        table(model, "Against the pull request's preview", &["Unit", "Differences"], previews.collect()),
    ]
    .into_iter()
    .collect()
}
