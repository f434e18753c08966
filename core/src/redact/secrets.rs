//! The set of a run's secrets, and how widely each one is scrubbed.

use foldhash::HashSet;
use terragucci_model::json::{Kind, Node};

use super::names::Says;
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
pub(crate) struct Secrets(pub(super) HashSet<Box<str>>);

impl Secrets {
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Takes out a value that is marked somewhere but is no secret, so that its copies stay readable.
    pub fn exempt(&mut self, value: &str) {
        self.0.remove(value);
    }

    pub fn holds(&self, secret: &str) -> bool {
        self.0.contains(secret)
    }

    pub fn add(&mut self, secret: &str) {
        self.add_text(secret, 0);
    }

    /// Adds a value from outside the plans, such as an environment variable's, if its name is that of a secret.
    /// Credentials inside it, as in a URL, are added in any case.
    pub fn add_if_named(&mut self, name: &str, value: &str, rules: &Rules) {
        let mut found = Vec::new();
        rules.find(value, &mut found, 0, &|_| false);
        let mut guesses: Vec<_> = found.into_iter().map(|found| &value[found.span]).collect();
        if rules.says(name) == Says::Secret {
            guesses.push(value);
        }
        for guess in guesses.into_iter().filter(|guess| is_distinctive(guess)) {
            self.add(guess);
        }
    }

    fn add_text(&mut self, secret: &str, embedding: usize) {
        if reach(secret) == Reach::Place || self.0.contains(secret) {
            return;
        }
        self.0.insert(secret.into());
        if let Some(index) = embedded_json(secret).filter(|_| embedding < MAX_EMBEDDING) {
            self.add_parts(index.root(secret), embedding + 1);
        }
    }

    /// Adds the strings, long numbers and distinctive keys inside a marked value.
    pub(super) fn add_value(&mut self, value: Node<'_>) {
        self.add_parts(value, 0);
    }

    fn add_parts(&mut self, value: Node<'_>, embedding: usize) {
        match value.kind() {
            Kind::String => self.add_text(&value.text(), embedding),
            Kind::Number if value.raw().len() >= 6 => self.add_text(value.raw(), embedding),
            _ => {}
        }
        for item in value.items() {
            self.add_parts(item, embedding);
        }
        for (key, member) in value.members() {
            let key = key.text();
            if key.len() >= 8 && !is_field_name(&key) {
                self.add_text(&key, embedding);
            }
            self.add_parts(member, embedding);
        }
    }
}

/// Whether a key looks like a field name, such as `username` or `ipv6_address`. Other values have the same fields, so
/// such a key is hidden only inside the marked value.
fn is_field_name(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && key.bytes().filter(u8::is_ascii_digit).count() <= 3
}
