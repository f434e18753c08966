//! From what became of each root to the report.
//!
//! It takes two steps, since the estimator is given the redacted plans, and policy is given the estimates.

mod attempt;
mod blast;
mod context;
mod possible_reads;
mod reach;
mod tips;
mod waves;

use std::collections::BTreeMap;

use terragucci_core::build::{Built, KnownRoot, Options, assemble, finish, read_known};
use terragucci_core::digest::Binding;
use terragucci_core::draft::{Draft, secret_digests, stored_path, take_untouched};
use terragucci_core::host::{Host, Workers};
use terragucci_core::redact::Scrubber;
use terragucci_model::Result;
use terragucci_model::schema::{Deferred, MockRead, Policy, PolicyResult, PolicySource, Root, RootPolicy};
use terragucci_model::text::{clipped, counted};

use super::checks::cost::{Estimate, run_cost};
use crate::Repository;
use crate::settings::PolicySettings;

pub use attempt::{Apply, Attempt, UiStream};
pub use context::approval_context;
pub use possible_reads::add_possible_reads;

/// What planning and the checks gave, other than the plans themselves.
#[derive(Clone, Default)]
pub struct RunResults {
    pub notices: Vec<String>,
    pub deferred: Vec<Deferred>,
    pub mock_reads: Vec<MockRead>,
    /// Sorted by root.
    pub estimates: Vec<Estimate>,
    pub verdicts: BTreeMap<String, RootPolicy>,
    pub policy_from: PolicySource,
}

/// The roots of a run, redacted and with their plans stored.
pub struct Drafts<'a> {
    repository: &'a Repository,
    attempts: &'a [Attempt],
    drafts: Vec<Draft>,
    scrubber: Scrubber,
    options: Options,
}

impl<'a> Drafts<'a> {
    /// `attempts` are sorted as a report's roots are. `named` has values that are secret if their name says so.
    pub fn new(
        repository: &'a Repository,
        attempts: &'a [Attempt],
        options: Options,
        named: &[(String, String)],
        host: &dyn Host,
    ) -> Result<Self> {
        let known = |root: &'a Attempt| {
            let applied = root.apply.as_ref().map(|apply| &apply.stream.0);
            let new_state = root.apply.as_ref().and_then(|apply| apply.new_state.as_deref());
            KnownRoot { path: &root.path, plan: root.plan, text: root.text, applied, new_state }
        };
        let known: Vec<_> = attempts.iter().map(known).collect();
        let (mut drafts, scrubber) = read_known(&known, &options, named, host)?;
        for (draft, attempt) in drafts.iter_mut().zip(attempts) {
            attempt.add_to(draft, repository, &scrubber);
        }
        Ok(Self { repository, attempts, drafts, scrubber, options })
    }

    /// The roots whose plans could apply, which are those that cost and policy judge.
    pub fn to_check(&self) -> Vec<&Root> {
        if self.repository.mode.checks_drift() {
            return Vec::new();
        }
        let roots = self.drafts.iter().map(|draft| &draft.root);
        roots.filter(|root| !root.is_failed() && !root.is_provisional()).collect()
    }

    /// What an override of one of the roots binds.
    pub fn binding(&self) -> impl Fn(&Root) -> Binding + use<> {
        let (digests, secrets) = (self.options.digests.clone(), secret_digests(&self.drafts));
        move |root| digests.binding(&[root], None, &secrets)
    }

    /// The paths of the roots in each wave.
    pub fn waves(&self) -> BTreeMap<u32, Vec<String>> {
        waves::members(&self.repository.graph, self.drafts.iter().map(|draft| &draft.root))
    }

    pub fn into_scrubber(self) -> impl Fn(&str) -> String + Sync + use<> {
        let scrubber = self.scrubber;
        move |text| scrubber.scrub(text).into_owned()
    }

    fn scrub(&self, text: &str) -> String {
        self.scrubber.scrub(text).into_owned()
    }

    /// Makes a text fit for the report. It is redacted before it is cut, since the part of a secret that a cut leaves
    /// would not be recognized.
    fn shown(&self, text: &mut String) {
        *text = clipped(&self.scrub(text), 4000).into_owned();
    }

    /// Assembles the report, with every text in `results` redacted.
    pub fn finish(&mut self, mut results: RunResults, host: &dyn Host) -> Result<Built> {
        let repository = self.repository;
        let mut drafts = std::mem::take(&mut self.drafts);
        let mut warnings = Vec::new();
        let settings = &repository.settings;
        let roots: Vec<_> = drafts.iter().map(|draft| &draft.root).collect();
        let blast = (!repository.mode.applies())
            .then(|| blast::blast(repository, self.attempts, &roots, &self.scrubber, &mut warnings));
        for draft in &mut drafts {
            if let Some(verdict) = results.verdicts.remove(&draft.root.path) {
                self.add_verdict(draft, verdict);
            }
        }
        for estimate in &mut results.estimates {
            if let Some(error) = &mut estimate.cost.error {
                self.shown(error);
            }
            if let Some(output) = &estimate.output {
                let path = stored_path(&estimate.cost.root, "cost.json");
                host.store(&path, &mut |out| out(&(self.scrubber.scrub_json(output) + "\n")))?;
                estimate.cost.output = Some(path);
            }
        }
        let (secret_digests, untouched) = (secret_digests(&drafts), take_untouched(&mut drafts));
        let mut report = assemble(drafts, &self.options, Workers::of(host));
        if !repository.mode.checks_drift() {
            report.waves = waves::waves(repository, &report, &results, &self.options.digests, &secret_digests);
            report.blast = blast.flatten();
            report.run.wave = report.waves.first().filter(|_| repository.mode.applies()).map(|wave| wave.number);
            report.cost = settings.cost.as_ref().map(|cost| run_cost(&results.estimates, cost));
            if let Some(cost) = &mut report.cost {
                self.shown(&mut cost.estimator);
            }
            report.policy =
                settings.policy.as_ref().map(|policy| policy_summary(policy, &report.roots, &results.policy_from));
        }
        report.tips = (!settings.no_tips && !repository.mode.applies()).then(|| tips::tips(repository, &report.roots));
        for tip in report.tips.iter_mut().flatten() {
            self.shown(&mut tip.message);
        }
        report.deferred = results.deferred;
        report.mock_reads = results.mock_reads;
        for deferred in &mut report.deferred {
            self.shown(&mut deferred.why);
        }
        for notice in &mut results.notices {
            self.shown(notice);
        }
        report.notices.extend(results.notices);
        finish(&mut report, &untouched, Workers::of(host), |_| ());
        Ok(Built { report, warnings, secret_digests })
    }

    fn add_verdict(&self, draft: &mut Draft, mut verdict: RootPolicy) {
        let reason = verdict.r#override.as_mut().map(|granted| &mut granted.reason);
        for text in verdict.denials.iter_mut().chain(&mut verdict.warnings).chain(&mut verdict.error).chain(reason) {
            self.shown(text);
        }
        match (&verdict.error, &verdict.denials[..]) {
            (Some(error), _) => draft.fail(format!("the policy could not be checked: {error}")),
            (None, []) => {}
            _ if verdict.r#override.is_some() && self.repository.mode.applies() => {}
            (None, [only]) => draft.fail(format!("denied by policy: {only}")),
            (None, all) => draft.fail(format!(
                "denied by policy, for {}\n{}",
                counted(all.len(), "reason"),
                all[..all.len().min(40)].join("\n")
            )),
        }
        draft.root.policy = Some(verdict);
    }
}

/// The report's `policy` section, from the verdicts on its roots.
fn policy_summary(settings: &PolicySettings, roots: &[Root], from: &PolicySource) -> Policy {
    let verdicts = || roots.iter().filter_map(|root| Some((&root.path, root.policy.as_ref()?)));
    let roots_where =
        |test: fn(&RootPolicy) -> bool| verdicts().filter(|(_, own)| test(own)).map(|(path, _)| path.clone()).collect();
    let allows_overrides = !settings.overriders.is_empty();
    Policy {
        engine: settings.engine.clone(),
        input: settings.input.clone(),
        namespace: settings.namespace.clone(),
        from: from.clone(),
        denied: roots_where(|verdict| verdict.result != PolicyResult::Passed),
        warnings: verdicts().map(|(_, own)| own.warnings.len() as u64).sum(),
        overriders: allows_overrides.then(|| settings.overriders.clone()),
        overridden: allows_overrides.then(|| roots_where(|verdict| verdict.r#override.is_some())),
        ..Policy::default()
    }
}
