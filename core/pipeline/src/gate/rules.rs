//! Who may approve, and what counts as an approval.

use serde_json::Value;
use terragucci_core::config::Gates;
use terragucci_model::{Error, Result};

use super::seal::{Signers, is_same_person};
use crate::ledger::ApprovalEntry;

/// Upstream's file of workspace settings, which can require signed approvals.
pub const WORKSPACE_FILE: &str = "chant.workspace.json";

/// What counts as an approval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Any approval in the ledger.
    #[default]
    Ledger,
    /// An approval in the ledger, or a review of the pull request.
    Review,
    /// An approval in the ledger that a listed signer has signed.
    Sealed,
}

impl Mode {
    pub const NAMES: [(&str, Self); 3] =
        [("ledger", Self::Ledger), ("pr-review", Self::Review), ("sealed", Self::Sealed)];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, mode)| *mode == self).map_or("ledger", |(name, _)| name)
    }

    /// The mode that the text of a [`WORKSPACE_FILE`] requires, if any. A malformed file is an error, since it may be
    /// meant to require seals.
    pub fn of_workspace(json: &str) -> Result<Option<Self>> {
        let workspace: Value = serde_json::from_str(json).map_err(|error| {
            Error::config(format!("it is not valid JSON at line {}, column {}", error.line(), error.column()))
        })?;
        if !workspace.is_object() {
            return Err(Error::config("it is not a JSON object"));
        }
        let identity = &workspace["identity"];
        if !identity.is_null() && !identity.is_object() {
            return Err(Error::config("its `identity` is not an object"));
        }
        let lists_gates = match &identity["gates"] {
            Value::Null => false,
            Value::Array(gates) => !gates.is_empty(),
            Value::Object(gates) => !gates.is_empty(),
            _ => return Err(Error::config("its `identity.gates` is neither a list nor an object")),
        };
        Ok(lists_gates.then_some(Self::Sealed))
    }
}

/// Who may approve, and when a wave waits. Read from the base commit, so that a change cannot loosen its own gate.
#[derive(Default)]
pub struct ApprovalRules {
    pub gate: Gates,
    pub mode: Mode,
    pub signers: Signers,
    /// Who may override a policy's denial.
    pub overriders: Vec<String>,
}

impl ApprovalRules {
    pub(super) fn may_override(&self, person: &str) -> bool {
        self.overriders.iter().any(|name| is_same_person(name, person))
    }

    /// Why an approval or an override does not count in `repository`. `None` if it counts.
    pub(super) fn objection_to(&self, approval: &ApprovalEntry, repository: &str) -> Option<&'static str> {
        if approval.terms.repository.as_ref().is_some_and(|own| !own.eq_ignore_ascii_case(repository)) {
            Some("it is for another repository")
        } else if self.mode == Mode::Sealed {
            self.signers.check(approval).err()
        } else {
            None
        }
    }
}
