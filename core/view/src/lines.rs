//! One changed value, or a message, as lines of text.

use terragucci_model::json::{Index, Kind};
use terragucci_model::schema::{Json, Leaf, LeafNote, MARKER};
use terragucci_model::text::{clipped, counted};

use crate::context::as_structure;
use crate::outline::Line;
use crate::words::{contrast, leaf_label, leaf_remarks, leaf_sign, new_value, old_value};

pub(crate) const VALUE_WIDTH: usize = 160;
/// The most lines of one added or removed text.
const TEXT_LINES: usize = 100;

pub(crate) fn indented(sign: &'static str, text: impl AsRef<str>) -> Line {
    Line::new(sign, format!("    {}", text.as_ref()))
}

pub(crate) fn remarked(text: String, remarks: &[impl AsRef<str>]) -> String {
    let remarks: Vec<_> = remarks.iter().map(|remark| clipped(remark.as_ref(), 300)).collect();
    if remarks.is_empty() { text } else { format!("{text}  # {}", remarks.join("; ")) }
}

pub(crate) fn message_lines(message: &str) -> Vec<Line> {
    message.lines().filter(|line| !line.trim().is_empty()).map(|line| Line::new(" ", line.to_owned())).collect()
}

/// `old → new`, or the one side that there is.
pub(crate) fn values(leaf: &Leaf) -> String {
    match (old_value(leaf), new_value(leaf)) {
        (Some(old), Some(new)) if old == new => clipped(&new, VALUE_WIDTH).into(),
        (Some(old), Some(new)) if leaf.unknown => format!("{} → {new}", clipped(&old, VALUE_WIDTH / 2)),
        (Some(old), Some(new)) => {
            // Wide enough to reach the last difference too, within reason.
            let start = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
            let end = old.chars().rev().zip(new.chars().rev()).take_while(|(a, b)| a == b).count();
            let differing = old.chars().count().max(new.chars().count()).saturating_sub(start + end);
            contrast(&old, &new, (differing * 4 / 3 + 20).clamp(VALUE_WIDTH, 3 * VALUE_WIDTH)).join(" → ")
        }
        (Some(only), None) | (None, Some(only)) => clipped(&without_blank_members(&only), 2 * VALUE_WIDTH).into(),
        (None, None) => "null".into(),
    }
}

/// An object without its null and empty members, which a provider fills in for every unset argument.
fn without_blank_members(json: &str) -> String {
    let index = Index::new(json).ok().filter(|index| index.root(json).kind() == Kind::Object);
    let Some(index) = index else { return json.to_owned() };
    let members = index.root(json).members().filter(|(_, value)| !matches!(value.raw(), "null" | "\"\"" | "[]"));
    let members: Vec<_> = members.map(|(key, value)| format!("{}:{}", key.raw(), value.raw())).collect();
    format!("{{{}}}", members.join(","))
}

/// A value that is added or removed whole, line by line, if it is too long for one.
pub(crate) fn long_value(leaf: &Leaf) -> Option<String> {
    let only = leaf.before.as_ref().xor(leaf.after.as_ref()).filter(|_| !leaf.unknown)?;
    let shown = without_blank_members(only.as_json());
    let is_long = shown.len() > 2 * VALUE_WIDTH || only.as_string().is_some_and(|text| text.trim_end().contains('\n'));
    if !is_long {
        return None;
    }
    as_structure(&Json::from_compact(shown)).map(|text| text.replace(MARKER, "(sensitive)"))
}

/// `more_remarks` follow the leaf's own.
pub(crate) fn leaf_lines(leaf: &Leaf, more_remarks: &[String]) -> Vec<Line> {
    let (sign, label) = (leaf_sign(leaf), clipped(&leaf_label(leaf), 300).into_owned());
    let remarks = [&leaf_remarks(leaf), more_remarks].concat();
    if let Some(text) = long_value(leaf) {
        let mut lines = vec![indented(sign, remarked(format!("{label}:"), &remarks))];
        lines.extend(
            text.lines().take(TEXT_LINES).map(|line| indented(sign, format!("    {}", clipped(line, 2 * VALUE_WIDTH)))),
        );
        if let Some(more @ 1..) = text.lines().count().checked_sub(TEXT_LINES) {
            lines.push(indented(" ", format!("    … {}", counted(more, "more line"))));
        }
        return lines;
    }
    let values = values(leaf);
    let looks_the_same = matches!(leaf.note, Some(LeafNote::LineEnds | LeafNote::Formatting)) && values.len() > 80;
    vec![indented(sign, remarked(if looks_the_same { label } else { format!("{label}: {values}") }, &remarks))]
}
