//! What the ledger says of one gate.

use super::{Asker, GateName, Ledger, Line, Rules, Subject};
use crate::time::{HOUR, instant, time_text};

const REQUEST_LIFE: i64 = 48 * HOUR;

pub(super) struct History<'a> {
    name: &'a GateName,
    /// Oldest first.
    lines: Vec<Line>,
}

pub(super) enum Standing<'a> {
    Approved(&'a Line),
    /// An approval that was not used is of other plans. The roots are those that differ.
    Moved(&'a Line, Vec<String>),
    Waiting,
}

impl<'a> History<'a> {
    pub fn new(name: &'a GateName, of_op: &[Line]) -> Self {
        let mut lines: Vec<_> = of_op.iter().filter(|line| line.gate == name.gate).cloned().collect();
        lines.sort_by_key(Line::at);
        Self { name, lines }
    }

    pub fn of(name: &'a GateName, ledger: &Ledger) -> Self {
        Self::new(name, &ledger.lines(name.op))
    }

    pub fn newest_first(&self, kind: &'static str) -> impl Iterator<Item = &Line> {
        self.lines.iter().rev().filter(move |line| line.is(kind))
    }

    pub fn request(&self) -> Option<&Line> {
        self.newest_first(Line::PENDING).next().filter(|request| request.at() > self.closed_at())
    }

    fn closed_at(&self) -> i64 {
        self.newest_first(Line::CLOSED).next().map_or(0, Line::at)
    }

    /// The approvals that are no older than the newest request, whether they count or not.
    pub fn answers(&self) -> impl Iterator<Item = &Line> {
        let since = self.request().map_or_else(|| self.closed_at(), Line::at);
        self.newest_first(Line::RESOLUTION).filter(move |line| line.at() >= since)
    }

    fn records(&self, kind: &'static str, approval: &Line) -> Vec<&Line> {
        let is_of_it = |line: &&Line| {
            approval.plan_digest.as_ref().is_some_and(|digest| line.names(digest))
                && line.approved_at.as_deref().is_some_and(|at| instant(at) >= approval.at())
        };
        self.newest_first(kind).filter(is_of_it).collect()
    }

    pub fn is_used(&self, approval: &Line) -> bool {
        !self.records(Line::USED, approval).is_empty()
    }

    /// A used approval serves only to retry an apply of the same commit that did not finish.
    pub fn is_usable(&self, approval: &Line, asker: &Asker) -> bool {
        // Upstream records no end, so only the run that it started in can be known to retry.
        let is_retried = |used: &&Line| {
            used.commit.as_ref() == Some(&asker.commit)
                && (used.repository.is_some() || (used.run_id.is_some() && used.run_id == asker.run_id))
        };
        let ends: Vec<_> = self.records(Line::FINISHED, approval).iter().map(|line| line.share).collect();
        let has_all = |(_, count): &(u32, u32)| (1..=*count).all(|share| ends.contains(&Some((share, *count))));
        let has_ended = ends.contains(&None) || ends.contains(&asker.share) || ends.iter().flatten().any(has_all);
        !has_ended && self.records(Line::USED, approval).iter().all(is_retried)
    }

    /// The request that an approval was given to.
    fn answered_by(&self, approval: &Line) -> Option<&Line> {
        let digest = approval.plan_digest.as_ref()?;
        self.newest_first(Line::PENDING).find(|request| request.names(digest) && request.at() <= approval.at())
    }

    /// An approval of upstream's has no exact digest, but what it answered may have.
    pub fn terms_of<'b>(&'b self, approval: &'b Line) -> &'b Line {
        self.answered_by(approval).filter(|_| approval.exact_digest.is_none()).unwrap_or(approval)
    }

    pub fn standing(&self, subject: &Subject, asker: &Asker, counts: &dyn Fn(&Line) -> bool) -> Standing<'_> {
        let covers = |approval: &Line| {
            approval.names(&subject.digest) && subject.departure_from(self.terms_of(approval)).is_none()
        };
        let (same, others): (Vec<_>, Vec<_>) =
            self.answers().filter(|line| counts(line)).partition(|line| covers(line));
        if let Some(approval) = same.into_iter().find(|approval| self.is_usable(approval, asker)) {
            return Standing::Approved(approval);
        }
        let unused = others.into_iter().find(|approval| !self.is_used(approval));
        unused.map_or(Standing::Waiting, |approval| {
            Standing::Moved(approval, subject.moved_since(self.answered_by(approval)))
        })
    }

    /// The request that stands for these plans, and whether it is a new one.
    pub fn ask(&self, subject: &Subject, rules: &Rules, asker: &Asker, counts: &dyn Fn(&Line) -> bool) -> (Line, bool) {
        let stands = |request: &&Line| {
            request.names(&subject.digest)
                && request.exact_digest.is_some()
                && subject.departure_from(request).is_none()
                && request.repository.as_ref() == Some(&asker.repository)
                && request.mode.as_deref() == Some(rules.mode.name())
                && request.expires_at.as_deref().is_some_and(|end| instant(end) > asker.now)
                && !self.answers().any(counts)
        };
        if let Some(request) = self.request().filter(stands) {
            return (request.clone(), false);
        }
        let at = self.next_time(asker.now);
        let request = Line {
            members: Some(subject.members.clone()),
            exact_members: Some(subject.exact_members.clone()),
            description: Some(subject.description.clone()),
            rules: subject.rules.clone(),
            expires_at: Some(time_text(at + REQUEST_LIFE)),
            run_id: asker.run_id.clone(),
            commit: Some(asker.commit.clone()).filter(|_| subject.rules.is_none()),
            repository: Some(asker.repository.clone()),
            mode: Some(rules.mode.name().into()),
            never_over_mcp: Some(true),
            ..subject.in_line(self.name.line(Line::PENDING, at))
        };
        (request, true)
    }

    /// Lines are ordered by their times, and the clocks of those who write them differ.
    pub fn next_time(&self, now: i64) -> i64 {
        self.lines.last().map_or(now, |line| now.max(line.at() + 1))
    }
}

/// That an approval was used, or that the apply which used it has finished.
pub(super) fn record_of(kind: &str, approval: &Line, asker: &Asker) -> Line {
    Line {
        version: 1,
        kind: Some(kind.into()),
        op: approval.op.clone(),
        gate: approval.gate.clone(),
        timestamp: time_text(asker.now),
        plan_digest: approval.plan_digest.clone(),
        approved_at: Some(approval.timestamp.clone()),
        approved_by: approval.resolved_by.clone(),
        run_id: asker.run_id.clone(),
        commit: Some(asker.commit.clone()),
        repository: Some(asker.repository.clone()),
        share: asker.share,
        ..Line::default()
    }
}
