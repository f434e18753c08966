//! Destroying ephemeral environments.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_core::GateRule;
use terragucci_model::Error;
use terragucci_model::schema::Moment;
use terragucci_model::text::{counted, listed};
use terragucci_pipeline::ephemeral::{EphemeralEnv, Live, LiveRoot};
use terragucci_pipeline::ledger::{EphemeralEvent, EventKind, EventResult, EventRoot};
use terragucci_store::EnvironmentStatus;

use super::{EphemeralContext, environment, results};
use crate::{Exit, Result, console, forge, stage};

/// The record of a destroy. It has failed unless every root is destroyed.
fn destroy_event(number: u64, live: &Live) -> EphemeralEvent {
    let outcome = |(path, root): (&String, &LiveRoot)| EventRoot {
        root: path.clone(),
        location: root.location.clone(),
        result: if root.is_destroyed { EventResult::Destroyed } else { EventResult::Failed },
        ..EventRoot::default()
    };
    let roots = live.roots.iter().map(outcome).collect();
    EphemeralEvent::new(EventKind::Destroy, number, &live.environment.commit, roots, Timestamp::now())
}

fn say_none(number: u64) -> Result<Exit> {
    console::print(&format!("Pull request {number} has no ephemeral environment.\n")).map(|()| Exit::Done)
}

impl EphemeralContext<'_> {
    pub(super) fn forget(&self, number: u64) -> Result<Exit> {
        let Some(mut live) = self.live()?.remove(&number) else { return say_none(number) };
        for root in live.roots.values_mut() {
            root.is_destroyed = true;
        }
        let mut event = destroy_event(number, &live);
        event.reason = Some("forgotten".into());
        self.record(event)?;
        console::print(&format!(
            "The ephemeral environment of pull request {number} is forgotten; nothing was destroyed.\n"
        ))
        .map(|()| Exit::Done)
    }

    pub(super) fn down(&self, number: u64, reason: &str, head: Option<&str>) -> Result<Exit> {
        let Some(mut live) = self.live()?.remove(&number) else { return say_none(number) };
        if let Some(head) = head {
            for root in live.roots.values_mut() {
                root.commit = head.into();
            }
        }
        let mut digest = None;
        let ended = self.destroy(number, &mut live, &mut digest);
        let left = Vec::from_iter(live.roots.iter().filter(|(_, root)| !root.is_destroyed).map(|(path, _)| path));

        let mut event = destroy_event(number, &live);
        event.plan_digest = digest;
        event.reason = Some(reason.into());
        self.record(event)?;
        if left.is_empty() {
            return console::print(&format!("The ephemeral environment of pull request {number} is destroyed.\n"))
                .map(|()| Exit::Done);
        }
        if let Err(error) = ended {
            console::error(&error);
        }
        let cause = format!("the ephemeral environment of pull request {number} still has {}", listed(left.iter(), 20));
        let hint = "mend the cause, and run this again. If the code is at fault, name other code with --head, \
                    or first run `ephemeral up --head` with a commit that has all these roots";
        console::error(&Error::refused(cause).with_hint(hint));
        Ok(Exit::Failed)
    }

    /// Destroys each root with the code that last applied it, in reverse order and without a gate. It stops at the
    /// first failure.
    fn destroy(&self, number: u64, live: &mut Live, digest: &mut Option<String>) -> Result<()> {
        let mut settings = self.settings.clone();
        settings.config.gate = GateRule::Never.into();
        settings.policy = None;
        settings.cost = None;
        // A destroy needs no approval, so a workspace file that cannot be read must not stop it.
        settings.approval.get_or_insert_default();
        settings.steps.retain(|step| !step.holds && step.when != Moment::AfterApply);
        let mut by_commit = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, root) in live.roots.iter().filter(|(_, root)| !root.is_destroyed) {
            // A root that the last commit dropped may read the roots that it kept, but not the other way round, so it
            // is destroyed first.
            let is_last = root.commit == live.environment.commit;
            by_commit.entry((is_last, root.commit.clone())).or_default().insert(path.clone());
        }
        for ((_, commit), wanted) in by_commit {
            let environment = EphemeralEnv { destroys: true, ..environment(number, live) };
            let (mut checkout, mut context) =
                self.prepare(number, &commit, settings.clone(), environment, &|root| wanted.contains(root))?;
            if let Some(missing) = wanted.iter().find(|root| !context.selection.roots.contains_key(*root)) {
                return Err(Error::input(format!("{commit} has no root {missing}")));
            }
            let layers = context.ephemeral_layers().to_vec();
            for roots in layers.iter().rev() {
                let ended = self.apply(number, &mut context, &mut checkout, roots, &|_, _, _| Ok(()))?;
                *digest = ended.built.report.waves.first().and_then(|wave| wave.set_digest.clone());
                let mut done = results(&ended, EventResult::Destroyed);
                done.retain(|root| root.result != EventResult::Failed);
                live.mark_destroyed(&done);
                let is_whole = done.len() == roots.len();
                if !done.is_empty() && live.roots.values().any(|root| !root.is_destroyed) {
                    self.record(EphemeralEvent::new(EventKind::Progress, number, &commit, done, Timestamp::now()))?;
                }
                if !is_whole {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub(super) fn sweep(&self) -> Result<Exit> {
        let live = self.live()?;
        let client = forge::connect(self.forge);
        if let Some(error) = client.as_ref().err().filter(|_| !live.is_empty()) {
            console::warning(&format!("it is not known which pull requests are closed, because {}", error.message()));
        }
        let mut exit = Exit::Done;
        let mut kept = 0;
        for (number, one) in &live {
            let request = client
                .as_ref()
                .ok()
                .and_then(|it| it.pull_request(*number).inspect_err(|error| console::warning(error.message())).ok());
            let reason = match request {
                Some(request) if !request.is_open => "closed",
                _ if one.has_expired(Timestamp::now()) => "expired",
                _ if one.environment.status == EnvironmentStatus::DestroyFailed => "closed",
                _ => {
                    kept += 1;
                    continue;
                }
            };
            stage::stop_if_interrupted()?;
            if self.down(*number, reason, None)? != Exit::Done {
                exit = Exit::Failed;
            }
        }
        console::print(&format!("Left alone: {}.\n", counted(kept, "live environment"))).map(|()| exit)
    }
}
