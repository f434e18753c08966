//! Canonical JSON (RFC 8785).

use std::borrow::Cow;
use std::cmp::Ordering;

use super::string::push_respelled;
use super::{Kind, Node};

/// How a number is written: `None` when it cannot be.
pub(crate) type Numbers = fn(&str, &mut String) -> Option<()>;

/// The order of UTF-16 code units, in which the report format sorts.
pub(crate) fn code_unit_order(a: &str, b: &str) -> Ordering {
    match a.bytes().zip(b.bytes()).find(|(x, y)| x != y) {
        None => a.len().cmp(&b.len()),
        // Only here do UTF-8 and UTF-16 disagree: a character past U+FFFF against one from U+E000 on.
        Some((0xf0.., 0xee | 0xef)) => Ordering::Less,
        Some((0xee | 0xef, 0xf0..)) => Ordering::Greater,
        Some((x, y)) => x.cmp(&y),
    }
}

impl<'a> Node<'a> {
    /// Members by name in code unit order; of a repeated name, the last.
    pub fn sorted_members(self) -> Vec<(Cow<'a, str>, Node<'a>)> {
        sorted(self).into_iter().map(|(name, _, value)| (name, value)).collect()
    }

    /// The canonical text, with numbers as they are written.
    pub fn exact(self) -> String {
        let mut out = String::with_capacity(self.span().len());
        self.push_exact(&mut out);
        out
    }

    pub fn push_exact(self, out: &mut String) {
        write_canonical(self, out, |number, out| {
            out.push_str(number);
            Some(())
        });
    }

    /// Whether two values are the same, whatever their white space, escapes and order of members.
    pub fn same_as(self, other: Node<'_>) -> bool {
        let respellable = matches!(self.kind(), Kind::String | Kind::Array | Kind::Object);
        self.raw() == other.raw() || (respellable && self.kind() == other.kind() && self.exact() == other.exact())
    }
}

fn sorted(object: Node<'_>) -> Vec<(Cow<'_, str>, Node<'_>, Node<'_>)> {
    let mut members: Vec<_> = object.members().map(|(key, value)| (key.text(), key, value)).collect();
    if !members.is_sorted_by(|a, b| code_unit_order(&a.0, &b.0).is_lt()) {
        members.reverse();
        members.sort_by(|a, b| code_unit_order(&a.0, &b.0));
        members.dedup_by(|later, first| later.0 == first.0);
    }
    members
}

/// Whether the names are plain and strictly ascending, as Go writes a map.
fn is_in_order(object: Node<'_>) -> bool {
    let mut previous = None;
    object.members().all(|(key, _)| {
        let Some(Cow::Borrowed(name)) = key.as_str() else { return false };
        previous.replace(name).is_none_or(|previous| code_unit_order(previous, name).is_lt())
    })
}

pub(crate) fn write_canonical(node: Node<'_>, out: &mut String, numbers: Numbers) -> Option<()> {
    match node.kind() {
        Kind::String if node.is_escaped() => push_respelled(out, node.raw()),
        Kind::String | Kind::Null | Kind::Bool => out.push_str(node.raw()),
        Kind::Number => numbers(node.raw(), out)?,
        Kind::Array => {
            out.push('[');
            for (position, item) in node.items().enumerate() {
                if position > 0 {
                    out.push(',');
                }
                write_canonical(item, out, numbers)?;
            }
            out.push(']');
        }
        Kind::Object if is_in_order(node) => write_members(node.members(), out, numbers)?,
        Kind::Object => write_members(sorted(node).into_iter().map(|(_, key, value)| (key, value)), out, numbers)?,
    }
    Some(())
}

fn write_members<'a>(
    members: impl Iterator<Item = (Node<'a>, Node<'a>)>,
    out: &mut String,
    numbers: Numbers,
) -> Option<()> {
    out.push('{');
    for (position, (key, value)) in members.enumerate() {
        if position > 0 {
            out.push(',');
        }
        write_canonical(key, out, numbers)?;
        out.push(':');
        write_canonical(value, out, numbers)?;
    }
    out.push('}');
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::json::Index;

    fn exact(text: &str) -> String {
        Index::new(text).unwrap().root(text).exact()
    }

    #[test]
    fn sorts_by_code_unit_and_keeps_the_last_of_a_repeated_name() {
        assert_eq!(exact(r#"{"\uff5e":1, "😀":2, "b":1, "a":1.50, "\u0062":2}"#), r#"{"a":1.50,"b":2,"😀":2,"～":1}"#);
    }

    #[test]
    fn respells_escapes_and_keeps_unpaired_surrogates() {
        assert_eq!(exact(r#""\u003c\/\u000A\u001F\ud83d\ude00\uD800x\udc00""#), r#""</\n\u001f😀\ud800x\udc00""#);
    }
}
