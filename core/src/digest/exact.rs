//! The exact digest. It covers what a plan would do, with numbers as written, and nothing that it would leave alone.

use foldhash::HashSet;
use terragucci_catalog::Role;
use terragucci_model::address::without_keys;
use terragucci_model::json::{self, Kind, Node, code_unit_order};

use super::Digests;
use crate::plan::{Pair, ResourceChange, Verb, changed_pairs, is_no_op};
use crate::redact::Mask;

/// An entry with what the exact digest hashes of it, which is written once for the real and the redacted digest.
pub(crate) struct ExactEntry<'a> {
    pub entry: ResourceChange<'a>,
    /// Empty if an apply would leave the entry alone.
    text: String,
}

impl<'a> ExactEntry<'a> {
    pub fn new(node: Node<'a>) -> Self {
        let (entry, mut text) = (ResourceChange::new(node), String::new());
        if entry.is_touched() {
            text.reserve(512);
            write_resource(&entry, &mut text);
        }
        Self { entry, text }
    }
}

impl Digests {
    /// `entries` are those of `resource_changes` or `resource_drift`, and `provisioners` those of `plan`.
    pub(crate) fn exact(
        &self,
        plan: Node<'_>,
        entries: &[&ExactEntry<'_>],
        provisioners: &[(String, Node<'_>)],
    ) -> String {
        let mut touched = Vec::from_iter(entries.iter().copied().filter(|it| !it.text.is_empty()));
        touched.sort_by(|ExactEntry { entry: a, .. }, ExactEntry { entry: b, .. }| {
            code_unit_order(&a.address, &b.address).then_with(|| a.deposed.cmp(&b.deposed))
        });
        let blocks = touched.iter().filter(|_| !provisioners.is_empty()).map(|it| without_keys(&it.entry.address));
        let blocks: HashSet<_> = blocks.collect();
        let mut invocations: Vec<_> = plan.items_of("action_invocations").map(Node::exact).collect();
        invocations.sort_by(|a, b| code_unit_order(a, b));
        let mut outputs = plan.get("output_changes").map(Node::sorted_members).unwrap_or_default();
        outputs.retain(|(_, change)| !is_no_op(*change));

        let mut hasher = self.start("terragucci-exact-plan");
        hasher.text().push_str(r#"{"invocations":"#);
        hasher.list(invocations, |invocation, out| out.push_str(&invocation));
        hasher.text().push_str(r#","outputs":"#);
        hasher.list(outputs, |(name, change), out| {
            let [actions, before, after, unknown] = change.pick(["actions", "before", "after", "after_unknown"]);
            out.extend(["[", &json::quoted(&name)]);
            push_values(out, [actions]);
            out.push(',');
            push_difference(out, [before, after, unknown], None);
            out.push(']');
        });
        hasher.text().push_str(r#","provisioners":"#);
        let used = provisioners.iter().filter(|(block, _)| blocks.contains(block.as_str()));
        hasher.list(used, |(block, own), out| out.extend(["[", &json::quoted(block), ",", &own.exact(), "]"]));
        hasher.text().push_str(r#","resources":"#);
        hasher.list(&touched, |entry, out| out.push_str(&entry.text));
        hasher.text().push('}');
        hasher.finish()
    }
}

fn push_values<'a>(out: &mut String, values: impl IntoIterator<Item = Option<Node<'a>>>) {
    for value in values {
        out.push(',');
        push_value(out, value);
    }
}

fn push_value(out: &mut String, value: Option<Node<'_>>) {
    match value {
        Some(value) => value.push_exact(out),
        None => out.push_str("null"),
    }
}

fn write_resource(entry: &ResourceChange<'_>, out: &mut String) {
    let ResourceChange { header, body, .. } = entry;
    let sides @ [before, after, unknown] = [body.before, body.after, body.after_unknown];
    let of_object = |role: Role| before.map_or_else(|| vec![None; role.paths().len()], |it| it.pick_all(role.paths()));
    out.push('[');
    json::push_quoted(out, &entry.address);
    push_values(out, [header.deposed, header.previous_address, header.provider_name]);
    push_values(out, [body.actions, body.importing, body.replace_paths, body.before_identity]);
    let names = of_object(Role::DigestIdentity);
    let has_name = names.iter().flatten().any(|name| !name.is_null());
    push_values(out, names);
    let keeps_object = matches!(entry.verb, Some(Verb::NoOp | Verb::Update));
    if !keeps_object {
        push_values(out, of_object(Role::DigestTermsOfDestroy));
        // An old object that has no name is known only by all of its values.
        push_values(out, [before.filter(|_| !has_name), after, unknown]);
    }
    if before.zip(after).is_some_and(|(before, after)| !before.is_null() && !after.is_null()) {
        out.push(',');
        push_difference(out, sides, entry.changed.as_deref());
    } else if keeps_object {
        push_values(out, sides);
    }
    out.push(']');
}

/// Writes `[before, after]` for a value that changes as a whole, `true` for one that becomes unknown, and for any other
/// an object of the parts that differ. `changed` has those of an object, if they are known already.
fn push_difference(out: &mut String, [before, after, unknown]: [Option<Node<'_>>; 3], changed: Option<&[Pair<'_>]>) {
    if unknown.is_some_and(Node::is_true) {
        return out.push_str("true");
    }
    let mut parts = Vec::new();
    match before.zip(after) {
        Some((old, new)) if old.kind() == Kind::Object && new.kind() == Kind::Object => {
            let changed = changed.map_or_else(|| changed_pairs(before, after, unknown), <[_]>::to_vec);
            parts.extend(changed.iter().map(|pair| (pair.name(), [pair.before, pair.after, pair.unknown])));
        }
        Some((old, new))
            if old.kind() == Kind::Array && new.kind() == Kind::Array && old.items().count() == new.items().count() =>
        {
            let mut masks = unknown.into_iter().flat_map(Node::items);
            for (position, (old, new)) in old.items().zip(new.items()).enumerate() {
                let unknown = masks.next().filter(|mask| mask.holds_true());
                if unknown.is_some() || !old.same_as(new) {
                    parts.push((position.to_string().into(), [Some(old), Some(new), unknown]));
                }
            }
        }
        _ => {
            out.push('[');
            push_value(out, before);
            push_values(out, [after]);
            if let Some(unknown) = Mask::of(unknown) {
                out.push(',');
                unknown.write(out);
            }
            return out.push(']');
        }
    }
    out.push('{');
    for (position, (name, sides)) in parts.into_iter().enumerate() {
        out.push_str(if position == 0 { "" } else { "," });
        json::push_quoted(out, &name);
        out.push(':');
        push_difference(out, sides, None);
    }
    out.push('}');
}
