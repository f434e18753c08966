//! `--shares` and `merge`.

use super::*;
use crate::apply::{data, reader_of};

const MARKED: &str = "variable \"v\" {\n default = \"CANARY-shared-by-two\"\n sensitive = true\n}\n";

/// A branch that updates, destroys and reads across six roots. Only `marked` knows that `copy` holds a secret.
pub(super) fn estate() -> Option<Repo> {
    let repo = Repo::governed("", &[])?;
    let write = |size: usize| {
        repo.root("up", &format!("output \"o\" {{ value = {size} }}\n"));
        repo.root("reader", &reader_of("up"));
        repo.root("marked", &(MARKED.to_owned() + &data("a", &format!("[var.v, {size}]"))));
        repo.root("copy", &data("a", &format!("[\"CANARY-shared-by-two\", {size}]")));
        repo.root("dev", &data("size", &size.to_string()));
        repo.root("prod", &(data("size", &size.to_string()) + &if size == 1 { data("old", "1") } else { "".into() }));
        repo.commit();
    };
    write(1);
    repo.apply_as("APPLY --wave 1 --rest", 0);
    repo.run("git checkout -qb change").exits(0);
    write(2);
    Some(repo)
}

/// Runs each share, and checks that none prints or writes a canary.
fn plan_shares(repo: &Repo, stage: &str, count: usize) {
    repo.shell("rm -rf out shares").exits(0);
    for share in 1..=count {
        let ran = repo.run(&format!("terragucci stage {stage} --shares {count} --share {share} --out ../out/{share}"));
        repo.assert_no_canary(&ran.exits(0));
    }
    repo.shell("mv out shares").exits(0);
}

#[track_caller]
fn merge(repo: &Repo, exit: i32) -> Value {
    repo.stage("", "terragucci merge ../shares --out ../out", exit).0
}

#[test]
fn a_merged_report_is_that_of_one_job_and_its_review_holds_at_the_apply() {
    let Some(repo) = estate() else { return };
    let whole = repo.plan("--base main", 0);
    assert_eq!(list(&whole["roots"]).len(), 6);
    for count in [1, 2, 7] {
        plan_shares(&repo, "tf-plan --base main", count);
        assert_eq!(substance(&merge(&repo, 0)), substance(&whole), "{count} shares");
    }
    // The next push takes its plans from the merged report.
    let again = repo.plan("--base main --reuse ../out", 0);
    assert!(list(&again["roots"]).iter().all(|root| root["reused"].is_object()));

    merge(&repo, 0);
    repo.run("mv ../out ../plan && git checkout -q main && git merge -q change").exits(0);
    let waiting = repo.apply_as("APPLY --wave 1 --reviewed ../plan", 3).0;
    assert_eq!(waiting["waves"][0]["unshown"], Value::Null);
    assert_eq!(root(&waiting, "prod")["plan_digest"], root(&whole, "prod")["plan_digest"]);
    repo.approve("");
    repo.run("terragucci stage tf-apply --wave 1 --rest --reviewed ../plan --out ../applied").exits(0);
}

#[test]
fn the_roots_of_a_missing_share_fail_and_a_stranger_is_refused() {
    let Some(repo) = estate() else { return };
    plan_shares(&repo, "tf-plan --base main --root dev,prod", 2);
    let other_key =
        repo.run("TERRAGUCCI_PLAN_KEY=0123456789abcdef0123456789abcdef terragucci merge ../shares").exits(2);
    assert_has(&other_key.stderr, "written with another key");

    repo.shell("rm -r shares/2").exits(0);
    let report = merge(&repo, 1);
    let errors = Vec::from_iter(list(&report["roots"]).iter().map(|root| root["error"].as_str()));
    assert!(errors.len() == 2 && errors.contains(&None), "{errors:?}");
    assert_has(errors.iter().flatten().next().unwrap(), "share 2 of 2 left no result");

    repo.commit();
    assert_has(&repo.run("terragucci merge ../shares").exits(2).stderr, "not checked out here");
    repo.run("terragucci stage tf-plan --base main --root dev,prod --shares 2 --share 2 --out ../shares").exits(0);
    assert_has(&repo.run("terragucci merge ../shares").exits(2).stderr, "are not of one run");
}

#[test]
fn a_secret_that_only_a_missing_share_knows_is_not_published() {
    let Some(repo) = estate() else { return };
    plan_shares(&repo, "tf-plan --base main --root copy,marked", 2);
    for lost in [1, 2] {
        repo.shell(&format!("mv shares/{lost} lost")).exits(0);
        repo.stage("", "terragucci merge ../shares --out ../out --root copy,marked --max-age 1h", 1);
        assert_has(&repo.read("out/note.md"), "the missing share may know");
        repo.shell(&format!("mv lost shares/{lost}")).exits(0);
    }
}

#[test]
fn a_check_for_drift_and_terragrunts_units_are_shared_too() {
    let Some(repo) = estate() else { return };
    let whole = repo.stage("tf-drift", "STAGE", 0).0;
    plan_shares(&repo, "tf-drift", 3);
    assert_eq!(substance(&merge(&repo, 0)), substance(&whole));

    let Some(repo) = Repo::example("terragrunt", &["tofu", "terragrunt"]) else { return };
    let whole = repo.plan("", 0);
    plan_shares(&repo, "tf-plan", 2);
    assert_eq!(substance(&merge(&repo, 0)), substance(&whole));
}

#[test]
fn only_a_large_change_counts_more_than_one_share() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    for number in 0..100 {
        repo.root(&format!("r{number}"), "resource \"aws_sqs_queue\" \"a\" {}");
    }
    repo.branch();
    repo.root("r1", "");
    let count =
        |flags: &str| repo.run(&format!("terragucci stage tf-plan --count-shares --parallelism 4 {flags}")).exits(0);
    assert_eq!([count("--base main").stdout, count("").stdout], ["1\n", "5\n"]);
}
