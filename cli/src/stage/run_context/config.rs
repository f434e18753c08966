//! The checkout's config, with the rules that judge a change taken from its base.

use std::path::Path;

use terragucci_core::config::{Config, GateRule, Gates};
use terragucci_pipeline::RunMode;
use terragucci_pipeline::settings::{CONFIG_NAMES, Settings};

use crate::Result;
use crate::judging::hiding_as;
use crate::settings::load_settings;
use crate::stage::git::Base;
use crate::stage::lineage::forerunner;
use crate::stage::scope::path_under;
use crate::stage::{Checkout, find_top, rules};

/// How many commits with unreadable rules are passed over in search of a sound one.
const MAX_PASSED_OVER: usize = 50;

/// The settings of a run, with the rules of the commit that judges it.
pub struct Judged {
    pub settings: Settings,
    /// The commit that has the signers and the policy's folder. `None` where the checkout's count.
    pub judge: Option<Base>,
    pub has_policy_at_base: bool,
    /// The gates as the checkout's config has them.
    pub own_gates: Gates,
    pub notices: Vec<String>,
}

/// The config's path from the top; `None` when it lies elsewhere, or there is none.
pub fn config_in(checkout: &Checkout) -> Option<String> {
    path_under(&checkout.top, checkout.config.as_ref()?)
}

/// The config as one commit has it.
struct Written {
    /// Empty if the commit has no config.
    text: Vec<u8>,
    /// Set if the config has moved since: the commit as seen from its old folder.
    moved_from: Option<Base>,
}

/// `None` for a config that the pipeline supplies from outside git, which no change can edit.
fn written_at(base: &Base, top: &Path, config: Option<&Path>) -> Option<Result<Written>> {
    let own = config.and_then(|config| path_under(top, config));
    let names = match &own {
        Some(path) if CONFIG_NAMES.contains(&path.as_str()) => CONFIG_NAMES.into(),
        Some(path) if base.is_tracked(path) => vec![path.as_str()],
        None if config.is_none() => CONFIG_NAMES.into(),
        _ => return None,
    };
    let text = names.iter().find_map(|name| base.file(name).transpose()).unwrap_or(Ok(Vec::new()));
    Some(text.map(|text| match text.is_empty().then(|| forerunner(base, own.as_deref())).flatten() {
        Some((base, text)) => Written { text, moved_from: Some(base) },
        None => Written { text, moved_from: None },
    }))
}

impl Written {
    fn settings(self, project: &str) -> Result<Settings> {
        let mut settings = Settings::parse(self.text, project)?;
        if self.moved_from.is_some() {
            // Its globs are of the paths that the roots had then.
            settings.config.gate = settings.config.gate.strictest().into();
        }
        Ok(settings)
    }
}

/// The rules at one commit, and that commit as they are read from it. `None` for a config that is the pipeline's own.
fn rules_at(base: &Base, checkout: &Checkout, own: &Settings, project: &str) -> Result<(Base, Option<Settings>)> {
    let written = written_at(base, &checkout.top, checkout.config.as_deref()).transpose()?;
    let base = written.as_ref().and_then(|written| written.moved_from.clone()).unwrap_or_else(|| base.clone());
    let settings = written.map(|written| written.settings(project)).transpose()?;
    settings.iter().try_for_each(Settings::check_redaction)?;
    rules::at_base(settings.as_ref().unwrap_or(own), &base, None)?;
    Ok((base, settings))
}

/// The gates of the commits between an apply's base and its own. The plan of each change was told to wait by the one
/// before it.
fn gates_since(base: &Base, checkout: &Checkout, project: &str) -> Vec<Gates> {
    let own = config_in(checkout);
    let paths = Vec::from_iter(CONFIG_NAMES.into_iter().chain(own.as_deref()));
    let gates = |commit: &Base| {
        let settings = written_at(commit, &checkout.top, checkout.config.as_deref())?.ok()?.settings(project).ok()?;
        settings.names_gate.then_some(settings.config.gate)
    };
    base.later_edits(&paths, MAX_PASSED_OVER).iter().filter_map(gates).collect()
}

pub fn load(checkout: &Checkout, base: Option<&Base>, project: &str, mode: &RunMode) -> Result<Judged> {
    let settings = load_settings(checkout.config.as_deref(), project)?;
    settings.check_redaction()?;
    let own_gates = settings.config.gate.clone();
    let mut judged = Judged { settings, judge: None, has_policy_at_base: false, own_gates, notices: Vec::new() };
    let Some(base) = base else { return Ok(judged) };
    if mode.applies() {
        // A commit with unreadable rules must not apply, or it would become the judge of the next.
        rules::of_checkout(&judged.settings, &checkout.top)?;
        for gates in gates_since(base, checkout, project) {
            judged.settings.config.gate.tighten(gates);
            judged.settings.names_gate = true;
        }
    }
    let mut fault = None;
    for commit in std::iter::successors(Some(base.clone()), Base::parent).take(MAX_PASSED_OVER) {
        match rules_at(&commit, checkout, &judged.settings, project) {
            Ok((commit, earlier)) => {
                // Even under the pipeline's own config the policy is read from the base, since the change may have
                // edited its folder.
                judged.has_policy_at_base = earlier.as_ref().is_none_or(|earlier| earlier.policy.is_some());
                if let Some(earlier) = earlier {
                    judged.judge_by(earlier, mode);
                }
                // Rules that cannot be read may be stricter than the ancestor's, and another release may have applied them.
                if let Some(fault) = fault {
                    judged
                        .notices
                        .push(format!("{fault}; its ancestor {} judges this run, and every wave waits", commit.name));
                    judged.settings.config.gate = GateRule::Always.into();
                    judged.settings.names_gate = true;
                }
                judged.judge = Some(commit);
                return Ok(judged);
            }
            Err(cause) => {
                fault.get_or_insert_with(|| {
                    format!("the rules of the base, {}, cannot be read: {}", base.name, cause.message())
                });
            }
        }
    }
    // The change that mends the rules must be able to pass, so it is judged by its own, and a person has to look.
    let mut strictest = Settings {
        config: hiding_as(&judged.settings.config),
        approval: judged.settings.approval,
        ..Settings::default()
    };
    strictest.config.gate = GateRule::Always.into();
    strictest.names_gate = true;
    judged.notices.extend(fault.map(|fault| format!("{fault}; every wave waits for an approval")));
    judged.judge_by(strictest, mode);
    Ok(judged)
}

impl Judged {
    fn judge_by(&mut self, earlier: Settings, mode: &RunMode) {
        let at_once = self.settings.scope_changed_from(&earlier).join(", ");
        if !at_once.is_empty() {
            self.notices.push(format!("the change alters what this report covers, through {at_once} in the config"));
        }
        let overruled = self.settings.judge_by(earlier).join(", ");
        self.notices.extend((!overruled.is_empty()).then(|| overruled_notice(&overruled, mode)));
    }
}

pub fn overruled_notice(keys: &str, mode: &RunMode) -> String {
    let when = if mode.applies() { "once a commit with it has applied whole" } else { "once it is merged" };
    format!("the change to {keys} in the config counts {when}; the base judges this run")
}

/// Whether a commit has a config at all.
pub fn has_config(base: &Base, checkout: &Checkout) -> bool {
    written_at(base, &checkout.top, checkout.config.as_deref())
        .is_some_and(|written| written.is_ok_and(|written| !written.text.is_empty()))
}

/// The settings as the base has them, whatever the change says. A config from outside the checkout is the pipeline's
/// own, and is used as it is.
pub fn settings_at(base: &Base, top: &Path, config: Option<&Path>, project: &str) -> Result<Settings> {
    let Some(written) = written_at(base, top, config) else { return load_settings(config, project) };
    let written = written.map_err(|error| error.with_hint("fetch it, or name another in --base"));
    written
        .and_then(|written| written.settings(project))
        .map_err(|error| error.about(format!("the config at {}", base.name)))
}

/// The config at the commit `name`, which is fetched if need be. `None` if the config is the pipeline's own.
pub fn config_at(name: &str, given: Option<&Path>) -> Result<Option<Result<Config>>> {
    let (top, path) = find_top(given)?;
    let written = written_at(&Base::fetched(name.into(), &top), &top, path.as_deref());
    Ok(written.map(|written| written.and_then(|written| Config::parse(written.text))))
}
