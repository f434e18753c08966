use yew::prelude::*;

use super::use_store;
use crate::dom;
use crate::state::{Action, Cause};

#[derive(Properties, PartialEq)]
pub struct FoldProps {
    /// Its anchor, and its name in the URL.
    pub id: String,
    pub starts_open: bool,
    pub head: Html,
    pub children: Html,
}

/// A heading that opens and closes what is under it. What is closed is not rendered.
#[component]
pub fn Fold(FoldProps { id, starts_open, head, children }: &FoldProps) -> Html {
    let store = use_store();
    let is_open = store.is_open(id, *starts_open);
    // A fold may be rendered after the link to it was followed, so it scrolls to itself.
    let is_target = store.target() == id;
    let is_arrival = store.cause == Cause::Browser;
    use_effect_with((is_target.then(|| id.clone()), store.arrivals), move |(id, _)| {
        if let Some(id) = id.as_ref().filter(|_| is_arrival) {
            dom::reveal(id);
        }
    });
    let view = store.dispatcher();
    let toggled = id.clone();
    html! {
        <article id={id.clone()} class={classes!("fold", (store.anchor == *id).then_some("linked"))}>
            <h3>
                <button class="stop" aria-expanded={is_open.to_string()} onclick={move |_| view.dispatch(Action::Toggle(toggled.clone()))}>
                    {head.clone()}
                </button>
            </h3>
            if is_open { <div class="body">{children.clone()}</div> }
        </article>
    }
}
