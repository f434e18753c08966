//! What changed outside Terraform, as an ordinary plan saw it.

use foldhash::HashMap;
use terragucci_model::address::without_keys;
use terragucci_model::schema::{Action, Change, Fold, Json, LeafFields, Step};

use super::change::change;
use crate::attributes::leaves_on;
use crate::redact::{Redacted, RedactedChange, Sides};

/// The drift that may have caused this plan's changes, according to `relevant_attributes`. A refresh-only plan exists
/// to show drift, so all of its drift is kept.
pub(super) fn relevant_drift(plan: Redacted<'_>) -> Vec<Change> {
    let is_refresh_only = plan.items_of("resource_changes").next().is_none();
    let mut relevant = HashMap::<_, Vec<Vec<Step>>>::default();
    for item in plan.items_of("resource_drift").take(1).flat_map(|_| plan.items_of("relevant_attributes")) {
        let resource = item.get("resource").and_then(Redacted::address).unwrap_or_default();
        relevant.entry(resource).or_default().push(item.items_of("attribute").map_while(Redacted::step).collect());
    }
    let drift = |entry: &RedactedChange<'_>| {
        let verb = entry.verb.filter(|_| entry.is_touched())?;
        let listed = relevant.get(&*entry.address).into_iter().chain(relevant.get(&*without_keys(&entry.address)));
        let paths = if is_refresh_only { vec![Vec::new()] } else { listed.flatten().cloned().collect() };
        let is_relevant = |sides: &&Sides<'_>| !leaves_on(sides, &paths).iter().all(is_noise);
        let attributes = entry.attributes();
        let names = Vec::from_iter(attributes.iter().filter(is_relevant).map(Sides::name));
        let is_gone = verb.action() == Action::Delete && !paths.is_empty();
        let is_moved = is_refresh_only && entry.previous_address().is_some();
        let mut change = (is_gone || is_moved || !names.is_empty()).then(|| change(entry, verb))?;
        change.attributes.retain(|attribute| names.iter().any(|name| *name == attribute.path));
        Some(Change { fold: Fold::Folded, why: None, ..change })
    };
    plan.items_of("resource_drift").filter_map(|entry| entry.with_change(drift)).collect()
}

/// Whether a leaf only goes between null and empty. Providers often read an unset value back as an empty one, which is
/// not real drift.
pub(super) fn is_noise(leaf: &LeafFields) -> bool {
    let is_blank =
        |side: &Option<Json>| side.as_ref().is_none_or(|side| matches!(side.as_json(), "null" | "{}" | "[]" | "\"\""));
    !leaf.sensitive && !leaf.unknown && is_blank(&leaf.before) && is_blank(&leaf.after)
}
