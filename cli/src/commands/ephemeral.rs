//! `ephemeral up`, `down` and `sweep`.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::schema::{Root, Run, Wave};
use terragucci_core::stage::ephemeral::{Event, EventRoot, Live, live_copies};
use terragucci_core::stage::gate::{Asker, GateName};
use terragucci_core::stage::settings::{Ephemeral, Settings};
use terragucci_core::stage::{instant, time_text};
use terragucci_core::store::keys::project_key;
use terragucci_core::store::{Document, Environments, JobTimes};
use terragucci_core::view::{counted, visible};
use terragucci_core::{Error, Forge, GateRule, Query, render};

use crate::args::{CopyArgs, EphemeralCommand};
use crate::forge::Client;
use crate::ledger::{Addition, Branch};
use crate::run_directory::RunDirectory;
use crate::stage::apply::{Ended, Part, Task, apply_wave};
use crate::stage::{self, Base, Plans, Survey, Workplace, named_base, rules, settings_at};
use crate::store::Store;
use crate::{Exit, Result, console, facts};

/// The lasting checkout, and the settings of its default branch.
struct Home<'a> {
    args: &'a CopyArgs,
    place: Workplace,
    base: Base,
    settings: Settings,
    forge: Forge,
    run: Run,
    branch: Branch,
    store: Option<Store>,
}

pub fn run(command: &EphemeralCommand) -> Result<Exit> {
    let (EphemeralCommand::Up { common, .. } | EphemeralCommand::Down { common, .. } | EphemeralCommand::Sweep(common)) =
        command;
    let home = Home::open(common)?;
    let number = |given: &Option<u64>| {
        let number = given.or(home.run.pull_request.as_ref().and_then(|number| number.parse().ok()));
        number.ok_or_else(|| {
            Error::io("it is not known which pull request is meant").with_hint("give --pr, or set TG_PR")
        })
    };
    let ended = match command {
        EphemeralCommand::Up { pr, head, .. } => home.up(number(pr)?, head.as_deref()),
        EphemeralCommand::Down { pr, reason, .. } => home.down(number(pr)?, reason),
        EphemeralCommand::Sweep(_) => home.sweep(),
    };
    let is_listed = home.list_in_store().inspect_err(console::error).is_ok();
    let ended = ended.map(|exit| if exit == Exit::Done && !is_listed { Exit::Failed } else { exit });
    stage::interruption("the ledger says how far it got").map_or(ended, Ok)
}

impl<'a> Home<'a> {
    fn open(args: &'a CopyArgs) -> Result<Self> {
        let place = Workplace::new(&args.repository)?;
        let base = named_base(args.repository.base.clone())
            .map_or_else(|| Base::of_default_branch(&place.top), |name| Base::new(name, &place.top));
        let project = facts::run(facts::forge(None), args.repository.project.as_deref(), None).project;
        let settings = settings_at(&base, &place.top, place.config.as_deref(), &project)?;
        let forge = facts::forge(args.repository.forge.map(Into::into).or(settings.config.forge));
        let reports = args.bucket.over(settings.reports.clone());
        let store = reports.bucket.is_some().then(|| Store::open(&reports, &place.top)).transpose()?;
        let (run, branch) = (facts::run(forge, Some(&project), None), Branch::of_checkout(&place.top));
        Ok(Self { args, place, base, settings, forge, run, branch, store })
    }

    fn live(&self) -> Result<BTreeMap<u64, Live>> {
        Ok(live_copies(&self.branch.read()?.ledger))
    }

    fn record(&self, mut event: Event) -> Result<()> {
        event.by = facts::actor().unwrap_or_else(|| "terragucci".into());
        self.branch
            .append("Record an ephemeral copy", |_| Ok((Addition { lines: vec![event.line()], files: Vec::new() }, ())))
    }

    fn asker(&self, commit: &str) -> Asker {
        Asker { commit: commit.into(), now: facts::clock(), run_id: rules::run_id(), ..Asker::default() }
    }

    fn survey(
        &self,
        number: u64,
        commit: &str,
        settings: Settings,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<(Workplace, Survey)> {
        let code = Base::fetched(commit.into(), &self.place.top);
        let place = Workplace::of_copy(&code, format!("-pr-{number}"))?;
        let mut survey = Survey::of_copy(&self.args.repository, &place, self.base.clone(), settings, wanted)?;
        (survey.run.commit, survey.run.started) = (code.commit().map_err(Error::io)?.into(), facts::now()?);
        facts::set_pull_request(&mut survey.run, self.forge, number);
        Ok((place, survey))
    }

    /// Plans, gates and applies some roots of a copy, and prints what it did. It writes no report.
    fn apply(
        &self,
        number: u64,
        survey: &mut Survey,
        place: &mut Workplace,
        roots: &BTreeSet<String>,
        announce: stage::apply::Announce<'_>,
    ) -> Result<Ended> {
        survey.select_together(roots);
        place.renew_scratch()?;
        let title = format!("the copy of pull request {number}");
        let task = Task { name: GateName::copy(number), title, part: Part::Whole, mode: None, announce };
        let ended = apply_wave(survey, place, &RunDirectory::open(&place.folder("report"))?, &task)?;
        console::print(&render::summary(&ended.built.report, &Query::default(), console::style().brief()))?;
        super::apply::print_what_moved(&ended)?;
        ended.error.clone().map_or(Ok(ended), Err)
    }

    fn up(&self, number: u64, head: Option<&str>) -> Result<Exit> {
        let Some(Ephemeral { roots: wanted, ttl }) = self.settings.ephemeral.clone().filter(|it| !it.roots.is_empty())
        else {
            return Err(Error::io(format!("the config at {} has no `ephemeral.roots`", self.base.name))
                .with_hint("merge that first: a change cannot ask for its own copy"));
        };
        let head = head.map_or_else(|| facts::head_behind(&self.run.commit), String::from);
        let earlier = self.live()?.remove(&number).map(|live| live.environment.expires);
        let (mut place, mut survey) =
            self.survey(number, &head, self.settings.clone(), &|root| wanted.matches(root))?;
        let mut batches = survey.repository.copy.as_ref().map(|copy| copy.layers.clone()).unwrap_or_default();
        if batches.is_empty() {
            return Err(Error::io(format!("no root matches `ephemeral.roots` ({wanted})"))
                .with_hint("`terragucci roots` lists them"));
        }
        // Plain roots read the real states, so one approval can cover all. A unit reads the copies that go before it.
        if !survey.repository.uses_terragrunt {
            batches = vec![batches.into_iter().flatten().collect()];
        }
        let commit = survey.run.commit.clone();
        let mut expires = earlier.filter(|expires| instant(expires) > facts::clock());
        for roots in &batches {
            let renewed = time_text(facts::clock() + ttl);
            let start = |plans: &Plans<'_>, _: &Wave, _: &JobTimes| {
                let root = |root: &String| EventRoot {
                    root: root.clone(),
                    location: plans.location(root).unwrap_or_default(),
                    result: "started".into(),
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
            match super::apply::exit(report, &wave, &format!("ephemeral {number}"), false) {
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

    fn down(&self, number: u64, reason: &str) -> Result<Exit> {
        let Some(live) = self.live()?.remove(&number) else {
            return console::print(&format!("Pull request {number} has no copy.\n")).map(|()| Exit::Done);
        };
        let failed = |it: &terragucci_core::store::CopiedRoot| EventRoot {
            root: it.root.clone(),
            location: it.location.clone(),
            result: "failed".into(),
        };
        let mut roots: BTreeMap<_, _> = live.environment.roots.iter().map(|it| (it.root.clone(), failed(it))).collect();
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
        settings.steps.retain(|step| !step.holds);
        let mut commits = Vec::from_iter(live.commits.values().collect::<BTreeSet<_>>());
        // A root that the last commit no longer has can only read those that it kept.
        commits.sort_by_key(|commit| **commit == live.environment.commit);
        for commit in commits {
            let (mut place, mut survey) =
                self.survey(number, commit, settings.clone(), &|root| live.commits.get(root) == Some(commit))?;
            let copy = survey.repository.copy.get_or_insert_default();
            copy.destroys = true;
            // The state must be the one that was applied: an empty one elsewhere would pass for destroyed.
            let in_place = |plans: &Plans<'_>, _: &Wave, _: &JobTimes| {
                let moved = live
                    .environment
                    .roots
                    .iter()
                    .find(|it| plans.location(&it.root).is_some_and(|now| now != it.location));
                moved.map_or(Ok(()), |it| {
                    Err(Error::io(format!(
                        "the copy of {} is in {}, which this checkout does not reach",
                        it.root, it.location
                    )))
                })
            };
            for roots in copy.layers.clone().iter().rev() {
                let ended = self.apply(number, &mut survey, &mut place, roots, &in_place)?;
                note(&ended);
                if ended.built.report.roots.iter().any(Root::is_failed) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn sweep(&self) -> Result<Exit> {
        let (live, client) = (self.live()?, Client::new(self.forge));
        if let Some(error) = client.as_ref().err().filter(|_| !live.is_empty()) {
            console::warning(&format!("only expired copies are swept, because {}", error.message()));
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
                _ if environment.status == terragucci_core::store::EnvironmentStatus::DestroyFailed => "closed",
                _ => {
                    kept += 1;
                    continue;
                }
            };
            stage::stop_if_interrupted()?;
            exit = if self.down(*number, reason)? == Exit::Done { exit } else { Exit::Failed };
        }
        console::print(&format!("Left alone: {}.\n", counted(kept, "live environment"))).map(|()| exit)
    }

    /// The ledger is read after the document, so that no writer puts an older list over a newer one.
    fn list_in_store(&self) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let list = |list: &mut Environments| {
            let mut environments: Vec<_> = self.live()?.into_values().map(|live| live.environment).collect();
            for environment in &mut environments {
                let mut run = Run::default();
                facts::set_pull_request(&mut run, self.forge, environment.pull_request);
                environment.pull_request_url = run.pull_request_url;
            }
            list.replace(&self.run.project, environments, facts::clock());
            Ok(())
        };
        store.update(&format!("{}/{}", project_key(&self.run.project), Environments::FILE), list).map(drop)
    }
}

/// A root that was not reached, after another's failure, has failed too.
fn results(ended: &Ended, done: &str) -> Vec<EventRoot> {
    let result = |root: &Root| {
        let is_done = ended.times.applying.is_some()
            && !root.is_failed()
            && (root.applied_changes.is_some() || !root.would_act());
        let location = ended.locations.get(&root.path).cloned().unwrap_or_default();
        EventRoot { root: root.path.clone(), location, result: if is_done { done } else { "failed" }.into() }
    };
    ended.built.report.roots.iter().map(result).collect()
}
