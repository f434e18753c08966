use serde_json::json;

use super::*;
use crate::servers::{Server, s3_request, wait_until};

#[test]
fn the_report_says_what_each_root_did_also_when_it_failed() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    repo.change("app", &["kept", "gone", "forgotten"].map(|name| data(name, "1")).concat());
    repo.wave(0);
    let secret = "output \"o\" {\n value = \"CANARY-${terraform_data.new.id}\"\n sensitive = true\n}\n";
    repo.root(
        "app",
        &(data("kept", "2") + &data("new", "1") + secret + "removed {\n from = terraform_data.forgotten\n}"),
    );
    let fails = "resource \"terraform_data\" \"b\" {\n input = terraform_data.a.id\n provisioner \"local-exec\" { command = \"false\" }\n}\n";
    repo.change("broken", &(data("a", "1") + fails + &data("c", "terraform_data.b.id")));
    let report = repo.wave(1);
    assert_eq!(report["waves"][0]["state"], "failed");

    let app = root(&report, "app");
    let broken = root(&report, "broken");
    let resource = |name| json!({"address": format!("terraform_data.{name}"), "type": "terraform_data", "provider": "terraform.io/builtin/terraform"});
    assert_eq!(app["resources"], json!([resource("kept"), resource("new")]));
    let done = list(&app["applied_changes"]).iter().map(|change| change["actions"][0].as_str().unwrap());
    assert_eq!(done.collect::<Vec<_>>(), ["forget", "delete", "update", "create"]);
    assert_eq!(app["applied_changes"][2]["attributes"], json!(["input", "output"]));
    assert_eq!([&app["state"]["location"], &app["state"]["versioning"]], ["app/terraform.tfstate", "off"]);
    assert!(app["timings"]["apply_seconds"].as_f64().unwrap() > 0.0);

    assert_has(error_of(&report, "broken"), "Exit status 1. Its output is in the job's log");
    assert_eq!(column(&broken["changes"], "outcome"), ["applied", "failed", "not-started"]);
    assert_eq!(column(&broken["applied_changes"], "address"), ["terraform_data.a"]);
    assert!(broken["resources"].is_null() && broken["plan_digest"].is_string());
}

#[test]
fn an_apply_says_when_its_code_is_not_that_of_its_commit() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.put("notes.md", "no part of a root");
    assert_eq!(repo.wave(0)["notices"], Value::Null);
    repo.root("app", &data("a", "2"));
    assert_eq!(repo.wave(0)["notices"], json!(["this run has edits that are in no commit: app/main.tf"]));
}

#[test]
fn waves_apply_in_turn_with_either_binary() {
    for binary in ["tofu", "terraform"] {
        let Some(repo) = Repo::governed(&format!("binary: {binary}"), &[binary]) else { return };
        repo.run(&format!("cp -R {:?}/* .", repository("examples/layers"))).exits(0);
        repo.commit();
        assert_has(
            &repo.run("terragucci stage tf-apply --wave 2").exits(2).stderr,
            "database, which must follow network",
        );
        let last = repo.apply_as("APPLY --wave 1 --rest", 0).0;
        assert_eq!((&last["run"]["wave"], &last["waves"][0]["reads"]), (&json!(3), &json!([2])));
        let read = &root(&last, "apps/api")["reads"][0];
        assert_eq!((&read["outputs"], &read["why"]), (&json!("applied"), &Value::Null));
        assert_eq!(read_json(repo.path("out/wave-1/report.json"))["waves"][0]["state"], "applied");
        assert_eq!(repo.shell("terragucci upload out").exits(0).stdout.matches("Stored: ").count(), 3);
        assert_eq!(repo.plan("", 0)["totals"]["create"], 0);
    }
}

#[test]
fn a_states_version_comes_from_its_metadata_and_a_lock_is_waited_for() {
    let Some(mut repo) = Repo::governed("", &[]) else { return };
    let Some(server) = Server::s3(&mut repo) else { return };
    for bucket in ["versioned", "plain"] {
        let backend = format!("terraform {{\n{}\n}}\n", server.backend(bucket, "a b/state"));
        let read = "data \"terraform_remote_state\" \"o\" {\n count = 1 - 1\n backend = \"s3\"\n config = { bucket = \"b\", key = \"k\" }\n}\n";
        repo.put(&format!("{bucket}/main.tf"), &(backend + read + &data("a", "1")));
    }
    repo.put(
        "terragucci.yml",
        "steps: [{run: 'touch ~/locked; until [ -e ~/taken ]; do sleep 0.1; done', before: apply, roots: [plain]}]",
    );
    repo.commit();
    repo.commit();
    let report = std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("the step", || repo.path("locked").exists());
            s3_request(&repo, r#"plain/a%20b/state.tflock -X PUT -d '{"ID":"other"}'; touch taken; sleep 5"#);
            s3_request(&repo, "plain/a%20b/state.tflock -X DELETE").exits(0);
        });
        repo.wave(0)
    });
    let outlined = &read_json(repo.path("out/wave.json"))["roots"][0];
    assert_eq!(outlined["state"], json!({"bucket": "plain", "key": "a b/state"}));
    assert_eq!(outlined["external"], json!([{"data": "o", "bucket": "b", "key": "k"}]));
    let state = &root(&report, "versioned")["state"];
    assert_eq!([&state["backend"], &state["location"], &state["versioning"]], ["s3", "s3://versioned/a b/state", "on"]);
    let version = format!("versioned/a%20b/state?versionId={}", state["version_id"].as_str().unwrap());
    assert_has(&s3_request(&repo, &version).exits(0).stdout, "terraform_data");
    let plain = root(&report, "plain");
    assert_eq!(plain["state"]["versioning"], "off");
    assert!(list(&plain["timings"]["lock_waits"]).iter().any(|wait| wait["ms"].as_f64() > Some(500.0)), "{plain:#}");
}

#[test]
fn terragrunt_units_are_gated_and_applied() {
    let Some(repo) = Repo::governed("gate: always", &["terragrunt"]) else { return };
    repo.run(&format!("cp -R {:?}/* .", repository("examples/terragrunt"))).exits(0);
    repo.commit();
    // Without a ledger, nothing knows that wave 1 has yet to apply.
    repo.run("git remote rename origin elsewhere").exits(0);
    let early = repo.apply_as("APPLY --wave 2", 1).0;
    repo.run("git remote rename elsewhere origin").exits(0);
    assert_has(early["roots"][0]["error"].as_str().unwrap(), "mock or missing outputs");
    repo.wave(3);
    repo.approve("");
    let second = repo.apply_as("APPLY --wave 1 --rest", 3).0;
    repo.approve("wave-2");
    let applied = repo.apply_as("APPLY --wave 2", 0).0;
    assert_eq!(applied["waves"][0]["set_digest"], second["waves"][0]["set_digest"]);
    for unit in list(&applied["roots"]) {
        assert_eq!(
            (&unit["terragrunt"]["run_result"], &unit["applied_changes"][0]["actions"]),
            (&json!("succeeded"), &json!(["create"]))
        );
        assert!(repo.path("repo").join(unit["state"]["location"].as_str().unwrap()).exists());
    }
}
