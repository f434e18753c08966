//! Finding the secrets that no plan marks.

use std::cell::Cell;
use std::ops::Range;

use regex::Regex;
use terragucci_model::glob::Glob;
use terragucci_model::json::{Index, Kind};
use terragucci_model::{Error, ErrorKind, Result};

use super::cursor::Cursor;
use super::encoded::{self, Decoded};
use super::names::{self, NameKind};
use super::prefilter::Triggers;
use super::proposed::Proposed;
use super::{hashes, shapes};
use crate::config::RedactConfig;
use crate::recent::Recent;

/// How many levels of JSON inside a JSON string are taken apart.
pub(super) const MAX_EMBEDDING: usize = 3;
const MAX_EMBEDDED_DEPTH: usize = 64;
/// How deep base64 is decoded. Gzip counts as [`GZIP_DEPTH`] levels, since each one can multiply the work.
const MAX_DECODING: usize = 6;
const GZIP_DEPTH: usize = 3;

/// Says whether a decoded text holds one of the run's secrets. The flag says that it was only unescaped.
pub(super) type Known<'a> = &'a dyn Fn(&str, bool) -> bool;

/// A secret inside a text.
#[derive(Clone)]
pub(super) struct Found {
    pub span: Range<usize>,
    /// The name of the member that holds it, when the text is JSON.
    pub name: Option<String>,
    /// It is base64 of a text that holds a secret, and the rest of that text can be shown.
    pub is_encoded: bool,
}

impl From<Range<usize>> for Found {
    fn from(span: Range<usize>) -> Self {
        Self { span, name: None, is_encoded: false }
    }
}

/// The rules that recognize an unmarked secret: the built-in ones, and those of the `redact` config.
pub struct Rules {
    patterns: Vec<Regex>,
    names: Vec<Glob>,
    allowed: Vec<Glob>,
    pub(super) proposed: Proposed,
    found: Recent<(Vec<Found>, bool)>,
}

impl Rules {
    pub fn new(config: &RedactConfig) -> Result<Self> {
        let globs = |names: &[String]| names.iter().map(|name| Glob::new(&name.to_ascii_lowercase())).collect();
        let proposed =
            Proposed { patterns: compiled(&config.proposed_patterns)?, names: globs(&config.proposed_names) };
        Ok(Self {
            patterns: compiled(&config.patterns)?,
            names: globs(&config.names),
            allowed: globs(&config.allow),
            proposed,
            found: Recent::default(),
        })
    }

    /// Whether the config adds patterns or names of its own.
    pub(super) fn has_own(&self) -> bool {
        !self.patterns.is_empty() || !self.names.is_empty() || !self.proposed.is_empty()
    }

    #[inline]
    pub(super) fn kind_of(&self, name: &str) -> NameKind {
        let among = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(&name.to_ascii_lowercase()));
        if among(&self.allowed) {
            NameKind::Reference
        } else if among(&self.names) {
            NameKind::Secret
        } else {
            match names::kind_of(name) {
                naming if !naming.covers_members() && self.proposed.has_name(name) => NameKind::Proposed,
                naming => naming,
            }
        }
    }

    pub(super) fn find_patterns(&self, text: &str, found: &mut Vec<Found>) {
        for pattern in &self.patterns {
            found.extend(pattern.find_iter(text).filter(|hit| !hit.is_empty()).map(|hit| hit.range().into()));
        }
    }

    /// The secrets that the rules find in a text while none is known yet. The flag says that there are some, or that the
    /// text has a hash or an encoded part, which may turn out to be of a secret.
    pub(super) fn find_alone(&self, text: &str) -> (Vec<Found>, bool) {
        self.found.get_or(text, || {
            let (mut found, is_open) = (Vec::new(), Cell::new(false));
            self.find(text, &mut found, 0, &|_, _| {
                is_open.set(true);
                false
            });
            hashes::each_possible(text, &mut |_, _| is_open.set(true));
            let is_open = is_open.get() || !found.is_empty();
            (found, is_open)
        })
    }

    /// Appends the secrets that the rules find in `text`. `depth` is how many JSON strings and encodings deep the text
    /// lies.
    pub(super) fn find(&self, text: &str, found: &mut Vec<Found>, depth: usize, known: Known<'_>) {
        self.find_patterns(text, found);
        let triggers = Triggers::of(text);
        let may_have_name = self.has_own() || triggers.word;
        let may_hold_secret = may_have_name || triggers.dense_run;
        if may_hold_secret {
            shapes::find_with(self, text, may_have_name, &mut |span| found.push(span.into()));
            self.find_encoded(text, found, depth, known);
        }
        if depth < MAX_DECODING
            && looks_like_json(text)
            && (may_have_name || text.contains('\\'))
            && let Some(index) = embedded_json(text)
        {
            self.find_in_json(Cursor::new(index.root(text), None), found, depth, known);
        }
    }

    fn find_encoded(&self, text: &str, found: &mut Vec<Found>, depth: usize, known: Known<'_>) {
        for run in encoded::runs(text) {
            let (inner, depth) = match encoded::decode(&text[run.clone()]) {
                None => continue,
                Some(Decoded::Base64(inner)) if depth < MAX_DECODING => (inner, depth + 1),
                Some(Decoded::Gzip(inner)) if depth < MAX_DECODING => (inner, depth + GZIP_DEPTH),
                // What cannot be searched is not known to be harmless.
                Some(_) => {
                    found.push(run.into());
                    continue;
                }
            };
            if self.holds_secret(&inner, depth, &|text, _| known(text, false)) {
                found.push(Found { span: run, name: None, is_encoded: true });
            }
        }
    }

    fn holds_secret(&self, text: &str, depth: usize, known: Known<'_>) -> bool {
        let mut inside = Vec::new();
        self.find(text, &mut inside, depth, known);
        !inside.is_empty() || known(text, true)
    }

    fn find_in_json(&self, cursor: Cursor<'_>, found: &mut Vec<Found>, depth: usize, known: Known<'_>) {
        let Range { start, end } = cursor.node.span();
        let is_string = cursor.node.kind() == Kind::String;
        let span = if is_string { start + 1..end - 1 } else { start..end };
        if cursor.hidden().is_some() {
            found.push(Found { name: cursor.name.map(|name| name.text().into_owned()), ..span.into() });
        } else if is_string && cursor.node.raw().contains('\\') {
            // Offsets in the decoded string do not map back to the escaped text, so the whole string is hidden.
            if self.holds_secret(&cursor.node.text(), depth + 1, known) {
                found.push(span.into());
            }
        }
        for child in cursor.items(self).chain(cursor.members(self).map(|(_, member)| member)) {
            self.find_in_json(child, found, depth, known);
        }
    }
}

fn compiled(patterns: &[String]) -> Result<Vec<Regex>> {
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
    patterns.iter().enumerate().map(pattern).collect()
}

pub(super) fn looks_like_json(text: &str) -> bool {
    matches!(text.trim_ascii().as_bytes(), [b'{', .., b'}'] | [b'[', .., b']'])
}

/// The index of a string that holds a JSON object or array.
pub(super) fn embedded_json(text: &str) -> Option<Index> {
    looks_like_json(text).then(|| Index::with_depth(text, MAX_EMBEDDED_DEPTH).ok())?
}
