//! The references among a root's blocks, as its plan lists them.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::json::Node;

use crate::code::References;
use crate::code::syntax::names_in;

/// A module as a plan's `configuration` has it, which lacks locals and `dynamic` blocks.
#[derive(Default)]
pub(crate) struct Configuration {
    pub references: References,
    pub calls: BTreeMap<String, Configuration>,
}

impl Configuration {
    pub fn of(module: Node<'_>) -> Self {
        let mut own = Self::default();
        let mut add = |from: String, node: Node<'_>| add_references(node, own.references.entry(from).or_default());
        for resource in module.items_of("resources") {
            add(resource.str_of("address").unwrap_or_default().into(), resource);
        }
        for (name, output) in module.members_of("outputs") {
            add(format!("output.{}", name.text()), output);
        }
        for (name, call) in module.members_of("module_calls") {
            let name = name.text();
            for (key, value) in call.members_of("expressions") {
                add(format!("module.{name}.{}", key.text()), value);
            }
            let meta = call.pick(["count_expression", "for_each_expression"]);
            for value in meta.into_iter().flatten() {
                add(format!("module.{name}"), value);
            }
            own.calls.insert(name.into(), call.get("module").map(Self::of).unwrap_or_default());
        }
        own
    }
}

/// Adds the references under `node`. For a reference to `a.b.c` a plan also lists `a.b`, so only the longest is kept.
fn add_references(node: Node<'_>, names: &mut BTreeSet<String>) {
    for item in node.items() {
        add_references(item, names);
    }
    for (key, member) in node.members().filter(|(key, _)| !key.is_text("constant_value")) {
        if !key.is_text("references") && !key.is_text("depends_on") {
            add_references(member, names);
            continue;
        }
        let listed: Vec<_> =
            member.items().filter_map(|item| item.text().parse().ok()).flat_map(|name| names_in(&name)).collect();
        let is_extended = |name: &String| {
            listed.iter().any(|other| other.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('.')))
        };
        names.extend(listed.iter().filter(|name| !is_extended(name)).cloned());
    }
}
