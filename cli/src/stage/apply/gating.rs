//! Taking a wave through its gate, and recording that in the ledger.

use terragucci_core::digest::{Digests, SecretDigests};
use terragucci_core::waves::needs_approval;
use terragucci_model::schema::{Approval, Refusal, RefusalReason, Wave, WaveState};
use terragucci_model::{Error, Report};
use terragucci_pipeline::gate::{
    ApprovalContext, ApprovalTarget, Decided, Outcome, Overrides, Reviewed, ShareRefusal, closing_entry, decide,
    finished_entry,
};
use terragucci_pipeline::ledger::{ApprovalEntry, GateName, LedgerEntry, RequestEntry};

use super::Task;
use super::reviews::MergedRequest;
use crate::ledger::{Addition, Snapshot};
use crate::stage::rules::Authority;
use crate::{Result, clock, console};

/// Puts one wave to the gate, and keeps what let it through until the apply has finished.
pub struct Gatekeeper<'a> {
    authority: &'a Authority,
    name: &'a GateName,
    title: &'a str,
    shares_gate: bool,
    digests: Digests,
    secret_digests: SecretDigests,
    /// `None` if the forge was not asked.
    merged: Option<&'a Result<MergedRequest>>,
    pub overrides: Overrides,
    /// The approval that let the wave through.
    pub approval: Option<ApprovalEntry>,
    /// After a refusal, the report that was approved.
    pub approved_report: Option<Report>,
}

impl<'a> Gatekeeper<'a> {
    pub fn new(
        authority: &'a Authority,
        task: &'a Task<'_>,
        digests: Digests,
        secret_digests: SecretDigests,
        merged: Option<&'a Result<MergedRequest>>,
    ) -> Self {
        Self {
            authority,
            name: &task.name,
            title: &task.title,
            shares_gate: task.shares_gate,
            digests,
            secret_digests,
            merged,
            overrides: Overrides::default(),
            approval: None,
            approved_report: None,
        }
    }

    fn reviewed(&self, wave: u32) -> Reviewed {
        let reviewed = match self.merged {
            Some(Ok(merged)) => merged.reviewed(wave),
            Some(Err(error)) => Err(error.clone()),
            None => Err(Error::refused("a review does not approve this")),
        };
        reviewed.unwrap_or_else(|error| Reviewed::Not { why: error.to_string(), wanted: None })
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
            Ok((Addition { entries, files }, ()))
        })
    }

    /// Whether the wave may apply. If it may, the ledger now records the approval and overrides as used. If not, it has
    /// a request.
    pub fn admit(&mut self, wave: &mut Wave, report: &Report, approval_context: &ApprovalContext) -> Result<bool> {
        if needs_approval(wave, report, &self.authority.rules.gate) {
            let target = ApprovalTarget::of_wave(
                wave,
                &Vec::from_iter(&report.roots),
                approval_context,
                self.title,
                &self.digests,
                &self.secret_digests,
            );
            let target = target.ok_or_else(|| Error::refused("a plan has no digest, so no approval can cover it"))?;
            return self.consult(wave, report, &target);
        }
        let used = self.overrides.used_entries(&self.authority.job());
        if !used.is_empty() {
            self.authority.branch.append(&format!("Use the overrides of {}", self.name.gate), |_| {
                Ok((Addition::of(used.clone()), ()))
            })?;
        }
        Ok(true)
    }

    /// Decides on the newest ledger and appends the decision's entries. If another job writes first, it decides again.
    fn consult(&mut self, wave: &mut Wave, report: &Report, target: &ApprovalTarget) -> Result<bool> {
        let Authority { branch, rules, .. } = self.authority;
        let number = wave.number;
        let reviewed = std::cell::OnceCell::new();
        let (decision, approved) = branch.append(&format!("Decide {}", self.name.gate), |snapshot| {
            let job = self.authority.job();
            let reviewed = || reviewed.get_or_init(|| self.reviewed(number)).clone();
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
        decision.outcome.describe(self.name, wave);
        self.approved_report = approved.and_then(|json| Report::parse(&json).ok());
        self.approval = if let Outcome::Approved(approval) = decision.outcome { Some(*approval) } else { None };
        Ok(self.approval.is_some())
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
            let unreviewed = || Reviewed::Not { why: String::new(), wanted: None };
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
    /// approval, closes any request that is still open.
    pub fn finish(&self, took_roots: bool) {
        let mut job = self.authority.job();
        if self.approval.is_none() && !self.shares_gate && self.authority.branch.has_remote() {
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
