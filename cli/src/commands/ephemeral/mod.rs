//! `ephemeral up`, `down` and `sweep`.

mod down;
mod up;

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::{ForgeKind, render};
use terragucci_model::schema::{Root, Run};
use terragucci_model::{Error, Query};
use terragucci_pipeline::ephemeral::{Event, EventRoot, Live, live_copies};
use terragucci_pipeline::gate::{Asker, GateName};
use terragucci_pipeline::settings::Settings;
use terragucci_store::{Environments, EnvironmentsMerge};

use crate::args::{CopyArgs, EphemeralCommand};
use crate::forge::CiEnvironment;
use crate::ledger::{Addition, Branch};
use crate::run_directory::RunDirectory;
use crate::settings::variable;
use crate::stage::apply::{Ended, Part, Task, apply_wave};
use crate::stage::{self, Base, Survey, Workplace, settings_at};
use crate::store::Store;
use crate::{Exit, Result, clock, console, facts};

/// The lasting checkout, and the settings of its default branch.
struct Home<'a> {
    args: &'a CopyArgs,
    place: Workplace,
    base: Base,
    settings: Settings,
    forge: ForgeKind,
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
            Error::usage("it is not known which pull request is meant").with_hint("give --pr, or set TG_PR")
        })
    };
    let ended = match command {
        EphemeralCommand::Up { pr, head, .. } => home.up(number(pr)?, head.as_deref()),
        EphemeralCommand::Down { pr, forget: true, .. } => home.forget(number(pr)?),
        EphemeralCommand::Down { pr, reason, head, .. } => home.down(number(pr)?, reason, head.as_deref()),
        EphemeralCommand::Sweep(_) => home.sweep(),
    };
    let is_listed = home.list_in_store().inspect_err(console::error).is_ok();
    let ended = ended.map(|exit| if exit == Exit::Done && !is_listed { Exit::Failed } else { exit });
    stage::interruption("the ledger says how far it got").map_or(ended, Ok)
}

impl<'a> Home<'a> {
    fn open(args: &'a CopyArgs) -> Result<Self> {
        let place = Workplace::new(&args.repository)?;
        // Not the request's target, which may be a branch that no one has reviewed.
        let base = args
            .repository
            .base
            .clone()
            .or_else(|| variable("TG_BASE"))
            .map_or_else(|| Base::of_default_branch(&place.top), |name| Base::new(name, &place.top));
        let project = facts::project(args.repository.project.as_deref());
        let settings = settings_at(&base, &place.top, place.config.as_deref(), &project)?;
        let forge = CiEnvironment::get().forge(args.repository.forge.or(settings.config.forge));
        let store = Store::open_if_set(&args.bucket.over(settings.reports.clone()), &place.top)?;
        let (run, branch) = (facts::run(forge, Some(&project), None), Branch::of_checkout(&place.top));
        Ok(Self { args, place, base, settings, forge, run, branch, store })
    }

    fn live(&self) -> Result<BTreeMap<u64, Live>> {
        Ok(live_copies(&self.branch.read()?.ledger))
    }

    fn record(&self, mut event: Event) -> Result<()> {
        event.by = CiEnvironment::get().actor().unwrap_or_else(|| "terragucci".into());
        self.branch
            .append("Record an ephemeral copy", |_| Ok((Addition { lines: vec![event.line()], files: Vec::new() }, ())))
    }

    fn asker(&self, commit: &str) -> Asker {
        Asker { commit: commit.into(), now: clock::millis(), run_id: CiEnvironment::get().run_id(), ..Asker::default() }
    }

    fn survey(
        &self,
        number: u64,
        commit: &str,
        settings: Settings,
        live: &Live,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<(Workplace, Survey)> {
        let code = Base::fetched(commit.into(), &self.place.top);
        let place = Workplace::of_copy(&code, format!("-pr-{number}"))?;
        let mut survey =
            Survey::of_copy(&self.args.repository, &place, self.base.clone(), settings, live.roots.clone(), wanted)?;
        (survey.run.commit, survey.run.started) = (code.commit().map_err(Error::io)?.into(), clock::now()?);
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
        let last = survey.repository.copy.as_ref().and_then(|copy| copy.layers.last());
        let shares_gate = last.is_some_and(|last| !last.is_subset(roots));
        let task = Task { name: GateName::copy(number), title, part: Part::Whole, mode: None, announce, shares_gate };
        let ended = apply_wave(survey, place, &RunDirectory::open(&place.folder("report"))?, &task)?;
        console::print(&render::summary(&ended.built.report, &Query::default(), console::style().brief()))?;
        super::apply::print_what_moved(&ended)?;
        ended.error.clone().map_or(Ok(ended), Err)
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
            list.replace(&self.run.project, environments, clock::millis());
            Ok(())
        };
        store.list_copies(&self.run.project, list)
    }
}

/// A root that was not reached, after another's failure, has failed too.
fn results(ended: &Ended, done: &str) -> Vec<EventRoot> {
    let result = |root: &Root| {
        let is_done = ended.times.applying.is_some()
            && !root.is_failed()
            && (root.applied_changes.is_some() || !root.would_act());
        let location = ended.locations.get(&root.path).cloned().unwrap_or_default();
        EventRoot {
            root: root.path.clone(),
            location,
            result: if is_done { done } else { "failed" }.into(),
            wrote_state: root.has_applied_changes(),
        }
    };
    ended.built.report.roots.iter().map(result).collect()
}
