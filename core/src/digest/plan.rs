//! Upstream's plan digest.

use super::{Digests, collation, write_rounded};
use crate::json::Node;

enum Holder {
    Element,
    Change,
}

/// What is hashed of each resource, in canonical order.
const MEMBERS: [(&str, Holder); 13] = [
    ("actions", Holder::Change),
    ("address", Holder::Element),
    ("after", Holder::Change),
    ("after_unknown", Holder::Change),
    ("before", Holder::Change),
    ("deposed", Holder::Element),
    ("importing", Holder::Change),
    ("index", Holder::Element),
    ("mode", Holder::Element),
    ("name", Holder::Element),
    ("provider_name", Holder::Element),
    ("replace_paths", Holder::Change),
    ("type", Holder::Element),
];

impl Digests {
    /// `list` names the plan's list of changes. `None` when a number does not fit a double.
    pub(crate) fn of_plan(&self, plan: Node<'_>, list: &str) -> Option<String> {
        let sort_text = |element: Node<'_>| {
            let part = |name| element.str_of(name).unwrap_or_default();
            format!("{}\0{}", part("address"), part("deposed"))
        };
        let mut elements: Vec<_> = plan.items_of(list).map(|element| (sort_text(element), element)).collect();
        collation::sort(&mut elements);

        let mut hasher = self.start("terraform-plan");
        hasher.text().push_str(r#"{"outputChanges":"#);
        match plan.get("output_changes").filter(|outputs| !outputs.is_null()) {
            Some(outputs) => write_rounded(outputs, hasher.text())?,
            None => hasher.text().push_str("{}"),
        }
        hasher.text().push_str(r#","resourceChanges":"#);
        hasher.list(elements, |(_, element), out| write_resource(element, out))?;
        hasher.text().push('}');
        Some(hasher.finish())
    }
}

fn write_resource(element: Node<'_>, out: &mut String) -> Option<()> {
    let change = element.get("change");
    let members = MEMBERS.iter().filter_map(|(name, holder)| match holder {
        Holder::Element => Some((*name, element.get(name)?)),
        Holder::Change => Some((*name, change?.get(name)?)),
    });
    out.push('{');
    for (position, (name, value)) in members.enumerate() {
        out.extend([if position == 0 { "\"" } else { ",\"" }, name, "\":"]);
        write_rounded(value, out)?;
    }
    out.push('}');
    Some(())
}
