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
    // An excluded root is not in the graph, so only its folder can be looked for.
    for glob in settings.roots.iter().flat_map(Globs::exclusions).filter(|glob| !glob.contains('@')) {
        if !repository.modules.keys().any(|folder| Globs::new([glob]).matches(folder)) {
            let unmatched = Error::config(format!("`roots` has `!{glob}`, which matches no folder of code"));
            faults.push(unmatched.with_hint("to exclude all that is under a folder, end it in `/**`"));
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
    for notice in notices.iter().chain(&repository.atlantis_omissions) {
        console::warning(notice);
    }
    for fault in &faults {
        console::error(fault);
    }
    let proposal = repository.leftovers.proposal(&repository.plain);
    let verdict = match (&checkout.config, &proposal) {
        _ if !faults.is_empty() => counted(faults.len(), "fault"),
        (Some(path), _) => format!("{} is sound", path.display()),
        (None, Some(_)) => "There is no config, and one may be needed".into(),
        (None, None) => "There is no config, and none is needed".into(),
    };
    let proposal =
        String::from_iter(proposal.iter().flat_map(|text| text.lines()).map(|line| format!("{}\n", visible(line))));
    console::print(&format!("{}: {}.\n{proposal}", visible(&verdict), counted(roots.len(), "root")))?;
    Ok(if faults.is_empty() { Exit::Done } else { Exit::Usage })
}
