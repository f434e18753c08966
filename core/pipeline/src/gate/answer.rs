//! What waits for a person, and the line that answers it.

use std::collections::BTreeSet;

use terragucci_core::digest::{Digests, KEYED_PREFIX};
use terragucci_core::verify::{Verdict, check_report};
use terragucci_model::compare::bare_digest;
use terragucci_model::schema::Report;

use super::history::History;
use super::{GateName, Ledger, Line, Mode, Rules};

pub struct Request {
    pub name: GateName,
    pub line: Line,
    /// The earliest time that an answer may have.
    pub not_before: i64,
}

/// Each gate of an operation whose newest request has no answer that would count. `rules` are the checkout's.
pub fn waiting_requests(op: &'static str, ledger: &Ledger, rules: &Rules) -> Vec<Request> {
    let lines = ledger.lines(op);
    let gates: BTreeSet<_> = lines.iter().map(|line| (line.gate.len(), &line.gate)).collect();
    let request = |(_, gate): (usize, &String)| {
        let name = GateName { op, gate: gate.clone() };
        let history = History::new(&name, &lines);
        let (line, not_before) = (history.request()?.clone(), history.next_time(0));
        let counts = |answer: &Line| {
            line.plan_digest.as_ref().is_some_and(|digest| answer.names(digest))
                && answer.repository.as_ref().is_none_or(|own| line.repository.as_ref() == Some(own))
                && (!is_sealed(&line, rules) || rules.signers.check(answer).is_ok())
                && (op != GateName::OVERRIDE || rules.lets_override(answer))
        };
        let waits = line.plan_digest.is_some() && !history.answers().any(counts);
        waits.then_some(Request { name, line, not_before })
    };
    gates.into_iter().filter_map(request).collect()
}

fn is_sealed(request: &Line, rules: &Rules) -> bool {
    request.mode.as_deref().unwrap_or(rules.mode.name()) == Mode::Sealed.name()
}

impl Request {
    pub fn digest(&self) -> &str {
        self.line.plan_digest.as_deref().unwrap_or_default()
    }

    /// Whether a person who names this digest means these plans. Either of the two will do.
    pub fn has_digest(&self, digest: &str) -> bool {
        self.line.names(digest) || self.line.exact_digest.as_deref() == Some(digest)
    }

    pub fn needs_seal(&self, rules: &Rules) -> bool {
        is_sealed(&self.line, rules)
    }

    /// Whether a report of the ledger is on the plans that are asked about, as far as its own digests tell.
    pub fn is_shown_by(&self, report: &Report, digests: &Digests) -> bool {
        let is_of_it = |wave: &terragucci_model::schema::Wave| {
            wave.set_digest.as_deref().map(bare_digest) == Some(bare_digest(self.digest()))
                && (self.line.exact_digest.is_none() || wave.exact_digest == self.line.exact_digest)
        };
        let needs_key = report.change_set.starts_with(KEYED_PREFIX) && !digests.is_keyed();
        (self.name.op == GateName::OVERRIDE || report.waves.iter().any(is_of_it))
            && (needs_key || check_report(report, digests).iter().all(|check| check.verdict != Verdict::Differs))
    }

    /// The approval or the override, not yet sealed.
    pub fn answer(&self, by: &str, note: Option<&str>, at: i64) -> Line {
        Line {
            plan_digest: self.line.plan_digest.clone(),
            exact_digest: self.line.exact_digest.clone(),
            context_digest: self.line.context_digest.clone(),
            holds: self.line.holds.clone(),
            repository: self.line.repository.clone(),
            resolved_by: Some(by.into()),
            note: note.map(String::from),
            ..self.name.line(Line::RESOLUTION, at)
        }
    }

    /// Why an answer will probably not count, by the checkout's rules.
    pub fn doubt(&self, answer: &Line, rules: &Rules) -> Option<&'static str> {
        match () {
            () if self.name.op == GateName::OVERRIDE && !rules.lets_override(answer) => {
                Some("`policy.override` does not list that name")
            }
            () if self.needs_seal(rules) => rules.signers.check(answer).err(),
            () => None,
        }
    }
}
