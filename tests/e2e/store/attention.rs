//! What the estate says needs a person, and since when.

use super::*;

#[test]
fn drift_is_dated_by_its_root_and_a_lapsed_check_is_flagged() {
    let bucket = Bucket::new();
    bucket.upload(&[wave(1, "applied", "c1", 0, &["a"])]);
    assert_eq!(bucket.project()["unchecked_seconds"], 720 * 3600);
    bucket.upload(&[
        report("tf-drift", "c1", 100, &["a", "b:idle", "c:idle"]),
        report("tf-drift", "c1", 200, &["a", "b", "c:idle"]),
        report("tf-drift", "c1", 300, &["a:idle", "b", "c"]),
    ]);
    let project = bucket.project();
    assert_eq!(project["drifted_since"], json!({"b": hour(200), "c": hour(300)}));
    assert_eq!(
        (&project["drift_open"]["since"], &project["unchecked_seconds"]),
        (&json!(hour(200)), &json!(420 * 3600))
    );
    bucket.upload(&[report("tf-drift", "c1", 700, &["a:idle"])]);
    assert_eq!(bucket.project()["unchecked_seconds"], Value::Null);
}

#[test]
fn a_pull_requests_mistake_is_no_failure_of_the_estate() {
    let bucket = Bucket::new();
    let mut typo = report("tf-plan", "c1", 0, &["a:failed"]);
    typo["run"]["pull_request"] = json!("7");
    bucket.upload(&[typo]);
    assert_has(&bucket.shell("terragucci estate").exits(0).stdout, "Nothing waits, has drifted or has failed");
    bucket.upload(&[report("tf-plan", "c2", 1, &["a:failed"])]);
    assert_eq!(bucket.project()["failed"], 1);
}

#[test]
fn a_wave_waits_from_its_first_request_until_it_is_approved() {
    let bucket = Bucket::new();
    bucket.upload(&[wave(1, "waiting", "c1", 552, &["a"]), wave(1, "waiting", "c1", 719, &["a"])]);
    assert_eq!(bucket.project()["waiting"][0]["age_seconds"], 7 * 24 * 3600);
    assert_has(
        &bucket.shell("terragucci audit --check").exits(1).stderr,
        &format!("the ledger of {PROJECT} was not read"),
    );

    let approval = json!({"version": 1, "kind": "resolution", "op": "tf-apply", "gate": "wave-1", "timestamp": hour(720), "planDigest": "sha256:c1", "resolvedBy": "ada"});
    bucket.write("ledger/_gates/tf-apply.jsonl", approval.to_string());
    let commit = "git add -A && git -c user.name=bo -c user.email=bo@example.com commit -qm one";
    bucket.shell(&format!("cd ledger && git init -q -b chant/lifecycle && {commit}")).exits(0);
    let audit = format!("terragucci audit --ledger {PROJECT}=ledger");
    assert_has(&bucket.shell(&format!("{audit} && {audit} --check")).exits(0).stdout, "The audit trail is whole.");
    let project = bucket.project();
    assert_eq!((&project["waiting"], &project["approved"][0]["approved_by"]), (&json!([]), &json!("ada")));

    bucket.upload(&[wave(1, "applied", "c2", 721, &["a"])]);
    let project = bucket.project();
    assert_eq!([&project["approved"], &project["superseded"]], [&Value::Null; 2]);
}

#[test]
fn the_history_names_the_author_and_links_to_the_attempt_that_made_the_change() {
    let bucket = Bucket::new();
    let mut first = wave(1, "applied", "c1", 1, &["a"]);
    (first["extensions"], first["run"]["author"], first["run"]["started_by"]) = (json!(1), json!("Grace"), json!("bo"));
    bucket.upload(&[first, wave(1, "applied", "c1", 2, &["a:idle"])]);
    bucket.project();
    let apply = &bucket.document("history.json")["resources"][0]["applies"][0];
    assert_eq!([&apply["author"], &bucket.own("changes.json")["changes"][0]["started_by"]], ["Grace", "bo"]);
    assert_has(&bucket.read(&format!("store/{}", apply["report"].as_str().unwrap())), &hour(1));
    assert_eq!([&bucket.trail()[0]["detail"]["actor"], &bucket.trail()[0]["who"]], [&json!("bo"), &Value::Null]);
}

#[test]
fn a_failure_stays_while_its_fix_waits() {
    let bucket = Bucket::new();
    bucket.upload(&[wave(1, "failed", "c1", 1, &["a:failed"]), wave(1, "waiting", "c2", 2, &["a"])]);
    assert_eq!(bucket.project()["failed"], 1);
    bucket.upload(&[wave(1, "applied", "c2", 3, &["a"])]);
    assert_eq!(bucket.project()["failed"], 0);
}
