//! The planned changes that undo what happened outside Terraform.

use foldhash::HashMap;
use terragucci_model::schema::{Action, Attribute, Change, Leaf};

use super::change::change;
use super::drift::is_noise;
use super::noise::is_zero_for_null;
use crate::plan::Verb;
use crate::redact::{Redacted, RedactedChange};

/// Only so many of an attribute's drifted leaves are compared with each planned one, which bounds the work.
const MAX_LEAVES: usize = 200;

/// Sets `undoes` and `vanished`, from all of the plan's drift. `relevant_attributes` would not do: it lists only what
/// other resources refer to.
pub(super) fn mark_undoing(changes: &mut [(&RedactedChange<'_>, Change)], plan: Redacted<'_>) {
    if plan.items_of("resource_drift").next().is_none() {
        return;
    }
    let current = changes.iter_mut().map(|(_, change)| change).filter(|change| change.deposed.is_none());
    let mut planned: HashMap<_, _> = current.map(|change| (change.address.clone(), change)).collect();
    for drift in plan.items_of("resource_drift") {
        drift.with_change(|entry| match (entry.verb, planned.get_mut(&*entry.address)) {
            (Some(Verb::Delete), Some(planned)) => planned.vanished = planned.action == Action::Create,
            (Some(Verb::Update), Some(planned)) => {
                let drifted = change(entry, Verb::Update);
                let is_undone = |it: &&Attribute| drifted.attributes.iter().any(|outside| overwrites(it, outside));
                planned.undoes = planned.attributes.iter().filter(is_undone).map(|it| it.path.clone()).collect();
            }
            _ => {}
        });
    }
}

/// Whether a planned leaf takes away the very value that the outside edit brought, or brings back what that removed.
fn overwrites(planned: &Attribute, outside: &Attribute) -> bool {
    let is_real = |leaf: &&Leaf| !is_noise(leaf) && !leaf.unknown;
    let edited = || outside.leaves.iter().filter(is_real).filter(|leaf| !is_zero_for_null(leaf)).take(MAX_LEAVES);
    let undoes = |leaf: &Leaf, edit: &Leaf| {
        leaf.name() == edit.name() && leaf.before == edit.after && (leaf.before.is_some() || leaf.after == edit.before)
    };
    planned.path == outside.path
        && planned.leaves.iter().filter(is_real).any(|leaf| edited().any(|edit| undoes(leaf, edit)))
}
