use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::apply::{Repo, StandIn};
use crate::stage::serve;
use crate::support::*;

const DESTROY: &str = "envs/prod/search: aws_s3_bucket.legacy_index";

/// With the report on the fleet, which has one destroy and one replacement.
fn reported() -> Option<Repo> {
    let repo = Repo::governed("", &[])?;
    repo.report(fixture("fleet/before")).exits(0);
    Some(repo)
}

#[track_caller]
fn check(repo: &Repo, line: &str) -> Value {
    repo.run(&line.replace("CHECK", "terragucci respond description --report ../out --mode apply")).exits(0);
    repo.json()["intent"].clone()
}

#[test]
fn without_a_service_names_are_matched_and_every_view_says_so() {
    let Some(mut repo) = reported() else { return };
    let before = repo.files("out");
    let ran = repo.run("terragucci respond description --report ../out --title 'Bump tags'").exits(0);
    assert_has(&ran.stdout, &format!("not mentioned: {DESTROY}"));
    assert_has(
        &repo.run("terragucci respond description --report ../out --mode apply").exits(0).stdout,
        "Nothing was checked",
    );
    assert!(repo.files("out") == before);

    let replaced = repo.json()["named"][1]["address"].as_str().unwrap().to_owned();
    for (text, missing) in [
        ("Tags in envs/prod/search, and aws_s3_bucket.legacy_index_2", 2),
        ("Removes an old bucket in envs/prod/search.", 1),
        (&format!("`AWS_S3_BUCKET.legacy_index`, and {replaced}."), 0),
        ("Removes aws_s3_bucket.other, and tidies envs/prod/search/old.", 2),
        ("Drops aws_s3_bucket.legacy_index[0] and module.a[0].aws_s3_bucket.legacy_index", 2),
        ("- Drops the **aws_s3_bucket**.\r\n", 1),
        ("<!-- What do you destroy, as aws_s3_bucket.legacy_index? --> A dropdown for envs/prod/search", 2),
        (r"aws\_s3\_bucket.legacy\_index", 1),
        ("__aws_s3_bucket.legacy_index__.", 1),
        ("Tags in envs/prod/search\n- [ ] This destroys resources", 2),
        ("Tore down envs/prod/search", 1),
        ("This does not delete aws_s3_bucket.legacy_index", 2),
        ("Bump tags", 2),
    ] {
        repo.write("event.json", json!({"pull_request": {"title": "A change", "body": text}}).to_string());
        let intent = check(&repo, "GITHUB_EVENT_PATH=../event.json CHECK --bucket ../store");
        assert_eq!((list(&intent["unmentioned"]).len(), &intent["flagged"]), (missing, &json!(missing > 0)), "{text}");
        assert_eq!(repo.read("out/note.md").contains("The description does not mention"), missing > 0);
        assert_has(&repo.read("out/note.md"), "by matching names");
        let page = terragucci_core::report_json(&repo.read("out/report.html")).unwrap().into_owned();
        assert_eq!(serde_json::from_str::<Value>(&page).unwrap(), repo.json());
        assert_eq!(read_json(repo.path("out/intent.json"))["state_digest"], intent["state_digest"]);
    }
    assert!(
        before
            .iter()
            .filter(|(path, _)| path.starts_with("roots"))
            .all(|(path, text)| repo.files("out")[path] == *text)
    );
    assert_eq!(repo.shell("cat $(find store -name report.json)").stdout, repo.read("out/report.json"));

    StandIn::start(&mut repo, false)
        .set("pulls/1", json!({"title": "Remove aws_s3_bucket.legacy_index", "body": null}));
    assert_eq!(list(&check(&repo, "TG_PR=1 CHECK")["unmentioned"]).len(), 1);
    let cut = "CI_MERGE_REQUEST_TITLE=Remove CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED";
    assert_eq!(list(&check(&repo, &format!("TG_PR=1 {cut}=false CHECK"))["unmentioned"]).len(), 2);
    assert_eq!(list(&check(&repo, &format!("TG_PR=1 {cut}=true CHECK"))["unmentioned"]).len(), 1);
}

#[test]
fn a_root_without_a_plan_is_not_said_to_destroy_nothing() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.root("broken", "resource {");
    repo.plan("", 1);
    repo.run("terragucci respond description --report ../out/report.json --mode apply --title Bump").exits(0);
    assert_eq!(repo.json()["intent"]["status"], "not-confident");
    assert_has(&repo.read("out/note.md"), "no destroy or replacement was seen; 1 root could not be checked");
}

#[test]
fn a_service_decides_and_only_the_base_can_name_it() {
    let Some(repo) = reported() else { return };
    let (url, requests) = serve(repo.path("service"));
    let config = |model| {
        format!(
            "respond: {{description: check}}\ndecide: {{backend: jev, url: '{url}/', model: {model}, token_env: KEY}}"
        )
    };
    repo.put("terragucci.yml", &config("m1"));
    let line = "KEY=CANARY-1 CI_MERGE_REQUEST_TITLE='Drop aws_s3_bucket.legacy_index' CHECK";
    assert_eq!(check(&repo, &format!("{line} --base main"))["model"], "terragucci-matching-rule");
    assert!(requests.lock().unwrap().is_empty());

    for (model, yes, status, flagged) in [
        ("m1", 0.1, "confident", false),
        ("m1", 0.7, "not-confident", false),
        ("m2", 0.9, "unavailable", false),
        ("m1", 7.0, "unavailable", false),
        ("m1", 0.8, "confident", true),
    ] {
        repo.write(
            "service/v1/systemone",
            json!({"model": model, "answers": {"description": {"type": "noul", "noul": yes}}}).to_string(),
        );
        let intent = check(&repo, line);
        assert_eq!((&intent["status"], &intent["flagged"]), (&json!(status), &json!(flagged)), "{model} {yes}");
    }
    let intent = repo.json()["intent"].clone();
    let request = requests.lock().unwrap().pop().unwrap();
    assert_eq!(
        [&intent["probability"], &intent["threshold"], &json!(list(&intent["unmentioned"]).len())],
        [&json!(0.8), &json!(0.8), &json!(1)]
    );
    assert_has(&request, "Bearer CANARY-1");
    let state = request.split_once(r#"{"model":"m1","state":"#).unwrap().1.split_once(r#","questions":"#).unwrap().0;
    assert_eq!(serde_json::from_str::<Value>(state).unwrap()["plan"]["destroys"], json!([DESTROY]));
    assert_eq!(
        intent["state_digest"],
        format!("sha256:{}", String::from_iter(Sha256::digest(state).iter().map(|byte| format!("{byte:02x}"))))
    );
}
