use serde_json::{Value, json};

use crate::support::*;

fn named_bucket(path: &str) -> (&str, Value) {
    let (env, name) = path.split_once('/').unwrap();
    let after = json!({"bucket": format!("acme-{env}-{name}"), "table": name.replace('-', "_"), "by": "terraform", "logs": "prod-logs"});
    (path, plan([create("aws_s3_bucket.task", after)]))
}

#[test]
fn roots_group_whatever_ordinary_words_their_names_happen_to_be() {
    let paths = ["dev/orders", "prod/orders", "dev/task", "dev/terraform", "prod/prod", "qa/order-api", "dev/acme"];
    let run = Run::of(paths.map(named_bucket));
    assert_eq!(run.groups().len(), 1);
    assert_eq!(
        run.json["groups"][0]["varies"],
        json!([{"address": "aws_s3_bucket.task", "paths": ["bucket", "table"]}])
    );
    assert_has(&run.note(), r#"bucket: "acme-‹env›-‹name›""#);
}

#[test]
fn a_root_with_another_roots_name_in_it_is_an_outlier() {
    let mut roots = ["dev/a1", "dev/a2", "prod/a1", "prod/a2"].map(named_bucket).to_vec();
    roots.push(("dev/a3", named_bucket("prod/a3").1));
    assert_has(
        &Run::of(roots).note(),
        r#"`dev/a3`: `aws_s3_bucket.task` gets `bucket: "acme-prod-a3"`. 4 others get `"acme-‹env›-‹name›"`"#,
    );
}

#[test]
fn account_ids_and_addresses_are_never_normalized_away() {
    let root = |name: &'static str| (name, plan([create("x.a", json!({"v": format!("x-{name}")}))]));
    assert_eq!(Run::of(["111111111111", "222222222222", "10.0.0.1", "10.0.0.2"].map(root)).groups().len(), 4);
}

#[test]
fn rules_that_differ_beside_an_unknown_field_are_two_groups_and_both_are_shown() {
    let root = |(name, cidr): (&'static str, &str)| {
        let element = update(
            "aws_security_group.sg",
            json!({"ingress": []}),
            json!({"ingress": [{"cidr_blocks": [cidr], "security_groups": null}]}),
        );
        (name, plan([with(element, "after_unknown", json!({"ingress": [{"security_groups": true}]}))]))
    };
    let run = Run::of([("east", "10.0.0.0/8"), ("west", "0.0.0.0/0")].map(root));
    assert_eq!(run.groups().len(), 2);
    ["10.0.0.0/8", "0.0.0.0/0"].iter().for_each(|cidr| assert_has(&run.note(), cidr));
    assert_eq!(column(&run.json["roots"], "fold"), ["open", "open"]);
}

#[test]
fn roots_that_each_have_their_own_value_are_one_diff_with_the_rare_value_named() {
    let root = |n: u64| {
        let after = json!({"account": (100_000_000_000 + n).to_string(), "days": if n == 137 { 7 } else { 30 }, "tier": "gold"});
        (format!("team{n:03}"), plan([create("x.a", after)]))
    };
    let run = Run::of((0..200).map(root));
    let outlying = run.report.roots.iter().filter(|root| root.path == "team137").map(|root| &root.why);
    assert_eq!(outlying.flatten().count(), 1);
    let note = run.note();
    assert_has(&note, "`team137`: `x.a` gets `days: 7`. 199 others get `30`");
    assert_eq!(note.matches("gold").count(), 1);
}

#[test]
fn extends_is_claimed_only_when_it_is_true() {
    let queue = || update("q.q", json!({"delay": 0}), json!({"delay": 5}));
    let both = || vec![delete("x.w[0]"), delete("x.w[1]")];
    let roots =
        [("a", both()), ("b", both()), ("c", [both(), vec![queue()]].concat()), ("d", vec![delete("x.w[0]"), queue()])];
    let run = Run::of(roots.map(|(name, changes)| (name, plan(changes))));
    let groups = &run.json["groups"];
    assert_eq!(groups[0]["changes"], json!([{"line": "- x.w", "action": "delete", "count": 2}]));
    assert_eq!(
        (&groups[1]["extends"], column(&groups[1]["plus"], "line")),
        (&groups[0]["id"], vec!["~ q.q: delay".into()])
    );
    assert!(groups[2]["extends"].is_null());
    assert_has(&run.note(), "all 4 roots: `x.w[0]`, `x.w[1]` (only in `a`, `b`, `c`) are destroyed");
}

#[test]
fn one_root_groups_its_instances() {
    let subnet = |n: u8| create(&format!("aws_subnet.s[{n}]"), json!({"name": format!("net-{n}"), "public": n == 2}));
    let run = Run::of([("net", plan((0..4).map(subnet)))]);
    assert_eq!((&run.json["unit"], &run.json["units"]), (&json!("instance"), &json!(4)));
    assert_eq!(run.groups(), [vec!["aws_subnet.s[0]", "aws_subnet.s[1]", "aws_subnet.s[3]"], vec!["aws_subnet.s[2]"]]);
    assert_has(&run.note(), "`aws_subnet.s[2]` gets `public: true`. 3 others get `false`");
}

#[test]
fn hidden_values_group_as_hidden_and_ids_depend_on_no_secret() {
    let run = |secrets: [&str; 2]| {
        let root =
            |secret: &str| plan([with(create("x.a", json!({"v": secret})), "after_sensitive", json!({"v": true}))]);
        Run::of([("a", root(secrets[0])), ("b", root(secrets[1])), ("idle", plan([]))])
    };
    let (first, second) = (run(["secret-one", "secret-two"]), run(["other-secret", "other-secret"]));
    assert_eq!(first.json["groups"], second.json["groups"]);
    assert!(first.report.groups[0].uncompared && !first.report.groups[1].outlier);
    assert_has(&first.note(), "were not compared");
}
