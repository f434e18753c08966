//! From a plan to a root of the report. This is the one place that has both the plan and its redacted view: the digests
//! over the real values need the first, and all else is given only the second.

use terragucci_analysis::edits::Holdings;
use terragucci_model::json::{Index, Node};
use terragucci_model::schema::{NoValues, PlanFiles, Stage};
use terragucci_model::{Result, objects};

use super::change::change;
use super::drift::relevant_drift;
use super::facts;
use super::noise::{count_without_noise, take_noise};
use super::outside::mark_undoing;
use super::scope::scope;
use super::setters::add_setters;
use crate::digest::ExactEntry;
use crate::draft::{Context, Draft, sorted};
use crate::findings::review;
use crate::host::Workers;
use crate::plan::{Plan, Verb, provisioners};
use crate::redact::{PlanSecrets, RedactedChange, View};

/// Reads, digests, redacts and stores one plan. `text` is its human-readable form. It fails only if the host cannot
/// store.
pub(crate) fn read_root(
    path: &str,
    plan: &Plan,
    first_pass: PlanSecrets,
    text: Option<&str>,
    context: &Context<'_>,
) -> Result<Draft> {
    let (node, workers) = (plan.root(), context.workers.only_if(plan.is_large()));
    let list = if *context.stage == Stage::Drift { "resource_drift" } else { "resource_changes" };
    let names_only = (plan.is_unmarked() && !context.show_unmarked) || context.withholds_values;
    let view = || match names_only {
        true => View::of_document(node, true, context.scrubber),
        false => View::of_plan(node, first_pass, context.scrubber),
    };
    let (view, real) =
        workers.both(view, || workers.map_many(&Vec::from_iter(node.items_of(list)), |it| ExactEntry::new(*it)));
    let entries = workers.map_many(&real, |it| RedactedChange::new(&it.entry, &view));

    let stored = || (!names_only).then(|| store(path, text, &view, context)).transpose();
    let digested = || digest(path, node, &real, &entries, &view, context, workers);
    let (mut draft, (stored, digested)) =
        workers.both(|| describe(path, plan, &view, &entries, names_only, context), || workers.both(stored, digested));
    if let Some(files) = stored? {
        (draft.root.plan, draft.hidden, draft.objects) = (files, view.hidden_count(), digested.objects);
        draft.untouched = digested.untouched;
    }

    if node.flag("errored") {
        draft.fail("planning failed part way, so the changes shown are incomplete and cannot be applied");
    } else if digested.plan.is_some() {
        draft.root.plan_digest = digested.plan;
        draft.root.redacted_digests = digested.redacted_exact.is_some();
        draft.secret_digest =
            digested.redacted_exact.as_ref().filter(|it| **it != digested.exact).map(|_| digested.exact.clone());
        draft.root.exact_digest = digested.redacted_exact.or(Some(digested.exact));
        let outputs = node.members_of("output_changes").map(|(_, change)| Verb::of(change));
        let mut verbs = entries.iter().map(|entry| entry.verb).chain(outputs);
        draft.root.changing = verbs.any(|verb| !matches!(verb, Some(Verb::NoOp | Verb::Read | Verb::Open)));
    } else {
        draft.hole(
            "(the plan's digest)".into(),
            None,
            "a number is too large for it, so no approval can bind this plan",
        );
    }
    Ok(draft)
}

/// The root with its changes, diffed and judged.
fn describe<'a>(
    path: &str,
    plan: &Plan,
    view: &'a View<'a>,
    entries: &'a [RedactedChange<'a>],
    names_only: bool,
    context: &Context<'_>,
) -> Draft {
    let (root, code, is_drift) = (view.root(), view.code(), *context.stage == Stage::Drift);
    let mut draft = Draft::new(path);
    draft.root.binary = plan.binary();
    draft.root.no_values =
        names_only.then_some(if context.withholds_values { NoValues::Withheld } else { NoValues::Unmarked });
    draft.root.incomplete = plan.root().get("complete").is_some_and(Node::is_false) && !plan.root().flag("errored");
    draft.root.scope = scope(entries);
    draft.root.checks = facts::failed_checks(root, names_only);
    draft.hidden_by_change = entries.iter().flat_map(RedactedChange::hidden_by_change).collect();
    facts::count(&mut draft, entries);

    let touched =
        Vec::from_iter(entries.iter().filter(|entry| entry.is_touched()).filter_map(|it| Some((it, it.verb?))));
    let has_code = !is_drift && root.get("configuration").is_some();
    let mut changes = context.workers.only_if(plan.is_large()).map_many(&touched, |(entry, verb)| {
        let mut change = change(entry, *verb);
        if has_code {
            add_setters(&mut change, entry, &code);
        }
        (*entry, change)
    });
    if is_drift {
        draft.root.drift = sorted(take_noise(&mut changes, root, &code, context.drift_config));
    } else {
        mark_undoing(&mut changes, root);
    }
    draft.reviewed = review(path, root, &code, entries, &mut changes, is_drift, context.cross_root_ids);
    draft.root.changes = sorted(changes.into_iter().map(|(_, change)| change).collect());
    if is_drift {
        count_without_noise(&mut draft.root);
    } else {
        facts::read_outputs(&mut draft, root, plan.version().is_some_and(|version| version < (0, 14)));
        draft.root.invocations = facts::invocations(root);
        draft.root.drift = sorted(relevant_drift(root));
        facts::read_deferred(&mut draft, root);
    }
    draft
}

/// Has the host store the redacted plan and its text.
fn store(path: &str, text: Option<&str>, view: &View<'_>, context: &Context<'_>) -> Result<PlanFiles> {
    let json = context.store(path, "plan.json", &mut |out| view.write(out))?;
    let text = text.map(|text| context.store(path, "plan.txt", &mut |out| out(&view.plan_text(text)))).transpose()?;
    Ok(PlanFiles { json: Some(json), text, ..PlanFiles::default() })
}

#[derive(Default)]
struct Digested {
    plan: Option<String>,
    /// Over the real values.
    exact: String,
    /// Set if the published digests are those of the redacted plan.
    redacted_exact: Option<String>,
    objects: String,
    untouched: Holdings,
}

/// `real` and `entries` have the same entries, before and after redaction.
fn digest(
    path: &str,
    plan: Node<'_>,
    real: &[ExactEntry<'_>],
    entries: &[RedactedChange<'_>],
    view: &View<'_>,
    context: &Context<'_>,
    workers: Workers<'_>,
) -> Digested {
    let own_provisioners = provisioners(plan);
    let mut covered = vec!["output_changes", "action_invocations"];
    let parts = covered.iter().filter_map(|name| plan.get(name)).chain(own_provisioners.iter().map(|(_, node)| *node));
    let hides = parts.chain(real.iter().map(|it| it.entry.node)).any(|part| view.hides_in(part));
    covered.extend((!own_provisioners.is_empty()).then_some("configuration"));

    // Hiding a key changes its object's canonical order, so what has a hidden part is copied and read again.
    let hiding = real.iter().map(|it| it.entry.node).filter(|entry| view.hides_in(*entry));
    let mut text = format!(r#"{{"entries":[{}]"#, Vec::from_iter(hiding.map(|entry| view.copy_of(entry))).join(","));
    for (name, part) in covered.iter().filter(|_| hides).filter_map(|name| Some((name, plan.get(name)?))) {
        text.extend([",\"", name, "\":", &view.copy_of(part)]);
    }
    text.push('}');
    let Ok(index) = Index::with_depth(&text, usize::MAX) else { return Digested::default() };
    let copy = index.root(&text);
    let copies = Vec::from_iter(copy.items_of("entries").map(ExactEntry::new));
    let mut copies = copies.iter();
    let shown = Vec::from_iter(
        real.iter().filter_map(|it| if view.hides_in(it.entry.node) { copies.next() } else { Some(it) }),
    );

    let (real, digests, is_redacted) = (Vec::from_iter(real), context.digests, hides && context.redacts_digests);
    let (published_plan, published) = if is_redacted { (copy, &shown) } else { (plan, &real) };
    let of_plan = || digests.of_plan(published_plan, published.iter().map(|it| &it.entry));
    let others = || Digested {
        plan: None,
        exact: digests.exact(plan, &real, &own_provisioners),
        redacted_exact: is_redacted.then(|| digests.exact(copy, &shown, &provisioners(copy))),
        objects: object_lines(path, entries, &shown),
        untouched: untouched(entries, &shown),
    };
    let (plan, others) = workers.both(of_plan, others);
    Digested { plan, ..others }
}

fn untouched(entries: &[RedactedChange<'_>], shown: &[&ExactEntry<'_>]) -> Holdings {
    let objects = entries.iter().zip(shown).filter(|(entry, _)| entry.verb == Some(Verb::NoOp));
    Holdings::of(objects.filter_map(|(entry, shown)| Some((&*entry.address, shown.entry.body.before?))))
}

fn object_lines(path: &str, entries: &[RedactedChange<'_>], shown: &[&ExactEntry<'_>]) -> String {
    let objects = entries.iter().zip(shown).filter(|(entry, _)| entry.is_touched());
    let objects = objects.filter_map(|(entry, shown)| Some((entry, shown.entry.body.before?)));
    let mut lines = String::new();
    for (entry, values) in objects {
        objects::push_line(&mut lines, path, &entry.address, entry.deposed().as_deref(), values);
    }
    lines.shrink_to_fit();
    lines
}
