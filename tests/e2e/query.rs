use crate::support::*;

#[test]
fn each_term_selects_what_it_says() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("fleet/before")).exits(0);
    let cases = [
        ("action:delete", "1 change in 1 of 12 roots."),
        ("action:delete action:replace", "2 changes in 2 of 12 roots."),
        ("action:destroy -root:envs/staging", "1 change in 1 of 12 roots."),
        ("'type:aws_iam_*' 'root:envs/prod/**'", "6 changes in 3 of 12 roots."),
        ("'root:**/search' address:module.service.aws_sqs_queue", "3 changes in 3 of 12 roots."),
        ("'root:*/search'", "no root's path starts with `*/search`: did you mean `root:**/*/search`?"),
        ("root:prod address:aws_sqs_queue.jobs", "3 changes in 3 of 12 roots."),
        ("-attr:tags", "22 changes in 11 of 12 roots."),
        ("attr:message_retention_seconds", "9 changes in 9 of 12 roots."),
        ("604800", "1 change in 1 of 12 roots."),
        ("SQS:changeMessage", "9 changes in 9 of 12 roots."),
        ("action:output", "1 change in 1 of 12 roots."),
        ("group:a type:aws_sqs_queue", "6 changes in 6 of 12 roots."),
        ("is:unchanged", "0 changes in 1 of 12 roots."),
        ("is:failed is:unchanged", "0 changes in 1 of 12 roots."),
        ("is:changed is:outlier", "2 changes in 2 of 12 roots."),
        ("arn:aws:s3:::acme-prod-search-legacy-index", "1 change in 1 of 12 roots."),
        ("force_destroy", "Nothing matches."),
    ];
    for (query, sentence) in cases {
        assert_eq!(
            sandbox.shell(&format!("terragucci show out {query}")).exits(0).stdout.lines().next(),
            Some(sentence),
            "{query}"
        );
    }
    let without_tags = sandbox.shell("terragucci show out/report.html -attr:tags").stdout;
    assert!(without_tags.contains("message_retention_seconds") && !without_tags.contains("ModuleVersion"));
    assert_eq!(sandbox.shell("terragucci show out").stdout, sandbox.read("out/summary.txt"));
    for (name, field) in
        [("actoin", "action"), ("rot", "root"), ("typ", "type"), ("addr", "address"), ("roots", "root")]
    {
        assert_has(
            &sandbox.shell(&format!("terragucci show out {name}:x")).exits(2).stderr,
            &format!("did you mean `{field}:`?"),
        );
    }
    assert_has(&sandbox.shell("terragucci show out action:dlete").exits(2).stderr, "one of create, update");
}

#[test]
fn show_reviews_plans_as_it_does_their_report_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let show =
        |words: &str| sandbox.shell(&format!("cd $FIXTURES/fleet/before; terragucci show {words}")).exits(0).stdout;
    let (folder, out) = (show("."), sandbox.path("out").display().to_string());
    assert!(sandbox.files("").is_empty() && !fixture("fleet/before/terragucci-report").exists());
    sandbox.shell(&format!("cd $FIXTURES/fleet/before; terragucci report . --out {out}")).exits(0);
    assert_eq!(folder, show(&out));
    assert_eq!(show(". -attr:tags --json"), show(&format!("--json - -attr:tags < {out}/report.html")));
    let piped = show("- < envs/prod/search/plan.json");
    assert!(piped.contains("legacy_index") && !piped.contains("CANARY-"));
    assert_has(&show("envs/prod/search/plan.json dev=envs/dev/search action:delete"), "1 change in 1 of 2 roots");
}

#[test]
fn the_verdict_has_each_item_with_its_place_values_and_cure() {
    let sandbox = Sandbox::new();
    sandbox.write("plans/broken/plan.json", "{\"resource_changes\": [");
    let ran = sandbox.shell("cp -R $FIXTURES/fleet/before/envs plans; terragucci show plans --json").exits(1);
    let verdict: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_valid(&verdict);
    assert!(!ran.stdout.contains("CANARY-") && ran.stdout.lines().count() < 220, "{}", ran.stdout);
    assert_eq!(column(&verdict["not_judged"]["failed"], "root"), ["broken"]);
    assert_eq!([&verdict["counts"]["delete"], &verdict["counts"]["update"]], [1, 55]);
    let item = |root: &str| list(&verdict["items"]).iter().find(|it| it["places"][0]["root"] == root).unwrap();
    let (table, queue) = (item("envs/staging/orders"), item("envs/prod/payments"));
    assert_eq!([&table["severity"], &table["rules"][0], &queue["severity"]], ["high", "data-loss", "medium"]);
    assert_has(&table["values"].to_string(), "order_uid");
    assert_has(table["cure"].as_str().unwrap(), "until its data is copied");
    assert_eq!((&queue["values"][0]["after"], &verdict["risky"]), (&604_800.into(), &true.into()));
}

#[test]
fn a_query_is_a_condition() {
    let sandbox = Sandbox::new();
    let plan = |addresses: &[&str]| {
        let change = |address: &&str| {
            let action = if address.starts_with("data.") { "read" } else { "create" };
            serde_json::json!({"address": address, "change": {"actions": [action], "after": {}}})
        };
        sandbox.write(
            "plan.json",
            serde_json::json!({"resource_changes": Vec::from_iter(addresses.iter().map(change))}).to_string(),
        );
    };
    let outside = "--fail-on -address:module.cache";
    plan(&["module.cache.a.b", "data.a.b"]);
    sandbox.shell(&format!("terragucci show plan.json {outside} --fail-on destroy,hole")).exits(0);
    plan(&["module.cache.a.b", "module.app.module.cache.a.b"]);
    for command in ["show", "report"] {
        let ran = sandbox.shell(&format!("terragucci {command} plan.json {outside}")).exits(3);
        assert_has(&ran.stderr, "1 such change: module.app.module.cache.a.b");
    }
    for (from, exit) in [("a.b", 3), ("module.cache.a.old", 0)] {
        let moved = serde_json::json!({"address": "module.cache.a.b", "previous_address": from, "change": {"actions": ["no-op"]}});
        sandbox.write("plan.json", serde_json::json!({"resource_changes": [moved]}).to_string());
        sandbox.shell(&format!("terragucci show plan.json {outside}")).exits(exit);
        sandbox.shell(&format!("terragucci show plan.json --fail-on address:{from}")).exits(3);
    }
    sandbox.write("plan.json", r#"{"resource_changes": [], "output_changes": {"a": {"actions": ["update"]}}}"#);
    sandbox.shell(&format!("terragucci show plan.json {outside}")).exits(3);
    sandbox.shell("terragucci show plan.json --fail-on '-address:module.cache -action:output'").exits(0);
    for mistake in ["risk,root:prod", "rsik,root:prod", "'destroy type:a'", "'type:a risk'", "destroys", "action:"] {
        sandbox.shell(&format!("terragucci show plan.json --fail-on {mistake}")).exits(2);
    }
}

#[test]
fn a_condition_on_values_does_not_pass_a_plan_that_has_none() {
    let sandbox = Sandbox::new();
    sandbox.copy("wrapped/wrong/ui-stream.json", "plan.jsonl");
    let show = |flags: &str, exit| sandbox.shell(&format!("terragucci show plan.jsonl {flags}")).exits(exit);
    assert_has(&show("--fail-on attr:no_such_one", 3).stderr, "no values to judge");
    show("--fail-on risk", 3);
    show("--fail-on 'attr:input type:no_such_one' --fail-on hole", 0);
    assert_has(&show("--json", 0).stdout, "a UI stream has no values");
}

#[test]
fn a_verdict_is_risky_wherever_the_condition_on_risk_fails() {
    let stream = [
        r#"{"@module": "tofu.ui", "@message": "", "type": "version", "tofu": "1.10.0", "ui": "1.2"}"#,
        r#"{"@module": "tofu.ui", "@message": "", "type": "planned_change", "change": {"resource": {"addr": "a.b"}, "action": "create"}}"#,
        r#"{"@module": "tofu.ui", "@message": "", "type": "change_summary", "changes": {"add": 1, "change": 0, "remove": 0, "operation": "plan"}}"#,
    ];
    let plan = r#"{"resource_changes": [{"address": "a.b", "change": {"actions": ["create"], "after": {}}}]}"#;
    for (text, exit) in [(plan, 0), (&stream.join("\n"), 3), (r#"{"resource_changes": [], "errored": true}"#, 1)] {
        let sandbox = Sandbox::new();
        sandbox.write("plan.json", text);
        let verdict = sandbox.shell("terragucci show plan.json --json --fail-on risk").exits(exit).stdout;
        assert_has(&verdict, &format!("\"risky\": {}", exit != 0));
    }
}

#[test]
fn a_missing_input_is_not_taken_for_a_search() {
    let sandbox = Sandbox::new();
    let show = |words: &str, exit| sandbox.shell(&format!("terragucci show $FIXTURES/cases/moved {words}")).exits(exit);
    assert_has(&show("plans/missing.json", 2).stderr, "plans/missing.json: there is no such file");
    show("terraform_data --fail-on destroy", 2);
    show("terraform_data", 0);
    show("'\"plans/missing.json\"' --fail-on destroy", 0);
}

#[test]
fn a_pasted_line_is_found_and_a_path_that_is_not_from_the_top_is_told() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("outage/plans")).exits(0);
    let show = |query: &str| sandbox.shell(&format!("terragucci show out '{query}'")).exits(0).stdout;
    assert_has(&show("desired_capacity: 12 → 0"), "1 change in 1 of 6 roots");
    assert_has(&show("root:prod/**"), "did you mean `root:**/prod/**`?");
    assert_has(&show("root:no/such"), "Nothing matches");
}
