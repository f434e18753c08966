//! Taking a unit's own names out of its change, so that alike changes become equal.
//!
//! A name is replaced only where that makes the text agree with more of the other units. So a root called `task`
//! keeps the word in `aws_iam_role.task`, which all its peers have too, and loses it in `acme-task-jobs`. Whatever
//! is chosen, putting the names back gives the original text exactly.

mod readings;
mod voting;

use std::borrow::Cow;
use std::sync::Arc;

use terragucci_model::address;
use terragucci_model::glob::split_variant;
use terragucci_model::schema::{Entry, InputFormat, Leaf, Remark, Shared, Step};

use self::readings::{Word, readings};
use self::voting::Texts;

pub(crate) use self::voting::{Address, take_names_out};

const OPEN: char = '‹';
const CLOSE: char = '›';
/// The spellings of a name besides its own: the suffix of the placeholder, and which character stands for which.
const SPELLINGS: [(&str, char, &str); 2] = [(":_", '-', "_"), (":-", '_', "-")];
/// The most names that are taken from one path or address.
const MAX_NAMES: usize = 16;

#[derive(Debug, Clone, PartialEq)]
struct Name {
    /// What its placeholder says.
    label: Cow<'static, str>,
    word: String,
    /// The word in each of [`SPELLINGS`], where that is another word.
    respelled: [Option<String>; 2],
}

/// The words that name one place. Those of its root and those of its address are each shared with other places.
#[derive(Debug, Clone, Default)]
pub struct Names {
    of_root: Arc<[Name]>,
    of_address: Arc<[Name]>,
}

fn usable<'a>(names: impl Iterator<Item = (Cow<'static, str>, &'a str)>) -> impl Iterator<Item = Name> {
    names.filter(|(_, word)| is_usable(word)).take(MAX_NAMES).map(|(label, word)| Name {
        label,
        word: word.into(),
        respelled: SPELLINGS.map(|(_, from, to)| word.contains(from).then(|| word.replace(from, to))),
    })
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
        Self { of_root: usable(segments.chain(parts)).collect(), ..Self::default() }
    }

    /// A host's full name, `host`, and its first label, `name`.
    fn of_host(host: &str) -> Self {
        let label = host.split_once('.').map(|(label, _)| ("name".into(), label));
        Self { of_root: usable(std::iter::once(("host".into(), host)).chain(label)).collect(), ..Self::default() }
    }

    pub fn of(path: &str, format: InputFormat) -> Self {
        match format {
            InputFormat::Terraform => Self::of_root(path),
            InputFormat::Puppet => Self::of_host(path),
        }
    }

    /// `module` is the innermost call, `module2` the one around it, `resource` the resource's name, `key` the last
    /// instance key, and `key2` the one before.
    pub(crate) fn of_address(address: &str, format: InputFormat) -> Self {
        if !format.has_plans() {
            return Self::default();
        }
        let bare = address::without_keys(address);
        let (modules, local) = address::split_module(&bare);
        let calls = modules.rsplit('.').skip(1).step_by(2).enumerate();
        let calls = calls.map(|(depth, call)| (numbered("module", depth), call));
        let resource = local.rsplit_once('.').map(|(_, name)| ("resource".into(), name));
        let keys = Vec::from_iter(address::keys(address).iter().map(Step::to_string));
        let keys = keys.iter().rev().enumerate().map(|(depth, key)| (numbered("key", depth), key.as_str()));
        Self { of_address: usable(calls.chain(resource)).chain(usable(keys)).collect(), ..Self::default() }
    }

    pub fn of_place(root: &str, address: &str, format: InputFormat) -> Self {
        Self::of(root, format).with(&Self::of_address(address, format))
    }

    /// A root's names with those of an address in it.
    pub(crate) fn with(&self, address: &Self) -> Self {
        Self { of_root: self.of_root.clone(), of_address: address.of_address.clone() }
    }

    fn all(&self) -> impl Iterator<Item = &Name> {
        self.of_root.iter().chain(self.of_address.iter())
    }

    /// The text with a placeholder wherever one of these names stands.
    pub fn taken_out_of(&self, text: &str) -> String {
        readings(text, false, &self.words_in(text, [false; 2])).into_iter().next().unwrap_or_else(|| text.to_owned())
    }

    pub fn filled_leaf(&self, leaf: &Leaf) -> Leaf {
        mapped(leaf, |text| self.fill(text))
    }

    pub fn restored_leaf(&self, leaf: &Leaf) -> Leaf {
        mapped(leaf, |text| self.restore(text))
    }

    pub fn filled_remark(&self, remark: &Remark) -> Remark {
        mapped(remark, |text| self.fill(text))
    }

    pub fn restored_remark(&self, remark: &Remark) -> Remark {
        mapped(remark, |text| self.restore(text))
    }

    pub(crate) fn filled_entry(&self, entry: &Shared<Entry>) -> Entry {
        Entry { address: self.fill(&entry.address).into(), ..mapped(entry, |text| self.fill(text)).into_inner() }
    }

    /// The names that all of `places` share.
    pub fn common<'a>(mut places: impl Iterator<Item = &'a Self>) -> Self {
        let keep_shared = |common: &mut Arc<[Name]>, other: &Arc<[Name]>| {
            if !Arc::ptr_eq(common, other) && !common.iter().all(|name| other.contains(name)) {
                *common = common.iter().filter(|name| other.contains(name)).cloned().collect();
            }
        };
        let mut common = places.next().cloned().unwrap_or_default();
        for place in places {
            keep_shared(&mut common.of_root, &place.of_root);
            keep_shared(&mut common.of_address, &place.of_address);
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
                Some((word, rest)) => out.extend([word, rest]),
                None if part.is_empty() => out.extend([escaped, parts.next().unwrap_or_default()]),
                None => out.extend(["‹", part]),
            }
        }
        out
    }

    fn word(&self, label: &str) -> Option<&str> {
        let spelling = SPELLINGS.iter().position(|(suffix, ..)| label.ends_with(suffix));
        let label = &label[..label.len() - spelling.map_or(0, |at| SPELLINGS[at].0.len())];
        let name = self.all().find(|name| name.label == label)?;
        Some(spelling.and_then(|at| name.respelled[at].as_ref()).unwrap_or(&name.word))
    }

    /// Each word that is somewhere in `text`. `in_use` says which of [`SPELLINGS`] some place needs.
    fn words_in(&self, text: &str, in_use: [bool; 2]) -> Vec<Word<'_>> {
        let own = self.all().filter(|name| text.contains(&name.word));
        let mut words = Vec::from_iter(own.map(|name| Word { text: &name.word, label: [&name.label, ""] }));
        let has_own = !words.is_empty();
        for (at, (suffix, ..)) in SPELLINGS.iter().enumerate().filter(|(at, _)| in_use[*at]) {
            for name in self.all() {
                let word = name.respelled[at].as_ref().or(has_own.then_some(&name.word));
                let word = word.filter(|word| text.contains(*word));
                words.extend(word.map(|word| Word { text: word, label: [&name.label, suffix] }));
            }
        }
        words
    }
}

/// The text with a placeholder wherever a host's name stands.
pub fn with_host_placeholder(text: &str, host: &str) -> String {
    Names::of_host(host).taken_out_of(text)
}

fn mapped<T: Texts>(value: &T, map: impl Fn(&str) -> Cow<'_, str>) -> T {
    let mut value = value.clone();
    value.each_text(0, &mut |_, text, _| text.contains(OPEN).then(|| map(text).into_owned()));
    value
}

/// The text with each placeholder's label given to `rename`, which may return another for it.
pub fn with_labels<'t>(text: &'t str, rename: &mut dyn FnMut(&str) -> Option<String>) -> Cow<'t, str> {
    let mut parts = text.split(OPEN);
    let mut out = Cow::Borrowed(parts.next().unwrap_or_default());
    while let Some(part) = parts.next() {
        let end = part.find([CLOSE, ':']).filter(|_| part.contains(CLOSE));
        match end.and_then(|end| Some((rename(&part[..end])?, &part[end..]))) {
            Some((label, rest)) => out.to_mut().extend(["‹", &label, rest]),
            None if part.is_empty() => out.to_mut().extend(["‹‹", parts.next().unwrap_or_default()]),
            None => out.to_mut().extend(["‹", part]),
        }
    }
    out
}

/// The same for all texts of a leaf.
pub fn leaf_with_labels(leaf: &Leaf, rename: &dyn Fn(&str) -> Option<String>) -> Leaf {
    mapped(leaf, |text| with_labels(text, &mut |label| rename(label)))
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(OPEN) && text.replace("‹‹", "").contains(OPEN)
}
