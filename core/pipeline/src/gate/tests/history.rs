use super::*;

const RETRIES: &str = "approved by ada";
const ASKS: &str = "waits +pending";

#[test]
fn a_used_approval_serves_only_a_retry_of_an_unfinished_apply() {
    let used_with = |edits| vec![with(used(3, 2), edits)];
    let cases = [
        ("the same commit", vec![used(3, 2)], RETRIES),
        ("the same commit in another run", used_with(json!({"runId": "6"})), RETRIES),
        ("another commit", used_with(json!({"commit": "c0"})), ASKS),
        ("a finished apply", vec![used(3, 2), finished(4, 2)], ASKS),
        ("upstream's, in this run", used_with(json!({"repository": null, "runId": 7})), RETRIES),
        ("upstream's, in another run", used_with(json!({"repository": null, "runId": "6"})), ASKS),
        ("upstream's, in no run", used_with(json!({"repository": null, "runId": null})), ASKS),
        ("the use of an older approval", vec![used(1, 0), finished(1, 0)], "approved by ada +applied"),
        ("the use of other plans", used_with(json!({"planDigest": "sha256:bb"})), "approved by ada +applied"),
        ("a newer approval", vec![used(3, 2), finished(4, 2), approval(5)], "approved by ada +applied"),
    ];
    for (case, records, expected) in cases {
        let lines = [vec![request(1), approval(2)], records].concat();
        assert_eq!(outline(&decide_on(&lines, &job())), expected, "{case}");
    }
}

#[test]
fn an_approval_ends_share_by_share() {
    let cases: [(&[u32], Option<u32>, &str); 6] = [
        (&[], Some(1), RETRIES),
        (&[1], Some(1), ASKS),
        (&[1], Some(2), RETRIES),
        (&[1], None, RETRIES),
        (&[1, 2], None, ASKS),
        (&[1, 2], Some(2), ASKS),
    ];
    for (ended, share, expected) in cases {
        let mut lines = vec![request(1), approval(2), used(3, 2)];
        lines.extend(ended.iter().map(|share| with(finished(4, 2), json!({"share": [share, 2]}))));
        let job = Job { share: share.map(|share| (share, 2)), ..job() };
        assert_eq!(outline(&decide_on(&lines, &job)), expected, "{ended:?} ended, and {share:?} asks");
    }
}

#[test]
fn entries_count_in_the_order_of_their_times() {
    let closed = |minute| entry("closed", minute, json!({}));
    let other_plans = with(approval(2), json!({"planDigest": "sha256:bb", "exactDigest": "other"}));
    let cases = [
        ("out of order in the file", vec![approval(2), request(1)], "approved by ada +applied"),
        ("at the time of the request", vec![request(1), approval(1)], "approved by ada +applied"),
        ("before a newer request", vec![request(1), approval(2), request(3)], "waits"),
        ("before a newer request with no expiry", vec![approval(2), with(request(3), json!({"expiresAt": "?"}))], ASKS),
        ("before the gate was closed", vec![request(1), approval(2), closed(3)], ASKS),
        ("after the gate was closed", vec![request(1), closed(2), approval(3)], "approved by ada +applied"),
        ("of other plans, and used", vec![other_plans, with(used(3, 2), json!({"planDigest": "sha256:bb"}))], ASKS),
    ];
    for (case, lines, expected) in cases {
        assert_eq!(outline(&decide_on(&lines, &job())), expected, "{case}");
    }
}

#[test]
fn a_new_request_comes_after_an_entry_from_a_clock_that_is_ahead() {
    for kind in ["closed", "of-a-later-release"] {
        let decision = decide_on(&[entry(kind, 50, json!({}))], &job());
        assert_eq!(stored(&decision.entries[0])["timestamp"], "2026-01-01T00:50:00.001Z", "{kind}");
    }
}

#[test]
fn a_wave_that_needed_no_approval_closes_only_an_open_request() {
    let closed = entry("closed", NOW, json!({"commit": "c1"}));
    let cases = [
        (vec![], false),
        (vec![request(1)], true),
        (vec![request(1), approval(2)], true),
        (vec![request(1), approval(2), used(3, 2)], false),
        (vec![request(1), entry("closed", 2, json!({}))], false),
    ];
    for (lines, expected) in cases {
        let written = closing_entry(&GateName::wave(1), &ledger(&lines), &job(), true);
        assert_eq!(written.as_ref().map(stored).as_ref(), expected.then_some(&closed), "{lines:?}");
    }
    for (commit, expected) in [("c0", true), ("c1", false)] {
        let ledger = ledger(&[with(request(1), json!({"commit": commit}))]);
        assert_eq!(closing_entry(&GateName::wave(1), &ledger, &job(), false).is_some(), expected, "{commit}");
    }
}

#[test]
fn a_request_waits_until_an_answer_would_count() {
    let of_wave = |number: u32| with(request(1), json!({"gate": format!("wave-{number}")}));
    let cases = [
        (vec![of_wave(10), of_wave(2)], "wave-2 wave-10"),
        (vec![request(1), approval(2)], ""),
        (vec![request(1), upstream_approval(2)], ""),
        (vec![request(1), entry("closed", 2, json!({}))], ""),
        (vec![with(request(1), json!({"planDigest": null}))], ""),
        (vec![with(request(1), json!({"expiresAt": null}))], ""),
        (vec![request(1), approval(2), request(3)], "wave-1"),
        (vec![request(1), with(approval(2), json!({"repository": "other"}))], "wave-1"),
        (vec![with(request(1), json!({"mode": "sealed"})), approval(2)], "wave-1"),
    ];
    for (lines, expected) in cases {
        let waiting = waiting_requests(GateName::APPLY, &ledger(&lines), &rules(Mode::Ledger));
        let gates: Vec<_> = waiting.iter().map(|request| request.name.gate.as_str()).collect();
        assert_eq!(gates.join(" "), expected, "{lines:?}");
    }
}

#[test]
fn a_use_with_an_unreadable_time_still_spends_its_approval() {
    for edits in [json!({"approvedAt": "earlier"}), json!({"approvedAt": null}), json!({"timestamp": "later"})] {
        let mut lines =
            vec![request(1), approval(2), with(used(3, 2), edits.clone()), with(finished(4, 2), edits.clone())];
        assert_eq!(outline(&decide_on(&lines, &job())), ASKS, "{edits}");
        lines.push(approval(5));
        assert_eq!(outline(&decide_on(&lines, &job())), "approved by ada +applied", "{edits}");
    }
}
