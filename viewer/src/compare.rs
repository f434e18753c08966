//! The comparison of the page's report with another: what changed between two plans of the same roots.

use std::rc::Rc;

use terragucci_model::Report;
use terragucci_model::text::visible;
use terragucci_view::{Sides, compare, comparison_outline};
use wasm_bindgen_futures::JsFuture;
use web_sys::File;
use yew::prelude::*;

use crate::diff::Differences;
use crate::model::Model;
use crate::report::Findings;
use crate::state::{Action, View};
use crate::widgets::{Fold, Shared, UnitList, code, message, rich, span, time, use_pager};

/// About the length of the longest string that a browser can hold.
const MAX_FILE_BYTES: f64 = 500e6;
const OPEN_AT_FIRST: usize = 8;

/// The report that the page's own is compared with, and the name of its file.
#[derive(Clone, PartialEq)]
pub struct Other(Shared<(String, Report)>);

impl Other {
    pub fn new(name: String, report: Report) -> Self {
        Self(Shared::new((name, report)))
    }
}

/// Reads a chosen or dropped report. The error is a sentence to show on the page.
pub async fn read_report(file: &File) -> Result<Other, String> {
    let failed = |cause: &str| format!("{} cannot be compared: {cause}.", visible(&file.name()));
    if file.size() > MAX_FILE_BYTES {
        return Err(failed("it is over 500 MB, the limit in a browser. Use `terragucci diff`"));
    }
    let text = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
    let report = Report::parse(&text.ok_or_else(|| failed("it could not be read as a file"))?);
    let report =
        report.map_err(|error| failed(&format!("{}; {}", error.message(), error.hint().unwrap_or_default())))?;
    Ok(Other::new(file.name(), report))
}

#[derive(Properties, PartialEq)]
pub struct ComparisonProps {
    pub model: Model,
    pub own_name: AttrValue,
    pub other: Other,
    pub swapped: bool,
    pub view: UseReducerDispatcher<View>,
}

#[component]
pub fn ComparisonPage(
    &ComparisonProps { ref model, ref own_name, ref other, swapped, ref view }: &ComparisonProps,
) -> Html {
    let (name, report) = &*other.0;
    let mut sides = [(name.as_str(), report), (own_name.as_str(), model.report())];
    if swapped {
        sides.reverse();
    }
    let compared = use_memo((other.clone(), swapped), |_| {
        let comparison = compare(sides[0].1, sides[1].1);
        (comparison_outline(&comparison), comparison.groups)
    });
    let (outline, groups) = &*compared;
    let pager = use_pager(30);
    let (findings, differing): (Vec<_>, Vec<_>) = outline.sections.iter().partition(|section| section.is_vital);
    let side = |label: &'static str, (name, report): (&str, &Report)| {
        let commit: String = report.run.commit.chars().take(12).collect();
        html! { <p><strong>{label}</strong>{span("", name)}{(commit != "unknown").then(|| code(&commit))}{time(&report.run.finished)}</p> }
    };
    let paragraphs = differing.iter().flat_map(|section| &section.paragraphs);
    let cards = groups.iter().zip(paragraphs).enumerate().take(pager.shown).map(|(at, (group, paragraph))| {
        let head = paragraph.heading.as_ref().map(|heading| rich(None, heading)).unwrap_or_default();
        html! {
            <Fold key={group.roots[0].as_str()} id={format!("moved-{at}")} starts_open={at < OPEN_AT_FIRST} {head}>
                if group.roots.len() > 1 { <UnitList model={model.clone()} units={Shared::new(group.roots.clone())} /> }
                {for group.notes.iter().map(|note| message(note))}
                <Differences differences={Shared(Rc::new(group.differences.clone()))} sides={Sides::COMPARISON} />
            </Fold>
        }
    });
    let view = view.clone();
    html! {
        <>
            <h1>{"What moved"}</h1>
            <div class="sides">
                {side("Old", sides[0])}
                <button onclick={move |_| view.dispatch(Action::Swap)}>{"⇄ Swap sides"}</button>
                {side("New", sides[1])}
            </div>
            <div class={classes!("verdict", outline.tone.class())} role="status">
                {for outline.lead.iter().map(|lead| html! { <p>{rich(None, lead)}</p> })}
            </div>
            {for findings.into_iter().map(|section| html! { <Findings model={(!swapped).then(|| model.clone())} section={Shared::new(section.clone())} /> })}
            if !groups.is_empty() {
                <section><h2>{"What differs"}</h2>{cards.collect::<Html>()}{pager.more(groups.len())}</section>
            }
        </>
    }
}
