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
//! rule must add its trigger here. `docs/performance.md` has what the prefilter saves.

use std::ops::Range;

use wide::u8x16;

const BLOCK: usize = 16;
const STRETCH: usize = 1 << 16;
/// A block plus three bytes, so that a trigger that starts in the block is seen whole.
const WINDOW: usize = BLOCK + 3;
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

fn is(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

fn is_between(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    (bytes - u8x16::splat(first)).simd_le(u8x16::splat(last - first))
}

fn bytes_from(window: &[u8; WINDOW], start: usize) -> u8x16 {
    u8x16::new(window[start..].first_chunk().copied().unwrap_or_default())
}

/// Whether one of [`PARTS`], a command's option, a `user@host` URL, or an escape that could hide one starts in the
/// block.
#[inline(always)]
fn starts_trigger(window: &[u8; WINDOW]) -> bool {
    let [first, second, third] = [0, 1, 2].map(|start| bytes_from(window, start));
    let small = [first, second, third].map(|bytes| bytes | u8x16::splat(0x20));
    let spells = |part: &[u8; 3]| is(small[0], part[0]) & is(small[1], part[1]) & is(small[2], part[2]);
    let is_write_only = is(small[0], b'w') & is(small[1], b'o') & !is_between(third, b'a', b'z');
    // `PAT`, but not `path`.
    let is_access_token = spells(b"pat") & !is_between(bytes_from(window, 3) | u8x16::splat(0x20), b'a', b'z');
    let is_password = is(small[0], b'p') & is(small[1], b'w');
    let is_option = (is(first, b' ') | is(first, b'"'))
        & is(second, b'-')
        & !is_between(third, b' ', b',')
        & !is_between(third, b'0', b'9');
    let is_escape = is(first, b'\\') & (is(second, b'u') | is(second, b'/'));
    let others = is_write_only | is_access_token | is_password | is_option | is_escape | is(first, b'@');
    PARTS.iter().fold(others, |any, part| any | spells(part)).any()
}

/// Finds dense runs: 18 letters and digits in a row, or 20 characters of a token among which is a capital. Each field
/// has one bit for each of the last 64 bytes.
#[derive(Default)]
struct DenseRuns {
    alphanumeric: u64,
    in_token: u64,
    capital: u64,
}

impl DenseRuns {
    /// Takes in the next block, and says whether a dense run reaches into it.
    #[inline(always)]
    fn advance(&mut self, block: u8x16) -> bool {
        let alphanumeric = is_between(block | u8x16::splat(0x20), b'a', b'z') | is_between(block, b'0', b'9');
        let in_token = alphanumeric | is_between(block, b'-', b'/') | is(block, b'+') | is(block, b'_');
        let push = |bits: u64, class: u8x16| bits >> BLOCK | u64::from(class.to_bitmask()) << (64 - BLOCK);
        self.alphanumeric = push(self.alphanumeric, alphanumeric);
        self.in_token = push(self.in_token, in_token);
        self.capital = push(self.capital, is_between(block, b'A', b'Z'));
        // Each step lengthens the stretch before a bit that the bit speaks for.
        let all = |bits: u64, steps: [u32; 5]| steps.iter().fold(bits, |bits, step| bits & bits << step);
        let has_capital = !all(!self.capital, [1, 2, 4, 8, 4]);
        let ends = all(self.alphanumeric, [1, 2, 4, 8, 2]) | (all(self.in_token, [1, 2, 4, 8, 4]) & has_capital);
        ends >> (64 - BLOCK) != 0
    }
}

fn each_trigger(bytes: &[u8], mut hit: impl FnMut(usize)) {
    let mut runs = DenseRuns::default();
    // Split into many calls, because a WebAssembly engine switches to optimized code only between calls.
    for start in (0..bytes.len()).step_by(STRETCH) {
        each_window(bytes, start..bytes.len().min(start + STRETCH), |start, window| {
            if runs.advance(bytes_from(window, 0)) | starts_trigger(window) {
                hit(start);
            }
        });
    }
}

#[inline(never)]
fn each_window(bytes: &[u8], stretch: Range<usize>, mut visit: impl FnMut(usize, &[u8; WINDOW])) {
    for start in stretch.step_by(BLOCK) {
        let (rest, mut padded) = (&bytes[start..], [0; WINDOW]);
        let window = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        visit(start, window);
    }
}

pub(super) fn has_dense_run(text: &str) -> bool {
    let (mut runs, mut any) = (DenseRuns::default(), false);
    each_window(text.as_bytes(), 0..text.len(), |_, window| any |= runs.advance(bytes_from(window, 0)));
    any
}

/// Whether a built-in rule could find anything in the text.
pub(super) fn has_trigger(text: &str) -> bool {
    let mut any = false;
    each_trigger(text.as_bytes(), |_| any = true);
    any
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

    /// Adds the places that may hold a needle to `suspects`, which [`Suspects::of`] made from the same text.
    pub fn add_needles(&self, text: &str, suspects: &mut Suspects) {
        if self.has_unfiltered_needle {
            return suspects.0.fill(u64::MAX);
        }
        self.each_gram(text, |at| suspects.add(at));
    }
}

/// One bit for each block of a text, set if the block is suspect.
#[derive(Clone)]
pub(super) struct Suspects(Vec<u64>);

impl Suspects {
    /// Where a rule may find something. With `has_own_rules` that is anywhere.
    pub fn of(text: &str, has_own_rules: bool) -> Self {
        let mut suspects = Self(vec![if has_own_rules { u64::MAX } else { 0 }; text.len() / BLOCK / 64 + 1]);
        if !has_own_rules {
            each_trigger(text.as_bytes(), |at| suspects.add(at));
        }
        suspects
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
