//! The few things that are done to the page directly. None of them is worth an error when the browser refuses.

use gloo::utils::{document, document_element, history, window};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::HtmlElement;

pub fn text_of(id: &str) -> Option<String> {
    document().get_element_by_id(id)?.text_content()
}

pub fn element(id: &str) -> Option<HtmlElement> {
    document().get_element_by_id(id)?.dyn_into().ok()
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn record(fragment: &str, is_new_step: bool) {
    _ = match is_new_step {
        true => history().push_state_with_url(&JsValue::NULL, "", Some(fragment)),
        false => history().replace_state_with_url(&JsValue::NULL, "", Some(fragment)),
    };
}

/// Scrolls to a fold or a section, and gives it the keyboard.
pub fn reveal(id: &str) {
    let Some(target) = element(id) else { return };
    let target = target.closest(".fold").ok().flatten().unwrap_or(target.into());
    if let Some(button) =
        target.query_selector(".stop").ok().flatten().and_then(|stop| stop.dyn_into::<HtmlElement>().ok())
    {
        _ = button.focus();
    }
    target.scroll_into_view();
}

pub fn take_over() {
    document().get_element_by_id("static").iter().for_each(|summary| summary.remove());
}

pub fn set_ready() {
    _ = document_element().set_attribute("data-viewer", "ready");
}

pub fn switch_theme() {
    let prefers_dark =
        || window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
    let is_dark = document_element().get_attribute("data-theme").map_or_else(prefers_dark, |theme| theme == "dark");
    _ = document_element().set_attribute("data-theme", if is_dark { "light" } else { "dark" });
}

/// Whether the text reached the clipboard, which a page served over plain http does not have.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && wasm_bindgen_futures::JsFuture::from(clipboard.write_text(text)).await.is_ok()
}
