//! Bindings: who has which role, and where.

use terragucci_catalog::{Class, Kind, Meaning, Role, Words};
use terragucci_model::Rule;
use terragucci_model::schema::{Grant, GrantKind};

use super::grants::account_of;
use super::{Gain, Loss, Peers, Shift, When, direction};
use crate::findings::object::{Object, UNKNOWN, text_of, texts_at, values_at};
use crate::findings::spare::is_spare_entry;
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
    bindings_in(row, object.iter().flat_map(|object| values_at(object, row.within)))
}

fn bindings_in<'v>(row: &terragucci_catalog::Binding, holders: impl Iterator<Item = &'v Value>) -> Vec<Binding> {
    let mut bindings = Vec::new();
    for holder in holders {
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
            let holds_other = Class::AllHoldingRole.matches(&self.role) && !Class::AllHoldingRole.matches(&other.role);
            holds_other || (Class::AdministratorRole.matches(&self.role) && Class::ViewerRole.matches(&other.role))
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
        Gain { rule, grant: self.grant(), doubt: None }
    }

    fn grant(&self) -> Grant {
        let [principal, resource] =
            [&self.member, &self.scope].map(|text| (!text.is_empty() && text != UNKNOWN).then(|| text.clone()));
        Grant { kind: GrantKind::Role, allows: vec![self.role.clone()], principal, resource, ..Grant::default() }
    }

    /// `added` is what the same object newly gives.
    fn loss(&self, object: &Object<'_, '_>, added: &[Self]) -> Loss {
        let is_person = object.before.has_setting(Role::ForPerson)
            || (object.is(Kind::BindsPeople) && self.member.contains(['.', '@']));
        let is_spare = is_person || is_spare_entry(&[&self.member]);
        let is_wide = [Class::AdministratorRole, Class::EscalatingRole, Class::BroadRole]
            .iter()
            .any(|roles| roles.matches(&self.role));
        // Another role in its place may do as well, unless that one only reads.
        let only_reads = |role: &str| Meaning::Reading.is_in(&Words::of(role));
        let is_successor = |other: &Self| {
            other.member == self.member && (is_wide || only_reads(&self.role) || !only_reads(&other.role))
        };
        let is_tightened = added.iter().any(|other| other.role != self.role && is_successor(other))
            || Class::Anyone.values().contains(&self.member.as_str());
        let rule = if is_spare || is_tightened { Rule::AccessNarrower } else { Rule::AccessLost };
        Loss { rule, grant: self.grant(), is_spare }
    }
}

impl Peers<'_, '_, '_> {
    /// Whether any changed object of the root has a binding.
    fn has_binding(&self, when: When, object: &Object<'_, '_>, binding: &Binding) -> bool {
        let all = || {
            let of = |peer: &Object<'_, '_>| {
                peer.entry.catalog.binding.map(|row| (bindings(row, &when.of(peer)), target(peer, when)))
            };
            let placed = |(all, target): (Vec<Binding>, String)| all.into_iter().map(move |it| it.on(&target));
            self.objects
                .iter()
                .filter_map(of)
                .flat_map(placed)
                .filter(|it| it.is_known() && !it.member.is_empty())
                .collect()
        };
        self.bindings[when as usize]
            .get_or_init(all)
            .contains(&binding.clone().on(&target(object, [When::After, When::Before][when as usize])))
    }
}

impl Binding {
    fn on(self, target: &str) -> Self {
        Self { scope: [&self.scope, target].concat(), ..self }
    }
}

/// Where a binding names its object in attributes of each type's own: the type without its last word, and those.
fn target(object: &Object<'_, '_>, when: When) -> String {
    let Some(values) = when.of(object).redacted().filter(|_| object.is(Kind::BindsOnOwnObject)) else {
        return String::new();
    };
    let is_own = |name: &str| !["id", "etag", "role", "member", "members", "policy_data", "condition"].contains(&name);
    let texts =
        values.members().filter(|(name, _)| name.opaque().satisfies(is_own)).filter_map(|(_, value)| value.shown());
    let family = object.r#type().rsplit_once('_').map_or("", |(family, _)| family);
    texts.fold(family.to_owned(), |all, text| format!("{all} {text}"))
}

pub(super) fn judge(object: &Object<'_, '_>, peers: &Peers<'_, '_, '_>) -> Option<Shift> {
    let row = object.entry.catalog.binding.filter(|row| row.paths().iter().any(|path| object.changes(path)))?;
    let (old, mut new) = (bindings(row, &object.before), bindings(row, &object.after));
    if let Some(attribute) =
        row.paths().first().filter(|it| !row.within.is_empty() && object.after.member(it).has_unknown())
        && let Some(arguments) = peers.deferred_arguments(&object.entry.address, attribute)
    {
        new = bindings_in(row, arguments.at("binding").iter());
    }
    // A role that does not list its policies reads back what other resources attach to it.
    let is_unlisted = || {
        object.after.redacted().is_some()
            && row.roles.iter().all(|name| object.after.attribute(name).is_none_or(|it| it == Value::Unknown))
    };
    if (old.is_empty() && new.is_empty()) || (row.members.is_empty() && is_unlisted()) {
        return None;
    }
    let path = row.paths().first().map(|path| (*path).to_owned());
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
    let gains = added.iter().filter(|binding| !peers.has_binding(When::Before, object, binding));
    let losses = lost.iter().filter(|binding| binding.is_known() && !peers.has_binding(When::After, object, binding));
    Some(Shift {
        path,
        direction: direction(!added.is_empty(), !lost.is_empty(), is_known),
        gains: gains.map(|binding| binding.gain(object, peers)).collect(),
        losses: losses.map(|binding| binding.loss(object, &added)).collect(),
        ..Shift::default()
    })
}
