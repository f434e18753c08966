//! Finding the secrets that no plan marks.

use std::ops::Range;

use regex::Regex;
use terragucci_model::glob::Glob;
use terragucci_model::json::{Index, Kind};
use terragucci_model::{Error, ErrorKind, Result};

use super::credentials;
use super::cursor::Cursor;
use super::names::{self, Says};
use super::prefilter::has_trigger;
use crate::config::RedactConfig;

/// How many levels of JSON inside a JSON string are searched.
pub(super) const MAX_EMBEDDING: usize = 3;
const MAX_EMBEDDED_DEPTH: usize = 64;

/// A secret inside a text.
pub(super) struct Found {
    pub span: Range<usize>,
    /// The name of the member that holds it, when the text is JSON.
    pub name: Option<String>,
}

impl From<Range<usize>> for Found {
    fn from(span: Range<usize>) -> Self {
        Self { span, name: None }
    }
}

/// The rules that recognize an unmarked secret: the built-in ones, and those of the `redact` config.
pub struct Rules {
    patterns: Vec<Regex>,
    names: Vec<Glob>,
    allowed: Vec<Glob>,
}

impl Rules {
    pub fn new(config: &RedactConfig) -> Result<Self> {
        let globs = |names: &[String]| names.iter().map(|name| Glob::new(&name.to_ascii_lowercase())).collect();
        let pattern = |(position, pattern): (usize, &String)| {
            Regex::new(pattern).map_err(|error| {
                // The library's message repeats the pattern, which may be the secret itself.
                let cause = error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned();
                Error::new(
                    ErrorKind::Config,
                    format!("pattern {} of `redact.patterns` cannot be used: {cause}", position + 1),
                )
                .with_hint("write a regular expression without look-around or backreferences")
            })
        };
        Ok(Self {
            patterns: config.patterns.iter().enumerate().map(pattern).collect::<Result<_>>()?,
            names: globs(&config.names),
            allowed: globs(&config.allow),
        })
    }

    /// Whether the config adds patterns or names of its own.
    pub(super) fn has_own(&self) -> bool {
        !self.patterns.is_empty() || !self.names.is_empty()
    }

    #[inline]
    pub(super) fn says(&self, name: &str) -> Says {
        let among = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(&name.to_ascii_lowercase()));
        if among(&self.allowed) {
            Says::Reference
        } else if among(&self.names) {
            Says::Secret
        } else {
            names::says(name)
        }
    }

    pub(super) fn find_patterns(&self, text: &str, found: &mut Vec<Found>) {
        for pattern in &self.patterns {
            found.extend(pattern.find_iter(text).filter(|hit| !hit.is_empty()).map(|hit| hit.range().into()));
        }
    }

    /// Appends the secrets that the rules find in `text`. `embedding` is how many JSON strings deep the text lies.
    /// `known` says whether a decoded string of embedded JSON holds one of the run's secrets, which its escapes could
    /// disguise.
    pub(super) fn find(&self, text: &str, found: &mut Vec<Found>, embedding: usize, known: &dyn Fn(&str) -> bool) {
        self.find_patterns(text, found);
        let may_name_secret = !self.names.is_empty() || has_trigger(text);
        if may_name_secret {
            credentials::find(self, text, &mut |span| found.push(span.into()));
        }
        if embedding < MAX_EMBEDDING
            && looks_like_json(text)
            && (may_name_secret || text.contains('\\'))
            && let Some(index) = embedded_json(text)
        {
            self.find_in_json(Cursor::new(index.root(text), None), found, embedding, known);
        }
    }

    fn find_in_json(&self, cursor: Cursor<'_>, found: &mut Vec<Found>, embedding: usize, known: &dyn Fn(&str) -> bool) {
        let Range { start, end } = cursor.node.span();
        let is_string = cursor.node.kind() == Kind::String;
        let span = if is_string { start + 1..end - 1 } else { start..end };
        if cursor.hidden().is_some() {
            found.push(Found { span, name: cursor.name.map(|name| name.text().into_owned()) });
        } else if is_string && cursor.node.raw().contains('\\') {
            // Offsets in the decoded string do not map back to the escaped text, so the whole string is hidden.
            let text = cursor.node.text();
            let mut inside = Vec::new();
            self.find(&text, &mut inside, embedding + 1, known);
            if !inside.is_empty() || known(&text) {
                found.push(span.into());
            }
        }
        for child in cursor.items().chain(cursor.members(self).map(|(_, member)| member)) {
            self.find_in_json(child, found, embedding, known);
        }
    }
}

fn looks_like_json(text: &str) -> bool {
    matches!(text.trim_ascii().as_bytes(), [b'{', .., b'}'] | [b'[', .., b']'])
}

/// The index of a string that holds a JSON object or array.
pub(super) fn embedded_json(text: &str) -> Option<Index> {
    looks_like_json(text).then(|| Index::with_depth(text, MAX_EMBEDDED_DEPTH).ok())?
}
