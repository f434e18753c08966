//! What a search finds.

use terragucci_analysis::Query;
use terragucci_analysis::query::Selection;
use terragucci_model::Error;
use terragucci_view::{Section, Tone, by_error, selected_findings, selected_outliers, selection_sentence};
use yew::prelude::*;

use super::Findings;
use super::edits::{Cards, Kind, Source};
use super::roots::Roots;
use crate::model::Model;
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
    let failed = selection
        .roots
        .iter()
        .map(|found| &model.report().roots[found.root])
        .filter_map(|root| Some((root, root.error.as_deref()?)));
    let errors = Section::optional("Errors", Tone::Danger, by_error(model.index(), model.words.root, failed));
    let sections = [errors, selected_findings(model.index(), &selection), selected_outliers(model.index(), &selection)]
        .into_iter()
        .filter(|section| !section.paragraphs.is_empty());
    let sentence = selection_sentence(model.index(), &selection);
    html! {
        <>
            <section id="changes">
                <h2 class="found"><span role="status">{sentence}</span>{" "}<a href="#?view=report">{"Clear the search"}</a></h2>
                {for sections.map(|section| html! { <Findings model={model.clone()} section={Shared::new(section)} /> })}
                <Cards source={Source { model: model.clone(), found: Some(Shared(found)) }} kind={Kind::All} />
            </section>
            if !selection.roots.is_empty() { <Roots model={model.clone()}  selection={Some(Shared(selection.clone()))} /> }
        </>
    }
}
