//! Checking a report against our schema, in place on its text.
//!
//! A general validator would add a third to the npm package, and needs the whole report as a tree. This one knows only the
//! keywords that our schema has; a test holds it to the `jsonschema` crate's answers.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use terragucci_model::json::{Kind, Node, quoted};

/// A later minor may use words that this version's schema does not list.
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
    /// A name, or a list of them.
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

/// Where the report breaks the schema. No problem quotes a value.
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
        referred.into_iter().for_each(|rule| self.check(value, rule));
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
        for (position, item) in value.items().enumerate() {
            rule.items.iter().for_each(|rule| self.inside(position, item, rule));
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
            let known = rule.properties.get(&*name).or(rule.additional_properties.as_deref());
            known.into_iter().for_each(|rule| self.inside(&name, member, rule));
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
        self.problems.drain(count..).len() == 0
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
