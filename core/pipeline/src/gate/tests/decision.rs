use super::*;

const APPROVED: &str = "approved by ada +applied";
const ASKS: &str = "waits +pending";

#[test]
fn a_request_is_written_once_and_again_only_when_it_no_longer_stands() {
    let edited = |edits| vec![with(request(1), edits)];
    let cases = [
        ("an empty ledger", vec![], ASKS),
        ("the same request", vec![request(1)], "waits"),
        ("one of another commit", edited(json!({"commit": "c0"})), "waits"),
        ("an expired one", edited(json!({"expiresAt": time(NOW)})), ASKS),
        ("an unreadable expiry", edited(json!({"expiresAt": "soon"})), ASKS),
        ("other plans", edited(json!({"planDigest": "sha256:bb"})), ASKS),
        ("other exact plans", edited(json!({"exactDigest": "other"})), ASKS),
        ("upstream's", edited(json!({"exactDigest": null})), ASKS),
        ("another mode", edited(json!({"mode": "sealed"})), ASKS),
        ("another repository", edited(json!({"repository": "other"})), ASKS),
        ("another gate", edited(json!({"gate": "wave-2"})), ASKS),
        ("a closed one", vec![request(1), entry("closed", 2, json!({}))], ASKS),
    ];
    for (case, lines, expected) in cases {
        assert_eq!(outline(&decide_on(&lines, &job())), expected, "{case}");
    }
}

#[test]
fn an_approval_counts_only_for_what_it_names() {
    let refuses = "refuses app net +pending";
    let cases = [
        (json!({}), APPROVED, None),
        (json!({"repository": REPOSITORY.to_uppercase()}), APPROVED, None),
        (json!({"newField": [1], "runId": 12}), APPROVED, None),
        (json!({"planDigest": "sha256:bb"}), APPROVED, None),
        (json!({"planDigest": "sha256:bb", "exactDigest": "other"}), refuses, None),
        (json!({"hiddenDigest": "argon2id:00"}), refuses, Some("a hidden value has changed")),
        (json!({"digestVersion": null}), ASKS, Some("another release")),
        (json!({"planDigest": null}), refuses, None),
        (json!({"exactDigest": "jcs1-hmac-sha256:bb"}), ASKS, Some("TERRAGUCCI_DIGEST_KEY")),
        (json!({"exactDigest": "other"}), refuses, Some("not exactly the one")),
        (json!({"contextDigest": "other"}), refuses, Some("a provisioner")),
        (json!({"repository": "other"}), "waits", Some("another repository")),
        (json!({"gate": "wave-2"}), "waits", None),
        (json!({"op": "tf-ephemeral"}), "waits", None),
        (json!({"kind": "endorsement"}), "waits", None),
        (json!({"version": 2}), "waits", None),
        (json!({"resolvedBy": " "}), "waits", None),
        (json!({"planDigest": 1}), "waits", None),
        (json!({"timestamp": "yesterday"}), "waits", None),
        (json!({"timestamp": time(0)}), "waits", None),
    ];
    for (edits, expected, remark) in cases {
        let decision = decide_on(&[request(1), with(approval(2), edits.clone())], &job());
        assert_eq!(outline(&decision), expected, "{edits}");
        assert_eq!(decision.remarks.len(), usize::from(remark.is_some()), "{edits}: {:?}", decision.remarks);
        assert!(decision.remarks.concat().contains(remark.unwrap_or_default()), "{edits}: {:?}", decision.remarks);
    }
}

#[test]
fn an_approval_of_upstreams_is_held_to_the_request_that_it_answered() {
    let cases = [
        (json!({}), APPROVED),
        (json!({"exactDigest": null}), APPROVED),
        (json!({"exactDigest": "other", "exactMembers": {"app": "x1", "net": "other"}}), "refuses net +pending"),
        (json!({"contextDigest": "other"}), "refuses app net +pending"),
    ];
    for (edits, expected) in cases {
        let lines = [with(request(1), edits.clone()), upstream_approval(2)];
        assert_eq!(outline(&decide_on(&lines, &job())), expected, "{edits}");
    }
}

#[test]
fn an_approval_of_upstreams_is_held_to_the_set_digest_and_never_covers_hidden_values() {
    let asked = with(request(1), json!({"planDigest": "sha256:bb"}));
    let answer = with(upstream_approval(2), json!({"planDigest": "sha256:bb"}));
    assert_eq!(outline(&decide_on(&[asked, answer], &job())), "refuses app net +pending");

    let target = ApprovalTarget { is_redacted: true, ..target() };
    let ledger = ledger(&[upstream_approval(2)]);
    let decision = decide(&GateName::wave(1), &target, &ledger, &rules(Mode::Ledger), &job(), &no_review);
    assert_eq!(outline(&decision), ASKS);
    assert!(decision.remarks[0].contains("`digests: upstream`"));
}

#[test]
fn an_approval_waives_only_the_failed_steps_that_it_lists() {
    let target = ApprovalTarget { holds: [("app".into(), "smoke".into())].into(), ..target() };
    let cases = [
        (json!(null), false),
        (json!([["net", "smoke"]]), false),
        (json!([["app", "smoke"]]), true),
        (json!([["app", "lint"], ["app", "smoke"]]), true),
    ];
    for (holds, expected) in cases {
        let ledger = ledger(&[with(approval(2), json!({"holds": holds}))]);
        let decision = decide(&GateName::wave(1), &target, &ledger, &rules(Mode::Ledger), &job(), &no_review);
        assert_eq!(outline(&decision) == APPROVED, expected, "{holds}");
    }
}

#[test]
fn an_unsigned_approval_does_not_count_where_seals_are_required() {
    let ledger = ledger(&[with(request(1), json!({"mode": "sealed"})), approval(2)]);
    let decision = decide(&GateName::wave(1), &target(), &ledger, &rules(Mode::Sealed), &job(), &no_review);
    assert_eq!(outline(&decision), "waits");
    assert_eq!(decision.remarks, ["the approval by ada does not count: it is not signed"]);
}

#[test]
fn the_entries_have_the_stored_form() {
    let written = |lines: &[Value]| decide_on(lines, &job()).entries[0].to_json();
    assert_eq!(written(&[]), request(NOW).to_string());
    assert_eq!(written(&[approval(2)]), used(NOW, 2).to_string());

    let Outcome::Approved(approval) = decide_on(&[approval(2)], &job()).outcome else { panic!("it waits") };
    let share = Job { share: Some((1, 2)), ..job() };
    assert_eq!(stored(&finished_entry(&approval, &share)), with(finished(NOW, 2), json!({"share": [1, 2]})));
}
