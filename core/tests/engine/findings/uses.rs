//! Findings in the note, in searches and comparisons, at the gate, and as the config changes them.

use terragucci_core::{compare, render};

use super::*;

fn opens(port: u16) -> Value {
    let rule =
        json!({"type": "ingress", "protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": ["0.0.0.0/0"]});
    create("aws_security_group_rule.db", rule)
}

#[test]
fn one_finding_in_many_roots_is_one_line_and_another_value_is_another() {
    let run = Run::of((0..300).map(|n| (format!("team{n}"), plan([opens(if n == 7 { 22 } else { 5432 })]))));
    let note = run.note();
    assert_has(&note, "**2 things to check");
    assert_has(
        &note,
        "all but `team7` (299 roots): `aws_security_group_rule.db` is created; it allows `tcp 5432 from 0.0.0.0/0`",
    );
    assert_has(
        &note,
        "`team7`: `aws_security_group_rule.db` is created; it allows `tcp 22 from 0.0.0.0/0`. For `from_port`, 299",
    );
    assert_eq!(run.report.roots[0].why.last().unwrap(), "1 high finding");
    assert_eq!((run.report.findings().len(), run.report.waves[0].waits), (300, Some(true)));
}

#[test]
fn findings_are_searched_and_compared() {
    let run = Run::of([("a", plan([opens(22)])), ("b", plan([opens(443)]))]);
    for (query, shown, left_out) in
        [("is:high", "tcp 22", "443"), ("rule:open-w*", "tcp 443", "22"), ("access:wider -is:high", "tcp 443", "22")]
    {
        let found = run.show(query);
        assert!(found.contains(shown) && !found.contains(left_out), "{query}: {found}");
    }
    let later = Run::of([("a", plan([opens(23)])), ("b", plan([opens(443)]))]);
    let comparison = compare(&run.report, &later.report);
    assert_eq!(
        [&comparison.gone_findings[0].items[0], &comparison.new_findings[0].items[0]],
        ["tcp 22 from 0.0.0.0/0", "tcp 23 from 0.0.0.0/0"]
    );
    assert_valid(&serde_json::to_value(&comparison).unwrap());
    assert_has(&render::comparison_text(&comparison, render::Style::FILE), "1 new thing to check");
    let unjudged = terragucci_core::Report { findings: None, ..run.report.clone() };
    assert_eq!(compare(&unjudged, &later.report).new_findings, []);
}

#[test]
fn the_config_changes_severities_and_adds_rules() {
    let config = r#"
findings:
  severity:
    open-ingress: {"dev/**": low, "test": off}
  rules:
    - {name: dns, query: "root:prod/** attr:ttl", message: "Ask @dns <b>first</b>", severity: medium}
"#;
    let changes = || plan([opens(22), update("aws_route53_record.a", json!({"ttl": 60}), json!({"ttl": 5}))]);
    let run = Run::with(["dev/app", "prod/app", "test"].map(|root| (root, changes())), configured(config));
    assert_eq!(raised(&run), ["open-ingress high", "dns medium", "open-ingress low"]);
    assert_has(
        &run.note(),
        "2. `Ask @dns <b>first</b>` in `prod/app`: `aws_route53_record.a` gets `ttl: 60 → 5`. (`dns`)",
    );
    assert_eq!(Run::with([("dev/app", changes())], configured(config)).report.waves[0].waits, Some(false));

    for (findings, cause) in [
        ("{severity: {open-ingres: low}}", "did you mean `open-ingress`"),
        ("{severity: {open-ingress: lowest}}", "high, medium, low, off"),
        ("{rules: [{name: a, query: 'action:x', message: m}]}", "`action:x` is not a term"),
        ("{rules: [{name: data-loss, query: x, message: m}]}", "no built-in rule has"),
    ] {
        let error = Config::parse(format!("findings: {findings}").into()).unwrap_err();
        assert_has(&format!("{} {}", error.message(), error.hint().unwrap_or_default()), cause);
    }
}

#[test]
fn a_finding_shows_no_secret() {
    let statement = json!({"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::CANARY-bucket/*"});
    let run = one_root([
        with(
            create("aws_iam_policy.marked", json!({"policy": document(json!([statement]))})),
            "after_sensitive",
            json!({"policy": true}),
        ),
        with(
            create("aws_ssm_parameter.a", json!({"value": "CANARY-bucket"})),
            "after_sensitive",
            json!({"value": true}),
        ),
        create("aws_iam_policy.copy", json!({"policy": document(json!([statement]))})),
    ]);
    assert!(!run.everything().contains("CANARY"));
    assert_eq!(run.json["roots"][0]["changes"][1]["access"], "unknown");
}

#[test]
fn a_finding_lists_eight_grants_and_counts_the_rest() {
    let rule = |n: u16| json!({"protocol": "tcp", "from_port": 5000 + 2 * n, "to_port": 5000 + 2 * n, "cidr_blocks": ["0.0.0.0/0"]});
    let run = one_root([create("aws_security_group.db", json!({"ingress": Vec::from_iter((0..11).map(rule))}))]);
    let [finding] = run.report.findings() else { panic!("one finding") };
    assert_eq!((finding.grants.len(), finding.unlisted), (8, 3));
    assert_eq!(finding.grants[0].ports.as_deref(), Some("5000"));
    assert_has(&run.note(), "and 3 more");
}
