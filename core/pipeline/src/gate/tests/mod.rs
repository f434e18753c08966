//! Table tests of the gate. Ledgers are given as the JSON that is stored, so each case also goes through the parser.

mod decision;
mod histories;
mod history;
mod overrides;
mod released;
mod review;
mod rules;
mod shares;

use serde_json::{Value, json};
use terragucci_core::digest::Binding;

use super::*;
use crate::ledger::{GateName, Ledger, LedgerEntry, Member, Scope, Terms};

const REPOSITORY: &str = "git.example.com/acme/infra";
/// The minute at which the job under test runs.
const NOW: u32 = 30;

fn time(minute: u32) -> String {
    format!("2026-01-01T00:{minute:02}:00.000Z")
}

fn job() -> Job {
    Job {
        repository: REPOSITORY.into(),
        scope: Scope::default(),
        commit: "c1".into(),
        run_id: Some("7".into()),
        share: None,
        now: time(NOW).parse().unwrap(),
    }
}

fn rules(mode: Mode) -> ApprovalRules {
    ApprovalRules { mode, ..ApprovalRules::default() }
}

/// A wave that changes the roots `app` and `net`.
fn target() -> ApprovalTarget {
    let member = |root: &str| Member { member: root.into(), plan_digest: format!("sha256:{root}") };
    ApprovalTarget {
        digest: "jcs1-sha256:aa".into(),
        binding: Binding::published("exact", None),
        members: vec![member("app"), member("net")],
        exact_members: [("app".into(), "x1".into()), ("net".into(), "x2".into())].into(),
        context: Some("context".into()),
        description: "wave 1 of 1: app, net".into(),
        ..ApprovalTarget::default()
    }
}

/// `line` with the members of `edits` in the place of its own. A null removes a member.
fn with(mut line: Value, edits: Value) -> Value {
    let members = line.as_object_mut().unwrap();
    members.extend(edits.as_object().unwrap().clone());
    members.retain(|_, value| !value.is_null());
    line
}

fn entry(kind: &str, minute: u32, members: Value) -> Value {
    with(json!({"version": 1, "kind": kind, "op": "tf-apply", "gate": "wave-1", "timestamp": time(minute)}), members)
}

/// The request that [`job`] writes for [`target`].
fn request(minute: u32) -> Value {
    let members = json!({
        "planDigest": "jcs1-sha256:aa", "exactDigest": "exact", "contextDigest": "context", "repository": REPOSITORY,
        "digestVersion": 2,
        "members": [{"member": "app", "planDigest": "sha256:app"}, {"member": "net", "planDigest": "sha256:net"}],
        "exactMembers": {"app": "x1", "net": "x2"}, "description": "wave 1 of 1: app, net",
        "expiresAt": time(minute).replace("01T", "03T"), "runId": "7", "commit": "c1", "mode": "ledger",
        "neverOverMcp": true,
    });
    entry("pending", minute, members)
}

/// Ada's approval of [`target`].
fn approval(minute: u32) -> Value {
    let members = json!({
        "planDigest": "jcs1-sha256:aa", "exactDigest": "exact", "contextDigest": "context", "repository": REPOSITORY,
        "digestVersion": 2, "resolvedBy": "ada",
    });
    entry("resolution", minute, members)
}

/// The same as upstream writes it: no kind, another prefix on the digest, and none of our fields.
fn upstream_approval(minute: u32) -> Value {
    entry("", minute, json!({"kind": null, "planDigest": "sha256:aa", "resolvedBy": "ada"}))
}

/// The record that [`job`] writes when it uses the approval of minute `approved`.
fn used(minute: u32, approved: u32) -> Value {
    let members = json!({
        "planDigest": "jcs1-sha256:aa", "approvedAt": time(approved), "approvedBy": "ada",
        "runId": "7", "commit": "c1", "repository": REPOSITORY,
    });
    entry("applied", minute, members)
}

fn finished(minute: u32, approved: u32) -> Value {
    with(used(minute, approved), json!({"kind": "finished"}))
}

/// A ledger with each line in the file that it belongs in.
fn ledger(lines: &[Value]) -> Ledger {
    let mut ledger = Ledger::default();
    for line in lines {
        let op = line["op"].as_str().unwrap();
        let path = match line["kind"].as_str() {
            Some(kind @ ("applied" | "finished" | "closed")) => format!("_gates/{op}/{kind}.jsonl"),
            _ => format!("_gates/{op}.jsonl"),
        };
        ledger.0.entry(path).or_default().push_str(&format!("{line}\n"));
    }
    ledger
}

fn stored(entry: &LedgerEntry) -> Value {
    serde_json::from_str(&entry.to_json()).unwrap()
}

fn no_review(_: &[Approver]) -> Reviewed {
    panic!("the forge was asked, although the ledger decides")
}

fn decide_on(lines: &[Value], job: &Job) -> Decision {
    decide(&GateName::wave(1), &target(), &ledger(lines), &rules(Mode::Ledger), job, &no_review)
}

/// The outcome, and the kinds of the entries that go with it.
fn outline(decision: &Decision) -> String {
    let outcome = match &decision.outcome {
        Outcome::Approved(approval) => format!("approved by {}", approval.by),
        Outcome::Waiting { refusal: None, .. } => "waits".into(),
        Outcome::Waiting { refusal: Some(refusal), .. } => format!("refuses {}", refusal.roots.join(" ")),
    };
    let kinds = decision.entries.iter().map(|entry| format!(" +{}", stored(entry)["kind"].as_str().unwrap()));
    outcome + &kinds.collect::<String>()
}
