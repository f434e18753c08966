//! The decision at the gate of a wave that needs an approval.

use terragucci_core::digest::KEYED_PREFIX;
use terragucci_model::schema::{Approval, Gate, Refusal, RefusalReason, Review, Wave, WaveState};

use super::history::{History, Standing, record_of};
use super::{Asker, BRANCH, GateName, Ledger, Line, Mode, Reviewed, Rules, Subject};

pub enum Outcome {
    Approved(Box<Line>),
    /// With a refusal, the plans moved after they were approved, and the next run waits.
    Waiting {
        since: String,
        refusal: Option<Refusal>,
        review: Option<Review>,
    },
}

pub struct Decision {
    pub outcome: Outcome,
    /// The outcome holds only once these follow the ledger that it was taken on.
    pub lines: Vec<Line>,
    /// Why what looks like an approval did not count.
    pub remarks: Vec<String>,
}

/// `reviewed` asks the forge, and is called only when the ledger alone leaves the wave waiting.
pub fn decide(
    name: &GateName,
    subject: &Subject,
    ledger: &Ledger,
    rules: &Rules,
    asker: &Asker,
    reviewed: &dyn Fn() -> Reviewed,
) -> Decision {
    let history = History::of(name, ledger);
    let counts = |line: &Line| rules.fault_of(line, &asker.repository).is_none();
    let mut remarks = Vec::new();
    for line in history.answers() {
        let is_spent = line.names(&subject.digest) && !history.is_usable(line, asker);
        let fault = rules.fault_of(line, &asker.repository).or(is_spent.then_some("an earlier apply used it"));
        remarks.extend(fault.map(|fault| format!("the approval by {} does not count: {fault}", line.by())));
    }
    let approved = |approval: &Line, mut lines: Vec<Line>| {
        lines.extend((!history.is_used(approval)).then(|| record_of(Line::USED, approval, asker)));
        Decision { outcome: Outcome::Approved(approval.clone().into()), lines, remarks: Vec::new() }
    };
    let refusal = |reason, approved, by: &str, roots| {
        Some(Refusal { reason, approved, by: Some(by.into()), roots, ..Refusal::default() })
    };
    let (refusal, review) = match history.standing(subject, asker, &counts) {
        Standing::Approved(approval) => return approved(approval, Vec::new()),
        Standing::Moved(approval, roots) => {
            let is_keyed = |digest: &str| digest.starts_with(KEYED_PREFIX);
            let why = match approval.plan_digest.as_deref() {
                _ if approval.names(&subject.digest) => subject.departure_from(history.terms_of(approval)),
                Some(digest) if is_keyed(digest) != is_keyed(&subject.digest) => {
                    Some("only one of the two jobs had TERRAGUCCI_DIGEST_KEY")
                }
                _ => None,
            };
            remarks.extend(why.map(String::from));
            (refusal(RefusalReason::Approval, approval.plan_digest.clone(), approval.by(), roots), None)
        }
        Standing::Waiting if rules.mode != Mode::Review => (None, None),
        Standing::Waiting => match reviewed() {
            Reviewed::Not { why, wanted } => {
                remarks.push(why);
                (None, wanted)
            }
            Reviewed::Approved { pull_request, head, reviewers, digest, exact } => {
                let is_same_review = |line: &&Line| line.pr == Some(pull_request) && line.head.as_ref() == Some(&head);
                let earlier = history.newest_first(Line::RESOLUTION).find(is_same_review);
                let approval = Line {
                    resolved_by: Some(reviewers.join(",")),
                    via: Some(Mode::Review.name().into()),
                    pr: Some(pull_request),
                    head: Some(head.clone()),
                    reviewers: Some(reviewers),
                    repository: Some(asker.repository.clone()),
                    ..subject.in_line(name.line(Line::RESOLUTION, history.next_time(asker.now)))
                };
                let covers = digest.as_ref().map_or(subject.is_unseen_upstream, |digest| approval.names(digest))
                    && exact.as_ref().map_or(digest.is_some(), |exact| *exact == subject.exact);
                match earlier {
                    Some(_) => {
                        remarks.push(format!("an earlier apply used the review of pull request {pull_request}"));
                        (None, None)
                    }
                    None if covers => return approved(&approval, vec![approval.clone()]),
                    None => (refusal(RefusalReason::Review, digest, approval.by(), subject.moved_since(None)), None),
                }
            }
        },
    };
    let (request, is_new) = history.ask(subject, rules, asker, &counts);
    let outcome = Outcome::Waiting { since: request.timestamp.clone(), refusal, review };
    Decision { outcome, lines: is_new.then_some(request).into_iter().collect(), remarks }
}

/// After this line, the approval cannot be used again.
pub fn finished_line(approval: &Line, asker: &Asker) -> Line {
    record_of(Line::FINISHED, approval, asker)
}

/// For a wave that applied without an approval: ends what was asked for or approved before, if that was never used.
pub fn closing_line(name: &GateName, ledger: &Ledger, asker: &Asker) -> Option<Line> {
    let history = History::of(name, ledger);
    let is_open = history.request().is_some() && !history.answers().any(|approval| history.is_used(approval));
    is_open
        .then(|| Line { commit: Some(asker.commit.clone()), ..name.line(Line::CLOSED, history.next_time(asker.now)) })
}

impl Outcome {
    /// Writes it into the report's wave.
    pub fn describe(&self, name: &GateName, wave: &mut Wave) {
        let mut gate = Gate { branch: BRANCH.into(), path: name.path(), ..Gate::default() };
        match self {
            Self::Approved(approval) => {
                (wave.approval, gate.approved_by) = (Approval::Approved, approval.resolved_by.clone());
            }
            Self::Waiting { since, refusal, review } => {
                (wave.approval, wave.waiting_since) = (Approval::Waiting, Some(since.clone()));
                wave.state = Some(if refusal.is_some() { WaveState::Refused } else { WaveState::Waiting });
                (wave.refused, wave.review) = (refusal.clone(), review.clone());
            }
        }
        wave.gate = Some(gate);
    }
}
