//! Naming the roots that something is in, briefly in the open and in full on request.

use terragucci_model::text::{counted, grouped_digits};

use crate::outline::{Details, Line, Rich};

/// So many roots are named in a sentence. Of more, the first few are, and all of them in the details.
const NAMED: usize = 10;
const FIRST_FEW: usize = 3;

/// "`a`, `b`", or "40 roots (`a`, `b`, `c`, …)" with details that list all.
pub(crate) fn roots_named(roots: &[&str], noun: &str) -> (Rich, Option<Details>) {
    if roots.len() <= NAMED {
        return (Rich::default().units(roots.iter().copied()), None);
    }
    let first = Rich::default()
        .words(counted(roots.len(), noun) + " (")
        .units(roots[..FIRST_FEW].iter().copied())
        .words(", …)");
    let line =
        |(position, root): (usize, &&str)| Line { count: usize::from(position >= FIRST_FEW), ..Line::new(" ", *root) };
    let summary = format!("All {} {noun}s", grouped_digits(roots.len() as u64));
    (first, Some(Details { summary, lines: roots.iter().enumerate().map(line).collect() }))
}

/// Each once, in the order in which they come. Equal ones must stand together.
pub(crate) fn distinct<'a>(roots: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut roots: Vec<_> = roots.collect();
    roots.dedup();
    roots
}
