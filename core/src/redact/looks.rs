//! What a value looks like: a switch, a pointer, a name that a person made up, or something opaque.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::shapes::ascii_regex;

/// A boolean, a small number, or a word that only turns something on or off.
pub(super) fn is_switch(text: &str) -> bool {
    const WORDS: &str = "true false yes no on off null nil none auto enabled disabled required optional always never \
        include omit same-origin inherit unset read write seconds minutes hours days";
    let is_small_number = text.len() < 4 && text.bytes().all(|byte| byte.is_ascii_digit());
    is_small_number || WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(text))
}

/// Spelled as providers spell the choices of a setting: `AWS_IAM`, `SERVICE_ROLE`, `basic`.
pub(super) fn is_enum(text: &str) -> bool {
    const WORDS: &str = "basic bearer digest oauth oauth2 oidc jwt saml iam anonymous default custom system managed";
    let is_word = |word: &str| (1..=14).contains(&word.len()) && is_wordlike(word);
    let is_constant = !text.contains(|c: char| c.is_lowercase()) && text.split('_').all(is_word);
    is_constant || WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(text))
}

/// It says where a secret is kept, or is a placeholder for one.
pub(super) fn is_pointer(text: &str) -> bool {
    const STARTS: &str = "arn: projects/ /subscriptions/ alias/ ${ $( {{ %{ <%= @Microsoft.KeyVault( vault: ref+ op:// \
        sm:// ssm: secretsmanager: secretref: file:// env: var. local. $. $$. ` os.environ process.env (sensitive";
    let text = ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text);
    let is_variable = text.strip_prefix('$').is_some_and(|name| name.split('_').all(is_wordlike));
    let is_path =
        text.matches('/').count() >= 2 && (text.starts_with(['/', '.', '~']) || !text.contains(char::is_uppercase));
    STARTS.split(' ').any(|start| text.starts_with(start))
        || is_variable
        || (is_path && is_plain_name(text))
        || (text.starts_with("https://") && text.contains(".vault.azure.net/") && !text.contains(['?', '@']))
}

/// A word, perhaps in camel case or numbered, an abbreviation such as `k8s`, or a short number.
fn is_wordlike(word: &str) -> bool {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let capitals = letters.bytes().filter(u8::is_ascii_uppercase).count();
    let is_one_case = capitals == letters.len() || capitals <= 1;
    if !word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        false
    } else if letters.is_empty() {
        word.len() <= 8
    } else if letters.contains(|c: char| c.is_ascii_digit()) {
        word.len() <= 5 || (word.len() == 6 && !word.contains(|c: char| c.is_lowercase()))
    } else {
        let is_camel_case = capitals * 4 <= letters.len() + 2 && capitals * 12 >= letters.len();
        word.len() - letters.len() <= 3 && if is_one_case { letters.len() <= 18 } else { is_camel_case }
    }
}

/// Words joined as in a name, a path or a host: `tenant_id`, `env/prod/app.zip`, `userId`.
pub(super) fn is_plain_name(text: &str) -> bool {
    let words = || text.split(['-', '_', '.', '/', ':', ' ', '~']);
    let shouts = |word: &str| word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_like_serial = text.contains('-') && text.contains(char::is_numeric);
    let is_like_constant = !text.contains(char::is_lowercase) && !is_like_serial;
    words().all(is_wordlike) && (is_like_constant || !words().any(shouts))
}

/// One long word that no person would choose as a name.
pub(super) fn is_opaque(text: &str) -> bool {
    text.len() >= 8 && !text.contains(char::is_whitespace) && !is_plain_name(text) && !is_address(text)
}

/// Whether its form alone shows that it is no secret: it names or addresses something, or is a setting.
pub(super) fn is_public(text: &str) -> bool {
    is_switch(text) || is_pointer(text) || is_address(text) || text.contains('*') && text.len() < 4
}

fn is_address(text: &str) -> bool {
    const FORMS: [&str; 6] = [
        "prod|production|stage|staging|dev|development|test|qa|uat|sandbox",
        // An id of AWS, such as `subnet-0a1b2c3d`.
        r"[a-z]+(-[a-z]+)*-([0-9a-f]{8}|[0-9a-f]{17})",
        // A region or a zone.
        r"(af|ap|asia|australia|ca|cn|eu|europe|il|me|mx|sa|us|[a-z]+america)(-[a-z]+)+-?\d(-?[a-z])?",
        // A version or a quantity.
        r"v?\d{1,5}(\.\d{1,5}){0,3}[A-Za-z%]{0,3}",
        // An IAM action.
        r"[a-z0-9-]+:[A-Za-z]*\*",
        // A host, a mailbox or a URL, without a password or a query.
        concat!(
            r"([a-z0-9+]+://[a-z0-9.-]+|([a-z0-9._-]+@)?([a-z0-9*_-]+\.)+",
            r"([a-z]{2}|com|net|org|gov|edu|biz|info|dev|app|aws|cloud|tech|corp|lan|svc|local|internal|example|test))",
            r"\.?(:\d+)?(?<path>/[\w./-]*)?"
        ),
    ];
    static FORM: LazyLock<Regex> = LazyLock::new(|| ascii_regex(&format!("^(?:{})$", FORMS.join("|"))));
    let has_plain_path =
        |form: regex::bytes::Captures<'_>| form.name("path").is_none_or(|path| is_plain_name(&text[path.range()]));
    let network = text.split_once('/').filter(|(_, bits)| bits.parse::<u8>().is_ok());
    network.map_or(text, |(address, _)| address).parse::<IpAddr>().is_ok()
        || (text.len() <= 512 && FORM.captures(text.as_bytes()).is_some_and(has_plain_path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_what_a_person_named_from_what_was_generated() {
        let names = "tenant_id userId GSI1PK-index env/prod/terraform.tfstate topology.kubernetes.io/zone order-events-v2 \
            CustomerAccountId DEPLOYMENT_STAGE db.c9akciq32xyz.us-east-1.rds.amazonaws.com 10.0.0.0/16 subnet-0a1b2c3d";
        for name in names.split(' ') {
            assert!(!is_opaque(name), "{name}");
        }
        let generated = "dXNlcjpwYXNz 9f86d081884c7d659a2feaa0c55ad015 CANARY-key-1 Winter734219 p@ssword! \
            3f2504e0-4f89-11d3-9a0c-0305e82c3301 abcdefghijklmnopqrstuvwxyz https://example.com/t/Zx81kPq0Lm3v";
        for value in generated.split(' ') {
            assert!(is_opaque(value), "{value}");
        }
    }
}
