//! The requests that wait for a person, and the entry that answers one.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use terragucci_analysis::compare::bare_digest;
use terragucci_core::digest::{Digests, KEYED_PREFIX};
use terragucci_core::verify::{Verdict, check_report};
use terragucci_model::schema::{ApprovalNeed, Report, Wave};

use super::history::History;
use super::needs::{Approver, are_met, objection_of_all};
use super::{ApprovalRules, Command, Comment, Mode};
use crate::ledger::{ApprovalEntry, DIGEST_VERSION, GateName, Header, Ledger, LedgerEntry, RequestEntry, Terms};

/// This many digits of a request's id name it, as long as no other recent request begins with them.
pub const SHORT_ID: usize = 8;
/// How far the forge's clock may be behind a job's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(2);

/// A request that waits for an answer.
pub struct Request {
    pub name: GateName,
    pub entry: RequestEntry,
    /// The earliest time that an answer may have, if it is to come after the request.
    pub not_before: Timestamp,
    /// Those who have answered it so far.
    pub approvers: Vec<Approver>,
    /// What else the gate has asked for since it last let an apply through.
    earlier: Vec<Terms>,
}

/// What an approver gave to say which request is meant.
#[derive(Default)]
pub struct Naming<'a> {
    pub plan: Option<&'a str>,
    pub exact: Option<&'a str>,
    pub request: Option<&'a str>,
}

impl Naming<'_> {
    /// The most telling of the three.
    pub fn text(&self) -> Option<&str> {
        self.request.or(self.exact).or(self.plan).map(str::trim)
    }

    /// An untouched value moves the set digest, so that does not count beside a more telling name.
    fn fits(&self, terms: &Terms) -> bool {
        let is_exact = |digest: &str| terms.exact_digest.as_deref() == Some(digest.trim());
        let is_either = |digest: &str| terms.has_plan_digest(digest.trim()) || is_exact(digest);
        self.request.is_none_or(|id| id.trim().len() >= SHORT_ID && terms.id().starts_with(id.trim()))
            && self.exact.is_none_or(is_exact)
            && (self.request.or(self.exact).is_some() || self.plan.is_none_or(is_either))
    }
}

/// The newest request of each gate of an operation, unless it has answers that are sure to count. `rules` are those of the
/// approver's checkout.
pub fn waiting_requests(op: &'static str, ledger: &Ledger, rules: &ApprovalRules) -> Vec<Request> {
    let entries = ledger.gate_entries(op);
    // Shorter names go first, so that `wave-2` comes before `wave-10`.
    let gates: BTreeSet<_> =
        entries.iter().filter_map(LedgerEntry::header).map(|it| (it.gate.len(), &it.gate)).collect();
    let waiting = |(_, gate): (usize, &String)| {
        let name = GateName { op, gate: gate.clone() };
        let history = History::new(&name, &entries);
        let entry = history.request().filter(|request| request.terms.plan_digest.is_some())?.clone();
        let earlier = history
            .recent_requests()
            .map(|it| it.terms.clone())
            .filter(|terms| terms.id() != entry.terms.id())
            .collect();
        let request =
            Request { name: name.clone(), entry, not_before: history.not_before(), earlier, approvers: Vec::new() };
        let answers = Vec::from_iter(history.answers().filter(|answer| request.is_answered_by(answer, rules)));
        let approvers = Vec::from_iter(answers.iter().map(|answer| request.approver(answer, rules)));
        // A comment may be deleted before a job confirms it, so the request takes other answers until an apply begins.
        let without_forge = Vec::from_iter(answers.iter().map(|answer| approver_by_seal(answer, rules)));
        let is_used = history.answers().any(|answer| history.is_used(answer));
        let is_answered = are_met(request.needs(), &without_forge) || (is_used && request.entry.needs.is_some());
        (!is_answered).then_some(Request { approvers, ..request })
    };
    gates.into_iter().filter_map(waiting).collect()
}

fn approver_by_seal(answer: &ApprovalEntry, rules: &ApprovalRules) -> Approver {
    Approver { name: answer.by.clone(), is_proven: rules.signers.check(answer).is_ok() }
}

/// The answers to a gate's open request that say they were given in a comment.
pub fn comment_pointers(name: &GateName, ledger: &Ledger) -> Vec<ApprovalEntry> {
    History::of(name, ledger).answers().filter(|line| line.comment.is_some()).cloned().collect()
}

/// Whether a comment, as the forge has it, is the approval that a line of the ledger says it is.
pub fn is_proven_by(line: &ApprovalEntry, comment: &Comment, name: &GateName, ledger: &Ledger) -> bool {
    let history = History::of(name, ledger);
    let Some((request, Ok(Command::Approve { id, leaves_open }))) =
        history.request().zip(Command::parse(&comment.body))
    else {
        return false;
    };
    let is_after_request = comment.at.is_some_and(|at| at.duration_since(request.header.at()) > -CLOCK_SKEW);
    let is_named = |terms: &Terms| terms.id().starts_with(&id);
    let is_unmistakable =
        history.recent_requests().all(|other| other.terms.id() == request.terms.id() || !is_named(&other.terms));
    (Some(comment.id), &comment.author) == (line.comment, &line.by)
        && line.terms == request.terms.clone().answered(leaves_open)
        && is_named(&request.terms)
        && is_unmistakable
        && is_after_request
        && !comment.is_edited
        && !history.has_spent_comment(line)
}

impl Request {
    pub fn needs(&self) -> &[ApprovalNeed] {
        self.entry.needs.as_deref().unwrap_or_default()
    }

    /// Whether an approval counts only if a forge or a seal proves its name.
    pub fn counts_only_proven(&self) -> bool {
        !self.needs().is_empty() && self.needs().iter().all(|need| need.proven)
    }

    pub fn short_id(&self) -> String {
        self.entry.terms.id()[..SHORT_ID].into()
    }

    /// It takes a line's word for a comment, which only the job checks with the forge.
    pub fn approver(&self, answer: &ApprovalEntry, rules: &ApprovalRules) -> Approver {
        let approver = approver_by_seal(answer, rules);
        Approver { is_proven: approver.is_proven || answer.via.is_some(), ..approver }
    }

    pub fn digest(&self) -> &str {
        self.entry.terms.plan_digest.as_deref().unwrap_or_default()
    }

    /// Whether its exact digest was taken by other rules than today's.
    pub fn is_of_another_release(&self) -> bool {
        self.entry.terms.exact_digest.is_some() && self.entry.terms.digest_version != Some(DIGEST_VERSION)
    }

    pub fn is_named_by(&self, naming: &Naming<'_>) -> bool {
        naming.fits(&self.entry.terms)
    }

    /// Whether the approver may have looked at an earlier request, which the same names fit.
    pub fn may_be_mistaken(&self, naming: &Naming<'_>) -> bool {
        self.earlier.iter().any(|terms| naming.fits(terms))
    }

    /// The mode that the request names comes first, since the job read it from the base and the checkout may differ.
    pub fn needs_seal(&self, rules: &ApprovalRules) -> bool {
        self.entry.mode.as_deref().unwrap_or(rules.mode.name()) == Mode::Sealed.name()
    }

    /// Whether a report that is stored in the ledger shows the plans that wait, as far as its digests can tell.
    pub fn is_shown_by(&self, report: &Report, digests: &Digests) -> bool {
        let exact = &self.entry.terms.exact_digest;
        let is_requested = |wave: &Wave| {
            wave.set_digest.as_deref().map(bare_digest) == Some(bare_digest(self.digest()))
                && (exact.is_none()
                    || (&wave.exact_digest, &wave.hidden_digest) == (exact, &self.entry.terms.hidden_digest))
        };
        let needs_key = report.change_set.starts_with(KEYED_PREFIX) && !digests.is_keyed();
        (self.name.op == GateName::OVERRIDE || report.waves.iter().any(is_requested))
            && (needs_key || check_report(report, digests).iter().all(|check| check.verdict != Verdict::Differs))
    }

    /// The approval or the override of this request, not yet sealed.
    pub fn answer(&self, by: &str, note: Option<&str>, at: Timestamp) -> ApprovalEntry {
        let answer = ApprovalEntry::new(Header::new(&self.name, at), self.entry.terms.clone(), by.into());
        ApprovalEntry { note: note.map(String::from), ..answer }
    }

    /// Why the job will probably reject an answer, going by the rules in the approver's checkout.
    pub fn doubt(&self, answer: &ApprovalEntry, rules: &ApprovalRules) -> Option<&'static str> {
        if self.name.op == GateName::OVERRIDE && !rules.may_override(&answer.by) {
            Some("`policy.override` does not list that name")
        } else {
            let rests_on_seal = self.needs_seal(rules) || (answer.seal.is_some() && self.counts_only_proven());
            let of_seal = rests_on_seal.then(|| rules.signers.check(answer).err()).flatten();
            of_seal.or_else(|| objection_of_all(self.needs(), &self.approver(answer, rules)))
        }
    }

    fn is_answered_by(&self, answer: &ApprovalEntry, rules: &ApprovalRules) -> bool {
        let repository = &answer.terms.repository;
        answer.terms.has_plan_digest(self.digest())
            && (repository.is_none() || *repository == self.entry.terms.repository)
            && self.doubt(answer, rules).is_none()
    }
}
