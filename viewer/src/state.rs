//! What the reader has chosen to see. All of it lives in the URL's fragment, so links, reload and Back work.

use std::rc::Rc;

use gloo::events::EventListener;
use gloo::utils::window;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use terragucci_analysis::query::with_terms_toggled;
use yew::prelude::*;

use crate::trail::Trail;
use crate::{dom, keyboard};

const RESERVED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'&')
    .add(b'+')
    .add(b'<')
    .add(b'=')
    .add(b'>')
    .add(b'?')
    .add(b'`')
    .add(b'\\');

const PAUSE_MS: f64 = 1500.0;

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// What caused the latest change of view. It decides whether the page scrolls, or the URL is updated.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Cause {
    /// A link, or Back.
    #[default]
    Browser,
    Typing,
    Click,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct View {
    /// What a link points at, such as `root-envs/prod`.
    pub anchor: String,
    /// The address of the change that it points at in that root.
    pub change: String,
    pub query: String,
    /// The ids of the folds that the reader has toggled away from their initial state.
    pub toggled: Vec<String>,
    /// The id of the edit whose places the map shows.
    pub chosen_edit: Option<String>,
    /// The report is shown although there is a comparison.
    pub hides_comparison: bool,
    pub swapped: bool,
    pub cause: Cause,
    /// Counts the changes that Back should undo. Several can happen between two renders, so a flag would get lost.
    pub steps: u32,
    /// Counts navigations by a link or by Back, so that following the same link twice scrolls twice.
    pub arrivals: u32,
    /// When the search was last typed in, in milliseconds.
    pub typed_at: f64,
}

pub type Store = UseReducerHandle<View>;

/// Creates the view state of a whole page, and keeps it and the URL's fragment in step.
#[hook]
pub fn use_view() -> Store {
    let store = use_reducer(|| View::from_fragment(&dom::fragment()));
    let trail = use_mut_ref(Trail::default);
    let followed = trail.clone();
    use_effect_with(store.dispatcher(), |view| {
        dom::remove_static_summary();
        let view = view.clone();
        // Fired by links inside the page as well as by Back.
        let arrivals =
            EventListener::new(&window(), "popstate", move |_| view.dispatch(Action::Arrive(dom::fragment())));
        let listeners = [keyboard::listen(), Trail::listen(followed), arrivals];

        move || drop(listeners)
    });
    let recorded_steps = use_mut_ref(|| 0);
    use_effect_with((*store).clone(), move |view| {
        let is_new_step = recorded_steps.replace(view.steps) != view.steps;
        if view.cause != Cause::Browser {
            dom::set_fragment(&view.fragment(), is_new_step);
        } else if !trail.borrow_mut().goes_back() {
            dom::reveal(view.target());
            if view.arrivals > 0 {
                dom::keep_focus_in_page();
            }
        }
    });
    store
}

pub enum Action {
    Arrive(String),
    /// The search, and the time in milliseconds.
    Type(String, f64),
    /// Adds these terms to the search, or takes them out.
    ToggleTerms(String),
    Toggle(String),
    ChooseEdit(Option<String>),
    ShowComparison(bool),
    Swap,
}

impl View {
    pub fn from_fragment(fragment: &str) -> Self {
        let fragment = fragment.strip_prefix('#').unwrap_or(fragment);
        let (anchor, settings) =
            fragment.split_once('?').filter(|(_, rest)| rest.contains('=')).unwrap_or((fragment, ""));
        let mut view = Self { anchor: decoded(anchor), ..Self::default() };
        for (name, value) in settings.split('&').filter_map(|setting| setting.split_once('=')) {
            let value = decoded(&value.replace('+', " "));
            match name {
                "q" => view.query = value,
                "root" => view.anchor = format!("root-{value}"),
                "at" => view.change = value,
                "fold" => view.toggled.push(value),
                "edit" => view.chosen_edit = Some(value),
                "view" => view.hides_comparison = value == "report",
                "swap" => view.swapped = true,
                _ => {}
            }
        }
        view
    }

    pub fn fragment(&self) -> String {
        let mut settings = Vec::new();
        if !self.query.is_empty() {
            settings.push(("q", self.query.as_str()));
        }
        if !self.change.is_empty() {
            settings.push(("at", self.change.as_str()));
        }
        settings.extend(self.toggled.iter().map(|id| ("fold", id.as_str())));
        settings.extend(self.chosen_edit.iter().map(|id| ("edit", id.as_str())));
        if self.hides_comparison {
            settings.push(("view", "report"));
        }
        if self.swapped {
            settings.push(("swap", "1"));
        }
        let mut fragment = format!("#{}", encoded(&self.anchor));
        for (position, (name, value)) in settings.into_iter().enumerate() {
            fragment.extend([if position == 0 { "?" } else { "&" }, name, "=", &encoded(value)]);
        }
        fragment
    }

    /// Where the URL lands: on the root that was opened last, or else on what a link pointed at.
    pub fn target(&self) -> &str {
        self.toggled.iter().rfind(|id| id.starts_with("root-")).unwrap_or(&self.anchor)
    }

    pub fn is_open(&self, id: &str, starts_open: bool) -> bool {
        (starts_open || self.anchor == id) != self.toggled.iter().any(|toggled| toggled == id)
    }

    /// The keystrokes of one search make one history entry. A pause ends it, and so does pasting or deleting more than
    /// one character.
    fn typed(&self, query: String, typed_at: f64) -> Self {
        let is_keystroke = query.chars().count().abs_diff(self.query.chars().count()) == 1;
        let goes_on = self.cause == Cause::Typing
            && (self.query.is_empty() || (is_keystroke && typed_at - self.typed_at < PAUSE_MS));
        Self { cause: Cause::Typing, typed_at, steps: self.steps + u32::from(!goes_on), ..self.searching(query) }
    }

    fn searching(&self, query: String) -> Self {
        Self {
            query,
            cause: Cause::Click,
            steps: self.steps + 1,
            hides_comparison: self.hides_comparison,
            swapped: self.swapped,
            arrivals: self.arrivals,
            ..Self::default()
        }
    }
}

impl Reducible for View {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut view = Self { cause: Cause::Click, ..(*self).clone() };
        match action {
            Action::Arrive(fragment) => {
                view = Self { arrivals: self.arrivals + 1, steps: self.steps, ..Self::from_fragment(&fragment) }
            }
            Action::Type(query, at) => view = self.typed(query, at),
            Action::ToggleTerms(terms) => view = self.searching(with_terms_toggled(&self.query, &terms)),
            Action::Toggle(id) => match view.toggled.iter().position(|toggled| *toggled == id) {
                Some(at) => _ = view.toggled.remove(at),
                None => view.toggled.push(id),
            },
            Action::ChooseEdit(id) => view.chosen_edit = id,
            Action::ShowComparison(shown) => {
                view = Self { hides_comparison: !shown, ..self.searching(self.query.clone()) };
            }
            Action::Swap => view.swapped = !view.swapped,
        }
        view.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_view_survives_its_fragment() {
        let awkward = "a b&c=d?e#f%41+é\"";
        let texts = || vec![awkward.to_owned(), "x".into()];
        let view = View {
            anchor: awkward.into(),
            change: awkward.into(),
            query: awkward.into(),
            toggled: texts(),
            chosen_edit: Some(awkward.into()),
            swapped: true,
            ..View::default()
        };
        assert_eq!(View::from_fragment(&view.fragment()), view);
    }

    #[test]
    fn one_search_is_one_step_back() {
        let mut view = Rc::new(View::default());
        let typed = [("a", 0), ("ab", 100), ("a", 200), ("ac", 5000), ("other", 5100), ("", 5200), ("x", 9000)];
        let steps = typed.map(|(query, at)| {
            view = view.clone().reduce(Action::Type(query.into(), at.into()));
            view.steps
        });
        assert_eq!(steps, [1, 1, 1, 2, 3, 4, 4]);
    }

    #[test]
    fn a_link_opens_its_target_until_it_is_closed() {
        let linked = Rc::new(View::from_fragment("#root-envs/prod"));
        assert!(linked.is_open("root-envs/prod", false));
        assert!(!linked.reduce(Action::Toggle("root-envs/prod".into())).is_open("root-envs/prod", false));
    }
}
