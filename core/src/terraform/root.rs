//! From a plan to a root of the report.

use super::Plan;
use super::change::Reader;
use super::drift::relevant_drift;
use super::element::{Element, Verb, unknown_actions};
use crate::build::{Context, Draft};
use crate::json::{Node, code_unit_order};
use crate::redact::{Marks, redact_plan, redact_plan_text};
use crate::schema::{Action, Change, Check, Invocation, NoValues, Output, Stage};

/// From this size on, the parts of one plan are worth handing to other threads.
const LARGE_PLAN: usize = 1 << 20;

/// Reads, digests and redacts one plan. `text` is its human-readable form.
pub(crate) fn read_root(path: &str, plan: &Plan, text: Option<&str>, context: &Context<'_>) -> Draft {
    let workers = context.workers.only_if(plan.text().len() > LARGE_PLAN);
    let (node, is_drift) = (plan.root(), *context.stage == Stage::Drift);
    let list = if is_drift { "resource_drift" } else { "resource_changes" };
    let elements: Vec<_> = node.items_of(list).map(Element::new).collect();
    let marks = Marks::of(node);
    let names_only = plan.is_unmarked() && !context.show_unmarked;
    let reader = Reader { scrubber: context.scrubber, marks: &marks, names_only };

    let digests = || workers.both(|| context.digests.of_plan(node, list), || context.digests.exact(node, &elements));
    let stored = || (!names_only).then(|| redact_plan(plan.text(), node, &marks, context.scrubber));
    let changes = || {
        let change =
            |element: &Element<'_>| Some(reader.change(element, element.verb.filter(|_| element.is_touched())?));
        workers.map(elements.chunks(256), |chunk| chunk.iter().filter_map(change).collect::<Vec<_>>())
    };
    let ((plan_digest, exact_digest), (stored, changes)) = workers.both(digests, || workers.both(stored, changes));

    let mut draft = Draft::new(path);
    draft.root.binary = plan.binary();
    draft.root.changes = sorted(changes.into_iter().flatten().collect());
    draft.root.no_values = names_only.then_some(NoValues::Unmarked);
    draft.root.incomplete = node.get("complete").is_some_and(Node::is_false) && !node.flag("errored");
    draft.root.checks = failed_checks(node, reader);
    count(&mut draft, &elements, reader);
    if !is_drift {
        read_outputs(&mut draft, plan, reader);
        draft.root.invocations = invocations(node, reader);
        draft.root.drift = sorted(relevant_drift(node, reader));
        read_deferred(&mut draft, node, reader);
    }
    if node.flag("errored") {
        draft.fail("planning failed part way, so the changes shown are incomplete and cannot be applied");
    } else if plan_digest.is_some() {
        (draft.root.plan_digest, draft.root.exact_digest) = (plan_digest, Some(exact_digest));
        let outputs = node.members_of("output_changes").map(|(_, change)| Verb::of(change));
        let mut verbs = elements.iter().map(|element| element.verb).chain(outputs);
        draft.root.changing = verbs.any(|verb| !matches!(verb, Some(Verb::NoOp | Verb::Read | Verb::Open)));
    } else {
        draft.hole(
            "(the plan's digest)".into(),
            None,
            "a number is too large for it, so no approval can bind this plan",
        );
    }
    if let Some(stored) = stored {
        draft.plan_text = text.map(|text| redact_plan_text(text, &stored.local_secrets, context.scrubber));
        (draft.plan_json, draft.hidden) = (Some(stored.json), stored.hidden);
    }
    draft
}

pub(crate) fn sorted(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by(|a, b| {
        let rest = || (&a.deposed, a.action.as_str()).cmp(&(&b.deposed, b.action.as_str()));
        code_unit_order(&a.address, &b.address).then_with(rest)
    });
    changes.shrink_to_fit();
    changes
}

fn count(draft: &mut Draft, elements: &[Element<'_>], reader: Reader<'_>) {
    for (position, element) in elements.iter().enumerate() {
        if let Some(verb) = element.verb.filter(|verb| *verb != Verb::Open) {
            draft.count(&verb.action());
        }
        match element.fault() {
            Some(fault) if element.address.is_empty() => draft.hole(format!("(entry {})", position + 1), None, fault),
            Some(fault) => {
                draft.hole(
                    reader.text(&element.address),
                    Some(reader.resource_type(element.node, &element.address)),
                    fault,
                );
            }
            None => {}
        }
    }
}

fn read_outputs(draft: &mut Draft, plan: &Plan, reader: Reader<'_>) {
    let node = plan.root();
    // Before 0.14 every output is planned as a create. The prior state says which are new, if there was one.
    let prior = node.at(&["prior_state", "values"]).filter(|_| plan.version().is_some_and(|version| version < (0, 14)));
    let prior = prior.filter(|state| state.get("root_module").is_some_and(has_managed_resource));
    for (name, change) in node.get("output_changes").map(Node::sorted_members).unwrap_or_default() {
        let Some(verb) = Verb::of(change) else {
            draft.hole(reader.text(&format!("output.{name}")), None, unknown_actions(change));
            continue;
        };
        let earlier = prior.filter(|_| verb == Verb::Create).and_then(|state| state.at(&["outputs", &name, "value"]));
        let output: Output = match earlier {
            Some(earlier) if change.get("after").is_some_and(|after| after.same_as(earlier)) => continue,
            Some(_) => reader.output(&name, Action::Update, change, earlier),
            None if verb == Verb::NoOp => continue,
            None => reader.output(&name, verb.action(), change, change.get("before")),
        };
        draft.root.outputs.push(output);
    }
}

fn has_managed_resource(module: Node<'_>) -> bool {
    module.items_of("resources").any(|resource| resource.get("mode").is_some_and(|mode| mode.is_text("managed")))
        || module.items_of("child_modules").any(has_managed_resource)
}

fn invocations(plan: Node<'_>, reader: Reader<'_>) -> Vec<Invocation> {
    let deferred = plan.items_of("deferred_action_invocations").filter_map(|item| {
        Some(Invocation { deferred: Some(deferral(item, reader)), ..reader.invocation(item.get("action_invocation")?) })
    });
    let mut all: Vec<_> =
        plan.items_of("action_invocations").map(|item| reader.invocation(item)).chain(deferred).collect();
    all.sort_by(|a, b| {
        code_unit_order(&a.address, &b.address).then_with(|| (&a.trigger, &a.event).cmp(&(&b.trigger, &b.event)))
    });
    all
}

fn deferral(item: Node<'_>, reader: Reader<'_>) -> String {
    reader.member(item, "reason").map_or("unknown".into(), |reason| reason.replace('_', " "))
}

fn read_deferred(draft: &mut Draft, plan: Node<'_>, reader: Reader<'_>) {
    let mut changes = Vec::new();
    for item in plan.items_of("deferred_changes") {
        let element = Element::new(item.get("resource_change").unwrap_or(item));
        match (element.verb, element.fault()) {
            (Some(verb), None) => {
                changes.push(Change { reason: Some(deferral(item, reader)), ..reader.change(&element, verb) })
            }
            (_, fault) => {
                draft.hole(reader.text(&element.address), None, format!("deferred, and {}", fault.unwrap_or_default()))
            }
        }
    }
    draft.root.deferred_changes = sorted(changes);
}

fn failed_checks(plan: Node<'_>, reader: Reader<'_>) -> Vec<Check> {
    let failed = |check: Node<'_>| {
        let status = check.str_of("status").filter(|status| status == "fail" || status == "error")?;
        let problems = check.items_of("problems").filter_map(|problem| reader.member(problem, "message"));
        Some(Check {
            address: check.get("address").and_then(|address| reader.member(address, "to_display")).unwrap_or_default(),
            status: status.into_owned(),
            problems: problems.filter(|_| !reader.names_only).collect(),
            ..Check::default()
        })
    };
    let mut checks = Vec::new();
    for check in plan.items_of("checks") {
        let count = checks.len();
        checks.extend(check.items_of("instances").filter_map(failed));
        checks.extend(failed(check).filter(|_| checks.len() == count));
    }
    checks.sort_by(|a, b| code_unit_order(&a.address, &b.address));
    checks
}
