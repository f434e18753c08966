//! Canonical JSON (RFC 8785).

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use super::string::{is_spelled_plainly, push_respelled};
use super::{Kind, Node};

/// Appends a number that is no small integer to the output, or returns `None` if it cannot be represented.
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
    #[inline]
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
        write_canonical(self, out, as_written);
    }

    /// As [`Self::push_exact`], for an object of which only the members are written whose values pass `keep`.
    pub fn push_exact_members(self, out: &mut String, keep: impl Fn(Node<'_>) -> bool) {
        let mut writer = Writer::new(self, out, as_written);
        writer.object(self, keep);
        writer.flush();
    }

    /// Whether two values are the same, whatever their white space, escapes and order of members.
    pub fn same_as(self, other: Node<'_>) -> bool {
        if self.bytes() == other.bytes() {
            return true;
        }
        match (self.kind(), other.kind()) {
            (Kind::String, Kind::String) => {
                (needs_respelling(self) || needs_respelling(other)) && self.exact() == other.exact()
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
    object.members().all(|(key, _)| {
        !key.is_escaped()
            && previous.replace(key.body()).is_none_or(|previous| utf8_order(previous, key.body()).is_lt())
    })
}

#[inline]
fn needs_respelling(string: Node<'_>) -> bool {
    string.is_escaped() && !is_spelled_plainly(string.raw())
}

/// Whether a number is the same text after going through a double.
fn is_small_integer(number: &str) -> bool {
    number.len() <= 15 && number.bytes().all(|byte| byte.is_ascii_digit())
}

fn as_written(number: &str, out: &mut String) -> Option<()> {
    out.push_str(number);
    Some(())
}

pub fn write_canonical(node: Node<'_>, out: &mut String, numbers: Numbers) -> Option<()> {
    let mut writer = Writer::new(node, out, numbers);
    writer.value(node)?;
    writer.flush();
    Some(())
}

/// Most of what Go writes is canonical already, so the text is copied in runs that end only where it is not.
struct Writer<'a> {
    text: &'a str,
    /// The part of `text` that is still to be appended to `out`.
    run: Range<usize>,
    out: &'a mut String,
    numbers: Numbers,
}

impl<'a> Writer<'a> {
    fn new(node: Node<'a>, out: &'a mut String, numbers: Numbers) -> Self {
        Self { text: node.source(), run: 0..0, out, numbers }
    }

    fn flush(&mut self) {
        self.out.push_str(&self.text[self.run.clone()]);
        self.run.start = self.run.end;
    }

    #[inline]
    fn copy(&mut self, span: Range<usize>) {
        if span.start != self.run.end {
            self.flush();
            self.run.start = span.start;
        }
        self.run.end = span.end;
    }

    #[inline]
    fn punctuate(&mut self, mark: u8) {
        if self.text.as_bytes().get(self.run.end) == Some(&mark) {
            self.run.end += 1;
        } else {
            self.flush();
            self.out.push(mark.into());
        }
    }

    #[inline(always)]
    fn value(&mut self, node: Node<'_>) -> Option<()> {
        match node.kind() {
            Kind::String if needs_respelling(node) => {
                self.flush();
                push_respelled(self.out, node.raw());
            }
            Kind::Number if !is_small_integer(node.raw()) => {
                self.flush();
                (self.numbers)(node.raw(), self.out)?;
            }
            Kind::Array if node.span().len() > 2 => self.array(node)?,
            Kind::Object if node.span().len() > 2 => self.object(node, |_| true)?,
            _ => self.copy(node.span()),
        }
        Some(())
    }

    fn array(&mut self, array: Node<'_>) -> Option<()> {
        self.copy(array.span().start..array.span().start + 1);
        for (position, item) in array.items().enumerate() {
            if position > 0 {
                self.punctuate(b',');
            }
            self.value(item)?;
        }
        self.punctuate(b']');
        Some(())
    }

    fn object(&mut self, object: Node<'_>, keep: impl Fn(Node<'_>) -> bool) -> Option<()> {
        self.copy(object.span().start..object.span().start + 1);
        for (position, (key, value)) in object.members_in_order().filter(|(_, value)| keep(*value)).enumerate() {
            if position > 0 {
                self.punctuate(b',');
            }
            self.value(key)?;
            self.punctuate(b':');
            self.value(value)?;
        }
        self.punctuate(b'}');
        Some(())
    }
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
