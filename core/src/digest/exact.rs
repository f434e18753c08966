//! The exact digest. It covers everything that a plan would do, with numbers as written, and ignores unchanged
//! resources.

use terragucci_model::json::{self, Kind, Node, code_unit_order};

use super::Digests;
use crate::attributes::attribute_pairs;
use crate::plan::{ResourceChange, is_no_op};

impl Digests {
    pub(crate) fn exact(&self, plan: Node<'_>, entries: &[ResourceChange<'_>]) -> String {
        let mut touched: Vec<_> = entries.iter().filter(|entry| entry.is_touched()).collect();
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
            out.extend(["[", &json::quoted(&name)]);
            push_values(out, ["actions", "before", "after", "after_unknown"].map(|name| change.get(name)));
            out.push(']');
            Some(())
        });
        hasher.text().push_str(r#","resources":"#);
        hasher.list(touched, |entry, out| {
            write_resource(entry, out);
            Some(())
        });
        hasher.text().push('}');
        hasher.finish()
    }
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
    let of_change = ["actions", "importing", "replace_paths", "after", "after_unknown", "before"];
    let [hashed @ .., before] = entry.change.map_or([None; 6], |change| change.pick(of_change));
    let [.., after, _] = hashed;
    out.push('[');
    json::push_quoted(out, &entry.address);
    push_values(out, entry.node.pick(["deposed", "previous_address", "provider_name"]));
    push_values(out, hashed);
    out.push(',');
    match (before, after) {
        // Unchanged attributes were already hashed as part of `after`. Leaving them out of `before` halves the work.
        (Some(before), Some(after)) if before.kind() == Kind::Object && after.kind() == Kind::Object => {
            out.push('{');
            for (position, pair) in
                attribute_pairs(Some(before), Some(after), |_| false).filter(|pair| pair.differs()).enumerate()
            {
                out.push_str(if position == 0 { "" } else { "," });
                json::push_quoted(out, &pair.name);
                out.push(':');
                push_value(out, pair.before);
            }
            out.push('}');
        }
        (before, _) => push_value(out, before),
    }
    out.push(']');
}
