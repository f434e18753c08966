//! What is inside a string that is encoded or is YAML. It is redacted like any other value.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;
use terragucci_model::json::{Index, Kind};
use terragucci_model::schema::Encoding;

use super::cursor::Cursor;
use super::value::{Redactor, Text, Value};
use crate::yaml;

/// Anything shorter is more likely an id or a key than a text.
const MIN_ENCODED: usize = 24;
/// Gzip is opened only while its text is no more than this many times as large.
const MAX_INFLATION: usize = 50;
/// A longer text is compared by line.
const MAX_YAML: usize = 1 << 20;

impl Redactor<'_> {
    /// The text that a string holds as base64, gzipped or not.
    pub fn decoded(&mut self, encoded: &Text) -> Option<(Encoding, Value)> {
        let encoded = Some(encoded).filter(|text| text.as_str().len() >= MIN_ENCODED && !text.has_secret())?.as_str();
        if !encoded.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\n".contains(&byte)) {
            return None;
        }
        let bytes = STANDARD.decode(encoded.replace('\n', "")).ok()?;
        let (encoding, text) = if bytes.starts_with(&[0x1f, 0x8b]) {
            (Encoding::Gzip, inflated(&bytes)?)
        } else {
            (Encoding::Base64, String::from_utf8(bytes).ok()?)
        };
        // One word may be a password that nothing marks, and is no easier to review once decoded.
        let is_prose = text.trim().contains([' ', '\n']) || text.starts_with(['{', '<']);
        let is_readable = !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
        (is_prose && is_readable).then(|| (encoding, self.string(&text, 0)))
    }

    /// The mapping that a text holds as YAML. Its secrets are markers by now, and the keys can hide more.
    pub fn yaml(&mut self, text: &Text) -> Option<Value> {
        let text = Some(text.as_str()).filter(|text| text.len() <= MAX_YAML && text.contains(':'))?;
        let json = yaml::to_json_losslessly(text).ok()?;
        let index = Index::new(&json).ok()?;
        let document = index.root(&json);
        // A script with a colon in it parses as a mapping too, but its keys have spaces and line breaks are lost.
        let is_mapping =
            document.kind() == Kind::Object && document.members().all(|(key, _)| !key.text().contains(' '));
        is_mapping.then(|| self.value(Cursor::new(document, None), None, 1))
    }
}

fn inflated(gzip: &[u8]) -> Option<String> {
    let (mut text, most) = (String::new(), gzip.len() * MAX_INFLATION);
    MultiGzDecoder::new(gzip).take(most as u64 + 1).read_to_string(&mut text).ok()?;
    (text.len() <= most).then_some(text)
}
