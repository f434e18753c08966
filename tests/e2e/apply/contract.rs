//! The review is the contract: a change that no note showed waits.

use serde_json::json;

use super::*;
use crate::gitea::Gitea;

fn service(image: &str, replicas: &str) -> String {
    let unknown = "resource \"terraform_data\" \"job\" { input = [terraform_data.image.output, timestamp()] }\n";
    data("image", image) + &data("replicas", replicas) + if image == "1" { "" } else { unknown }
}

impl Repo {
    /// Changes a root's state as a person at a terminal would, and not its code.
    pub fn hot_fix(&self, root: &str, old: &str, new: &str) {
        self.edit(&format!("{root}/main.tf"), old, new);
        self.apply("tofu", root);
        self.run("git checkout -q . && git clean -fdq").exits(0);
    }
}

#[test]
fn only_what_the_reviewed_reports_showed_applies_without_an_approval() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.root("dev", &service("1", "20"));
    repo.change("prod", &service("1", "20"));
    assert_has(&repo.apply_as("APPLY --wave 1", 0).1.stderr, "No one is known to have reviewed");
    repo.run("git checkout -qb change").exits(0);
    repo.root("dev", &service("2", "20"));
    repo.change("prod", &service("2", "20"));
    repo.plan("--base main", 0);
    repo.run("mv ../out ../plan && git checkout -q main").exits(0);
    repo.hot_fix("prod", "input = 20", "input = 21");
    repo.run("git merge -q change").exits(0);

    let (report, ran) = repo.apply_as("APPLY --wave 1 --reviewed ../plan", 3);
    assert_eq!(report["waves"][0]["unshown"], json!([{"root": "prod", "address": "terraform_data.replicas"}]));
    assert_has(&ran.stdout, "No note showed this (1)\n  prod: terraform_data.replicas");
    assert!(root(&report, "dev")["applied_changes"].is_array() && root(&report, "prod")["applied_changes"].is_null());

    // The next pull request's plan has the root that is still due, and one that is behind says so.
    repo.run("git checkout -qb docs && touch README.md").exits(0);
    repo.commit();
    assert_eq!(list(&repo.plan("--base main", 0)["roots"])[0]["path"], "prod");
    repo.run("git checkout -qb behind main~1").exits(0);
    repo.change("dev", &service("1", "30"));
    repo.plan("--base main", 0);
    assert_has(&repo.read("out/note.md"), "this branch is behind main");

    // Without its ledger, a repository whose states hold resources is not new.
    repo.run("git checkout -q main && git push -q origin :chant/lifecycle").exits(0);
    assert_eq!(repo.wave(3)["waves"][0]["gate"]["roots"], Value::Null);
    repo.approve("");
    repo.wave(0);
}

#[test]
fn on_gitea_two_squashed_requests_apply_in_one_job_as_far_as_their_notes_showed() {
    let Some(mut repo) = Repo::governed("", &[]) else { return };
    for name in ["app", "db", "gated"] {
        repo.root(name, &(data("size", "10") + &data("other", "20")));
    }
    repo.commit();
    let Some(gitea) = Gitea::start(&mut repo, &["ada", "eve"]) else { return };
    repo.wave(0);
    repo.put("terragucci.yml", "approval: pr-review\ngate: {'gated': always}");
    repo.commit();
    repo.apply_as("git push -q origin main && APPLY --wave 1 --rest", 0);

    let note = |number: u64, job: &str| {
        repo.plan("--base origin/main", 0);
        repo.run(&format!("terragucci plan-note --report ../out --pr {number} --report-url https://example.com/{job}"))
            .exits(0)
            .stdout
    };
    for (number, roots) in [(1, &["app", "gated"][..]), (2, &["db"])] {
        repo.run(&format!("git checkout -qb change-{number} main")).exits(0);
        roots.iter().for_each(|root| repo.edit(&format!("{root}/main.tf"), "10", "11"));
        repo.commit();
        gitea.open(&repo, "eve", &format!("change-{number}"));
        note(number, "first");
        gitea.approve(&repo, "ada", number);
        assert_has(&note(number, "again"), "Left the same note");
    }
    repo.run("git checkout -q main").exits(0);
    repo.hot_fix("db", "input = 20", "input = 21");
    gitea.squash(&repo, "ada", 1);
    gitea.squash(&repo, "ada", 2);

    let last = repo.apply_as("APPLY --wave 1 --rest", 4).0;
    // The job ran for the second request, which did not reach this root.
    assert_eq!(root(&last, "gated")["reached_by"]["pull_requests"], json!(["1"]));
    assert_eq!([&last["waves"][0]["state"], &last["waves"][0]["gate"]["approved_by"]], ["applied", "ada"]);
    let first = read_json(repo.path("out/wave-1/report.json"));
    assert_eq!(first["waves"][0]["unshown"], json!([{"root": "db", "address": "terraform_data.other"}]));
    assert_eq!([&first["waves"][0]["gate"]["roots"]], [&json!(["db"])]);
    assert_has(&repo.read("repo/app/terraform.tfstate"), "11");
    assert_has(&repo.read("repo/db/terraform.tfstate"), "21");
}
