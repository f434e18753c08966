//! Merging a plan's sensitivity marks into one mask for each resource and output.

use foldhash::{HashMap, HashSet};
use terragucci_catalog::{RELATIONS, RelationKind};
use terragucci_model::address::without_keys;
use terragucci_model::json::{Kind, Node};

use super::Mask;
use crate::plan::resources_in;

/// All the marks of one plan. A value that is marked anywhere (before, after, in the state) is hidden everywhere,
/// because Terraform often marks only one of its copies.
#[derive(Default)]
pub(super) struct Marks {
    resources: HashMap<String, Mask>,
    outputs: HashMap<String, Mask>,
    /// The marked top-level attributes of each resource block, by its address without keys.
    arguments: HashMap<String, HashSet<String>>,
    covers_everything: bool,
}

impl Marks {
    /// For a plan whose binary marked nothing, so that any value may be a secret.
    pub fn covering_everything(self, covers_everything: bool) -> Self {
        Self { covers_everything, ..self }
    }

    pub fn of(plan: Node<'_>) -> Self {
        let mut marks = Self::default();
        let deferred = plan.items_of("deferred_changes").filter_map(|item| item.get("resource_change"));
        for entry in plan.items_of("resource_changes").chain(plan.items_of("resource_drift")).chain(deferred) {
            let Some(change) = entry.get("change") else { continue };
            let sides = change.pick(["before_sensitive", "after_sensitive"]);
            if sides.iter().flatten().any(|mask| mask.holds_true()) {
                sides.into_iter().for_each(|side| marks.add_resource(entry, side));
                marks.add_derived(entry, change);
            }
        }
        for (name, change) in plan.members_of("output_changes") {
            for side in ["before_sensitive", "after_sensitive"] {
                marks.add_output(name, change.get(side));
            }
        }
        for state in [plan.get("planned_values"), plan.at(&["prior_state", "values"])].into_iter().flatten() {
            for resource in resources_in(Some(state)) {
                marks.add_resource(resource, resource.get("sensitive_values"));
            }
            marks.add_outputs_of(state);
        }
        if let Some(module) = plan.at(&["configuration", "root_module"]) {
            marks.add_outputs_of(module);
        }
        for (address, mask) in &mut marks.resources {
            let arguments = marks.arguments.entry(without_keys(address).into_owned()).or_default();
            arguments.extend(mask.key_names().map(String::from));
            for copies in RELATIONS.iter().filter(|row| row.kind == RelationKind::Copies) {
                mask.share_between(&copies.attributes);
            }
        }
        marks
    }

    fn add_resource(&mut self, holder: Node<'_>, mask: Option<Node<'_>>) {
        if let Some(mask) = mask.filter(|mask| mask.holds_true()) {
            self.resources.entry(holder.str_of("address").unwrap_or_default().into_owned()).or_default().add(mask);
        }
    }

    /// Marks what a provider computes from a marked argument, and leaves unmarked.
    fn add_derived(&mut self, entry: Node<'_>, change: Node<'_>) {
        let Some(mask) = entry.str_of("address").and_then(|address| self.resources.get_mut(&*address)) else { return };
        let r#type = entry.str_of("type").unwrap_or_default();
        for row in RELATIONS.iter().filter(|row| row.kind == RelationKind::Derives && row.types.matches(&r#type)) {
            if row.attributes.iter().all(|name| mask.key(name).is_none()) {
                continue;
            }
            for path in &row.others {
                let Some((outer, name)) = path.split_once('.') else {
                    mask.key_mut(path).mark_all();
                    continue;
                };
                // A block is a list of one in some versions of a provider, and an object in others.
                match ["before", "after"].iter().find_map(|side| change.at(&[side, outer])).map(Node::kind) {
                    Some(Kind::Array) => mask.key_mut(outer).item_mut(0).key_mut(name).mark_all(),
                    Some(Kind::Object) => mask.key_mut(outer).key_mut(name).mark_all(),
                    _ => {}
                }
            }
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

    pub fn resource(&self, address: &str) -> Option<&Mask> {
        if self.covers_everything { Some(Mask::all()) } else { self.resources.get(address) }
    }

    pub fn output(&self, name: &str) -> Option<&Mask> {
        if self.covers_everything { Some(Mask::all()) } else { self.outputs.get(name) }
    }

    pub fn has_output(&self, name: &str) -> bool {
        self.outputs.contains_key(name)
    }

    /// The arguments in which any instance of a resource block marks something.
    pub(super) fn arguments(&self, block: &str) -> Option<&HashSet<String>> {
        self.arguments.get(block)
    }
}
