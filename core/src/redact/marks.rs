use foldhash::{HashMap, HashSet};

use super::Mask;
use crate::address::without_keys;
use crate::json::Node;

/// Attributes that providers fill from one another. Terraform marks only the one that the code sets.
const MIRRORS: &[&[&str]] = &[
    &["input", "output"],
    &["inputs", "outputs"],
    &["tags", "tags_all"],
    &["labels", "effective_labels", "terraform_labels"],
    &["annotations", "effective_annotations"],
];

/// All that one plan marks, wherever it says so: a mark on any side of a resource holds on all of them.
#[derive(Default)]
pub(crate) struct Marks {
    resources: HashMap<String, Mask>,
    outputs: HashMap<String, Mask>,
    /// The marked top-level attributes of each resource block, as `module.m.type.name.attribute`.
    arguments: HashSet<String>,
}

impl Marks {
    pub fn of(plan: Node<'_>) -> Self {
        let mut marks = Self::default();
        let deferred = plan.items_of("deferred_changes").filter_map(|item| item.get("resource_change"));
        for element in plan.items_of("resource_changes").chain(plan.items_of("resource_drift")).chain(deferred) {
            for side in ["before_sensitive", "after_sensitive"] {
                marks.add_resource(element, element.at(&["change", side]));
            }
        }
        for (name, change) in plan.members_of("output_changes") {
            for side in ["before_sensitive", "after_sensitive"] {
                marks.add_output(name, change.get(side));
            }
        }
        for state in [plan.get("planned_values"), plan.at(&["prior_state", "values"])].into_iter().flatten() {
            state.get("root_module").into_iter().for_each(|module| marks.add_module(module));
            marks.add_outputs_of(state);
        }
        plan.at(&["configuration", "root_module"]).into_iter().for_each(|module| marks.add_outputs_of(module));
        for (address, mask) in &mut marks.resources {
            let block = without_keys(address);
            marks.arguments.extend(mask.key_names().map(|name| format!("{block}.{name}")));
            MIRRORS.iter().for_each(|names| mask.share_between(names));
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
        holder.members_of("outputs").for_each(|(name, output)| self.add_output(name, output.get("sensitive")));
    }

    fn add_module(&mut self, module: Node<'_>) {
        module.items_of("resources").for_each(|resource| self.add_resource(resource, resource.get("sensitive_values")));
        module.items_of("child_modules").for_each(|child| self.add_module(child));
    }

    pub fn resource(&self, address: &str) -> Option<&Mask> {
        self.resources.get(address)
    }

    pub fn output(&self, name: &str) -> Option<&Mask> {
        self.outputs.get(name)
    }

    /// Whether any instance of a resource block marks something in this argument.
    pub(super) fn argument(&self, block: &str, name: &str) -> bool {
        !self.arguments.is_empty() && self.arguments.contains(&format!("{block}.{name}"))
    }
}
