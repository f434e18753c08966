//! Credentials inside a text: in URLs, assignments, command lines and YAML.

use std::ops::Range;

use super::Rules;
use super::names::{Says, could_be_secret};

/// Calls `found` with the place of each credential, in no particular order.
pub(super) fn find(rules: &Rules, text: &str, found: &mut dyn FnMut(Range<usize>)) {
    let is_secret = |name: &str| !name.is_empty() && rules.says(name) == Says::Secret;
    let mut hide = |value: Option<&str>| {
        if let Some(span) = value.and_then(|value| secret_span(text, value)) {
            found(span);
        }
    };
    let mut has_lines = false;
    let mut bare_end = 0;
    let has_urls = ["://", "@tcp(", "@unix("].iter().any(|part| text.contains(part));
    for at in memchr::memchr3_iter(b'=', b'@', b'\n', text.as_bytes()) {
        match text.as_bytes()[at] {
            b'=' => hide(assigned(text, at, &is_secret, &mut bare_end)),
            b'@' if has_urls => hide(in_url(text, at)),
            byte => has_lines |= byte == b'\n',
        }
    }
    for at in memchr::memchr2_iter(b':', b'-', text.as_bytes()).filter(|at| *at > 0) {
        match &text.as_bytes()[at - 1..] {
            [b' ', b'-', b'-', ..] => hide(option_value(&text[at + 2..], &is_secret)),
            [b'"' | b'\'', b':', ..] if is_secret(last_name(&text[..at - 1])) => hide(in_quotes(&text[at + 1..])),
            _ => {}
        }
    }
    if has_lines {
        in_lines(text, &is_secret, &mut hide);
    }
}

type IsSecret<'a> = &'a dyn Fn(&str) -> bool;

const MAX_NAME: usize = 80;

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn last_name(text: &str) -> &str {
    &text[text.len() - text.bytes().rev().take(MAX_NAME).take_while(is_in_name).count()..]
}

/// The range of `value`, a slice of `text`, in `text`. `None` if it is a shell variable or a placeholder, and so no
/// secret.
fn secret_span(text: &str, value: &str) -> Option<Range<usize>> {
    let is_variable = value.strip_prefix('$').is_some_and(|name| last_name(name) == name);
    if is_variable || is_placeholder(value) {
        return None;
    }
    let start = value.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + value.len())
}

fn is_placeholder(value: &str) -> bool {
    !could_be_secret(value) || value.starts_with(['=', '(', '{', '['])
}

/// The contents of the quoted string that `text` starts with, if it closes on the same line.
fn in_quotes(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(' ');
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| text.starts_with(quote))?;
    let rest = &text[quote.len()..];
    let (end, _) = rest
        .match_indices(quote)
        .find(|(at, _)| quote.len() > 1 || !rest[..*at].ends_with('\\') || rest[..*at].ends_with("\\\\"))?;
    Some(&rest[..end]).filter(|value| !value.contains('\n'))
}

/// `password=…` in a query, a connection string or a script, and `password = "…"` or `'password' => '…'` in code.
/// `bare_end` is where the last value without quotes ended.
fn assigned<'t>(text: &'t str, equals: usize, is_secret: IsSecret<'_>, bare_end: &mut usize) -> Option<&'t str> {
    let (before, after) = (&text[..equals], &text[equals + 1..]);
    let name = last_name(before.trim_end_matches([' ', '\'']));
    if !is_secret(name) && !matches!(name, "sig" | "Signature" | "X-Amz-Signature" | "X-Goog-Signature") {
        return None;
    }
    let bare = || {
        // In `token=a,token=b,…` every value runs to the same end. Only those within 256 bytes of that end are scanned
        // again, or the time would be quadratic.
        let rest =
            Some(after).filter(|_| equals + 256 >= *bare_end && !before.ends_with(' ') && !is_placeholder(after))?;
        let value = rest.split(|c: char| c.is_whitespace() || "&;\"'\\".contains(c)).next()?;
        *bare_end = equals + 1 + value.len();
        Some(value)
    };
    in_quotes(after.strip_prefix('>').unwrap_or(after)).or_else(bare)
}

/// `--password …` on a command line. `text` starts after the dashes.
fn option_value<'t>(text: &'t str, is_secret: IsSecret<'_>) -> Option<&'t str> {
    let end = text.bytes().take(MAX_NAME).position(|byte| byte == b' ')?;
    let (name, rest) = (&text[..end], &text[end + 1..]);
    if last_name(name) != name || !is_secret(name) {
        return None;
    }
    let bare = || Some(rest.split(char::is_whitespace).next()?.trim_end_matches(['"', '\'', ']']));
    in_quotes(rest).or_else(bare).filter(|value| !value.starts_with('-'))
}

/// The password in `scheme://user:password@host` or `user:password@tcp(host)`, or a token in place of the user.
fn in_url(text: &str, at: usize) -> Option<&str> {
    let in_word = |byte: &u8| !byte.is_ascii_whitespace() && !b"\"'".contains(byte);
    let word =
        text.get(at - text.as_bytes()[..at].iter().rev().take(2048).take_while(|byte| in_word(byte)).count()..at)?;
    let is_dsn = text[at..].starts_with("@tcp(") || text[at..].starts_with("@unix(");
    let (scheme, user) = word.rsplit_once("://").or(is_dsn.then_some(("", word)))?;
    match user.split_once(':') {
        // This is `host:port/…`, so the `@` is in the path or the query and there is no password.
        Some((_, rest)) if rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['/', '?', '#']) => None,
        Some((name, password)) => (!name.contains(['/', '?'])).then_some(password),
        None => {
            let is_token = user.len() >= 16 || (user.len() >= 8 && !user.bytes().all(|byte| byte.is_ascii_lowercase()));
            (is_token && !user.contains(['/', '?']) && (scheme.ends_with("http") || scheme.ends_with("https")))
                .then_some(user)
        }
    }
}

fn yaml_member(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.split_at(line.bytes().take(MAX_NAME).take_while(is_in_name).count());
    Some((name, rest.strip_prefix(": ")?))
}

/// Finds secrets that need whole lines: YAML's `password: …`, its block scalars and its `name`/`value` pairs, and the
/// body of a PEM private key.
fn in_lines<'t>(text: &'t str, is_secret: IsSecret<'_>, hide: &mut dyn FnMut(Option<&'t str>)) {
    let mut in_key = false;
    let mut after_secret_name = false;
    let mut block_column = None;
    for whole in text.lines() {
        // A plan's text puts a sign before a changed line.
        let line = whole.trim_start_matches([' ', '\t', '-', '+', '~']);
        let column = whole.len() - line.len();
        let line = line.trim_end();
        block_column = block_column.filter(|block| column > *block || line.is_empty());
        if line.ends_with("-----") && line.contains("PRIVATE KEY") {
            in_key = line.contains("BEGIN ");
        } else if block_column.is_some() || (in_key && !line.contains(' ')) {
            hide(Some(line));
        } else if let Some((name, value)) = yaml_member(line) {
            let value = in_quotes(value).unwrap_or(value.trim_start());
            if is_secret(name) || (after_secret_name && name == "value") {
                block_column = value.starts_with(['|', '>']).then_some(column);
                if block_column.is_none() {
                    hide(Some(value));
                }
            }
            after_secret_name = name == "name" && last_name(value) == value && is_secret(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rules;
    use crate::config::RedactConfig;

    fn found(text: &str) -> Vec<&str> {
        let mut found = Vec::new();
        Rules::new(&RedactConfig::default()).unwrap().find(text, &mut found, 0, &|_| false);
        let mut found: Vec<_> = found.into_iter().map(|found| &text[found.span]).collect();
        found.dedup();
        found
    }

    #[test]
    fn finds_credentials_inside_text() {
        assert_eq!(found("postgres://app:pw@db/app?sslmode=require"), ["pw"]);
        assert_eq!(found("git::https://ghp_0123456789abcdef@example.com/m.git"), ["ghp_0123456789abcdef"]);
        assert_eq!(found("login --user app --password 'pw' --token --quiet"), ["pw"]);
        assert_eq!(
            found("postgres://u:ab/cd@h/db root:pw@tcp(h:3306)/db https://t0kenvalue@example.com"),
            ["ab/cd", "pw", "t0kenvalue"]
        );
        assert_eq!(found(r#"cat <<EOF {"password": "a\"b",} 'token' => 'c'"#), ["c", r#"a\"b"#]);
        assert_eq!(
            found("- name: DB_PASSWORD\n  value: a\n- name: HOST\n  value: b\ntoken: |\n  c\n  d\nrest: e"),
            ["a", "c", "d"]
        );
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
            "https://example.com:8443?email=a@example.com https://example.com:8443/a@b",
            "password = (sensitive value)",
        ];
        for text in texts {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
