//! Planning the selected roots, each as soon as the roots that it reads have their plans.

mod job;
mod mirror;
mod plain;
mod removed;
mod saved;
mod unit;

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use terragucci_model::schema::{Deferred, MockRead};
use terragucci_pipeline::report::{Attempt, Findings};
use terragucci_pipeline::{PlanFacts, StateFacts};

use self::job::Job;
use super::process::{self, locked};
use super::progress::Progress;
use super::telemetry::Tracer;
use super::{Survey, Workplace, schedule};
use crate::Result;
use crate::host::Source;

pub use self::saved::{Saved, lock_timeout};

pub struct Planned {
    /// Sorted as a report's roots are.
    pub attempts: Vec<Attempt>,
    /// The files that the attempts name by position.
    pub sources: Vec<Source>,
    pub findings: Findings,
    /// The sensitive outputs of states that were read and not planned.
    pub secrets: Vec<String>,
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
    survey: &'a Survey,
    place: &'a Workplace,
    tracer: &'a Tracer,
    /// The task of each selected root.
    tasks: BTreeMap<&'a str, usize>,
    /// For each root that a selected one reads.
    upstreams: BTreeMap<&'a str, Upstream>,
    secrets: Mutex<Vec<String>>,
    notices: Mutex<Vec<String>>,
    saved: Mutex<BTreeMap<String, Saved>>,
}

#[derive(Default)]
struct Upstream {
    number: usize,
    /// `None` inside when it cannot be read.
    state: OnceLock<Option<StateFacts>>,
    /// Held while Terragrunt works in its folder.
    turn: Mutex<()>,
}

/// The roots that have ended, as a later one sees them.
#[derive(Clone, Copy)]
struct Earlier<'a> {
    tasks: &'a BTreeMap<&'a str, usize>,
    results: &'a [OnceLock<Done>],
    is_apply: bool,
}

impl<'a> Earlier<'a> {
    fn is_selected(self, root: &str) -> bool {
        self.tasks.contains_key(root)
    }

    /// The plan of a root, or why this run has none.
    fn plan_of(self, root: &str) -> std::result::Result<&'a PlanFacts, &'static str> {
        if self.is_apply {
            return Err("a plan that applies rests only on what is applied");
        }
        let done =
            self.tasks.get(root).and_then(|task| self.results[*task].get()).ok_or("the upstream is not selected")?;
        let attempt = done.attempt.as_ref().ok_or("the upstream is deferred")?;
        attempt.facts.as_ref().filter(|_| !attempt.has_failed()).ok_or("the upstream failed to plan")
    }
}

pub fn plan_all(survey: &Survey, place: &Workplace, tracer: &Tracer) -> Result<Planned> {
    let (repository, graph) = (&survey.repository, &survey.repository.graph);
    let mut roots: Vec<_> = survey.selection.roots.keys().map(String::as_str).collect();
    roots.sort_by_key(|root| graph.roots[*root].wave);
    let tasks: BTreeMap<_, _> = roots.iter().enumerate().map(|(task, root)| (*root, task)).collect();
    let upstreams = roots.iter().flat_map(|root| graph.roots[*root].upstreams());
    let upstreams =
        upstreams.enumerate().map(|(number, root)| (root, Upstream { number, ..Upstream::default() })).collect();
    // `waves.after` orders applies, and a check for drift takes nothing from another.
    let needs = |root: &&str| {
        let node = &graph.roots[*root];
        let is_needed = |upstream: &&str| {
            repository.uses_terragrunt
                || (!repository.is_drift && node.reads.iter().any(|link| link.upstream == *upstream))
        };
        node.upstreams().into_iter().filter(is_needed).filter_map(|upstream| tasks.get(upstream).copied()).collect()
    };
    let needs: Vec<_> = roots.iter().map(needs).collect();
    let planner = Planner {
        survey,
        place,
        tracer,
        tasks,
        upstreams,
        secrets: Mutex::default(),
        notices: Mutex::default(),
        saved: Mutex::default(),
    };

    let progress = Progress::new(if repository.is_drift { "Checking" } else { "Planning" }, roots.len());
    let all = schedule::in_order(&needs, survey.parallelism, |task, results| {
        let (job, earlier) = (
            Job::new(&planner, roots[task], task),
            Earlier { tasks: &planner.tasks, results, is_apply: repository.is_apply },
        );
        let done = progress.during(roots[task], || match repository.units.get(roots[task]) {
            Some(unit) => unit::plan(job, unit, earlier),
            None => plain::plan(job, earlier),
        });
        done.attempt
            .iter()
            .filter(|attempt| attempt.has_failed() && process::stop_if_interrupted().is_ok())
            .for_each(|attempt| progress.failed(&attempt.path));
        done
    });
    drop(progress);
    // A failed root has no plan to mark its sensitive outputs, which its readers' plans hold. In a check for drift
    // those did not wait for it, and so have not looked at its state.
    let failed = all.iter().flat_map(|done| &done.attempt).filter(|attempt| attempt.has_failed());
    let failed: Vec<_> = failed.filter(|_| repository.is_drift && !repository.uses_terragrunt).collect();
    schedule::each(&failed, survey.parallelism, |_, attempt| _ = planner.state_of(&attempt.path));
    let (mut attempts, mut findings) = (removed::check_all(&planner), Findings::default());
    process::stop_if_interrupted()?;
    for done in all {
        attempts.extend(done.attempt);
        findings.deferred.extend(done.deferred);
        findings.mock_reads.extend(done.mock_reads);
    }
    findings.notices = std::mem::take(&mut *locked(&planner.notices));
    findings.notices.sort();
    attempts.sort_by(|a, b| a.path.encode_utf16().cmp(b.path.encode_utf16()));
    findings.deferred.sort_by(|a, b| a.unit.cmp(&b.unit));
    findings.mock_reads.sort_by(|a, b| a.unit.cmp(&b.unit));
    let sources = (0..roots.len()).flat_map(|task| job::files(place, task)).map(Source::File).collect();
    let secrets = std::mem::take(&mut *locked(&planner.secrets));
    let saved = std::mem::take(&mut *locked(&planner.saved));
    Ok(Planned { attempts, sources, findings, secrets, saved })
}

fn deferred(root: &str, after: impl IntoIterator<Item = impl Into<String>>, why: String) -> Deferred {
    let mut deferred = Deferred::default();
    deferred.after = Vec::from_iter(after.into_iter().map(Into::into).collect::<std::collections::BTreeSet<_>>());
    (deferred.unit, deferred.why) = (root.into(), why);
    deferred
}
