//! The settings that guard an object or expose it, and the objects that are themselves a guard.

use terragucci_catalog::{Safeguard, Transition};
use terragucci_model::Rule;
use terragucci_model::schema::{Action, Attribute, Circumstance, Finding};

use super::object::{Object, doubted, shown, text_of};
use crate::redact::Value;

/// The rules that a new object can raise too. The others need a safeguard that was there.
const OF_NEW_OBJECTS: [Rule; 4] = [Rule::PublicAccess, Rule::PublicBucket, Rule::PublicDatabase, Rule::PrivilegedPod];

/// Whether these values are as the safeguard wants them.
pub(super) fn is_guarded(safeguard: &Safeguard, values: &[Value]) -> bool {
    let has = |words: &[&str]| values.iter().filter_map(text_of).any(|text| words.contains(&text));
    match safeguard.transition {
        Transition::Off => has(&["true"]),
        Transition::On => !has(&["true"]),
        Transition::Removed => !values.is_empty(),
        Transition::Leaves => has(&safeguard.values),
        Transition::Becomes => !has(&safeguard.values),
        Transition::Zero | Transition::Lower => number(values) > 0.0,
        Transition::Shorter => true,
    }
}

/// For an object that was guarded.
fn is_weakened(safeguard: &Safeguard, before: &[Value], after: &[Value]) -> bool {
    let (old, new) = (number(before), number(after));
    match safeguard.transition {
        Transition::Lower => new > 0.0 && new < old,
        Transition::Shorter => new > 0.0 && (new < old || old == 0.0),
        _ => !is_guarded(safeguard, after),
    }
}

fn number(values: &[Value]) -> f64 {
    values.first().and_then(text_of).and_then(|text| text.parse().ok()).unwrap_or(0.0)
}

pub(super) fn judge(object: &Object<'_, '_>) -> Vec<Finding> {
    let catalog = &object.entry.catalog;
    if object.change.action == Action::Delete {
        let rules = catalog.guards.iter().filter_map(|guard| guard.rule.parse().ok());
        return rules
            .map(|rule| Finding { circumstances: vec![Circumstance::GuardDestroyed], ..object.finding(rule) })
            .collect();
    }
    let mut findings = Vec::new();
    for attribute in &object.change.attributes {
        let is_inside = |path: &str| {
            path.strip_prefix(&attribute.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let safeguards = catalog.safeguards.iter().filter(|safeguard| is_inside(safeguard.path));
        findings.extend(safeguards.filter_map(|safeguard| judge_one(object, attribute, safeguard)));
    }
    findings
}

fn judge_one(object: &Object<'_, '_>, attribute: &Attribute, safeguard: &Safeguard) -> Option<Finding> {
    let rule = safeguard.rule.parse().ok().filter(|rule| !object.is_new() || OF_NEW_OBJECTS.contains(rule))?;
    let path = safeguard.path;
    let (before, after) = (object.before.at(path), object.after.at(path));
    let is_unreadable =
        |values: &[Value]| values.iter().any(|value| matches!(value, Value::Unknown | Value::Hidden { .. }));
    let finding =
        || Finding { path: Some(path.into()), before: shown(&before), after: shown(&after), ..object.finding(rule) };
    if !is_guarded(safeguard, &before) && !is_unreadable(&before) {
        None
    } else if !is_unreadable(&after) {
        is_weakened(safeguard, &before, &after).then(finding)
    } else {
        // A new object has many values that its provider has yet to fill in.
        let is_update = object.change.action == Action::Update;
        let last = path.rsplit('.').next().unwrap_or(path);
        let is_touched = attribute.leaves.iter().any(|leaf| leaf.path.contains(last) || leaf.path == attribute.path);
        (is_update && is_touched).then(|| doubted(finding(), Circumstance::ValueUnknown))
    }
}
