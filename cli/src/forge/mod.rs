//! Pull requests, their comments and their reviews, on GitHub, Forgejo and GitLab.

mod api;
mod reviews;

use serde_json::{Value, json};
use terragucci_core::ForgeKind;
use terragucci_model::Error;
use terragucci_pipeline::gate::{Comment, PullRequest};
use terragucci_pipeline::time::instant;

use self::api::Api;
use crate::Result;
use crate::settings::variable;

pub struct Client {
    pub forge: ForgeKind,
    api: Api,
    /// The repository's path in the API.
    repository: String,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn time(value: &Value) -> Option<i64> {
    value.as_str().map(instant)
}

fn encoded(name: &str) -> String {
    percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC).to_string().replace("%2D", "-")
}

/// The account behind a pull request, a comment or a review.
fn author(item: &Value) -> String {
    text(item["user"].get("login").unwrap_or(&item["author"]["username"]))
}

impl Client {
    /// From the variables of the forge's CI.
    pub fn new(forge: ForgeKind) -> Result<Self> {
        let unset = |name: &str| {
            Error::io(format!("{name} is not set, so the forge cannot be asked")).with_hint(
                "run this in the forge's CI, with TG_TOKEN set to a token that may read and comment on pull requests",
            )
        };
        let needed = |names: &[&str]| names.iter().find_map(|name| variable(name)).ok_or_else(|| unset(names[0]));
        if forge == ForgeKind::GitLab {
            let repository = format!("projects/{}", encoded(&needed(&["CI_PROJECT_ID", "CI_PROJECT_PATH"])?));
            let token = needed(&["TG_TOKEN", "GITLAB_TOKEN"])?.trim().into();
            return Ok(Self {
                forge,
                api: Api::new(&needed(&["CI_API_V4_URL"])?, ("private-token", token)),
                repository,
            });
        }
        let repository = format!("repos/{}", needed(&["GITHUB_REPOSITORY"])?);
        let url = match (variable("GITHUB_API_URL"), needed(&["GITHUB_SERVER_URL"]), forge) {
            (Some(url), ..) => url,
            (None, server, ForgeKind::Forgejo) => format!("{}/api/v1", server?.trim_end_matches('/')),
            (None, Ok(server), _) if !server.contains("://github.com") => {
                format!("{}/api/v3", server.trim_end_matches('/'))
            }
            _ => "https://api.github.com".into(),
        };
        let token = needed(&["TG_TOKEN", "GITHUB_TOKEN", "FORGEJO_TOKEN", "GITEA_TOKEN"])?;
        Ok(Self { forge, api: Api::new(&url, ("authorization", format!("token {}", token.trim()))), repository })
    }

    fn is_gitlab(&self) -> bool {
        self.forge == ForgeKind::GitLab
    }

    fn request_path(&self, number: u64) -> String {
        format!("{}/{}/{number}", self.repository, if self.is_gitlab() { "merge_requests" } else { "pulls" })
    }

    fn comments_path(&self, number: u64) -> String {
        match self.is_gitlab() {
            true => format!("{}/notes", self.request_path(number)),
            false => format!("{}/issues/{number}/comments", self.repository),
        }
    }

    pub fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let found = self.api.send("GET", &self.request_path(number), None)?;
        let is_open = !matches!(found["state"].as_str(), Some("closed" | "merged"));
        let review_url = match self.is_gitlab() {
            true => found["web_url"].as_str().filter(|_| is_open).map(String::from),
            false => found["html_url"].as_str().map(|url| format!("{url}/files")),
        };
        Ok(PullRequest {
            number,
            author: author(&found),
            head: text(found["head"].get("sha").unwrap_or(&found["sha"])),
            is_open,
            review_url,
            title: text(&found["title"]),
            description: text(found.get("body").unwrap_or(&found["description"])),
        })
    }

    /// The pull request that was merged as this commit.
    pub fn merged_as(&self, commit: &str) -> Result<Option<u64>> {
        let (repository, id) = (&self.repository, encoded(commit));
        let candidates = match self.forge {
            ForgeKind::Forgejo => {
                let found = self.api.find(&format!("{repository}/commits/{id}/pull"), &[404])?;
                return Ok(found.and_then(|request| request["number"].as_u64()));
            }
            ForgeKind::GitLab => self.api.list(&format!("{repository}/repository/commits/{id}/merge_requests"))?,
            _ => self.api.list(&format!("{repository}/commits/{id}/pulls"))?,
        };
        // After a fast-forward, GitLab names only the head.
        let is_it = |request: &&Value| {
            (request["merged_at"].is_string() || request["state"] == "merged" || request["merged"] == true)
                && ["merge_commit_sha", "squash_commit_sha", "sha"].iter().any(|name| request[name] == commit)
        };
        Ok(candidates.iter().find(is_it).and_then(|request| request.get("iid").unwrap_or(&request["number"]).as_u64()))
    }

    /// Oldest first, with GitLab's system notes.
    fn raw_comments(&self, number: u64) -> Result<Vec<Value>> {
        let order = if self.is_gitlab() { "?order_by=created_at&sort=asc" } else { "" };
        let mut all = self.api.list(&(self.comments_path(number) + order))?;
        all.sort_by_key(|comment| (time(&comment["created_at"]), comment["id"].as_u64()));
        Ok(all)
    }

    pub fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let comment = |found: &Value| Comment {
            id: found["id"].as_u64().unwrap_or_default(),
            author: author(found),
            body: text(&found["body"]),
            at: time(&found["updated_at"]),
        };
        Ok(self.raw_comments(number)?.iter().filter(|found| found["system"] != true).map(comment).collect())
    }

    /// The accounts whose comments are ours.
    pub fn note_authors(&self) -> Result<Vec<String>> {
        if let Some(names) = variable("TG_NOTE_AUTHOR") {
            return Ok(names.split(',').map(|name| name.trim().into()).collect());
        }
        // A job's own token belongs to no user.
        Ok(match (self.api.find("user", &[403, 404])?, self.forge) {
            (Some(user), _) => vec![text(user.get("login").unwrap_or(&user["username"]))],
            (None, ForgeKind::GitHub) => vec!["github-actions[bot]".into()],
            (None, ForgeKind::Forgejo) => vec!["forgejo-actions".into(), "gitea-actions".into()],
            (None, _) => Vec::new(),
        })
    }

    /// A new comment, or one in the place of `earlier`. Gives its author.
    pub fn put_comment(&self, number: u64, earlier: Option<u64>, body: &str) -> Result<String> {
        let (method, path) = match earlier {
            None => ("POST", self.comments_path(number)),
            Some(id) if self.is_gitlab() => ("PUT", format!("{}/{id}", self.comments_path(number))),
            Some(id) => ("PATCH", format!("{}/issues/comments/{id}", self.repository)),
        };
        Ok(author(&self.api.send(method, &path, Some(&json!({ "body": body })))?))
    }
}
