//! What a run knows before it plans: the repository's config, its roots, and which of them a change reaches.

mod base;
mod changes;
mod code;
mod config;
mod deleted;
mod earlier;
mod ephemeral;
mod merge;
mod parallelism;
mod roots;
mod turn;
mod units;

use std::collections::BTreeMap;

use terragucci_core::ForgeKind;
use terragucci_model::Error;
use terragucci_model::schema::Run;
use terragucci_model::text::listed;
use terragucci_pipeline::changes::{
    Change, carry_gates, hold_as_atlantis_does, hold_successors, newly_inferred, uncommitted_notice,
};
use terragucci_pipeline::gate::Record;
use terragucci_pipeline::graph::Selection;
use terragucci_pipeline::layout::PlainRoot;
use terragucci_pipeline::ledger::Scope;
use terragucci_pipeline::paths::{ancestors, is_within, resolved};
use terragucci_pipeline::settings::CONFIG_NAMES;
use terragucci_pipeline::shares::Workload;
use terragucci_pipeline::{Globs, Repository, RunMode};

use self::changes::CheckoutAndFork;
use self::code::Found;
use self::config::Judged;
use super::git::Base;
use super::recorder::Recorder;
use super::tools::Binaries;
use super::{Checkout, scope_of};
use crate::args::RepositoryArgs;
use crate::forge::CiEnvironment;
use crate::judging::named_base;
use crate::{Result, console, facts};

pub use self::changes::Changes;
pub use self::config::{config_at, config_in, settings_at};
pub use self::deleted::Deleted;
pub use self::turn::Turn;

pub struct RunContext {
    pub repository: Repository,
    pub selection: Selection,
    /// The plain roots as the base has them, wherever the change may have altered them.
    pub earlier_roots: Vec<PlainRoot>,
    /// The roots that the change deletes, and whose states no other takes over.
    pub deleted: BTreeMap<String, Deleted>,
    pub base: Option<Base>,
    /// The commit whose rules judge the run: the base, or its nearest ancestor whose rules can be read.
    pub judge: Option<Base>,
    pub has_policy_at_base: bool,
    /// The repository as `host/path`. The run's own name for it also has the label of `scope`.
    pub project: String,
    pub scope: Scope,
    /// Set for an apply to the real states.
    pub recorder: Option<Recorder>,
    /// The ledger has no base yet.
    lacks_recorded_base: bool,
    /// The selected roots that a commit last applied which is not in this one's history.
    pub apart: Vec<String>,
    pub turn: Turn,
    /// Facts about this run that a reviewer should know. They go into the report.
    pub notices: Vec<String>,
    pub binaries: Binaries,
    pub forge: ForgeKind,
    pub run: Run,
    /// How many roots to work on at once.
    pub parallelism: usize,
}

impl RunContext {
    pub fn new(args: &RepositoryArgs, checkout: &Checkout, mode: RunMode) -> Result<Self> {
        let scope = scope_of(&checkout.top, checkout.config.as_deref());
        let mut recorder = mode.applies().then(|| Recorder::open(checkout, &scope)).transpose()?;
        let (base, lacks_recorded_base) = match &mut recorder {
            Some(recorder) => {
                base::of_apply(args.base.clone(), checkout, recorder).map(|(base, is_new)| (Some(base), is_new))?
            }
            None => {
                let name = named_base(args.base.clone()).filter(|_| !mode.checks_drift());
                (name.map(|name| base::fetched(Base::fetched(name, &checkout.top))).transpose()?, false)
            }
        };
        let project = facts::project(args.project.as_deref());
        let judged = config::load(checkout, base.as_ref(), &project, &mode)?;
        let record = recorder.as_ref().map(Recorder::read).transpose()?.unwrap_or_default();
        let mut context =
            Self { recorder, lacks_recorded_base, ..Self::judged(args, checkout, mode, base, scope, judged, &record)? };
        if let Some((recorder, base)) = context.recorder.as_ref().zip(context.base.as_ref()) {
            context.repository.settings.check_gate_is_known()?;
            refuse_unread_config(&context.repository, checkout)?;
            let edits = Changes::uncommitted(&context.repository, &checkout.top).map(|edits| edits.files);
            context.notices.extend(uncommitted_notice(&context.repository, edits.unwrap_or_default()));
            if !recorder.has_ledger() {
                console::warning(
                    "there is no remote `origin` for the ledger, so every root of the wave applies, in any order",
                );
            }
            // A repository's first config may need a second try. It is held to its base only once a gate has stopped
            // it.
            if config::has_config(base, checkout) {
                context.keep_base()?;
            }
        }
        Ok(context)
    }

    /// The checkout by its own config, and compared with nothing.
    pub fn of_checkout(args: &RepositoryArgs, checkout: &Checkout) -> Result<Self> {
        let scope = scope_of(&checkout.top, checkout.config.as_deref());
        let judged = config::load(checkout, None, &facts::project(args.project.as_deref()), &RunMode::Plan)?;
        Self::judged(args, checkout, RunMode::Plan, None, scope, judged, &Record::default())
    }

    /// Records the base in the ledger if that has none, so that a later push is not judged by this one's rules.
    pub fn keep_base(&self) -> Result<()> {
        match self.recorder.as_ref().zip(self.base.as_ref()).filter(|_| self.lacks_recorded_base) {
            Some((recorder, base)) => recorder.keep_base(base),
            None => Ok(()),
        }
    }

    fn judged(
        args: &RepositoryArgs,
        checkout: &Checkout,
        mode: RunMode,
        base: Option<Base>,
        scope: Scope,
        judged: Judged,
        record: &Record,
    ) -> Result<Self> {
        let Judged { mut settings, judge, has_policy_at_base, own_gates, mut notices } = judged;
        let project = facts::project(args.project.as_deref());
        if !args.canary.is_empty() {
            settings.canary = Globs::new(&args.canary);
        }
        let forge = CiEnvironment::get().forge(args.forge.or(settings.config.forge));
        let mut run = facts::run(forge, Some(&scope.labelled(&project)), None);
        run.stage = mode.stage();
        let measured_against = base.as_ref().filter(|_| !mode.applies());
        run.base = measured_against
            .map(|base| run.base.take().unwrap_or_else(|| base.name.trim_start_matches("origin/").into()));

        let found = Found::in_checkout(checkout)?;
        let modules = found.modules(checkout);
        let name = args.binary.clone().or(settings.config.binary.clone());
        let binaries = Binaries::new(name, checkout, modules.values().any(|module| module.has_tofu_files));
        run.binary.clone_from(&binaries.name);
        let head = Base::new("HEAD".into(), &checkout.top);
        let mut repository =
            Repository { settings, prefix: head.prefix().into(), modules, mode, ..Repository::default() };
        let layers = layers(args.layers.as_deref().unwrap_or_default());
        let read = |path: &str| checkout.read(path);
        if args.terragrunt || found.has_terragrunt() {
            units::add_units(
                &mut repository,
                &found.stack_files(),
                &layers,
                checkout,
                found.tree(&read),
                &binaries,
                &mut notices,
            )?;
        }
        roots::add_roots(&mut repository, &layers, (checkout, &binaries), found.tree(&read))?;
        repository.graph.follow_links(&found.links);
        notices.extend(refuse_missing_submodules(&mut repository, &head));

        let changes = base.as_ref().map(|base| changes_of(&repository.mode, base)).transpose()?.flatten();
        let roots_before = |changes: &Changes| earlier::earlier_roots(&repository, changes, &found, checkout, &project);
        let earlier_roots = changes.as_ref().map(roots_before).unwrap_or_default();
        let selection_of = |Changes { fork, files }: &Changes, earlier: &[PlainRoot], notices: &mut _| {
            let (versions, config) = (&CheckoutAndFork(checkout, fork), config_in(checkout));
            let change = Change { files, versions, earlier, config: config.as_deref(), is_listed: !layers.is_empty() };
            change.selection(&repository, notices)
        };
        let (mut selection, removed) = match &changes {
            // The ledger narrows the roots of an apply later.
            Some(changes) if repository.mode.applies() => {
                let removed = if layers.is_empty() {
                    selection_of(changes, &earlier_roots, &mut notices).removed
                } else {
                    Vec::new()
                };
                (
                    Selection { removed: removed.clone(), ..Selection::all(&repository.graph, "it is in the wave") },
                    removed,
                )
            }
            Some(changes) => {
                let mut selection = selection_of(changes, &earlier_roots, &mut notices);
                if let Some(base) = &base {
                    notices.extend(merge::add_due_roots(&mut selection, base, &repository, checkout, &scope));
                    notices.extend(merge::behind_notice(base, &changes.fork, &selection, &repository, checkout));
                }
                (selection.clone(), selection.removed)
            }
            None if repository.mode.checks_drift() => {
                (Selection::all(&repository.graph, "drift checks every root"), Vec::new())
            }
            None => (Selection::all(&repository.graph, "there is no base to compare with"), Vec::new()),
        };
        let mut deleted =
            changes.as_ref().map(|changes| deleted::without_heirs(&removed, &changes.fork)).unwrap_or_default();
        // A root may have come, applied and gone again since the base.
        let gone =
            record.recent_roots().filter(|root| layers.is_empty() && !repository.graph.roots.contains_key(*root));
        for (root, commit) in gone.filter_map(|root| Some((root, record.last_applied(root)?))) {
            if let Ok(changes) = Changes::against(Base::fetched(commit.id.clone(), &checkout.top)) {
                let removed = selection_of(&changes, &roots_before(&changes), &mut Vec::new()).removed;
                deleted.extend(deleted::without_heirs(&removed, &changes.fork).remove_entry(root));
            }
        }
        if repository.graph.roots.is_empty() && selection.removed.is_empty() {
            return Err(no_roots(&repository, checkout));
        }
        if let Some(changes) = changes.as_ref().filter(|_| !repository.mode.applies()) {
            roots::refuse_likely_roots(&mut repository, &mut selection, &changes.files);
        }
        narrow(&mut selection, &repository, &Globs::new(&args.root))?;
        if repository.mode.checks_drift()
            && (selection.roots.len() < repository.graph.roots.len() || !repository.has_every_root)
        {
            run.only_roots =
                if layers.is_empty() { args.root.clone() } else { selection.roots.keys().cloned().collect() };
            notices.push(format!("this check covers only {}", listed(run.only_roots.iter(), 20)));
        }
        if own_gates.is_looser_than(&repository.settings.config.gate, repository.graph.roots.keys()) {
            notices.push(config::overruled_notice("gate", &repository.mode));
        }
        notices.extend(carry_gates(&mut repository, &earlier_roots));
        // The report has the gate, so this is no notice of every run.
        if let Some(held) = hold_as_atlantis_does(&mut repository, &earlier_roots) {
            console::note(&held);
        }
        notices.extend(newly_inferred(&repository, &earlier_roots));
        if let Some(base) = &base {
            hold_successors(&mut repository, &removed, &|folder| {
                base.has_entry(folder) == Ok(false) && base.is_tracked(folder)
            });
        }
        let faults = repository.plain.keys().filter_map(|root| repository.graph.roots.get(root)?.fault.as_ref());
        let faults: std::collections::BTreeSet<_> = faults.collect();
        for warning in repository.graph.warnings.iter().chain(faults) {
            console::warning(warning);
        }
        let parallelism = args.parallelism.map_or_else(|| parallelism::by_default(&repository), usize::from);
        Ok(Self {
            repository,
            selection,
            earlier_roots,
            deleted,
            base,
            judge,
            has_policy_at_base,
            project,
            scope,
            recorder: None,
            lacks_recorded_base: false,
            apart: Vec::new(),
            turn: Turn::default(),
            notices,
            binaries,
            forge,
            run,
            parallelism,
        })
    }

    /// Narrows the selection to one of `count` shares, which are counted from 1. Every job must get the same shares, so
    /// they depend on the code alone.
    pub fn keep_share(&mut self, number: usize, count: usize) {
        let workload = Workload::new(&self.repository, self.selection.roots.keys());
        let own = workload.shares(count).swap_remove(number - 1);
        self.selection.roots.retain(|root, _| own.contains(root.as_str()));
        self.selection.removed.retain(|_| number == 1);
    }

    pub fn last_wave(&self) -> u32 {
        self.repository.graph.roots.values().map(|node| node.wave).max().unwrap_or(0)
    }
}

/// Fails if a config lies between the top and a root. Configs are only looked for upwards, so that one would be
/// ignored, and its gate with it.
fn refuse_unread_config(repository: &Repository, checkout: &Checkout) -> Result<()> {
    let is_unread = |folder: &&str| *folder != "." || checkout.config.is_none();
    let folders = repository.graph.roots.values().flat_map(|node| ancestors(&node.folder)).filter(is_unread);
    let own = config_in(checkout);
    let mut configs = folders.flat_map(|folder| CONFIG_NAMES.map(|name| resolved(folder, name)));
    match configs.find(|path| checkout.path(path).exists() && Some(path) != own.as_ref()) {
        Some(path) => {
            Err(Error::refused(format!("nothing applies, because {path} governs some of these roots and was not read"))
                .with_hint("run this in its folder, and leave its roots out of any config above, with `roots`"))
        }
        None => Ok(()),
    }
}

/// Reads `--layers`, such as `a,b;c`: commas separate roots, and semicolons separate layers.
fn layers(written: &str) -> Vec<Vec<String>> {
    let layer = |layer: &str| {
        layer.split(',').map(str::trim).filter(|root| !root.is_empty()).map(|root| resolved(".", root)).collect()
    };
    written.split(';').map(layer).filter(|layer: &Vec<_>| !layer.is_empty()).collect()
}

/// What a run's code is compared with. An ephemeral environment is compared with nothing.
fn changes_of(mode: &RunMode, base: &Base) -> Result<Option<Changes>> {
    match mode {
        RunMode::Apply => Changes::against(base.clone()).map(Some),
        RunMode::Plan => Changes::since(base).map(Some).map_err(|cause| {
            Error::refused(format!("the base, {}, cannot be compared: {}", base.name, cause.message()))
                .with_hint("fetch its history, or name another commit in --base")
        }),
        RunMode::Drift | RunMode::Ephemeral(_) => Ok(None),
    }
}

/// Refuses the roots that use a submodule which is not checked out. Returns a notice on those that may hold roots.
fn refuse_missing_submodules(repository: &mut Repository, head: &Base) -> Option<String> {
    let is_empty =
        |path: &String| std::fs::read_dir(head.top().join(path)).map_or(true, |mut all| all.next().is_none());
    let mut missing =
        Vec::from_iter(head.submodules().unwrap_or_default().into_iter().map(|(path, _)| path).filter(is_empty));
    repository.graph.refuse_missing(&missing);
    let parts = repository.graph.parts();
    missing.retain(|path| is_within(path, ".") && !parts.iter().any(|part| is_within(part, path)));
    (!missing.is_empty()).then(|| {
        format!("these submodules are not checked out, so no root in them is planned: {}", listed(missing.iter(), 20))
    })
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
        None if !repository.leftovers.likely_roots.is_empty() => {
            repository.leftovers.proposal(&repository.plain).unwrap_or_default()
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
