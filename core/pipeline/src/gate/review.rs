//! Whether the reviews of a pull request approve a wave, whichever forge they are from.

use jiff::Timestamp;
use terragucci_model::schema;

use super::{NoteFacts, is_plan_note, noted_head};
use crate::ledger::Terms;

const JOB_ACCOUNTS: [&str; 3] = ["github-actions[bot]", "gitea-actions", "forgejo-actions"];

#[derive(Debug, Clone, Default)]
pub struct PullRequest {
    pub number: u64,
    pub author: String,
    pub head: String,
    pub is_open: bool,
    /// The page on which a review can be given, if one still can.
    pub review_url: Option<String>,
    pub title: String,
    pub description: String,
}

#[derive(Debug, Clone, Default)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    /// When it was last edited.
    pub at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Withdrawn,
}

#[derive(Debug, Clone)]
pub struct Review {
    pub author: String,
    pub state: ReviewState,
    pub is_of_head: bool,
    pub may_write: bool,
    pub at: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub enum Reviewed {
    /// `noted` has the digests in the note that the reviewers saw. It is `None` if their notes showed every change.
    Approved { pull_request: u64, head: String, reviewers: Vec<String>, noted: Option<Box<Terms>> },
    /// `wanted` names the pull request if a review there would still approve the wave.
    Not { why: String, wanted: Option<schema::Review> },
}

impl Comment {
    /// Anyone can write a marker, so only the account that posts the note is believed.
    pub fn is_by(&self, note_authors: &[String]) -> bool {
        note_authors.iter().any(|name| name.eq_ignore_ascii_case(&self.author))
    }

    pub fn is_note_by(&self, note_authors: &[String]) -> bool {
        self.is_by(note_authors) && is_plan_note(&self.body)
    }

    /// Whether someone has approved the pull request's last commit since this comment was last changed.
    pub fn is_approved(&self, reviews: &[Review]) -> bool {
        let is_later = |review: &Review| review.at.zip(self.at).is_none_or(|(review, note)| review >= note);
        reviews.iter().any(|it| it.state == ReviewState::Approved && it.is_of_head && it.may_write && is_later(it))
    }
}

impl PullRequest {
    /// The newest plan note on the pull request's last commit.
    pub fn note<'a>(&self, comments: &'a [Comment], note_authors: &[String]) -> Option<&'a Comment> {
        let is_of_head = |comment: &&Comment| noted_head(&comment.body).is_some_and(|head| head == self.head);
        comments.iter().rev().filter(|comment| comment.is_note_by(note_authors)).find(is_of_head)
    }

    /// The note that its reviewers saw, which a later plan of the same commit leaves as it is.
    pub fn reviewed_note<'a>(
        &self,
        comments: &'a [Comment],
        note_authors: &[String],
        reviews: &[Review],
    ) -> Option<&'a Comment> {
        let seen = comments.iter().rposition(|it| it.is_note_by(note_authors) && it.is_approved(reviews));
        seen.and_then(|last| self.note(&comments[..=last], note_authors)).or_else(|| self.note(comments, note_authors))
    }
}

/// Whether the reviews approve the plans that `note` shows for a wave. `reviews` are oldest first, and each person's
/// last one counts.
pub fn reviewed(wave: u32, request: &PullRequest, note: Option<&Comment>, reviews: &[Review]) -> Reviewed {
    let number = request.number;
    let not = |why: String| Reviewed::Not { why, wanted: None };
    let Some(note) = note else {
        return not(format!("pull request {number} has no note of its last commit by this job's account"));
    };
    let noted = Box::new(NoteFacts::of(&note.body).digests(wave));
    let last: std::collections::BTreeMap<_, _> = reviews.iter().map(|it| (it.author.to_lowercase(), it)).collect();
    let fault = |review: &Review| {
        if review.author.eq_ignore_ascii_case(&request.author) {
            Some("is the author's own")
        } else if review.author.eq_ignore_ascii_case(&note.author) || JOB_ACCOUNTS.contains(&review.author.as_str()) {
            Some("is a job's")
        } else if !review.is_of_head {
            Some("is of an earlier commit")
        } else if !review.may_write {
            Some("is by someone who may not write to the repository")
        } else if review.at.zip(note.at).is_some_and(|(review, note)| review < note) {
            // The note may have shown other plans at the time of the review.
            Some("is older than the note")
        } else {
            None
        }
    };
    let approving = || last.values().filter(|review| review.state == ReviewState::Approved);
    let reviewers: Vec<_> = approving().filter(|it| fault(it).is_none()).map(|it| it.author.clone()).collect();
    let why = match last.values().find(|review| review.state == ReviewState::ChangesRequested) {
        Some(review) => format!("{} asks for changes to pull request {number}", review.author),
        None if reviewers.is_empty() => approving()
            .find_map(|review| Some(format!("the review by {} does not count: it {}", review.author, fault(review)?)))
            .unwrap_or_else(|| format!("no review approves pull request {number}")),
        None => {
            return Reviewed::Approved {
                pull_request: number,
                head: request.head.clone(),
                reviewers,
                noted: Some(noted),
            };
        }
    };
    let wanted =
        request.review_url.clone().map(|url| schema::Review { pull_request: number, url, ..Default::default() });
    Reviewed::Not { why, wanted }
}
