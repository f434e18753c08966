//! `merge`: one report from the shares of a plan or of a check for drift.

use std::path::{Path, PathBuf};

use terragucci_model::Error;
use terragucci_model::schema::Stage;
use terragucci_pipeline::RunMode;
use walkdir::WalkDir;

use super::stage::Reporting;
use crate::args::MergeArgs;
use crate::stage::handover::{Handover, PlanKey};
use crate::stage::{self, Base, Checkout, Plans, RunContext};
use crate::{Exit, Result, console};

pub fn run(args: &MergeArgs) -> Result<Exit> {
    merge(args).or_else(|error| stage::interruption("no report was written").ok_or(error))
}

fn merge(args: &MergeArgs) -> Result<Exit> {
    let mut shares = read_shares(&args.folders)?;
    shares.sort_by(|(_, a), (_, b)| b.run.started.cmp(&a.run.started));
    let Some((path, first, share)) = shares.first().and_then(|(path, it)| Some((path, it, it.share.as_ref()?))) else {
        return Err(Error::input("there is no share to merge")
            .with_hint("give the --out folders of `stage tf-plan --shares N --share K`"));
    };
    let run_of = |it: &Handover| {
        let share = it.share.as_ref().map(|share| (share.count, share.head.clone(), share.args.root.clone()));
        (it.run.project.clone(), it.run.stage.clone(), it.run.base.clone(), share)
    };
    if let Some((other, _)) = shares.iter().find(|(_, other)| run_of(other) != run_of(first)) {
        return Err(Error::input(format!("{} and {} are not of one run", path.display(), other.display()))
            .with_hint("merge the shares of one commit, stage, base, --root and --shares, and remove older ones"));
    }
    let mut checkout = Checkout::new(&share.args)?;
    if let Some(head) = share.head.as_ref().filter(|_| Base::head_of(&checkout.top) != share.head) {
        return Err(Error::usage(format!("it was planned at {head}, which is not checked out here"))
            .about(path.display())
            .with_hint("run this in a checkout of that commit, in the folder where the shares ran"));
    }
    checkout.lock(&args.reporting.output.out);
    let mode = if first.run.stage == Stage::Drift { RunMode::Drift } else { RunMode::Plan };
    let mut context = RunContext::new(&share.args, &checkout, mode)?;
    context.plan_destroys(&checkout);
    context.run.started = shares.iter().map(|(_, share)| share.run.started.clone()).min().unwrap_or_default();
    // A job that the CI started for the merge may not be told these.
    context.run.base.clone_from(&first.run.base);
    context.run.pull_request = context.run.pull_request.take().or(first.run.pull_request.clone());

    let reporting = Reporting::prepare(&args.reporting, &mut context, &checkout)?;
    let plans = Plans::of_shares(&context, &checkout, shares.into_iter().map(|(_, share)| share).collect())?;
    let written = reporting.write(plans)?;
    drop(checkout);
    written.publish(&context)
}

fn is_share(path: &Path) -> bool {
    path.file_name().is_some_and(|name| stage::handover::is_share_name(&name.to_string_lossy()))
}

/// A share that cannot be read counts as missing, unless none can be.
fn read_shares(folders: &[PathBuf]) -> Result<Vec<(PathBuf, Handover)>> {
    let key = PlanKey::get()?;
    let entries = folders.iter().flat_map(|folder| WalkDir::new(folder).follow_links(true).sort_by_file_name());
    let (mut shares, mut errors) = (Vec::new(), Vec::new());
    for path in entries.flatten().map(walkdir::DirEntry::into_path).filter(|path| is_share(path)) {
        match Handover::read(&path, &key) {
            Ok(share) => shares.push((path, share)),
            Err(error) => errors.push(error),
        }
    }
    if shares.is_empty() && !errors.is_empty() {
        return Err(errors.remove(0));
    }
    for error in errors {
        console::warning(error.message());
    }
    Ok(shares)
}
