//! The references among a root's blocks, as its plan lists them.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::plan::{each_reference_list, modules};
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
    pub fn of(plan: Node<'_>) -> Self {
        let mut root = Self::default();
        for (prefix, module) in modules(plan) {
            let labels = prefix.split('.').skip(1).step_by(2);
            *labels.fold(&mut root, |caller, label| caller.calls.entry(label.into()).or_default()) =
                Self::of_module(module);
        }
        root
    }

    /// The modules that it calls are still empty.
    fn of_module(module: Node<'_>) -> Self {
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
            own.calls.insert(name.into(), Self::default());
        }
        own
    }
}

/// Adds the references under `node`. For a reference to `a.b.c` a plan also lists `a.b`, so only the longest is kept.
fn add_references(node: Node<'_>, names: &mut BTreeSet<String>) {
    each_reference_list(node, &mut |member| {
        let listed: Vec<_> =
            member.items().filter_map(|item| item.text().parse().ok()).flat_map(|name| names_in(&name)).collect();
        let is_extended = |name: &String| {
            listed.iter().any(|other| other.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('.')))
        };
        names.extend(listed.iter().filter(|name| !is_extended(name)).cloned());
    });
}
