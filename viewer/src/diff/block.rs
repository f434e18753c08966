//! One resource of a diff, or several that share their leaves.

use terragucci_model::schema::{Leaf, Place, Remark};
use terragucci_model::text::{counted, listed};
use terragucci_view::remark_words;
use yew::prelude::*;

use super::leaf::{leaf_row, with_placeholders};
use super::whole::Whole;
use crate::marks::{mark, use_marks};
use crate::model::Model;
use crate::widgets::{Shared, badge, span, use_pager};

#[derive(Default)]
pub struct Head {
    pub verb: &'static str,
    pub sign: &'static str,
    pub names: Vec<String>,
    pub remarks: Vec<Remark>,
    /// Its names are of different resources, and not of the instances of one.
    pub is_shared: bool,
    /// The objects that can be shown whole.
    pub places: Vec<Place>,
    /// The id of its mark, if it can be marked as read.
    pub mark: Option<String>,
    /// The title of each of its findings, after whether that is high.
    pub findings: Vec<(bool, String)>,
    pub is_linked: bool,
}

pub struct Row {
    pub leaf: Leaf,
    /// It is shown only on request.
    pub is_quiet: bool,
    /// How many places have it, when not all do.
    pub share: Option<String>,
}

#[derive(Properties, PartialEq)]
pub struct BlockProps {
    pub model: Model,
    pub contents: Shared<(Head, Vec<Row>)>,
    /// What follows the rows.
    #[prop_or_default]
    pub children: Html,
}

#[component]
pub fn BlockView(BlockProps { model, contents, children }: &BlockProps) -> Html {
    let (head, rows) = &**contents;

    let (pager, marks) = (use_pager(20), use_marks());
    let names_pager = use_pager(6);
    // An object that goes has nothing else to show.
    let is_going = matches!(head.verb, "destroy" | "forget") && head.places.len() == 1;
    let shows_whole = use_state(|| is_going);
    let shows_quiet = use_state(|| false);
    let is_read = head.mark.as_ref().is_some_and(|id| marks.has(id));
    let opens_read = use_state(|| false);
    let toggle = |state: &UseStateHandle<bool>| {
        let state = state.clone();
        move |_| state.set(!*state)
    };

    let (mut shown, quiet): (Vec<_>, Vec<_>) = rows.iter().partition(|row| *shows_quiet || !row.is_quiet);
    shown.sort_by_key(|row| (row.is_quiet, !row.leaf.forces_replacement));
    let quiet_paths = listed(quiet.iter().map(|row| row.leaf.name()), 6);
    let is_undone = head.remarks.iter().any(|remark| matches!(remark, Remark::Failed | Remark::NotStarted));
    let name = |name: &String| html! { <code class="address">{with_placeholders(name)}</code> };
    let verb = if head.sign == head.verb {
        head.verb.to_owned()
    } else {
        format!("{} {}", head.sign, model.words.verb(head.verb))
    };
    html! {
        <div class={classes!("block", head.is_linked.then_some("linked"), (is_read && !*opens_read).then_some("read"))}>
            <div class="head">
                {badge(if is_undone { "note" } else { head.verb }, &verb)}
                if head.names.len() > 1 {
                    <strong>{counted(head.names.len(), if head.is_shared { "resource" } else { "instance" })}</strong>
                }
                {for head.names.iter().take(names_pager.shown).map(name)}
                {names_pager.more(head.names.len())}
                {for head.remarks.iter().map(remark_badge)}
                {for head.findings.iter().map(|(is_high, title)| badge(if *is_high { "destroy" } else { "near" }, title))}
                <span class="tools">
                    if is_read && !*opens_read {
                        <button class="quiet" onclick={toggle(&opens_read)}>{"Show again"}</button>
                    } else if !head.places.is_empty() {
                        <button class="quiet" aria-expanded={shows_whole.to_string()} onclick={toggle(&shows_whole)}>
                            {if *shows_whole { "Hide whole object" } else { "Show whole object" }}
                        </button>
                    }
                    {head.mark.as_ref().map(|id| mark(&marks, id))}
                </span>
            </div>
            {for shown.iter().take(pager.shown).map(|row| leaf_row(row))}
            {pager.more(shown.len())}
            if !quiet.is_empty() {
                <button class="computed" onclick={toggle(&shows_quiet)}>
                    {span("", &format!("Show {} empty, computed or reordered: {quiet_paths}", counted(quiet.len(), "value")))}
                </button>
            }
            if *shows_whole {
                <Whole model={model.clone()} places={head.places.clone()} />
            }
            {children.clone()}
        </div>
    }
}

fn remark_badge(remark: &Remark) -> Html {
    let words = remark_words(remark);
    match remark {
        Remark::Failed => badge("failed", &words),
        Remark::Applied => badge("create", &words),
        Remark::NotStarted | Remark::Interrupted | Remark::Pending | Remark::Corrective => badge("near", &words),
        _ => span("muted", &words),
    }
}
