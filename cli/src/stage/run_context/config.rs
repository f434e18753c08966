//! The checkout's config, with the rules that judge a change taken from its base.

use std::path::Path;

use terragucci_model::Error;
use terragucci_pipeline::RunMode;
use terragucci_pipeline::settings::Settings;

use crate::Result;
use crate::settings::{CONFIG_NAMES, load_settings};
use crate::stage::Checkout;
use crate::stage::failure::without_hint;
use crate::stage::git::Base;

/// Where the policy's folder is to be read.
pub enum PolicyPlace {
    Checkout,
    Base,
    /// At the base, which cannot be read for this reason.
    Unreadable(Error),
}

/// The config's path from the top; `None` when it lies elsewhere, or there is none.
pub fn path_in_checkout(checkout: &Checkout) -> Option<String> {
    path_under(&checkout.top, checkout.config.as_ref()?)
}

fn path_under(top: &Path, file: &Path) -> Option<String> {
    let path = std::path::absolute(file).ok()?;
    let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
    Some(path.strip_prefix(top).ok()?.to_string_lossy().into())
}

/// The config's text at the base. `None` for a config that the pipeline supplies from outside git, which no change can
/// edit.
fn text_at(base: &Base, top: &Path, config: Option<&Path>) -> Option<Result<Vec<u8>>> {
    let own = config.and_then(|config| path_under(top, config));
    let names = match &own {
        Some(path) if CONFIG_NAMES.contains(&path.as_str()) => CONFIG_NAMES.into(),
        Some(path) if base.is_tracked(path) => vec![path.as_str()],
        None if config.is_none() => CONFIG_NAMES.into(),
        _ => return None,
    };
    Some(names.iter().find_map(|name| base.file(name).transpose()).unwrap_or(Ok(Vec::new())))
}

pub fn load(
    checkout: &Checkout,
    base: Option<&Base>,
    project: &str,
    mode: &RunMode,
    notices: &mut Vec<String>,
) -> Result<(Settings, PolicyPlace)> {
    let mut settings = load_settings(checkout.config.as_deref(), project)?;
    let Some(base) = base else { return Ok((settings, PolicyPlace::Checkout)) };
    let unjudged = |cause: &str| {
        Error::refused(format!("nothing applies, because the rules come from the base, {}, and {cause}", base.name))
            .with_hint("name a commit that is fetched, and whose config is sound, in --base")
    };
    if mode.applies() {
        base.commit().map_err(|cause| unjudged(cause.message()))?;
    }
    // Even under such a config the policy is read from the base, since the change may have edited its folder.
    let Some(text) = text_at(base, &checkout.top, checkout.config.as_deref()) else {
        return Ok((settings, PolicyPlace::Base));
    };
    let parsed = text.clone().and_then(|text| Settings::parse(text, project)).map_err(without_hint);
    match parsed {
        Ok(earlier) => {
            let policy_place = if earlier.policy.is_some() { PolicyPlace::Base } else { PolicyPlace::Checkout };
            let at_once = settings.scope_changed_from(&earlier).join(", ");
            let overruled = settings.judge_by(earlier).join(", ");
            if !at_once.is_empty() {
                notices.push(format!(
                    "the change alters what this report covers or shows, through {at_once} in the config"
                ));
            }
            if !overruled.is_empty() {
                let when = if mode.applies() { "from the next commit on" } else { "once it is merged" };
                notices
                    .push(format!("the change to {overruled} in the config counts {when}; the base judges this run"));
            }
            Ok((settings, policy_place))
        }
        Err(cause) if mode.applies() => Err(unjudged(&format!("its config cannot be read: {cause}"))),
        Err(cause) => {
            let says_policy = text.is_ok_and(|text| String::from_utf8_lossy(&text).contains("policy"));
            notices.push(format!(
                "the rules of the base did not judge this run, because its config cannot be read: {cause}"
            ));
            without_base(settings, format!("the config at {} cannot be read: {cause}", base.name), says_policy)
        }
    }
}

/// The settings as the base has them, whatever the change says. A config from outside the checkout is the pipeline's
/// own, and is used as it is.
pub fn settings_at(base: &Base, top: &Path, config: Option<&Path>, project: &str) -> Result<Settings> {
    let Some(text) = text_at(base, top, config) else { return load_settings(config, project) };
    let text = text.map_err(|error| error.with_hint("fetch it, or name another in --base"));
    text.and_then(|text| Settings::parse(text, project))
        .map_err(|error| error.about(format!("the config at {}", base.name)))
}

fn without_base(mut settings: Settings, cause: String, says_policy: bool) -> Result<(Settings, PolicyPlace)> {
    if !settings.steps.is_empty() || settings.cost.as_ref().is_some_and(|cost| cost.approve_above.is_some()) {
        return Err(Error::refused(format!("`steps` and `cost.approve_above` come from the base, and {cause}"))
            .with_hint("fetch the base with its history (`fetch-depth: 0`, or `GIT_DEPTH: 0`), or mend its config"));
    }
    if let Some(policy) = &mut settings.policy {
        policy.overriders.clear();
    }
    if says_policy {
        settings.policy.get_or_insert_default();
    }
    Ok((settings, PolicyPlace::Unreadable(Error::config(cause))))
}
