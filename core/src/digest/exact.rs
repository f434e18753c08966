//! The exact digest. It covers what a plan would do, with numbers as written, and nothing that it would leave alone.

use foldhash::HashSet;
use terragucci_model::address::without_keys;
use terragucci_model::json::{self, Kind, Node, code_unit_order};

use super::Digests;
use crate::attributes::attribute_pairs;
use crate::plan::{ResourceChange, Verb, is_no_op, provisioners};
use crate::redact::Mask;

/// The attributes that say which object a change is to.
const IDENTITY: [&str; 5] = ["arn", "id", "identifier", "name", "self_link"];
/// The attributes that decide what destroying an object takes with it.
const TERMS_OF_DESTROY: [&str; 6] = [
    "deletion_policy",
    "deletion_protection",
    "final_snapshot_identifier",
    "force_destroy",
    "skip_destroy",
    "skip_final_snapshot",
];

impl Digests {
    /// `list` is the member that holds the changes: `resource_changes` or `resource_drift`.
    pub(crate) fn exact(&self, plan: Node<'_>, list: &str) -> String {
        let mut touched: Vec<_> = plan.items_of(list).map(ResourceChange::new).filter(|it| it.is_touched()).collect();
        touched.sort_by(|a, b| code_unit_order(&a.address, &b.address).then_with(|| a.deposed.cmp(&b.deposed)));
        let mut invocations: Vec<_> = plan.items_of("action_invocations").map(Node::exact).collect();
        invocations.sort_by(|a, b| code_unit_order(a, b));
        let mut outputs = plan.get("output_changes").map(Node::sorted_members).unwrap_or_default();
        outputs.retain(|(_, change)| !is_no_op(*change));

        let mut hasher = self.start("terragucci-exact-plan");
        hasher.text().push_str(r#"{"invocations":"#);
        hasher.list(invocations, |invocation, out| {
            out.push_str(&invocation);
            Some(())
        });
        hasher.text().push_str(r#","outputs":"#);
        hasher.list(outputs, |(name, change), out| {
            let [actions, before, after, unknown] = change.pick(["actions", "before", "after", "after_unknown"]);
            out.extend(["[", &json::quoted(&name)]);
            push_values(out, [actions]);
            out.push(',');
            push_difference(out, before, after, Mask::of(unknown).as_ref());
            out.push(']');
            Some(())
        });
        hasher.text().push_str(r#","provisioners":"#);
        hasher.list(provisioners_of(&touched, plan), |(block, provisioners), out| {
            out.extend(["[", &json::quoted(&block), ",", &provisioners.exact(), "]"]);
            Some(())
        });
        hasher.text().push_str(r#","resources":"#);
        hasher.list(&touched, |entry, out| {
            write_resource(entry, out);
            Some(())
        });
        hasher.text().push('}');
        hasher.finish()
    }
}

fn provisioners_of<'a>(touched: &[ResourceChange<'_>], plan: Node<'a>) -> Vec<(String, Node<'a>)> {
    let mut all = provisioners(plan);
    if !all.is_empty() {
        let blocks: HashSet<_> = touched.iter().map(|entry| without_keys(&entry.address)).collect();
        all.retain(|(block, _)| blocks.contains(block.as_str()));
    }
    all
}

fn push_values<const N: usize>(out: &mut String, values: [Option<Node<'_>>; N]) {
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
    let of_change = ["actions", "importing", "replace_paths", "before_identity", "before", "after", "after_unknown"];
    let [actions, importing, replace_paths, identity, before, after, unknown] =
        entry.change.map_or([None; 7], |change| change.pick(of_change));
    out.push('[');
    json::push_quoted(out, &entry.address);
    push_values(out, entry.node.pick(["deposed", "previous_address", "provider_name"]));
    push_values(out, [actions, importing, replace_paths, identity]);

    let names = before.map_or([None; 5], |before| before.pick(IDENTITY));
    push_values(out, names);
    let keeps_object = matches!(entry.verb, Some(Verb::NoOp | Verb::Update));
    if !keeps_object {
        let has_name = names.iter().flatten().any(|name| !name.is_null());
        push_values(out, before.map_or([None; 6], |before| before.pick(TERMS_OF_DESTROY)));
        // An old object that has no name is known only by all of its values.
        push_values(out, [before.filter(|_| !has_name), after, unknown]);
    }
    if before.zip(after).is_some_and(|(before, after)| !before.is_null() && !after.is_null()) {
        out.push(',');
        push_difference(out, before, after, Mask::of(unknown).as_ref());
    } else if keeps_object {
        push_values(out, [before, after, unknown]);
    }
    out.push(']');
}

/// Writes `[before, after]` for a value that changes as a whole, `true` for one that becomes unknown, and for any other
/// an object of the parts that differ.
fn push_difference(out: &mut String, before: Option<Node<'_>>, after: Option<Node<'_>>, unknown: Option<&Mask>) {
    if unknown.is_some_and(Mask::is_all) {
        return out.push_str("true");
    }
    let unknown_at = |name: &str| unknown.and_then(|mask| mask.key(name));
    let mut parts = Vec::new();
    match before.zip(after) {
        Some((old, new)) if old.kind() == Kind::Object && new.kind() == Kind::Object => {
            let pairs = attribute_pairs(before, after, |_| false)
                .filter(|pair| unknown_at(&pair.name).is_none() && pair.differs());
            parts.extend(pairs.map(|pair| (pair.name, pair.before, pair.after, None)));
            for name in unknown.into_iter().flat_map(Mask::key_names) {
                let has_known_parts = unknown_at(name).is_some_and(|mask| !mask.is_all());
                let [old, new] = [old, new].map(|side| has_known_parts.then(|| side.get(name)).flatten());
                parts.push((name.into(), old, new, unknown_at(name)));
            }
            parts.sort_by(|a, b| code_unit_order(&a.0, &b.0));
        }
        Some((old, new))
            if old.kind() == Kind::Array && new.kind() == Kind::Array && old.items().count() == new.items().count() =>
        {
            for (position, (old, new)) in old.items().zip(new.items()).enumerate() {
                let unknown = unknown.and_then(|mask| mask.item(position));
                if unknown.is_some() || !old.same_as(new) {
                    parts.push((position.to_string().into(), Some(old), Some(new), unknown));
                }
            }
        }
        _ => {
            out.push('[');
            push_value(out, before);
            push_values(out, [after]);
            if let Some(unknown) = unknown {
                out.push(',');
                unknown.write(out);
            }
            return out.push(']');
        }
    }
    out.push('{');
    for (position, (name, before, after, unknown)) in parts.into_iter().enumerate() {
        out.push_str(if position == 0 { "" } else { "," });
        json::push_quoted(out, &name);
        out.push(':');
        push_difference(out, before, after, unknown);
    }
    out.push('}');
}
