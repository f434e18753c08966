//! The readings of a text, which are the ways to put placeholders into it.

use std::borrow::Cow;
use std::ops::Range;

use terragucci_model::buckets::each_once;
use terragucci_model::text::{ends_word, starts_word};

use super::OPEN;

/// The most readings of one text that are weighed, and how many bytes they may have together.
const MAX_READINGS: usize = 64;
const MAX_READINGS_BYTES: usize = 16 << 20;

/// A word to look for, and the two parts of its placeholder's label.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub label: [&'a str; 2],
}

/// The ways to write a text with placeholders, from all of them to none. Empty when it can only stay as it is.
pub(super) fn readings(text: &str, is_json: bool, words: &[Word<'_>]) -> Vec<String> {
    let places = occurrences(text, is_json, words);
    if places.is_empty() && (text.is_ascii() || !text.contains(OPEN)) {
        return Vec::new();
    }
    let labels = |place: &Range<usize>| -> Vec<[&str; 2]> {
        words.iter().filter(|word| word.text == &text[place.clone()]).map(|word| word.label).collect()
    };
    let mut choices: Vec<_> = places.iter().map(labels).collect();
    let count = |choices: &[Vec<[&str; 2]>]| {
        choices.iter().fold(1usize, |count, labels| count.saturating_mul(labels.len() + 1))
    };
    // Each occurrence is decided on its own, or when that gives too many readings, each word.
    let mut choice_of: Vec<_> = (0..places.len()).collect();
    if count(&choices) > MAX_READINGS {
        let all = std::mem::take(&mut choices);
        for (choice, labels) in choice_of.iter_mut().zip(all) {
            *choice = choices.iter().position(|known| *known == labels).unwrap_or(choices.len());
            if *choice == choices.len() {
                choices.push(labels);
            }
        }
    }
    let reading = |mut number: usize| {
        let pick = |labels: &Vec<_>| {
            let digit = number % (labels.len() + 1);
            number /= labels.len() + 1;
            labels.get(digit).copied()
        };
        let picked: Vec<Option<[&str; 2]>> = choices.iter().map(pick).collect();
        let (mut out, mut copied) = (String::with_capacity(text.len() + 16), 0);
        for (place, [label, suffix]) in
            places.iter().zip(&choice_of).filter_map(|(place, &choice)| Some((place, picked[choice]?)))
        {
            out.extend([&*escaped(&text[copied..place.start]), "‹", label, suffix, "›"]);
            copied = place.end;
        }
        out + &escaped(&text[copied..])
    };
    (0..count(&choices).min(MAX_READINGS).min(MAX_READINGS_BYTES / text.len() + 1)).map(reading).collect()
}

fn escaped(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.replace(OPEN, "‹‹").into() }
}

/// Where the words stand as whole words, from left to right, the longest first.
fn occurrences(text: &str, is_json: bool, words: &[Word<'_>]) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut places = Vec::new();
    for word in each_once(words.iter().map(|word| word.text).filter(|word| text.contains(word))) {
        let is_counter = word.bytes().all(|byte| byte.is_ascii_digit());
        for (start, _) in text.match_indices(word) {
            let end = start + word.len();
            // A number is a name only in `web-1`, never on its own or in `10.1.0.0`.
            let is_suffix = matches!(bytes[..start], [.., b'a'..=b'z' | b'A'..=b'Z', b'-' | b'_'])
                && !matches!(bytes[end..], [b'.', b'0'..=b'9', ..]);
            if starts_word(text, start)
                && ends_word(text, end)
                && !text[..start].ends_with('\\')
                && (!is_counter || is_suffix)
            {
                places.push(start..end);
            }
        }
    }
    if places.len() > 1 {
        places.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    }
    let (mut at, mut in_string, mut taken) = (0, !is_json, 0);
    places.retain(|place| {
        while is_json && at < place.start {
            in_string ^= bytes[at] == b'"';
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        let keep = in_string && place.start >= taken;
        taken = if keep { place.end } else { taken };
        keep
    });
    places
}
