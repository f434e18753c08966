//! Applying the saved plans of a wave that is cleared.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use jiff::Timestamp;
use terragucci_model::Error;
use terragucci_model::schema::{Moment, RecordVersions, StepRun};
use terragucci_pipeline::choudoufu::record_versions;
use terragucci_pipeline::report::{Apply, Attempt, UiStream};
use terragucci_pipeline::telemetry::Span;

use crate::bucket::Cloud;
use crate::stage::planning::{Saved, lock_timeout};
use crate::stage::process::{self, run};
use crate::stage::progress::Progress;
use crate::stage::steps::Steps;
use crate::stage::tools::{Binary, Terragrunt, wrapper};
use crate::stage::{Plans, schedule};
use crate::{Result, child};

/// What one part of an apply adds to a root.
#[derive(Default)]
struct Done {
    steps: Vec<StepRun>,
    apply: Apply,
    spans: Vec<Span>,
}

impl Plans<'_> {
    /// Works on each of the `roots` that has not failed. One's failure does not stop the others.
    fn work_on_roots(
        &mut self,
        verb: &'static str,
        roots: &BTreeSet<String>,
        work: impl Fn(&Self, &str, &Saved, &mut Done) -> Result<()> + Sync,
    ) {
        let is_due = |attempt: &Attempt| roots.contains(&attempt.path) && !attempt.has_failed();
        let due: Vec<_> = (0..self.attempts.len()).filter(|at| is_due(&self.attempts[*at])).collect();
        let progress = Progress::new(verb, due.len());
        let results = schedule::each(&due, self.context.parallelism, |_, at| {
            let root = &self.attempts[*at].path;
            let mut done = Done::default();
            let started = Instant::now();
            let saved = self.saved.get(root).ok_or_else(|| Error::refused("its plan was not saved"));
            let ended = progress.during(root, || work(self, root, saved?, &mut done));
            (done, ended.err(), started.elapsed().as_secs_f64())
        });
        for (at, (done, error, seconds)) in due.into_iter().zip(results) {
            let attempt = &mut self.attempts[at];
            attempt.steps.extend(done.steps);
            attempt.spans.extend(done.spans);
            attempt.seconds += seconds;
            attempt.apply = (done.apply.seconds.is_some() || error.is_some()).then_some(done.apply);
            // The stream's own error says more than that the command failed.
            attempt.error = error.filter(|_| !attempt.has_failed()).map(|error| error.to_string());
        }
    }

    /// Every root's steps run before the first apply, since any of them may still hold the wave.
    pub fn run_steps_before_apply(&mut self, roots: &BTreeSet<String>) {
        self.work_on_roots("Preparing", roots, |plans, root, saved, done| {
            Steps { context: plans.context, checkout: plans.checkout, root }.run(
                Moment::BeforeApply,
                Some(&saved.file()),
                &mut done.steps,
            )
        });
    }

    pub fn apply(&mut self, roots: &BTreeSet<String>) {
        self.checkout.leftovers.keep_working_folders();
        self.work_on_roots("Applying", roots, |plans, root, saved, done| {
            plans.apply_one(root, saved, done)?;
            Steps { context: plans.context, checkout: plans.checkout, root }.run(
                Moment::AfterApply,
                None,
                &mut done.steps,
            )
        });
    }

    fn apply_one(&self, root: &str, saved: &Saved, done: &mut Done) -> Result<()> {
        let checkout = self.checkout;
        let binaries = &self.context.binaries;
        let repository = &self.context.repository;
        process::stop_if_interrupted()
            .map_err(|_| Error::interrupted("the job was interrupted before this root's apply began"))?;
        if !saved.is_intact() {
            return Err(Error::refused("its saved plan was changed after it was read, so it was not applied"));
        }
        let mut command = match repository.units.get(root) {
            Some(unit) => {
                let (terragrunt, _) =
                    Terragrunt::for_unit(checkout, binaries, &repository.settings, unit, Some(repository))?;
                let mut command = terragrunt.run_command(&checkout.top, root, saved.orders.clone())?;
                command.arg("--");
                command
            }
            None => Binary::of(root, checkout, binaries, &repository.settings, Some(repository))?
                .command(root, Path::new(root)),
        };
        command.args(["apply", "-input=false", "-no-color", "-json"]).args(lock_timeout("apply")).arg(saved.file());
        let mut span = self.tracer.root_span(root);
        let (mut ran, spans) =
            span.child(format!("{} apply", binaries.name)).receiving(&mut command, &binaries.name, run);
        let printed = if repository.uses_terragrunt {
            std::fs::read(saved.folder.join(wrapper::APPLY_STREAM)).unwrap_or_default()
        } else {
            std::mem::take(&mut ran.stdout)
        };
        done.apply = Apply {
            stream: UiStream::of(printed).unwrap_or_default(),
            seconds: Some(ran.seconds),
            records: self.record_versions(root),
        };
        done.spans = spans;
        span.failed = !ran.is_ok();
        ran.or_failure("apply")?;
        let has_applied = done.apply.stream.has_applied();
        if has_applied {
            Ok(())
        } else {
            Err(Error::io("the command ended well, but the binary did not say that it applied"))
        }
    }

    /// For a live root, the versions that choudoufu keeps of each record that the plan touched.
    fn record_versions(&self, root: &str) -> Vec<(String, RecordVersions)> {
        let binaries = &self.context.binaries;
        let repository = &self.context.repository;
        let estate = repository
            .live_module(root)
            .and_then(|module| module.estate.as_ref())
            .filter(|_| binaries.name == "choudoufu");
        let Some(estate) = estate else { return Vec::new() };
        let history = |address: &String| {
            let mut command = child::command(binaries.find("choudoufu", None)?);
            command.current_dir(self.checkout.path(root)).args([
                "live-history",
                "-json",
                &format!("-estate={estate}"),
                address,
            ]);
            Ok(run(&mut command).or_failure("live-history")?.text())
        };
        let plans = self.attempts.iter().filter(|attempt| attempt.path == root).flat_map(|attempt| &attempt.facts);
        let read = |address: &String| (address.clone(), record_versions(history(address), Timestamp::now()));
        plans.flat_map(|plan| plan.touched()).map(read).collect()
    }

    /// Where each root's state now is, and which version of it.
    pub fn read_states(&mut self) {
        let states = schedule::each(&self.attempts, self.context.parallelism, |_, attempt| {
            let has_applied = attempt.apply.as_ref().is_none_or(|apply| apply.stream.has_applied());
            let backend = &self.saved.get(&attempt.path).filter(|_| has_applied)?.backend;
            Some(
                backend
                    .state(|object| Cloud::new(&object.bucket, &|name| backend.setting(name))?.version_id(&object.key)),
            )
        });
        for (attempt, state) in self.attempts.iter_mut().zip(states) {
            attempt.state = state;
        }
    }
}
