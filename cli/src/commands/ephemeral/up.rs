//! Creating an ephemeral environment, or bringing it up to date.

use jiff::Timestamp;
use terragucci_model::Error;
use terragucci_model::schema::{Root, Wave};
use terragucci_model::text::visible;
use terragucci_pipeline::ledger::{EntryTime, EphemeralEvent, EventKind, EventResult, EventRoot};
use terragucci_pipeline::settings::Ephemeral;
use terragucci_store::JobTimes;

use super::{EphemeralContext, environment, results};
use crate::commands::apply_verdict;
use crate::forge::CiEnvironment;
use crate::stage::Plans;
use crate::{Exit, Result, console};

impl EphemeralContext<'_> {
    pub(super) fn up(&self, number: u64, head: Option<&str>) -> Result<Exit> {
        let Some(Ephemeral { roots: wanted, ttl }) = self.settings.ephemeral.clone().filter(|it| !it.roots.is_empty())
        else {
            return Err(Error::config(format!("the config at {} has no `ephemeral.roots`", self.base.name))
                .with_hint("merge that first: a change cannot ask for its own ephemeral environment"));
        };
        let head = head.map_or_else(|| CiEnvironment::get().head_behind(&self.run.commit), String::from);
        let live = self.live()?.remove(&number).unwrap_or_default();
        // The code is unreviewed, and it runs with the job's credentials.
        let mut settings = self.settings.clone();
        settings.config.gate.hold_all_unless_never();
        let (mut checkout, mut context) =
            self.prepare(number, &head, settings, environment(number, &live), &|root| wanted.matches(root))?;
        let mut batches = context.ephemeral_layers().to_vec();
        if batches.is_empty() {
            return Err(Error::config(format!("no root matches `ephemeral.roots` ({wanted})"))
                .with_hint("`terragucci roots` lists them"));
        }
        // Plain roots read only real states, so all can be planned at once under one approval. A Terragrunt unit reads
        // the ephemeral states of its dependencies, so units go wave by wave.
        if !context.repository.uses_terragrunt {
            batches = vec![batches.into_iter().flatten().collect()];
        }
        let commit = context.run.commit.clone();
        let mut expires = if live.has_expired(Timestamp::now()) { None } else { live.expires };
        for roots in &batches {
            let renewed = EntryTime::from(Timestamp::now().checked_add(ttl).unwrap_or(Timestamp::MAX));
            let start = |plans: &Plans<'_>, _: &Wave, _: &JobTimes| {
                let root = |root: &String| EventRoot {
                    root: root.clone(),
                    location: plans.location(root).unwrap_or_default(),
                    result: EventResult::Started,
                    ..EventRoot::default()
                };
                let mut event = EphemeralEvent::new(
                    EventKind::Start,
                    number,
                    &commit,
                    roots.iter().map(root).collect(),
                    Timestamp::now(),
                );
                event.expires_at = Some(renewed.clone());
                self.record(event)
            };
            let ended = self.apply(number, &mut context, &mut checkout, roots, &start)?;
            let report = &ended.built.report;
            let wave = ended.built.report.waves.first().cloned().unwrap_or_default();
            if ended.times.applying.is_some() {
                expires = expires.filter(|_| !report.roots.iter().any(Root::would_act)).or(Some(renewed));
                let mut event = EphemeralEvent::new(
                    EventKind::Apply,
                    number,
                    &commit,
                    results(&ended, EventResult::Applied),
                    Timestamp::now(),
                );
                event.plan_digest = wave.set_digest.clone();
                event.expires_at = expires.clone();
                event.approved_by = wave.gate.as_ref().and_then(|gate| gate.approved_by.clone());
                self.record(event)?;
            }
            match apply_verdict::exit(&ended, &wave, &format!("ephemeral {number}"), false) {
                Exit::Done => {}
                exit => return Ok(exit),
            }
        }
        console::print(&format!(
            "The ephemeral environment of pull request {number} is live until {}.\n",
            visible(expires.as_ref().map_or("", EntryTime::as_str))
        ))
        .map(|()| Exit::Done)
    }
}
