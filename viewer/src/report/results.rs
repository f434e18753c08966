//! What a search finds.

use terragucci_model::query::Selection;
use terragucci_model::{Error, Query};
use terragucci_view::{hit_title, selection_sentence};
use yew::prelude::*;

use super::cards::near_miss;
use super::roots::Roots;
use crate::diff::Diff;
use crate::model::Model;
use crate::widgets::{Fold, Shared, UnitList, message, span, use_pager};

const OPEN_AT_FIRST: usize = 6;

#[derive(Properties, PartialEq)]
pub struct ResultsProps {
    pub model: Model,
    pub query: Result<Query, Error>,
    pub anchor: String,
}

#[component]
pub fn Results(&ResultsProps { model, ref query, ref anchor }: &ResultsProps) -> Html {
    let pager = use_pager(20);
    let selection = use_memo(query.clone(), |query| Selection::new(query.clone().unwrap_or_default(), &model.index));
    if let Err(error) = query {
        return html! { <div class="found" role="status">{message(&format!("{}: {}.", error.message(), error.hint().unwrap_or_default()))}</div> };
    }
    let hits = selection.hits.iter().take(pager.shown).enumerate().map(|(position, hit)| {
        let name = if let [only] = &hit.units[..] { Some(span("unit", only)) } else { None };
        let head = html! { <>{span("name", &hit_title(&model.index, hit))}{name}</> };
        let entries = selection.entries(&model.index, hit);
        let is_sample = hit.units.len() > 1 && !entries.is_empty();
        html! {
            <Fold key={format!("{position} {}", hit.units[0])} id={format!("match-{position}")} starts_open={position < OPEN_AT_FIRST} {head}>
                <UnitList {model} units={Shared::new(hit.units.clone())} />
                {model.report.roots[hit.root].error.as_deref().map(message)}
                {near_miss(model, hit.group.map(|at| &model.report.groups[at]))}
                <Diff {model} entries={Shared::new(entries)} unit={Some(hit.units[0].clone())} />
                {is_sample.then(|| span("footnote", &format!("The names are those of {}.", hit.units[0])))}
            </Fold>
        }
    });
    html! {
        <>
            <section id="changes">
                <h2 class="found"><span role="status">{selection_sentence(&model.index, &selection)}</span>{" "}<a href="#?view=report">{"Clear the search"}</a></h2>
                {hits.collect::<Html>()}
                {pager.more(selection.hits.len())}
            </section>
            if !selection.roots.is_empty() { <Roots {model} anchor={anchor.clone()} selection={Some(Shared(selection.clone()))} /> }
        </>
    }
}
