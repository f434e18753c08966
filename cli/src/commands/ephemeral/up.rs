//! Making a copy, or bringing it up to date.

use terragucci_model::Error;
use terragucci_model::schema::{Root, Wave};
use terragucci_model::text::visible;
use terragucci_pipeline::ephemeral::{Event, EventRoot};
use terragucci_pipeline::settings::Ephemeral;
use terragucci_pipeline::time::{instant, time_text};
use terragucci_store::JobTimes;

use super::{Home, results};
use crate::commands::apply;
use crate::forge::CiEnvironment;
use crate::stage::Plans;
use crate::{Exit, Result, clock, console};

impl Home<'_> {
    pub(super) fn up(&self, number: u64, head: Option<&str>) -> Result<Exit> {
        let Some(Ephemeral { roots: wanted, ttl }) = self.settings.ephemeral.clone().filter(|it| !it.roots.is_empty())
        else {
            return Err(Error::config(format!("the config at {} has no `ephemeral.roots`", self.base.name))
                .with_hint("merge that first: a change cannot ask for its own copy"));
        };
        let head = head.map_or_else(|| CiEnvironment::get().head_behind(&self.run.commit), String::from);
        let live = self.live()?.remove(&number).unwrap_or_default();
        let (mut place, mut survey) =
            self.survey(number, &head, self.settings.clone(), &live, &|root| wanted.matches(root))?;
        let mut batches = survey.repository.copy.as_ref().map(|copy| copy.layers.clone()).unwrap_or_default();
        if batches.is_empty() {
            return Err(Error::config(format!("no root matches `ephemeral.roots` ({wanted})"))
                .with_hint("`terragucci roots` lists them"));
        }
        // Plain roots read the real states, so one approval can cover all. A unit reads the copies that go before it.
        if !survey.repository.uses_terragrunt {
            batches = vec![batches.into_iter().flatten().collect()];
        }
        let commit = survey.run.commit.clone();
        let mut expires = Some(live.environment.expires).filter(|expires| instant(expires) > clock::millis());
        for roots in &batches {
            let renewed = time_text(clock::millis() + ttl);
            let start = |plans: &Plans<'_>, _: &Wave, _: &JobTimes| {
                let root = |root: &String| EventRoot {
                    root: root.clone(),
                    location: plans.location(root).unwrap_or_default(),
                    result: "started".into(),
                    ..EventRoot::default()
                };
                let mut event =
                    Event::new(Event::START, number, &self.asker(&commit), roots.iter().map(root).collect());
                event.expires_at = Some(renewed.clone());
                self.record(event)
            };
            let ended = self.apply(number, &mut survey, &mut place, roots, &start)?;
            let (report, wave) = (&ended.built.report, ended.built.report.waves.first().cloned().unwrap_or_default());
            if ended.times.applying.is_some() {
                expires = expires.filter(|_| !report.roots.iter().any(Root::would_act)).or(Some(renewed));
                let mut event = Event::new(Event::APPLY, number, &self.asker(&commit), results(&ended, "applied"));
                (event.plan_digest, event.expires_at) = (wave.set_digest.clone(), expires.clone());
                event.approved_by = wave.gate.as_ref().and_then(|gate| gate.approved_by.clone());
                self.record(event)?;
            }
            match apply::exit(report, &wave, &format!("ephemeral {number}"), false) {
                Exit::Done => {}
                exit => return Ok(exit),
            }
        }
        console::print(&format!(
            "The copy of pull request {number} is live until {}.\n",
            visible(&expires.unwrap_or_default())
        ))
        .map(|()| Exit::Done)
    }
}
