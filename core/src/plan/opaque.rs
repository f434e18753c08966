//! Real values for those who only compare them.

use std::borrow::Cow;

use terragucci_model::json::{Index, Node};

/// A value that may be a secret. It can be compared and tested, and cannot be printed, serialized or read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Opaque<'a>(pub(super) Cow<'a, str>);

impl<'a> Opaque<'a> {
    /// The text of a string, or the JSON of any other value.
    pub fn of(value: Node<'a>) -> Self {
        Self(value.as_str().unwrap_or(value.raw().into()))
    }

    /// The same for two values whatever their white space and order of members.
    pub fn canonical(value: Node<'_>) -> Self {
        Self(value.exact().into())
    }

    /// As [`Self::of`], but the same for two strings that hold the same JSON.
    pub fn of_document(value: Node<'a>) -> Self {
        let text = Self::of(value).0;
        let index = text.trim_start().starts_with('{').then(|| Index::new(&text).ok()).flatten();
        Self(index.map(|index| index.root(&text).exact().into()).unwrap_or(text))
    }

    pub fn word(word: &'static str) -> Self {
        Self(word.into())
    }

    pub fn satisfies(&self, test: impl Fn(&str) -> bool) -> bool {
        test(&self.0)
    }
}
