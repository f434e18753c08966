use serde_json::{Value, json};
use terragucci_core::render::comparison_text;
use terragucci_model::Report;
use terragucci_view::{Style, compare};

use crate::support::*;

fn text(old: &Run, new: &Run) -> String {
    let comparison = compare(&old.report, &new.report);
    assert_valid(&serde_json::from_str(&comparison.to_json()).unwrap());
    comparison_text(&comparison, Style::FILE)
}

#[test]
fn new_destroys_lead_and_alike_differences_are_said_once() {
    let fleet = |size: u8| {
        let root = |name: &str| (name.to_owned(), plan([create("x.a", json!({"name": format!("{name}-{size}")}))]));
        ["one", "two", "three"].map(root).to_vec()
    };
    let (old, new) = (
        [fleet(1), vec![("gone".into(), plan([]))]].concat(),
        [fleet(2), vec![("fresh".into(), plan([delete("db.main")]))]].concat(),
    );
    let text = text(&Run::of(old), &Run::of(new));
    assert!(text.starts_with("1 new thing to check; 3 roots changed, 1 root added and 1 root removed."), "{text}");
    assert_has(&text, "In one, three, two (");
    assert_eq!(text.matches(r#"name: "‹name›-2"  # was "‹name›-1""#).count(), 1, "{text}");
}

#[test]
fn a_changed_secret_alone_is_reported_as_hidden_and_voids_the_approval() {
    let run = |secret: &str| {
        Run::of([("a", plan([with(create("x.a", json!({"v": secret})), "after_sensitive", json!({"v": true}))]))])
    };
    let text = text(&run("first-secret"), &run("other-secret"));
    assert_has(&text, "Only a hidden value differs");
    assert_has(&text, "would no longer hold");
}

#[test]
fn an_untouched_resource_leaves_the_root_the_same_and_the_approval_standing() {
    let run = |tag: u8| {
        Run::of([("a", plan([delete("x.a"), change("x.b", &["no-op"], json!({"t": tag}), json!({"t": tag}))]))])
    };
    let text = text(&run(1), &run(2));
    assert_has(&text, "Nothing moved.");
    assert_has(&text, "would still hold");
}

#[test]
fn a_root_that_fails_now_has_moved() {
    let mut errored = plan([]);
    errored["errored"] = json!(true);
    let text = text(&Run::of([("a", plan([delete("x.a")]))]), &Run::of([("a", errored)]));
    assert!(
        text.starts_with("1 newly failed root;") && !text.contains("x.a"),
        "its destroy is unknown, not gone: {text}"
    );
}

#[test]
fn a_destroy_with_another_hidden_key_is_a_new_destroy() {
    let owner =
        with(create("x.s", json!({"v": ["first-secret", "other-secret"]})), "after_sensitive", json!({"v": true}));
    let run = |key: &str| Run::of([("a", plan([owner.clone(), delete(&format!("x.a[\"{key}\"]"))]))]);
    assert_has(&text(&run("first-secret"), &run("other-secret")), "1 new thing to check");
    assert_has(&text(&run("first-secret"), &run("first-secret")), "Nothing moved");
}

#[test]
fn a_report_without_our_fields_is_compared_on_what_both_hold() {
    let run =
        |size: u8| Run::of([("a", plan([update("x.a", json!({"v": {"size": 1}}), json!({"v": {"size": size}}))]))]);
    let mut foreign = run(2).json;
    foreign.as_object_mut().unwrap().remove("extensions");
    let foreign = Report::parse(&foreign.to_string()).unwrap();
    assert!(compare(&foreign, &run(2).report).same);
    assert_has(&comparison_text(&compare(&foreign, &run(3).report), Style::FILE), r#"{"size":3}  # was {"size":2}"#);
}

#[test]
fn a_deposed_object_and_a_deferred_action_are_compared_too() {
    let mut deposed = delete("x.a");
    deposed["deposed"] = json!("00000001");
    let mut later = plan([deposed]);
    later["deferred_action_invocations"] =
        json!([{"reason": "deferred_prereq", "action_invocation": {"address": "action.x.b"}}]);
    let new = Run::of([("a", later)]);
    assert_eq!(new.json["roots"][0]["invocations"][0]["deferred"], "deferred prereq");
    let text = text(&Run::of([("a", plan([]))]), &new);
    ["00000001", "action.x.b"].iter().for_each(|part| assert_has(&text, part));
}

#[test]
fn the_destroy_of_another_object_at_the_same_address_is_new() {
    let run = |name| Run::of([("a", plan([change("x.a", &["delete"], json!({"name": name}), Value::Null)]))]).report;
    let comparison = compare(&run("scratch"), &run("customers"));
    assert_eq!(comparison.new_destroys[0].object_name.as_deref(), Some("customers"));
    assert!(compare(&run("scratch"), &run("scratch")).same);
}

#[test]
fn a_replacement_with_another_value_is_neither_new_nor_gone() {
    let run = |image| {
        Run::of([("a", plan([change("x.a", &["delete", "create"], json!({"image": "a"}), json!({"image": image}))]))])
    };
    let text = text(&run("b"), &run("c"));
    assert_has(&text, "~ x.a  # in its replacement\n    ~     image: \"a\" → \"c\"  # was \"b\"");
    assert!(!text.contains("gone"), "{text}");
}
