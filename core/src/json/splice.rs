use std::borrow::Cow;
use std::ops::Range;

use crate::rank::{sort_by_rank, span_rank};

/// Replacements in a text, gathered in any order and applied in one copy.
#[derive(Default)]
pub(crate) struct Splices(Vec<(Range<usize>, Cow<'static, str>)>);

impl Splices {
    pub fn replace(&mut self, span: Range<usize>, with: impl Into<Cow<'static, str>>) {
        self.0.push((span, with.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where two replacements overlap, the one that starts first, then the wider one, takes all of both.
    pub fn apply(mut self, text: &str) -> String {
        sort_by_rank(&mut self.0, |(span, _)| span_rank(span));
        let mut out = String::with_capacity(text.len() + 64 * self.0.len() + 1);
        let mut copied = 0;
        for (span, with) in self.0 {
            if span.start >= copied {
                out.push_str(&text[copied..span.start]);
                out.push_str(&with);
            }
            copied = copied.max(span.end);
        }
        out.push_str(&text[copied..]);
        out
    }
}
