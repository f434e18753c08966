//! GitLab and GitLab CI. It calls a pull request a merge request, and a comment a note.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use terragucci_pipeline::gate::{Comment, PullRequest, Review, ReviewState, is_own_note};
use terragucci_pipeline::request::State;
use ureq::http::Method;

use super::api::{Api, encoded};
use super::ci::{Job, PullRequestText, Repository};
use super::{Forge, Provider, Status, required_variable};
use crate::Result;
use crate::environment::variable;

pub const PROVIDER: Provider = Provider {
    is_running: || variable("CI_PROJECT_PATH").is_some(),
    read_job,
    connect,
    token_variables: &["GITLAB_TOKEN", "CI_JOB_TOKEN"],
};

/// The access level of the Developer role, the lowest that may push.
const DEVELOPER: u64 = 30;

/// How the system notes that record a verdict begin.
const VERDICTS: [(&str, ReviewState); 3] = [
    ("approved this merge request", ReviewState::Approved),
    ("unapproved this merge request", ReviewState::Withdrawn),
    ("requested changes", ReviewState::ChangesRequested),
];

/// A reaction moves a note's `updated_at`, and the API has no other time of an edit. So an edit of ours ends in its
/// time.
const EDIT_STAMP: &str = "<!-- terragucci:edited ";

fn read_job() -> Job {
    let is_truncated = variable("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED").as_deref() == Some("true");
    let text = PullRequestText::new(variable("CI_MERGE_REQUEST_TITLE"), variable("CI_MERGE_REQUEST_DESCRIPTION"));
    Job {
        repository: read_repository(),
        commit: variable("CI_COMMIT_SHA"),
        actor: variable("GITLAB_USER_LOGIN"),
        run_id: variable("CI_PIPELINE_ID"),
        target_branch: variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
        default_branch: variable("CI_DEFAULT_BRANCH"),
        commit_before_push: variable("CI_COMMIT_BEFORE_SHA"),
        pull_request_head: variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"),
        pull_request_text: text.map(|text| PullRequestText { is_truncated, ..text }),
        prompt: None,
        is_merge_queue: false,
    }
}

fn read_repository() -> Option<Repository> {
    let path = variable("CI_PROJECT_PATH")?;
    let host = variable("CI_SERVER_HOST").unwrap_or_else(|| "gitlab.com".into());
    let server = variable("CI_SERVER_URL").unwrap_or_else(|| format!("https://{host}"));
    let web = variable("CI_PROJECT_URL").unwrap_or_else(|| format!("{}/{path}", server.trim_end_matches('/')));
    Some(Repository {
        project: format!("{host}/{path}"),
        commit: variable("CI_COMMIT_SHA"),
        target_branch: variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
        pull_request: variable("CI_MERGE_REQUEST_IID"),
        job_url: variable("CI_JOB_URL"),
        commits_url: format!("{web}/-/commit"),
        pull_requests_url: format!("{web}/-/merge_requests"),
    })
}

fn connect() -> Result<Box<dyn Forge>> {
    let project = format!("projects/{}", encoded(&required_variable(&["CI_PROJECT_ID", "CI_PROJECT_PATH"])?));
    let token = required_variable(&["TG_TOKEN", "GITLAB_TOKEN"])?;
    let url = required_variable(&["CI_API_V4_URL"])?;
    let headers = vec![("private-token", token.trim().into())];
    Ok(Box::new(GitLab { api: Api::new(&url, "CI_API_V4_URL", token.trim(), headers), project }))
}

struct GitLab {
    api: Api,
    /// The project's path in the API.
    project: String,
}

impl GitLab {
    fn request_path(&self, number: u64) -> String {
        format!("{}/merge_requests/{number}", self.project)
    }

    /// Comments and system notes, oldest first.
    fn notes(&self, number: u64) -> Result<Vec<Note>> {
        let path = format!("{}/notes?order_by=created_at&sort=asc", self.request_path(number));
        let mut notes: Vec<Note> = self.api.list(&path)?;
        notes.sort_by_key(|note| (note.created_at, note.id));
        Ok(notes)
    }

    /// When the head was pushed. `None` if GitLab has not yet recorded that push.
    fn head_pushed_at(&self, request: &PullRequest) -> Result<Option<Timestamp>> {
        let versions: Vec<Version> = self.api.list(&format!("{}/versions", self.request_path(request.number)))?;
        let newest = versions.into_iter().max_by_key(|version| version.created_at);
        let of_head = newest.filter(|version| version.head_commit_sha.as_ref() == Some(&request.head));
        Ok(of_head.and_then(|version| version.created_at))
    }

    fn is_developer(&self, user: u64) -> Result<bool> {
        let member = self.api.find::<Member>(&format!("{}/members/all/{user}", self.project), &[404])?;
        Ok(member.is_some_and(|member| member.access_level >= DEVELOPER))
    }
}

impl From<MergeRequest> for PullRequest {
    fn from(request: MergeRequest) -> Self {
        let is_open = !matches!(request.state.as_deref(), Some("closed" | "merged"));
        Self {
            number: request.iid.unwrap_or_default(),
            author: request.author.unwrap_or_default().username,
            head: request.sha.unwrap_or_default(),
            is_open,
            is_merged: request.state.as_deref() == Some("merged"),
            is_fork: request.source_project_id.is_none() || request.source_project_id != request.target_project_id,
            target: request.target_branch.unwrap_or_default(),
            // GitLab takes no approval after the merge.
            review_url: request.web_url.filter(|_| is_open),
            title: request.title.unwrap_or_default(),
            description: request.description.unwrap_or_default(),
        }
    }
}

impl Forge for GitLab {
    fn pull_request(&self, number: u64) -> Result<PullRequest> {
        Ok(PullRequest { number, ..self.api.get::<MergeRequest>(&self.request_path(number))?.into() })
    }

    fn recent_requests(&self, only_open: bool, count: usize) -> Result<Vec<PullRequest>> {
        let path = format!(
            "{}/merge_requests?state={}&order_by=updated_at",
            self.project,
            if only_open { "opened" } else { "all" }
        );
        Ok(self.api.first::<MergeRequest>(&path, count)?.into_iter().map(Into::into).collect())
    }

    /// GitLab gives a commit's names and addresses, and not its accounts.
    fn commit_authors(&self, number: u64) -> Result<Vec<String>> {
        let commits: Vec<Value> = self.api.list(&format!("{}/commits", self.request_path(number)))?;
        let names = commits.iter().flat_map(|commit| {
            ["author_name", "author_email", "committer_name", "committer_email"].map(|key| commit[key].as_str())
        });
        // A push leaves a system note by its pusher, such as "added 2 commits".
        let notes = self.notes(number)?.into_iter().filter(|note| note.system).map(Comment::from);
        let is_push = |note: &Comment| {
            matches!(note.body.split_whitespace().take(3).collect::<Vec<_>>()[..], ["added", _, "commit" | "commits"])
        };
        let pushers = notes.filter(is_push).map(|note| note.author);
        Ok(names.flatten().filter_map(|name| name.split('@').next()).map(String::from).chain(pushers).collect())
    }

    fn may_write(&self, login: &str) -> Result<bool> {
        let users: Vec<User> = self.api.list(&format!("users?username={}", encoded(login)))?;
        users.iter().find(|user| user.username == login).map_or(Ok(false), |user| self.is_developer(user.id))
    }

    fn team_members(&self, team: &str) -> Result<Vec<String>> {
        Ok(self
            .api
            .list::<User>(&format!("groups/{}/members", encoded(team)))?
            .into_iter()
            .map(|user| user.username)
            .collect())
    }

    fn set_status(&self, commit: &str, status: &Status<'_>) -> Result<()> {
        let state = match status.state {
            State::Pending => "pending",
            State::Success => "success",
            State::Failure => "failed",
        };
        // It refuses the state that a status already has.
        let path =
            format!("{}/repository/commits/{}/statuses?name={}", self.project, encoded(commit), encoded(status.name));
        if self.api.first::<Value>(&path, 1)?.iter().any(|last| last["status"] == state) {
            return Ok(());
        }
        let body =
            json!({"name": status.name, "state": state, "description": status.description, "target_url": status.url});
        self.api
            .send::<Value>(&Method::POST, &format!("{}/statuses/{}", self.project, encoded(commit)), &body)
            .map(drop)
    }

    fn open_issue(&self, title: &str, authors: &[String]) -> Result<Option<(u64, String)>> {
        let issues: Vec<MergeRequest> =
            self.api.first(&format!("{}/issues?state=opened&in=title&search={}", self.project, encoded(title)), 100)?;
        let mut issues = issues.into_iter().map(PullRequest::from);
        let own = issues
            .find(|issue| issue.title == title && authors.iter().any(|name| name.eq_ignore_ascii_case(&issue.author)));
        Ok(own.map(|issue| (issue.number, issue.description)))
    }

    fn save_issue(&self, number: Option<u64>, title: &str, body: &str, is_open: bool) -> Result<u64> {
        let (path, mut issue) = (format!("{}/issues", self.project), json!({"title": title, "description": body}));
        if !is_open {
            issue["state_event"] = "close".into();
        }
        let saved: MergeRequest = match number {
            Some(number) => self.api.send(&Method::PUT, &format!("{path}/{number}"), &issue)?,
            None => self.api.send(&Method::POST, &path, &issue)?,
        };
        Ok(saved.iid.unwrap_or_default())
    }

    fn start_plan(&self, number: u64) -> Result<()> {
        self.api.send::<Value>(&Method::POST, &format!("{}/pipelines", self.request_path(number)), &json!({})).map(drop)
    }

    fn reference(&self, number: u64) -> String {
        format!("!{number}")
    }

    fn merged_as(&self, commit: &str) -> Result<Option<u64>> {
        let path = format!("{}/repository/commits/{}/merge_requests", self.project, encoded(commit));
        let requests: Vec<MergeRequest> = self.api.list(&path)?;
        Ok(requests.iter().find(|request| request.was_merged_as(commit)).and_then(|request| request.iid))
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        Ok(self.notes(number)?.into_iter().filter(|note| !note.system).map(Comment::from).collect())
    }

    fn post_comment(&self, number: u64, body: &str) -> Result<Comment> {
        let path = format!("{}/notes", self.request_path(number));
        Ok(self.api.send::<Note>(&Method::POST, &path, &json!({ "body": body }))?.into())
    }

    fn edit_comment(&self, number: u64, comment: u64, body: &str) -> Result<Comment> {
        let path = format!("{}/notes/{comment}", self.request_path(number));
        let put = |time: &str| {
            let body = format!("{}\n{EDIT_STAMP}{time} -->", body.trim_end());
            self.api.send::<Note>(&Method::PUT, &path, &json!({ "body": body }))
        };
        // Only GitLab's own clock can be compared with its reviews, and it tells that time only once the edit is made.
        let edited = put("")?;
        Ok(match edited.updated_at {
            Some(time) => put(&time.to_string())?,
            None => edited,
        }
        .into())
    }

    /// GitLab does not say which commit an approval is of, so it is of the head if it is later than the last push.
    fn reviews(&self, request: &PullRequest) -> Result<Vec<Review>> {
        let pushed = self.head_pushed_at(request)?;
        let mut writers = BTreeMap::new();
        let mut reviews = Vec::new();
        for note in self.notes(request.number)? {
            let Some(state) = note.verdict() else { continue };
            let author = note.author.unwrap_or_default();
            let is_of_head = pushed.is_some() && note.created_at > pushed;
            let could_approve = state == ReviewState::Approved;
            if could_approve && !writers.contains_key(&author.id) {
                writers.insert(author.id, self.is_developer(author.id)?);
            }
            let may_write = could_approve && writers[&author.id];
            let at = note.created_at;
            reviews.push(Review { author: author.username, state, is_of_head, may_write, at });
        }
        Ok(reviews)
    }

    fn token_accounts(&self) -> Result<Vec<String>> {
        Ok(self.api.find::<User>("user", &[403, 404])?.into_iter().map(|user| user.username).collect())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    id: u64,
    username: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: Option<u64>,
    author: Option<User>,
    state: Option<String>,
    web_url: Option<String>,
    title: Option<String>,
    description: Option<String>,
    /// The head.
    sha: Option<String>,
    merged_at: Option<String>,
    merge_commit_sha: Option<String>,
    squash_commit_sha: Option<String>,
    source_project_id: Option<u64>,
    target_project_id: Option<u64>,
    target_branch: Option<String>,
}

impl MergeRequest {
    /// A fast-forward merge makes no commit, so there the head itself is what was merged.
    fn was_merged_as(&self, commit: &str) -> bool {
        let is_merged = self.merged_at.is_some() || self.state.as_deref() == Some("merged");
        let commits = [&self.merge_commit_sha, &self.squash_commit_sha, &self.sha];
        is_merged && commits.iter().any(|sha| sha.as_deref() == Some(commit))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Note {
    id: u64,
    author: Option<User>,
    body: Option<String>,
    /// GitLab wrote it to record an event, so no user can have forged it.
    system: bool,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

impl Note {
    fn verdict(&self) -> Option<ReviewState> {
        let body = self.body.as_deref().filter(|_| self.system)?;
        VERDICTS.into_iter().find(|(start, _)| body.starts_with(start)).map(|(_, state)| state)
    }
}

impl From<Note> for Comment {
    fn from(note: Note) -> Self {
        let body = note.body.unwrap_or_default();
        let (body, at) = match body.rsplit_once(&format!("\n{EDIT_STAMP}")) {
            Some((body, stamp)) => {
                (body.into(), stamp.trim_end_matches([' ', '-', '>', '\n']).parse().ok().or(note.updated_at))
            }
            None if is_own_note(&body) => (body, note.created_at.or(note.updated_at)),
            None => (body, note.updated_at),
        };
        // An edit cannot be told from a reaction. Only its writer and the maintainers can make one.
        Self { id: note.id, author: note.author.unwrap_or_default().username, body, at, is_edited: false }
    }
}

/// One push to a merge request.
#[derive(Deserialize)]
struct Version {
    head_commit_sha: Option<String>,
    created_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Member {
    #[serde(default)]
    access_level: u64,
}
