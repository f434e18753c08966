//! What planning a plain root and a Terragrunt unit have in common: steps, spans, and taking in the plan.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use terragucci_model::Error;
use terragucci_model::schema::Moment;
use terragucci_pipeline::choudoufu::with_drift_from_changes;
use terragucci_pipeline::report::Attempt;
use terragucci_pipeline::{Backend, PlanFacts, RunMode};

use super::Planner;
use super::saved::{Exported, Saved, backend_in};
use crate::stage::Checkout;
use crate::stage::checkout::write;
use crate::stage::failure::{RootFailure, without_hint};
use crate::stage::process::{Ran, locked, run};
use crate::stage::state_lock::run_when_free;
use crate::stage::steps::Steps;
use crate::stage::telemetry::OpenSpan;
use crate::stage::tools::wrapper::Orders;
use crate::{Result, host};

/// The planning of one root. An error fails that root, and not the run.
pub struct RootRun<'a> {
    pub(super) planner: &'a Planner<'a>,
    pub root: &'a str,
    /// Its part of the scratch folder.
    pub folder: PathBuf,
    pub attempt: Attempt,
    pub span: OpenSpan<'a>,
    /// False for the preview of a Terragrunt unit, which runs no steps.
    pub runs_steps: bool,
    task: usize,
    started: Instant,
}

pub(super) const PLAN_JSON: &str = "plan.json";
pub(super) const PLAN_TEXT: &str = "plan.txt";
pub(super) const PLAN_STREAM: &str = "plan.jsonl";

pub(super) fn folder(checkout: &Checkout, task: usize) -> PathBuf {
    checkout.folder(format!("roots/{task}"))
}

/// The files of a task's plan as JSON and as text. The report knows them as the inputs `2 * task` and `2 * task + 1`.
pub fn files(checkout: &Checkout, task: usize) -> [PathBuf; 2] {
    [PLAN_JSON, PLAN_TEXT].map(|name| folder(checkout, task).join(name))
}

impl<'a> RootRun<'a> {
    pub(super) fn new(planner: &'a Planner<'a>, root: &'a str, task: usize) -> Self {
        let attempt = Attempt { path: root.into(), ..Attempt::default() };
        let folder = folder(planner.checkout, task);
        let span = planner.tracer.root_span(root);
        Self { planner, root, folder, attempt, span, runs_steps: true, task, started: Instant::now() }
    }

    pub fn mode(&self) -> &'a RunMode {
        &self.planner.context.repository.mode
    }

    fn is_live(&self) -> bool {
        self.planner.context.repository.live_module(self.root).is_some()
    }

    /// The arguments that save a plan in [`Self::folder`].
    pub fn plan_arguments(&self) -> Vec<String> {
        let mut arguments = Vec::from(["plan", "-input=false", "-no-color"].map(String::from));
        let flag = match self.mode() {
            RunMode::Drift if !self.is_live() => Some("-refresh-only"),
            RunMode::Ephemeral(environment) if environment.destroys => Some("-destroy"),
            _ => self.planner.context.deleted.contains_key(self.root).then_some("-destroy"),
        };
        let locking = (!self.mode().applies()).then_some("-lock=false");
        arguments.extend(locking.into_iter().chain(flag).map(String::from));
        arguments.push(format!("-out={}", self.folder.join("tfplan").display()));
        arguments
    }

    /// Runs a plan, and keeps its time and its spans.
    pub fn run_plan(&mut self, command: &mut Command) -> Ran {
        let span = self.span.child(format!("{} plan", self.planner.context.binaries.name));
        let run = |command: &mut Command| {
            if self.mode().applies() { run_when_free(self.root, "plan", command, run) } else { run(command) }
        };
        let (ran, spans) = span.receiving(command, &self.planner.context.binaries.name, run);
        self.attempt.plan_seconds = Some(ran.seconds);
        self.attempt.spans = spans;
        ran
    }

    /// Takes in the `plan.json` and `plan.txt` of [`Self::folder`].
    pub fn take_plan(&mut self) -> Result<()> {
        let [json, text] = files(self.planner.checkout, self.task);
        if self.mode().checks_drift() && self.is_live() {
            let reversed = host::read_file(&json).and_then(with_drift_from_changes).map_err(without_hint)?;
            write(&json, reversed)?;
        }
        let facts = host::read_file(&json)
            .and_then(PlanFacts::of)
            .map_err(|error| Error::input(format!("`show -json` gave no plan: {}", error.message())))?;
        self.attempt.facts = Some(facts);
        self.attempt.plan = Some(2 * self.task);
        self.attempt.text = text.exists().then_some(2 * self.task + 1);
        Ok(())
    }

    pub fn forget_plan(&mut self) {
        self.attempt.plan = None;
        self.attempt.text = None;
        self.attempt.facts = None;
    }

    fn steps(&self) -> Option<Steps<'a>> {
        self.runs_steps.then_some(Steps {
            context: self.planner.context,
            checkout: self.planner.checkout,
            root: self.root,
        })
    }

    pub fn has_steps(&self, moment: Moment) -> bool {
        self.steps().is_some_and(|steps| steps.at(moment).next().is_some())
    }

    pub fn run_steps(&mut self, moment: Moment) -> Result<()> {
        let plan_file = self.attempt.plan.map(|_| self.folder.join("tfplan"));
        self.steps().map_or(Ok(()), |steps| {
            steps.run(moment, plan_file.as_deref(), &mut self.attempt.steps, &mut self.attempt.step_output)
        })
    }

    /// For an apply, keeps the plan that was just taken in. The binary ran in `folder`, with its data in `data`.
    pub fn save(&self, folder: &Path, data: &Path, orders: Orders) -> Result<()> {
        if self.mode().applies() {
            let repository = &self.planner.context.repository;
            let estate = repository.live_module(self.root).and_then(|module| module.estate.as_deref());
            let backend = estate.map_or_else(
                || backend_in(self.planner.checkout, repository.plain.get(self.root), folder, data),
                Backend::of_estate,
            );
            if let Some(environment) = self.mode().ephemeral() {
                environment.check_backend(self.root, &backend)?;
                let location = backend.location().unwrap_or_default();
                let is_missing = location.starts_with('/') && !Path::new(&location).exists();
                let is_empty = self.attempt.facts.as_ref().is_none_or(|facts| !facts.had_state);
                environment.check_state(self.root, &location, is_empty, is_missing)?;
            }
            let mut saved = Saved::new(&self.folder, backend)?;
            saved.orders = orders;
            locked(&self.planner.saved).insert(self.root.into(), saved);
        }
        Ok(())
    }

    /// As [`Self::save`], for the destroy of a deleted root.
    pub fn save_exported(&self, backend: Backend, orders: Orders, exported: Exported) -> Result<()> {
        if self.mode().applies() {
            let mut saved = Saved::new(&self.folder, backend)?;
            (saved.orders, saved.exported) = (orders, Some(exported));
            locked(&self.planner.saved).insert(self.root.into(), saved);
        }
        Ok(())
    }

    /// Ends the run, and gives what the report needs of it.
    pub fn finish(mut self, failure: Option<RootFailure>) -> Attempt {
        self.attempt.error = failure.and_then(|failure| failure.text());
        self.attempt.seconds = self.started.elapsed().as_secs_f64();
        self.span.failed = self.attempt.has_failed();
        if self.mode().applies() {
            for read in &mut self.attempt.reads {
                read.why = None;
            }
        } else {
            // Nothing needs the saved plan any more, and it is large and holds secrets.
            _ = std::fs::remove_file(self.folder.join("tfplan"));
        }
        self.attempt
    }
}
