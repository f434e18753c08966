//! Finding the secrets that no plan marks.

use std::ops::Range;

use regex::Regex;
use wildmatch::WildMatch;

use super::cursor::Cursor;
use super::names::{self, Says, could_be_secret};
use crate::config::RedactConfig;
use crate::error::{Error, Result};
use crate::json::{Index, Kind};

/// How many times over a string may hold JSON that holds a string of JSON.
pub(super) const MAX_EMBEDDING: usize = 3;
const MAX_EMBEDDED_DEPTH: usize = 64;

/// A secret inside a text.
pub(super) struct Found {
    pub span: Range<usize>,
    /// The member name it stands under, when the text is JSON.
    pub name: Option<String>,
}

impl From<Range<usize>> for Found {
    fn from(span: Range<usize>) -> Self {
        Self { span, name: None }
    }
}

/// The built-in rules, and what the config adds to them.
pub(crate) struct Rules {
    patterns: Vec<Regex>,
    names: Vec<WildMatch>,
    allowed: Vec<WildMatch>,
    /// Matches every text in which a built-in rule could find a secret's name.
    telltale: Regex,
}

impl Rules {
    pub fn new(config: &RedactConfig) -> Result<Self> {
        let globs = |names: &[String]| names.iter().map(|name| WildMatch::new(&name.to_ascii_lowercase())).collect();
        let pattern = |(position, pattern): (usize, &String)| {
            Regex::new(pattern).map_err(|error| {
                // The library's message repeats the pattern, which may be the secret itself.
                let cause = error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned();
                Error::new("config", format!("pattern {} of `redact.patterns` cannot be used: {cause}", position + 1))
                    .with_hint("write a regular expression without look-around or backreferences")
            })
        };
        Ok(Self {
            patterns: config.patterns.iter().enumerate().map(pattern).collect::<Result<_>>()?,
            names: globs(&config.names),
            allowed: globs(&config.allow),
            telltale: Regex::new("(?i-u)pass|pwd|secret|token|key|cred|authoriz|connection|wo[\"_0-9]")
                .expect("the pattern is fixed"),
        })
    }

    #[inline]
    pub(super) fn says(&self, name: &str) -> Says {
        let among = |globs: &[WildMatch]| globs.iter().any(|glob| glob.matches(&name.to_ascii_lowercase()));
        match () {
            () if among(&self.allowed) => Says::Reference,
            () if among(&self.names) => Says::Secret,
            () => names::says(name),
        }
    }

    pub(super) fn find_patterns(&self, text: &str, found: &mut Vec<Found>) {
        for pattern in &self.patterns {
            found.extend(pattern.find_iter(text).filter(|hit| !hit.is_empty()).map(|hit| hit.range().into()));
        }
    }

    /// `known` finds the secrets of the run in a decoded string of embedded JSON, whose escapes may hide one.
    pub(super) fn find(&self, text: &str, found: &mut Vec<Found>, embedding: usize, known: &dyn Fn(&str) -> bool) {
        self.find_patterns(text, found);
        let mut has_lines = false;
        for at in memchr::memchr3_iter(b'=', b'@', b'\n', text.as_bytes()) {
            match text.as_bytes()[at] {
                b'=' => found.extend(self.assignment(text, at).map(Found::from)),
                b'@' => found.extend(url_credential(text, at).map(Found::from)),
                _ => has_lines = true,
            }
        }
        if has_lines {
            self.find_in_lines(text, found);
        }
        if text.contains(' ') {
            found.extend(
                text.match_indices(" --").filter_map(|(at, _)| self.option_value(text, at + 3)).map(Found::from),
            );
        }
        let worth_reading = || !self.names.is_empty() || self.telltale.is_match(text) || text.contains('\\');
        if embedding < MAX_EMBEDDING
            && looks_like_json(text)
            && worth_reading()
            && let Some(index) = embedded_json(text)
        {
            self.find_in_json(Cursor::new(index.root(text), None), found, embedding, known);
        }
    }

    fn find_in_json(&self, cursor: Cursor<'_>, found: &mut Vec<Found>, embedding: usize, known: &dyn Fn(&str) -> bool) {
        let Range { start, end } = cursor.node.span();
        let is_string = cursor.node.kind() == Kind::String;
        let span = if is_string { start + 1..end - 1 } else { start..end };
        if cursor.hidden().is_some() {
            found.push(Found { span, name: cursor.name.map(|name| name.text().into_owned()) });
        } else if is_string && cursor.node.raw().contains('\\') {
            // A place in the decoded string is no place in the text, so the whole string goes.
            let (text, mut inside) = (cursor.node.text(), Vec::new());
            self.find(&text, &mut inside, embedding + 1, known);
            if !inside.is_empty() || known(&text) {
                found.push(span.into());
            }
        }
        let children = cursor.items().chain(cursor.members(self).map(|(_, member)| member));
        children.for_each(|child| self.find_in_json(child, found, embedding, known));
    }

    /// `password=…` in a query, a connection string or a script, and `password = "…"` in code.
    fn assignment(&self, text: &str, equals: usize) -> Option<Range<usize>> {
        let (before, after) = (&text[..equals], &text[equals + 1..]);
        let name = last_name(before.trim_end_matches(' '));
        let is_signature = matches!(name, "sig" | "Signature" | "X-Amz-Signature" | "X-Goog-Signature");
        if name.is_empty() || !(is_signature || self.says(name) == Says::Secret) {
            return None;
        }
        let spaced = after.trim_start_matches(' ');
        let value = match ["\"", "'", "\\\""].iter().find_map(|quote| Some((spaced.strip_prefix(quote)?, *quote))) {
            Some((rest, quote)) => rest.split('\n').next()?.split_once(quote)?.0,
            None if before.ends_with(' ') => return None,
            None => after.split(|c: char| c.is_whitespace() || "&;\"'\\".contains(c)).next()?,
        };
        secret_span(text, value)
    }

    /// `--password …` on a command line.
    fn option_value(&self, text: &str, name_start: usize) -> Option<Range<usize>> {
        let mut words = text[name_start..].splitn(3, ' ');
        let (name, value) = (words.next()?, words.next()?.lines().next()?.trim_matches(['"', '\'', ']']));
        let is_secret = last_name(name) == name && self.says(name) == Says::Secret && !value.starts_with('-');
        is_secret.then(|| secret_span(text, value))?
    }

    /// `password: …` in YAML, and the body of a private key.
    fn find_in_lines(&self, text: &str, found: &mut Vec<Found>) {
        let mut in_key = false;
        for line in text.lines().map(|line| line.trim_start_matches([' ', '\t', '-', '+', '~']).trim_end()) {
            if line.contains("PRIVATE KEY") && line.ends_with("-----") {
                in_key = line.contains("BEGIN ");
            } else if in_key && !line.contains(' ') {
                found.extend(secret_span(text, line).map(Found::from));
            } else if let Some((name, value)) = line.split_once(": ")
                && last_name(name.trim_matches('"')) == name.trim_matches('"')
                && self.says(name) == Says::Secret
            {
                let value = value.trim_start().trim_end_matches(',').trim_matches(['"', '\'']);
                found.extend(secret_span(text, value).filter(|_| !value.starts_with(['|', '>'])).map(Found::from));
            }
        }
    }
}

fn last_name(text: &str) -> &str {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    &text[text.len() - text.bytes().rev().take(80).take_while(is_name).count()..]
}

/// Where `value`, a slice of `text`, stands in it, unless it is a variable or a placeholder.
fn secret_span(text: &str, value: &str) -> Option<Range<usize>> {
    let is_variable = value.strip_prefix('$').is_some_and(|name| last_name(name) == name);
    let start = value.as_ptr().addr() - text.as_ptr().addr();
    (could_be_secret(value) && !is_variable && !value.starts_with(['=', '(', '{', '[']))
        .then(|| start..start + value.len())
}

/// The password in `scheme://user:password@host`, or a token that stands in for the user.
fn url_credential(text: &str, at: usize) -> Option<Range<usize>> {
    let in_user = |byte: &u8| !byte.is_ascii_whitespace() && !b"/\"'".contains(byte);
    let start = at - text.as_bytes()[..at].iter().rev().take(2048).take_while(|byte| in_user(byte)).count();
    let scheme = text.get(..start)?.strip_suffix("://")?;
    let user = &text[start..at];
    match user.split_once(':') {
        Some((_, password)) => secret_span(text, password),
        None => (user.len() >= 16 && (scheme.ends_with("http") || scheme.ends_with("https"))).then_some(start..at),
    }
}

fn looks_like_json(text: &str) -> bool {
    matches!(text.trim_ascii().as_bytes(), [b'{', .., b'}'] | [b'[', .., b']'])
}

/// The index of a string that holds a JSON object or array.
pub(super) fn embedded_json(text: &str) -> Option<Index> {
    looks_like_json(text).then(|| Index::with_depth(text, MAX_EMBEDDED_DEPTH).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        let mut found = Vec::new();
        Rules::new(&RedactConfig::default()).unwrap().find(text, &mut found, 0, &|_| false);
        found.into_iter().map(|found| &text[found.span]).collect()
    }

    #[test]
    fn finds_credentials_inside_text() {
        assert_eq!(found("postgres://app:pw@db/app?sslmode=require"), ["pw"]);
        assert_eq!(found("git::https://ghp_0123456789abcdef@example.com/m.git"), ["ghp_0123456789abcdef"]);
        assert_eq!(found("login --user app --password 'pw' --token --quiet"), ["pw"]);
        assert_eq!(found("Server=db;Password=a,b;Timeout=3"), ["a,b"]);
        assert_eq!(found("https://example.com/blob?sv=1&sig=abc%3D"), ["abc%3D"]);
        assert_eq!(found("export API_TOKEN='a b'\nuser: app\ndb:\n  password: \"x y\"\n"), ["a b", "x y"]);
        assert_eq!(found(r#"[{"name":"DB_PASSWORD","value":"pw"},{"name":"HOST","value":"db"}]"#), ["pw"]);
        assert_eq!(found("-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----\nrest"), ["MIIE"]);
    }

    #[test]
    fn leaves_references_alone() {
        let texts = [
            "git@example.com:a/b.git ssh://git@example.com a@example.com",
            "TOKEN=$(cat file)\nPASSWORD=$OTHER\nsecret_name=db\npassword: ${var}\n",
            r#"{"secret_arn":"a","secrets":[{"name":"DB","valueFrom":"x"}],"token":"arn:aws:ssm:x"}"#,
            "password = (sensitive value)",
        ];
        texts.iter().for_each(|text| assert_eq!(found(text), [""; 0], "{text}"));
    }
}
