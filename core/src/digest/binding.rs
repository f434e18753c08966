//! What an approval binds: the exact digests of some roots, and with them their hidden values.

use argon2::Argon2;
use base16ct::lower::encode_string as hex;
use foldhash::HashMap;
use sha2::{Digest, Sha256};
use terragucci_model::schema::{Root, WaveCost};

use super::{COST_MEMBER, Digests};

/// By root, the exact digest over the real values, where that is not the published one. Each would confirm a guess of
/// a secret, so they can be neither printed nor serialized.
#[derive(Clone, Default, derive_more::Debug)]
#[debug("SecretDigests")]
pub struct SecretDigests(pub(crate) HashMap<String, String>);

impl SecretDigests {
    /// Whether the root would write or change a hidden value.
    pub fn has(&self, root: &str) -> bool {
        self.0.contains_key(root)
    }
}

/// The digests of what a set of roots would do.
#[derive(Clone, Default)]
pub struct Binding {
    /// Covers no hidden value.
    pub exact: String,
    values: Values,
}

#[derive(Clone)]
enum Values {
    /// The exact digest over the real values. It is never published.
    Real(String),
    /// Another job has the plans, and published this hidden digest.
    Elsewhere(Option<String>),
}

impl Default for Values {
    fn default() -> Self {
        Self::Elsewhere(None)
    }
}

impl Binding {
    /// For plans that only another job has.
    pub fn published(exact: &str, hidden: Option<&str>) -> Self {
        Self { exact: exact.into(), values: Values::Elsewhere(hidden.map(String::from)) }
    }

    /// The digest that covers the hidden values too. `None` if the roots would not write or change any.
    pub fn hidden(&self) -> Option<String> {
        match &self.values {
            Values::Real(real) => (*real != self.exact).then(|| hardened(real, &self.exact)),
            Values::Elsewhere(hidden) => hidden.clone(),
        }
    }

    /// Whether a pair of published digests is of these very plans. Only the real values count, so it does not matter
    /// if the run that published them knew of other secrets, and hid more or less.
    pub fn is_named_by(&self, exact: &str, hidden: Option<&str>) -> bool {
        match (&self.values, hidden) {
            (Values::Real(real), Some(hidden)) => hardened(real, exact) == hidden,
            (Values::Real(real), None) => real == exact,
            (Values::Elsewhere(own), _) => self.exact == exact && own.as_deref() == hidden,
        }
    }
}

/// Argon2id at the crate's defaults, which are OWASP's. The salt differs from plan to plan, and needs no randomness.
fn hardened(real: &str, salt: &str) -> String {
    let mut hash = [0; 32];
    let hashed = Argon2::default().hash_password_into(real.as_bytes(), &Sha256::digest(salt), &mut hash);
    hashed.expect("the salt and the hash have sizes that Argon2 takes");
    format!("argon2id:{}", hex(&hash))
}

impl Digests {
    /// What may be published of a digest over a text with a secret in it. `salt` must be public.
    pub fn publishable(&self, real: String, salt: &str) -> String {
        if self.is_keyed() { real } else { hardened(&real, salt) }
    }

    /// Over those of `roots` in which an apply would do anything, and over the cost if that needs an approval.
    pub fn binding(&self, roots: &[&Root], cost: Option<&WaveCost>, secrets: &SecretDigests) -> Binding {
        let cost = cost.and_then(|cost| self.cost(cost));
        let over = |secrets: &SecretDigests| {
            let acting = roots.iter().filter(|root| !root.is_provisional() && root.would_act());
            let members = acting.map(|root| {
                (root.path.as_str(), secrets.0.get(&root.path).or(root.exact_digest.as_ref()).map(String::as_str))
            });
            let cost = cost.as_deref().map(|cost| (COST_MEMBER, Some(cost)));
            self.set_of_kind("terragucci-exact-set", members.chain(cost).collect())
        };
        let exact = over(&SecretDigests::default());
        Binding { values: Values::Real(if secrets.0.is_empty() { exact.clone() } else { over(secrets) }), exact }
    }
}
