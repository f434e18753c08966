//! One resource of a diff, or several that share their leaves.

use terragucci_model::schema::{Entry, Leaf, Remark};
use terragucci_model::text::{counted, listed};
use terragucci_view::{Context, Line, contexts, remark_words, sign, split_computed, verb};
use yew::prelude::*;

use super::leaf::{leaf_row, with_placeholders};
use crate::model::Model;
use crate::widgets::{Shared, badge, span, use_pager};

#[derive(Default)]
pub(super) struct Head {
    pub verb: &'static str,
    pub sign: &'static str,
    pub names: Vec<String>,
    pub remarks: Vec<Remark>,
    /// In a difference between two sides, how this resource differs from the other side's, such as "was: destroy".
    pub relation: Option<String>,
    pub is_dropped: bool,
    pub is_shared: bool,
    pub context: Option<ContextSource>,
}

/// Where "Show context" finds the whole values, unchanged lines included, around an entry's changes.
pub(super) struct ContextSource {
    pub model: Model,
    /// The root or instance whose values are shown.
    pub unit: String,
    pub entry: Entry,
}

impl ContextSource {
    fn contexts(&self) -> Vec<Context<'_>> {
        self.model.with_index(|index| contexts(index, &self.unit, &self.entry))
    }
}

impl Head {
    pub fn new(entries: &[&Entry], remarks: &[Remark]) -> Self {
        let name = |entry: &&Entry| match &entry.deposed {
            Some(key) => format!("{} (deposed {key})", entry.address),
            None => entry.address.clone(),
        };
        let (verb, sign) = (verb(entries[0]), sign(entries[0]));
        Self { verb, sign, names: entries.iter().map(name).collect(), remarks: remarks.to_vec(), ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Row {
    pub leaf: Leaf,
    pub relation: Option<&'static str>,
    pub is_dropped: bool,
    /// What the other side of a difference does with this leaf, and the word that introduces it.
    pub rival: Option<(&'static str, Leaf)>,
}

#[derive(Properties, PartialEq)]
pub(super) struct BlockProps {
    pub contents: Shared<(Head, Vec<Row>)>,
}

#[component]
pub(super) fn BlockView(BlockProps { contents }: &BlockProps) -> Html {
    let (head, rows) = &**contents;
    let contexts = head.context.as_ref().map(ContextSource::contexts).unwrap_or_default();
    let pager = use_pager(20);
    let names_pager = use_pager(6);
    let shows_context = use_state(|| false);
    let shows_computed = use_state(|| false);
    let toggle = |state: &UseStateHandle<bool>| {
        let state = state.clone();
        move |_| state.set(!*state)
    };

    let plain: Vec<_> =
        rows.iter().filter(|row| row.rival.is_none() && row.relation.is_none()).map(|row| &row.leaf).collect();
    let computed = if *shows_computed { Vec::new() } else { split_computed(&plain).1 };
    // `computed` is in the order of `rows`, so one pass over both leaves out the computed rows.
    let mut hidden = computed.iter().peekable();
    let mut shown: Vec<_> =
        rows.iter().filter(|row| hidden.next_if(|leaf| std::ptr::eq(**leaf, &row.leaf)).is_none()).collect();
    shown.sort_by_key(|row| !row.leaf.forces_replacement);

    let is_undone = head.remarks.iter().any(|remark| matches!(remark, Remark::Failed | Remark::NotStarted));
    let name = |name: &String| html! { <code class="address">{with_placeholders(name)}</code> };
    let verb = if head.sign == head.verb { head.verb.to_owned() } else { format!("{} {}", head.sign, head.verb) };
    html! {
        <div class={classes!("block", head.is_dropped.then_some("dropped"))}>
            <div class="head">
                if !head.is_dropped { {badge(if is_undone { "note" } else { head.verb }, &verb)} }
                if head.names.len() > 1 {
                    <strong>{counted(head.names.len(), if head.is_shared { "resource" } else { "instance" })}</strong>
                }
                {for head.names.iter().take(names_pager.shown).map(name)}
                {names_pager.more(head.names.len())}
                {head.relation.as_ref().map(|relation| badge("relation", relation))}
                {for head.remarks.iter().map(remark_badge)}
                if !contexts.is_empty() {
                    <button class="quiet" aria-expanded={shows_context.to_string()} onclick={toggle(&shows_context)}>
                        {if *shows_context { "Hide context" } else { "Show context" }}
                    </button>
                }
            </div>
            {for shown.iter().take(pager.shown).map(|row| leaf_row(row))}
            {pager.more(shown.len())}
            if !computed.is_empty() {
                <button class="computed" title="Show their old values" onclick={toggle(&shows_computed)}>
                    {span("", &format!("Known after apply: {}", listed(computed.iter().map(|leaf| &leaf.path), 12)))}
                </button>
            }
            if *shows_context {
                {for contexts.iter().map(|context| html! { <Lines name={context.name.to_owned()} lines={Shared::new(context.lines())} /> })}
            }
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

#[derive(Properties, PartialEq)]
struct LinesProps {
    name: String,
    lines: Shared<Vec<Line>>,
}

#[component]
fn Lines(LinesProps { name, lines }: &LinesProps) -> Html {
    let pager = use_pager(80);
    let line = |line: &Line| {
        let class = match line.sign {
            "+" => "line add",
            "-" => "line remove",
            _ => "line",
        };
        span(class, &format!("{} {}", line.sign, line.text))
    };
    html! { <div class="context">{span("name", name)}{for lines.iter().take(pager.shown).map(line)}{pager.more(lines.len())}</div> }
}
