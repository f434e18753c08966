//! Commands, approval rules, statuses and the issue on drift, against the stand-ins for GitHub and GitLab.

use serde_json::{Value, json};

use crate::apply::*;
use crate::stand_in::by;

/// One pull request by `eve`, on either forge.
struct Request {
    repo: Repo,
    forge: StandIn,
    is_gitlab: bool,
}

impl Request {
    fn new(config: &str, is_gitlab: bool) -> Option<Self> {
        let mut repo = Repo::governed(config, &[])?;
        repo.put("CODEOWNERS", "/prod/ @acme/ops\n/dev/ @bo\n");
        repo.put(".chant/trust.json", r#"{"roles": {"security": ["cy", "dee"]}}"#);
        repo.commit();
        repo.run("git push -q origin main && git checkout -qb change").exits(0);
        let forge = StandIn::start(&mut repo, is_gitlab);
        if is_gitlab {
            forge.set("user", json!({"username": "bot"}));
        }
        let people = ["ada", "bo", "cy", "dee", "eve", "zed"];
        forge.set("users", people.map(|name| by(name, json!({}))["author"].clone()).into());
        for name in &people[..5] {
            forge.set(&format!("collaborators/{name}/permission"), json!({"permission": "write"}));
            forge.set(&format!("members/all/{}", name.as_bytes()[0]), json!({"access_level": 30}));
        }
        forge.set("orgs/acme/teams/ops/members", json!([{"login": "ada"}, {"login": "eve"}]));
        forge.set("groups/acme%2Fops/members", json!([{"username": "ada"}, {"username": "eve"}]));
        Some(Self { repo, forge, is_gitlab })
    }

    fn path<'a>(&self, github: &'a str, gitlab: &'a str) -> &'a str {
        if self.is_gitlab { gitlab } else { github }
    }

    /// Commits, and makes that the head of the pull request, which is the first of 500.
    fn push(&self, state: &str, from: u8) -> String {
        let head = self.repo.commit();
        let request = |number: u64| {
            let state = if number == 1 { state } else { "open" };
            let github = json!({"number": number, "merged": state == "merged", "head": {"sha": head, "repo": {"id": from}}, "base": {"ref": "main", "repo": {"id": 7}}});
            let gitlab = json!({"iid": number, "sha": head, "source_project_id": from, "target_project_id": 7});
            let mut request = by("eve", if self.is_gitlab { gitlab } else { github });
            request["state"] = json!(state);
            request
        };
        self.forge.set(self.path("pulls/1", "merge_requests/1"), request(1));
        self.forge.set(self.path("pulls", "merge_requests"), (1..=500).map(request).collect());
        self.forge.set(
            self.path(&format!("commits/{head}/pulls"), &format!("repository/commits/{head}/merge_requests")),
            json!([request(1)]),
        );
        head
    }

    fn comments(&self) -> Vec<Value> {
        self.forge.get(self.path("issues/1/comments", "merge_requests/1/notes"))
    }

    fn note(&self) -> String {
        self.comments()[0]["body"].as_str().unwrap().into()
    }

    fn status(&self, commit: &str, stage: &str) -> Value {
        let all =
            self.forge.get(self.path(&format!("statuses/{commit}"), &format!("repository/commits/{commit}/statuses")));
        all.iter().rfind(|it| it[self.path("context", "name")] == format!("terragucci/{stage}")).unwrap()["state"]
            .clone()
    }

    fn plan(&self) {
        self.repo.plan("--base main", 0);
        let before = self.forge.calls();
        self.repo.run("terragucci plan-note --report ../out --pr 1").exits(0);
        assert!(self.forge.calls() - before < 60, "{} calls", self.forge.calls() - before);
    }

    /// Posts a comment and answers it. Returns what is to run, and the reply.
    fn say(&self, name: &str, text: &str) -> (String, String) {
        let (mut all, id) = (self.comments(), 5000 + self.forge.calls());
        all.push(by(name, json!({"id": id, "body": text, "created_at": now(), "updated_at": now()})));
        all.last_mut().unwrap()["updated_at"] = all.last().unwrap()["created_at"].clone();
        self.forge.set(self.path("issues/1/comments", "merge_requests/1/notes"), json!(all));
        self.repo.write("event.json", json!({"comment": {"id": id}, "issue": {"number": 1}}).to_string());
        let before = self.forge.calls();
        let next = self
            .repo
            .run(&format!("{} terragucci respond comment", self.path("GITHUB_EVENT_PATH=../event.json", "")))
            .exits(0)
            .stdout;
        assert!(self.forge.calls() - before < 90, "{} calls", self.forge.calls() - before);
        (next, self.comments().get(all.len()).map(|reply| reply["body"].as_str().unwrap().into()).unwrap_or_default())
    }
}

#[test]
fn owners_and_roles_approve_by_comment_and_no_one_else_does() {
    for is_gitlab in [false, true] {
        let rules = "approval: {mode: pr-review}\napproval_rules:\n- {roots: [prod], codeowners: true}\n- {query: 'attr:input', roles: [security], count: 2, not_author: true}";
        let Some(request) = Request::new(rules, is_gitlab) else { return };
        let repo = &request.repo;
        repo.root("prod", &data("a", "1"));
        request.push("open", 8);
        request.plan();
        assert_has(&request.note(), "`prod`: 1 approval from `ada`\n");
        assert_has(&request.note(), "`prod`: 2 approvals from `cy`, `dee`\n");
        assert_has(&request.say("ada", "/terragucci plan").1, "fork");
        let head = request.push("open", 7);
        request.plan();
        assert_eq!([request.status(&head, "plan"), request.status(&head, "approval")], ["success", "pending"]);
        assert_has(&request.say("ada", "/terragucci plan").0, &format!("run=plan\npr=1\ncommit={head}"));
        assert_eq!(request.forge.get("merge_requests/1/pipelines").len(), usize::from(is_gitlab));
        assert_has(&request.say("ada", "/terragucci apply").1, "not merged");

        let head = request.push("merged", 7);
        let wave = repo.wave(3)["waves"][0].clone();
        assert_eq!((&wave["held_by_rules"], request.status(&head, "apply")), (&json!(["prod"]), json!("pending")));
        let approve = format!("/terragucci approve {}", &wave["gate"]["request"].as_str().unwrap()[..8]);
        assert_has(&request.note(), &approve);
        assert_eq!(request.say("zed", &approve), ("run=\n".into(), String::new()));
        assert_has(&request.say("eve", &approve).1, "no one approves their own change");
        assert_has(&request.say("bo", &approve).1, "other people");
        assert_has(&request.say("ada", &approve).0, "run=apply");
        repo.wave(3);
        assert_has(&request.note(), "`prod`: approved by `ada`");
        assert_has(&request.note(), "2 approvals from `cy`, `dee`");
        if !is_gitlab {
            let (mut edited, at) = (request.comments(), now());
            edited.push(by("cy", json!({"id": 4999, "body": approve, "created_at": at, "updated_at": at})));
            request.forge.set("issues/1/comments", json!(edited));
            repo.write(
                "event.json",
                json!({"comment": {"id": 4999, "body": "/terragucci plan"}, "issue": {"number": 1}}).to_string(),
            );
            assert_eq!(
                repo.run("GITHUB_EVENT_PATH=../event.json terragucci respond comment").exits(0).stdout,
                "run=\n"
            );
            assert_has(&request.comments().last().unwrap().to_string(), "An edited comment is no command");
        }
        request.say("cy", &approve);

        // Neither a plain line nor one that points at another's comment stands in for the last approver.
        let unsigned = repo.run(&format!("terragucci approve --actor dee --request {}", wave["gate"]["request"]));
        assert!(
            unsigned.stdout.lines().all(|line| !line.contains("terragucci approve wave") || line.contains("--sign"))
        );
        assert_has(&unsigned.exits(2).stderr, &format!("comment `{approve}`"));
        let mut forged = repo.ledger("tf-apply")[2].clone();
        (forged["resolvedBy"], forged["timestamp"]) = (json!("dee"), json!(now()));
        let mut plain = forged.clone();
        for proof in ["via", "comment"] {
            assert!(plain.as_object_mut().unwrap().remove(proof).is_some());
        }
        repo.add_to_ledger("tf-apply", &plain);
        repo.add_to_ledger("tf-apply", &forged);
        assert_has(&repo.apply_as("APPLY --wave 1", 3).1.stderr, "the approval by dee does not count: nothing proves");
        repo.edit_ledger("sed -i.old '$d' _gates/tf-apply.jsonl && rm _gates/*.old");
        assert_has(&request.say("dee", &approve).0, "run=apply");
        assert_eq!(repo.wave(0)["waves"][0]["gate"]["approved_by"], "dee,cy,ada");
        assert_has(&request.note(), "**Applied** in `prod`.");
        assert_eq!(request.status(&head, "apply"), "success");

        // A root that is merged and not applied opens the issue, and its apply closes it.
        let check = |said: &str| {
            repo.stage("tf-drift", "STAGE", 0);
            assert_has(&repo.run("terragucci respond drift --report ../out").exits(0).stdout, said);
        };
        repo.change("prod", &(data("a", "1") + "# a remark"));
        check("Opened");
        check("Updated");
        assert_has(&request.forge.get("issues")[0].to_string(), "Merged but not applied");
        repo.wave(0);
        check("Closed");
        assert_eq!(request.forge.get("issues").len(), 1);
    }
}

#[test]
fn after_a_push_only_the_owners_of_what_changed_are_asked_again() {
    let Some(request) = Request::new("gate: always\napproval: pr-review\napproval_rules: [{codeowners: true}]", false)
    else {
        return;
    };
    let repo = &request.repo;
    repo.root("dev", &data("a", "1"));
    repo.root("prod", &data("a", "1"));
    let first = request.push("open", 7);
    request.plan();
    let review = |name, commit: &str| {
        by(name, json!({"state": "APPROVED", "commit_id": commit, "submitted_at": "2026-01-03T00:00:00Z"}))
    };
    request.forge.set("pulls/1/reviews", json!([review("ada", &first), review("bo", &first)]));
    repo.root("dev", &data("a", "2"));
    let second = request.push("merged", 7);
    request.plan();
    for words in ["`dev`: 1 approval from `bo`", "`prod`: approved by `ada`"] {
        assert_has(&request.note(), words);
    }
    repo.wave(3);
    request.forge.set("pulls/1/reviews", json!([review("ada", &first), review("bo", &second)]));
    assert_eq!(repo.wave(0)["waves"][0]["gate"]["approved_by"], "bo,ada");
}

#[test]
fn a_request_can_be_approved_again_after_its_comment_is_deleted() {
    let Some(request) = Request::new("gate: always\napproval: pr-review", false) else { return };
    let repo = &request.repo;
    repo.root("app", &data("a", "1"));
    request.push("merged", 7);
    let id = repo.wave(3)["waves"][0]["gate"]["request"].clone();
    let approve = format!("/terragucci approve {}", id.as_str().unwrap());
    let before = request.comments();
    assert_has(&request.say("bo", &approve).1, "Approved.");
    request.forge.set("issues/1/comments", json!(before));
    assert_has(
        &repo.apply_as("APPLY --wave 1", 3).1.stderr,
        "the comment of bo is not confirmed, because it is deleted",
    );

    if has_tool("ssh-keygen") {
        let sign = format!("ssh-keygen -qN '' -f ../key && terragucci approve --actor cy --request {id} --sign ../key");
        assert_has(&repo.run(&sign).exits(0).stderr, "it will not count: no signer is listed");
        assert_has(&repo.apply_as("APPLY --wave 1", 3).1.stderr, "by cy does not count: no signer is listed");
    }
    assert_has(&request.say("ada", &approve).1, "Approved.");
    assert_eq!(repo.wave(0)["waves"][0]["gate"]["approved_by"], "ada");
    assert_has(&request.say("bo", &approve).1, "Nothing waits");
}

#[test]
fn a_seal_cannot_be_given_in_a_comment_and_one_who_works_alone_can_approve() {
    for (config, reply) in [
        ("approval: sealed", "a comment is no approval"),
        ("approval: pr-review\napproval_rules: [{not_author: false}]", "Approved."),
    ] {
        let Some(request) = Request::new(&format!("gate: always\n{config}"), false) else { return };
        request.repo.root("app", &data("a", "1"));
        request.push("merged", 7);
        let id = request.repo.wave(3)["waves"][0]["gate"]["request"].clone();
        assert_has(&request.say("eve", &format!("/terragucci approve {}", id.as_str().unwrap())).1, reply);
        request.repo.wave(if reply == "Approved." { 0 } else { 3 });
    }
}
