//! Glob matching, for the config, the flags and the search language.
//!
//! `*` stands for any text and `?` for one character. Everything else, brackets and braces too, stands for itself.
//! For a given pattern, matching takes time linear in the text.

use wildmatch::WildMatch;

/// Stands between a folder and what tells one of its roots from the others, as in `app@prod`.
pub const VARIANT_MARK: char = '@';

/// The folder and the variant in a root's name.
pub fn split_variant(name: &str) -> Option<(&str, &str)> {
    let (folder, variant) =
        name.rsplit_once(VARIANT_MARK).filter(|(folder, rest)| !rest.contains('/') && !folder.ends_with('/'))?;
    Some((if folder.is_empty() { "." } else { folder }, variant))
}

/// A pattern for a whole name, in which a slash is an ordinary character.
#[derive(Debug, Clone, PartialEq)]
pub struct Glob(WildMatch);

impl Glob {
    pub fn new(pattern: &str) -> Self {
        Self(WildMatch::new(pattern))
    }

    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }
}

/// A pattern for the names of roots, as every flag and every key of the config reads it. `*` and `?` stay within a
/// segment, and a segment `**` stands for any number of them, or for none: `prod/**` matches `prod` too.
#[derive(Debug, Clone, PartialEq)]
pub struct RootGlob {
    pub written: String,
    segments: Vec<Segment>,
}

#[derive(Debug, Clone, PartialEq)]
enum Segment {
    Name(Glob),
    AnyDepth,
}

impl RootGlob {
    pub fn new(pattern: &str) -> Self {
        let names = pattern.trim().split('/').filter(|name| !matches!(*name, "" | "."));
        let segment = |name| if name == "**" { Segment::AnyDepth } else { Segment::Name(Glob::new(name)) };
        let segments = Vec::from_iter(names.map(segment));
        Self { written: pattern.into(), segments: if segments.is_empty() { vec![segment(".")] } else { segments } }
    }

    /// Whether it matches a root's name or, for one of several roots in a folder, that folder.
    pub fn matches(&self, name: &str) -> bool {
        self.matches_path(name) || split_variant(name).is_some_and(|(folder, _)| self.matches_path(folder))
    }

    fn matches_path(&self, path: &str) -> bool {
        let names: Vec<_> = path.split('/').collect();
        // Every number of names that the segments so far can have matched, in ascending order.
        // Keeping them all, and not trying one after another, is what rules out exponential time.
        let mut reached = vec![0];
        for segment in &self.segments {
            let Some(&fewest) = reached.first() else { return false };
            reached = match segment {
                Segment::AnyDepth => (fewest..=names.len()).collect(),
                Segment::Name(glob) => {
                    let is_match = |at: &usize| names.get(*at).is_some_and(|name| glob.matches(name));
                    reached.into_iter().filter(is_match).map(|at| at + 1).collect()
                }
            };
        }
        reached.last() == Some(&names.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_glob_matches_whole_paths_by_segment() {
        for (pattern, path, expected) in [
            ("envs/*", "envs/dev", true),
            ("envs/*", "envs/dev/db", false),
            ("dev", "envs/dev", false),
            ("**/db", "db", true),
            ("a/**/b", "a/b", true),
            ("a/**/b", "a/x/y/b", true),
            ("a/**", "a/b/c", true),
            ("a/**", "a", true),
            ("a/**", "a@prod", true),
            ("a/**", "ab", false),
            (" ./a/*/ ", "a/b", true),
            ("./", ".", true),
            (".", "a", false),
            ("**", ".", true),
            ("a**b", "a/b", false),
            ("a?b", "a/b", false),
            ("d?v", "dév", true),
            ("a[1]{x}", "a[1]{x}", true),
            ("a[1]", "a1", false),
        ] {
            assert_eq!(RootGlob::new(pattern).matches(path), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn patterns_that_would_make_a_backtracking_matcher_hang_finish() {
        assert!(!Glob::new(&("*a".repeat(100) + "b")).matches(&"a".repeat(10_000)));
        assert!(!RootGlob::new(&("**/a/".repeat(100) + "b")).matches(&["a"; 1000].join("/")));
    }
}
