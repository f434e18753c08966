//! The set of a run's secrets, and how widely each one is scrubbed.

use foldhash::HashSet;
use terragucci_model::json::{Index, Kind, MAX_DEPTH, Node};

use super::decoded::yaml_mapping;
use super::encoded::{self, decode_secret};
use super::looks::{is_opaque, is_plain_name, is_public};
use super::names::{self, NameKind, describes};
use super::rules::{MAX_EMBEDDING, Rules, embedded_json};

/// Where copies of a secret are hidden. The shorter or more common its text, the likelier that a match is a
/// coincidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// `1`, `true`, `a`: only the marked place and its mirrors are hidden.
    Place,
    /// `admin`, `8080`: any value that equals it.
    WholeValue,
    /// `hunter2`, `123456789`: wherever it stands as a word.
    Word,
    Anywhere,
}

pub(super) fn reach(secret: &str) -> Reach {
    const COMMONPLACE: [&str; 21] = [
        "true",
        "false",
        "null",
        "none",
        "default",
        "enabled",
        "disabled",
        "required",
        "optional",
        "password",
        "secret",
        "sensitive",
        "redacted",
        "terraform",
        "production",
        "staging",
        "development",
        "localhost",
        "127.0.0.1",
        "0.0.0.0/0",
        "::/0",
    ];
    let length = secret.chars().take(8).count();
    let is_number = secret.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b'-');
    let is_word = secret.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    match length {
        _ if secret.trim().len() < 4 || COMMONPLACE.iter().any(|word| word.eq_ignore_ascii_case(secret)) => {
            Reach::Place
        }
        ..6 if is_number => Reach::WholeValue,
        _ if is_number => Reach::Word,
        ..8 if is_word => Reach::WholeValue,
        ..8 => Reach::Word,
        _ => Reach::Anywhere,
    }
}

/// Whether an unmarked value is distinctive enough to scrub from the whole run. `password = "postgres"` is hidden in
/// place, but must not hide `engine = "postgres"` too.
pub(super) fn is_distinctive(guess: &str) -> bool {
    guess.len() > 16
        || (guess.len() >= 6 && !guess.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte)))
}

/// The secrets of a run, in clear text. Only a [`Scrubber`](super::Scrubber) can read them.
#[derive(Default)]
pub(crate) struct Secrets {
    pub(super) texts: HashSet<Box<str>>,
    /// Values whose copies stay, and whose hashes are hidden: plain passwords, and texts with a secret inside.
    pub(super) hashed: HashSet<Box<str>>,
    /// The texts that stand beside a hash, which is hidden if they turn out to hold a copy of a secret.
    pub(super) beside_hashes: HashSet<Box<str>>,
    /// The outputs of other states that may be sensitive there.
    doubtful: HashSet<Box<str>>,
    /// The outputs that their own root does not mark.
    public_outputs: HashSet<Box<str>>,
}

/// Where a value stands inside a marked one.
#[derive(Clone, Copy)]
struct Within<'a> {
    /// The nearest member name above it.
    name: Option<&'a str>,
    /// How many strings were parsed or decoded to reach it.
    depth: usize,
    /// The marked value has a member with a secret's name, which explains its mark.
    has_named_secret: bool,
}

impl Within<'_> {
    fn whole(value: Node<'_>, depth: usize) -> Self {
        Self { name: None, depth, has_named_secret: has_named_secret(value) }
    }
}

fn has_named_secret(value: Node<'_>) -> bool {
    let is_secret = |(name, member): (Node<'_>, Node<'_>)| {
        member.as_str().is_some_and(|text| names::kind_of(&name.text()).hides(&text)) || has_named_secret(member)
    };
    value.members().any(is_secret) || value.items().any(has_named_secret)
}

impl Secrets {
    pub fn merge(&mut self, other: Self) {
        self.texts.extend(other.texts);
        self.hashed.extend(other.hashed);
        self.beside_hashes.extend(other.beside_hashes);
        self.doubtful.extend(other.doubtful);
        self.public_outputs.extend(other.public_outputs);
    }

    /// Once every input is scanned: decides on the outputs of other states, adds the credentials inside secrets such as
    /// a URL, and takes out the values in `public`, which are marked somewhere but are no secrets.
    pub fn settle(&mut self, public: &[String], rules: &Rules) {
        for output in std::mem::take(&mut self.doubtful) {
            if !self.public_outputs.contains(&output) {
                self.add(&output);
            }
        }
        let mut inner = Self::default();
        for text in &self.texts {
            inner.guess_in(text, rules);
        }
        self.texts.extend(inner.texts);
        for value in public {
            self.texts.remove(value.as_str());
        }
    }

    pub fn holds(&self, secret: &str) -> bool {
        self.texts.contains(secret)
    }

    pub fn add(&mut self, secret: &str) {
        self.add_text(secret, 0);
    }

    /// Adds a value that a rule found but no plan marks. Its copies are hidden only if it is distinctive.
    pub(super) fn guess(&mut self, text: &str) {
        if is_distinctive(text) {
            self.add(text);
        } else if reach(text) != Reach::Place {
            self.hashed.insert(text.into());
        }
    }

    /// Adds the secrets that the rules find inside a text. Returns whether the text may have anything to hide, other
    /// than a plain copy of a secret.
    pub(super) fn guess_in(&mut self, text: &str, rules: &Rules) -> bool {
        let (found, is_open) = rules.find_alone(text);
        if !found.is_empty() {
            self.hashed.insert(text.into());
        }
        for found in found {
            let secret = &text[found.span.clone()];
            if found.is_encoded {
                if let Some(inner) = encoded::decode(secret).as_ref().and_then(encoded::Decoded::text) {
                    self.guess_in(inner, rules);
                }
                continue;
            }
            self.guess(secret);
            // Also add the secret without its URL and JSON escapes, since a copy elsewhere may have neither.
            self.guess(&percent_encoding::percent_decode_str(secret).decode_utf8_lossy());
            if found.name.is_some() && text[..found.span.start].ends_with('"') {
                let literal = &text[found.span.start - 1..];
                if let Ok(index) = Index::leading(literal, MAX_DEPTH, 1) {
                    self.guess(&index.root(literal).text());
                }
            }
        }
        is_open
    }

    /// Adds a value from outside the plans, such as an environment variable's, if its name is that of a secret.
    /// Credentials inside it, as in a URL, are added in any case.
    pub fn add_if_named(&mut self, name: &str, value: &str, rules: &Rules) {
        self.guess_in(value, rules);
        let naming = rules.kind_of(name);
        if naming != NameKind::Proposed && naming.hides(value) {
            self.guess(value);
        }
    }

    /// Adds a secret, and the secrets among the parts of the JSON, YAML or base64 that it holds.
    fn add_text(&mut self, secret: &str, depth: usize) {
        if reach(secret) == Reach::Place || !self.texts.insert(secret.into()) || depth >= MAX_EMBEDDING {
            return;
        }
        if let Some(index) = embedded_json(secret) {
            self.add_parts(index.root(secret), Within::whole(index.root(secret), depth + 1));
        } else if let Some((json, index)) = secret.contains(": ").then(|| yaml_mapping(secret)).flatten() {
            self.add_parts(index.root(&json), Within::whole(index.root(&json), depth + 1));
        } else if let Some(inner) = decode_secret(secret).filter(|inner| is_distinctive(inner)) {
            self.add_text(&inner, depth + 1);
        }
    }

    /// Adds the strings, long numbers and distinctive keys inside a marked value.
    pub(super) fn add_value(&mut self, value: Node<'_>) {
        self.add_parts(value, Within::whole(value, 0));
    }

    fn add_parts(&mut self, value: Node<'_>, within: Within<'_>) {
        match value.kind() {
            Kind::String if !is_harmless_member(&value.text(), within) => self.add_text(&value.text(), within.depth),
            Kind::Number if value.raw().len() >= 6 && !within.name.is_some_and(describes) => {
                self.add_text(value.raw(), within.depth);
            }
            _ => {}
        }
        for item in value.items() {
            self.add_parts(item, within);
        }
        for (key, member) in value.members() {
            let key = key.text();
            if key.len() >= 8 && !is_field_name(&key) && !(within.depth > 0 && is_plain_name(&key)) {
                self.add_text(&key, within.depth);
            }
            self.add_parts(member, Within { name: Some(&key), ..within });
        }
    }

    /// Adds an output that a root read from another state. The plan does not say whether it is sensitive there.
    /// `is_public` tells the values that are known to be harmless in some other way.
    pub(super) fn doubt(&mut self, name: &str, output: Node<'_>, is_public: &dyn Fn(&str) -> bool) {
        each_doubtful(name, output, &mut |text| self.doubtful.extend((!is_public(text)).then(|| text.into())));
    }

    /// Records an output that its own root does not mark.
    pub fn mark_public(&mut self, output: Node<'_>) {
        each_doubtful("", output, &mut |text| _ = self.public_outputs.insert(text.into()));
    }
}

/// Whether a string inside a marked value only describes the secret beside it, as `engine = "postgres"` does.
fn is_harmless_member(text: &str, within: Within<'_>) -> bool {
    let Some(name) = within.name else { return false };
    // A whole file is marked for the one secret in it, while each value of a marked map may be a secret.
    let is_short_word = within.depth > 0 && text.len() <= 16 && !text.contains(char::is_numeric);
    let is_like_a_size = within.has_named_secret && text.len() <= 24 && text.contains(['.', '-', '_', '/']);
    let is_setting = describes(name) || is_short_word || is_like_a_size;
    !names::kind_of(name).hides(text) && (is_public(text) || (is_setting && is_plain_name(text)))
}

/// Calls `found` with each part of an output that neither its name nor its form shows to be harmless.
fn each_doubtful(name: &str, value: Node<'_>, found: &mut dyn FnMut(&str)) {
    let text = value.as_str().or_else(|| (value.kind() == Kind::Number).then(|| value.raw().into()));
    let is_hosted_zone = |text: &str| {
        name.contains("zone")
            && text.starts_with('Z')
            && text.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit())
    };
    let text = text.filter(|text| !is_hosted_zone(text));
    // A value that looks generated counts whatever it is called.
    let is_described = |text: &str| {
        describes(name) && !text.contains("://") && (!is_opaque(text) || text.bytes().all(|it| it.is_ascii_digit()))
    };
    if let Some(text) = text.filter(|text| !is_public(text) && !is_described(text)) {
        found(&text);
    }
    for item in value.items() {
        each_doubtful(name, item, found);
    }
    for (key, member) in value.members() {
        let key = key.text();
        // In `bucket_names = { logs = … }` the outer name says what the values are.
        let name = if describes(name) && names::kind_of(&key) == NameKind::Nothing && name.ends_with('s') {
            name
        } else {
            &key
        };
        each_doubtful(name, member, found);
    }
}

/// Whether a key looks like a field name, such as `username` or `ipv6_address`. Other values have the same fields, so
/// such a key is hidden only inside the marked value.
fn is_field_name(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && key.bytes().filter(u8::is_ascii_digit).count() <= 3
}
