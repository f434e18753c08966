//! The rules on the words of a setting. The cases are of a provider that the catalog has never seen.

use super::*;

/// One setting goes from `old` to a harmful value, and to a near one that is not.
fn setting(r#type: &str, path: &str, old: Value, new: [Value; 2]) -> [Value; 2] {
    let nested = |value: Value| path.rsplit('.').fold(value, |inner, name| json!([{ name: inner }]))[0].clone();
    new.map(|new| update(&format!("acme_{type}.a"), nested(old.clone()), nested(new)))
}

#[rustfmt::skip]
pub(super) fn cases() -> Vec<(&'static str, [Value; 2])> {
    let texts = |r#type, path, old: &str, new: [&str; 2]| setting(r#type, path, json!(old), new.map(Value::from));
    let numbers = |r#type, path, old: i64, new: [i64; 2]| setting(r#type, path, json!(old), new.map(Value::from));
    let flips = |r#type, path, from: bool| {
        let [harmful, _] = setting(r#type, path, json!(from), [json!(!from), json!(!from)]);
        let [back, _] = setting(r#type, path, json!(!from), [json!(from), json!(from)]);
        [harmful, back]
    };
    let loses = |r#type, path, all: [&str; 3]| setting(r#type, path, json!(all), [json!([all[1], all[2]]), json!([all[0], all[1]])]);
    vec![
        ("other-environment", texts("worker", "env.DB", "db.prod.internal", ["db.staging.internal", "db2.prod.internal"])),
        ("irreversible", flips("bucket", "retention_policy.is_locked", false)),
        ("data-dropped", setting("table", "column", json!([{"name": "a"}, {"name": "b"}]), [json!([{"name": "a"}]), json!([{"name": "a"}, {"name": "b"}, {"name": "c"}])])),
        ("data-expires", texts("topic", "retention", "P30D", ["PT1H", "P60D"])),
        ("data-expires", texts("bucket", "lifecycle_rule.prefix", "tmp/", ["", "tmp/old/"])),
        ("stops-running", flips("job", "paused", false)),
        ("stops-running", setting("job", "state", json!("ENABLED"), [json!("DISABLED"), json!("RUNNING")])),
        ("no-capacity", numbers("service", "spec.replicas", 12, [0, 8])),
        ("requests-refused", texts("firewall", "default_action", "allow", ["deny", "log"])),
        ("requests-refused", setting("firewall", "default_action", json!([{"allow": [{}]}]), [json!([{"block": [{}]}]), json!([{"allow": [{"header": "a"}]}])])),
        ("access-lost", loses("role", "members", ["serviceAccount:api", "group:eng", "user:ada"])),
        ("access-lost", setting("database", "allowed_ips", json!(["10.0.0.0/24", "10.0.1.0/24"]), [json!(["10.0.0.0/24"]), json!(["10.0.0.0/23"])])),
        ("access-narrower", setting("role", "members", json!(["group:eng", "user:ada"]), [json!(["group:eng"]), json!(["group:eng", "user:ada", "user:bo"])])),
        ("traffic-cut", loses("gateway", "hostnames", ["shop.example", "api.example", "preview.example"])),
        ("traffic-moved", [texts("dns_record", "content", "192.0.2.1", ["192.0.2.9"; 2])[0].clone(), numbers("dns_record", "ttl", 3600, [60; 2])[0].clone()]),
        ("health-check-changed", [numbers("pool", "health_check.port", 8080, [80; 2])[0].clone(), numbers("pool", "health_check.interval", 30, [10; 2])[0].clone()]),
        ("capacity-cut", texts("cluster", "node_type", "m5.4xlarge", ["m5.large", "m5.2xlarge"])),
        ("limit-cut", texts("gateway", "request_timeout", "2m", ["5s", "60s"])),
        ("limit-cut", texts("server", "config", "a = 1\nmax_connections = 500\n", ["a = 1\nmax_connections = 5\n", "a = 2\nmax_connections = 500\n"])),
        ("sharp-cut", numbers("server", "frobs", 3600, [60, 1800])),
        ("major-version", texts("database", "engine_version", "14.12", ["16.4", "14.13"])),
        ("schedule-changed", texts("job", "schedule", "0 3 * * *", ["0 3 1 * *", "0 4 * * *"])),
        ("alerts-off", texts("monitor", "message", "Down @pagerduty @chat", ["Down @chat", "Is down @pagerduty @chat"])),
        ("alerts-off", [create("acme_downtime.a", json!({"scope": "prod"})), destroy("acme_downtime.a", json!({"scope": "prod"}))]),
        ("reviews-off", numbers("branch_protection", "required_approvals", 2, [0, 3])),
        ("points-elsewhere", [texts("worker", "queue", "a", ["b"; 2])[0].clone(), texts("worker", "image", "a", ["b"; 2])[0].clone()]),
        ("mode-changed", texts("listener", "wire", "TEXT", ["BINARY", "text"])),
        ("match-changed", texts("role", "condition", "team == 'a'", ["team != ''", "team == 'a' || team == 'b'"])),
        ("too-tolerant", numbers("cluster", "max_unavailable", 1, [12, 2])),
        ("guard-off", texts("waf", "mode", "block", ["log", "deny"])),
        ("tls-off", texts("cdn", "viewer_policy", "TLS_1_2", ["TLS_1_0", "TLS_1_3"])),
        ("restarts", [texts("vm", "user_data", "a", ["b"; 2])[0].clone(), texts("vm", "description", "a", ["b"; 2])[0].clone()]),
        ("setting-lost", flips("thing", "frobnicate", true)),
    ]
}

#[test]
fn an_outage_is_only_medium_where_no_users_are_served_and_unknown_is_not_safe() {
    let scaled = |name: &str| {
        update(
            "aws_ecs_service.a",
            json!({"name": name, "desired_count": 12}),
            json!({"name": name, "desired_count": 0}),
        )
    };
    assert_eq!(raised(&one_root([scaled("checkout")])), ["no-capacity high"]);
    assert_eq!(raised(&one_root([scaled("checkout-dev")])), ["no-capacity medium"]);
    assert_has(
        &one_root([scaled("checkout")]).note(),
        "**Nothing is left to do the work**: `aws_ecs_service.a` gets `desired_count: 12 → 0`.",
    );

    let mut unknown = plan([with(scaled("checkout"), "after_unknown", json!({"desired_count": true}))]);
    let resource = json!({"address": "aws_ecs_service.a", "expressions": {"desired_count": {"references": ["a.b.c"]}}});
    unknown["configuration"] = json!({"root_module": {"resources": [resource]}});
    assert_has(&Run::of([("a", unknown)]).note(), "cannot tell");
}

#[test]
fn a_new_part_is_judged_only_on_an_object_that_is_already_there() {
    let rule = json!({"bucket": "invoices", "rule": [{"expiration": [{"days": 7}]}]});
    let expiry = || create("aws_s3_bucket_lifecycle_configuration.a", rule.clone());
    assert_eq!(raised(&one_root([expiry()])), ["data-expires high"]);
    assert_eq!(raised(&one_root([expiry(), create("aws_s3_bucket.a", json!({"bucket": "invoices"}))])), [""; 0]);
}

#[test]
fn narrower_access_names_who_loses_what_unless_another_change_gives_it() {
    let policy = |actions: Value| json!({"policy": document(json!([allow(actions, "arn:aws:kms:::key/a")]))});
    let narrowed =
        || update("aws_iam_policy.a", policy(json!(["kms:Decrypt", "kms:Encrypt"])), policy(json!("kms:Encrypt")));
    let run = one_root([narrowed()]);
    assert_eq!(raised(&run), ["access-lost high"]);
    assert_has(&run.note(), "it takes away `kms:Decrypt on arn:aws:kms:::key/a`");
    let moved = one_root([narrowed(), create("aws_iam_policy.b", policy(json!("kms:Decrypt")))]);
    assert_eq!(raised(&moved), ["access-narrower medium", "access-wider low"]);

    let denying = |who: &str| json!({"policy": document(json!([{"Effect": "Deny", "Principal": {"AWS": who}, "Action": "s3:*", "Resource": "*"}]))});
    let grown = one_root([update("aws_s3_bucket_policy.a", denying("arn:aws:iam::111111111111:role/a"), denying("*"))]);
    assert_eq!(raised(&grown), ["requests-refused high"]);
}

#[test]
fn the_headline_is_no_all_clear_and_counts_what_is_of_unknown_kind() {
    let run = one_root([update("acme_frob.a", json!({"a": 1}), json!({"a": 2})), create("aws_vpc.a", json!({}))]);
    assert_has(
        &run.note(),
        "**Changes to read, none flagged** in 1 root: 1 to create, 1 to update. Only partly judged: 1 change",
    );
    assert_eq!(run.json["unknown_types"], json!({"acme_frob": 1}));
}

#[test]
fn the_rest_of_an_object_or_of_its_root_can_explain_a_loss() {
    let set = |name: &str, addresses: Value| json!({"name": name, "addresses": addresses});
    let shrunk = |name| {
        update(
            "aws_wafv2_ip_set.a",
            set(name, json!(["192.0.2.0/24", "10.0.0.0/16"])),
            set(name, json!(["10.0.0.0/16"])),
        )
    };
    assert_eq!(
        ["partners", "blocked"].map(|name| raised(&one_root([shrunk(name)])).join("")),
        ["access-lost high", "setting-lost medium"]
    );

    let route = json!({"cidr_block": "0.0.0.0/0", "gateway_id": "igw-1"});
    let emptied =
        || update("aws_route_table.a", json!({"id": "rtb-1", "route": [route]}), json!({"id": "rtb-1", "route": []}));
    let own = create(
        "aws_route.a",
        json!({"route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0", "gateway_id": "igw-1"}),
    );
    assert_eq!(
        (raised(&one_root([emptied()])), raised(&one_root([emptied(), own]))),
        (vec!["traffic-cut high".into()], vec![])
    );
}

#[test]
fn a_value_is_judged_around_its_secret() {
    let url = |host: &str| json!({"env": {"URL": format!("postgres://app:CANARY-9f2c41d7@db.{host}.internal/a")}});
    let run = one_root([update("aws_lambda_function.a", url("prod"), url("staging"))]);
    assert!(raised(&run) == ["other-environment high"] && !run.everything().contains("CANARY"));
}
