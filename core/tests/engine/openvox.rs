//! OpenVox and Puppet fleets.

use std::path::Path;

use serde_json::{Value, json};
use terragucci_core::Options;

use crate::support::*;

fn read(path: &Path) -> Result<Run, terragucci_model::Error> {
    Run::of_files([("run/plan.json".into(), std::fs::read(path).unwrap())], Options::default())
}

fn assert_as_expected(folder: &Path, only: &str) {
    for (path, expected) in read_json(folder.join("expected.json"))["files"].as_object().unwrap() {
        if !path.starts_with(only) {
            continue;
        }
        if expected["format"].is_null() {
            let named =
                if expected["shape"] == "not-a-report" { "last_run_summary.yaml" } else { "Puppet report format" };
            assert_has(read(&folder.join(path)).err().unwrap().message(), named);
            continue;
        }
        let run = read(&folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
        let (root, host) = (&run.json["roots"][0], &run.json["roots"][0]["openvox"]);
        assert_eq!(
            [&root["path"], &host["report_format"], &host["status"]],
            [&expected["host"], &expected["format"], &expected["status"]],
            "{path}"
        );
        assert!(expected["noop"].is_null() || host["noop"] == expected["noop"], "{path}");
        let count =
            |test: &dyn Fn(&Value) -> bool| json!(list(&root["changes"]).iter().filter(|change| test(change)).count());
        let has_event = |change: &Value, status: &str| {
            list(&change["attributes"]).iter().any(|attribute| attribute["openvox"]["status"] == status)
        };
        assert_eq!(
            count(&|change| change["openvox"]["outcome"] == "applied" || has_event(change, "success")),
            expected["changed"],
            "{path}"
        );
        assert_eq!(count(&|change| change["openvox"]["outcome"] == "failed"), expected["failed"], "{path}");
        // Puppet's own counts leave out a refresh that a noop run only logs.
        assert_eq!(count(&|change| has_event(change, "noop")), expected["pending"], "{path}");
        assert_eq!(count(&|change| change["openvox"]["corrective"] == true), expected["corrective"], "{path}");
        assert_eq!(json!(list(&host["skipped"]).len()), expected["skipped"], "{path}");
        let removed = list(&run.json["named"])
            .iter()
            .filter(|named| named["action"] == "delete" && named["openvox"]["outcome"] == "applied");
        assert_eq!(column(&removed.cloned().collect(), "address"), sorted(texts(&expected["removed"])), "{path}");
        assert!(!run.everything().contains("CANARY-"), "{path}");
        if let Some(twin) =
            path.strip_suffix(".yaml").map(|stem| folder.join(format!("{stem}.json"))).filter(|twin| twin.exists())
        {
            assert_eq!(read(&twin).unwrap().json, run.json, "{path}");
        }
    }
}

#[test]
fn every_run_gives_its_expected_answer_and_no_secret() {
    assert_as_expected(&runs(""), "");
}

#[test]
fn older_formats_and_puppetdbs_shapes_give_their_expected_answers() {
    let Some(folder) = shared("corpus/openvox") else { return };
    assert_as_expected(&folder, "public/");
    assert_as_expected(&folder, "cases/format12-example");
    for (name, outcome) in
        [("foreman-2.6.5-errors.yaml", "compile-failed"), ("foreman-3.5.1-catalog-errors.yaml", "cached-catalog")]
    {
        assert_eq!(read(&folder.join("public").join(name)).unwrap().json["roots"][0]["openvox"]["outcome"], outcome);
    }
}

#[test]
fn each_outcome_is_told_apart_and_a_silent_host_is_missed() {
    let logs = json!([{"level": "err", "source": "Puppet", "message": "Could not retrieve catalog from remote server: syntax error"}]);
    let output = json!([{"level": "err", "source": "/Stage[main]/Main/Exec[x]/returns", "message": "CANARY-output"}]);
    let files = [
        run_report("a", 0, json!({"status": "failed", "logs": logs})),
        run_report("b", 0, json!({"logs": logs, "cached_catalog_status": "on_failure", "master_used": "old:8140"})),
        run_report("c", 0, json!({"resource_statuses": {"File[x]": {"skipped": true}, "File[y]": null}})),
        run_report("d", 0, json!({})),
        run_report("e", 0, json!({"status": "failed", "logs": output})),
    ];
    let options = Options { expected: vec!["silent".into()], ..Options::default() };
    let run = Run::of_files(files, options).unwrap();
    assert_eq!(
        column(&run.json["openvox"]["hosts"], "outcome"),
        ["missing", "compile-failed", "failed", "cached-catalog", "skipped", "unchanged"]
    );
    assert_eq!((run.groups().len(), &run.json["roots"][1]["openvox"]["server_used"]), (5, &json!("old:8140")));
    assert_eq!(column(&run.json["holes"], "address"), ["File[y]"]);
    assert!(!run.everything().contains("CANARY-"));
    assert_has(&run.show("is:cached-catalog"), "in 1 of 6 hosts");
}

#[test]
fn puppetdbs_query_shape_is_read() {
    let row = |title: &str, status: &str| json!({"resource_type": "File", "resource_title": title, "property": "ensure", "old_value": "file", "new_value": "absent", "status": status});
    let events = json!({"href": "/", "data": [row("/a", "success"), row("/b", "skipped")]});
    let query = json!([{"certname": "a", "start_time": "2026-03-02T09:00:00Z", "report_format": 12, "resource_events": events}]);
    let run = Run::of_files([("reports.json".into(), query.to_string().into())], Options::default()).unwrap();
    assert_eq!(
        (column(&run.json["named"], "address"), &run.json["roots"][0]["openvox"]["skipped"]),
        (vec!["File[/a]".into()], &json!(["File[/b]"]))
    );
}

#[test]
fn a_report_that_is_cut_short_never_passes_for_a_whole_one() {
    let whole = std::fs::read_to_string(runs("fleet/web01.example.com/202612250436.yaml")).unwrap();
    for end in [0, 60, whole.find("\nmetrics:").unwrap(), whole.find("\n  Exec[").unwrap()] {
        let run = Run::of_files([("web01/202612250436.yaml".into(), whole[..end].into())], Options::default());
        assert!(
            run.is_err_and(|error| error.message().starts_with("web01/"))
                || end > whole.find("\nresource_statuses:").unwrap()
        );
    }
    let cut = Run::of_files([("a.yaml".into(), whole[..whole.find("\n  Exec[").unwrap()].into())], Options::default())
        .unwrap();
    assert_has(&cut.report.holes[0].reason, "it may be cut short");
}

#[test]
fn an_older_run_never_stands_for_an_unreadable_newest_one() {
    let stored = |name: &str| (format!("a/{name}.json"), run_report("a", 10, json!({})).1);
    let empty = |name: &str| (format!("a/{name}.json"), Vec::new());
    let run = Run::of_files(
        [stored("202603020910"), empty("202603020940"), run_report("b", 0, json!({}))],
        Options::default(),
    )
    .unwrap();
    assert_eq!(
        (column(&run.json["roots"], "path"), column(&run.json["roots"], "status")),
        (vec!["a".into(), "b".into()], vec!["failed".into(), "planned".into()])
    );
    let error = run.report.roots[0].error.clone().unwrap();
    assert!(error.contains("a/202603020940.json") && !error.contains("terraform"), "{error}");
    let run = Run::of_files([empty("202603020840"), stored("202603020910")], Options::default()).unwrap();
    assert_eq!(column(&run.json["openvox"]["hosts"], "outcome"), ["unchanged"]);
}

#[test]
fn a_recovered_or_unfinished_run_is_named_and_output_stays_out_of_an_error() {
    let event = json!({"property": "ensure", "status": "failure", "message": "it returned 1\nCANARY-output"});
    let failure =
        json!({"status": "failed", "resource_statuses": {"Package[app]": {"failed": true, "events": [event]}}});
    let files = [
        run_report("a", 10, failure.clone()),
        run_report("a", 40, json!({})),
        run_report("b", 10, failure),
        run_report("c", 10, json!({"transaction_completed": false})),
        run_report("d", 10, json!({"cached_catalog_status": "on_failure"})),
    ];
    let options = Options { since: Some("2026-03-02T09:00:00Z".into()), ..Options::default() };
    let run = Run::of_files(files, options).unwrap();
    let all = run.everything();
    assert_has(&all, "Failed in an earlier run of the window (1)");
    assert_has(&all, "no new catalog could be had");
    assert!(!all.contains("CANARY-") && !all.contains("Of 0 resources") && run.report.roots[0].changes.is_empty());
    assert_eq!(run.report.roots[1].error.as_deref(), Some("Package[app]: it returned 1"));
    assert_eq!(column(&run.json["holes"], "root"), ["c"]);
}

#[test]
fn a_host_whose_run_did_not_complete_is_not_called_unchanged() {
    let unfinished = || run_report("a", 0, json!({"transaction_completed": false}));
    let run = Run::of_files([unfinished(), run_report("b", 0, json!({}))], Options::default()).unwrap();
    assert_has(&run.everything(), "on 2 hosts: 1 unchanged.");
    let alone = Run::of_files([unfinished()], Options::default()).unwrap().everything();
    assert_has(&alone, "1 partial host on 1 host.");
}

#[test]
fn the_headline_names_a_fleet_that_is_mostly_silent_and_an_audited_change() {
    let old = |host| run_report(host, 0, json!({"time": "2026-01-02T09:00:00Z"}));
    let event = json!({"property": "mode", "status": "audit", "previous_value": "0644", "desired_value": "0600"});
    let audited = run_report("c", 0, json!({"resource_statuses": {"File[x]": {"events": [event]}}}));
    let run = Run::of_files([old("a"), old("b"), audited], Options::default()).unwrap();
    assert_has(&run.everything(), "2 silent hosts and 1 audited change");
}
