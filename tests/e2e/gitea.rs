//! A repository on a real Gitea, as its people and its jobs use it.

use serde_json::{Value, json};

use crate::servers::{Server, wait_until};
use crate::stage::Repo;

/// `bot/infra`. The jobs have the token of `bot`.
pub struct Gitea {
    pub server: Server,
}

impl Gitea {
    /// Makes it the `origin` of `repo`, and pushes `main`. `writers` may write to it, and `zed` may only read.
    pub fn start(repo: &mut Repo, writers: &[&str]) -> Option<Self> {
        let gitea = Self { server: Server::gitea(repo, &[&["bot", "zed"], writers].concat())? };
        let token = gitea.api(repo, "bot", "POST users/bot/tokens", json!({"name": "ci", "scopes": ["all"]}));
        gitea.api(repo, "bot", "POST user/repos", json!({"name": "infra", "default_branch": "main"}));
        for user in writers {
            gitea.api(repo, "bot", &format!("PUT ~/collaborators/{user}"), json!({"permission": "write"}));
        }
        let url = &gitea.server.url;
        let facts = [
            ("GITEA_ACTIONS", "true"),
            ("GITHUB_REPOSITORY", "bot/infra"),
            ("GITHUB_SERVER_URL", url),
            ("TG_TOKEN", token["sha1"].as_str().unwrap()),
        ];
        repo.variables.extend(facts.map(|(name, value)| (name, value.into())));
        let remote = format!("{}/bot/infra.git", url.replace("//", "//bot:password@"));
        repo.run(&format!("git remote set-url origin {remote} && git push -q origin main")).exits(0);
        Some(gitea)
    }

    /// `request` is a method and a path, in which `~` is the repository.
    #[track_caller]
    pub fn api(&self, repo: &Repo, user: &str, request: &str, body: Value) -> Value {
        let text =
            self.server.api(repo, user, &request.replace('~', "repos/bot/infra"), &body.to_string()).exits(0).stdout;
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// Gitea learns of a push, and of whether a branch merges, a moment later.
    fn once_possible(&self, repo: &Repo, user: &str, request: &str, body: Value) {
        wait_until(request, || {
            self.server.api(repo, user, &request.replace('~', "repos/bot/infra"), &body.to_string()).code == 0
        });
    }

    /// Pushes a branch, and opens its pull request.
    pub fn open(&self, repo: &Repo, author: &str, branch: &str) {
        repo.run(&format!("git push -q origin {branch}")).exits(0);
        self.once_possible(repo, author, "POST ~/pulls", json!({"title": branch, "head": branch, "base": "main"}));
    }

    pub fn approve(&self, repo: &Repo, reviewer: &str, number: u64) {
        self.api(repo, reviewer, &format!("POST ~/pulls/{number}/reviews"), json!({"event": "APPROVED"}));
    }

    /// Merges a pull request as one commit, and checks out the new `main`.
    pub fn squash(&self, repo: &Repo, user: &str, number: u64) {
        self.once_possible(repo, user, &format!("POST ~/pulls/{number}/merge"), json!({"Do": "squash"}));
        repo.run("git checkout -q main && git pull -q origin main").exits(0);
    }
}
