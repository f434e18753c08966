//! The digests that tie an approval to the plans that were approved.
//!
//! Each is SHA-256 over the canonical JSON (RFC 8785) of `{"kind":…,"subject":…}`. The plan, set and cost digests are
//! upstream's, and so share its gaps: they miss moves, triggered actions and the last digits of integers above 2^53.
//! The exact digest closes those. Without a key they are taken after redaction, and a [`Binding`] covers the hidden
//! values with Argon2id. `docs/digests.md` has each subject.
//!
//! ```
//! use terragucci_core::digest::Digests;
//!
//! assert_eq!(
//!     Digests::default().plan("{}")?,
//!     "jcs1-sha256:7fc6c31e59dbac13dc7a09e9cbd51b0d7df244f03841a2cafffe14b23ba9e804",
//! );
//! # Ok::<(), terragucci_core::Error>(())
//! ```

mod binding;
mod collation;
mod exact;
mod open;
mod plan;
mod wave;

use std::fmt::Write;

use base16ct::lower::encode_string as hex;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use terragucci_model::json::{self, Index, Node, code_unit_order};
use terragucci_model::schema::WaveCost;
use terragucci_model::{Error, ErrorKind};

use crate::plan::ResourceChange;

pub use self::binding::{Binding, SecretDigests};
pub(crate) use self::exact::ExactEntry;
pub use self::wave::COST_MEMBER;

const PLAIN_PREFIX: &str = "jcs1-sha256:";
pub const KEYED_PREFIX: &str = "jcs1-hmac-sha256:";

/// Computes digests: SHA-256 by default, or HMAC-SHA-256 with a key.
#[derive(Clone, Default)]
pub struct Digests {
    keyed: Option<Hmac<Sha256>>,
}

impl Digests {
    /// Digests that are HMAC-SHA-256 under `key`, with the prefix `jcs1-hmac-sha256:`.
    pub fn keyed(key: &[u8]) -> Self {
        Self { keyed: Some(Hmac::new_from_slice(key).expect("HMAC takes a key of any length")) }
    }

    pub fn is_keyed(&self) -> bool {
        self.keyed.is_some()
    }

    /// Upstream's plan digest of the output of `show -json`, over all of its values.
    pub fn plan(&self, plan: &str) -> Result<String, Error> {
        let index = index(plan)?;
        self.of_whole_plan(index.root(plan))
    }

    /// The same for a plan that is parsed already.
    pub fn of_whole_plan(&self, plan: Node<'_>) -> Result<String, Error> {
        let entries = Vec::from_iter(plan.items_of("resource_changes").map(ResourceChange::new));
        self.of_plan(plan, entries.iter()).ok_or_else(too_large)
    }

    /// The set digest over roots and their digests, given in any order.
    pub fn set<'a>(&self, members: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> String {
        self.set_of_kind("change-set", members.into_iter().collect())
    }

    /// The digest of a wave's cost estimate, which joins the roots in the wave's set digests. `None` without
    /// `approve_above`, since the cost then needs no approval.
    pub fn cost(&self, cost: &WaveCost) -> Option<String> {
        let number = |number: f64| ryu_js::Buffer::new().format(number).to_owned();
        let mut unestimated: Vec<_> = cost.unestimated.iter().collect();
        unestimated.sort_by(|a, b| code_unit_order(a, b));
        let mut hasher = self.start("terragucci-wave-cost");
        _ = write!(
            hasher.text(),
            r#"{{"approve_above":{},"currency":{},"monthly_delta":{},"unestimated":[{}]}}"#,
            number(cost.approve_above?),
            json::quoted(&cost.currency),
            cost.monthly_delta.map_or("null".into(), number),
            unestimated.iter().map(|path| json::quoted(path)).collect::<Vec<_>>().join(","),
        );
        Some(hasher.finish())
    }

    fn set_of_kind(&self, kind: &str, mut members: Vec<(&str, Option<&str>)>) -> String {
        members.sort_by(|a, b| code_unit_order(a.0, b.0));
        let mut hasher = self.start(kind);
        hasher.list(members, |(path, digest), out| {
            let digest = digest.map_or("null".into(), json::quoted);
            _ = write!(out, r#"{{"member":{},"planDigest":{digest}}}"#, json::quoted(path));
        });
        hasher.finish()
    }

    /// Starts the digest of `{"kind":kind,"subject":…}`. The caller writes the subject as canonical JSON.
    pub fn start(&self, kind: &str) -> Hasher {
        let state = self.keyed.clone().map_or_else(|| State::Plain(Sha256::new()), State::Keyed);
        Hasher { state, pending: format!(r#"{{"kind":"{kind}","subject":"#) }
    }
}

/// The canonical form (RFC 8785) of a JSON text.
pub fn canonical(text: &str) -> Result<String, Error> {
    let mut out = String::new();
    write_rounded(index(text)?.root(text), &mut out).ok_or_else(too_large)?;
    Ok(out)
}

fn index(text: &str) -> Result<Index, Error> {
    Index::new(text).map_err(|fault| crate::input::json_error(text, fault))
}

fn too_large() -> Error {
    Error::new(ErrorKind::Input, "a number is too large for the canonical form, which holds doubles")
}

/// Canonical JSON, in which every number goes through a double.
fn write_rounded(node: Node<'_>, out: &mut String) -> Option<()> {
    json::write_canonical(node, out, |number, out| {
        let double = number.parse().ok().filter(|double: &f64| double.is_finite())?;
        out.push_str(ryu_js::Buffer::new().format_finite(double));
        Some(())
    })
}

enum State {
    Plain(Sha256),
    Keyed(Hmac<Sha256>),
}

/// Hashes the `subject` piece by piece as it is written, so that a large one is never held in memory whole.
pub struct Hasher {
    state: State,
    pending: String,
}

impl Hasher {
    /// The buffer to append the next part of the subject to.
    pub fn text(&mut self) -> &mut String {
        if self.pending.len() > 1 << 14 {
            self.flush();
        }
        &mut self.pending
    }

    /// Appends a JSON array, calling `write` for each item.
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(T, &mut String)) {
        self.pending.push('[');
        for (position, item) in items.into_iter().enumerate() {
            self.pending.push_str(if position == 0 { "" } else { "," });
            write(item, self.text());
        }
        self.pending.push(']');
    }

    fn flush(&mut self) {
        match &mut self.state {
            State::Plain(state) => Digest::update(state, &self.pending),
            State::Keyed(state) => Mac::update(state, self.pending.as_bytes()),
        }
        self.pending.clear();
    }

    pub fn finish(mut self) -> String {
        self.pending.push('}');
        self.flush();
        let (prefix, bytes) = match self.state {
            State::Plain(state) => (PLAIN_PREFIX, state.finalize()),
            State::Keyed(state) => (KEYED_PREFIX, state.finalize().into_bytes()),
        };
        prefix.to_owned() + &hex(&bytes)
    }

    /// The first 12 hex digits of the digest, for use as a short id.
    pub fn finish_short(self) -> String {
        let digest = self.finish();
        digest[digest.len() - 64..][..12].to_owned()
    }
}

/// The hex SHA-256 of `lines` joined by line feeds. Upstream computes the ids of overrides and audit entries this way.
pub fn lines_hash<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    hex(&Sha256::digest(lines.into_iter().collect::<Vec<_>>().join("\n")))
}

/// A short, stable name for a text.
pub fn short_name(text: &str) -> String {
    let mut hasher = Digests::default().start("name");
    json::push_quoted(hasher.text(), text);
    hasher.finish_short()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_javascript_prints_them() {
        let text = canonical("[1.0,-0,1e2,1e21,1e-7,0.000001,9007199254740993]").unwrap();
        assert_eq!(text, "[1,0,100,1e+21,1e-7,0.000001,9007199254740992]");
        assert!(canonical("1e400").is_err());
    }

    #[test]
    fn a_keyed_digest_is_an_hmac_of_the_same_text() {
        // From: printf '{"kind":"change-set","subject":[]}' | openssl dgst -sha256 -hmac key
        assert_eq!(
            Digests::keyed(b"key").set([]),
            "jcs1-hmac-sha256:2dc43283127e58aafe33c181abde8bb93947fe2392954f55af01da2a237bd392"
        );
    }
}
