//! Whether the code or the provider is behind a value that says little by itself, such as one that is not yet known.

use terragucci_analysis::edits::is_blank;
use terragucci_model::json::Kind;
use terragucci_model::schema::{Action, Change, Leaf, SetBy};

use crate::plan::{LOCAL, Written};
use crate::redact::{Code, RedactedChange};

/// Gives `set_by` to the leaves of a planned change for which the plan's `configuration` has an answer.
pub(super) fn add_setters(change: &mut Change, entry: &RedactedChange<'_>, code: &Code<'_>) {
    for attribute in &mut change.attributes {
        for position in 0..attribute.leaves.len() {
            if let Some(setter) = setter(&attribute.leaves[position], &change.action, entry, code) {
                attribute.leaves[position].set_by = Some(setter);
            }
        }
    }
}

fn setter(leaf: &Leaf, action: &Action, entry: &RedactedChange<'_>, code: &Code<'_>) -> Option<SetBy> {
    if *action == Action::Create {
        // Modules pass nearly every argument on from a variable that is null, which leaves it to the provider.
        let waits_for_object =
            || code.referenced(&entry.address, leaf.attribute()).iter().any(|it| !it.ends_with(LOCAL));
        let is_set = leaf.unknown && code.written(entry, &leaf.path) == Written::Expression && waits_for_object();
        return is_set.then_some(SetBy::Code);
    }
    if leaf.unknown {
        return match code.written(entry, &leaf.path) {
            Written::Expression => Some(SetBy::Code),
            Written::Nothing if may_be_dynamic_block(leaf, action, entry) => None,
            Written::Nothing | Written::Constant => Some(SetBy::Provider),
            Written::Unclear => None,
        };
    }
    let becomes_empty = leaf.after.as_ref().is_some_and(|after| is_blank(after) && after.as_json() != "null");
    let is_written = || matches!(code.written(entry, &leaf.path), Written::Expression | Written::Constant);
    (becomes_empty && leaf.before.as_ref().is_none_or(is_blank) && is_written()).then_some(SetBy::Code)
}

/// A plan leaves `dynamic` blocks out of its configuration, and one over an unknown collection is unknown as a whole.
fn may_be_dynamic_block(leaf: &Leaf, action: &Action, entry: &RedactedChange<'_>) -> bool {
    match leaf.before.as_ref().map(|before| before.as_json()) {
        Some("[]") => *action == Action::Update,
        Some(before) => before.starts_with("[{"),
        None => {
            leaf.sensitive
                && entry.object.before.member(&leaf.path).redacted().is_some_and(|it| it.kind() == Kind::Array)
        }
    }
}
