//! SSH signatures on ledger lines.
//!
//! Upstream's seal leaves out the exact digest, the repository and an override's reason, so our lines carry a second
//! signature over those. Taking it off must not leave what passes for a line of upstream's. So our lines say that they
//! are ours in something that the seal does cover: their time ends in [`MARK`] milliseconds.

use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use super::line::Seal;
use super::{Line, is_same_person};
use crate::time::SECOND;

pub const SEAL_NAMESPACE: &str = "chant-gate";
const MARK: i64 = 777;

/// The time for a line that we seal: the last with our mark up to `now`, but none before `not_before`.
pub fn seal_time(now: i64, not_before: i64) -> i64 {
    let last = now - (now - MARK).rem_euclid(SECOND);
    last.max(not_before + (MARK - not_before).rem_euclid(SECOND))
}

/// Signs with the text of a private key. `None` when only `ssh-keygen` can, as with a passphrase or an agent.
pub fn sign(private_key: &str, message: &str) -> Option<String> {
    let key = PrivateKey::from_openssh(private_key).ok()?;
    key.sign(SEAL_NAMESPACE, HashAlg::Sha512, message.as_bytes()).ok()?.to_pem(LineEnding::LF).ok()
}

impl Line {
    fn sealed_text(&self) -> String {
        let [environment, digest] =
            [&self.environment, &self.plan_digest].map(|text| text.as_deref().unwrap_or_default());
        let relay = self.relayed_by.as_ref().map(|name| format!("\nrelayed-by {name}")).unwrap_or_default();
        [&self.op, &self.gate, environment, digest, self.by(), &self.timestamp].join("\n") + &relay
    }

    fn second_text(&self) -> String {
        let rest = serde_json::json!([self.repository, self.exact_digest, self.context_digest, self.holds, self.note]);
        format!("terragucci-seal/v1\n{rest}\n{}", self.sealed_text())
    }

    /// `sign` gives the armored signature of a text.
    pub fn add_seal<E>(&mut self, sign: impl Fn(&str) -> Result<String, E>) -> Result<(), E> {
        let signature = sign(&self.sealed_text())?;
        let key = SshSig::from_pem(&signature).map(|sig| sig.public_key().fingerprint(HashAlg::Sha256).to_string());
        self.second_signature = Some(sign(&self.second_text())?);
        self.seal = Some(Seal { signer: self.by().into(), key: key.unwrap_or_default(), signature });
        Ok(())
    }
}

/// The names and keys of an `allowed_signers` file.
#[derive(Default)]
pub struct Signers(Vec<(String, PublicKey)>);

impl Signers {
    pub const DEFAULT_PATH: &str = ".chant/allowed_signers";

    /// The path that a `.chant/trust.json` gives.
    pub fn path_in(trust_json: &str) -> Option<String> {
        Some(serde_json::from_str::<serde_json::Value>(trust_json).ok()?["signers"].as_str()?.into())
    }

    /// A line with a pattern, a certificate authority or a time limit names no signer.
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

    /// The error says why the line is not sealed.
    pub(super) fn check(&self, line: &Line) -> Result<(), &'static str> {
        let seal = line.seal.as_ref().ok_or("it is not signed")?;
        self.0.first().ok_or("no signer is listed in .chant/allowed_signers beside the config")?;
        let signature = SshSig::from_pem(seal.signature.trim()).map_err(|_| "its signature cannot be read")?;
        let is_listed = |(name, key): &&(String, PublicKey)| {
            is_same_person(name, line.by()) && key.key_data() == signature.public_key()
        };
        let (_, key) = self.0.iter().find(is_listed).ok_or("the signers file does not list that name with its key")?;
        let holds = |signature: &SshSig, text: String| {
            is_touched(signature) && key.verify(SEAL_NAMESPACE, text.as_bytes(), signature).is_ok()
        };
        let is_ours = line.at() % SECOND == MARK
            || line.holds.is_some()
            || [&line.exact_digest, &line.context_digest, &line.repository].iter().any(|it| it.is_some());
        let second = line.second_signature.as_ref().and_then(|text| SshSig::from_pem(text.trim()).ok());
        let is_whole = is_same_person(&seal.signer, line.by())
            && holds(&signature, line.sealed_text())
            && (!is_ours || second.is_some_and(|second| holds(&second, line.second_text())));
        if is_whole { Ok(()) } else { Err("it is not the line that was signed") }
    }
}

/// A security key's signature ends in its flags and a counter. The lowest flag says that someone touched it.
fn is_touched(signature: &SshSig) -> bool {
    !matches!(signature.algorithm(), Algorithm::SkEd25519 | Algorithm::SkEcdsaSha2NistP256)
        || signature.signature_bytes().iter().nth_back(4).is_some_and(|flags| flags & 1 == 1)
}

fn admits_us(options: &str) -> bool {
    split_outside_quotes(options, |c| c == ',').iter().all(|option| {
        let option = option.to_lowercase();
        let Some(patterns) = option.strip_prefix("namespaces=") else { return false };
        let matches = |pattern: &str| wildmatch::WildMatch::new(pattern).matches(SEAL_NAMESPACE);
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
