//! A set of roots as an exact pattern with its exceptions.
//!
//! In a pattern, `*` is any text within one segment of a path, and `{a,b}` is either.

use foldhash::HashSet;
use terragucci_model::buckets::{Ids, bucketed, each_once, tallied};
use terragucci_model::glob::Glob;

use super::dimensions::{Dimension, Dimensions};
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

/// The roots whose paths have the same number of segments. Each is a row.
pub(super) struct Depth {
    /// Their positions among all roots.
    roots: Vec<usize>,
    /// One for each segment.
    columns: Vec<Dimension>,
}

/// For each column, whether each of its names is still in question.
type Kept = Vec<Vec<bool>>;

/// How many rows with one name in a column are in the set, and how many are not.
#[derive(Clone, Copy, Default)]
struct Tally {
    name: usize,
    meant: usize,
    others: usize,
}

impl Dimensions {
    fn depths(&self) -> &[Depth] {
        self.depths.get_or_init(|| {
            let rows = self.roots.iter().map(|path| Vec::from_iter(path.split('/'))).enumerate();
            let depth = |(count, rows): (usize, Vec<(usize, Vec<&str>)>)| Depth {
                roots: rows.iter().map(|(root, _)| *root).collect(),
                columns: (0..count).map(|at| Dimension::new("", rows.iter().map(|(_, names)| names[at]))).collect(),
            };
            bucketed(rows.map(|row| (row.1.len(), row))).into_iter().map(depth).collect()
        })
    }

    /// A pattern for just these roots among all, if there is a short one.
    pub fn pattern(&self, roots: &HashSet<&str>) -> Option<RootPattern<'_>> {
        let mut is_meant = vec![false; self.roots.len()];
        roots.iter().filter_map(|root| self.position(root)).for_each(|root| is_meant[root] = true);
        let mut pattern = RootPattern::default();
        for depth in self.depths() {
            let meant = Vec::from_iter(depth.roots.iter().map(|root| is_meant[*root]));
            let found = meant.iter().filter(|it| **it).nth(1).and_then(|_| depth.segments(&meant));
            for (row, root) in depth.roots.iter().enumerate() {
                match (found.as_ref().is_some_and(|(_, kept)| depth.passes(kept, row, None)), meant[row]) {
                    (true, false) => pattern.except.push(&self.roots[*root]),
                    (false, true) => pattern.besides.push(&self.roots[*root]),
                    _ => {}
                }
            }
            pattern.globs.extend(found.map(|(all, _)| Vec::from_iter(all.iter().map(Segment::written)).join("/")));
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

impl Depth {
    fn passes(&self, kept: &Kept, row: usize, skipped: Option<usize>) -> bool {
        self.columns.iter().enumerate().all(|(at, column)| Some(at) == skipped || kept[at][column.id(row) as usize])
    }

    /// The names in one column of the rows that pass in the others, in the order in which they first come.
    fn tallies(&self, meant: &[bool], kept: &Kept, at: usize) -> Vec<Tally> {
        let (mut tallies, mut positions) = (Vec::new(), vec![None; kept[at].len()]);
        for row in (0..meant.len()).filter(|row| self.passes(kept, *row, Some(at))) {
            let name = self.columns[at].id(row) as usize;
            let position = *positions[name].get_or_insert_with(|| {
                tallies.push(Tally { name, ..Tally::default() });
                tallies.len() - 1
            });
            tallies[position].meant += usize::from(meant[row]);
            tallies[position].others += usize::from(!meant[row]);
        }
        tallies
    }

    /// Each column keeps the names under which most of the remaining rows are in the set. The names that are returned
    /// as kept are those that the segments match.
    fn segments(&self, meant: &[bool]) -> Option<(Vec<Segment<'_>>, Kept)> {
        let mut kept = Kept::from_iter(self.columns.iter().map(|column| vec![false; column.words().len()]));
        for row in (0..meant.len()).filter(|row| meant[*row]) {
            self.columns.iter().zip(&mut kept).for_each(|(column, kept)| kept[column.id(row) as usize] = true);
        }
        // The column with the fewest names goes first, since one stray root there would let in many others.
        let mut order = Vec::from_iter(0..self.columns.len());
        order.sort_by_key(|at| kept[*at].iter().filter(|is_kept| **is_kept).count());
        for &at in &order {
            let mut names = vec![false; kept[at].len()];
            for tally in self.tallies(meant, &kept, at) {
                names[tally.name] = tally.meant >= tally.others;
            }
            kept[at] = names;
        }
        let mut segments = Vec::from_iter(self.columns.iter().map(|_| Segment::glob("*".into())));
        for &at in order.iter().rev() {
            let names = self.columns[at].words();
            segments[at] = segment(&self.tallies(meant, &kept, at), names, &kept[at])?;
            kept[at] = names.iter().map(|name| segments[at].matches(name)).collect();
        }
        Some((segments, kept))
    }
}

/// The shortest way to say those of a column's `names` that are kept.
fn segment<'a>(tallies: &[Tally], names: &'a Ids<String>, kept: &[bool]) -> Option<Segment<'a>> {
    let listed = Vec::from_iter(tallies.iter().filter(|it| kept[it.name]).map(|it| names[it.name].as_str()));
    let is_plain = listed.iter().all(|name| !name.contains(['*', '?', '{', '}', ',']));
    if listed.len() == 1 && is_plain {
        return Some(Segment::OneOf(listed));
    }
    let errors = |segment: &Segment<'_>| -> usize {
        tallies.iter().map(|it| if segment.matches(&names[it.name]) { it.others } else { it.meant }).sum()
    };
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
