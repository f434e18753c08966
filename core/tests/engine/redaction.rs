use base64::Engine;
use serde_json::{Value, json};
use terragucci_core::Options;

use crate::support::*;

fn marked(address: &str, value: Value) -> Value {
    with(create(address, json!({"v": value})), "after_sensitive", json!({"v": true}))
}

#[track_caller]
fn assert_hides(run: &Run, secrets: &[&str], readable: &[&str]) {
    let everything = run.everything();
    secrets.iter().for_each(|secret| assert!(!everything.contains(secret), "{secret} leaks"));
    readable.iter().for_each(|value| assert_has(&run.report.to_json(), value));
}

#[test]
fn what_one_root_marks_is_scrubbed_from_every_place_in_another() {
    let secret = "CANARY-shared-1";
    let mut other = plan([
        create(
            &format!("x.a[\"{secret}\"]"),
            json!({"text": format!("a {secret} b"), "map": {secret: "visible-value"}}),
        ),
        with(change("x.b", &["no-op"], json!({}), json!({})), "importing", json!({"id": secret})),
        with(change("x.c", &["delete", "create"], json!({}), json!({})), "replace_paths", json!([["map", secret]])),
    ]);
    other["checks"] = json!([{"address": {"to_display": "check.a"}, "status": "fail", "instances": [{"status": "fail", "problems": [{"message": secret}]}]}]);
    let files = [
        ("a/plan.json", plan([marked("x.s", json!(secret))]).to_string()),
        ("b/plan.json", other.to_string()),
        ("b/plan.txt", format!("Terraform will perform the following actions:\n  + text = \"a {secret} b\"\n")),
    ];
    let run = Run::of_files(files.map(|(path, text)| (path.into(), text.into())), Options::default()).unwrap();
    assert_hides(&run, &[secret], &["visible-value"]);
    assert_has(&run.stored["roots/b/plan.txt"], "\"a (sensitive value) b\"");
}

#[test]
fn the_keys_of_a_marked_value_are_secret_in_masks_paths_and_types_too() {
    let element = change("x.a", &["delete", "create"], json!({"v": {"inner": 1}}), json!({"v": {"inner": 2}}));
    let element =
        with(with(element, "after_sensitive", json!({"v": true})), "before_sensitive", json!({"v": {"inner": true}}));
    let mut plan = plan([with(
        with(element, "after_unknown", json!({"v": {"inner": false}})),
        "replace_paths",
        json!([["v", "inner"]]),
    )]);
    plan["planned_values"] =
        json!({"outputs": {"o": {"sensitive": true, "type": ["object", {"inner": "number"}], "value": {"inner": 2}}}});
    assert_hides(&Run::of([("a", plan)]), &["inner"], &["forced by v"]);
}

#[test]
fn a_trivial_secret_is_hidden_in_its_place_and_its_mirror_and_nowhere_else() {
    let side = |pin: u8| json!({"input": {"pin": pin}, "output": {"pin": pin}, "count": pin});
    let plan =
        plan([with(update("terraform_data.a", side(7), side(8)), "after_sensitive", json!({"input": {"pin": true}}))]);
    let text = "Terraform will perform the following actions:\n  ~ count  = 7 -> 8\n  ~ output = {\n      ~ pin = 7 -> 8\n    }\n";
    let files = [("plan.json".into(), plan.to_string().into()), ("plan.txt".into(), text.into())];
    let run = Run::of_files(files, Options::default()).unwrap();
    assert_hides(&run, &["\"pin\":7", "\"pin\":8", "\"pin\": 8", "pin = 7", "pin: 7"], &[]);
    assert_has(&run.note(), "count: 7 → 8");
    assert_has(&run.stored["roots/plan.txt"], "count  = 7 -> 8");
}

#[test]
fn names_that_say_secret_hide_their_values_and_references_stay() {
    let containers =
        json!([{"environment": [{"name": "API_TOKEN", "value": "CANARY-3"}, {"name": "PORT", "value": "port-8080"}]}]);
    let after = json!({
        "master_password": "CANARY-1", "settings": [{"name": "DB_PASSWORD", "value": "CANARY-2"}], "containers": containers.to_string(),
        "url": "https://user:CANARY-4@example.com/path", "secrets": {"db": "CANARY-5"}, "copy": "of CANARY-1", "admin_password": "postgres",
        "secret_arn": "the-arn", "password_length": 2048, "kms_key_id": "the-key-id", "engine": "postgres", "http_tokens": "optional",
    });
    let run = Run::of([("a", plan([create("x.a", after)]))]);
    assert_hides(&run, &["CANARY-"], &["port-8080", "@example.com/path", "the-arn", "2048", "the-key-id", "optional"]);
    assert_has(&run.note(), "admin_password: (sensitive)");
    assert_has(&run.note(), "engine: \"postgres\"");
}

#[test]
fn a_hidden_value_inside_json_still_shows_that_it_changed() {
    let side = |token: &str, size: u8| json!({"body": json!({"size": size, "token": token}).to_string()});
    let note = Run::of([("a", plan([update("x.a", side("CANARY-1", 1), side("CANARY-2", 2))]))]).note();
    assert_has(&note, "body.size: 1 → 2");
    assert_has(&note, "body.token: (sensitive)  # a hidden value changes");
}

#[test]
fn an_indented_copy_of_a_multi_line_secret_is_scrubbed() {
    let key = "header line\nCANARY-line-one-0123456789\nCANARY-line-two-0123456789\n";
    let copy = format!("tls:\n  key: |\n    {}", key.replace('\n', "\n    "));
    assert_hides(
        &Run::of([("a", plan([marked("x.s", json!(key)), create("x.a", json!({"values": copy}))]))]),
        &["CANARY-"],
        &["tls:"],
    );
}

#[test]
fn the_stored_plan_withholds_variables_and_the_constants_of_secrets() {
    let mut plan = plan([with(create("x.a", json!({"pin": "123"})), "after_sensitive", json!({"pin": true}))]);
    plan["variables"] = json!({"plain": {"value": "CANARY-1"}});
    let module = json!({"variables": {"arg": {"sensitive": true}, "other": {"default": "CANARY-2"}}});
    plan["configuration"] = json!({
        "provider_config": {"aws": {"expressions": {"secret_key": {"constant_value": "CANARY-3"}, "region": {"constant_value": "eu-west-1"}}}},
        "root_module": {
            "resources": [{"address": "x.a", "expressions": {"pin": {"constant_value": "123"}}}],
            "module_calls": {"m": {"source": "git::https://u:CANARY-4@example.com/m", "expressions": {"arg": {"constant_value": "CANARY-5"}}, "module": module}},
        },
    });
    let run = Run::of([("a", plan)]);
    assert_hides(&run, &["CANARY-", "\"123\""], &[]);
    let stored: Value = serde_json::from_str(&run.stored["roots/a/plan.json"]).unwrap();
    assert_eq!(
        stored["configuration"]["provider_config"]["aws"]["expressions"]["region"]["constant_value"],
        "eu-west-1"
    );
}

#[test]
fn a_marked_value_that_is_commonplace_or_declared_public_stays_readable_elsewhere() {
    let values = json!(["0.0.0.0/0", "eu-west-1", "CANARY-real"]);
    let mut options = Options::default();
    options.config.redact.public = vec!["eu-west-1".into()];
    let run =
        Run::with([("a", plan([marked("x.s", values.clone()), create("x.a", json!({"copy": values}))]))], options);
    assert_hides(&run, &["CANARY-"], &["0.0.0.0/0", "eu-west-1"]);
}

#[test]
fn skipping_what_cannot_hold_a_secret_changes_no_byte() {
    // A name in the config, even one that nothing has, makes every rule read everything.
    let mut thorough = Options::default();
    thorough.config.redact.names.push("nothing-has-this-name".into());
    let spelled = [
        r#"{"\u0070assword":"CANARY-escaped-name"}"#,
        r#"{"a":"{\"\\u0074oken\":\"CANARY-escaped-twice\"}"}"#,
        r#"{"a":"\u0043ANARY-marked\/value","CANARY-marked/value":1}"#,
        r#"{"env":[{"name":"API_TOKEN","padding":"far from the name, and then some more","value":"CANARY-paired"}]}"#,
        r#"{"password":["far from the name, and then some more","CANARY-below"],"x_wo":"CANARY-write-only"}"#,
        r#"{"a":"https://u:CANARY-url@example.com","b":"https://example.com/?sig=CANARY-signed"}"#,
    ];
    let marked = with(create("x.marked", json!({"v": "CANARY-marked/value"})), "after_sensitive", json!({"v": true}));
    let own = spelled
        .map(|after| plan([marked.clone(), create("x.y", json!("AFTER"))]).to_string().replace("\"AFTER\"", after));
    let real = expected("plans").into_iter().map(|(path, _)| std::fs::read(fixture(&path)).unwrap());
    for bytes in own.into_iter().map(String::into_bytes).chain(real) {
        let [quick, slow] = [Options::default(), thorough.clone()]
            .map(|options| Run::of_files([("plan.json".into(), bytes.clone())], options).unwrap().everything());
        assert!(quick == slow && !quick.contains("ANARY-"), "{}", String::from_utf8_lossy(&bytes));
    }
}

fn encoded(text: &str) -> String {
    base64::engine::general_purpose::STANDARD.encode(text)
}

fn gzipped(text: &str) -> String {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut gzip, text.as_bytes()).unwrap();
    base64::engine::general_purpose::STANDARD.encode(gzip.finish().unwrap())
}

#[test]
fn an_encoded_script_is_shown_without_its_secret_and_is_not_stored() {
    let script = |size: u8| format!("#!/bin/sh\nresize --to {size}\nmysql -uroot -pCANARY-1 db\necho CANARY-marked\n");
    for encode in [encoded, gzipped] {
        let (old, new) = (encode(&script(1)), encode(&script(2)));
        let nested = format!("write_files:\n- encoding: b64\n  content: {new}\n");
        let changes = [
            marked("x.s", json!("CANARY-marked")),
            update("x.a", json!({"user_data": old}), json!({"user_data": new})),
            create(
                "x.b",
                json!({"user_data": encode(&nested), "only_copy": encode("echo CANARY-marked now"), "plain": encode("echo nothing to hide")}),
            ),
        ];
        let run = Run::of([("a", plan(changes))]);
        assert_hides(
            &run,
            &["CANARY-", &old[40..], &new[40..], &encode("echo CANARY-marked now")],
            &[&encode("echo nothing to hide")],
        );
        assert_has(&run.note(), r#""resize --to 1" → "resize --to 2""#);
    }
}

#[test]
fn a_place_makes_a_secret_in_a_list_of_arguments_and_in_a_manifest() {
    let manifest =
        |kind: &str, value: &str| json!({"kind": kind, "data": {"host": value}, "metadata": {"name": "the-name"}});
    let after = json!({
        "args": ["server", "--password", "swordfish", "--port", "port-8080"], "mysql": ["mysql", "-pCANARY-1", "the-db"],
        "manifest": manifest("Secret", &encoded("CANARY-2-in-a-secret")), "map": manifest("ConfigMap", "the-host"), "copy": "CANARY-2-in-a-secret",
        "secret_key_ref": [{"secret": "the-secrets-name", "version": "latest"}],
    });
    let run = Run::of([("a", plan([create("x.a", after)]))]);
    assert_hides(
        &run,
        &["CANARY-", "swordfish", "Q0FOQVJZ"],
        &["port-8080", "the-db", "the-host", "the-name", "the-secrets-name"],
    );
}

#[test]
fn a_marked_document_gives_away_no_secret_and_hides_no_harmless_member_elsewhere() {
    let json =
        json!({"engine": "postgres", "host": "db.example.com", "sslmode": "verify-full", "password": "CANARY-1"});
    let yaml = "image:\n  repository: bitnami/postgresql\nbootstrap:\n  seed: CANARY-2\n";
    let copies = json!({"a": "CANARY-1", "b": r#"{"bootstrap":{"seed":"CANARY-2"}}"#, "c": "postgres on db.example.com, verify-full, from bitnami/postgresql"});
    let run = Run::of([
        (
            "a",
            plan([
                marked("x.json", json!(json.to_string())),
                marked("x.yaml", json!(yaml)),
                marked("x.word", json!("customers")),
            ]),
        ),
        ("b", plan([create("x.copies", copies), delete("x.postgres"), delete("x.customers")])),
    ]);
    assert_hides(
        &run,
        &["CANARY-"],
        &["postgres on db.example.com, verify-full, from bitnami/postgresql", "x.postgres", "x.customers"],
    );
}

#[test]
fn the_password_inside_a_marked_url_or_marked_base64_is_hidden_in_its_copies() {
    let values = json!(["postgres://app:CANARY-1@db/app", encoded("CANARY-2")]);
    let plan = plan([marked("x.s", values), create("x.a", json!({"copy": "CANARY-1 and CANARY-2 of app"}))]);
    assert_hides(&Run::of([("a", plan)]), &["CANARY-"], &[" of app"]);
}

#[test]
fn helms_copy_of_marked_values_is_hidden_in_both_of_its_forms() {
    let copy = json!({"chart": "the-chart", "values": r#"{"seed":"swordfish"}"#});
    for metadata in [json!([copy]), copy] {
        let before = json!({"metadata": metadata, "values": ["seed: swordfish"]});
        let mut release = with(
            update("helm_release.a", before, json!({"values": ["seed: swordfish"]})),
            "after_sensitive",
            json!({"values": [true]}),
        );
        release["type"] = json!("helm_release");
        let run = Run::of([("a", plan([release]))]);
        assert_hides(&run, &["swordfish"], &[]);
        assert_has(&run.stored["roots/a/plan.json"], "the-chart");
    }
}

#[test]
fn a_providers_hash_is_hidden_only_if_it_is_of_a_secret() {
    // From `printf swordfish | md5sum`, `… | sha1sum`, `… | openssl dgst -sha256 -binary | base64` and `printf public |
    // md5sum`.
    let hashes = [
        "15b29ffdce66e10527a65bc6d71ad94d",
        "4f57181dcaade980555f2ce6755ca425f00658be",
        "ufGVxcx+9q+tv7xCiSrUfTskxryUu1EMRWSpChTot5k=",
    ];
    let after = json!({"v": "swordfish", "md5": hashes[0], "id": format!("files/{}", hashes[1]), "sum": hashes[2], "other": "4c9184f37cff01bcdc32dc486ec36961"});
    let run = Run::of([("a", plan([with(create("x.a", after), "after_sensitive", json!({"v": true}))]))]);
    // From `printf 'run swordfish' | md5sum`.
    let of_copy = "032c1253d9c2dec76a59f24991fc17fe";
    let file = create("x.file", json!({"content": "run swordfish", "content_md5": of_copy}));
    assert_hides(&Run::of([("a", plan([marked("x.s", json!("swordfish")), file]))]), &[of_copy], &[]);
    assert_hides(&run, &hashes, &["4c9184f37cff01bcdc32dc486ec36961"]);
}

#[test]
fn another_states_output_is_secret_unless_its_name_its_form_or_its_root_says_otherwise() {
    let outputs = json!({"db": "CANARY-1", "nested": {"word": "swordfish"}, "zone_id": "Z3BJ6K6RIION7M", "main": "subnet-0a1b2c3d", "motto": "Vouched-4-it"});
    let mut reader = plan([create("x.a", json!({"input": outputs}))]);
    let read = json!({"address": "data.terraform_remote_state.up", "type": "terraform_remote_state", "values": {"outputs": outputs}});
    reader["prior_state"] = json!({"values": {"root_module": {"child_modules": [{"resources": [read]}]}}});
    let mut upstream = plan([]);
    upstream["output_changes"] =
        json!({"motto": {"actions": ["no-op"], "before": "Vouched-4-it", "after": "Vouched-4-it"}});

    assert_hides(
        &Run::of([("app", reader.clone())]),
        &["CANARY-", "swordfish", "Vouched"],
        &["Z3BJ6K6RIION7M", "subnet-0a1b2c3d"],
    );
    assert_hides(&Run::of([("app", reader), ("up", upstream)]), &["CANARY-"], &["Vouched-4-it"]);
}

#[test]
fn an_objects_unchanged_values_are_kept_and_redacted() {
    let values = |size| json!({"size": size, "name": "orders", "value": "CANARY-1", "admin_password": "CANARY-2", "note": "is CANARY-1", "none": null});
    let mut kept = update("db.kept", values(1), values(2));
    let mut whole = change("db.whole", &["delete"], json!({"name": "CANARY-3"}), Value::Null);
    (kept["change"]["before_sensitive"], whole["change"]["before_sensitive"]) = (json!({"value": true}), json!(true));
    let objects = objects_in(&Run::of([("a", plan([kept, whole]))]).report);
    let line: Value = serde_json::from_str(&objects).unwrap();
    assert_eq!((&line[1], &line[3]["name"], &line[3]["size"]), (&json!("db.kept"), &json!("orders"), &json!(1)));
    assert!(!objects.contains("CANARY") && !objects.contains("none"), "{objects}");
}

#[test]
fn a_secret_that_yaml_wraps_over_lines_is_hidden() {
    let secret = "CANARY correct horse battery staple and a good many more words than fit one line";
    let wrapped = format!("\"config\":\n  \"motd\": \"{}\"\n", secret.replace(" good ", " good\n    "));
    let run = Run::of([("a", plan([marked("x.s", json!(secret)), create("x.a", json!({"values": [wrapped]}))]))]);
    assert_hides(&run, &["CANARY", "battery", "than fit"], &["motd"]);
}

#[test]
fn a_size_beside_a_password_and_a_title_stay_readable() {
    let settings = json!({"password": "CANARY-1", "class": "db.t3.small"}).to_string();
    let user = create("x.a", json!({"class": "db.t3.small", "name": "Password policy"}));
    let run = Run::of([("a", plan([marked("x.s", json!(settings))])), ("b", plan([user]))]);
    assert_hides(&run, &["CANARY"], &["db.t3.small", "Password policy"]);
}

/// Otherwise some digest or id would confirm a guess at little cost.
#[test]
fn runs_that_differ_only_in_a_secret_differ_only_in_their_hardened_digests() {
    let published = |secret: &str| {
        let root = |name: &'static str| {
            let text = json!({"url": format!("postgres://app:{secret}@db/app"), "admin_password": secret, "copy": format!("a {secret}")});
            let gone = change(
                &format!("x.gone[\"{secret}\"]"),
                &["delete"],
                json!({"name": "gone", "note": secret}),
                Value::Null,
            );
            (
                name,
                plan([marked("x.s", json!(secret)), create("x.a", text.clone()), update("x.b", json!({}), text), gone]),
            )
        };
        let everything = Run::of(["a", "b"].map(root)).everything();
        let parts = everything
            .split("argon2id")
            .map(|part| part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-:".contains(c)));
        parts.collect::<String>()
    };
    let [first, second] = ["CANARY-one-1", "CANARY-two-2"].map(published);
    let differing = first.lines().zip(second.lines()).find(|(a, b)| a != b);
    assert_eq!(differing, None);
}

#[test]
fn aliases_in_the_yaml_of_many_values_cannot_fill_the_memory() {
    let levels = (1..8).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}, *a{0}]\n", level - 1));
    let yaml = levels.collect::<String>();
    let values = |first: u8| json!({"v": format!("a0: &a0 {first}\n{yaml}")});
    let run = Run::of([("a", plan((0..20).map(|n| update(&format!("x.r{n}"), values(1), values(2)))))]);
    assert!(run.report.to_json().len() < 200_000);
    assert_has(&run.note(), "a0: &a0 2");
}
