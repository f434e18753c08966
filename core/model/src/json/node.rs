//! Reading the values of an indexed JSON text.

use std::borrow::Cow;
use std::ops::Range;

use super::index::Token;
use super::string::unescape;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// A value in an indexed text. An accessor for another type returns `None` or an empty iterator, never an error.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    text: &'a str,
    /// The value's own token, then those of its descendants.
    tokens: &'a [Token],
}

impl<'a> Node<'a> {
    pub(super) fn new(text: &'a str, tokens: &'a [Token]) -> Self {
        Self { text, tokens }
    }

    #[inline]
    fn first_byte(self) -> u8 {
        self.text.as_bytes()[self.tokens[0].start as usize]
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self.first_byte() {
            b'"' => Kind::String,
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b'n' => Kind::Null,
            b't' | b'f' => Kind::Bool,
            _ => Kind::Number,
        }
    }

    #[inline]
    pub fn span(self) -> Range<usize> {
        self.tokens[0].start as usize..self.tokens[0].end as usize
    }

    /// The value as it is written.
    #[inline]
    pub fn raw(self) -> &'a str {
        &self.text[self.span()]
    }

    /// The indexed text from its start to the end of this value. [`Self::span`] is a range in it.
    pub fn source(self) -> &'a str {
        &self.text[..self.span().end]
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.first_byte() == b'n'
    }

    pub fn is_true(self) -> bool {
        self.first_byte() == b't'
    }

    pub fn is_false(self) -> bool {
        self.first_byte() == b'f'
    }

    /// Whether `true` occurs anywhere in the value, which is how a mask marks something.
    pub fn holds_true(self) -> bool {
        self.tokens.iter().any(|token| self.text.as_bytes()[token.start as usize] == b't')
    }

    /// Whether the value looks pretty-printed, judging by its first 64 tokens.
    pub fn has_space(self) -> bool {
        self.tokens.iter().skip(1).take(64).any(|token| self.text.as_bytes()[token.start as usize - 1] <= b' ')
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.text.as_bytes()[self.span()]
    }

    /// The bytes between the quotes of a string.
    #[inline]
    pub(super) fn body(self) -> &'a [u8] {
        let Range { start, end } = self.span();
        &self.text.as_bytes()[start + 1..end - 1]
    }

    /// Whether this string is written with an escape.
    #[inline]
    pub(super) fn is_escaped(self) -> bool {
        self.tokens[0].extra == 1
    }

    /// The text of a string. Any other value gives the empty string.
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        self.as_str().unwrap_or_default()
    }

    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let Range { start, end } = self.span();
        let inner = (self.first_byte() == b'"').then(|| &self.text[start + 1..end - 1])?;
        Some(if self.is_escaped() { Cow::Owned(unescape(inner)) } else { Cow::Borrowed(inner) })
    }

    pub fn as_u64(self) -> Option<u64> {
        self.raw().parse().ok()
    }

    pub fn as_f64(self) -> Option<f64> {
        self.raw().parse().ok().filter(|number: &f64| number.is_finite())
    }

    #[inline]
    fn children(self, of: u8) -> Children<'a> {
        Children { text: self.text, rest: if self.first_byte() == of { &self.tokens[1..] } else { &[] } }
    }

    #[inline]
    pub fn items(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.children(b'[')
    }

    /// Names and values in written order, repeated names too.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> + Clone {
        let mut children = self.children(b'{');
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The value of a member. When a name repeats the last one counts, as in JavaScript and Go.
    #[inline]
    pub fn get(self, name: &str) -> Option<Node<'a>> {
        let [value] = self.pick([name]);
        value
    }

    /// As [`Self::get`] for several names, in one pass.
    #[inline]
    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Option<Node<'a>>; N] {
        let mut values = [None; N];
        self.pick_into(&names, &mut values);
        values
    }

    /// As [`Self::pick`], for names that are known only at run time.
    pub fn pick_all(self, names: &[&str]) -> Vec<Option<Node<'a>>> {
        let mut values = vec![None; names.len()];
        self.pick_into(names, &mut values);
        values
    }

    #[inline(always)]
    fn pick_into(self, names: &[&str], values: &mut [Option<Node<'a>>]) {
        for (key, value) in self.members() {
            let position = if key.is_escaped() {
                names.iter().position(|name| key.text() == *name)
            } else {
                let length = key.span().len() - 2;
                names.iter().position(|name| name.len() == length && name.as_bytes() == key.body())
            };
            if let Some(position) = position {
                values[position] = Some(value);
            }
        }
    }

    /// Whether this is a string with the given text.
    #[inline]
    pub fn is_text(self, text: &str) -> bool {
        let Range { start, end } = self.span();
        if self.is_escaped() {
            return self.as_str().is_some_and(|own| own == text);
        }
        end - start == text.len() + 2
            && matches!(&self.text.as_bytes()[start..end], [b'"', own @ .., _] if own == text.as_bytes())
    }

    pub fn at(self, path: &[&str]) -> Option<Node<'a>> {
        path.iter().try_fold(self, |node, name| node.get(name))
    }

    pub fn str_of(self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.as_str()
    }

    pub fn flag(self, name: &str) -> bool {
        self.get(name).is_some_and(Node::is_true)
    }

    pub fn items_of(self, name: &str) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
        self.get(name).into_iter().flat_map(Node::items)
    }

    pub fn members_of(self, name: &str) -> impl Iterator<Item = (Node<'a>, Node<'a>)> + use<'a> {
        self.get(name).into_iter().flat_map(Node::members)
    }
}

#[derive(Clone)]
struct Children<'a> {
    text: &'a str,
    rest: &'a [Token],
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        // `extra` is a container's token count, and 0 or 1 for a scalar, so `max(1)` is the token count of any value.
        let (tokens, rest) = self.rest.split_at(self.rest.first()?.extra.max(1) as usize);
        self.rest = rest;
        Some(Node { text: self.text, tokens })
    }
}
