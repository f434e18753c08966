//! Small questions about text that several modules ask.

use std::borrow::Cow;

/// Whether a word can start at `at`: no letter or digit stands before it, unless that ends an escape such as `\n`.
pub fn starts_word(text: &str, at: usize) -> bool {
    let before = &text.as_bytes()[..at];
    let escaped = |bytes: &[u8]| bytes.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    match before {
        [rest @ .., b'n' | b'r' | b't'] => escaped(rest),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

pub fn ends_word(text: &str, at: usize) -> bool {
    !text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric)
}

/// The text without the colour codes of a terminal.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return text.into();
    }
    let mut parts = text.split("\x1b[");
    let mut out = Cow::Borrowed(parts.next().unwrap_or_default());
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        out.to_mut().push_str(rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest));
    }
    out
}

/// At most `limit` characters of the text, and an ellipsis when there were more.
pub fn clipped(text: &str, limit: usize) -> Cow<'_, str> {
    text.char_indices().nth(limit).map_or(text.into(), |(at, _)| format!("{}…", &text[..at]).into())
}

/// Characters that move the cursor, reorder text or cannot be seen.
fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// The text on one line, with control and bidirectional characters as escapes.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if is_deceptive(c) => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => out.push(c),
        }
    }
    out.into()
}

/// As [`visible`], but lines stay lines.
pub fn visible_lines(text: &str) -> String {
    text.lines().map(visible).collect::<Vec<_>>().join("\n")
}

/// `1,361`.
pub fn grouped_digits(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped_digits(count / 1000), count % 1000),
    }
}

/// `1 root`, `2 roots`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match noun {
        _ if count == 1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped_digits(count as u64))
}

/// The first `limit` items, and how many more there are.
pub fn listed(items: impl ExactSizeIterator<Item = impl AsRef<str>>, limit: usize) -> String {
    let more = items.len().saturating_sub(limit);
    let mut out = items.take(limit).map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ");
    if more > 0 {
        out.push_str(&format!(" and {} more", grouped_digits(more as u64)));
    }
    out
}

/// The link, if it is http(s) or relative.
pub fn safe_url(url: &str) -> Option<&str> {
    let starts = |scheme: &str| url.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    let has_scheme = url.split(['/', '?', '#']).next().is_some_and(|first| first.contains(':'));
    let is_relative = !has_scheme && !url.starts_with("//") && !url.is_empty();
    let is_clean = !url.contains(|c: char| c.is_control() || c.is_whitespace() || c == '\\');
    (is_clean && (starts("https://") || starts("http://") || is_relative)).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_and_relative_links_are_safe() {
        for url in ["https://example.com/a?b#c", "HTTP://example.com", "roots/a:b/plan.json", "../x"] {
            assert_eq!(safe_url(url), Some(url));
        }
        for url in ["javascript:x", " javascript:x", "java\tscript:x", "data:,", "//example.com", "/\\example.com", ""]
        {
            assert_eq!(safe_url(url), None, "{url}");
        }
    }
}
