//! The links that the reader has followed, so that Back can return the keyboard focus to them.

use std::cell::RefCell;
use std::rc::Rc;

use gloo::events::EventListener;
use gloo::utils::{document, window};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use crate::dom;

const LINKS: &str = "a[href^='#']";

#[derive(Default)]
pub struct Trail {
    /// Each view that was left by a link: its fragment, and that link's address and place among those with the address.
    left: Vec<(String, Option<String>, usize)>,
    is_following: bool,
}

fn links_to(href: Option<&String>) -> Vec<HtmlElement> {
    let Ok(all) = document().query_selector_all(LINKS) else { return Vec::new() };
    let all = (0..all.length()).filter_map(|at| all.item(at)).map(JsCast::unchecked_into::<HtmlElement>);
    all.filter(|link| link.get_attribute("href").as_ref() == href).collect()
}

impl Trail {
    pub fn listen(trail: Rc<RefCell<Self>>) -> EventListener {
        EventListener::new(&window(), "click", move |event| {
            let link = event.target().and_then(|target| target.dyn_into::<Element>().ok()?.closest(LINKS).ok()?);
            let Some(link) = link else { return };
            let href = link.get_attribute("href");
            let place = links_to(href.as_ref()).iter().position(|other| **other == link).unwrap_or(0);
            let mut trail = trail.borrow_mut();
            trail.left.push((dom::fragment(), href, place));
            trail.is_following = true;
        })
    }

    /// On an arrival: whether it is a return to a view that a link left. If so, that link has the focus again.
    pub fn goes_back(&mut self) -> bool {
        let fragment = dom::fragment();
        let is_back = !std::mem::take(&mut self.is_following);
        let left = self.left.iter().rfind(|(from, ..)| is_back && *from == fragment);
        left.is_some_and(|(_, href, place)| {
            links_to(href.as_ref()).get(*place).is_some_and(|link| link.focus().is_ok())
        })
    }
}
