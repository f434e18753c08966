//! `config check`: what would otherwise go wrong, or silently do nothing, in a job.

use std::path::PathBuf;

use terragucci_model::Error;
use terragucci_model::text::{counted, visible};
use terragucci_pipeline::Globs;

use crate::args::RepositoryArgs;
use crate::stage::{self, Checkout, RunContext};
use crate::{Exit, Result, console};

pub fn check(config: Option<PathBuf>, project: Option<String>) -> Result<Exit> {
    let args = RepositoryArgs { config, project, ..RepositoryArgs::default() };
    let checkout = Checkout::new(&args)?;
    let context = RunContext::of_checkout(&args, &checkout);
    if let Some(exit) = stage::interruption("nothing was checked") {
        return Ok(exit);
    }
    let RunContext { repository, notices, .. } = context?;
    let (settings, roots) = (&repository.settings, &repository.graph.roots);
    let mut faults = Vec::from_iter(settings.check_gate_is_known().err());
    faults.extend(settings.decide.iter().filter_map(|decide| decide.check().err()));
    for (key, glob) in settings.globs_of_roots() {
        if !roots.keys().any(|root| Globs::new([&glob]).matches(root)) {
            let unmatched = Error::config(format!("`{key}` names `{glob}`, which matches no root"));
            faults.push(unmatched.with_hint("`terragucci roots` lists them"));
        }
    }
    let policy =
        settings.policy.as_ref().filter(|policy| policy.source.is_none() && !checkout.path(&policy.path).exists());
    faults
        .extend(policy.map(|policy| Error::config(format!("`policy.path` is {}, which does not exist", policy.path))));
    faults.extend(roots.iter().filter_map(|(name, node)| Some(node.refusal.clone()?.about(name))));
    // A step may write a root's files.
    for root in repository.plain.values().filter(|root| !settings.prepares(&root.name)) {
        for file in root.files.iter().filter(|file| !checkout.path(file).exists()) {
            faults.push(Error::config(format!("it is given {file}, which does not exist")).about(&root.name));
        }
    }
    for notice in &notices {
        console::warning(notice);
    }
    for fault in &faults {
        console::error(fault);
    }
    if !faults.is_empty() {
        return Ok(Exit::Usage);
    }
    let name = checkout
        .config
        .as_ref()
        .map_or("There is no config, and none is needed".into(), |path| format!("{} is sound", path.display()));
    console::print(&format!("{}: {}.\n", visible(&name), counted(roots.len(), "root"))).map(|()| Exit::Done)
}
