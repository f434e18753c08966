//! The comparison of the page's report with another: what changed between two plans of the same roots.

use terragucci_model::Report;
use terragucci_model::text::visible;
use terragucci_view::{compare, comparison_outline};
use wasm_bindgen_futures::JsFuture;
use web_sys::File;
use yew::prelude::*;

use crate::model::Model;
use crate::report::Findings;
use crate::state::{Action, View};
use crate::widgets::{Shared, code, rich, span, time};

/// About the length of the longest string that a browser can hold.
const MAX_FILE_BYTES: f64 = 500e6;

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
    let outline = use_memo((other.clone(), swapped), |_| comparison_outline(&compare(sides[0].1, sides[1].1)));
    let side = |label: &'static str, (name, report): (&str, &Report)| {
        let commit: String = report.run.commit.chars().take(12).collect();
        html! { <p><strong>{label}</strong>{span("", name)}{(commit != "unknown").then(|| code(&commit))}{time(&report.run.finished)}</p> }
    };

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
            {for outline.sections.iter().map(|section| html! { <Findings model={(!swapped).then(|| model.clone())} section={Shared::new(section.clone())} /> })}

        </>
    }
}
