//! The keys of `terragucci.yml` that steer a stage, and which of them come from the base.

mod approval;
mod file;
mod review;
mod store;
pub const CONFIG_NAMES: [&str; 3] = ["terragucci.yml", "terragucci.yaml", "terragucci.json"];

#[cfg(test)]
mod tests;

pub use self::review::{Decide, Ephemeral};
pub use self::store::{Listed, Reports, StoreSettings};
use terragucci_core::config::{Config, GateRule};
use terragucci_model::schema::{Moment, PolicyEngine, PolicyInput};
use terragucci_model::{Error, Result};

use super::Globs;
use super::config_values::text;
use super::gate::{ApprovalRule, Mode, Volatile};
use super::layout::Layouts;

/// The keys with which upstream's terragucci can make a gate stricter.
const UNKNOWN_GATE_KEYS: [&str; 1] = ["environments"];

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub config: Config,
    pub roots: Option<Globs>,
    pub layouts: Layouts,
    /// Which release of the binary plans which roots. The first match counts, and no globs means every root.
    pub versions: Vec<(Globs, String)>,
    pub parallelism: Option<usize>,
    pub canary: Globs,
    /// Roots, and the roots that go before them.
    pub after: Vec<(Globs, Vec<Globs>)>,
    /// Over how many jobs a wave may be split.
    pub jobs: Option<usize>,
    /// Whether the file sets `gate`. If not, `config.gate` holds the default.
    pub names_gate: bool,
    pub approval: Option<Mode>,
    pub approval_rules: Vec<ApprovalRule>,
    /// The base has none, so they are the change's, which may only ask for more.
    pub has_own_approval_rules: bool,
    pub policy: Option<PolicySettings>,
    pub cost: Option<CostSettings>,
    pub steps: Vec<Step>,
    /// The deleted roots whose resources are to be left running.
    pub forget: Globs,
    /// The values that may differ between a review or an approval and the apply.
    pub volatile: Volatile,
    pub no_tips: bool,
    pub trace_url: Option<String>,
    /// The variable that holds the headers for the trace's endpoint.
    pub headers_secret: Option<String>,
    pub terragrunt: TerragruntSettings,
    pub reports: Reports,
    /// `respond.description` is `off`.
    pub no_description_check: bool,
    pub decide: Option<Decide>,
    pub ephemeral: Option<Ephemeral>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PolicySettings {
    pub engine: PolicyEngine,
    pub path: String,
    pub namespace: Option<String>,
    pub input: PolicyInput,
    /// The URL of another repository, and a ref in it.
    pub source: Option<(String, String)>,
    /// Who may override a denial.
    pub overriders: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CostSettings {
    #[serde(deserialize_with = "text")]
    pub command: Option<String>,
    /// The variable that holds Infracost's key.
    #[serde(deserialize_with = "text")]
    pub key_secret: Option<String>,
    pub approve_above: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Step {
    pub name: String,
    pub run: String,
    pub when: Moment,
    /// No globs means every root.
    pub roots: Globs,
    /// A failure holds the wave instead of failing the root.
    pub holds: bool,
}

impl Step {
    pub fn is_for(&self, root: &str) -> bool {
        self.roots.is_empty() || self.roots.matches(root)
    }
}

#[derive(Debug, Clone, Default)]
pub struct TerragruntSettings {
    pub version: Option<String>,
    pub exclude: Globs,
    pub parallelism: Option<usize>,
    /// Dependents of a change are only listed, and not previewed.
    pub follow: bool,
}

impl Settings {
    /// Fails on a pattern that cannot be used, which is better found before the roots are planned than after.
    pub fn check_redaction(&self) -> Result<()> {
        terragucci_core::redact::Rules::new(&self.config.redact).map(drop)
    }

    /// The keys that decide what is planned, and that a change edits. Unlike its rules, these take effect
    /// before the merge, so a reviewer must be told.
    pub fn scope_changed_from(&self, base: &Self) -> Vec<&'static str> {
        let keys = [
            ("roots", self.roots != base.roots),
            ("layouts", self.layouts != base.layouts),
            ("terragrunt.exclude", self.terragrunt.exclude != base.terragrunt.exclude),
            ("terragrunt.dependents", self.terragrunt.follow != base.terragrunt.follow),
        ];
        keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key).collect()
    }

    /// Replaces the rules that judge a change with those of its base commit, so that a change cannot loosen its own
    /// checks. It can add a check that the base lacks.
    /// Returns the keys in which the change was overruled, but for `gate`, where that depends on the roots.
    pub fn judge_by(&mut self, base: Self) -> Vec<&'static str> {
        let asked = self.clone();
        // The base's rules for a change that takes such a key out are not known, so a person has to look.
        if base.check_gate_is_known().is_err() {
            self.config.gate.tighten(GateRule::Always.into());
            self.names_gate = true;
        }
        self.steps = base.steps;
        self.approval = base.approval;
        self.volatile = base.volatile;
        self.has_own_approval_rules = base.approval_rules.is_empty();
        if !self.has_own_approval_rules {
            self.approval_rules = base.approval_rules;
        }
        self.policy = base.policy.or(self.policy.take().map(|own| PolicySettings { overriders: Vec::new(), ..own }));
        self.cost = base.cost.or(self.cost.take().map(|cost| CostSettings { approve_above: None, ..cost }));
        self.config.gate.tighten(base.config.gate.clone());
        self.names_gate |= base.names_gate;
        self.reports.signed_link &= base.reports.signed_link;
        let mut overruled = self.config.judge_by(base.config);
        let keys = [
            ("reports.signed_link", asked.reports != self.reports),
            ("steps", asked.steps != self.steps),
            ("policy", asked.policy != self.policy),
            ("cost", asked.cost != self.cost),
            ("approval_rules", asked.approval_rules != self.approval_rules),
            ("volatile", asked.volatile != self.volatile),
            ("approval", asked.approval != self.approval),
        ];
        overruled.extend(keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key));
        overruled
    }

    /// Each glob that is meant to match a root, with its key.
    pub fn globs_of_roots(&self) -> Vec<(&'static str, String)> {
        let mut all = vec![("waves.canary", &self.canary)];
        all.extend(self.roots.iter().map(|globs| ("roots", globs)));
        all.extend(self.layouts.folders().map(|globs| ("layouts", globs)));
        all.extend(self.versions.iter().map(|(globs, _)| ("version", globs)));
        all.extend(self.steps.iter().map(|step| ("steps.roots", &step.roots)));
        all.extend(self.approval_rules.iter().map(|rule| ("approval_rules.roots", &rule.roots)));
        all.extend(self.ephemeral.iter().map(|ephemeral| ("ephemeral.roots", &ephemeral.roots)));
        let each = all.into_iter().flat_map(|(key, globs)| globs.written().map(move |glob| (key, glob.into())));
        each.chain(self.config.gate.globs().map(|glob| ("gate", glob.into()))).collect()
    }

    /// Whether a step runs before a root's plan.
    pub fn prepares(&self, root: &str) -> bool {
        let early = [Moment::BeforeInit, Moment::AfterInit, Moment::BeforePlan];
        self.steps.iter().any(|step| early.contains(&step.when) && step.is_for(root))
    }

    /// Fails if the config asks for approvals that this version would not wait for.
    pub fn check_gate_is_known(&self) -> Result<()> {
        match UNKNOWN_GATE_KEYS.iter().find(|key| self.config.unused_keys.iter().any(|unused| unused == *key)) {
            Some(key) => Err(Error::refused(format!(
                "nothing applies, because `{key}` in the config may hold a wave, and this version does not act on it"
            ))
            .with_hint("say who approves what with `gate` and `approval`, and take that key out")),
            None => Ok(()),
        }
    }

    /// Applies the `--gate` flag. A change can edit its pipeline, so the flag cannot loosen a gate that the config
    /// sets.
    pub fn ask_for_gate(&mut self, gate: GateRule) {
        if self.names_gate {
            self.config.gate.tighten(gate.into());
        } else {
            self.config.gate = gate.into();
        }
    }
}
