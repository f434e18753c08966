//! Naming the roots that something is in, briefly in the open and in full on request.

use terragucci_model::schema::{Change, Run};
use terragucci_model::text::{counted, grouped_digits, safe_url};

use crate::outline::{Details, Line, Rich, Span};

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

/// ", `main.tf:12`", as a link into the run's commit if the forge is known.
pub(crate) fn source_link(change: &Change, run: &Run) -> Rich {
    let Some(source) = &change.source else { return Rich::default() };
    let url = || {
        let ((repository, commit), (file, line)) =
            (safe_url(run.commit_url.as_ref()?)?.rsplit_once("/commit/")?, source.rsplit_once(':')?);
        let is_forgejo = run.pull_request_url.as_ref().is_some_and(|url| url.contains("/pulls/"));
        let file = file.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
        Some(format!("{repository}/{}/{commit}/{file}#L{line}", if is_forgejo { "src/commit" } else { "blob" }))
    };
    Rich::default()
        .words(", ")
        .with(url().map_or_else(|| Span::Code(source.clone()), |url| Span::Link(source.clone(), url)))
}
