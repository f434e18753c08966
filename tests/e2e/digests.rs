use serde_json::{Value, json};
use terragucci_core::digest::Digests;
use terragucci_model::schema::ApprovalVerdict;

use crate::support::*;

#[test]
fn the_plan_digest_is_the_documented_text_hashed() {
    let hashed = r#"{"kind":"terraform-plan","subject":{"outputChanges":{},"resourceChanges":[{"actions":["create"],"address":"x.a[1]","after":{"n":100}},{"actions":["no-op"],"address":"x.a[10]","index":null}]}}"#;
    let plan = r#"{"resource_changes":[{"address":"x.a[10]","index":null,"change":{"actions":["no-op"]}},
        {"address":"x.a[1]","action_reason":"r","change":{"after":{"n":1e2},"actions":["create"],"after_sensitive":{}}}]}"#;
    let sum = Sandbox::new().shell(&format!("printf %s '{hashed}' | (sha256sum || shasum -a 256)")).stdout;
    assert_eq!(Digests::default().plan(plan).unwrap(), format!("jcs1-sha256:{}", &sum[..64]));
}

#[test]
fn the_set_and_cost_digests_are_the_documented_texts_hashed() {
    let hashed = |text: &str| {
        let sum = Sandbox::new().shell(&format!("printf %s '{text}' | (sha256sum || shasum -a 256)")).stdout;
        format!("jcs1-sha256:{}", &sum[..64])
    };
    let set = r#"{"kind":"change-set","subject":[{"member":"B","planDigest":null},{"member":"a","planDigest":"d"}]}"#;
    assert_eq!(Digests::default().set([("a", Some("d")), ("B", None)]), hashed(set));

    let cost = json!({"currency": "USD", "monthly_delta": 1.5, "monthly_total": 9, "past_monthly_total": 7.5, "unestimated": ["b", "a"], "approve_above": 1.0});
    let subject = r#"{"approve_above":1,"currency":"USD","monthly_delta":1.5,"unestimated":["a","b"]}"#;
    assert_eq!(
        Digests::default().cost(&serde_json::from_str(&cost.to_string()).unwrap()),
        Some(hashed(&format!(r#"{{"kind":"terragucci-wave-cost","subject":{subject}}}"#)))
    );
}

#[test]
fn real_plans_between_which_only_a_databases_clock_moved_keep_their_approval() {
    let pairs = [
        ["corpus/review/approval/approved.json", "corpus/review/approval/replanned.json"],
        ["corpus/modules/database-clock/plans/approved", "corpus/modules/database-clock/plans/rerun"],
    ];
    for pair in pairs {
        let [Some(old), Some(new)] = pair.map(shared) else { return };
        let sandbox = Sandbox::new();
        let [old, new] = [old, new].map(|path| {
            let copy = if path.is_dir() { "in" } else { "in/plan.json" };
            sandbox.shell(&format!("rm -rf in && mkdir -p $(dirname {copy}) && cp -R {path:?} {copy}")).exits(0);
            sandbox.report("in").exits(0);
            terragucci_model::Report::parse(&sandbox.read("out/report.json")).unwrap()
        });
        let comparison = terragucci_view::compare(&old, &new);
        assert!(comparison.same && comparison.waves[0].approval == ApprovalVerdict::Holds, "{pair:?}");
    }
}

#[test]
fn verify_recomputes_the_set_digests_and_checks_the_schema() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("fleet/before")).exits(0);
    sandbox.shell("terragucci verify out/report.json && terragucci verify out/report.html").exits(0);
    let tampered = |edit: fn(&mut Value)| {
        let mut report = sandbox.json();
        edit(&mut report);
        sandbox.write("tampered.json", report.to_string());
        sandbox.shell("terragucci verify tampered.json").exits(1).stdout
    };
    assert_has(
        &tampered(|report| report["roots"][1]["plan_digest"] = report["roots"][0]["plan_digest"].clone()),
        "FAILED     change_set",
    );
    assert_has(&tampered(|report| report["roots"][1]["exact_digest"] = json!("x")), "FAILED     waves[0].exact_digest");
    assert_has(&tampered(|report| report["roots"][0]["status"] = json!("fine")), "at /roots/0/status");
    assert_has(&tampered(|report| _ = report.as_object_mut().unwrap().remove("named")), "FAILED     schema");
    assert_has(&tampered(|report| report["named"] = json!([])), "FAILED     named");
    assert_has(&tampered(|report| report["totals"]["delete"] = json!(0)), "FAILED     totals");
}

#[test]
fn a_key_makes_every_digest_an_hmac_and_leaves_group_ids_alone() {
    let mut sandbox = Sandbox::new();
    sandbox.report(fixture("fleet/before")).exits(0);
    let plain = sandbox.json();
    sandbox.shell("cp -R out plain").exits(0);
    sandbox.variables.push(("TERRAGUCCI_DIGEST_KEY", "CANARY-key".into()));
    sandbox.assert_no_canary(&sandbox.report(fixture("fleet/before")).exits(0));
    assert!(!sandbox.read("out/report.json").contains("jcs1-sha256:"));
    assert_eq!(sandbox.json()["groups"], plain["groups"]);
    assert_has(
        &sandbox.shell("terragucci diff plain out --exit-code").exits(3).stdout,
        "hidden values were not compared",
    );
    sandbox.shell("terragucci verify out").exits(0);
    sandbox.shell("TERRAGUCCI_DIGEST_KEY=other terragucci verify out").exits(1);
    assert_has(
        &sandbox.shell("TERRAGUCCI_DIGEST_KEY= terragucci verify out").exits(1).stdout,
        "set TERRAGUCCI_DIGEST_KEY",
    );
}
