use serde_json::{Value, json};
use terragucci_core::digest::{Digests, canonical};
use terragucci_core::{Config, Options};

use crate::support::*;

#[test]
fn upstreams_vectors_pass() {
    let Some(path) = shared("conformance/digest-vectors.json") else { return };
    let (digests, mut checked) = (Digests::default(), 0);
    for vector in list(&read_json(path)["vectors"]) {
        let input = vector["input_json"].as_str().map_or_else(|| vector["input"].to_string(), String::from);
        let taken = match vector["kind"].as_str().unwrap() {
            "canonical" => canonical(&input).unwrap(),
            "plan" => digests.plan(&input).unwrap(),
            "set" => {
                digests.set(list(&vector["input"]).iter().map(|pair| (pair[0].as_str().unwrap(), pair[1].as_str())))
            }
            "cost" => digests.cost(&serde_json::from_str(&input).unwrap()).unwrap(),
            _ => continue,
        };
        assert_eq!(taken, vector["expected"], "{}", vector["name"]);
        checked += 1;
    }
    assert!(checked >= 28, "{checked}");
}

/// Whether the plan digest, and the exact digest, tell two plans apart.
fn tell_apart(a: Value, b: Value) -> (bool, bool) {
    let run = Run::of([("a", a), ("b", b)]);
    let [a, b] = &run.report.roots[..] else { unreachable!() };
    (a.plan_digest != b.plan_digest, a.exact_digest != b.exact_digest)
}

#[test]
fn the_exact_digest_sees_what_the_plan_digest_misses_and_nothing_untouched() {
    let big = |digits: &str| plan([create("x.a", serde_json::from_str(&format!(r#"{{"n":{digits}}}"#)).unwrap())]);
    assert_eq!(tell_apart(big("9007199254740992"), big("9007199254740993")), (false, true));

    let idle = |tag: u8| change("x.b", &["no-op"], json!({"tag": tag}), json!({"tag": tag}));
    let mut moved = idle(1);
    moved["previous_address"] = json!("x.old");
    assert_eq!(tell_apart(plan([idle(1)]), plan([moved])), (false, true));
    let mut invoking = plan([idle(1)]);
    invoking["action_invocations"] = json!([{"address": "action.x.run"}]);
    assert_eq!(tell_apart(plan([idle(1)]), invoking), (false, true));
    assert_eq!(tell_apart(plan([idle(1)]), plan([idle(2)])), (true, false));

    let provisioned = |command: &str| {
        let mut plan = plan([create("module.m[0].x.a", json!({}))]);
        let provisioners = json!([{"type": "local-exec", "expressions": {"command": {"constant_value": command}}}]);
        let module = json!({"resources": [{"address": "x.a", "provisioners": provisioners}]});
        plan["configuration"] = json!({"root_module": {"module_calls": {"m": {"module": module}}}});
        plan
    };
    assert_eq!(tell_apart(provisioned("true"), provisioned("rm -r /")), (false, true));
}

#[test]
fn the_exact_digest_binds_an_objects_identity_and_its_changes_and_not_its_clock() {
    let database = |id: &str, clock: u8, size: u8| json!({"id": id, "status": [{"clock": clock, "size": size}]});
    let resized = |id, clock, size| plan([update("x.db", database(id, clock, 1), database(id, clock, size))]);
    let destroyed = |id, clock| plan([change("x.db", &["delete"], database(id, clock, 1), Value::Null)]);
    let replaced = |clock: u8| {
        let replace = change("x.db", &["delete", "create"], json!({"id": "a", "clock": clock}), json!({"size": 2}));
        plan([with(replace, "after_unknown", json!({"id": true, "clock": true}))])
    };
    let nameless = |key: &str| plan([change("x.row", &["delete"], json!({"key": key}), Value::Null)]);
    let snapshot = |skips: bool| {
        plan([change("x.db", &["delete"], json!({"id": "a", "skip_final_snapshot": skips}), Value::Null)])
    };
    let cases = [
        (resized("a", 1, 2), resized("a", 2, 2), false),
        (destroyed("a", 1), destroyed("a", 2), false),
        (replaced(1), replaced(2), false),
        (resized("a", 1, 2), resized("a", 1, 3), true),
        (resized("a", 1, 2), resized("b", 1, 2), true),
        (destroyed("a", 1), destroyed("b", 1), true),
        (nameless("a"), nameless("b"), true),
        (snapshot(false), snapshot(true), true),
    ];
    for (position, (a, b, differs)) in cases.into_iter().enumerate() {
        assert_eq!(tell_apart(a, b), (true, differs), "case {position}");
    }
}

fn with_secret(value: &str) -> Value {
    plan([with(create("x.a", json!({"v": value})), "after_sensitive", json!({"v": true}))])
}

#[test]
fn only_the_memory_hard_digest_depends_on_a_hidden_value() {
    let unmarked = |value: &str| plan([create("x.a", json!({"script": format!("mysql -p{value} db")}))]);
    let unmarked_binary = |value: &str| {
        let mut plan = plan([create("x.a", json!({"v": value}))]);
        plan["terraform_version"] = json!("0.15.0");
        plan
    };
    let kinds: [&dyn Fn(&str) -> Value; 3] = [&with_secret, &unmarked, &unmarked_binary];
    for kind in kinds {
        let [first, other] = ["Winter-000001", "Winter-000002"].map(|secret| Run::of([("a", kind(secret))]));
        let [hidden, other_hidden] = [&first, &other].map(|run| run.report.waves[0].hidden_digest.clone().unwrap());
        assert!(hidden.starts_with("argon2id:") && hidden != other_hidden);
        assert_eq!(first.everything().replace(&hidden, &other_hidden), other.everything());
    }
}

#[test]
fn a_plan_digest_is_upstreams_of_the_stored_plan_or_on_request_of_the_real_one() {
    let upstreams = |plan: &str| Digests::default().plan(plan).ok();
    let (secret, plain) = (with_secret("first-secret"), plan([create("x.a", json!({"v": 1}))]));
    let run = Run::of([("a", secret.clone()), ("b", plain.clone())]);
    let [a, b] = &run.report.roots[..] else { unreachable!() };
    assert_eq!((&a.plan_digest, a.redacted_digests), (&upstreams(&run.stored["roots/a/plan.json"]), true));
    assert_eq!((&b.plan_digest, b.redacted_digests), (&upstreams(&plain.to_string()), false));

    let config = Config::parse("digests: upstream".into()).unwrap();
    let report = Run::with([("a", secret.clone())], Options { config, ..Options::default() }).report;
    assert_eq!(report.roots[0].plan_digest, upstreams(&secret.to_string()));
    assert_eq!(report.waves[0].hidden_digest, None);
}
