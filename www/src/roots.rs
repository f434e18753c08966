//! Renaming and removing the roots of a report that was built here. A file's name often says little.

use terragucci_model::text::{counted, visible};
use terragucci_viewer::Model;
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::Actions;
use crate::screen::button;

#[derive(Properties, PartialEq)]
pub struct RootEditorProps {
    pub model: Model,
    pub actions: Actions,
    /// How many roots are renamed or left out.
    pub edits: usize,
}

#[component]
pub fn RootEditor(RootEditorProps { model, actions, edits }: &RootEditorProps) -> Html {
    let (is_open, select, input) = (use_state(|| false), use_node_ref(), use_node_ref());
    let act = |is_renaming: bool| {
        let (model, actions, select, input) = (model.clone(), actions.clone(), select.clone(), input.clone());
        move || {
            let position = usize::try_from(select.cast::<HtmlSelectElement>()?.selected_index()).ok()?;
            let name = input.cast::<HtmlInputElement>().filter(|_| is_renaming).map(|input| input.value());
            actions.rename(&model.report().roots.get(position)?.path, name);
            Some(())
        }
    };
    let (rename, remove, setter) = (act(true), act(false), is_open.setter());
    let onsubmit = move |event: SubmitEvent| {
        event.prevent_default();
        rename();
    };
    let options = || {
        model.report().roots.iter().enumerate().map(|(at, root)| html! { <option selected={at == 0}>{visible(model.root_name(&root.path)).into_owned()}</option> })
    };
    html! {
        <div class="choices">
            if *is_open {
                <form class="choices" {onsubmit}>
                    <select aria-label="Root" ref={select.clone()}>{for options()}</select>
                    if model.report().format().has_plans() {
                        <input aria-label="New name" placeholder="New name" required=true ref={input.clone()} />
                        <button>{"Rename"}</button>
                    }
                    <button type="button" onclick={move |_| _ = remove()}>{"Remove"}</button>
                </form>
            } else {
                <button class="quiet" onclick={move |_| setter.set(true)}>{"Edit the list of roots"}</button>
            }
            if *edits > 0 {
                <span class="muted">{counted(*edits, "root")}{" renamed or removed"}</span>
                {button("Undo the last of these", "quiet", actions, Actions::undo)}
            }
        </div>
    }
}
