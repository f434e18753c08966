//! Planning the selected roots, each as soon as the roots that it reads have their plans.

mod collisions;
mod destroy;
mod export;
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

use terragucci_model::schema::{Deferred, MockRead};
use terragucci_pipeline::linking::Outputs;
use terragucci_pipeline::report::{Attempt, RunResults, add_possible_reads};
use terragucci_pipeline::{PlanFacts, RunMode, StateFacts, StateRead};

use self::root_run::RootRun;
use super::process::{self, locked};
use super::progress::Progress;
use super::telemetry::Tracer;
use super::{Checkout, RunContext, schedule};
use crate::Result;
use crate::host::InputSource;

pub use self::mirror::{code_in, module_folders};
pub use self::saved::{Exported, Saved};

pub struct Planned {
    /// Sorted as a report's roots are.
    pub attempts: Vec<Attempt>,
    /// The files that the attempts name by position.
    pub sources: Vec<InputSource>,
    pub results: RunResults,
    /// The outputs of states that were read and not planned.
    pub upstream_outputs: Vec<Outputs>,
    /// For an apply, by root.
    pub saved: BTreeMap<String, Saved>,
}

/// What became of one root.
#[derive(Default)]
struct Done {
    attempt: Option<Attempt>,
    deferred: Option<Deferred>,
    mock_reads: Vec<MockRead>,
}

struct Planner<'a> {
    context: &'a RunContext,
    checkout: &'a Checkout,
    tracer: &'a Tracer,
    /// The task of each selected root.
    tasks: BTreeMap<&'a str, usize>,
    /// For each root that a selected one reads.
    upstreams: BTreeMap<&'a str, Upstream>,
    upstream_outputs: Mutex<Vec<Outputs>>,
    /// The states outside the repository that have been asked for their marks.
    foreign_states: Mutex<BTreeSet<StateRead>>,
    notices: Mutex<Vec<String>>,
    saved: Mutex<BTreeMap<String, Saved>>,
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

pub fn plan_all(context: &RunContext, checkout: &Checkout, tracer: &Tracer) -> Result<Planned> {
    let repository = &context.repository;
    let graph = &context.repository.graph;
    let mut roots: Vec<_> = context.selection.roots.keys().map(String::as_str).collect();
    roots.sort_by_key(|root| graph.roots[*root].wave);
    let tasks: BTreeMap<_, _> = roots.iter().enumerate().map(|(task, root)| (*root, task)).collect();
    let upstreams = roots.iter().flat_map(|root| graph.roots[*root].upstreams());
    let upstreams =
        upstreams.enumerate().map(|(number, root)| (root, Upstream { number, ..Upstream::default() })).collect();
    // A plain root waits only for the roots that it reads: `waves.after` orders applies and not plans. A check for
    // drift uses no other root's plan.
    let needs = |root: &&str| {
        let node = &graph.roots[*root];
        let is_needed = |upstream: &&str| {
            repository.units.contains_key(*root)
                || (!repository.mode.checks_drift() && node.reads.iter().any(|link| link.upstream == *upstream))
        };
        node.upstreams().into_iter().filter(is_needed).filter_map(|upstream| tasks.get(upstream).copied()).collect()
    };
    let needs: Vec<_> = roots.iter().map(needs).collect();
    let planner = Planner {
        context,
        checkout,
        tracer,
        tasks,
        upstreams,
        upstream_outputs: Mutex::default(),
        foreign_states: Mutex::default(),
        notices: Mutex::default(),
        saved: Mutex::default(),
        exports: Mutex::default(),
    };

    let progress = Progress::new(if repository.mode.checks_drift() { "Checking" } else { "Planning" }, roots.len());
    let all = schedule::in_order(&needs, context.parallelism, |task, results| {
        let root_run = RootRun::new(&planner, roots[task], task);
        let earlier = Earlier { tasks: &planner.tasks, results, mode: &repository.mode };
        let done = progress.during(roots[task], || {
            let of_change = context.selection.roots[roots[task]].refusal.clone();
            if let Some(refusal) = refusals::check(repository, roots[task]).err().or(of_change) {
                return Done { attempt: Some(root_run.finish(Some(refusal.into()))), ..Done::default() };
            }
            if let Some(deleted) = context.deleted.get(roots[task]) {
                return destroy::plan(root_run, deleted);
            }
            match repository.units.get(roots[task]) {
                Some(unit) => unit::plan(root_run, unit, earlier),
                None => plain::plan(root_run, &repository.plain[roots[task]], earlier),
            }
        });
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
    let mut attempts = Vec::new();
    let mut results = RunResults::default();
    process::stop_if_interrupted()?;
    for done in all {
        attempts.extend(done.attempt);
        results.deferred.extend(done.deferred);
        results.mock_reads.extend(done.mock_reads);
    }
    if !repository.mode.checks_drift() {
        add_possible_reads(graph, &mut attempts);
    }
    removed::check_all(&planner, &mut attempts);
    collisions::check_all(&planner, &mut attempts);
    process::stop_if_interrupted()?;
    results.notices = std::mem::take(&mut *locked(&planner.notices));
    results.notices.sort();
    results.notices.dedup();
    attempts.sort_by(|a, b| a.path.encode_utf16().cmp(b.path.encode_utf16()));
    results.deferred.sort_by(|a, b| a.unit.cmp(&b.unit));
    results.mock_reads.sort_by(|a, b| a.unit.cmp(&b.unit));
    let sources = (0..roots.len()).flat_map(|task| root_run::files(checkout, task)).map(InputSource::File).collect();
    let upstream_outputs = std::mem::take(&mut *locked(&planner.upstream_outputs));
    let saved = std::mem::take(&mut *locked(&planner.saved));
    Ok(Planned { attempts, sources, results, upstream_outputs, saved })
}

fn deferred(root: &str, after: impl IntoIterator<Item = impl Into<String>>, why: String) -> Deferred {
    let after: BTreeSet<String> = after.into_iter().map(Into::into).collect();
    Deferred { unit: root.into(), after: after.into_iter().collect(), why, ..Deferred::default() }
}
