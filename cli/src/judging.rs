//! Which commit judges a change, and what counts where its config cannot be read.

use terragucci_core::config::{Config, RedactConfig};

use crate::environment::variable;
use crate::forge::CiEnvironment;

pub fn given_base(flag: Option<String>) -> Option<String> {
    flag.or_else(|| variable("TG_BASE")).filter(|name| !name.is_empty())
}

pub fn target_of_pull_request() -> Option<String> {
    CiEnvironment::get().target_branch().map(|branch| format!("origin/{branch}"))
}

/// The base that a flag, `TG_BASE` or a pull request's job names.
pub fn named_base(flag: Option<String>) -> Option<String> {
    given_base(flag).or_else(target_of_pull_request)
}

/// What stands in for a base that cannot be read: a config that hides all that `config` does, and uncovers nothing.
pub fn hiding_as(config: &Config) -> Config {
    let RedactConfig { patterns, names, env, .. } = config.redact.clone();
    Config { redact: RedactConfig { patterns, names, env, ..RedactConfig::default() }, ..Config::default() }
}
