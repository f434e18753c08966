//! The keys for pull requests: the check of a description, and ephemeral environments.

use jiff::SignedDuration;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use terragucci_core::config::{Either, choice, parsed};
use terragucci_model::{Error, Result};

use crate::Globs;
use crate::config_values::{Count, Text, Word};

const DEFAULT_BACKEND: &str = "laya";
const DEFAULT_THRESHOLD: f64 = 0.8;
const MINUTE: SignedDuration = SignedDuration::from_mins(1);
const HOUR: SignedDuration = SignedDuration::from_hours(1);
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// The service that judges a description.
#[derive(Debug, Clone, PartialEq)]
pub struct Decide {
    pub backend: &'static str,
    pub url: String,
    pub model: Option<String>,
    pub token_env: Option<String>,
    pub threshold: f64,
}

impl Decide {
    /// Only the command that asks the service needs these keys, so a config that lacks them still plans.
    pub fn check(&self) -> Result<()> {
        let missing = if self.url.is_empty() {
            "url"
        } else if self.model.is_none() && self.backend != DEFAULT_BACKEND {
            "model"
        } else {
            return Ok(());
        };
        Err(Error::config(format!("`decide` has no `{missing}`"))
            .with_hint("add it, or remove `decide` to match names instead"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DecideKeys {
    #[serde(deserialize_with = "backend")]
    backend: Option<Word>,
    url: Option<Text>,
    model: Option<Text>,
    token_env: Option<Text>,
    #[serde(rename = "thresholds", deserialize_with = "threshold")]
    threshold: Option<f64>,
}

impl From<DecideKeys> for Decide {
    fn from(keys: DecideKeys) -> Self {
        Self {
            backend: keys.backend.unwrap_or(DEFAULT_BACKEND),
            url: keys.url.map(|text| text.0).unwrap_or_default(),
            model: keys.model.map(|text| text.0),
            token_env: keys.token_env.map(|text| text.0),
            threshold: keys.threshold.unwrap_or(DEFAULT_THRESHOLD),
        }
    }
}

fn backend<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Word>, D::Error> {
    choice(deserializer, &["laya", "von", "decider", "jev"].map(|name| (name, name))).map(Some)
}

/// Upstream has a threshold for each kind of question. Only `noul`, for a yes or a no, is used here.
fn threshold<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<f64>, D::Error> {
    let thresholds = serde_json::Value::deserialize(deserializer)?;
    match thresholds.get("noul").map(serde_json::Value::as_f64) {
        None => Ok(None),
        Some(Some(threshold)) if (0.0..=1.0).contains(&threshold) => Ok(Some(threshold)),
        Some(_) => Err(D::Error::custom("`noul` a number from 0 to 1")),
    }
}

/// The roots of which each pull request gets an environment of its own.
#[derive(Debug, Clone, PartialEq)]
pub struct Ephemeral {
    pub roots: Globs,
    /// How long an environment lives after its last apply.
    pub ttl: SignedDuration,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EphemeralKeys {
    roots: Vec<String>,
    #[serde(deserialize_with = "ttl")]
    ttl: Option<SignedDuration>,
    /// Checked but not used: the pipeline's own schedule says how often it sweeps.
    #[serde(rename = "sweep")]
    _sweep: Option<Count>,
}

impl Ephemeral {
    pub(super) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Self>, D::Error> {
        match Either::<EphemeralKeys>::deserialize(deserializer)? {
            Either::Bool(false) => Ok(None),
            Either::Mapping(keys) => Ok(Some(Self { roots: Globs::new(keys.roots), ttl: keys.ttl.unwrap_or(DAY) })),
            _ => Err(D::Error::custom("false, or lines of `key: value`")),
        }
    }
}

fn ttl<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<SignedDuration>, D::Error> {
    let parse = |text: &str| {
        let units = [('m', MINUTE), ('h', HOUR), ('d', DAY)];
        let (count, unit) = units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))?;
        let count: u16 = count.parse().ok().filter(|count| *count > 0)?;
        Some(unit * i32::from(count))
    };
    parsed(deserializer, "minutes, hours or days, such as 90m, 24h or 7d", parse).map(Some)
}
