//! The fields of a group that the published format has: its lines without values.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::names::has_placeholder;
use crate::schema::{Action, Entry, Group, Leaf, SummaryChange, Varies};
use crate::view::{attribute_of, entry_block, sign};

pub(super) fn destroys(entry: &Entry) -> bool {
    entry.is_resource() && entry.action.destroys()
}

/// Sets `changes`, `plus` and `varies`. `diff` is the group's change as it is shown.
pub(super) fn summarize(group: &mut Group, diff: &[Entry]) {
    let differences = group.near.iter().flat_map(|near| &near.differences);
    let mut differing = HashMap::<&str, BTreeSet<&str>>::default();
    for (old, new) in differences.clone().filter_map(|difference| difference.old.as_ref().zip(difference.new.as_ref()))
    {
        if old.action == new.action {
            differing.entry(&new.address).or_default().extend(old.leaves.iter().chain(&new.leaves).map(attribute_of));
        }
    }
    let base = group.near.as_ref().map(|near| near.group.as_str());
    group.changes = lines(diff.iter(), |entry| base.zip(differing.get(entry.address.as_str())));
    if group.extends.is_some() {
        group.plus = lines(differences.filter_map(|difference| difference.new.as_ref()), |_| None);
    }
    group.varies = diff.iter().filter_map(varies).collect();
}

fn varies(entry: &Entry) -> Option<Varies> {
    let holds_name = |leaf: &&Leaf| {
        has_placeholder(&leaf.path) || leaf.before.iter().chain(&leaf.after).any(|side| has_placeholder(side.as_json()))
    };
    let paths: BTreeSet<_> = entry.leaves.iter().filter(holds_name).map(attribute_of).collect();
    let paths: Vec<_> = paths.into_iter().map(String::from).collect();
    (!paths.is_empty()).then(|| Varies { address: entry.address.clone(), paths, ..Varies::default() })
}

fn lines<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    differs: impl Fn(&Entry) -> Option<(&'a str, &'a BTreeSet<&'a str>)>,
) -> Vec<SummaryChange> {
    let mut lines = BTreeMap::<_, SummaryChange>::new();
    for entry in entries {
        let (line, differs) = (line(entry), differs(entry));
        let change = lines.entry((line.clone(), differs)).or_insert_with(|| SummaryChange {
            line,
            action: entry.action.clone(),
            differs_from: differs.map(|(group, _)| group.to_owned()),
            differs_in: differs.map(|(_, names)| names.iter().map(|name| (*name).to_owned()).collect()),
            ..SummaryChange::default()
        });
        change.count += 1;
    }
    lines.into_values().collect()
}

fn line(entry: &Entry) -> String {
    let mut line = format!("{} {}", sign(entry), entry_block(entry));
    if entry.deposed.is_some() {
        line.push_str(" (deposed)");
    }
    if entry.is_resource() && matches!(entry.action, Action::Update | Action::Replace) {
        let names: BTreeSet<_> = entry.leaves.iter().map(attribute_of).collect();
        for (position, name) in names.into_iter().enumerate() {
            line.extend([if position == 0 { ": " } else { ", " }, name]);
        }
    }
    line
}
