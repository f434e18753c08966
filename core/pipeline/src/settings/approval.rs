//! The keys `approval` and `approval_rules`.

use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use terragucci_analysis::Query;
use terragucci_core::config::{Either, choice};

use crate::Globs;
use crate::config_values::Count;
use crate::gate::{ApprovalRule, Mode};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ApprovalKeys {
    #[serde(deserialize_with = "mode")]
    pub mode: Option<Mode>,
    /// Upstream's. Under `sealed` we always do.
    pub require_signed: Option<IgnoredAny>,
}

fn mode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Mode>, D::Error> {
    choice(deserializer, &Mode::NAMES).map(Some)
}

impl ApprovalKeys {
    pub fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let named = |word: &str| Mode::NAMES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
        match Either::<Self>::deserialize(deserializer)? {
            Either::Mapping(keys) => Ok(keys),
            Either::Text(word) if named(&word).is_some() => {
                Ok(Self { mode: named(&word).map(|(_, mode)| mode), ..Self::default() })
            }
            _ => Err(D::Error::custom("one of ledger, pr-review, sealed")),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RuleKeys {
    roots: Vec<String>,
    #[serde(deserialize_with = "query")]
    query: Option<String>,
    count: Option<Count>,
    roles: Vec<String>,
    codeowners: bool,
    not_author: Option<bool>,
}

fn query<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(deserializer)?;
    match text.parse::<Query>() {
        Ok(query) if query.is_empty() => Err(D::Error::custom("a query, such as `access:wider`")),
        Ok(_) => Ok(Some(text)),
        Err(error) => Err(D::Error::custom(format!("a query; {}", error.message()))),
    }
}

impl From<RuleKeys> for ApprovalRule {
    fn from(keys: RuleKeys) -> Self {
        Self {
            roots: Globs::new(keys.roots),
            query: keys.query,
            count: keys.count.map_or(1, |count| count.0 as u32),
            roles: keys.roles,
            codeowners: keys.codeowners,
            not_author: keys.not_author,
        }
    }
}
