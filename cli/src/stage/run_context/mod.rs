//! What a run knows before it plans: the repository's config, its roots, and which of them a change reaches.

mod changes;
mod code;
mod config;
mod ephemeral;
mod units;

use terragucci_core::ForgeKind;
use terragucci_model::Error;
use terragucci_model::schema::Run;
use terragucci_model::text::listed;
use terragucci_pipeline::graph::{Order, Selection, discover_roots, plain_graph};
use terragucci_pipeline::paths::{ancestors, resolved};
use terragucci_pipeline::settings::Settings;
use terragucci_pipeline::{Globs, Repository, RunMode};

use super::Checkout;
use super::git::Base;
use super::tools::Binaries;
use crate::args::RepositoryArgs;
use crate::environment::variable;
use crate::forge::CiEnvironment;
use crate::settings::CONFIG_NAMES;
use crate::{Result, console, facts};

pub use self::config::{PolicyPlace, settings_at};

pub struct RunContext {
    pub repository: Repository,
    pub selection: Selection,
    pub base: Option<Base>,
    pub policy_place: PolicyPlace,
    /// Facts about this run that a reviewer should know. They go into the report.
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

impl RunContext {
    pub fn new(args: &RepositoryArgs, checkout: &Checkout, mode: RunMode) -> Result<Self> {
        let base = match named_base(args.base.clone()) {
            _ if mode.checks_drift() => None,
            Some(name) => Some(Base::new(name, &checkout.top)),
            None if mode.applies() => Some(base_of_apply(checkout)?),
            None => None,
        };
        let project = facts::project(args.project.as_deref());
        let mut notices = Vec::new();
        let (settings, policy_place) = config::load(checkout, base.as_ref(), &project, &mode, &mut notices)?;
        let mut context =
            Self::judged(args, checkout, mode, Judged { project, base, settings, policy_place, notices })?;
        if context.repository.mode.applies()
            && let Some(base) = &context.base
        {
            refuse_unread_config(&context.repository, checkout)?;
            if args.layers.is_none() {
                context.notices.extend(changes::deletions(&context.repository, base, checkout));
            }
            context.notices.extend(changes::uncommitted(&context.repository, checkout));
        }
        Ok(context)
    }

    fn judged(args: &RepositoryArgs, checkout: &Checkout, mode: RunMode, judged: Judged) -> Result<Self> {
        let Judged { project, base, mut settings, policy_place, mut notices } = judged;

        settings.check_redaction()?;
        if !args.canary.is_empty() {
            settings.canary = Globs::new(&args.canary);
        }
        let forge = CiEnvironment::get().forge(args.forge.or(settings.config.forge));
        let mut run = facts::run(forge, Some(&project), None);
        run.stage = mode.stage();
        let measured_against = base.as_ref().filter(|_| !mode.applies());
        run.base = measured_against
            .map(|base| run.base.take().unwrap_or_else(|| base.name.trim_start_matches("origin/").into()));

        let changes = measured_against.map(changes::Changes::since);
        let found = code::find(checkout)?;
        let name = args.binary.clone().or(settings.config.binary.clone());
        let binaries = Binaries::new(name, checkout, found.modules.values().any(|module| module.has_tofu_files));
        run.binary.clone_from(&binaries.name);
        let mut repository = Repository { settings, modules: found.modules, mode, ..Repository::default() };
        let layers = layers(args.layers.as_deref().unwrap_or_default());
        if args.terragrunt || found.has_terragrunt {
            units::add_units(&mut repository, &found.stack_files, &layers, checkout, &binaries)?;
            notices.extend(units::plain_roots_left_out(&repository).filter(|_| layers.is_empty()));
        } else {
            add_roots(&mut repository, &layers, checkout)?;
        }
        let found = || discover_roots(&repository.modules, repository.settings.roots.as_ref());
        repository.has_every_root = layers.is_empty()
            || (!repository.uses_terragrunt && found().iter().all(|root| repository.graph.roots.contains_key(root)));
        let mut selection =
            changes::selection(&repository, base.as_ref().zip(changes), checkout, !layers.is_empty(), &mut notices);
        if repository.graph.roots.is_empty() && selection.removed.is_empty() {
            return Err(no_roots(&repository, checkout));
        }
        narrow(&mut selection, &repository, &Globs::new(&args.root))?;
        if repository.mode.checks_drift()
            && (selection.roots.len() < repository.graph.roots.len() || !repository.has_every_root)
        {
            run.only_roots =
                if layers.is_empty() { args.root.clone() } else { selection.roots.keys().cloned().collect() };
            notices.push(format!("this check covers only {}", listed(run.only_roots.iter(), 20)));
        }
        let faults = repository.graph.roots.values().filter_map(|node| node.fault.as_ref());
        let faults: std::collections::BTreeSet<_> = faults.filter(|_| repository.units.is_empty()).collect();
        for warning in repository.graph.warnings.iter().chain(faults) {
            console::warning(warning);
        }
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

/// Fails if a config lies between the top and a root. Configs are only looked for upwards, so that one would be
/// ignored, and its gate with it.
fn refuse_unread_config(repository: &Repository, checkout: &Checkout) -> Result<()> {
    let folders = repository.graph.roots.keys().flat_map(|root| ancestors(root)).filter(|_| checkout.config.is_none());
    let mut configs = folders.flat_map(|folder| CONFIG_NAMES.map(|name| resolved(folder, name)));
    match configs.find(|path| checkout.path(path).exists()) {
        Some(path) => {
            Err(Error::refused(format!("nothing applies, because {path} governs some of these roots and was not read"))
                .with_hint("run this in its folder"))
        }
        None => Ok(()),
    }
}

/// After a rebase, HEAD's parent is one of the change's own commits, and only the push knows what was there before.
fn base_of_apply(checkout: &Checkout) -> Result<Base> {
    let before_push = CiEnvironment::get().commit_before_push();
    Base::before_head(before_push, &checkout.top).map_err(|cause| {
        Error::refused(format!("nothing applies, because the rules come from the commit before this one, and {cause}"))
            .with_hint("commit the code, and run this in its repository")
    })
}

/// Reads `--layers`, such as `a,b;c`: commas separate roots, and semicolons separate layers.
fn layers(written: &str) -> Vec<Vec<String>> {
    let layer = |layer: &str| {
        layer.split(',').map(str::trim).filter(|root| !root.is_empty()).map(|root| resolved(".", root)).collect()
    };
    written.split(';').map(layer).filter(|layer: &Vec<_>| !layer.is_empty()).collect()
}

fn add_roots(repository: &mut Repository, layers: &[Vec<String>], checkout: &Checkout) -> Result<()> {
    let Repository { settings, modules, graph, .. } = repository;
    code::add_folders(modules, layers.concat(), checkout);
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

fn no_roots(repository: &Repository, checkout: &Checkout) -> Error {
    let hint = match &repository.settings.roots {
        Some(globs) => format!("no folder of .tf files matches `roots` ({globs})"),
        None if repository.modules.is_empty() => {
            "run this at the top of a repository of Terraform, OpenTofu or Terragrunt code".into()
        }
        None => "a root has a `backend`, `cloud` or `provider` block; name any others under `roots` in terragucci.yml"
            .into(),
    };
    Error::usage(format!("there is no root under {}", checkout.top.display())).with_hint(hint)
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
    let settings = &repository.settings;
    let address = variable("TF_HTTP_ADDRESS");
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
