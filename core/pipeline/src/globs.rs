use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use terragucci_model::text::clipped;
use terragucci_model::{Error, ErrorKind, Result};

use super::paths::resolved;

/// Patterns for the paths of roots: `*` within a segment, `**` across segments, and `?` for one character.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    written: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let written: Vec<_> = patterns
            .into_iter()
            .filter(|pattern| !pattern.as_ref().trim().is_empty())
            .map(|pattern| resolved(".", pattern.as_ref().trim()))
            .collect();
        let unusable = |error: globset::Error| {
            let pattern = clipped(error.glob().unwrap_or_default(), 80);
            Error::new(ErrorKind::Config, format!("the glob `{pattern}` cannot be used: {}", error.kind()))
                .with_hint("use `*` within a folder's name, `**` across folders and `?` for one character")
        };
        let mut set = GlobSetBuilder::new();
        for pattern in &written {
            // Brackets and braces are part of a folder's name.
            let plain = pattern.chars().fold(String::new(), |mut plain, c| {
                plain.extend("[]{}".contains(c).then_some('\\').into_iter().chain([c]));
                plain
            });
            set.add(GlobBuilder::new(&plain).literal_separator(true).backslash_escape(true).build().map_err(unusable)?);
        }
        Ok(Self { set: set.build().map_err(unusable)?, written })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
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
        let matches = |glob: &str, path| Globs::new([glob]).unwrap().matches(path);
        assert!(matches("./envs/*/", "envs/dev") && matches("**/db", "db") && matches("a/**", "a/b/c"));
        assert!(matches("a[1]{x}", "a[1]{x}") && matches(".", ".") && matches("d?v", "dev"));
        assert!(!matches("envs/*", "envs/dev/db") && !matches("dev", "envs/dev") && !matches("a[1]", "a1"));
    }
}
