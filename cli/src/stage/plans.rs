//! The plans of one run, and the report on them.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::build::narrowed;
use terragucci_core::host::Workers;
use terragucci_core::waves::apply_wave;
use terragucci_core::{Built, Options};
use terragucci_model::Report;
use terragucci_model::schema::Wave;
use terragucci_pipeline::checks::cost::wave_cost;
use terragucci_pipeline::gate::ApprovalContext;
use terragucci_pipeline::last_lines;
use terragucci_pipeline::linking::Outputs;
use terragucci_pipeline::report::{Attempt, Drafts, RunResults, approval_context};

use super::handover::Handover;
use super::planning::{self, Planned, Saved};
use super::telemetry::Tracer;
use super::{Checkout, Reuse, RunContext, checks, process};
use crate::host::{Files, InputSource};
use crate::run_directory::RunDirectory;
use crate::{Result, child, console, environment, forge, settings};

const MAX_STEP_LINES: usize = 100;

pub struct Plans<'a> {
    pub context: &'a RunContext,
    pub checkout: &'a Checkout,
    pub tracer: Tracer,
    /// Sorted as a report's roots are.
    pub attempts: Vec<Attempt>,
    /// For an apply, by root.
    pub saved: BTreeMap<String, Saved>,
    pub handover: Handover,
    pub options: Options,
    results: RunResults,
    sources: Vec<InputSource>,
    named: Vec<(String, String)>,
    /// Redacts a text with the secrets that the latest report found.
    scrub: Box<dyn Fn(&str) -> String + Sync>,
}

impl<'a> Plans<'a> {
    /// Plans the selected roots. With `reuse`, a later run can reuse these plans in its turn.
    pub fn new(context: &'a RunContext, checkout: &'a Checkout, reuse: Option<&Reuse>) -> Result<Self> {
        Self::from(context, checkout, |tracer| planning::plan_all(context, checkout, tracer, reuse, reuse.is_some()))
    }

    pub fn of_shares(context: &'a RunContext, checkout: &'a Checkout, shares: Vec<Handover>) -> Result<Self> {
        Self::from(context, checkout, |_| planning::merge(context, checkout, shares))
    }

    fn from(
        context: &'a RunContext,
        checkout: &'a Checkout,
        plan: impl FnOnce(&Tracer) -> Result<Planned>,
    ) -> Result<Self> {
        let own = &context.repository.settings;
        if let Some(cost) = own.cost.as_ref().filter(|_| !context.repository.mode.checks_drift()) {
            checks::check_estimator(cost, checkout)?;
        }
        let tracer = Tracer::start(own);
        let mut options = Options {
            config: own.config.clone(),
            digests: settings::digests_or_warn(),
            run: context.run.clone(),
            ..Options::default()
        };
        tracer.describe(&mut options.run, own);

        let Planned { attempts, sources, results, handover, lacks_share, saved } = plan(&tracer)?;
        options.withholds_values = lacks_share;
        let of_jobs = handover.jobs.values().flat_map(|job| job.variables.iter().cloned());
        let variables = Vec::from_iter(BTreeSet::from_iter(of_jobs.chain(environment::variables())));
        options.secrets = settings::secrets(&mut options.config, &variables);
        let mut named = add_secrets(context, variables, &mut options.secrets);
        named.extend(tracer.headers());
        let upstream_outputs = handover.jobs.values().flat_map(|job| &job.upstream_outputs);
        options.secrets.extend(upstream_outputs.clone().flat_map(Outputs::secrets));
        options.public_outputs = upstream_outputs.flat_map(Outputs::public).collect();
        let scrub = Box::new(|_: &str| String::new());
        Ok(Self { context, checkout, tracer, attempts, saved, handover, options, results, sources, named, scrub })
    }

    /// Checks the plans, and stores them in `out`. `amend` sees the roots that were judged, and may add to the
    /// verdicts.
    pub fn check(&mut self, out: &RunDirectory, amend: impl FnOnce(&Drafts<'_>, &mut RunResults)) -> Result<Built> {
        let context = self.context;
        let checkout = self.checkout;
        self.report(out, |drafts, attempts, host, results| {
            checks::check_all(context, checkout, drafts, attempts, host, out, results)?;
            amend(drafts, results);
            Ok(())
        })
    }

    /// Builds the report again after an apply, which may have created secrets that the stored plans and errors must not
    /// show. The digests stay those of `earlier`, which passed the gate.
    pub fn report_again(&mut self, out: &RunDirectory, earlier: &Report) -> Result<Built> {
        out.forget_stored();
        let mut built = self.report(out, |_, _, _, _| Ok(()))?;

        for (root, earlier) in
            built.report.roots.iter_mut().zip(&earlier.roots).filter(|(root, _)| root.plan_digest.is_some())
        {
            root.plan_digest.clone_from(&earlier.plan_digest);
            root.exact_digest.clone_from(&earlier.exact_digest);
            root.redacted_digests = earlier.redacted_digests;
        }
        built.report.change_set = self.options.digests.change_set(&built.report.roots);
        Ok(built)
    }

    fn report(
        &mut self,
        out: &RunDirectory,
        find: impl FnOnce(&Drafts<'_>, &[Attempt], &Files<'_>, &mut RunResults) -> Result<()>,
    ) -> Result<Built> {
        let host = Files::new(&self.sources, out, None);
        let mut drafts =
            Drafts::new(&self.context.repository, &self.attempts, self.options.clone(), &self.named, &host)?;
        find(&drafts, &self.attempts, &host, &mut self.results)?;
        let mut built = drafts.finish(self.results.clone(), &host)?;
        // These notices are added after redaction. They quote no value, and a change's own `redact` patterns must not
        // be able to blank them.
        built.report.notices.splice(0..0, self.context.notices.iter().cloned());
        self.scrub = Box::new(drafts.into_scrubber());
        for output in self.attempts.iter_mut().flat_map(|attempt| attempt.step_output.drain(..)) {
            let scrubbed = (self.scrub)(&output);
            let (heading, printed) = scrubbed.split_once('\n').unwrap_or_default();
            console::warning(&format!("{heading}\n{}", last_lines(printed, MAX_STEP_LINES)));
        }
        Ok(built)
    }

    /// A wave with only some of its roots, and with what holds those.
    pub fn part_of_wave(&self, wave: &Wave, keeps: &dyn Fn(&str) -> bool) -> Wave {
        let mut part = Wave { number: wave.number, sent_past: wave.sent_past.clone(), ..Wave::default() };
        let kept = |roots: &[String]| Vec::from_iter(roots.iter().filter(|root| keeps(root)).cloned());
        [part.roots, part.held_by_steps, part.held_by_history, part.out_of_turn] =
            [&wave.roots, &wave.held_by_steps, &wave.held_by_history, &wave.out_of_turn].map(|roots| kept(roots));
        part.held_by_rules = kept(&wave.held_by_rules);
        part.unshown = wave.unshown.iter().filter(|change| keeps(&change.root)).cloned().collect();
        let cost = self.context.repository.settings.cost.as_ref();
        part.cost = cost.map(|cost| wave_cost(&part.roots, &self.results.estimates, cost));
        part
    }

    /// The report that a job would write which took only these roots of the wave, as the one after their approval will.
    pub fn report_on(&self, roots: &BTreeSet<String>, whole: &Built, wave: &Wave, out: &RunDirectory) -> Report {
        let (keeps, digests) = (|root: &str| roots.contains(root), &self.options.digests);
        let mut report = narrowed(&whole.report, &keeps, digests, Workers::of(&Files::new(&[], out, None)));
        let mut part = self.part_of_wave(wave, &keeps);
        apply_wave(&mut part, &report, digests, &whole.secret_digests);
        report.waves = vec![part];
        report
    }

    /// What `show -json` printed of a root's plan.
    pub fn plan_json(&self, root: &str) -> Option<Vec<u8>> {
        match self.sources.get(self.attempts.iter().find(|attempt| attempt.path == root)?.plan?)? {
            InputSource::File(path) => std::fs::read(path).ok(),
            _ => None,
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        (self.scrub)(text)
    }

    /// Where the state is that a root's saved plan would write.
    pub fn location(&self, root: &str) -> Option<String> {
        self.saved.get(root)?.backend.location()
    }

    pub fn approval_context(&self) -> ApprovalContext {
        let location = |root: &str| self.location(root);
        approval_context(&self.context.repository, &self.attempts, &location, &self.scrub, &self.options.digests)
    }

    pub fn export_trace(&self) {
        if process::stop_if_interrupted().is_ok() {
            self.tracer.export(&self.context.run, &self.attempts, &self.scrub);
        }
    }
}

/// Plans the selected roots for a merge. Returns their results, and how many failed.
pub fn plan_share(context: &RunContext, checkout: &Checkout, reuse: Option<&Reuse>) -> Result<(Handover, usize)> {
    let planned = planning::plan_all(context, checkout, &Tracer::start(&context.repository.settings), reuse, true)?;
    Ok((planned.handover, planned.attempts.iter().filter(|attempt| attempt.has_failed()).count()))
}

/// A root that fails has no plan to mark its secrets, so they are also taken from where a plan would get them.
/// Returns the values that are secret only if their name says so.
fn add_secrets(
    context: &RunContext,
    mut named: Vec<(String, String)>,
    secrets: &mut Vec<String>,
) -> Vec<(String, String)> {
    let repository = &context.repository;
    for (name, _) in named.iter_mut() {
        *name = name.trim_start_matches("TF_VAR_").into();
    }
    for module in repository.modules.values() {
        let texts = module.variable_texts.iter().chain(&named);
        secrets.extend(texts.filter(|(name, _)| module.secret_variables.contains(name)).map(|(_, text)| text.clone()));
    }
    for root in repository.plain.values() {
        let is_marked =
            |name| repository.modules.get(&root.folder).is_some_and(|module| module.secret_variables.contains(name));
        secrets.extend(root.named_texts.iter().filter(|(name, _)| is_marked(name)).map(|(_, text)| text.clone()));
        named.extend(root.named_texts.iter().cloned());
    }
    for (path, unit) in &repository.units {
        let module = repository.modules.get(repository.code_folder(path));
        let inputs = unit.rendered.iter().flat_map(|unit| &unit.input_texts);
        let inputs = inputs.chain(&unit.written_texts);
        let marked =
            inputs.clone().filter(|(name, _)| module.is_some_and(|module| module.secret_variables.contains(name)));
        secrets.extend(marked.map(|(_, text)| text.clone()));
        named.extend(inputs.cloned());
    }
    // Their names look like those of passwords, but these are the shell's working folders.
    named.retain(|(name, _)| name != "PWD" && name != "OLDPWD");
    secrets.extend(child::WITHHELD.iter().map(|(_, value)| value.to_string_lossy().into_owned()));
    secrets.extend(forge::token_variables().filter_map(environment::variable));
    secrets.extend(repository.settings.cost.iter().filter_map(|cost| environment::variable(cost.key_secret.as_ref()?)));
    named
}
