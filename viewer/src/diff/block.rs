//! One resource of a diff, or several that share their leaves.

use terragucci_model::schema::{Entry, Leaf, Remark};
use terragucci_model::text::{counted, listed};
use terragucci_view::{Context, contexts, remark_words};
use yew::prelude::*;

use super::leaf::{leaf_row, with_placeholders};
use crate::model::Model;
use crate::widgets::{Lines, Shared, badge, span, use_pager};

#[derive(Default)]
pub struct Head {
    pub verb: &'static str,
    pub sign: &'static str,
    pub names: Vec<String>,
    pub remarks: Vec<Remark>,
    /// Its names are of different resources, and not of the instances of one.
    pub is_shared: bool,
    pub context: Option<ContextSource>,
}

/// Where "Show context" finds the whole values, unchanged lines included, around an entry's changes.
pub struct ContextSource {
    pub model: Model,
    /// The root or instance whose values are shown.
    pub unit: String,
    pub entry: Entry,
}

impl ContextSource {
    fn contexts(&self) -> Vec<Context<'_>> {
        contexts(self.model.index(), &self.unit, &self.entry)
    }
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
    pub contents: Shared<(Head, Vec<Row>)>,
    /// What follows the rows.
    #[prop_or_default]
    pub children: Html,
}

#[component]
pub fn BlockView(BlockProps { contents, children }: &BlockProps) -> Html {
    let (head, rows) = &**contents;
    let contexts = head.context.as_ref().map(ContextSource::contexts).unwrap_or_default();
    let pager = use_pager(20);
    let names_pager = use_pager(6);
    let shows_context = use_state(|| false);
    let shows_quiet = use_state(|| false);
    let toggle = |state: &UseStateHandle<bool>| {
        let state = state.clone();
        move |_| state.set(!*state)
    };

    let (mut shown, quiet): (Vec<_>, Vec<_>) = rows.iter().partition(|row| *shows_quiet || !row.is_quiet);
    shown.sort_by_cached_key(|row| (row.is_quiet, !row.leaf.forces_replacement));
    let quiet_paths = listed(quiet.iter().map(|row| row.leaf.name()), 6);
    let is_undone = head.remarks.iter().any(|remark| matches!(remark, Remark::Failed | Remark::NotStarted));
    let name = |name: &String| html! { <code class="address">{with_placeholders(name)}</code> };
    let verb = if head.sign == head.verb { head.verb.to_owned() } else { format!("{} {}", head.sign, head.verb) };
    html! {
        <div class="block">
            <div class="head">
                {badge(if is_undone { "note" } else { head.verb }, &verb)}
                if head.names.len() > 1 {
                    <strong>{counted(head.names.len(), if head.is_shared { "resource" } else { "instance" })}</strong>
                }
                {for head.names.iter().take(names_pager.shown).map(name)}
                {names_pager.more(head.names.len())}
                {for head.remarks.iter().map(remark_badge)}
                if !contexts.is_empty() {
                    <button class="quiet" aria-expanded={shows_context.to_string()} onclick={toggle(&shows_context)}>
                        {if *shows_context { "Hide context" } else { "Show context" }}
                    </button>
                }
            </div>
            {for shown.iter().take(pager.shown).map(|row| leaf_row(row))}
            {pager.more(shown.len())}
            if !quiet.is_empty() {
                <button class="computed" onclick={toggle(&shows_quiet)}>
                    {span("", &format!("Show {} empty, computed or reordered: {quiet_paths}", counted(quiet.len(), "value")))}
                </button>
            }
            if *shows_context {
                {for contexts.iter().map(|context| html! { <Lines name={context.name.to_owned()} lines={Shared::new(context.lines())} /> })}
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
