//! Keeping apart the configs that share a repository, and with it a ledger.

use super::GateName;

/// One config of a repository.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// What the ledger records its commits and its ephemeral environments under.
    pub key: String,
    /// What its gates and its project are named with, after an `@`. The only config of a repository needs none.
    pub label: Option<String>,
}

fn split(name: &str) -> (&str, Option<&str>) {
    match name.rsplit_once('@') {
        Some((own, label)) if !label.contains('/') => (own, Some(label)),
        _ => (name, None),
    }
}

impl Scope {
    /// The repository in a project's name, and a scope with the label in that name.
    pub fn of_project(project: &str) -> (&str, Self) {
        let (repository, label) = split(project);
        (repository, Self { key: String::new(), label: label.map(String::from) })
    }

    pub fn labelled(&self, name: &str) -> String {
        self.label.as_ref().map_or_else(|| name.into(), |label| format!("{name}@{label}"))
    }

    pub fn gate(&self, name: GateName) -> GateName {
        GateName { gate: self.labelled(&name.gate), ..name }
    }

    /// The name of a gate without its label, if the gate is of this scope.
    pub fn own_part_of<'a>(&self, gate: &'a str) -> Option<&'a str> {
        let (own, label) = split(gate);
        (label == self.label.as_deref()).then_some(own)
    }
}

impl GateName {
    pub fn without_label(&self) -> &str {
        split(&self.gate).0
    }
}
