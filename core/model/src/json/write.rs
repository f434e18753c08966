//! Serializing our own documents, a part at a time.

use std::io;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::indent;

const PART_BYTES: usize = 1 << 16;

struct Parts<'a> {
    pending: Vec<u8>,
    out: &'a mut dyn FnMut(&str),
}

impl Parts<'_> {
    fn hand_over(&mut self) {
        // serde_json writes UTF-8, and a part ends between two tokens.
        (self.out)(str::from_utf8(&self.pending).unwrap_or_default());
        self.pending.clear();
    }
}

impl io::Write for Parts<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pending.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.pending.len() >= PART_BYTES {
            self.hand_over();
        }
        Ok(())
    }
}

/// Compact JSON that offers to end a part after each item of a list.
struct InParts;

impl Formatter for InParts {
    fn end_array_value<W: io::Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.flush()
    }
}

pub fn write_compact(document: &impl Serialize, out: &mut dyn FnMut(&str)) {
    let mut parts = Parts { pending: Vec::with_capacity(128), out };
    // Our types have only string keys, so they always serialize.
    _ = document.serialize(&mut Serializer::with_formatter(&mut parts, InParts));
    parts.hand_over();
}

pub fn compact(document: &impl Serialize) -> String {
    let mut text = String::new();
    write_compact(document, &mut |part| text.push_str(part));
    text
}

/// Indented by two spaces, with a final newline. serde's own indenting would pass over the values that are kept as text.
pub fn indented(document: &impl Serialize) -> String {
    indent(&compact(document)) + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_document_of_many_parts_is_written_as_serde_json_writes_it_whole() {
        let long = vec![serde_json::json!({"a": [1, {"b": "é, {: "}, []], "c": {}}); 9000];
        assert!(super::compact(&long) == serde_json::to_string(&long).unwrap());
        assert!(super::indented(&long) == serde_json::to_string_pretty(&long).unwrap() + "\n");
    }
}
