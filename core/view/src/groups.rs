//! The fields of groups and families that a report stores as text.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use terragucci_analysis::names::{NamedChange, has_placeholder};
use terragucci_model::address::entry_block;
use terragucci_model::schema::{Action, Entry, Family, Group, Leaf, SummaryChange, Varies};

use crate::words::{leaf_label, new_value, old_value, remarks_words, sign};

/// Sets `changes`, `plus` and `varies`. `diff` is the group's change as it is shown.
pub fn describe_group(group: &mut Group, diff: &[Entry]) {
    let differences = group.near.iter().flat_map(|near| &near.differences);
    let mut differing = HashMap::<&str, BTreeSet<&str>>::default();
    for (old, new) in differences.clone().filter_map(|difference| difference.old.as_ref().zip(difference.new.as_ref()))
    {
        if old.action == new.action {
            differing
                .entry(&new.address)
                .or_default()
                .extend(old.leaves.iter().chain(&new.leaves).map(|leaf| leaf.attribute()));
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
    let paths: BTreeSet<_> = entry.leaves.iter().filter(holds_name).map(|leaf| leaf.attribute()).collect();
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
        let names: BTreeSet<_> = entry.leaves.iter().map(|leaf| leaf.attribute()).collect();
        for (position, name) in names.into_iter().enumerate() {
            line.extend([if position == 0 { ": " } else { ", " }, name]);
        }
    }
    line
}

/// Sets the heading of each column and the values of each row. `changes` has the change of each row's group.
pub fn describe_family(family: &mut Family, changes: &[&NamedChange]) {
    for column in &mut family.columns {
        let (entry, position) = (column.entry as usize, column.leaf.map(|leaf| leaf as usize));
        let values: Vec<_> = match position {
            Some(position) => {
                column.path = leaf_label(&family.diff[entry].leaves[position]);
                let leaves: Vec<_> = changes.iter().map(|change| &change.entries[entry].leaves[position]).collect();
                let with_old = leaves.iter().any(|leaf| leaf.before != leaves[0].before);
                leaves.into_iter().map(|leaf| value_words(leaf, with_old)).collect()
            }
            None => {
                column.path = "remarks".into();
                changes.iter().map(|change| remarks_words(&change.entries[entry].remarks)).collect()
            }
        };
        for ((row, change), value) in family.rows.iter_mut().zip(changes).zip(values) {
            row.values.push(change.names.fill(&value).into_owned());
        }
    }
}

fn value_words(leaf: &Leaf, with_old: bool) -> String {
    match (old_value(leaf), new_value(leaf)) {
        (Some(old), Some(new)) if with_old => format!("{old} → {new}"),
        (old, new) => new.or(old).unwrap_or_default().into(),
    }
}
