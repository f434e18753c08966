//! What is inside a string that is encoded or is YAML. It is redacted like any other value.

use terragucci_model::json::{Index, Kind};
use terragucci_model::schema::Encoding;

use super::encoded::{Decoded, decode_whole};
use super::value::{Redactor, Text, Value};
use crate::yaml;

/// A longer text is compared by line.
const MAX_YAML: usize = 1 << 20;

impl Redactor<'_> {
    /// The text that a string holds as base64, gzipped or not.
    pub fn decoded(&mut self, encoded: &Text) -> Option<(Encoding, Value)> {
        let (encoding, text) = match decode_whole(self.encoded(encoded)?)? {
            Decoded::Base64(text) => (Encoding::Base64, text),
            Decoded::Gzip(text) => (Encoding::Gzip, text),
            Decoded::Sealed => return None,
        };
        // One word may be a password that nothing marks, and is no easier to review once decoded.
        let is_prose = text.trim().contains([' ', '\n']) || text.starts_with(['{', '<']);
        let is_readable =
            !text.contains(|c: char| (c.is_control() && !c.is_ascii_whitespace()) || c == char::REPLACEMENT_CHARACTER);
        (is_prose && is_readable).then(|| (encoding, self.string(&text, &self.scrubber.find(&text), 0)))
    }

    /// The mapping that a text holds as YAML. Its secrets are markers by now, and the keys can hide more.
    pub fn yaml(&mut self, text: &Text) -> Option<Value> {
        let (json, index) = yaml_mapping(text.as_str())?;
        Some(self.document(index.root(&json), 1))
    }
}

/// The JSON of a text that is a YAML mapping, with its index.
pub(super) fn yaml_mapping(text: &str) -> Option<(String, Index)> {
    let text = Some(text).filter(|text| text.len() <= MAX_YAML && text.contains(':'))?;
    let json = yaml::to_json_losslessly(text).ok()?;
    let index = Index::new(&json).ok()?;
    let document = index.root(&json);
    // A script with a colon in it parses as a mapping too, but its keys have spaces and line breaks are lost.
    let is_mapping = document.kind() == Kind::Object && document.members().all(|(key, _)| !key.text().contains(' '));
    is_mapping.then_some((json, index))
}
