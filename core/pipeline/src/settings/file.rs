//! The keys of a config as they are written, and how they become [`Settings`].

use std::collections::BTreeMap;

use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use terragucci_core::config::{self, Config, ConfigText, Either, Section, choice, parsed, section};
use terragucci_model::buckets::OrderedMap;
use terragucci_model::json::Node;
use terragucci_model::schema::{PolicyEngine, PolicyInput};
use terragucci_model::{Error, Result};

use super::approval::{ApprovalKeys, RuleKeys};
use super::review::{DecideKeys, Ephemeral};
use super::{CostSettings, PolicySettings, Reports, Settings, Step, TerragruntSettings};
use crate::Globs;
use crate::config_values::{Count, Release, Text, Word, switchable, versions};
use crate::gate::{Mode, Volatile};
use crate::layout::Layouts;
use crate::paths::resolved;

/// The top of the config. [`Config`] reads the other keys, and refuses unknown ones, so a key that is added here
/// must also be added to its `STAGE_KEYS`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StageKeys {
    roots: Option<Vec<String>>,
    layouts: Layouts,
    #[serde(deserialize_with = "versions")]
    version: OrderedMap<String, Release>,
    #[serde(rename = "runtime")]
    _runtime: Option<Runtime>,
    parallelism: Option<Count>,
    waves: WavesKeys,
    gate: Option<IgnoredAny>,
    #[serde(deserialize_with = "ApprovalKeys::read")]
    approval: ApprovalKeys,
    approval_rules: Vec<RuleKeys>,
    #[serde(deserialize_with = "switchable")]
    policy: Option<PolicyKeys>,
    #[serde(deserialize_with = "switchable")]
    cost: Option<CostSettings>,
    steps: Vec<StepKeys>,
    forget: Vec<String>,
    volatile: Vec<String>,
    tips: Option<bool>,
    reports: Reports,
    respond: RespondKeys,
    decide: Option<DecideKeys>,
    #[serde(deserialize_with = "Ephemeral::read")]
    ephemeral: Option<Ephemeral>,
    telemetry: TelemetryKeys,
    terragrunt: TerragruntKeys,
}

impl Settings {
    /// `project` picks the entry of `projects`, in a config that serves many repositories.
    pub fn parse(bytes: Vec<u8>, project: &str) -> Result<Self> {
        let text = ConfigText::new(bytes)?;
        let section = keys_of_project(text.root(), project)?;
        let mut config = Config::of(&section)?;
        let keys: StageKeys = config::read(&section)?;
        config.unused_keys.extend(keys.unused());
        let after = |(roots, earlier): (String, Vec<String>)| {
            (Globs::new([roots]), earlier.into_iter().map(|glob| Globs::new([glob])).collect())
        };
        Ok(Self {
            config,
            roots: keys.roots.map(Globs::new),
            layouts: keys.layouts,
            versions: keys.version.into_iter().map(|(glob, release)| (Globs::new([glob]), release.0)).collect(),
            parallelism: keys.parallelism.map(|count| count.0),
            canary: Globs::new(keys.waves.canary),
            after: keys.waves.after.into_iter().map(after).collect(),
            jobs: keys.waves.jobs.map(|count| count.0),
            names_gate: keys.gate.is_some(),
            approval: keys.approval.mode,
            approval_rules: keys.approval_rules.into_iter().map(Into::into).collect(),
            has_own_approval_rules: false,
            policy: keys.policy.map(PolicySettings::from),
            cost: keys.cost,
            steps: keys.steps.into_iter().map(Step::try_from).collect::<Result<_>>()?,
            forget: Globs::new(keys.forget),
            volatile: Volatile::new(&keys.volatile),
            no_tips: keys.tips == Some(false),
            trace_url: keys.telemetry.trace_url.map(|text| text.0),
            headers_secret: keys.telemetry.headers_secret.map(|text| text.0),
            terragrunt: keys.terragrunt.into(),
            reports: keys.reports,
            no_description_check: keys.respond.is_description_off,
            decide: keys.decide.map(Into::into),
            ephemeral: keys.ephemeral,
        })
    }
}

impl StageKeys {
    /// The keys within sections that upstream's terragucci acts on, and this one does not.
    fn unused(&self) -> Vec<String> {
        let keys = [
            (
                "approval.require_signed",
                self.approval.require_signed.is_some() && self.approval.mode != Some(Mode::Sealed),
            ),
            ("policy.outcomes", self.policy.as_ref().is_some_and(|policy| policy.outcomes.is_some())),
            ("reports.role", self.reports.role.is_some()),
            ("terragrunt.credentials", self.terragrunt.credentials.is_some()),
            ("waves.compose", self.waves.compose.is_some()),
        ];
        let unused = keys.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key.into());
        unused.chain(self.respond.others.keys().map(|key| format!("respond.{key}"))).collect()
    }
}

/// A project's own keys replace those of `defaults`, and those replace the keys at the top.
fn keys_of_project<'a>(top: Node<'a>, project: &str) -> Result<Section<'a>> {
    let [defaults, projects] = top.pick(["defaults", "projects"]);
    if defaults.is_none() && projects.is_none() {
        return section(top, "the config");
    }
    let no_entry = || {
        Error::config(format!("`projects` has no entry for {project}"))
            .with_hint("add one, or name another with --project HOST/PATH")
    };
    let own = projects.map(|projects| projects.get(project).ok_or_else(no_entry)).transpose()?;
    let mut keys = BTreeMap::new();
    for part in [Some(top), defaults, own].into_iter().flatten() {
        keys.extend(section(part, "a project's config")?);
    }
    Ok(keys.into_iter().filter(|(key, _)| key != "defaults" && key != "projects").collect())
}

/// Stages run only in the forge's own CI.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Runtime {
    Forge,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WavesKeys {
    canary: Vec<String>,
    after: OrderedMap<String, Vec<String>>,
    jobs: Option<Count>,
    compose: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PolicyKeys {
    #[serde(deserialize_with = "policy_engine")]
    engine: PolicyEngine,
    #[serde(deserialize_with = "folder_in_repository")]
    path: Option<String>,
    namespace: Option<Text>,
    #[serde(deserialize_with = "policy_input")]
    input: PolicyInput,
    #[serde(deserialize_with = "git_source")]
    source: Option<(String, String)>,
    #[serde(rename = "override")]
    overriders: Vec<String>,
    outcomes: Option<IgnoredAny>,
}

impl From<PolicyKeys> for PolicySettings {
    fn from(keys: PolicyKeys) -> Self {
        Self {
            engine: keys.engine,
            path: keys.path.unwrap_or_else(|| "policy".into()),
            namespace: keys.namespace.map(|text| text.0),
            input: keys.input,
            source: keys.source,
            overriders: keys.overriders,
        }
    }
}

// A report may hold any word for these two, so their own `Deserialize` refuses none.
fn policy_engine<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<PolicyEngine, D::Error> {
    choice(deserializer, &["conftest", "opa"].map(|name| (name, name))).map(Into::into)
}

fn policy_input<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<PolicyInput, D::Error> {
    choice(deserializer, &["plan", "hcp"].map(|name| (name, name))).map(Into::into)
}

fn folder_in_repository<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<String>, D::Error> {
    let path = resolved(".", &Text::deserialize(deserializer)?.0);
    if path.starts_with('/') || path.split('/').next() == Some("..") {
        return Err(D::Error::custom("a folder inside the repository"));
    }
    Ok(Some(path))
}

/// Reads `git+URL@REF` as the URL and the ref.
fn git_source<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<(String, String)>, D::Error> {
    let parts = |source: &str| {
        let (scheme, rest) = source.strip_prefix("git+")?.split_once("://")?;
        let (host, path) = rest.split_once('/')?;
        // git would take a ref that starts with a dash for an option.
        let (path, reference) = path.rsplit_once('@').filter(|(_, at)| !at.is_empty() && !at.starts_with('-'))?;
        ["https", "http", "file"].contains(&scheme).then(|| (format!("{scheme}://{host}/{path}"), reference.into()))
    };
    parsed(deserializer, "git+https://host/path@REF, with a branch, tag or commit", parts).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StepKeys {
    run: Option<Text>,
    #[serde(deserialize_with = "phase")]
    before: Option<Word>,
    #[serde(deserialize_with = "phase")]
    after: Option<Word>,
    name: Option<Text>,
    roots: Vec<String>,
    on_failure: Option<OnFailure>,
}

fn phase<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Word>, D::Error> {
    choice(deserializer, &["init", "plan", "apply", "drift"].map(|name| (name, name))).map(Some)
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OnFailure {
    Fail,
    Approve,
}

impl TryFrom<StepKeys> for Step {
    type Error = Error;

    fn try_from(keys: StepKeys) -> Result<Self> {
        let (run, when) = match (keys.run, keys.before, keys.after) {
            (Some(Text(run)), Some(phase), None) => (run, format!("before-{phase}")),
            (Some(Text(run)), None, Some(phase)) => (run, format!("after-{phase}")),
            _ => {
                return Err(Error::config("a step needs `run`, and one of `before` and `after`")
                    .with_hint("write it as `- {run: ./check.sh, after: plan}`"));
            }
        };
        let start_of_command = || run.trim().lines().next().unwrap_or_default().chars().take(60).collect();
        Ok(Self {
            name: keys.name.map_or_else(start_of_command, |name| name.0),
            run,
            when: when.as_str().into(),
            roots: Globs::new(keys.roots),
            holds: keys.on_failure == Some(OnFailure::Approve),
        })
    }
}

#[derive(Default, Deserialize)]
struct RespondKeys {
    #[serde(default, rename = "description", deserialize_with = "is_off")]
    is_description_off: bool,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

/// Some YAML tools rewrite `off` as `false`.
fn is_off<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<bool, D::Error> {
    match Either::<IgnoredAny>::deserialize(deserializer)? {
        Either::Bool(false) => Ok(true),
        Either::Text(word) if word.trim().eq_ignore_ascii_case("off") => Ok(true),
        Either::Text(word) if word.trim().eq_ignore_ascii_case("check") => Ok(false),
        _ => Err(D::Error::custom("one of off, check")),
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct TelemetryKeys {
    trace_url: Option<Text>,
    headers_secret: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TerragruntKeys {
    version: Option<Release>,
    exclude: Vec<String>,
    parallelism: Option<Count>,
    dependents: Option<Dependents>,
    credentials: Option<IgnoredAny>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Dependents {
    Plan,
    Follow,
}

impl From<TerragruntKeys> for TerragruntSettings {
    fn from(keys: TerragruntKeys) -> Self {
        Self {
            version: keys.version.map(|release| release.0),
            exclude: Globs::new(keys.exclude),
            parallelism: keys.parallelism.map(|count| count.0),
            follow: keys.dependents == Some(Dependents::Follow),
        }
    }
}
