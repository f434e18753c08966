use std::collections::BTreeMap;

use terragucci_model::schema::{PolicyResult, RefusalReason, Root, RootPolicy};

use super::*;

/// Decides on the root `app`, whose verdict is `result` by the rule `main.deny`.
fn decide_app(result: PolicyResult, overriders: &[&str], lines: &[Value]) -> (Overrides, RootPolicy) {
    let root = Root {
        path: "app".into(),
        plan_digest: Some("sha256:app".into()),
        exact_digest: Some("x1".into()),
        ..Root::default()
    };
    let verdict = RootPolicy { result, rules: Some(vec!["main.deny".into()]), ..RootPolicy::default() };
    let mut verdicts = BTreeMap::from([("app".to_owned(), verdict)]);
    let rules =
        ApprovalRules { overriders: overriders.iter().map(|&name| name.into()).collect(), ..ApprovalRules::default() };
    let overrides =
        decide_overrides(&[&root], &|_| Binding::published("x1", None), &mut verdicts, &ledger(lines), &rules, &job());
    (overrides, verdicts.remove("app").unwrap())
}

#[test]
fn only_a_denial_that_someone_may_override_is_recorded() {
    let cases: [(_, &[&str], _, _); 4] = [
        (PolicyResult::Passed, &["ada"], None, 0),
        (PolicyResult::Denied, &["ada"], Some(RefusalReason::Policy), 1),
        (PolicyResult::Denied, &[], Some(RefusalReason::Policy), 0),
        (PolicyResult::Error, &["ada"], Some(RefusalReason::Policy), 0),
    ];
    for (result, overriders, refusal, requests) in cases {
        let (overrides, _) = decide_app(result.clone(), overriders, &[]);
        let found = (overrides.refusal.map(|refusal| refusal.reason), overrides.requests.len());
        assert_eq!(found, (refusal, requests), "{result:?} with {overriders:?}");
    }
}

#[test]
fn an_override_needs_a_listed_name_a_reason_and_the_same_plan() {
    let denial = stored(&LedgerEntry::Request(decide_app(PolicyResult::Denied, &["ada"], &[]).0.requests.remove(0)));
    assert_eq!((&denial["rules"], &denial["commit"]), (&json!(["main.deny"]), &Value::Null));
    let members = json!({
        "op": "policy-override", "gate": "app", "planDigest": denial["planDigest"], "exactDigest": "x1",
        "contextDigest": denial["contextDigest"], "digestVersion": 2, "resolvedBy": "ada", "note": "it is needed",
    });
    let granted = entry("resolution", NOW + 1, members);
    let cases = [
        (json!({}), None, None),
        (json!({"resolvedBy": " ＡＤＡ "}), None, None),
        (json!({"resolvedBy": "eve"}), Some(RefusalReason::Policy), Some("does not list that name")),
        (json!({"note": " "}), Some(RefusalReason::Policy), Some("gives no reason")),
        (json!({"via": "pr-review"}), Some(RefusalReason::Policy), Some("came from a review")),
        (json!({"repository": "other"}), Some(RefusalReason::Policy), Some("another repository")),
        (json!({"gate": "net"}), Some(RefusalReason::Policy), None),
        (json!({"planDigest": "sha256:bb"}), None, None),
        (json!({"contextDigest": "of other rules"}), Some(RefusalReason::Override), None),
        (json!({"exactDigest": "x0"}), Some(RefusalReason::Override), None),
    ];
    for (edits, refusal, remark) in cases {
        let lines = [denial.clone(), with(granted.clone(), edits.clone())];
        let (overrides, verdict) = decide_app(PolicyResult::Denied, &["ada"], &lines);
        let is_granted = refusal.is_none();
        assert_eq!(verdict.r#override.map(|it| it.reason).as_deref(), is_granted.then_some("it is needed"), "{edits}");
        assert_eq!(overrides.used_entries(&job()).len(), usize::from(is_granted), "{edits}");
        assert_eq!(overrides.remarks.len(), usize::from(remark.is_some()), "{edits}");
        assert!(overrides.remarks.concat().contains(remark.unwrap_or_default()), "{edits}");
        assert_eq!(overrides.refusal.map(|refusal| refusal.reason), refusal, "{edits}");
    }

    let (overrides, verdict) = decide_app(PolicyResult::Error, &["ada"], &[denial, granted]);
    assert!(overrides.refusal.is_some() && verdict.r#override.is_none(), "an unchecked plan was let through");
}
