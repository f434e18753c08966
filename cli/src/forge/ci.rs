//! What the CI says about the job that runs this process.

use std::sync::LazyLock;

use terragucci_core::ForgeKind;

use super::{DETECTION_ORDER, provider};
use crate::environment::variable;

/// What one forge's CI variables say. Outside that CI, every field is `None`.
pub(super) struct Job {
    pub repository: Option<Repository>,
    pub commit: Option<String>,
    pub actor: Option<String>,
    pub run_id: Option<String>,
    pub target_branch: Option<String>,
    pub default_branch: Option<String>,
    pub commit_before_push: Option<String>,
    pub pull_request_head: Option<String>,
    pub pull_request_text: Option<PullRequestText>,
    pub prompt: Option<Prompt>,
    /// It tests pull requests that are queued to be merged, and belongs to none of them.
    pub is_merge_queue: bool,
}

/// The comment or the review that started a job.
#[derive(Clone)]
pub struct Prompt {
    /// Of the pull request or the issue.
    pub number: u64,
    /// Its id, and its text as it was posted. `None` for a review.
    pub comment: Option<(u64, Option<String>)>,
    /// Its writer, and whether they may push, where the event says so.
    pub sender: Option<(String, bool)>,
}

/// The repository that a job runs for, and the job's place in it.
pub struct Repository {
    /// As `host/path`.
    pub project: String,
    pub commit: Option<String>,
    pub target_branch: Option<String>,
    pub pull_request: Option<String>,
    pub job_url: Option<String>,
    /// A commit's page is this, a slash and the commit.
    pub(super) commits_url: String,
    /// A pull request's page is this, a slash and its number.
    pub(super) pull_requests_url: String,
}

impl Repository {
    pub fn commit_url(&self, commit: &str) -> String {
        format!("{}/{commit}", self.commits_url)
    }

    pub fn pull_request_url(&self, number: &str) -> String {
        format!("{}/{number}", self.pull_requests_url)
    }
}

#[derive(Clone)]
pub struct PullRequestText {
    pub title: String,
    pub description: String,
    /// The CI cut the description short, so only the API has all of it.
    pub is_truncated: bool,
}

impl PullRequestText {
    /// `None` if neither part is given.
    pub fn new(title: Option<String>, description: Option<String>) -> Option<Self> {
        if title.is_none() && description.is_none() {
            return None;
        }
        Some(Self {
            title: title.unwrap_or_default(),
            description: description.unwrap_or_default(),
            is_truncated: false,
        })
    }
}

/// The one way to the CI's variables. Each fact comes from the first forge whose variables give it, so that
/// a job in another CI can set only the variables that it needs.
pub struct CiEnvironment {
    detected: ForgeKind,
    jobs: Vec<(ForgeKind, Job)>,
}

impl CiEnvironment {
    /// The environment of this process, which is read once.
    pub fn get() -> &'static Self {
        static CURRENT: LazyLock<CiEnvironment> = LazyLock::new(CiEnvironment::read);
        &CURRENT
    }

    fn read() -> Self {
        let detected = DETECTION_ORDER.into_iter().find(|kind| (provider(*kind).is_running)()).unwrap_or_default();
        let jobs = ForgeKind::ALL.into_iter().map(|kind| (kind, (provider(kind).read_job)())).collect();
        Self { detected, jobs }
    }

    fn first<'a, T>(&'a self, fact: impl Fn(&'a Job) -> Option<T>) -> Option<T> {
        self.jobs.iter().find_map(|(_, job)| fact(job))
    }

    /// The forge that a flag or the config chose, else the one whose CI this is, else GitHub.
    pub fn forge(&self, chosen: Option<ForgeKind>) -> ForgeKind {
        chosen.unwrap_or(self.detected)
    }

    /// The repository as `host/path`. It does not depend on the forge, because it selects a part of the config.
    pub fn project(&self) -> Option<&str> {
        self.first(|job| Some(job.repository.as_ref()?.project.as_str()))
    }

    /// The job's repository, with links in the form that `forge` uses.
    pub fn repository(&self, forge: ForgeKind) -> Option<&Repository> {
        let own = self.jobs.iter().find(|(kind, _)| *kind == forge).and_then(|(_, job)| job.repository.as_ref());
        own.or_else(|| self.first(|job| job.repository.as_ref()))
    }

    /// Who started the job, else the local user.
    pub fn actor(&self) -> Option<String> {
        self.first(|job| job.actor.clone()).or_else(|| variable("USER"))
    }

    /// The id that all jobs of one workflow run or pipeline share.
    pub fn run_id(&self) -> Option<String> {
        self.first(|job| job.run_id.clone())
    }

    /// The branch that the job's pull request is to be merged into.
    pub fn target_branch(&self) -> Option<String> {
        self.first(|job| job.target_branch.clone())
    }

    pub fn default_branch(&self) -> Option<String> {
        self.first(|job| job.default_branch.clone())
    }

    /// Where the branch was before the push that started the job.
    pub fn commit_before_push(&self) -> Option<String> {
        self.first(|job| job.commit_before_push.clone())
    }

    pub fn prompt(&self) -> Option<Prompt> {
        self.first(|job| job.prompt.clone())
    }

    pub fn is_merge_queue(&self) -> bool {
        self.jobs.iter().any(|(_, job)| job.is_merge_queue)
    }

    pub fn pull_request_text(&self) -> Option<PullRequestText> {
        self.first(|job| job.pull_request_text.clone())
    }

    /// The commit that reviewers see. A pull request's job may run on a merge commit that the forge made for it:
    /// that commit gives the pull request's head, and any other gives itself.
    pub fn head_behind(&self, commit: &str) -> String {
        let is_of_job = self.jobs.iter().any(|(_, job)| job.commit.as_deref() == Some(commit));
        match self.first(|job| job.pull_request_head.clone()) {
            Some(head) if is_of_job => head,
            _ => commit.into(),
        }
    }
}
