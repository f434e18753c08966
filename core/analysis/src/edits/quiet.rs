//! Which changed values are known to mean nothing, so that they are counted, and shown only on request.

use terragucci_catalog::{ResourceType, Role, is_unordered};
use terragucci_model::buckets::each_once;
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::path::{ends_in_brackets, last_name, without_last_position};
use terragucci_model::schema::{Action, Entry, Json, Leaf, LeafNote, Op, QuietReason, SetBy, Subject};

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
    if leaf.unknown {
        !ends_in_brackets(&leaf.path) && leaf.set_by != Some(SetBy::Code)
    } else {
        leaf.after.as_ref().is_some_and(is_blank)
    }
}

/// Why a leaf of an update or a replacement is quiet, if it is. `is_drift` says that the provider read the value back.
pub(super) fn quiet_reason(leaf: &Leaf, entry: &Entry, is_drift: bool) -> Option<QuietReason> {
    // An output that holds a whole object has the noise of that object.
    let is_inside_output = entry.subject == Subject::Output && leaf.path != leaf.attribute();
    if (entry.subject != Subject::Resource && !is_inside_output) || leaf.line.is_some() {
        return None;
    }
    let reason = own_reason(leaf, entry, is_drift)?;
    // Where a whole document forces a replacement, its noise folds as long as a real change in it carries the blame.
    let takes_blame = |other: &Leaf| {
        other.forces_replacement
            && other.attribute() == leaf.attribute()
            && own_reason(other, entry, is_drift).is_none()
    };
    (!leaf.forces_replacement || (is_in_document(leaf) && entry.leaves.iter().take(MAX_NEIGHBOURS).any(takes_blame)))
        .then_some(reason)
}

fn is_in_document(leaf: &Leaf) -> bool {
    leaf.in_json || leaf.decoded.is_some()
}

fn own_reason(leaf: &Leaf, entry: &Entry, is_drift: bool) -> Option<QuietReason> {
    match leaf.note {
        _ if leaf.set_by == Some(SetBy::Code) => None,
        Some(LeafNote::Order) => {
            (is_unordered(without_last_position(&leaf.path)) || has_rank(leaf)).then_some(QuietReason::Order)
        }
        Some(LeafNote::Formatting) => Some(QuietReason::Formatting),
        Some(LeafNote::Derived) => Some(QuietReason::Computed),
        Some(_) => None,
        None if leaf.unknown => is_computed(leaf, entry).then_some(QuietReason::Computed),
        None => is_respelled(leaf, entry, is_drift).then_some(QuietReason::Empty),
    }
}

/// Whether a moved element, or each one of a reordered list, has a number that says when its turn comes.
fn has_rank(leaf: &Leaf) -> bool {
    let Some((text, Ok(index))) = leaf.after.as_ref().map(|it| (it.as_json(), Index::new(it.as_json()))) else {
        return false;
    };
    let rank = |element: Node<'_>| {
        let mut ranks = element.pick_all(Role::Rank.paths()).into_iter().flatten();
        ranks.find(|rank| rank.kind() == Kind::Number && rank.raw() != "0").map(|rank| rank.raw().to_owned())
    };
    let value = index.root(text);
    if ends_in_brackets(&leaf.path) && value.kind() == Kind::Object {
        return rank(value).is_some();
    }
    value
        .items()
        .map(rank)
        .collect::<Option<Vec<_>>>()
        .is_some_and(|ranks| ranks.len() > 1 && each_once(&ranks).len() == ranks.len())
}

fn is_computed(leaf: &Leaf, entry: &Entry) -> bool {
    if entry.subject == Subject::Output {
        return false;
    }
    let catalog = ResourceType::of(&entry.r#type);
    let was_blank = !leaf.sensitive && leaf.before.as_ref().is_none_or(is_blank);
    // Other things refer to an object by its name, so a successor's new one matters whoever chooses it.
    let is_name = |path: &String| *path == leaf.path && !Role::Title.has(path);
    if entry.action == Action::Replace && !was_blank && catalog.name_paths.iter().any(is_name) {
        return false;
    }
    leaf.set_by == Some(SetBy::Provider) || catalog.paths(Role::Computed).any(|path| path == leaf.path)
}

/// Providers do not tell null from empty in their own attributes. The systems whose documents they pass on often do.
fn is_respelled(leaf: &Leaf, entry: &Entry, is_drift: bool) -> bool {
    let [before, after] = [&leaf.before, &leaf.after].map(|side| side.as_ref().map_or("null", Json::as_json));
    // A provider reads a zero back for what is unset. In a plan, the default behind an unset value may be another.
    let is_empty = |side: &Option<Json>| {
        side.as_ref().is_none_or(|side| is_blank(side) || (is_drift && matches!(side.as_json(), "0" | "false")))
    };
    // An element of a list, or a tag, means something by being there.
    let is_nested = leaf.path != leaf.attribute();
    let is_member = ends_in_brackets(&leaf.path) || (leaf.op != Op::Change && is_nested && !is_in_document(leaf));
    if leaf.sensitive || is_member || !is_empty(&leaf.before) || !is_empty(&leaf.after) {
        return false;
    }
    let is_foreign = Role::FreeForm.has(leaf.attribute()) || last_name(&leaf.path).contains(char::is_uppercase);
    if is_in_document(leaf) || (is_foreign && is_nested) {
        let is_lenient = ResourceType::of(&entry.r#type).paths(Role::EmptyMeansUnset).any(|it| it == leaf.attribute());
        return is_lenient && [before, after].iter().all(|side| matches!(*side, "null" | "[]"));
    }
    // An empty selector or rule can mean "everything".
    is_drift || !is_nested || entry.subject == Subject::Output || ![before, after].contains(&"{}")
}

/// Null, empty, or an object of nothing but nulls.
pub fn is_blank(value: &Json) -> bool {
    let text = value.as_json();
    let has_only_nulls =
        |object: Node<'_>| object.kind() == Kind::Object && object.members().all(|(_, member)| member.is_null());
    matches!(text, "null" | "\"\"" | "[]" | "{}")
        || (text.ends_with("null}") && Index::new(text).is_ok_and(|index| has_only_nulls(index.root(text))))
}
