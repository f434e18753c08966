use terragucci_model::schema::{Report, RootTimings};
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Cell, message, table};

pub fn duration(ms: f64) -> String {
    let tenths = |value: f64| {
        let tenths = (value * 10.0).round() as u64;
        format!("{}.{}", tenths / 10, tenths % 10)
    };
    match ms as u64 {
        0..10 => format!("{} ms", tenths(ms)),
        whole @ 10..1_000 => format!("{whole} ms"),
        1_000..60_000 => format!("{} s", tenths(ms / 1000.0)),
        whole => format!("{} min {} s", whole / 60_000, whole % 60_000 / 1000),
    }
}

/// A table whose last column is each row's time as a bar.
pub(super) fn bars(model: &Model, title: &'static str, heads: &[&str], rows: Vec<(Vec<Cell>, f64)>) -> Html {
    let longest = rows.iter().map(|(_, ms)| *ms).fold(0.001, f64::max);
    let rows = rows.into_iter().map(|(cells, ms)| [cells, vec![Cell::Bar(ms / longest, duration(ms))]].concat());
    table(model, title, &[heads, &["Time"]].concat(), rows.collect())
}

fn seconds(seconds: Option<f64>) -> Cell {
    seconds.map(|seconds| Cell::Number(duration(seconds * 1000.0))).unwrap_or_default()
}

pub fn summary(report: &Report) -> Option<String> {
    let slowest = report.timings.as_ref()?.roots.first();
    Some(slowest.map(|root| format!("the slowest took {}", duration(root.seconds * 1000.0))).unwrap_or_default())
}

pub fn view(model: &Model) -> Html {
    let Some(timings) = &model.report().timings else { return Html::default() };
    let roots = timings.roots.iter().map(|root| {
        (
            vec![Cell::Unit(root.root.clone()), seconds(root.plan_seconds), seconds(root.apply_seconds)],
            root.seconds * 1000.0,
        )
    });
    let resources = timings
        .resources
        .iter()
        .map(|slow| (vec![Cell::Unit(slow.root.clone()), Cell::Code(slow.address.clone())], slow.ms));
    let parts = [
        bars(model, "Roots, slowest first", &["Root", "Plan", "Apply"], roots.collect()),
        bars(model, "Slowest resources", &["Root", "Address"], resources.collect()),
        timings.note.as_deref().map(message).unwrap_or_default(),
    ];
    parts.into_iter().collect()
}

pub fn of_root(model: &Model, timings: &RootTimings) -> Html {
    let row = |kind: &str, name: &str, more: Vec<Option<String>>, ms: f64| {
        let more = more.into_iter().flatten().collect::<Vec<_>>().join(", ");
        (
            vec![
                Cell::Text(kind.into()),
                Cell::code(Some(name.to_owned()).filter(|name| !name.is_empty()).as_ref()),
                Cell::Text(more),
            ],
            ms,
        )
    };
    let times = |count: u64, longest: f64| Some(format!("{count} times, at most {}", duration(longest)));
    let phases = [("in all", Some(timings.seconds)), ("plan", timings.plan_seconds), ("apply", timings.apply_seconds)];
    let mut rows: Vec<_> =
        phases.into_iter().filter_map(|(name, seconds)| Some(row(name, "", Vec::new(), seconds? * 1000.0))).collect();
    rows.extend(timings.lock_waits.iter().map(|wait| {
        let attempts = wait.attempts.map(|attempts| format!("{attempts} attempts"));
        row("lock wait", "", vec![wait.backend.clone(), wait.operation.clone(), attempts], wait.ms)
    }));
    rows.extend(
        timings
            .resources
            .iter()
            .map(|resource| row("resource", &resource.address, vec![resource.action.clone()], resource.ms)),
    );
    rows.extend(
        timings
            .provider_init
            .iter()
            .map(|init| row("provider start", &init.provider, vec![times(init.count, init.max_ms)], init.ms)),
    );
    rows.extend(
        timings
            .provider_calls
            .iter()
            .map(|call| row("provider call", &call.method, vec![call.address.clone(), call.provider.clone()], call.ms)),
    );
    rows.extend(timings.aggregates.iter().map(|sum| {
        row("summed", &sum.of, vec![sum.r#type.clone(), times(sum.count, sum.max_ms), sum.slowest.clone()], sum.ms)
    }));
    let note = timings.note.as_ref().map(|note| crate::widgets::span("footnote", &format!("Times: {note}.")));
    html! {
        <details>
            <summary>{"Took "}{duration(timings.seconds * 1000.0)}</summary>
            {bars(model, "Where the time went", &["What", "Name", "Detail"], rows)}{note}
        </details>
    }
}
