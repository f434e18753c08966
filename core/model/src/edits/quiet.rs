//! Which changed values say so little that they are counted, and shown only on request.

use crate::json::{Index, Kind, Node};
use crate::schema::{Action, Entry, Json, Leaf, LeafNote, Op, QuietReason, Subject};

/// What providers compute anew on an update, by the last key of its path.
const COMPUTED_KEYS: [&str; 14] = [
    "arn",
    "etag",
    "fingerprint",
    "id",
    "last_modified",
    "latest_version",
    "metadata",
    "qualified_arn",
    "qualified_invoke_arn",
    "revision",
    "self_link",
    "status",
    "uid",
    "updated_at",
];
/// What other things refer to an object by.
const NAME_KEYS: [&str; 4] = ["name", "bucket", "identifier", "function_name"];

/// Whether a leaf of any entry is shown only on request.
pub fn is_quiet(leaf: &Leaf, entry: &Entry, is_drift: bool) -> bool {
    match entry.action {
        Action::Create | Action::Read => is_unset(leaf),
        _ => quiet_reason(leaf, entry, is_drift).is_some(),
    }
}

/// Whether a leaf of a new object is empty, or left to the provider. An unknown element of a list is set by the code.
pub fn is_unset(leaf: &Leaf) -> bool {
    if leaf.unknown { !leaf.path.ends_with(']') } else { leaf.after.as_ref().is_some_and(is_blank) }
}

/// Why a leaf of an update or a replacement is quiet, if it is. `is_drift` says that the provider read the value back.
pub(super) fn quiet_reason(leaf: &Leaf, entry: &Entry, is_drift: bool) -> Option<QuietReason> {
    if entry.subject != Subject::Resource || leaf.line.is_some() {
        return None;
    }
    let reason = own_reason(leaf, &entry.action, is_drift)?;
    // Where a whole document forces a replacement, its noise folds as long as a real change in it carries the blame.
    let takes_blame = |other: &Leaf| {
        other.forces_replacement
            && other.attribute() == leaf.attribute()
            && own_reason(other, &entry.action, is_drift).is_none()
    };
    let is_inside = leaf.in_json || leaf.decoded.is_some();
    (!leaf.forces_replacement || (is_inside && entry.leaves.iter().take(1000).any(takes_blame))).then_some(reason)
}

fn own_reason(leaf: &Leaf, action: &Action, is_drift: bool) -> Option<QuietReason> {
    match leaf.note {
        Some(LeafNote::Order) if leaf.line.is_none() => Some(QuietReason::Order),
        Some(LeafNote::Formatting) => Some(QuietReason::Formatting),
        Some(LeafNote::Derived) => Some(QuietReason::Computed),
        Some(_) => None,
        None if leaf.unknown => is_computed(leaf, action).then_some(QuietReason::Computed),
        None => is_respelled(leaf, is_drift).then_some(QuietReason::Empty),
    }
}

fn is_computed(leaf: &Leaf, action: &Action) -> bool {
    let key = leaf.path.rsplit('.').next().unwrap_or_default();
    let (is_nested, was_blank) = (key != leaf.path, !leaf.sensitive && leaf.before.as_ref().is_none_or(is_blank));
    if *action == Action::Replace {
        let was_document = leaf
            .before
            .as_ref()
            .and_then(Json::as_string)
            .is_some_and(|text| text.starts_with('{') || text.contains('\n'));
        was_blank || !(was_document || NAME_KEYS.contains(&key))
    } else {
        COMPUTED_KEYS.contains(&key) || (is_nested && leaf.op == Op::Change && was_blank)
    }
}

fn is_respelled(leaf: &Leaf, is_drift: bool) -> bool {
    // An element of a list, or a tag, means something by being there.
    let is_member = leaf.path.ends_with(']')
        || (leaf.op != Op::Change && leaf.path != leaf.attribute() && !leaf.in_json && leaf.decoded.is_none());
    if leaf.sensitive || is_member {
        return false;
    }
    let [before, after] = [&leaf.before, &leaf.after].map(|side| side.as_ref().map_or("null", Json::as_json));
    if leaf.in_json || leaf.decoded.is_some() {
        // In a document, `false`, `0` and `{}` often differ from the default.
        return [before, after].iter().all(|side| matches!(*side, "null" | "[]"));
    }
    // A provider stores a zero for what is unset. A zero that the code sets for the first time is a change.
    let is_zero = |side| matches!(side, "0" | "false");
    let is_empty = |side: &Option<Json>| side.as_ref().is_none_or(is_blank);
    (is_empty(&leaf.before) || is_zero(before)) && (is_empty(&leaf.after) || (is_drift && is_zero(after)))
}

/// Null, empty, or an object of nothing but nulls.
pub(super) fn is_blank(value: &Json) -> bool {
    let text = value.as_json();
    let has_only_nulls =
        |object: Node<'_>| object.kind() == Kind::Object && object.members().all(|(_, member)| member.is_null());
    matches!(text, "null" | "\"\"" | "[]" | "{}")
        || (text.ends_with("null}") && Index::new(text).is_ok_and(|index| has_only_nulls(index.root(text))))
}
