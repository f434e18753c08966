//! Real plans against their right answers.

use serde_json::{Value, json};

use crate::support::*;

fn count(counts: &Value, action: &str) -> u64 {
    counts[action].as_u64().unwrap_or(0)
}

#[test]
fn every_plan_gives_its_expected_answer_and_no_secret() {
    for (path, expected) in expected("plans") {
        let sandbox = Sandbox::new();
        let ran = sandbox.report(fixture(&path)).exits(i32::from(expected["errored"] == true));
        sandbox.assert_no_canary(&ran);
        let report = sandbox.json();
        let root = &report["roots"][0];
        for action in ["create", "update", "replace", "delete", "read", "forget", "no-op"] {
            assert_eq!(
                count(&root["counts"], action),
                count(&expected["counts"], &action.replace('-', "_")),
                "{path} {action}"
            );
        }
        for (field, action) in [("destroyed", "delete"), ("replaced", "replace"), ("forgotten", "forget")] {
            assert_eq!(addresses(root, |change| change["action"] == action), sorted(texts(&expected[field])), "{path}");
            assert_eq!(
                list(&report["named"]).iter().filter(|named| named["action"] == action).count(),
                list(&expected[field]).len()
            );
        }
        assert_eq!(addresses(root, |change| change["importing"].is_string()), texts(&expected["imported"]), "{path}");
        assert_eq!(
            addresses(root, |change| change["previous_address"].is_string()),
            sorted(column(&expected["moved"], "to"))
        );
        assert_eq!(list(&root["invocations"]).len() as u64, count(&expected["counts"], "invoke"), "{path}");
        assert_eq!(column(&root["checks"], "address"), texts(&expected["failed_checks"]), "{path}");
        assert_eq!(column(&root["drift"], "address"), texts(&expected["drift_in_text"]), "{path}");
        assert_eq!(root["incomplete"] == true, expected["complete"] == false && expected["errored"] != true, "{path}");
        assert_eq!(root["binary"], json!({"name": expected["binary"], "version": expected["version"]}), "{path}");

        // Terraform 0.13 plans every output as a create; its own text, like the report, shows none.
        let outputs = &expected[if expected["version"] == "0.13.7" { "outputs_in_text" } else { "outputs" }];
        let outputs = outputs.as_object().unwrap().iter().filter(|(_, action)| *action != "no-op");
        let found = list(&root["outputs"]).iter().map(|output| (output["name"].as_str().unwrap(), &output["action"]));
        assert_eq!(
            found.collect::<Vec<_>>(),
            outputs.map(|(name, action)| (name.as_str(), action)).collect::<Vec<_>>(),
            "{path}"
        );
    }
}

#[test]
fn each_fleet_gives_exactly_its_groups() {
    for (fleet, expected) in expected("fleets") {
        let sandbox = Sandbox::new();
        sandbox.assert_no_canary(&sandbox.report(fixture(&fleet)).exits(0));
        let report = sandbox.json();
        let groups = list(&report["groups"]);
        let wanted = list(&expected["groups"]);
        assert_eq!(
            sorted(groups.iter().map(|group| texts(&group["units"]))),
            sorted(wanted.iter().map(|group| texts(&group["roots"])))
        );
        for action in ["create", "update", "replace", "delete", "forget"] {
            assert_eq!(report["totals"][action], expected["totals"][action]);
        }
    }
}

#[test]
fn the_fleets_note_leads_with_what_needs_a_person_and_keeps_values_readable() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("fleet/before")).exits(0);
    let note = sandbox.read("out/note.md");
    let in_order = [
        "**4 things to check** in 12 roots",
        "1. **Data is lost** in `envs/prod/search`: `aws_s3_bucket.legacy_index`",
        "`aws_dynamodb_table.orders` (`acme-staging-orders`) is replaced, forced by `hash_key",
        "`envs/prod/payments`: `module.service.aws_sqs_queue.jobs` gets `message_retention_seconds: 345600 → 604800`. 8 others",
        "+     policy.Statement[Queue].Action[]: \"sqs:ChangeMessageVisibility\"",
        "~ output.oncall_channel: \"#ops-staging\" → \"#platform-staging\"",
    ];
    in_order.iter().for_each(|part| assert_has(&note, part));
    assert!(in_order.map(|part| note.find(part)).is_sorted());
    assert_eq!(note.matches("→ \"1.5.0\"").count(), 1, "a change that 9 roots make to 4 resources is said once");
    assert_eq!(sandbox.read("out/gitlab-terraform.json"), "{\"create\":1,\"update\":55,\"delete\":2}\n");
    assert_has(&sandbox.read("out/roots/envs/dev/orders/plan.json"), "acme-dev-orders-jobs");
    assert_eq!(
        sandbox.read("out/roots/envs/dev/orders/plan.txt"),
        std::fs::read_to_string(fixture("fleet/before/envs/dev/orders/plan.txt")).unwrap()
    );
}

#[test]
fn a_drift_report_takes_the_drift_as_its_changes() {
    let sandbox = Sandbox::new();
    sandbox.shell("terragucci report $FIXTURES/cases/refresh-only-drift --stage tf-drift --out out").exits(0);
    let report = sandbox.json();
    assert_eq!(column(&report["roots"][0]["changes"], "action"), ["update", "delete"]);
    assert_eq!(report["waves"], json!([]));
    assert!(sandbox.read("out/issue.md").starts_with("<!-- terragucci:drift -->\n"));
    assert_has(&sandbox.read("out/note.md"), "was deleted outside Terraform");
}

#[test]
fn null_against_empty_is_no_drift_in_a_report_made_from_files() {
    let sandbox = Sandbox::new();
    for (tags, exit) in [(json!({}), 0), (json!({"a": "b"}), 3)] {
        let mut drifted = plan([]);
        drifted["resource_drift"] = json!([update("x.a", json!({"tags": null}), json!({"tags": tags}))]);
        sandbox.write("plan.json", drifted.to_string());
        sandbox.shell("terragucci report plan.json --stage tf-drift --fail-on change --out out").exits(exit);
        assert_eq!(sandbox.json()["totals"]["update"], i32::from(exit == 3));
    }
}
