//! The plans of one run, and the report on them.

use std::collections::BTreeMap;

use terragucci_core::{Built, Options};
use terragucci_model::schema::Root;
use terragucci_pipeline::gate::ApprovalContext;
use terragucci_pipeline::report::{Attempt, Drafts, Findings};

use super::planning::{self, Planned, Saved};
use super::telemetry::Tracer;
use super::{Survey, Workplace, checks, process};
use crate::host::{Files, Source};
use crate::run_directory::RunDirectory;
use crate::{Result, child, settings};

pub struct Plans<'a> {
    pub survey: &'a Survey,
    pub place: &'a Workplace,
    pub tracer: Tracer,
    /// Sorted as a report's roots are.
    pub attempts: Vec<Attempt>,
    /// For an apply, by root.
    pub saved: BTreeMap<String, Saved>,
    pub options: Options,
    findings: Findings,
    sources: Vec<Source>,
    named: Vec<(String, String)>,
    /// That of the latest report.
    scrub: Box<dyn Fn(&str) -> String + Sync>,
}

impl<'a> Plans<'a> {
    /// Plans the selected roots.
    pub fn new(survey: &'a Survey, place: &'a Workplace) -> Result<Self> {
        let own = &survey.repository.settings;
        let tracer = Tracer::start(own);
        let mut options = Options::default();
        options.config = own.config.clone();
        options.digests = settings::digests_or_warn();
        options.secrets = settings::secrets(&options.config);
        options.run = survey.run.clone();
        tracer.describe(&mut options.run, own);

        let Planned { attempts, sources, findings, secrets, saved } = planning::plan_all(survey, place, &tracer)?;
        let mut named = add_secrets(survey, &mut options.secrets);
        named.extend(tracer.headers());
        options.secrets.extend(secrets);
        let scrub = Box::new(|_: &str| String::new());
        Ok(Self { survey, place, tracer, attempts, saved, options, findings, sources, named, scrub })
    }

    /// Checks the plans, and stores them in `out`. `amend` sees the roots that were judged, and may add to the verdicts.
    pub fn check(&mut self, out: &RunDirectory, amend: impl FnOnce(&[&Root], &mut Findings)) -> Result<Built> {
        let (survey, place) = (self.survey, self.place);
        self.report(out, |drafts, attempts, host, findings| {
            checks::check_all(survey, place, drafts, attempts, host, out, findings)?;
            amend(&drafts.to_check(), findings);
            Ok(())
        })
    }

    /// After an apply, which may have made secrets that the stored plans and the errors must lose too.
    pub fn report_again(&mut self, out: &RunDirectory) -> Result<Built> {
        out.forget_stored();
        self.report(out, |_, _, _, _| Ok(()))
    }

    fn report(
        &mut self,
        out: &RunDirectory,
        find: impl FnOnce(&Drafts<'_>, &[Attempt], &Files<'_>, &mut Findings) -> Result<()>,
    ) -> Result<Built> {
        let host = Files::new(&self.sources, out, None);
        let mut drafts =
            Drafts::new(&self.survey.repository, &self.attempts, self.options.clone(), &self.named, &host)?;
        find(&drafts, &self.attempts, &host, &mut self.findings)?;
        let mut built = drafts.finish(self.findings.clone(), &host)?;
        // They quote no value, and a change's own patterns must not be able to blank them.
        built.report.notices.splice(0..0, self.survey.notices.iter().cloned());
        self.scrub = Box::new(drafts.into_scrubber());
        Ok(built)
    }

    pub fn scrub(&self, text: &str) -> String {
        (self.scrub)(text)
    }

    /// Where the state is that a root's saved plan would write.
    pub fn location(&self, root: &str) -> Option<String> {
        self.saved.get(root)?.backend.location()
    }

    pub fn circumstances(&self) -> ApprovalContext {
        let location = |root: &str| self.location(root);
        ApprovalContext::new(&self.survey.repository, &self.attempts, &location, &self.scrub, &self.options.digests)
    }

    pub fn export_trace(&self) {
        if process::stop_if_interrupted().is_ok() {
            self.tracer.export(&self.survey.run, &self.attempts, &self.scrub);
        }
    }
}

/// A root that fails has no plan to mark its secrets, so they are also taken from where a plan would get them.
/// Returns the values that are secret only if their name says so.
fn add_secrets(survey: &Survey, secrets: &mut Vec<String>) -> Vec<(String, String)> {
    let repository = &survey.repository;
    let mut named = settings::variables();
    named.iter_mut().for_each(|(name, _)| *name = name.trim_start_matches("TF_VAR_").into());
    for module in repository.modules.values() {
        let texts = module.variable_texts.iter().chain(&named);
        secrets.extend(texts.filter(|(name, _)| module.secret_variables.contains(name)).map(|(_, text)| text.clone()));
    }
    for (path, unit) in &repository.units {
        let (module, inputs) = (
            repository.modules.get(repository.code_folder(path)),
            unit.rendered.iter().flat_map(|unit| &unit.input_texts),
        );
        let inputs = inputs.chain(&unit.written_texts);
        let marked =
            inputs.clone().filter(|(name, _)| module.is_some_and(|module| module.secret_variables.contains(name)));
        secrets.extend(marked.map(|(_, text)| text.clone()));
        named.extend(inputs.cloned());
    }
    // The shell's folders are no passwords.
    named.retain(|(name, _)| name != "PWD" && name != "OLDPWD");
    secrets.extend(child::WITHHELD.iter().map(|(_, value)| value.to_string_lossy().into_owned()));
    secrets.extend(repository.settings.cost.iter().filter_map(|cost| settings::variable(cost.key_secret.as_ref()?)));
    named
}
