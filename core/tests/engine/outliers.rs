//! Mistakes that hide among values which differ by right, and differences that are no mistakes.

use serde_json::{Value, json};
use terragucci_model::schema::OutlierKind;

use crate::support::*;

const TEAMS: [&str; 12] =
    ["auth", "cart", "feed", "mail", "risk", "ship", "tax", "chat", "maps", "docs", "jobs", "news"];

/// One root for each team, with one new object whose values come from the team's position.
fn creating(values: impl Fn(usize) -> Value) -> Run {
    Run::of(TEAMS.iter().enumerate().map(|(n, team)| (*team, plan([create("x_thing.this", values(n))]))))
}

/// Each team in each environment, named by `path`, and resized by `size`.
fn resizing(environments: &[&str], path: fn(&str, &str) -> String, size: impl Fn(&str, &str) -> &'static str) -> Run {
    let root = |(team, environment): (&str, &str)| {
        let resized = update("x_plan.this", json!({"sku": "micro"}), json!({"sku": size(team, environment)}));
        (path(team, environment), plan([resized]))
    };
    Run::of(TEAMS.iter().flat_map(|team| environments.iter().map(|environment| (*team, *environment))).map(root))
}

fn outlying_roots(run: &Run) -> Vec<&str> {
    sorted(run.report.outliers.iter().flat_map(|outlier| &outlier.places).map(|place| place.root.as_str()))
}

#[test]
fn a_value_of_another_kind_stands_out_among_values_that_are_each_roots_own() {
    type Usual = fn(usize) -> String;
    let kinds: [(Usual, &str); 3] = [
        (|n| format!("10.{n}.128.0/20"), "0.0.0.0/0"),
        (|n| format!("serviceAccount:{}@example.com", 7_000_003 * (n + 1)), "user:bob@example.com"),
        (|n| format!("registry/api:{:07x}", 0x100_1003 * (n + 1)), "registry/api:latest"),
    ];
    for (usual, wrong) in kinds {
        assert_eq!(outlying_roots(&creating(|n| json!({"value": usual(n)}))), [""; 0]);
        let run = creating(|n| json!({"value": if n == 4 { wrong.to_owned() } else { usual(n) }}));
        assert_eq!(outlying_roots(&run), ["risk"]);
        assert_has(
            &run.note(),
            &format!("`risk`: `x_thing.this` gets `value: \"{wrong}\"`. 11 others get values like `"),
        );
    }
}

#[test]
fn a_new_object_that_sets_what_its_peers_leave_unset_is_an_outlier() {
    let run = creating(|n| json!({"size": 10, "acl": (n == 2).then_some("public-read")}));
    assert_eq!(outlying_roots(&run), ["feed"]);
    assert_eq!(run.report.outliers[0].kind, OutlierKind::Value);
}

#[test]
fn a_word_in_a_flat_name_explains_a_value_as_a_folder_does() {
    let flat = |team: &str, environment: &str| format!("{team}-{environment}");
    let right = |_: &str, environment: &str| if environment == "live" { "large" } else { "small" };
    assert_eq!(outlying_roots(&resizing(&["dev", "test", "live"], flat, right)), [""; 0]);
    let wrong = |team: &str, environment: &str| if team == "tax" { "small" } else { right(team, environment) };
    assert_eq!(outlying_roots(&resizing(&["dev", "test", "live"], flat, wrong)), ["tax-live"]);
}

#[test]
fn a_lone_production_root_may_differ_and_another_may_not() {
    let with_large = |large: &str| {
        let root = |name: &'static str| {
            let sku = if name == large { "large" } else { "small" };
            (name, plan([update("x_plan.this", json!({"sku": "micro"}), json!({"sku": sku}))]))
        };
        Run::of(["dev", "qa", "staging", "prod"].map(root))
    };
    assert_eq!(outlying_roots(&with_large("prod")), [""; 0]);
    assert_eq!(outlying_roots(&with_large("qa")), ["qa"]);
}

#[test]
fn where_many_roots_have_a_value_of_their_own_only_one_of_another_kind_stands_out() {
    let with_own = |own: usize, first: &str| {
        let root = |n: usize| {
            let range = match n {
                0 => first.to_owned(),
                _ if n < own => format!("10.{}.0.0/16", n + 100),
                _ => "10.0.0.0/8".to_owned(),
            };
            (format!("r{n}"), plan([update("x_rule.this", json!({"range": "none"}), json!({"range": range}))]))
        };
        Run::of((0..100).map(root))
    };
    assert_eq!(with_own(10, "10.100.0.0/16").report.outliers.len(), 10);

    let run = with_own(30, "10.100.0.0/16");
    assert_eq!(outlying_roots(&run), [""; 0]);
    let edits = run.report.edits.as_deref().unwrap();
    assert_eq!(Vec::from_iter(edits.iter().map(|edit| (edit.varies, edit.places.len()))), [(true, 30), (false, 70)]);

    let run = with_own(30, "0.0.0.0/0");
    assert_eq!(outlying_roots(&run), ["r0"]);
    assert_has(&run.note(), "`r0`: `x_rule.this` gets `range: \"none\" → \"0.0.0.0/0\"`. 29 others get values like `");
}

#[test]
fn a_default_that_half_keep_does_not_hide_a_value_of_another_kind() {
    let host = |n: usize| match n {
        0 => "localhost".to_owned(),
        1..25 => format!("db{}.example.com", n + 100),
        _ => "db.example.com".to_owned(),
    };
    let run = Run::of((0..60).map(|n| (format!("r{n}"), plan([create("x_app.this", json!({"host": host(n)}))]))));
    assert_eq!(outlying_roots(&run), ["r0"]);
    // The note lists the places that differ, and does not repeat the default for the others.
    assert_has(&run.note(), "(r9)\n  host: \"db.example.com\" (others)");
    assert_eq!(run.note().matches("\"db.example.com\"").count(), 2);
}

#[test]
fn many_values_that_a_few_roots_share_are_one_edit() {
    let sizes = ["xs", "sm", "md", "lg", "xl", "xxl"];
    let size = |team: &str, _: &str| sizes[TEAMS.iter().position(|other| *other == team).unwrap() % sizes.len()];
    let run = resizing(&["a", "b"], |team, environment| format!("{environment}/{team}"), size);
    let edits = run.report.edits.as_deref().unwrap();
    assert_eq!((edits.len(), edits[0].varies, edits[0].places.len()), (1, true, 24));
    assert_eq!(outlying_roots(&run), [""; 0]);
}

#[test]
fn a_lone_value_is_an_outlier_only_where_values_have_many_owners() {
    // The first root has a value of its own, and the others take turns.
    let labelled = |values: usize| {
        let root = |n: usize| {
            let owner =
                if n == 0 { "solo-9".to_owned() } else { format!("{}-{}", TEAMS[n % values % 12], n % values / 12) };
            (format!("r{n:02}"), plan([update("x_app.this", json!({}), json!({"owner": owner}))]))
        };
        Run::of((0..73).map(root))
    };
    assert_eq!(outlying_roots(&labelled(24)), [""; 0]);
    assert_eq!(outlying_roots(&labelled(6)), ["r00"]);
}

#[test]
fn a_destroy_or_replacement_that_is_unlike_the_rest_has_a_line_of_its_own() {
    let root = |team: &'static str| {
        let key = if team == "ship" { "customers" } else { "scratch" };
        let order = if team == "mail" { ["delete", "create"] } else { ["create", "delete"] };
        let changes = [
            change(&format!("x_lamp.this[\"{key}\"]"), &["delete"], json!({"name": key}), Value::Null),
            change("x_vm.this", &order, json!({"image": "a"}), json!({"image": "b"})),
        ];
        (team, plan(changes))
    };
    let note = Run::of(TEAMS.map(root)).note();
    assert_has(&note, "**Destroyed** in `ship`: `x_lamp.this[\"customers\"]`");
    assert_has(&note, "**Destroyed** in all but `ship` (11 roots): `x_lamp.this[\"scratch\"]`");
    assert_has(&note, "**Replaced** in `mail`: `x_vm.this` is replaced.\n");
    assert_eq!(note.matches("(the new one is created first)").count(), 1);
}

#[test]
fn a_search_for_outliers_says_why_each_is_one() {
    let run = creating(|n| json!({"encrypted": n != 6}));
    assert_has(&run.show("is:outlier"), "gets encrypted: false. 11 others get true");
}

/// Each team in two environments of their own accounts, with one update of `x_alarm.this`.
fn updating(after: impl Fn(usize, &str) -> Value) -> Run {
    let root = |(n, environment): (usize, &str)| {
        let arn = format!("arn:aws:sqs:eu-west-1:{}:jobs", account(environment));
        let own = change("aws_sqs_queue.jobs", &["no-op"], json!({"arn": arn}), json!({"arn": arn}));
        let alarm = update("x_alarm.this", json!({"v": "old", "w": 1}), after(n, environment));
        (format!("{}/{environment}", TEAMS[n]), plan([own, alarm]))
    };
    Run::of((0..TEAMS.len()).flat_map(|n| [(n, "dev"), (n, "prod")]).map(root))
}

fn account(environment: &str) -> &'static str {
    if environment == "prod" { "590276481133" } else { "204815162342" }
}

#[test]
fn another_environments_account_in_one_part_of_a_value_is_an_outlier() {
    let topic = |n: usize, environment: &str| json!({"v": format!("arn:aws:sns:eu-west-1:{}:t{}", account(environment), n * n), "w": 1});
    assert_eq!(outlying_roots(&updating(topic)), [""; 0]);
    let run = updating(|n, environment| topic(n, if n == 6 { "dev" } else { environment }));
    assert_eq!(outlying_roots(&run), ["tax/prod"]);
    assert_has(&run.note(), "`590276481133`");
}

#[test]
fn zero_among_sizes_that_all_differ_is_an_outlier() {
    let sized = |n: usize, environment: &str| json!({"v": "old", "w": 2 + 2 * n + usize::from(environment == "prod")});
    assert_eq!(outlying_roots(&updating(sized)), [""; 0]);
    let run =
        updating(
            |n, environment| {
                if (n, environment) == (3, "prod") { json!({"v": "old", "w": 0}) } else { sized(n, environment) }
            },
        );
    assert_eq!(outlying_roots(&run), ["mail/prod"]);
}

#[test]
fn a_typo_in_one_of_many_new_objects_with_names_of_their_own_is_an_outlier() {
    let log = |n: usize| {
        create(
            &format!("x_log.app_{n}"),
            json!({"name": format!("/logs/{}", n * 7919), "days": if n == 417 { 36 } else { 365 }}),
        )
    };
    let note = Run::of([("logs", plan((0..1000).map(log)))]).note();
    assert_has(&open_part(&note), "`x_log.app_417` gets `days: 36`. 999 others get `365`.");
    assert!(note.len() < 4_000, "{note}");
}

#[test]
fn two_roots_that_have_each_others_values_are_one_item() {
    let days = |n: usize, environment: &str| json!({"v": "old", "w": if (environment == "prod") != (n == 6) { 30 } else { 10 }});
    let note = updating(days).note();
    assert_has(&note, "**1 thing to check**");
    assert_has(&note, "**Swapped** between `tax/dev` and `tax/prod`");
}

#[test]
fn a_workspace_named_for_production_may_differ_alone() {
    let root = |name: &'static str| {
        let size = if name.ends_with("prod") { "large" } else { "small" };
        (name, plan([update("x_plan.this", json!({"sku": "micro"}), json!({"sku": size}))]))
    };
    assert_eq!(outlying_roots(&Run::of(["app@dev", "app@qa", "app@staging", "app@prod"].map(root))), [""; 0]);
}

#[test]
fn outputs_of_different_names_and_values_that_read_alike_are_no_outliers() {
    let root = |team: &'static str| {
        let mut plan = plan([]);
        let output = |after: &str| json!({"actions": ["update"], "before": "a", "after": after});
        plan["output_changes"] = json!({"one": output("b"), "two": output("b"), "three": output("b"), "four": output("b"), "url": output("c")});
        (team, plan)
    };
    assert_eq!(outlying_roots(&Run::of(["app"].map(root))), [""; 0]);
    let unknown = |n: usize| {
        let changed = with(update("x.a", json!({"v": "old"}), json!({})), "after_unknown", json!({"v": true}));
        (TEAMS[n], plan([with(changed, "after_sensitive", json!({"v": n == 0}))]))
    };
    assert_eq!(outlying_roots(&Run::of((0..4).map(unknown))), [""; 0]);
}

#[test]
fn a_root_that_lacks_a_folder_of_its_peers_is_not_odd_for_spelling_that_out() {
    let root =
        |path: String, bucket: String| (path, plan([update("x_app.this", json!({"v": "old"}), json!({"v": bucket}))]));
    let nested = TEAMS.iter().enumerate().map(|(n, team)| {
        let zone = ["emea", "apac"][n % 2];
        root(format!("{zone}/{team}"), format!("uploads-{zone}-{team}"))
    });
    assert_eq!(outlying_roots(&Run::of(nested.chain([root("demo".into(), "uploads-emea-demo".into())]))), [""; 0]);
}

/// The open part of the note on one root for each team, with the plan that `plan_of` gives its position.
fn open_note(plan_of: impl Fn(usize) -> Value) -> String {
    open_part(&Run::of((0..TEAMS.len()).map(|n| (TEAMS[n], plan_of(n)))).note())
}

#[test]
fn an_output_that_is_an_outlier_shows_its_value() {
    let note = open_note(|n| {
        let mut plan = plan([]);
        plan["output_changes"] =
            json!({"url": {"actions": ["update"], "before": "a", "after": if n == 6 { "wrong" } else { "b" }}});
        plan
    });
    assert_has(&note, r#"`output.url` gets `url: "a" → "wrong"`. 11 others get `"b"`."#);
}

#[test]
fn another_source_or_more_instances_than_the_peers_have_is_an_outlier() {
    let imported = |n: usize| {
        let id = format!("{}-logs", TEAMS[if n == 6 { 0 } else { n }]);
        plan([with(change("x_bucket.b", &["no-op"], json!({}), json!({})), "importing", json!({"id": id}))])
    };
    assert_has(
        &open_note(imported),
        "in `tax`: `x_bucket.b` is imported (imported from auth-logs). 11 others name `‹name›-logs`",
    );
    let subnets = |n: usize| {
        plan((0..if n == 6 { 30 } else { 3 }).map(|k| create(&format!("x_net.s[{k}]"), json!({"open": false}))))
    };
    assert_has(&open_note(subnets), "**Only** in `tax`: `x_net.s (27 instances");
}

#[test]
fn a_value_that_falls_where_all_others_rise_is_an_outlier() {
    let sized = |n: usize| {
        plan([update("x_app.a", json!({"size": n + 4}), json!({"size": if n == 6 { 7 } else { 2 * n + 8 }}))])
    };
    assert_has(&open_note(sized), "`size: 10 → 7`. It goes down, while 11 others go up.");
    let image = |n: usize, patch: usize| json!({"image": format!("registry/app:1.{n}.{patch}")});
    let released = |n: usize| plan([update("x_app.a", image(n, 3), image(n, if n == 6 { 1 } else { 4 }))]);
    assert_has(&open_note(released), "**Unlike its peers** in `tax`");
}

#[test]
fn a_lone_edit_inside_a_replacement_that_all_get_is_pointed_out() {
    let replaced = |n: usize| {
        let after = json!({"image": "b", "size": if n == 6 { "large" } else { "small" }});
        plan([change("x_vm.a", &["delete", "create"], json!({"image": "a", "size": "small"}), after)])
    };
    assert_has(&open_note(replaced), "Only in `tax` does `size` change.");
}
