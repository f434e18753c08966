//! Redacting the human-readable plan. Terraform hides marked values in it, but not unmarked copies of them.

use terragucci_model::json;
use terragucci_model::schema::MARKER;
use terragucci_model::text::{ends_word, starts_word, without_colour};

use super::Scrubber;
use super::hidden::LocalSecrets;
use super::looks::is_opaque;
use super::scrubber::replaced;

/// Terraform's own words for a hidden value.
const HIDDEN: &str = "(sensitive value)";

/// With more secrets under one name than this, or more lines in a value, the value is hidden without comparing.
const MAX_COMPARED: usize = 500;

pub(super) fn redact_plan_text(text: &str, local_secrets: &LocalSecrets, scrubber: &Scrubber) -> String {
    let text = without_colour(text);
    let text = if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text };
    let text = if text.contains(" line ") { without_snippets(&text).into() } else { text };
    let text = replaced(&text, &scrubber.find_in_plan_text(&text), HIDDEN);
    if local_secrets.is_empty() { text.into_owned() } else { without_local_secrets(&text, local_secrets) }
}

/// Removes from a Terraform message the source lines and values that it quotes after `on main.tf line 8`, which may
/// hold secrets.
pub fn without_snippets(text: &str) -> String {
    let mut in_snippet = false;
    let kept = text.split_inclusive('\n').filter(|line| {
        let words = line.trim_start_matches([' ', '│']).trim_end();
        in_snippet &= !words.is_empty();
        let keep = !in_snippet;
        in_snippet |= words.starts_with("on ") && words.contains(" line ") && words.ends_with(':');
        keep
    });
    kept.collect()
}

/// Hides each word of a message that no person would have chosen. For when the secrets that it may quote are not known.
pub fn without_opaque_words(text: &str) -> String {
    let hide = |piece: &str| {
        let word = piece.trim_matches(|c: char| c.is_whitespace() || "\"'`(),.:;".contains(c));
        if is_opaque(word) { piece.replacen(word, MARKER, 1) } else { piece.to_owned() }
    };
    text.split_inclusive(char::is_whitespace).map(hide).collect()
}

/// Parses `  ~ name = value` into the name, the line up to the value, and the column in which the name starts.
fn assignment(line: &str) -> Option<(&str, &str, usize)> {
    let (left, _) = line.split_once(" = ")?;
    let name = left.trim_start_matches([' ', '+', '-', '~']);
    Some((name.trim_end().trim_matches('"'), &line[..left.len() + 3], left.len() - name.len()))
}

/// Hides each attribute, with all its lines, that has the name and the value of a local secret.
fn without_local_secrets(text: &str, local_secrets: &LocalSecrets) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut out = String::with_capacity(text.len());
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        let found = assignment(line).and_then(|(name, head, column)| Some((local_secrets.get(name)?, head, column)));
        let Some((secrets, head, column)) = found.filter(|(_, head, _)| !line[head.len()..].starts_with(HIDDEN)) else {
            out.push_str(line);
            continue;
        };
        let continuation = &lines[at..at + continuation_length(line, &lines[at..], column)];
        let value = [&line[head.len()..], &continuation.concat()].concat();
        let is_collection = !continuation.is_empty() && secrets.contains("");
        let is_too_much = secrets.len() > MAX_COMPARED || continuation.len() > MAX_COMPARED;
        if is_collection || is_too_much || secrets.iter().any(|secret| holds(&value, secret)) {
            let remark = if value.contains("# forces replacement") { " # forces replacement\n" } else { "\n" };
            out.extend([head, HIDDEN, remark]);
            at += continuation.len();
        } else {
            out.push_str(line);
        }
    }
    out
}

/// How many of the following lines belong to the value that `first` opens: up to the closing one in its column.
fn continuation_length(first: &str, following: &[&str], column: usize) -> usize {
    if !first.trim_end().trim_end_matches(" # forces replacement").ends_with(['{', '[', '(', 'T']) {
        return 0;
    }
    let closes = |line: &&str| {
        let rest = line.trim_start_matches(' ');
        line.len() - rest.len() <= column && (rest.starts_with(['}', ']', ')']) || rest.starts_with("EOT"))
    };
    following.iter().position(closes).map_or(following.len(), |at| at + 1)
}

fn holds(value: &str, secret: &str) -> bool {
    let as_word = |(at, _): (usize, &str)| starts_word(value, at) && ends_word(value, at + secret.len());
    !secret.is_empty() && (value.contains(&json::quoted(secret)) || value.match_indices(secret).any(as_word))
}
