//! The audit entries for the lines that the ledger's commits added and removed.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};
use terragucci_core::digest::COST_MEMBER;
use terragucci_pipeline::ledger::{
    ApprovalEntry, BRANCH, EphemeralEvent, EventKind, GateName, Header, LedgerEntry, RequestEntry, Scope, Terms,
};

use super::{detail, hash};
use crate::{AuditEntry, AuditKind, Document, Evidence};

#[derive(Default)]
pub struct LedgerCommit {
    id: String,
    author: String,
    /// `None` if git's date is unreadable. A revocation then takes the time of the approval that it revokes.
    at: Option<Timestamp>,
    /// The lines that it added and removed, each after the path of its file.
    added: BTreeSet<(String, String)>,
    removed: BTreeSet<(String, String)>,
}

impl LedgerCommit {
    /// For `git log --patch --unified=0`.
    pub const FORMAT: &str = "--format=%x00%H %aI %an";

    /// The commits in the output of `git log` with [`Self::FORMAT`].
    pub fn all_in(log: &str) -> Vec<Self> {
        let commit = |text: &str| {
            let mut lines = text.lines();
            let mut path = "";
            let [id, at, author] = lines.next()?.splitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
            let mut commit = Self { id: id.into(), at: at.parse().ok(), author: author.into(), ..Self::default() };
            for line in lines {
                if let Some(paths) = line.strip_prefix("diff --git ") {
                    path = paths.rsplit(" b/").next().unwrap_or(path);
                } else if let Some(added) = line.strip_prefix('+') {
                    commit.added.insert((path.into(), added.trim().into()));
                } else if let Some(removed) = line.strip_prefix('-') {
                    commit.removed.insert((path.into(), removed.trim().into()));
                }
            }
            Some(commit)
        };
        log.split("\n\0").filter_map(|text| commit(text.trim_start_matches('\0'))).collect()
    }
}

/// What an audit entry says, apart from where it was found.
struct Audited {
    kind: AuditKind,
    /// The time, as the ledger has it.
    at: String,
    who: Option<String>,
    gate: String,
    digest: Option<String>,
    result: String,
    detail: Value,
}

/// The denials so far, by their digests. An override names only that digest, and its denial has the rules and the plan.
type Denials = BTreeMap<Option<String>, RequestEntry>;

/// The audit entries for a ledger's history. `commits` are oldest first.
pub fn ledger_entries(project: &str, commits: &[LedgerCommit]) -> Vec<AuditEntry> {
    let scope = Scope::of_project(project).1;
    let mut entries = Vec::new();
    let mut denials = Denials::new();
    for commit in commits {
        let entry = |id, path: &str, audited: Audited| {
            Some(AuditEntry {
                what: scope.own_part_of(&audited.gate)?.into(),
                id,
                kind: audited.kind,
                project: project.into(),
                at: audited.at,
                who: audited.who,

                digest: audited.digest,
                result: audited.result,
                evidence: Evidence {
                    branch: Some(BRANCH.into()),
                    path: Some(path.into()),
                    commit: Some(commit.id.clone()),
                    ..Evidence::default()
                },
                detail: detail(audited.detail),
                ..AuditEntry::empty()
            })
        };
        // A line that only gained its final newline is both removed and added, and is no event.
        for (path, text) in commit.added.difference(&commit.removed) {
            let audited = match LedgerEntry::parse(text) {
                Some(LedgerEntry::Request(request)) => {
                    if request.rules.is_some() {
                        denials.insert(request.terms.plan_digest.clone(), request.clone());
                    }
                    Some(requested(&request))
                }
                Some(LedgerEntry::Approval(approval)) => Some(approved(&approval, &denials, commit)),
                Some(LedgerEntry::Ephemeral(event)) => ephemeral(event, text),
                _ => None,
            };
            if let Some(audited) = audited {
                entries.extend(entry(hash(["ledger", project, path, text]), path, audited));
            }
        }
        for (path, text) in commit.removed.difference(&commit.added) {
            if let Some(LedgerEntry::Approval(approval)) = LedgerEntry::parse(text) {
                entries.extend(entry(
                    hash(["removed", project, path, &commit.id, text]),
                    path,
                    revoked(&approval, commit),
                ));
            }
        }
    }
    entries
}

impl Audited {
    fn new(header: &Header, terms: &Terms, kind: AuditKind, result: &str, detail: Value) -> Self {
        Self {
            kind,
            at: header.timestamp.as_str().into(),
            who: None,
            gate: header.gate.clone(),
            digest: terms.plan_digest.clone(),
            result: result.into(),
            detail,
        }
    }
}

fn signer(approval: &ApprovalEntry) -> Option<&str> {
    Some(&approval.seal.as_ref()?.signer)
}

/// The digest of the one plan that a denial is about.
fn denied_plan(denial: &RequestEntry) -> Option<&str> {
    Some(&denial.members.as_ref()?.last()?.plan_digest)
}

fn requested(request: &RequestEntry) -> Audited {
    let mut detail =
        json!({ "expires": request.expires_at, "run_id": request.run_id, "description": request.description });
    let (kind, result) = if request.header.op == GateName::OVERRIDE {
        detail["rules"] = json!(request.rules);
        detail["plan_digest"] = json!(denied_plan(request));
        (AuditKind::OverrideRequested, "denied")
    } else {
        let members = request.members.iter().flatten().map(|it| it.member.as_str());
        detail["roots"] = members.filter(|name| *name != COST_MEMBER).collect();
        (AuditKind::ApprovalRequested, "waiting")
    };
    Audited::new(&request.header, &request.terms, kind, result, detail)
}

/// The result `sealed` says only that the approval has a seal. Whether the seal is valid is not checked here.
fn approved(approval: &ApprovalEntry, denials: &Denials, commit: &LedgerCommit) -> Audited {
    let signed = if approval.seal.is_some() { "sealed" } else { "unsigned" };
    let mut detail =
        json!({ "signer": signer(approval), "relayed_by": approval.relayed_by, "committed_by": commit.author });
    let (kind, result) = if approval.header.op == GateName::OVERRIDE {
        let denial = denials.get(&approval.terms.plan_digest);
        detail["reason"] = json!(approval.note);
        detail["rules"] = json!(denial.map(|denial| &denial.rules));
        detail["plan_digest"] = json!(denial.and_then(denied_plan));
        (AuditKind::Override, signed)
    } else {
        detail["via"] = json!(approval.via);
        detail["pr"] = json!(approval.pull_request);
        detail["head"] = json!(approval.head);
        detail["reviewers"] = json!(approval.reviewers);
        (AuditKind::Approval, if approval.via.is_some() { "review" } else { signed })
    };
    Audited { who: Some(approval.by.clone()), ..Audited::new(&approval.header, &approval.terms, kind, result, detail) }
}

/// Removing an approval's line from the ledger revokes it, in the name of the commit's author.
fn revoked(approval: &ApprovalEntry, commit: &LedgerCommit) -> Audited {
    let header = &approval.header;
    let kind = if header.op == GateName::OVERRIDE { AuditKind::OverrideRevoked } else { AuditKind::ApprovalRevoked };
    let detail = json!({ "approved_by": approval.by, "approved_at": header.timestamp, "signer": signer(approval) });
    let audited = Audited::new(header, &approval.terms, kind, "revoked", detail);
    let at = format!("{:.3}", commit.at.unwrap_or(header.at()));
    Audited { at, who: Some(commit.author.clone()), ..audited }
}

/// The event's own facts are quoted from its line, `text`, so that values which this release does not know are kept.
fn ephemeral(event: EphemeralEvent, text: &str) -> Option<Audited> {
    if !matches!(event.kind, EventKind::Apply | EventKind::Destroy) {
        return None;
    }
    let line: Value = serde_json::from_str(text).ok()?;
    Some(Audited {
        kind: line["kind"].as_str()?.into(),
        at: event.timestamp?.as_str().into(),
        who: line["by"].as_str().map(String::from),
        gate: event.gate,
        digest: event.plan_digest,
        result: line["result"].as_str()?.into(),
        detail: json!({
            "pull_request": line["pr"], "suffix": line["suffix"], "roots": line["roots"], "expires": line["expiresAt"],
            "approved_by": event.approved_by, "commit": line["commit"], "run_id": event.run_id, "reason": event.reason,
        }),
    })
}
