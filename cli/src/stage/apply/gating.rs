//! Taking a wave through its gate, and recording that in the ledger.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::Gates;
use terragucci_core::digest::{Digests, SecretDigests};
use terragucci_core::waves::needs_approval;
use terragucci_model::schema::{Approval, Gate, Refusal, RefusalReason, Wave, WaveState};
use terragucci_model::{Comparison, Error, Report};
use terragucci_pipeline::gate::{
    ApprovalContext, ApprovalTarget, Approver, Decided, Decision, MatchedRules, Mode, Outcome, Overrides, Reviewed,
    ShareRefusal, closing_entry, counted_for, decide, finished_entry, last_terms, varying_values,
};
use terragucci_pipeline::ledger::{ApprovalEntry, GateName, LedgerEntry, OpenValues, RequestEntry};
use terragucci_view::compare;

use super::Task;
use super::reviews::Merges;
use crate::ledger::{Addition, Snapshot};
use crate::stage::Plans;
use crate::stage::approvers::needs_of;
use crate::stage::rules::Authority;
use crate::{Result, clock, console};

/// Whether the config leaves a value open, by its address and its path.
pub type IsOpen<'a> = &'a dyn Fn(&str, &str) -> bool;

/// Puts one wave to the gate, and keeps what let it through until the apply has finished.
pub struct Gatekeeper<'a> {
    authority: &'a Authority,
    name: &'a GateName,
    title: &'a str,
    shares_gate: bool,
    only: &'a [String],
    digests: Digests,
    secret_digests: SecretDigests,
    /// `None` for an ephemeral environment, which no note shows.
    merges: Option<&'a Merges>,
    is_open: IsOpen<'a>,
    pub overrides: Overrides,
    /// The approval that let the wave through.
    pub approval: Option<ApprovalEntry>,
    /// After a refusal, how the plans differ from those that were approved.
    pub moved: Option<Comparison>,
    /// The report on the roots that wait.
    pub asked: Option<Report>,
}

impl<'a> Gatekeeper<'a> {
    pub fn new(
        authority: &'a Authority,
        task: &'a Task<'_>,
        digests: Digests,
        secret_digests: SecretDigests,
        merges: Option<&'a Merges>,
        is_open: IsOpen<'a>,
    ) -> Self {
        Self {
            authority,
            name: &task.name,
            title: &task.title,
            shares_gate: task.shares_gate,
            only: &task.only,
            asked: None,
            digests,
            secret_digests,
            merges,
            is_open,
            overrides: Overrides::default(),
            approval: None,
            moved: None,
        }
    }

    /// `whole` is the target of all of the wave, whose digests a note has.
    fn reviewed(
        &self,
        wave: u32,
        asked: &Report,
        target: &ApprovalTarget,
        whole: Option<&ApprovalTarget>,
        others: &[Approver],
    ) -> Reviewed {
        let roots = Vec::from_iter(asked.roots.iter().filter(|root| root.would_act()));
        // A note shows no hidden value, so only its digests can vouch for one.
        let by_root = target.hiding_roots.is_empty() && asked.holes.is_empty();
        let merges = self.merges.ok_or_else(|| Error::refused("a review does not approve this"));
        let mut reviewed = merges
            .and_then(|merges| merges.reviewed(wave, (&roots, by_root), &target.needs, others, self.is_open))
            .unwrap_or_else(|error| Reviewed::Not { why: error.to_string(), wanted: None });
        if let Reviewed::Approved { noted, .. } | Reviewed::Partly { noted, .. } = &mut reviewed {
            noted.take_if(|noted| whole.is_some_and(|whole| whole.is_noted_as(noted)));
        }
        reviewed
    }

    fn target(&self, wave: &Wave, report: &Report, context: &ApprovalContext) -> Option<ApprovalTarget> {
        let roots = Vec::from_iter(&report.roots);
        ApprovalTarget::of_wave(wave, &roots, context, self.title, &self.digests, &self.secret_digests)
    }

    pub fn gates(&self) -> &Gates {
        &self.authority.rules.gate
    }

    /// The report that is stored beside a request, for `approve` and `override` to show.
    fn stored(report: &Report, wave: &Wave) -> Result<String> {
        let mut report = report.clone();
        report.waves = vec![wave.clone()];
        report.run.finished = clock::now()?;
        Ok(report.to_json())
    }

    /// For a wave with a failed root: says whether policy refused it, and records the denials that can be overridden.
    pub fn refuse(&self, wave: &mut Wave, report: &Report) -> Result<()> {
        for remark in &self.overrides.remarks {
            console::warning(remark);
        }
        wave.approval = Approval::NotRequested;
        wave.refused = self.overrides.refusal.clone();
        wave.state = Some(if wave.refused.is_some() { WaveState::Refused } else { WaveState::Failed });
        if self.overrides.requests.is_empty() {
            return Ok(());
        }
        let stored = Self::stored(report, wave)?;
        let requests = &self.overrides.requests;
        let path = |request: &RequestEntry| {
            Some(GateName::denial(&request.header.gate).report_path(request.terms.plan_digest.as_ref()?))
        };
        self.authority.branch.append(&format!("Record the denials of {}", self.name.gate), |_| {
            let entries = requests.iter().cloned().map(LedgerEntry::Request).collect();
            let files = requests.iter().filter_map(path).map(|path| (path, stored.clone())).collect();
            Ok((Addition { entries, files, ..Addition::default() }, ()))
        })
    }

    /// Records that the overrides are used, for roots that apply without an approval.
    pub fn use_overrides(&self) -> Result<()> {
        let used = self.overrides.used_entries(&self.authority.job());
        if used.is_empty() {
            return Ok(());
        }
        self.authority
            .branch
            .append(&format!("Use the overrides of {}", self.name.gate), |_| Ok((Addition::of(used.clone()), ())))
    }

    /// Whether the roots that need an approval have one. If so, the ledger now records it and the overrides as used. If
    /// not, it has a request. `part` is the report on those roots, unless they are all that the wave changes.
    pub fn admit(
        &mut self,
        wave: &mut Wave,
        report: &Report,
        part: Option<&Report>,
        context: &ApprovalContext,
        plans: &Plans<'_>,
    ) -> Result<bool> {
        let whole = self.target(wave, report, context);
        let own_wave = part.and_then(|part| part.waves.first()).unwrap_or(wave).clone();
        let target = part.map_or_else(|| whole.clone(), |part| self.target(&own_wave, part, context));
        let mut target = target.ok_or_else(|| Error::refused("a plan has no digest, so no approval can cover it"))?;
        let (asked, snapshot) = (part.unwrap_or(report), self.authority.branch.read()?);
        self.leave_open(&mut target, &own_wave, asked, plans, &snapshot);
        self.say_who(&mut target, asked, plans, &snapshot)?;
        wave.gate = part.map(|_| Gate { roots: own_wave.roots.clone(), ..Gate::default() });
        let Decision { outcome, approvers, .. } = self.consult(&own_wave, asked, &target, whole.as_ref())?;
        outcome.describe(self.name, wave);
        let approvers = match &outcome {
            Outcome::Approved(approval) => {
                approval.by.split(',').map(|name| Approver { name: name.into(), is_proven: true }).collect()
            }
            Outcome::Waiting { .. } => approvers,
        };
        wave.approval_rules = target.needs.iter().map(|need| counted_for(need, &approvers)).collect();
        wave.approval_rules.iter_mut().for_each(|need| need.met |= matches!(outcome, Outcome::Approved(_)));
        self.asked =
            matches!(outcome, Outcome::Waiting { .. }).then(|| Report { waves: vec![own_wave], ..asked.clone() });
        let varying = target.varying.filter(|_| !matches!(outcome, Outcome::Approved(_)));
        wave.varying = varying.iter().flat_map(OpenValues::names).collect();
        self.approval = if let Outcome::Approved(approval) = outcome { Some(*approval) } else { None };
        Ok(self.approval.is_some())
    }

    /// Adds the digests that leave values open: those of the config, of the last approver, and those that have varied.
    fn leave_open(
        &self,
        target: &mut ApprovalTarget,
        wave: &Wave,
        report: &Report,
        plans: &Plans<'_>,
        snapshot: &Snapshot,
    ) {
        let branch = &self.authority.branch;
        let (asked, answered) = last_terms(self.name, &snapshot.ledger);
        let stored = asked.and_then(|terms| branch.file(snapshot, &self.name.report_path(&terms.plan_digest?)));
        let earlier = stored.and_then(|json| Report::parse(&json).ok());
        let acting = Vec::from_iter(target.exact_members.keys());
        let open = plans.open_values(wave, &acting, &BTreeSet::new());
        let with = |values: BTreeSet<_>| (!values.is_empty()).then(|| plans.open_values(wave, &acting, &values))?;
        target.open_by_approver = answered.and_then(|terms| with(terms.open?.values));
        target.varying =
            earlier.and_then(|earlier| with(varying_values(&earlier, report))).filter(|it| Some(it) != open.as_ref());
        target.open = open;
    }

    /// Adds who must approve, and which of the answers so far the forge vouches for. An ephemeral environment has no rules.
    fn say_who(
        &self,
        target: &mut ApprovalTarget,
        report: &Report,
        plans: &Plans<'_>,
        snapshot: &Snapshot,
    ) -> Result<()> {
        let (Some(merges), context) = (self.merges, plans.context) else { return Ok(()) };
        let (mode, roots) =
            (self.authority.rules.mode, Vec::from_iter(target.exact_members.keys().map(String::as_str)));
        let authors = roots.iter().map(|root| Ok((*root, merges.authors_of(root, context)?)));
        // Where a plain line of the ledger counts, an author could write one anyway.
        let authors = authors
            .filter(|authors: &Result<_>| authors.is_ok() || mode != Mode::Ledger)
            .collect::<Result<BTreeMap<_, _>>>()?;
        let rules = MatchedRules::new(&context.repository.settings.approval_rules, report);
        target.needs = needs_of(&roots, &rules, (context, plans.checkout), mode, &|root| {
            authors.get(root).cloned().unwrap_or_default()
        });
        target.proven = merges.proven_comments(self.name, &snapshot.ledger);
        target.only = self.only.to_vec();
        Ok(())
    }

    /// Decides on the newest ledger and appends the decision's entries. If another job writes first, it decides again.
    fn consult(
        &mut self,
        wave: &Wave,
        report: &Report,
        target: &ApprovalTarget,
        whole: Option<&ApprovalTarget>,
    ) -> Result<Decision> {
        let Authority { branch, rules, .. } = self.authority;
        let number = wave.number;
        let (decision, approved) = branch.append(&format!("Decide {}", self.name.gate), |snapshot| {
            let job = self.authority.job();
            let reviewed = |others: &[Approver]| self.reviewed(number, report, target, whole, others);
            let decision = decide(self.name, target, &snapshot.ledger, rules, &job, &reviewed);
            let mut addition = Addition::of(decision.entries.clone());
            let mut approved = None;
            match &decision.outcome {
                Outcome::Approved(_) => addition.entries.extend(self.overrides.used_entries(&job)),
                Outcome::Waiting { refusal, .. } => {
                    let digest = refusal.as_ref().and_then(|refusal| refusal.approved.as_ref());
                    approved = digest.and_then(|digest| branch.file(snapshot, &self.name.report_path(digest)));
                    let mut shown = wave.clone();
                    decision.outcome.describe(self.name, &mut shown);
                    shown.refused = None;
                    shown.state = Some(WaveState::Waiting);
                    addition.files.push((self.name.report_path(&target.digest), Self::stored(report, &shown)?));
                }
            }
            Ok((addition, (decision, approved)))
        })?;
        for remark in &decision.remarks {
            console::warning(remark);
        }
        let with_wave = || Report { waves: vec![wave.clone()], ..report.clone() };
        self.moved = approved.and_then(|json| Some(compare(&Report::parse(&json).ok()?, &with_wave())));
        Ok(decision)
    }

    /// As [`Self::admit`], for a job that applies one share.
    pub fn admit_share(
        &mut self,
        wave: &mut Wave,
        report: &Report,
        approval_context: &ApprovalContext,
        share: u32,
        decided: &Decided,
    ) -> Result<bool> {
        wave.set_digest = Some(decided.digest.clone());
        wave.cost = decided.cost.clone();
        let target = decided.target(approval_context, &self.digests).ok_or_else(|| {
            Error::input("the decision's digest is not that of its members")
                .with_hint("give every job the same TERRAGUCCI_DIGEST_KEY")
        })?;
        wave.exact_digest = Some(target.binding.exact.clone());
        wave.hidden_digest = target.binding.hidden();
        let own = self.digests.binding(&Vec::from_iter(&report.roots), None, &self.secret_digests);

        self.approval = None;
        if decided.approval == Approval::Approved {
            let ledger = self.authority.branch.read()?.ledger;
            let unreviewed = |_: &[Approver]| Reviewed::Not { why: String::new(), wanted: None };
            let decision =
                decide(self.name, &target, &ledger, &self.authority.rules, &self.authority.job(), &unreviewed);
            self.approval = Decided::used_approval(&decision).cloned();
            if self.approval.is_some() {
                decision.outcome.describe(self.name, wave);
            }
        }
        let waits = needs_approval(wave, report, &self.authority.rules.gate);
        let roots = match decided.admit(share, &report.roots, &own, waits, self.approval.as_ref()) {
            Ok(()) => return Ok(true),
            Err(ShareRefusal::Moved(roots)) => roots,
            Err(ShareRefusal::Unapproved(roots)) => {
                console::warning("this share needs an approval, and the ledger has none for it");
                roots
            }
        };
        wave.refused = Some(Refusal {
            reason: RefusalReason::Approval,
            approved: Some(decided.digest.clone()),
            by: self.approval.take().map(|approval| approval.by),
            roots,
            ..Refusal::default()
        });
        wave.state = Some(WaveState::Refused);
        wave.approval = Approval::NotRequested;
        wave.gate = None;
        Ok(false)
    }

    /// After a successful apply: records that its approval and overrides cannot be used again. If it needed no
    /// approval, and no root of it is left, closes any request that is still open.
    pub fn finish(&self, took_roots: bool, is_whole: bool) {
        let mut job = self.authority.job();
        if is_whole && self.approval.is_none() && !self.shares_gate && self.authority.branch.has_remote() {
            let close =
                |now: &Snapshot| Ok((Addition::of(closing_entry(self.name, &now.ledger, &job, took_roots)), ()));
            if let Err(error) = self.authority.branch.append(&format!("Close {}", self.name.gate), close) {
                console::warning(&format!(
                    "an earlier request of this wave may stay open, because {}",
                    error.message()
                ));
            }
        }
        let mut entries = Vec::from_iter(self.approval.iter().map(|approval| finished_entry(approval, &job)));
        // An override is for one root, which only this share has, so it is finished as a whole.
        job.share = None;
        entries.extend(self.overrides.granted.iter().map(|granted| finished_entry(granted, &job)));
        if entries.is_empty() {
            return;
        }
        let finish = |_: &Snapshot| Ok((Addition::of(entries.clone()), ()));
        if let Err(error) = self.authority.branch.append(&format!("Finish {}", self.name.gate), finish) {
            console::warning(&format!(
                "the approval can still serve a retry of this commit, because {}",
                error.message()
            ));
        }
    }
}
