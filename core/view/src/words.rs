//! The words for the parts of a change.

use std::borrow::Cow;
use std::collections::BTreeSet;

use terragucci_model::address::entry_block;
use terragucci_model::schema::{Action, Encoding, Entry, Json, Leaf, LeafNote, MARKER, Op, Remark, Subject};
use terragucci_model::text::clipped;

const HIDDEN: &str = "(sensitive)";

/// What starts an entry's line. Only a removal starts with `-`.
pub fn sign(entry: &Entry) -> &'static str {
    match (&entry.subject, &entry.action) {
        (Subject::Resource | Subject::Event | Subject::Output, Action::Create) => "+",
        (Subject::Resource | Subject::Event | Subject::Output, Action::Update) => "~",
        (Subject::Resource | Subject::Event | Subject::Output, Action::Delete) => "-",
        (Subject::Resource, Action::Replace) if entry.remarks.contains(&Remark::CreatedFirst) => "+/-",
        (Subject::Resource | Subject::Event, Action::Replace) => "-/+",
        (Subject::Resource, Action::Read) => "<=",
        _ => verb(entry),
    }
}

/// A line of `groups[].changes`.
pub fn summary_line(entry: &Entry) -> String {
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

pub fn verb(entry: &Entry) -> &'static str {
    match (&entry.subject, &entry.action) {
        (Subject::Invocation, _) => "invoke",
        (Subject::Deferred, _) => "defer",
        (Subject::Hole, _) => "unreadable",
        (Subject::Skip, _) => "skip",
        (Subject::Run, _) => "host",
        (Subject::Event, Action::Read) => "audit",
        (Subject::Output | Subject::Event, Action::Delete) => "remove",
        (_, Action::Create) => "create",
        (_, Action::Update) => "update",
        (_, Action::Replace) => "replace",
        (_, Action::Delete) => "destroy",
        (_, Action::Read) => "read",
        (_, Action::Forget) => "forget",
        _ if entry.remarks.iter().any(|remark| matches!(remark, Remark::Imported | Remark::ImportedFrom(_))) => {
            "import"
        }
        _ if entry.remarks.iter().any(|remark| matches!(remark, Remark::MovedFrom(_))) => "move",
        (_, Action::NoOp) => "keep",
        _ => "change",
    }
}

pub fn remark_words(remark: &Remark) -> String {
    remark.to_string()
}

pub fn leaf_sign(leaf: &Leaf) -> &'static str {
    match leaf.op {
        Op::Add => "+",
        Op::Remove => "-",
        _ => "~",
    }
}

pub fn leaf_label(leaf: &Leaf) -> String {
    leaf.line.map_or_else(|| leaf.name().to_owned(), |line| format!("{} line {line}", leaf.name()))
}

fn shown(value: &Json) -> Cow<'_, str> {
    let text = value.as_json();
    if text.contains(MARKER) { text.replace(MARKER, HIDDEN).into() } else { text.into() }
}

pub fn old_value(leaf: &Leaf) -> Option<Cow<'_, str>> {
    match &leaf.before {
        Some(before) => Some(shown(before)),
        None => (leaf.sensitive && leaf.op != Op::Add).then_some(HIDDEN.into()),
    }
}

pub fn new_value(leaf: &Leaf) -> Option<Cow<'_, str>> {
    match &leaf.after {
        _ if leaf.unknown => Some("(known after apply)".into()),
        Some(after) => Some(shown(after)),
        None => (leaf.sensitive && leaf.op != Op::Remove).then_some(HIDDEN.into()),
    }
}

pub fn leaf_remarks(leaf: &Leaf) -> Vec<String> {
    let note = leaf.note.as_ref().map(|note| match note {
        LeafNote::Order if leaf.before == leaf.after => "moved",
        LeafNote::Order => "another order",
        LeafNote::Whitespace => "white space only",
        LeafNote::LineEnds => "line ends only",
        LeafNote::Formatting => "the same document, written differently",
        LeafNote::Marking => "only its sensitive mark changes",
        LeafNote::TooLarge => "too large to align, so shown whole",
        LeafNote::Case => "differs only in case",
        LeafNote::Derived => "looked up by its name",
        LeafNote::Other(_) => "see the report's JSON",
    });
    let hides_change = leaf.sensitive && leaf.op == Op::Change && !leaf.unknown && leaf.before == leaf.after;
    let note = note.or(hides_change.then_some("a hidden value changes"));
    let decoded = match leaf.decoded {
        Some(Encoding::Base64) => Some("decoded from base64"),
        Some(Encoding::Gzip) => Some("decoded from gzip"),
        _ => None,
    };
    let fixed = leaf.forces_replacement.then_some("forces replacement").into_iter().chain(note).chain(decoded);
    fixed.map(String::from).chain(leaf.context.as_ref().map(|context| format!("after {context}"))).collect()
}

/// Two texts cut to about `limit` characters each, around the first place where they differ.
pub fn contrast(a: &str, b: &str, limit: usize) -> [String; 2] {
    let common = a.chars().zip(b.chars()).take_while(|(x, y)| x == y).count();
    let is_long = a.chars().nth(limit).or(b.chars().nth(limit)).is_some();
    let skipped = if is_long && a != b { common.saturating_sub(limit / 4) } else { 0 };
    [a, b].map(|text| {
        let start = text.char_indices().nth(skipped).map_or(text.len(), |(at, _)| at);
        format!("{}{}", if skipped > 0 { "…" } else { "" }, clipped(&text[start..], limit))
    })
}

/// What a root's folded `drift` holds. In a report on drift, real drift is the changes.
pub fn drift_title(report: &terragucci_model::schema::Report) -> &'static str {
    if report.run.stage == terragucci_model::schema::Stage::Drift {
        "Not drift: computed, explained by another resource, or ignored"
    } else {
        "Changed outside Terraform"
    }
}

/// "a, b and c".
pub(crate) fn joined(mut parts: Vec<String>) -> String {
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_keeps_the_difference() {
        let [a, b] = contrast(&format!("{}1{}", "é".repeat(500), "y".repeat(500)), &format!("{}2", "é".repeat(500)), 8);
        assert_eq!([a, b], ["…éé1yyyyy…", "…éé2"]);
    }
}
