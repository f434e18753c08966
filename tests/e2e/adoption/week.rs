//! A team's week on a real Gitea. `act` runs the generated workflow on the events that Gitea's webhook delivers.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::pipelines::act_on;
use super::*;
use crate::apply::data;
use crate::gitea::Gitea;
use crate::servers::wait_until;
use crate::stage::{Response, answer_with};

struct Team {
    repo: Repo,
    gitea: Gitea,
    events: Arc<Mutex<Vec<String>>>,
}

impl Team {
    /// Runs the workflow for the event that `is_meant`, once that has come.
    #[track_caller]
    fn job(&self, event: &str, is_meant: impl Fn(&Value) -> bool, exit: i32) {
        let find = || {
            let events = self.events.lock().unwrap();
            events
                .iter()
                .rev()
                .map(|it| serde_json::from_str::<Value>(it.split_once('\n').unwrap().1).unwrap())
                .find(&is_meant)
        };
        wait_until(event, || find().is_some());
        act_on(&self.repo, ".gitea", event, &find().unwrap()).exits(exit);
    }

    fn head(&self) -> String {
        self.repo.run("git rev-parse HEAD").stdout.trim().into()
    }

    /// Opens a pull request with what `edit` does, and plans it.
    fn propose(&self, author: &str, number: u64, edit: impl FnOnce(&Repo)) {
        self.repo.run(&format!("git checkout -qb change-{number} main")).exits(0);
        edit(&self.repo);
        self.repo
            .run(&format!("git add -A && git commit -qm change --author '{author} <{author}@example.com>'"))
            .exits(0);
        self.gitea.open(&self.repo, author, &format!("change-{number}"));
        self.job("pull_request", |it| it["action"] == "opened" && it["number"] == number, 0);
    }

    fn approve(&self, reviewer: &str, number: u64) {
        self.gitea.approve(&self.repo, reviewer, number);
        self.job(
            "pull_request_review",
            |it| it["review"].is_object() && it["number"] == number && it["sender"]["login"] == reviewer,
            0,
        );
    }

    #[track_caller]
    fn merge(&self, number: u64, exit: i32) {
        self.gitea.squash(&self.repo, "bo", number);
        self.job("pull_request_target", |it| it["action"] == "closed" && it["number"] == number, exit);
    }

    /// Returns all that was said after the comment.
    #[track_caller]
    fn comment(&self, user: &str, number: u64, text: &str, exit: i32) -> String {
        let id =
            self.gitea.api(&self.repo, user, &format!("POST ~/issues/{number}/comments"), json!({"body": text}))["id"]
                .clone();
        self.repo.run("git checkout -q main").exits(0);
        self.job("issue_comment", |it| it["comment"]["id"] == id, exit);
        self.said(number).rsplit_once(&format!("\n{text}\n")).unwrap().1.into()
    }

    fn get(&self, path: &str) -> Value {
        self.gitea.api(&self.repo, "zed", &format!("GET ~/{path}"), Value::Null)
    }

    fn said(&self, number: u64) -> String {
        list(&self.get(&format!("issues/{number}/comments")))
            .iter()
            .map(|it| format!("\n{}\n", it["body"].as_str().unwrap()))
            .collect()
    }

    fn status(&self, number: u64, stage: &str) -> Value {
        let head = self.get(&format!("pulls/{number}"))["head"]["sha"].as_str().unwrap().to_owned();
        let pages = (1..=2).map(|page| self.get(&format!("commits/{head}/status?page={page}"))["statuses"].clone());
        let found =
            pages.flat_map(|page| list(&page).to_vec()).find(|it| it["context"] == format!("terragucci/{stage}"));
        found.map(|it| it["status"].clone()).unwrap_or_default()
    }

    /// The command that a pull request's note offers.
    fn offered(&self, number: u64) -> String {
        let said = self.said(number);
        said[said.find("/terragucci approve ").unwrap()..][..28].into()
    }
}

#[test]
fn a_team_does_everything_from_its_pull_requests() {
    let (Some(mut repo), Some(plugins)) = (Repo::governed("", &["act"]), providers()) else { return };
    let greeting = repo.path("state/greeting");
    for name in ["dev", "staging", "prod"] {
        let backend = format!(
            "terraform {{\n  backend \"local\" {{\n    path = {:?}\n  }}\n}}\n",
            repo.path(format!("state/{name}.tfstate"))
        );
        repo.put(&format!("{name}/main.tf"), &(backend + &data("app", "{ image = \"v1\", size = 1 }")));
    }
    repo.put(
        "dev/file.tf",
        &format!("resource \"local_file\" \"greeting\" {{\n  filename = {greeting:?}\n  content = \"hello\"\n}}\n"),
    );
    repo.put(".gitea/CODEOWNERS", "prod/.* @ada\n");
    repo.mirror("dev", &plugins);
    repo.run("git rm -q terragucci.yml && rm -f dev/.terraform.lock.hcl").exits(0);
    repo.commit();
    let Some(gitea) = Gitea::start(&mut repo, &["ada", "bo", "eve"]) else { return };
    let (url, events) = answer_with(|_, _| Response::from_data([]));
    let hook = json!({"type": "gitea", "active": true, "events": ["push", "pull_request", "issue_comment", "pull_request_comment", "pull_request_review"], "config": {"url": url, "content_type": "json"}});
    gitea.api(&repo, "bot", "POST ~/hooks", hook);
    repo.variables.push(("GITHUB_API_URL", format!("{}/api/v1", gitea.server.url)));
    let built = std::path::Path::new(env!("CARGO_BIN_EXE_terragucci")).parent().unwrap();
    repo.variables.push(("PATH", format!("{}:{}", built.display(), std::env::var("PATH").unwrap())));
    let team = Team { repo, gitea, events };

    // The first merge waits for prod's owner, who is not its author.
    team.propose("eve", 1, |repo| {
        repo.run("terragucci init --forge gitea").exits(0);
        repo.edit(
            "terragucci.yml",
            "gate: on-risk",
            "gate: {prod: always}\napproval_rules: [{roots: [prod], codeowners: true}]",
        );
    });
    team.merge(1, 1);
    assert_has(&team.said(1), "**Applied** in `dev`, `staging`.");
    assert_has(&team.said(1), "@ada");
    assert_eq!(team.status(1, "apply"), "pending");
    assert_has(&team.comment("eve", 1, &team.offered(1), 0), "no one approves their own change");
    assert_has(&team.comment("ada", 1, &team.offered(1), 0), "Approved.");
    assert_has(&team.said(1), "**Applied** in `dev`, `prod`, `staging`.\n\nApproved by `ada`.");
    assert!(!team.said(1).contains("Waits for an approval"), "{}", team.said(1));
    assert_eq!(team.status(1, "apply"), "success");

    // Two requests set the same value, and the merge of one makes the other stale.
    team.propose("eve", 2, |repo| repo.edit("staging/main.tf", "\"v1\", size = 1", "\"v2\", size = 4"));
    assert_eq!([team.status(2, "plan"), team.status(2, "approval")], ["success", "success"]);
    team.propose("bo", 3, |repo| repo.edit("staging/main.tf", "size = 1", "size = 9"));
    assert_has(&team.said(3), "#2 also changes `staging`. **Both set** `terraform_data.app.input.size`.");
    team.merge(2, 0);
    assert_has(&team.said(3), "**This note is stale.** #2 has changed `staging`");
    team.comment("bo", 3, "/terragucci plan", 0);
    assert!(!team.said(3).contains("is stale") && team.said(3).contains("this branch is behind"), "{}", team.said(3));

    // The promotion leads with what staging did not try, and the owner's review applies it.
    team.propose("eve", 4, |repo| repo.edit("prod/main.tf", "\"v1\", size = 1", "\"v2\", size = 8"));
    for words in [
        "`terraform_data.app.input.size` gets `8`, and got `4` in `staging`",
        ", in #2: `terraform_data.app.input.image`",
        "1 approval from `ada`",
    ] {
        assert_has(&team.said(4), words);
    }
    assert_eq!(team.status(4, "approval"), "pending");
    team.approve("ada", 4);
    assert_eq!(team.status(4, "approval"), "success");
    team.merge(4, 0);
    assert_has(&team.repo.read("state/prod.tfstate"), "v2");

    // A failed apply says why, and its fix mends both requests.
    let check = "resource \"terraform_data\" \"check\" {\n lifecycle {\n postcondition {\n condition = self.id == \"\"\n error_message = \"The quota is spent.\"\n}\n}\n}\n";
    team.propose("eve", 5, |repo| repo.put("staging/check.tf", check));
    team.merge(5, 1);
    assert!(
        team.said(5).contains("**Failed** in `staging`") && team.said(5).contains("The quota is spent."),
        "{}",
        team.said(5)
    );
    assert_eq!(team.status(5, "apply"), "failure");
    team.propose("eve", 6, |repo| repo.edit("staging/check.tf", "==", "!="));
    team.merge(6, 0);
    assert_eq!(team.status(5, "apply"), "success");

    // Drift opens an issue. Undoing it is a change that no note showed, so it waits; then the issue closes.
    std::fs::remove_file(&greeting).unwrap();
    act_on(&team.repo, ".gitea", "schedule", &json!({})).exits(0);
    assert_has(team.get("issues/7")["body"].as_str().unwrap(), "local_file.greeting");
    assert_has(&team.comment("bo", 7, "/terragucci apply dev", 1), "No note showed this");
    assert_has(&team.comment("ada", 7, &team.offered(7), 0), "**Applied** in `dev`");
    assert!(greeting.exists());
    act_on(&team.repo, ".gitea", "schedule", &json!({})).exits(0);
    assert_eq!(team.get("issues/7")["state"], "closed");

    // A merge's push leaves the apply to the merge's own event, whose runs Gitea does not cancel at the next one.
    let head = team.head();
    team.job("push", |it| it["after"] == head, 0);
    assert!(!team.repo.path("kept").exists());
    let runs = (1..30).flat_map(|page| {
        list(
                &team.gitea.api(
                    &team.repo,
                    "bot",
                    &format!("GET ~/actions/runs?page={page}"),
                    Value::Null,
                )["workflow_runs"],
            )
            .to_vec()
    });
    assert_eq!(
        runs.filter(|run| run["event"] == "pull_request"
            && run["status"] == "queued"
            && !run["path"].to_string().contains("refs/"))
            .count(),
        5
    );
}
