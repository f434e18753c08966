//! What `terragrunt render --json` says of a unit.

use serde_json::Value;
use terragucci_model::schema::store::StateName;

use crate::evaluate::{Input, Inputs};
use crate::paths::resolved;
use crate::state_address::StateAddress;

/// A unit's evaluated config. It may hold secrets, so it does not implement `Debug`.
#[derive(Clone, Default)]
pub struct Rendered {
    pub dependencies: Vec<Dependency>,
    /// Its `terraform_binary`: a name or a path.
    pub binary: Option<String>,
    pub(crate) source: Option<String>,
    /// The folder of its module, if that is in the repository.
    pub local_source: Option<String>,
    pub(crate) var_files: Vec<String>,
    pub(crate) backend: Option<String>,
    pub state: Option<StateName>,
    /// The `path` of a local backend.
    pub state_file: Option<String>,
    pub uses_gitlab_state: bool,
    /// Its `extra_arguments` have `-state` or `-state-out`, which overrule `state_file`.
    pub has_state_flag: bool,
    /// Each text among its locals and inputs, with the name that it stands under.
    pub input_texts: Vec<(String, String)>,
    /// Its inputs, as the binary gets them.
    inputs: Vec<(String, String)>,
}

#[derive(Clone, Default)]
pub struct Dependency {
    pub label: String,
    pub upstream: String,
    pub(crate) is_disabled: bool,
    pub(crate) skips_outputs: bool,
    pub(crate) mocks: Option<Value>,
    /// The commands that may use the mocks. `None` allows every command.
    mock_commands: Option<Vec<String>>,
    pub(super) merge_strategy: String,
}

impl Dependency {
    pub fn takes_outputs(&self) -> bool {
        !self.is_disabled && !self.skips_outputs
    }

    pub(crate) fn mocks_allowed(&self, command: &str) -> bool {
        self.mocks.is_some()
            && self.mock_commands.as_ref().is_none_or(|all| all.iter().any(|allowed| allowed == command))
    }
}

impl Rendered {
    /// `top` is the absolute path of the repository.
    pub fn parse(output: &str, unit: &str, top: &str) -> Option<Self> {
        let config: Value = serde_json::from_str(crate::output::json_in(output)).ok()?;
        let local = |path: &str| {
            let path = resolved(&resolved(top, unit), path);
            path.strip_prefix(top)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))
                .map_or(path.clone(), |rest| resolved(".", &format!(".{rest}")))
        };
        let dependency = |(label, block): (&String, &Value)| {
            let merges = if block["mock_outputs_merge_with_state"] == true { "shallow" } else { "no_merge" };
            let commands = block["mock_outputs_allowed_terraform_commands"].as_array().filter(|all| !all.is_empty());
            Dependency {
                label: label.clone(),
                upstream: local(block["config_path"].as_str().unwrap_or_default().trim_end_matches(super::UNIT_FILE)),
                is_disabled: block["enabled"] == false,
                skips_outputs: block["skip"] == true || block["skip_outputs"] == true,
                mocks: Some(block["mock_outputs"].clone())
                    .filter(|mocks| mocks.as_object().is_some_and(|all| !all.is_empty())),
                mock_commands: commands.map(|all| all.iter().filter_map(Value::as_str).map(String::from).collect()),
                merge_strategy: block["mock_outputs_merge_strategy_with_state"].as_str().unwrap_or(merges).into(),
            }
        };
        let source = config["terraform"]["source"].as_str().filter(|source| !source.is_empty());
        let state = &config["remote_state"];
        let extra_arguments =
            config["terraform"]["extra_arguments"].as_object().into_iter().flat_map(|all| all.values());
        let var_files = extra_arguments.flat_map(|extra| [&extra["required_var_files"], &extra["optional_var_files"]]);
        let arguments = config["terraform"]["extra_arguments"].as_object().into_iter().flat_map(|all| all.values());
        let arguments = arguments.filter_map(|extra| extra["arguments"].as_array()).flatten().filter_map(Value::as_str);
        let named_files =
            arguments.map(|argument| argument.trim_start_matches("-var-file=")).filter(|name| name.contains(".tfvars"));
        let settings = state["config"].as_object().into_iter().flatten();
        let settings = settings.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
        let mut input_texts = Vec::new();
        let mut extra_texts = Vec::new();
        add_texts("", &config["terraform"]["extra_arguments"], &mut extra_texts);
        add_texts("", &config["locals"], &mut input_texts);
        add_texts("", &config["inputs"], &mut input_texts);
        Some(Self {
            dependencies: config["dependency"].as_object().into_iter().flatten().map(dependency).collect(),
            binary: config["terraform_binary"].as_str().filter(|name| !name.is_empty()).map(String::from),
            source: source.map(String::from),
            local_source: source.filter(|source| source.starts_with(['.', '/'])).map(local),
            var_files: var_files
                .filter_map(Value::as_array)
                .flatten()
                .filter_map(Value::as_str)
                .chain(named_files)
                .map(local)
                .collect(),
            backend: state["backend"].as_str().map(String::from),
            state: StateAddress::new(unit, state["backend"].as_str().unwrap_or_default(), &settings.collect(), "")
                .ok()
                .map(|it| it.name()),
            state_file: state["config"]["path"].as_str().filter(|_| state["backend"] == "local").map(local),
            uses_gitlab_state: state["config"]["address"].as_str().is_some_and(crate::code::is_gitlab_state),
            has_state_flag: extra_texts.iter().any(|(_, text)| crate::ephemeral::names_a_state(text)),
            input_texts,
            inputs: config["inputs"].as_object().into_iter().flatten().map(as_variable).collect(),
        })
    }

    /// A var file may overrule any input, and is not read.
    pub(super) fn inputs(&self) -> Inputs {
        let is_open = !self.var_files.is_empty();
        let given =
            self.inputs.iter().filter(|_| !is_open).map(|(name, text)| (name.clone(), Input::Text(text.clone())));
        Inputs { given: given.collect(), is_open, ..Inputs::default() }
    }
}

fn add_texts(name: &str, value: &Value, texts: &mut Vec<(String, String)>) {
    match value {
        Value::String(text) => texts.push((name.into(), text.clone())),
        Value::Array(items) => {
            for item in items.iter() {
                add_texts(name, item, texts);
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter() {
                add_texts(name, member, texts);
            }
        }
        _ => {}
    }
}

fn as_variable((name, value): (&String, &Value)) -> (String, String) {
    (name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from))
}
