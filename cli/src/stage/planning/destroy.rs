//! Planning the destroy of a root that a change deletes, from the code that it had.

use std::path::{Path, PathBuf};

use terragucci_model::Error;
use terragucci_pipeline::Backend;
use terragucci_pipeline::layout::PlainRoot;
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::terragrunt::unit_facts;

use super::plain::plan_in;
use super::saved::{Exported, backend_in};
use super::{Done, RootRun};
use crate::stage::checkout::write;
use crate::stage::failure::RootFailure;
use crate::stage::run_context::Deleted;
use crate::stage::tools::wrapper::{Orders, WORKING_FOLDER};

pub(super) fn plan(mut root_run: RootRun<'_>, deleted: &Deleted) -> Done {
    let (planner, name) = (root_run.planner, root_run.root);
    let state = match &deleted.root {
        Some(root) => planner.state_at(root, &deleted.commit, &format!("deleted/{name}")),
        None => planner.export(&deleted.commit).and_then(|top| planner.state_of_unit(&top, name)),
    };
    let is_empty = state.is_ok_and(|state| state.resources.is_empty());
    let forget = format!("With `forget: [{name}]` in the config, its resources would be left running");
    planner.notice(
        name,
        if is_empty {
            format!("the change deletes {name}, whose state holds no resource")
        } else {
            format!("the change deletes {name}, and so destroys all that it has. {forget}")
        },
    );
    let mut run = || match &deleted.root {
        _ if is_empty => plan_nothing(&mut root_run),
        Some(root) => plan_root(&mut root_run, root, &planner.export(&deleted.commit)?),
        None => plan_unit(&mut root_run, planner.export(&deleted.commit)?),
    };
    let cause =
        format!("the change deletes this root, and its destroy cannot be planned from the code that it had. {forget}");
    let failure = run().err().map(|failure| failure.explained_by(cause));
    Done { attempt: Some(root_run.finish(failure)), ..Done::default() }
}

/// With nothing to destroy, the old code need not even work.
fn plan_nothing(root_run: &mut RootRun<'_>) -> Result<(), RootFailure> {
    let (planner, mut root) = (root_run.planner, PlainRoot::default());
    let folder = planner.checkout.folder(format!("empty/{}", root_run.root));
    write(&folder.join("main.tf"), "terraform {}\n")?;
    root.folder = folder.to_string_lossy().into();
    root.setup.workspace = Some("default".into());
    plan_in(root_run, &root, &planner.binary_of(root_run.root)?, &folder)
}

fn plan_root(root_run: &mut RootRun<'_>, was: &PlainRoot, top: &Path) -> Result<(), RootFailure> {
    let (checkout, binary) = (root_run.planner.checkout, root_run.planner.binary_of(root_run.root)?);
    root_run.attempt.former_upstreams.clone_from(&was.setup.after);
    root_run.attempt.binary = Some(binary.facts.clone());
    let mut root = was.clone();
    for path in root.setup.var_files.iter_mut().chain(&mut root.setup.backend_files).chain([&mut root.folder]) {
        *path = resolved(&top.to_string_lossy(), path);
    }
    binary.init(&root, None, &[])?;
    plan_in(root_run, &root, &binary, Path::new(&root.folder))?;
    // An approval binds where the state is, and the export's path differs from run to run.
    let backend = backend_in(checkout, Some(was), &checkout.path(&was.folder), &checkout.data_folder(&root));
    Ok(root_run.save_exported(backend, Orders::default(), Exported::Plain(Box::new(root)))?)
}

fn plan_unit(root_run: &mut RootRun<'_>, top: PathBuf) -> Result<(), RootFailure> {
    let (planner, unit) = (root_run.planner, root_run.root);
    let terragrunt = planner.terragrunt()?;
    let rendered = terragrunt.render_offline(&top, unit)?;
    root_run.attempt.former_upstreams =
        rendered.dependencies.into_iter().map(|dependency| dependency.upstream).collect();
    let orders = Orders { plan_folder: Some(root_run.folder.clone()), ..Orders::default() };
    let mut command = terragrunt.run_command(&top, unit, orders.clone())?;
    let ran = root_run.run_plan(command.arg("--").args(root_run.plan_arguments()));
    let result = if ran.is_ok() { "succeeded" } else { "failed" };
    root_run.attempt.terragrunt = Some(unit_facts(unit, "it was removed".into(), false, result));
    let taken = root_run.take_plan();
    ran.or_failure("terragrunt").and(taken)?;
    let folder = std::fs::read_to_string(root_run.folder.join(WORKING_FOLDER))
        .map_err(|_| Error::io("Terragrunt ran no plan"))?;
    let backend = match rendered.state_file {
        Some(file) => Backend::of_file(planner.real_path(&file)),
        None => {
            backend_in(planner.checkout, None, &planner.checkout.path(unit), &Path::new(&folder).join(".terraform"))
        }
    };
    Ok(root_run.save_exported(backend, orders, Exported::Unit(top))?)
}
