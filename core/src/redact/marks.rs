//! Merging a plan's sensitivity marks into one mask for each resource and output.

use foldhash::{HashMap, HashSet};
use terragucci_model::address::without_keys;
use terragucci_model::json::Node;

use super::Mask;

/// Attributes that providers fill from one another. Terraform marks only the one that the code sets.
const MIRRORS: &[&[&str]] = &[
    &["input", "output"],
    &["inputs", "outputs"],
    &["tags", "tags_all"],
    &["labels", "effective_labels", "terraform_labels"],
    &["annotations", "effective_annotations"],
];

/// All the marks of one plan. A value that is marked anywhere (before, after, in the state) is hidden everywhere,
/// because Terraform often marks only one of its copies.
#[derive(Default)]
pub(crate) struct Marks {
    resources: HashMap<String, Mask>,
    outputs: HashMap<String, Mask>,
    /// The marked top-level attributes of each resource block, by its address without keys.
    arguments: HashMap<String, HashSet<String>>,
}

impl Marks {
    pub fn of(plan: Node<'_>) -> Self {
        let mut marks = Self::default();
        let deferred = plan.items_of("deferred_changes").filter_map(|item| item.get("resource_change"));
        for entry in plan.items_of("resource_changes").chain(plan.items_of("resource_drift")).chain(deferred) {
            let Some(change) = entry.get("change") else { continue };
            for side in change.pick(["before_sensitive", "after_sensitive"]) {
                marks.add_resource(entry, side);
            }
        }
        for (name, change) in plan.members_of("output_changes") {
            for side in ["before_sensitive", "after_sensitive"] {
                marks.add_output(name, change.get(side));
            }
        }
        for state in [plan.get("planned_values"), plan.at(&["prior_state", "values"])].into_iter().flatten() {
            if let Some(module) = state.get("root_module") {
                marks.add_module(module);
            }
            marks.add_outputs_of(state);
        }
        if let Some(module) = plan.at(&["configuration", "root_module"]) {
            marks.add_outputs_of(module);
        }
        for (address, mask) in &mut marks.resources {
            let arguments = marks.arguments.entry(without_keys(address).into_owned()).or_default();
            arguments.extend(mask.key_names().map(String::from));
            for names in MIRRORS {
                mask.share_between(names);
            }
        }
        marks
    }

    fn add_resource(&mut self, holder: Node<'_>, mask: Option<Node<'_>>) {
        if let Some(mask) = mask.filter(|mask| mask.holds_true()) {
            self.resources.entry(holder.str_of("address").unwrap_or_default().into_owned()).or_default().add(mask);
        }
    }

    fn add_output(&mut self, name: Node<'_>, mask: Option<Node<'_>>) {
        if let Some(mask) = mask.filter(|mask| mask.holds_true()) {
            self.outputs.entry(name.text().into_owned()).or_default().add(mask);
        }
    }

    fn add_outputs_of(&mut self, holder: Node<'_>) {
        for (name, output) in holder.members_of("outputs") {
            self.add_output(name, output.get("sensitive"));
        }
    }

    fn add_module(&mut self, module: Node<'_>) {
        for resource in module.items_of("resources") {
            self.add_resource(resource, resource.get("sensitive_values"));
        }
        for child in module.items_of("child_modules") {
            self.add_module(child);
        }
    }

    pub fn resource(&self, address: &str) -> Option<&Mask> {
        self.resources.get(address)
    }

    pub fn output(&self, name: &str) -> Option<&Mask> {
        self.outputs.get(name)
    }

    /// The arguments in which any instance of a resource block marks something.
    pub(super) fn arguments(&self, block: &str) -> Option<&HashSet<String>> {
        self.arguments.get(block)
    }
}
