//! From a plan to a root of the report.

use terragucci_model::json::{Index, Node, code_unit_order};
use terragucci_model::schema::{Action, Change, Check, Invocation, NoValues, Output, PlanFiles, Remark, Stage};
use terragucci_model::{Result, objects};

use super::drift::relevant_drift;
use super::noise::{count_without_noise, take_noise};
use crate::draft::{Context, Draft, sorted};
use crate::findings::review;
use crate::plan::{Plan, ResourceChange, Verb, is_managed, provisioners, resources_in, unknown_actions};
use crate::redact::{Marks, PlanSecrets, Reader, RedactedPlan, redact_plan_text};

/// Reads, digests, redacts and stores one plan. `text` is its human-readable form. It fails only if the host cannot
/// store.
pub(crate) fn read_root(
    path: &str,
    plan: &Plan,
    plan_secrets: &PlanSecrets,
    text: Option<&str>,
    context: &Context<'_>,
) -> Result<Draft> {
    let workers = context.workers.only_if(plan.is_large());
    let node = plan.root();
    let is_drift = *context.stage == Stage::Drift;
    let list = if is_drift { "resource_drift" } else { "resource_changes" };
    let entries: Vec<_> = node.items_of(list).map(ResourceChange::new).collect();
    let names_only = plan.is_unmarked() && !context.show_unmarked;
    let reader = Reader { scrubber: context.scrubber, marks: &plan_secrets.marks, names_only };

    let redact = || {
        let marks = if names_only { &Marks::everything() } else { &plan_secrets.marks };
        let redacted = RedactedPlan::new(node, plan_secrets, marks, context.scrubber);
        let stored = || (!names_only).then(|| store(path, text, &redacted, context)).transpose();
        workers.both(stored, || published(path, node, list, &redacted, reader, context))
    };
    let changes = || {
        let mut changes: Vec<_> =
            workers.map(entries.chunks(256), |chunk| reader.changes(chunk)).into_iter().flatten().collect();
        let noise = if is_drift { take_noise(&mut changes, node, context.drift_config) } else { Vec::new() };
        let reviewed = review(node, &entries, &mut changes, reader, is_drift, context.sought);
        (sorted(changes.into_iter().map(|(_, change)| change).collect()), noise, reviewed)
    };
    let rest = || all_but_changes(path, plan, &entries, is_drift, reader);
    let (((stored, published), exact_digest), (mut draft, (changes, noise, reviewed))) =
        workers.both(|| workers.both(redact, || context.digests.exact(node, list)), || workers.both(rest, changes));

    draft.root.changes = changes;
    draft.reviewed = reviewed;
    draft.objects = published.objects;
    (draft.root.plan, draft.hidden) = stored?.unwrap_or_default();
    draft.hidden_by_change = reader.hidden_by_change(&entries);
    if node.flag("errored") {
        draft.fail("planning failed part way, so the changes shown are incomplete and cannot be applied");
    } else if published.plan.is_some() {
        draft.root.plan_digest = published.plan;
        draft.root.redacted_digests = published.redacted_exact.is_some();
        draft.secret_digest =
            published.redacted_exact.as_ref().filter(|it| **it != exact_digest).map(|_| exact_digest.clone());
        draft.root.exact_digest = published.redacted_exact.or(Some(exact_digest));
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
    if is_drift {
        draft.root.drift = sorted(noise);
        count_without_noise(&mut draft.root);
    }
    Ok(draft)
}

#[derive(Default)]
struct Published {
    plan: Option<String>,
    /// Set if the digests are those of the redacted plan.
    redacted_exact: Option<String>,
    objects: String,
}

/// What is taken from the plan after redaction.
fn published(
    path: &str,
    plan: Node<'_>,
    list: &str,
    redacted: &RedactedPlan<'_>,
    reader: Reader<'_>,
    context: &Context<'_>,
) -> Published {
    let mut covered = vec![list, "output_changes", "action_invocations"];
    let provisioners = provisioners(plan);
    let mut parts = covered.iter().filter_map(|name| plan.get(name)).chain(provisioners.iter().map(|(_, node)| *node));
    let of = |shown: Node<'_>, redacts_digests: bool| Published {
        plan: context.digests.of_plan(if redacts_digests { shown } else { plan }, list),
        redacted_exact: redacts_digests.then(|| context.digests.exact(shown, list)),
        objects: object_lines(path, plan.items_of(list).map(ResourceChange::new).zip(shown.items_of(list)), reader),
    };
    if !parts.any(|part| redacted.hides_in(part)) {
        return of(plan, false);
    }
    covered.extend((!provisioners.is_empty()).then_some("configuration"));
    let text = redacted.members(&covered);
    match Index::with_depth(&text, usize::MAX) {
        Ok(index) => of(index.root(&text), context.redacts_digests),
        Err(_) => Published::default(),
    }
}

/// `entries` has each entry with its redacted copy.
fn object_lines<'e>(
    path: &str,
    entries: impl Iterator<Item = (ResourceChange<'e>, Node<'e>)>,
    reader: Reader<'_>,
) -> String {
    let mut lines = String::new();
    for (entry, shown) in entries.filter(|(entry, _)| entry.is_touched() && !reader.names_only) {
        if let Some(values) = shown.at(&["change", "before"]) {
            let deposed = entry.deposed.as_deref().map(|key| reader.text(key));
            objects::push_line(&mut lines, path, &reader.address(&entry.address), deposed.as_deref(), values);
        }
    }
    lines.shrink_to_fit();
    lines
}

fn all_but_changes(
    path: &str,
    plan: &Plan,
    entries: &[ResourceChange<'_>],
    is_drift: bool,
    reader: Reader<'_>,
) -> Draft {
    let node = plan.root();
    let mut draft = Draft::new(path);
    draft.root.binary = plan.binary();
    draft.root.no_values = reader.names_only.then_some(NoValues::Unmarked);
    draft.root.incomplete = node.get("complete").is_some_and(Node::is_false) && !node.flag("errored");
    draft.root.checks = failed_checks(node, reader);
    count(&mut draft, entries, reader);
    if !is_drift {
        read_outputs(&mut draft, plan, reader);
        draft.root.invocations = invocations(node, reader);
        draft.root.drift = sorted(relevant_drift(node, reader));
        read_deferred(&mut draft, node, reader);
    }
    draft
}

/// Has the host store the redacted plan and its text. Returns their paths, and the number of secrets that were
/// replaced.
fn store(path: &str, text: Option<&str>, plan: &RedactedPlan<'_>, context: &Context<'_>) -> Result<(PlanFiles, u64)> {
    let json = context.store(path, "plan.json", &mut |out| plan.write(out))?;
    let store_text = |text| {
        context.store(path, "plan.txt", &mut |out| out(&redact_plan_text(text, &plan.local_secrets, context.scrubber)))
    };
    let text = text.map(store_text).transpose()?;
    Ok((PlanFiles { json: Some(json), text, ..PlanFiles::default() }, plan.hidden))
}

fn count(draft: &mut Draft, entries: &[ResourceChange<'_>], reader: Reader<'_>) {
    for (position, entry) in entries.iter().enumerate() {
        if let Some(verb) = entry.verb.filter(|verb| *verb != Verb::Open) {
            draft.count(&verb.action());
        }
        match entry.fault() {
            Some(fault) if entry.address.is_empty() => draft.hole(format!("(entry {})", position + 1), None, fault),
            Some(fault) => {
                draft.hole(
                    reader.address(&entry.address),
                    Some(reader.resource_type(entry.node, &entry.address)),
                    fault,
                );
            }
            None => {}
        }
    }
}

fn read_outputs(draft: &mut Draft, plan: &Plan, reader: Reader<'_>) {
    let node = plan.root();
    // Terraform before 0.14 plans every output as a create. The prior state, if there is one, shows which outputs are
    // really new.
    let prior = node.at(&["prior_state", "values"]).filter(|_| plan.version().is_some_and(|version| version < (0, 14)));
    let prior = prior.filter(|state| resources_in(Some(*state)).any(is_managed));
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
        let entry = ResourceChange::new(item.get("resource_change").unwrap_or(item));
        match (entry.verb, entry.fault()) {
            (Some(verb), None) => changes
                .push(Change { reason: Some(Remark::Other(deferral(item, reader))), ..reader.change(&entry, verb) }),
            (_, fault) => {
                draft.hole(reader.address(&entry.address), None, format!("deferred, and {}", fault.unwrap_or_default()))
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
        // The check as a whole is listed only when none of its instances is.
        if checks.len() == count {
            checks.extend(failed(check));
        }
    }
    checks.sort_by(|a, b| code_unit_order(&a.address, &b.address));
    checks
}
