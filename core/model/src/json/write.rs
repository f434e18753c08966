//! Serializing our own documents.

use super::indent::{indent, write_indented};

pub fn compact(document: &impl serde::Serialize) -> String {
    // Our types have only string keys, so they always serialize.
    serde_json::to_string(document).unwrap_or_default()
}

pub fn indented(document: &impl serde::Serialize) -> String {
    indent(&compact(document)) + "\n"
}

pub fn write_pretty(compact: &str, out: &mut dyn FnMut(&str)) {
    write_indented(compact, out);
    out("\n");
}
