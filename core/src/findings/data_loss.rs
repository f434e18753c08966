//! Destroying what holds data, or what is still protected.

use foldhash::HashMap;
use terragucci_catalog::{Kind, Role};
use terragucci_model::schema::{Action, Circumstance, Finding};
use terragucci_model::{Rule, json};

use super::object::{Object, shown};
use super::safeguards::is_guarded;
use crate::plan::Opaque;
use crate::redact::Redacted;

/// The kinds of type whose destroy loses something, each with its rule.
pub(crate) const HOLDERS: [(Kind, Rule); 2] =
    [(Kind::HoldsData, Rule::DataLoss), (Kind::HoldsContents, Rule::ContentsLost)];

pub(super) fn loss_of(object: &Object<'_, '_>) -> Option<Rule> {
    HOLDERS.into_iter().find(|(kind, _)| object.is(*kind)).map(|(_, rule)| rule)
}

/// For an object that `misses_move`, that finding says enough unless data is at stake.
pub(super) fn judge(object: &Object<'_, '_>, is_drift: bool, misses_move: bool) -> Vec<Finding> {
    if !object.change.action.destroys() || (!is_drift && object.before.has_setting(Role::KeptOnDestroy)) {
        return Vec::new();
    }
    let is_copy = || Role::CopyOf.paths().iter().any(|path| !object.before.at(path).is_empty());
    let loss =
        loss_of(object).filter(|rule| !is_copy() && (*rule == Rule::DataLoss || !misses_move)).map(|rule| Finding {
            items: Vec::from_iter(object.change.object_name.clone()),
            circumstances: if is_drift { vec![Circumstance::DeletedOutside] } else { circumstances(object) },
            ..object.finding(rule)
        });
    loss.into_iter().chain(still_protected(object).filter(|_| !is_drift)).collect()
}

fn circumstances(object: &Object<'_, '_>) -> Vec<Circumstance> {
    let order = match (&object.change.action, object.change.disruption.as_deref()) {
        (Action::Replace, Some("destroy")) => Some(Circumstance::DestroyedFirst),
        (Action::Replace, _) => Some(Circumstance::SuccessorEmpty),
        _ => None,
    };
    let of_settings = [
        (Role::FinalSnapshot, Circumstance::FinalSnapshot),
        (Role::NoFinalSnapshot, Circumstance::NoFinalSnapshot),
        (Role::DestroysContents, Circumstance::WithContents),
        (Role::MustBeEmpty, Circumstance::MustBeEmpty),
    ];
    let of_settings = of_settings.into_iter().filter(|(role, _)| object.before.has_setting(*role));
    order.into_iter().chain(of_settings.map(|(_, circumstance)| circumstance)).collect()
}

/// A destroy is made with the old values, so turning the protection off in the same change does not help.
fn still_protected(object: &Object<'_, '_>) -> Option<Finding> {
    let protections = object.entry.catalog.safeguards.iter().filter(|row| row.rule == Rule::DeletionProtectionOff.id());
    protections.filter(|row| !Role::SoftProtection.has(row.path)).find_map(|row| {
        let values = object.before.at(row.path);
        is_guarded(row, &values).then(|| Finding {
            path: Some(row.path.into()),
            before: shown(&values),
            after: shown(&values),
            ..object.finding(Rule::StillProtected)
        })
    })
}

/// The ids and names of the objects that a root destroys for good, each with its type.
pub(super) struct DestroyedIds<'a, 'c>(HashMap<Opaque<'a>, &'c str>);

impl<'a, 'c> DestroyedIds<'a, 'c> {
    pub fn of(objects: &[Object<'a, 'c>]) -> Self {
        let mut ids = HashMap::default();
        for object in objects.iter().filter(|object| object.change.action == Action::Delete) {
            // A part often has its owner's id, and must not pass for it.
            let is_part =
                |id: &Opaque<'_>| !object.is(Kind::IdIsGlobalName) && owners(object).any(|owner| owner == *id);
            let own = object.before.redacted().into_iter().flat_map(Redacted::handles);
            ids.extend(own.filter(|id| !id.satisfies(str::is_empty) && !is_part(id)).map(|id| (id, object.r#type())));
        }
        Self(ids)
    }

    /// Whether an object is destroyed together with the one that it is a part of.
    pub fn has_owner_of(&self, object: &Object<'a, 'c>) -> bool {
        object.change.action == Action::Delete
            && owners(object).any(|owner| self.0.get(&owner).is_some_and(|r#type| *r#type != object.r#type()))
    }
}

fn owners<'a>(object: &Object<'a, '_>) -> impl Iterator<Item = Opaque<'a>> + use<'a> {
    let owners = object.before.redacted().into_iter().flat_map(|before| before.pick(Role::Owner.paths()));
    owners.filter(|owner| owner.kind() == json::Kind::String).map(Redacted::opaque)
}
