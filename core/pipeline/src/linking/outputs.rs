//! A root's outputs, as a plan leaves them or as a state has them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use terragucci_core::plan::Verb;
use terragucci_model::json::{Index, Kind, Node, quoted};

use super::hcl_text;

/// An expression whose value and type no plan can know.
const UNKNOWN: &str = "jsondecode(timestamp())";

/// A root's outputs. They may hold secrets, so this does not implement `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outputs {
    all: BTreeMap<String, Output>,
    /// Those that the plan creates, updates or deletes.
    changed: BTreeSet<String>,
    /// The state had at least one output before the plan.
    pub any_existed: bool,
}

/// One output. Its value, type and mask are JSON text.
#[derive(Clone, Serialize, Deserialize)]
struct Output {
    value: String,
    r#type: String,
    /// The mask of its unknown parts, if it has any.
    unknown: Option<String>,
    is_sensitive: bool,
}

impl Outputs {
    pub(crate) fn of_plan(plan: Node<'_>) -> Self {
        let mut outputs = Self::default();
        let planned = plan.at(&["planned_values", "outputs"]).into_iter().flat_map(Node::members);
        let types: BTreeMap<_, _> =
            planned.filter_map(|(name, output)| Some((name.text(), output.get("type")?))).collect();
        for (name, change) in plan.members_of("output_changes") {
            let name = name.text();
            let verb = Verb::of(change);
            let [before, after, unknown, sensitive] =
                change.pick(["before", "after", "after_unknown", "after_sensitive"]);
            let after = after.filter(|after| !after.is_null());
            let unknown = unknown.filter(|mask| mask.holds_true());
            outputs.any_existed |= before.is_some_and(|before| !before.is_null());
            if verb != Some(Verb::NoOp) {
                outputs.changed.insert(name.to_string());
            }
            if verb != Some(Verb::Delete) && after.or(unknown).is_some() {
                let output = Output::new(after, types.get(&name).copied().filter(|_| unknown.is_none()));
                let unknown = unknown.map(|mask| mask.raw().into());
                let is_sensitive = sensitive.is_some_and(Node::holds_true);
                outputs.all.insert(name.into(), Output { unknown, is_sensitive, ..output });
            }
        }
        outputs
    }

    pub(crate) fn of_state(outputs: Node<'_>) -> Self {
        let output = |(name, output): (Node<'_>, Node<'_>)| {
            let plain = Output::new(output.get("value"), output.get("type"));
            (name.text().into_owned(), Output { is_sensitive: output.flag("sensitive"), ..plain })
        };
        let all: BTreeMap<_, _> = outputs.members().map(output).collect();
        Self { any_existed: !all.is_empty(), all, changed: BTreeSet::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether the plan changes any output in `used`. Here and below, `None` stands for all outputs.
    pub fn changes_any(&self, used: Option<&BTreeSet<String>>) -> bool {
        !self.changed_among(used).is_empty()
    }

    pub fn changed_among(&self, used: Option<&BTreeSet<String>>) -> Vec<String> {
        self.changed.iter().filter(|name| used.is_none_or(|used| used.contains(*name))).cloned().collect()
    }

    pub fn unknown_among(&self, used: Option<&BTreeSet<String>>) -> Vec<String> {
        let mut names = self.changed_among(used);
        names.retain(|name| self.all.get(name).is_some_and(|output| output.unknown.is_some()));
        names
    }

    /// All that a reader of the `used` outputs can tell of these, as a text to compare.
    pub fn as_read_through(&self, used: Option<&BTreeSet<String>>) -> String {
        let read = Vec::from_iter(self.all.iter().filter(|(name, _)| used.is_none_or(|used| used.contains(*name))));
        serde_json::json!([read, self.changed_among(used), self.any_existed]).to_string()
    }

    /// The value of one output, as JSON.
    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.all.get(name).map(|output| output.value.as_str())
    }

    /// The sensitive values. They must be redacted by value, since a reader's plan does not mark them as sensitive.
    pub fn secrets(&self) -> Vec<String> {
        let text = |output: &Output| serde_json::from_str(&output.value).unwrap_or_else(|_| output.value.clone());
        self.all.values().filter(|output| output.is_sensitive).map(text).collect()
    }

    /// The values that are not sensitive, as JSON.
    pub fn public(&self) -> Vec<String> {
        self.all.values().filter(|output| !output.is_sensitive).map(|output| output.value.clone()).collect()
    }

    /// What `output -json` would print, for the outputs that are wholly known.
    pub fn as_output_json(&self) -> String {
        self.listed(|output| output.unknown.is_none())
    }

    /// A state file with the known parts of each.
    pub fn as_state(&self) -> String {
        let outputs = self.listed(|output| output.value != "null");
        format!(
            r#"{{"version":4,"terraform_version":"1.0.0","serial":1,"lineage":"planned","outputs":{outputs},"resources":[]}}"#
        )
    }

    fn listed(&self, keep: fn(&Output) -> bool) -> String {
        let entry = |(name, Output { value, r#type, is_sensitive, .. }): (&String, &Output)| {
            format!(r#"{}:{{"value":{value},"type":{type},"sensitive":{is_sensitive}}}"#, quoted(name))
        };
        format!("{{{}}}", self.all.iter().filter(|(_, output)| keep(output)).map(entry).collect::<Vec<_>>().join(","))
    }

    /// An HCL object of all outputs in which the unknown parts are unknown. It refers to the expression `known` for the
    /// other parts, so that no value is written into code.
    pub(super) fn as_expression(&self, known: &str) -> String {
        let member = |(name, output): (&String, &Output)| {
            let path = format!("{known}[{}]", hcl_text(name));
            let mask = output.unknown.as_deref().unwrap_or("false");
            let expression = match (Index::new(&output.value), Index::new(mask)) {
                (Ok(value), Ok(index)) => with_unknowns(&path, Some(value.root(&output.value)), Some(index.root(mask))),
                _ => UNKNOWN.into(),
            };
            format!("{} = {expression}", hcl_text(name))
        };
        format!("{{ {} }}", self.all.iter().map(member).collect::<Vec<_>>().join(", "))
    }
}

impl Output {
    fn new(value: Option<Node<'_>>, r#type: Option<Node<'_>>) -> Self {
        let r#type =
            r#type.map(|written| written.raw().into()).or(value.map(type_of)).unwrap_or_else(|| "\"dynamic\"".into());
        Self { value: value.map_or("null", Node::raw).into(), r#type, unknown: None, is_sensitive: false }
    }
}

fn type_of(value: Node<'_>) -> String {
    let member = |(name, member): (Node<'_>, Node<'_>)| format!("{}:{}", name.raw(), type_of(member));
    match value.kind() {
        Kind::Null => "\"dynamic\"".into(),
        Kind::Bool => "\"bool\"".into(),
        Kind::Number => "\"number\"".into(),
        Kind::String => "\"string\"".into(),
        Kind::Array => format!("[\"tuple\",[{}]]", value.items().map(type_of).collect::<Vec<_>>().join(",")),
        Kind::Object => format!("[\"object\",{{{}}}]", value.members().map(member).collect::<Vec<_>>().join(",")),
    }
}

fn with_unknowns(path: &str, value: Option<Node<'_>>, mask: Option<Node<'_>>) -> String {
    let Some(mask) = mask.filter(|mask| mask.holds_true()) else { return path.into() };
    match mask.kind() {
        Kind::Array => {
            let mut values = value.into_iter().flat_map(Node::items);
            let items = mask
                .items()
                .enumerate()
                .map(|(at, mask)| with_unknowns(&format!("{path}[{at}]"), values.next(), Some(mask)));
            format!("[{}]", items.collect::<Vec<_>>().join(", "))
        }
        Kind::Object => {
            let mut members = BTreeMap::<_, [Option<Node<'_>>; 2]>::new();
            for (side, object) in [value, Some(mask)].into_iter().enumerate() {
                for (name, member) in object.into_iter().flat_map(Node::members) {
                    members.entry(hcl_text(&name.text())).or_default()[side] = Some(member);
                }
            }
            let member = |(name, [value, mask]): (String, [_; 2])| {
                format!("{name} = {}", with_unknowns(&format!("{path}[{name}]"), value, mask))
            };
            format!("{{ {} }}", members.into_iter().map(member).collect::<Vec<_>>().join(", "))
        }
        _ => UNKNOWN.into(),
    }
}
