//! Destroying copies.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::schema::{Moment, Root};
use terragucci_core::stage::ephemeral::{Event, EventRoot, Live};
use terragucci_core::stage::instant;
use terragucci_core::store::EnvironmentStatus;
use terragucci_core::view::counted;
use terragucci_core::{Error, GateRule};

use super::{Home, results};
use crate::forge::Client;
use crate::stage::apply::Ended;
use crate::{Exit, Result, console, facts, stage};

/// Every root of a copy, with one result.
fn all_as(live: &Live, result: &str) -> BTreeMap<String, EventRoot> {
    let root = |root: &String, location: &String| EventRoot {
        root: root.clone(),
        location: location.clone(),
        result: result.into(),
        ..EventRoot::default()
    };
    live.roots.iter().map(|(path, applied)| (path.clone(), root(path, &applied.location))).collect()
}

fn say_none(number: u64) -> Result<Exit> {
    console::print(&format!("Pull request {number} has no copy.\n")).map(|()| Exit::Done)
}

impl Home<'_> {
    pub(super) fn forget(&self, number: u64) -> Result<Exit> {
        let Some(live) = self.live()?.remove(&number) else { return say_none(number) };
        let roots = all_as(&live, "destroyed").into_values().collect();
        let mut event = Event::new(Event::DESTROY, number, &self.asker(&live.environment.commit), roots);
        event.reason = Some("forgotten".into());
        self.record(event)?;
        console::print(&format!("The copy of pull request {number} is forgotten; nothing was destroyed.\n"))
            .map(|()| Exit::Done)
    }

    pub(super) fn down(&self, number: u64, reason: &str, head: Option<&str>) -> Result<Exit> {
        let Some(mut live) = self.live()?.remove(&number) else { return say_none(number) };
        if let Some(head) = head {
            live.roots.values_mut().for_each(|root| root.commit = head.into());
        }
        let mut roots = all_as(&live, "failed");
        let mut digest = None;
        let ended = self.destroy(number, &live, &mut |ended| {
            digest = ended.built.report.waves.first().and_then(|wave| wave.set_digest.clone());
            roots.extend(
                results(ended, "destroyed")
                    .into_iter()
                    .filter(|it| it.result != "failed")
                    .map(|it| (it.root.clone(), it)),
            );
        });
        let is_whole = roots.values().all(|root| root.result != "failed");
        let mut event =
            Event::new(Event::DESTROY, number, &self.asker(&live.environment.commit), roots.into_values().collect());
        (event.plan_digest, event.reason) = (digest, Some(reason.into()));
        self.record(event)?;
        if is_whole {
            return console::print(&format!("The copy of pull request {number} is destroyed.\n")).map(|()| Exit::Done);
        }
        ended.err().iter().for_each(console::error);
        console::error(
            &Error::io(format!("the copy of pull request {number} is not wholly destroyed"))
                .with_hint("mend the cause; `ephemeral sweep` tries again"),
        );
        Ok(Exit::Failed)
    }

    /// Each root with the code that last applied it, in reverse order, and ungated. It stops at a failure.
    fn destroy(&self, number: u64, live: &Live, note: &mut dyn FnMut(&Ended)) -> Result<()> {
        let mut settings = self.settings.clone();
        (settings.config.gate, settings.policy, settings.cost) = (GateRule::Never, None, None);
        settings.steps.retain(|step| !step.holds && step.when != Moment::AfterApply);
        let mut commits = Vec::from_iter(live.roots.values().map(|root| &root.commit).collect::<BTreeSet<_>>());
        // A root that the last commit no longer has can only read those that it kept.
        commits.sort_by_key(|commit| **commit == live.environment.commit);
        for commit in commits {
            let (mut place, mut survey) = self.survey(number, commit, settings.clone(), live, &|root| {
                live.roots.get(root).is_some_and(|it| it.commit == *commit)
            })?;
            let copy = survey.repository.copy.get_or_insert_default();
            copy.destroys = true;
            for roots in copy.layers.clone().iter().rev() {
                let ended = self.apply(number, &mut survey, &mut place, roots, &|_, _, _| Ok(()))?;
                note(&ended);
                if ended.built.report.roots.iter().any(Root::is_failed) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub(super) fn sweep(&self) -> Result<Exit> {
        let (live, client) = (self.live()?, Client::new(self.forge));
        if let Some(error) = client.as_ref().err().filter(|_| !live.is_empty()) {
            console::warning(&format!("it is not known which pull requests are closed, because {}", error.message()));
        }
        let (mut exit, mut kept) = (Exit::Done, 0);
        for (number, Live { environment, .. }) in &live {
            let request = client
                .as_ref()
                .ok()
                .and_then(|it| it.pull_request(*number).inspect_err(|error| console::warning(error.message())).ok());
            let reason = match request {
                Some(request) if !request.is_open => "closed",
                _ if instant(&environment.expires) <= facts::clock() => "expired",
                _ if environment.status == EnvironmentStatus::DestroyFailed => "closed",
                _ => {
                    kept += 1;
                    continue;
                }
            };
            stage::stop_if_interrupted()?;
            exit = if self.down(*number, reason, None)? == Exit::Done { exit } else { Exit::Failed };
        }
        console::print(&format!("Left alone: {}.\n", counted(kept, "live environment"))).map(|()| exit)
    }
}
