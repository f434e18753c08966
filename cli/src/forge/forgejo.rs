//! Forgejo and Gitea. Their CI and most of their API copy GitHub's, so only the differences are here.

use jiff::Timestamp;
use serde::Deserialize;
use terragucci_pipeline::gate::{Comment, PullRequest, Review, ReviewState};

use super::api::encoded;
use super::github::{self, GitHub, PullResponse, User, login};
use super::{CiEnvironment, Forge, Provider, Status, required_variable};
use crate::Result;
use crate::environment::variable;

pub const PROVIDER: Provider = Provider {
    is_running: || ["FORGEJO_ACTIONS", "GITEA_ACTIONS"].iter().any(|name| variable(name).as_deref() == Some("true")),
    read_job: || github::read_job("pulls", "GITHUB_RUN_NUMBER"),
    connect,
    token_variables: &["FORGEJO_TOKEN", "GITEA_TOKEN"],
};

fn connect() -> Result<Box<dyn Forge>> {
    let default_api_url = || Ok(format!("{}/api/v1", required_variable(&["GITHUB_SERVER_URL"])?.trim_end_matches('/')));
    Ok(Box::new(Forgejo { shared: GitHub::new(default_api_url)? }))
}

struct Forgejo {
    /// For the endpoints that are the same as GitHub's.
    shared: GitHub,
}

impl Forge for Forgejo {
    fn pull_request(&self, number: u64) -> Result<PullRequest> {
        self.shared.pull_request(number)
    }

    fn merged_as(&self, commit: &str) -> Result<Option<u64>> {
        let path = format!("{}/commits/{}/pull", self.shared.repository, encoded(commit));
        Ok(self.shared.api.find::<PullResponse>(&path, &[404])?.and_then(|pull| pull.number))
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.shared.comments(number)
    }

    fn post_comment(&self, number: u64, body: &str) -> Result<Comment> {
        self.shared.post_comment(number, body)
    }

    fn edit_comment(&self, number: u64, comment: u64, body: &str) -> Result<Comment> {
        self.shared.edit_comment(number, comment, body)
    }

    fn reviews(&self, request: &PullRequest) -> Result<Vec<Review>> {
        let path = format!("{}/pulls/{}/reviews", self.shared.repository, request.number);
        let found: Vec<ReviewResponse> = self.shared.api.list(&path)?;
        Ok(found.into_iter().filter_map(|review| review.verdict(&request.head)).collect())
    }

    fn recent_requests(&self, only_open: bool, count: usize) -> Result<Vec<PullRequest>> {
        self.shared.requests(only_open, "sort=recentupdate", count)
    }

    fn commit_authors(&self, number: u64) -> Result<Vec<String>> {
        let events: Vec<TimelineEvent> =
            self.shared.api.list(&format!("{}/issues/{number}/timeline", self.shared.repository))?;
        let pushers = events.into_iter().filter(|event| event.kind == "pull_push").map(|event| login(event.user));
        Ok(self.shared.commit_authors(number)?.into_iter().chain(pushers).collect())
    }

    /// Only an administrator's token may ask for another's permission. A job learns it from its event, or else from
    /// who can be assigned.
    fn may_write(&self, login: &str) -> Result<bool> {
        let of_event = CiEnvironment::get().prompt().and_then(|prompt| prompt.sender).filter(|(name, _)| name == login);
        if let Some(may_write) =
            self.shared.permission_to_write(login, &[403, 404])?.or(of_event.map(|(_, may_push)| may_push))
        {
            return Ok(may_write);
        }
        let assignees: Vec<User> = self.shared.api.get(&format!("{}/assignees", self.shared.repository))?;
        Ok(assignees.iter().any(|user| user.login == login))
    }

    fn team_members(&self, team: &str) -> Result<Vec<String>> {
        let (organization, name) = team.split_once('/').unwrap_or_default();
        let teams: Vec<Team> = self.shared.api.list(&format!("orgs/{}/teams", encoded(organization)))?;
        let Some(team) = teams.iter().find(|team| team.name.eq_ignore_ascii_case(name)) else { return Ok(Vec::new()) };
        Ok(self
            .shared
            .api
            .list::<User>(&format!("teams/{}/members", team.id))?
            .into_iter()
            .map(|user| user.login)
            .collect())
    }

    fn set_status(&self, commit: &str, status: &Status<'_>) -> Result<()> {
        self.shared.set_status(commit, status)
    }

    /// It cannot filter by the jobs' account, which is no real user.
    fn open_issue(&self, title: &str, authors: &[String]) -> Result<Option<(u64, String)>> {
        self.shared.find_issue("type=issues&sort=recentupdate", title, authors)
    }

    fn save_issue(&self, number: Option<u64>, title: &str, body: &str, is_open: bool) -> Result<u64> {
        self.shared.save_issue(number, title, body, is_open)
    }

    fn token_accounts(&self) -> Result<Vec<String>> {
        Ok(match self.shared.token_user()? {
            Some(user) => vec![user],
            None => vec!["forgejo-actions".into(), "gitea-actions".into()],
        })
    }
}

#[derive(Deserialize)]
struct TimelineEvent {
    #[serde(rename = "type")]
    kind: String,
    user: Option<User>,
}

#[derive(Deserialize)]
struct Team {
    id: u64,
    name: String,
}

#[derive(Deserialize)]
struct ReviewResponse {
    user: Option<User>,
    state: Option<String>,
    commit_id: Option<String>,
    submitted_at: Option<Timestamp>,
    dismissed: Option<bool>,
    /// Whether the review counts towards the branch's required approvals.
    official: Option<bool>,
}

impl ReviewResponse {
    /// `None` for a review that only comments.
    fn verdict(self, head: &str) -> Option<Review> {
        let state = match self.state.as_deref()? {
            "APPROVED" | "REQUEST_CHANGES" if self.dismissed == Some(true) => ReviewState::Withdrawn,
            "APPROVED" => ReviewState::Approved,
            "REQUEST_CHANGES" => ReviewState::ChangesRequested,
            _ => return None,
        };
        Some(Review {
            author: login(self.user),
            state,
            is_of_head: self.commit_id.as_deref() == Some(head),
            may_write: self.official != Some(false),
            at: self.submitted_at,
        })
    }
}
