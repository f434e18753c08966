//! Whether the reviews of a pull request approve a wave, whichever forge they are from.

use jiff::Timestamp;
use terragucci_model::buckets::each_once;
use terragucci_model::schema::{self, ApprovalNeed, Root};

use super::needs::{Approver, are_met, counted_for};
use super::note::{marker, unchanged_since};
use super::{NoteFacts, Shown, is_plan_note, noted_head};
use crate::ledger::Terms;

const JOB_ACCOUNTS: [&str; 3] = ["github-actions[bot]", "gitea-actions", "forgejo-actions"];

#[derive(Debug, Clone, Default)]
pub struct PullRequest {
    pub number: u64,
    pub author: String,
    pub head: String,
    pub is_open: bool,
    pub is_merged: bool,
    /// Its code is from another repository, or from one that is not known.
    pub is_fork: bool,
    /// The branch that it is to be merged into.
    pub target: String,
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
    pub is_edited: bool,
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
    /// The reviews are good as far as they go, and the rules ask for more.
    Partly { reviewers: Vec<String>, noted: Option<Box<Terms>>, why: String, wanted: Option<schema::Review> },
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

    /// Since when a note has shown its plans. What is said around them is edited later.
    pub fn noted_at(&self) -> Option<Timestamp> {
        marker(&self.body, "noted").or(self.at)
    }
}

impl PullRequest {
    fn wanted_review(&self) -> Option<schema::Review> {
        let url = self.review_url.clone()?;
        Some(schema::Review { pull_request: self.number, url, ..Default::default() })
    }

    /// The newest plan note on the pull request's last commit.
    pub fn note<'a>(&self, comments: &'a [Comment], note_authors: &[String]) -> Option<&'a Comment> {
        let is_of_head = |comment: &&Comment| noted_head(&comment.body).is_some_and(|head| head == self.head);
        comments.iter().rev().filter(|comment| comment.is_note_by(note_authors)).find(is_of_head)
    }
}

/// A pull request with its note, and what its reviewers said.
pub struct NotedRequest {
    pub request: PullRequest,
    /// That of its last commit.
    pub note: Option<Comment>,
    pub shown: Option<Shown>,
    pub reviews: Vec<Review>,
    /// Who wrote or committed any of it.
    pub authors: Vec<String>,
}

impl NotedRequest {
    /// The need with `others`, and with the reviewers of `root`, or of the whole note as it is now.
    fn counted(&self, need: &ApprovalNeed, root: Option<&str>, others: &[Approver]) -> ApprovalNeed {
        let names = reviewers(&self.request, self.note.as_ref(), &self.reviews, root).unwrap_or_default();
        let authors = if need.not_author { [&need.authors[..], &self.authors].concat() } else { Vec::new() };
        let reviewers = Vec::from_iter(names.into_iter().map(|name| Approver { name, is_proven: true }));
        counted_for(&ApprovalNeed { authors, ..counted_for(need, others) }, &reviewers)
    }

    /// The need with those who have approved all of its roots.
    pub fn judge(&self, need: &ApprovalNeed) -> ApprovalNeed {
        let each = Vec::from_iter(need.roots.iter().map(|root| self.counted(need, Some(root), &[])));
        each.into_iter().min_by_key(|need| need.approvers.len()).unwrap_or_else(|| self.counted(need, None, &[]))
    }

    /// What the reviews of the whole note say of a wave.
    pub fn reviewed(&self, wave: u32, needs: &[ApprovalNeed], others: &[Approver]) -> Reviewed {
        let is_enough = || needs.iter().all(|need| self.counted(need, None, others).met);
        match reviewed(wave, &self.request, self.note.as_ref(), &self.reviews) {
            Reviewed::Approved { pull_request, reviewers, noted, .. } if !is_enough() => {
                let why =
                    format!("the reviews of pull request {pull_request} are not all that the approval rules ask for");
                Reviewed::Partly { reviewers, noted, why, wanted: self.request.wanted_review() }
            }
            verdict => verdict,
        }
    }
}

/// What a root has yet to apply.
pub struct Unapplied<'r> {
    /// The pull requests that concern it, newest first.
    pub requests: Vec<&'r NotedRequest>,
    /// Some commit came by no pull request.
    pub has_direct_push: bool,
}

/// Approves `roots` if, for each, the notes that the right people approved have shown all of its changes. `others` have
/// approved all the plans as they are.
pub fn covering_reviews<'r>(
    roots: &[&Root],
    since: &dyn Fn(&str) -> Unapplied<'r>,
    needs: &[ApprovalNeed],
    others: &[Approver],
    is_open: &dyn Fn(&str, &str) -> bool,
) -> Option<Reviewed> {
    let (mut newest, mut names) = (None, Vec::new());
    for root in roots {
        let own = Vec::from_iter(needs.iter().filter(|need| need.roots.contains(&root.path)).cloned());
        if are_met(&own, others) {
            continue;
        }
        let Unapplied { requests, has_direct_push } = since(&root.path);
        let count = |noted: &NotedRequest, authors: Option<&[String]>| {
            let of_need = |need: &ApprovalNeed| {
                let authors = authors.unwrap_or(&need.authors).to_vec();
                noted.counted(&ApprovalNeed { authors, ..counted_for(need, others) }, Some(&root.path), &[])
            };
            Vec::from_iter(own.iter().map(of_need))
        };
        // A note also shows what was merged before it and is not applied. So two people can approve each other's pull
        // requests only if none of the changes lacks a review of its own.
        let is_each_reviewed =
            !has_direct_push && requests.iter().all(|noted| count(noted, Some(&[])).iter().all(|need| need.met));
        let mut notes = Vec::new();
        for noted in requests {
            let counted = count(noted, is_each_reviewed.then_some(&[]));
            if let Some(shown) =
                noted.shown.as_ref().filter(|it| it.has_root(&root.path) && counted.iter().all(|need| need.met))
            {
                notes.push(shown);
                names.extend(counted.into_iter().flat_map(|need| need.approvers));
                newest.get_or_insert(&noted.request);
            }
        }
        if own.is_empty() || notes.is_empty() || !Shown::missing(root, &notes, is_open).is_empty() {
            return None;
        }
    }
    newest.map(|it| Reviewed::Approved {
        pull_request: it.number,
        head: it.head.clone(),
        reviewers: each_once(names),
        noted: None,
    })
}

/// Whether the reviews approve the plans that `note` shows for a wave.
pub fn reviewed(wave: u32, request: &PullRequest, note: Option<&Comment>, reviews: &[Review]) -> Reviewed {
    match (reviewers(request, note, reviews, None), note) {
        (Ok(reviewers), Some(note)) => {
            let noted = Some(Box::new(NoteFacts::of(&note.body).digests(wave)));
            Reviewed::Approved { pull_request: request.number, head: request.head.clone(), reviewers, noted }
        }
        (why, Some(_)) => Reviewed::Not { why: why.err().unwrap_or_default(), wanted: request.wanted_review() },
        (why, None) => Reviewed::Not { why: why.err().unwrap_or_default(), wanted: None },
    }
}

/// Who has approved the note, or why no one has. `reviews` are oldest first, and each person's last one counts. For one
/// `root`, a review of an earlier commit counts too if the note has shown the same of that root ever since.
fn reviewers(
    request: &PullRequest,
    note: Option<&Comment>,
    reviews: &[Review],
    root: Option<&str>,
) -> Result<Vec<String>, String> {
    let number = request.number;
    let note =
        note.ok_or_else(|| format!("pull request {number} has no note of its last commit by this job's account"))?;
    let kept = root.and_then(|root| unchanged_since(&note.body, root));
    let last: std::collections::BTreeMap<_, _> = reviews.iter().map(|it| (it.author.to_lowercase(), it)).collect();
    let fault = |review: &Review| {
        if review.author.eq_ignore_ascii_case(&request.author) {
            Some("is the author's own")
        } else if review.author.eq_ignore_ascii_case(&note.author) || JOB_ACCOUNTS.contains(&review.author.as_str()) {
            Some("is a job's")
        } else if review.may_write && kept.is_some_and(|since| review.at >= Some(since)) {
            None
        } else if !review.is_of_head {
            Some("is of an earlier commit")
        } else if !review.may_write {
            Some("is by someone who may not write to the repository")
        } else if review.at.zip(note.noted_at()).is_some_and(|(review, note)| review < note) {
            // The note may have shown other plans at the time of the review.
            Some("is older than the note")
        } else {
            None
        }
    };
    let approving = || last.values().filter(|review| review.state == ReviewState::Approved);
    let reviewers: Vec<_> = approving().filter(|it| fault(it).is_none()).map(|it| it.author.clone()).collect();
    match last.values().find(|review| review.state == ReviewState::ChangesRequested) {
        Some(review) => Err(format!("{} asks for changes to pull request {number}", review.author)),
        None if reviewers.is_empty() => Err(approving()
            .find_map(|review| Some(format!("the review by {} does not count: it {}", review.author, fault(review)?)))
            .unwrap_or_else(|| format!("no review approves pull request {number}"))),
        None => Ok(reviewers),
    }
}
