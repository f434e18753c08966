//! Taking a unit's own names out of its change, so that alike changes become equal.
//!
//! A name is replaced only where that makes the text agree with more of the other units. So a root called `task`
//! keeps the word in `aws_iam_role.task`, which all its peers have too, and loses it in `acme-task-jobs`. Whatever
//! is chosen, putting the names back gives the original text exactly.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use terragucci_model::address;
use terragucci_model::glob::split_variant;
use terragucci_model::schema::{Entry, InputFormat, Json, Leaf, Remark, Step};
use terragucci_model::text::{ends_word, starts_word};

const OPEN: char = '‹';
const CLOSE: char = '›';
/// A reading is one way to put placeholders into a text. The most readings of one text that are weighed,
/// and how many bytes they may have together.
const MAX_READINGS: usize = 64;
const MAX_READINGS_BYTES: usize = 16 << 20;
/// The spellings of a name besides its own: the suffix of the placeholder, and which character stands for which.
const SPELLINGS: [(&str, char, &str); 2] = [(":_", '-', "_"), (":-", '_', "-")];

/// The most names that are taken from one path or address.
const MAX_NAMES: usize = 16;

/// The words that name one unit, each with the label of its placeholder. Every change has its own, so they are packed
/// into one text: a line for each, with a tab after the label.
#[derive(Debug, Clone, Default)]
pub struct Names(String);

/// A word to look for, and the two parts of its placeholder's label.
struct Word<'a> {
    text: Cow<'a, str>,
    label: [&'a str; 2],
}

/// `stem` for the first, and then the stem with its place counted from 1.
fn numbered(stem: &'static str, depth: usize) -> Cow<'static, str> {
    if depth == 0 { stem.into() } else { format!("{stem}{}", depth + 1).into() }
}

/// A word that JSON would escape is not looked for; nor is an account id or a network address.
fn is_usable(word: &str) -> bool {
    let is_counter = (1..=5).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_address = word.contains(':') && word.chars().all(|c| c.is_ascii_hexdigit() || ":./".contains(c));
    (is_counter || (word.contains(char::is_alphabetic) && !is_address))
        && !word.contains(|c: char| c.is_control() || matches!(c, '"' | '\\' | OPEN))
}

impl Names {
    /// The segments of a root's path: `name` is the last, `parent` the one before, then `parent2`. Of a last
    /// one such as `app@prod`, the parts are `folder` and `variant`.
    fn of_root(path: &str) -> Self {
        let segments = path.rsplit('/').enumerate().map(|(depth, segment)| match depth {
            0 => ("name".into(), segment),
            _ => (numbered("parent", depth - 1), segment),
        });
        let parts = path.rsplit('/').next().and_then(split_variant).into_iter();
        let parts = parts.flat_map(|(folder, variant)| [("variant".into(), variant), ("folder".into(), folder)]);
        Self::default().with(segments.chain(parts))
    }

    /// A host's full name, `host`, and its first label, `name`.
    fn of_host(host: &str) -> Self {
        let label = host.split_once('.').map(|(label, _)| ("name".into(), label));
        Self::default().with(std::iter::once(("host".into(), host)).chain(label))
    }

    pub fn of(path: &str, format: InputFormat) -> Self {
        match format {
            InputFormat::Terraform => Self::of_root(path),
            InputFormat::Puppet => Self::of_host(path),
        }
    }

    /// The instance keys of an address: `key` is the last, `key2` the one before.
    pub fn of_instance(address: &str) -> Self {
        Self::default().with_keys(address)
    }

    /// The names of a root, and those in an address: `module` is the innermost call, `module2` the one around it,
    /// `resource` the resource's name, and then the instance keys.
    pub fn of_place(root: &str, address: &str, format: InputFormat) -> Self {
        Self::of(root, format).with_address(address, format)
    }

    /// A root's names, made those of a place in it.
    pub fn with_address(self, address: &str, format: InputFormat) -> Self {
        if !format.has_plans() {
            return self;
        }
        let bare = address::without_keys(address);
        let (modules, local) = address::split_module(&bare);
        let calls = modules.rsplit('.').skip(1).step_by(2).enumerate();
        let calls = calls.map(|(depth, call)| (numbered("module", depth), call));
        let resource = local.rsplit_once('.').map(|(_, name)| ("resource".into(), name));
        self.with(calls.chain(resource)).with_keys(address)
    }

    fn with_keys(self, address: &str) -> Self {
        let keys = Vec::from_iter(address::keys(address).iter().map(Step::to_string));
        self.with(keys.iter().rev().enumerate().map(|(depth, key)| (numbered("key", depth), key.as_str())))
    }

    fn with<'a>(mut self, names: impl Iterator<Item = (Cow<'a, str>, &'a str)>) -> Self {
        for (label, word) in names.filter(|(_, word)| is_usable(word)).take(MAX_NAMES) {
            self.0.extend([&label, "\t", word, "\n"]);
        }
        self
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.split_inclusive(['\n'])
    }

    /// Each label with its word.
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lines().filter_map(|line| line.trim_end_matches('\n').split_once(['\t']))
    }

    /// The text with a placeholder wherever one of these names stands.
    pub fn taken_out_of(&self, text: &str) -> String {
        readings(text, false, &self.spellings([false; 2])).into_iter().next().unwrap_or_else(|| text.to_owned())
    }

    pub fn filled_leaf(&self, leaf: &Leaf) -> Leaf {
        map_leaf(leaf, |text| self.fill(text))
    }

    pub fn restored_leaf(&self, leaf: &Leaf) -> Leaf {
        map_leaf(leaf, |text| self.restore(text))
    }

    pub fn filled_remark(&self, remark: &Remark) -> Remark {
        map_remark(remark, |text| self.fill(text))
    }

    pub fn restored_remark(&self, remark: &Remark) -> Remark {
        map_remark(remark, |text| self.restore(text))
    }

    /// The names that all of `units` share.
    pub fn common<'a>(mut units: impl Iterator<Item = &'a Self>) -> Self {
        let mut common = units.next().cloned().unwrap_or_default();
        for unit in units {
            if common.0.is_empty() {
                break;
            }
            let is_shared = |line: &&str| unit.lines().any(|other| other == *line);
            if !common.lines().all(|line| is_shared(&line)) {
                common.0 = common.lines().filter(is_shared).collect();
            }
        }
        common
    }

    /// The text with these names put back. Other placeholders stay.
    pub fn fill<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.filled(text, "‹‹")
    }

    /// The original text, when these are all the names that were taken out of it.
    pub fn restore<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.filled(text, "‹")
    }

    /// `escaped` is what a `‹‹` becomes.
    fn filled<'t>(&self, text: &'t str, escaped: &str) -> Cow<'t, str> {
        let mut parts = text.split(OPEN);
        let mut out = Cow::Borrowed(parts.next().unwrap_or_default());
        while let Some(part) = parts.next() {
            let out = out.to_mut();
            match part.split_once(CLOSE).and_then(|(label, rest)| Some((self.word(label)?, rest))) {
                Some((word, rest)) => out.extend([&word, rest]),
                None if part.is_empty() => out.extend([escaped, parts.next().unwrap_or_default()]),
                None => out.extend(["‹", part]),
            }
        }
        out
    }

    fn word(&self, label: &str) -> Option<Cow<'_, str>> {
        let spelling = SPELLINGS.iter().find(|(suffix, ..)| label.ends_with(suffix));
        let label = &label[..label.len() - spelling.map_or(0, |(suffix, ..)| suffix.len())];
        let (_, word) = self.pairs().find(|(known, _)| *known == label)?;
        Some(spelling.map_or(word.into(), |(_, from, to)| word.replace(*from, to).into()))
    }

    pub fn fill_entry(&self, entry: &mut Entry) {
        for part in [Part::Address, Part::Rest] {
            each_text(entry, part, &mut |_, text, _| text.contains(OPEN).then(|| self.fill(text).into_owned()));
        }
    }

    /// Each word to look for. `in_use` says which of [`SPELLINGS`] some unit needs.
    fn spellings(&self, in_use: [bool; 2]) -> Vec<Word<'_>> {
        let mut all = Vec::with_capacity(MAX_NAMES);
        all.extend(self.pairs().map(|(label, word)| Word { text: word.into(), label: [label, ""] }));
        let count = all.len();
        for ((suffix, from, to), _) in SPELLINGS.iter().zip(in_use).filter(|(_, used)| *used) {
            for position in 0..count {
                let Word { text, label: [label, _] } = &all[position];
                let text = if text.contains(*from) { text.replace(*from, to).into() } else { text.clone() };
                all.push(Word { text, label: [label, suffix] });
            }
        }
        all
    }
}

/// The text with a placeholder wherever a host's name stands.
pub fn with_host_placeholder(text: &str, host: &str) -> String {
    Names::of_host(host).taken_out_of(text)
}

fn map_leaf(leaf: &Leaf, map: impl Fn(&str) -> Cow<'_, str>) -> Leaf {
    let mut leaf = leaf.clone();
    each_leaf_text(&mut leaf, 0, &mut |_, text, _| text.contains(OPEN).then(|| map(text).into_owned()));
    leaf
}

fn map_remark(remark: &Remark, map: impl Fn(&str) -> Cow<'_, str>) -> Remark {
    let mut remark = remark.clone();
    if let Some(text) = remark.text_mut() {
        *text = map(text).into_owned();
    }
    remark
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(OPEN) && text.replace("‹‹", "").contains(OPEN)
}

/// One unit's change, and its names.
pub struct NamedChange {
    pub names: Names,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Address,
    Rest,
}

/// Calls `visit` with each text of an entry, a hash of where it stands and whether it is JSON. If `visit` returns a
/// text, that replaces it.
fn each_text(entry: &mut Entry, part: Part, visit: &mut dyn FnMut(u64, &str, bool) -> Option<String>) {
    let hash = foldhash::quality::FixedState::default();
    let mut plain = |place, text: &mut String| {
        if let Some(new) = visit(place, text, false) {
            *text = new;
        }
    };
    if part == Part::Address {
        return plain(hash.hash_one(&entry.r#type), &mut entry.address);
    }
    let place = hash.hash_one(&entry.address);
    for text in entry.remarks.iter_mut().filter_map(Remark::text_mut) {
        plain(place, text);
    }
    for leaf in &mut entry.leaves {
        each_leaf_text(leaf, place, visit);
    }
}

/// A leaf may be shared, so it is only written to where a text changes.
fn each_leaf_text(leaf: &mut Leaf, place: u64, visit: &mut dyn FnMut(u64, &str, bool) -> Option<String>) {
    let value_place = foldhash::quality::FixedState::default().hash_one((place, leaf.name()));
    let mut value = |side: u64, json: &Option<Json>| {
        let text = json.as_ref().map(Json::as_json).filter(|text| text.ends_with(['"', ']', '}']))?;
        visit(value_place ^ side, text, true).filter(|new| new != text).map(Json::from_compact)
    };
    if let Some(new) = value(0, &leaf.before) {
        leaf.before = Some(new);
    }
    if let Some(new) = value(1, &leaf.after) {
        leaf.after = Some(new);
    }
    let mut plain = |text: &str| visit(place, text, false).filter(|new| new != text);
    if let Some(new) = plain(&leaf.path) {
        leaf.path = new;
    }
    if let Some(new) = leaf.label.as_deref().and_then(&mut plain) {
        leaf.label = Some(new);
    }
    if let Some(new) = leaf.context.as_deref().and_then(&mut plain) {
        leaf.context = Some(new);
    }
}

/// Puts placeholders into every unit's change.
pub fn take_names_out(units: &mut [NamedChange]) {
    let uses = |from: char| units.iter().any(|unit| unit.names.0.contains(from));
    let in_use = SPELLINGS.map(|(_, from, _)| uses(from));

    let hash = foldhash::quality::FixedState::default();
    // Addresses come first, because they say which other texts are in the same place.
    for part in [Part::Address, Part::Rest] {
        let mut support = HashMap::<u64, u32>::default();
        let mut has_choice = vec![false; units.len()];
        for (unit, has_choice) in units.iter_mut().zip(&mut has_choice) {
            if part == Part::Address && unit.entries.iter().all(|entry| entry.address.is_empty()) {
                continue;
            }
            let words = &unit.names.spellings(in_use);
            let mut count = |place, text: &str, is_json| {
                let readings = readings(text, is_json, words);
                *has_choice |= !readings.is_empty();
                let texts = readings.iter().map(String::as_str).chain(readings.is_empty().then_some(text));
                for text in texts {
                    *support.entry(hash.hash_one((place, text))).or_default() += 1;
                }
                None
            };
            for entry in unit.entries.iter_mut() {
                each_text(entry, part, &mut count);
            }
        }
        for (unit, _) in units.iter_mut().zip(has_choice).filter(|(_, has_choice)| *has_choice) {
            let words = &unit.names.spellings(in_use);
            let mut choose = |place: u64, text: &str, is_json| {
                let support = |reading: &String| support.get(&hash.hash_one((place, reading.as_str()))).copied();
                readings(text, is_json, words).into_iter().min_by_key(|reading| std::cmp::Reverse(support(reading)))
            };
            for entry in unit.entries.iter_mut() {
                each_text(entry, part, &mut choose);
            }
        }
    }
}

impl NamedChange {
    /// An entry with this change's names put back.
    pub fn filled(&self, entry: &Entry) -> Entry {
        let mut entry = entry.clone();
        self.names.fill_entry(&mut entry);
        entry
    }

    /// A name can decide where its entry or leaf sorts, so the order is settled once the names are out.
    pub fn sort(&mut self) {
        self.entries.sort_by(|a, b| (&a.subject, &a.address).cmp(&(&b.subject, &b.address)));
        for entry in self.entries.iter_mut().filter(|entry| entry.leaves.iter().any(|leaf| has_placeholder(&leaf.path)))
        {
            entry.leaves.sort_by(|a, b| a.path.cmp(&b.path));
        }
    }
}

/// The ways to write a text with placeholders, from all of them to none. Empty when it can only stay as it is.
fn readings(text: &str, is_json: bool, words: &[Word<'_>]) -> Vec<String> {
    let places = occurrences(text, is_json, words);
    if places.is_empty() && (text.is_ascii() || !text.contains(OPEN)) {
        return Vec::new();
    }
    let labels = |place: &Range<usize>| -> Vec<[&str; 2]> {
        words.iter().filter(|word| word.text == text[place.clone()]).map(|word| word.label).collect()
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
    // A borrowed word in another spelling is the same word again.
    let distinct = words.iter().filter(|word| word.label[1].is_empty() || matches!(word.text, Cow::Owned(_)));
    for word in distinct.map(|word| &*word.text).filter(|word| text.contains(word)) {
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
