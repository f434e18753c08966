//! The page of one report.

mod edits;
mod group;
mod map;
mod overview;
mod results;
mod root;
mod roots;

pub use overview::Findings;
use terragucci_analysis::Query;
use yew::prelude::*;

use crate::model::Model;
use crate::sections;
use crate::widgets::code;

#[derive(Properties, PartialEq)]
pub struct ReportProps {
    pub model: Model,
    pub query: String,
    pub anchor: String,
}

#[component]
pub fn ReportPage(ReportProps { model, query, anchor }: &ReportProps) -> Html {
    let query = query.parse::<Query>();
    let is_searching = !query.as_ref().is_ok_and(Query::is_empty);
    html! {
        <>
            <overview::Verdict model={model.clone()} />
            if let Some((noun, name)) = missing_target(model, anchor) {
                <p class="verdict caution problem" role="alert">
                    <a class="close" href="#?view=report">{"Dismiss"}</a>
                    {format!("This report has no {noun} ")}{code(name)}{". The link may be from another run."}
                </p>
            }
            if !is_searching { {overview::needs_attention(model)} }
            <overview::Totals model={model.clone()} />
            if is_searching {
                <results::Results model={model.clone()} {query} />
            } else {
                <div class="edits">
                    <map::Map model={model.clone()} />
                    {group::linked_group(model, anchor)}
                    {edits::groups(model)}
                </div>
                <roots::Roots model={model.clone()} selection={None} />
                {sections::details(model)}
            }
        </>
    }
}

/// What can be shown of a report whose roots have no changes yet.
pub fn first_part(model: &Model, verdict: &str) -> Html {
    html! {
        <>
            <div class="verdict plain"><p>{verdict}</p><p class="muted" role="status">{"The roots are still being read."}</p></div>
            {overview::needs_attention(model)}
            <div class="edits">{edits::groups(model)}</div>
        </>
    }
}

/// What a link points at, if that is a root or a group that the report lacks.
fn missing_target<'a>(model: &Model, anchor: &'a str) -> Option<(&'static str, &'a str)> {
    match anchor.split_once('-')? {
        ("root", path) if model.index().root(path).is_none() => Some((model.words.root, path)),
        ("group", id) if model.group(id).is_none() => Some(("group", id)),
        _ => None,
    }
}
