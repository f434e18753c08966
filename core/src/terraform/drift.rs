//! What changed outside Terraform, as an ordinary plan saw it.

use foldhash::{HashMap, HashSet};
use terragucci_model::address::without_keys;
use terragucci_model::json::Node;
use terragucci_model::schema::{Action, Change, Fold, Json, Leaf};

use super::change::{on_one_branch, step};
use crate::attributes::attribute_pairs;
use crate::diff::path_text;
use crate::plan::{ResourceChange, Verb};
use crate::redact::Reader;

/// The drift that may have caused this plan's changes, according to `relevant_attributes`. A refresh-only plan exists
/// to show drift, so all of its drift is kept.
pub(super) fn relevant_drift(plan: Node<'_>, reader: Reader<'_>) -> Vec<Change> {
    let is_refresh_only = plan.items_of("resource_changes").next().is_none();
    let mut relevant = HashMap::<_, Vec<Node<'_>>>::default();
    for item in plan.items_of("relevant_attributes") {
        relevant.entry(item.str_of("resource").unwrap_or_default()).or_default().push(item);
    }
    let drift = |entry: ResourceChange<'_>| {
        let verb = entry.verb.filter(|_| entry.is_touched())?;
        let block = without_keys(&entry.address);
        let items = relevant.get(&*entry.address).into_iter().chain(relevant.get(&*block)).flatten();
        let paths: Vec<_> = items
            .clone()
            .map(|item| path_text(&item.items_of("attribute").map_while(step).collect::<Vec<_>>()))
            .collect();
        let is_relevant = |leaf: &Leaf| {
            is_refresh_only || paths.iter().any(|path| path.is_empty() || on_one_branch(path, &leaf.path))
        };
        let may_matter = is_refresh_only || verb != Verb::Update || touches(&entry, items);
        let mut change = may_matter.then(|| reader.change(&entry, verb))?;
        let is_gone = change.action == Action::Delete && (is_refresh_only || !paths.is_empty());
        change.attributes.retain(|attribute| attribute.leaves.iter().any(|leaf| is_relevant(leaf) && !is_noise(leaf)));
        let is_moved = is_refresh_only && change.previous_address.is_some();
        (is_gone || is_moved || !change.attributes.is_empty()).then_some(Change {
            fold: Fold::Folded,
            why: None,
            ..change
        })
    };
    plan.items_of("resource_drift").map(ResourceChange::new).filter_map(drift).collect()
}

/// A quick test before the full diff: whether any `relevant` path starts at an attribute that changed.
fn touches<'a>(entry: &ResourceChange<'a>, mut relevant: impl Iterator<Item = &'a Node<'a>>) -> bool {
    let Some(change) = entry.change else { return false };
    let [before, after, unknown] = change.pick(["before", "after", "after_unknown"]);
    let changed: HashSet<_> = attribute_pairs(before, after, |_| false).map(|pair| pair.name).collect();
    let is_plain_change = !changed.is_empty() && !unknown.is_some_and(Node::holds_true);
    relevant.any(|item| {
        let name = item.items_of("attribute").next().and_then(Node::as_str);
        !is_plain_change || name.is_none_or(|name| changed.contains(&name))
    })
}

/// Whether a leaf only goes between null and empty. Providers often read an unset value back as an empty one, which is
/// not real drift.
pub(super) fn is_noise(leaf: &Leaf) -> bool {
    let is_blank =
        |side: &Option<Json>| side.as_ref().is_none_or(|side| matches!(side.as_json(), "null" | "{}" | "[]" | "\"\""));
    !leaf.sensitive && !leaf.unknown && is_blank(&leaf.before) && is_blank(&leaf.after)
}
