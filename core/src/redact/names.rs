//! Judging from a name, such as `db_password`, whether its value is a secret.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Says {
    Nothing,
    /// `password`, `DB_TOKEN`, `privateKeyPem`.
    Secret,
    /// `secrets`, `tokens`: the elements of a collection with this name are secret, but a scalar such as `http_tokens`
    /// is not.
    HoldsSecrets,
    /// `secret_arn`, `username`: readable even inside a collection of secrets.
    Reference,
}

/// The prefilter's triggers: three letters from each word that makes [`says`] report a secret (`wo` is handled there).
/// A new word must contain one of these, or the prefilter will skip it.
pub(super) const SECRET_NAME_PARTS: [&[u8; 3]; 8] = [b"pas", b"pwd", b"ecr", b"tok", b"key", b"ede", b"riz", b"nne"];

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
/// environment (`_prod`).
pub(super) fn says(name: &str) -> Says {
    let mut words = Words { rest: name.as_bytes(), word: [0; 16] };
    let secret_if = |secret, otherwise| if secret { Says::Secret } else { otherwise };
    loop {
        return match words.next() {
            b"v" | b"pem" | b"value" | b"data" | b"base" | b"b" | b"hash" | b"text" | b"plaintext" | b"plain"
            | b"openssh" | b"pkcs" | b"json" | b"new" | b"old" | b"prod" | b"production" | b"dev" | b"staging"
            | b"test" => continue,
            b"string" if name.to_ascii_lowercase().contains("connection") => Says::Secret,
            b"string" => continue,
            b"pwd" | b"passphrase" | b"passwords" | b"credential" | b"credentials" | b"authorization" => Says::Secret,
            b"wo" => secret_if(!words.rest.is_empty(), Says::Nothing),
            b"pass" => secret_if(!matches!(words.next(), b"proxy" | b""), Says::Nothing),
            b"token" => secret_if(!matches!(words.next(), b"creation" | b"idempotency" | b"next"), Says::Nothing),
            b"key" => match words.next() {
                b"private" | b"api" | b"secret" | b"access" | b"account" | b"auth" | b"signing" | b"license"
                | b"shared" | b"subscription" => Says::Secret,
                b"" => Says::Nothing,
                _ => Says::Reference,
            },
            b"secrets" | b"tokens" => Says::HoldsSecrets,
            b"arn" | b"arns" | b"id" | b"ids" | b"name" | b"names" | b"ref" | b"path" | b"type" | b"version"
            | b"mode" | b"from" | b"uri" | b"url" | b"description" | b"user" | b"username" | b"host" | b"server"
            | b"port" | b"identity" | b"region" | b"length" | b"namespace" | b"file" | b"provider" | b"email"
            | b"ttl" | b"endpoint" | b"expiry" | b"expiration" | b"timeout" | b"enabled" | b"count" | b"policy"
            | b"header" | b"issuer" | b"audience" | b"seconds" | b"minutes" | b"days" | b"dir" | b"prefix"
            | b"size" | b"lifetime" | b"method" | b"scope" => Says::Reference,
            word => {
                let endings: [&[u8]; 7] =
                    [b"password", b"passwd", b"secret", b"token", b"apikey", b"secretkey", b"privatekey"];
                let (is_secret, is_first) = (endings.iter().any(|ending| word.ends_with(ending)), word.is_empty());
                // In an upper-case name any word counts, because an environment variable often ends in its owner:
                // `API_KEY_STRIPE`.
                if !is_secret && !is_first && !name.bytes().any(|byte| byte.is_ascii_lowercase()) {
                    continue;
                }
                secret_if(is_secret, Says::Nothing)
            }
        };
    }
}

/// Whether a text under a secret's name could be the secret itself, and not a boolean or a reference to where it is
/// kept.
pub(super) fn could_be_secret(text: &str) -> bool {
    const POINTERS: [&str; 7] = ["arn:", "projects/", "/subscriptions/", "${", "$(", "{{", "@Microsoft.KeyVault("];
    !matches!(text, "" | "true" | "false" | "null") && !POINTERS.iter().any(|pointer| text.starts_with(pointer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_secrets_from_references() {
        let secrets = "password PGPASSWORD adminPassword DB_PASS auth_token GITHUB_TOKEN private_key_pem value_wo \
            secret_string SECRET_KEY_BASE client-secret apiKey APIKey primary_connection_string password2 AccountKey \
            SECRET_KEY_V2 API_KEY_STRIPE pwd passphrase credentials Authorization";
        for name in secrets.split(' ') {
            assert_eq!(says(name), Says::Secret, "{name}");
            assert!(crate::redact::prefilter::has_trigger(name), "{name}");
        }
        let others = "secret_arn password_length kms_key_id AWS_ACCESS_KEY_ID value_wo_version http_tokens hash_key \
            token_endpoint TOKEN_TTL secretName public_key key value user_data creation_token proxy_pass bypass two 密码 _";
        for name in others.split(' ') {
            assert_ne!(says(name), Says::Secret, "{name}");
        }
    }
}
