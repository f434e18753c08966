//! The services that host pull requests: their APIs, and the variables that their CI sets.
//!
//! Each forge has one file, which implements [`Forge`] and exports a `Provider`.

mod api;
mod ci;
mod forgejo;
mod github;
mod gitlab;

use terragucci_core::ForgeKind;
use terragucci_model::Error;
use terragucci_pipeline::gate::{Comment, PullRequest, Review};
use terragucci_pipeline::request::State;

use crate::Result;
use crate::environment::variable;

pub use self::ci::{CiEnvironment, Prompt, PullRequestText};

/// One line in a commit's list of checks.
pub struct Status<'a> {
    pub name: &'a str,
    pub state: State,
    pub description: &'a str,
    pub url: Option<&'a str>,
}

/// The pull requests of one repository.
pub trait Forge: Send + Sync {
    fn pull_request(&self, number: u64) -> Result<PullRequest>;

    /// The number of the pull request that was merged as this commit.
    fn merged_as(&self, commit: &str) -> Result<Option<u64>>;

    /// What people and bots wrote on a pull request, oldest first.
    fn comments(&self, number: u64) -> Result<Vec<Comment>>;

    /// Adds a comment, and returns it as the forge stored it.
    fn post_comment(&self, number: u64, body: &str) -> Result<Comment>;

    /// Replaces the text of a comment, and returns it as the forge stored it.
    fn edit_comment(&self, number: u64, comment: u64, body: &str) -> Result<Comment>;

    /// The approvals and requests for changes, oldest first.
    /// `may_write` needs to be right only for approvals, since no other review can approve.
    fn reviews(&self, request: &PullRequest) -> Result<Vec<Review>>;

    /// The pull requests that were updated last, newest first.
    fn recent_requests(&self, only_open: bool, count: usize) -> Result<Vec<PullRequest>>;

    /// The accounts that wrote or committed a pull request's commits, as far as the forge knows them.
    fn commit_authors(&self, number: u64) -> Result<Vec<String>>;

    fn may_write(&self, login: &str) -> Result<bool>;

    /// `team` is as CODEOWNERS has it, without the `@`.
    fn team_members(&self, team: &str) -> Result<Vec<String>>;

    fn set_status(&self, commit: &str, status: &Status<'_>) -> Result<()>;

    /// The number and the text of the open issue that has this title, and is by one of `authors`.
    fn open_issue(&self, title: &str, authors: &[String]) -> Result<Option<(u64, String)>>;

    /// Opens an issue, or updates and perhaps closes the one with this number. Returns its number.
    fn save_issue(&self, number: Option<u64>, title: &str, body: &str, is_open: bool) -> Result<u64>;

    /// Starts a pull request's pipeline again, where no workflow does that with what `respond comment` prints.
    fn start_plan(&self, _number: u64) -> Result<()> {
        Ok(())
    }

    /// How a comment refers to a pull request.
    fn reference(&self, number: u64) -> String {
        format!("#{number}")
    }

    /// The names under which the token's comments appear.
    fn token_accounts(&self) -> Result<Vec<String>>;

    /// The accounts whose comments are trusted as our notes.
    fn note_authors(&self) -> Result<Vec<String>> {
        match variable("TG_NOTE_AUTHOR") {
            Some(names) => Ok(names.split(',').map(|name| name.trim().into()).collect()),
            None => self.token_accounts(),
        }
    }
}

/// What a forge's file tells the rest of the program.
struct Provider {
    /// Whether this process runs in the forge's CI.
    is_running: fn() -> bool,
    read_job: fn() -> ci::Job,
    connect: fn() -> Result<Box<dyn Forge>>,
    /// The variables in which the forge's CI, or its users, keep tokens.
    token_variables: &'static [&'static str],
}

fn provider(kind: ForgeKind) -> Provider {
    match kind {
        ForgeKind::GitHub => github::PROVIDER,
        ForgeKind::GitLab => gitlab::PROVIDER,
        ForgeKind::Forgejo => forgejo::PROVIDER,
    }
}

/// Forgejo comes before GitHub, because its CI sets GitHub's variables too.
const DETECTION_ORDER: [ForgeKind; ForgeKind::ALL.len()] = [ForgeKind::Forgejo, ForgeKind::GitHub, ForgeKind::GitLab];

/// A client for the repository that the CI's variables name. It sends no request yet.
pub fn connect(kind: ForgeKind) -> Result<Box<dyn Forge>> {
    (provider(kind).connect)()
}

/// The variables that may hold a token of any forge.
pub fn token_variables() -> impl Iterator<Item = &'static str> {
    DETECTION_ORDER.into_iter().flat_map(|kind| provider(kind).token_variables).copied()
}

/// The value of the first of these variables that is set.
fn required_variable(names: &[&str]) -> Result<String> {
    names.iter().find_map(|name| variable(name)).ok_or_else(|| {
        Error::usage(format!("{} is not set, so the forge cannot be asked", names[0])).with_hint(
            "run this in the forge's CI, with TG_TOKEN set to a token that may read and comment on pull requests",
        )
    })
}
