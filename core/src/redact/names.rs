//! Judging from a name, such as `db_password`, whether its value is a secret.

use super::looks::{is_enum, is_opaque, is_pointer, is_public, is_switch};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NameKind {
    Nothing,
    /// `password`, `DB_TOKEN`, `privateKeyPem`.
    Secret,
    /// `authorization`, `credentials`: a secret, or the choice of a method.
    SecretOrMode,
    /// `COSMOS_KEY`, `auth`: a secret only if the value looks generated.
    SecretIfOpaque,
    /// The change under review adds this name to the config, so it may not hide what is plainly a setting.
    Proposed,
    /// `secrets`, `tokens`: the elements of a collection with this name are secret, but a scalar such as `http_tokens`
    /// is not.
    HoldsSecrets,
    /// `secret_arn`, `username`: readable even inside a collection of secrets.
    Reference,
}

impl NameKind {
    /// Whether `value` is a secret under such a name.
    pub fn hides(self, value: &str) -> bool {
        let could_be_secret = || !is_switch(value) && !is_pointer(value);
        match self {
            Self::Nothing | Self::HoldsSecrets | Self::Reference => false,
            Self::Secret => could_be_secret(),
            Self::SecretOrMode => could_be_secret() && !is_enum(value),
            Self::SecretIfOpaque => could_be_secret() && is_opaque(value),
            Self::Proposed => !is_public(value),
        }
    }

    pub fn can_hide(self) -> bool {
        !matches!(self, Self::Nothing | Self::HoldsSecrets | Self::Reference)
    }

    /// Whether the values inside an object or a list with such a name are secrets too.
    pub fn covers_members(self) -> bool {
        matches!(self, Self::Secret | Self::SecretOrMode | Self::HoldsSecrets)
    }

    /// What this name says inside an object whose own name covers its members.
    pub fn inside_secrets(self) -> Self {
        if matches!(self, Self::Nothing | Self::SecretIfOpaque | Self::Proposed) { Self::SecretOrMode } else { self }
    }
}

/// The words of a name from last to first, in lower case and without digits. Only the last 16 letters of a word are
/// kept.
struct Words<'a> {
    rest: &'a [u8],
    word: [u8; 16],
}

impl Words<'_> {
    fn next(&mut self) -> &[u8] {
        let end = self.rest.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |at| at + 1);
        let run = |is: fn(&u8) -> bool| self.rest[..end].iter().rev().take_while(|byte| is(byte)).count();
        let length = match run(u8::is_ascii_lowercase) {
            0 => run(u8::is_ascii_uppercase),
            small => small + usize::from(small < end && self.rest[end - small - 1].is_ascii_uppercase()),
        };
        let word = &mut self.word[..length.min(16)];
        word.copy_from_slice(&self.rest[end - word.len()..end]);
        word.make_ascii_lowercase();
        self.rest = &self.rest[..end - length];
        word
    }
}

/// Classifies a name by its last word, after skipping words that only give an encoding (`_pem`, `_string`) or an
/// environment (`_prod`). A word that makes a name secret must contain one of the prefilter's triggers.
pub(super) fn kind_of(name: &str) -> NameKind {
    match by_last_words(name) {
        // An annotation of Kubernetes names a `Secret`, or has the hash of one.
        NameKind::Secret if name.ends_with("secret") && (name.contains(".io/") || name.starts_with("checksum/")) => {
            NameKind::Reference
        }
        NameKind::Secret | NameKind::SecretOrMode if names_a_switch(name) => NameKind::SecretIfOpaque,
        naming => naming,
    }
}

/// Such as `allow_credentials`, `MYSQL_ALLOW_EMPTY_PASSWORD` or `--no-password`.
fn names_a_switch(name: &str) -> bool {
    let mut words = Words { rest: name.as_bytes(), word: [0; 16] };
    loop {
        match words.next() {
            b"" => return false,
            b"allow" | b"enable" | b"disable" | b"skip" | b"no" | b"ask" => return true,
            _ => {}
        }
    }
}

fn by_last_words(name: &str) -> NameKind {
    let mut words = Words { rest: name.as_bytes(), word: [0; 16] };
    let secret_if = |secret, otherwise| if secret { NameKind::Secret } else { otherwise };
    loop {
        return match words.next() {
            b"v" | b"pem" | b"value" | b"data" | b"base" | b"b" | b"hash" | b"text" | b"plaintext" | b"plain"
            | b"openssh" | b"pkcs" | b"json" | b"new" | b"old" | b"prod" | b"production" | b"dev" | b"staging"
            | b"test" | b"live" => continue,
            b"string" if name.to_ascii_lowercase().contains("connection") => NameKind::Secret,
            b"string" => continue,
            b"pwd" | b"passphrase" | b"passwords" | b"passcode" | b"requirepass" | b"storepass" | b"keypass"
            | b"sshpass" | b"bindpw" | b"rootpw" | b"masterauth" | b"dbpass" | b"adminpass" | b"rootpass"
            | b"userpass" | b"psk" => NameKind::Secret,
            b"credential" | b"credentials" | b"creds" | b"authorization" => NameKind::SecretOrMode,
            b"auth" | b"cookie" | b"pw" | b"bearer" | b"authkey" | b"pat" | b"salt" => NameKind::SecretIfOpaque,
            b"wo" => secret_if(!words.rest.is_empty(), NameKind::Nothing),
            b"pass" => secret_if(!matches!(words.next(), b"proxy" | b"fastcgi" | b""), NameKind::Nothing),
            b"token" => secret_if(!matches!(words.next(), b"creation" | b"idempotency" | b"next"), NameKind::Nothing),
            b"key" | b"keys" => key_of(words.next(), !name.contains(char::is_lowercase)),
            b"secret" => secret_if(!names_kubernetes_secret(words.next()), NameKind::Reference),
            b"secrets" | b"tokens" => {
                if names_kubernetes_secret(words.next()) {
                    NameKind::Reference
                } else {
                    NameKind::HoldsSecrets
                }
            }
            // An initial run together with it, as in `skey`.
            [_, b'k', b'e', b'y'] => NameKind::SecretIfOpaque,
            word if is_reference(word) => NameKind::Reference,
            word => {
                let endings: [&[u8]; 7] =
                    [b"password", b"passwd", b"secret", b"token", b"apikey", b"secretkey", b"privatekey"];
                let (is_secret, is_first) = (endings.iter().any(|ending| word.ends_with(ending)), word.is_empty());
                // In an upper-case name any word counts, because an environment variable often ends in its owner:
                // `API_KEY_STRIPE`.
                if !is_secret && !is_first && !name.bytes().any(|byte| byte.is_ascii_lowercase()) {
                    continue;
                }
                secret_if(is_secret, NameKind::Nothing)
            }
        };
    }
}

/// What a name that ends in `key` says, by the word before that.
fn key_of(qualifier: &[u8], is_variable: bool) -> NameKind {
    match qualifier {
        b"private" | b"api" | b"secret" | b"access" | b"account" | b"auth" | b"signing" | b"license" | b"shared"
        | b"subscription" => NameKind::Secret,
        // As the argument of a resource, such a name more often refers to a key in a vault.
        b"encryption" | b"master" | b"hmac" | b"jwt" | b"cipher" if is_variable => NameKind::Secret,
        b"" => NameKind::Nothing,
        b"public" | b"pub" | b"publishable" | b"site" | b"authorized" | b"host" | b"kms" | b"crypto" | b"partition"
        | b"hash" | b"range" | b"sort" | b"row" | b"shard" | b"foreign" | b"s" | b"object" | b"file" | b"state"
        | b"source" | b"tag" | b"label" | b"annotation" | b"topology" | b"cache" | b"idempotency" | b"parameter"
        | b"index" | b"route" | b"condition" | b"header" | b"metadata" | b"bucket" | b"password" => NameKind::Reference,
        _ => NameKind::SecretIfOpaque,
    }
}

/// As in Helm's `existingSecret` and `imagePullSecrets`, whose values are the names of secrets.
fn names_kubernetes_secret(qualifier: &[u8]) -> bool {
    matches!(qualifier, b"existing" | b"pull" | b"tls" | b"kubernetes")
}

fn is_reference(word: &[u8]) -> bool {
    matches!(
        word,
        b"arn"
            | b"arns"
            | b"id"
            | b"ids"
            | b"name"
            | b"names"
            | b"ref"
            | b"path"
            | b"type"
            | b"version"
            | b"mode"
            | b"from"
            | b"uri"
            | b"url"
            | b"description"
            | b"user"
            | b"username"
            | b"host"
            | b"server"
            | b"port"
            | b"identity"
            | b"region"
            | b"length"
            | b"namespace"
            | b"file"
            | b"provider"
            | b"email"
            | b"ttl"
            | b"endpoint"
            | b"expiry"
            | b"expiration"
            | b"timeout"
            | b"enabled"
            | b"count"
            | b"policy"
            | b"header"
            | b"issuer"
            | b"audience"
            | b"seconds"
            | b"minutes"
            | b"days"
            | b"dir"
            | b"prefix"
            | b"size"
            | b"lifetime"
            | b"method"
            | b"scope"
            | b"items"
            | b"algorithm"
            | b"subject"
            | b"template"
            | b"format"
            | b"pattern"
            | b"regex"
            | b"title"
            | b"message"
            | b"field"
            | b"backend"
            | b"strategy"
            | b"validity"
            | b"units"
            | b"interval"
            | b"attempts"
            | b"rounds"
    )
}

/// Whether a name says that its value describes or identifies something: `engine`, `vpc_id`, `clusterName`.
pub(super) fn describes(name: &str) -> bool {
    const NOUNS: &str = "engine driver protocol scheme sslmode database dbname schema table env environment \
        stage tier zone zones location project cluster bucket domain hostname fqdn identifier class image repository \
        registry tag tags labels chart role group subnet subnets network vpc cidr cidrs ip ips address team owner \
        service app application topic queue link account channel label pool instance gateway suffix alias org organization \
        tenant subscription workspace repo branch";
    let mut words = Words { rest: name.as_bytes(), word: [0; 16] };
    let last = words.next();
    is_reference(last) || NOUNS.split(' ').any(|noun| noun.as_bytes() == last)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact::prefilter::has_trigger;

    #[test]
    fn tells_secrets_from_references() {
        let secrets = "password PGPASSWORD adminPassword DB_PASS auth_token GITHUB_TOKEN private_key_pem value_wo \
            secret_string SECRET_KEY_BASE client-secret apiKey APIKey primary_connection_string password2 AccountKey \
            SECRET_KEY_V2 API_KEY_STRIPE pwd passphrase credentials Authorization ENCRYPTION_KEY RAILS_MASTER_KEY \
            COSMOS_KEY GITHUB_PAT dbpass psk creds stripeApiKeyLive HMAC_SALT auth requirepass bindpw Cookie ALLOW_LIST_TOKEN";
        for name in secrets.split(' ') {
            assert!(kind_of(name).hides("Zx81kPq0Lm3v") && has_trigger(name), "{name}");
        }
        let others = "secret_arn password_length kms_key_id AWS_ACCESS_KEY_ID value_wo_version http_tokens hash_key \
            token_endpoint TOKEN_TTL secretName public_key key value user_data creation_token proxy_pass bypass two 密码 _ \
            existingSecret PASSWORD_HASH_ALGORITHM adminPasswordKey checksum/secret s3_key PARTITION_KEY";
        for name in others.split(' ') {
            assert!(!kind_of(name).hides("Zx81kPq0Lm3v"), "{name}");
        }
    }

    #[test]
    fn a_setting_under_a_secrets_name_is_no_secret() {
        let settings = [
            ("authorization", "AWS_IAM"),
            ("credentials", "same-origin"),
            ("MYSQL_ALLOW_EMPTY_PASSWORD", "yes"),
            ("GOOGLE_APPLICATION_CREDENTIALS", "/var/secrets/google/key.json"),
            ("DB_PASSWORD", "/prod/db/password"),
            ("password", "https://acme.vault.azure.net/secrets/db"),
            ("ROUTING_KEY", "orders.created"),
            ("access_token", "minutes"),
            ("DB_SECRET", "prod/db/main"),
            ("authorization", "Bearer ${token}"),
            ("TaskToken.$", "$$.Task.Token"),
        ];
        for (name, value) in settings {
            assert!(!kind_of(name).hides(value), "{name}");
        }
        for value in ["CORRECT_HORSE", "postgres", "/Zx81kPq0/Lm3vQ9aB", "$ecr3t!word", "1234"] {
            assert!(kind_of("password").hides(value), "{value}");
        }
    }
}
