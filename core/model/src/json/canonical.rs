//! Canonical JSON (RFC 8785).

use std::borrow::Cow;
use std::cmp::Ordering;

use super::string::{is_spelled_plainly, push_respelled};
use super::{Kind, Node};

/// Appends a number to the output, or returns `None` if it cannot be represented.
pub type Numbers = fn(&str, &mut String) -> Option<()>;

/// The order of UTF-16 code units, in which the report format sorts.
pub fn code_unit_order(a: &str, b: &str) -> Ordering {
    utf8_order(a.as_bytes(), b.as_bytes())
}

#[inline]
fn utf8_order(a: &[u8], b: &[u8]) -> Ordering {
    match a.iter().zip(b).find(|(x, y)| x != y) {
        None => a.len().cmp(&b.len()),
        // Only here do UTF-8 and UTF-16 disagree: a character past U+FFFF against one from U+E000 on.
        Some((0xf0.., 0xee | 0xef)) => Ordering::Less,
        Some((0xee | 0xef, 0xf0..)) => Ordering::Greater,
        Some((x, y)) => x.cmp(y),
    }
}

impl<'a> Node<'a> {
    /// Members by name in code unit order; of a repeated name, the last.
    pub fn sorted_members(self) -> Vec<(Cow<'a, str>, Node<'a>)> {
        self.members_in_order().map(|(key, value)| (key.text(), value)).collect()
    }

    /// As [`Self::sorted_members`], but without allocating when the members are already in order.
    pub fn members_in_order(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let mut written = self.members();
        let mut resorted = (!is_in_order(self)).then(|| sorted(self).into_iter());
        std::iter::from_fn(move || match &mut resorted {
            None => written.next(),
            Some(members) => members.next().map(|(_, key, value)| (key, value)),
        })
    }

    /// The order of two strings' texts.
    #[inline]
    pub fn text_order(self, other: Node<'_>) -> Ordering {
        if self.is_escaped() || other.is_escaped() {
            code_unit_order(&self.text(), &other.text())
        } else if self.body() == other.body() {
            Ordering::Equal
        } else {
            utf8_order(self.body(), other.body())
        }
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
        if self.bytes() == other.bytes() {
            return true;
        }
        match (self.kind(), other.kind()) {
            (Kind::String, Kind::String) => {
                !(is_canonical(self) && is_canonical(other)) && self.exact() == other.exact()
            }
            (Kind::Array, Kind::Array) => {
                let mut others = other.items();
                self.items().all(|item| others.next().is_some_and(|other| item.same_as(other)))
                    && others.next().is_none()
            }
            (Kind::Object, Kind::Object) => {
                let mut others = other.members_in_order();
                let is_next = |(key, value): (Node<'_>, Node<'_>)| {
                    others.next().is_some_and(|other| key.same_as(other.0) && value.same_as(other.1))
                };
                self.members_in_order().all(is_next) && others.next().is_none()
            }
            _ => false,
        }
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

/// Whether the names have no escapes and are strictly ascending, which is how Go writes a map.
fn is_in_order(object: Node<'_>) -> bool {
    let mut previous = None;
    object.members().all(|(key, _)| ascends(&mut previous, key))
}

#[inline]
fn ascends<'a>(previous: &mut Option<&'a [u8]>, key: Node<'a>) -> bool {
    !key.is_escaped() && previous.replace(key.body()).is_none_or(|previous| utf8_order(previous, key.body()).is_lt())
}

/// Whether a value is known to be in canonical form already, so that it can be copied. Most of what Go writes is. It
/// may say no for a value that is canonical.
#[inline]
fn is_canonical(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::Null | Kind::Bool => true,
        Kind::String => !node.is_escaped() || is_spelled_plainly(node.raw()),
        Kind::Number => is_small_integer(node.raw()),
        Kind::Array | Kind::Object => node.span().len() == 2 || holds_canonical(node),
    }
}

fn holds_canonical(container: Node<'_>) -> bool {
    // With no white space, each child starts one byte after the one before it ends.
    let (mut end, mut previous) = (container.span().start, None);
    let mut follows = |child: Node<'_>| std::mem::replace(&mut end, child.span().end) + 1 == child.span().start;
    let is_canonical = container.items().all(|item| follows(item) && is_canonical(item))
        && (container.members())
            .all(|(key, value)| follows(key) && follows(value) && ascends(&mut previous, key) && is_canonical(value));
    is_canonical && end + 1 == container.span().end
}

/// Whether a number is the same text after going through a double.
pub fn is_small_integer(number: &str) -> bool {
    number.len() <= 15 && number.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn write_canonical(node: Node<'_>, out: &mut String, numbers: Numbers) -> Option<()> {
    write(node, out, numbers, 0)
}

fn write(node: Node<'_>, out: &mut String, numbers: Numbers, depth: usize) -> Option<()> {
    match node.kind() {
        // Only the top two levels try the shortcut: trying at every depth would read a nested value once for each
        // level.
        Kind::Array | Kind::Object if depth < 2 && is_canonical(node) => out.push_str(node.raw()),
        Kind::String if node.is_escaped() => push_respelled(out, node.raw()),
        Kind::String | Kind::Null | Kind::Bool => out.push_str(node.raw()),
        Kind::Number => numbers(node.raw(), out)?,
        Kind::Array => {
            out.push('[');
            for (position, item) in node.items().enumerate() {
                if position > 0 {
                    out.push(',');
                }
                write(item, out, numbers, depth + 1)?;
            }
            out.push(']');
        }
        Kind::Object => write_members(node.members_in_order(), out, numbers, depth + 1)?,
    }
    Some(())
}

fn write_members<'a>(
    members: impl Iterator<Item = (Node<'a>, Node<'a>)>,
    out: &mut String,
    numbers: Numbers,
    depth: usize,
) -> Option<()> {
    out.push('{');
    for (position, (key, value)) in members.enumerate() {
        if position > 0 {
            out.push(',');
        }
        write(key, out, numbers, depth)?;
        out.push(':');
        write(value, out, numbers, depth)?;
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
    fn values_are_the_same_only_if_their_canonical_texts_are() {
        let texts = [
            r#"{"a":[1,"<"],"b":{}}"#,
            r#"{ "b":{ }, "\u0061":[1, "\u003c"] }"#,
            r#"{"a":[1,"<"]}"#,
            r#"{"a":[1],"b":{}}"#,
            r#"{"a":[1.0,"<"],"b":{}}"#,
            r#"{"a":0,"a":[1,"<"],"b":{}}"#,
            "[]",
            "{}",
        ];
        for (a, b) in texts.iter().flat_map(|a| texts.iter().map(move |b| (a, b))) {
            let is_same = Index::new(a).unwrap().root(a).same_as(Index::new(b).unwrap().root(b));
            assert_eq!(is_same, exact(a) == exact(b), "{a} {b}");
        }
    }

    #[test]
    fn respells_escapes_and_keeps_unpaired_surrogates() {
        assert_eq!(exact(r#""\u003c\/\u000A\u001F\ud83d\ude00\uD800x\udc00""#), r#""</\n\u001f😀\ud800x\udc00""#);
    }
}
