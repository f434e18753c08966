//! A fast first check that rules out most of a text, so that the exact rules need only look at the rest.
//!
//! Two things make a place in a text *suspect*:
//!
//! - a *trigger*, found with SIMD, without which no built-in rule can match: a few bytes, or a *dense run* such as a
//!   token, a hash or base64;
//! - a piece of a *needle* (one spelling of a known secret), found with a Bloom filter.
//!
//! Everything else is *clear*, and stays clear however often it is unescaped as JSON: only `\u` and `\/` can spell a
//! letter or a slash, and both are triggers. A false suspect only costs time, but a missed one leaks a secret, so a new
//! rule must add its trigger here.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};
use memchr::memmem;

/// A text is suspect or clear in blocks of this many bytes.
const BLOCK: usize = 16;
/// How many bytes are searched at once, with one bit of a `u64` for each.
const CHUNK: usize = 64;
const STRETCH: usize = 1 << 16;
/// A chunk plus three bytes, so that a trigger that starts in the chunk is seen whole.
const WINDOW: usize = CHUNK + 3;
/// Bloom filter bits for each gram. Each gram sets three, which gives about one false positive in 700.
const BITS_PER_GRAM: usize = 32;
const MAX_STRIDE: usize = 8;
/// Needles at least this long get a filter of their own. The shortest needle limits a filter's stride, so one short
/// secret would otherwise slow the search for all.
const LONG: usize = 11;
const SHORTEST: usize = 4;

/// Three bytes, in any case, from each word that makes a name secret and from each place that has a secret without one.
const PARTS: [&[u8; 3]; 16] = [
    b"pas", b"ecr", b"tok", b"key", b"ede", b"uth", b"nne", b"ook", b"bea", b"sig", b"xox", b"de=", b"d b", b"psk",
    b"eds", b"sal",
];

/// JSON's ways to spell a letter or a slash otherwise.
const DISGUISES: [&str; 2] = ["\\u", "\\/"];

#[inline(always)]
fn is<S: Simd>(bytes: u8x64<S>, byte: u8) -> mask8x64<S> {
    bytes.simd_eq(byte)
}

#[inline(always)]
fn is_between<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> mask8x64<S> {
    (bytes - first).simd_le(last - first)
}

/// Where in the chunk one of [`PARTS`], a command's option, a `user@host` URL or one of [`DISGUISES`] starts.
#[inline(always)]
fn trigger_starts<S: Simd>(simd: S, window: &[u8; WINDOW]) -> u64 {
    let first = u8x64::from_slice(simd, &window[..CHUNK]);
    let second = u8x64::from_slice(simd, &window[1..][..CHUNK]);
    let third = u8x64::from_slice(simd, &window[2..][..CHUNK]);
    let small = [first | 0x20, second | 0x20, third | 0x20, u8x64::from_slice(simd, &window[3..]) | 0x20];
    let is_write_only = is(small[0], b'w') & is(small[1], b'o') & !is_between(third, b'a', b'z');
    // `PAT`, but not `path`.
    let is_access_token =
        is(small[0], b'p') & is(small[1], b'a') & is(small[2], b't') & !is_between(small[3], b'a', b'z');
    let is_password = is(small[0], b'p') & is(small[1], b'w');
    let is_option = (is(first, b' ') | is(first, b'"'))
        & is(second, b'-')
        & !is_between(third, b' ', b',')
        & !is_between(third, b'0', b'9');
    let is_disguise = is(first, b'\\') & (is(second, b'u') | is(second, b'/'));
    let mut starts = is_write_only | is_access_token | is_password | is_option | is_disguise | is(first, b'@');
    for part in PARTS {
        starts |= is(small[0], part[0]) & is(small[1], part[1]) & is(small[2], part[2]);
    }
    starts.to_bitmask()
}

/// Finds dense runs: 18 letters and digits in a row, or 20 characters of a token among which is a capital. Each field
/// has one bit for each byte of the last two chunks.
#[derive(Default)]
struct DenseRuns {
    alphanumeric: u128,
    in_token: u128,
    capital: u128,
}

impl DenseRuns {
    /// Takes in the next chunk, and says which of its bytes end a dense run.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, chunk: u8x64<S>) -> u64 {
        let alphanumeric = is_between(chunk | 0x20, b'a', b'z') | is_between(chunk, b'0', b'9');
        let in_token = alphanumeric | is_between(chunk, b'-', b'/') | is(chunk, b'+') | is(chunk, b'_');
        let push = |bits: u128, class: u64| bits >> CHUNK | u128::from(class) << CHUNK;
        self.alphanumeric = push(self.alphanumeric, alphanumeric.to_bitmask());
        self.in_token = push(self.in_token, in_token.to_bitmask());
        self.capital = push(self.capital, is_between(chunk, b'A', b'Z').to_bitmask());
        // Each step lengthens the stretch before a bit that the bit speaks for.
        let all = |bits: u128, steps: [u32; 5]| steps.iter().fold(bits, |bits, step| bits & bits << step);
        let has_capital = !all(!self.capital, [1, 2, 4, 8, 4]);
        let ends = all(self.alphanumeric, [1, 2, 4, 8, 2]) | (all(self.in_token, [1, 2, 4, 8, 4]) & has_capital);
        (ends >> CHUNK) as u64
    }
}

/// Calls `hit` with the offset of each chunk, and with a bit for each of its bytes that ends a dense run and, if `WORDS`
/// is set, one for each that starts another trigger.
fn each_chunk<const WORDS: bool>(bytes: &[u8], mut hit: impl FnMut(usize, u64, u64)) {
    static WIDEST: LazyLock<Level> = LazyLock::new(Level::new);
    let mut runs = DenseRuns::default();
    // Split into many calls, because a WebAssembly engine switches to optimized code only between calls.
    for first in (0..bytes.len()).step_by(STRETCH) {
        dispatch!(*WIDEST, simd => {
            for start in (first..bytes.len().min(first + STRETCH)).step_by(CHUNK) {
                let (rest, mut padded) = (&bytes[start..], [0; WINDOW]);
                let window = rest.first_chunk().unwrap_or_else(|| {
                    padded[..rest.len()].copy_from_slice(rest);
                    &padded
                });
                let dense = runs.advance(u8x64::from_slice(simd, &window[..CHUNK]));
                hit(start, dense, if WORDS { trigger_starts(simd, window) } else { 0 });
            }
        });
    }
}

pub(super) fn has_dense_run(text: &str) -> bool {
    let mut any = 0;
    each_chunk::<false>(text.as_bytes(), |_, dense, _| any |= dense);
    any != 0
}

/// The kinds of trigger that a text has.
#[derive(Clone, Copy)]
pub(super) struct Triggers {
    pub dense_run: bool,
    /// Any other. Every name of a secret has one.
    pub word: bool,
}

impl Triggers {
    pub fn of(text: &str) -> Self {
        let mut any = (0, 0);
        each_chunk::<true>(text.as_bytes(), |_, dense, words| any = (any.0 | dense, any.1 | words));
        Self { dense_run: any.0 != 0, word: any.1 != 0 }
    }
}

/// Whether a built-in rule could find anything in the text.
pub(super) fn has_trigger(text: &str) -> bool {
    let Triggers { dense_run, word } = Triggers::of(text);
    dense_run || word
}

/// A Bloom filter of grams: pieces of `WIDTH` bytes. It holds `stride` consecutive grams of each needle, so that
/// testing only every `stride`th position of a text still hits every needle.
struct Grams<const WIDTH: usize> {
    bits: Vec<u64>,
    shift: u32,
    stride: usize,
}

impl<const WIDTH: usize> Grams<WIDTH> {
    /// Each run must have at least `WIDTH` bytes.
    fn of(runs: &[&[u8]]) -> Option<Self> {
        let length = runs.iter().map(|run| run.len()).min()?.min(WIDTH + MAX_STRIDE - 1);
        let stride = length - WIDTH + 1;
        let size = (runs.len() * stride).saturating_mul(BITS_PER_GRAM).clamp(1 << 14, 1 << 27).next_power_of_two();
        let mut grams = Self { bits: vec![0; size / 64], shift: 64 - (size / 64).ilog2(), stride };
        // Secrets differ more at their ends than at their starts.
        for gram in runs.iter().flat_map(|run| run[run.len() - length..].windows(WIDTH)) {
            let (word, bits) = grams.slot(gram);
            grams.bits[word] |= bits;
        }
        Some(grams)
    }

    #[inline(always)]
    fn slot(&self, gram: &[u8]) -> (usize, u64) {
        let mut word = [0; 8];
        word[..WIDTH].copy_from_slice(gram);
        let hash = u64::from_le_bytes(word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bit = |at: u32| 1 << ((hash >> at) % 64);
        ((hash >> self.shift) as usize, bit(24) | bit(30) | bit(36))
    }

    fn each_hit(&self, bytes: &[u8], mut hit: impl FnMut(usize)) {
        let mut start = 0;
        while let Some(gram) = bytes.get(start..start + WIDTH) {
            let (word, bits) = self.slot(gram);
            if self.bits[word] & bits == bits {
                hit(start);
            }
            start += self.stride;
        }
    }
}

pub(super) struct Prefilter {
    /// The config adds patterns or names. They have no triggers, so no text can be ruled out.
    has_own_rules: bool,
    /// Some needle has fewer than [`SHORTEST`] bytes in a row that JSON never escapes, so no filter can find it.
    has_unfiltered_needle: bool,
    long: Option<Grams<8>>,
    short: Option<Grams<SHORTEST>>,
}

impl Prefilter {
    pub fn new<'a>(has_own_rules: bool, needles: impl Iterator<Item = &'a [u8]>) -> Self {
        let is_escaped = |byte: &u8| matches!(byte, ..0x20 | b'"' | b'\\');
        let runs = needles.map(|needle| needle.split(is_escaped).max_by_key(|run| run.len()).unwrap_or_default());
        let (long, mut short): (Vec<_>, Vec<_>) = runs.partition(|run| run.len() >= LONG);
        let count = short.len();
        short.retain(|run| run.len() >= SHORTEST);
        Self {
            has_own_rules,
            has_unfiltered_needle: short.len() < count,
            long: Grams::of(&long),
            short: Grams::of(&short),
        }
    }

    fn each_gram(&self, text: &str, mut hit: impl FnMut(usize)) {
        if let Some(grams) = &self.long {
            grams.each_hit(text.as_bytes(), &mut hit);
        }
        if let Some(grams) = &self.short {
            grams.each_hit(text.as_bytes(), &mut hit);
        }
    }

    /// Whether the text may contain a needle. `false` is certain.
    pub fn may_hold_needle(&self, text: &str) -> bool {
        let mut any = self.has_unfiltered_needle;
        self.each_gram(text, |_| any = true);
        any
    }

    pub fn is_clear(&self, text: &str) -> bool {
        !self.has_own_rules && !has_trigger(text) && !self.may_hold_needle(text)
    }

    /// Where a JSON text may hold a needle, in whatever way that is escaped. The offsets in `open` are suspect too.
    pub fn copies_in(&self, text: &str, open: &[u32]) -> Suspects {
        let mut suspects = Suspects::filled(text, self.has_own_rules);
        open.iter().for_each(|at| suspects.add(*at as usize));
        if self.long.is_some() || self.short.is_some() {
            DISGUISES
                .iter()
                .flat_map(|escape| memmem::find_iter(text.as_bytes(), escape))
                .for_each(|at| suspects.add(at));
        }
        self.add_needles(text, &mut suspects);
        suspects
    }

    /// Adds the places that may hold a needle to `suspects`, which must have those of [`DISGUISES`].
    pub fn add_needles(&self, text: &str, suspects: &mut Suspects) {
        if self.has_unfiltered_needle {
            return suspects.0.fill(u64::MAX);
        }
        self.each_gram(text, |at| suspects.add(at));
    }
}

/// One bit for each block of a text, set if the block is suspect.
pub(super) struct Suspects(Vec<u64>);

impl Suspects {
    /// Where a rule may find something. With `has_own_rules` that is anywhere.
    pub fn of(text: &str, has_own_rules: bool) -> Self {
        let mut suspects = Self::filled(text, has_own_rules);
        each_chunk::<true>(text.as_bytes(), |start, dense, words| {
            let bits = dense | words;
            let blocks = (0..CHUNK / BLOCK).map(|block| u64::from((bits >> (block * BLOCK)) as u16 != 0) << block);
            suspects.0[start / BLOCK / 64] |= blocks.sum::<u64>() << (start / BLOCK % 64);
        });
        suspects
    }

    fn filled(text: &str, is_suspect: bool) -> Self {
        Self(vec![if is_suspect { u64::MAX } else { 0 }; text.len() / BLOCK / 64 + 1])
    }

    fn add(&mut self, at: usize) {
        self.0[at / BLOCK / 64] |= 1 << (at / BLOCK % 64);
    }

    /// `span` must not be empty.
    #[inline]
    pub fn is_clear(&self, span: Range<usize>) -> bool {
        let (first, last) = (span.start / BLOCK, (span.end - 1) / BLOCK);
        let (from_first, up_to_last) = (u64::MAX << (first % 64), u64::MAX >> (63 - last % 64));
        match &self.0[first / 64..=last / 64] {
            [start, between @ .., end] => {
                (start & from_first) | (end & up_to_last) == 0 && between.iter().all(|word| *word == 0)
            }
            only => only[0] & from_first & up_to_last == 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Prefilter, Suspects};

    #[test]
    fn a_suspect_is_found_at_every_offset_and_only_near_it() {
        let prefilter = Prefilter::new(false, ["0123456789-long", "\"brief\""].into_iter().map(str::as_bytes));
        for suspect in ["0123456789-long", "brief", "a@b", r"\u0041", r"\/", "KEY", "_wo", " -u", "0123456789abcdef012"]
        {
            for offset in (0..40).chain(1000..1050) {
                let text = format!("{}{suspect}{}", "#".repeat(offset), "#".repeat(offset % 3 * 1000));
                let (mut suspects, end) = (Suspects::of(&text, false), offset + suspect.len());
                prefilter.add_needles(&text, &mut suspects);
                assert!(
                    !prefilter.is_clear(&text) && !suspects.is_clear(offset..end) && !suspects.is_clear(0..text.len())
                );
                assert!(offset < 17 || suspects.is_clear(0..offset - 16), "{suspect} at {offset}");
                assert!(text.len() == end || suspects.is_clear(end + 16..text.len()), "{suspect} at {offset}");
            }
        }
    }

    #[test]
    fn a_needle_that_escapes_could_break_up_leaves_nothing_clear() {
        assert!(Prefilter::new(false, [&b"abcd\"e"[..]].into_iter()).is_clear("plain"));
        assert!(!Prefilter::new(false, [&b"abc\"def"[..]].into_iter()).is_clear("plain"));
    }
}
