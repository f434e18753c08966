//! Upstream's plan digest.

use terragucci_model::json::Node;

use super::{Digests, collation, write_rounded};
use crate::plan::ResourceChange;

impl Digests {
    /// `entries` are those of `resource_changes` or `resource_drift`. Returns `None` when a number does not fit a double.
    pub(crate) fn of_plan<'a>(
        &self,
        plan: Node<'_>,
        entries: impl Iterator<Item = &'a ResourceChange<'a>>,
    ) -> Option<String> {
        let sort_text =
            |entry: &ResourceChange<'_>| [&entry.address, "\0", entry.deposed.as_deref().unwrap_or_default()].concat();
        let mut entries: Vec<_> = entries.map(|entry| (sort_text(entry), entry)).collect();
        collation::sort(&mut entries);

        let mut hasher = self.start("terraform-plan");
        hasher.text().push_str(r#"{"outputChanges":"#);
        match plan.get("output_changes").filter(|outputs| !outputs.is_null()) {
            Some(outputs) => write_rounded(outputs, hasher.text())?,
            None => hasher.text().push_str("{}"),
        }
        hasher.text().push_str(r#","resourceChanges":"#);
        let mut fits = true;
        hasher.list(entries, |(_, entry), out| fits &= write_resource(entry, out).is_some());
        hasher.text().push('}');
        fits.then(|| hasher.finish())
    }
}

fn write_resource(ResourceChange { header, body, .. }: &ResourceChange<'_>, out: &mut String) -> Option<()> {
    // What is hashed of each resource, in canonical order.
    let members = [
        ("actions", body.actions),
        ("address", header.address),
        ("after", body.after),
        ("after_unknown", body.after_unknown),
        ("before", body.before),
        ("deposed", header.deposed),
        ("importing", body.importing),
        ("index", header.index),
        ("mode", header.mode),
        ("name", header.name),
        ("provider_name", header.provider_name),
        ("replace_paths", body.replace_paths),
        ("type", header.r#type),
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
