//! Real plans against their right answers.

use serde_json::json;

use crate::support::*;

#[test]
fn other_projects_plans_give_their_expected_answers() {
    let Some(folder) = shared("corpus/public") else { return };
    for (path, expected) in read_json(folder.join("expected.json")).as_object().unwrap() {
        let run = Run::of_file(&folder.join(path));
        let root = &run.json["roots"][0];
        assert_eq!(root["counts"], expected["counts"], "{path}");
        assert_eq!(addresses(root, |change| change["action"] == "delete"), texts(&expected["destroyed"]), "{path}");
        assert_eq!(addresses(root, |change| change["action"] == "replace"), texts(&expected["replaced"]), "{path}");
        // That one is Terraform 0.12 calling outputs new that its prior state already holds.
        let outputs = if path == "terraform-json/has_changes/plan.json" {
            Vec::new()
        } else {
            texts(&expected["outputs_changed"])
        };
        assert_eq!(column(&root["outputs"], "name"), outputs, "{path}");
        assert_eq!(run.report.holes.len(), if path.contains("comprehensive-demo") { 20 } else { 0 }, "{path}");
        let (note, summary) = (run.note(), run.show(""));
        for address in texts(&expected["destroyed"]).iter().chain(&texts(&expected["replaced"])) {
            assert_has(&note, address);
            assert_has(&summary, address);
        }
        assert_has(&run.everything(), "<main id=\"static\">");
    }
}

#[test]
fn what_cannot_be_read_is_a_hole_and_never_no_changes() {
    let odd = plan([change("x.odd", &["upgrade"], json!({}), json!({})), json!(7), create("x.fine", json!({}))]);
    let only_odd = plan([change("x.odd", &[], json!({}), json!({}))]);
    let run = Run::of([("a", odd), ("b", only_odd), ("c", plan([]))]);
    assert_eq!(column(&run.json["holes"], "address"), ["x.odd", "(entry 2)", "x.odd"]);
    assert_eq!(run.json["roots"][0]["counts"], json!({"create": 1}));
    assert_eq!(column(&run.json["roots"], "fold"), ["open", "open", "folded"]);
    assert_eq!(run.groups().len(), 3);
}

#[test]
fn a_create_that_forgets_is_named_and_a_deferral_makes_a_root_partial() {
    let mut plan = plan(
        [["create", "forget"], ["forget", "create"]]
            .map(|actions| change(&format!("x.{}", actions[0]), &actions, json!({}), json!({}))),
    );
    plan["deferred_changes"] =
        json!([{"reason": "instance_count_unknown", "resource_change": create("x.later", json!({"a": 1}))}]);
    let run = Run::of([("a", plan)]);
    assert_eq!(run.json["totals"]["create"], 2);
    assert_eq!(column(&run.json["named"], "action"), ["forget", "forget"]);
    assert_has(&run.note(), "1 change deferred to a later plan");
}

#[test]
fn a_plan_with_an_unreadable_change_says_that_its_wave_will_wait() {
    let run = Run::of([("a", plan([change("x.odd", &["upgrade"], json!({}), json!({}))]))]);
    assert_eq!(run.json["waves"][0]["waits"], true);
    assert_has(&run.note(), r#""waits":true"#);
    assert_eq!(Run::of([("a", plan([create("x.fine", json!({}))]))]).json["waves"][0]["waits"], false);
}

#[test]
fn a_highlight_reaches_the_note_and_the_terminal() {
    let role = |name: &str| update(&format!("aws_iam_role.{name}"), json!({"path": "/"}), json!({"path": "/x/"}));
    let run = Run::of([("a", plan([role("task")])), ("b", plan([]))]);
    assert_has(&run.note(), "~ aws_iam_role.task  # IAM: changes who may do what");
    assert_has(&run.show(""), "~ aws_iam_role.task  # IAM: changes who may do what");
}
