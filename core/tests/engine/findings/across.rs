//! Missing `moved` blocks, and what only several roots together show.

use super::*;

fn queue(name: &str) -> Value {
    json!({"name": name, "delay_seconds": 5})
}

fn blocks(changes: impl IntoIterator<Item = Value>) -> Vec<String> {
    let run = one_root(changes);
    run.report
        .findings()
        .iter()
        .filter_map(|it| it.moved.as_ref())
        .map(|it| format!("{} → {}", it.from, it.to))
        .collect()
}

#[test]
fn the_widest_block_that_moves_nothing_else_is_given() {
    let moves = |pairs: &[(&str, &str)]| {
        let pair = |(position, (from, to)): (usize, &(&str, &str))| {
            [destroy(from, queue(&format!("q{position}"))), create(to, queue(&format!("q{position}")))]
        };
        Vec::from_iter(pairs.iter().enumerate().flat_map(pair))
    };
    let whole_module = moves(&[
        ("module.a.aws_sqs_queue.x", "module.b.aws_sqs_queue.x"),
        ("module.a.aws_sqs_queue.y[0]", "module.b.aws_sqs_queue.y[0]"),
    ]);
    assert_eq!(blocks(whole_module.clone()), ["module.a → module.b"]);
    let stays = change("module.a.aws_vpc.z", &["no-op"], json!({}), json!({}));
    assert_eq!(
        blocks(whole_module.into_iter().chain([stays])),
        ["module.a.aws_sqs_queue.x → module.b.aws_sqs_queue.x", "module.a.aws_sqs_queue.y → module.b.aws_sqs_queue.y"]
    );
    assert_eq!(
        blocks(moves(&[
            ("aws_sqs_queue.x[0]", "aws_sqs_queue.x[\"a.b\"]"),
            ("aws_sqs_queue.x[1]", "module.m.aws_sqs_queue.x")
        ])),
        ["aws_sqs_queue.x[0] → aws_sqs_queue.x[\"a.b\"]", "aws_sqs_queue.x[1] → module.m.aws_sqs_queue.x"]
    );
}

#[test]
fn no_block_is_given_for_other_values_or_where_two_objects_fit() {
    let regional = |region| json!({"name": "jobs", "region": region});
    assert_eq!(
        blocks([destroy("aws_sqs_queue.old", regional("a")), create("aws_sqs_queue.new", regional("b"))]),
        [""; 0]
    );
    let address = json!({"domain": "vpc"});
    assert_eq!(
        raised(&one_root([destroy("aws_eip.a", address.clone()), create("aws_eip.b", address)])),
        ["missing-moved medium"]
    );

    let old = destroy("aws_sqs_queue.old", queue("jobs"));
    assert_eq!(
        blocks([old.clone(), create("aws_sqs_queue.new", json!({"name": "jobs", "delay_seconds": 6}))]),
        [""; 0]
    );
    assert_eq!(
        blocks([old, create("aws_sqs_queue.a", queue("jobs")), create("aws_sqs_queue.b", queue("jobs"))]),
        [""; 0]
    );
}

#[test]
fn an_object_that_goes_to_another_root_is_found() {
    let found = |name| {
        Run::of([
            ("a", plan([destroy("aws_sns_topic.x", queue("jobs"))])),
            ("b", plan([create("aws_sns_topic.y", queue(name))])),
        ])
    };
    assert_eq!(found("jobs").json["findings"][0]["related"], json!([{"root": "b", "address": "aws_sns_topic.y"}]));
    assert_eq!(raised(&found("other")), [""; 0]);
}

#[test]
fn an_id_that_one_root_destroys_and_another_keeps_is_found() {
    let id = "sg-0a1b2c3d4e5f60718";
    let user =
        |ids: Value| plan([change("aws_instance.web", &["no-op"], json!({"groups": [id]}), json!({"groups": ids}))]);
    let run = |first: Value, ids: Value| Run::of([("app", user(ids)), ("net", plan([first]))]);
    let gone = destroy("aws_security_group.web", json!({"id": id}));
    assert_has(
        &run(gone.clone(), json!([id])).note(),
        &format!(
            "still names it** in `net`: `aws_security_group.web` (`{id}`) is destroyed; `{id}`, see `aws_instance.web` in `app`"
        ),
    );
    assert_eq!(raised(&run(gone, json!([format!("{id}9")]))), [""; 0]);

    let replaced =
        |address, id| replace(address, json!({"id": id, "name": "a"}), json!({"name": "b"}), "name", &["id"]);
    assert_eq!(raised(&run(replaced("aws_security_group.web", id), json!([id]))), ["still-named high"]);
    let arn = "arn:aws:sns:us-east-1:111111111111:jobs";
    assert_eq!(raised(&run(replaced("aws_sns_topic.a", arn), json!([arn]))), [""; 0]);
    assert_eq!(raised(&run(destroy("aws_sns_topic_policy.a", json!({"id": arn})), json!([arn]))), [""; 0]);
}

#[test]
fn an_object_with_two_owners_is_found_when_one_changes_it() {
    let values = |size: u8| json!({"arn": "arn:aws:sqs:us-east-1:111111111111:jobs", "delay_seconds": size});
    let idle = || plan([change("aws_sqs_queue.a", &["no-op"], values(1), values(1))]);
    let run = Run::of([("a", idle()), ("b", plan([update("aws_sqs_queue.b", values(1), values(2))]))]);
    assert_eq!(
        (raised(&run), &run.json["findings"][0]["related"][0]["root"]),
        (vec!["two-owners high".into()], &json!("a"))
    );
    assert_eq!(raised(&Run::of([("a", idle()), ("b", idle())])), [""; 0]);
    let destroys = || plan([destroy("aws_sqs_queue.b", values(1))]);
    assert_eq!(raised(&Run::of([("a", idle()), ("b", destroys())]))[0], "two-owners high");
    let topic =
        |n| update(&format!("aws_sns_topic.t{n}"), json!({"arn": format!("arn:aws:sns:::t{n}")}), json!({"name": "t"}));
    for (topics, findings) in [(1, 1), (5, 0)] {
        assert_eq!(raised(&Run::of(["a", "b", "c"].map(|root| (root, plan((0..topics).map(topic)))))).len(), findings);
    }
    let bucket = || plan([create("aws_s3_bucket.a", json!({"bucket": "acme-logs"}))]);
    assert_eq!(raised(&Run::of([("a", bucket()), ("b", bucket())])), ["two-owners high"]);
}
