//! The table of the shapes that secrets have, and of the places in a text where they stand.
//!
//! The prefixes and lengths of tokens are those of gitleaks' rule set. A match counts only if it holds one of the
//! prefilter's triggers, so a new row needs a test with a short, lower-case secret.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use super::looks::is_plain_name;
use super::names::NameKind;
use super::prefilter::has_trigger;
use super::{Rules, credentials, yaml_lines};

/// Is called with the place of each secret.
pub(super) type Hide<'a> = &'a mut dyn FnMut(Range<usize>);

struct Shape {
    /// Separated by `|`. The shape is looked for only in a text that has one of them, in any case.
    clues: &'static str,
    finder: Finder,
}

enum Finder {
    /// A word that starts with one of the clues, and then has at least this many characters.
    Token(usize),
    /// A regular expression whose last matching group is the secret, if such a name would hide it. A group called
    /// `name` gives the real name, and `VALUE` stands for a quoted or a bare word.
    Pattern(&'static str, NameKind),
    /// What a regular expression would find too slowly, or not at all.
    Code(fn(&Rules, &str, Hide<'_>)),
}

const VALUE: &str = r#"(?:\\?"([^"\n]*[^"\n\\])\\?"|'([^'\n]+)'|([^\s"'\\;-][^\s"'\\;]*))"#;

const fn token(prefixes: &'static str, length: usize) -> Shape {
    Shape { clues: prefixes, finder: Finder::Token(length) }
}

const fn pattern(clues: &'static str, pattern: &'static str) -> Shape {
    Shape { clues, finder: Finder::Pattern(pattern, NameKind::Secret) }
}

/// For a place where ordinary words stand too.
const fn if_opaque(clues: &'static str, pattern: &'static str) -> Shape {
    Shape { clues, finder: Finder::Pattern(pattern, NameKind::SecretIfOpaque) }
}

const fn code(clues: &'static str, find: fn(&Rules, &str, Hide<'_>)) -> Shape {
    Shape { clues, finder: Finder::Code(find) }
}

#[rustfmt::skip]
const SHAPES: &[Shape] = &[
    // GitHub, GitLab and package registries.
    token("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", 20),
    token("glpat-|gldt-|glrt-|glcbt-|glptt-|glft-|glimt-|glagent-|gloas-|glsoat-|glffct-|GR1348941", 16),
    token("npm_|pypi-AgE|rubygems_|dckr_pat_|AKCp|cmVmd|CLOJARS_", 24),
    // Clouds and platforms.
    token("AIza|ya29.|GOCSPX-|ABSK|dop_v1_|doo_v1_|dor_v1_|HRKU-|fo1_|fm2_|dapi|pscale_tkn_|pscale_pw_|sha256~", 24),
    token("hvs.|hvb.|hvr.|dp.pt.|dp.st.|pul-|ico-|ops_eyJ|tskey-|AGE-SECRET-KEY-1", 20),
    pattern("Q~", r"(?:^|[^\w~.])([\w~.]{3}\dQ~[\w~.-]{31,34})"), // Microsoft Entra
    pattern(".atlasv1.", r"([A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,})"), // HCP Terraform
    // Payments, mail, chat, monitoring and models.
    token("sk_live_|sk_test_|sk_prod_|rk_live_|rk_test_|rk_prod_|whsec_|sq0atp-|sq0csp-|shpat_|shpca_|shppa_|shpss_", 10),
    token("xoxa-|xoxb-|xoxe-|xoxe.|xoxo-|xoxp-|xoxr-|xoxs-|xapp-|SG.|xkeysib-|lin_api_|ntn_|PMAK-|ATATT3", 16),
    token("glc_|glsa_|eyJrIjoi|sntrys_|sntryu_|dt0c01.|NRAK-|squ_|sqp_|sqa_|sk-|hf_|pplx-", 24),
    pattern(":AA", r"\d{8,12}:(AA[\w-]{30,})"), // Telegram
    // JSON web tokens, hashes of passwords, and a private key whose line breaks are escaped or gone.
    pattern("eyJ", r"\b(eyJ[\w-]{10,}\.[\w-]*(?:\.[\w-]*){1,3})"),
    pattern("$1$|$2a$|$2b$|$2y$|$5$|$6$|$y$|$apr1$|$argon2", r"(\$(?:[156y]|2[aby]|apr1|argon2i?d?)\$[\w./$=,+-]{20,})"),
    pattern("PRIVATE KEY", r"PRIVATE KEY(?: BLOCK)?-----([^\n]+?)-----END"),
    // URLs: passwords, webhooks, and keys in the query.
    code("://|@tcp(|@unix(", credentials::in_urls),
    pattern("hooks.slack.com|discord|webhook.office.com|hooks.zapier.com",
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+|hooks\.zapier\.com/hooks)/([\w@/.-]+)"),
    if_opaque("hook|/integration|/receiver/|hc-ping.com",
        r#"://[^\s"'?]*?(?:hooks?(?:\.[\w.]+)?|/integrations?|/receiver/v1|hc-ping\.com)/([\w@/=.-]+)"#),
    if_opaque("code=|key=", r#"[?&](?:code|key)=([^&\s"'#\\]+)"#),
    pattern("jdbc:oracle", r"jdbc:oracle:\w+:\w+/([^\s@]+)@"),
    pattern("%3D", r"(?:%[0-9A-F]{2})?(?<name>[\w.-]+)%3D((?:[\w.~-]|%(?:2[1-5789A-F]|[3-9][0-9A-F]))+)"),
    // Assignments in scripts, queries, connection strings, INI and JSON; YAML; other config files.
    code("=|\":|':", credentials::in_assignments),
    code(": |:\n|:\r|PRIVATE KEY", yaml_lines::find),
    pattern("= ", r#"(?m)^[ \t+~-]*(?<name>[\w.-]+)[ \t]*=[ \t]+([^\s"'(\[{<][^\s("]*)[ \t\r]*(?:$|[#;]|-> )"#),
    pattern(": |:\"|:'", r#"[{,]\s*(?<name>[\w.-]+):(?:[ \t]*"([^"\n]+)"|[ \t]*'([^'\n]+)'|[ \t]+([^\s,"'{}\[\]]+))"#),
    pattern(":-|:=", r"\$\{(?<name>\w+):[-=]([^}]+)\}"),
    pattern("= [|=[", r#"(?<name>[\w.-]+)[ \t]*=[ \t]*\[[\s+~-]*"([^\]]+)"[\s,]*\]"#),
    pattern("\"\"\"", r#"(?s)(?<name>[\w.-]+)[ \t]*=[ \t]*"""\s*(.+?)\s*""""#),
    pattern("',|\",", r#"\(\s*["'](?<name>[\w.-]+)["'],\s*(?:"([^"\n]+)"|'([^'\n]+)')"#),
    if_opaque(": ", r"(?<name>[A-Za-z][\w.-]*):[ \t]+VALUE"),
    pattern("pass|masterauth|bindpw|ENV |setx ", r"(?m)^[ \t]*(?:ENV +|setx +)?(?<name>[\w-]+)[ \t]+VALUE[ \t\r]*$"),
    pattern("login ", r"\blogin\s+\S+\s+password\s+VALUE"), // .netrc
    if_opaque(":5432:|:*:", r"(?m)^[\w.*-]+:(?:5432|\*):[\w*-]+:[\w*-]+:(\S+)"), // .pgpass
    pattern("PSK ", r": *PSK +VALUE"),
    pattern("stats auth", r"\bstats auth +[\w.-]+:(\S+)"),
    // HTTP headers.
    pattern("authorization", r#"(?i)authorization:[ \t]*(?:bearer|basic|token|apikey|ssws|splunk|geniekey)[ \t]+([^\s"'\\]+)"#),
    pattern("-H |--header", r#"\s(?:-H|--header)[ =]+\\?["']?(?<name>[\w-]+):[ \t]*(?:[A-Za-z]+ )?([^\s"'\\]+)"#),
    if_opaque("bearer |basic ", r"\b(?:[Bb]earer|Basic) +([\w.~+/=-]+)"),
    // Commands, also as lists of arguments.
    pattern("-", r"(?:^|\s)--?(?<name>[A-Za-z][\w.-]*)[ \t]+VALUE"),
    pattern("--", r#"--(?<name>[\w.-]+)["']?(?:,[\s+~]*|[ \t\r]*\n[ \t+~]*- +)["']?([^\s"',\]-][^\s"',\]]*)"#),
    pattern("curl", r#"\bcurl\b(?:\\\r?\n|[^\n])*?\s(?:-[A-Za-z]*[uU]|--user|--proxy-user)[ =]*\\?["']?[^\s:"']*:([^\s"'\\]+)"#),
    pattern("mysql|mariadb", r"\b(?:mysql|mariadb)[\w-]*(?:[ \t](?:\\\r?\n|[^\n|;&])*?)?\s-pVALUE"),
    pattern("sshpass|login|mongo", r"\b(?:sshpass|login|mongo\w*)(?:[ \t](?:\\\r?\n|[^\n|;&])*?)?\s-p[ \t]*VALUE"),
    pattern("-cli ", r"\b(?:redis|valkey)-cli(?:[ \t][^\n|;&]*?)?\s-a[ \t]+VALUE"),
    pattern("sqlcmd", r"\bsqlcmd(?:[ \t][^\n|;&]*?)?\s-P[ \t]*VALUE"),
    pattern("ldap", r"\bldap[a-z]+(?:[ \t][^\n|;&]*?)?\s-w[ \t]*VALUE"),
    pattern("htpasswd", r"\bhtpasswd +-\w*b\w* +(?:\S+ +)?\S+ +VALUE"),
    pattern("chpasswd", r#"\becho +["']?[\w.-]+:([^\s"'|]+)["']? *\| *(?:sudo +)?chpasswd"#),
    pattern("stdin", r"\becho +(?:-n +)?VALUE *\|[^\n|]*(?:--password-stdin|passwd --stdin)"),
    pattern("configure set", r"\bconfigure set +(?<name>[\w.]+) +VALUE"),
    pattern("SecureString", r"(?i)ConvertTo-SecureString +(?:-String +)?VALUE"),
    pattern("mysqladmin", r"\bmysqladmin\b[^\n|;&]*? password +VALUE"),
    pattern("pass:", r"\s-pass(?:in|out)? +pass:VALUE"),
    pattern("--from-literal", r#"\bcreate secret\b(?:\\\r?\n|[^\n])*?(--from-literal(?:[^\n|;&]*--from-literal)?[= ]\S+)"#),
    pattern("SecureString", r"--type[= ]SecureString\b[^\n|;&]*?--value[= ]VALUE"),
    pattern("SecureString", r"--value[= ]VALUE[^\n|;&]*?--type[= ]SecureString"),
    if_opaque("vault login|net user|add_user", r"\b(?:vault login|net user +\S+|add_user +\S+) +VALUE"),
    pattern("_authToken ", r":_authToken +VALUE"),
    pattern("-encrypt", r"\bconsul\b[^\n|;&]*? -encrypt[= ]VALUE"),
    pattern("smbclient", r"\bsmbclient\b[^\n|;&]*? -U *[^\s%]+%(\S+)"),
    pattern("sqlplus", r"\bsqlplus(?: +-\w+)* +\w+/([^\s@]+)@"),
    pattern("mysql,", r#"\[["']?mysql\w*["']?,[^\]\n]*?\s["']?-p([^\s,"'\]]+)"#),
    // SQL.
    pattern("password", r"(?i)\bpassword(?:\s+for\s+\S+)?\s*=?\s*\(?\s*[NE]?'((?:[^'\n]|'')+)'"),
    pattern("identified", r"\b(?:IDENTIFIED\s+(?:WITH\s+\S+\s+)?BY(?:\s+PASSWORD)?)\s+VALUE"),
    pattern("identified", r#"\bidentified\s+(?:with\s+\S+\s+)?by\s+(?:"([^"\n]+)"|'([^'\n]+)'|([^\s;]+);)"#),
    // XML.
    pattern("</", r"<(?<name>[\w.:-]+)(?:\s[^<>]*)?>\s*(?:<Value>)?(?:<!\[CDATA\[(.+?)\]\]>|([^<\s](?:[^<]*[^<\s])?))"),
    pattern("</", r"(?i)<(?:name|key)>(?<name>[\w.-]+)</\w+>\s*<(?:value|string)>([^<]+)"),
    pattern("key=|name=", r#"(?i)\b(?:key|name)=\\?["'](?<name>[\w.:-]+)\\?["']\s*(?:value=VALUE|>([^<\s][^<]*)<)"#),
];

/// For the patterns of this module, which a test compiles.
pub(super) fn ascii_regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("a built-in pattern is valid")
}

/// Finds the clues of all shapes at once. `clues` has each one with the position of its shape.
struct Clues {
    searcher: AhoCorasick,
    clues: Vec<(&'static str, usize)>,
}

impl Clues {
    fn of(is_wanted: fn(&Finder) -> bool) -> Self {
        let shapes = SHAPES.iter().enumerate().filter(|(_, shape)| is_wanted(&shape.finder));
        let clues: Vec<_> =
            shapes.flat_map(|(row, shape)| shape.clues.split('|').map(move |clue| (clue, row))).collect();
        let mut builder = AhoCorasick::builder();
        let searcher =
            builder.kind(Some(AhoCorasickKind::DFA)).ascii_case_insensitive(true).build(clues.iter().map(|it| it.0));
        Self { searcher: searcher.expect("the clues are few and short"), clues }
    }
}

static ALL_CLUES: LazyLock<Clues> = LazyLock::new(|| Clues::of(|_| true));

/// For a text without a secret's name. The clues of the shapes that need one are in almost every text.
static NAMELESS_CLUES: LazyLock<Clues> = LazyLock::new(|| {
    Clues::of(|finder| match finder {
        Finder::Token(_) => true,
        Finder::Pattern(pattern, _) => !pattern.contains("<name>"),
        Finder::Code(_) => false,
    })
});

/// Most runs need few of the patterns, so each is compiled when its clue is first seen.
fn compiled(row: usize, pattern: &str) -> &'static Regex {
    static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    COMPILED[row].get_or_init(|| ascii_regex(&pattern.replace("VALUE", VALUE)))
}

/// Calls `hide` for each secret that has a known shape or place, in no particular order.
pub(super) fn find(rules: &Rules, text: &str, hide: Hide<'_>) {
    find_with(rules, text, true, hide);
}

/// The same for a caller who knows whether the text `may_have_name` of a secret.
pub(super) fn find_with(rules: &Rules, text: &str, may_have_name: bool, hide: Hide<'_>) {
    if is_title(text) {
        return;
    }
    let Clues { searcher, clues } = if may_have_name { &*ALL_CLUES } else { &*NAMELESS_CLUES };
    let mut is_searched = [false; SHAPES.len()];
    let mut token_end = 0;
    for hit in searcher.find_overlapping_iter(text) {
        let (clue, row) = clues[hit.pattern()];
        match SHAPES[row].finder {
            Finder::Token(length) if hit.start() >= token_end && text[hit.range()] == *clue => {
                token_end = find_token(text, hit.range(), length, hide);
            }
            Finder::Token(_) => {}
            _ if is_searched[row] => {}
            Finder::Pattern(pattern, naming) => find_pattern(compiled(row, pattern), naming, rules, text, hide),
            Finder::Code(find) => find(rules, text, hide),
        }
        is_searched[row] = true;
    }
}

/// Two words such as "Password policy", which would pass for a line of a config file.
fn is_title(text: &str) -> bool {
    let is_small = |word: &str| (1..=14).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let words = text
        .strip_prefix(|c: char| c.is_ascii_uppercase())
        .filter(|_| text.len() < 30)
        .and_then(|rest| rest.split_once(' '));
    words.is_some_and(|(first, second)| is_small(first) && is_small(second))
}

/// Returns how far it has read.
fn find_token(text: &str, prefix: Range<usize>, length: usize, hide: Hide<'_>) -> usize {
    let starts_word = match text.as_bytes()[..prefix.start] {
        [.., b'\\', _] | [.., b'%', _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    };
    if !starts_word {
        return prefix.start;
    }
    let rest = &text[prefix.end..];
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.+=".contains(c)).unwrap_or(rest.len());
    let body = rest[..end].trim_end_matches('.');
    let token = prefix.start..prefix.end + body.len();
    // A resource's name can start with a short prefix, and end in an id or a time.
    let is_name =
        is_plain_name(body) || (prefix.len() <= 4 && body.contains('-') && !body.contains(char::is_uppercase));
    if body.len() >= length && !is_name && has_trigger(&text[token.clone()]) {
        hide(token.clone());
    }
    token.end
}

fn find_pattern(pattern: &Regex, naming: NameKind, rules: &Rules, text: &str, hide: Hide<'_>) {
    for found in pattern.captures_iter(text.as_bytes()) {
        let part = |part: Option<regex::bytes::Match<'_>>| text.get(part?.range());
        let Some(secret) = found.iter().flatten().last() else { continue };
        let Some((value, whole)) = part(Some(secret)).zip(part(found.get(0))) else { continue };
        let is_secret = match part(found.name("name")) {
            Some(name) => rules.kind_of(name).hides(value) && (naming == NameKind::Secret || naming.hides(value)),
            None => has_trigger(whole) && naming.hides(value),
        };
        if is_secret && !credentials::is_subscript(value) {
            hide(secret.range());
        }
    }
}

#[cfg(test)]
mod tests;
