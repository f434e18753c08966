//! The decision at the gate of a wave that needs an approval.

use terragucci_model::schema::{Approval, Gate, Refusal, RefusalReason, Review, Wave, WaveState};

use super::history::{Asked, History, Standing};
use super::needs::{Approver, are_met, objection_of_all};
use super::target::Fit;
use super::{ApprovalRules, ApprovalTarget, Job, Mode, Reviewed};
use crate::ledger::{ApprovalEntry, BRANCH, ClosedEntry, EntryTime, GateName, Ledger, LedgerEntry, Terms};
use terragucci_model::buckets::each_once;

pub enum Outcome {
    Approved(Box<ApprovalEntry>),
    Waiting {
        since: EntryTime,
        /// The id of the request.
        request: String,
        /// Set if other plans were approved. This run is refused, and the next one waits.
        refusal: Option<Box<Refusal>>,
        /// The pull request on which a review would approve the wave.
        review: Option<Review>,
    },
}

pub struct Decision {
    pub outcome: Outcome,
    /// The outcome holds only once these are appended to the very ledger that it was decided on.
    pub entries: Vec<LedgerEntry>,
    /// For the job's log: why something that looks like an approval did not count.
    pub remarks: Vec<String>,
    /// Those who have approved these plans so far.
    pub approvers: Vec<Approver>,
}

/// `reviewed` asks the forge whether reviews complete the ledger's approvers. It is called only when those are not enough.
pub fn decide(
    name: &GateName,
    target: &ApprovalTarget,
    ledger: &Ledger,
    rules: &ApprovalRules,
    job: &Job,
    reviewed: &dyn Fn(&[Approver]) -> Reviewed,
) -> Decision {
    let history = History::of(name, ledger);
    let counts = |approval: &ApprovalEntry| rules.objection_to(approval, &job.repository).is_none();
    let mut remarks = objections(&history, target, rules, job);
    let mut refusal = None;
    let mut review = None;
    let is_covering = |line: &&ApprovalEntry| {
        counts(line) && history.fit(line, target) == Fit::Covers && history.is_usable(line, job)
    };
    let lines = Vec::from_iter(history.answers().filter(is_covering));
    let approver = |line: &&ApprovalEntry| Approver {
        name: line.by.clone(),
        is_proven: target.proven.contains(line) || (line.seal.is_some() && rules.signers.check(line).is_ok()),
    };
    // What a job recorded of a review is only as good as the review, which is asked for again.
    let is_own_line = |line: &&&ApprovalEntry| line.reviewers.is_none() || target.needs.is_empty();
    let mut approvers = Vec::from_iter(lines.iter().filter(is_own_line).map(approver));
    let objection = |it: &Approver| objection_of_all(&target.needs, it);
    let remark = |line: &&ApprovalEntry| {
        let cause = objection(&approver(line))?;
        let of_seal = line.seal.as_ref().and_then(|_| rules.signers.check(line).err());
        Some(format!("the approval by {} does not count: {}", line.by, of_seal.unwrap_or(cause)))
    };
    remarks.extend(each_once(lines.iter().filter(is_own_line).filter_map(remark)));
    let names = Vec::from_iter(approvers.iter().filter(|it| objection(it).is_none()).map(|it| it.name.clone()));
    match history.standing(target, job, &counts) {
        Standing::Approved(newest) if are_met(&target.needs, &approvers) => {
            let by = if target.needs.is_empty() { newest.by.clone() } else { each_once(names).join(",") };
            return Decision {
                approvers,
                ..approved(&ApprovalEntry { by, ..newest.clone() }, Vec::new(), &history, job)
            };
        }
        Standing::Moved(approval, roots) => {
            if let Fit::Moved(Some(cause)) = history.fit(approval, target) {
                remarks.push(cause.into());
            }
            refusal = Some(refused(RefusalReason::Approval, approval.terms.plan_digest.clone(), &approval.by, roots));
        }
        _ if rules.mode != Mode::Review => {}
        _ => match reviewed(&approvers) {
            Reviewed::Not { why, wanted } => {
                remarks.push(why);
                review = wanted;
            }
            Reviewed::Partly { reviewers, noted, why, wanted } => {
                if target.fit_of_note(noted.as_deref()) == Fit::Covers {
                    approvers.extend(reviewers.into_iter().map(|name| Approver { name, is_proven: true }));
                }
                remarks.push(why);
                review = wanted;
            }
            Reviewed::Approved { pull_request, head, .. } if history.has_review(pull_request, &head, target) => {
                match lines.iter().find(|line| line.head.as_ref() == Some(&head)) {
                    Some(of_first_try) => return approved(of_first_try, Vec::new(), &history, job),
                    None => remarks.push(format!("an earlier apply used the review of pull request {pull_request}")),
                }
            }
            Reviewed::Approved { pull_request, head, reviewers, noted } => match target.fit_of_note(noted.as_deref()) {
                Fit::Covers => {
                    let by = each_once(reviewers.iter().cloned().chain(names)).join(",");
                    let approval = ApprovalEntry {
                        via: Some(Mode::Review.name().into()),
                        pull_request: Some(pull_request),
                        head: Some(head),
                        reviewers: Some(reviewers),
                        roots: Some(target.exact_members.keys().cloned().collect()),
                        ..ApprovalEntry::new(history.next_header(job.now), target.terms(&job.repository), by)
                    };
                    return approved(&approval, vec![LedgerEntry::Approval(approval.clone())], &history, job);
                }
                Fit::Moved(cause) => {
                    remarks.extend(cause.map(String::from));
                    let (by, roots) = (reviewers.join(","), target.moved_since(None));
                    refusal =
                        Some(refused(RefusalReason::Review, noted.and_then(|noted| noted.plan_digest), &by, roots));
                }
                Fit::OtherKind(cause) => {
                    remarks.push(format!("the review of pull request {pull_request} does not count: {cause}"))
                }
            },
        },
    }
    let Asked { request, is_new } = history.ask(target, rules, job, &|line| counts(line) && !lines.contains(&line));
    let outcome =
        Outcome::Waiting { since: request.header.timestamp.clone(), request: request.terms.id(), refusal, review };
    let entries = if is_new { vec![LedgerEntry::Request(request)] } else { Vec::new() };
    Decision { outcome, entries, remarks, approvers }
}

/// Lets the wave through, and records the use of its approval unless this is a retry.
fn approved(approval: &ApprovalEntry, mut entries: Vec<LedgerEntry>, history: &History<'_>, job: &Job) -> Decision {
    if !history.is_used(approval) {
        entries.push(LedgerEntry::Used(job.use_of(approval)));
    }
    Decision {
        outcome: Outcome::Approved(Box::new(approval.clone())),
        entries,
        remarks: Vec::new(),
        approvers: Vec::new(),
    }
}

fn refused(reason: RefusalReason, approved: Option<String>, by: &str, roots: Vec<String>) -> Box<Refusal> {
    Box::new(Refusal { reason, approved, by: Some(by.into()), roots, ..Refusal::default() })
}

/// A remark on each current approval that the rules reject, or that is used up.
fn objections(history: &History<'_>, target: &ApprovalTarget, rules: &ApprovalRules, job: &Job) -> Vec<String> {
    let remark = |approval: &ApprovalEntry| {
        let unfit = || match history.fit(approval, target) {
            Fit::Covers if !history.is_usable(approval, job) => Some("an earlier apply used it"),
            Fit::OtherKind(cause) if !history.is_used(approval) => Some(cause),
            _ => None,
        };
        let cause = rules.objection_to(approval, &job.repository).or_else(unfit)?;
        Some(format!("the approval by {} does not count: {cause}", approval.by))
    };
    history.answers().filter_map(remark).collect()
}

/// The terms of a gate's open request, and those of its newest answer.
pub fn last_terms(name: &GateName, ledger: &Ledger) -> (Option<Terms>, Option<Terms>) {
    let history = History::of(name, ledger);
    (
        history.request().map(|request| request.terms.clone()),
        history.answers().next().map(|answer| answer.terms.clone()),
    )
}

/// Records that an apply succeeded, after which its approval cannot be used again.
pub fn finished_entry(approval: &ApprovalEntry, job: &Job) -> LedgerEntry {
    LedgerEntry::Finished(job.use_of(approval))
}

/// For a wave that applied without an approval: voids its open request and any unused approval of that. They would
/// otherwise let the same plans through if those came back.
///
/// A job that took no root says nothing of what `--all` asked for on the same commit.
pub fn closing_entry(name: &GateName, ledger: &Ledger, job: &Job, took_roots: bool) -> Option<LedgerEntry> {
    let history = History::of(name, ledger);
    let request = history.request().filter(|request| took_roots || request.commit.as_ref() != Some(&job.commit));
    let is_open = request.is_some() && !history.answers().any(|approval| history.is_used(approval));
    let closed = ClosedEntry { header: history.next_header(job.now), commit: Some(job.commit.clone()) };
    is_open.then_some(LedgerEntry::Closed(closed))
}

impl Outcome {
    /// Writes the outcome into the report's wave.
    pub fn describe(&self, name: &GateName, wave: &mut Wave) {
        let roots = wave.gate.take().map(|gate| gate.roots).unwrap_or_default();
        let mut gate = Gate { branch: BRANCH.into(), path: name.path(), roots, ..Gate::default() };
        match self {
            Self::Approved(approval) => {
                wave.approval = Approval::Approved;
                gate.approved_by = Some(approval.by.clone());
                let is_same = wave.set_digest.as_ref().is_some_and(|digest| approval.terms.has_plan_digest(digest));
                gate.approved_digest = approval.terms.plan_digest.clone().filter(|_| !is_same);
            }
            Self::Waiting { since, request, refusal, review } => {
                gate.request = Some(request.clone());
                wave.approval = Approval::Waiting;
                wave.waiting_since = Some(since.as_str().into());
                wave.state = Some(if refusal.is_some() { WaveState::Refused } else { WaveState::Waiting });
                wave.refused = refusal.as_deref().cloned();
                wave.review = review.clone();
            }
        }
        wave.gate = Some(gate);
    }
}
