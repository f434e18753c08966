//! The key `findings`: other severities for rules, and rules of a repository's own.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use terragucci_analysis::Query;
use terragucci_model::schema::Severity;
use terragucci_model::{Result, Rule};

use super::forms::{ByRoot, by_root, of_root};
use super::{choice, parsed};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FindingsConfig {
    /// By rule.
    severity: BTreeMap<String, Severities>,
    pub(crate) rules: Vec<QueryRule>,
}

/// A rule that raises a finding for each change that a query selects.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct QueryRule {
    #[serde(deserialize_with = "name")]
    pub name: String,
    #[serde(deserialize_with = "query")]
    pub query: Query,
    pub message: String,
    #[serde(default, deserialize_with = "severity")]
    pub severity: Severity,
}

impl FindingsConfig {
    /// What the config says of a rule in a root, if anything. `Some(None)` turns it off.
    pub(crate) fn severity_of(&self, rule: &str, root: &str) -> Option<Option<Severity>> {
        of_root(&self.severity.get(rule)?.0, root).map(|level| level.0.clone())
    }

    /// A misspelt rule would otherwise keep its severity without a word.
    pub(super) fn check(&self) -> Result<()> {
        let mut built_in = self.severity.keys().filter(|id| self.rules.iter().all(|own| own.name != **id));
        built_in.try_for_each(|id| Rule::with_id(id).map(drop)).map_err(|error| error.about("`findings.severity`"))
    }
}

/// A severity, or `off`.
#[derive(Debug, Clone, PartialEq)]
struct Level(Option<Severity>);

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let choices = [
            ("high", &Some(Severity::High)),
            ("medium", &Some(Severity::Medium)),
            ("low", &Some(Severity::Low)),
            ("off", &None),
        ];
        choice(deserializer, &choices).cloned().map(Self)
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Severities(ByRoot<Level>);

impl<'de> Deserialize<'de> for Severities {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        by_root(deserializer, "high, medium, low or off, or lines of `glob: severity`").map(Self)
    }
}

fn name<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<String, D::Error> {
    parsed(deserializer, "a name of small letters, digits and `-` that no built-in rule has", |name| {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte));
        (is_plain && !name.is_empty() && Rule::with_id(name).is_err()).then(|| name.into())
    })
}

fn query<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Query, D::Error> {
    match String::deserialize(deserializer)?.parse::<Query>() {
        Ok(query) if query.is_empty() => Err(D::Error::custom("a query, such as `type:aws_route53_* action:delete`")),
        Ok(query) => Ok(query),
        Err(error) => Err(D::Error::custom(format!("a query; {}", error.message()))),
    }
}

fn severity<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Severity, D::Error> {
    choice(deserializer, &[("high", &Severity::High), ("medium", &Severity::Medium), ("low", &Severity::Low)]).cloned()
}
