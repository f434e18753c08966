//! Saying where in a text a line is, by the lines above it.

use terragucci_model::text::clipped;

use crate::redact::Value;

const MAX_ENCLOSING: usize = 4;
const LINE_WIDTH: usize = 48;

pub(super) struct Contexts<'a> {
    /// Each line without its indentation.
    lines: Vec<&'a str>,
    /// The nearest line above that is less indented, or else the `[section]` that it is in.
    parents: Vec<Option<usize>>,
    /// The nearest line above that is not empty.
    previous: Vec<Option<usize>>,
    is_markup: bool,
}

pub(super) fn contexts(lines: &[Value], is_markup: bool) -> Contexts<'_> {
    let mut contexts = Contexts { lines: Vec::new(), parents: Vec::new(), previous: Vec::new(), is_markup };
    let (mut open, mut section, mut previous) = (Vec::<(usize, usize)>::new(), None, None);
    for (position, line) in lines.iter().enumerate() {
        let line = if let Value::Text(text) = line { text.as_str() } else { "" };
        let (words, indent) = (line.trim(), line.len() - line.trim_start().len());
        while !words.is_empty() && open.last().is_some_and(|(_, outer)| *outer >= indent) {
            open.pop();
        }
        let is_section = indent == 0 && words.starts_with('[') && words.ends_with(']');
        contexts.lines.push(words);
        contexts.parents.push(open.last().map(|(parent, _)| *parent).or(section.filter(|_| !is_section)));
        contexts.previous.push(previous);
        if is_section {
            section = Some(position);
        }
        if !words.is_empty() {
            open.push((position, indent));
            previous = Some(position);
        }
    }
    contexts
}

impl Contexts<'_> {
    pub fn of(&self, position: usize) -> Option<String> {
        let mut above: Vec<_> =
            std::iter::successors(self.parents[position], |&line| self.parents[line]).take(MAX_ENCLOSING).collect();
        // In markup, an element is named by a sibling: `<name>timeout</name><value>…`.
        if above.is_empty() || self.is_markup {
            above.extend(self.previous[position]);
        }
        above.sort_unstable();
        above.dedup();
        let lines: Vec<_> = above.into_iter().map(|line| clipped(self.lines[line], LINE_WIDTH)).collect();
        (!lines.is_empty()).then(|| lines.join(" › "))
    }
}
