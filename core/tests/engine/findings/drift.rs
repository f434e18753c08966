//! What counts as drift.

use terragucci_core::schema::Stage;

use super::*;

/// The addresses that count as drifted, and those that are folded.
fn checked(drift: Value, state: &[(&str, Value)], config: &str) -> [Vec<String>; 2] {
    let resources = Vec::from_iter(
        state.iter().map(|(r#type, values)| json!({"mode": "managed", "type": r#type, "values": values})),
    );
    let mut plan = plan([]);
    plan["resource_drift"] = json!([drift]);
    plan["prior_state"] = json!({"values": {"root_module": {"child_modules": [{"resources": resources}]}}});
    let mut options = configured(config);
    options.run.stage = Stage::Drift;
    let run = Run::with([("root", plan)], options);
    let root = &run.json["roots"][0];
    assert_eq!(run.report.totals.values().sum::<u64>() as usize, list(&root["changes"]).len());
    ["changes", "drift"].map(|name| column(&root[name], "address"))
}

fn counts(drift: Value, state: &[(&str, Value)], config: &str) -> bool {
    let [counted, folded] = checked(drift, state, config);
    assert_eq!(counted.len() + folded.len(), 1);
    folded.is_empty()
}

#[test]
fn only_what_another_resource_of_the_state_made_is_explained() {
    let rule = |port: u16, networks: &[&str]| json!({"from_port": port, "to_port": port, "protocol": "tcp", "cidr_blocks": networks});
    let gains = |rules: Value| {
        update("aws_security_group.a", json!({"id": "sg-1", "ingress": []}), json!({"id": "sg-1", "ingress": rules}))
    };
    let made = |group: &str, network: &str| {
        (
            "aws_security_group_rule",
            json!({"type": "ingress", "security_group_id": group, "from_port": 443, "to_port": 443, "cidr_blocks": [network]}),
        )
    };
    let state = [made("sg-1", "10.0.0.0/8"), made("sg-1", "192.0.2.0/24"), made("sg-2", "0.0.0.0/0")];
    assert!(!counts(gains(json!([rule(443, &["10.0.0.0/8", "192.0.2.0/24"])])), &state, ""));
    assert!(counts(gains(json!([rule(443, &["10.0.0.0/8"]), rule(22, &["10.0.0.0/8"])])), &state, ""));
    assert!(counts(gains(json!([rule(443, &["10.0.0.0/8", "0.0.0.0/0"])])), &state, ""));

    let rules = |rules: Value| json!({"id": "sg-1", "ingress": rules});
    let kept = rule(443, &["10.0.0.0/8"]);
    assert!(counts(
        update("aws_security_group.a", rules(json!([kept, rule(22, &["10.0.0.0/8"])])), rules(json!([kept]))),
        &state,
        ""
    ));

    let address =
        update("aws_eip.a", json!({"id": "eip-1", "private_ip": ""}), json!({"id": "eip-1", "private_ip": "10.0.0.4"}));
    assert!(!counts(address.clone(), &[("aws_nat_gateway", json!({"allocation_id": "eip-1"}))], ""));
    assert!(counts(address, &[], ""));
}

#[test]
fn what_a_provider_computes_or_the_config_ignores_is_folded() {
    let moved = |name: &str| update("module.m.aws_db_instance.a[0]", json!({name: {"b": 1}}), json!({name: {"b": 2}}));
    let timed = |name: &str, [old, new]: [&str; 2]| {
        update(
            "x_thing.a",
            json!({name: format!("{old}-01-01T00:00:00Z")}),
            json!({name: format!("{new}-01-01T00:00:00Z")}),
        )
    };
    assert!(!counts(timed("latest_restorable_time", ["2025", "2026"]), &[], ""));
    assert!(counts(timed("expires_at", ["2030", "2026"]), &[], ""));
    for (pattern, is_ignored) in
        [("tags.b", true), ("aws_db_instance.*.tags", true), ("module.m", true), ("tags.c", false), ("ags", false)]
    {
        assert_eq!(!counts(moved("tags"), &[], &format!("drift: {{ignore: ['{pattern}']}}")), is_ignored, "{pattern}");
    }
    assert_eq!(configured("drift: '0 6 * * *'").config.unused_keys, ["drift"]);
}

#[test]
fn a_rule_for_the_other_direction_or_a_policy_with_its_roles_name_explains_nothing() {
    let open = json!({"from_port": 0, "to_port": 0, "protocol": "-1", "cidr_blocks": ["0.0.0.0/0"]});
    let mut egress = open.clone();
    (egress["type"], egress["security_group_id"]) = (json!("egress"), json!("sg-1"));
    let gains = |name: &str| {
        update("aws_security_group.a", json!({"id": "sg-1", name: []}), json!({"id": "sg-1", name: [open]}))
    };
    let state = [("aws_security_group_rule", egress)];
    assert!(counts(gains("ingress"), &state, "") && !counts(gains("egress"), &state, ""));

    let policy = |action: &str| document(json!([allow(action, "*")]));
    let role = |inline: Value| json!({"id": "app", "name": "app", "inline_policy": inline});
    let gains =
        |action| update("aws_iam_role.a", role(json!([])), role(json!([{"name": "app", "policy": policy(action)}])));
    let state = [("aws_iam_role_policy", json!({"name": "app", "role": "app", "policy": policy("s3:GetObject")}))];
    assert!(counts(gains("*"), &state, "") && !counts(gains("s3:GetObject"), &state, ""));
}
