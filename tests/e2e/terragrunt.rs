use serde_json::json;

use crate::support::*;

#[test]
fn every_run_gives_its_units_with_their_results() {
    for (path, expected) in expected("terragrunt") {
        let (sandbox, without_plan) = (Sandbox::new(), sorted(texts(&expected["without_plan"])));
        sandbox.assert_no_canary(&sandbox.report(fixture(&path)).exits(i32::from(!without_plan.is_empty())));
        let report = sandbox.json();
        let roots = list(&report["roots"]);
        let results = roots
            .iter()
            .map(|root| (root["path"].as_str().unwrap().to_owned(), root["terragrunt"]["run_result"].clone()));
        assert_eq!(results.collect::<serde_json::Value>(), expected["results"], "{path}");
        assert_eq!(
            column(&roots.iter().filter(|root| root["status"] == "failed").cloned().collect(), "path"),
            without_plan
        );
        assert_eq!(roots[0]["terragrunt"]["stack_file"], "apps/terragrunt.stack.hcl");
        for root in roots {
            let reads =
                list(&report["mock_reads"]).iter().filter(|read| read["unit"] == root["path"]).cloned().collect();
            let wanted = list(&expected["read_mocks"])
                .contains(&root["path"])
                .then(|| texts(&expected["dependencies"][root["path"].as_str().unwrap()]));
            assert_eq!(column(&reads, "upstream"), wanted.unwrap_or_default(), "{path}");
        }
    }
}

#[test]
fn a_log_that_is_named_is_no_root_with_or_without_mocks() {
    for name in ["change", "first-plan-mocked"] {
        let (sandbox, folder) = (Sandbox::new(), fixture(&format!("terragrunt/{name}")));
        sandbox
            .shell(&format!("cp -R {folder:?} run; mv run/run.log .; terragucci report run run.log -o out"))
            .exits(0);
        assert_eq!(list(&sandbox.json()["roots"]).len(), 4);
    }
}

#[test]
fn a_failure_gives_its_cause_without_the_source_it_quotes() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .shell("cd $FIXTURES/terragrunt/failed && terragucci report plans run-report.json --out $HOME/out")
        .exits(1);
    assert_has(&ran.stdout, "Size must be at most 100.");
    assert_has(&ran.stdout, "not planned, because db failed first");
    assert!(!ran.stdout.contains("var.size"));
}

#[test]
fn the_run_report_may_be_csv() {
    let sandbox = Sandbox::new();
    sandbox.copy("cases/moved/plan.json", "run/json/a/tfplan.json");
    sandbox.write(
        "run/report.csv",
        "Name,Started,Ended,Result,Reason,Cause\na,,,succeeded,,\nb,,,failed,run error,\"one,\ntwo\"\nc,,,excluded,,\n",
    );
    sandbox.report("run").exits(1);
    let report = sandbox.json();
    assert_eq!(column(&report["roots"], "path"), ["a", "b"]);
    assert_eq!(report["roots"][1]["error"], json!("one,\ntwo"));
}
