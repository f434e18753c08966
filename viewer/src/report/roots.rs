//! The list of roots.

use terragucci_model::query::Selection;
use terragucci_model::reasons::{OpenReason, root_reasons};
use terragucci_model::schema::{Fold as Folding, HighlightReason, Root};
use terragucci_model::text::{counted, grouped_digits};
use yew::prelude::*;

use super::cards::{near_badge, reason_badge};
use super::root::RootDetail;
use crate::model::Model;
use crate::widgets::{Fold, Shared, badge, span, use_pager};

/// Of the roots that have a reason to be open, so many start so. Their changes have been shown above already.
const OPEN_AT_FIRST: usize = 5;

#[derive(Properties, PartialEq)]
pub struct RootsProps {
    pub model: Model,
    pub anchor: String,
    pub selection: Option<Shared<Selection>>,
}

#[component]
pub fn Roots(&RootsProps { model, ref anchor, ref selection }: &RootsProps) -> Html {
    let pager = use_pager(25);
    let roots = &model.report.roots;
    let mut order: Vec<_> = match selection {
        Some(selection) => selection.roots.iter().map(|found| found.root).collect(),
        None => (0..roots.len()).collect(),
    };
    order.sort_by_key(|&at| urgency(model, &roots[at]));
    let linked = anchor.strip_prefix("root-").and_then(|path| model.index.root_position(path));
    let shown = &order[..order.len().min(pager.shown)];
    let pinned = linked.filter(|at| !shown.contains(at));
    let rows = pinned.iter().chain(shown).enumerate().map(|(position, &at)| {
        let root = &roots[at];
        let is_urgent = root.fold == Folding::Open && position < OPEN_AT_FIRST && urgency(model, root) < 4;
        let starts_open = selection.is_none() && (is_urgent || roots.len() == 1);
        html! {
            <Fold key={at} id={format!("root-{}", root.path)} {starts_open} head={head(model, root)}>
                <RootDetail {model} {at} />
            </Fold>
        }
    });
    html! {
        <section id="roots">
            <h2>{format!("{}s ", model.words.root_title)}{span("count", &grouped_digits(order.len() as u64))}</h2>
            {rows.collect::<Html>()}
            {pager.more(order.len())}
        </section>
    }
}

/// Lowest first. A reason that a root shares with its whole group has been read there.
fn urgency(model: Model, root: &Root) -> u8 {
    let group = root.group.as_ref().and_then(|id| model.index.group(id));
    match () {
        () if root.is_failed() => 0,
        () if root.fold != Folding::Open => 5 + u8::from(!root.is_changed()),
        () if !root.checks.is_empty() || root.policy.is_some() || !model.index.partial(root).is_empty() => 1,
        () if root.highlights.iter().any(|highlight| highlight.action.destroys()) => 2,
        () if group.is_none_or(|group| group.outlier) => 3,
        () => 4,
    }
}

fn head(model: Model, root: &Root) -> Html {
    let actions = [
        ("create", "+", "create"),
        ("update", "~", "update"),
        ("replace", "-/+", "replace"),
        ("delete", "-", model.words.destroy_verb),
        ("forget", "", "forget"),
    ];
    let counts = actions.into_iter().filter_map(|(action, sign, verb)| {
        let count = root.counts.get(action).filter(|count| **count > 0)?;
        // A failed root has not done, or will not do, all that it counts.
        Some(badge(
            if root.is_failed() { "note" } else { verb },
            format!("{sign} {} {verb}", grouped_digits(*count)).trim_start(),
        ))
    });
    let outputs = (!root.outputs.is_empty()).then(|| badge("note", &counted(root.outputs.len(), "output")));
    // The counts already name these.
    let is_counted = |why: &HighlightReason| {
        matches!(
            why,
            HighlightReason::Destroys
                | HighlightReason::DestroysProtected
                | HighlightReason::Replaces
                | HighlightReason::ReplacesForcedBy(_)
                | HighlightReason::Forgets
                | HighlightReason::Removes
        )
    };
    let near = root.group.as_ref().and_then(|id| near_badge(model.index.group(id)?));
    let is_new = |reason: &OpenReason<'_>| match reason {
        OpenReason::Highlight(why) => !is_counted(why),
        OpenReason::OutlierRoot => near.is_none(),
        _ => true,
    };
    let reasons = root_reasons(&model.index, root).into_iter().filter(is_new).take(3);
    let reasons = reasons.map(|reason| reason_badge(model, &reason));
    let reasons = near.clone().into_iter().chain(reasons);
    let is_idle = !root.is_changed() && !root.is_failed() && model.index.holes(root).is_empty();
    let group = root.group.as_ref().map(|id| span("muted end", &format!("group {}", model.index.label(id))));
    let parts = counts.chain(outputs).chain(is_idle.then(|| span("muted", "no changes"))).chain(reasons).chain(group);
    std::iter::once(span("name unit", &root.path)).chain(parts).collect()
}
