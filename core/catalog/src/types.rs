//! The kinds of resource type, and all rows about one type.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use foldhash::HashMap;
use strum::EnumString;

use crate::access::{BINDINGS, Binding, FIREWALLS, Firewall, POLICIES, Policy};
use crate::attributes::{Role, TYPE_ATTRIBUTES, TypeAttribute, name_paths};
use crate::safeguards::{GUARDS, Guard, SAFEGUARDS, Safeguard};
use crate::table::{Patterns, rows};

/// Type names come from input, so the memory for them is bounded.
const MAX_REMEMBERED: usize = 10_000;

/// `data/types.txt` says what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Cloud,
    HoldsData,
    HoldsContents,
    BorrowsId,
    GeneratesIds,
    IdIsGlobalName,
    Iam,
    SecurityGroup,
    NetworkAcl,
    KmsKey,
    Dns,
    BindsOnOwnObject,
    BindsWidely,
    BindsByPath,
    BindsAccounts,
    RemoteState,
    PolicyDocument,
    CallerIdentity,
}

pub static KINDS: LazyLock<Vec<(Kind, Patterns)>> =
    LazyLock::new(|| rows(include_str!("../data/types.txt"), |row| (row.label(), row.patterns())));

/// What the catalog says of one type. Rows are in the order of their files.
pub struct ResourceType {
    kinds: Vec<Kind>,
    attributes: Vec<&'static TypeAttribute>,
    pub name_paths: Vec<String>,
    pub safeguards: Vec<&'static Safeguard>,
    pub guards: Vec<&'static Guard>,
    pub policies: Vec<&'static Policy>,
    pub binding: Option<&'static Binding>,
    pub firewall: Option<&'static Firewall>,
}

impl ResourceType {
    pub fn of(name: &str) -> Arc<Self> {
        static KNOWN: LazyLock<RwLock<HashMap<String, Arc<ResourceType>>>> = LazyLock::new(RwLock::default);
        if let Some(known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return known.clone();
        }
        let found = Arc::new(Self::look_up(name));
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(name.into(), found.clone());
        found
    }

    fn look_up(name: &str) -> Self {
        Self {
            kinds: KINDS.iter().filter(|(_, types)| types.matches(name)).map(|(kind, _)| *kind).collect(),
            attributes: TYPE_ATTRIBUTES.iter().filter(|row| row.types.matches(name)).collect(),
            name_paths: name_paths(name).collect(),
            safeguards: SAFEGUARDS.iter().filter(|row| row.types.matches(name)).collect(),
            guards: GUARDS.iter().filter(|row| row.types.matches(name)).collect(),
            policies: POLICIES.iter().filter(|row| row.types.matches(name)).collect(),
            binding: BINDINGS.iter().find(|row| row.types.matches(name)),
            firewall: FIREWALLS.iter().find(|row| row.types.matches(name)),
        }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// The rows that give a role to attributes of this type alone.
    pub fn rows(&self, role: Role) -> impl Iterator<Item = &'static TypeAttribute> {
        self.attributes.iter().copied().filter(move |row| row.role == role)
    }

    /// The paths that have a role here, whether in any type or only in this one.
    pub fn paths(&self, role: Role) -> impl Iterator<Item = &'static str> {
        role.paths().iter().chain(self.rows(role).flat_map(|row| &row.paths)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_gets_its_own_rows_and_those_of_every_type() {
        let policy = ResourceType::of("aws_iam_role_policy");
        assert!(policy.is(Kind::Iam) && !policy.is(Kind::HoldsData) && policy.policies[0].path == "policy");
        assert!(["role", "bucket"].iter().all(|name| policy.paths(Role::GrantTarget).any(|path| path == *name)));

        let unknown = ResourceType::of("acme_role");
        assert!(unknown.kinds.is_empty() && unknown.safeguards.is_empty() && unknown.binding.is_none());
        assert!(!unknown.paths(Role::GrantTarget).any(|path| path == "role"));
    }
}
