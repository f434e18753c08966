//! Planning one Terragrunt unit.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use terragucci_model::Error;
use terragucci_model::schema::{MockRead, Moment, ReadOutputs};
use terragucci_model::text::listed;
use terragucci_pipeline::graph::Link;
use terragucci_pipeline::linking::{Outputs, read_of};
use terragucci_pipeline::terragrunt::{Rendered, Unit, logged_mock_reads, mock_read, run_result, unit_facts};
use terragucci_pipeline::{RunMode, StateFacts};

use super::{Done, Earlier, RootRun, deferred};
use crate::stage::checkout::write;
use crate::stage::process::locked;
use crate::stage::tools::Terragrunt;
use crate::stage::tools::wrapper::{Answer, Orders, WORKING_FOLDER};

/// Why a unit has no plan.
#[derive(derive_more::From)]
enum Stop {
    #[from]
    Failed(Error),
    /// It can plan once these units have applied.
    Waits(Vec<String>, String),
    Mocked(Vec<MockRead>),
}

pub(super) fn plan(mut root_run: RootRun<'_>, unit: &Unit, earlier: Earlier<'_>) -> Done {
    let context = root_run.planner.context;
    let root = root_run.root;
    let selected = &context.selection.roots[root];
    let is_preview = !selected.after.is_empty();
    let mut done = Done::default();
    if is_preview {
        let why =
            format!("it depends on {}, and plans for real once that has applied", listed(selected.after.iter(), 5));
        done.deferred = Some(deferred(root, &selected.after, why));
        if context.repository.settings.terragrunt.follow {
            return done;
        }
    }
    root_run.runs_steps = !is_preview;
    root_run.attempt.terragrunt = Some(unit_facts(root, selected.reasons.join("; "), is_preview, "not run"));
    let (after, why) = match run_commands(&mut root_run, unit, earlier) {
        Ok(()) => {
            if let Some(entry) = &mut done.deferred {
                entry.previewed = true;
            }
            return Done { attempt: Some(root_run.finish(None)), ..done };
        }
        Err(Stop::Failed(error)) if is_preview => {
            (Vec::new(), format!("its preview failed: {}", error.message().lines().next().unwrap_or_default()))
        }
        Err(Stop::Failed(error)) => return Done { attempt: Some(root_run.finish(Some(error.into()))), ..done },
        Err(Stop::Waits(after, why)) => (after, why),
        Err(Stop::Mocked(reads)) => {
            let after: Vec<_> = reads.iter().map(|read| read.upstream.clone()).collect();
            let why = format!("its plan would rest on mock or missing outputs of {}", listed(after.iter(), 5));
            done.mock_reads = reads;
            (after, why)
        }
    };
    let verb = match root_run.mode() {
        RunMode::Plan => {
            done.deferred = Some(deferred(root, after.iter().chain(&selected.after), why));
            return done;
        }
        RunMode::Drift => "be checked",
        RunMode::Apply | RunMode::Ephemeral(_) => "apply",
    };
    let error = Error::refused(format!("it cannot {verb}: {why}"));
    Done { attempt: Some(root_run.finish(Some(error.into()))), ..done }
}

fn run_commands(root_run: &mut RootRun<'_>, unit: &Unit, earlier: Earlier<'_>) -> Result<(), Stop> {
    let planner = root_run.planner;
    let root = root_run.root;
    let repository = &planner.context.repository;
    let top = &planner.checkout.top;
    let (terragrunt, binary) = Terragrunt::for_unit(
        planner.checkout,
        &planner.context.binaries,
        &repository.settings,
        unit,
        Some(repository),
    )?;
    root_run.attempt.binary = Some(binary);
    let upstreams = Upstreams::gather(root_run, &terragrunt, unit, earlier)?;
    let links = unit.links(&upstreams.rendered);
    upstreams.check(root_run, &links, earlier)?;

    root_run.run_steps(Moment::BeforeInit)?;
    if root_run.has_steps(Moment::AfterInit) {
        terragrunt.run(top, root, upstreams.orders.clone(), &["init", "-input=false"])?;
        root_run.run_steps(Moment::AfterInit)?;
    }
    root_run.run_steps(Moment::BeforePlan)?;
    for answer in &upstreams.orders.answers {
        _ = fs::remove_file(&answer.receipt);
    }
    let report = root_run.folder.join("run.json");
    let running_providers = planner.schema_servers.start(&planner.checkout.path(root), None);
    let orders = Orders { plan_folder: Some(root_run.folder.clone()), running_providers, ..upstreams.orders.clone() };
    let mut command = terragrunt.run_command(top, root, orders.clone())?;
    command
        .arg("--report-format=json")
        .arg(format!("--report-file={}", report.display()))
        .arg("--")
        .args(root_run.plan_arguments());
    let ran = root_run.run_plan(&mut command);
    let failed = || (if ran.is_ok() { "succeeded" } else { "failed" }.into(), None, None);
    let (result, cause, seconds) = fs::read(report).ok().and_then(|report| run_result(&report)).unwrap_or_else(failed);
    if let Some(facts) = &mut root_run.attempt.terragrunt {
        facts.run_result.clone_from(&result);
    }
    root_run.attempt.plan_seconds = seconds.or(root_run.attempt.plan_seconds);

    let mocked = logged_mock_reads(&ran.stderr, root, &upstreams.rendered, &top.to_string_lossy());
    if !mocked.is_empty() {
        return Err(Stop::Mocked(mocked));
    }
    let taken = root_run.take_plan();
    if !ran.is_ok() {
        let cause = cause.filter(|cause| !cause.is_empty()).map(|cause| cause.trim_start_matches("Error: ").into());
        return Err(Error::io(cause.unwrap_or_else(|| ran.failure("terragrunt", 40))).into());
    }
    taken?;
    let was_answered = |upstream: &str| {
        upstreams
            .orders
            .answers
            .iter()
            .any(|answer| answer.unit == planner.checkout.path(upstream) && answer.receipt.exists())
    };
    if let Some(read) =
        root_run.attempt.reads.iter().find(|read| read.outputs == ReadOutputs::Planned && !was_answered(&read.upstream))
    {
        return Err(Stop::Waits(
            vec![read.upstream.clone()],
            format!("Terragrunt did not take the planned outputs of {}", read.upstream),
        ));
    }
    let folder = PathBuf::from(fs::read_to_string(root_run.folder.join(WORKING_FOLDER)).unwrap_or_default());
    root_run.save(&folder, &folder.join(".terraform"), orders)?;
    Ok(root_run.run_steps(Moment::AfterPlan)?)
}

/// The outputs that a unit is to see.
struct Upstreams {
    rendered: Rendered,
    orders: Orders,
    /// By upstream: its planned outputs if this run has its plan, and otherwise its applied ones. An upstream whose
    /// outputs could not be read is missing.
    outputs: BTreeMap<String, Outputs>,
}

impl Upstreams {
    fn gather(
        root_run: &RootRun<'_>,
        terragrunt: &Terragrunt<'_>,
        unit: &Unit,
        earlier: Earlier<'_>,
    ) -> crate::Result<Self> {
        let planner = root_run.planner;
        let checkout = root_run.planner.checkout;
        let mut orders = Orders::default();
        let mut outputs = BTreeMap::new();
        let mut applied = Vec::new();
        let node = &planner.context.repository.graph.roots[root_run.root];
        // Without the rendered config, any of its dependencies may be one whose outputs it takes.
        let is_read = |path: &&str| unit.rendered.is_none() || node.reads.iter().any(|link| link.upstream == *path);
        for path in node.upstreams().into_iter().filter(is_read) {
            let upstream = &planner.upstreams[path];
            let mut file = checkout.folder("outputs").join(format!("{}.json", upstream.number));
            match earlier.plan_of(path).ok().filter(|_| !root_run.mode().checks_drift()) {
                Some(plan) => {
                    file = root_run.folder.join(format!("planned-{}.json", upstream.number));
                    write(&file, plan.outputs.as_output_json())?;
                    outputs.insert(path.to_owned(), plan.outputs.clone());
                }
                None => applied.push((path, upstream, file.clone())),
            }
            orders.answers.push(Answer {
                unit: checkout.path(path),
                file,
                receipt: root_run.folder.join(format!("read-{}", upstream.number)),
            });
        }
        // Rendering makes Terragrunt fetch the outputs, which the wrapper keeps. Every unit takes these locks in the
        // same order, so there is no deadlock.
        let turns: Vec<_> =
            applied.iter().filter(|(.., file)| !file.exists()).map(|(_, upstream, _)| locked(&upstream.turn)).collect();
        let rendered = match &unit.rendered {
            Some(rendered) if applied.iter().all(|(.., file)| file.exists()) => rendered.clone(),
            known => terragrunt
                .render(&checkout.top, root_run.root, orders.clone())
                .or_else(|error| known.clone().ok_or(error))?,
        };
        drop(turns);
        for (path, _, file) in applied {
            let state = fs::read(file).ok().and_then(|bytes| StateFacts::of_outputs(bytes).ok());
            locked(&planner.upstream_outputs).extend(state.iter().map(|state| state.outputs.clone()));
            outputs.extend(state.map(|state| (path.to_owned(), state.outputs)));
        }
        Ok(Self { rendered, orders, outputs })
    }

    /// Records the unit's reads, and stops it if a plan on them would not be a real one.
    fn check(&self, root_run: &mut RootRun<'_>, links: &[Link], earlier: Earlier<'_>) -> Result<(), Stop> {
        let blocks = self.rendered.dependencies.iter();
        let mocked: Vec<_> =
            blocks.filter_map(|block| mock_read(root_run.root, block, self.outputs.get(&block.upstream))).collect();
        if !mocked.is_empty() {
            return Err(Stop::Mocked(mocked));
        }
        for link in links.iter().filter(|_| !root_run.planner.context.repository.mode.checks_drift()) {
            let upstream = &link.upstream;
            let plan = earlier.plan_of(&link.upstream);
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
            root_run.attempt.reads.push(read);
        }
        Ok(())
    }
}
