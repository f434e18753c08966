//! Destroying what holds data, or what is still protected.

use foldhash::HashMap;
use terragucci_catalog::{Kind, Purpose, Role};
use terragucci_model::schema::{Action, Circumstance, Finding};
use terragucci_model::{Rule, json};

use super::object::{Object, shown};
use super::safeguards::is_guarded;
use crate::plan::Opaque;
use crate::redact::Redacted;

pub(super) fn loss_of(object: &Object<'_, '_>) -> Option<Rule> {
    match object.purpose() {
        Purpose::Data => Some(Rule::DataLoss),
        Purpose::Contents => Some(Rule::ContentsLost),
        _ => None,
    }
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
    let is_lifted = |path: &str| {
        Role::SoftProtection.has(path)
            || (Role::LiftedByForce.has(path) && object.before.has_setting(Role::DestroysContents))
    };
    protections.filter(|row| !is_lifted(row.path)).find_map(|row| {
        let values = object.before.at(row.path);
        is_guarded(row, &values).then(|| Finding {
            path: Some(row.path.into()),
            before: shown(&values),
            after: shown(&values),
            ..object.finding(Rule::StillProtected)
        })
    })
}

/// The ids and names of the objects that a root destroys for good, each with the positions and types of those objects.
pub(super) struct DestroyedIds<'a, 'c>(HashMap<Opaque<'a>, Vec<(usize, &'c str)>>);

impl<'a, 'c> DestroyedIds<'a, 'c> {
    pub fn of(objects: &[Object<'a, 'c>]) -> Self {
        let mut ids = HashMap::<_, Vec<_>>::default();
        for (position, object) in objects.iter().enumerate().filter(|(_, it)| it.change.action == Action::Delete) {
            // A part often has its owner's id, and must not pass for it.
            let is_part =
                |id: &Opaque<'_>| !object.is(Kind::IdIsGlobalName) && owners(object).any(|(_, owner)| owner == *id);
            let own = object.before.redacted().into_iter().flat_map(Redacted::handles);
            for id in own.filter(|id| !id.satisfies(str::is_empty) && !is_part(id)) {
                let holders = ids.entry(id).or_default();
                if holders.iter().all(|(_, r#type)| *r#type != object.r#type()) {
                    holders.push((position, object.r#type()));
                }
            }
        }
        Self(ids)
    }

    /// For an object that is destroyed together with the one that it is a part of, the position of that one.
    pub fn owner_of(&self, object: &Object<'a, 'c>) -> Option<usize> {
        if object.change.action != Action::Delete {
            return None;
        }
        owners(object).find_map(|(attribute, owner)| {
            // Objects of different types can have one name, so a plain name counts only for the type that is meant.
            let noun = attribute.trim_end_matches("_id");
            let is_meant = |r#type: &str| r#type.contains(noun) || owner.satisfies(|id| id.contains(['/', ':']));
            let holders = self.0.get(&owner)?.iter();
            holders.filter(|(_, r#type)| *r#type != object.r#type() && is_meant(r#type)).map(|(at, _)| *at).next()
        })
    }
}

/// The attributes that name what an object is a part of, with their values.
fn owners<'a>(object: &Object<'a, '_>) -> impl Iterator<Item = (&'static str, Opaque<'a>)> + use<'a> {
    let before = object.before.redacted();
    let owners = Role::Owner.paths().iter().filter_map(move |name| Some((*name, before?.get(name)?)));
    owners.filter(|(_, owner)| owner.kind() == json::Kind::String).map(|(name, owner)| (name, owner.opaque()))
}
