//! The lists of globs that select roots.

use terragucci_model::glob::RootGlob;

use super::paths::resolved;

/// Patterns for the paths of roots: `*` within a segment, `**` across segments, and `?` for one character.
#[derive(Debug, Clone, Default, PartialEq, derive_more::Display)]
#[display("{}", Vec::from_iter(self.written()).join(", "))]
pub struct Globs(Vec<RootGlob>);

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let patterns = patterns.into_iter().filter(|pattern| !pattern.as_ref().trim().is_empty());
        Self(patterns.map(|pattern| RootGlob::new(&resolved(".", pattern.as_ref().trim()))).collect())
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.iter().any(|glob| glob.matches(path))
    }

    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|glob| glob.written.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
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
    }
}
