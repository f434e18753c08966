//! The destroys and replacements that happen in the course of things, and so hold no wave.

use foldhash::{HashMap, HashSet};
use terragucci_catalog::{Kind, Purpose, Role};
use terragucci_model::schema::{Access, Action, Finding, Report, Severity};

use super::object::Object;
use super::spare::{is_disposable, is_for_person, is_for_trials, was_off};
use crate::redact::{Redacted, RedactedChange};

/// Past this many pairs of a destroy and an object of its root, none is checked for users, and so none is routine.
const MAX_COMPARED: usize = 200_000;
/// A shorter id could be part of any text.
const TELLING_ID: usize = 8;

/// What is known of an object's access.
#[derive(Clone, Default)]
pub(super) struct AccessChange {
    pub direction: Option<Access>,
    /// It takes something away, and all of that was for a person or for trials.
    pub loses_only_spare: bool,
}

fn is_routine(object: &Object<'_, '_>, access: &AccessChange) -> bool {
    let is_replaced = object.change.action == Action::Replace;
    let catalog = &object.entry.catalog;
    match object.purpose() {
        Purpose::Metadata | Purpose::Mute | Purpose::Revision => true,
        Purpose::Renewed if object.before.has_setting(Role::Authority) => false,
        Purpose::Renewed => is_replaced || was_off(object),
        Purpose::Data | Purpose::Contents | Purpose::Value | Purpose::Unknown => false,
        _ if object.is(Kind::Authoritative)
            || (object.is(Kind::AuthoritativeInPart) && object.is(Kind::BindsWidely)) =>
        {
            false
        }
        _ if was_off(object) => true,
        _ if is_disposable(object) || (!is_replaced && is_for_person(object)) => true,
        // The same grant is there again a moment later, and whatever it loses has a finding.
        Purpose::Access if catalog.is_only_grant() && is_replaced => match access.direction {
            Some(Access::Wider) => catalog.binding.is_none(),
            Some(Access::Unknown) => false,
            _ => true,
        },
        Purpose::Access => catalog.is_only_grant() && access.loses_only_spare,
        Purpose::Watch | Purpose::Setting if is_replaced => keeps_its_place(object),
        Purpose::Watch | Purpose::Setting => is_for_trials(object),
        Purpose::Traffic | Purpose::Work => false,
    }
}

/// Whether a replacement is forced only by known values of its own, and not by what it is a part of. Others
/// refer to a setting by its name, and seldom to what watches.
fn keeps_its_place(object: &Object<'_, '_>) -> bool {
    let mut forcing = object.change.attributes.iter().filter(|attribute| attribute.forces_replacement).peekable();
    let is_place = |name: &str| {
        Role::Link.matches(name) || Role::Namespace.has(name) || Role::Region.has(name) || name == "metadata"
    };
    forcing.peek().is_some()
        && forcing.all(|attribute| {
            !attribute.unknown
                && ((attribute.path == "name" && object.purpose() == Purpose::Watch) || !is_place(&attribute.path))
        })
}

/// The positions of the routine objects. One that has a high finding is not, and nor is one that is bound up with a
/// destroy that is not. `causes` has the address that starts each object's chain.
pub(super) fn routine(
    objects: &[Object<'_, '_>],
    access: &[AccessChange],
    findings: &[Finding],
    causes: &HashMap<usize, String>,
    entries: &[RedactedChange<'_>],
) -> HashSet<usize> {
    let destroyed = || objects.iter().enumerate().filter(|(_, object)| object.change.action.destroys());
    let mut routine: HashSet<_> =
        destroyed().filter(|(at, it)| is_routine(it, &access[*at])).map(|(at, _)| at).collect();
    let destroys = routine.iter().filter(|at| objects[**at].change.action == Action::Delete).count();
    routine.retain(|at| {
        objects[*at].change.action != Action::Delete
            || (destroys * entries.len() <= MAX_COMPARED && !is_still_named(&objects[*at], entries))
    });
    if routine.is_empty() {
        return routine;
    }
    let chain = |at: usize| causes.get(&at).unwrap_or(&objects[at].change.address).as_str();
    let grave = findings.iter().filter(|it| it.severity == Severity::High).map(|it| it.address.as_str());
    let held: HashSet<_> =
        destroyed().filter(|(at, _)| !routine.contains(at)).map(|(at, _)| chain(at)).chain(grave).collect();
    routine.retain(|at| !held.contains(chain(*at)) && !held.contains(objects[*at].change.address.as_str()));
    routine
}

/// Whether an object that stays has its id as a value.
fn is_still_named(object: &Object<'_, '_>, entries: &[RedactedChange<'_>]) -> bool {
    let mut ids = object.before.redacted().into_iter().flat_map(Redacted::ids).map(Redacted::opaque);
    let is_named = |id: &str| {
        let (quoted, mut staying) =
            (format!("\"{id}\""), entries.iter().filter_map(|entry| entry.object.after.redacted()));
        id.len() >= TELLING_ID && staying.any(|values| values.opaque().satisfies(|text| text.contains(&quoted)))
    };
    !object.is_part() && ids.any(|id| id.satisfies(is_named))
}

/// Other roots and the config can raise a high finding on what its own root took for routine.
pub(super) fn withdraw_from_grave(report: &mut Report) {
    if !report.named.iter().any(|named| named.routine) {
        return;
    }
    let grave: HashSet<_> = report.high_findings().map(|it| (it.root.clone(), it.address.clone())).collect();
    let is_grave = |root: &str, address: &str| grave.contains(&(root.into(), address.into()));
    for named in report.named.iter_mut().filter(|named| named.routine) {
        named.routine = !is_grave(&named.root, named.address.as_deref().unwrap_or_default());
    }
    for root in &mut report.roots {
        root.changes
            .iter_mut()
            .filter(|change| change.routine)
            .for_each(|it| it.routine = !is_grave(&root.path, &it.address));
    }
}
