//! Renders text from a report. All such text goes through these functions, which show control characters as escapes.

use terragucci_model::Error;
use terragucci_model::text::{safe_url, visible, visible_lines};
use terragucci_view::{Rich, Span};
use yew::prelude::*;

use super::{Shared, UnitList};
use crate::model::Model;
use crate::state::encoded;

const NAMES_SHOWN: usize = 20;

pub fn span(class: &'static str, text: &str) -> Html {
    html! { <span {class}>{visible(text).into_owned()}</span> }
}

pub fn code(text: &str) -> Html {
    html! { <code>{visible(text).into_owned()}</code> }
}

pub fn badge(kind: &'static str, text: &str) -> Html {
    html! { <span class={classes!("badge", kind)}>{visible(text).into_owned()}</span> }
}

/// A report's time, to the minute.
pub fn time(time: &str) -> Html {
    span("muted", &time.get(..16).map_or(time.to_owned(), |time| time.replace('T', " ") + " UTC"))
}

pub fn message(text: &str) -> Html {
    html! { <p class="message">{visible_lines(text)}</p> }
}

/// A link if `url` is http(s) or relative. Any other address, such as `javascript:`, is shown as text.
pub fn link(words: &str, url: &str) -> Html {
    match safe_url(url) {
        Some(url) => html! { <a href={url.to_owned()} rel="noreferrer">{visible(words).into_owned()}</a> },
        None => span("", &format!("{words} ({url})")),
    }
}

/// The link to a file that a report names by its path.
pub fn file_url(path: &str) -> String {
    if path.contains("://") { path.to_owned() } else { encoded(path) }
}

/// Where a root is shown, if this report has it. An instance is shown in the report's only root.
pub fn unit_url(model: &Model, unit: &str) -> Option<String> {
    let root = model.index().root_of(unit).map(|root| root.path.clone())?;
    Some(format!("#root-{}", encoded(&root)))
}

pub fn change_url(root: &str, address: &str) -> String {
    format!("#root-{}?at={}", encoded(root), encoded(address))
}

pub fn unit_link(model: Option<&Model>, unit: &str) -> Html {
    match model.and_then(|model| Some((unit_url(model, unit)?, model.root_name(unit)))) {
        Some((href, name)) => html! { <a class="unit" {href}>{visible(name).into_owned()}</a> },
        None => span("unit", unit),
    }
}

pub fn rich(model: Option<&Model>, text: &Rich) -> Html {
    let part = |part: &Span| match part {
        Span::Words(words) | Span::Quote(words) => visible(words).into_owned().into(),
        Span::Strong(words) => html! { <strong>{words}</strong> },
        Span::Code(text) => code(text),
        Span::Link(text, url) => link(text, url),

        Span::Units(units) if units.len() > NAMES_SHOWN => {
            html! { <UnitList model={model.cloned()} units={Shared::new(units.clone())} /> }
        }
        Span::Units(units) => {
            let mut parts = Vec::<Html>::new();
            for unit in units {
                if !parts.is_empty() {
                    parts.push(", ".into());
                }
                parts.push(unit_link(model, unit));
            }

            parts.into_iter().collect()
        }
    };
    text.0.iter().map(part).collect()
}

pub fn query_error(error: &Error) -> String {
    visible(&format!("{}: {}.", error.message(), error.hint().unwrap_or_default())).into_owned()
}
