//! The projects of an `atlantis.yaml`, with the flags and the variables that their workflows give the binary.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use terragucci_core::config::ConfigText;
use terragucci_model::json::quoted;
use terragucci_model::schema::Moment;
use terragucci_model::text::listed;
use terragucci_model::{Error, Result};

use super::configured::is_reserved;
use super::{Origin, SEPARATORS, Setup, Suggestion, conventions, root_name};
use crate::code::Module;
use crate::paths::{parent, resolved};
use crate::{Globs, Tree};

pub const ATLANTIS_FILES: [&str; 2] = ["atlantis.yaml", "atlantis.yml"];
/// The flags with which a plan is not of all that the code says.
const OTHER_PLANS: [&str; 7] =
    ["destroy", "exclude", "exclude-file", "refresh-only", "replace", "target", "target-file"];
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\w+|\$\{\w+\}").expect("the pattern is valid"));

static NAMES_AN_INPUT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.tfvars|\bTF_(VAR_|CLI_ARGS|WORKSPACE)").expect("the pattern is valid"));
static SELECTS_WORKSPACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"workspace (?:select|new)(?: -\S+)* ["']?([^\s"';|&]+)"#).expect("the pattern is valid")
});

/// What a workflow does that cannot be read from its text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unread {
    /// It runs a command, which may do anything.
    Anything,
    /// It is seen to give the binary a variable, a workspace or a backend.
    Input,
    /// It plans only a part of the root, or another thing than the code says.
    Target,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Atlantis {
    projects: Vec<Project>,
    workflows: BTreeMap<String, Value>,
    #[serde(skip)]
    ignored_keys: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Project {
    name: Option<String>,
    dir: String,
    branch: Option<String>,
    workspace: Option<String>,
    workflow: Option<String>,
    terraform_version: Option<String>,
    terraform_distribution: Option<String>,
    autoplan: Autoplan,
    apply_requirements: Vec<String>,
    plan_requirements: Vec<String>,
    depends_on: Vec<String>,
    execution_order_group: i64,
    #[serde(skip)]
    folders: Globs,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Autoplan {
    enabled: Option<bool>,
    when_modified: Vec<String>,
}

/// Resolves YAML's `<<` keys, drops what is not set, and makes text of the numbers that stand for names.
fn normalize(value: &mut Value) {
    if let Value::Object(members) = value {
        let merged = members.remove("<<").map_or(Vec::new(), |all| all.as_array().cloned().unwrap_or(vec![all]));
        for mut base in merged {
            normalize(&mut base);
            for (key, member) in base.as_object().into_iter().flatten() {
                members.entry(key).or_insert_with(|| member.clone());
            }
        }
        members.retain(|_, member| !member.is_null());
        for (key, member) in members {
            if member.is_number() && key != "execution_order_group" {
                *member = member.to_string().into();
            }
            normalize(member);
        }
    }
    for item in value.as_array_mut().into_iter().flatten() {
        normalize(item);
    }
}

/// A key that is nearly one of those whose loss would change a plan or a gate, with that one. Other keys may be newer than this.
fn misspelled_key(value: &Value) -> Option<(&String, &'static str)> {
    const KEYS: [&str; 11] = [
        "apply_requirements",
        "autoplan",
        "depends_on",
        "enabled",
        "execution_order_group",
        "extra_args",
        "terraform_distribution",
        "terraform_version",
        "when_modified",
        "workflow",
        "workspace",
    ];
    // The keys that lead to a workflow are the user's own names.
    let members = value.as_object().into_iter().flatten();
    let mut keys = members.clone().filter(|(_, member)| member.get("plan").is_none() && member.get("apply").is_none());
    let near = |key: &String| KEYS.into_iter().find(|known| (1..=2).contains(&strsim::damerau_levenshtein(known, key)));
    let mut inner = members.map(|(_, member)| member).chain(value.as_array().into_iter().flatten());
    keys.find_map(|(key, _)| Some((key, near(key)?))).or_else(|| inner.find_map(misspelled_key))
}

/// The keys in the file that turn on a feature of Atlantis which terragucci lacks.
fn ignored_keys(file: &Value) -> Vec<String> {
    const KEYS: [&str; 6] = [
        "autodiscover",
        "automerge",
        "custom_policy_check",
        "delete_source_branch_on_merge",
        "repo_locking",
        "repo_locks",
    ];
    let mappings = || file["projects"].as_array().into_iter().flatten().chain([file]);
    let is_set = |key: &&str| mappings().any(|mapping| mapping.get(key).is_some_and(|value| *value != false));
    KEYS.into_iter().filter(is_set).map(|key| format!("`{key}`")).collect()
}

/// Whether a step of the config can be the rewrite of a command in this stage of a workflow.
fn takes_place_of(step: &Moment, stage: &str) -> bool {
    matches!(step, Moment::BeforeApply | Moment::AfterApply) == (stage == "apply")
}

impl Atlantis {
    /// The file at the top, if there is one.
    pub fn read(tree: Tree<'_>) -> Result<Self> {
        let Some(file) = ATLANTIS_FILES.into_iter().find(|name| tree.files.contains(*name)) else {
            return Ok(Self::default());
        };
        (tree.read)(file).and_then(Self::parse).map_err(|error| error.about(file))
    }

    fn parse(bytes: Vec<u8>) -> Result<Self> {
        let mut file: Value = serde_json::from_str(ConfigText::new(bytes)?.root().raw()).unwrap_or_default();
        normalize(&mut file);
        if let Some((key, known)) = misspelled_key(&file["projects"]).or_else(|| misspelled_key(&file["workflows"])) {
            return Err(
                Error::config(format!("Atlantis has no key `{key}`")).with_hint(format!("did you mean `{known}`?"))
            );
        }
        let ignored_keys = ignored_keys(&file);
        // serde's own message would quote a value.
        let mut atlantis = Option::<Self>::deserialize(file)
            .map_err(|_| {
                Error::config("its `projects` are not as Atlantis reads them").with_hint("mend it, or delete it")
            })?
            .unwrap_or_default();
        for project in &mut atlantis.projects {
            project.folders = Globs::new([resolved(".", &project.dir)]);
        }
        Ok(Self { ignored_keys, ..atlantis })
    }

    /// Fails if a project's `dir` or `depends_on` names nothing, since its workspace or its order would be lost.
    pub fn check(&self, tree: Tree<'_>) -> Result<()> {
        let fault = |project: &Project| {
            let folder = resolved(".", &project.dir);
            let is_there = tree.under(&folder).next().is_some()
                || tree.files.contains(&folder)
                || tree.files.iter().any(|file| project.folders.matches(parent(file)));
            let is_unknown = |name: &&String| self.projects.iter().all(|other| other.name.as_ref() != Some(name));
            let unknown = project.depends_on.iter().find(is_unknown);
            (!is_there)
                .then(|| format!("a project has `dir: {}`, and there is no such folder", project.dir))
                .or(unknown.map(|name| format!("the project in {folder} depends on `{name}`, and none has that name")))
        };
        let error = |cause| Error::config(cause).with_hint("mend it, or take it out").about(ATLANTIS_FILES[0]);
        self.projects.iter().find_map(fault).map_or(Ok(()), |cause| Err(error(cause)))
    }

    /// Warnings about the parts of the file that have no effect. `moments` are those at which the config has steps, which
    /// may be a workflow's commands, rewritten.
    pub fn omissions(&self, moments: &[&Moment]) -> Vec<String> {
        let (mut commands, mut keys) = (Vec::new(), self.ignored_keys.clone());
        for (name, workflow) in &self.workflows {
            for (stage, body) in workflow.as_object().into_iter().flatten() {
                let has = |test: fn(&Value) -> bool| body["steps"].as_array().into_iter().flatten().any(test);
                let is_rewritten = moments.iter().any(|moment| takes_place_of(moment, stage));
                if has(|step| step.get("run").is_some() || step.get("multienv").is_some()) && !is_rewritten {
                    commands.push(format!("workflows.{name}.{stage}"));
                }
                if has(|step| step["apply"].get("extra_args").is_some()) {
                    keys.push(format!("the flags of workflows.{name}.{stage}"));
                }
            }
        }
        let commands = (!commands.is_empty()).then(|| {
            let stages = listed(commands.iter(), 5);
            format!("No job runs the commands in {stages} of atlantis.yaml. Put those that you need under `steps` in the config.")
        });
        let keys = (!keys.is_empty())
            .then(|| format!("These parts of atlantis.yaml have no effect here: {}.", listed(keys.iter(), 5)));
        commands.into_iter().chain(keys).collect()
    }

    pub(super) fn names(&self, path: &str) -> bool {
        self.projects_in(path).next().is_some()
    }

    fn projects_in(&self, path: &str) -> impl Iterator<Item = &Project> {
        self.projects.iter().filter(move |project| project.folders.matches(path))
    }

    /// Its workspace if that tells it from the other projects of its folder, and otherwise its name.
    fn variant(&self, project: &Project, path: &str) -> Option<String> {
        let is_twin = |other: &&Project| other.workspace() == project.workspace();
        match self.projects_in(path).filter(is_twin).count() {
            1 => project.workspace.clone().filter(|name| name != "default"),
            _ => project.name.as_ref().map(|name| name.replace(SEPARATORS, "-")),
        }
    }

    /// The names of the roots that go before a project: those that it names, and those of the group before its own.
    fn earlier(&self, project: &Project) -> Vec<String> {
        let groups = self.projects.iter().map(|other| other.execution_order_group);
        let group = groups.filter(|group| *group < project.execution_order_group).max();
        let is_earlier = |other: &&Project| {
            Some(other.execution_order_group) == group
                || other.name.as_ref().is_some_and(|it| project.depends_on.contains(it))
        };
        let name = |other: &Project| {
            let path = resolved(".", &other.dir);
            root_name(&path, self.variant(other, &path).as_deref())
        };
        self.projects.iter().filter(is_earlier).map(name).collect()
    }

    pub(super) fn setups(&self, path: &str, folder: &str, module: &Module, tree: Tree<'_>) -> Vec<Setup> {
        self.projects_in(path).map(|project| self.setup(project, path, folder, module, tree)).collect()
    }

    fn setup(&self, project: &Project, path: &str, folder: &str, module: &Module, tree: Tree<'_>) -> Setup {
        let binary = if project.terraform_distribution.as_deref() == Some("opentofu") { "tofu" } else { "terraform" };
        let patterns = project.autoplan.when_modified.iter().filter(|pattern| pattern.starts_with("../"));
        let fixed_part = |pattern: &String| {
            let steps = pattern.split('/').take_while(|step| !step.contains(['*', '?', '[', '{']));
            resolved(folder, &Vec::from_iter(steps).join("/"))
        };
        let mut setup = Setup {
            origin: Origin::Atlantis,
            variant: self.variant(project, path),
            workspace: Some(project.workspace().into()),
            release: project.terraform_version.clone().map(|version| (binary, version)),
            distribution: project.terraform_distribution.as_ref().map(|_| binary),
            held_by: project.held_by(),
            watched: patterns.map(fixed_part).collect(),
            after: self.earlier(project),
            ..Setup::default()
        };
        let workflow = project.workflow.as_ref().and_then(|name| self.workflows.get(name));
        let mut unread = (workflow.is_none() && project.workflow.is_some()).then_some(Unread::Anything);
        for step in workflow.and_then(|workflow| workflow["plan"]["steps"].as_array()).into_iter().flatten() {
            unread = unread.max(project.add_step(step, &mut setup, (path, folder), tree));
        }
        let of_workspace = resolved(folder, &format!("env/{}.tfvars", project.workspace()));
        if tree.files.contains(&of_workspace) {
            setup.add_var_file(of_workspace, tree);
        }
        let var_files = conventions::var_files(folder, module, tree);
        // Atlantis itself gives those in `env` to the workspaces of their names.
        let has_other_files = var_files.iter().any(|file| parent(file) != "env");
        let lacks_values =
            setup.var_files.is_empty() && (!var_files.is_empty() || (workflow.is_none() && module.has_variables()));
        let cause = if project.branch().is_some()
            && self.projects.iter().any(|other| other.branch() != project.branch())
        {
            Some("atlantis.yaml keeps it to some branches, and here any branch that applies would take it")
        } else if unread == Some(Unread::Target) {
            Some(
                "its workflow in atlantis.yaml has a flag such as -target or -destroy, and here all would be planned as the code says",
            )
        } else if project.workflow.is_none() && lacks_values && has_other_files {
            Some("it has var files that atlantis.yaml does not name, so a workflow on the server may choose them")
        } else if unread == Some(Unread::Input) || (unread.is_some() && lacks_values) {
            Some("only running its workflow in atlantis.yaml would show its variables, workspace or backend")
        } else {
            None
        };
        let layout = Suggestion {
            workspace: Some(project.workspace().into()),
            // Naming one of the folder's own files could give prod the values of dev.
            var_files: vec!["YOUR-FILE.tfvars".into()],
            ..Suggestion::default()
        };
        setup.refusal =
            cause.map(|cause| Error::config(cause).with_hint(layout.hint(path) + &keys_to_keep(&setup, path)));
        setup
    }
}

/// An entry of `layouts` replaces a whole project, so its requirement and its order must be said again.
fn keys_to_keep(setup: &Setup, path: &str) -> String {
    let (root, after) = (quoted(path), Vec::from_iter(setup.after.iter().map(|name| quoted(name))));
    let gate = setup.held_by.map(|_| format!("\ngate: {{{root}: always}}"));
    let order = (!after.is_empty()).then(|| format!("\nwaves: {{after: {{{root}: [{}]}}}}", after.join(", ")));
    gate.into_iter().chain(order).collect()
}

/// One entry of `extra_args`. Atlantis passes it as one argument, and used to hand it to a shell.
fn arguments_in(entry: &str) -> Vec<String> {
    let words = shlex::split(entry).unwrap_or_default();
    let is_for_shell = words.len() == 1
        || entry.starts_with('-') && words.iter().skip(1).any(|word| word.starts_with('-'))
        || words.first().is_some_and(|flag| flag.starts_with('-') && !flag.contains('='));
    if is_for_shell && !entry.contains("=[") && !entry.contains("={") { words } else { vec![entry.into()] }
}

impl Project {
    /// A merged change is mergeable and has not diverged, so those requirements hold anyway.
    fn held_by(&self) -> Option<&'static str> {
        let asks = |requirements: &[String]| requirements.iter().any(|it| it != "mergeable" && it != "undiverged");
        let keys = [
            (asks(&self.apply_requirements), "`apply_requirements`"),
            (asks(&self.plan_requirements), "`plan_requirements`"),
            (self.autoplan.enabled == Some(false), "`autoplan`"),
        ];
        keys.into_iter().find(|(holds, _)| *holds).map(|(_, key)| key)
    }

    /// The pattern of the branches that it is for, unless that is all of them.
    fn branch(&self) -> Option<&str> {
        self.branch.as_deref().filter(|pattern| *pattern != "/.*/")
    }

    fn workspace(&self) -> &str {
        self.workspace.as_deref().unwrap_or("default")
    }

    /// Takes in one step of its workflow's plan, and says what of it only running it would tell.
    fn add_step(
        &self,
        step: &Value,
        setup: &mut Setup,
        (path, folder): (&str, &str),
        tree: Tree<'_>,
    ) -> Option<Unread> {
        let mut line = String::new();
        if let Some(name) = step["env"]["name"].as_str() {
            let Some(value) = step["env"]["value"].as_str().map(|value| self.expanded(value, path, setup)) else {
                return Some(if NAMES_AN_INPUT.is_match(name) { Unread::Input } else { Unread::Anything });
            };
            match name {
                _ if name.starts_with("TF_CLI_ARGS") => line = value,
                "TF_WORKSPACE" => line = format!("workspace select {value}"),
                _ => setup.env.extend((!is_reserved(name)).then(|| (name.into(), value))),
            }
        }
        let extra = ["init", "plan"].iter().filter_map(|verb| step[verb]["extra_args"].as_array()).flatten();
        let command = step["run"].as_str().or(step["run"]["command"].as_str());
        line += &self.expanded(command.unwrap_or_default(), path, setup);
        let extra = extra.filter_map(Value::as_str).flat_map(|entry| arguments_in(&self.expanded(entry, path, setup)));
        let words = Vec::from_iter(shlex::split(&line).unwrap_or_default().into_iter().chain(extra));
        let chosen = SELECTS_WORKSPACE.captures(&line).map(|found| found[1].to_owned());
        setup.workspace = chosen.or(setup.workspace.take());
        let rest = setup.add_flags(words, folder, tree);
        let flag = |word: &String| word.strip_prefix('-')?.trim_start_matches('-').split('=').next().map(String::from);
        let is_plan = command.is_none() || rest.iter().any(|word| word == "plan");
        if is_plan && rest.iter().filter_map(flag).any(|flag| OTHER_PLANS.contains(&flag.as_str())) {
            return Some(Unread::Target);
        }
        let files = setup.var_files.iter().chain(&setup.backend_files).chain(&setup.workspace);
        let values = setup.vars.iter().chain(&setup.backend_values).map(|(_, text)| text);
        if files.chain(values).any(|text| text.contains(['$', '`']))
            || rest.iter().any(|word| NAMES_AN_INPUT.is_match(word))
        {
            return Some(Unread::Input);
        }
        (command.is_some() || step.get("multienv").is_some()).then_some(Unread::Anything)
    }

    /// With the variables that Atlantis and the earlier steps set.
    fn expanded(&self, text: &str, path: &str, setup: &Setup) -> String {
        let own = [
            ("WORKSPACE", self.workspace()),
            ("PROJECT_NAME", self.name.as_deref().unwrap_or_default()),
            ("REPO_REL_DIR", path),
            ("DIR", "."),
        ];
        let set = setup.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let variables = BTreeMap::from_iter(own.into_iter().chain(set));
        let value = |found: &Captures<'_>| {
            let name = found[0].trim_matches(['$', '{', '}']);
            variables.get(name).map_or(&found[0], |value| value).to_owned()
        };
        VARIABLE.replace_all(text, value).into()
    }
}
