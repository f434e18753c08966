//! All that a report says of a root besides its changes and its digests, read from the redacted plan.

use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{Action, Change, Check, Invocation, Remark};

use super::change::{change, invocation, output};
use crate::draft::{Draft, sorted};
use crate::plan::Verb;
use crate::redact::{Redacted, RedactedChange};

pub(super) fn count(draft: &mut Draft, entries: &[RedactedChange<'_>]) {
    for (position, entry) in entries.iter().enumerate() {
        if let Some(verb) = entry.verb.filter(|verb| *verb != Verb::Open) {
            draft.count(&verb.action());
        }
        match entry.fault() {
            Some(fault) if entry.address.is_empty() => draft.hole(format!("(entry {})", position + 1), None, fault),
            Some(fault) => draft.hole(entry.address.to_string(), Some(entry.r#type.to_string()), fault),
            None => {}
        }
    }
}

/// Terraform before 0.14 `creates_all` outputs in every plan. The prior state, if there is one, shows which are really
/// new.
pub(super) fn read_outputs(draft: &mut Draft, plan: Redacted<'_>, creates_all: bool) {
    let has_state = creates_all && plan.prior_resources().any(|resource| resource.has("mode", "managed"));
    let prior = plan.at("prior_state.values.outputs").filter(|_| has_state);
    let prior: foldhash::HashMap<_, _> =
        prior.into_iter().flat_map(Redacted::members).map(|(name, it)| (name.opaque(), it)).collect();
    for (name, change) in plan.get("output_changes").into_iter().flat_map(Redacted::members) {
        let verb = match change.verb() {
            Ok(verb) => verb,
            Err(fault) => {
                draft.hole(format!("output.{}", name.shown().unwrap_or_default()), None, fault);
                continue;
            }
        };
        let earlier = prior.get(&name.opaque()).filter(|_| verb == Verb::Create).and_then(|it| it.get("value"));
        draft.root.outputs.push(match earlier {
            Some(earlier) if change.get("after").is_some_and(|after| after.same_as(earlier)) => continue,
            Some(_) => output(name, Action::Update, change, earlier),
            None if verb == Verb::NoOp => continue,
            None => output(name, verb.action(), change, change.get("before")),
        });
    }
}

pub(super) fn invocations(plan: Redacted<'_>) -> Vec<Invocation> {
    let deferred = plan.items_of("deferred_action_invocations").filter_map(|item| {
        Some(Invocation { deferred: Some(deferral(item)), ..invocation(item.get("action_invocation")?) })
    });
    let mut all: Vec<_> = plan.items_of("action_invocations").map(invocation).chain(deferred).collect();
    all.sort_by(|a, b| {
        code_unit_order(&a.address, &b.address).then_with(|| (&a.trigger, &a.event).cmp(&(&b.trigger, &b.event)))
    });
    all
}

fn deferral(item: Redacted<'_>) -> String {
    item.shown_of("reason").map_or("unknown".into(), |reason| reason.replace('_', " "))
}

pub(super) fn read_deferred(draft: &mut Draft, plan: Redacted<'_>) {
    let mut changes = Vec::new();
    for item in plan.items_of("deferred_changes") {
        item.get("resource_change").unwrap_or(item).with_change(|entry| match (entry.verb, entry.fault()) {
            (Some(verb), None) => {
                changes.push(Change { reason: Some(Remark::Other(deferral(item))), ..change(entry, verb) })
            }
            (_, fault) => {
                draft.hole(entry.address.to_string(), None, format!("deferred, and {}", fault.unwrap_or_default()))
            }
        });
    }
    draft.root.deferred_changes = sorted(changes);
}

/// With `names_only`, their messages are left out, since those may quote any value.
pub(super) fn failed_checks(plan: Redacted<'_>, names_only: bool) -> Vec<Check> {
    let failed = |check: Redacted<'_>| {
        let status = check.shown_of("status").filter(|status| status == "fail" || status == "error")?;
        let problems = check.items_of("problems").filter_map(|problem| problem.shown_of("message"));
        Some(Check {
            address: check.get("address").and_then(|address| address.shown_of("to_display")).unwrap_or_default(),
            status,
            problems: problems.filter(|_| !names_only).collect(),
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
