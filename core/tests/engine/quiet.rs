//! A value is folded only on proof that it means nothing, and what the plan says beside its changes is said.

use serde_json::{Value, json};

use crate::support::*;

/// A plan of one update, whose code has these expressions.
fn configured(before: Value, after: Value, unknown: Value, expressions: Value) -> Run {
    let mut plan = plan([
        with(update("x_thing.a", before, after), "after_unknown", unknown),
        update("x.other", json!({"v": 1}), json!({"v": 2})),
    ]);
    let resource =
        json!({"address": "x_thing.a", "mode": "managed", "type": "x_thing", "name": "a", "expressions": expressions});
    plan["configuration"] = json!({"root_module": {"resources": [resource]}});
    Run::of([("root", plan)])
}

#[test]
fn an_unknown_value_is_quiet_only_if_the_code_does_not_set_it() {
    let run = configured(
        json!({"revision_tag": "a", "id_of_policy": "b"}),
        json!({}),
        json!({"revision_tag": true, "id_of_policy": true}),
        json!({"id_of_policy": {"references": ["x_policy.new.id", "x_policy.new"]}}),
    );
    let open = open_part(&run.note());
    assert!(open.contains(r#"id_of_policy: "b" → (known after apply)"#) && !open.contains("revision_tag"), "{open}");
    assert_has(&run.note(), "revision_tag");
}

#[test]
fn many_alike_values_without_proof_are_one_open_line_with_their_count() {
    let rules = |is_old: bool| {
        Vec::from_iter((0..150).map(|n| {
            if is_old {
                json!({"name": format!("r{n}"), "ref": format!("f{n}"), "version": "1"})
            } else {
                json!({"name": format!("r{n}")})
            }
        }))
    };
    let changed = update("x_ruleset.a", json!({"rules": rules(true)}), json!({"rules": rules(false)}));
    let unknown = json!({"rules": vec![json!({"ref": true, "version": true}); 150]});
    let open = open_part(&Run::of([("root", plan([with(changed, "after_unknown", unknown)]))]).note());
    assert_has(&open, "rules[*].ref (150×), .version (150×): → (known after apply)");
    assert!(open.lines().count() < 16, "{open}");
}

#[test]
fn order_is_quiet_only_where_the_catalog_or_the_elements_say_that_it_means_nothing() {
    let is_open = |name: &str, elements: [Value; 2]| {
        let [a, b] = elements;
        let run = configured(json!({name: [a, b]}), json!({name: [b, a]}), json!({}), json!({}));
        open_part(&run.note()).contains("another order")
    };
    assert!(is_open("rules", [json!({"name": "allow"}), json!({"name": "deny"})]));
    assert!(!is_open("rules", [json!({"name": "allow", "priority": 1}), json!({"name": "deny", "priority": 2})]));
    assert!(is_open("rules", [json!({"name": "allow", "priority": 1}), json!({"name": "deny", "priority": 1})]));
    assert!(!is_open("subnet_ids", [json!("a"), json!("b")]));
}

#[test]
fn null_and_an_empty_list_mean_something_in_another_systems_document() {
    let values = |text: &str| json!({"values": [format!("replicas: 2\n{text}")]});
    for added in ["tolerations: []\n", "resources: null\n"] {
        let run = configured(values(""), values(added), json!({}), json!({}));
        assert_has(&open_part(&run.note()), &format!("values[0].{}", added.trim_end()));
    }
}

#[test]
fn outputs_that_only_become_unknown_share_a_line() {
    let mut plan = plan([]);
    let output =
        |n| (format!("o{n}"), json!({"actions": ["update"], "before": n, "after": null, "after_unknown": true}));
    plan["output_changes"] = Value::from_iter((0..5).map(output));
    let note = Run::of([("root", plan)]).note();
    assert_has(&note, "### Edits (5)\n\n```diff\n~ outputs o0, o1, o2, o3, o4: → (known after apply)\n```");
}

#[test]
fn a_change_that_undoes_an_outside_edit_or_creates_what_has_vanished_says_so() {
    let tasks = |count: u8| json!({"id": "web", "size": count});
    let mut plan = plan([update("x_service.web", tasks(4), tasks(3)), create("x_base.main", json!({"name": "main"}))]);
    plan["resource_drift"] = json!([
        update("x_service.web", tasks(3), tasks(4)),
        change("x_base.main", &["delete"], json!({"name": "main"}), Value::Null)
    ]);
    let note = Run::of([("root", plan)]).note();
    assert_has(&note, "`x_service.web` gets `size: 4 → 3`. This overwrites what was done to `size` outside Terraform.");
    assert_has(&note, "**Created again**: `x_base.main` is created. The old one was deleted outside Terraform");
    assert!(!note.contains("Changed outside Terraform"), "{note}");
}

#[test]
fn a_warning_of_the_binary_is_said_once_for_all_roots() {
    let warning = json!({"@level": "info", "@message": "", "@module": "tofu.ui", "type": "diagnostic", "diagnostic": {"severity": "warning", "summary": "Value for undeclared variable", "detail": "No variable is named \"sise\". To silence this, declare it."}});
    let summary = json!({"@level": "info", "@message": "", "@module": "tofu.ui", "type": "change_summary", "changes": {"add": 0, "change": 0, "remove": 0, "operation": "plan"}});
    let log = format!(
        "{}\n{warning}\n{summary}\n",
        json!({"@level": "info", "@message": "", "@module": "tofu.ui", "type": "version", "ui": "1.2", "tofu": "1.11.5"})
    );
    let files = ["a", "b"].map(|root| (format!("{root}/plan.jsonl"), log.clone().into_bytes()));
    let note = Run::of_files(files, terragucci_core::Options::default()).unwrap().note();
    assert_has(&note, "### Warnings (1)\n\n- `a`, `b`: Value for undeclared variable: `No variable is named \"sise\"`");
}
