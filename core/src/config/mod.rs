//! The keys of `terragucci.yml` that every command reads.

mod reader;

use serde::{Deserialize, Deserializer};
use terragucci_model::Result;
use terragucci_model::glob::Glob;
use terragucci_model::json::Node;

pub use self::reader::{ConfigText, Section, choice, parsed, read, section};
use crate::forge::ForgeKind;

/// The fields of [`Config`].
const OWN_KEYS: &[&str] = &["binary", "forge", "gate", "redact"];
/// The keys that only a stage reads. `terragucci-pipeline` checks their values.
const STAGE_KEYS: &[&str] = &[
    "approval",
    "cost",
    "decide",
    "ephemeral",
    "parallelism",
    "policy",
    "reports",
    "respond",
    "roots",
    "runtime",
    "steps",
    "telemetry",
    "terragrunt",
    "tips",
    "version",
    "waves",
];
/// The keys that only upstream's terragucci acts on. They are accepted, so that both programs can share a config.
const UPSTREAM_KEYS: &[&str] = &[
    "agent",
    "apply",
    "atlantis_comments",
    "atmos",
    "audit_region",
    "comments",
    "dashboards",
    "defaults",
    "drift",
    "env",
    "generate",
    "gitlab",
    "image",
    "locks",
    "modules",
    "notify",
    "oidc",
    "own_jobs",
    "projects",
    "review",
    "rollouts",
    "synth",
    "token_env",
    "url",
];

/// When a wave waits for an approval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum GateRule {
    Always,
    #[default]
    OnDestroy,
    Never,
}

impl GateRule {
    pub const NAMES: [(&str, Self); 4] = [
        ("always", Self::Always),
        ("never", Self::Never),
        ("on-destroy", Self::OnDestroy),
        ("on-destructive", Self::OnDestroy),
    ];

    pub fn or_stricter(self, other: Self) -> Self {
        if self == Self::Never || other == Self::Always { other } else { self }
    }
}

impl<'de> Deserialize<'de> for GateRule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        choice(deserializer, &Self::NAMES)
    }
}

/// What to hide beyond the built-in rules.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RedactConfig {
    /// Regular expressions. Whatever one matches is hidden.
    pub patterns: Vec<String>,
    /// Names, with `*` and `?`, whose values are hidden.
    pub names: Vec<String>,
    /// Names whose values stay readable although the name says secret. A marked value is always hidden.
    pub allow: Vec<String>,
    /// Values that are hidden only where a plan marks them, and not in their copies.
    pub public: Vec<String>,
    /// Names, with `*` and `?`, of the environment variables whose values are secrets.
    pub env: Vec<String>,
    /// Show the values of plans from before Terraform 0.15, which mark none as sensitive.
    pub show_unmarked: bool,
}

impl RedactConfig {
    /// The values of the variables that `env` names, and a warning for each name or glob that matches no variable.
    pub fn secrets_among(&self, variables: &[(String, String)]) -> (Vec<String>, Vec<String>) {
        let mut secrets = Vec::new();
        let mut warnings = Vec::new();
        for pattern in &self.env {
            let glob = Glob::new(pattern);
            let count = secrets.len();
            let named = variables.iter().filter(|(name, value)| glob.matches(name) && !value.is_empty());
            secrets.extend(named.map(|(_, value)| value.clone()));
            if secrets.len() == count {
                warnings.push(format!(
                    "`redact.env` names {pattern}, which is not set here, so its value cannot be hidden"
                ));
            }
        }
        (secrets, warnings)
    }
}

/// The settings of a repository.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Config {
    /// `tofu`, `terraform` or `choudoufu`.
    #[serde(deserialize_with = "binary")]
    pub binary: Option<String>,
    #[serde(deserialize_with = "forge")]
    pub forge: Option<ForgeKind>,
    pub gate: GateRule,
    pub redact: RedactConfig,
    /// The keys that are valid, but that this version does not act on.
    #[serde(skip)]
    pub unused_keys: Vec<String>,
}

impl Config {
    /// Reads a config in YAML or JSON. An unknown key is an error.
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        Self::of(&section(ConfigText::new(bytes)?.root(), "the config")?)
    }

    /// Reads the keys at the top of a config.
    pub fn of(keys: &[(String, Node<'_>)]) -> Result<Self> {
        let used = [OWN_KEYS, STAGE_KEYS].concat();
        let mut config: Self = read(keys)?;
        for (key, _) in keys {
            if UPSTREAM_KEYS.contains(&key.as_str()) {
                config.unused_keys.push(key.clone());
            } else if !used.contains(&key.as_str()) {
                return Err(reader::unknown_key("", key, &used, UPSTREAM_KEYS));
            }
        }
        Ok(config)
    }

    pub fn unused_keys_warning(&self) -> Option<String> {
        (!self.unused_keys.is_empty()).then(|| format!("this version does not act on {}", self.unused_keys.join(", ")))
    }
}

fn binary<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<String>, D::Error> {
    choice(deserializer, &["tofu", "terraform", "choudoufu"].map(|name| (name, name))).map(|name| Some(name.into()))
}

fn forge<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<ForgeKind>, D::Error> {
    choice(deserializer, &ForgeKind::NAMES).map(Some)
}
