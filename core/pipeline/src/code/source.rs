//! Expressions that are kept for later evaluation.

use std::collections::BTreeMap;

use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;

/// A longer expression is not kept, and its value is unknown.
const MAX_SOURCE_BYTES: usize = 32 << 10;

/// An expression as text, since its tree takes some sixty times the room.
#[derive(Clone, Default, derive_more::Debug)]
#[debug("Source")]
pub(crate) struct Source(Option<Box<str>>);

/// The attributes of a block, by name.
pub(crate) type Arguments = BTreeMap<String, Source>;

impl Source {
    pub fn new(expression: &Expression) -> Self {
        Self::of_text(expression.to_string())
    }

    pub fn of_text(text: String) -> Self {
        Self((text.len() <= MAX_SOURCE_BYTES).then(|| text.into()))
    }

    pub fn contains(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|own| own.contains(text))
    }

    pub fn parse(&self) -> Option<Expression> {
        // The lines of their own let it start with a comment, or end in a heredoc.
        match format!("(\n{}\n)", self.0.as_ref()?).parse().ok()? {
            Expression::Parenthesis(inner) => Some(inner.into_inner()),
            _ => None,
        }
    }
}

pub(crate) fn arguments(body: &Body) -> impl Iterator<Item = (String, Source)> {
    body.attributes().map(|attribute| (attribute.key.to_string(), Source::new(&attribute.value)))
}
