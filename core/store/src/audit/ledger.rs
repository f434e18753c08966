//! The entries for what a ledger's commits added and removed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use terragucci_pipeline::ephemeral::Event;
use terragucci_pipeline::gate::{BRANCH, GateName, Line};
use terragucci_pipeline::time::{instant, time_text};

use super::{detail, hash};
use crate::{AuditEntry, AuditKind, Document, Evidence};

#[derive(Default)]
pub struct LedgerCommit {
    id: String,
    author: String,
    at: String,
    /// Each with the path of its file.
    added: BTreeSet<(String, String)>,
    removed: BTreeSet<(String, String)>,
}

impl LedgerCommit {
    /// For `git log --patch --unified=0`.
    pub const FORMAT: &str = "--format=%x00%H %aI %an";

    pub fn all_in(log: &str) -> Vec<Self> {
        let commit = |text: &str| {
            let (mut lines, mut path) = (text.lines(), "");
            let [id, at, author] = lines.next()?.splitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
            let mut commit =
                Self { id: id.into(), at: time_text(instant(at)), author: author.into(), ..Self::default() };
            for line in lines {
                path = line.strip_prefix("diff --git ").and_then(|paths| paths.rsplit(" b/").next()).unwrap_or(path);
                let side = [('+', &mut commit.added), ('-', &mut commit.removed)]
                    .into_iter()
                    .find(|(sign, _)| line.starts_with(*sign));
                side.into_iter().for_each(|(_, lines)| _ = lines.insert((path.into(), line[1..].trim().into())));
            }
            Some(commit)
        };
        log.split("\n\0").filter_map(|text| commit(text.trim_start_matches('\0'))).collect()
    }
}

/// `commits` are oldest first.
pub fn ledger_entries(project: &str, commits: &[LedgerCommit]) -> Vec<AuditEntry> {
    let (mut entries, mut denials) = (Vec::new(), BTreeMap::new());
    for commit in commits {
        let entry = |path: &str, line: &Line, id, kind, result: &str, members| AuditEntry {
            id,
            kind,
            project: project.into(),
            at: line.timestamp.clone(),
            who: line.resolved_by.clone(),
            what: line.gate.clone(),
            digest: line.plan_digest.clone(),
            result: result.into(),
            evidence: Evidence {
                branch: Some(BRANCH.into()),
                path: Some(path.into()),
                commit: Some(commit.id.clone()),
                ..Evidence::default()
            },
            detail: detail(members),
            ..AuditEntry::empty()
        };
        // A line that only gained its newline is on both sides.
        for (path, text) in commit.added.difference(&commit.removed) {
            let Some(line) = Line::parse(text) else { continue };
            let (id, raw) = (hash(["ledger", project, path, text]), serde_json::from_str(text).unwrap_or_default());
            denials.extend(line.rules.as_ref().map(|_| (line.plan_digest.clone(), line.clone())));
            if let Some((kind, result, members)) = addition(&line, &raw, denials.get(&line.plan_digest), commit) {
                let entry = entry(path, &line, id, kind, result, members);
                entries.push(AuditEntry { who: entry.who.clone().or(raw["by"].as_str().map(String::from)), ..entry });
            }
        }
        for (path, text) in commit.removed.difference(&commit.added) {
            let Some(line) = Line::parse(text).filter(|line| line.is(Line::RESOLUTION)) else { continue };
            let kind =
                if line.op == GateName::OVERRIDE { AuditKind::OverrideRevoked } else { AuditKind::ApprovalRevoked };
            let members =
                json!({ "approved_by": line.resolved_by, "approved_at": line.timestamp, "signer": signer(&line) });
            let entry =
                entry(path, &line, hash(["removed", project, path, &commit.id, text]), kind, "revoked", members);
            entries.push(AuditEntry { at: commit.at.clone(), who: Some(commit.author.clone()), ..entry });
        }
    }
    entries
}

fn signer(line: &Line) -> Option<&str> {
    Some(&line.seal.as_ref()?.signer)
}

/// The kind, the result and the detail. `sealed` says that a line has a seal, and not that the seal held.
fn addition<'a>(
    line: &Line,
    raw: &'a Value,
    denial: Option<&Line>,
    commit: &LedgerCommit,
) -> Option<(AuditKind, &'a str, Value)> {
    let members = |line: &Line| line.members.clone().unwrap_or_default();
    let denied_plan = denial.and_then(|denial| Some(members(denial).pop()?.plan_digest));
    let signed = if line.seal.is_some() { "sealed" } else { "unsigned" };
    let (is_override, kind) = (line.op == GateName::OVERRIDE, line.kind.as_deref().unwrap_or_default());
    let request = json!({ "expires": line.expires_at, "run_id": line.run_id, "description": line.description });
    let answer = json!({ "signer": signer(line), "relayed_by": line.relayed_by, "committed_by": commit.author });
    let with = |mut members: Value, more: Value| {
        members.as_object_mut()?.extend(more.as_object()?.clone());
        Some(members)
    };
    Some(match () {
        () if line.is(Line::PENDING) && is_override => (
            AuditKind::OverrideRequested,
            "denied",
            with(request, json!({ "rules": line.rules, "plan_digest": denied_plan }))?,
        ),
        () if line.is(Line::PENDING) => {
            let roots: Vec<_> = members(line)
                .into_iter()
                .map(|it| it.member)
                .filter(|name| name != terragucci_core::digest::COST_MEMBER)
                .collect();
            (AuditKind::ApprovalRequested, "waiting", with(request, json!({ "roots": roots }))?)
        }
        () if line.is(Line::RESOLUTION) && is_override => {
            let more = json!({ "reason": line.note, "rules": denial.map(|it| &it.rules), "plan_digest": denied_plan });
            (AuditKind::Override, signed, with(answer, more)?)
        }
        () if line.is(Line::RESOLUTION) => {
            let more = json!({ "via": line.via, "pr": line.pr, "head": line.head, "reviewers": line.reviewers });
            (AuditKind::Approval, if line.via.is_some() { "review" } else { signed }, with(answer, more)?)
        }
        () if matches!(kind, Event::APPLY | Event::DESTROY) => {
            let members = json!({
                "pull_request": line.pr, "suffix": raw["suffix"], "roots": raw["roots"], "expires": line.expires_at,
                "approved_by": line.approved_by, "commit": line.commit, "run_id": line.run_id, "reason": raw["reason"],
            });
            (kind.into(), raw["result"].as_str()?, members)
        }
        () => return None,
    })
}
