//! Which change forces which others.

use foldhash::HashMap;
use terragucci_model::json::Kind;
use terragucci_model::schema::{Action, Attribute};

use super::PlanContext;
use super::data_loss::DestroyedIds;
use super::instances::Instances;
use super::object::Object;
use crate::plan::Opaque;
use crate::redact::Redacted;

/// A longer chain is cut here.
const MAX_CHAIN: usize = 100;

/// By the position of each change that follows from another: the address of the change that starts the chain.
pub(super) fn causes<'a, 'c>(
    objects: &[Object<'a, 'c>],
    destroyed: &DestroyedIds<'a, 'c>,
    context: &PlanContext<'_>,
) -> HashMap<usize, String> {
    let mut direct = forced(objects, context);
    direct.extend(objects.iter().enumerate().filter_map(|(at, object)| Some((at, destroyed.owner_of(object)?))));
    let origin = |position: &usize| {
        let first = std::iter::successors(Some(position), |at| direct.get(at)).take(MAX_CHAIN).last()?;
        (!direct.contains_key(first)).then(|| (*position, objects[*first].change.address.clone()))
    };
    direct.keys().filter_map(origin).collect()
}

/// The direct cause of each replacement that another change forces, and of each update that waits for a replacement.
fn forced(objects: &[Object<'_, '_>], context: &PlanContext<'_>) -> HashMap<usize, usize> {
    let is_replaced = |object: &Object<'_, '_>| object.change.action == Action::Replace;
    if objects.len() < 2 || !objects.iter().any(is_replaced) {
        return HashMap::default();
    }
    let changed =
        || objects.iter().enumerate().filter(|(_, it)| matches!(it.change.action, Action::Replace | Action::Update));
    let instances = Instances::new(changed().map(|(position, object)| (position, &*object.entry.address)));
    // Ids also lead through locals, where the plan's references end. A part may have its owner's id, so the first
    // counts.
    let mut by_id = HashMap::default();
    for (position, object) in changed().filter(|(_, object)| is_replaced(object)) {
        for id in object.before.redacted().into_iter().flat_map(Redacted::ids).map(Redacted::opaque) {
            if !forcing(object).any(|attribute| old_texts(object, attribute).any(|text| text == id)) {
                by_id.entry(id).or_insert(position);
            }
        }
    }
    let direct_cause = |position: usize, object: &Object<'_, '_>| {
        // A value that is known, and follows from no replacement, is an edit of the object's own.
        let causes = forcing(object).map(|attribute| {
            let references = context.code.referenced(&object.entry.address, &attribute.path);
            let named = references.iter().flat_map(|reference| instances.named(reference, &object.entry.address));
            let mut named = named.copied().filter(|other| *other != position);
            let by_value = || old_texts(object, attribute).find_map(|text| by_id.get(&text).copied());
            match attribute.unknown {
                true => {
                    by_value().or_else(|| named.clone().find(|other| is_replaced(&objects[*other]))).or(named.next())
                }
                false => named.find(|other| is_replaced(&objects[*other]) && shares_edit(attribute, &objects[*other])),
            }
        });
        causes.flatten().next()
    };
    let awaited = |object: &Object<'_, '_>| {
        object.change.attributes.iter().filter(|attribute| attribute.unknown).find_map(|attribute| {
            let references = context.code.referenced(&object.entry.address, &attribute.path);
            let mut named = references.iter().flat_map(|reference| instances.named(reference, &object.entry.address));
            let by_value = old_texts(object, attribute).find_map(|text| by_id.get(&text));
            by_value.or_else(|| named.find(|other| is_replaced(&objects[**other]))).copied()
        })
    };
    let cause = |at, object| if is_replaced(object) { direct_cause(at, object) } else { awaited(object) };
    changed().filter_map(|(at, object)| Some((at, cause(at, object)?))).collect()
}

fn forcing<'c>(object: &Object<'_, 'c>) -> impl Iterator<Item = &'c Attribute> {
    object.change.attributes.iter().filter(|attribute| attribute.forces_replacement)
}

/// The old value of an attribute, or its items.
fn old_texts<'a>(object: &Object<'a, '_>, attribute: &Attribute) -> impl Iterator<Item = Opaque<'a>> + use<'a> {
    let value = object.before.member(&attribute.path).redacted();
    value
        .into_iter()
        .flat_map(|value| value.items().chain([value]))
        .filter(|value| value.kind() == Kind::String)
        .map(Redacted::opaque)
}

/// Whether a known value can follow from another object's change: that has a known edit which forces its own
/// replacement.
fn shares_edit(attribute: &Attribute, other: &Object<'_, '_>) -> bool {
    attribute.after.is_some() && forcing(other).any(|edit| !edit.unknown)
}
