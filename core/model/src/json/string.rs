//! Escaping and unescaping JSON strings.

use std::fmt::Write;

use super::index::next_special;

/// Uses `next_special` because escapes tend to be close together, where a call to `memchr` costs more than it saves.
#[inline]
fn next_backslash(bytes: &[u8]) -> Option<usize> {
    let mut at = next_special(bytes, 0);
    while *bytes.get(at)? != b'\\' {
        at = next_special(bytes, at + 1);
    }
    Some(at)
}

/// Decodes a well-formed string body. `surrogate` decides what an unpaired surrogate becomes.
fn decode(mut body: &str, out: &mut String, plain: impl Fn(&mut String, &str), surrogate: fn(&mut String, u16)) {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(at) = next_backslash(body.as_bytes()) {
        out.push_str(&body[..at]);
        body = &body[at..];
        if body.as_bytes().get(1) == Some(&b'"') {
            plain(out, "\"");
            body = &body[2..];
            continue;
        }
        let (decoded, width) = match (unit(body), body.as_bytes().get(1)) {
            (Some(first), _) => match char::decode_utf16([first, unit(&body[6..]).unwrap_or(0)]).next() {
                Some(Ok(decoded)) => (decoded, 6 * decoded.len_utf16()),
                _ => {
                    surrogate(out, first);
                    body = &body[6..];
                    continue;
                }
            },
            (None, Some(b'b')) => ('\u{8}', 2),
            (None, Some(b'f')) => ('\u{c}', 2),
            (None, Some(b'n')) => ('\n', 2),
            (None, Some(b'r')) => ('\r', 2),
            (None, Some(b't')) => ('\t', 2),
            (None, Some(&other)) => (char::from(other), 2),
            (None, None) => break,
        };
        plain(out, decoded.encode_utf8(&mut [0; 4]));
        body = &body[width..];
    }
    out.push_str(body);
}

pub(super) fn unescape(body: &str) -> String {
    let mut out = String::with_capacity(body.len());
    decode(body, &mut out, String::push_str, |out, _| out.push(char::REPLACEMENT_CHARACTER));
    out
}

/// Whether well-formed JSON has no `\u` or `\/`, and so needs no respelling for RFC 8785.
pub(super) fn is_spelled_plainly(json: &str) -> bool {
    let pairs = json.as_bytes().iter().zip(json.as_bytes().get(1..).unwrap_or_default());
    !pairs.fold(false, |any, (&first, &second)| any | ((first == b'\\') & ((second == b'u') | (second == b'/'))))
}

/// Rewrites the strings in well-formed JSON with the escapes of RFC 8785.
pub fn push_respelled(out: &mut String, literal: &str) {
    if is_spelled_plainly(literal) {
        return out.push_str(literal);
    }
    decode(literal, out, push_escaped, |out, unit| _ = write!(out, "\\u{unit:04x}"));
}

/// Appends `text` as the body of a JSON string, with the escapes of RFC 8785.
pub fn push_escaped(out: &mut String, mut text: &str) {
    loop {
        let at = next_special(text.as_bytes(), 0);
        out.push_str(&text[..at]);
        match text.as_bytes().get(at) {
            None => return,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(0x08) => out.push_str("\\b"),
            Some(0x0c) => out.push_str("\\f"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(control) => _ = write!(out, "\\u{control:04x}"),
        }
        text = &text[at + 1..];
    }
}

pub fn push_quoted(out: &mut String, text: &str) {
    out.push('"');
    push_escaped(out, text);
    out.push('"');
}

pub fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    push_quoted(&mut out, text);
    out
}
