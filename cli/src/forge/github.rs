//! GitHub and GitHub Actions.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use terragucci_pipeline::gate::{Comment, PullRequest, Review, ReviewState};
use terragucci_pipeline::request::State;
use ureq::http::Method;

use super::api::{Api, encoded};
use super::ci::{Job, Prompt, PullRequestText, Repository};
use super::{Forge, Provider, Status, required_variable};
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
    let number = event.pull_request.as_ref().and_then(|pull| pull.number).or(event.number);
    let may_push = event.repository.as_ref().and_then(|repository| repository.permissions.as_ref()?.push);
    let sender = event.sender.as_ref().map(|user| user.login.clone()).zip(may_push);
    let prompt = match (&event.comment, &event.review) {
        (Some(comment), _) => event.issue.as_ref().and_then(|issue| issue.number).map(|number| Prompt {
            number,
            comment: Some((comment.id, comment.body.clone())),
            sender,
        }),
        (None, Some(_)) => number.map(|number| Prompt { number, comment: None, sender }),
        (None, None) => None,
    };
    let mut repository = read_repository(pulls_segment, run_variable, number.filter(|_| event.comment.is_none()));
    // Such a job checks out a commit of its own choice.
    if let Some(repository) = repository.as_mut().filter(|_| prompt.is_some()) {
        repository.commit = None;
    }
    let queued_for =
        event.merge_group.as_ref().and_then(|group| Some(group.base_ref.strip_prefix("refs/heads/")?.to_owned()));
    Job {
        repository,
        prompt,
        is_merge_queue: event.merge_group.is_some(),
        commit: variable("GITHUB_SHA"),
        actor: variable("GITHUB_ACTOR"),
        run_id: variable("GITHUB_RUN_ID"),
        target_branch: variable("GITHUB_BASE_REF").or(queued_for),
        default_branch: event.repository.and_then(|repository| repository.default_branch),
        commit_before_push: event.before.or_else(|| event.pull_request.as_ref()?.before_merge()),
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
    comment: Option<CommentResponse>,
    review: Option<IgnoredAny>,
    sender: Option<User>,
    merge_group: Option<MergeGroup>,
}

#[derive(Deserialize)]
struct MergeGroup {
    base_ref: String,
}

/// Only Forgejo's events have them, and they are the sender's.
#[derive(Deserialize)]
struct Permissions {
    push: Option<bool>,
}

#[derive(Deserialize)]
struct EventRepository {
    default_branch: Option<String>,
    permissions: Option<Permissions>,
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

    /// `None` if the forge does not say.
    pub fn permission_to_write(&self, login: &str, unknown: &[u16]) -> Result<Option<bool>> {
        let path = format!("{}/collaborators/{}/permission", self.repository, encoded(login));
        let found = self.api.find::<PermissionResponse>(&path, unknown)?;
        Ok(found.map(|found| matches!(found.permission.as_deref(), Some("admin" | "owner" | "maintain" | "write"))))
    }

    pub fn requests(&self, only_open: bool, order: &str, count: usize) -> Result<Vec<PullRequest>> {
        let path = format!("{}/pulls?state={}&{order}", self.repository, if only_open { "open" } else { "all" });
        Ok(self.api.first::<PullResponse>(&path, count)?.into_iter().map(Into::into).collect())
    }

    pub fn find_issue(&self, filter: &str, title: &str, authors: &[String]) -> Result<Option<(u64, String)>> {
        let issues: Vec<PullResponse> =
            self.api.first(&format!("{}/issues?state=open&{filter}", self.repository), 300)?;
        let mut issues = issues.into_iter().map(PullRequest::from);
        let own = issues
            .find(|issue| issue.title == title && authors.iter().any(|name| name.eq_ignore_ascii_case(&issue.author)));
        Ok(own.map(|issue| (issue.number, issue.description)))
    }
}

impl From<PullResponse> for PullRequest {
    fn from(pull: PullResponse) -> Self {
        let [head, base] = [pull.head, pull.base].map(Option::unwrap_or_default);
        let [from, into] = [head.repo, base.repo].map(|repository| Some(repository?.id));
        Self {
            number: pull.number.unwrap_or_default(),
            author: login(pull.user),
            head: head.sha.unwrap_or_default(),
            is_open: !matches!(pull.state.as_deref(), Some("closed" | "merged")),
            is_merged: pull.merged_at.is_some() || pull.merged == Some(true),
            is_fork: from.is_none() || from != into,
            target: base.branch.unwrap_or_default(),
            review_url: pull.html_url.map(|url| format!("{url}/files")),
            title: pull.title.unwrap_or_default(),
            description: pull.body.unwrap_or_default(),
        }
    }
}

impl Forge for GitHub {
    fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let pull: PullResponse = self.api.get(&format!("{}/pulls/{number}", self.repository))?;
        Ok(PullRequest { number, ..pull.into() })
    }

    fn recent_requests(&self, only_open: bool, count: usize) -> Result<Vec<PullRequest>> {
        self.requests(only_open, "sort=updated&direction=desc", count)
    }

    fn commit_authors(&self, number: u64) -> Result<Vec<String>> {
        let commits: Vec<CommitResponse> = self.api.list(&format!("{}/pulls/{number}/commits", self.repository))?;
        // An address that is linked to no account leaves only git's own word for who it is.
        let names = |user: Option<User>, signed: Option<Signature>| match (user, signed.unwrap_or_default()) {
            (Some(user), _) => vec![user.login],
            (None, signed) => {
                signed.name.into_iter().chain(signed.email.and_then(|it| Some(it.split_once('@')?.0.into()))).collect()
            }
        };
        let of_commit =
            |it: CommitResponse| [names(it.author, it.commit.author), names(it.committer, it.commit.committer)];
        Ok(commits.into_iter().flat_map(of_commit).flatten().collect())
    }

    fn may_write(&self, login: &str) -> Result<bool> {
        Ok(self.permission_to_write(login, &[404])? == Some(true))
    }

    fn team_members(&self, team: &str) -> Result<Vec<String>> {
        let (organization, name) = team.split_once('/').unwrap_or_default();
        let members: Vec<User> =
            self.api.list(&format!("orgs/{}/teams/{}/members", encoded(organization), encoded(name)))?;
        Ok(members.into_iter().map(|user| user.login).collect())
    }

    fn set_status(&self, commit: &str, status: &Status<'_>) -> Result<()> {
        let state = match status.state {
            State::Pending => "pending",
            State::Success => "success",
            State::Failure => "failure",
        };
        let body = json!({"context": status.name, "state": state, "description": status.description, "target_url": status.url});
        self.api
            .send::<IgnoredAny>(&Method::POST, &format!("{}/statuses/{}", self.repository, encoded(commit)), &body)
            .map(drop)
    }

    fn open_issue(&self, title: &str, authors: &[String]) -> Result<Option<(u64, String)>> {
        self.find_issue(&format!("creator={}", encoded(authors.first().map_or("", String::as_str))), title, authors)
    }

    fn save_issue(&self, number: Option<u64>, title: &str, body: &str, is_open: bool) -> Result<u64> {
        let (path, mut issue) = (format!("{}/issues", self.repository), json!({"title": title, "body": body}));
        let saved: PullResponse = match number {
            Some(number) => {
                issue["state"] = if is_open { "open" } else { "closed" }.into();
                self.api.send(&Method::PATCH, &format!("{path}/{number}"), &issue)?
            }
            None => self.api.send(&Method::POST, &path, &issue)?,
        };
        Ok(saved.number.unwrap_or_default())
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
        Ok(self.api.send::<CommentResponse>(&Method::POST, &path, &json!({ "body": body }))?.into())
    }

    fn edit_comment(&self, _number: u64, comment: u64, body: &str) -> Result<Comment> {
        let path = format!("{}/issues/comments/{comment}", self.repository);
        Ok(self.api.send::<CommentResponse>(&Method::PATCH, &path, &json!({ "body": body }))?.into())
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
            let could_approve = state == ReviewState::Approved;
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
    pub login: String,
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
    /// Only Forgejo has it. There, `base` moves on with the branch.
    merge_base: Option<String>,
}

impl PullResponse {
    fn before_merge(&self) -> Option<String> {
        self.merge_base.clone().or_else(|| self.base.as_ref()?.sha.clone())
    }
}

#[derive(Default, Deserialize)]
struct Head {
    sha: Option<String>,
    #[serde(rename = "ref")]
    branch: Option<String>,
    repo: Option<HeadRepository>,
}

#[derive(Deserialize)]
struct HeadRepository {
    #[serde(default)]
    id: u64,
}

#[derive(Deserialize)]
struct CommitResponse {
    author: Option<User>,
    committer: Option<User>,
    #[serde(default)]
    commit: Signatures,
}

#[derive(Default, Deserialize)]
struct Signatures {
    author: Option<Signature>,
    committer: Option<Signature>,
}

#[derive(Default, Deserialize)]
struct Signature {
    name: Option<String>,
    email: Option<String>,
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
            is_edited: comment.updated_at != comment.created_at,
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
