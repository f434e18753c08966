//! Findings, causes and drift, on plans that are written out here.

mod across;
mod causes;
mod drift;
mod judgement;
mod outages;
mod policies;
mod routine;
mod rules;
mod safeguards;
mod uses;

use serde_json::{Value, json};
use terragucci_core::{Config, Options};

use crate::support::*;

fn destroy(address: &str, before: Value) -> Value {
    change(address, &["delete"], before, Value::Null)
}

/// A replacement of an object. `unknown` are its attributes that are not known yet.
fn replace(address: &str, before: Value, after: Value, forced_by: &str, unknown: &[&str]) -> Value {
    let unknown = Value::from_iter(unknown.iter().map(|name| (name.to_string(), json!(true))));
    let element = with(change(address, &["delete", "create"], before, after), "after_unknown", unknown);
    with(element, "replace_paths", json!([[forced_by]]))
}

fn document(statements: Value) -> String {
    json!({"Version": "2012-10-17", "Statement": statements}).to_string()
}

fn allow(action: impl Into<Value>, resource: &str) -> Value {
    json!({"Effect": "Allow", "Action": action.into(), "Resource": resource})
}

fn one_root(changes: impl IntoIterator<Item = Value>) -> Run {
    Run::of([("root", plan(changes))])
}

fn configured(config: &str) -> Options {
    Options { config: Config::parse(config.into()).unwrap(), ..Options::default() }
}

/// `rule severity` of each finding.
fn raised(run: &Run) -> Vec<String> {
    run.report.findings().iter().map(|finding| format!("{} {}", finding.rule, finding.severity)).collect()
}
