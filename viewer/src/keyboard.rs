//! The keyboard shortcuts, and the help dialog that lists them.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::{document, window};
use terragucci_view::QUERY_HELP;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDialogElement, HtmlElement, KeyboardEvent};
use yew::prelude::*;

use crate::dom;

const KEYS: [(&str, &str); 5] = [
    ("/", "search"),
    ("j  k", "go to the next or previous group, root or section"),
    ("Enter", "open or close it"),
    ("Esc", "leave the search box, or close this help"),
    ("?", "show this help"),
];

pub fn listen() -> EventListener {
    EventListener::new_with_options(&window(), "keydown", EventListenerOptions::enable_prevent_default(), |event| {
        let Some(event) = event.dyn_ref::<KeyboardEvent>() else { return };
        let target = event.target().and_then(|target| target.dyn_into::<HtmlElement>().ok());
        let field =
            target.filter(|target| target.matches("input:not([type=checkbox], [type=file]), select").unwrap_or(false));
        match (event.key().as_str(), field) {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
            ("Escape", Some(field)) => _ = field.blur(),
            ("Enter", Some(field)) if field.id() == "search" => _ = field.blur(),
            ("/", None) => focus(dom::element("search")),
            ("j", None) => step(1),
            ("k", None) => step(-1),
            ("?", None) => toggle_help(),
            _ => return,
        }
        event.prevent_default();
    })
}

fn focus(element: Option<HtmlElement>) {
    if let Some(element) = element {
        _ = element.focus();
    }
}

/// Moves the focus to the heading of the next (1) or previous (-1) fold.
fn step(by: i32) {
    let Ok(stops) = document().query_selector_all(".stop") else { return };
    let stop = |at: i32| stops.item(u32::try_from(at).ok()?)?.dyn_into::<HtmlElement>().ok();
    let current: Option<Element> =
        document().active_element().and_then(|active| active.closest(".fold").ok()??.query_selector(".stop").ok()?);
    let at = (0..stops.length() as i32).find(|&at| stop(at).map(Element::from) == current);
    focus(stop(at.map_or(0, |at| at + by)));
}

pub fn toggle_help() {
    let Some(help) = dom::element("help").and_then(|help| help.dyn_into::<HtmlDialogElement>().ok()) else { return };
    if help.open() {
        help.close();
    } else {
        _ = help.show_modal();
    }
}

pub fn help() -> Html {
    let rows = |rows: &[(&'static str, &'static str)]| -> Html {
        rows.iter().map(|(term, meaning)| html! { <><dt><code>{*term}</code></dt><dd>{*meaning}</dd></> }).collect()
    };
    html! {
        <dialog id="help" aria-label="Help">
            <button class="close" onclick={|_| toggle_help()}>{"Close"}</button>
            <h2>{"Keys"}</h2>
            <dl class="facts">{rows(&KEYS)}</dl>
            <h2>{"Search"}</h2>
            <dl class="facts">{rows(&QUERY_HELP)}</dl>
        </dialog>
    }
}
