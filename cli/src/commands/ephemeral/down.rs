//! Destroying copies.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::GateRule;
use terragucci_model::Error;
use terragucci_model::schema::Moment;
use terragucci_model::text::{counted, listed};
use terragucci_pipeline::ephemeral::{Event, EventRoot, Live, LiveRoot};
use terragucci_pipeline::time::instant;
use terragucci_store::EnvironmentStatus;

use super::{Home, results};
use crate::{Exit, Result, clock, console, forge, stage};

fn outcomes(live: &Live) -> Vec<EventRoot> {
    let outcome = |(path, root): (&String, &LiveRoot)| EventRoot {
        root: path.clone(),
        location: root.location.clone(),
        result: if root.is_destroyed { "destroyed" } else { "failed" }.into(),
        ..EventRoot::default()
    };
    live.roots.iter().map(outcome).collect()
}

fn say_none(number: u64) -> Result<Exit> {
    console::print(&format!("Pull request {number} has no copy.\n")).map(|()| Exit::Done)
}

impl Home<'_> {
    pub(super) fn forget(&self, number: u64) -> Result<Exit> {
        let Some(mut live) = self.live()?.remove(&number) else { return say_none(number) };
        live.roots.values_mut().for_each(|root| root.is_destroyed = true);
        let mut event = Event::new(Event::DESTROY, number, &self.asker(&live.environment.commit), outcomes(&live));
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
        let mut digest = None;
        let ended = self.destroy(number, &mut live, &mut digest);
        let left = Vec::from_iter(live.roots.iter().filter(|(_, root)| !root.is_destroyed).map(|(path, _)| path));
        let commit = &live.environment.commit;
        let mut event = Event::new(Event::DESTROY, number, &self.asker(commit), outcomes(&live));
        (event.plan_digest, event.reason) = (digest, Some(reason.into()));
        self.record(event)?;
        if left.is_empty() {
            return console::print(&format!("The copy of pull request {number} is destroyed.\n")).map(|()| Exit::Done);
        }
        ended.err().iter().for_each(console::error);
        let cause = format!("the copy of pull request {number} still has {}", listed(left.iter(), 20));
        let hint = "mend the cause, and run this again. If the code is at fault, name other code with --head, \
                    or first run `ephemeral up --head` with a commit that has all these roots";
        console::error(&Error::refused(cause).with_hint(hint));
        Ok(Exit::Failed)
    }

    /// Each root with the code that last applied it, in reverse order, and ungated. It stops at a failure.
    fn destroy(&self, number: u64, live: &mut Live, digest: &mut Option<String>) -> Result<()> {
        let mut settings = self.settings.clone();
        (settings.config.gate, settings.policy, settings.cost) = (GateRule::Never, None, None);
        settings.steps.retain(|step| !step.holds && step.when != Moment::AfterApply);
        let mut by_commit = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, root) in live.roots.iter().filter(|(_, root)| !root.is_destroyed) {
            // A root that the last commit no longer has can only read those that it kept, so it goes first.
            let is_last = root.commit == live.environment.commit;
            by_commit.entry((is_last, root.commit.clone())).or_default().insert(path.clone());
        }
        for ((_, commit), wanted) in by_commit {
            let (mut place, mut survey) =
                self.survey(number, &commit, settings.clone(), live, &|root| wanted.contains(root))?;
            if let Some(missing) = wanted.iter().find(|root| !survey.selection.roots.contains_key(*root)) {
                return Err(Error::input(format!("{commit} has no root {missing}")));
            }
            let copy = survey.repository.copy.get_or_insert_default();
            copy.destroys = true;
            for roots in copy.layers.clone().iter().rev() {
                let ended = self.apply(number, &mut survey, &mut place, roots, &|_, _, _| Ok(()))?;
                *digest = ended.built.report.waves.first().and_then(|wave| wave.set_digest.clone());
                let mut done = results(&ended, "destroyed");
                done.retain(|root| root.result != "failed");
                live.roots
                    .iter_mut()
                    .for_each(|(path, root)| root.is_destroyed |= done.iter().any(|it| it.root == *path));
                let is_whole = done.len() == roots.len();
                if !done.is_empty() && live.roots.values().any(|root| !root.is_destroyed) {
                    self.record(Event::new(Event::PROGRESS, number, &self.asker(&commit), done))?;
                }
                if !is_whole {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub(super) fn sweep(&self) -> Result<Exit> {
        let (live, client) = (self.live()?, forge::connect(self.forge));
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
                _ if instant(&environment.expires) <= clock::millis() => "expired",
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
