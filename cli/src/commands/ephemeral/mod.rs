//! `ephemeral up`, `down` and `sweep`.

mod down;
mod up;

use std::collections::{BTreeMap, BTreeSet};

use terragucci_analysis::Query;
use terragucci_core::{ForgeKind, render};
use terragucci_model::Error;
use terragucci_model::schema::{Root, Run};
use terragucci_pipeline::ephemeral::{EphemeralEnv, Live, live_environments};
use terragucci_pipeline::ledger::{EphemeralEvent, EventResult, EventRoot, GateName, LedgerEntry, Scope};
use terragucci_pipeline::settings::Settings;
use terragucci_store::{Environments, set_environments};

use crate::args::{EphemeralArgs, EphemeralCommand};
use crate::environment::variable;
use crate::forge::CiEnvironment;
use crate::ledger::{Addition, Branch};
use crate::run_directory::RunDirectory;
use crate::stage::apply::{Ended, Task, WavePart, apply_wave};
use crate::stage::{self, Base, Checkout, RunContext, settings_at};
use crate::store::Store;
use crate::{Exit, Result, clock, console, facts};

/// What the three commands share: the user's checkout, the settings of its default branch, the ledger and the store.
struct EphemeralContext<'a> {
    args: &'a EphemeralArgs,
    checkout: Checkout,
    base: Base,
    scope: Scope,
    settings: Settings,
    forge: ForgeKind,
    run: Run,
    branch: Branch,
    store: Option<Store>,
}

pub fn run(command: &EphemeralCommand) -> Result<Exit> {
    let (EphemeralCommand::Up { common, .. } | EphemeralCommand::Down { common, .. } | EphemeralCommand::Sweep(common)) =
        command;
    let ephemeral = EphemeralContext::open(common)?;
    let number = |given: &Option<u64>| {
        let number = given.or(ephemeral.run.pull_request.as_ref().and_then(|number| number.parse().ok()));
        number.ok_or_else(|| {
            Error::usage("it is not known which pull request is meant").with_hint("give --pr, or set TG_PR")
        })
    };
    let ended = match command {
        EphemeralCommand::Up { pr, head, .. } => ephemeral.up(number(pr)?, head.as_deref()),
        EphemeralCommand::Down { pr, forget: true, .. } => ephemeral.forget(number(pr)?),
        EphemeralCommand::Down { pr, reason, head, .. } => ephemeral.down(number(pr)?, reason, head.as_deref()),
        EphemeralCommand::Sweep(_) => ephemeral.sweep(),
    };
    let is_listed = ephemeral.list_in_store().inspect_err(console::error).is_ok();
    let ended = ended.map(|exit| if exit == Exit::Done && !is_listed { Exit::Failed } else { exit });
    stage::interruption("the ledger says how far it got").map_or(ended, Ok)
}

impl<'a> EphemeralContext<'a> {
    fn open(args: &'a EphemeralArgs) -> Result<Self> {
        let checkout = Checkout::new(&args.repository)?;
        // The rules come from the default branch. The pull request's target may be a branch that no one has reviewed.
        let base = args
            .repository
            .base
            .clone()
            .or_else(|| variable("TG_BASE"))
            .map_or_else(|| Base::of_default_branch(&checkout.top), |name| Base::new(name, &checkout.top));
        let project = facts::project(args.repository.project.as_deref());
        let settings = settings_at(&base, &checkout.top, checkout.config.as_deref(), &project)?;
        let forge = CiEnvironment::get().forge(args.repository.forge.or(settings.config.forge));
        let store = Store::open_if_set(&args.bucket.over(settings.reports.clone()), &checkout.top)?;
        let scope = stage::scope_of(&checkout.top, checkout.config.as_deref());
        let run = facts::run(forge, Some(&scope.labelled(&project)), None);
        let branch = Branch::of_checkout(&checkout.top);
        Ok(Self { args, checkout, base, scope, settings, forge, run, branch, store })
    }

    fn live(&self) -> Result<BTreeMap<u64, Live>> {
        Ok(live_environments(&self.branch.read()?.ledger, &self.scope))
    }

    /// Appends an event to the ledger, in the name of this job.
    fn record(&self, mut event: EphemeralEvent) -> Result<()> {
        let ci = CiEnvironment::get();
        event.by = ci.actor().unwrap_or_else(|| "terragucci".into());
        event.run_id = ci.run_id();
        event.config = Some(self.scope.key.clone());
        event.gate = self.scope.labelled(&event.gate);
        let entry = LedgerEntry::Ephemeral(event);
        self.branch.append("Record an ephemeral environment", |_| Ok((Addition::of([entry.clone()]), ())))
    }

    /// Exports `commit`, and reads the roots in it that are `wanted`.
    fn prepare(
        &self,
        number: u64,
        commit: &str,
        settings: Settings,
        environment: EphemeralEnv,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<(Checkout, RunContext)> {
        let code = Base::fetched(commit.into(), &self.checkout.top);
        let checkout = Checkout::of_ephemeral(&code, environment.suffix.clone())?;
        let mut context = RunContext::of_ephemeral(
            &self.args.repository,
            &checkout,
            self.base.clone(),
            self.scope.clone(),
            settings,
            environment,
            wanted,
        )?;
        context.run.commit = code.commit()?.into();
        context.run.started = clock::now()?;
        facts::set_pull_request(&mut context.run, self.forge, number);
        Ok((checkout, context))
    }

    /// Plans, gates and applies some roots of an environment, and prints what it did. It writes no report.
    fn apply(
        &self,
        number: u64,
        context: &mut RunContext,
        checkout: &mut Checkout,
        roots: &BTreeSet<String>,
        announce: stage::apply::Announce<'_>,
    ) -> Result<Ended> {
        context.select_together(roots);
        checkout.renew_scratch()?;
        // The title is stored in the ledger as the request's description, so its wording is part of that format.
        let title = format!("the copy of pull request {number}");
        let last = context.ephemeral_layers().last();
        let shares_gate = last.is_some_and(|last| !last.is_subset(roots));
        let task = Task {
            number: 1,
            name: self.scope.gate(GateName::ephemeral(number)),
            title,
            part: WavePart::Whole,
            mode: None,
            announce,
            shares_gate,
            reviewed: None,
            fail_on: Vec::new(),
            only: Vec::new(),
        };
        let ended = apply_wave(context, checkout, &RunDirectory::open(&checkout.folder("report"))?, &task)?;
        console::print(&render::summary(&ended.built.report, &Query::default(), console::style().brief()))?;
        super::apply_verdict::print_what_moved(&ended)?;
        match ended.error {
            Some(error) => Err(error),
            None => Ok(ended),
        }
    }

    /// Writes the live environments to the store. The ledger is read after the store's document, so that no job puts an
    /// older list over a newer one.
    fn list_in_store(&self) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let list = |list: &mut Environments| {
            let mut environments: Vec<_> = self.live()?.into_values().map(|live| live.environment).collect();
            for environment in &mut environments {
                let mut run = Run::default();
                facts::set_pull_request(&mut run, self.forge, environment.pull_request);
                environment.pull_request_url = run.pull_request_url;
            }
            set_environments(list, &self.run.project, environments, jiff::Timestamp::now());
            Ok(())
        };
        store.update_environments(&self.run.project, list)
    }
}

fn environment(number: u64, live: &Live) -> EphemeralEnv {
    EphemeralEnv { suffix: format!("-pr-{number}"), applied: live.roots.clone(), ..EphemeralEnv::default() }
}

/// The result of each root: `done`, or failed. A root that was not reached, because another failed first, counts as
/// failed.
fn results(ended: &Ended, done: EventResult) -> Vec<EventRoot> {
    let result = |root: &Root| {
        let is_done = ended.times.applying.is_some()
            && !root.is_failed()
            && (root.applied_changes.is_some() || !root.would_act());
        let location = ended.locations.get(&root.path).cloned().unwrap_or_default();
        EventRoot {
            root: root.path.clone(),
            location,
            result: if is_done { done } else { EventResult::Failed },
            wrote_state: root.has_applied_changes(),
        }
    };
    ended.built.report.roots.iter().map(result).collect()
}
