//! Ledgers that other programs wrote: both releases, and upstream.

use terragucci_model::schema::store::EnvironmentStatus;

use super::*;
use crate::ephemeral::live_environments;

macro_rules! fixture {
    ($path:expr) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/ledgers/0.1/", $path))
    };
}

fn released() -> Ledger {
    macro_rules! files {
        ($($path:literal,)*) => { [$(($path.into(), fixture!($path).into())),*] };
    }
    let files = files![
        "_gates/policy-override.jsonl",
        "_gates/policy-override/applied.jsonl",
        "_gates/policy-override/finished.jsonl",
        "_gates/tf-apply.jsonl",
        "_gates/tf-apply/applied.jsonl",
        "_gates/tf-apply/closed.jsonl",
        "_gates/tf-apply/finished.jsonl",
        "_gates/tf-ephemeral.jsonl",
        "_gates/tf-ephemeral/applied.jsonl",
        "_gates/tf-ephemeral/done.jsonl",
        "_gates/tf-ephemeral/finished.jsonl",
        "_gates/tf-ephemeral/started.jsonl",
    ];
    Ledger(files.into())
}

/// The release with a record of commits.
fn released_with_commits() -> Ledger {
    let files = [
        ("_gates/tf-apply.jsonl", fixture!("../71241fa/_gates/tf-apply.jsonl")),
        ("_gates/tf-apply/applied.jsonl", fixture!("../71241fa/_gates/tf-apply/applied.jsonl")),
        ("_gates/tf-apply/commits.jsonl", fixture!("../71241fa/_gates/tf-apply/commits.jsonl")),
        ("_gates/tf-apply/finished.jsonl", fixture!("../71241fa/_gates/tf-apply/finished.jsonl")),
    ];
    Ledger(files.map(|(path, text)| (path.into(), text.into())).into())
}

#[test]
fn every_released_line_is_read_and_written_back_as_the_same_bytes() {
    for (path, text) in released().0.into_iter().chain(released_with_commits().0) {
        assert!(!text.is_empty(), "{path}");
        for line in text.lines() {
            let entry = LedgerEntry::parse(line).unwrap();
            assert_eq!((entry.path().as_str(), entry.to_json().as_str()), (path.as_str(), line));
        }
    }
}

#[test]
fn a_released_request_still_waits_and_can_be_answered() {
    let mut ledger = released();
    let waiting = |ledger: &Ledger, op| {
        waiting_requests(op, ledger, &ApprovalRules { overriders: vec!["ada".into()], ..rules(Mode::Ledger) })
    };
    assert!(waiting(&ledger, GateName::OVERRIDE).is_empty() && waiting(&ledger, GateName::EPHEMERAL).is_empty());
    let [request] = &waiting(&ledger, GateName::APPLY)[..] else { panic!("not exactly one wave waits") };
    assert_eq!(request.entry.run_id.as_deref(), Some("42"));

    let answer = LedgerEntry::Approval(request.answer("bo", None, request.not_before));
    ledger.0.get_mut(&answer.path()).unwrap().push_str(&answer.to_json());
    assert!(waiting(&ledger, GateName::APPLY).is_empty());

    // Its digests cannot be compared with today's, so the job asks again, and does not say that the plans moved.
    let job = Job { repository: request.entry.terms.repository.clone().unwrap(), ..job() };
    let decision = decide(&request.name, &target(), &ledger, &rules(Mode::Ledger), &job, &no_review);
    assert_eq!(outline(&decision), "waits +pending");
    assert!(decision.remarks[0].contains("another release"), "{:?}", decision.remarks);
}

#[test]
fn a_request_of_the_last_release_keeps_its_id_and_its_answer_counts() {
    let mut ledger = released_with_commits();
    let [request] = &waiting_requests(GateName::APPLY, &ledger, &rules(Mode::Ledger))[..] else {
        panic!("not exactly one wave waits")
    };
    let terms = request.entry.terms.clone();
    assert!(!serde_json::to_string(&terms).unwrap().contains("open"), "a new field would change the id");
    let answer = LedgerEntry::Approval(request.answer("bo", None, request.not_before));
    ledger.0.get_mut(&answer.path()).unwrap().push_str(&answer.to_json());

    let binding = Binding::published(terms.exact_digest.as_ref().unwrap(), terms.hidden_digest.as_deref());
    let same = ApprovalTarget {
        digest: request.digest().into(),
        binding,
        context: terms.context_digest,
        ..ApprovalTarget::default()
    };
    let job = Job { repository: terms.repository.unwrap(), ..job() };
    assert_eq!(
        outline(&decide(&request.name, &same, &ledger, &rules(Mode::Ledger), &job, &no_review)),
        "approved by bo +applied"
    );
}

#[test]
fn a_released_seal_still_holds_for_exactly_its_line() {
    let signers = Signers::parse(fixture!("allowed_signers"));
    let line = fixture!("_gates/tf-apply.jsonl").lines().find(|line| line.contains("\"seal\"")).unwrap();
    let holds =
        |line: &str| matches!(LedgerEntry::parse(line), Some(LedgerEntry::Approval(it)) if signers.check(&it).is_ok());
    assert!(holds(line));
    for (from, to) in [("smoke", "other"), ("wave-1", "wave-2"), (".777Z", ".777+00:00"), ("acme", "other")] {
        assert!(!holds(&line.replace(from, to)), "{from} became {to}");
    }
}

#[test]
fn released_events_leave_the_environment_that_was_not_destroyed() {
    let mut ledger = released();
    let live = live_environments(&ledger, &Scope::default());
    assert_eq!(Vec::from_iter(live.keys()), [&8]);
    assert_eq!(live[&8].environment.approved_by.as_deref(), Some("bo"));
    assert_eq!(Vec::from_iter(live[&8].roots.values().map(|root| root.has_state)), [true, true]);
    let expires = live[&8].expires.as_ref().unwrap().instant();
    assert!(live[&8].has_expired(expires) && !live[&8].has_expired(time(0).parse().unwrap()));

    // The first destroy of pull request 7 stopped part way. A last one with an unreadable time ends nothing.
    let done = ledger.0.get_mut("_gates/tf-ephemeral/done.jsonl").unwrap();
    let (earlier, last) = done.trim_end().rsplit_once('\n').unwrap();
    *done = format!("{earlier}\n{}", with(serde_json::from_str(last).unwrap(), json!({"timestamp": "later"})));
    let live = live_environments(&ledger, &Scope::default());
    assert_eq!(live[&7].environment.status, EnvironmentStatus::DestroyFailed);
    assert_eq!(Vec::from_iter(live[&7].roots.values().map(|root| root.is_destroyed)), [true, false]);
}

/// These follow upstream's documented forms, and were not written by upstream itself.
#[test]
fn each_of_upstreams_forms_is_read_whole() {
    let members = json!([{"member": "app", "planDigest": "sha256:app"}]);
    let seal = json!({"signer": "ada", "key": "SHA256:k", "signature": "s"});
    let roots = json!([{"root": "app", "location": "s3://b/k-pr-3", "result": "applied"}]);
    let cases = [
        (
            "pending",
            json!({"expiresAt": time(9), "description": "d", "runId": "7", "commit": "c", "members": members, "neverOverMcp": true}),
        ),
        ("pending", json!({"expiresAt": time(9), "members": members, "rules": ["main.deny"]})),
        (
            "resolution",
            json!({"resolvedBy": "ada", "note": "n", "relayedBy": "bot", "environment": "prod", "seal": seal}),
        ),
        ("resolution", json!({"resolvedBy": "bo", "via": "pr-review", "pr": 3, "head": "h", "reviewers": ["bo"]})),
        (
            "applied",
            json!({"approvedAt": "2026-01-01T01:00:00+01:00", "approvedBy": "ada", "runId": "7", "commit": "c"}),
        ),
        (
            "ephemeral-apply",
            json!({"pr": 3, "suffix": "pr-3", "roots": roots, "by": "ada", "result": "applied", "commit": "c"}),
        ),
    ];
    for (kind, members) in cases {
        let line = with(entry(kind, 1, members), json!({"planDigest": "sha256:aa"}));
        let with_new_field = with(line.clone(), json!({"newField": {"a": 1}}));
        assert_eq!(stored(&LedgerEntry::parse(&with_new_field.to_string()).unwrap()), line);
    }
}
