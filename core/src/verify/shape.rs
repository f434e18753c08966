//! Validating a report against its JSON Schema, directly on the indexed text.
//!
//! A general validator would make the npm package a third larger, and needs the whole report as a tree. This one knows
//! only the keywords that the report's schema uses. A test compares its answers with those of the `jsonschema` crate.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use terragucci_model::json::{Kind, Node, quoted};

/// The newest minor version of the format. Enums are not checked in a later one, which may add values.
const KNOWN_MINOR: u64 = 32;
const SCHEMA: &str = include_str!("../../../schemas/report.schema.json");

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Rule {
    #[serde(rename = "$defs")]
    definitions: BTreeMap<String, Rule>,
    #[serde(rename = "$ref")]
    reference: Option<String>,
    any_of: Vec<Rule>,
    /// A type name, or a list of type names.
    r#type: Value,
    r#enum: Vec<String>,
    r#const: Option<String>,
    minimum: Option<f64>,
    required: Vec<String>,
    properties: BTreeMap<String, Rule>,
    additional_properties: Option<Box<Rule>>,
    items: Option<Box<Rule>>,
    #[serde(rename = "$schema")]
    _dialect: IgnoredAny,
    #[serde(rename = "title")]
    _title: IgnoredAny,
    #[serde(rename = "description")]
    _description: IgnoredAny,
}

/// The report's violations of the schema. No message quotes a value, which could be a secret.
pub(super) fn problems(report: Node<'_>) -> Vec<String> {
    static TOP: LazyLock<Rule> =
        LazyLock::new(|| serde_json::from_str(SCHEMA).expect("our schema has only known keywords"));
    let is_later = report.get("minor").and_then(Node::as_u64).is_some_and(|minor| minor > KNOWN_MINOR);
    let mut walk = Walk { top: &TOP, is_later, path: String::new(), problems: Vec::new() };
    walk.check(report, &TOP);
    walk.problems
}

struct Walk<'a> {
    top: &'a Rule,
    is_later: bool,
    path: String,
    problems: Vec<String>,
}

impl Walk<'_> {
    fn fail(&mut self, cause: String) {
        self.problems.push(format!("at /{}: {cause}", self.path.trim_start_matches('/')));
    }

    fn check(&mut self, value: Node<'_>, rule: &Rule) {
        let top = self.top;
        let referred = rule.reference.as_ref().and_then(|name| top.definitions.get(name.strip_prefix("#/$defs/")?));
        if let Some(referred) = referred {
            self.check(value, referred);
        }
        if !rule.any_of.is_empty() && !rule.any_of.iter().any(|choice| self.passes(value, choice)) {
            self.fail("value has none of the allowed forms".into());
        }
        let types = rule.r#type.as_array().map_or(std::slice::from_ref(&rule.r#type), Vec::as_slice);
        let types = || types.iter().filter_map(Value::as_str);
        if !rule.r#type.is_null() && !types().any(|name| has_type(value, name)) {
            return self.fail(format!("value is not of type {}", types().map(quoted).collect::<Vec<_>>().join(" or ")));
        }
        let words = || rule.r#enum.iter().filter(|_| !self.is_later).chain(&rule.r#const);
        if words().next().is_some() && !words().any(|word| value.is_text(word)) {
            self.fail(format!(
                "value is not one of {}",
                words().map(|word| quoted(word)).collect::<Vec<_>>().join(", ")
            ));
        }
        if let Some(minimum) = rule.minimum.filter(|minimum| value.as_f64().is_some_and(|number| number < *minimum)) {
            self.fail(format!("value is less than the minimum of {minimum}"));
        }
        if let Some(item_rule) = &rule.items {
            for (position, item) in value.items().enumerate() {
                self.inside(position, item, item_rule);
            }
        }
        if value.kind() == Kind::Object {
            self.check_members(value, rule);
        }
    }

    fn check_members(&mut self, object: Node<'_>, rule: &Rule) {
        for name in rule.required.iter().filter(|name| object.get(name).is_none()) {
            self.fail(format!("{} is a required property", quoted(name)));
        }
        for (name, member) in object.members().map(|(name, member)| (name.text(), member)) {
            if let Some(member_rule) = rule.properties.get(&*name).or(rule.additional_properties.as_deref()) {
                self.inside(&name, member, member_rule);
            }
        }
    }

    fn inside(&mut self, step: impl std::fmt::Display, value: Node<'_>, rule: &Rule) {
        let length = self.path.len();
        _ = write!(self.path, "/{step}");
        self.check(value, rule);
        self.path.truncate(length);
    }

    fn passes(&mut self, value: Node<'_>, rule: &Rule) -> bool {
        let count = self.problems.len();
        self.check(value, rule);
        let passed = self.problems.len() == count;
        self.problems.truncate(count);
        passed
    }
}

fn has_type(value: Node<'_>, name: &str) -> bool {
    match (value.kind(), name) {
        (Kind::Number, "integer") => value.as_f64().is_none_or(|number| number.fract() == 0.0),
        (Kind::Null, "null") | (Kind::Bool, "boolean") | (Kind::Number, "number") | (Kind::String, "string") => true,
        (Kind::Array, "array") | (Kind::Object, "object") => true,
        _ => false,
    }
}
