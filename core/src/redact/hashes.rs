//! The hashes that providers compute of a value, such as `content_sha256`. One of a secret would confirm a guess.

use std::ops::Range;

use foldhash::HashSet;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::encoded;

/// The sizes in bytes of MD5, SHA-1, SHA-256 and SHA-512.
const SIZES: [usize; 4] = [16, 20, 32, 64];

/// The first bytes of each hash of each secret.
#[derive(Default)]
pub(super) struct Hashes(HashSet<[u8; 8]>);

impl Hashes {
    pub fn add(&mut self, secret: &str) {
        let hashes: [&[u8]; 4] =
            [&Md5::digest(secret), &Sha1::digest(secret), &Sha256::digest(secret), &Sha512::digest(secret)];
        self.0.extend(hashes.into_iter().filter_map(|hash| hash.first_chunk::<8>()));
    }

    /// The places in `text` that have one of the hashes, in hex or in base64.
    pub fn find(&self, text: &str, found: &mut dyn FnMut(Range<usize>)) {
        if !self.0.is_empty() {
            each_possible(text, &mut |span, first_bytes| {
                if self.0.contains(&first_bytes) {
                    found(span);
                }
            });
        }
    }
}

/// Calls `found` with each place that has the form of a hash, and with the first bytes of that.
pub(super) fn each_possible(text: &str, found: &mut dyn FnMut(Range<usize>, [u8; 8])) {
    for run in encoded::runs(text) {
        let bytes = (run.len() <= 88).then(|| encoded::bytes_of(&text[run.clone()])).flatten();
        if let Some(first_bytes) =
            bytes.filter(|bytes| SIZES.contains(&bytes.len())).and_then(|it| it.first_chunk().copied())
        {
            found(run.clone(), first_bytes);
        }
        let mut start = run.start;
        for word in text[run].split(|c: char| !c.is_ascii_hexdigit()) {
            if SIZES.iter().any(|size| word.len() == 2 * size)
                && let Ok(first_bytes) = u64::from_str_radix(&word[..16], 16)
            {
                found(start..start + word.len(), first_bytes.to_be_bytes());
            }
            start += word.len() + 1;
        }
    }
}
