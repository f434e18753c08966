//! Finding the run's secrets in any text. Each spelling of a secret (plain, escaped, base64) is a *needle*.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use foldhash::{HashMap, HashSet};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use terragucci_model::address::key_spans;
use terragucci_model::json::{Splices, push_escaped};
use terragucci_model::schema::{Attribute, MARKER};
use terragucci_model::text::{ends_word, starts_word};
use terragucci_model::{Error, ErrorKind, Result};

use super::hashes::Hashes;
use super::looks::is_plain_name;
use super::prefilter::Prefilter;
use super::rules::Found;
use super::secrets::{Reach, reach};
use super::wrapped::{Phrases, longest_word};
use super::{Rules, Secrets, Value};
use crate::recent::Recent;

/// The Aho-Corasick automaton holds only this many leading bytes of each needle (its anchor), so that its size depends
/// on the number of secrets and not on their length.
const ANCHOR: usize = 12;

/// Where a needle counts as a match. If two secrets give the same needle, the variant listed first wins, since it hides
/// more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// Anywhere, and the whole run of base64 around it is hidden, since the neighbouring characters hold bits of the
    /// secret.
    Base64,
    Anywhere,
    Word,
    /// The needle includes its quotes, and only what is between them is hidden.
    Quoted,
    /// Only in a plan's text, which prints each line of a multi-line secret on its own. The line is too ordinary to
    /// hide elsewhere.
    PlanText,
}

/// Finds every secret of a run, in any spelling, in one pass over a text.
pub struct Scrubber {
    pub(super) rules: Rules,
    pub(super) prefilter: Prefilter,
    anchors: AhoCorasick,
    /// For each anchor, the lengths of the needles that start with it, longest first.
    lengths: Vec<Vec<usize>>,
    needles: HashMap<Box<[u8]>, Fit>,
    /// The length of the shortest needle.
    shortest: usize,
    /// Short secrets and numbers, which are hidden where a whole value equals them.
    values: HashSet<Box<str>>,
    phrases: Phrases,
    hashes: Hashes,
    found: Recent<Vec<Found>>,
    /// Redacted attributes, which depend on nothing but their texts and this scrubber.
    pub(super) attributes: Recent<Attribute, 0>,
    /// The JSON in strings, where it has no secret.
    pub(super) documents: Recent<Option<Arc<Value>>>,
}

impl Scrubber {
    pub(crate) fn new(rules: Rules, secrets: Secrets) -> Result<Self> {
        let mut needles = HashMap::<Box<[u8]>, Fit>::default();
        let mut values = HashSet::default();
        let mut hashes = Hashes::default();
        for text in secrets.texts.iter().chain(&secrets.hashed) {
            hashes.add(text);
        }
        let wrappable = secrets.texts.iter().filter(|secret| reach(secret) == Reach::Anywhere);
        let (phrases, words): (Vec<&str>, Vec<_>) =
            wrappable.filter_map(|secret| Some((&**secret, longest_word(secret)?.as_bytes()))).unzip();
        for secret in &secrets.texts {
            spellings(secret, &mut |needle, fit| {
                needles.entry(needle.as_bytes().into()).and_modify(|known| *known = fit.min(*known)).or_insert(fit);
            });
            if reach(secret) != Reach::Anywhere {
                values.insert(secret.clone());
            }
        }
        let mut by_anchor = HashMap::<&[u8], Vec<usize>>::default();
        for needle in needles.keys() {
            by_anchor.entry(&needle[..needle.len().min(ANCHOR)]).or_default().push(needle.len());
        }
        let (anchors, mut lengths): (Vec<_>, Vec<_>) = by_anchor.into_iter().unzip();
        for lengths in &mut lengths {
            lengths.sort_unstable_by(|a, b| b.cmp(a));
            lengths.dedup();
        }
        let shortest = needles.keys().map(|needle| needle.len()).min().unwrap_or(usize::MAX);
        let too_many = |_| {
            Error::new(ErrorKind::Limit, "the run has too many secrets to scrub")
                .with_hint("report on fewer roots at a time")
        };
        let anchors = AhoCorasick::new(anchors).map_err(too_many)?;
        let phrases = Phrases::new(&phrases).map_err(too_many)?;
        let prefilter = Prefilter::new(rules.has_own(), needles.keys().map(|needle| &**needle).chain(words));
        let mut scrubber = Self {
            rules,
            prefilter,
            anchors,
            lengths,
            needles,
            shortest,
            values,
            phrases,
            hashes,
            found: Recent::default(),
            attributes: Recent::default(),
            documents: Recent::default(),
        };
        for text in &secrets.beside_hashes {
            // Not through the cache, since each hash that is added changes what is found.
            if !scrubber.find_anew(text).is_empty() {
                scrubber.hashes.add(text);
            }
        }
        Ok(scrubber)
    }

    /// A text with its secrets replaced by the marker.
    pub fn scrub<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replaced(text, &self.find(text), MARKER)
    }

    /// As [`Self::scrub`], for a name, in which a short secret is more likely a coincidence than a copy.
    pub fn scrub_name<'t>(&self, name: &'t str) -> Cow<'t, str> {
        replaced(name, &self.find_in_name(name), MARKER)
    }

    /// As [`Self::scrub`], for an address. Its names are written in the code, so a plain word among them is no copy of
    /// a secret, whatever marks that word.
    pub fn scrub_address<'t>(&self, address: &'t str) -> Cow<'t, str> {
        let mut found = Vec::new();
        if !self.prefilter.is_clear(address) {
            self.find_secrets(address, false, &mut found);
            let is_in_key =
                |span: &Range<usize>| key_spans(address).any(|key| key.start < span.end && span.start < key.end);
            found.retain(|found| is_in_key(&found.span) || !is_plain_name(&address[found.span.clone()]));
        }
        self.rules.find_patterns(address, &mut found);
        replaced(address, &merged(found), MARKER)
    }

    /// A document with each of its strings scrubbed, so that it stays JSON.
    pub fn scrub_json(&self, json: &str) -> String {
        fn scrubbed(scrubber: &Scrubber, value: serde_json::Value) -> serde_json::Value {
            use serde_json::Value;
            match value {
                Value::String(text) => scrubber.scrub(&text).into(),
                Value::Array(items) => items.into_iter().map(|item| scrubbed(scrubber, item)).collect(),
                Value::Object(members) => members
                    .into_iter()
                    .map(|(name, member)| (scrubber.scrub_name(&name).into_owned(), scrubbed(scrubber, member)))
                    .collect(),
                other => other,
            }
        }
        format!("{:#}", scrubbed(self, serde_json::from_str(json).unwrap_or_default()))
    }

    pub(super) fn is_secret_number(&self, number: &str) -> bool {
        number.len() >= 6 && self.values.contains(number)
    }

    /// The secrets in a value, in order and without overlaps.
    #[inline]
    pub(super) fn find(&self, text: &str) -> Vec<Found> {
        self.found.get_or(text, || self.find_anew(text))
    }

    #[inline]
    fn find_anew(&self, text: &str) -> Vec<Found> {
        if self.prefilter.is_clear(text) { Vec::new() } else { self.find_all(text, false) }
    }

    pub(super) fn find_in_plan_text(&self, text: &str) -> Vec<Found> {
        self.find_all(text, true)
    }

    /// The secrets in a member name, which holds no URL or document.
    #[inline]
    pub(super) fn find_in_name(&self, name: &str) -> Vec<Found> {
        let mut found = Vec::new();
        self.find_needles(name, false, &mut found);
        self.rules.find_patterns(name, &mut found);
        merged(found)
    }

    fn find_all(&self, text: &str, in_plan_text: bool) -> Vec<Found> {
        if text.len() < 8 && self.values.contains(text) {
            return vec![(0..text.len()).into()];
        }
        let mut found = Vec::new();
        self.find_secrets(text, in_plan_text, &mut found);
        found.extend(self.rules.proposed.find(text).map(Found::from));
        merged(found)
    }

    fn find_secrets(&self, text: &str, in_plan_text: bool, found: &mut Vec<Found>) {
        self.find_needles(text, in_plan_text, found);
        let is_spelled_plainly = !found.is_empty();
        self.rules.find(text, found, 0, &|decoded, is_unescaped| {
            let mut inside = Vec::new();
            self.find_needles(decoded, false, &mut inside);
            // A secret that needs no escapes was already found at its exact place, so the rest of its string can stay.
            let is_exact =
                |hit: &Found| is_unescaped && is_spelled_plainly && !decoded[hit.span.clone()].contains(is_escapable);
            !inside.iter().all(is_exact) || self.rules.proposed.find(decoded).next().is_some()
        });
        self.hashes.find(text, &mut |span| found.push(span.into()));
    }

    #[inline]
    fn find_needles(&self, text: &str, in_plan_text: bool, found: &mut Vec<Found>) {
        if text.len() < self.shortest || !self.prefilter.may_hold_needle(text) {
            return;
        }
        self.phrases.find(text, &mut |span| found.push(span.into()));
        let mut covered = 0;
        for anchor in self.anchors.find_overlapping_iter(text) {
            let start = anchor.start();
            // Inside an earlier match, long needles are not tried again: on repetitive text that would take quadratic
            // time.
            let adds_something = |length: usize| start + length > covered && (start >= covered || length <= 256);
            let lengths = self.lengths[anchor.pattern()].iter().filter(|&&length| adds_something(length));
            let mut spans = lengths.filter_map(|length| {
                let fit = *self.needles.get(text.as_bytes().get(start..start + length)?)?;
                Some((fit.hidden_span(text, start..start + length, in_plan_text)?, fit))
            });
            if let Some((span, fit)) = spans.next() {
                covered = covered.max(span.end);
                found.push(Found { span, name: None, is_encoded: fit == Fit::Base64 });
            }
        }
    }
}

impl Fit {
    /// What to hide for a needle at `span`, if it counts there.
    fn hidden_span(self, text: &str, span: Range<usize>, in_plan_text: bool) -> Option<Range<usize>> {
        let bytes = text.as_bytes();
        match self {
            Fit::Anywhere => Some(span),
            Fit::Word => (starts_word(text, span.start) && ends_word(text, span.end)).then_some(span),
            Fit::Quoted => Some(span.start + 1..span.end - 1),
            Fit::PlanText => in_plan_text.then_some(span),
            Fit::Base64 => {
                let is_digit = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
                let before = bytes[..span.start].iter().rev().take_while(is_digit).count();
                let end = span.end + bytes[span.end..].iter().take_while(is_digit).count();
                let start = span.start - before;
                // Do not swallow the letter of an escape such as `\n`.
                let start = start + usize::from(before > 0 && start > 0 && bytes[start - 1] == b'\\');
                Some(start..end + bytes[end..].iter().take(2).take_while(|&&byte| byte == b'=').count())
            }
        }
    }
}

/// A character that some JSON writer escapes.
fn is_escapable(c: char) -> bool {
    !c.is_ascii_alphanumeric() && !"-_.:, ".contains(c)
}

#[inline]
fn merged(mut found: Vec<Found>) -> Vec<Found> {
    if found.len() > 1 {
        found.sort_by_key(|found| found.span.start);
        found.dedup_by(|later, first| {
            let overlaps = later.span.start < first.span.end;
            if overlaps {
                first.span.end = first.span.end.max(later.span.end);
                first.name = first.name.take().or(later.name.take());
                first.is_encoded &= later.is_encoded;
            }
            overlaps
        });
    }
    found
}

pub(super) fn replaced<'t>(text: &'t str, found: &[Found], marker: &'static str) -> Cow<'t, str> {
    if found.is_empty() {
        return text.into();
    }
    let mut splices = Splices::default();
    for found in found {
        splices.replace(found.span.clone(), marker);
    }
    splices.apply(text).into()
}

/// Every way in which a secret may be written.
fn spellings(secret: &str, add: &mut dyn FnMut(&str, Fit)) {
    let fit = match reach(secret) {
        Reach::Place => return,
        Reach::WholeValue => return add(&format!("\"{secret}\""), Fit::Quoted),
        Reach::Word => Fit::Word,
        Reach::Anywhere => Fit::Anywhere,
    };
    add(secret, fit);
    if secret.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)) {
        for spelling in json_spellings(secret).iter().chain(&url_spellings(secret)).chain(&quoted_spellings(secret)) {
            add(spelling, fit);
        }
    }
    // A secret's base64 depends on its offset modulo 3. For each offset, add the characters that depend only on the
    // secret.
    for shift in (0..3).filter(|_| secret.len() >= 6) {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..shift], secret.as_bytes()].concat());
        let core = &encoded[(shift * 8).div_ceil(6)..(shift + secret.len()) * 8 / 6];
        add(core, Fit::Base64);
        if core.contains(['+', '/']) {
            add(&core.replace('+', "-").replace('/', "_"), Fit::Base64);
        }
    }
    // A copy may be trimmed or indented, so each line counts on its own.
    for line in secret.lines().map(str::trim).filter(|line| line.len() < secret.len()) {
        let is_distinctive = line.len() == secret.trim().len() || (line.len() >= 16 && !line.contains(' '));
        if reach(line) == Reach::Anywhere {
            add(line, if is_distinctive { Fit::Anywhere } else { Fit::PlanText });
        }
    }
}

/// The secret as most JSON writers escape it and as Go does, and each of those escaped again for JSON inside JSON.
fn json_spellings(secret: &str) -> [String; 4] {
    let escaped = |text: &str| {
        let mut out = String::new();
        push_escaped(&mut out, text);
        out
    };
    let plain = escaped(secret);
    let mut go = String::new();
    for c in plain.chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => _ = write!(go, "\\u{:04x}", u32::from(c)),
            _ => go.push(c),
        }
    }
    [escaped(&plain), escaped(&go), plain, go]
}

/// The secret as XML, SQL and a shell quote it, and as JSON that is kept to ASCII.
fn quoted_spellings(secret: &str) -> [String; 6] {
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut ascii = String::new();
    for unit in secret.encode_utf16() {
        _ = match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => ascii.write_char(byte.into()),
            None => write!(ascii, "\\u{unit:04x}"),
        };
    }
    let [sql, shell, escaped_shell] = ["''", r#"'"'"'"#, r"'\''"].map(|quote| secret.replace('\'', quote));
    [xml.replace('"', "&quot;").replace('\'', "&apos;"), xml, sql, shell, escaped_shell, ascii]
}

/// The secret as Go's `QueryEscape` (Terraform's `urlencode`), Python's `quote` and JavaScript's `encodeURIComponent`
/// encode it.
fn url_spellings(secret: &str) -> [String; 5] {
    const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    const SCRIPT: &AsciiSet = &STRICT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
    let encoded = utf8_percent_encode(secret, STRICT);
    let small = encoded.clone().map(|part| if part.starts_with('%') { part.to_lowercase() } else { part.to_owned() });
    let strict = encoded.to_string();
    let script = utf8_percent_encode(secret, SCRIPT).to_string();
    [strict.replace("%20", "+"), strict.replace("%2F", "/"), small.collect(), script, strict]
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;

    use super::*;

    fn scrub(secrets: &[&str], text: &str) -> String {
        let mut all = Secrets::default();
        for secret in secrets {
            all.add(secret);
        }
        Scrubber::new(Rules::new(&Default::default()).unwrap(), all).unwrap().scrub(text).replace(MARKER, "#")
    }

    #[test]
    fn finds_a_secret_in_every_spelling() {
        let secret = "p@ss \"w<rd/é";
        for spelling in [secret, r#"p@ss \"w<rd/é"#, r#"p@ss \"w\u003crd/é"#, "p%40ss+%22w%3Crd%2F%C3%A9"] {
            assert_eq!(scrub(&[secret], &format!("a {spelling} b")), "a # b", "{spelling}");
        }
        for prefix in ["", "u", "u:"] {
            assert_eq!(scrub(&[secret], &format!("Basic {}", STANDARD.encode(format!("{prefix}{secret}")))), "Basic #");
        }
        assert_eq!(scrub(&[secret], r#"{"a":"p@ss \"w<rd\/\u00e9","b":1}"#), r##"{"a":"#","b":1}"##);
    }

    #[test]
    fn finds_a_secret_as_other_languages_quote_it() {
        for spelling in ["Tr0ub&amp;'é", "Tr0ub&''é", r#"Tr0ub&'"'"'é"#, r"Tr0ub&'\u00e9"] {
            assert_eq!(scrub(&["Tr0ub&'é"], &format!("a {spelling} b")), "a # b", "{spelling}");
        }
    }

    #[test]
    fn finds_a_secret_however_it_is_wrapped() {
        let secret = "(correct horse's  battery \"staple\" orbit!";
        let wrapped = [
            "(correct horse's\\\n    \\ battery \\\"staple\\\"\n    orbit!",
            "(correct\r\n  horse''s  battery\r\n  \"staple\" orbit!",
            "(correct horse's\\n  battery \\\\\\\"staple\\\\\\\" orbit!",
            "(correct horse's\n      +   battery \"staple\" orbit!",
        ];
        for spelling in wrapped {
            assert_eq!(scrub(&[secret], &format!("a: {spelling}\nb: 1")), "a: #\nb: 1", "{spelling}");
        }
        assert_eq!(scrub(&[secret], "correct horse\nbattery"), "correct horse\nbattery");
    }

    #[test]
    fn overlapping_secrets_go_together() {
        assert_eq!(scrub(&["abcdefgh12", "gh12345678", "abcdefgh"], "<abcdefgh12345678>"), "<#>");
    }

    #[test]
    fn a_short_secret_leaves_other_text_readable() {
        let secrets = ["1", "true", "a", "admin", "hunter2"];
        assert_eq!(scrub(&secrets, "1 true a admin-role hunter22 x:hunter2"), "1 true a admin-role hunter22 x:#");
        assert_eq!(scrub(&secrets, "admin"), "#");
    }
}
