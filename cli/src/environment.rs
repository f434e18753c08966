//! The variables of this process.

use std::env;
use std::ffi::OsString;

pub const DIGEST_KEY: &str = "TERRAGUCCI_DIGEST_KEY";
pub const PLAN_KEY: &str = "TERRAGUCCI_PLAN_KEY";

/// The value of an environment variable. An empty one counts as not set, as CI systems pass missing secrets so.
pub fn variable(name: &str) -> Option<String> {
    env::var_os(name).map(|value| value.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

pub fn variables() -> Vec<(String, String)> {
    let text = |text: OsString| text.to_string_lossy().into_owned();
    env::vars_os().map(|(name, value)| (text(name), text(value))).collect()
}
