//! Getting to know a repository: its config, its roots, and which of them a change reaches.

mod changes;
mod code;
mod config;
mod copy;
mod units;

use terragucci_core::ForgeKind;
use terragucci_model::Error;
use terragucci_model::schema::{Run, Stage};
use terragucci_model::text::listed;
use terragucci_pipeline::Globs;
use terragucci_pipeline::graph::{Order, Selection, discover_roots, plain_graph};
use terragucci_pipeline::paths::{ancestors, resolved};
use terragucci_pipeline::report::Repository;
use terragucci_pipeline::settings::Settings;

use super::Workplace;
use super::git::Base;
use super::tools::Binaries;
use crate::args::RepositoryArgs;
use crate::forge::CiEnvironment;
use crate::settings::{CONFIG_NAMES, variable};
use crate::{Result, console, facts};

pub use self::config::{PolicyPlace, settings_at};

pub struct Survey {
    pub repository: Repository,
    pub selection: Selection,
    pub base: Option<Base>,
    pub policy_place: PolicyPlace,
    /// For the reviewer, and so for the report.
    pub notices: Vec<String>,
    pub binaries: Binaries,
    pub forge: ForgeKind,
    pub run: Run,
    /// How many roots to work on at once.
    pub parallelism: usize,
}

/// The settings of a run, and where they come from.
struct Judged {
    project: String,
    base: Option<Base>,
    settings: Settings,
    policy_place: PolicyPlace,
    notices: Vec<String>,
}

/// The base that a flag, `TG_BASE` or a pull request's job names.
pub fn named_base(flag: Option<String>) -> Option<String> {
    let target = CiEnvironment::get().target_branch();
    flag.or_else(|| variable("TG_BASE"))
        .or(target.map(|branch| format!("origin/{branch}")))
        .filter(|name| !name.is_empty())
}

impl Survey {
    pub fn new(args: &RepositoryArgs, place: &Workplace, stage: Stage) -> Result<Self> {
        let is_apply = stage == Stage::Apply;
        let base = match named_base(args.base.clone()).filter(|_| stage != Stage::Drift) {
            None if is_apply => Some(base_of_apply(place)?),
            named => named.map(|name| Base::new(name, &place.top)),
        };
        let (project, mut notices) = (facts::project(args.project.as_deref()), Vec::new());
        let (settings, policy_place) = config::load(place, base.as_ref(), &project, is_apply, &mut notices)?;
        let mut survey = Self::judged(args, place, stage, Judged { project, base, settings, policy_place, notices })?;
        if let Some(base) = survey.base.as_ref().filter(|_| is_apply) {
            refuse_unread_config(&survey.repository, place)?;
            survey
                .notices
                .extend(changes::deletions(&survey.repository, base, place).filter(|_| args.layers.is_none()));
            survey.notices.extend(changes::uncommitted(&survey.repository, place));
        }
        Ok(survey)
    }

    fn judged(args: &RepositoryArgs, place: &Workplace, stage: Stage, judged: Judged) -> Result<Self> {
        let Judged { project, base, mut settings, policy_place, mut notices } = judged;
        let (is_drift, is_apply) = (stage == Stage::Drift, stage == Stage::Apply);
        settings.check_redaction()?;
        if !args.canary.is_empty() {
            settings.canary = Globs::new(&args.canary)?;
        }
        let forge = CiEnvironment::get().forge(args.forge.or(settings.config.forge));
        let mut run = facts::run(forge, Some(&project), None);
        run.stage = stage;
        let measured_against = base.as_ref().filter(|_| !is_apply);
        run.base = measured_against
            .map(|base| run.base.take().unwrap_or_else(|| base.name.trim_start_matches("origin/").into()));

        let changes = measured_against.map(changes::Changes::since);
        let found = code::find(place)?;
        let name = args.binary.clone().or(settings.config.binary.clone());
        let binaries = Binaries::new(name, place, found.modules.values().any(|module| module.has_tofu_files));
        run.binary.clone_from(&binaries.name);
        let mut repository =
            Repository { settings, modules: found.modules, is_drift, is_apply, ..Repository::default() };
        let layers = layers(args.layers.as_deref().unwrap_or_default());
        if args.terragrunt || found.has_terragrunt {
            units::add_units(&mut repository, &found.stack_files, &layers, place, &binaries)?;
            notices.extend(units::plain_roots_left_out(&repository).filter(|_| layers.is_empty()));
        } else {
            add_roots(&mut repository, &layers, place)?;
        }
        let found = || discover_roots(&repository.modules, repository.settings.roots.as_ref());
        repository.has_every_root = layers.is_empty()
            || (!repository.uses_terragrunt && found().iter().all(|root| repository.graph.roots.contains_key(root)));
        let mut selection =
            changes::selection(&repository, base.as_ref().zip(changes), place, !layers.is_empty(), &mut notices);
        if repository.graph.roots.is_empty() && selection.removed.is_empty() {
            return Err(no_roots(&repository, place));
        }
        narrow(&mut selection, &repository, &Globs::new(&args.root)?)?;
        if is_drift && (selection.roots.len() < repository.graph.roots.len() || !repository.has_every_root) {
            run.only_roots =
                if layers.is_empty() { args.root.clone() } else { selection.roots.keys().cloned().collect() };
            notices.push(format!("this check covers only {}", listed(run.only_roots.iter(), 20)));
        }
        let faults = repository.graph.roots.values().filter_map(|node| node.fault.as_ref());
        let faults: std::collections::BTreeSet<_> = faults.filter(|_| repository.units.is_empty()).collect();
        repository.graph.warnings.iter().chain(faults).for_each(|warning| console::warning(warning));
        let parallelism = args.parallelism.map_or_else(|| default_parallelism(&repository), usize::from);
        Ok(Self { repository, selection, base, policy_place, notices, binaries, forge, run, parallelism })
    }

    pub fn last_wave(&self) -> u32 {
        self.repository.graph.roots.values().map(|node| node.wave).max().unwrap_or(0)
    }

    /// An apply plans every root of its wave, whatever changed.
    pub fn select_wave(&mut self, wave: u32) {
        let graph = &self.repository.graph;
        self.selection = Selection::all(graph, "an apply plans its whole wave");
        self.selection.roots.retain(|path, _| graph.roots[path].wave == wave);
    }
}

/// A config is looked for upwards, so one further down would be passed over, and its gate with it.
fn refuse_unread_config(repository: &Repository, place: &Workplace) -> Result<()> {
    let folders = repository.graph.roots.keys().flat_map(|root| ancestors(root)).filter(|_| place.config.is_none());
    let mut configs = folders.flat_map(|folder| CONFIG_NAMES.map(|name| resolved(folder, name)));
    configs.find(|path| place.path(path).exists()).map_or(Ok(()), |path| {
        Err(Error::refused(format!("nothing applies, because {path} governs some of these roots and was not read"))
            .with_hint("run this in its folder"))
    })
}

/// After a rebase, HEAD's parent is one of the change's own commits, and only the push knows what was there before.
fn base_of_apply(place: &Workplace) -> Result<Base> {
    let before_push = CiEnvironment::get().commit_before_push();
    Base::before_head(before_push, &place.top).map_err(|cause| {
        Error::refused(format!("nothing applies, because the rules come from the commit before this one, and {cause}"))
            .with_hint("commit the code, and run this in its repository")
    })
}

/// `a,b;c`.
fn layers(written: &str) -> Vec<Vec<String>> {
    let layer = |layer: &str| {
        layer.split(',').map(str::trim).filter(|root| !root.is_empty()).map(|root| resolved(".", root)).collect()
    };
    written.split(';').map(layer).filter(|layer: &Vec<_>| !layer.is_empty()).collect()
}

fn add_roots(repository: &mut Repository, layers: &[Vec<String>], place: &Workplace) -> Result<()> {
    let Repository { settings, modules, graph, .. } = repository;
    code::add_folders(modules, layers.concat(), place);
    if let Some(missing) = layers.iter().flatten().find(|root| !modules.contains_key(*root)) {
        return Err(not_listed(missing));
    }
    let mut roots = if layers.is_empty() { discover_roots(modules, settings.roots.as_ref()) } else { layers.concat() };
    roots.sort();
    roots.dedup();
    let order = Order { canary: &settings.canary, after: &settings.after, layers };
    *graph = plain_graph(&roots, modules, &variable("TF_WORKSPACE").unwrap_or_else(|| "default".into()), &order)?;
    Ok(())
}

fn not_listed(root: &str) -> Error {
    Error::usage(format!("--layers names {root}, which is no root"))
        .with_hint("give paths from the top of the repository")
}

fn no_roots(repository: &Repository, place: &Workplace) -> Error {
    let hint = match &repository.settings.roots {
        Some(globs) => format!("no folder of .tf files matches `roots` ({globs})"),
        None if repository.modules.is_empty() => {
            "run this at the top of a repository of Terraform, OpenTofu or Terragrunt code".into()
        }
        None => "a root has a `backend`, `cloud` or `provider` block; name any others under `roots` in terragucci.yml"
            .into(),
    };
    Error::usage(format!("there is no root under {}", place.top.display())).with_hint(hint)
}

fn narrow(selection: &mut Selection, repository: &Repository, wanted: &Globs) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    selection.roots.retain(|path, _| wanted.matches(path));
    selection.removed.retain(|root| wanted.matches(&root.path));
    if selection.removed.is_empty() && !repository.graph.roots.keys().any(|path| wanted.matches(path)) {
        return Err(Error::usage(format!("--root {wanted} matches no root")).with_hint("`terragucci roots` lists them"));
    }
    Ok(())
}

fn default_parallelism(repository: &Repository) -> usize {
    let (settings, address) = (&repository.settings, variable("TF_HTTP_ADDRESS"));
    let mut units = repository.units.values().filter_map(|unit| unit.rendered.as_ref());
    let uses_gitlab = repository.modules.values().any(|module| module.uses_gitlab_state(address.as_deref()))
        || units.any(|unit| unit.uses_gitlab_state);
    match (uses_gitlab, repository.units.is_empty()) {
        (gitlab, true) => settings.parallelism.unwrap_or(if gitlab { 3 } else { 4 }),
        (gitlab, false) => {
            settings.terragrunt.parallelism.or(settings.parallelism).unwrap_or(if gitlab { 3 } else { 16 })
        }
    }
}
