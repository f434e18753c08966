//! The review is the contract: which notes an apply is held to, for each root.

use std::collections::BTreeSet;

use terragucci_model::schema::{Root, Unshown};

use super::Shown;

/// One commit on the way to the one that applies.
#[derive(Default)]
pub struct Arrival {
    /// `None` if it came by no pull request. A note that cannot be found has shown nothing.
    pub note: Option<Shown>,
    /// The roots that its files reach.
    pub reaches: BTreeSet<String>,
}

#[derive(Default)]
pub struct Contract {
    /// From the commit that applies, back along first parents.
    pub arrivals: Vec<Arrival>,
    /// The reports that the job was given as reviewed.
    pub reviewed: Option<Shown>,
}

/// What the ledger says of a root's past.
#[derive(Clone, Copy)]
pub struct Standing {
    /// How many commits have come since it last applied.
    pub commits: usize,
    /// Its state holds something, though the ledger knows of no apply.
    pub is_unrecorded: bool,
}

impl Contract {
    fn since(&self, standing: Standing) -> &[Arrival] {
        &self.arrivals[..standing.commits.min(self.arrivals.len())]
    }

    /// Whether only what a note showed may apply in a root. If not, the gate alone judges it.
    pub fn binds(&self, root: &str, standing: Standing) -> bool {
        let concerns_it = |arrival: &Arrival| {
            arrival.note.as_ref().is_some_and(|note| note.has_root(root) || arrival.reaches.contains(root))
        };
        // The job of a pull request must not carry along what its reviewers never heard of.
        let is_job_of_request = self.arrivals.first().is_some_and(|head| head.note.is_some());
        let has_unread_commits = !self.arrivals.is_empty() && standing.commits > self.arrivals.len();
        self.reviewed.is_some()
            || standing.is_unrecorded
            || is_job_of_request
            || has_unread_commits
            || self.since(standing).iter().any(concerns_it)
    }

    /// See [`Shown::missing`].
    pub fn unshown(&self, root: &Root, standing: Standing, is_open: &dyn Fn(&str, &str) -> bool) -> Vec<Unshown> {
        if !self.binds(&root.path, standing) {
            return Vec::new();
        }
        let notes = self.since(standing).iter().flat_map(|arrival| &arrival.note).chain(&self.reviewed);
        Shown::missing(root, &Vec::from_iter(notes), is_open)
    }
}
