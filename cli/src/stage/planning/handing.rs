//! A root's result on its way into a handover, and out of one.

use std::collections::BTreeMap;
use std::fs;

use jiff::Timestamp;
use terragucci_model::Error;
use terragucci_model::schema::Reused;
use terragucci_model::text::listed;
use terragucci_pipeline::PlanFacts;
use terragucci_pipeline::code::{LOCK_FILE, locked_providers};
use terragucci_pipeline::report::UiStream;
use terragucci_pipeline::reuse::unknown_in_plan;

use super::root_run::{self, PLAN_JSON, PLAN_STREAM, PLAN_TEXT};
use super::{Done, Earlier, Planner};
use crate::stage::handover::{HandedRoot, Handover, Job};
use crate::stage::process::locked;
use crate::stage::reuse::{Inputs, Reuse};
use crate::stage::{Checkout, RunContext};
use crate::{Result, child, console, host};

const FILES: [&str; 3] = [PLAN_JSON, PLAN_TEXT, PLAN_STREAM];
/// The log names this many causes for planning again.
const MAX_CAUSES: usize = 10;

impl Planner<'_> {
    pub(super) fn reuse_or_plan(&self, root: &str, task: usize, reuse: Option<&Reuse>, earlier: Earlier<'_>) -> Done {
        let origin = Reused {
            commit: self.context.run.commit.clone(),
            planned: format!("{:.3}", Timestamp::now()),
            ..Reused::default()
        };
        let reuse = reuse.filter(|_| self.refusal(root).is_none());
        let inputs = reuse.map_or(Err("it failed".into()), |reuse| self.inputs_of(root, reuse, earlier));
        let upstreams = self.context.repository.graph.roots[root].reads.iter().map(|link| link.upstream.as_str());
        let taken =
            |handed| Ok((handed, take_over(handed, self.checkout, task).map_err(|it| it.message().to_owned())?));
        let found = reuse.and_then(|reuse| reuse.find(root, upstreams, &inputs)).map(|found| found.and_then(taken));
        let (mut done, handed) = match found {
            Some(Ok((handed, done))) => (done, Some(handed)),
            found => (Done { planned_again: found.and_then(|it| it.err()), ..self.plan(root, task, earlier) }, None),
        };
        self.check_other_states(&mut done, task);
        if let Some(attempt) = &mut done.attempt {
            attempt.reused = handed.map(|handed| handed.origin.clone());
            if let Some(unit) = &mut attempt.terragrunt {
                unit.selection = self.context.selection.roots[root].reasons.join("; ");
            }
        }
        let inputs = self.obstacle(root, &done, &self.locked_providers[task]).map_or(inputs, Err);
        done.handed = self.job.as_ref().map(|job| {
            let (result, seconds) = (result_of(&done)?, done.attempt.as_ref().map_or(0.0, |attempt| attempt.seconds));
            Ok(match handed {
                Some(handed) => HandedRoot { result, inputs, ..handed.clone() },
                None => {
                    let files = HandedRoot::pack(&root_run::folder(self.checkout, task), &FILES)?;
                    HandedRoot { job: job.clone(), origin, seconds, inputs, result, files }
                }
            })
        });
        done
    }

    /// The results of `roots`, with each job that made one of them.
    pub(super) fn handover(&self, roots: &[String], all: &mut [Done], reuse: Option<&Reuse>) -> Result<Handover> {
        let mut handover = Handover { run: self.context.run.clone(), ..Handover::default() };
        for (root, done) in roots.iter().zip(all).filter(|_| self.job.is_some()) {
            let unplanned = || Ok(HandedRoot::unplanned(result_of(done)?));
            let handed = done.handed.clone().unwrap_or_else(unplanned)?;
            if let Some(job) = reuse.and_then(|reuse| reuse.earlier.jobs.get(&handed.job)) {
                handover.jobs.entry(handed.job.clone()).or_insert_with(|| job.clone());
            }
            handover.roots.insert(root.clone(), handed);
        }
        let upstream_outputs = std::mem::take(&mut *locked(&self.upstream_outputs));
        let own = Job { variables: child::variables().collect(), upstream_outputs };
        handover.jobs.insert(self.job.clone().unwrap_or_default(), own);
        Ok(handover)
    }

    /// All that a root is planned from, once the roots that it waits for have ended.
    fn inputs_of(&self, root: &str, reuse: &Reuse, earlier: Earlier<'_>) -> Inputs {
        let repository = &self.context.repository;
        let mut inputs = reuse.own_inputs(root)?;
        for link in &repository.graph.roots[root].reads {
            let upstream = &link.upstream;
            let outputs = match earlier.plan_of(upstream) {
                Ok(plan) => &plan.outputs,
                // The applied outputs of a unit take as long to get as a plan. Its state file or the ledger tells of them.
                Err(_) if repository.units.contains_key(upstream) => {
                    let is_watched = repository.state_file(upstream).is_some() || reuse.has_applies_on_record();
                    if is_watched || reuse.earlier.roots.is_empty() {
                        continue;
                    }
                    return Err(format!("no ledger says when {upstream} last applied"));
                }
                Err(_) => &self.state_of(upstream).ok_or(format!("the state of {upstream} cannot be read"))?.outputs,
            };
            inputs.add(format!("an output of {upstream}"), outputs.as_read_through(link.outputs.as_ref()));
        }
        Ok(inputs)
    }

    /// What keeps a result from being reused, although its inputs are known.
    fn obstacle(&self, root: &str, done: &Done, locked: &[String]) -> Option<String> {
        match done.attempt.as_ref().filter(|_| done.deferred.is_none()) {
            None => Some("it was waiting for an upstream".into()),
            Some(attempt) if attempt.has_failed() => Some("it failed".into()),
            Some(attempt) if !attempt.steps.is_empty() => Some("a step runs for it".into()),
            Some(attempt) => unknown_in_plan(&self.context.repository, root, attempt.facts.as_ref()?, locked),
        }
    }
}

pub(super) fn locked_providers_of(root: &str, context: &RunContext, checkout: &Checkout) -> Vec<String> {
    let file = checkout.path(context.repository.folder(root)).join(LOCK_FILE);
    let providers = fs::read(file).ok().and_then(locked_providers).unwrap_or_default();
    providers.into_iter().map(|provider| provider.folder).collect()
}

fn result_of(done: &Done) -> Result<String> {
    serde_json::to_string(done).map_err(|error| Error::io(error.to_string()))
}

/// Puts a result where the task would have left it.
pub(super) fn take_over(root: &HandedRoot, checkout: &Checkout, task: usize) -> Result<Done> {
    let mut done: Done =
        serde_json::from_str(&root.result).map_err(|_| Error::input("another build of terragucci planned it"))?;
    let folder = root_run::folder(checkout, task);
    root.unpack(&folder, &FILES)?;
    if let Some(attempt) = &mut done.attempt {
        attempt.stream = fs::read(folder.join(PLAN_STREAM)).ok().and_then(UiStream::of);
        attempt.plan = attempt.plan.map(|_| 2 * task);
        attempt.text = attempt.text.map(|_| 2 * task + 1);
        attempt.facts =
            attempt.plan.map(|_| host::read_file(&folder.join(PLAN_JSON)).and_then(PlanFacts::of)).transpose()?;
    }
    Ok(done)
}

/// Says in the log why roots that an earlier report has were planned again.
pub(super) fn log_causes<'a>(causes: impl Iterator<Item = (&'a str, &'a String)>) {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (root, cause) in causes {
        by_cause.entry(cause).or_default().push(root);
    }
    let mut by_cause = Vec::from_iter(by_cause);
    by_cause.sort_by_key(|(_, roots)| std::cmp::Reverse(roots.len()));
    for (cause, roots) in by_cause.iter_mut().take(MAX_CAUSES) {
        roots.sort_unstable();
        console::note(&format!("planned again, because {cause}: {}", listed(roots.iter(), 5)));
    }
}
