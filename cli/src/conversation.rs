//! The job's own comments and statuses on the forge.

use terragucci_core::ForgeKind;
use terragucci_model::text::clipped;
use terragucci_pipeline::gate::{Comment, NoteFacts, NotedRequest, PullRequest, Shown};
use terragucci_pipeline::request::{Part, State, approval_part, needs_in, part_of, with_part};

use crate::forge::{self, Forge, Status};
use crate::{Result, console, facts};

/// So many pull requests are looked at, whatever the number that are open.
pub const RECENT_REQUESTS: usize = 30;
/// GitHub's limit.
const STATUS_WIDTH: usize = 139;

pub struct Conversation {
    pub forge: Box<dyn Forge>,
    /// The accounts whose comments are ours.
    pub authors: Vec<String>,
    pub job_url: Option<String>,
}

/// Our comments on one pull request, oldest first.
#[derive(Clone, Default)]
pub struct OwnComments(pub Vec<Comment>);

impl OwnComments {
    pub fn newest_note(&self) -> Option<&Comment> {
        self.0.iter().rfind(|comment| terragucci_pipeline::gate::is_plan_note(&comment.body))
    }

    pub fn shown_by(&self, note: Option<&Comment>) -> Option<Shown> {
        NoteFacts::of(&note?.body).shown(self.0.iter().map(|comment| comment.body.as_str()))
    }

    pub fn shown(&self) -> Option<Shown> {
        self.shown_by(self.newest_note())
    }

    /// The note, or else the comment that was posted for want of one.
    pub fn main(&self) -> Option<&Comment> {
        self.newest_note().or_else(|| self.0.iter().rfind(|comment| part_of(&comment.body, Part::Apply).is_some()))
    }
}

/// For what is only said, and decides nothing: its failure is a warning.
pub fn warn_unless<T>(what: &str, result: Result<T>) -> Option<T> {
    result.inspect_err(|error| console::warning(&format!("{what}, because {error}"))).ok()
}

impl Conversation {
    pub fn open(kind: ForgeKind) -> Result<Self> {
        let forge = forge::connect(kind)?;
        Ok(Self { authors: forge.note_authors()?, forge, job_url: facts::run(kind, None, None).job_url })
    }

    pub fn own_comments(&self, number: u64) -> Result<OwnComments> {
        Ok(OwnComments(
            self.forge.comments(number)?.into_iter().filter(|comment| comment.is_by(&self.authors)).collect(),
        ))
    }

    /// The other open pull requests that were updated last, with our comments on each.
    pub fn other_open_requests(&self, own: &[u64]) -> Result<Vec<(u64, OwnComments)>> {
        let numbers = self.forge.recent_requests(true, RECENT_REQUESTS)?.into_iter().map(|request| request.number);
        numbers.filter(|number| !own.contains(number)).map(|number| Ok((number, self.own_comments(number)?))).collect()
    }

    pub fn with_reviews(&self, request: &PullRequest, comments: &OwnComments) -> Result<NotedRequest> {
        let note = request.note(&comments.0, &self.authors);
        Ok(NotedRequest {
            shown: comments.shown_by(note),
            note: note.cloned(),
            reviews: self.forge.reviews(request)?,
            authors: self.authors_of(request)?,
            request: request.clone(),
        })
    }

    pub fn authors_of(&self, request: &PullRequest) -> Result<Vec<String>> {
        let mut authors = self.forge.commit_authors(request.number)?;
        authors.push(request.author.clone());
        authors.sort();
        authors.dedup();
        Ok(authors)
    }

    /// Replaces one part of a pull request's comment, unless it already says that.
    pub fn set_part(&self, number: u64, comments: &OwnComments, part: Part, text: &str) -> Result<()> {
        match comments.main() {
            Some(comment) if part_of(&comment.body, part).unwrap_or_default() == text.trim() => Ok(()),
            Some(comment) => self.forge.edit_comment(number, comment.id, &with_part(comment, part, text)).map(drop),
            None => self.forge.post_comment(number, &with_part(&Comment::default(), part, text)).map(drop),
        }
    }

    /// Says how the apply went, in the place of all that was said for the review.
    pub fn set_outcome(&self, number: u64, comments: &OwnComments, text: &str) -> Result<()> {
        let mut comments = OwnComments(comments.main().cloned().into_iter().collect());
        for comment in &mut comments.0 {
            for part in [Part::Stale, Part::Approval, Part::Overlap] {
                comment.body = with_part(comment, part, "");
            }
        }
        self.set_part(number, &comments, Part::Apply, text)
    }

    /// `stage` ends the status's name.
    pub fn set_status(&self, commit: &str, stage: &str, state: State, description: &str) {
        let (name, description) = (&format!("terragucci/{stage}"), &*clipped(description, STATUS_WIDTH));
        let status = Status { name, state, description, url: self.job_url.as_deref() };
        warn_unless(&format!("the status {name} is not set"), self.forge.set_status(commit, &status));
    }

    /// After a review of an open pull request, says again who is still needed.
    pub fn update_approvals(&self, request: &PullRequest, comments: &OwnComments) -> Result<()> {
        let Some(needs) = request.note(&comments.0, &self.authors).and_then(|note| needs_in(&note.body)) else {
            return Ok(());
        };
        let noted = self.with_reviews(request, comments)?;
        let (text, state, description) = approval_part(&Vec::from_iter(needs.iter().map(|need| noted.judge(need))));
        self.set_status(&request.head, "approval", state, description);
        self.set_part(request.number, comments, Part::Approval, &text)
    }
}
