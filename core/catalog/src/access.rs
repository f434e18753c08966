//! Where types keep their policies, bindings and firewall rules. The data files say what each field means.

use std::sync::LazyLock;

use strum::EnumString;

use crate::table::{Patterns, rows};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum PolicyLanguage {
    Iam,
    Limit,
    KubernetesRole,
    KubernetesClusterRole,
    AzureRole,
    GoogleRole,
}

pub struct Policy {
    pub language: PolicyLanguage,
    pub types: Patterns,
    pub path: &'static str,
}

pub static POLICIES: LazyLock<Vec<Policy>> = LazyLock::new(|| {
    rows(include_str!("../data/policies.txt"), |row| Policy {
        language: row.label(),
        types: row.patterns(),
        path: row.text(),
    })
});

pub struct Binding {
    pub types: Patterns,
    pub roles: Vec<&'static str>,
    pub members: Vec<&'static str>,
    pub scopes: Vec<&'static str>,
    pub within: &'static str,
}

pub static BINDINGS: LazyLock<Vec<Binding>> = LazyLock::new(|| {
    rows(include_str!("../data/bindings.txt"), |row| Binding {
        types: row.patterns(),
        roles: row.list(),
        members: row.list(),
        scopes: row.list(),
        within: row.text(),
    })
});

impl Binding {
    /// All that a binding is read from, by paths from the top of its object.
    pub fn paths(&self) -> Vec<&'static str> {
        match self.within.split('.').next().filter(|name| !name.is_empty()) {
            Some(outermost) => vec![outermost],
            None => [&self.roles[..], &self.members, &self.scopes].concat(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum FirewallSyntax {
    AwsGroup,
    AwsRule,
    AwsIngressRule,
    AwsEgressRule,
    AzureGroup,
    AzureRule,
    AzureDatabaseRule,
    GoogleFirewall,
}

pub struct Firewall {
    pub syntax: FirewallSyntax,
    pub types: Patterns,
    pub firewall: &'static str,
    pub attributes: Vec<&'static str>,
}

pub static FIREWALLS: LazyLock<Vec<Firewall>> = LazyLock::new(|| {
    rows(include_str!("../data/firewalls.txt"), |row| Firewall {
        syntax: row.label(),
        types: row.patterns(),
        firewall: row.text(),
        attributes: row.list(),
    })
});
