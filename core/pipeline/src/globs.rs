//! The lists of globs that select roots.

use terragucci_model::glob::RootGlob;

use super::paths::resolved;

/// Patterns for the paths of roots: `*` within a segment, `**` across segments, and `?` for one character.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    written: Vec<String>,
    globs: Vec<RootGlob>,
}

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let written: Vec<_> = patterns
            .into_iter()
            .filter(|pattern| !pattern.as_ref().trim().is_empty())
            .map(|pattern| resolved(".", pattern.as_ref().trim()))
            .collect();
        Self { globs: written.iter().map(|pattern| RootGlob::new(pattern)).collect(), written }
    }

    pub fn matches(&self, path: &str) -> bool {
        self.globs.iter().any(|glob| glob.matches(path))
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl std::fmt::Display for Globs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.written.join(", "))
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
