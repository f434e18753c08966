//! Planning one Terraform or OpenTofu root.

use std::fs;
use std::path::{Path, PathBuf};

use terragucci_model::Error;
use terragucci_model::schema::{Moment, ReadOutputs};
use terragucci_model::text::listed;
use terragucci_pipeline::ephemeral::EphemeralEnv;
use terragucci_pipeline::graph::{Link, Node};
use terragucci_pipeline::layout::{Origin, PlainRoot};
use terragucci_pipeline::linking::{Linked, linked_files, read_of};
use terragucci_pipeline::paths::{ancestors, resolved};
use terragucci_pipeline::report::UiStream;
use terragucci_pipeline::{RunMode, StateFacts};

use super::root_run::{PLAN_JSON, PLAN_STREAM, PLAN_TEXT};
use super::saved::backend_in;
use super::{Done, Earlier, RootRun, deferred, mirror};
use crate::Result;
use crate::environment::variable;
use crate::stage::checkout::write;
use crate::stage::failure::RootFailure;
use crate::stage::process::{Ran, locked, run};
use crate::stage::tools::Binary;
use crate::stage::written::{Turn, Work, steps_in_shared_folder};

pub(super) fn plan(mut root_run: RootRun<'_>, root: &PlainRoot, earlier: Earlier<'_>) -> Done {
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
    let mut failure = run_commands(&mut root_run, root, node, earlier).err();
    let reads = root_run.attempt.facts.iter().flat_map(|facts| &facts.state_reads);
    for read in reads.filter(|read| node.reads.iter().all(|link| link.label != read.label)) {
        planner.learn_marks(root, read);
    }
    let first_error = root_run.attempt.stream.as_ref().and_then(UiStream::first_error);
    if root.setup.origin == Origin::Inferred && first_error.is_some_and(|error| error.contains("No value for required"))
    {
        let mut layout = root.as_layout();
        layout.var_files.push("FILE".into());
        let lines = layout.hint(&root.path);
        failure = failure
            .map(|failure| failure.explained_by(format!("a variable has no value\nhint: set its TF_VAR_, or {lines}")));
    }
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

fn run_commands(
    root_run: &mut RootRun<'_>,
    root: &PlainRoot,
    node: &Node,
    earlier: Earlier<'_>,
) -> std::result::Result<(), RootFailure> {
    let planner = root_run.planner;
    let links = if root_run.mode().checks_drift() { &[][..] } else { &node.reads };
    root_run.attempt.reads =
        links.iter().map(|link| read_of(link, earlier.plan_of(&link.upstream).map(|plan| &plan.outputs))).collect();
    let binary = planner.binary_of(&root.name)?;
    root_run.attempt.binary = Some(binary.facts.clone());
    let take_turn = || Turn::take(planner.context, planner.checkout, &root.name, Work::Planning);
    // `init` is slow and writes no such file, so the turn begins after it unless a step comes first.
    let has_early_steps = steps_in_shared_folder(planner.context, &root.name).contains(&Moment::BeforeInit);
    let early_turn = has_early_steps.then(take_turn).transpose()?;
    root_run.run_steps(Moment::BeforeInit)?;
    let span = root_run.span.child(format!("{} init", binary.facts.name));
    match root_run.mode().ephemeral() {
        Some(environment) => init_ephemeral(root_run, root, &binary, environment, node)?,
        None => binary.init(root, Some(node), &[]).map_err(|error| root.with_backend_hint(error))?,
    }
    drop(span);
    let turn = early_turn.map_or_else(take_turn, Ok)?;
    root_run.run_steps(Moment::AfterInit)?;
    planner.check_named_workspace(&binary, root)?;
    if let Some(file) = root.local_state().filter(|_| root.workspace != "default" && !root_run.mode().applies()) {
        // A plan makes the folder of a workspace that does not exist yet.
        for folder in ancestors(file).skip(1).take(2) {
            planner.checkout.leftovers.expect(planner.checkout.path(folder));
        }
    }
    root_run.run_steps(Moment::BeforePlan)?;
    let linked =
        link(root_run, root, links, earlier).transpose().map(|mirror| plan_in(root_run, root, &binary, &mirror?));
    if let Some(Err(failure)) = &linked {
        let text = failure.text().unwrap_or_default();
        let cause = root_run
            .attempt
            .stream
            .as_ref()
            .and_then(UiStream::first_error)
            .or(text.lines().next())
            .unwrap_or_default();
        let name = &root.name;
        let why = format!("the plan on planned outputs failed: {cause}");
        planner.notice(name, format!("{name} may break once its upstreams have applied; {why}"));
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
        plan_in(root_run, root, &binary, Path::new(&root.folder))?;
    }
    let had_state = root_run.attempt.facts.as_ref().is_some_and(|facts| facts.had_state);
    planner.check_default_workspace(&binary, root, had_state).inspect_err(|_| root_run.forget_plan())?;
    let checkout = planner.checkout;
    root_run.save(&checkout.path(&root.folder), &checkout.data_folder(root), Default::default())?;
    root_run.run_steps(Moment::AfterPlan)?;
    let archives = root_run.attempt.facts.iter().flat_map(|facts| &facts.archives);
    Ok(turn.end(&Vec::from_iter(archives.map(|file| checkout.path(&resolved(&root.folder, file)))))?)
}

fn init_ephemeral(
    root_run: &RootRun<'_>,
    root: &PlainRoot,
    binary: &Binary<'_>,
    environment: &EphemeralEnv,
    node: &Node,
) -> Result<()> {
    let checkout = root_run.planner.checkout;
    let (folder, data) = (checkout.path(&root.folder), checkout.data_folder(root));
    let turn = checkout.turn_in(&format!("{}/states", root.folder));
    let _turn = locked(&turn);
    // `init` would migrate a state that it finds here into the environment's, whose destroy would then remove the real
    // resources.
    let states = ["terraform.tfstate", "terraform.tfstate.d"]
        .map(|name| (folder.join(name), folder.join(format!(".{name}.aside"))));
    let moved = Vec::from_iter(states.iter().filter(|(state, aside)| fs::rename(state, aside).is_ok()));
    _ = fs::remove_dir_all(&data);
    let ended = binary.init(root, Some(node), environment.settings.get(&root.name).map_or(&[], Vec::as_slice));
    for (state, aside) in moved {
        _ = fs::rename(aside, state);
    }
    ended.and_then(|()| environment.check_backend(&root.name, &backend_in(checkout, Some(root), &folder, &data)))
}

/// A mirror of the root in which it reads planned outputs, if any that it uses will change.
fn link(root_run: &RootRun<'_>, root: &PlainRoot, links: &[Link], earlier: Earlier<'_>) -> Result<Option<PathBuf>> {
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
    let checkout = root_run.planner.checkout;
    let real = checkout.path(&root.folder);
    let is_encrypted =
        root_run.planner.context.repository.modules.get(&root.folder).is_some_and(|module| module.encrypts_state)
            || (root_run.planner.context.binaries.name != "terraform" && variable("TF_ENCRYPTION").is_some());
    let files = linked_files(&reads, mirror::code_in(&real), is_encrypted);
    mirror::build(&real, &checkout.data_folder(root), &root_run.folder.join("mirror"), files).map(Some)
}

pub(super) fn plan_in(
    root_run: &mut RootRun<'_>,
    root: &PlainRoot,
    binary: &Binary<'_>,
    folder: &Path,
) -> std::result::Result<(), RootFailure> {
    let saved = root_run.folder.join("tfplan");
    _ = fs::remove_file(&saved);
    root_run.forget_plan();
    let mut command = binary.command(root, folder);
    command.args(root_run.plan_arguments()).args(binary.variable_flags(root)).arg("-json");
    let mut ran = root_run.run_plan(&mut command);
    write(&root_run.folder.join(PLAN_STREAM), &ran.stdout)?;
    root_run.attempt.stream = UiStream::of(std::mem::take(&mut ran.stdout));
    let mut show = || {
        let _span = root_run.span.child(format!("{} show", binary.facts.name));
        let planner = root_run.planner;
        let code = planner.checkout.path(&root.folder);
        let providers = planner.schema_servers.start(&code, Some(&planner.checkout.data_folder(root)));
        for (flag, name) in [("-json", PLAN_JSON), ("-no-color", PLAN_TEXT)] {
            let command = || binary.subcommand(root, folder, &["show", flag]);
            let mut attached = command();
            let shown = providers.give(&mut attached, &code).then(|| run(attached.arg(&saved))).filter(Ran::is_ok);
            let shown = shown.unwrap_or_else(|| run(command().arg(&saved))).or_failure("show")?;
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
