//! The app of a store's pages: the index, the estate, a commit's waves, the history, the audit trail and the metrics.

mod charts;

use std::rc::Rc;

use terragucci_model::text::{grouped_digits, visible};
use terragucci_view::dashboard::{Dashboard, Panel};
use terragucci_view::{Cell, Tone};
use yew::prelude::*;

use crate::state::{Store, use_view};
use crate::toolbar::{search_box, theme_button};
use crate::widgets::{Fold, Shared, badge, cell, drawing, message, span, table_of};

#[derive(Properties, PartialEq)]
pub struct DashboardAppProps {
    pub dashboard: Shared<Dashboard>,
}

/// Whether a row's text holds every word of the query. A word that starts with `-` must be absent instead.
fn matches(text: &str, query: &str) -> bool {
    query.split_whitespace().all(|word| match word.strip_prefix('-').filter(|rest| !rest.is_empty()) {
        Some(unwanted) => !text.contains(unwanted),
        None => text.contains(word),
    })
}

#[component]
pub fn DashboardApp(DashboardAppProps { dashboard }: &DashboardAppProps) -> Html {
    let store = use_view();
    use_effect_with((), |()| crate::dom::set_state("ready"));
    let texts: Rc<Vec<Vec<String>>> = use_memo((), |()| {
        let text = |row: &Vec<Cell>| row.iter().map(Cell::searched_text).collect::<Vec<_>>().join(" ").to_lowercase();
        // A row of "Waiting for an approval" does not itself say that it waits.
        let of_panel = |panel: &Panel| {
            let title = if panel.tone > Tone::Plain { panel.title.to_lowercase() } else { String::new() };
            panel.rows.iter().map(|row| format!("{title} {}", text(row))).collect()
        };
        dashboard.panels.iter().map(of_panel).collect()
    });
    let query = store.query.to_lowercase();
    let is_linked = dashboard.panels.iter().any(|panel| panel.anchors.iter().any(|ids| ids.contains(&store.anchor)));
    let is_narrowed = is_linked || !query.trim().is_empty();
    let shown = |(panel, texts): (&Panel, &Vec<String>)| {
        let is_shown = |at: &usize| {
            matches(&texts[*at], &query)
                && (!is_linked || panel.anchors.get(*at).is_some_and(|ids| ids.contains(&store.anchor)))
        };
        let rows: Vec<_> = (0..texts.len()).filter(is_shown).map(|at| panel.rows[at].clone()).collect();
        (!rows.is_empty()).then(|| view(panel, rows, is_narrowed))
    };
    let panels: Vec<_> = dashboard.panels.iter().zip(texts.iter()).filter_map(shown).collect();
    html! {
        <ContextProvider<Store> context={store.clone()}>
            <header class="toolbar">
                <a class="brand" href="#">{"terragucci"}</a>
                {search_box(&store, "Search every table: prod approval -staging")}
                {theme_button()}
            </header>
            <main class="dashboard">
                <div class="title">
                    <h1>{visible(&dashboard.title).into_owned()}</h1>
                    <div class="run">{for dashboard.facts.iter().map(|fact| cell(None, fact))}</div>
                </div>
                <div class={classes!("verdict", dashboard.tone.class())}>
                    <p><strong>{&dashboard.headline}</strong>{" "}{span("scope", &dashboard.scope)}</p>
                    {for dashboard.caveats.iter().map(|caveat| message(caveat))}
                </div>
                if is_narrowed {
                    <p class="found" role="status" id={is_linked.then(|| store.anchor.clone())}>
                        {if panels.is_empty() { "Nothing matches." } else if is_linked { "One resource." } else { "Only what matches." }}
                        <a href="#">{"Show all"}</a>
                    </p>
                }
                <section>{for panels}</section>
            </main>
        </ContextProvider<Store>>
    }
}

fn view(panel: &Panel, rows: Vec<Vec<Cell>>, is_narrowed: bool) -> Html {
    let count = grouped_digits(rows.len() as u64);
    let count = if panel.tone > Tone::Plain { badge(panel.tone.class(), &count) } else { span("count", &count) };
    let pictures = panel
        .drawing
        .iter()
        .map(|it| drawing(it, "The table below lists the same"))
        .chain([charts::view(&panel.charts)]);
    html! {
        <Fold key={panel.id} id={panel.id} starts_open={panel.starts_open || is_narrowed} head={html! { <>{span("name", panel.title)}{count}</> }}>
            {for pictures.filter(|_| !is_narrowed)}
            {span("footnote", &panel.note)}
            {table_of(None, panel.title, panel.heads, rows, panel.rows_at_first())}
        </Fold>
    }
}
