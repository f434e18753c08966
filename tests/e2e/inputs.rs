//! Plans as pipelines capture them, and files that are no plans.

use std::os::unix::ffi::OsStrExt;

use serde_json::{Value, json};
use terragucci_core::Options;

use crate::support::*;

/// What a root says about its plan, whatever it is called.
fn substance(root: &Value) -> Value {
    json!(["status", "plan_digest", "exact_digest", "changes", "outputs", "counts"].map(|name| &root[name]))
}

#[test]
fn every_capture_gives_the_report_of_the_clean_file() {
    for (path, expected) in expected("wrapped") {
        let sandbox = Sandbox::new();
        let ran = sandbox.shell(&format!("terragucci report app=- --out out < $FIXTURES/{path}")).exits(0);
        sandbox.assert_no_canary(&ran);
        let holds = texts(&expected["holds"]);
        let clean: Vec<_> =
            holds.iter().map(|plan| substance(&Run::of_file(&fixture(plan)).json["roots"][0])).collect();
        assert_eq!(list(&sandbox.json()["roots"]).iter().map(substance).collect::<Vec<_>>(), clean, "{path}");
        assert_eq!(ran.stderr.contains("the names of their roots are not known"), holds.len() > 1, "{path}");
        if let [only] = &holds[..] {
            sandbox.shell(&format!("terragucci report app=- --out clean < $FIXTURES/{only}")).exits(0);
            assert_eq!(sandbox.read("out/report.json"), sandbox.read("clean/report.json"), "{path}");
        }
    }
}

#[test]
fn more_ways_to_save_a_plan_read_the_same() {
    let clean = std::fs::read_to_string(fixture("wrapped/plain.json")).unwrap();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| clean.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let stamped = format!("2026-01-01T00:00:00Z start {{x}}\r\n2026-01-01T00:00:01Z {clean}");
    let digest =
        |bytes: Vec<u8>| Run::of_files([("plan.json".into(), bytes)], Options::default()).unwrap().report.change_set;
    for bytes in [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        stamped.into(),
        format!("[{clean}]").into(),
        [b"caf\xe9\n", clean.as_bytes()].concat(),
    ] {
        assert_eq!(digest(bytes), digest(clean.clone().into()));
    }
}

#[test]
fn a_damaged_plan_among_several_fails_alone() {
    let clean = std::fs::read_to_string(fixture("wrapped/plain.json")).unwrap();
    let run =
        Run::of_files([("all.txt".into(), format!("{}\n{clean}", &clean[..3000]).into())], Options::default()).unwrap();
    assert_eq!(column(&run.json["roots"], "status"), ["failed", "planned"]);
}

#[test]
fn each_wrong_file_gets_its_own_message_and_the_right_command() {
    let causes = [
        ("binary.tfplan", "saved binary plan"),
        ("state.json", "a state file"),
        ("show-state.json", "`show -json` of the state"),
        ("show-no-state.json", "`show -json` of the state"),
        ("human.txt", "human-readable text"),
        ("human-color.txt", "human-readable text"),
        ("validate.json", "`validate -json`"),
        ("show-error.txt", "an error message"),
        ("truncated.json", "cut short"),
        ("zero-bytes.json", "empty"),
    ];
    assert_eq!(causes.len() + 1, expected("wrong").len(), "the other one is a UI stream, which is read");
    for (name, cause) in causes {
        let sandbox = Sandbox::new();
        let alone = sandbox.report(fixture("wrapped/wrong").join(name)).exits(2);
        [name, cause, "show -json tfplan"].iter().for_each(|part| assert_has(&alone.stderr, part));
        sandbox.assert_no_canary(&alone);
        sandbox.copy(&format!("wrapped/wrong/{name}"), "plans/bad/plan.json");
        sandbox.copy("cases/moved/plan.json", "plans/good/plan.json");
        sandbox.assert_no_canary(&sandbox.report("plans").exits(1));
        assert_has(sandbox.json()["roots"][0]["error"].as_str().unwrap(), cause);
    }
}

#[test]
fn a_folder_may_hold_much_that_is_no_plan() {
    let sandbox = Sandbox::new();
    let mut plan = read_json(fixture("cases/moved/plan.json"));
    // That of the saved plan.
    plan["timestamp"] = "2026-12-25T04:34:05Z".into();
    sandbox.write("repo/app/plan.json", plan.to_string());
    sandbox.copy("wrapped/wrong/binary.tfplan", "repo/app/tfplan");
    sandbox.copy("wrapped/wrong/state.json", "repo/app/terraform.tfstate");
    let others = [
        "package.json",
        "app/prod.auto.tfvars.json",
        "app/.terraform/plan.json",
        "backup-plan.json",
        "app/main.tf.json",
    ];
    others.iter().for_each(|path| sandbox.write(format!("repo/{path}"), r#"{"name": "CANARY-1"}"#));
    sandbox.write("repo/tsconfig.json", "{ // a comment\n}");
    sandbox.write("repo/notes.txt", "to do");
    sandbox.assert_no_canary(&sandbox.report("repo").exits(0));
    assert_eq!(column(&sandbox.json()["roots"], "path"), ["app"]);
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let refusal =
        |text: Vec<u8>| Run::of_files([("plan.json".into(), text)], Options::default()).err().unwrap().to_string();
    assert_has(
        &refusal(format!(r#"{{"format_version":"1.2","a":{}"#, "[".repeat(100_000)).into()),
        "limit of 200 levels",
    );
    assert_has(&refusal(br#"{"format_version":"2.0","resource_changes":[]}"#.into()), "format version 2");
    assert_has(&refusal(br#"{"resource_changes":"none"}"#.into()), "is not a list");
    assert_has(&refusal(b"{\"resource_changes\":[],\"a\":\"caf\xe9\"}".into()), "neither UTF-8 nor UTF-16");
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge.json")).unwrap().set_len(2 << 30).unwrap();
    assert_has(&sandbox.report("huge.json").exits(2).stderr, "more than 1 GiB");
}

#[test]
fn odd_places_and_names_are_read_and_nothing_is_written_outside_out() {
    let sandbox = Sandbox::new();
    for folder in [&b"a b#c%20"[..], b"bad\xff", b"bad\xfe", b"win\\dows"] {
        sandbox.copy(
            "cases/moved/plan.json",
            std::path::Path::new("in").join(std::ffi::OsStr::from_bytes(folder)).join("plan.json"),
        );
    }
    sandbox.copy("cases/moved/plan.json", "elsewhere/plan.json");
    sandbox
        .shell("cd in && ln -s . loop && ln -s ../elsewhere linked && mkdir broken && ln -s nowhere broken/plan.json")
        .exits(0);
    sandbox
        .shell("terragucci report in ../../up=elsewhere/plan.json --out deep/out; mv deep/out . && rmdir deep")
        .exits(0);
    let report = sandbox.json();
    assert_eq!(
        column(&report["roots"], "path"),
        ["../../up", "a b#c%20", "bad%FE", "bad%FF", "broken", "linked", "win/dows"]
    );
    for root in list(&report["roots"]) {
        match root["plan"]["json"].as_str() {
            Some(stored) => assert!(!stored.contains("..") && sandbox.path("out").join(stored).is_file()),
            None => assert_eq!((&root["path"], &root["status"]), (&json!("broken"), &json!("failed"))),
        }
    }
}

#[test]
fn an_expected_root_that_is_missing_fails() {
    let sandbox = Sandbox::new();
    sandbox.copy("cases/moved/plan.json", "plans/envs/dev/plan.json");
    let lists = [
        "\u{feff}# roots\r\n./envs/dev/\r\n\r\nenvs\\prod\r\n",
        r#"["envs/dev","envs/prod"]"#,
        r#"{"include":[{"root":"envs/dev"},{"dir":"envs/prod"}]}"#,
    ];
    for list in lists {
        sandbox.write("roots.txt", list);
        sandbox.shell("terragucci report plans --expect roots.txt --out out").exits(1);
        let report = sandbox.json();
        assert_eq!(
            (column(&report["roots"], "path"), column(&report["roots"], "status")),
            (vec!["envs/dev".into(), "envs/prod".into()], vec!["planned".into(), "failed".into()])
        );
    }
}

#[test]
fn an_archive_of_plans_is_refused() {
    let sandbox = Sandbox::new();
    for line in ["tar -cf plans.tar", "tar --format=posix -czf plans.tar"] {
        let ran = sandbox.shell(&format!("{line} -C $FIXTURES fleet/before && terragucci report plans.tar")).exits(2);
        assert_has(&ran.stderr, "unpack it");
    }
}
