//! Applying the saved plans of a wave that is cleared.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use jiff::Timestamp;
use terragucci_core::redact::without_opaque_words;
use terragucci_model::Error;
use terragucci_model::json::Index;
use terragucci_model::schema::{Moment, RecordVersions, StepRun};
use terragucci_pipeline::choudoufu::record_versions;
use terragucci_pipeline::json_in;
use terragucci_pipeline::layout::PlainRoot;
use terragucci_pipeline::report::{Apply, Attempt, UiStream};
use terragucci_pipeline::telemetry::Span;
use walkdir::WalkDir;

use crate::bucket::Cloud;
use crate::stage::planning::{Exported, Saved};
use crate::stage::process::{self, Ran, run};
use crate::stage::progress::Progress;
use crate::stage::state_lock::run_when_free;
use crate::stage::steps::Steps;
use crate::stage::tools::wrapper::{self, Orders};
use crate::stage::tools::{Binary, Terragrunt};
use crate::stage::written::{Turn, Work};
use crate::stage::{Plans, RunContext, schedule};
use crate::{Result, child, console};

const ERRORED_STATE: &str = "errored.tfstate";

/// What one part of an apply adds to a root.
#[derive(Default)]
struct Done {
    steps: Vec<StepRun>,
    step_output: Vec<String>,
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
            attempt.step_output.extend(done.step_output);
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
            let steps = Steps { context: plans.context, checkout: plans.checkout, root };
            if steps.at(Moment::BeforeApply).next().is_none() {
                return Ok(());
            }
            let turn = Turn::take(plans.context, plans.checkout, root, Work::Preparing)?;
            steps.run(Moment::BeforeApply, Some(&saved.file()), &mut done.steps, &mut done.step_output)?;
            turn.end(&[])
        });
    }

    pub fn apply(&mut self, roots: &BTreeSet<String>) {
        self.checkout.leftovers.keep_working_folders();
        self.work_on_roots("Applying", roots, |plans, root, saved, done| {
            let steps = Steps { context: plans.context, checkout: plans.checkout, root };
            let _turn = plans.turn_to_apply(root)?;
            let ended = plans
                .apply_one(root, saved, done)
                .and_then(|()| steps.run(Moment::AfterApply, None, &mut done.steps, &mut done.step_output));
            let has_messages = ended.is_err() || done.apply.stream.has_diagnostics() || !done.step_output.is_empty();
            if !has_messages || done.apply.seconds.is_none() {
                return ended;
            }
            done.apply.new_state = plans.new_state(root).ok();
            if done.apply.new_state.is_some() {
                return ended;
            }
            done.apply.stream.hide_possible_secrets();
            done.step_output = done.step_output.iter().map(|text| without_opaque_words(text)).collect();
            ended.map_err(|error| Error::new(error.kind(), without_opaque_words(error.message())))
        });
    }

    fn turn_to_apply<'a>(&'a self, root: &'a str) -> Result<Turn<'a>> {
        // A data source that depends on something unknown is read during the apply.
        let defers_reads = self
            .attempts
            .iter()
            .filter(|attempt| attempt.path == root)
            .flat_map(|attempt| &attempt.facts)
            .any(|plan| plan.defers_reads);
        Turn::take(self.context, self.checkout, root, Work::Applying { defers_reads })
    }

    fn folder_of(&self, root: &str) -> PathBuf {
        self.checkout.path(self.context.repository.folder(root))
    }

    /// The binary's command for a root, through Terragrunt for a unit.
    fn command_for(&self, root: &str, orders: Orders, verb: &str) -> Result<Command> {
        let RunContext { binaries, repository, .. } = self.context;
        let (checkout, settings) = (self.checkout, &repository.settings);
        let mut plans = self.attempts.iter().filter(|attempt| attempt.path == root).flat_map(|attempt| &attempt.facts);
        let repeats_variables = verb == "apply" && plans.any(|plan| plan.takes_variables);
        let of_unit = |terragrunt: Terragrunt<'_>, top: &Path| {
            let mut command = terragrunt.run_command(top, root, Orders { repeats_variables, ..orders })?;
            command.args(["--", verb]);
            Ok(command)
        };
        let of_plain = |plain: &PlainRoot| {
            let binary = Binary::of(root, checkout, binaries, settings, Some(repository))?;
            Ok(if repeats_variables {
                binary.apply_with_variables(plain)
            } else {
                binary.subcommand(plain, Path::new(&plain.folder), &[verb])
            })
        };
        match (self.saved.get(root).and_then(|saved| saved.exported.as_ref()), repository.units.get(root)) {
            (Some(Exported::Plain(plain)), _) => of_plain(plain),
            (Some(Exported::Unit(top)), _) => of_unit(Terragrunt::for_discovery(checkout, binaries, settings)?, top),
            (None, Some(unit)) => {
                of_unit(Terragrunt::for_unit(checkout, binaries, settings, unit, Some(repository))?.0, &checkout.top)
            }
            (None, None) => of_plain(&repository.plain[root]),
        }
    }

    /// The state after an apply, as JSON. It marks the secrets that the apply made, which its messages may quote.
    fn new_state(&self, root: &str) -> Result<String> {
        let mut command = self.command_for(root, Orders::default(), "show")?;
        // The binary leaves the state in this file when the backend refuses it.
        let unsaved = Some(ERRORED_STATE).filter(|name| self.folder_of(root).join(name).exists());
        let printed = run(command.arg("-json").args(unsaved)).or_failure("show")?.text();
        let state = json_in(&printed);
        Index::new(state).map(|_| state.to_owned()).map_err(|_| Error::input("`show -json` printed no state"))
    }

    fn apply_one(&self, root: &str, saved: &Saved, done: &mut Done) -> Result<()> {
        let binaries = &self.context.binaries;
        process::stop_if_interrupted()
            .map_err(|_| Error::interrupted("the job was interrupted before this root's apply began"))?;
        if !saved.is_intact() {
            return Err(Error::refused("its saved plan was changed after it was read, so it was not applied"));
        }
        let mut command = self.command_for(root, saved.orders.clone(), "apply")?;
        command.args(["-input=false", "-no-color", "-json"]).arg(saved.file());
        let stream = saved.folder.join(wrapper::APPLY_STREAM);
        let attempt = |command: &mut Command| {
            _ = std::fs::remove_file(&stream);
            let ran = run(command);
            // For a unit, the wrapper keeps the stream apart from what Terragrunt prints.
            Ran { stdout: std::fs::read(&stream).unwrap_or(ran.stdout), ..ran }
        };
        let mut span = self.tracer.root_span(root);
        let when_free = |command: &mut Command| run_when_free(root, "apply", command, attempt);
        let (mut ran, spans) =
            span.child(format!("{} apply", binaries.name)).receiving(&mut command, &binaries.name, when_free);
        let printed = std::mem::take(&mut ran.stdout);
        done.apply = Apply {
            stream: UiStream::of(printed).unwrap_or_default(),
            seconds: Some(ran.seconds),
            records: self.record_versions(root),
            new_state: None,
        };
        done.step_output.extend(done.apply.stream.provisioner_output(root));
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
            command.current_dir(self.folder_of(root)).args([
                "live-history",
                "-json",
                &format!("-estate={estate}"),
                address,
            ]);
            Ok(run(&mut command).or_failure("live-history")?.text())
        };
        let plans = self.attempts.iter().filter(|attempt| attempt.path == root).flat_map(|attempt| &attempt.facts);
        let read = |address: &String| (address.clone(), record_versions(history(address), Timestamp::now()));
        plans.flat_map(|plan| &plan.touched).map(read).collect()
    }

    /// The code of an ephemeral environment is deleted at the end of the job. A state that its backend refused is the
    /// only record of what was made, so it goes into the user's own checkout.
    pub fn keep_errored_states(&self) {
        let Some((base, suffix)) = self.context.base.as_ref().zip(self.checkout.ephemeral_suffix.as_ref()) else {
            return;
        };
        for root in self.attempts.iter().filter(|attempt| attempt.has_failed()).map(|attempt| &attempt.path) {
            // Terragrunt runs the binary in a folder below the unit's.
            let depth = if self.context.repository.units.contains_key(root) { usize::MAX } else { 1 };
            let mut files = WalkDir::new(self.folder_of(root)).max_depth(depth).into_iter().flatten();
            let Some(state) = files.find(|file| file.file_name() == ERRORED_STATE) else { continue };
            let folder = base.top().join(self.context.repository.folder(root));
            let kept = folder.join(format!("errored{suffix}.tfstate"));
            console::warning(
                &match std::fs::create_dir_all(&folder).and_then(|()| std::fs::copy(state.path(), &kept)) {
                    Ok(_) => format!("the {ERRORED_STATE} of {root} is kept as {}", kept.display()),
                    Err(error) => format!(
                        "the {ERRORED_STATE} of {root} is lost: {}",
                        console::io_error(kept.display(), &error).message()
                    ),
                },
            );
        }
    }

    /// Where each root's state now is, and which version of it, for all but those that are `left` to apply.
    pub fn read_states(&mut self, left: &BTreeSet<String>) {
        let states = schedule::each(&self.attempts, self.context.parallelism, |_, attempt| {
            let has_applied = attempt
                .apply
                .as_ref()
                .map_or(!left.contains(&attempt.path) && !attempt.has_failed(), |apply| apply.stream.has_applied());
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
