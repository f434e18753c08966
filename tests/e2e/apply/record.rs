//! What follows from the ledger's record of the last apply: which roots a job takes, by whose rules, and in what order.

use serde_json::json;

use super::*;

const TWO_WAVES: &str = "waves: {canary: [canary]}";

fn paths(report: &Value) -> Vec<String> {
    column(&report["roots"], "path")
}

#[track_caller]
fn refused(repo: &Repo, flags: &str) -> String {
    let before = repo.states();
    let ran = repo.run(&format!("terragucci stage tf-apply --out ../out {flags}")).exits(2);
    assert_eq!(repo.states(), before);
    ran.stderr
}

#[test]
fn an_apply_takes_the_roots_that_its_commits_reach_and_others_only_on_request() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    for path in ["dev", "prod", "stage"] {
        repo.root(path, &data("a", "\"code\""));
    }
    repo.commit();
    assert_eq!(paths(&repo.wave(0)), ["dev", "prod", "stage"]);

    repo.run("sed -i s/code/hotfix/g prod/terraform.tfstate").exits(0);
    repo.change("dev", &data("a", "2"));
    repo.change("stage", &data("a", "2"));
    assert_eq!(paths(&repo.wave(0)), ["dev", "stage"]);
    assert_has(&repo.states(), "hotfix");
    assert_eq!(paths(&repo.apply_as("APPLY --wave 1 --root prod", 0).0), ["prod"]);
    assert!(!repo.states().contains("hotfix"));
    assert_eq!(paths(&repo.apply_as("APPLY --wave 1 --all", 0).0), ["dev", "prod", "stage"]);
}

#[test]
fn no_older_commit_applies_over_a_newer_and_no_wave_before_its_turn() {
    let config = format!("{TWO_WAVES}\nsteps: [{{run: 'test -z \"$FAIL\"', before: apply}}]");
    let Some(repo) = Repo::governed(&config, &[]) else { return };
    let set = |value: &str| {
        repo.root("canary", &data("a", value));
        repo.change("rest", &data("a", value));
    };
    set("1");
    repo.apply_as("APPLY --wave 1 --rest", 0);
    set("2");
    repo.apply_as("FAIL=1 APPLY --wave 1", 1);
    assert_has(&refused(&repo, "--wave 2"), "wave 2 leaves out rest, which must follow canary");
    repo.apply_as("APPLY --wave 1 --rest", 0);

    repo.run("git checkout -q HEAD~").exits(0);
    for flags in ["--wave 1", "--wave 2 --all"] {
        assert_has(&refused(&repo, flags), "which applied after it");
    }
}

#[test]
fn a_change_cannot_loosen_its_own_gate() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.wave(3);
    repo.approve("");
    repo.wave(0);

    repo.put("terragucci.yml", "gate: never");
    repo.commit();
    repo.change("app", "");
    repo.wave(3);
    repo.put("README.md", "unrelated");
    repo.commit();
    repo.wave(3);
    repo.run("git push -q origin main").exits(0);
    repo.apply_as("GITHUB_REPOSITORY=acme/infra GITHUB_BASE_REF=main APPLY --wave 1", 3);

    repo.wave(3);
    repo.approve("");
    repo.wave(0);
    repo.change("app", &data("b", "1"));
    repo.wave(0);
}

#[test]
fn after_a_force_push_a_wave_waits_and_after_a_rewind_a_new_commit_is_the_way_on() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.wave(0);
    repo.change("app", &data("a", "2"));
    repo.wave(0);
    repo.run("git reset -q --hard HEAD~").exits(0);
    assert_has(&refused(&repo, "--wave 1"), "a new commit on top of this one");

    repo.commit();
    assert_eq!(repo.wave(3)["waves"][0]["held_by_history"], json!(["app"]));
    repo.approve("");
    assert_eq!(repo.wave(0)["totals"]["update"], 1);
    repo.change("app", &data("a", "3"));
    repo.wave(0);
}

#[test]
fn a_pull_request_that_applied_before_its_squash_needs_nothing_after_it() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.wave(0);
    repo.run("git push -q origin main && git checkout -qb change").exits(0);
    repo.change("app", &data("a", "2"));
    repo.apply_as("GITHUB_REPOSITORY=acme/infra GITHUB_BASE_REF=main APPLY --wave 1", 0);
    repo.run("git checkout -q main && git merge -q --squash change && git commit -qm squashed").exits(0);
    repo.change("app", &data("a", "3"));
    assert_eq!(repo.wave(0)["totals"]["update"], 1);
}

#[test]
fn two_configs_keep_their_requests_and_their_inventories_apart() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.run("git rm -q terragucci.yml").exits(0);
    for team in ["app", "net"] {
        repo.put(&format!("{team}/terragucci.yml"), "gate: always");
        repo.root(&format!("{team}/{team}-root"), &data("a", &format!("\"of-{team}\"")));
    }
    repo.commit();
    let apply = |team: &str, exit| {
        let flags = "--wave 1 --out ../../out --bucket ../../store --project example.com/infra";
        repo.run(&format!("cd {team} && terragucci stage tf-apply {flags}")).exits(exit);
        repo.json()
    };
    for team in ["app", "net"] {
        apply(team, 3);
    }
    for team in ["app", "net"] {
        let shown = repo.run(&format!("cd {team} && terragucci approve --actor ada --dry-run")).exits(0).stdout;
        assert_eq!((shown.contains("of-app"), shown.contains("of-net")), (team == "app", team == "net"));
        let request = shown.rsplit_once("--request ").unwrap().1.split('`').next().unwrap();
        repo.run(&format!("cd {team} && terragucci approve --actor ada --request {request}")).exits(0);
    }
    for team in ["app", "net"] {
        assert_eq!(apply(team, 0)["run"]["project"], format!("example.com/infra@{team}"));
    }
    let inventories = repo.shell("find store -name inventory.json").stdout;
    let inventories: Vec<_> = sorted(inventories.lines()).into_iter().map(|path| read_json(repo.path(path))).collect();
    assert_eq!(Vec::from_iter(inventories.iter().map(|it| column(&it["roots"], "root"))), [["app-root"], ["net-root"]]);
    assert!(inventories.iter().all(|inventory| list(&inventory["removed"]).is_empty()));
}

#[test]
fn dev_need_not_wait_with_prod() {
    let Some(repo) = Repo::governed("gate: {'prod/**': always, '**': never}", &[]) else { return };
    repo.root("dev/app", &data("a", "1"));
    repo.change("prod/app", &data("a", "1"));
    let planned = repo.plan("", 0);
    let waves = Vec::from_iter(list(&planned["waves"]).iter().map(|wave| json!([wave["roots"], wave["waits"]])));
    assert_eq!(waves, [json!([["dev/app"], false]), json!([["prod/app"], true])]);
    repo.apply_as("APPLY --wave 1 --rest", 3);
    assert!(
        repo.path("repo/dev/app/terraform.tfstate").exists() && !repo.path("repo/prod/app/terraform.tfstate").exists()
    );
    repo.approve("");
    repo.apply_as("APPLY --wave 1 --rest", 0);
}
