//! The parser: one pass that checks a JSON text and records where each value starts and ends.

use super::Node;

/// The deepest nesting of a plan. Everything that recurses over a value relies on it.
pub const MAX_DEPTH: usize = 200;

/// The most repeated member names that one object may have. Without a limit, looking up each name would take quadratic
/// time.
pub const MAX_REPEATS: usize = 100;

/// One value or member name. Its children follow it directly.
#[derive(Clone, Copy)]
pub(super) struct Token {
    pub start: u32,
    pub end: u32,
    /// For a container, how many tokens it spans, itself included. For a string, 1 if it has an escape.
    pub extra: u32,
}

/// The tokens of one well-formed JSON value.
pub struct Index {
    tokens: Vec<Token>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Truncated,
    Malformed,
    TooDeep,
    /// An object has more than [`MAX_REPEATS`] members whose names came before.
    Repetitive,
}

#[derive(Debug, Clone, Copy)]
pub struct Fault {
    pub kind: FaultKind,
    pub offset: usize,
}

impl Index {
    /// Indexes a text that holds one value and nothing else.
    pub fn new(text: &str) -> Result<Self, Fault> {
        Self::with_depth(text, MAX_DEPTH)
    }

    pub fn with_depth(text: &str, max_depth: usize) -> Result<Self, Fault> {
        let index = Self::leading(text, max_depth, text.len() / 12)?;
        match skip_space(text.as_bytes(), index.end()) {
            offset if offset < text.len() => Err(Fault { kind: FaultKind::Malformed, offset }),
            _ => Ok(index),
        }
    }

    /// Indexes the value that `text` starts with, whatever follows it.
    pub fn leading(text: &str, max_depth: usize, capacity: usize) -> Result<Self, Fault> {
        // Positions are 32 bits wide; a longer text reads as one that stops early.
        let bytes = &text.as_bytes()[..text.len().min(u32::MAX as usize)];
        let mut tokens = Vec::with_capacity(capacity);
        let mut large = Vec::new();
        scan(bytes, max_depth, &mut tokens, &mut large)?;
        let object = |at: usize| Node::new(text, &tokens[at..at + tokens[at].extra as usize]);

        match large.into_iter().map(object).find(|object| is_repetitive(*object)) {
            Some(object) => Err(Fault { kind: FaultKind::Repetitive, offset: object.span().end }),
            None => Ok(Self { tokens }),
        }
    }

    /// The offset just past the value.
    pub fn end(&self) -> usize {
        self.tokens[0].end as usize
    }

    /// The value. `text` must be the text that was indexed.
    pub fn root<'a>(&'a self, text: &'a str) -> Node<'a> {
        Node::new(text, &self.tokens)
    }
}

fn fault(bytes: &[u8], offset: usize) -> Fault {
    Fault { kind: if offset >= bytes.len() { FaultKind::Truncated } else { FaultKind::Malformed }, offset }
}

#[inline(always)]
fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(at) {
        at += 1;
    }
    at
}

fn is_repetitive(object: Node<'_>) -> bool {
    let (count, names) = (object.members().count(), || object.members().map(|(name, _)| name.text()));
    count > MAX_REPEATS && count - names().collect::<foldhash::HashSet<_>>().len() > MAX_REPEATS
}

/// Appends the tokens of one value to `tokens`. `large` gets the positions of the objects that are big enough to exceed
/// [`MAX_REPEATS`], for the caller to check.
fn scan(bytes: &[u8], max_depth: usize, tokens: &mut Vec<Token>, large: &mut Vec<usize>) -> Result<(), Fault> {
    // The containers that are open: their token and their closing bracket.
    let mut open: Vec<(usize, u8)> = Vec::new();
    let mut closer = 0;
    let mut at = 0;
    loop {
        at = skip_space(bytes, at);
        if closer == b'}' {
            if bytes.get(at) != Some(&b'"') {
                return Err(fault(bytes, at));
            }
            at = skip_space(bytes, string(bytes, at, tokens)?);
            if bytes.get(at) != Some(&b':') {
                return Err(fault(bytes, at));
            }
            at = skip_space(bytes, at + 1);
        }
        match bytes.get(at) {
            Some(b'"') => at = string(bytes, at, tokens)?,
            Some(&bracket @ (b'{' | b'[')) => {
                if open.len() == max_depth {
                    return Err(Fault { kind: FaultKind::TooDeep, offset: at });
                }
                closer = if bracket == b'{' { b'}' } else { b']' };
                open.push((tokens.len(), closer));
                tokens.push(Token { start: at as u32, end: 0, extra: 0 });
                at = skip_space(bytes, at + 1);
                if bytes.get(at) != Some(&closer) {
                    continue;
                }
            }
            _ => {
                let end = scalar(bytes, at)?;
                tokens.push(Token { start: at as u32, end: end as u32, extra: 0 });
                at = end;
            }
        }
        loop {
            let Some(&(container, _)) = open.last() else { return Ok(()) };
            at = skip_space(bytes, at);
            match bytes.get(at) {
                Some(b',') => {
                    at += 1;
                    break;
                }
                Some(&byte) if byte == closer => {
                    at += 1;
                    tokens[container].end = at as u32;
                    tokens[container].extra = (tokens.len() - container) as u32;
                    if tokens.len() - container > 2 * MAX_REPEATS && closer == b'}' {
                        large.push(container);
                    }
                    open.pop();
                    closer = open.last().map_or(0, |outer| outer.1);
                }
                _ => return Err(fault(bytes, at)),
            }
        }
    }
}

/// The first quote, backslash or control character at or after `at`.
#[inline(always)]
pub(super) fn next_special(bytes: &[u8], mut at: usize) -> usize {
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let (chunk, all) = (wide::u8x16::new(*chunk), wide::u8x16::splat);
        let hits = (chunk.simd_eq(all(b'"')) | chunk.simd_eq(all(b'\\')) | chunk.simd_le(all(0x1f))).to_bitmask();
        if hits != 0 {
            return at + hits.trailing_zeros() as usize;
        }
        at += 16;
    }
    while bytes.get(at).is_some_and(|&byte| byte >= 0x20 && byte != b'"' && byte != b'\\') {
        at += 1;
    }
    at
}

#[inline(always)]
fn string(bytes: &[u8], start: usize, tokens: &mut Vec<Token>) -> Result<usize, Fault> {
    let mut at = start + 1;
    let mut escaped = 0;
    loop {
        at = next_special(bytes, at);
        match bytes.get(at) {
            Some(b'"') => {
                tokens.push(Token { start: start as u32, end: at as u32 + 1, extra: escaped });
                return Ok(at + 1);
            }
            Some(b'\\') => {
                escaped = 1;
                at = escape(bytes, at + 1)?;
            }
            _ => return Err(fault(bytes, at)),
        }
    }
}

fn escape(bytes: &[u8], at: usize) -> Result<usize, Fault> {
    match bytes.get(at) {
        Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => Ok(at + 1),
        Some(b'u') => match (at + 1..at + 5).find(|&digit| !bytes.get(digit).is_some_and(u8::is_ascii_hexdigit)) {
            Some(bad) => Err(fault(bytes, bad)),
            None => Ok(at + 5),
        },
        _ => Err(fault(bytes, at)),
    }
}

#[inline]
fn scalar(bytes: &[u8], at: usize) -> Result<usize, Fault> {
    let word = |word: &[u8]| {
        let rest = &bytes[at..];
        if rest.starts_with(word) {
            Ok(at + word.len())
        } else {
            Err(fault(bytes, if word.starts_with(rest) { bytes.len() } else { at }))
        }
    };
    match bytes.get(at) {
        Some(b't') => word(b"true"),
        Some(b'f') => word(b"false"),
        Some(b'n') => word(b"null"),
        _ => number(bytes, at),
    }
}

fn number(bytes: &[u8], mut at: usize) -> Result<usize, Fault> {
    let digits = |from: usize| match bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => Err(fault(bytes, from)),
        count => Ok(from + count),
    };
    at += usize::from(bytes.get(at) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(at) {
        at += 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-')));
        at = digits(at)?;
    }
    Ok(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"{"a":[1,-2.5e+3,true,false,null,{}],"b\n":"x\u00e9\"y is long enough","c":[ ] }"#;

    #[test]
    fn every_prefix_is_truncated() {
        assert!(Index::new(SAMPLE).is_ok());
        for end in 0..SAMPLE.len() {
            assert_eq!(Index::new(&SAMPLE[..end]).err().map(|fault| fault.kind), Some(FaultKind::Truncated), "{end}");
        }
    }

    #[test]
    fn agrees_with_serde_json_on_every_one_byte_edit() {
        for at in 0..SAMPLE.len() {
            for replacement in ["", "\"", "\\", ",", ":", "{", "}", "[", "]", "0", "e", "-", ".", " ", "\n", "x"] {
                let text = format!("{}{replacement}{}", &SAMPLE[..at], &SAMPLE[at + 1..]);
                let expected = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
                assert_eq!(Index::new(&text).is_ok(), expected, "{text}");
            }
        }
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(Index::new(&nested(MAX_DEPTH)).is_ok());
        assert_eq!(Index::new(&nested(MAX_DEPTH + 1)).err().map(|fault| fault.kind), Some(FaultKind::TooDeep));
    }
}
