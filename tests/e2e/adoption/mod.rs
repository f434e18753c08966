//! From a repository with nothing to its first note: `init`, `config check`, and the pipelines on local runners.

mod config;
mod pipelines;
mod tutorial;
mod week;

use serde_json::json;

pub use crate::apply::{Repo, StandIn};
pub use crate::support::*;

#[test]
fn init_overwrites_nothing_and_says_what_is_left() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("infra/app", "");
    repo.put(".gitlab-ci.yml", "build: {script: make}\n");
    let said = repo.run("cd infra && terragucci init").exits(0).stdout;
    for words in [
        "Wrote infra/terragucci.yml",
        "Kept .gitlab-ci.yml",
        "working-directory: \"infra\"",
        "TG_TOKEN",
        "remote backend, since a job's files do not last: app.",
    ] {
        assert_has(&said, words);
    }
    assert_eq!(repo.read("repo/.gitlab-ci.yml"), "build: {script: make}\n");
    assert_has(&repo.read("repo/infra/terragucci.yml"), "binary: tofu\nversion: 1.");
    let before = repo.files("repo");
    assert!(!repo.run("cd infra && terragucci init").exits(0).stdout.contains("Wrote"));
    assert_eq!(repo.files("repo"), before);
    assert_has(&repo.run("cd infra && terragucci config check").exits(0).stdout, "is sound: 1 root.");
    assert_has(&repo.shell("terragucci init").exits(2).stderr, "no git repository");
    for file in ["action.yml", "templates/terragucci.yml"] {
        assert_has(
            &std::fs::read_to_string(repository(file)).unwrap(),
            &format!("default: {}\n", env!("CARGO_PKG_VERSION")),
        );
    }
}

#[test]
fn init_does_not_guess_a_forge_or_keep_anothers_pipeline_unsaid() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", "");
    let refused = repo.run("git config remote.origin.url https://git.example.com/a/b && terragucci init").exits(2);
    assert_has(&refused.stderr, "pass --forge");
    assert_has(&repo.run("terragucci init --forge github").exits(0).stdout, "The pipeline is for GitHub.");
    assert!(!repo.run("terragucci init").exits(0).stdout.contains("is not as this release writes it"));
    let said = repo.run("terragucci init --forge gitea").exits(0).stdout;
    assert_has(&said, ".github/workflows/terragucci.yml is not as this release writes it for Gitea");
}

#[test]
fn init_takes_the_forge_from_a_config_and_says_what_that_lacks() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", "");
    repo.put("terragucci.yml", "forge: gitea\n");
    let said = repo.run("terragucci init").exits(0).stdout;
    assert_has(&said, "Wrote .gitea/workflows/terragucci.yml");
    assert_has(&said, "Set `approval: pr-review`");
    repo.put("terragucci.yml", "forge: gitea\napproval: sealed\n");
    assert!(!repo.run("terragucci init").exits(0).stdout.contains("`approval"));
}

#[test]
fn init_follows_the_repositorys_branch_binary_and_workflows() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("net/app", "");
    repo.root("data/db", "");
    repo.put("net/app/.terraform.lock.hcl", "provider \"registry.terraform.io/hashicorp/local\" {}\n");
    repo.put(".gitea/workflows/own.yml", "on: push\n");
    repo.commit();
    let said = repo.run("git branch -m develop && git checkout -qb adopt && cd net && terragucci init").exits(0).stdout;
    assert_has(&said, "The jobs run terraform, and a push to develop applies.");
    assert_has(&repo.read("repo/.gitea/workflows/terragucci.yml"), "branches: [\"develop\"]");
    assert_has(
        &repo.run("cd data && terragucci init").exits(0).stdout,
        "`working-directory: data`, or none will plan it",
    );
    repo.put(".gitlab-ci.yml", "stages: [build, ship]\n");
    assert_has(&repo.run("cd net && terragucci init").exits(0).stdout, "stage: \"ship\"");
}

#[test]
fn an_updated_note_first_says_what_changed_since_the_last_push() {
    let Some(mut repo) = Repo::new(&[]) else { return };
    let forge = StandIn::start(&mut repo, false);
    forge.open_request("first");
    let post = |side: &str, commit: &str| {
        forge.set("pulls/1", json!({"head": {"sha": commit}, "state": "open", "user": {"login": "eve"}, "html_url": "https://example.com"}));
        let note = "terragucci plan-note --pr 1 --report-url https://example.com/artifact";
        let said = repo
            .shell(&format!("terragucci report $FIXTURES/fleet/{side} --commit {commit} && {note}"))
            .exits(0)
            .stdout;
        (forge.get("issues/1/comments")[0]["body"].as_str().unwrap().to_owned(), said)
    };
    let (first, _) = post("before", "first");
    assert!(
        !first.contains("Since the plan") && first.contains("[Open the full report](https://example.com/artifact)")
    );
    let (second, _) = post("after", "second");
    let (since, note) = second.split_once("\n---\n").unwrap();
    assert_has(
        since,
        "## Since the plan of `first`\n\n**1 new thing to check, 2 new or altered edits, 1 destroy gone, 1 finding gone and 1 edit gone.**",
    );
    assert!(since.contains("864000") && !since.contains("604800") && !since.contains("sqs:Change"), "{since}");
    assert_has(note, "## terragucci plan");
    assert_has(&post("after", "second").1, "Left the same note");
    assert_has(&post("after", "third").0, "**Nothing moved.**");
}
