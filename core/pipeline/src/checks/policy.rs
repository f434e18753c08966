//! How to call conftest or OPA on a plan, and what their answer means. Whatever is in doubt is an error, never a pass.

use serde_json::Value;
use terragucci_model::schema::{PolicyEngine, PolicyInput, PolicyResult, RootPolicy};
use terragucci_model::{Error, Result};

use super::conftest;
use crate::code::syntax::{label, parse_native, text_of};
use crate::settings::PolicySettings;

/// One run of the engine.
pub enum Query {
    Conftest {
        namespace: Option<String>,
        /// Rego that reports the rules which conftest would pass over.
        adapter: Option<String>,
    },
    /// The `deny`, `violation` and `warn` rules of a package, and perhaps of those below it.
    Package { name: String, with_children: bool },
    /// A block of `policies.hcl`.
    Named { name: String, query: String, is_mandatory: bool },
}

/// The engine runs that check one plan. `files` has the path and text of each `.rego` and `policies.hcl` file in the
/// policy's folder. A policy without any rule is an error, since it would pass everything.
pub fn queries(settings: &PolicySettings, files: &[(String, String)]) -> Result<Vec<Query>> {
    let namespace = settings.namespace.as_deref();
    let is_hcp = settings.input == PolicyInput::Hcp;
    let listing = files.iter().find(|(path, _)| path == "policies.hcl");
    let query = match (&settings.engine, listing.filter(|_| is_hcp)) {
        (PolicyEngine::Opa, Some((_, text))) => return named_queries(text, namespace),
        (PolicyEngine::Opa, None) => Query::Package {
            name: namespace.unwrap_or(if is_hcp { "terraform.policies" } else { "main" }).into(),
            with_children: is_hcp,
        },
        _ => Query::Conftest { namespace: namespace.map(String::from), adapter: conftest::adapter(files, namespace) },
    };
    let (wanted, with_children) = match &query {
        Query::Package { name, with_children } => (Some(name.as_str()), *with_children),
        _ => (namespace, false),
    };
    let is_wanted =
        |package: &str| wanted.is_none_or(|wanted| package == wanted || (with_children && is_under(package, wanted)));
    let mut sources = files.iter().filter(|(path, _)| path.ends_with(".rego") && !path.ends_with("_test.rego"));
    if !sources.any(|(_, text)| package_with_rule(text).is_some_and(is_wanted)) {
        let place = wanted.map(|package| format!(" in package `{package}`")).unwrap_or_default();
        return Err(Error::config(format!("{} has no deny, violation or warn rule{place}", settings.path)));
    }
    Ok(vec![query])
}

fn is_under(name: &str, package: &str) -> bool {
    name.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn package_with_rule(rego: &str) -> Option<&str> {
    let lines = || rego.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
    let mut names = lines().filter_map(|line| {
        line.trim_start_matches("default ").split(|c: char| !c.is_alphanumeric() && c != '_').next()
    });
    let package = lines().find_map(|line| line.strip_prefix("package ")?.split_whitespace().next());
    package.filter(|_| names.any(|name| denies(name).is_some()))
}

/// Whether a rule of this name denies or warns; `None` if it does neither.
pub(super) fn denies(rule: &str) -> Option<bool> {
    match rule.split('_').next()? {
        "deny" | "violation" => Some(true),
        "warn" => Some(false),
        _ => None,
    }
}

fn named_queries(listing: &str, namespace: Option<&str>) -> Result<Vec<Query>> {
    let body = parse_native(listing).map_err(|error| error.about("policies.hcl"))?;
    let mut queries = Vec::new();
    for block in body.get_blocks("policy") {
        let name = label(block, 0).to_owned();
        let query = text_of(&block.body, "query").filter(|query| query.starts_with("data"));
        let query =
            query.ok_or_else(|| Error::config(format!("policies.hcl: `{name}` has no `query` under `data`")))?;
        let is_mandatory = match text_of(&block.body, "enforcement_level").as_deref() {
            Some("mandatory") => true,
            Some("advisory") | None => false,
            Some(_) => {
                return Err(Error::config(format!(
                    "policies.hcl: the `enforcement_level` of `{name}` is not mandatory or advisory"
                )));
            }
        };
        if namespace.is_none_or(|namespace| is_under(&query, &format!("data.{namespace}"))) {
            queries.push(Query::Named { name, query, is_mandatory });
        }
    }
    if queries.is_empty() { Err(Error::config("policies.hcl names no policy to check")) } else { Ok(queries) }
}

impl Query {
    pub fn arguments(&self, folder: &str, input: &str) -> Vec<String> {
        let eval = |query: &str| {
            ["eval", "--format", "json", "--data", folder, "--input", input, query].map(String::from).into()
        };
        match self {
            Self::Conftest { namespace, adapter } => {
                let mut arguments =
                    Vec::from(["test", "--no-color", "--output", "json", "--policy", folder].map(String::from));
                arguments
                    .push(namespace.as_ref().map_or("--all-namespaces".into(), |name| format!("--namespace={name}")));
                if adapter.is_some() {
                    arguments.push(format!("--policy={}", conftest::ADAPTER_FILE));
                    arguments.extend(namespace.as_ref().map(|_| format!("--namespace={}", conftest::ADAPTER_PACKAGE)));
                }
                arguments.push(input.into());
                arguments
            }
            Self::Package { name, .. } => eval(&format!("data.{name}")),
            Self::Named { query, .. } => eval(query),
        }
    }

    /// The name and the text of a file that the engine needs beside its input.
    pub fn file(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Conftest { adapter, .. } => Some((conftest::ADAPTER_FILE, adapter.as_deref()?)),
            _ => None,
        }
    }

    /// Adds what one run printed to a root's verdict. `failure` describes the run if it did not exit with 0.
    pub fn add_answer(&self, verdict: &mut RootPolicy, output: &str, failure: Option<String>) {
        let answer = serde_json::from_str::<Value>(crate::output::json_in(output)).ok();
        let denied_before = verdict.denials.len();
        let value = answer.as_ref().map(|answer| &answer["result"][0]["expressions"][0]["value"]);
        let mut error = None;
        match (self, &answer, value) {
            (Self::Conftest { .. }, Some(Value::Array(results)), _) => {
                for result in results.iter() {
                    add_conftest(verdict, result);
                }
            }
            (_, Some(answer), _) if answer["errors"].is_array() => error = Some(opa_errors(&answer["errors"])),
            (Self::Package { name, with_children }, Some(Value::Object(_)), Some(value)) => {
                add_package(verdict, name, value, *with_children)
            }
            (Self::Named { query, .. }, Some(Value::Object(_)), Some(Value::Null)) => {
                error = Some(format!("{query} is not defined"))
            }
            (Self::Named { name, is_mandatory, .. }, Some(Value::Object(_)), Some(value)) => {
                let texts = messages(value, "denied").into_iter().map(|text| format!("{name}: {text}"));
                for text in texts {
                    add(verdict, is_mandatory.then(|| name.clone()), text);
                }
            }
            _ => error = failure.clone().or_else(|| Some("the engine's answer cannot be read".into())),
        }
        verdict.error = verdict.error.take().or(error).or(failure.filter(|_| verdict.denials.len() == denied_before));
        verdict.result = if verdict.error.is_some() {
            PolicyResult::Error
        } else if verdict.denials.is_empty() {
            PolicyResult::Passed
        } else {
            PolicyResult::Denied
        };
        for list in [&mut verdict.denials, &mut verdict.warnings].into_iter().chain(&mut verdict.rules) {
            list.sort();
            list.dedup();
        }
    }
}

/// The verdict on a root that could not be checked.
pub fn unchecked(error: &Error) -> RootPolicy {
    RootPolicy { result: PolicyResult::Error, error: Some(error.to_string()), ..RootPolicy::default() }
}

/// Adds a denial by `rule`, or a warning if there is no rule.
fn add(verdict: &mut RootPolicy, rule: Option<String>, message: String) {
    match rule {
        Some(rule) => {
            verdict.denials.push(message);
            verdict.rules.get_or_insert_default().push(rule);
        }
        None => verdict.warnings.push(message),
    }
}

fn add_conftest(verdict: &mut RootPolicy, result: &Value) {
    for (list, is_denial) in [("failures", true), ("warnings", false)] {
        for entry in result[list].as_array().into_iter().flatten() {
            let metadata = &entry["metadata"];
            let is_adapted = result["namespace"] == conftest::ADAPTER_PACKAGE;
            let query = metadata[if is_adapted { "rule" } else { "query" }]
                .as_str()
                .map(|query| query.trim_start_matches("data.").into());
            let rule = query.unwrap_or_else(|| format!("{}.deny", result["namespace"].as_str().unwrap_or("main")));
            add(verdict, is_denial.then_some(rule), message(entry));
        }
    }
}

fn add_package(verdict: &mut RootPolicy, package: &str, value: &Value, with_children: bool) {
    for (name, value) in value.as_object().into_iter().flatten() {
        let id = format!("{package}.{name}");
        // A package may be named as a rule would be, such as `deny_public_buckets`.
        let is_package = value.as_object().is_some_and(|members| members.keys().any(|name| denies(name).is_some()));
        match denies(name).filter(|_| !is_package) {
            Some(is_denial) => {
                for text in messages(value, name) {
                    add(verdict, is_denial.then(|| id.clone()), text);
                }
            }
            None if with_children => add_package(verdict, &id, value, true),
            None => {}
        }
    }
}

fn messages(value: &Value, rule: &str) -> Vec<String> {
    match value {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec![rule.into()],
        Value::Array(items) => items.iter().map(message).collect(),
        // `deny[msg] if` makes an object in Rego 1.
        Value::Object(members) if members.values().all(|member| member == true) => members.keys().cloned().collect(),
        other => vec![message(other)],
    }
}

fn message(value: &Value) -> String {
    value.as_str().or(value["msg"].as_str()).map_or_else(|| value.to_string(), String::from)
}

fn opa_errors(errors: &Value) -> String {
    let describe = |error: &Value| {
        let file = crate::paths::file_name(error["location"]["file"].as_str().unwrap_or("the query"));
        format!("{file}:{}: {}", error["location"]["row"], error["message"].as_str().unwrap_or_default())
    };
    errors.as_array().into_iter().flatten().take(10).map(describe).collect::<Vec<_>>().join("\n")
}
