//! SSH signatures on approvals.
//!
//! Upstream's seal leaves out the exact digest, the repository and an override's reason, so our approvals carry a
//! second signature over those. Someone who removes these fields and that signature must not be left with what looks
//! like a valid approval of upstream's. So we mark our approvals in a field that the seal does cover: the milliseconds
//! of their time are always [`MARK`].

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};
use terragucci_model::Error;

use crate::ledger::{ApprovalEntry, Seal};

pub const SEAL_NAMESPACE: &str = "chant-gate";
const MARK: i64 = 777;

/// The time to give an approval that we seal: the last marked time up to `now`, or else the first from `not_before` on.
pub fn seal_time(now: Timestamp, not_before: Timestamp) -> Timestamp {
    let since_mark = SignedDuration::from_millis((now.as_millisecond() - MARK).rem_euclid(1000));
    let until_mark = SignedDuration::from_millis((MARK - not_before.as_millisecond()).rem_euclid(1000));
    let last = now.checked_sub(since_mark).unwrap_or(now);
    last.max(not_before.checked_add(until_mark).unwrap_or(not_before))
}

/// Signs with the text of a private key. `None` when only `ssh-keygen` can, as with a passphrase or an agent.
pub fn sign(private_key: &str, message: &str) -> Option<String> {
    let key = PrivateKey::from_openssh(private_key).ok()?;
    key.sign(SEAL_NAMESPACE, HashAlg::Sha512, message.as_bytes()).ok()?.to_pem(LineEnding::LF).ok()
}

impl ApprovalEntry {
    /// What the seal signs, as upstream defines it.
    fn sealed_text(&self) -> String {
        let header = &self.header;
        let environment = self.environment.as_deref().unwrap_or_default();
        let digest = self.terms.plan_digest.as_deref().unwrap_or_default();
        let relay = self.relayed_by.as_ref().map(|name| format!("\nrelayed-by {name}")).unwrap_or_default();
        [&header.op, &header.gate, environment, digest, &self.by, header.timestamp.as_str()].join("\n") + &relay
    }

    /// What our second signature signs.
    fn second_text(&self) -> String {
        let terms = &self.terms;
        let mut rest = vec![
            json!(terms.repository),
            json!(terms.exact_digest),
            json!(terms.context_digest),
            json!(terms.holds),
            json!(self.note),
        ];
        if terms.digest_version.is_some() {
            rest.extend([json!(terms.digest_version), json!(terms.hidden_digest)]);
        }
        rest.extend(terms.past.iter().map(|past| json!({"past": past})));
        rest.extend(terms.open.iter().map(|open| json!({"open": open})));
        let rest = json!(rest);
        format!("terragucci-seal/v1\n{rest}\n{}", self.sealed_text())
    }

    /// Whether it has our mark or any field of ours, and so must have the second signature.
    fn is_ours(&self) -> bool {
        let terms = &self.terms;
        self.header.at().as_millisecond() % 1000 == MARK
            || terms.holds.is_some()
            || terms.exact_digest.is_some()
            || terms.context_digest.is_some()
            || terms.repository.is_some()
    }

    /// `sign` gives the armored signature of a text.
    pub fn add_seal<E>(&mut self, sign: impl Fn(&str) -> Result<String, E>) -> Result<(), E> {
        let signature = sign(&self.sealed_text())?;
        let key = SshSig::from_pem(&signature).map(|sig| sig.public_key().fingerprint(HashAlg::Sha256).to_string());
        self.second_signature = Some(sign(&self.second_text())?);
        self.seal = Some(Seal { signer: self.by.clone(), key: key.unwrap_or_default(), signature });
        Ok(())
    }
}

/// The names and keys of an `allowed_signers` file.
#[derive(Default)]
pub struct Signers(Vec<(String, PublicKey)>);

impl Signers {
    pub const DEFAULT_PATH: &str = ".chant/allowed_signers";

    /// The path of the signers file, if a `.chant/trust.json` gives one.
    pub fn path_in(trust_json: &str) -> terragucci_model::Result<Option<String>> {
        #[derive(serde::Deserialize)]
        struct Trust {
            signers: Option<String>,
        }

        let unreadable =
            |_| Error::config("it is not a JSON object whose `signers` is a path").with_hint("mend that file");
        Ok(serde_json::from_str::<Trust>(trust_json).map_err(unreadable)?.signers)
    }

    /// Reads an `allowed_signers` file. A line with a wildcard, a certificate authority or a time limit is skipped.
    pub fn parse(text: &str) -> Self {
        let entries = |line: &str| {
            let words = split_outside_quotes(line, char::is_whitespace);
            let key_at = |at: usize| PublicKey::from_openssh(&words.get(at..at + 2)?.join(" ")).ok();
            let key = key_at(1).or_else(|| key_at(2).filter(|_| admits_us(words[1])))?;
            let names = words[0].trim_matches('"');
            let names = names.split(',').filter(|_| !names.contains(['*', '?', '!']));
            Some(names.map(|name| (name.to_owned(), key.clone())).collect::<Vec<_>>())
        };
        Self(text.lines().filter(|line| !line.trim_start().starts_with('#')).filter_map(entries).flatten().collect())
    }

    /// Checks that a listed signer signed exactly this approval. The error completes "it does not count:".
    pub(super) fn check(&self, approval: &ApprovalEntry) -> Result<(), &'static str> {
        let seal = approval.seal.as_ref().ok_or("it is not signed")?;
        if self.0.is_empty() {
            return Err("no signer is listed in .chant/allowed_signers beside the config");
        }
        let signature = SshSig::from_pem(seal.signature.trim()).map_err(|_| "its signature cannot be read")?;
        let is_listed = |(name, key): &&(String, PublicKey)| {
            is_same_person(name, &approval.by) && key.key_data() == signature.public_key()
        };
        let (_, key) = self.0.iter().find(is_listed).ok_or("the signers file does not list that name with its key")?;
        let verifies = |signature: &SshSig, text: String| {
            is_touched(signature) && key.verify(SEAL_NAMESPACE, text.as_bytes(), signature).is_ok()
        };

        let second = approval.second_signature.as_ref().and_then(|text| SshSig::from_pem(text.trim()).ok());
        let is_whole = is_same_person(&seal.signer, &approval.by)
            && verifies(&signature, approval.sealed_text())
            && (!approval.is_ours() || second.is_some_and(|second| verifies(&second, approval.second_text())));
        if is_whole { Ok(()) } else { Err("it is not the line that was signed") }
    }
}

/// A security key's signature ends in its flags and a counter. The lowest flag says that someone touched it.
fn is_touched(signature: &SshSig) -> bool {
    !matches!(signature.algorithm(), Algorithm::SkEd25519 | Algorithm::SkEcdsaSha2NistP256)
        || signature.signature_bytes().iter().nth_back(4).is_some_and(|flags| flags & 1 == 1)
}

/// Whether the options of a signer only limit its namespaces, and allow ours.
fn admits_us(options: &str) -> bool {
    split_outside_quotes(options, |c| c == ',').iter().all(|option| {
        let option = option.to_lowercase();
        let Some(patterns) = option.strip_prefix("namespaces=") else { return false };
        let matches = |pattern: &str| terragucci_model::glob::Glob::new(pattern).matches(SEAL_NAMESPACE);
        let mut patterns = patterns.trim_matches('"').split(',');
        patterns.clone().any(matches) && !patterns.any(|pattern| pattern.strip_prefix('!').is_some_and(matches))
    })
}

fn split_outside_quotes(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let splits = |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    };
    text.split(splits).filter(|part| !part.is_empty()).collect()
}

/// Names are equal after NFKC, trimming and lower-casing, as upstream compares them.
pub(super) fn is_same_person(a: &str, b: &str) -> bool {
    let normal = |name| icu_normalizer::ComposingNormalizerBorrowed::new_nfkc().normalize(name).trim().to_lowercase();
    normal(a) == normal(b)
}
