use super::*;

#[test]
fn past_500_runs_the_archive_keeps_the_rows_for_the_trail_and_the_metrics() {
    let bucket = Bucket::new();
    let plan = |number: i64| {
        let mut run = report("tf-plan", &format!("p{number}"), number, &["a"]);
        run["run"]["pull_request"] = json!(number.to_string());
        run
    };
    let mut runs: Vec<_> = (1..510).map(plan).collect();
    runs.extend([wave(1, "applied", "p1", 3, &["a"]), wave(1, "applied", "p2", 4, &["a"])]);
    for run in &runs {
        let path =
            terragucci_store::keys::run_path(&terragucci_model::Report::parse(&run.to_string()).unwrap().run).unwrap();
        bucket.write(format!("store/{PROJECT}/{path}/report.json"), run.to_string());
        bucket.write(format!("store/{PROJECT}/{path}/report.html"), "");
    }
    bucket.shell("terragucci reindex").exits(0);
    bucket.upload([&plan(600), &plan(2), &plan(0)]);
    let index = bucket.own("index.json");
    assert_eq!(
        (list(&index["reports"]).len(), &index["left_out"]),
        (501, &json!({"newest": hour(10), "days": {"2026-10-01": 12}}))
    );
    assert_eq!(list(&bucket.own("archive/2026-10-01.json")["reports"]).len(), 12);
    assert_eq!(bucket.document("index.json")["left_out"], json!({"newest": hour(10)}));
    assert_has(&bucket.read(&format!("store/{PROJECT}/index.html")), "The folder archive/ has those 12 rows.");
    let expected = bucket.contents();
    bucket.forget_derived();
    bucket.shell("terragucci reindex").exits(0);
    bucket.assert_holds(&expected);

    bucket.project();
    let lead = &bucket.document("dora.json")["estate"]["lead_time"];
    assert_eq!((bucket.trail().len(), &lead["changes"], &lead["median_seconds"]), (2, &json!(2), &json!(7200)));
}

#[test]
fn the_other_caps_say_what_they_left_out() {
    let bucket = Bucket::new();
    let mut large = wave(1, "applied", "c0", 0, &["a"]);
    large["roots"][0]["applied_changes"] = (0..19_999)
        .map(|n| json!({"address": format!("a.b[{n}]"), "type": "a", "actions": ["create"], "attributes": []}))
        .collect();
    large["named"] =
        (0..60).map(|n| json!({"root": "a", "address": format!("a.c[{n}]"), "action": "delete"})).collect();
    bucket.upload([&wave(1, "applied", "c1", 1, &["a"]), &wave(1, "applied", "c2", 2, &["a"]), &large]);
    let (changes, row) = (bucket.own("changes.json"), &bucket.own("index.json")["reports"][2]);
    assert_eq!((list(&changes["changes"]).len(), &changes["left_out"]["newest"]), (20_000, &json!(hour(0))));
    assert_eq!((list(&row["destroys"]).len(), &row["destroys_total"]), (50, &json!(60)));
    bucket.shell("terragucci estate").exits(0);
    assert_eq!(bucket.document("history.json")["left_out"][PROJECT], hour(0));

    let bucket = Bucket::new();
    for hours in 0..21 {
        let mut run = wave(1 + hours as u32, "applied", &format!("c{hours}"), hours, &["a:idle"]);
        let folder = bucket.directory(&run);
        let spans: Vec<_> = (0..25).map(|start| json!({"phase": "plan", "start": hour(start)})).collect();
        let own = json!({"number": run["run"]["wave"].take(), "roots": [], "reads": [], "state": "applied", "gate": "", "spans": spans, "jobs": [{"state": "applied", "updated": hour(hours)}]});
        let view = json!({"schema": "terragucci.run/v1", "project": PROJECT, "commit": format!("c{hours}"), "updated": hour(hours), "roots": [], "waves": [own]});
        bucket.write(format!("{folder}/wave.json"), view.to_string());
        bucket.shell(&format!("terragucci upload {folder}")).exits(0);
    }
    let (state, wave) = (&bucket.own("states.json")["roots"][0], &bucket.own("runs/c0/run.json")["waves"][0]);
    assert_eq!((list(&state["versions"]).len(), &state["left_out"]["newest"]), (20, &json!(hour(0))));
    assert_eq!((list(&wave["spans"]).len(), &wave["spans_left_out"]), (24, &json!(true)));
    assert_eq!(bucket.project()["states"][0]["versions_left_out"], true);
}
