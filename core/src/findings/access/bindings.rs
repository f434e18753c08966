//! Bindings: who has which role, and where.

use terragucci_catalog::{Class, Kind};
use terragucci_model::Rule;
use terragucci_model::schema::{Grant, GrantKind};

use super::grants::account_of;
use super::{Gain, Peers, Shift, direction};
use crate::findings::object::{Object, UNKNOWN, text_of, texts_at, values_at};
use crate::redact::{Side, Value};

/// A root's bindings are compared up to this many for each object.
const MAX_BINDINGS: usize = 2_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Binding {
    role: String,
    member: String,
    scope: String,
}

fn bindings(row: &terragucci_catalog::Binding, side: &Side<'_>) -> Vec<Binding> {
    let object = side.with_only(&Vec::from_iter(row.paths().iter().filter_map(|path| path.split('.').next())));
    let mut bindings = Vec::new();
    for holder in object.iter().flat_map(|object| values_at(object, row.within)) {
        let mut roles = row.roles.iter().map(|path| texts_at(holder, path)).filter(|roles| !roles.is_empty());
        let roles = roles.clone().find(|roles| roles != &[UNKNOWN]).or(roles.next()).unwrap_or_default();
        let members = match row.members[..] {
            [] => vec![String::new()],
            _ => row.members.iter().flat_map(|path| values_at(holder, path)).map(member_name).collect(),
        };
        // A condition that always holds narrows nothing.
        let scopes = row.scopes.iter().flat_map(|path| texts_at(holder, path)).filter(|part| *part != "true");
        let scope = Vec::from_iter(scopes).join(", ");
        let pairs = roles.iter().flat_map(|role| members.iter().map(move |member| (*role, member.as_str())));
        let binding =
            |(role, member): (&str, &str)| Binding { role: role.into(), member: member.into(), scope: scope.clone() };
        bindings.extend(pairs.take(MAX_BINDINGS + 1).map(binding));
    }
    bindings
}

/// Kubernetes names a service account together with its namespace.
fn member_name(member: &Value) -> String {
    if !matches!(member, Value::Object(_)) {
        return text_of(member).unwrap_or(UNKNOWN).into();
    }
    let parts = if texts_at(member, "kind") == ["ServiceAccount"] { &["namespace", "name"][..] } else { &["name"] };
    Vec::from_iter(parts.iter().flat_map(|part| texts_at(member, part))).join("/")
}

impl Binding {
    fn is_known(&self) -> bool {
        ![&self.role, &self.member, &self.scope].iter().any(|part| part.contains(UNKNOWN))
    }

    /// Whether this gives all that `other` does, if the parts that are not known turn out alike.
    fn may_cover(&self, other: &Self) -> bool {
        let alike = |ours: &str, theirs: &str| ours == theirs || ours.contains(UNKNOWN) || theirs.contains(UNKNOWN);
        let is_inside = other
            .scope
            .strip_prefix(&self.scope)
            .is_some_and(|rest| self.scope.is_empty() || rest.starts_with(['/', ',']));
        let outranks = || {
            Class::AdministratorRole.matches(&self.role)
                && !Class::AdministratorRole.matches(&other.role)
                && !Class::EscalatingRole.matches(&other.role)
        };
        alike(&self.member, &other.member)
            && (is_inside || alike(&self.scope, &other.scope))
            && (alike(&self.role, &other.role) || outranks())
    }

    fn gain(&self, object: &Object<'_, '_>, peers: &Peers<'_, '_, '_>) -> Gain {
        let is_wide = if object.is(Kind::BindsByPath) {
            self.scope.starts_with('/')
                && !self.scope.contains(", ")
                && !self.scope.to_lowercase().contains("/resourcegroups/")
        } else {
            self.scope.is_empty() && (!object.is(Kind::BindsOnOwnObject) || object.is(Kind::BindsWidely))
        };
        let is_anyone =
            Class::Anyone.values().contains(&self.member.as_str()) && (self.member != "*" || self.scope.is_empty());
        let is_foreign = || account_of(&self.member).and_then(|account| peers.is_own_account(account)) == Some(false);
        let rule = match [Class::AdministratorRole, Class::EscalatingRole, Class::BroadRole]
            .map(|roles| roles.matches(&self.role))
        {
            _ if is_anyone => Rule::PublicAccess,
            [true, ..] if is_wide => Rule::AdminAccess,
            [_, true, _] if is_wide => Rule::PrivilegeEscalation,
            _ if object.is(Kind::BindsAccounts) && is_foreign() => Rule::OutsideAccount,
            [false, false, false] => Rule::AccessWider,
            _ => Rule::BroadAccess,
        };
        let [principal, resource] =
            [&self.member, &self.scope].map(|text| (!text.is_empty() && text != UNKNOWN).then(|| text.clone()));
        let grant =
            Grant { kind: GrantKind::Role, allows: vec![self.role.clone()], principal, resource, ..Grant::default() };
        Gain { rule, grant, doubt: None }
    }
}

pub(super) fn judge(object: &Object<'_, '_>, peers: &Peers<'_, '_, '_>) -> Option<Shift> {
    let row = object.entry.catalog.binding.filter(|row| row.paths().iter().any(|path| object.changes(path)))?;
    let (old, new) = (bindings(row, &object.before), bindings(row, &object.after));
    // A new role reads back what other resources attach to it.
    if (old.is_empty() && new.is_empty()) || (row.members.is_empty() && matches!(&new[..], [only] if !only.is_known()))
    {
        return None;
    }
    let path = row.paths().first().copied();
    if old.len().max(new.len()) > MAX_BINDINGS {
        return Some(Shift { path, ..Shift::default() });
    }
    let uncovered = |these: &[Binding], by: &[Binding]| {
        Vec::from_iter(these.iter().filter(|it| !by.iter().any(|other| other.may_cover(it))).cloned())
    };
    let (added, lost) = (uncovered(&new, &old), uncovered(&old, &new));
    // A policy that denies, by its name, may have been all that kept another from allowing.
    let is_known = new.iter().all(Binding::is_known)
        && (new.is_empty() || old.iter().all(Binding::is_known))
        && !lost.iter().any(|binding| binding.role.to_lowercase().contains("deny"));
    let held = || {
        let of = |peer: &Object<'_, '_>| peer.entry.catalog.binding.map(|row| bindings(row, &peer.before));
        peers
            .objects
            .iter()
            .filter_map(of)
            .flatten()
            .filter(|binding| binding.is_known() && !binding.member.is_empty())
            .collect()
    };

    let is_new =
        |binding: &&Binding| object.is(Kind::BindsOnOwnObject) || !peers.bindings.get_or_init(held).contains(*binding);
    Some(Shift {
        path,
        direction: direction(!added.is_empty(), !lost.is_empty(), is_known),
        gains: added.iter().filter(is_new).map(|binding| binding.gain(object, peers)).collect(),
        ..Shift::default()
    })
}
