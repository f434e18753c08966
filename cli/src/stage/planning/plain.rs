//! Planning one Terraform or OpenTofu root.

use std::fs;
use std::path::{Path, PathBuf};

use terragucci_model::Error;
use terragucci_model::schema::{Moment, ReadOutputs};
use terragucci_model::text::listed;
use terragucci_pipeline::code::is_code;
use terragucci_pipeline::ephemeral::EphemeralEnv;
use terragucci_pipeline::graph::{Link, Node};
use terragucci_pipeline::linking::{Linked, linked_files, read_of};
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::report::UiStream;
use terragucci_pipeline::{RunMode, StateFacts};

use super::saved::backend_in;
use super::{Done, Earlier, Planner, RootRun, deferred, mirror};
use crate::environment::variable;
use crate::stage::checkout::write;
use crate::stage::failure::{RootFailure, without_hint};
use crate::stage::process::{locked, run};
use crate::stage::tools::Binary;
use crate::{Result, host};

pub(super) fn plan(mut root_run: RootRun<'_>, earlier: Earlier<'_>) -> Done {
    let planner = root_run.planner;
    let node = &planner.context.repository.graph.roots[root_run.root];
    let is_unapplied = |upstream: &&str| match earlier.plan_of(upstream) {
        // The upstream is being checked at the same time, so its folder is in use.
        _ if root_run.mode().checks_drift() && earlier.is_selected(upstream) => false,
        // A live root has no state to look at.
        _ if planner.context.repository.live_module(upstream).is_some() => false,
        Ok(plan) => !plan.had_state,
        Err(_) => planner.state_of(upstream).is_some_and(StateFacts::is_empty),
    };
    let mut unapplied: Vec<_> = node.reads.iter().map(|link| link.upstream.as_str()).filter(is_unapplied).collect();
    unapplied.dedup();
    if !unapplied.is_empty() && matches!(root_run.mode(), RunMode::Plan) {
        let why = format!("it reads the state of {}, which has not been applied yet", listed(unapplied.iter(), 5));
        return Done { deferred: Some(deferred(root_run.root, unapplied, why)), ..Done::default() };
    }
    let mut failure = run_commands(&mut root_run, node, earlier).err();
    if !unapplied.is_empty() {
        let upstreams = listed(unapplied.iter(), 5);
        let cause = match root_run.mode() {
            RunMode::Apply => Some(format!("it reads the state of {upstreams}, whose wave has not applied")),
            RunMode::Ephemeral(_) => Some(format!(
                "an ephemeral environment reads the real state of {upstreams}, which has not been applied"
            )),
            RunMode::Plan | RunMode::Drift => None,
        };
        if let Some(cause) = cause {
            failure = failure.map(|failure| failure.explained_by(cause));
        }
    }
    Done { attempt: Some(root_run.finish(failure)), ..Done::default() }
}

fn run_commands(root_run: &mut RootRun<'_>, node: &Node, earlier: Earlier<'_>) -> std::result::Result<(), RootFailure> {
    let root = root_run.root;
    let links = if root_run.mode().checks_drift() { &[][..] } else { &node.reads };
    root_run.attempt.reads =
        links.iter().map(|link| read_of(link, earlier.plan_of(&link.upstream).map(|plan| &plan.outputs))).collect();
    let binary = root_run.planner.binary_of(root)?;
    root_run.attempt.binary = Some(binary.facts.clone());
    root_run.run_steps(Moment::BeforeInit)?;
    let span = root_run.span.child(format!("{} init", binary.facts.name));
    match root_run.mode().ephemeral() {
        Some(environment) => init_ephemeral(root_run, &binary, environment, node)?,
        None => binary.init(root, Path::new(root), node.may_need_providers, &[])?,
    }
    drop(span);
    root_run.run_steps(Moment::AfterInit)?;
    root_run.run_steps(Moment::BeforePlan)?;
    let linked = link(root_run, links, earlier).transpose().map(|mirror| plan_in(root_run, &binary, &mirror?));
    if let Some(Err(failure)) = &linked {
        let text = failure.text().unwrap_or_default();
        let cause = root_run
            .attempt
            .stream
            .as_ref()
            .and_then(UiStream::first_error)
            .or(text.lines().next())
            .unwrap_or_default();
        let why = format!("the plan on planned outputs failed: {cause}");
        locked(&root_run.planner.notices).push(format!("{root} may break once its upstreams have applied; {why}"));
        for (read, link) in
            root_run.attempt.reads.iter_mut().zip(links).filter(|(read, _)| read.outputs == ReadOutputs::Planned)
        {
            read.outputs = ReadOutputs::Applied;
            read.why = Some(why.clone());
            read.unknown = earlier
                .plan_of(&link.upstream)
                .map(|plan| plan.outputs.changed_among(link.outputs.as_ref()))
                .unwrap_or_default();
        }
    }
    if !matches!(linked, Some(Ok(()))) {
        plan_in(root_run, &binary, Path::new(root))?;
    }
    let checkout = root_run.planner.checkout;
    root_run.save(&checkout.path(root), &checkout.data_folder(root), Default::default())?;
    Ok(root_run.run_steps(Moment::AfterPlan)?)
}

fn init_ephemeral(root_run: &RootRun<'_>, binary: &Binary<'_>, environment: &EphemeralEnv, node: &Node) -> Result<()> {
    let root = root_run.root;
    let checkout = root_run.planner.checkout;
    // `init` would migrate a state that it finds here into the environment's, whose destroy would then remove the real
    // resources.
    let state = checkout.path(root).join("terraform.tfstate");
    let aside = root_run.folder.join("original.tfstate");
    let was_there = fs::rename(&state, &aside).is_ok();
    for name in [".terraform", "terraform.tfstate.d"] {
        _ = fs::remove_dir_all(checkout.path(root).join(name));
    }
    let ended = binary.init(
        root,
        Path::new(root),
        node.may_need_providers,
        environment.settings.get(root).map_or(&[], Vec::as_slice),
    );
    if was_there {
        _ = fs::rename(aside, state);
    }
    ended.and_then(|()| {
        environment.check_backend(root, &backend_in(checkout, &checkout.path(root), &checkout.data_folder(root)))
    })
}

/// A mirror of the root in which it reads planned outputs, if any that it uses will change.
fn link(root_run: &RootRun<'_>, links: &[Link], earlier: Earlier<'_>) -> Result<Option<PathBuf>> {
    let mut reads = Vec::new();
    for link in links.iter().filter(|link| link.fixed.is_none()) {
        let outputs = earlier.plan_of(&link.upstream).ok().map(|plan| &plan.outputs);
        let Some(outputs) = outputs.filter(|outputs| outputs.changes_any(link.outputs.as_ref())) else { continue };
        let state_file = root_run.folder.join(format!("planned-{}.tfstate", reads.len()));
        write(&state_file, outputs.as_state())?;
        reads.push(Linked { link, outputs, state_file: state_file.to_string_lossy().into() });
    }
    if reads.is_empty() {
        return Ok(None);
    }
    let real = root_run.planner.checkout.path(root_run.root);
    let names = fs::read_dir(&real)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let code = names
        .filter(|name| is_code(name))
        .filter_map(|name| Some((name.clone(), host::read_file(&real.join(name)).ok()?)));
    mirror::build(&real, &root_run.folder.join("mirror"), &linked_files(&reads, code.collect())).map(Some)
}

fn plan_in(root_run: &mut RootRun<'_>, binary: &Binary<'_>, folder: &Path) -> std::result::Result<(), RootFailure> {
    let saved = root_run.folder.join("tfplan");
    _ = fs::remove_file(&saved);
    root_run.attempt.plan = None;
    root_run.attempt.text = None;
    root_run.attempt.facts = None;
    let mut ran = root_run.run_plan(binary.command(root_run.root, folder).args(root_run.plan_arguments()).arg("-json"));
    root_run.attempt.stream = UiStream::of(std::mem::take(&mut ran.stdout));
    let mut show = || {
        let _span = root_run.span.child(format!("{} show", binary.facts.name));
        for (flag, name) in [("-json", "plan.json"), ("-no-color", "plan.txt")] {
            let shown =
                run(binary.command(root_run.root, folder).args(["show", flag]).arg(&saved)).or_failure("show")?;
            write(&root_run.folder.join(name), shown.stdout)?;
        }
        root_run.take_plan()
    };
    if ran.is_ok() {
        return Ok(show()?);
    }
    // A plan that failed part way is still saved, with what it had found and with the marks of its secrets.
    if saved.exists() {
        _ = show();
    }
    Err(if root_run.attempt.has_failed() { RootFailure::InStream } else { Error::io(ran.failure("plan", 40)).into() })
}

impl Planner<'_> {
    pub(super) fn binary_of(&self, root: &str) -> Result<Binary<'_>> {
        let repository = &self.context.repository;
        Binary::of(root, self.checkout, &self.context.binaries, &repository.settings, Some(repository))
    }

    /// The applied state of an upstream that has no plan in this run.
    pub(super) fn state_of(&self, root: &str) -> Option<&StateFacts> {
        let read = || {
            let repository = &self.context.repository;
            let module = repository.modules.get(root)?;
            let node = repository.graph.roots.get(root)?;
            let pulled = || match repository.mode.ephemeral() {
                // The root's own folder may be initialized for the ephemeral state, so the real one is read from
                // another folder.
                Some(_) => {
                    let folder = self.checkout.folder(format!("originals/{}", self.upstreams.get(root)?.number));
                    write(&folder.join("backend.tf"), module.backend_alone()?).ok()?;
                    self.pull_state(&format!("{root}/original"), &folder, true).ok()
                }
                None => self.pull_state(root, Path::new(root), node.may_need_providers).ok(),
            };
            let state = module.local_state().and_then(|file| self.state_file(root, file)).or_else(pulled);
            state.inspect(|state| locked(&self.upstream_outputs).push(state.outputs.clone()))
        };
        self.upstreams.get(root)?.state.get_or_init(read).as_ref()
    }

    /// A local state, read straight from its file. `None` when only the binary can find or read it.
    pub(super) fn state_file(&self, root: &str, file: &str) -> Option<StateFacts> {
        let has_workspace = variable("TF_WORKSPACE").is_some_and(|name| name != "default")
            || self.checkout.path(root).join(".terraform/environment").exists();
        if has_workspace {
            return None;
        }
        let path = self.checkout.path(&resolved(root, file));
        if path.exists() {
            host::read_file(&path).and_then(StateFacts::of_state).ok()
        } else {
            Some(StateFacts::default())
        }
    }

    pub(super) fn pull_state(&self, root: &str, folder: &Path, may_need_providers: bool) -> Result<StateFacts> {
        let binary = self.binary_of(root)?;
        binary.init(root, folder, may_need_providers, &[])?;
        let pulled = run(binary.command(root, folder).args(["state", "pull"])).or_failure("state pull")?;
        StateFacts::of_state(pulled.stdout).map_err(without_hint)
    }
}
