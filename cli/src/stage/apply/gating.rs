//! Taking a wave through its gate, and recording that in the ledger.

use terragucci_core::digest::Digests;
use terragucci_core::waves::needs_approval;
use terragucci_model::schema::{Approval, Refusal, RefusalReason, Wave, WaveState};
use terragucci_model::{Error, Report};
use terragucci_pipeline::gate::{
    ApprovalContext, Decided, GateName, Line, Outcome, Overrides, Reviewed, Subject, closing_line, decide,
    finished_line,
};

use super::Task;
use super::reviews::Origin;
use crate::ledger::{Addition, Snapshot};
use crate::stage::rules::Authority;
use crate::{Result, clock, console};

pub struct Gatekeeper<'a> {
    authority: &'a Authority,
    name: &'a GateName,
    title: &'a str,
    shares_gate: bool,
    digests: Digests,
    origin: Option<&'a Result<Origin>>,
    pub overrides: Overrides,
    /// The line that let the wave through.
    pub approval: Option<Line>,
    /// After a refusal, the report that was approved.
    pub approved_report: Option<Report>,
}

impl<'a> Gatekeeper<'a> {
    pub fn new(
        authority: &'a Authority,
        task: &'a Task<'_>,
        digests: Digests,
        origin: Option<&'a Result<Origin>>,
    ) -> Self {
        let (name, title, overrides) = (&task.name, &task.title, Overrides::default());
        Self {
            authority,
            name,
            title,
            shares_gate: task.shares_gate,
            digests,
            origin,
            overrides,
            approval: None,
            approved_report: None,
        }
    }

    fn reviewed(&self, wave: u32) -> Reviewed {
        let origin = self
            .origin
            .map_or(Err(Error::refused("a review does not approve this")), |it| it.as_ref().map_err(Clone::clone));
        origin
            .and_then(|origin| origin.reviewed(wave))
            .unwrap_or_else(|error| Reviewed::Not { why: error.to_string(), wanted: None })
    }

    /// The report as the ledger keeps it for whoever answers.
    fn stored(report: &Report, wave: &Wave) -> Result<String> {
        let mut report = report.clone();
        (report.waves, report.run.finished) = (vec![wave.clone()], clock::now()?);
        Ok(report.to_json())
    }

    /// For a wave with a failed root: says whether policy refused it, and records the denials that can be overridden.
    pub fn refuse(&self, wave: &mut Wave, report: &Report) -> Result<()> {
        self.overrides.remarks.iter().for_each(|remark| console::warning(remark));
        (wave.approval, wave.refused) = (Approval::NotRequested, self.overrides.refusal.clone());
        wave.state = Some(if wave.refused.is_some() { WaveState::Refused } else { WaveState::Failed });
        if self.overrides.requests.is_empty() {
            return Ok(());
        }
        let stored = Self::stored(report, wave)?;
        let path = |line: &Line| Some(GateName::denial(&line.gate).report_path(line.plan_digest.as_ref()?));
        self.authority.branch.append(&format!("Record the denials of {}", self.name.gate), |_| {
            let files = self.overrides.requests.iter().filter_map(path).map(|path| (path, stored.clone())).collect();
            Ok((Addition { files, ..Addition::of(&self.overrides.requests) }, ()))
        })
    }

    /// Whether the wave may apply. If so, the ledger has what that uses; if not, it has the request.
    pub fn admit(&mut self, wave: &mut Wave, report: &Report, circumstances: &ApprovalContext) -> Result<bool> {
        if needs_approval(wave, report, self.authority.rules.gate) {
            let subject =
                Subject::of_wave(wave, &Vec::from_iter(&report.roots), circumstances, self.title, &self.digests);
            let subject = subject.ok_or_else(|| Error::refused("a plan has no digest, so no approval can cover it"))?;
            return self.consult(wave, report, &subject);
        }
        let used = self.overrides.used_lines(&self.authority.asker());
        if !used.is_empty() {
            self.authority
                .branch
                .append(&format!("Use the overrides of {}", self.name.gate), |_| Ok((Addition::of(&used), ())))?;
        }
        Ok(true)
    }

    fn consult(&mut self, wave: &mut Wave, report: &Report, subject: &Subject) -> Result<bool> {
        let Authority { branch, rules, .. } = self.authority;
        let (number, reviewed) = (wave.number, std::cell::OnceCell::new());
        let (decision, approved) = branch.append(&format!("Decide {}", self.name.gate), |snapshot| {
            let (asker, reviewed) = (self.authority.asker(), || reviewed.get_or_init(|| self.reviewed(number)).clone());
            let decision = decide(self.name, subject, &snapshot.ledger, rules, &asker, &reviewed);
            let (mut addition, mut approved) = (Addition::of(&decision.lines), None);
            match &decision.outcome {
                Outcome::Approved(_) => addition.lines.extend(Addition::of(&self.overrides.used_lines(&asker)).lines),
                Outcome::Waiting { refusal, .. } => {
                    let digest = refusal.as_ref().and_then(|refusal| refusal.approved.as_ref());
                    approved = digest.and_then(|digest| branch.file(snapshot, &self.name.report_path(digest)));
                    let mut shown = wave.clone();
                    decision.outcome.describe(self.name, &mut shown);
                    (shown.refused, shown.state) = (None, Some(WaveState::Waiting));
                    addition.files.push((self.name.report_path(&subject.digest), Self::stored(report, &shown)?));
                }
            }
            Ok((addition, (decision, approved)))
        })?;
        decision.remarks.iter().for_each(|remark| console::warning(remark));
        decision.outcome.describe(self.name, wave);
        self.approved_report = approved.and_then(|json| Report::parse(&json).ok());
        self.approval = if let Outcome::Approved(approval) = decision.outcome { Some(*approval) } else { None };
        Ok(self.approval.is_some())
    }

    /// The same for a share. The deciding job's file is only believed as far as the ledger bears it out.
    pub fn admit_share(
        &mut self,
        wave: &mut Wave,
        report: &Report,
        circumstances: &ApprovalContext,
        decided: &Decided,
    ) -> Result<bool> {
        (wave.set_digest, wave.cost) = (Some(decided.digest.clone()), decided.cost.clone());
        let subject = decided.subject(circumstances, &self.digests).ok_or_else(|| {
            Error::input("the decision's digest is not that of its members")
                .with_hint("give every job the same TERRAGUCCI_DIGEST_KEY")
        })?;
        wave.exact_digest = Some(subject.exact.clone());
        let mut moved = decided.moved(&report.roots);
        self.approval = None;
        if decided.approval == Approval::Approved {
            let (ledger, unreviewed) =
                (self.authority.branch.read()?.ledger, || Reviewed::Not { why: String::new(), wanted: None });
            let decision =
                decide(self.name, &subject, &ledger, &self.authority.rules, &self.authority.asker(), &unreviewed);
            // The deciding job has recorded the use, so an approval that needs a line is not the one that it used.
            if let (Outcome::Approved(approval), []) = (&decision.outcome, &decision.lines[..]) {
                decision.outcome.describe(self.name, wave);
                self.approval = Some((**approval).clone());
            }
        }
        let is_due = decided.approval == Approval::Approved || needs_approval(wave, report, self.authority.rules.gate);
        if moved.is_empty() && is_due && self.approval.is_none() {
            moved.extend(report.roots.iter().filter(|root| root.would_act()).map(|root| root.path.clone()));
            moved
                .iter()
                .take(1)
                .for_each(|_| console::warning("this share needs an approval, and the ledger has none for it"));
        }
        if moved.is_empty() {
            return Ok(true);
        }
        let mut refusal = Refusal::default();
        (refusal.reason, refusal.approved, refusal.roots) =
            (RefusalReason::Approval, Some(decided.digest.clone()), moved);
        refusal.by = self.approval.take().and_then(|approval| approval.resolved_by);
        (wave.refused, wave.state) = (Some(refusal), Some(WaveState::Refused));
        (wave.approval, wave.gate) = (Approval::NotRequested, None);
        Ok(false)
    }

    /// Spends for good what let the wave through, or what it turned out not to need.
    pub fn finish(&self) {
        let mut asker = self.authority.asker();
        if self.approval.is_none() && !self.shares_gate && self.authority.branch.has_remote() {
            let close = |now: &Snapshot| Ok((Addition::of(&closing_line(self.name, &now.ledger, &asker)), ()));
            if let Err(error) = self.authority.branch.append(&format!("Close {}", self.name.gate), close) {
                console::warning(&format!(
                    "an earlier request of this wave may stay open, because {}",
                    error.message()
                ));
            }
        }
        let mut lines = Vec::from_iter(self.approval.iter().map(|approval| finished_line(approval, &asker)));
        asker.share = None;
        lines.extend(self.overrides.granted.iter().map(|line| finished_line(line, &asker)));
        let append =
            || self.authority.branch.append(&format!("Finish {}", self.name.gate), |_| Ok((Addition::of(&lines), ())));
        if let Some(Err(error)) = (!lines.is_empty()).then(append) {
            console::warning(&format!(
                "the approval can still serve a retry of this commit, because {}",
                error.message()
            ));
        }
    }
}
