//! The default gate on labelled changes, and the harms that a plan shows only in several objects together.

use super::*;

#[test]
fn the_gate_holds_the_dangers_and_lets_harmless_changes_through() {
    let mut misjudged = Vec::new();
    for line in std::fs::read_to_string(fixture("judgement.jsonl")).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let is_held = Run::of([("root", case["plan"].clone())]).report.waves[0].waits.unwrap();
        misjudged.extend((is_held != (case["label"] == "danger")).then(|| case["name"].to_string()));
    }
    assert_eq!(misjudged, [""; 0]);
}

fn reported(name: &str) -> Run {
    Run::of_file(&fixture(&format!("consequences/{name}.json")))
}

#[test]
fn a_shifted_count_is_one_item_with_the_blocks_that_keep_its_objects() {
    let run = reported("count-shift");
    assert_eq!(raised(&run)[0], "index-shifted high");
    assert_has(&run.note(), "**1 thing to check**");
    assert_has(&run.note(), "[\"gateway\"]\n");
}

#[test]
fn an_inline_list_names_the_resource_whose_object_it_removes() {
    for (name, owner) in [
        ("inline-removes-rule", "aws_vpc_security_group_ingress_rule.from_app"),
        ("inline-removes-subnet", "azurerm_subnet.workers"),
    ] {
        let run = reported(name);
        assert_eq!(
            (&*raised(&run)[0], &run.json["findings"][0]["related"][0]["address"]),
            ("owned-elsewhere high", &json!(owner))
        );
    }
}

#[test]
fn an_attachment_can_undo_itself_only_if_the_new_one_comes_first() {
    assert_eq!(raised(&reported("replacement-undoes-itself"))[0], "undoes-itself high");
    let mut plan = read_json(fixture("consequences/replacement-undoes-itself.json"));
    plan["resource_changes"][0]["change"]["actions"] = json!(["delete", "create"]);
    assert!(!raised(&Run::of([("a", plan)])).contains(&"undoes-itself high".into()));
}

#[test]
fn a_google_policy_is_followed_into_its_deferred_document() {
    assert!(raised(&reported("deferred-google-policy")).contains(&"public-access high".into()));
}
