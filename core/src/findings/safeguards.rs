//! The settings that guard an object or expose it, and the objects that are themselves a guard.

use terragucci_catalog::{Role, Safeguard, Transition};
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

/// Whether a setting that was already open takes a value that stands later in its row.
fn gets_worse(safeguard: &Safeguard, before: &[Value], after: &[Value]) -> bool {
    let worst = |values: &[Value]| {
        values.iter().filter_map(text_of).filter_map(|text| safeguard.values.iter().position(|it| *it == text)).max()
    };
    safeguard.transition == Transition::Becomes && worst(after) > worst(before)
}

/// A row for a type corrects `by_words`, which are the findings that the words of its settings gave. Where both have one,
/// the row's stays, with the graver severity.
pub(super) fn judge(object: &Object<'_, '_>, by_words: Vec<Finding>) -> Vec<Finding> {
    let mut findings = by_rows(object);
    let (of_rows, rows) = (findings.len(), &object.entry.catalog.safeguards);
    for finding in by_words {
        let is_here =
            |path: &str| finding.path.as_deref().is_some_and(|own| is_within(own, path) || is_within(path, own));
        match findings[..of_rows].iter_mut().find(|own| own.path.as_deref().is_some_and(is_here)) {
            Some(own) if own.rule != finding.rule && own.circumstances.is_empty() => {
                own.severity = own.severity.clone().min(finding.severity);
            }
            Some(_) => {}
            None if rows.iter().any(|row| Some(row.path) == finding.path.as_deref() && row.rule == finding.rule) => {}
            None => findings.push(finding),
        }
    }
    findings
}

fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn by_rows(object: &Object<'_, '_>) -> Vec<Finding> {
    let catalog = &object.entry.catalog;
    if object.change.action == Action::Delete {
        let guards = catalog.guards.iter().filter(|_| !object.before.has_setting(Role::KeptOnDestroy));
        let rules = guards.filter_map(|guard| guard.rule.parse().ok());
        return rules
            .map(|rule| Finding { circumstances: vec![Circumstance::GuardDestroyed], ..object.finding(rule) })
            .collect();
    }
    let mut findings = Vec::new();
    for attribute in &object.change.attributes {
        let safeguards = catalog.safeguards.iter().filter(|safeguard| is_within(safeguard.path, &attribute.path));
        findings.extend(safeguards.filter_map(|safeguard| judge_one(object, attribute, safeguard)));
    }
    // One value that cannot be read raises one doubt.
    findings.dedup_by(|later, first| later.path == first.path && !later.circumstances.is_empty());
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
        gets_worse(safeguard, &before, &after).then(finding)
    } else if !is_unreadable(&after) {
        is_weakened(safeguard, &before, &after).then(finding)
    } else {
        // A new object has many values that its provider has yet to fill in, but a hidden one has been written.
        let is_hidden = after.iter().any(|value| matches!(value, Value::Hidden { unknown: false, .. }));
        let is_written = object.change.action == Action::Update || is_hidden;
        let last = path.rsplit('.').next().unwrap_or(path);
        let is_touched = attribute.leaves.iter().any(|leaf| leaf.path.contains(last) || leaf.path == attribute.path);
        (is_written && is_touched).then(|| doubted(finding(), Circumstance::ValueUnknown))
    }
}
