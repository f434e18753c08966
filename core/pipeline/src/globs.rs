//! The lists of globs that select roots.

use terragucci_model::glob::RootGlob;

use super::paths::resolved;

/// Patterns for the paths of roots: `*` within a segment, `**` across segments, and `?` for one character. One that starts
/// with `!` excludes, wherever it stands.
#[derive(Debug, Clone, Default, PartialEq, derive_more::Display)]
#[display("{}", Vec::from_iter(self.written().map(String::from).chain(self.exclusions().map(|it| format!("!{it}")))).join(", "))]
pub struct Globs {
    included: Vec<RootGlob>,
    excluded: Vec<RootGlob>,
}

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut globs = Self::default();
        for pattern in patterns.into_iter().filter(|pattern| !pattern.as_ref().trim().is_empty()) {
            let pattern = pattern.as_ref().trim();
            let side = if pattern.starts_with('!') { &mut globs.excluded } else { &mut globs.included };
            side.push(RootGlob::new(&resolved(".", pattern.trim_start_matches('!'))));
        }
        globs
    }

    pub fn matches(&self, path: &str) -> bool {
        (self.only_excludes() || self.included.iter().any(|glob| glob.matches(path))) && !self.excludes(path)
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.excluded.iter().any(|glob| glob.matches(path))
    }

    /// It then matches all that it does not exclude.
    pub fn only_excludes(&self) -> bool {
        self.included.is_empty() && !self.excluded.is_empty()
    }

    /// The patterns that include.
    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.included.iter().map(|glob| glob.written.as_str())
    }

    /// The patterns that exclude, without their `!`.
    pub fn exclusions(&self) -> impl Iterator<Item = &str> {
        self.excluded.iter().map(|glob| glob.written.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.included.is_empty() && self.excluded.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::Globs;

    #[test]
    fn globs_are_anchored_and_keep_to_segments() {
        let matches = |glob: &str, path| Globs::new([glob]).matches(path);
        assert!(matches("./envs/*/", "envs/dev") && matches("**/db", "db") && matches("a/**", "a/b/c"));
        assert!(matches("a[1]{x}", "a[1]{x}") && matches(".", ".") && matches("d?v", "dev"));
        assert!(!matches("envs/*", "envs/dev/db") && !matches("dev", "envs/dev") && !matches("a[1]", "a1"));
        assert!(matches("!old/**", "new") && !matches("!old/**", "old/db") && !matches("!*@prod", "app@prod"));
        assert_eq!(["a/x", "a/y", "b"].map(|path| Globs::new(["!a/x", "a/*"]).matches(path)), [false, true, false]);
    }
}
