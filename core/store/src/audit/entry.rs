//! Reading an entry's `detail`, and relating one entry to another.

use serde_json::Value;
use terragucci_analysis::compare::bare_digest;
use terragucci_model::schema::store::{AuditEntry, AuditKind};

use crate::time;

pub fn detail_text<'a>(entry: &'a AuditEntry, name: &str) -> Option<&'a str> {
    entry.detail.get(name)?.as_str()
}

pub fn detail_texts<'a>(entry: &'a AuditEntry, name: &str) -> Vec<&'a str> {
    entry.detail.get(name).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}

/// What a request, its approval and its apply have in common.
#[derive(PartialEq, Eq, Hash)]
pub struct ApprovalKey<'a> {
    project: &'a str,
    gate: &'a str,
    pub digest: Option<&'a str>,
}

impl<'a> ApprovalKey<'a> {
    pub fn of(entry: &'a AuditEntry) -> Self {
        let digest = detail_text(entry, "approved_digest").or(entry.digest.as_deref());
        Self { project: &entry.project, gate: &entry.what, digest: digest.map(bare_digest) }
    }
}

/// If the entry is the apply of an approved wave, names in it the newest approval of those plans that came before it.
pub fn link_approval(entry: &mut AuditEntry, approvals: &[&AuditEntry]) {
    if detail_text(entry, "gate") != Some("approved") {
        return;
    }
    let applied_at = time::parse(&entry.at);
    let newest = approvals
        .iter()
        .filter(|approval| approval.kind == AuditKind::Approval && ApprovalKey::of(approval) == ApprovalKey::of(entry))
        .filter(|approval| time::parse(&approval.at) <= applied_at)
        .max_by_key(|approval| time::parse(&approval.at));
    if let Some(approval) = newest {
        entry.who.clone_from(&approval.who);
        entry.detail.insert("approval".into(), approval.id.clone().into());
    }
}
