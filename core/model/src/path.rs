//! The text of a path into a value, such as `ingress[0].cidr_blocks` or `tags["a.b"]`. The engine keeps a path as steps
//! until it writes a leaf. A report has only this text, and nothing but this module takes it apart.

use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::json::{self, Index, Kind};

/// An instance key, or one step of a path into a value.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Step {
    /// A name or a key.
    Key(String),
    /// A position.
    Index(i64),
}

pub fn push_step(path: &mut String, step: &Step) {
    match step {
        Step::Index(position) => _ = write!(path, "[{position}]"),
        Step::Key(key) if is_plain(key) => path.extend([if path.is_empty() { "" } else { "." }, key]),
        Step::Key(key) => path.extend(["[", &json::quoted(key), "]"]),
    }
}

fn is_plain(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}

/// The top-level attribute.
pub fn attribute(path: &str) -> &str {
    match path.strip_prefix("[\"") {
        Some(quoted) => quoted.split("\"]").next().unwrap_or(quoted),
        None => &path[..path.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(path.len())],
    }
}

/// The steps of a leaf's `path`.
pub fn steps(path: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for segment in segments(path) {
        let name = segment.split('[').next().filter(|name| !name.is_empty());
        steps.extend(name.map(|name| Step::Key(name.into())).into_iter().chain(keys(segment)));
    }
    steps
}

/// Its steps without the positions in lists.
pub fn names(path: &str) -> Vec<String> {
    steps(path).into_iter().filter_map(|step| if let Step::Key(name) = step { Some(name) } else { None }).collect()
}

/// The last name, with any brackets that follow it.
pub fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// Whether it ends at an element of a list, or at a key that is no plain name.
pub fn ends_in_brackets(path: &str) -> bool {
    path.ends_with(']')
}

/// The list that it is, or is an element of.
pub fn without_last_position(path: &str) -> &str {
    path.trim_end_matches(|c: char| c.is_ascii_digit() || "[]".contains(c))
}

/// `rule[3].port` as `rule[].port`.
pub fn without_positions(path: &str) -> String {
    let mut pieces = path.split('[');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        out.extend(["[", piece.trim_start_matches(|c: char| c.is_ascii_digit())]);
    }
    out
}

/// Where the keys of a path or an address stand, brackets included. A bracket inside a quoted key closes nothing.
pub fn key_spans(address: &str) -> impl Iterator<Item = Range<usize>> {
    let mut bytes = address.bytes().enumerate();
    std::iter::from_fn(move || {
        let (start, _) = bytes.find(|&(_, byte)| byte == b'[')?;
        let mut quoted = false;
        loop {
            match bytes.next()? {
                (_, b'\\') => _ = bytes.next(),
                (_, b'"') => quoted = !quoted,
                (end, b']') if !quoted => return Some(start..end + 1),
                _ => {}
            }
        }
    })
}

pub(crate) fn key(bracketed: &str) -> Step {
    let text = &bracketed[1..bracketed.len() - 1];
    match Index::new(text) {
        Ok(index) if index.root(text).kind() == Kind::String => Step::Key(index.root(text).text().into_owned()),
        _ => text.parse().map_or_else(|_| Step::Key(text.into()), Step::Index),
    }
}

/// The instance keys, those of modules too, from left to right.
pub fn keys(address: &str) -> Vec<Step> {
    key_spans(address).map(|span| key(&address[span])).collect()
}

/// A path or an address cut at each dot that is not inside a key.
pub fn segments(address: &str) -> Vec<&str> {
    let (mut segments, mut start, mut keys) = (Vec::with_capacity(8), 0, key_spans(address).peekable());
    for (dot, _) in address.bytes().enumerate().filter(|(_, byte)| *byte == b'.') {
        while keys.next_if(|key| key.end <= dot).is_some() {}
        if keys.peek().is_none_or(|key| dot < key.start) {
            segments.push(&address[start..dot]);
            start = dot + 1;
        }
    }
    segments.push(&address[start..]);
    segments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_path_gives_its_attribute_back() {
        for (name, text) in [("rule", r#"rule[3]["a.b"].port"#), ("a.b", r#"["a.b"][3]["a.b"].port"#)] {
            let mut path = String::new();
            for step in [Step::Key(name.into()), Step::Index(3), Step::Key("a.b".into()), Step::Key("port".into())] {
                push_step(&mut path, &step);
            }
            assert_eq!((path.as_str(), attribute(&path), last_name(&path)), (text, name, "port"));
            assert_eq!((names(&path), steps(&path).len()), ([name, "a.b", "port"].map(String::from).into(), 4));
        }
    }
}
