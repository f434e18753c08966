//! Editing a text by byte ranges, leaving the rest exactly as it was written.

use std::borrow::Cow;
use std::ops::Range;

/// Replacements in a text, gathered in any order and applied in one copy.
#[derive(Default)]
pub struct Splices(Vec<(Range<usize>, Cow<'static, str>)>);

impl Splices {
    pub fn replace(&mut self, span: Range<usize>, with: impl Into<Cow<'static, str>>) {
        self.0.push((span, with.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any replacement lies inside `span`.
    pub fn touches(&self, span: &Range<usize>) -> bool {
        self.0.iter().any(|(replaced, _)| span.contains(&replaced.start))
    }

    pub fn apply(&self, text: &str) -> String {
        let mut out = String::with_capacity(text.len() + 64 * self.0.len());
        self.write(text, 0..text.len(), &mut |part| out.push_str(part));
        out
    }

    /// Writes a part of the text with the replacements made. Where two overlap, the one that starts first (or else the
    /// wider one) replaces both ranges.
    pub fn write(&self, text: &str, part: Range<usize>, out: &mut dyn FnMut(&str)) {
        let mut inside: Vec<_> =
            self.0.iter().filter(|(span, _)| part.start <= span.start && span.end <= part.end).collect();
        inside.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let mut copied = part.start;
        for (span, with) in inside {
            if span.start >= copied {
                out(&text[copied..span.start]);
                out(with);
            }
            copied = copied.max(span.end);
        }
        out(&text[copied..part.end]);
    }
}
