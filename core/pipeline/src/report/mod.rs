//! From what became of each root to the report.
//!
//! It takes two steps, since the estimator is given the redacted plans, and policy is given the estimates.

mod attempt;
mod blast;

pub(super) mod reach;
mod waves;

use std::collections::BTreeMap;

use terragucci_core::build::{Built, KnownRoot, Options, assemble, finish, read_known};
use terragucci_core::draft::{Draft, stored_path};
use terragucci_core::host::{Host, Workers};
use terragucci_core::redact::Scrubber;
use terragucci_model::Result;
use terragucci_model::schema::{Deferred, MockRead, Policy, PolicyResult, PolicySource, Root, RootPolicy};
use terragucci_model::text::{clipped, counted};

use super::checks::cost::{Estimate, run_cost};
use super::code::Modules;
use super::graph::Graph;
use super::settings::Settings;
use super::terragrunt::{Template, Unit};

pub use attempt::{Apply, Attempt, UiStream};

/// A repository, as it is known before anything is planned.
#[derive(Default)]
pub struct Repository {
    pub settings: Settings,
    pub modules: Modules,
    /// By path; none unless it uses Terragrunt.
    pub units: BTreeMap<String, Unit>,
    pub templates: Vec<Template>,
    pub graph: Graph,
    /// No root of the checkout was left out of `graph` by `--layers`.
    pub has_every_root: bool,
    pub uses_terragrunt: bool,
    pub is_drift: bool,
    pub is_apply: bool,
    /// Set when the run is on a pull request's copy.
    pub copy: Option<super::ephemeral::Copy>,
}

/// What a run found, beside the plans.
#[derive(Clone, Default)]
pub struct Findings {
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

impl Repository {
    /// The code of a root that choudoufu runs live.
    pub fn live_module(&self, root: &str) -> Option<&super::code::Module> {
        self.modules.get(root).filter(|module| module.is_live)
    }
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
            KnownRoot { path: &root.path, plan: root.plan, text: root.text, applied }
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
        let roots = self.drafts.iter().map(|draft| &draft.root);
        roots.filter(|root| !root.is_failed() && !root.is_provisional() && !self.repository.is_drift).collect()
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

    /// Scrubbed before it is cut, so that no cut leaves a part of a secret.
    fn shown(&self, text: &mut String) {
        *text = clipped(&self.scrub(text), 4000).into_owned();
    }

    pub fn finish(&mut self, mut findings: Findings, host: &dyn Host) -> Result<Built> {
        let (repository, mut drafts, mut warnings) = (self.repository, std::mem::take(&mut self.drafts), Vec::new());
        let settings = &repository.settings;
        let roots: Vec<_> = drafts.iter().map(|draft| &draft.root).collect();
        let blast = (!repository.is_apply)
            .then(|| blast::blast(repository, self.attempts, &roots, &self.scrubber, &mut warnings));
        for draft in &mut drafts {
            findings.verdicts.remove(&draft.root.path).into_iter().for_each(|verdict| self.add_verdict(draft, verdict));
        }
        for estimate in &mut findings.estimates {
            estimate.cost.error.iter_mut().for_each(|error| self.shown(error));
            if let Some(output) = &estimate.output {
                let path = stored_path(&estimate.cost.root, "cost.json");
                host.store(&path, &(self.scrubber.scrub_json(output) + "\n"))?;
                estimate.cost.output = Some(path);
            }
        }
        let mut report = assemble(drafts, &self.options);
        if !repository.is_drift {
            report.waves = waves::waves(repository, &report, &findings, &self.options.digests);
            report.blast = blast.flatten();
            report.run.wave = report.waves.first().filter(|_| repository.is_apply).map(|wave| wave.number);
            report.cost = settings.cost.as_ref().map(|cost| run_cost(&findings.estimates, cost));
            report.cost.iter_mut().for_each(|cost| self.shown(&mut cost.estimator));
            let verdicts = || report.roots.iter().filter_map(|root| Some((&root.path, root.policy.as_ref()?)));
            report.policy = settings.policy.as_ref().map(|policy| Policy {
                engine: policy.engine.clone(),
                input: policy.input.clone(),
                namespace: policy.namespace.clone(),
                from: findings.policy_from.clone(),
                denied: verdicts()
                    .filter(|(_, own)| own.result != PolicyResult::Passed)
                    .map(|(path, _)| path.clone())
                    .collect(),
                warnings: verdicts().map(|(_, own)| own.warnings.len() as u64).sum(),
                overriders: Some(policy.overriders.clone()).filter(|names| !names.is_empty()),
                overridden: (!policy.overriders.is_empty()).then(|| {
                    verdicts().filter(|(_, own)| own.r#override.is_some()).map(|(path, _)| path.clone()).collect()
                }),
                ..Policy::default()
            });
        }
        report.tips = (!settings.no_tips && !repository.is_apply)
            .then(|| super::checks::tips(repository, self.attempts, &report.roots));
        report.tips.iter_mut().flatten().for_each(|tip| self.shown(&mut tip.message));
        (report.deferred, report.mock_reads) = (findings.deferred, findings.mock_reads);
        report.deferred.iter_mut().for_each(|deferred| self.shown(&mut deferred.why));
        report.notices = findings.notices;
        report.notices.iter_mut().for_each(|notice| self.shown(notice));
        finish(&mut report, Workers::of(host));
        Ok(Built { report, warnings })
    }

    fn add_verdict(&self, draft: &mut Draft, mut verdict: RootPolicy) {
        verdict
            .denials
            .iter_mut()
            .chain(&mut verdict.warnings)
            .chain(&mut verdict.error)
            .chain(verdict.r#override.as_mut().map(|granted| &mut granted.reason))
            .for_each(|text| self.shown(text));
        match (&verdict.error, &verdict.denials[..]) {
            (Some(error), _) => draft.fail(format!("the policy could not be checked: {error}")),
            (None, []) => {}
            _ if verdict.r#override.is_some() && self.repository.is_apply => {}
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
