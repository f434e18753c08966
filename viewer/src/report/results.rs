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
pub fn Results(ResultsProps { model, query, anchor }: &ResultsProps) -> Html {
    let pager = use_pager(20);
    let selection = use_memo(query.clone(), |query| {
        model.with_index(|index| Selection::new(query.clone().unwrap_or_default(), index))
    });
    if let Err(error) = query {
        return html! { <div class="found" role="status">{message(&format!("{}: {}.", error.message(), error.hint().unwrap_or_default()))}</div> };
    }
    let hits = selection.hits.iter().take(pager.shown).enumerate().map(|(position, hit)| {
        let name = if let [only] = &hit.units[..] { Some(span("unit", only)) } else { None };
        let head = html! { <>{span("name", &model.with_index(|index| hit_title(index, hit)))}{name}</> };
        let entries = model.with_index(|index| selection.entries(index, hit));
        let is_sample = hit.units.len() > 1 && !entries.is_empty();
        html! {
            <Fold key={format!("{position} {}", hit.units[0])} id={format!("match-{position}")} starts_open={position < OPEN_AT_FIRST} {head}>
                <UnitList model={model.clone()} units={Shared::new(hit.units.clone())} />
                {model.report().roots[hit.root].error.as_deref().map(message)}
                {near_miss(model, hit.group.map(|at| &model.report().groups[at]))}
                <Diff model={model.clone()} entries={Shared::new(entries)} unit={Some(hit.units[0].clone())} />
                {is_sample.then(|| span("footnote", &format!("The names are those of {}.", hit.units[0])))}
            </Fold>
        }
    });
    let sentence = model.with_index(|index| selection_sentence(index, &selection));
    html! {
        <>
            <section id="changes">
                <h2 class="found"><span role="status">{sentence}</span>{" "}<a href="#?view=report">{"Clear the search"}</a></h2>
                {hits.collect::<Html>()}
                {pager.more(selection.hits.len())}
            </section>
            if !selection.roots.is_empty() { <Roots model={model.clone()} anchor={anchor.clone()} selection={Some(Shared(selection.clone()))} /> }
        </>
    }
}
