//! Ruling out most of a text before the exact rules look at it.
//!
//! A clear stretch holds no secret of the run and nothing that a built-in rule could find, whether it is read as it is
//! or as JSON, unescaped any number of times. That holds because only `\u` and `\/` can spell a letter or a slash, and
//! both are suspect themselves. Suspecting too much only costs time.

use std::ops::Range;

use wide::u8x16;

use super::names::SECRET_NAME_PARTS;

const BLOCK: usize = 16;
const STRETCH: usize = 1 << 16;
/// A block, and the two bytes that a part which starts in it can reach.
const WINDOW: usize = BLOCK + 2;
/// With three of them set, about one place in 700 is suspected in vain.
const BITS_PER_GRAM: usize = 32;
const MAX_STRIDE: usize = 8;
/// Needles from this length on have a filter of their own, so that a short one does not slow the search for all.
const LONG: usize = 11;
const SHORTEST: usize = 4;

/// Whether a secret's name, a signed or `user@host` URL, or an escape that could hide one starts in the block.
#[inline(always)]
fn starts_trigger(window: &[u8; WINDOW]) -> bool {
    let [first, second, third] =
        [0, 1, 2].map(|from| u8x16::new(window[from..].first_chunk().copied().unwrap_or_default()));
    let small = [first, second, third].map(|bytes| bytes | u8x16::splat(0x20));
    let is = |bytes: u8x16, byte: u8| bytes.simd_eq(u8x16::splat(byte));
    let spells = |part: &[u8; 3]| is(small[0], part[0]) & is(small[1], part[1]) & is(small[2], part[2]);
    let is_small_letter = (third - u8x16::splat(b'a')).simd_le(u8x16::splat(25));
    let is_write_only = is(small[0], b'w') & is(small[1], b'o') & !is_small_letter;
    let is_escape = is(first, b'\\') & (is(second, b'u') | is(second, b'/'));
    let others = spells(b"sig") | is_write_only | is_escape | is(first, b'@');
    SECRET_NAME_PARTS.iter().fold(others, |any, part| any | spells(part)).any()
}

fn each_trigger(bytes: &[u8], mut hit: impl FnMut(usize)) {
    // JavaScript engines optimize a function only between its calls, so no call takes a whole plan.
    for start in (0..bytes.len()).step_by(STRETCH) {
        triggers_in(bytes, start..bytes.len().min(start + STRETCH), &mut hit);
    }
}

#[inline(never)]
fn triggers_in(bytes: &[u8], stretch: Range<usize>, hit: &mut impl FnMut(usize)) {
    for start in stretch.step_by(BLOCK) {
        let (rest, mut padded) = (&bytes[start..], [0; WINDOW]);
        let window = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        if starts_trigger(window) {
            hit(start);
        }
    }
}

/// Whether a built-in rule could find anything in the text.
pub(super) fn has_trigger(text: &str) -> bool {
    let mut any = false;
    each_trigger(text.as_bytes(), |_| any = true);
    any
}

/// A Bloom filter of `stride` neighbouring pieces of each needle, so that looking at every `stride`th byte of a text meets one.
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
    /// The config has patterns or names, which may match anything.
    has_own_rules: bool,
    /// Some needle has no run that is long enough between the characters that JSON escapes.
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
        self.long.iter().for_each(|grams| grams.each_hit(text.as_bytes(), &mut hit));
        self.short.iter().for_each(|grams| grams.each_hit(text.as_bytes(), &mut hit));
    }

    /// Whether a needle may stand in the text as it is.
    pub fn may_hold_needle(&self, text: &str) -> bool {
        let mut any = self.has_unfiltered_needle;
        self.each_gram(text, |_| any = true);
        any
    }

    pub fn is_clear(&self, text: &str) -> bool {
        !self.has_own_rules && !has_trigger(text) && !self.may_hold_needle(text)
    }

    /// Adds the places where a needle may stand to what [`Suspects::of`] found in the same text.
    pub fn add_needles(&self, text: &str, suspects: &mut Suspects) {
        if self.has_unfiltered_needle {
            return suspects.0.fill(u64::MAX);
        }
        self.each_gram(text, |at| suspects.add(at));
    }
}

/// One bit for each block of a text that is not clear.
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
        for suspect in ["0123456789-long", "brief", "a@b", r"\u0041", r"\/", "KEY", "_wo"] {
            for offset in (0..40).chain(1000..1050) {
                let text = format!("{}{suspect}{}", ".".repeat(offset), ".".repeat(offset % 3 * 1000));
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
