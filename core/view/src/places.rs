//! Naming a set of roots: exactly and briefly where that can be done, and in full on request.

use foldhash::HashSet;
use terragucci_analysis::roots::RootPattern;
use terragucci_model::schema::{Change, Run};
use terragucci_model::text::{counted, grouped_digits, safe_url};

use crate::outline::{Details, Line, Paragraph, Rich, Span};
use crate::setting::Setting;

/// So many roots are always named one by one, and so many if they make no pattern.
const FEW: usize = 4;
const LISTED: usize = 8;
const MAX_EXCEPTIONS: usize = 6;
/// A note holds a list of at most this many lines. A longer one is left to the page and to `summary.txt`.
pub(crate) const NOTE_LIST: usize = 30;

/// "`a`, `b`", "all 40 roots", "`*/prod` but `tax/prod` (39 roots)", or else "40 roots, such as `a`, `b`". The details
/// list those that it does not name.
pub(crate) fn roots_named(roots: &[&str], setting: Setting<'_>) -> (Rich, Option<Details>) {
    let (all, noun) = (&setting.dimensions.roots, setting.words().root);
    let (text, count) = (Rich::default(), counted(roots.len(), noun));
    // A deferred root, or one of another report, is not among those that a pattern is matched with.
    let are_known = roots.iter().all(|root| all.contains(*root));
    if are_known && roots.len() == all.len() && roots.len() > 3 {
        return (text.words(format!("all {count}")), None);
    }
    if roots.len() <= FEW {
        return (text.units(roots.iter().copied()), None);
    }
    let exact = are_known.then(|| described(roots, setting)).flatten().map(|text| text.words(format!(" ({count})")));
    if exact.is_none() && roots.len() <= LISTED {
        return (text.units(roots.iter().copied()), None);
    }
    let is_for_page = exact.is_some() || roots.len() > NOTE_LIST;
    let lines = roots.iter().map(|root| Line { is_for_page, ..Line::new(" ", *root) }).collect();
    let details = Details { summary: format!("All {} {noun}s", grouped_digits(roots.len() as u64)), lines };
    (exact.unwrap_or_else(|| text.words(format!("{count}, such as ")).units(roots[..2].iter().copied())), Some(details))
}

/// A pattern for just these roots, or for all the others.
pub(crate) fn described(roots: &[&str], setting: Setting<'_>) -> Option<Rich> {
    let (all, meant) = (&setting.dimensions.roots, HashSet::from_iter(roots.iter().copied()));
    let others = Vec::from_iter(all.iter().map(String::as_str).filter(|root| !meant.contains(root)));
    let all_but = Rich::default().words("all but ");
    let listed = (others.len() <= MAX_EXCEPTIONS && others.len() * 2 < roots.len())
        .then(|| all_but.clone().units(others.iter().copied()));
    if listed.is_some() && others.len() <= FEW {
        return listed;
    }
    let own = setting.dimensions.pattern(&meant).map(pattern_words);
    let inverse =
        (others.len() < roots.len()).then(|| setting.dimensions.pattern(&HashSet::from_iter(others))).flatten();
    let inverse = inverse
        .filter(|pattern| pattern.except.is_empty() && pattern.globs.len() == 1 && listed.is_none())
        .map(|pattern| all_but.then(pattern_words(pattern)));
    own.into_iter().chain(inverse).chain(listed).min_by_key(|text| text.plain().len())
}

fn pattern_words(pattern: RootPattern<'_>) -> Rich {
    let globs = pattern.globs.into_iter().map(|glob| Rich::default().code(glob));
    let mut text = globs.reduce(|text, glob| text.words(", ").then(glob)).unwrap_or_default();
    if !pattern.besides.is_empty() {
        text = text.words(" and ").units(pattern.besides);
    }
    if pattern.except.is_empty() { text } else { text.words(" but not ").units(pattern.except) }
}

/// Each once, in the order in which they come. Equal ones must stand together.
pub(crate) fn distinct<'a>(roots: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut roots: Vec<_> = roots.collect();
    roots.dedup();
    roots
}

/// "`main.tf:12`", as a link into the run's commit if the forge is known.
pub(crate) fn source_link(change: &Change, run: &Run) -> Option<Span> {
    let source = change.source.as_ref()?;
    let url = || {
        let ((repository, commit), (file, line)) =
            (safe_url(run.commit_url.as_ref()?)?.rsplit_once("/commit/")?, source.rsplit_once(':')?);
        let is_forgejo = run.pull_request_url.as_ref().is_some_and(|url| url.contains("/pulls/"));
        let file = file.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
        Some(format!("{repository}/{}/{commit}/{file}#L{line}", if is_forgejo { "src/commit" } else { "blob" }))
    };
    Some(url().map_or_else(|| Span::Code(source.clone()), |url| Span::Link(source.clone(), url)))
}

/// A paragraph that starts with some roots.
pub(crate) fn of_roots(roots: &[&str], text: Rich, setting: Setting<'_>) -> Paragraph {
    let (names, details) = roots_named(roots, setting);
    Paragraph {
        details,
        ..Paragraph::item(names.words(if text.0.is_empty() { "" } else { ": " }).then(text), roots.len())
    }
}
