use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;
use terragucci_model::schema::{Difference, Entry, Leaf, MARKER};

/// The items that are left when each one of `others` has cancelled one that equals it.
fn without<'a, T: Hash + Eq>(items: &'a [T], others: &[T]) -> Vec<&'a T> {
    let mut counts = HashMap::<&T, usize>::default();
    for other in others.iter() {
        *counts.entry(other).or_default() += 1;
    }
    items
        .iter()
        .filter(|item| counts.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_none())
        .collect()
}

/// The entries that are added, dropped or altered from `old` to `new`. Destroys come first.
pub(super) fn differences(old: &[Entry], new: &[Entry]) -> Vec<Difference> {
    fn place(entry: &Entry) -> impl Hash + Eq {
        (&entry.subject, &entry.address, &entry.deposed)
    }
    let mut dropped: Vec<_> = without(old, new).into_iter().map(Some).collect();
    let mut waiting = HashMap::<_, VecDeque<usize>>::default();
    for (at, entry) in dropped.iter().flatten().enumerate() {
        waiting.entry(place(entry)).or_default().push_back(at);
    }
    let mut all = Vec::new();
    for entry in without(new, old) {
        let before = waiting.get_mut(&place(entry)).and_then(VecDeque::pop_front).and_then(|at| dropped[at].take());
        all.push(match before {
            Some(before) if before.action == entry.action => {
                difference(Some(narrowed(before, entry)), Some(narrowed(entry, before)))
            }
            _ => difference(before.cloned(), Some(entry.clone())),
        });
    }
    all.extend(dropped.into_iter().flatten().map(|entry| difference(Some(entry.clone()), None)));
    let destroys =
        |difference: &Difference| difference.old.iter().chain(&difference.new).any(|entry| entry.action.destroys());
    all.sort_by_key(|difference| !destroys(difference));
    all
}

fn difference(old: Option<Entry>, new: Option<Entry>) -> Difference {
    Difference { old, new, ..Difference::default() }
}

/// The entry with only the leaves that the other lacks.
fn narrowed(entry: &Entry, other: &Entry) -> Entry {
    Entry { leaves: without(&entry.leaves, &other.leaves).into_iter().cloned().collect(), ..entry.clone() }
}

/// Takes out of both sides each leaf that either one hides. For reports that were redacted by different rules.
pub(super) fn drop_hidden_leaves(old: &mut [Entry], new: &mut [Entry]) {
    let has_marker = |leaf: &Leaf| leaf.before.iter().chain(&leaf.after).any(|side| side.as_json().contains(MARKER));
    let mut hidden = foldhash::HashSet::default();
    for entry in old.iter().chain(&*new) {
        let leaves = entry.leaves.iter().filter(|leaf| leaf.sensitive || has_marker(leaf));
        hidden.extend(leaves.map(|leaf| format!("{} {}", entry.address, leaf.path)));
    }
    for Entry { address, leaves, .. } in old.iter_mut().chain(new) {
        leaves.retain(|leaf| !hidden.contains(&format!("{address} {}", leaf.path)));
    }
}

/// Who sets a value is no part of what a plan does, and not every report says it.
pub(super) fn forget_setters(entry: &mut Entry) {
    entry.leaves.iter_mut().filter(|leaf| leaf.set_by.is_some()).for_each(|leaf| leaf.set_by = None);
}
