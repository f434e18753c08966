//! Upstream's plan digest.

use terragucci_model::json::Node;

use super::{Digests, collation, write_rounded};

impl Digests {
    /// `list` is the member that holds the changes: `resource_changes` or `resource_drift`. Returns `None` when a
    /// number does not fit a double.
    pub(crate) fn of_plan(&self, plan: Node<'_>, list: &str) -> Option<String> {
        let sort_text = |entry: Node<'_>| {
            let [address, deposed] =
                entry.pick(["address", "deposed"]).map(|part| part.map(Node::text).unwrap_or_default());
            [&address, "\0", &deposed].concat()
        };
        let mut entries: Vec<_> = plan.items_of(list).map(|entry| (sort_text(entry), entry)).collect();
        collation::sort(&mut entries);

        let mut hasher = self.start("terraform-plan");
        hasher.text().push_str(r#"{"outputChanges":"#);
        match plan.get("output_changes").filter(|outputs| !outputs.is_null()) {
            Some(outputs) => write_rounded(outputs, hasher.text())?,
            None => hasher.text().push_str("{}"),
        }
        hasher.text().push_str(r#","resourceChanges":"#);
        hasher.list(entries, |(_, entry), out| write_resource(entry, out))?;
        hasher.text().push('}');
        Some(hasher.finish())
    }
}

fn write_resource(entry: Node<'_>, out: &mut String) -> Option<()> {
    let [change, address, deposed, index, mode, name, provider_name, r#type] =
        entry.pick(["change", "address", "deposed", "index", "mode", "name", "provider_name", "type"]);
    let of_change = ["actions", "after", "after_unknown", "before", "importing", "replace_paths"];
    let [actions, after, after_unknown, before, importing, replace_paths] =
        change.map_or([None; 6], |change| change.pick(of_change));
    // What is hashed of each resource, in canonical order.
    let members = [
        ("actions", actions),
        ("address", address),
        ("after", after),
        ("after_unknown", after_unknown),
        ("before", before),
        ("deposed", deposed),
        ("importing", importing),
        ("index", index),
        ("mode", mode),
        ("name", name),
        ("provider_name", provider_name),
        ("replace_paths", replace_paths),
        ("type", r#type),
    ];
    let members = members.into_iter().filter_map(|(name, value)| Some((name, value?)));
    out.push('{');
    for (position, (name, value)) in members.enumerate() {
        out.extend([if position == 0 { "\"" } else { ",\"" }, name, "\":"]);
        write_rounded(value, out)?;
    }
    out.push('}');
    Some(())
}
