//! The top of a report: its verdict, what needs attention, and the totals.

use terragucci_analysis::query::has_terms;
use terragucci_model::schema::{NoValues, Stage};
use terragucci_model::text::{grouped_digits, visible};
use terragucci_view::{Line, Paragraph, Section, tallies, totals_omit_changes, verdict};
use yew::prelude::*;

use super::edits::Cards;
use crate::marks::{mark, use_marks};
use crate::model::{Model, ModelProps};
use crate::source::Source;
use crate::state::{Action, Store};
use crate::widgets::{Lines, Shared, change_url, code, link, message, rich, span, time, use_pager, use_store};

#[component]
pub fn Verdict(ModelProps { model }: &ModelProps) -> Html {
    let run = &model.report().run;
    let verdict = verdict(model.index(), model.review());
    let stage = match (&model.words.run_names, &run.stage) {
        (Some(names), _) => names.in_viewer,
        (_, Stage::Apply) => "Apply",
        (_, Stage::Drift) => "Drift check",
        _ => "Plan",
    };
    let wave = run.wave.filter(|_| model.report().waves.iter().any(|wave| wave.number > 1 || wave.gate.is_some()));
    let commit: String = run.commit.chars().take(12).collect();
    let facts = [
        run.commit_url
            .as_ref()
            .map(|url| link(&commit, url))
            .or((!matches!(&*commit, "" | "unknown")).then(|| code(&commit))),
        run.pull_request.as_ref().map(|number| {
            let words = format!("pull request {number}");
            run.pull_request_url.as_ref().map_or_else(|| span("", &words), |url| link(&words, url))
        }),
        run.author.as_ref().map(|author| span("", &format!("by {author}"))),
        run.base.as_ref().map(|base| span("", &format!("into {base}"))),
        wave.map(|wave| span("", &format!("wave {wave}"))),
        Some(time(&run.finished)),
        run.job_url.as_ref().map(|url| link("job", url)),
    ];
    let has_streams = model.report().roots.iter().any(|root| root.no_values == Some(NoValues::Stream));
    html! {
        <>
            <div class="title">
                <h1>{run.known_project().map_or(stage.into(), |project| format!("{stage} of {}", visible(project)))}</h1>
                <p class="run">{for facts.into_iter().flatten()}</p>
            </div>
            <div class={classes!("verdict", verdict.tone.class())}>
                <p><strong>{verdict.headline}</strong>{" "}{span("scope", &verdict.scope)}{rich(None, &terragucci_view::not_flagged(model.report()))}</p>
                {model.widest_edits.as_ref().map(|text| html! { <p>{rich(None, text)}</p> })}
                {(model.words.lead)(model.report()).map(|text| message(&text))}
                if has_streams { <p>{"A root that was read from a UI stream alone has no values, and no digest that an approval could bind."}</p> }
            </div>
        </>
    }
}

pub fn needs_attention(model: &Model) -> Html {
    model
        .attention
        .iter()
        .map(|section| html! { <Findings model={model.clone()} section={Shared(section.clone())} /> })
        .collect()
}

#[derive(Properties, PartialEq)]
pub struct FindingsProps {
    /// The report that roots' names link into. `None` when the section is about another report.
    pub model: Option<Model>,
    pub section: Shared<Section>,
}

#[component]
pub fn Findings(FindingsProps { model, section }: &FindingsProps) -> Html {
    let pager = use_pager(if section.is_vital {
        40
    } else if section.is_folded {
        3
    } else {
        8
    });
    let (marks, store) = (use_marks(), use_store());
    let has_root = |root: &str| model.as_ref().is_some_and(|model| model.index().root(root).is_some());
    let item = |paragraph: &Paragraph| {
        let lines = |lines: &[Line]| html! { if !lines.is_empty() { <Lines lines={Shared::new(lines.to_vec())} /> } };
        // A search can list a part of an item, which has no mark.
        let own = (model.is_some() && section.is_numbered).then(|| marks.item(paragraph)).flatten();
        html! {
            <li class={own.as_ref().filter(|(id, _)| marks.has(id)).map(|_| "read")}>
                {own.as_ref().map(|(id, _)| mark(&marks, id))}
                {rich(model.as_ref(), &paragraph.text)}
                if let Some((root, address)) = paragraph.change.as_ref().filter(|(root, _)| has_root(root)) {
                    {" "}<a class="quiet" href={change_url(root, address)}>{"Go to it"}</a>
                }
                {lines(&paragraph.lines)}
                if let Some(details) = &paragraph.details {
                    <details><summary>{&details.summary}</summary>{lines(&details.lines)}</details>
                }
                {own.and_then(|(id, source)| item_changes(&id, source, &store))}
            </li>
        }
    };
    let items = section.paragraphs.iter().take(pager.shown).map(item).collect::<Html>();
    html! {
        <section class={classes!("findings", section.tone.class())}>
            <h2>{&section.title}{" "}{span("count", &grouped_digits(section.count() as u64))}</h2>
            if section.is_numbered { <ol>{items}</ol> } else { <ul>{items}</ul> }
            {pager.more(section.paragraphs.len())}
        </section>
    }
}

/// A button that opens to an item's changes, with their places and their whole objects.
fn item_changes(id: &str, source: Source, store: &Store) -> Option<Html> {
    source.edit(0)?;
    let (is_open, view, fold) = (store.is_open(id, false), store.dispatcher(), id.to_owned());
    Some(html! {
        <div class="changes">
            <button class="quiet" aria-expanded={is_open.to_string()} onclick={move |_| view.dispatch(Action::Toggle(fold.clone()))}>
                {if is_open { "Hide the change" } else { "Show the change" }}
            </button>
            if is_open { <Cards {source} /> }
        </div>
    })
}

#[component]
pub fn Totals(ModelProps { model }: &ModelProps) -> Html {
    let store = use_store();
    let tallies = use_memo(model.clone(), |model| tallies(model.index()));
    let buttons = tallies.iter().map(|tally| {
        let view = store.dispatcher();
        let terms = tally.query.clone();
        let is_active = has_terms(&store.query, &terms);
        let class = terms.split([':', ' ']).nth(1).map(String::from);
        html! {
            <button {class} aria-pressed={is_active.to_string()} title={format!("Search for {terms}")}
                onclick={move |_| view.dispatch(Action::ToggleTerms(terms.clone()))}>
                <strong>{grouped_digits(tally.count)}</strong>{" "}{&tally.words}
            </button>
        }
    });
    let footnote = totals_omit_changes(model.index()).then(|| span("footnote", "not counting failed roots"));
    html! { <div class="totals" role="group" aria-label="Totals">{for buttons}{footnote}</div> }
}
