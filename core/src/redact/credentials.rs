//! Credentials in assignments and URLs. These are in most texts, so they are found without a regular expression.

use std::ops::Range;

use super::Rules;
use super::names::NameKind;
use super::shapes::Hide;

const MAX_NAME: usize = 80;

/// `password=…` and `"password": "…"`.
pub(super) fn in_assignments(rules: &Rules, text: &str, hide: Hide<'_>) {
    let mut bare_end = 0;
    for at in memchr::memchr2_iter(b'=', b':', text.as_bytes()).filter(|at| *at > 0) {
        let (name, is_member) = match &text.as_bytes()[at - 1..] {
            [b'"' | b'\'', b':', ..] => (last_name(text[..at - 1].trim_end_matches('\\')), true),
            [_, b'=', ..] => (last_name(text[..at].trim_end_matches([' ', '\'', '"', ']'])), false),
            _ => continue,
        };
        let is_signature = !is_member && matches!(name, "sig" | "Signature" | "X-Amz-Signature" | "X-Goog-Signature");
        let naming = if is_signature { NameKind::Secret } else { rules.kind_of(name) };
        if name.is_empty() || !naming.can_hide() {
            continue;
        }
        let value = if is_member { in_quotes(&text[at + 1..]) } else { assigned(text, at, &mut bare_end) };
        if let Some(value) = value.filter(|value| !is_expression(value) && naming.hides(value)) {
            hide(span_of(value, text));
        }
    }
}

pub(super) fn in_urls(_: &Rules, text: &str, hide: Hide<'_>) {
    for password in memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| in_url(text, at)) {
        if !is_expression(password) && NameKind::Secret.hides(password) {
            hide(span_of(password, text));
        }
    }
}

/// Where a slice of `text` lies in it.
pub(super) fn span_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

pub(super) fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn last_name(text: &str) -> &str {
    &text[text.len() - text.bytes().rev().take(MAX_NAME).take_while(is_in_name).count()..]
}

pub(super) fn is_expression(value: &str) -> bool {
    value.starts_with(['=', '(', '{', '[']) || value.starts_with("${") || value.starts_with("$(") || is_subscript(value)
}

/// Such as `Optional[str]` or `settings["token"]`.
pub(super) fn is_subscript(value: &str) -> bool {
    value.split_once('[').is_some_and(|(name, rest)| {
        name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"._".contains(&byte))
            && (rest.is_empty() || rest.ends_with(']'))
    })
}

/// The contents of the quoted string that `text` starts with, if it closes on the same line.
pub(super) fn in_quotes(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(' ');
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| text.starts_with(quote))?;
    let rest = &text[quote.len()..];
    let (end, _) = rest
        .match_indices(quote)
        .find(|(at, _)| quote.len() > 1 || !rest[..*at].ends_with('\\') || rest[..*at].ends_with("\\\\"))?;
    Some(&rest[..end]).filter(|value| !value.contains('\n'))
}

/// The value of `password=…` in a query, a connection string or a script, and of `password = "…"` or
/// `'password' => '…'` in code. `bare_end` is where the last value without quotes ended.
fn assigned<'t>(text: &'t str, equals: usize, bare_end: &mut usize) -> Option<&'t str> {
    let (before, after) = (&text[..equals], &text[equals + 1..]);
    let bare = || {
        // In `token=a,token=b,…` every value runs to the same end. Only those within 256 bytes of that end are scanned
        // again, or the time would be quadratic.
        let rest =
            Some(after).filter(|_| equals + 256 >= *bare_end && !before.ends_with(' ') && !is_expression(after))?;
        let word = rest.split(|c: char| c.is_whitespace() || "\"'\\".contains(c)).next()?;
        // A password may have `&` or `;` in it, so those end it only before the next setting.
        let ends_value = |at: &usize| {
            let next = &rest[at + 1..];
            let name = next.bytes().take(MAX_NAME).take_while(|byte| is_in_name(byte) || b" ;&".contains(byte)).count();
            *at + 1 == word.len() || next.starts_with('&') || next[name..].starts_with('=')
        };
        let value = &word[..word.match_indices(['&', ';']).map(|(at, _)| at).find(ends_value).unwrap_or(word.len())];
        *bare_end = equals + 1 + value.len();
        Some(value)
    };
    in_quotes(after.strip_prefix('>').unwrap_or(after)).or_else(bare)
}

/// The password in `scheme://user:password@host` or `user:password@tcp(host)`, or a token in place of the user.
fn in_url(text: &str, at: usize) -> Option<&str> {
    let in_word = |byte: &u8| !byte.is_ascii_whitespace() && !b"\"'".contains(byte);
    let word =
        text.get(at - text.as_bytes()[..at].iter().rev().take(2048).take_while(|byte| in_word(byte)).count()..at)?;
    let is_dsn = text[at..].starts_with("@tcp(") || text[at..].starts_with("@unix(");
    let (scheme, user) = word.rsplit_once("://").or(is_dsn.then_some(("", word)))?;
    match user.split_once(':') {
        // This is `host:port/…`, so the `@` is in the path or the query and there is no password.
        Some((_, rest)) if rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['/', '?', '#']) => None,
        Some((name, password)) => (!name.contains(['/', '?'])).then_some(password),
        None => {
            let is_token = user.len() >= 16 || (user.len() >= 8 && !user.bytes().all(|byte| byte.is_ascii_lowercase()));
            (is_token && !user.contains(['/', '?']) && (scheme.ends_with("http") || scheme.ends_with("https")))
                .then_some(user)
        }
    }
}
