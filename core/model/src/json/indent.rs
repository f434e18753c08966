//! Adding and removing the white space of well-formed JSON, without parsing it.

use super::index::next_special;

/// The offset past the string that opens at `start`.
fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = next_special(bytes, start + 1);
    while bytes.get(at) == Some(&b'\\') {
        at = next_special(bytes, at + 2);
    }
    (at + 1).min(bytes.len())
}

/// Indents compact JSON by two spaces, as `JSON.stringify` does.
pub fn indent(compact: &str) -> String {
    let (mut margin, mut out) = (String::from("\n"), String::with_capacity(2 * compact.len()));
    let bytes = compact.as_bytes();
    let (mut at, mut copied) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        let (upto, gap) = match byte {
            b'"' => {
                at = string_end(bytes, at - 1);
                continue;
            }
            b'{' | b'[' if matches!(bytes.get(at), Some(b'}' | b']')) => {
                at += 1;
                continue;
            }
            b'{' | b'[' => {
                margin.push_str("  ");
                (at, margin.as_str())
            }
            b'}' | b']' => {
                margin.truncate(margin.len().saturating_sub(2));
                (at - 1, margin.as_str())
            }
            b',' => (at, margin.as_str()),
            b':' => (at, " "),
            _ => continue,
        };
        out.push_str(&compact[copied..upto]);
        out.push_str(gap);
        copied = upto;
    }
    out + &compact[copied..]
}

/// Appends `json` without the white space between its tokens.
pub fn push_compact(out: &mut String, json: &str) {
    let bytes = json.as_bytes();
    let (mut at, mut copied) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        at = if byte == b'"' { string_end(bytes, at) } else { at + 1 };
        if byte.is_ascii_whitespace() {
            out.push_str(&json[copied..at - 1]);
            copied = at;
        }
    }
    out.push_str(&json[copied..]);
}

#[cfg(test)]
mod tests {
    #[test]
    fn indents_as_serde_json_does_and_back() {
        let compact = r#"{"a":[1,{"b":"x\\\", {: "},[]],"c":{},"d":"\\"}"#;
        let pretty = serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(compact).unwrap());
        assert_eq!(super::indent(compact), pretty.unwrap());
        let mut back = String::new();
        super::push_compact(&mut back, &super::indent(compact));
        assert_eq!(back, compact);
    }
}
