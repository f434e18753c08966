//! The order of resources in a plan digest: the CLDR root collation, as JavaScript's `localeCompare` has it.

use icu_collator::CollatorBorrowed;
use icu_collator::options::CollatorOptions;

/// ASCII in collation order. An upper-case letter has the weight of its lower-case form; other control characters are
/// ignored.
const ORDER: &[u8] = b"\t\n\x0b\x0c\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

const WEIGHTS: [u8; 128] = {
    let mut weights = [0; 128];
    let mut at = 0;
    while at < ORDER.len() {
        weights[ORDER[at] as usize] = at as u8 + 1;
        weights[ORDER[at].to_ascii_uppercase() as usize] = at as u8 + 1;
        at += 1;
    }
    weights
};

/// A stable sort by the collation of each item's text.
pub(super) fn sort<T>(items: &mut [(String, T)]) {
    if items.iter().all(|(text, _)| text.is_ascii()) {
        items.sort_by_cached_key(|(text, _)| ascii_key(text));
    } else {
        sort_any(items);
    }
}

fn sort_any<T>(items: &mut [(String, T)]) {
    let collator = CollatorBorrowed::try_new(Default::default(), CollatorOptions::default())
        .expect("the root collation is compiled in");
    items.sort_by(|a, b| collator.compare(&a.0, &b.0));
}

/// A sort key: the weight of each character, then the case of each, because case only breaks ties.
fn ascii_key(text: &str) -> Vec<u8> {
    let weighed = || text.bytes().filter(|&byte| WEIGHTS[usize::from(byte)] != 0);
    let mut key = Vec::with_capacity(text.len() * 2 + 1);
    key.extend(weighed().map(|byte| WEIGHTS[usize::from(byte)]));
    key.push(0);
    key.extend(weighed().map(|byte| u8::from(byte.is_ascii_uppercase())));
    key
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_ascii_table_agrees_with_icu() {
        let ascii = || (0..128u8).map(char::from);
        let mut fast: Vec<_> = ascii().flat_map(|a| ascii().map(move |b| (format!("x{a}{b}"), ()))).collect();
        let mut icu = fast.clone();
        super::sort(&mut fast);
        super::sort_any(&mut icu);
        assert_eq!(fast, icu);
    }

    #[test]
    fn an_accent_sorts_beside_its_letter() {
        let mut items = ["z", "f", "é", "e"].map(|text| (text.to_owned(), ()));
        super::sort(&mut items);
        assert_eq!(items.map(|(text, ())| text), ["e", "é", "f", "z"]);
    }
}
