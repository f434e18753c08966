//! The ways in which a store could lose or misstate a run.

use super::*;

const RUN: &str = "2026/10/c1/tf-apply-wave-1";

#[test]
fn a_rerun_keeps_the_earlier_attempt_in_whatever_order_they_come() {
    let mut runs = [
        wave(1, "waiting", "c1", 1, &["a"]),
        wave(1, "applied", "c1", 2, &["a"]),
        wave(1, "applied", "c1", 3, &["a:idle"]),
    ];
    runs[1]["extensions"] = json!(1);
    runs[1]["waves"][0]["approval"] = json!("approved");
    runs[1]["waves"][0]["gate"] = json!({"branch": "b", "path": "p", "approved_by": "ada"});
    let bucket = Bucket::new();
    bucket.upload(&runs);
    let expected = bucket.contents();
    assert_has(&expected[&format!("{PROJECT}/{RUN}/report.html")], &hour(3));
    let rows = bucket.own("index.json")["reports"].clone();
    assert_eq!((column(&rows, "finished"), &rows[0]["path"]), (vec![hour(3), hour(2), hour(1)], &json!(RUN)));
    for row in list(&rows) {
        assert_has(
            &bucket.read(&format!("store/{PROJECT}/{}/report.html", row["path"].as_str().unwrap())),
            row["finished"].as_str().unwrap(),
        );
    }
    assert_eq!(bucket.own("changes.json")["changes"][0]["path"], rows[1]["path"]);

    bucket.upload(&runs);
    bucket.assert_holds(&expected);
    for order in [[2, 1, 0], [1, 2, 0], [0, 2, 1]] {
        let late = Bucket::new();
        late.upload(order.map(|at| &runs[at]));
        late.assert_holds(&expected);
    }

    assert_eq!(bucket.project()["waiting"], json!([]));
    assert_eq!(column(&json!(bucket.trail()), "result"), ["waiting", "applied", "applied"]);
    assert_eq!(bucket.document("history.json")["resources"][0]["applies"][0]["approver"], "ada");
}

#[test]
fn a_damaged_document_is_left_alone_until_reindex_sets_it_aside() {
    let bucket = Bucket::new();
    bucket.upload([&wave(1, "applied", "c1", 1, &["a"])]);
    let (inventory, second) =
        (format!("store/{PROJECT}/inventory.json"), bucket.directory(&wave(1, "applied", "c2", 2, &["b"])));
    for damage in [
        "{\"schema\": \"terragucci.inventory/v1\", \"roo",
        "{\"schema\": \"terragucci.inventory/v2\", \"roots\": []}",
        "",
    ] {
        bucket.write(&inventory, damage);
        let ran = bucket.shell(&format!("terragucci upload {second}")).exits(1);
        assert_has(&ran.stderr, "inventory.json: ");
        assert_has(&ran.stderr, "terragucci reindex");
        assert_eq!(bucket.read(&inventory), damage);
    }
    assert_eq!(list(&bucket.own("changes.json")["changes"]).len(), 2);
    bucket.write(format!("store/{PROJECT}/index.json"), "[]");
    bucket.shell("terragucci estate").exits(1);
    let estate = bucket.document("estate.json");
    assert_eq!((&estate["projects"][0]["status"], &estate["totals"]["unreadable"]), (&json!("error"), &json!(1)));

    bucket.shell("terragucci reindex").exits(0);
    assert_eq!(bucket.shell(&format!("cat store/{PROJECT}/index.json.damaged-*")).stdout, "[]");
    assert_eq!(column(&bucket.own("inventory.json")["roots"], "root"), ["a", "b"]);
    assert_eq!(bucket.document("estate.json")["totals"]["resources"], 2);

    bucket.write(format!("store/{PROJECT}/{RUN}/report.json"), "{");
    assert_has(
        &bucket.shell("terragucci reindex").exits(1).stderr,
        "c1/tf-apply-wave-1/report.json: this JSON stops early",
    );
    assert_eq!(column(&bucket.document("index.json")["reports"], "commit"), ["c2"]);
    bucket.shell("terragucci reindex --bucket-prefix elsewhere").exits(2);
}

#[test]
fn unknown_fields_and_files_survive() {
    let bucket = Bucket::new();
    bucket.upload([&wave(1, "applied", "c1", 1, &["a"])]);
    let documents = [
        ("index.json", "reports"),
        ("inventory.json", "roots"),
        ("changes.json", "changes"),
        ("states.json", "roots"),
        ("edges.json", "roots"),
        ("runs/c1/run.json", "waves"),
    ];
    for (name, rows) in documents {
        let mut document = bucket.own(name);
        (document["later"], document[rows][0]["later"]) = (json!(9007199254740993u64), json!({"a": [1]}));
        bucket.write(format!("store/{PROJECT}/{name}"), format!("\u{feff}{document}"));
    }
    bucket.write("store/views/tf-plan/report.json", "another tool's");
    bucket.upload([&wave(1, "applied", "c1", 2, &["a"])]);
    bucket.shell("terragucci reindex").exits(0);
    for (name, rows) in documents {
        let document = bucket.own(name);
        assert_eq!(document["later"], json!(9007199254740993u64), "{name}");
        assert!(list(&document[rows]).iter().any(|row| row["later"] == json!({"a": [1]})), "{name}");
    }
}

#[test]
fn drift_is_cleared_only_by_a_check_that_saw_its_roots() {
    let check = |hours, roots: &[&str]| report("tf-drift", "c1", hours, roots);
    let runs = [
        check(1, &["a", "b:idle"]),
        check(2, &["a", "b:idle"]),
        check(3, &["a:failed", "b:failed"]),
        check(4, &["a:idle", "b:failed"]),
        check(5, &["a:idle", "b:idle"]),
    ];
    let bucket = Bucket::new();
    bucket.upload(&runs[..3]);
    let (project, open) = (bucket.project(), json!({"since": hour(1), "roots": ["a"]}));
    assert_eq!((&project["drifted"], &project["drift_open"], &project["failed"]), (&json!(1), &open, &json!(2)));
    bucket.upload([&runs[4], &runs[3], &runs[1]]);
    let rows = bucket.own("index.json")["reports"].clone();
    assert_eq!(
        Vec::from_iter(list(&rows).iter().map(|row| row["drift_cleared"] == open)),
        [false, true, false, false, false]
    );
    assert_eq!(
        (&rows[3]["drift_since"], &bucket.document("index.json")["reports"][1]["drift_cleared"]),
        (&json!(hour(1)), &open)
    );
    assert_eq!(bucket.project()["drifted"], 0);
    let restore =
        json!({"restored": 1, "open": 0, "median_seconds": 3 * 3600, "apply_restored": 0, "drift_restored": 1});
    assert_eq!(bucket.document("dora.json")["estate"]["restore"], restore);
}

#[test]
fn a_wave_waits_until_it_runs_again() {
    let bucket = Bucket::new();
    bucket.upload([&wave(2, "waiting", "c1", 24, &["b"]), &wave(1, "applied", "c2", 25, &["a"])]);
    let project = bucket.project();
    let waiting = &project["waiting"][0];
    assert_eq!(
        [&project["apply"]["commit"], &waiting["commit"], &waiting["age_seconds"]],
        [&json!("c2"), &json!("c1"), &json!(29 * 86_400)]
    );
    bucket.upload([&wave(2, "applied", "c2", 26, &["b"])]);
    let project = bucket.project();
    assert_eq!((&project["waiting"], &project["superseded"][0]["commit"]), (&json!([]), &json!("c1")));
}

#[test]
fn a_failed_wave_counts_until_it_runs_again() {
    let bucket = Bucket::new();
    bucket.upload([&wave(2, "failed", "c1", 1, &["b:failed"]), &wave(1, "applied", "c2", 2, &["a"])]);
    assert_has(&bucket.shell("terragucci estate").exits(0).stderr, "The audit trail lacks 2 apply runs");
    let project = bucket.project();
    assert_eq!((&project["failed"], &project["still_failed"][0]["commit"]), (&json!(1), &json!("c1")));
    bucket.upload([&wave(2, "applied", "c2", 3, &["b"])]);
    assert_eq!(bucket.project()["failed"], 0);
}

#[test]
fn a_bare_report_gets_its_page_and_its_trace_a_link_and_a_lost_index_is_noticed() {
    let (bucket, trace) = (Bucket::new(), "0123456789abcdef".repeat(2));
    bucket.upload([&report("tf-plan", "c1", 1, &["a"]), &report("tf-plan", "c2", 2, &["a"])]);
    let mut run = report("tf-plan", "c3", 3, &["a"]);
    (run["run"]["trace_id"], run["run"]["trace_url"]) = (json!(trace), json!("https://example.com/t"));
    let folder = bucket.directory(&run);
    let ran = bucket
        .shell(&format!("rm {folder}/report.html store/{PROJECT}/index.json; terragucci upload {folder}"))
        .exits(0);
    assert_has(&ran.stderr, "`terragucci reindex` brings them back");
    let page = format!("{PROJECT}/2026/10/c3/tf-plan/report.html");
    assert_has(&bucket.read(&format!("store/{page}")), "id=\"terragucci-report\"");
    assert_has(&bucket.read(&format!("store/traces/{trace}.html")), &format!("url=../{page}"));
    assert_eq!(bucket.own("index.json")["reports"][0]["trace_url"], "https://example.com/t");
}

#[test]
fn only_an_apply_makes_a_stale_edge_current() {
    let reading = |mut report: Value| {
        report["roots"][0]["reads"] = json!([{"upstream": "net", "data": "net", "outputs": "applied"}]);
        report
    };
    let mut planned = reading(report("tf-plan", "c3", 4, &["app"]));
    planned["run"]["pull_request"] = json!("7");
    let bucket = Bucket::new();
    for (run, status) in [
        (reading(wave(2, "applied", "c1", 2, &["app"])), "unknown"),
        (wave(1, "applied", "c2", 3, &["net"]), "stale"),
        (reading(report("tf-drift", "c2", 3, &["app:idle"])), "stale"),
        (planned, "stale"),
        (reading(wave(2, "applied", "c2", 5, &["app:idle"])), "current"),
    ] {
        bucket.upload([&run]);
        assert_eq!(bucket.project()["edges"][0]["status"], status, "after {}", run["run"]);
        bucket.own("edges.json");
    }
}

#[test]
fn an_edited_audit_trail_is_noticed() {
    let bucket = Bucket::new();
    let mut run = wave(1, "applied", "c0ffee", 6 * 24 + 12, &["a"]);
    run["run"]["project"] = json!("github.com/acme/infra");
    bucket.upload([&run]);
    assert_has(&bucket.shell("terragucci audit --check").exits(1).stderr, "lacks 1 event");
    bucket.project();
    assert_eq!(bucket.trail()[0]["id"], "sha256:353a00bb28776daecf64bc997c26a2efedb8fd4d50b69e779ba2ff2f1280c144");
    bucket.upload([&wave(1, "applied", "c1", 1, &["a"]), &wave(1, "failed", "c2", 2, &["a:failed"])]);
    bucket.shell("terragucci audit && terragucci audit --check && cp store/audit.jsonl sound").exits(0);
    for (edit, fault) in
        [("1d", "before line 1"), ("2s/applied/failed/", "before line 3"), ("3s/failed/applied/", "names as its last")]
    {
        let ran = bucket
            .shell(&format!("sed '{edit}' sound > store/audit.jsonl; terragucci audit; terragucci audit --check"))
            .exits(1);
        assert_eq!(ran.stderr.matches(fault).count(), 2, "{}", ran.stderr);
        assert_has(&bucket.read("store/audit.html"), "and the trail was edited");
        assert_has(&bucket.shell("terragucci estate").exits(0).stderr, "The audit trail was edited");
        for name in ["audit.json", "estate.json", "history.json"] {
            bucket.document(name);
        }
        bucket.shell("terragucci audit --accept-edits && terragucci audit --check").exits(0);
        assert_eq!(list(&bucket.document("audit.json")["accepted_edits"]).len(), 1);
        bucket.shell("cp sound store/audit.jsonl; rm store/audit.json; terragucci audit").exits(0);
    }
    bucket.shell(&format!("terragucci audit --ledger {PROJECT}=/nowhere")).exits(1);
    assert_eq!(bucket.document("audit.json")["projects"][0]["ledger"], "error");
    bucket.shell("echo '{' > store/audit.json; terragucci audit").exits(1);
    assert_eq!(bucket.read("store/audit.json"), "{\n");
    bucket.shell("terragucci audit --check --bucket ./mistyped").exits(1);
}

#[test]
fn no_name_leaves_the_store_and_bad_input_writes_nothing() {
    let bucket = Bucket::new();
    let named = |name: &str, value: &str| {
        let mut run = wave(1, "applied", "../../c#1", 1, &["a"]);
        run["run"][name] = json!(value);
        bucket.directory(&run)
    };
    for (folder, flags) in [
        (named("project", "views/a"), ""),
        (named("finished", "soon"), ""),
        (named("binary", ""), "--bucket ftp://b"),
        (named("binary", ""), "--bucket-prefix ../x"),
        (named("binary", ""), "--bucket no-keys"),
        ("nowhere".into(), ""),
    ] {
        bucket.shell(&format!("terragucci upload {folder} {flags}")).exits(2);
    }
    assert!(!bucket.path("store").exists());
    bucket
        .shell(&format!(
            "terragucci upload {} && terragucci estate && terragucci reindex",
            named("project", "forge:3000/../../a b")
        ))
        .exits(0);
    let run = "forge%3A3000/~2E~2E/~2E~2E/a%20b/2026/10/..~2F..~2Fc%231/tf-apply-wave-1/report.html";
    assert_eq!(bucket.document("estate.json")["recent"][0]["report"], run);
    assert!(bucket.path("store").join(&*percent_encoding::percent_decode_str(run).decode_utf8_lossy()).exists());
}
