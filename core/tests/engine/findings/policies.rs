//! The direction of a change to an IAM policy.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use terragucci_model::glob::Glob;
use terragucci_model::schema::Access;

use super::*;

fn edit(old: &Value, new: &Value) -> Run {
    one_root([update(
        "aws_iam_policy.a",
        json!({"policy": document(old.clone()), "path": "/a"}),
        json!({"policy": document(new.clone())}),
    )])
}

fn direction(run: &Run) -> &str {
    run.json["roots"][0]["changes"][0]["access"].as_str().unwrap_or("same")
}

fn under(operator: &str, key: &str, values: Value) -> Value {
    let mut statement = allow("s3:GetObject", "*");
    statement["Condition"] = json!({operator: {key: values}});
    json!([statement])
}

#[test]
fn everyday_edits_have_their_direction_and_a_wider_one_names_what_is_new() {
    let all_but = |action| json!([allow("*", "*"), {"Effect": "Deny", "Action": action, "Resource": "*"}]);
    let cases = [
        (json!([allow(json!(["a:B", "a:C"]), "*")]), json!([allow("a:c", "*"), allow("A:B", "*")]), "same", ""),
        (json!([allow("s3:Get*", "*")]), json!([allow("s3:GetObject", "arn:aws:s3:::a/*")]), "narrower", ""),
        (
            json!([allow("s3:GetObject", "r")]),
            json!([allow(json!(["s3:GetObject", "s3:PutObject"]), "r")]),
            "wider",
            "s3:PutObject on r",
        ),
        (
            json!([allow("a:B", "arn:aws:s3:::a/*")]),
            json!([allow("a:B", "arn:aws:s3:::a*")]),
            "wider",
            "a:B on arn:aws:s3:::a*",
        ),
        (all_but(json!(["a:B", "a:C"])), all_but(json!("a:B")), "wider", "a:C on *"),
        (
            json!([allow("a:*", "r")]),
            json!([{"Effect": "Allow", "NotAction": "iam:*", "Resource": "r"}]),
            "wider",
            "all but iam:* on r",
        ),
        (under("StringEquals", "k", json!("a")), json!([allow("s3:GetObject", "*")]), "wider", "s3:GetObject on *"),
        (
            under("StringEquals", "k", json!("a")),
            under("StringEqualsIfExists", "k", json!("a")),
            "wider",
            "s3:GetObject on *",
        ),
        (under("StringLike", "k", json!("a*")), under("StringEquals", "K", json!(["ab", "ac"])), "narrower", ""),
        (
            under("IpAddress", "aws:SourceIp", json!("10.0.0.0/8")),
            under("IpAddress", "aws:SourceIp", json!("10.1.0.0/16")),
            "narrower",
            "",
        ),
        (
            under("NumericLessThan", "k", json!(60)),
            under("NumericLessThan", "k", json!(90)),
            "wider",
            "s3:GetObject on *, under a condition",
        ),
        (json!([allow("a:*", "*"), {"Effect": "Deny"}]), json!([allow("a:B", "*")]), "unknown", ""),
        (under("DateLessThan", "k", json!("2030")), under("DateLessThan", "k", json!("2029")), "unknown", ""),
    ];
    for (old, new, expected, named) in cases {
        let run = edit(&old, &new);
        let wider = run.report.findings().iter().filter(|finding| finding.access != Some(Access::Narrower));
        let items = Vec::from_iter(wider.flat_map(|finding| finding.items.clone()));
        assert_eq!((direction(&run), items.join("; ").as_str()), (expected, named), "{old} → {new}");
    }
}

#[test]
fn a_policy_is_followed_into_its_deferred_document() {
    let reading = |statements: Value, unknown: Value, through: &str| {
        let old = json!({"policy": document(json!([allow("s3:GetObject", "arn:aws:s3:::a/*")]))});
        let read = change("data.aws_iam_policy_document.d", &["read"], Value::Null, json!({"statement": statements}));
        let mut plan = plan([
            with(update("module.m.aws_iam_policy.a", old, json!({})), "after_unknown", json!({"policy": true})),
            with(read, "after_unknown", json!({"json": true, "statement": unknown})),
        ]);
        let resource = json!({"address": "aws_iam_policy.a", "expressions": {"policy": {"references": ["var.p"]}}});
        let call = json!({"expressions": {"p": {"references": [through]}}, "module": {"resources": [resource]}});
        plan["configuration"] = json!({"root_module": {"module_calls": {"m": call}}});
        let run = Run::of([("root", plan)]);
        (run.json["roots"][0]["changes"][1]["access"].as_str().unwrap().to_owned(), raised(&run).join(", "))
    };
    let direct = "data.aws_iam_policy_document.d.json";
    let block = |action: &str, resource: Value| json!([{"actions": [action], "resources": [resource]}]);
    let unknown_resource = json!([{"resources": [true]}]);
    let cases = [
        (reading(block("s3:GetObject", json!("arn:aws:s3:::a/*")), json!([]), direct), ("same", "")),
        (
            reading(block("iam:*", json!("*")), json!([]), direct),
            ("wider", "privilege-escalation high, access-lost high"),
        ),
        (
            reading(block("kms:Decrypt", Value::Null), unknown_resource.clone(), direct),
            ("wider", "access-lost high, access-wider low"),
        ),
        (reading(block("s3:GetObject", Value::Null), unknown_resource, direct), ("unknown", "access-unknown medium")),
        (reading(block("iam:*", json!("*")), json!([]), "local.p"), ("wider", "privilege-escalation high")),
        (
            reading(block("s3:GetObject", json!("arn:aws:s3:::a/*")), json!([]), "local.p"),
            ("unknown", "access-unknown low"),
        ),
        (reading(block("iam:*", json!("*")), json!([]), "aws_s3_bucket.b.arn"), ("unknown", "access-unknown medium")),
    ];
    for (position, ((direction, findings), expected)) in cases.iter().enumerate() {
        assert_eq!((direction.as_str(), findings.as_str()), *expected, "case {position}");
    }
}

#[test]
fn a_policy_past_the_limits_is_unknown() {
    let tangled = |count: usize| Value::from_iter((0..count).map(|n| allow("a:B", &format!("*{n}x*{n}y*"))));
    for count in [40, 200] {
        assert_eq!(direction(&edit(&tangled(count + 1), &tangled(count))), "unknown", "{count}");
    }
}

#[test]
fn aws_and_we_agree_on_which_of_its_sample_policies_grant_new_access() {
    let Some(folder) = shared("corpus/iam") else { return };
    let (run, expected) = (Run::of_file(&folder.join("plan.json")), read_json(folder.join("expected.json")));
    let changes = list(&run.json["roots"][0]["changes"]);
    let mut right = 0;
    for change in changes {
        let grants = expected["grants_new_access"][change["address"].as_str().unwrap()] == true;
        let is_no_wider = change["access"] == "narrower" || change["access"] == "same";
        assert!(!(grants && is_no_wider), "{}", change["address"]);
        right += usize::from(if grants { change["access"] == "wider" } else { is_no_wider });
    }
    eprintln!("{right} of {} are decided rightly", changes.len());
    assert!(right * 10 >= changes.len() * 9);
}

fn patterns() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("[ab*?]{1,3}", 1..3)
}

fn statement() -> impl Strategy<Value = Value> {
    let operator = prop::sample::select(
        &["StringLike", "StringNotLike", "StringEquals", "StringNotEqualsIfExists", "StringLikeIfExists"][..],
    );
    let flags = [0.75, 0.2, 0.2].map(prop::bool::weighted);
    (flags, patterns(), patterns(), prop::option::weighted(0.3, (operator, patterns()))).prop_map(
        |([allows, not_action, not_resource], actions, resources, condition)| {
            json!({
                "Effect": if allows { "Allow" } else { "Deny" },
                if not_action { "NotAction" } else { "Action" }: actions,
                if not_resource { "NotResource" } else { "Resource" }: resources,
                "Condition": condition.map_or(json!({}), |(operator, values)| json!({operator: {"k": values}})),
            })
        },
    )
}

/// Whether a policy allows a request, as AWS's documentation describes it.
fn allows(policy: &[Value], action: &str, resource: &str, key: Option<&str>) -> bool {
    let any = |patterns: &Value, text: &str| texts(patterns).iter().any(|pattern| Glob::new(pattern).matches(text));
    let applies = |statement: &&Value| {
        let part = |name: &str, text| {
            statement.get(name).map_or_else(|| !any(&statement[format!("Not{name}")], text), |it| any(it, text))
        };
        let holds = |(operator, values): (&String, &Value)| match key {
            None => operator.contains("Not") || operator.ends_with("IfExists"),
            Some(key) if operator.contains("Like") => any(&values["k"], key) != operator.contains("Not"),
            Some(key) => texts(&values["k"]).contains(&key.into()) != operator.contains("Not"),
        };
        part("Action", action)
            && part("Resource", resource)
            && statement["Condition"].as_object().unwrap().iter().all(holds)
    };
    let effects = Vec::from_iter(policy.iter().filter(applies).map(|statement| &statement["Effect"]));
    !effects.is_empty() && effects.iter().all(|effect| *effect == "Allow")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn narrower_and_same_hold_for_sampled_requests(
        kept in prop::collection::vec(statement(), 0..3),
        gone in prop::collection::vec(statement(), 0..2),
        added in prop::collection::vec(statement(), 0..2),
        requests in prop::collection::vec(("[abc]{1,4}", "[abc]{1,4}", prop::option::of("[abc]{1,3}")), 150),
    ) {
        let (old, new) = ([&kept[..], &gone].concat(), [&kept[..], &added].concat());
        let run = edit(&json!(old), &json!(new));
        prop_assert_ne!(direction(&run), "unknown");
        for (action, resource, key) in &requests {
            let [before, after] = [&old, &new].map(|policy| allows(policy, action, resource, key.as_deref()));
            prop_assert!(before || !after || direction(&run) == "wider", "{action} on {resource} is new");
            prop_assert!(before == after || direction(&run) != "same", "{action} on {resource} differs");
        }
    }
}
