//! Which changed values say so little that they are counted, and shown only on request.

use terragucci_catalog::{Role, name_paths};
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::path::{ends_in_brackets, last_name, without_last_position};
use terragucci_model::schema::{Action, Entry, Json, Leaf, LeafNote, Op, QuietReason, Subject};

/// A person moves a few elements of a list. When more move, a provider has sorted it anew.
const MAX_MOVED_BY_HAND: usize = 4;
/// A provider respells an attribute's empty values when it rewrites it whole, which takes at least this many leaves.
const MIN_REWRITTEN: usize = 3;
/// Only so many of an entry's leaves are looked through for each one, which bounds the work.
const MAX_NEIGHBOURS: usize = 1000;

/// Whether a leaf of any entry is shown only on request.
pub fn is_quiet(leaf: &Leaf, entry: &Entry, is_drift: bool) -> bool {
    match entry.action {
        Action::Create | Action::Read => is_unset(leaf),
        _ => quiet_reason(leaf, entry, is_drift).is_some(),
    }
}

/// Whether a leaf of a new object is empty, or left to the provider. An unknown element of a list is set by the code.
pub fn is_unset(leaf: &Leaf) -> bool {
    if leaf.unknown { !ends_in_brackets(&leaf.path) } else { leaf.after.as_ref().is_some_and(is_blank) }
}

/// Why a leaf of an update or a replacement is quiet, if it is. `is_drift` says that the provider read the value back.
pub(super) fn quiet_reason(leaf: &Leaf, entry: &Entry, is_drift: bool) -> Option<QuietReason> {
    if entry.subject != Subject::Resource || leaf.line.is_some() {
        return None;
    }
    let reason = own_reason(leaf, entry, is_drift)?;
    // Where a whole document forces a replacement, its noise folds as long as a real change in it carries the blame.
    let takes_blame = |other: &Leaf| {
        other.forces_replacement
            && other.attribute() == leaf.attribute()
            && own_reason(other, entry, is_drift).is_none()
    };
    let is_inside = leaf.in_json || leaf.decoded.is_some();
    (!leaf.forces_replacement || (is_inside && entry.leaves.iter().take(MAX_NEIGHBOURS).any(takes_blame)))
        .then_some(reason)
}

fn own_reason(leaf: &Leaf, entry: &Entry, is_drift: bool) -> Option<QuietReason> {
    match leaf.note {
        Some(LeafNote::Order) => is_unordered(leaf, entry).then_some(QuietReason::Order),
        Some(LeafNote::Formatting) => Some(QuietReason::Formatting),
        Some(LeafNote::Derived) => Some(QuietReason::Computed),
        Some(_) => None,
        None if leaf.unknown => is_computed(leaf, entry).then_some(QuietReason::Computed),
        None => is_respelled(leaf, entry, is_drift).then_some(QuietReason::Empty),
    }
}

/// Whether at least `count` of the leaves of a leaf's attribute pass `test`.
fn has_neighbours(leaf: &Leaf, entry: &Entry, count: usize, test: impl Fn(&Leaf) -> bool) -> bool {
    let mut alike = entry.leaves.iter().filter(|other| other.attribute() == leaf.attribute() && test(other));
    entry.leaves.len() > MAX_NEIGHBOURS || alike.nth(count - 1).is_some()
}

fn is_unordered(leaf: &Leaf, entry: &Entry) -> bool {
    let list = without_last_position(&leaf.path);
    Role::Unordered.paths().iter().any(|key| list.ends_with(key))
        || has_neighbours(leaf, entry, MAX_MOVED_BY_HAND + 1, |other| other.note == Some(LeafNote::Order))
}

fn is_computed(leaf: &Leaf, entry: &Entry) -> bool {
    let key = last_name(&leaf.path);
    let (is_nested, was_blank) = (key != leaf.path, !leaf.sensitive && leaf.before.as_ref().is_none_or(is_blank));
    if entry.action == Action::Replace {
        let was_document = leaf
            .before
            .as_ref()
            .and_then(Json::as_string)
            .is_some_and(|text| text.starts_with('{') || text.contains('\n'));
        // Other things refer to an object by its name.
        let is_name = || name_paths(&entry.r#type).any(|path| !Role::Title.has(&path) && last_name(&path) == key);
        was_blank || !(was_document || is_name())
    } else {
        Role::Computed.has(key) || (is_nested && leaf.op == Op::Change && was_blank)
    }
}

fn is_respelled(leaf: &Leaf, entry: &Entry, is_drift: bool) -> bool {
    // An element of a list, or a tag, means something by being there.
    let is_member = ends_in_brackets(&leaf.path)
        || (leaf.op != Op::Change && leaf.path != leaf.attribute() && !leaf.in_json && leaf.decoded.is_none());
    if leaf.sensitive || is_member {
        return false;
    }
    let [before, after] = [&leaf.before, &leaf.after].map(|side| side.as_ref().map_or("null", Json::as_json));
    if leaf.in_json || leaf.decoded.is_some() {
        // In a document, `false`, `0` and `{}` often differ from the default.
        return [before, after].iter().all(|side| matches!(*side, "null" | "[]"));
    }
    // An empty selector or rule can mean "everything".
    if !is_drift && leaf.path != leaf.attribute() && [before, after].contains(&"{}") {
        return false;
    }
    // A provider stores a zero for what is unset. But a zero that the code sets is a change, and so is one that it
    // stops setting, since the default may be another.
    let is_zero = |side| matches!(side, "0" | "false");
    let is_empty = |side: &Option<Json>| side.as_ref().is_none_or(is_blank);
    let was_stored_zero = is_zero(before)
        && (is_drift || entry.action == Action::Replace || has_neighbours(leaf, entry, MIN_REWRITTEN, |_| true));
    (is_empty(&leaf.before) || was_stored_zero) && (is_empty(&leaf.after) || (is_drift && is_zero(after)))
}

/// Null, empty, or an object of nothing but nulls.
pub fn is_blank(value: &Json) -> bool {
    let text = value.as_json();
    let has_only_nulls =
        |object: Node<'_>| object.kind() == Kind::Object && object.members().all(|(_, member)| member.is_null());
    matches!(text, "null" | "\"\"" | "[]" | "{}")
        || (text.ends_with("null}") && Index::new(text).is_ok_and(|index| has_only_nulls(index.root(text))))
}
