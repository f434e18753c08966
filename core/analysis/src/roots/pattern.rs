//! A set of roots as an exact pattern with its exceptions.
//!
//! In a pattern, `*` is any text within one segment of a path, and `{a,b}` is either.

use foldhash::{HashMap, HashSet};
use terragucci_model::buckets::{bucketed, each_once, tallied};
use terragucci_model::glob::Glob;

use super::Dimensions;
use super::words::SEPARATORS;

const MAX_EXCEPTIONS: usize = 4;
/// A longer pattern is no easier to read than a list.
const MAX_LENGTH: usize = 130;
const MAX_PATTERNS: usize = 3;

#[derive(Debug, Default, PartialEq)]
pub struct RootPattern<'a> {
    /// A root is meant if one of them matches it.
    pub globs: Vec<String>,
    /// The roots that match and are not meant.
    pub except: Vec<&'a str>,
    /// The roots that are meant and do not match.
    pub besides: Vec<&'a str>,
}

enum Segment<'a> {
    Glob(String, Glob),
    OneOf(Vec<&'a str>),
}

impl Segment<'_> {
    fn glob(written: String) -> Self {
        let glob = Glob::new(&written);
        Self::Glob(written, glob)
    }

    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Glob(_, glob) => glob.matches(name),
            Self::OneOf(names) => names.contains(&name),
        }
    }

    fn written(&self) -> String {
        match self {
            Self::Glob(written, _) => written.clone(),
            Self::OneOf(names) if names.len() == 1 => names[0].into(),
            Self::OneOf(names) => format!("{{{}}}", names.join(",")),
        }
    }
}

/// A root's path, its segments, and whether it is in the set.
type Row<'a> = (&'a str, Vec<&'a str>, bool);

impl Dimensions {
    /// A pattern for just these roots among all, if there is a short one.
    pub fn pattern(&self, roots: &HashSet<&str>) -> Option<RootPattern<'_>> {
        let rows = self
            .roots
            .iter()
            .map(|path| (path.as_str(), Vec::from_iter(path.split('/')), roots.contains(path.as_str())));
        let mut pattern = RootPattern::default();
        for (_, rows) in bucketed(rows.map(|row| (row.1.len(), row))) {
            let segments = rows.iter().filter(|row| row.2).nth(1).and_then(|_| segments(&rows));
            for (path, names, is_meant) in &rows {
                let matches =
                    segments.as_ref().is_some_and(|all| all.iter().zip(names).all(|(it, name)| it.matches(name)));
                match (matches, is_meant) {
                    (true, false) => pattern.except.push(path),
                    (false, true) => pattern.besides.push(path),
                    _ => {}
                }
            }
            pattern.globs.extend(segments.map(|all| Vec::from_iter(all.iter().map(Segment::written)).join("/")));
        }
        let exceptions = pattern.except.len() + pattern.besides.len();
        let is_short = (1..=MAX_PATTERNS).contains(&pattern.globs.len())
            && pattern.globs.iter().map(String::len).sum::<usize>() <= MAX_LENGTH
            // A depth alone says little to a reader.
            && pattern.globs.iter().all(|glob| glob.contains(|c| !matches!(c, '*' | '/')))
            && exceptions <= MAX_EXCEPTIONS
            && exceptions * 2 < roots.len();
        is_short.then_some(pattern)
    }
}

/// For paths of one depth. Each position keeps the names under which most of the remaining paths are in the set.
fn segments<'a>(rows: &[Row<'a>]) -> Option<Vec<Segment<'a>>> {
    let depth = rows[0].1.len();
    let names_at = |at: usize| HashSet::from_iter(rows.iter().filter(|row| row.2).map(|row| row.1[at]));
    let mut kept = Vec::from_iter((0..depth).map(names_at));
    let passes = |kept: &[HashSet<&str>], row: &Row<'_>, skipped: usize| {
        row.1.iter().enumerate().all(|(at, name)| at == skipped || kept[at].contains(name))
    };
    // The position with the fewest names goes first, since one stray root there would let in many others.
    let mut order = Vec::from_iter(0..depth);
    order.sort_by_key(|at| kept[*at].len());
    for &at in &order {
        let mut balance = HashMap::<&str, i64>::default();
        for row in rows.iter().filter(|row| passes(&kept, row, at)) {
            *balance.entry(row.1[at]).or_default() += if row.2 { 1 } else { -1 };
        }
        kept[at].retain(|name| balance.get(name).is_some_and(|balance| *balance >= 0));
    }
    let mut segments = Vec::from_iter((0..depth).map(|_| Segment::glob("*".into())));
    for &at in order.iter().rev() {
        let candidates = Vec::from_iter(rows.iter().filter(|row| passes(&kept, row, at)));
        segments[at] = segment(&candidates, at, &kept[at])?;
        kept[at] = rows.iter().map(|row| row.1[at]).filter(|name| segments[at].matches(name)).collect();
    }
    Some(segments)
}

/// The shortest way to say `names` at one position of these rows.
fn segment<'a>(rows: &[&Row<'a>], at: usize, names: &HashSet<&str>) -> Option<Segment<'a>> {
    let listed = each_once(rows.iter().map(|row| row.1[at]).filter(|name| names.contains(name)));
    let is_plain = listed.iter().all(|name| !name.contains(['*', '?', '{', '}', ',']));
    if listed.len() == 1 && is_plain {
        return Some(Segment::OneOf(listed));
    }
    let errors = |segment: &Segment<'_>| rows.iter().filter(|row| segment.matches(row.1[at]) != row.2).count();
    let mut globs = tallied(listed.iter().take(100).flat_map(|name| globs_of(name)));
    globs.sort_by_key(|(glob, count)| std::cmp::Reverse((*count, glob.len())));
    let globs = ["*".to_owned()].into_iter().chain(globs.into_iter().take(12).map(|(glob, _)| glob)).map(Segment::glob);
    let best = globs.map(|glob| (errors(&glob), glob)).min_by_key(|(errors, _)| *errors)?;
    let length: usize = listed.iter().map(|name| name.len() + 1).sum();
    let list = (is_plain && length <= MAX_LENGTH && !listed.is_empty()).then_some(Segment::OneOf(listed));
    // An exception costs about as much to read as 30 characters of a list.
    match list {
        Some(list) if errors(&list) * 30 + length < best.0 * 30 + best.1.written().len() => Some(list),
        _ => Some(best.1),
    }
}

/// The globs that keep only the first words of a name, only its last, or only one between them.
fn globs_of(name: &str) -> Vec<String> {
    if name.contains(['*', '?', '{', '}']) {
        return Vec::new();
    }
    let cuts = Vec::from_iter(name.match_indices(SEPARATORS).map(|(at, _)| at).take(8));
    let mut globs =
        Vec::from_iter(cuts.iter().flat_map(|&at| [format!("{}*", &name[..=at]), format!("*{}", &name[at..])]));
    globs.extend(cuts.windows(2).map(|cut| format!("*{}*", &name[cut[0]..=cut[1]])));
    globs.extend(name.find(|c: char| c.is_ascii_digit()).filter(|at| *at > 0).map(|at| format!("{}*", &name[..at])));
    each_once(globs)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(layout: fn(&str, &str) -> String, is_meant: fn(&str, &str) -> bool) -> Option<String> {
        let teams = ["auth", "cart-api", "feed", "mail", "risk", "ship", "tax", "chat"];
        let all = teams.iter().flat_map(|team| ["dev", "prod"].map(|env| (layout(team, env), is_meant(team, env))));
        let all = Vec::from_iter(all);
        let meant = all.iter().filter(|(_, is_meant)| *is_meant).map(|(path, _)| path.as_str()).collect();
        let dimensions = Dimensions::new(all.iter().map(|(path, _)| (path.as_str(), None)));
        let pattern = dimensions.pattern(&meant)?;
        Some(format!("{} -{} +{}", pattern.globs.join(" "), pattern.except.join(" "), pattern.besides.join(" ")))
    }

    #[test]
    fn a_set_is_a_pattern_with_its_exceptions_in_any_layout() {
        let nested = |team: &str, env: &str| format!("apps/{team}/{env}");
        let swapped = |team: &str, env: &str| (env == "prod") != (team == "tax");
        assert_eq!(said(nested, |_, env| env == "prod").unwrap(), "apps/*/prod - +");
        assert_eq!(said(nested, swapped).unwrap(), "apps/*/prod -apps/tax/prod +apps/tax/dev");
        assert_eq!(said(nested, |team, _| team.ends_with(['h', 'x', 'l'])).unwrap(), "apps/{auth,mail,tax}/* - +");
        assert_eq!(said(|team, env| format!("{team}-{env}"), swapped).unwrap(), "*-prod -tax-prod +tax-dev");
        assert_eq!(said(|team, env| format!("{team}@{env}"), |_, env| env == "dev").unwrap(), "*@dev - +");
        assert_eq!(said(nested, |team, env| (team < "g") == (env == "dev")), None);
    }
}
