//! The comparison of the page's report with another: what changed between two plans of the same roots.

use terragucci_analysis::Query;
use terragucci_model::Report;
use terragucci_model::text::visible;
use terragucci_view::selected_comparison_outline;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;
use yew::prelude::*;

use crate::model::Model;
use crate::report::Findings;
use crate::state::{Action, View};
use crate::widgets::{Shared, code, query_error, rich, span, time};

/// About the length of the longest string that a browser can hold.
const MAX_FILE_BYTES: f64 = 500e6;

/// The report that the page's own is compared with, and the name of its file.
#[derive(Clone, PartialEq)]
pub struct Other(Shared<(String, Report)>, Order);

/// How it is decided which of two reports is the old one.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// The other report is.
    Given,
    /// The one that was made first is.
    ByTime,
}

impl Other {
    pub fn new(name: String, report: Report, order: Order) -> Self {
        Self(Shared::new((name, report)), order)
    }

    pub(crate) fn is_newer_than(&self, own: &Report) -> bool {
        self.1 == Order::ByTime && self.0.1.run.finished > own.run.finished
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
    Ok(Other::new(file.name(), report, Order::ByTime))
}

#[derive(Properties, PartialEq)]
pub struct ComparisonProps {
    pub model: Model,
    pub own_name: AttrValue,
    pub other: Other,
    pub swapped: bool,
    pub query: String,
    pub view: UseReducerDispatcher<View>,
}

#[component]
pub fn ComparisonPage(
    &ComparisonProps { ref model, ref own_name, ref other, swapped, ref query, ref view }: &ComparisonProps,
) -> Html {
    let (name, report) = &*other.0;
    let mut sides = [(name.as_str(), report), (own_name.as_str(), model.report())];
    if swapped {
        sides.reverse();
    }
    let outline_of = |query: &Query| selected_comparison_outline(sides[0].1, sides[1].1, query);
    let outline = use_memo((other.clone(), swapped), |_| outline_of(&Query::default()));
    let query = query.parse::<Query>();
    let narrowed = use_memo((other.clone(), swapped, query.clone()), |_| match &query {
        Ok(query) if query.is_empty() => None,
        query => Some(query.as_ref().map(outline_of).unwrap_or_default()),
    });
    let sections = &narrowed.as_ref().as_ref().unwrap_or(&outline).sections;
    let found = match &query {
        Err(error) => query_error(error),
        Ok(_) if sections.is_empty() => "Nothing that moved matches.".into(),
        Ok(_) => "Only what matches the search.".into(),
    };
    let order = match other.1 {
        Order::Given => None,
        _ if report.run.finished == model.report().run.finished => {
            Some("Both were made at the same time, so this order is a guess.")
        }
        _ if swapped == other.is_newer_than(model.report()) => Some("The one that was made first is taken as old."),
        _ => Some("The one that was made last is taken as old."),
    };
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
                {order.map(|order| span("muted", order))}
            </div>
            <div class={classes!("verdict", outline.tone.class())} role="status">
                {for outline.lead.iter().map(|lead| html! { <p>{rich(None, lead)}</p> })}
            </div>
            if narrowed.is_some() {
                <p class="found" role="status">{found}<a href={if swapped == other.is_newer_than(model.report()) { "#" } else { "#?swap=1" }}>{"Clear the search"}</a></p>
            }
            {for sections.iter().map(|section| html! { <Findings model={(!swapped).then(|| model.clone())} section={Shared::new(section.clone())} /> })}

        </>
    }
}
