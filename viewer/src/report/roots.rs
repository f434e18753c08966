//! The list of roots.

use terragucci_analysis::query::Selection;
use terragucci_analysis::reasons::{OpenReason, root_reasons};
use terragucci_model::schema::{HighlightReason, Root, Stage};
use terragucci_model::text::{counted, grouped_digits};
use terragucci_view::reason_words;
use yew::prelude::*;

use super::root::RootDetail;
use crate::model::Model;
use crate::widgets::{Fold, Shared, badge, span, use_pager, use_store};

/// At most this many roots start open, since the edits above already show their changes.
const OPEN_AT_FIRST: usize = 5;

#[derive(Properties, PartialEq)]
pub struct RootsProps {
    pub model: Model,

    pub selection: Option<Shared<Selection>>,
}

#[component]
pub fn Roots(RootsProps { model, selection }: &RootsProps) -> Html {
    let pager = use_pager(25);
    let roots = &model.report().roots;
    let order = use_memo((model.clone(), selection.clone()), |_| {
        let mut order: Vec<_> = match selection {
            Some(selection) => selection.roots.iter().map(|found| found.root).collect(),
            None => (0..roots.len()).collect(),
        };
        order.sort_by_cached_key(|&at| urgency(model, &roots[at]));
        order
    });
    let shown = &order[..order.len().min(pager.shown)];
    // A root that the URL names is shown wherever it stands in the list, and stays when it is closed.
    let (store, kept) = (use_store(), use_mut_ref(Vec::new));
    let named = store.toggled.iter().chain([&store.anchor]);
    for at in named.filter_map(|id| model.index().root_position(id.strip_prefix("root-")?)) {
        if !kept.borrow().contains(&at) {
            kept.borrow_mut().push(at);
        }
    }
    let is_linked = |at: usize| store.anchor.strip_prefix("root-") == Some(&roots[at].path);
    let kept = kept.borrow();
    let pinned = kept.iter().filter(|&&at| !shown.contains(&at) && (is_linked(at) || order.contains(&at)));
    let rows = shown.iter().chain(pinned).enumerate().map(|(position, &at)| {
        let root = &roots[at];
        let starts_open = selection.is_none() && position < OPEN_AT_FIRST && urgency(model, root) <= Urgency::Doubtful;
        html! {
            <Fold key={at} id={format!("root-{}", root.path)} {starts_open} head={head(model, root)}>
                <RootDetail model={model.clone()} {at} />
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

/// The order of the list, most urgent first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Failed,
    /// It has a failed check or a policy verdict, or its plan is partial.
    Doubtful,
    Destroys,
    Outlier,

    Changed,
    Unchanged,
}

fn urgency(model: &Model, root: &Root) -> Urgency {
    let is_partial = || !model.index().partial(root).is_empty();
    let has_verdict =
        root.policy.as_ref().is_some_and(|policy| !policy.warnings.is_empty() || !policy.denials.is_empty());
    if root.is_failed() {
        Urgency::Failed
    } else if !root.checks.is_empty() || has_verdict || is_partial() {
        Urgency::Doubtful
    } else if root.highlights.iter().any(|highlight| highlight.action.destroys()) {
        Urgency::Destroys
    } else if model.outliers.contains(&root.path) {
        Urgency::Outlier
    } else if root.is_changed() {
        Urgency::Changed
    } else {
        Urgency::Unchanged
    }
}

fn head(model: &Model, root: &Root) -> Html {
    let actions = [
        ("create", "+", "create"),
        ("update", "~", "update"),
        ("replace", "-/+", "replace"),
        ("delete", "-", "destroy"),
        ("forget", "", "forget"),
    ];
    let counts = actions.into_iter().filter_map(|(action, sign, verb)| {
        let count = root.counts.get(action).filter(|count| **count > 0)?;
        let done = || root.changes.iter().filter(|change| root.did(change, action)).count() as u64;
        let done = root.applied_changes.as_ref().map(|_| done()).filter(|done| done < count && root.is_cut_short());
        let done = done.map(|done| format!("{} of ", grouped_digits(done))).unwrap_or_default();
        // A failed root's counts are grey, because not all of those changes were or will be made.
        Some(badge(
            if root.is_failed() { "note" } else { verb },
            format!("{sign} {done}{} {}", grouped_digits(*count), model.words.verb(verb)).trim_start(),
        ))
    });
    let outputs = (!root.outputs.is_empty()).then(|| badge("note", &counted(root.outputs.len(), "output")));
    // These reasons get no badge, because the counts beside them say the same.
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
    let outlier = model.outliers.contains(&root.path).then(|| badge("near", "outlier"));
    let is_new = |reason: &OpenReason<'_>| match reason {
        OpenReason::Highlight(why) => !is_counted(why),
        // That no other root is alike as a whole is true of most.
        OpenReason::OutlierRoot => false,
        _ => true,
    };
    let reasons = root_reasons(model.index(), root).into_iter().filter(is_new).take(3);
    let reasons = reasons.map(|reason| reason_badge(model, &reason));
    let reasons = outlier.into_iter().chain(reasons);
    let is_idle = !root.is_changed() && !root.is_failed() && model.index().holes(root).is_empty();

    let mut parts = vec![span("name unit", model.root_name(&root.path))];
    parts.extend(counts);
    parts.extend(outputs);
    if root.is_only_planned()
        && model.report().run.stage == Stage::Apply
        && model.report().roots.iter().any(Root::has_applied_changes)
    {
        parts.push(badge("near", "only planned"));
    }
    if is_idle {
        parts.push(span("muted", "no changes"));
    }
    parts.extend(reasons);

    parts.into_iter().collect()
}

/// A badge that says why a root or a group starts open. It holds the reason's first clause, and is red for a destroy
/// or a failure.
fn reason_badge(model: &Model, reason: &OpenReason<'_>) -> Html {
    let words = reason_words(reason, &model.report().run);
    badge(if reason.is_grave() { "destroy" } else { "note" }, words.split([':', ',']).next().unwrap_or(&words))
}
