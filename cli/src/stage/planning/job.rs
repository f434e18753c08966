//! What planning a plain root and a Terragrunt unit have in common: steps, spans, and taking in the plan.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use terragucci_model::schema::Moment;
use terragucci_pipeline::choudoufu::with_drift_from_changes;
use terragucci_pipeline::report::Attempt;
use terragucci_pipeline::{Backend, PlanFacts};

use super::Planner;
use super::saved::{Saved, backend_in, lock_timeout};
use crate::host;
use crate::stage::Workplace;
use crate::stage::process::{Ran, locked, run};
use crate::stage::steps::Steps;
use crate::stage::telemetry::OpenSpan;
use crate::stage::tools::wrapper::Orders;
use crate::stage::workplace::write;

/// Its errors are the root's.
pub struct Job<'a> {
    pub(super) planner: &'a Planner<'a>,
    pub root: &'a str,
    /// Its part of the scratch folder.
    pub folder: PathBuf,
    pub attempt: Attempt,
    pub span: OpenSpan<'a>,
    /// A preview runs none.
    pub runs_steps: bool,
    task: usize,
    started: Instant,
}

fn folder(place: &Workplace, task: usize) -> PathBuf {
    place.folder(format!("roots/{task}"))
}

/// A task's plan as JSON and as text, which are the inputs `2 * task` and the next.
pub fn files(place: &Workplace, task: usize) -> [PathBuf; 2] {
    ["plan.json", "plan.txt"].map(|name| folder(place, task).join(name))
}

impl<'a> Job<'a> {
    pub(super) fn new(planner: &'a Planner<'a>, root: &'a str, task: usize) -> Self {
        let attempt = Attempt { path: root.into(), ..Attempt::default() };
        let (folder, span) = (folder(planner.place, task), planner.tracer.root_span(root));
        Self { planner, root, folder, attempt, span, runs_steps: true, task, started: Instant::now() }
    }

    pub fn is_drift(&self) -> bool {
        self.planner.survey.repository.is_drift
    }

    pub fn is_apply(&self) -> bool {
        self.planner.survey.repository.is_apply
    }

    fn is_live(&self) -> bool {
        self.planner.survey.repository.live_module(self.root).is_some()
    }

    /// The arguments that save a plan in [`Self::folder`].
    pub fn plan_arguments(&self) -> Vec<String> {
        let mut arguments = Vec::from(["plan", "-input=false", "-no-color"].map(String::from));
        arguments.extend(if self.is_apply() { lock_timeout("plan") } else { Some("-lock=false") }.map(String::from));
        let repository = &self.planner.survey.repository;
        arguments.extend((self.is_drift() && !self.is_live()).then(|| "-refresh-only".into()));
        arguments.extend(repository.copy.iter().filter(|copy| copy.destroys).map(|_| "-destroy".into()));
        arguments.push(format!("-out={}", self.folder.join("tfplan").display()));
        arguments
    }

    /// Runs a plan, and keeps its time and its spans.
    pub fn run_plan(&mut self, command: &mut Command) -> Ran {
        let span = self.span.child(format!("{} plan", self.planner.survey.binaries.name));
        let (ran, spans) = span.receiving(command, &self.planner.survey.binaries.name, run);
        (self.attempt.plan_seconds, self.attempt.spans) = (Some(ran.seconds), spans);
        ran
    }

    /// Takes in the `plan.json` and `plan.txt` of [`Self::folder`].
    pub fn take_plan(&mut self) -> Result<(), String> {
        let [json, text] = files(self.planner.place, self.task);
        if self.is_drift() && self.is_live() {
            let reversed =
                host::read_file(&json).and_then(with_drift_from_changes).map_err(|error| error.message().to_owned())?;
            write(&json, reversed)?;
        }
        let facts = host::read_file(&json)
            .and_then(PlanFacts::of)
            .map_err(|error| format!("`show -json` gave no plan: {}", error.message()))?;
        self.attempt.facts = Some(facts);
        (self.attempt.plan, self.attempt.text) = (Some(2 * self.task), text.exists().then_some(2 * self.task + 1));
        Ok(())
    }

    fn steps(&self) -> Option<Steps<'a>> {
        self.runs_steps.then_some(Steps { survey: self.planner.survey, place: self.planner.place, root: self.root })
    }

    pub fn has_steps(&self, moment: Moment) -> bool {
        self.steps().is_some_and(|steps| steps.at(moment).next().is_some())
    }

    pub fn run_steps(&mut self, moment: Moment) -> Result<(), String> {
        let plan_file = self.attempt.plan.map(|_| self.folder.join("tfplan"));
        self.steps().map_or(Ok(()), |steps| steps.run(moment, plan_file.as_deref(), &mut self.attempt.steps))
    }

    /// For an apply, keeps the plan that was just taken in. The binary ran in `folder`, with its data in `data`.
    pub fn save(&self, folder: &Path, data: &Path, orders: Orders) -> Result<(), String> {
        if self.is_apply() {
            let repository = &self.planner.survey.repository;
            let estate = repository.live_module(self.root).and_then(|module| module.estate.as_deref());
            let backend = estate.map_or_else(|| backend_in(self.planner.place, folder, data), Backend::of_estate);
            if let Some(copy) = &repository.copy {
                copy.check(self.root, &backend)?;
                let location = backend.location().unwrap_or_default();
                let is_missing = location.starts_with('/') && !Path::new(&location).exists();
                let is_empty = self.attempt.facts.as_ref().is_none_or(|facts| !facts.had_state);
                copy.check_state(self.root, &location, is_empty, is_missing)?;
            }
            let mut saved = Saved::new(&self.folder, backend)?;
            saved.orders = orders;
            locked(&self.planner.saved).insert(self.root.into(), saved);
        }
        Ok(())
    }

    /// An empty error means that the plan's stream has the cause.
    pub fn finish(mut self, ended: Result<(), String>) -> Attempt {
        self.attempt.error = ended.err().filter(|error| !error.is_empty());
        self.attempt.seconds = self.started.elapsed().as_secs_f64();
        self.span.failed = self.attempt.has_failed();
        if self.is_apply() {
            self.attempt.reads.iter_mut().for_each(|read| read.why = None);
        } else {
            // Nothing needs the saved plan any more, and it is large and holds secrets.
            _ = std::fs::remove_file(self.folder.join("tfplan"));
        }
        self.attempt
    }
}
