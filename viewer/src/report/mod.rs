//! The page of one report.

mod edits;
mod group;
mod map;
mod overview;
mod results;
mod root;
mod roots;

pub use overview::Findings;
use terragucci_model::Query;
use yew::prelude::*;

use crate::model::Model;
use crate::sections;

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
            if !is_searching { {overview::needs_attention(model)} }
            <overview::Totals model={model.clone()} />
            if is_searching {
                <results::Results model={model.clone()} {query} anchor={anchor.clone()} />
            } else {
                <div class="edits">
                    <map::Map model={model.clone()} />
                    {group::linked_group(model, anchor)}
                    {edits::by_kind(model)}
                </div>
                <roots::Roots model={model.clone()} anchor={anchor.clone()} selection={None} />
                {sections::details(model)}
            }
        </>
    }
}
