//! `plan-note` and `approval: pr-review`: against a real Gitea, and against stand-ins for GitHub and GitLab.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tiny_http::{Header, Response};

use super::*;
use crate::gitea::Gitea;

const CONFIG: &str = "gate: always\napproval: pr-review";

#[test]
fn on_gitea_a_review_of_our_own_note_approves() {
    let Some(mut repo) = Repo::governed(CONFIG, &[]) else { return };
    let Some(gitea) = Gitea::start(&mut repo, &["ada", "eve"]) else { return };
    let api = |repo: &Repo, user, request: &str, body: Value| gitea.api(repo, user, request, body);
    repo.run("git checkout -qb change").exits(0);
    repo.change("app", &("variable \"v\" { default = 1 }\n".to_owned() + &data("a", "var.v")));
    gitea.open(&repo, "eve", "change");

    let post = |variables: &str| {
        repo.stage("tf-plan", &format!("{variables} STAGE --base main"), 0);
        repo.run("TG_PR=1 terragucci plan-note --report ../out").exits(0).stdout
    };
    assert_has(&post("TF_VAR_v=2"), "Posted");
    let forged = api(&repo, "eve", "GET ~/issues/1/comments", Value::Null)[0]["body"].clone();
    assert_has(&post(""), "Updated");
    assert_has(&post(""), "Left the same note");
    api(&repo, "eve", "POST ~/issues/1/comments", json!({"body": forged}));
    assert_eq!(list(&api(&repo, "eve", "GET ~/issues/1/comments", Value::Null)).len(), 2);

    let head = repo.run("git rev-parse HEAD").stdout.trim().to_owned();
    let review = |user, event| {
        api(&repo, user, "POST ~/pulls/1/reviews", json!({"event": event, "body": "seen", "commit_id": head}))
    };
    for event in ["COMMENT", "COMMENT", "APPROVED"] {
        review("zed", event);
    }
    let (waiting, ran) = repo.apply_as("TG_PR=1 APPLY --wave 1", 3);
    assert_has(&ran.stderr, "the review by zed does not count");
    assert_eq!(
        waiting["waves"][0]["review"],
        json!({"pull_request": 1, "url": format!("{}/bot/infra/pulls/1/files", gitea.server.url)})
    );
    review("ada", "APPROVED");
    gitea.squash(&repo, "ada", 1);

    assert_eq!(repo.apply_as("TF_VAR_v=2 APPLY --wave 1", 4).0["waves"][0]["refused"]["reason"], "review");
    let applied = repo.wave(0);
    assert_eq!([&applied["waves"][0]["gate"]["approved_by"], &applied["run"]["pull_request"]], ["ada", "1"]);
    repo.run("rm app/terraform.tfstate").exits(0);
    assert_has(&repo.apply_as("APPLY --wave 1 --all", 3).1.stderr, "an earlier apply used the review");
}

/// When a stand-in says that a comment was posted or edited.
const NOTE_TIME: &str = "2026-01-02T00:00:00Z";

/// A forge's API by path. It gives lists one item to a page, and the first request for each meets a rate limit or an
/// outage.
#[derive(Clone, Default)]
pub struct StandIn(Arc<Mutex<BTreeMap<String, Value>>>);

impl StandIn {
    pub fn start(repo: &mut Repo, is_gitlab: bool) -> Self {
        let forge = Self::default();
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.server_addr());
        let facts = if is_gitlab {
            [("CI_PROJECT_PATH", "acme/infra"), ("CI_API_V4_URL", &url), ("CI_PROJECT_ID", "7"), ("CI_JOB_URL", &url)]
        } else {
            [
                ("GITHUB_REPOSITORY", "acme/infra"),
                ("GITHUB_API_URL", &url),
                ("GITHUB_SERVER_URL", &url),
                ("GITHUB_RUN_ID", "5"),
            ]
        };
        repo.variables.extend(
            facts.map(|(name, value)| (name, value.into())).into_iter().chain([("TG_TOKEN", "CANARY-token".into())]),
        );
        let own = forge.clone();
        let bot = if is_gitlab { "bot" } else { "github-actions[bot]" };
        let mut troubles = vec![(502, "server", "down"), (if is_gitlab { 429 } else { 403 }, "retry-after", "1")];
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let mut all = own.0.lock().unwrap();
                let address = request.url().replace("/repos/acme/infra", "").replace("/projects/7", "");
                let path = address[1..].split('?').next().unwrap();
                let page = address.rsplit_once("&page=").map_or(1, |(_, page)| page.parse().unwrap());
                let token = if is_gitlab { "private-token: canary-token" } else { "authorization: token canary-token" };
                let has =
                    |wanted: &str| request.headers().iter().any(|header| header.to_string().to_lowercase() == wanted);
                assert!(has(token) && (is_gitlab || has("x-github-api-version: 2022-11-28")));
                let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let mut status = 200;
                let mut header = ("server", "stand-in".to_owned());
                let body = match (request.method().as_str(), all.get(path).cloned()) {
                    ("GET", Some(Value::Array(items))) => {
                        let next = format!("<{url}{}&page={}>; rel=\"next\"", request.url(), page + 1);
                        if let Some(trouble) = troubles.pop() {
                            status = trouble.0;
                            header = (trouble.1, trouble.2.into());
                        } else if page < items.len() {
                            header = if is_gitlab { ("x-next-page", (page + 1).to_string()) } else { ("link", next) };
                        }
                        json!(Vec::from_iter(items.get(page - 1)))
                    }
                    ("GET", Some(item)) => item,
                    ("GET", None) => (status = if path == "user" { 403 } else { 404 }, json!({"message": "no"})).1,
                    (method, _) => {
                        let comments = all
                            .get_mut(if is_gitlab { "merge_requests/1/notes" } else { "issues/1/comments" })
                            .unwrap();
                        let comments = comments.as_array_mut().unwrap();
                        let edited = comments
                            .iter()
                            .position(|it| method != "POST" && path.ends_with(&format!("/{}", it["id"])));
                        let position = edited.unwrap_or_else(|| {
                            comments.push(by(bot, json!({"id": 99, "created_at": NOTE_TIME})));
                            comments.len() - 1
                        });
                        comments[position]["body"] = sent["body"].clone();
                        comments[position]["updated_at"] = json!(NOTE_TIME);
                        comments[position].clone()
                    }
                };
                let header = Header::from_bytes(header.0, header.1).unwrap();
                request
                    .respond(Response::from_string(body.to_string()).with_status_code(status).with_header(header))
                    .unwrap();
            }
        });
        forge
    }

    pub fn set(&self, path: &str, value: Value) {
        self.0.lock().unwrap().insert(path.into(), value);
    }

    pub fn get(&self, path: &str) -> Vec<Value> {
        list(&self.0.lock().unwrap()[path]).to_vec()
    }

    /// GitHub's pull request 1, by `eve`, without comments.
    pub fn open_request(&self, head: &str) {
        self.set(
            "pulls/1",
            by("eve", json!({"head": {"sha": head}, "state": "open", "html_url": "https://example.com/pull/1"})),
        );
        self.set("issues/1/comments", json!([]));
    }
}

/// With its author, as either forge names one.
fn by(name: &str, mut item: Value) -> Value {
    item["user"] = json!({"login": name});
    item["author"] = json!({"username": name, "id": name.as_bytes()[0]});
    item
}

#[test]
fn on_github_only_a_writers_review_of_the_head_and_the_note_counts() {
    let Some(mut repo) = Repo::governed(CONFIG, &[]) else { return };
    let forge = StandIn::start(&mut repo, false);
    repo.root("app", &data("a", "1"));
    let head = repo.commit();
    forge.open_request(&head);
    forge.set(
        &format!("commits/{head}/pulls"),
        json!([{"number": 2, "merge_commit_sha": head}, {"number": 1, "merged_at": "x", "merge_commit_sha": head}]),
    );
    for (user, permission) in [("ada", "write"), ("eve", "admin"), ("zed", "read")] {
        forge.set(&format!("collaborators/{user}/permission"), json!({"permission": permission}));
    }
    let review = |user, state: &str, commit: &str, day: u8| {
        by(user, json!({"state": state, "commit_id": commit, "submitted_at": format!("2026-01-0{day}T00:00:00Z")}))
    };
    let sound = review("ada", "APPROVED", &head, 3);
    forge.set("pulls/1/reviews", json!([sound]));
    repo.plan("", 0);
    let body = repo.run("terragucci plan-note --report ../out --pr 1 --dry-run").exits(0).stdout;
    repo.shell("cp -R out plan").exits(0);
    forge.set(
        "issues/1/comments",
        json!([by("eve", json!({"id": 1, "body": "hello"})), by("eve", json!({"id": 2, "body": body}))]),
    );
    assert_has(&repo.apply_as("APPLY --wave 1", 3).1.stderr, "has no note of its last commit");

    for done in ["Posted", "Left the same"] {
        assert_has(&repo.run("terragucci plan-note --report ../plan --pr 1").exits(0).stdout, done);
    }
    assert_eq!(forge.get("issues/1/comments").len(), 3);
    for (reviews, why) in [
        (json!([review("eve", "APPROVED", &head, 3)]), "is the author's own"),
        (json!([review("zed", "APPROVED", &head, 3)]), "may not write"),
        (json!([review("ada", "APPROVED", "0123", 3)]), "of an earlier commit"),
        (json!([review("ada", "APPROVED", &head, 1)]), "older than the note"),
        (json!([sound, review("zed", "CHANGES_REQUESTED", &head, 4)]), "zed asks for changes"),
        (json!([sound, review("ada", "DISMISSED", &head, 4)]), "no review approves"),
        (json!({"message": "no list"}), "is no list"),
    ] {
        forge.set("pulls/1/reviews", reviews);
        assert_has(&repo.apply_as("APPLY --wave 1", 3).1.stderr, why);
    }
    forge.set(
        "pulls/1/reviews",
        json!([
            review("ada", "CHANGES_REQUESTED", &head, 2),
            review("zed", "CHANGES_REQUESTED", &head, 2),
            sound,
            review("zed", "DISMISSED", &head, 3),
            review("ada", "COMMENTED", &head, 4)
        ]),
    );
    repo.wave(0);
    let line = repo.ledger("tf-apply").pop().unwrap();
    assert_eq!(
        [&line["via"], &line["pr"], &line["head"], &line["reviewers"]],
        [&json!("pr-review"), &json!(1), &json!(head), &json!(["ada"])]
    );
}

#[test]
fn on_gitlab_an_approval_must_follow_the_last_push() {
    let Some(mut repo) = Repo::governed(CONFIG, &[]) else { return };
    let forge = StandIn::start(&mut repo, true);
    repo.root("app", &data("a", "1"));
    let head = repo.commit();
    forge.set("user", json!({"username": "bot"}));
    forge.set("members/all/97", json!({"access_level": 30}));
    forge.set("merge_requests/1", by("eve", json!({"sha": head, "state": "merged"})));
    forge.set(
        &format!("repository/commits/{head}/merge_requests"),
        json!([{"iid": 1, "state": "merged", "squash_commit_sha": head}]),
    );
    forge.set("merge_requests/1/versions", json!([{"head_commit_sha": head, "created_at": "2026-01-03T00:00:00Z"}, {"created_at": "2026-01-01T00:00:00Z"}]));
    forge.set("merge_requests/1/notes", json!([by("bot", json!({"id": 5, "body": "<!-- terragucci:waves {} -->"}))]));
    repo.plan("", 0);
    assert_has(&repo.run("CI_MERGE_REQUEST_IID=1 terragucci plan-note --report ../out").exits(0).stdout, "Updated");
    let [note] = &forge.get("merge_requests/1/notes")[..] else { panic!("the note was not updated in place") };
    // A reaction moves `updated_at`, and is no edit.
    let note = with(note.clone(), "updated_at", json!("2026-01-09T00:00:00Z"));
    let said = |verb: &str, system: bool, day: u8| {
        by(
            "ada",
            json!({"body": format!("{verb} this merge request"), "system": system, "created_at": format!("2026-01-0{day}T00:00:00Z")}),
        )
    };
    for (notes, exit) in [
        (json!([note, said("approved", true, 2)]), 3),
        (json!([note, said("approved", false, 4)]), 3),
        (json!([note, said("unapproved", true, 5), said("approved", true, 4)]), 3),
        (json!([note, said("unapproved", true, 4), said("approved", true, 5)]), 0),
    ] {
        forge.set("merge_requests/1/notes", notes);
        repo.wave(exit);
    }
}

#[test]
fn an_applied_unit_is_compared_with_its_preview() {
    let Some(mut repo) = Repo::governed("gate: never", &["terragrunt"]) else { return };
    let forge = StandIn::start(&mut repo, false);
    let state = "remote_state {\n backend = \"local\"\n generate = { path = \"b.tf\", if_exists = \"overwrite\" }\n config = { path = \"${get_terragrunt_dir()}/terraform.tfstate\" }\n}\n";
    repo.put("up/terragrunt.hcl", state);
    repo.put("up/main.tf", "output \"o\" { value = 0 }");
    repo.commit();
    repo.wave(0);
    repo.run("rm -r up/.terragrunt-cache").exits(0);
    repo.edit("up/main.tf", "0", "1");
    repo.put(
        "down/terragrunt.hcl",
        &format!("{state}dependency \"up\" {{ config_path = \"../up\" }}\ninputs = {{ o = dependency.up.outputs.o }}"),
    );
    repo.put(
        "down/main.tf",
        &("variable \"o\" {}\nvariable \"v\" { default = 1 }\n".to_owned() + &data("a", "[var.o, var.v]")),
    );
    forge.open_request(&repo.commit());
    assert_eq!(repo.plan("", 0)["deferred"], Value::Null);
    repo.run("terragucci plan-note --report ../out --pr 1").exits(0);
    let report = repo.apply_as("TG_PR=1 TF_VAR_v=2 APPLY --wave 1 --rest", 0).0;
    let units = json!([{"unit": "down", "differences": ["terraform_data.a differs in input"]}]);
    assert_eq!(report["waves"][0]["preview"], json!({"pull_request": 1, "units": units}));
    repo.run("rm down/terraform.tfstate").exits(0);
    assert_eq!(
        repo.apply_as("TG_PR=1 APPLY --wave 2 --all", 0).0["waves"][0]["preview"]["units"],
        json!([{"unit": "down"}])
    );
}
