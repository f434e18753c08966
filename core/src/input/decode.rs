//! Turning the bytes of a file into text: gzip, UTF-16 and byte order marks.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use terragucci_model::{Error, ErrorKind};

/// The largest input, before and after decompression.
pub const MAX_INPUT_BYTES: u64 = 1 << 30;

pub(crate) struct Decoded {
    pub text: String,
    /// Some bytes were not valid in the file's encoding, and were replaced by U+FFFD.
    pub damaged: bool,
}

/// The text of a file, whether it is gzipped, UTF-16 or UTF-8, with or without a byte order mark.
pub fn decode_text(bytes: Vec<u8>) -> Result<String, Error> {
    decode(bytes).map(|decoded| decoded.text)
}

pub(crate) fn decode(mut bytes: Vec<u8>) -> Result<Decoded, Error> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        bytes = gunzip(&bytes)?;
    }
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(too_large_error());
    }
    let mut decoded = match bytes[..] {
        [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => match String::from_utf8(bytes) {
            Ok(text) => Decoded { text, damaged: false },
            Err(error) => Decoded { text: String::from_utf8_lossy(error.as_bytes()).into_owned(), damaged: true },
        },
    };
    let marks = decoded.text.len() - decoded.text.trim_start_matches('\u{feff}').len();
    decoded.text.drain(..marks);
    Ok(decoded)
}

/// The error for an input over [`MAX_INPUT_BYTES`]. It is public so that a host can refuse a file before reading it.
pub fn too_large_error() -> Error {
    Error::new(ErrorKind::Limit, "this holds more than 1 GiB, the limit for one input")
        .with_hint("split the root in several")
}

fn gunzip(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let damaged = |_| {
        Error::new(ErrorKind::Input, "this gzip file is damaged or cut short").with_hint("compress or copy it again")
    };
    let inflated = || MultiGzDecoder::new(bytes).take(MAX_INPUT_BYTES + 1);
    // Deflate compresses by at most 1,032 to 1. A file large enough to exceed the limit is first inflated into a sink,
    // so that a gzip bomb costs no memory.
    if bytes.len() as u64 > MAX_INPUT_BYTES / 8192
        && std::io::copy(&mut inflated(), &mut std::io::sink()).map_err(damaged)? > MAX_INPUT_BYTES
    {
        return Err(too_large_error());
    }
    let mut out = Vec::new();
    inflated().read_to_end(&mut out).map_err(damaged)?;
    Ok(out)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let mut damaged = false;
    let mut replace = |_| {
        damaged = true;
        char::REPLACEMENT_CHARACTER
    };
    let units = bytes.as_chunks::<2>().0.iter().map(|pair| unit(*pair));
    let text = char::decode_utf16(units).map(|decoded| decoded.unwrap_or_else(&mut replace)).collect();
    Decoded { text, damaged }
}
