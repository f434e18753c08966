//! Planning the selected roots, each as soon as the roots that it reads have their plans.

mod collisions;
mod destroy;
mod export;
mod handing;
mod merging;
mod mirror;
mod plain;
mod refusals;
mod removed;
mod root_run;
mod saved;
mod states;
mod unit;
mod workspaces;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use terragucci_model::Error;
use terragucci_model::schema::{Deferred, MockRead};
use terragucci_pipeline::linking::Outputs;
use terragucci_pipeline::report::{Attempt, RunResults, add_possible_reads};
use terragucci_pipeline::shares::Workload;
use terragucci_pipeline::{PlanFacts, RunMode, StateFacts, StateRead};

use self::root_run::RootRun;
use super::handover::{HandedRoot, Handover};
use super::process::{self, locked};
use super::progress::Progress;
use super::reuse::Reuse;
use super::telemetry::Tracer;
use super::tools::SchemaServers;
use super::{Base, Checkout, RunContext, schedule};
use crate::Result;
use crate::host::InputSource;

pub use self::merging::merge;
pub use self::mirror::{code_in, module_folders};
pub use self::saved::{Exported, Saved};

pub struct Planned {
    /// Sorted as a report's roots are.
    pub attempts: Vec<Attempt>,
    /// The files that the attempts name by position.
    pub sources: Vec<InputSource>,
    pub results: RunResults,
    /// It has the roots only if they were asked for.
    pub handover: Handover,
    /// A share with some of the roots is missing.
    pub lacks_share: bool,
    /// For an apply, by root.
    pub saved: BTreeMap<String, Saved>,
}

/// What became of one root.
#[derive(Default, Serialize, Deserialize)]
struct Done {
    attempt: Option<Attempt>,
    deferred: Option<Deferred>,
    mock_reads: Vec<MockRead>,
    notices: Vec<String>,
    /// Why the plan that an earlier report has was not reused.
    #[serde(skip)]
    planned_again: Option<String>,
    /// Set if the run hands its results over.
    #[serde(skip)]
    handed: Option<Result<HandedRoot>>,
}

struct Planner<'a> {
    context: &'a RunContext,
    checkout: &'a Checkout,
    tracer: &'a Tracer,
    /// The task of each selected root.
    tasks: BTreeMap<&'a str, usize>,
    /// For each root that a selected one reads.
    upstreams: BTreeMap<&'a str, Upstream>,
    /// The id of this job, if it hands its results over.
    job: Option<String>,
    /// By task, the providers in the lock file before any `init` added to it.
    locked_providers: Vec<Vec<String>>,
    schema_servers: SchemaServers,
    upstream_outputs: Mutex<Vec<Outputs>>,
    /// The states outside the repository that have been asked for their marks.
    foreign_states: Mutex<BTreeSet<StateRead>>,
    /// By root, while it is being planned.
    notices: Mutex<BTreeMap<String, Vec<String>>>,
    saved: Mutex<BTreeMap<String, Saved>>,
    /// Where the branch left its base.
    fork: OnceLock<Option<Base>>,
    /// By commit, the top of its export.
    exports: Mutex<BTreeMap<String, Result<PathBuf>>>,
}

#[derive(Default)]
struct Upstream {
    number: usize,
    /// Its applied state, read at most once. `None` inside if that cannot be read.
    state: OnceLock<Option<StateFacts>>,
    /// Held while Terragrunt works in its folder.
    turn: Mutex<()>,
}

/// The roots that have ended, as a later one sees them.
#[derive(Clone, Copy)]
struct Earlier<'a> {
    tasks: &'a BTreeMap<&'a str, usize>,
    results: &'a [OnceLock<Done>],
    mode: &'a RunMode,
}

impl<'a> Earlier<'a> {
    fn is_selected(self, root: &str) -> bool {
        self.tasks.contains_key(root)
    }

    /// The plan of a root, or why this run has none.
    fn plan_of(self, root: &str) -> std::result::Result<&'a PlanFacts, &'static str> {
        if self.mode.applies() {
            return Err("a plan that applies rests only on what is applied");
        }
        let done =
            self.tasks.get(root).and_then(|task| self.results[*task].get()).ok_or("the upstream is not selected")?;
        let attempt = done.attempt.as_ref().ok_or("the upstream is deferred")?;
        attempt.facts.as_ref().filter(|_| !attempt.has_failed()).ok_or("the upstream failed to plan")
    }
}

/// With `reuse`, a root may take an earlier plan. `hands_over` asks for the results in a form that another job can take.
pub fn plan_all(
    context: &RunContext,
    checkout: &Checkout,
    tracer: &Tracer,
    reuse: Option<&Reuse>,
    hands_over: bool,
) -> Result<Planned> {
    let repository = &context.repository;
    let workload = Workload::new(repository, context.selection.roots.keys())
        .with_times(|root| Some(reuse?.earlier.roots.get(root)?.seconds));
    let roots = workload.slowest_first();
    let tasks: BTreeMap<_, _> = roots.iter().enumerate().map(|(task, root)| (*root, task)).collect();
    let needs =
        Vec::from_iter(roots.iter().map(|root| Vec::from_iter(workload.needs(root).iter().map(|it| tasks[&**it]))));
    let upstreams = roots.iter().flat_map(|root| repository.graph.roots[*root].upstreams());
    let upstreams =
        upstreams.enumerate().map(|(number, root)| (root, Upstream { number, ..Upstream::default() })).collect();
    let planner = Planner {
        context,
        checkout,
        tracer,
        tasks,
        upstreams,
        job: hands_over.then(|| format!("{} {:?}", context.run.started, roots.first())),
        locked_providers: roots.iter().map(|root| handing::locked_providers_of(root, context, checkout)).collect(),
        schema_servers: SchemaServers::new(checkout.folder("providers")),
        upstream_outputs: Mutex::default(),
        foreign_states: Mutex::default(),
        notices: Mutex::default(),
        saved: Mutex::default(),
        fork: OnceLock::new(),
        exports: Mutex::default(),
    };

    let progress = Progress::new(if repository.mode.checks_drift() { "Checking" } else { "Planning" }, roots.len());
    let mut all = schedule::in_order(&needs, context.parallelism, |task, results| {
        let earlier = Earlier { tasks: &planner.tasks, results, mode: &repository.mode };
        let done = progress.during(roots[task], || planner.reuse_or_plan(roots[task], task, reuse, earlier));
        if done.attempt.as_ref().is_some_and(Attempt::has_failed) && process::stop_if_interrupted().is_ok() {
            progress.failed(roots[task]);
        }
        done
    });
    drop(progress);
    // A failed root has no plan to mark its sensitive outputs, which its readers' plans hold, so they are taken from
    // its state. Outside a check for drift, its readers have already done that.
    let failed = all.iter().flat_map(|done| &done.attempt).filter(|attempt| attempt.has_failed());
    let failed: Vec<_> =
        failed.filter(|it| repository.mode.checks_drift() && repository.plain.contains_key(&it.path)).collect();
    schedule::each(&failed, context.parallelism, |_, attempt| _ = planner.state_of(&attempt.path));
    process::stop_if_interrupted()?;
    handing::log_causes(roots.iter().zip(&all).filter_map(|(root, done)| Some((*root, done.planned_again.as_ref()?))));
    let unplaced = removed::unplaced_roots(&planner);
    let names =
        Vec::from_iter(roots.iter().map(|root| root.to_string()).chain(unplaced.iter().map(|it| it.path.clone())));
    all.extend(unplaced.into_iter().map(|attempt| Done { attempt: Some(attempt), ..Done::default() }));
    process::stop_if_interrupted()?;
    let handover = planner.handover(&names, &mut all, reuse)?;
    let saved = std::mem::take(&mut *locked(&planner.saved));
    Ok(Planned { saved, ..Planned::new(context, checkout, all, handover) })
}

impl Planner<'_> {
    fn plan(&self, root: &str, task: usize, earlier: Earlier<'_>) -> Done {
        let (context, root_run) = (self.context, RootRun::new(self, root, task));
        let repository = &context.repository;
        let mut done = if let Some(refusal) = self.refusal(root) {
            Done { attempt: Some(root_run.finish(Some(refusal.into()))), ..Done::default() }
        } else if let Some(deleted) = context.deleted.get(root) {
            destroy::plan(root_run, deleted)
        } else if let Some(unit) = repository.units.get(root) {
            unit::plan(root_run, unit, earlier)
        } else {
            plain::plan(root_run, &repository.plain[root], earlier)
        };
        done.notices = locked(&self.notices).remove(root).unwrap_or_default();
        done
    }

    /// The checks of a plan against other states than its own. Those may change, so a reused plan takes them too.
    fn check_other_states(&self, done: &mut Done, task: usize) {
        if let Some(attempt) = done.attempt.as_mut().filter(|attempt| !attempt.has_failed()) {
            attempt.error = removed::left_behind(self, attempt, task).or_else(|| collisions::find(self, attempt, task));
        }
    }

    fn refusal(&self, root: &str) -> Option<Error> {
        refusals::check(&self.context.repository, root).err().or(self.context.selection.roots[root].refusal.clone())
    }

    fn notice(&self, root: &str, notice: String) {
        locked(&self.notices).entry(root.into()).or_default().push(notice);
    }
}

impl Planned {
    /// `all` has the results by task.
    fn new(context: &RunContext, checkout: &Checkout, all: Vec<Done>, handover: Handover) -> Self {
        let sources = (0..all.len()).flat_map(|task| root_run::files(checkout, task)).map(InputSource::File).collect();
        let (mut attempts, mut results) = (Vec::new(), RunResults::default());
        for done in all {
            attempts.extend(done.attempt);
            results.deferred.extend(done.deferred);
            results.mock_reads.extend(done.mock_reads);
            results.notices.extend(done.notices);
        }
        results.notices.sort();
        results.notices.dedup();
        attempts.sort_by(|a, b| a.path.encode_utf16().cmp(b.path.encode_utf16()));
        results.deferred.sort_by(|a, b| a.unit.cmp(&b.unit));
        results.mock_reads.sort_by(|a, b| a.unit.cmp(&b.unit));
        if !context.repository.mode.checks_drift() {
            add_possible_reads(&context.repository.graph, &mut attempts);
        }
        Self { attempts, sources, results, handover, lacks_share: false, saved: BTreeMap::new() }
    }
}

fn deferred(root: &str, after: impl IntoIterator<Item = impl Into<String>>, why: String) -> Deferred {
    let after: BTreeSet<String> = after.into_iter().map(Into::into).collect();
    Deferred { unit: root.into(), after: after.into_iter().collect(), why, ..Deferred::default() }
}
