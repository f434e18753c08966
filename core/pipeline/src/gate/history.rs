//! What the ledger says of one gate.

use jiff::{SignedDuration, Timestamp};

use super::target::Fit;
use super::{ApprovalRules, ApprovalTarget, Job};
use crate::ledger::{ApprovalEntry, GateName, Header, Ledger, LedgerEntry, RequestEntry, UseEntry};

const REQUEST_LIFETIME: SignedDuration = SignedDuration::from_hours(48);

/// The entries of one gate by kind. Each list has the newest first.
pub(super) struct History<'a> {
    name: &'a GateName,
    requests: Vec<RequestEntry>,
    approvals: Vec<ApprovalEntry>,
    uses: Vec<UseEntry>,
    finishes: Vec<UseEntry>,
    /// When the wave last applied without needing what had been asked for.
    closed_at: Option<Timestamp>,
    /// The time of the newest entry of any kind.
    newest: Option<Timestamp>,
}

/// How the approvals in the ledger bear on the plans at the gate.
pub(super) enum Standing<'a> {
    Approved(&'a ApprovalEntry),
    /// An unused approval is for other plans. The list has the roots that differ.
    Moved(&'a ApprovalEntry, Vec<String>),
    Waiting,
}

/// The request under which a gate waits.
pub(super) struct Asked {
    pub request: RequestEntry,
    /// It is not in the ledger yet.
    pub is_new: bool,
}

fn later(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

impl<'a> History<'a> {
    /// `entries` are those of all gates of `name`'s operation.
    pub fn new(name: &'a GateName, entries: &[LedgerEntry]) -> Self {
        let own = entries.iter().filter_map(|entry| Some((entry.header()?, entry)));
        let mut own: Vec<_> = own.filter(|(header, _)| header.gate == name.gate).collect();
        own.sort_by_key(|(header, _)| header.at());
        let mut history = Self {
            name,
            requests: Vec::new(),
            approvals: Vec::new(),
            uses: Vec::new(),
            finishes: Vec::new(),
            closed_at: None,
            newest: own.last().map(|(header, _)| header.at()),
        };
        for (header, entry) in own.into_iter().rev() {
            match entry {
                LedgerEntry::Request(request) => history.requests.push(request.clone()),
                LedgerEntry::Approval(approval) => history.approvals.push(approval.clone()),
                LedgerEntry::Used(record) => history.uses.push(record.clone()),
                LedgerEntry::Finished(record) => history.finishes.push(record.clone()),
                LedgerEntry::Closed(_) => history.closed_at = history.closed_at.max(Some(header.at())),
                LedgerEntry::Ephemeral(_) | LedgerEntry::Commit(_) | LedgerEntry::Unknown(_) => {}
            }
        }
        history
    }

    pub fn of(name: &'a GateName, ledger: &Ledger) -> Self {
        Self::new(name, &ledger.gate_entries(name.op))
    }

    /// The newest request, unless the gate was closed after it.
    pub fn request(&self) -> Option<&RequestEntry> {
        self.requests.first().filter(|request| self.closed_at.is_none_or(|closed| request.header.at() > closed))
    }

    /// The approvals that no later request or closing has voided, whether or not the rules accept them.
    pub fn answers(&self) -> impl Iterator<Item = &ApprovalEntry> {
        let since = self.request().map(|request| request.header.at()).or(self.closed_at);
        self.approvals.iter().filter(move |approval| since.is_none_or(|since| approval.header.at() >= since))
    }

    /// The requests since the gate last let an apply through or was closed, newest first.
    pub fn recent_requests(&self) -> impl Iterator<Item = &RequestEntry> {
        let since = self.uses.first().map(|used| used.header.at()).max(self.closed_at);
        self.requests.iter().filter(move |request| since.is_none_or(|since| request.header.at() > since))
    }

    /// Whether a review of this commit of a pull request was ever recorded as the approval of one of the target's roots.
    pub fn has_review(&self, pull_request: u64, head: &str, target: &ApprovalTarget) -> bool {
        let shares_root = |it: &&ApprovalEntry| {
            it.roots.as_ref().is_none_or(|roots| target.exact_members.keys().any(|root| roots.contains(root)))
        };
        self.approvals
            .iter()
            .filter(shares_root)
            .any(|it| it.pull_request == Some(pull_request) && it.head.as_deref() == Some(head))
    }

    /// Whether an apply has gone through under another line that points at the same comment.
    pub fn has_spent_comment(&self, approval: &ApprovalEntry) -> bool {
        self.approvals.iter().any(|it| {
            it != approval
                && it.comment == approval.comment
                && it.header.at() < approval.header.at()
                && self.is_used(it)
        })
    }

    pub fn is_used(&self, approval: &ApprovalEntry) -> bool {
        self.uses.iter().any(|record| record.spends(approval))
    }

    /// An unused approval is usable. A used one serves only to retry an unfinished apply of the same commit.
    pub fn is_usable(&self, approval: &ApprovalEntry, job: &Job) -> bool {
        let is_retried_by_job = |used: &UseEntry| {
            // Upstream does not record that an apply finished, so only the run that started one may retry it.
            let is_ours = used.repository.is_some();
            let is_same_run = used.run_id.is_some() && used.run_id == job.run_id;
            used.commit.as_ref() == Some(&job.commit) && (is_ours || is_same_run)
        };
        !self.has_finished(approval, job) && self.uses.iter().filter(|it| it.spends(approval)).all(is_retried_by_job)
    }

    /// Whether the apply under `approval` has finished as a whole, in all of its shares, or in the job's own share.
    fn has_finished(&self, approval: &ApprovalEntry, job: &Job) -> bool {
        let shares: Vec<_> = self.finishes.iter().filter(|it| it.spends(approval)).map(|it| it.share).collect();
        let has_all = |&(_, count): &(u32, u32)| (1..=count).all(|share| shares.contains(&Some((share, count))));
        shares.contains(&None) || shares.contains(&job.share) || shares.iter().flatten().any(has_all)
    }

    /// The request that an approval answered.
    fn request_of(&self, approval: &ApprovalEntry) -> Option<&RequestEntry> {
        let digest = approval.terms.plan_digest.as_ref()?;
        self.requests.iter().find(|it| it.terms.has_plan_digest(digest) && it.header.at() <= approval.header.at())
    }

    /// An approval that upstream wrote has only a set digest. It is held to that, and to the terms of its request.
    pub fn fit(&self, approval: &ApprovalEntry, target: &ApprovalTarget) -> Fit {
        match self.request_of(approval).filter(|_| approval.terms.exact_digest.is_none()) {
            Some(request) => match target.fit(&request.terms) {
                Fit::Covers if !approval.terms.has_plan_digest(&target.digest) => Fit::Moved(None),
                fit => fit,
            },
            // The record of a use names the set digest, so an approval without one could never be used up.
            None if approval.terms.plan_digest.is_none() => Fit::Moved(None),
            None => target.fit(&approval.terms),
        }
    }

    /// `counts` says whether the rules accept an approval.
    pub fn standing(
        &self,
        target: &ApprovalTarget,
        job: &Job,
        counts: &dyn Fn(&ApprovalEntry) -> bool,
    ) -> Standing<'_> {
        let mut standing = Standing::Waiting;
        for approval in self.answers().filter(|approval| counts(approval)) {
            match self.fit(approval, target) {
                Fit::Covers if self.is_usable(approval, job) => return Standing::Approved(approval),
                Fit::Moved(_) if !self.is_used(approval) && matches!(standing, Standing::Waiting) => {
                    standing = Standing::Moved(approval, target.moved_since(self.request_of(approval)));
                }
                _ => {}
            }
        }
        standing
    }

    /// The newest request if it asks for exactly this and is unanswered, and otherwise a new one.
    pub fn ask(
        &self,
        target: &ApprovalTarget,
        rules: &ApprovalRules,
        job: &Job,
        counts: &dyn Fn(&ApprovalEntry) -> bool,
    ) -> Asked {
        let still_stands = |request: &&RequestEntry| {
            let terms = &request.terms;
            terms.has_plan_digest(&target.digest)
                && terms.exact_digest.is_some()
                && target.fit(terms) == Fit::Covers
                && terms.repository.as_ref() == Some(&job.repository)
                && request.mode.as_deref() == Some(rules.mode.name())
                // Asking again would void the approvals that it has so far.
                && (request.expires_at.as_ref().is_some_and(|end| end.instant() > job.now) || (request.needs.is_some() && self.answers().next().is_some()))
                && !self.answers().any(counts)
        };
        if let Some(request) = self.request().filter(still_stands) {
            return Asked { request: request.clone(), is_new: false };
        }
        let header = self.next_header(job.now);
        let is_denial = target.rules.is_some();
        let request = RequestEntry {
            terms: target.terms(&job.repository),
            expires_at: Some(later(header.at(), REQUEST_LIFETIME).into()),
            description: Some(target.description.clone()),
            members: Some(target.members.clone()),
            exact_members: Some(target.exact_members.clone()),
            contexts: Some(target.shown_contexts.clone()).filter(|contexts| !contexts.is_empty()),
            rules: target.rules.clone(),
            run_id: job.run_id.clone(),
            commit: (!is_denial).then(|| job.commit.clone()),
            mode: Some(rules.mode.name().into()),
            needs: Some(target.needs.clone()).filter(|needs| !needs.is_empty()),
            only: Some(target.only.clone()).filter(|globs| !globs.is_empty()),
            never_over_mcp: Some(true),
            header,
        };
        Asked { request, is_new: true }
    }

    /// The earliest time that a new entry may have. Entries are ordered by time, and their writers' clocks differ.
    pub fn not_before(&self) -> Timestamp {
        self.newest.map_or(Timestamp::UNIX_EPOCH, |newest| later(newest, SignedDuration::from_millis(1)))
    }

    pub fn next_header(&self, now: Timestamp) -> Header {
        Header::new(self.name, now.max(self.not_before()))
    }
}
