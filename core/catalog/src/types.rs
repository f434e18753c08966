//! The kinds of resource type, and all rows about one type.

use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;
use strum::EnumString;

use crate::access::{BINDINGS, Binding, FIREWALLS, Firewall, FirewallSyntax, POLICIES, Policy};
use crate::attributes::{Role, TYPE_ATTRIBUTES, TypeAttribute, name_paths};
use crate::purposes::Purpose;
use crate::safeguards::{GUARDS, Guard, SAFEGUARDS, Safeguard};
use crate::settings::Setting;
use crate::table::{Patterns, rows};

/// The names of types and of settings come from input, so the memory for them is bounded.
const MAX_REMEMBERED: usize = 10_000;

/// `data/types.txt` says what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Cloud,
    Authoritative,
    AuthoritativeInPart,
    OnlyItsEnds,
    AppliesOnceAttached,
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
    BindsPeople,
    RemoteState,
    PolicyDocument,
    CallerIdentity,
}

pub static KINDS: LazyLock<Vec<(Kind, Patterns)>> =
    LazyLock::new(|| rows(include_str!("../data/types.txt"), |row| (row.label(), row.patterns())));

/// What the catalog says of one type. Rows are in the order of their files.
pub struct ResourceType {
    name: String,
    /// Looked up on demand, so that a page does not carry its tables.
    purpose: OnceLock<Purpose>,
    settings: RwLock<HashMap<Vec<String>, Arc<Setting>>>,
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
            name: name.into(),
            purpose: OnceLock::new(),
            settings: RwLock::default(),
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

    pub fn purpose(&self) -> Purpose {
        *self.purpose.get_or_init(|| Purpose::of(&self.name))
    }

    /// `names` lead from the top of the object to the setting.
    pub fn setting(&self, names: &[String]) -> Arc<Setting> {
        if let Some(known) = self.settings.read().unwrap_or_else(PoisonError::into_inner).get(names) {
            return known.clone();
        }
        let found = Arc::new(Setting::of(&self.name, self.purpose(), names));
        let mut known = self.settings.write().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(names.to_vec(), found.clone());
        found
    }

    /// Whether it is nothing but a policy, a binding or a firewall's rule.
    pub fn is_only_grant(&self) -> bool {
        let is_group = |row: &Firewall| matches!(row.syntax, FirewallSyntax::AwsGroup | FirewallSyntax::AzureGroup);
        self.binding.is_some_and(|row| !row.members.is_empty())
            || self.firewall.is_some_and(|row| !is_group(row))
            || (!self.policies.is_empty() && self.name.ends_with("policy"))
    }

    /// Whether an attribute is a part of its policy, its bindings or its firewall's rules.
    pub fn judges_access_in(&self, attribute: &str) -> bool {
        let is_it = |path: &&str| path.split('.').next() == Some(attribute);
        self.policies.iter().any(|row| is_it(&row.path))
            || self.binding.is_some_and(|row| row.paths().iter().any(is_it))
            || self.firewall.is_some_and(|row| row.attributes.iter().any(is_it))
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
        assert!(policy.is(Kind::Iam) && policy.is_only_grant() && policy.policies[0].path == "policy");
        assert!(["role", "bucket"].iter().all(|name| policy.paths(Role::GrantTarget).any(|path| path == *name)));

        let unknown = ResourceType::of("acme_role");
        assert!(unknown.kinds.is_empty() && unknown.safeguards.is_empty() && unknown.binding.is_none());
        assert!(!unknown.paths(Role::GrantTarget).any(|path| path == "role"));
    }
}
