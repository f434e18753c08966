//! The config file, and what the environment adds to it.

use std::env;
use std::path::{Path, PathBuf};

use terragucci_core::Config;
use terragucci_core::digest::Digests;
use terragucci_model::Error;
use terragucci_pipeline::settings::{CONFIG_NAMES, Settings};

use crate::environment::DIGEST_KEY;
use crate::{Result, console, host};

pub const MIN_KEY_BYTES: usize = 16;

pub fn digests() -> Digests {
    let key = env::var_os(DIGEST_KEY).filter(|key| !key.is_empty());
    key.map_or_else(Digests::default, |key| Digests::keyed(key.as_encoded_bytes()))
}

/// For a run that writes digests, where an unset CI secret would quietly leave them plain.
pub fn digests_or_warn() -> Digests {
    if env::var_os(DIGEST_KEY).is_some_and(|key| key.is_empty()) {
        console::warning(&format!("{DIGEST_KEY} is empty, so the digests are not keyed"));
    } else if env::var_os(DIGEST_KEY).is_some_and(|key| key.len() < MIN_KEY_BYTES) {
        console::warning(&format!(
            "{DIGEST_KEY} is short enough to be guessed; use at least {MIN_KEY_BYTES} random characters"
        ));
    }
    digests()
}

pub fn load_config(given: Option<&Path>) -> Result<Config> {
    let Some(path) = given.map_or_else(find_config, |path| Ok(Some(path.into())))? else {
        return Ok(Config::default());
    };
    read_config(&path, Config::parse, |config| config)
}

/// Reads the whole config, with the keys that only the stages need.
pub fn load_settings(path: Option<&Path>, project: &str) -> Result<Settings> {
    let read = |path| read_config(path, |bytes| Settings::parse(bytes, project), |settings| &settings.config);
    path.map_or_else(|| Ok(Settings::default()), read)
}

/// Errors name the file, and keys that have no effect get their warning.
fn read_config<T>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T>, config: fn(&T) -> &Config) -> Result<T> {
    let parsed = host::read_file(path).and_then(parse).map_err(|error| error.about(path.display()))?;
    if let Some(warning) = config(&parsed).unused_keys_warning() {
        console::warning(&format!("{}: {warning}", path.display()));
    }
    Ok(parsed)
}

/// Looks for the config in the current folder, else in the nearest one above it, up to the top of the repository.
pub fn find_config() -> Result<Option<PathBuf>> {
    let here = env::current_dir().unwrap_or_default();
    let top = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    for levels in 0..=top {
        let folder: PathBuf = std::iter::repeat_n("..", levels).collect();
        let mut found = CONFIG_NAMES.iter().map(|name| folder.join(name)).filter(|path| path.exists());
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                let cause = format!("there are two config files, {} and {}", first.display(), second.display());
                return Err(Error::config(cause).with_hint("remove one, or choose with --config"));
            }
            (Some(only), None) => return Ok(Some(only)),
            (None, _) => {}
        }
    }
    Ok(None)
}

/// The values of those `variables` that `redact.env` names.
pub fn secrets(config: &mut Config, variables: &[(String, String)]) -> Vec<String> {
    let (secrets, warnings) = config.redact.take_secrets(variables);
    for warning in &warnings {
        console::warning(warning);
    }
    secrets
}
