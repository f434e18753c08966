//! Diffs as lines of text.

use terragucci_model::schema::{Difference, Entry, Json, Leaf, LeafNote, MARKER, Op};
use terragucci_model::text::{clipped, counted, listed};

use crate::context::as_structure;
use crate::fold::{Block, LeafDifference, fold, leaf_differences, split_computed};
use crate::outline::Line;
use crate::words::{
    Sides, contrast, leaf_label, leaf_remarks, leaf_sign, new_value, old_value, remark_words, sign, verb,
};

const VALUE_WIDTH: usize = 160;
/// The most lines of one added or removed text.
const TEXT_LINES: usize = 100;

fn indented(sign: &'static str, text: impl AsRef<str>) -> Line {
    Line { sign, text: format!("    {}", text.as_ref()) }
}

fn remarked(text: String, remarks: &[impl AsRef<str>]) -> String {
    let remarks: Vec<_> = remarks.iter().map(|remark| clipped(remark.as_ref(), 300)).collect();
    if remarks.is_empty() { text } else { format!("{text}  # {}", remarks.join("; ")) }
}

fn name(entry: &Entry) -> String {
    entry.deposed.as_ref().map_or_else(|| entry.address.clone(), |key| format!("{} (deposed {key})", entry.address))
}

pub(crate) fn diff_lines(entries: &[Entry]) -> Vec<Line> {
    let mut lines = Vec::new();
    for block in fold(entries) {
        match &block.leaves[..] {
            [only] if block.is_whole_output() && only.line.is_none() => {
                // Alone on a line that starts with `~`, one side would read as the new value.
                let values = match (sign(block.entries[0]), only.op.clone()) {
                    ("~", Op::Add) => format!("null → {}", values(only)),
                    ("~", Op::Remove) => format!("{} → null", values(only)),
                    _ => values(only),
                };
                let text = remarked(format!("{}: {values}", block_name(&block)), &leaf_remarks(only));
                lines.push(Line { sign: sign(block.entries[0]), text });
            }
            leaves => {
                lines.push(Line {
                    sign: sign(block.entries[0]),
                    text: remarked(block_name(&block), &Vec::from_iter(block.remarks().iter().map(remark_words))),
                });
                push_leaves(&mut lines, leaves);
            }
        }
    }
    lines
}

fn push_leaves(lines: &mut Vec<Line>, leaves: &[&Leaf]) {
    let (shown, computed) = split_computed(leaves);
    for leaf in shown.iter() {
        push_leaf(lines, leaf, None);
    }
    if !computed.is_empty() {
        lines.push(indented(" ", format!("known after apply: {}", listed(computed.iter().map(|leaf| &leaf.path), 30))));
    }
}

fn block_name(block: &Block<'_>) -> String {
    let noun = if block.is_shared { "resource" } else { "instance" };
    match &block.entries[..] {
        [only] => name(only),
        all => format!("{}: {}", counted(all.len(), noun), listed(all.iter().map(|entry| name(entry)), 6)),
    }
}

/// `old → new`, or the one side that there is. A family's column has neither.
pub(crate) fn values(leaf: &Leaf) -> String {
    match (old_value(leaf), new_value(leaf)) {
        (Some(old), Some(new)) if old == new => clipped(&new, VALUE_WIDTH).into(),
        (Some(old), Some(new)) => {
            // Wide enough to reach the last difference too, within reason.
            let start = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
            let end = old.chars().rev().zip(new.chars().rev()).take_while(|(a, b)| a == b).count();
            let differing = old.chars().count().max(new.chars().count()).saturating_sub(start + end);
            contrast(
                &old,
                &new,
                (differing * 4 / 3 + 20).clamp(VALUE_WIDTH, if leaf.unknown { VALUE_WIDTH } else { 3 * VALUE_WIDTH }),
            )
            .join(" → ")
        }
        (Some(only), None) | (None, Some(only)) => clipped(&only, 2 * VALUE_WIDTH).into(),
        (None, None) => "(see the table)".into(),
    }
}

fn push_leaf(lines: &mut Vec<Line>, leaf: &Leaf, side: Option<&'static str>) {
    let (sign, label) = (leaf_sign(leaf), clipped(&leaf_label(leaf), 300).into_owned());
    let remarks: Vec<_> = side.into_iter().chain(leaf_remarks(leaf)).collect();
    let only = leaf.before.as_ref().xor(leaf.after.as_ref()).filter(|_| !leaf.unknown);
    let is_long = |value: &Json| {
        value.as_json().len() > 2 * VALUE_WIDTH || value.as_string().is_some_and(|text| text.trim_end().contains('\n'))
    };
    match only.filter(|only| is_long(only)).and_then(as_structure).map(|text| text.replace(MARKER, "(sensitive)")) {
        Some(text) => {
            lines.push(indented(sign, remarked(format!("{label}:"), &remarks)));
            let line = |line| indented(sign, format!("    {}", clipped(line, 2 * VALUE_WIDTH)));
            lines.extend(text.lines().take(TEXT_LINES).map(line));
            let more = text.lines().count().saturating_sub(TEXT_LINES);
            if more > 0 {
                lines.push(indented(" ", format!("    … {}", counted(more, "more line"))));
            }
        }
        None if matches!(leaf.note, Some(LeafNote::LineEnds | LeafNote::Formatting)) && values(leaf).len() > 80 => {
            lines.push(indented(sign, remarked(label, &remarks)));
        }
        None => lines.push(indented(sign, remarked(format!("{label}: {}", values(leaf)), &remarks))),
    }
}

/// Two changes of one leaf, the new one first: only their new values when they start from the same.
pub(crate) fn rival_values(old: &Leaf, new: &Leaf, width: usize) -> (bool, [String; 2]) {
    match (new_value(new), new_value(old)) {
        (Some(ours), Some(theirs)) if old.before == new.before && ours != theirs => {
            (true, contrast(&ours, &theirs, width))
        }
        _ => {
            let [ours, theirs] = [new, old].map(|leaf| {
                let [before, after] = [old_value(leaf), new_value(leaf)].map(|value| value.unwrap_or("(none)".into()));
                remarked(format!("{before} → {after}"), &leaf_remarks(leaf))
            });
            (false, contrast(&ours, &theirs, 2 * width))
        }
    }
}

pub(crate) fn difference_lines(differences: &[Difference], sides: Sides) -> Vec<Line> {
    let mut lines = Vec::new();
    for difference in differences {
        match (&difference.old, &difference.new) {
            (None, None) => {}
            (Some(old), None) => {
                lines.push(Line { sign: " ", text: format!("{}  # {}: {}", name(old), sides.dropped, verb(old)) });
                continue;
            }
            (old, Some(new)) => {
                let remarks: Vec<_> =
                    new.remarks.iter().map(remark_words).chain(sides.relation(old.as_ref(), new)).collect();
                lines.push(Line { sign: sign(new), text: remarked(name(new), &remarks) });
            }
        }
        let leaves = leaf_differences(difference);
        if difference.old.is_none() {
            push_leaves(&mut lines, &leaves.iter().map(|leaf| leaf.leaf()).collect::<Vec<_>>());
            continue;
        }
        for leaf in leaves {
            match leaf {
                LeafDifference::Added(new) => push_leaf(&mut lines, new, Some(sides.added)),
                LeafDifference::Dropped(old) => {
                    lines.push(indented(" ", format!("{}: {}  # {}", leaf_label(old), values(old), sides.dropped)));
                }
                LeafDifference::Altered { old, new } => {
                    let (same_start, [ours, theirs]) = rival_values(old, new, VALUE_WIDTH);
                    let start =
                        old_value(new).filter(|_| same_start).map(|start| format!("{} → ", clipped(&start, 60)));
                    let text = format!(
                        "{}: {}{ours}  # {} {theirs}",
                        leaf_label(new),
                        start.unwrap_or_default(),
                        sides.instead
                    );
                    lines.push(indented(leaf_sign(new), text));
                }
            }
        }
    }
    lines
}

pub(crate) fn message_lines(message: &str) -> Vec<Line> {
    message
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| Line { sign: " ", text: line.to_owned() })
        .collect()
}
