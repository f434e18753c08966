//! Markdown in which a user's text is always code, where no forge links, mentions or formats anything.

use terragucci_model::text::{clipped, listed, visible};

use crate::outline::{Line, Rich, Span};

const NAMES_SHOWN: usize = 20;
const NAME_WIDTH: usize = 600;

/// A comment would hide nothing inside code, but the approval flow finds its marker by searching the note's text.
fn inert(text: &str) -> String {
    visible(text).replace("<!--", "<\\u0021--")
}

fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn code(text: &str) -> String {
    let text = inert(&clipped(text, NAME_WIDTH));
    let (ticks, pad) =
        (backticks(&text, 1), if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" });
    format!("{ticks}{pad}{}{pad}{ticks}", if text.is_empty() { " " } else { &text })
}

/// A sentence stays prose only when nothing in it could be markup, a link, a mention, a reference or an emoji.
fn quote(text: &str) -> String {
    let is_prose_word = |word: &str| {
        let word = word.trim_matches([',', ';', '.', ':', '(', ')', '\'']);
        let is_hash = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_inner =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'\'');
        !is_hash && (word.bytes().all(|byte| byte.is_ascii_digit()) || word.split(['_', '-']).all(is_inner))
    };
    let is_prose = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !text.contains(" :")
        && text.split(' ').all(is_prose_word);
    if is_prose { text.to_owned() } else { code(text) }
}

pub(crate) fn link(text: &str, url: &str) -> String {
    const UNSAFE: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'`').add(b'"').add(b'\\');
    format!("[{text}]({})", percent_encoding::utf8_percent_encode(url, UNSAFE))
}

pub(crate) fn inline(rich: &Rich) -> String {
    let span = |span: &Span| match span {
        Span::Words(words) => words.clone(),
        Span::Strong(words) => format!("**{words}**"),
        Span::Code(text) => code(text),
        Span::Quote(text) => quote(text),
        Span::Link(text, url) => link(&code(text), url),
        Span::Units(units) => listed(units.iter().map(|unit| code(unit)), NAMES_SHOWN),
    };
    rich.0.iter().map(span).collect()
}

pub(crate) fn fenced_line(line: &Line) -> String {
    format!("{} {}", line.sign, inert(&clipped(&line.text, 1000))).trim_end().to_owned() + "\n"
}

/// A fence that none of these lines can close.
pub(crate) fn fence(lines: &[String]) -> String {
    lines.iter().map(|line| backticks(line, 3)).max().unwrap_or_default()
}
