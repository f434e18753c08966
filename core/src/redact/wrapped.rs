//! Copies of a secret that are broken over lines, as `yamlencode` wraps a long string at its spaces.
//!
//! Writers differ in how they indent, quote and escape what they wrap, so only letters and digits are compared.

use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError};

/// With fewer letters and digits than this, a match could be chance.
const MIN_LETTERS: usize = 10;
/// The automaton holds only this many of each secret's, so that its size does not depend on their length.
const ANCHOR: usize = 48;

struct Phrase {
    letters: Vec<u8>,
    /// The punctuation before its first letter, and after its last.
    ends: [String; 2],
}

pub(super) struct Phrases {
    anchors: AhoCorasick,
    phrases: Vec<Phrase>,
}

/// The letters and digits of a text with their offsets. The letter of an escape such as `\n` is none.
fn letters(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    bytes.iter().copied().enumerate().filter(move |&(at, byte)| {
        let is_escape = matches!(byte, b'n' | b'r' | b't') && at > 0 && bytes[at - 1] == b'\\';
        (byte.is_ascii_alphanumeric() || !byte.is_ascii()) && !is_escape
    })
}

/// For a secret that can be wrapped, a part that stays whole however it is.
pub(super) fn longest_word(secret: &str) -> Option<&str> {
    let can_wrap = secret.trim().contains(' ') && letters(secret).count() >= MIN_LETTERS;
    can_wrap.then(|| secret.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len()))?
}

impl Phrases {
    pub fn new(secrets: &[&str]) -> Result<Self, BuildError> {
        let phrase = |secret: &&str| {
            let (secret, is_punctuation) = (secret.trim(), |c: char| c.is_ascii_punctuation());
            let start = &secret[..secret.len() - secret.trim_start_matches(is_punctuation).len()];
            let end = &secret[secret.trim_end_matches(is_punctuation).len()..];
            Phrase { letters: letters(secret).map(|(_, byte)| byte).collect(), ends: [start.into(), end.into()] }
        };
        let phrases = Vec::from_iter(secrets.iter().map(phrase));
        let anchors = AhoCorasick::new(phrases.iter().map(|it| &it.letters[..it.letters.len().min(ANCHOR)]))?;
        Ok(Self { anchors, phrases })
    }

    pub fn find(&self, text: &str, found: &mut dyn FnMut(Range<usize>)) {
        let has_break = |text: &str| text.contains('\n') || text.contains("\\n");
        if self.phrases.is_empty() || !has_break(text) {
            return;
        }
        let (offsets, squeezed): (Vec<_>, Vec<_>) = letters(text).unzip();
        let mut covered = 0;
        for anchor in self.anchors.find_overlapping_iter(&squeezed) {
            let Phrase { letters, ends: [before, after] } = &self.phrases[anchor.pattern()];
            let end = anchor.start() + letters.len();
            if end <= covered || !squeezed[anchor.start()..].starts_with(letters) {
                continue;
            }
            let span = offsets[anchor.start()]..offsets[end - 1] + 1;
            if text.get(span.clone()).is_some_and(has_break) {
                let start = text[..span.start].strip_suffix(before).map_or(span.start, str::len);
                found(start..span.end + if text[span.end..].starts_with(after) { after.len() } else { 0 });
                covered = end;
            }
        }
    }
}
