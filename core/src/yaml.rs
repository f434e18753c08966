//! Converting YAML to JSON text, so that the JSON readers serve for both.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};
use terragucci_model::json::{self, MAX_DEPTH};
use terragucci_model::{Error, ErrorKind, Result};

/// Aliases may make a document this many times larger, and a small file up to [`ALIAS_ALLOWANCE`]. A value has no such
/// allowance, since a plan can hold any number of them.
const ALIAS_GROWTH: usize = 8;
const ALIAS_ALLOWANCE: usize = 1 << 20;

/// A mapping or sequence that has started and not yet ended.
struct Open {
    anchor: usize,
    start: usize,
    is_mapping: bool,
    children: usize,
}

/// The JSON of the one document in `text`; `null` when there is none.
pub(crate) fn to_json(text: &str) -> Result<String> {
    convert(text, false)
}

/// The same for YAML inside a value, in which no difference may be lost: it is an error if the text has a tag or a
/// Ruby symbol, since JSON has no room for those.
pub(crate) fn to_json_losslessly(text: &str) -> Result<String> {
    convert(text, true)
}

fn convert(text: &str, is_lossless: bool) -> Result<String> {
    let mut out = String::with_capacity(text.len());
    let (mut open, mut anchors) = (Vec::<Open>::new(), HashMap::default());
    for event in Parser::new_from_str(text) {
        // The parser's messages never quote the input, so they cannot leak a secret.
        let (event, span) = event.map_err(|error| match error.info() {
            // The parser reads ahead through brackets, so it can reach its own depth limit before `MAX_DEPTH` is
            // checked.
            "recursion limit exceeded" => too_deep(),
            cause => at_line(error.marker().line(), cause),
        })?;
        let line = span.start.line();
        if is_lossless && is_lossy(&event) {
            return Err(at_line(line, "it has a tag or a symbol"));
        }
        let is_node =
            matches!(event, Event::Scalar(..) | Event::Alias(_) | Event::SequenceStart(..) | Event::MappingStart(..));
        let is_key = is_node && separate(&mut out, open.last_mut());
        let start = out.len();
        if is_node && open.is_empty() && start > 0 {
            match &event {
                Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty() || text == "~" => continue,
                _ => return Err(at_line(line, "a second document starts here, and only one is read")),
            }
        }
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                push_scalar(&mut out, &text, style == ScalarStyle::Plain && !is_key, tag.as_deref());
                if anchor > 0 {
                    anchors.insert(anchor, start..out.len());
                }
            }
            Event::Alias(anchor) => {
                let span = anchors.get(&anchor).cloned().ok_or_else(|| at_line(line, "an alias points into itself"))?;
                let allowance = if is_lossless { 0 } else { ALIAS_ALLOWANCE };
                if start + span.len() > allowance.max(text.len() * ALIAS_GROWTH) {
                    let cause = format!(
                        "its aliases make the YAML more than {ALIAS_GROWTH} times as large, which is the limit"
                    );
                    return Err(Error::new(ErrorKind::Limit, cause).with_hint("write it without aliases, or as JSON"));
                }
                if is_key && !out[span.clone()].starts_with('"') {
                    out.push_str(&json::quoted(&out[span]))
                } else {
                    out.extend_from_within(span)
                }
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if is_key => {
                return Err(at_line(line, "a key is not text"));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return Err(too_deep());
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                let is_mapping = matches!(event, Event::MappingStart(..));
                out.push(if is_mapping { '{' } else { '[' });
                open.push(Open { anchor, start, is_mapping, children: 0 });
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { anchor, start, is_mapping, .. }) = open.pop() else { continue };
                out.push(if is_mapping { '}' } else { ']' });
                if anchor > 0 {
                    anchors.insert(anchor, start..out.len());
                }
            }
            _ => {}
        }
    }
    Ok(if out.is_empty() { "null".into() } else { out })
}

/// The scalars without quotes that YAML 1.1, which Helm and Kubernetes read, takes for a boolean, a number or a date
/// while their JSON has them as text. Each comes with its line, and behind the scalar before it, which is mostly its key.
pub(crate) fn ambiguous_scalars(text: &str) -> Vec<(usize, String)> {
    const BOOLEANS: [&str; 6] = ["y", "n", "yes", "no", "on", "off"];
    let is_ambiguous = |text: &str| {
        let (mut json, unsigned) = (String::new(), text.trim_start_matches(['+', '-']).to_ascii_lowercase());
        push_scalar(&mut json, text, true, None);
        let is_numeric = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && unsigned.matches('.').count() < 2
            && unsigned.chars().all(|c| c.is_ascii_digit() || "_.:+-e".contains(c));
        let is_special = [".inf", ".nan", "0x", "0o", "0b"].iter().any(|start| unsigned.starts_with(start));
        json.starts_with('"') && (BOOLEANS.contains(&unsigned.as_str()) || is_numeric || is_special)
    };
    let (mut found, mut previous) = (Vec::new(), String::new());
    for (event, span) in Parser::new_from_str(text).map_while(std::result::Result::ok) {
        if let Event::Scalar(text, style, ..) = event {
            let before = std::mem::replace(&mut previous, text.to_string());
            found.extend(
                (style == ScalarStyle::Plain && is_ambiguous(&text))
                    .then(|| (span.start.line(), format!("{before}: {text}"))),
            );
        }
    }
    found
}

fn is_lossy(event: &Event<'_>) -> bool {
    match event {
        Event::Scalar(text, style, _, tag) => tag.is_some() || (*style == ScalarStyle::Plain && text.starts_with(':')),
        Event::SequenceStart(_, tag) | Event::MappingStart(_, tag) => tag.is_some(),
        _ => false,
    }
}

fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, format!("the YAML nests deeper than the limit of {MAX_DEPTH} levels"))
        .with_hint("flatten the value")
}

fn at_line(line: usize, cause: &str) -> Error {
    Error::new(ErrorKind::Input, format!("the YAML cannot be read at line {line}: {cause}"))
}

/// Writes what goes before a container's next child, and says whether that child is a key.
fn separate(out: &mut String, parent: Option<&mut Open>) -> bool {
    let Some(parent) = parent else { return false };
    let is_value = parent.is_mapping && parent.children % 2 == 1;
    if parent.children > 0 {
        out.push(if is_value { ':' } else { ',' });
    }
    parent.children += 1;
    parent.is_mapping && !is_value
}

/// Types a scalar as Ruby does, which writes the strings `1e3` and `0o17` without quotes.
fn push_scalar(out: &mut String, text: &str, is_plain: bool, tag: Option<&Tag>) {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_integer = |text: &str| digits(text) && (text == "0" || !text.starts_with('0'));
    let is_number = |text: &str| match text.split_once('.') {
        None => is_integer(text),
        Some((whole, rest)) => {
            let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
            is_integer(whole) && digits(fraction) && exponent.strip_prefix(['+', '-']).is_some_and(digits)
        }
    };
    match (tag.map(|tag| tag.suffix.as_str()), text) {
        (Some("binary"), _) => {
            let bytes = STANDARD.decode(text.split_ascii_whitespace().collect::<String>());
            json::push_quoted(out, &bytes.map_or(text.into(), |bytes| String::from_utf8_lossy(&bytes).into_owned()));
        }
        (Some(_), _) => json::push_quoted(out, text),
        _ if !is_plain => json::push_quoted(out, text),
        (_, "" | "~" | "null" | "Null" | "NULL") => out.push_str("null"),
        (_, "true" | "True" | "TRUE") => out.push_str("true"),
        (_, "false" | "False" | "FALSE") => out.push_str("false"),
        _ if is_number(text.strip_prefix('-').unwrap_or(text)) => out.push_str(text),
        // A Ruby symbol, as in `:notice`.
        _ => json::push_quoted(
            out,
            text.strip_prefix(':').filter(|name| name.starts_with(char::is_alphabetic)).unwrap_or(text),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_scalars_as_ruby_does() {
        let yaml = "--- !ruby/object:X\na: &x [1, -2.5, 1e3, 0o17, 007, '1', :notice, ~]\n1: *x\nb: !binary aGk=\n";
        let list = r#"[1,-2.5,"1e3","0o17","007","1","notice",null]"#;
        assert_eq!(to_json(yaml).unwrap(), format!(r#"{{"a":{list},"1":{list},"b":"hi"}}"#));
    }

    #[test]
    fn refuses_an_alias_bomb() {
        let levels = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
        assert_eq!(
            to_json(&format!("a0: &a0 x\n{}", levels.collect::<String>())).unwrap_err().kind(),
            ErrorKind::Limit
        );
    }
}
