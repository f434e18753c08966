//! Planning one Terragrunt unit.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use terragucci_model::schema::{MockRead, Moment, ReadOutputs};
use terragucci_model::text::listed;
use terragucci_pipeline::StateFacts;
use terragucci_pipeline::graph::Link;
use terragucci_pipeline::linking::{Outputs, read_of};
use terragucci_pipeline::terragrunt::{Rendered, Unit, logged_mock_reads, mock_read, run_result, unit_facts};

use super::{Done, Earlier, Job, deferred};
use crate::stage::process::locked;
use crate::stage::tools::Terragrunt;
use crate::stage::tools::wrapper::{Answer, Orders, WORKING_FOLDER};
use crate::stage::workplace::write;

/// Why a unit has no plan.
enum Stop {
    Failed(String),
    /// It can plan once these units have applied.
    Waits(Vec<String>, String),
    Mocked(Vec<MockRead>),
}

impl From<String> for Stop {
    fn from(error: String) -> Self {
        Self::Failed(error)
    }
}

pub(super) fn plan(mut job: Job<'_>, unit: &Unit, earlier: Earlier<'_>) -> Done {
    let (survey, root) = (job.planner.survey, job.root);
    let selected = &survey.selection.roots[root];
    let is_preview = !selected.after.is_empty();
    let mut done = Done::default();
    if is_preview {
        let why =
            format!("it depends on {}, and plans for real once that has applied", listed(selected.after.iter(), 5));
        done.deferred = Some(deferred(root, &selected.after, why));
        if survey.repository.settings.terragrunt.follow {
            return done;
        }
    }
    job.runs_steps = !is_preview;
    job.attempt.terragrunt = Some(unit_facts(root, selected.reasons.join("; "), is_preview, "not run"));
    let (after, why) = match run_commands(&mut job, unit, earlier) {
        Ok(()) => {
            done.deferred.iter_mut().for_each(|entry| entry.previewed = true);
            return Done { attempt: Some(job.finish(Ok(()))), ..done };
        }
        Err(Stop::Failed(error)) if is_preview => {
            (Vec::new(), format!("its preview failed: {}", error.lines().next().unwrap_or_default()))
        }
        Err(Stop::Failed(error)) => return Done { attempt: Some(job.finish(Err(error))), ..done },
        Err(Stop::Waits(after, why)) => (after, why),
        Err(Stop::Mocked(reads)) => {
            let after: Vec<_> = reads.iter().map(|read| read.upstream.clone()).collect();
            let why = format!("its plan would rest on mock or missing outputs of {}", listed(after.iter(), 5));
            done.mock_reads = reads;
            (after, why)
        }
    };
    if job.is_drift() || job.is_apply() {
        let verb = if job.is_drift() { "be checked" } else { "apply" };
        return Done { attempt: Some(job.finish(Err(format!("it cannot {verb}: {why}")))), ..done };
    }
    done.deferred = Some(deferred(root, after.iter().chain(&selected.after), why));
    done
}

fn run_commands(job: &mut Job<'_>, unit: &Unit, earlier: Earlier<'_>) -> Result<(), Stop> {
    let (planner, root) = (job.planner, job.root);
    let (repository, top) = (&planner.survey.repository, &planner.place.top);
    let (terragrunt, binary) =
        Terragrunt::for_unit(planner.place, &planner.survey.binaries, &repository.settings, unit, Some(repository))?;
    job.attempt.binary = Some(binary);
    let upstreams = Upstreams::gather(job, &terragrunt, unit, earlier)?;
    let links = unit.links(&upstreams.rendered);
    upstreams.check(job, &links, earlier)?;

    job.run_steps(Moment::BeforeInit)?;
    if job.has_steps(Moment::AfterInit) {
        terragrunt.run(top, root, upstreams.orders.clone(), &["init", "-input=false"])?;
        job.run_steps(Moment::AfterInit)?;
    }
    job.run_steps(Moment::BeforePlan)?;
    upstreams.orders.answers.iter().for_each(|answer| _ = fs::remove_file(&answer.receipt));
    let (report, orders) =
        (job.folder.join("run.json"), Orders { plan_folder: Some(job.folder.clone()), ..upstreams.orders.clone() });
    let mut command = terragrunt.run_command(top, root, orders.clone())?;
    command
        .arg("--report-format=json")
        .arg(format!("--report-file={}", report.display()))
        .arg("--")
        .args(job.plan_arguments());
    let ran = job.run_plan(&mut command);
    let failed = || (if ran.is_ok() { "succeeded" } else { "failed" }.into(), None, None);
    let (result, cause, seconds) = fs::read(report).ok().and_then(|report| run_result(&report)).unwrap_or_else(failed);
    job.attempt.terragrunt.iter_mut().for_each(|facts| facts.run_result.clone_from(&result));
    job.attempt.plan_seconds = seconds.or(job.attempt.plan_seconds);

    let mocked = logged_mock_reads(&ran.stderr, root, &upstreams.rendered, &top.to_string_lossy());
    if !mocked.is_empty() {
        return Err(Stop::Mocked(mocked));
    }
    let taken = job.take_plan();
    if !ran.is_ok() {
        let cause = cause.filter(|cause| !cause.is_empty()).map(|cause| cause.trim_start_matches("Error: ").into());
        return Err(cause.unwrap_or_else(|| ran.failure("terragrunt", 40)).into());
    }
    taken?;
    let was_answered = |upstream: &str| {
        upstreams
            .orders
            .answers
            .iter()
            .any(|answer| answer.unit == planner.place.path(upstream) && answer.receipt.exists())
    };
    if let Some(read) =
        job.attempt.reads.iter().find(|read| read.outputs == ReadOutputs::Planned && !was_answered(&read.upstream))
    {
        return Err(Stop::Waits(
            vec![read.upstream.clone()],
            format!("Terragrunt did not take the planned outputs of {}", read.upstream),
        ));
    }
    let folder = PathBuf::from(fs::read_to_string(job.folder.join(WORKING_FOLDER)).unwrap_or_default());
    job.save(&folder, &folder.join(".terraform"), orders)?;
    Ok(job.run_steps(Moment::AfterPlan)?)
}

/// The outputs that a unit is to see.
struct Upstreams {
    rendered: Rendered,
    orders: Orders,
    /// Planned where this run has a plan, else applied. One that could not be read is missing.
    outputs: BTreeMap<String, Outputs>,
}

impl Upstreams {
    fn gather(job: &Job<'_>, terragrunt: &Terragrunt<'_>, unit: &Unit, earlier: Earlier<'_>) -> Result<Self, String> {
        let (planner, place) = (job.planner, job.planner.place);
        let (mut orders, mut outputs, mut applied) = (Orders::default(), BTreeMap::new(), Vec::new());
        let node = &planner.survey.repository.graph.roots[job.root];
        // Without the rendered config, any of its dependencies may be one whose outputs it takes.
        let is_read = |path: &&str| unit.rendered.is_none() || node.reads.iter().any(|link| link.upstream == *path);
        for path in node.upstreams().into_iter().filter(is_read) {
            let upstream = &planner.upstreams[path];
            let mut file = place.folder("outputs").join(format!("{}.json", upstream.number));
            match earlier.plan_of(path).ok().filter(|_| !job.is_drift()) {
                Some(plan) => {
                    file = job.folder.join(format!("planned-{}.json", upstream.number));
                    write(&file, plan.outputs.as_output_json())?;
                    outputs.insert(path.to_owned(), plan.outputs.clone());
                }
                None => applied.push((path, upstream, file.clone())),
            }
            orders.answers.push(Answer {
                unit: place.path(path),
                file,
                receipt: job.folder.join(format!("read-{}", upstream.number)),
            });
        }
        // Rendering makes Terragrunt fetch the outputs, which the wrapper keeps. Every unit locks in the same order.
        let turns: Vec<_> =
            applied.iter().filter(|(.., file)| !file.exists()).map(|(_, upstream, _)| locked(&upstream.turn)).collect();
        let rendered = match &unit.rendered {
            Some(rendered) if applied.iter().all(|(.., file)| file.exists()) => rendered.clone(),
            known => {
                terragrunt.render(&place.top, job.root, orders.clone()).or_else(|error| known.clone().ok_or(error))?
            }
        };
        drop(turns);
        for (path, _, file) in applied {
            let state = fs::read(file).ok().and_then(|bytes| StateFacts::of_outputs(bytes).ok());
            locked(&planner.secrets).extend(state.iter().flat_map(|state| state.outputs.secrets()));
            outputs.extend(state.map(|state| (path.to_owned(), state.outputs)));
        }
        Ok(Self { rendered, orders, outputs })
    }

    /// Records the unit's reads, and stops it if a plan on them would not be a real one.
    fn check(&self, job: &mut Job<'_>, links: &[Link], earlier: Earlier<'_>) -> Result<(), Stop> {
        let blocks = self.rendered.dependencies.iter();
        let mocked: Vec<_> =
            blocks.filter_map(|block| mock_read(job.root, block, self.outputs.get(&block.upstream))).collect();
        if !mocked.is_empty() {
            return Err(Stop::Mocked(mocked));
        }
        for link in links.iter().filter(|_| !job.planner.survey.repository.is_drift) {
            let (upstream, plan) = (&link.upstream, earlier.plan_of(&link.upstream));
            let read = read_of(link, plan.map(|plan| &plan.outputs));
            if plan.is_err() && earlier.is_selected(upstream) {
                return Err(Stop::Waits(
                    vec![upstream.clone()],
                    format!("it reads {upstream}, which has no plan in this run"),
                ));
            }
            if !read.unknown.is_empty() {
                let why = format!(
                    "it reads {} of {upstream}, known only once that has applied",
                    listed(read.unknown.iter(), 5)
                );
                return Err(Stop::Waits(vec![upstream.clone()], why));
            }
            job.attempt.reads.push(read);
        }
        Ok(())
    }
}
