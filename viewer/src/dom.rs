//! Direct access to the page, outside Yew. Errors are ignored: the page still works if the browser refuses any of these.

use gloo::utils::{document, document_element, history, window};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlElement};

pub fn text_of(id: &str) -> Option<String> {
    document().get_element_by_id(id)?.text_content()
}

pub fn element(id: &str) -> Option<HtmlElement> {
    document().get_element_by_id(id)?.dyn_into().ok()
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

/// Writes the URL's fragment: as a new history entry that Back undoes, or over the current entry.
pub fn set_fragment(fragment: &str, is_new_step: bool) {
    if is_new_step {
        _ = history().push_state_with_url(&JsValue::NULL, "", Some(fragment));
    } else {
        _ = history().replace_state_with_url(&JsValue::NULL, "", Some(fragment));
    }
}

/// Scrolls to a fold or a section, or to the linked change in it, and moves the keyboard focus there.
pub fn reveal(id: &str) {
    let Some(target) = element(id) else { return };
    let target = target.closest(".fold").ok().flatten().unwrap_or(target.into());
    let change = target.query_selector(".block.linked").ok().flatten();
    let heading = target.query_selector(":scope > h3 > .stop").ok().flatten();
    focus(change.clone().or(heading).unwrap_or(target.clone()));
    change.unwrap_or(target).scroll_into_view();
}

/// After a link that was itself removed, the keyboard goes on from the top of what is shown.
pub fn keep_focus_in_page() {
    let is_lost = document().active_element().is_none_or(|active| active.tag_name() == "BODY");
    if let Some(top) = document().query_selector("h1").ok().flatten().filter(|_| is_lost) {
        focus(element("changes").filter(|_| fragment().contains("q=")).map_or(top, Into::into));
    }
}

fn focus(target: Element) {
    let target: HtmlElement = target.unchecked_into();
    if target.tab_index() < 0 {
        target.set_tab_index(-1);
    }
    _ = target.focus();
}

/// How many items a list shows, if `button` is the one that shows more of it. Returns the list too.
pub fn list_before(button: &Element) -> Option<(Element, u32)> {
    let previous = button.previous_element_sibling()?;
    let list = match previous.tag_name().as_str() {
        "UL" => previous,
        "TABLE" => previous.last_element_child()?,
        _ => button.parent_element()?,
    };
    let items = list.children();
    let count = (0..).map_while(|at| items.item(at)).take_while(|item| item != button).count();
    Some((list, count as u32))
}

/// Moves the keyboard focus to an item of a list, or to the heading that opens it.
pub fn focus_item(list: &Element, position: u32) {
    let Some(item) = list.children().item(position) else { return };
    focus(item.query_selector(".stop").ok().flatten().unwrap_or(item));
}

pub fn stored(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

pub fn store(key: &str, text: &str) {
    if let Ok(Some(storage)) = window().local_storage() {
        _ = storage.set_item(key, text);
    }
}

/// Removes the HTML summary that the page shows until the viewer starts.
pub fn remove_static_summary() {
    if let Some(summary) = document().get_element_by_id("static") {
        summary.remove();
    }
}

/// `loading`, `ready` or `failed`.
pub fn set_state(state: &str) {
    _ = document_element().set_attribute("data-viewer", state);
}

pub fn switch_theme() {
    let prefers_dark =
        || window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
    let is_dark = document_element().get_attribute("data-theme").map_or_else(prefers_dark, |theme| theme == "dark");
    _ = document_element().set_attribute("data-theme", if is_dark { "light" } else { "dark" });
}

/// Copies the text, and says whether that worked. A page that is served over plain http has no clipboard.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && wasm_bindgen_futures::JsFuture::from(clipboard.write_text(text)).await.is_ok()
}
