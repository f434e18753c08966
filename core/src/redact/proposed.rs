//! The rules that the change under review adds to `redact`.
//!
//! They count at once, since the change may bring the secret that they are for. But a change must not hide what it
//! does, so they never touch an address, a name or a plain setting, and the report says where they hid something.

use std::ops::Range;

use regex::Regex;
use terragucci_model::glob::Glob;
use terragucci_model::json::Node;

use super::looks::{is_enum, is_public};

/// A longer word is no setting.
const MAX_WORD: usize = 256;

#[derive(Default)]
pub(super) struct Proposed {
    pub patterns: Vec<Regex>,
    pub names: Vec<Glob>,
}

impl Proposed {
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.names.is_empty()
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.iter().any(|glob| glob.matches(&name.to_ascii_lowercase()))
    }

    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let hits = self.patterns.iter().flat_map(move |pattern| pattern.find_iter(text)).map(|hit| hit.range());
        hits.filter(|hit| !hit.is_empty() && !is_in_setting(text, hit))
    }

    /// Whether these rules hide any part of the attribute `name`.
    pub fn hides_in(&self, name: &str, value: Node<'_>) -> bool {
        let has_name = |text: &str| self.has_name(name) && !is_public(text);
        let label = value.str_of("name").filter(|label| self.has_name(label));
        match value.as_str() {
            Some(text) => {
                let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
                has_name(&text) || self.find(&text).next().is_some() || words.any(|word| self.has_name(word))
            }
            None => {
                (value.as_f64().is_some() && has_name(value.raw()))
                    || label.is_some()
                    || value.items().any(|item| self.hides_in(name, item))
                    || value.members().any(|(key, member)| self.hides_in(&key.text(), member))
            }
        }
    }
}

fn is_in_setting(text: &str, hit: &Range<usize>) -> bool {
    let is_in_word = |byte: &u8| !byte.is_ascii_whitespace() && !b"\"',=[]{}".contains(byte);
    let bytes = text.as_bytes();
    let start = hit.start - bytes[..hit.start].iter().rev().take(MAX_WORD).take_while(|byte| is_in_word(byte)).count();
    let end = hit.end + bytes[hit.end..].iter().take(MAX_WORD).take_while(|byte| is_in_word(byte)).count();
    text.get(start..end).is_some_and(|word| is_public(word) || is_enum(word))
}
