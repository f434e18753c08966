//! Applying the saved plans of a wave that is cleared.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use terragucci_model::schema::{Moment, RecordVersions, StepRun};
use terragucci_pipeline::choudoufu::record_versions;
use terragucci_pipeline::report::{Apply, Attempt, UiStream};
use terragucci_pipeline::telemetry::Span;
use terragucci_pipeline::time::time_text;

use crate::bucket::Cloud;
use crate::stage::planning::{Saved, lock_timeout};
use crate::stage::process::{self, run};
use crate::stage::progress::Progress;
use crate::stage::steps::Steps;
use crate::stage::tools::{Binary, Terragrunt, wrapper};
use crate::stage::{Plans, schedule};
use crate::{child, clock};

/// What one part of an apply adds to a root.
#[derive(Default)]
struct Done {
    steps: Vec<StepRun>,
    apply: Apply,
    spans: Vec<Span>,
}

impl Plans<'_> {
    /// Works on each of the `roots` that has not failed. One's failure does not stop the others.
    fn for_each(
        &mut self,
        verb: &'static str,
        roots: &BTreeSet<String>,
        work: impl Fn(&Self, &str, &Saved, &mut Done) -> Result<(), String> + Sync,
    ) {
        let is_due = |attempt: &Attempt| roots.contains(&attempt.path) && !attempt.has_failed();
        let due: Vec<_> = (0..self.attempts.len()).filter(|at| is_due(&self.attempts[*at])).collect();
        let progress = Progress::new(verb, due.len());
        let results = schedule::each(&due, self.survey.parallelism, |_, at| {
            let (root, mut done, started) = (&self.attempts[*at].path, Done::default(), Instant::now());
            let saved = self.saved.get(root).ok_or_else(|| "its plan was not saved".to_owned());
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
            attempt.error = error.filter(|_| !attempt.has_failed());
        }
    }

    /// All go before the first apply, since one of them may still hold the wave.
    pub fn run_steps_before_apply(&mut self, roots: &BTreeSet<String>) {
        self.for_each("Preparing", roots, |plans, root, saved, done| {
            Steps { survey: plans.survey, place: plans.place, root }.run(
                Moment::BeforeApply,
                Some(&saved.file()),
                &mut done.steps,
            )
        });
    }

    pub fn apply(&mut self, roots: &BTreeSet<String>) {
        self.place.leftovers.keep_working_folders();
        self.for_each("Applying", roots, |plans, root, saved, done| {
            plans.apply_one(root, saved, done)?;
            Steps { survey: plans.survey, place: plans.place, root }.run(Moment::AfterApply, None, &mut done.steps)
        });
    }

    fn apply_one(&self, root: &str, saved: &Saved, done: &mut Done) -> Result<(), String> {
        let (place, binaries, repository) = (self.place, &self.survey.binaries, &self.survey.repository);
        process::stop_if_interrupted().map_err(|_| "the job was interrupted before this root's apply began")?;
        if !saved.is_intact() {
            return Err("its saved plan was changed after it was read, so it was not applied".into());
        }
        let mut command = match repository.units.get(root) {
            Some(unit) => {
                let (terragrunt, _) =
                    Terragrunt::for_unit(place, binaries, &repository.settings, unit, Some(repository))?;
                let mut command = terragrunt.run_command(&place.top, root, saved.orders.clone())?;
                command.arg("--");
                command
            }
            None => Binary::of(root, place, binaries, &repository.settings, Some(repository))?
                .command(root, Path::new(root)),
        };
        command.args(["apply", "-input=false", "-no-color", "-json"]).args(lock_timeout("apply")).arg(saved.file());
        let mut span = self.tracer.root_span(root);
        let (mut ran, spans) =
            span.child(format!("{} apply", binaries.name)).receiving(&mut command, &binaries.name, run);
        let printed = match repository.uses_terragrunt {
            true => std::fs::read(saved.folder.join(wrapper::APPLY_STREAM)).unwrap_or_default(),
            false => std::mem::take(&mut ran.stdout),
        };
        done.apply = Apply {
            stream: UiStream::of(printed).unwrap_or_default(),
            seconds: Some(ran.seconds),
            records: self.record_versions(root),
        };
        (done.spans, span.failed) = (spans, !ran.is_ok());
        ran.or_failure("apply")?;
        let has_applied = done.apply.stream.has_applied();
        if has_applied {
            Ok(())
        } else {
            Err("the command ended well, but the binary did not say that it applied".into())
        }
    }

    /// For a live root, the versions that choudoufu keeps of each record that the plan touched.
    fn record_versions(&self, root: &str) -> Vec<(String, RecordVersions)> {
        let (binaries, repository) = (&self.survey.binaries, &self.survey.repository);
        let estate = repository
            .live_module(root)
            .and_then(|module| module.estate.as_ref())
            .filter(|_| binaries.name == "choudoufu");
        let Some(estate) = estate else { return Vec::new() };
        let history = |address: &String| {
            let mut command = child::command(binaries.find("choudoufu", None)?);
            command.current_dir(self.place.path(root)).args([
                "live-history",
                "-json",
                &format!("-estate={estate}"),
                address,
            ]);
            Ok(run(&mut command).or_failure("live-history")?.text())
        };
        let plans = self.attempts.iter().filter(|attempt| attempt.path == root).flat_map(|attempt| &attempt.facts);
        let read = |address: &String| (address.clone(), record_versions(history(address), &time_text(clock::millis())));
        plans.flat_map(|plan| plan.touched()).map(read).collect()
    }

    /// Where each root's state now is, and which version of it.
    pub fn read_states(&mut self) {
        let states = schedule::each(&self.attempts, self.survey.parallelism, |_, attempt| {
            let has_applied = attempt.apply.as_ref().is_none_or(|apply| apply.stream.has_applied());
            let backend = &self.saved.get(&attempt.path).filter(|_| has_applied)?.backend;
            Some(
                backend
                    .state(|object| Cloud::new(&object.bucket, &|name| backend.setting(name))?.version_id(&object.key)),
            )
        });
        self.attempts.iter_mut().zip(states).for_each(|(attempt, state)| attempt.state = state);
    }
}
