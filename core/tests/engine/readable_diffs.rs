//! A line of a diff says what changed, and in which thing, without the plan beside it.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::*;

fn shown(before: Value, after: Value) -> String {
    Run::of([("a", plan([update("x.a", before, after)]))]).show("")
}

fn gzipped(text: &str) -> String {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    STANDARD.encode(encoder.finish().unwrap())
}

#[test]
fn an_element_is_known_by_its_name_role_or_ports() {
    let rule =
        |port: u16, ranges: &[&str]| json!({"from_port": port, "to_port": port, "protocol": "tcp", "ranges": ranges});
    let named = |name: &str, action: &str| json!({"name": name, "action": action, "log": true, "zone": "a"});
    let text = shown(
        json!({"ingress": [rule(22, &["a"]), rule(5432, &["a"])], "rule": [named("web", "allow"), named("ssh", "allow")], "grant": [{"role": "owner", "who": ["ann"]}]}),
        json!({"ingress": [rule(22, &["a"]), rule(5432, &["a", "b"])], "rule": [named("ssh", "deny"), named("web", "audit")], "grant": [{"role": "owner", "who": []}]}),
    );
    for line in [
        r#"+     ingress[tcp 5432].ranges[]: "b""#,
        r#"rule[ssh].action: "allow" → "deny""#,
        r#"rule[web].action: "allow" → "audit""#,
        r#"-     grant[owner].who[]: "ann""#,
    ] {
        assert_has(&text, line);
    }
}

#[test]
fn a_destroyed_object_has_its_real_name_unless_that_is_hidden() {
    let gone = |address, before| change(address, &["delete"], before, Value::Null);
    let hidden =
        with(gone("x.b", json!({"name": "CANARY-name", "id": "b-1"})), "before_sensitive", json!({"name": true}));
    let run = Run::of([("a", plan([gone("x_queue.a[3]", json!({"id": "q-1", "queue_name": "payments"})), hidden]))]);
    assert_eq!(column(&run.json["named"], "object_name"), ["b-1", "payments"]);
    assert_has(&run.note(), "`x_queue.a[3]` (`payments`) is destroyed");
    assert_has(&run.show("payments"), "1 change in 1 of 1 root");
    assert!(!run.everything().contains("CANARY"));
}

#[test]
fn yaml_is_diffed_by_key_and_loses_no_comment_tag_or_quote() {
    let yaml = |memory: &str, head: &str| json!({"v": format!("{head}\nweb:\n  memory: 1Gi\nworker:\n  limits:\n    memory: {memory}\n")});
    assert_has(&shown(yaml("1Gi", "a: 1"), yaml("2Gi", "a: 1")), r#"v.worker.limits.memory: "1Gi" → "2Gi""#);
    for (old, new) in
        [("#cloud-config", "# notes"), ("a: !Ref b", "a: !Sub b"), ("a: 'no'", "a: no"), ("a: '0755'", "a: 0755")]
    {
        let text = shown(yaml("1Gi", old), yaml("2Gi", new));
        assert!(text.contains(&format!("\"{new}\"")) && text.contains("2Gi"), "{text}");
    }
    let report =
        Run::of([("a", plan([update("x.a", yaml("1Gi", "a: [1, 2]"), yaml("'1Gi'", "a:\n- 1\n- 2"))]))]).report;
    assert_eq!(report.edits.unwrap()[0].quiet, Some(terragucci_model::schema::QuietReason::Formatting));
}

#[test]
fn xml_and_ini_say_where_a_line_is() {
    let xml = |value: u8| json!({"v": format!("<conf><p><name>retries</name><value>1</value></p><p><name>timeout</name><value>{value}</value></p></conf>")});
    assert_has(&shown(xml(1), xml(9)), "<value>9</value>\"  # after <conf> › <p> › <name>timeout</name>");
    let ini = |level: u8| json!({"v": format!("[web]\nhost = a\nlevel = 1\n[db]\nhost = a\nlevel = {level}\n")});
    assert_has(&shown(ini(1), ini(2)), "\"level = 2\"  # after [db]");
}

#[test]
fn base64_and_gzip_are_read_as_their_text_and_redacted() {
    let base64: fn(&str) -> String = |text| STANDARD.encode(text);
    for (encode, name) in [(base64, "base64"), (gzipped, "gzip")] {
        let script = |release: &str, password: &str| json!({"v": encode(&format!("#!/bin/sh\ninstall {release}\nexport DB_PASSWORD={password}\n"))});
        let run = Run::of([("a", plan([update("x.a", script("stable", "CANARY-one"), script("edge", "CANARY-two"))]))]);
        assert_has(
            &run.note(),
            &format!("v line 2: \"install stable\" → \"install edge\"  # decoded from {name}; after #!/bin/sh"),
        );
        assert_has(&run.note(), "DB_PASSWORD=(sensitive)");
        assert!(!run.everything().contains("CANARY"));
    }
    let marked = with(create("x.s", json!({"v": "CANARY-marked"})), "after_sensitive", json!({"v": true}));
    let copy = create("x.a", json!({"v": gzipped("run it with CANARY-marked now\n")}));
    let run = Run::of([("a", plan([marked, copy]))]);
    assert_has(&run.note(), "run it with (sensitive) now");
    assert!(!run.everything().contains("CANARY"));
}

#[test]
fn a_read_at_apply_shows_its_known_arguments() {
    let document = json!({"statement": [{"sid": "Deploy", "actions": ["iam:*"], "condition": []}]});
    let read =
        with(change("data.x_policy.p", &["read"], Value::Null, document), "after_unknown", json!({"json": true}));
    let run = Run::of([("a", plan([read]))]);
    assert_has(&run.note(), r#"statement[Deploy] {actions: ["iam:*"]}"#);
    assert_eq!(run.json["roots"][0]["changes"][0]["attributes"], json!([]), "as published, a read has none");
}

#[test]
fn what_says_nothing_is_folded_and_what_may_matter_is_not() {
    let before = json!({"a": "", "b": false, "rules": [1, 2], "zones": [1, 2], "id": "i", "name": "n", "policy": "{}", "zero": null, "off": false, "tags": {}, "ref": "Ab"});
    let after = json!({"a": null, "b": null, "rules": [2, 1], "zones": [2, 1], "zero": 0, "off": null, "tags": {"flag": ""}, "ref": "aB"});
    let unknown = json!({"id": true, "name": true, "policy": true});
    let replaced = with(change("x.a", &["delete", "create"], before, after), "after_unknown", unknown);
    let run = Run::of([("a", plan([with(replaced, "replace_paths", json!([["off"]]))]))]);
    let paths = |is_quiet: bool| {
        let edits = run.report.edits.iter().flatten().filter(|edit| edit.quiet.is_some() == is_quiet);
        sorted(edits.filter_map(|edit| edit.path.as_deref()))
    };
    assert_eq!(paths(true), ["a", "id", "zones"]);
    assert_eq!(paths(false), ["b", "name", "off", "policy", "ref", "rules", "tags.flag", "zero"]);
    assert_has(&run.note(), r#"ref: "Ab" → "aB"  # differs only in case"#);
}

#[test]
fn in_an_update_a_false_that_becomes_unset_and_an_empty_selector_are_not_quiet() {
    let before = json!({"public": false, "rule": [{"selector": null, "note": ""}]});
    let after = json!({"public": null, "rule": [{"selector": {}, "note": null}]});
    let report = Run::of([("a", plan([update("x.a", before, after)]))]).report;
    let loud = report.edits.iter().flatten().filter(|edit| edit.quiet.is_none());
    assert_eq!(sorted(loud.filter_map(|edit| edit.path.as_deref())), ["public", "rule[0].selector"]);
}

#[test]
fn a_new_output_that_holds_a_whole_object_is_counted_with_the_new_objects() {
    let object: serde_json::Map<_, _> = (0..60).map(|n| (format!("key{n}"), json!(n))).collect();
    let mut plan = plan([update("x.a", json!({"v": 1}), json!({"v": 2}))]);
    plan["output_changes"] = json!({"bucket": {"actions": ["create"], "before": null, "after": object}});
    let note = Run::of([("a", plan)]).note();
    let (open, folded) = note.split_once("<details>").unwrap();
    assert!(open.contains("v: 1 → 2") && open.contains("+ 1 output") && !open.contains("key59"), "{note}");
    assert_has(folded, "key59: 59");
}
