//! Editing a text by byte ranges, leaving the rest exactly as it was written.

use std::borrow::Cow;
use std::ops::Range;

/// Replacements in a text, gathered in any order and applied in one copy. They must not overlap.
#[derive(Default)]
pub struct Splices(Vec<(Range<usize>, Cow<'static, str>)>);

impl Splices {
    pub fn replace(&mut self, span: Range<usize>, with: impl Into<Cow<'static, str>>) {
        self.0.push((span, with.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(&self, text: &str) -> String {
        let mut out = String::new();
        let mut sorted = Vec::from_iter(&self.0);
        sorted.sort_by_key(|(span, _)| span.start);
        let mut copied = 0;
        for (span, with) in sorted {
            out.extend([&text[copied..span.start], with]);
            copied = span.end;
        }
        out + &text[copied..]
    }
}
