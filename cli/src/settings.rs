//! The config file, and what the environment adds to it.

use std::env;
use std::path::{Path, PathBuf};

use terragucci_core::digest::Digests;
use terragucci_core::{Config, Error};

use crate::{Result, console, host};

const CONFIG_NAMES: [&str; 3] = ["terragucci.yml", "terragucci.yaml", "terragucci.json"];
pub const DIGEST_KEY: &str = "TERRAGUCCI_DIGEST_KEY";

/// A variable that is set to something.
pub fn variable(name: &str) -> Option<String> {
    env::var_os(name).map(|value| value.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

pub fn digests() -> Digests {
    let key = env::var_os(DIGEST_KEY).filter(|key| !key.is_empty());
    key.map_or_else(Digests::default, |key| Digests::keyed(key.as_encoded_bytes()))
}

pub fn load_config(given: Option<&Path>) -> Result<Config> {
    let Some(path) = given.map_or_else(find_config, |path| Ok(Some(path.into())))? else {
        return Ok(Config::default());
    };
    let config = host::read_file(&path).and_then(Config::parse).map_err(|error| error.about(path.display()))?;
    if !config.unused_keys.is_empty() {
        console::warning(&format!(
            "{}: this version does not act on {}",
            path.display(),
            config.unused_keys.join(", ")
        ));
    }
    Ok(config)
}

/// In the current folder, else in the nearest one above it, up to the top of the repository.
fn find_config() -> Result<Option<PathBuf>> {
    let here = env::current_dir().unwrap_or_default();
    let top = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    for levels in 0..=top {
        let folder: PathBuf = std::iter::repeat_n("..", levels).collect();
        let mut found = CONFIG_NAMES.iter().map(|name| folder.join(name)).filter(|path| path.exists());
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                let cause = format!("there are two config files, {} and {}", first.display(), second.display());
                return Err(Error::io(cause).with_hint("remove one, or choose with --config"));
            }
            (Some(only), None) => return Ok(Some(only)),
            (None, _) => {}
        }
    }
    Ok(None)
}

/// The values of the variables that `redact.env` names, where a `*` at the end stands for any text.
pub fn secrets(config: &Config) -> Vec<String> {
    let mut secrets = Vec::new();
    for pattern in &config.redact.env {
        let matches = |name: &str| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start));
        let count = secrets.len();
        let named = env::vars_os().filter(|(name, value)| matches(&name.to_string_lossy()) && !value.is_empty());
        secrets.extend(named.map(|(_, value)| value.to_string_lossy().into_owned()));
        if secrets.len() == count {
            console::warning(&format!(
                "`redact.env` names {pattern}, which is not set here, so its value cannot be hidden"
            ));
        }
    }
    secrets
}
