//! One changed value, or a message, as lines of text.

use terragucci_analysis::edits::element_names;
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::schema::{Json, Leaf, LeafNote, MARKER};
use terragucci_model::text::{clipped, counted};

use crate::context::as_structure;
use crate::outline::Line;
use crate::words::{contrast, leaf_label, leaf_remarks, leaf_sign, new_value, old_value};

pub(crate) const VALUE_WIDTH: usize = 160;
/// The most lines of one added or removed text.
const TEXT_LINES: usize = 100;

/// One changed value, before it stands in a diff or in a sentence.
#[derive(Clone, Default)]
pub(crate) struct ValueLine {
    pub sign: &'static str,
    /// `path: old → new`.
    pub text: String,
    pub remarks: Vec<String>,
    /// The lines of a long value, or the tables of its placeholders.
    pub below: Vec<Line>,
    pub forces_replacement: bool,
    /// How many edits it stands for.
    pub count: usize,
}

impl ValueLine {
    pub fn lines(self) -> impl Iterator<Item = Line> {
        let first = Line { count: self.count, ..indented(self.sign, remarked(self.text, &self.remarks)) };
        [first].into_iter().chain(self.below)
    }
}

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
    let names = |side: &Option<Json>| element_names(side.as_ref().filter(|_| leaf.note == Some(LeafNote::Order))?);
    if let Some((old, new)) = names(&leaf.before).zip(names(&leaf.after)) {
        return contrast(&format!("[{}]", old.join(", ")), &format!("[{}]", new.join(", ")), VALUE_WIDTH).join(" → ");
    }
    match (old_value(leaf), new_value(leaf)) {
        (Some(old), Some(new)) if old == new => clipped(&new, VALUE_WIDTH).into(),
        (Some(old), Some(new)) if leaf.unknown && old.starts_with("\"{") && old.len() > VALUE_WIDTH / 2 => {
            format!("(a JSON document) → {new}")
        }
        (Some(old), Some(new)) if leaf.unknown => format!("{} → {new}", clipped(&old, VALUE_WIDTH / 2)),
        (Some(old), Some(new)) => {
            // Wide enough to reach the last difference too, within reason.
            let start = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
            let end = old.chars().rev().zip(new.chars().rev()).take_while(|(a, b)| a == b).count();
            let differing = old.chars().count().max(new.chars().count()).saturating_sub(start + end);
            contrast(&old, &new, (differing * 4 / 3 + 20).clamp(VALUE_WIDTH, 3 * VALUE_WIDTH)).join(" → ")
        }
        (Some(only), None) | (None, Some(only)) => {
            // In a document, an empty member may mean something.
            let is_document = leaf.in_json || leaf.decoded.is_some();
            clipped(&if is_document { only.into() } else { without_blank_members(&only) }, 2 * VALUE_WIDTH).into()
        }
        (None, None) => "null".into(),
    }
}

/// An object without its null and empty members, which a provider fills in for every unset argument.
pub(crate) fn without_blank_members(json: &str) -> String {
    fn written(value: Node<'_>) -> String {
        let members = value.members().filter(|(_, member)| !matches!(member.raw(), "null" | "\"\"" | "[]"));
        match value.kind() {
            Kind::Object => format!(
                "{{{}}}",
                Vec::from_iter(members.map(|(key, it)| format!("{}:{}", key.raw(), written(it)))).join(",")
            ),
            Kind::Array => format!("[{}]", Vec::from_iter(value.items().map(written)).join(",")),
            _ => value.raw().into(),
        }
    }
    let index = Some(json).filter(|json| json.starts_with('{')).and_then(|json| Index::new(json).ok());
    index.map_or_else(|| json.to_owned(), |index| written(index.root(json)))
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

pub(crate) fn leaf_line(leaf: &Leaf) -> ValueLine {
    let (sign, label) = (leaf_sign(leaf), clipped(&leaf_label(leaf), 300).into_owned());
    let mut line = ValueLine {
        sign,
        remarks: leaf_remarks(leaf),
        forces_replacement: leaf.forces_replacement,
        ..ValueLine::default()
    };
    if let Some(text) = long_value(leaf) {
        line.text = format!("{label}:");
        let part = |part| indented(sign, format!("    {}", clipped(part, 2 * VALUE_WIDTH)));
        line.below = text.lines().take(TEXT_LINES).map(part).collect();
        if let Some(more @ 1..) = text.lines().count().checked_sub(TEXT_LINES) {
            line.below.push(indented(" ", format!("    … {}", counted(more, "more line"))));
        }
        return line;
    }
    let values = values(leaf);
    let looks_the_same = matches!(leaf.note, Some(LeafNote::LineEnds | LeafNote::Formatting)) && values.len() > 80;
    line.text = if looks_the_same { label } else { format!("{label}: {values}") };
    line
}
