//! The keys of `terragucci.yml` that steer a stage, and which of them come from the base.

mod review;
mod store;

pub use self::review::{Decide, Ephemeral};
pub use self::store::{Listed, Reports, StoreSettings};
use terragucci_core::config::{Config, ConfigText, GateRule, choice, section, texts, unknown_key, wrong_value};
use terragucci_model::json::{self, Kind, Node};
use terragucci_model::schema::{Moment, PolicyEngine, PolicyInput};
use terragucci_model::{Error, ErrorKind, Result};

use super::Globs;
use super::gate::Mode;
use super::paths::resolved;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub config: Config,
    pub roots: Option<Globs>,
    /// In order. No globs means every root.
    pub versions: Vec<(Globs, String)>,
    pub parallelism: Option<usize>,
    pub canary: Globs,
    /// Roots, and the roots that go before them.
    pub after: Vec<(Globs, Vec<Globs>)>,
    /// Over how many jobs a wave may be split.
    pub jobs: Option<usize>,
    /// `config.gate` is written, and not the default.
    pub names_gate: bool,
    pub approval: Option<Mode>,
    pub policy: Option<PolicySettings>,
    pub cost: Option<CostSettings>,
    pub steps: Vec<Step>,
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

#[derive(Debug, Clone, Default, PartialEq)]
pub struct CostSettings {
    pub command: Option<String>,
    /// The variable that holds Infracost's key.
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

#[derive(Debug, Clone, Default)]
pub struct TerragruntSettings {
    pub version: Option<String>,
    pub exclude: Globs,
    pub parallelism: Option<usize>,
    /// Dependents of a change are only listed, and not previewed.
    pub follow: bool,
}

impl Settings {
    /// `project` picks the entry of a control repository's `projects`.
    pub fn parse(bytes: Vec<u8>, project: &str) -> Result<Self> {
        let text = of_project(ConfigText::new(bytes)?, project)?;
        let mut settings = Self { config: Config::of(text.root())?, ..Self::default() };
        for (key, value) in section(text.root(), "the config")? {
            match key.as_str() {
                "roots" => settings.roots = Some(globs(&key, value)?),
                "version" => settings.versions = versions(value)?,
                "runtime" => choice(&key, value, &[("forge", ())])?,
                "parallelism" => settings.parallelism = Some(count(&key, value)?),
                "waves" => settings.read_waves(value)?,
                "gate" => settings.names_gate = true,
                "approval" => settings.approval = Some(choice(&key, value, &Mode::NAMES)?),
                "policy" => settings.read_policy(value)?,
                "cost" => settings.cost = cost(value)?,
                "steps" if value.kind() != Kind::Array => return Err(wrong_value(&key, "a list of steps")),
                "steps" => settings.steps = value.items().map(step).collect::<Result<_>>()?,
                "tips" if value.kind() != Kind::Bool => return Err(wrong_value(&key, "true or false")),
                "tips" => settings.no_tips = value.is_false(),
                "reports" => settings.reports = Reports::of(value, &mut settings.config.unused_keys)?,
                "respond" => settings.read_respond(value)?,
                "decide" => settings.decide = Some(Decide::of(value)?),
                "ephemeral" => settings.ephemeral = (!value.is_false()).then(|| Ephemeral::of(value)).transpose()?,
                "telemetry" => settings.read_telemetry(value)?,
                "terragrunt" => settings.read_terragrunt(value)?,
                _ => {}
            }
        }
        Ok(settings)
    }

    /// Fails on a pattern that cannot be used, which is better found before the roots are planned than after.
    pub fn check_redaction(&self) -> Result<()> {
        terragucci_core::redact::Rules::new(&self.config.redact).map(drop)
    }

    /// The keys in which a change alters what is planned or shown. Those count at once.
    pub fn scope_changed_from(&self, base: &Self) -> Vec<&'static str> {
        let keys = [
            ("roots", self.roots != base.roots),
            ("terragrunt.exclude", self.terragrunt.exclude != base.terragrunt.exclude),
            ("terragrunt.dependents", self.terragrunt.follow != base.terragrunt.follow),
            ("redact", self.config.redact != base.config.redact),
        ];
        keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key).collect()
    }

    /// Takes the rules that judge a change from its base, so that it cannot loosen them. It may add a check.
    /// Returns the keys in which the change was overruled.
    pub fn judge_by(&mut self, base: Self) -> Vec<&'static str> {
        let asked = self.clone();
        self.steps = base.steps;
        self.approval = base.approval;
        self.policy = base.policy.or(self.policy.take().map(|own| PolicySettings { overriders: Vec::new(), ..own }));
        self.cost = base.cost.or(self.cost.take().map(|cost| CostSettings { approve_above: None, ..cost }));
        self.config.gate = self.config.gate.or_stricter(base.config.gate);
        self.names_gate |= base.names_gate;
        let (own, earlier) = (&mut self.config.redact, base.config.redact);
        for (own, mut earlier) in
            [(&mut own.patterns, earlier.patterns), (&mut own.names, earlier.names), (&mut own.env, earlier.env)]
        {
            earlier.retain(|item| !own.contains(item));
            own.extend(earlier);
        }
        let keys = [
            ("steps", asked.steps != self.steps),
            ("policy", asked.policy != self.policy),
            ("cost", asked.cost != self.cost),
            ("approval", asked.approval != self.approval),
            ("gate", asked.config.gate != self.config.gate),
        ];
        keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key).collect()
    }

    /// Takes a pipeline's `--gate`. A change can edit its pipeline too, so the flag loosens no gate that a config names.
    pub fn ask_for_gate(&mut self, gate: GateRule) {
        self.config.gate = if self.names_gate { self.config.gate.or_stricter(gate) } else { gate };
    }

    fn read_waves(&mut self, node: Node<'_>) -> Result<()> {
        for (key, value) in section(node, "`waves`")? {
            match key.as_str() {
                "canary" => self.canary = globs("waves.canary", value)?,
                "after" => {
                    for (roots, earlier) in section(value, "`waves.after`")? {
                        let earlier = texts("waves.after", earlier)?.into_iter().map(|glob| Globs::new([glob]));
                        self.after.push((Globs::new([roots])?, earlier.collect::<Result<_>>()?));
                    }
                }
                "jobs" => self.jobs = Some(count("waves.jobs", value)?),
                _ => return Err(unknown_key("waves.", &key, "canary after jobs")),
            }
        }
        Ok(())
    }

    fn read_policy(&mut self, node: Node<'_>) -> Result<()> {
        let mut policy = PolicySettings { path: "policy".into(), ..PolicySettings::default() };
        for (key, value) in if node.kind() == Kind::Bool { Vec::new() } else { section(node, "`policy`")? } {
            let name = format!("policy.{key}");
            match key.as_str() {
                "engine" => policy.engine = word(&name, value, &["conftest", "opa"])?.into(),
                "input" => policy.input = word(&name, value, &["plan", "hcp"])?.into(),
                "path" => policy.path = resolved(".", &text(&name, value)?),
                "namespace" => policy.namespace = Some(text(&name, value)?),
                "source" => policy.source = Some(git_source(&text(&name, value)?)?),
                "override" => policy.overriders = texts(&name, value)?,
                _ => return Err(unknown_key("policy.", &key, "engine path namespace input source override")),
            }
        }
        if policy.path.starts_with('/') || policy.path.split('/').next() == Some("..") {
            return Err(wrong_value("policy.path", "a folder inside the repository"));
        }
        self.policy = (!node.is_false()).then_some(policy);
        Ok(())
    }

    fn read_respond(&mut self, node: Node<'_>) -> Result<()> {
        for (key, value) in section(node, "`respond`")? {
            let name = format!("respond.{key}");
            match key.as_str() {
                "description" => {
                    self.no_description_check = value.is_false() || word(&name, value, &["off", "check"])? == "off"
                }
                _ => self.config.unused_keys.push(name),
            }
        }
        Ok(())
    }

    fn read_telemetry(&mut self, node: Node<'_>) -> Result<()> {
        for (key, value) in section(node, "`telemetry`")? {
            match key.as_str() {
                "trace_url" => self.trace_url = Some(text("telemetry.trace_url", value)?),
                "headers_secret" => self.headers_secret = Some(text("telemetry.headers_secret", value)?),
                _ => return Err(unknown_key("telemetry.", &key, "trace_url headers_secret")),
            }
        }
        Ok(())
    }

    fn read_terragrunt(&mut self, node: Node<'_>) -> Result<()> {
        for (key, value) in section(node, "`terragrunt`")? {
            let (name, own) = (format!("terragrunt.{key}"), &mut self.terragrunt);
            match key.as_str() {
                "version" => own.version = Some(release(&name, value)?),
                "exclude" => own.exclude = globs(&name, value)?,
                "parallelism" => own.parallelism = Some(count(&name, value)?),
                "dependents" => own.follow = word(&name, value, &["plan", "follow"])? == "follow",
                "credentials" => self.config.unused_keys.push(name),
                _ => {
                    return Err(unknown_key("terragrunt.", &key, "version exclude parallelism dependents credentials"));
                }
            }
        }
        Ok(())
    }
}

/// In a control repository's config, a project's keys stand in the place of those of `defaults`.
fn of_project(text: ConfigText, project: &str) -> Result<ConfigText> {
    let [defaults, projects] = text.root().pick(["defaults", "projects"]);
    if defaults.or(projects).is_none() {
        return Ok(text);
    }
    let own = projects.map(|projects| {
        projects.get(project).ok_or_else(|| {
            Error::new(ErrorKind::Config, format!("`projects` has no entry for {project}"))
                .with_hint("add one, or name another with --project HOST/PATH")
        })
    });
    let mut keys = std::collections::BTreeMap::new();
    for part in [Some(text.root()), defaults, own.transpose()?].into_iter().flatten() {
        keys.extend(section(part, "a project's config")?);
    }
    keys.retain(|key, _| key != "defaults" && key != "projects");
    let members: Vec<_> = keys.iter().map(|(key, value)| format!("{}:{}", json::quoted(key), value.raw())).collect();
    ConfigText::new(format!("{{{}}}", members.join(",")).into())
}

fn versions(node: Node<'_>) -> Result<Vec<(Globs, String)>> {
    if node.kind() != Kind::Object {
        return Ok(vec![(Globs::default(), release("version", node)?)]);
    }
    let entry = |(glob, version)| Ok((Globs::new([glob])?, release("version", version)?));
    section(node, "`version`")?.into_iter().map(entry).collect()
}

fn cost(node: Node<'_>) -> Result<Option<CostSettings>> {
    let mut cost = CostSettings::default();
    if node.kind() == Kind::Bool {
        return Ok(node.is_true().then_some(cost));
    }
    for (key, value) in section(node, "`cost`")? {
        let name = format!("cost.{key}");
        match key.as_str() {
            "command" => cost.command = Some(text(&name, value)?),
            "key_secret" => cost.key_secret = Some(text(&name, value)?),
            "approve_above" => cost.approve_above = Some(value.as_f64().ok_or_else(|| wrong_value(&name, "a number"))?),
            _ => return Err(unknown_key("cost.", &key, "command key_secret approve_above")),
        }
    }
    Ok(Some(cost))
}

fn step(node: Node<'_>) -> Result<Step> {
    let (mut step, mut moments) = (Step::default(), Vec::new());
    for (key, value) in section(node, "a step")? {
        let name = format!("steps.{key}");
        match key.as_str() {
            "run" => step.run = text(&name, value)?,
            "name" => step.name = text(&name, value)?,
            "roots" => step.roots = globs(&name, value)?,
            "on_failure" => step.holds = word(&name, value, &["fail", "approve"])? == "approve",
            "before" | "after" => {
                moments.push(format!("{key}-{}", word(&name, value, &["init", "plan", "apply", "drift"])?));
            }
            _ => return Err(unknown_key("steps.", &key, "run before after name roots on_failure")),
        }
    }
    let ([when], false) = (&moments[..], step.run.is_empty()) else {
        return Err(Error::new(ErrorKind::Config, "a step needs `run`, and one of `before` and `after`")
            .with_hint("write it as `- {run: ./check.sh, after: plan}`"));
    };
    step.when = when.as_str().into();
    if step.name.is_empty() {
        step.name = step.run.trim().lines().next().unwrap_or_default().chars().take(60).collect();
    }
    Ok(step)
}

fn git_source(source: &str) -> Result<(String, String)> {
    let parts = || {
        let (scheme, rest) = source.strip_prefix("git+")?.split_once("://")?;
        let (host, path) = rest.split_once('/')?;
        let (path, reference) = path.rsplit_once('@').filter(|(_, at)| !at.is_empty() && !at.starts_with('-'))?;
        ["https", "http", "file"].contains(&scheme).then(|| (format!("{scheme}://{host}/{path}"), reference.into()))
    };
    parts().ok_or_else(|| wrong_value("policy.source", "git+https://host/path@REF, with a branch, tag or commit"))
}

fn text(key: &str, value: Node<'_>) -> Result<String> {
    let text = if matches!(value.kind(), Kind::Number | Kind::Bool) { value.raw().into() } else { value.text() };
    if text.trim().is_empty() { Err(wrong_value(key, "a text")) } else { Ok(text.into()) }
}

fn word(key: &str, value: Node<'_>, words: &[&'static str]) -> Result<&'static str> {
    choice(key, value, &words.iter().map(|word| (*word, *word)).collect::<Vec<_>>())
}

fn release(key: &str, value: Node<'_>) -> Result<String> {
    super::pins::release(&value.text()).ok_or_else(|| wrong_value(key, "an exact release, such as 1.9.1"))
}

fn count(key: &str, value: Node<'_>) -> Result<usize> {
    let count = value.raw().trim_matches('"').parse().ok().filter(|count| *count > 0);
    count.ok_or_else(|| wrong_value(key, "a whole number from 1"))
}

fn globs(key: &str, value: Node<'_>) -> Result<Globs> {
    Globs::new(texts(key, value)?)
}
