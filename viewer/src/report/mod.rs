//! The page of one report.

mod cards;
mod map;
mod overview;
mod results;
mod root;
mod roots;

pub use overview::Findings;
use terragucci_model::Query;
use yew::prelude::*;

use crate::model::Model;
use crate::sections::Sections;

#[derive(Properties, PartialEq)]
pub struct ReportProps {
    pub model: Model,
    pub query: String,
    pub anchor: String,
}

#[component]
pub fn ReportPage(&ReportProps { model, ref query, ref anchor }: &ReportProps) -> Html {
    let query = query.parse::<Query>();
    let is_searching = !query.as_ref().is_ok_and(Query::is_empty);
    html! {
        <>
            <overview::Verdict {model} />
            if !is_searching { <overview::Attention {model} /> }
            <overview::Totals {model} />
            if is_searching {
                <results::Results {model} {query} anchor={anchor.clone()} />
            } else {
                <map::Map {model} />
                <cards::Cards {model} anchor={anchor.clone()} />
                <roots::Roots {model} anchor={anchor.clone()} selection={None} />
                <Sections {model} />
            }
        </>
    }
}
