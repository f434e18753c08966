//! The words in a root's name that say where it is.

use terragucci_catalog::Class;
use terragucci_model::text::{ends_word, starts_word};

pub(super) const SEPARATORS: [char; 5] = ['/', '-', '_', '.', '@'];
const DIRECTIONS: [&str; 5] = ["north", "south", "east", "west", "central"];

fn without_number(word: &str) -> &str {
    word.trim_end_matches(|c: char| c.is_ascii_digit())
}

fn is_one_of(class: Class, word: &str) -> bool {
    class.values().iter().any(|known| known.eq_ignore_ascii_case(without_number(word)))
}

pub(super) fn is_environment(word: &str) -> bool {
    is_one_of(Class::Production, word) || is_one_of(Class::OtherEnvironment, word)
}

/// The last word of a path that names an environment. In `live/dev/app`, the first only names the folder of them all.
pub(super) fn environment_in(path: &str) -> Option<&str> {
    let whole_segment = path.rsplit(['/', '@']).find(|segment| is_environment(segment) && *segment != "live");
    whole_segment.or_else(|| path.rsplit(SEPARATORS).find(|word| is_environment(word)))
}

pub fn is_production(path: &str) -> bool {
    environment_in(path).is_some_and(|word| is_one_of(Class::Production, word))
}

/// As `eu-west-1`, `europe-west4` or `eastus2`.
pub(super) fn region_in(path: &str) -> Option<&str> {
    let has_direction = |word: &str| DIRECTIONS.iter().any(|direction| word.contains(direction));
    if !has_direction(path) {
        return None;
    }
    let mut start = 0;
    let words = Vec::from_iter(path.split(SEPARATORS).map(|word| {
        start += word.len() + 1;
        (start - word.len() - 1, word)
    }));
    let is_direction = |word: &str| {
        has_direction(word)
            && DIRECTIONS.iter().fold(without_number(word).to_owned(), |rest, it| rest.replace(it, "")).is_empty()
    };
    let is_number = |word: &str| (1..=2).contains(&word.len()) && without_number(word).is_empty();
    (0..words.len()).find_map(|at| {
        let last = match &words[at..] {
            [(_, first), ..] if !Class::RegionStart.matches(without_number(first)) => return None,
            [only, ..] if has_direction(only.1) => only,
            [_, (_, second), third, ..] if is_direction(second) && is_number(third.1) => third,
            [_, second, ..] if is_direction(second.1) => second,
            _ => return None,
        };
        Some(&path[words[at].0..last.0 + last.1.len()])
    })
}

pub fn is_region(text: &str) -> bool {
    region_in(text) == Some(text)
}

/// Whether `word` stands in a text as a whole word.
pub fn has_word(text: &str, word: &str) -> bool {
    !word.is_empty()
        && text.match_indices(word).any(|(at, _)| starts_word(text, at) && ends_word(text, at + word.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_environment_and_the_region_in_any_layout() {
        for (path, environment, region) in [
            ("services/tax/prod/eu-west-1", Some("prod"), Some("eu-west-1")),
            ("tax-api-stg2-europe-west4", Some("stg2"), Some("europe-west4")),
            ("live/dev/eastus2/test-runner", Some("dev"), Some("eastus2")),
            ("app@Production", Some("Production"), None),
            ("nexus/northwind-products", None, None),
        ] {
            assert_eq!((environment_in(path), region_in(path)), (environment, region));
        }
        assert!(is_production("app@prod") && !is_production("live/dev/app") && !is_production("products"));
    }
}
