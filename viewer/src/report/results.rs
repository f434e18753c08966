//! What a search finds.

use terragucci_analysis::Query;
use terragucci_analysis::query::Selection;
use terragucci_model::Error;
use terragucci_view::{selected_concerns, selection_sentence};
use yew::prelude::*;

use super::Findings;
use super::edits::Cards;
use super::roots::Roots;
use crate::model::Model;
use crate::source::{Edits, Source};
use crate::widgets::{Shared, query_error};

#[derive(Properties, PartialEq)]
pub struct ResultsProps {
    pub model: Model,
    pub query: Result<Query, Error>,
}

#[component]
pub fn Results(ResultsProps { model, query }: &ResultsProps) -> Html {
    let selection = use_memo(query.clone(), |query| Selection::new(query.clone().unwrap_or_default(), model.index()));
    let found = use_memo(query.clone(), |_| selection.edits(model.index()));
    if let Err(error) = query {
        return html! { <div class="found" role="status">{query_error(error)}</div> };
    }
    let sections = selected_concerns(model.index(), model.folded(), &selection, &found).into_iter();
    let sentence = selection_sentence(model.index(), &selection);
    html! {
        <>
            <section id="changes">
                <h2 class="found"><span role="status">{sentence}</span>{" "}<a href="#?view=report">{"Clear the search"}</a></h2>
                {for sections.map(|section| html! { <Findings model={model.clone()} section={Shared::new(section)} /> })}
                <Cards source={Source { model: model.clone(), edits: Edits::Found(Shared(found)), prefix: String::new() }} />
            </section>
            if !selection.roots.is_empty() { <Roots model={model.clone()}  selection={Some(Shared(selection.clone()))} /> }
        </>
    }
}
