//! The texts that base64 and gzip hold.

use std::io::Read;
use std::ops::Range;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use flate2::read::MultiGzDecoder;

use super::prefilter::has_dense_run;

/// Anything shorter is more likely an id than a text.
const MIN_ENCODED: usize = 20;
/// Encoders that wrap their output make lines at least this long.
const MIN_WRAPPED: usize = 60;
/// Gzip is opened only while its text is no more than this many times as large.
const MAX_INFLATION: usize = 50;

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) enum Decoded {
    Base64(String),
    Gzip(String),
    /// Gzip that is damaged or inflates too far, so that it cannot be searched.
    Sealed,
}

fn is_digit(byte: &u8) -> bool {
    static IS_DIGIT: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128_u8 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
            byte += 1;
        }
        table
    };
    IS_DIGIT[usize::from(*byte)]
}

/// The stretches of a text that could be base64, each with its padding and the lines over which it is wrapped.
pub(super) fn runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let length_at = move |start: usize| bytes[start..].iter().take_while(|byte| is_digit(byte)).count();
    let mut end = if text.len() >= MIN_ENCODED && has_dense_run(text) { 0 } else { text.len() };
    let next = move || {
        let start = end + bytes[end..].iter().position(is_digit)?;
        // The letter of an escape such as `\n` is no part of it.
        let start = start + usize::from(start > 0 && bytes[start - 1] == b'\\');
        let mut length = length_at(start);
        end = start + length;
        while length >= MIN_WRAPPED
            && length % 4 == 0
            && let Some(next) = next_line(text, end)
        {
            length = length_at(next);
            end = next + length;
        }
        end += bytes[end..].iter().take(2).take_while(|byte| **byte == b'=').count();
        Some(start..end)
    };
    std::iter::from_fn(next).filter(|run| run.len() >= MIN_ENCODED && has_dense_run(&text[run.clone()]))
}

/// If a line ends at `end` and the next has nothing but base64, where that starts.
fn next_line(text: &str, end: usize) -> Option<usize> {
    let rest = text[end..].trim_start_matches('\r').strip_prefix('\n')?.trim_start_matches([' ', '\t']);
    let rest = ["+ ", "- "].iter().find_map(|sign| rest.strip_prefix(sign)).unwrap_or(rest);
    let line = rest.lines().next()?.trim_end_matches([' ', '=', '"', '\'']);
    (!line.is_empty() && line.bytes().all(|byte| is_digit(&byte))).then_some(text.len() - rest.len())
}

/// The bytes that one of [`runs`] stands for.
pub(super) fn bytes_of(run: &str) -> Option<Vec<u8>> {
    let lines = run.split_ascii_whitespace().filter(|line| !matches!(*line, "+" | "-"));
    let digits = lines.collect::<String>();
    let digits = digits.trim_end_matches('=');
    LENIENT.decode(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)]).ok()
}

/// What one of [`runs`] holds, unless that is binary.
pub(super) fn decode(run: &str) -> Option<Decoded> {
    // A few letters may be in any encoding.
    let is_text = |bytes: &[u8]| {
        let has_control = bytes.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
        let is_utf8 = str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none());
        !has_control && (is_utf8 || bytes.iter().filter(|byte| !byte.is_ascii()).count() <= 2)
    };
    let start = LENIENT.decode(run.get(..16)?).ok()?;
    if start.starts_with(&[0x1f, 0x8b]) {
        Some(bytes_of(run).and_then(|gzip| inflated(&gzip)).map_or(Decoded::Sealed, Decoded::Gzip))
    } else if is_text(&start) {
        Some(Decoded::Base64(String::from_utf8_lossy(&bytes_of(run)?).into()))
    } else if start.iter().skip(1).step_by(2).all(|byte| *byte == 0) {
        // PowerShell takes its encoded commands in UTF-16.
        let units: Vec<_> = bytes_of(run)?.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)).collect();
        Some(Decoded::Base64(String::from_utf16_lossy(&units)))
    } else {
        None
    }
}

fn inflated(gzip: &[u8]) -> Option<String> {
    let (mut bytes, most) = (Vec::new(), gzip.len() * MAX_INFLATION);
    MultiGzDecoder::new(gzip).take(most as u64 + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() <= most).then(|| String::from_utf8_lossy(&bytes).into())
}

/// The text that a marked value holds as base64, however short it is.
pub(super) fn decode_secret(secret: &str) -> Option<String> {
    let text = match secret.len() {
        ..MIN_ENCODED => String::from_utf8(LENIENT.decode(secret).ok()?).ok()?,
        _ => decode_whole(secret)?.text()?.into(),
    };
    (!text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace())).then_some(text)
}

/// What a text holds if all of it is one of [`runs`].
pub(super) fn decode_whole(text: &str) -> Option<Decoded> {
    let text = text.trim_end();
    decode(text).filter(|_| runs(text).next() == Some(0..text.len()))
}

impl Decoded {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Base64(text) | Self::Gzip(text) => Some(text),
            Self::Sealed => None,
        }
    }
}
