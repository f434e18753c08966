use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

/// The action of each change, in a stream's own words.
fn actions(changes: &Value) -> BTreeMap<String, Value> {
    let word = |change: &Value| match change["action"].as_str().unwrap() {
        "forget" => json!("remove"),
        "no-op" => json!(if change["importing"].is_string() { "import" } else { "move" }),
        other => json!(other),
    };
    list(changes).iter().map(|change| (change["address"].as_str().unwrap().into(), word(change))).collect()
}

fn without(map: &Value, unwanted: &str) -> BTreeMap<String, Value> {
    map.as_object().unwrap().clone().into_iter().filter(|(_, action)| action != unwanted).collect()
}

#[test]
fn every_stream_gives_its_expected_answer_and_no_secret() {
    for (path, expected) in expected("streams") {
        let sandbox = Sandbox::new();
        sandbox.assert_no_canary(&sandbox.report(fixture(&path)).exits(expected["exit_code"].as_i64().unwrap() as i32));
        let report = sandbox.json();
        let root = &report["roots"][0];
        assert_eq!(report["run"]["stage"], if path.contains("/apply-") { "tf-apply" } else { "tf-plan" }, "{path}");
        assert_eq!(
            (&root["no_values"], &root["plan_digest"], &report["holes"]),
            (&json!("stream"), &Value::Null, &json!([])),
            "{path}"
        );
        assert_eq!(actions(&root["changes"]), without(&expected["planned"], "open"), "{path}");
        assert_eq!(actions(&root["drift"]), without(&expected["drift"], ""), "{path}");
        let outputs = list(&root["outputs"])
            .iter()
            .map(|output| (output["name"].as_str().unwrap().into(), output["action"].clone()));
        assert_eq!(outputs.collect::<BTreeMap<_, _>>(), without(&expected["planned_outputs"], "noop"), "{path}");
        let errors = list(&root["diagnostics"]).iter().filter(|said| said["severity"] == "error").cloned().collect();
        assert_eq!(column(&errors, "summary"), texts(&expected["errors"]), "{path}");
        assert_eq!(!list(&root["timings"]["lock_waits"]).is_empty(), expected["waited_for_lock"] == true, "{path}");

        let timed = list(&root["timings"]["resources"]);
        for applied in list(&expected["applied"]) {
            let is_it = |item: &&Value| item["address"] == applied["address"] && item["action"] == applied["action"];
            let ms = timed.iter().find(is_it).unwrap_or_else(|| panic!("{path}: {applied}"))["ms"].as_f64().unwrap();
            assert!((ms / 1000.0 - applied["seconds"].as_f64().unwrap()).abs() < 0.001, "{path}: {applied}");
            let was_done =
                column(&root["applied_changes"], "address").iter().any(|address| applied["address"] == *address);
            assert_eq!(was_done, applied["ok"] == true && applied["action"] != "read", "{path}: {applied}");
        }
    }
}

#[test]
fn a_stream_beside_a_plan_adds_to_that_root() {
    let sandbox = Sandbox::new();
    sandbox.copy("wrapped/plain.json", "plans/app/plan.json");
    sandbox.copy("wrapped/wrong/ui-stream.json", "plans/app/plan.jsonl");
    sandbox.report("plans").exits(0);
    let report = sandbox.json();
    let [root] = list(&report["roots"]) else { panic!("one root") };
    assert!(
        root["plan_digest"].is_string()
            && root["no_values"].is_null()
            && !list(&root["timings"]["resources"]).is_empty()
    );
    assert_eq!(report["holes"], json!([]));
}

#[test]
fn a_failed_plans_empty_json_does_not_hide_the_error_in_its_stream() {
    let sandbox = Sandbox::new();
    sandbox.copy("streams/tofu/plan-failed.jsonl", "plans/app/plan.jsonl");
    sandbox.write("plans/app/plan.json", "");
    assert_has(&sandbox.report("plans").exits(1).stdout, "Invalid function argument");
}
