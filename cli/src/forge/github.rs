//! GitHub and GitHub Actions.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use terragucci_pipeline::gate::{Comment, PullRequest, Review, ReviewState};
use ureq::http::Method;

use super::api::{Api, encoded};
use super::ci::{Job, PullRequestText, Repository};
use super::{Forge, Provider, required_variable};
use crate::Result;
use crate::environment::variable;

/// A later version drops `merge_commit_sha`.
const API_VERSION: &str = "2022-11-28";

pub const PROVIDER: Provider = Provider {
    is_running: || variable("GITHUB_REPOSITORY").is_some(),
    read_job: || read_job("pull", "GITHUB_RUN_ID"),
    connect,
    token_variables: &["GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN"],
};

/// `pulls_segment` is what stands between the repository and the number in a link to a pull request.
/// `run_variable` has what stands for the run in a link to it.
pub fn read_job(pulls_segment: &str, run_variable: &str) -> Job {
    let event = Event::read().unwrap_or_default();
    let text_of = |item: Option<&PullResponse>| PullRequestText::new(item?.title.clone(), item?.body.clone());
    Job {
        repository: read_repository(
            pulls_segment,
            run_variable,
            event.pull_request.as_ref().and_then(|pull| pull.number).or(event.number),
        ),
        commit: variable("GITHUB_SHA"),
        actor: variable("GITHUB_ACTOR"),
        run_id: variable("GITHUB_RUN_ID"),
        target_branch: variable("GITHUB_BASE_REF"),
        default_branch: event.repository.and_then(|repository| repository.default_branch),
        commit_before_push: event.before.or_else(|| event.pull_request.as_ref()?.base.as_ref()?.sha.clone()),
        pull_request_text: text_of(event.pull_request.as_ref()).or_else(|| text_of(event.issue.as_ref())),
        pull_request_head: event.pull_request.and_then(|pull| pull.head?.sha),
    }
}

/// `number` is that of the event's pull request. Once that is merged, `GITHUB_REF` is its target and no longer has it.
fn read_repository(pulls_segment: &str, run_variable: &str, number: Option<u64>) -> Option<Repository> {
    let name = variable("GITHUB_REPOSITORY")?;
    let server = variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".into());
    let host = server.rsplit("://").next()?.split('/').next()?;
    let web = format!("{}/{name}", server.trim_end_matches('/'));
    let number_in = |git_ref: String| Some(git_ref.strip_prefix("refs/pull/")?.split('/').next()?.into());
    Some(Repository {
        project: format!("{host}/{name}"),
        commit: variable("GITHUB_SHA"),
        target_branch: variable("GITHUB_BASE_REF"),
        pull_request: variable("GITHUB_REF").and_then(number_in).or(number.map(|number| number.to_string())),
        job_url: variable(run_variable).map(|id| format!("{web}/actions/runs/{id}")),
        commits_url: format!("{web}/commit"),
        pull_requests_url: format!("{web}/{pulls_segment}"),
    })
}

/// The webhook payload that started the job.
#[derive(Default, Deserialize)]
struct Event {
    before: Option<String>,
    number: Option<u64>,
    repository: Option<EventRepository>,
    pull_request: Option<PullResponse>,
    /// A job that a comment started has the pull request here.
    issue: Option<PullResponse>,
}

#[derive(Deserialize)]
struct EventRepository {
    default_branch: Option<String>,
}

impl Event {
    fn read() -> Option<Self> {
        serde_json::from_slice(&std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?).ok()
    }
}

fn connect() -> Result<Box<dyn Forge>> {
    let default_api_url = || match variable("GITHUB_SERVER_URL") {
        // GitHub Enterprise Server.
        Some(server) if !server.contains("://github.com") => Ok(format!("{}/api/v3", server.trim_end_matches('/'))),
        _ => Ok("https://api.github.com".into()),
    };
    Ok(Box::new(GitHub::new(default_api_url)?))
}

pub struct GitHub {
    pub api: Api,
    /// The repository's path in the API.
    pub repository: String,
}

impl GitHub {
    /// `default_api_url` is called if the CI does not name the API.
    pub fn new(default_api_url: impl FnOnce() -> Result<String>) -> Result<Self> {
        let repository = format!("repos/{}", required_variable(&["GITHUB_REPOSITORY"])?);
        let url = variable("GITHUB_API_URL").map_or_else(default_api_url, Ok)?;
        let token = required_variable(&["TG_TOKEN", "GITHUB_TOKEN", "FORGEJO_TOKEN", "GITEA_TOKEN"])?;
        let headers =
            vec![("authorization", format!("token {}", token.trim())), ("x-github-api-version", API_VERSION.into())];
        Ok(Self { api: Api::new(&url, "GITHUB_API_URL", token.trim(), headers), repository })
    }

    /// The token's user. A job's own token has none.
    pub fn token_user(&self) -> Result<Option<String>> {
        Ok(self.api.find::<User>("user", &[403, 404])?.map(|user| user.login))
    }

    fn may_write(&self, login: &str) -> Result<bool> {
        let path = format!("{}/collaborators/{}/permission", self.repository, encoded(login));
        let permission = self.api.find::<PermissionResponse>(&path, &[404])?.and_then(|found| found.permission);
        Ok(matches!(permission.as_deref(), Some("admin" | "owner" | "maintain" | "write")))
    }
}

impl Forge for GitHub {
    fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let pull: PullResponse = self.api.get(&format!("{}/pulls/{number}", self.repository))?;
        Ok(PullRequest {
            number,
            author: login(pull.user),
            head: pull.head.and_then(|head| head.sha).unwrap_or_default(),
            is_open: !matches!(pull.state.as_deref(), Some("closed" | "merged")),
            review_url: pull.html_url.map(|url| format!("{url}/files")),
            title: pull.title.unwrap_or_default(),
            description: pull.body.unwrap_or_default(),
        })
    }

    fn merged_as(&self, commit: &str) -> Result<Option<u64>> {
        let pulls: Vec<PullResponse> =
            self.api.list(&format!("{}/commits/{}/pulls", self.repository, encoded(commit)))?;
        // An open pull request has a `merge_commit_sha` too: that of its test merge.
        let merged = pulls.iter().filter(|pull| pull.merged_at.is_some() || pull.merged == Some(true));
        // A rebase merges several commits, and the pull request names only the last.
        Ok(merged.max_by_key(|pull| pull.merge_commit_sha.as_deref() == Some(commit)).and_then(|pull| pull.number))
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let mut comments: Vec<CommentResponse> =
            self.api.list(&format!("{}/issues/{number}/comments", self.repository))?;
        comments.sort_by_key(|comment| (comment.created_at, comment.id));
        Ok(comments.into_iter().map(Comment::from).collect())
    }

    fn post_comment(&self, number: u64, body: &str) -> Result<Comment> {
        let path = format!("{}/issues/{number}/comments", self.repository);
        Ok(self.api.send::<CommentResponse>(&Method::POST, &path, &serde_json::json!({ "body": body }))?.into())
    }

    fn edit_comment(&self, _number: u64, comment: u64, body: &str) -> Result<Comment> {
        let path = format!("{}/issues/comments/{comment}", self.repository);
        Ok(self.api.send::<CommentResponse>(&Method::PATCH, &path, &serde_json::json!({ "body": body }))?.into())
    }

    fn reviews(&self, request: &PullRequest) -> Result<Vec<Review>> {
        let path = format!("{}/pulls/{}/reviews", self.repository, request.number);
        let mut writers = BTreeMap::new();
        let mut reviews = Vec::new();
        for found in self.api.list::<ReviewResponse>(&path)? {
            let state = match found.state.as_deref() {
                Some("APPROVED") => ReviewState::Approved,
                Some("CHANGES_REQUESTED") => ReviewState::ChangesRequested,
                Some("DISMISSED") => ReviewState::Withdrawn,
                _ => continue,
            };
            let author = login(found.user);
            let is_of_head = found.commit_id.as_ref() == Some(&request.head);
            let could_approve = state == ReviewState::Approved && is_of_head;
            if could_approve && !writers.contains_key(&author) {
                writers.insert(author.clone(), self.may_write(&author)?);
            }
            let may_write = could_approve && writers[&author];
            reviews.push(Review { author, state, is_of_head, may_write, at: found.submitted_at });
        }
        Ok(reviews)
    }

    fn token_accounts(&self) -> Result<Vec<String>> {
        Ok(vec![self.token_user()?.unwrap_or_else(|| "github-actions[bot]".into())])
    }
}

#[derive(Deserialize)]
pub struct User {
    #[serde(default)]
    login: String,
}

/// Empty for an account that was deleted.
pub fn login(user: Option<User>) -> String {
    user.map(|user| user.login).unwrap_or_default()
}

#[derive(Deserialize)]
pub struct PullResponse {
    pub number: Option<u64>,
    user: Option<User>,
    head: Option<Head>,
    base: Option<Head>,
    state: Option<String>,
    html_url: Option<String>,
    title: Option<String>,
    body: Option<String>,
    merged: Option<bool>,
    merged_at: Option<String>,
    merge_commit_sha: Option<String>,
}

#[derive(Deserialize)]
struct Head {
    sha: Option<String>,
}

#[derive(Deserialize)]
struct CommentResponse {
    #[serde(default)]
    id: u64,
    user: Option<User>,
    body: Option<String>,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

impl From<CommentResponse> for Comment {
    fn from(comment: CommentResponse) -> Self {
        Self {
            id: comment.id,
            author: login(comment.user),
            body: comment.body.unwrap_or_default(),
            at: comment.updated_at,
        }
    }
}

#[derive(Deserialize)]
struct ReviewResponse {
    user: Option<User>,
    state: Option<String>,
    commit_id: Option<String>,
    submitted_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct PermissionResponse {
    permission: Option<String>,
}
