//! The keys of `terragucci.yml` that every command reads.

mod drift;
mod findings;
mod forms;
mod gate;
mod reader;

use serde::{Deserialize, Deserializer};
use terragucci_model::Result;
use terragucci_model::glob::Glob;
use terragucci_model::json::Node;

pub use self::drift::DriftConfig;
pub use self::findings::FindingsConfig;
pub use self::forms::Either;
pub use self::gate::{GateRule, Gates};
pub use self::reader::{ConfigText, Section, choice, parsed, read, section};
use crate::forge::ForgeKind;

/// The fields of [`Config`].
const OWN_KEYS: &[&str] = &["binary", "digests", "drift", "findings", "forge", "gate", "redact"];
/// The keys that only a stage reads. `terragucci-pipeline` checks their values.
const STAGE_KEYS: &[&str] = &[
    "approval",
    "approval_rules",
    "cost",
    "decide",
    "ephemeral",
    "forget",
    "layouts",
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
    "volatile",
    "waves",
];
/// The keys that only upstream's terragucci acts on. They are accepted, so that both programs can share a config.
const UPSTREAM_KEYS: &[&str] = &[
    "agent",
    "apply",
    "atlantis_comments",
    "atmos",
    "audit_region",
    "branches",
    "comments",
    "dashboards",
    "defaults",
    "env",
    "environments",
    "forge_url",
    "generate",
    "gitlab",
    "identity",
    "image",
    "locks",
    "modules",
    "notify",
    "oidc",
    "own_jobs",
    "pass",
    "projects",
    "review",
    "rollouts",
    "runner",
    "sources",
    "synth",
    "token_env",
    "url",
];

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
    /// Show the values of plans from before Terraform 0.15.1, which do not mark their secrets.
    pub show_unmarked: bool,
    /// The patterns, names and variables that the change under review adds to those of its base.
    #[serde(skip)]
    pub proposed_patterns: Vec<String>,
    #[serde(skip)]
    pub proposed_names: Vec<String>,
    #[serde(skip)]
    pub proposed_env: Vec<String>,
}

impl RedactConfig {
    /// The values of the variables that `env` names, and a warning for each name or glob that matches no variable. The
    /// values of those that a change adds become patterns of that change.
    pub fn take_secrets(&mut self, variables: &[(String, String)]) -> (Vec<String>, Vec<String>) {
        let is_proposed = |name: &str| self.proposed_env.iter().any(|pattern| Glob::new(pattern).matches(name));
        let proposed = variables.iter().filter(|(name, value)| is_proposed(name) && value.len() >= 4);
        self.proposed_patterns.extend(proposed.map(|(_, value)| regex::escape(value)));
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
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Config {
    /// `tofu`, `terraform` or `choudoufu`.
    #[serde(deserialize_with = "binary")]
    pub binary: Option<String>,
    #[serde(deserialize_with = "forge")]
    pub forge: Option<ForgeKind>,
    /// `digests: upstream`, under which unkeyed digests cover hidden values too.
    #[serde(rename = "digests", deserialize_with = "upstream_digests")]
    pub upstream_digests: bool,
    pub gate: Gates,
    pub findings: FindingsConfig,
    pub drift: DriftConfig,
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
        // Upstream has a schedule under `drift`.
        let is_upstreams = |(key, value): &(String, Node<'_>)| {
            UPSTREAM_KEYS.contains(&key.as_str()) || (key == "drift" && value.get("ignore").is_none())
        };
        let mut config: Self = read(&Vec::from_iter(keys.iter().filter(|entry| !is_upstreams(entry)).cloned()))?;
        config.findings.check()?;
        for entry @ (key, _) in keys {
            if is_upstreams(entry) {
                config.unused_keys.push(key.clone());
            } else if !used.contains(&key.as_str()) {
                return Err(reader::unknown_key("", key, &used, UPSTREAM_KEYS));
            }
        }
        Ok(config)
    }

    /// Takes what keeps secrets and what judges from the config of a change's base, so that a change can neither
    /// uncover a secret nor silence a finding. What it hides in addition counts at once, within limits. Returns the
    /// keys in which the change was overruled.
    pub fn judge_by(&mut self, base: Self) -> Vec<&'static str> {
        let asked = std::mem::replace(&mut self.redact, base.redact);
        let redact = &mut self.redact;
        let only_in =
            |one: &[String], other: &[String]| Vec::from_iter(one.iter().filter(|it| !other.contains(it)).cloned());
        let is_looser = [
            (&asked.allow, &redact.allow),
            (&asked.public, &redact.public),
            (&redact.patterns, &asked.patterns),
            (&redact.names, &asked.names),
            (&redact.env, &asked.env),
        ]
        .iter()
        .any(|(one, other)| !only_in(one, other).is_empty());
        let keys = [
            ("redact", is_looser || (asked.show_unmarked && !redact.show_unmarked)),
            ("digests", self.upstream_digests && !base.upstream_digests),
            ("findings", self.findings != base.findings),
        ];
        self.findings = base.findings;
        redact.proposed_patterns = only_in(&asked.patterns, &redact.patterns);
        redact.proposed_names = only_in(&asked.names, &redact.names);
        redact.proposed_env = only_in(&asked.env, &redact.env);
        redact.allow.retain(|name| asked.allow.contains(name));
        redact.public.retain(|value| asked.public.contains(value));
        redact.show_unmarked &= asked.show_unmarked;
        self.upstream_digests &= base.upstream_digests;
        keys.into_iter().filter(|(_, is_overruled)| *is_overruled).map(|(key, _)| key).collect()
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

fn upstream_digests<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<bool, D::Error> {
    choice(deserializer, &[("redacted", false), ("upstream", true)])
}
