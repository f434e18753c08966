//! Planning one Terraform or OpenTofu root.

use std::fs;
use std::path::{Path, PathBuf};

use terragucci_model::schema::{Moment, ReadOutputs};
use terragucci_model::text::listed;
use terragucci_pipeline::StateFacts;
use terragucci_pipeline::code::is_code;
use terragucci_pipeline::ephemeral::Copy;
use terragucci_pipeline::graph::{Link, Node};
use terragucci_pipeline::linking::{Linked, linked_files, read_of};
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::report::UiStream;

use super::saved::backend_in;
use super::{Done, Earlier, Job, Planner, deferred, mirror};
use crate::host;
use crate::settings::variable;
use crate::stage::process::{locked, run};
use crate::stage::tools::Binary;
use crate::stage::workplace::write;

pub(super) fn plan(mut job: Job<'_>, earlier: Earlier<'_>) -> Done {
    let planner = job.planner;
    let node = &planner.survey.repository.graph.roots[job.root];
    let is_unapplied = |upstream: &&str| match earlier.plan_of(upstream) {
        // It is being checked at this moment.
        _ if job.is_drift() && earlier.is_selected(upstream) => false,
        // A live root has no state to look at.
        _ if planner.survey.repository.live_module(upstream).is_some() => false,
        Ok(plan) => !plan.had_state,
        Err(_) => planner.state_of(upstream).is_some_and(StateFacts::is_empty),
    };
    let mut unapplied: Vec<_> = node.reads.iter().map(|link| link.upstream.as_str()).filter(is_unapplied).collect();
    unapplied.dedup();
    if !unapplied.is_empty() && !job.is_drift() && !job.is_apply() {
        let why = format!("it reads the state of {}, which has not been applied yet", listed(unapplied.iter(), 5));
        return Done { deferred: Some(deferred(job.root, unapplied, why)), ..Done::default() };
    }
    let mut ended = run_commands(&mut job, node, earlier);
    if let Some(error) = ended.as_mut().err().filter(|_| job.is_apply() && !unapplied.is_empty()) {
        let upstreams = listed(unapplied.iter(), 5);
        let cause = match job.planner.survey.repository.copy {
            Some(_) => format!("a copy reads the real state of {upstreams}, which has not been applied"),
            None => format!("it reads the state of {upstreams}, whose wave has not applied"),
        };
        *error = format!("{cause}\n{error}").trim_end().into();
    }
    Done { attempt: Some(job.finish(ended)), ..Done::default() }
}

fn run_commands(job: &mut Job<'_>, node: &Node, earlier: Earlier<'_>) -> Result<(), String> {
    let (root, links) = (job.root, if job.is_drift() { &[][..] } else { &node.reads });
    job.attempt.reads =
        links.iter().map(|link| read_of(link, earlier.plan_of(&link.upstream).map(|plan| &plan.outputs))).collect();
    let binary = job.planner.binary_of(root)?;
    job.attempt.binary = Some(binary.facts.clone());
    job.run_steps(Moment::BeforeInit)?;
    let span = job.span.child(format!("{} init", binary.facts.name));
    match &job.planner.survey.repository.copy {
        Some(copy) => init_copy(job, &binary, copy, node)?,
        None => binary.init(root, Path::new(root), node.may_need_providers, &[])?,
    }
    drop(span);
    job.run_steps(Moment::AfterInit)?;
    job.run_steps(Moment::BeforePlan)?;
    let linked = link(job, links, earlier).transpose().map(|mirror| plan_in(job, &binary, &mirror?));
    if let Some(Err(error)) = &linked {
        let cause =
            job.attempt.stream.as_ref().and_then(UiStream::first_error).or(error.lines().next()).unwrap_or_default();
        let why = format!("the plan on planned outputs failed: {cause}");
        locked(&job.planner.notices).push(format!("{root} may break once its upstreams have applied; {why}"));
        for (read, link) in
            job.attempt.reads.iter_mut().zip(links).filter(|(read, _)| read.outputs == ReadOutputs::Planned)
        {
            (read.outputs, read.why) = (ReadOutputs::Applied, Some(why.clone()));
            read.unknown = earlier
                .plan_of(&link.upstream)
                .map(|plan| plan.outputs.changed_among(link.outputs.as_ref()))
                .unwrap_or_default();
        }
    }
    if !matches!(linked, Some(Ok(()))) {
        plan_in(job, &binary, Path::new(root))?;
    }
    let place = job.planner.place;
    job.save(&place.path(root), &place.data_folder(root), Default::default())?;
    job.run_steps(Moment::AfterPlan)
}

fn init_copy(job: &Job<'_>, binary: &Binary<'_>, copy: &Copy, node: &Node) -> Result<(), String> {
    let (root, place) = (job.root, job.planner.place);
    // `init` would move a state that it finds here into the copy's, whose destroy would then take the real resources.
    let (state, aside) = (place.path(root).join("terraform.tfstate"), job.folder.join("original.tfstate"));
    let was_there = fs::rename(&state, &aside).is_ok();
    for name in [".terraform", "terraform.tfstate.d"] {
        _ = fs::remove_dir_all(place.path(root).join(name));
    }
    let ended =
        binary.init(root, Path::new(root), node.may_need_providers, copy.settings.get(root).map_or(&[], Vec::as_slice));
    _ = was_there.then(|| fs::rename(aside, state));
    ended.and_then(|()| copy.check(root, &backend_in(place, &place.path(root), &place.data_folder(root))))
}

/// A mirror of the root in which it reads planned outputs, if any that it uses will change.
fn link(job: &Job<'_>, links: &[Link], earlier: Earlier<'_>) -> Result<Option<PathBuf>, String> {
    let mut reads = Vec::new();
    for link in links.iter().filter(|link| link.fixed.is_none()) {
        let outputs = earlier.plan_of(&link.upstream).ok().map(|plan| &plan.outputs);
        let Some(outputs) = outputs.filter(|outputs| outputs.changes_any(link.outputs.as_ref())) else { continue };
        let state_file = job.folder.join(format!("planned-{}.tfstate", reads.len()));
        write(&state_file, outputs.as_state())?;
        reads.push(Linked { link, outputs, state_file: state_file.to_string_lossy().into() });
    }
    if reads.is_empty() {
        return Ok(None);
    }
    let real = job.planner.place.path(job.root);
    let names = fs::read_dir(&real)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let code = names
        .filter(|name| is_code(name))
        .filter_map(|name| Some((name.clone(), host::read_file(&real.join(name)).ok()?)));
    mirror::build(&real, &job.folder.join("mirror"), &linked_files(&reads, code.collect())).map(Some)
}

fn plan_in(job: &mut Job<'_>, binary: &Binary<'_>, folder: &Path) -> Result<(), String> {
    let saved = job.folder.join("tfplan");
    _ = fs::remove_file(&saved);
    (job.attempt.plan, job.attempt.text, job.attempt.facts) = (None, None, None);
    let mut ran = job.run_plan(binary.command(job.root, folder).args(job.plan_arguments()).arg("-json"));
    job.attempt.stream = UiStream::of(std::mem::take(&mut ran.stdout));
    let mut show = || {
        let _span = job.span.child(format!("{} show", binary.facts.name));
        for (flag, name) in [("-json", "plan.json"), ("-no-color", "plan.txt")] {
            let shown = run(binary.command(job.root, folder).args(["show", flag]).arg(&saved)).or_failure("show")?;
            write(&job.folder.join(name), shown.stdout)?;
        }
        job.take_plan()
    };
    if ran.is_ok() {
        return show();
    }
    // A plan that failed part way is still saved, with what it had found and with the marks of its secrets.
    _ = saved.exists().then(show);
    Err(if job.attempt.has_failed() { String::new() } else { ran.failure("plan", 40) })
}

impl Planner<'_> {
    pub(super) fn binary_of(&self, root: &str) -> Result<Binary<'_>, String> {
        let repository = &self.survey.repository;
        Binary::of(root, self.place, &self.survey.binaries, &repository.settings, Some(repository))
    }

    /// The applied state of an upstream that has no plan in this run.
    pub(super) fn state_of(&self, root: &str) -> Option<&StateFacts> {
        let read = || {
            let repository = &self.survey.repository;
            let (module, node) = (repository.modules.get(root)?, repository.graph.roots.get(root)?);
            let pulled = || match &repository.copy {
                // The root's own folder may be set up for the copy's state.
                Some(_) => {
                    let folder = self.place.folder(format!("originals/{}", self.upstreams.get(root)?.number));
                    write(&folder.join("backend.tf"), module.backend_alone()?).ok()?;
                    self.pull_state(&format!("{root}/original"), &folder, true).ok()
                }
                None => self.pull_state(root, Path::new(root), node.may_need_providers).ok(),
            };
            let state = module.local_state().and_then(|file| self.state_file(root, file)).or_else(pulled);
            state.inspect(|state| locked(&self.secrets).extend(state.outputs.secrets()))
        };
        self.upstreams.get(root)?.state.get_or_init(read).as_ref()
    }

    /// `None` when only the binary can find or read it.
    pub(super) fn state_file(&self, root: &str, file: &str) -> Option<StateFacts> {
        let has_workspace = variable("TF_WORKSPACE").is_some_and(|name| name != "default")
            || self.place.path(root).join(".terraform/environment").exists();
        if has_workspace {
            return None;
        }
        let path = self.place.path(&resolved(root, file));
        if path.exists() {
            host::read_file(&path).and_then(StateFacts::of_state).ok()
        } else {
            Some(StateFacts::default())
        }
    }

    pub(super) fn pull_state(&self, root: &str, folder: &Path, may_need_providers: bool) -> Result<StateFacts, String> {
        let binary = self.binary_of(root)?;
        binary.init(root, folder, may_need_providers, &[])?;
        let pulled = run(binary.command(root, folder).args(["state", "pull"])).or_failure("state pull")?;
        StateFacts::of_state(pulled.stdout).map_err(|error| error.message().into())
    }
}
