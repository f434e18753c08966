use serde_json::{Value, json};

use crate::support::*;

/// The lines that the summary has for one attribute `v`.
fn lines(before: Value, after: Value) -> Vec<String> {
    let run = Run::of([("a", plan([update("x.a", json!({"v": before}), json!({"v": after}))]))]);
    let text = run.show("");
    text.lines()
        .skip_while(|line| !line.contains("~ x.a"))
        .skip(1)
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn one_insertion_is_one_line_in_a_list_of_any_length() {
    assert_eq!(lines(json!(["a", "c"]), json!(["a", "b", "c"])), [r#"+ v[]: "b""#]);
    let long: Vec<_> = (0..20_000).collect();
    let edited = [&[-1], &long[..19_000], &long[19_001..]].concat();
    assert_eq!(lines(json!(long), json!(edited)), ["+ v[]: -1", "- v[]: 19000"]);
}

#[test]
fn one_field_of_one_rule_is_one_line_even_when_the_set_sorts_it_elsewhere() {
    let rule = |port: u16, cidr: &str| json!({"port": port, "protocol": "tcp", "cidr": cidr});
    let before = json!([rule(22, "10.0.0.0/8"), rule(80, "10.1.0.0/16"), rule(443, "10.2.0.0/16")]);
    let after = json!([rule(443, "0.0.0.0/0"), rule(22, "10.0.0.0/8"), rule(80, "10.1.0.0/16")]);
    assert_eq!(lines(before, after), [r#"~ v[tcp 443].cidr: "10.2.0.0/16" → "0.0.0.0/0""#]);
}

#[test]
fn strings_are_diffed_as_json_or_by_line() {
    assert_eq!(lines(json!(r#"{"a":1,"b.c":[2]}"#), json!(r#"{"b.c":[2,3],"a":1}"#)), [r#"+ v["b.c"][]: 3"#]);
    assert_eq!(
        lines(json!("a\nb\nc\n"), json!("a\nB\nc\nd\n")),
        [r#"~ v line 2: "b" → "B" # differs only in case; after a"#, r#"+ v line 4: "d" # after c"#]
    );
}

#[test]
fn a_change_of_order_space_or_line_ends_alone_says_so_and_removes_nothing() {
    let cases = [
        (json!([1, 2]), json!([2, 1]), "another order"),
        (json!([1, 2, 3]), json!([3, 1, 2, 4]), "moved"),
        (json!("a b"), json!("a  b"), "white space only"),
        (json!("a\nb\n"), json!("a\r\nb\r\n"), "line ends only"),
        (json!(r#"{"a":1,"b":2}"#), json!(r#"{"b": 2, "a": 1}"#), "the same document, written differently"),
    ];
    for (before, after, remark) in cases {
        let lines = lines(before, after);
        assert_has(&lines.join("\n"), remark);
        assert!(!lines.iter().any(|line| line.starts_with('-')), "{lines:?}");
    }
}

#[test]
fn a_list_too_shuffled_to_align_says_so() {
    let (before, after): (Vec<_>, Vec<_>) = (0..5_000).map(|n| (n, 5_000 - n)).unzip();
    assert_has(&lines(json!(before), json!(after))[0], "too large to align");
}

#[test]
fn numbers_stay_as_they_are_written() {
    let text = Run::of_file(&fixture("cases/numbers/plan.json")).everything();
    assert_has(&text, "input: 9223372036854775808 → 9223372036854775809");
    assert_has(&text, "\"after\": 9223372036854775809");
}

#[test]
fn the_known_parts_of_a_partly_unknown_or_hidden_value_are_shown() {
    let element = update("x.a", json!({"v": {"a": 1, "s": "old-secret"}}), json!({"v": {"a": 2, "s": "new-secret"}}));
    let element =
        with(with(element, "after_unknown", json!({"v": {"u": true}})), "after_sensitive", json!({"v": {"s": true}}));
    let attribute = &Run::of([("a", plan([element]))]).json["roots"][0]["changes"][0]["attributes"][0];
    let leaves = json!([
        {"path": "v.a", "op": "change", "before": 1, "after": 2},
        {"path": "v.s", "op": "change", "sensitive": true},
        {"path": "v.u", "op": "add", "unknown": true},
    ]);
    assert_eq!(*attribute, json!({"path": "v", "unknown": true, "sensitive": true, "leaves": leaves}));
}

#[test]
fn tags_fold_and_risky_types_are_highlighted() {
    let tagged = |tags: Value| json!({"tags": tags, "tags_all": tags});
    let changes = [
        update("aws_iam_role.a", tagged(json!({"v": "1"})), tagged(json!({"v": "2"}))),
        update("google_project_iam_member.b", json!({"role": "viewer"}), json!({"role": "owner"})),
    ];
    let run = Run::of([("a", plan(changes))]);
    assert_eq!(column(&run.json["roots"][0]["changes"], "fold"), ["folded", "open"]);
    assert_eq!(column(&run.json["roots"][0]["highlights"], "why"), ["IAM: changes who may do what"]);
    assert!(!run.note().contains("tags_all"));
}

#[test]
fn a_long_value_is_not_cut_before_its_last_change() {
    let cidrs: Vec<_> = (0..40).map(|n| format!("10.0.{n}.0/24")).chain(["0.0.0.0/0".into()]).collect();
    assert_has(&lines(Value::Null, json!(cidrs)).concat(), "0.0.0.0/0");
    let text = |first: &str, last: &str| json!(format!("{0}{first}{0}{last}{0}", "filler ".repeat(30)));
    ["FIRST", "LAST"].iter().for_each(|edit| assert_has(&lines(text("a", "b"), text("FIRST", "LAST"))[0], edit));
}

#[test]
fn an_output_that_becomes_null_says_so() {
    let mut nulled = plan([]);
    nulled["output_changes"] = json!({"a": {"actions": ["update"], "before": "x", "after": null}});
    assert_has(&Run::of([("a", nulled)]).note(), "~ output.a: \"x\" → null");
}

#[test]
fn an_element_that_moves_while_it_changes_says_both() {
    let rule = |name: &str, action: &str, id: u8| json!({"action": action, "id": id, "name": name});
    let before = json!([rule("hooks", "skip", 1), rule("bots", "block", 2), rule("login", "challenge", 3)]);
    let after = json!([rule("bots", "block", 4), rule("login", "challenge", 5), rule("hooks", "skip", 6)]);
    let lines = lines(before, after);
    assert_eq!(lines[0], "~ v: another order; moved hooks to place 3");
    assert_eq!(lines.len(), 4, "{lines:?}");
}
