//! The keys for what a pull request gets beside its plan: a check of its text, and a copy of some roots.

use terragucci_core::config::{section, unknown_key, wrong_value};
use terragucci_model::json::Node;
use terragucci_model::{Error, ErrorKind, Result};

use super::{count, globs, text, word};
use crate::Globs;
use crate::time::{DAY, HOUR, SECOND};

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
    pub(super) fn of(node: Node<'_>) -> Result<Self> {
        let mut decide = Self { backend: "laya", url: String::new(), model: None, token_env: None, threshold: 0.8 };
        for (key, value) in section(node, "`decide`")? {
            let name = format!("decide.{key}");
            match key.as_str() {
                "backend" => decide.backend = word(&name, value, &["laya", "von", "decider", "jev"])?,
                "url" => decide.url = text(&name, value)?,
                "model" => decide.model = Some(text(&name, value)?),
                "token_env" => decide.token_env = Some(text(&name, value)?),
                "thresholds" => {
                    let given = value
                        .get("noul")
                        .map_or(Some(decide.threshold), Node::as_f64)
                        .filter(|it| (0.0..=1.0).contains(it));
                    decide.threshold =
                        given.ok_or_else(|| wrong_value("decide.thresholds.noul", "a number from 0 to 1"))?;
                }
                _ => return Err(unknown_key("decide.", &key, "backend url model token_env thresholds")),
            }
        }
        Ok(decide)
    }

    /// Only the command that asks the service needs these, so a config that lacks them still plans.
    pub fn check(&self) -> Result<()> {
        let missing = [(self.url.is_empty(), "url"), (self.model.is_none() && self.backend != "laya", "model")];
        missing.into_iter().find(|(is_missing, _)| *is_missing).map_or(Ok(()), |(_, key)| {
            Err(Error::new(ErrorKind::Config, format!("`decide` has no `{key}`"))
                .with_hint("add it, or remove `decide` to match names instead"))
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ephemeral {
    pub roots: Globs,
    /// In milliseconds.
    pub ttl: i64,
}

impl Ephemeral {
    pub(super) fn of(node: Node<'_>) -> Result<Self> {
        let mut ephemeral = Self { roots: Globs::default(), ttl: DAY };
        for (key, value) in section(node, "`ephemeral`")? {
            let name = format!("ephemeral.{key}");
            match key.as_str() {
                "roots" => ephemeral.roots = globs(&name, value)?,
                "ttl" => {
                    let of_unit = |(unit, length): (char, i64)| {
                        Some(i64::from(value.text().strip_suffix(unit)?.parse::<u16>().ok()?) * length)
                    };
                    let ttl = [('m', 60 * SECOND), ('h', HOUR), ('d', DAY)]
                        .into_iter()
                        .find_map(of_unit)
                        .filter(|ttl| *ttl > 0);
                    ephemeral.ttl =
                        ttl.ok_or_else(|| wrong_value(&name, "minutes, hours or days, such as 90m, 24h or 7d"))?;
                }
                // How often a pipeline sweeps is its own matter.
                "sweep" => _ = count(&name, value)?,
                _ => return Err(unknown_key("ephemeral.", &key, "roots ttl sweep")),
            }
        }
        Ok(ephemeral)
    }
}
