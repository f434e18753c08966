//! A root that a change deletes is never applied again. Whatever its state still holds would run on, unmanaged.

use std::path::PathBuf;
use std::sync::LazyLock;

use terragucci_model::Error;
use terragucci_model::text::{counted, listed};
use terragucci_pipeline::StateFacts;
use terragucci_pipeline::graph::Removed;
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::report::Attempt;
use terragucci_pipeline::terragrunt::unit_facts;

use super::Planner;
use crate::Result;
use crate::stage::checkout::write;
use crate::stage::failure::without_hint;
use crate::stage::process::locked;
use crate::stage::tools::Terragrunt;
use crate::stage::tools::wrapper::Orders;
use crate::stage::{git, schedule};

/// The base is exported under this folder, at the path that the checkout has.
const BASE: &str = "base";

/// A failed attempt for each deleted root whose state is not known to be empty.
pub(super) fn check_all(planner: &Planner<'_>) -> Vec<Attempt> {
    let context = planner.context;
    let base = LazyLock::new(|| export_base(planner));
    let check = |number, root: &Removed| {
        let state = match (&root.heir, context.repository.uses_terragrunt) {
            (Some(_), _) => return None,
            (None, true) => {
                base.as_ref().map_err(Clone::clone).and_then(|base| state_of_unit(planner, base, &root.path))
            }
            (None, false) => state_of_root(planner, root, number),
        };
        let error = match state.map(|state| state.resources) {
            Ok(left) if left.is_empty() => {
                locked(&planner.notices)
                    .push(format!("the change deletes {}, whose state holds no resource", root.path));
                return None;
            }
            Ok(left) => format!(
                "the change deletes this root or its backend, but its state still holds {}, which would be left running\n{}\n\
                 hint: destroy or forget them in one change, and delete the root in the next",
                counted(left.len(), "resource"),
                listed(left.iter(), 50),
            ),
            Err(cause) => {
                format!("the change deletes this root, and it is not known whether its state is empty\n{cause}")
            }
        };
        let terragrunt = context
            .repository
            .uses_terragrunt
            .then(|| unit_facts(&root.path, "it was removed".into(), false, "not run"));
        Some(Attempt { path: root.path.clone(), error: Some(error), terragrunt, ..Attempt::default() })
    };
    schedule::each(&context.selection.removed, context.parallelism, check).into_iter().flatten().collect()
}

fn state_of_root(planner: &Planner<'_>, root: &Removed, number: usize) -> Result<StateFacts> {
    if let Some(file) = root.module.local_state() {
        let state =
            planner.state_file(&root.path, file).ok_or_else(|| Error::input("its state file cannot be read"))?;
        // The change may delete the state along with the code.
        let committed =
            || StateFacts::of_state(planner.context.base.as_ref()?.file(&resolved(&root.path, file)).ok()??).ok();
        return Ok(if state.is_empty() { committed().unwrap_or(state) } else { state });
    }
    let folder = planner.checkout.folder(format!("removed/{number}"));
    write(&folder.join("backend.tf"), root.module.backend_alone().unwrap_or_default())?;
    planner.pull_state(&root.path, &folder, true)
}

/// A unit's state is known only from its config, which may include any file of the base.
fn export_base<'a>(planner: &Planner<'a>) -> Result<(PathBuf, Terragrunt<'a>)> {
    let context = planner.context;
    let top = planner.checkout.folder(format!("{BASE}{}", planner.checkout.top.display()));
    context.base.as_ref().ok_or_else(|| Error::usage("there is no base"))?.at_fork()?.export(".", &top)?;
    git::init(&top)?;
    let terragrunt = Terragrunt::for_discovery(planner.checkout, &context.binaries, &context.repository.settings)?;
    _ = terragrunt.generate_stacks(&top, &[]);
    Ok((top, terragrunt))
}

fn state_of_unit(
    planner: &Planner<'_>,
    (top, terragrunt): &(PathBuf, Terragrunt<'_>),
    unit: &str,
) -> Result<StateFacts> {
    if let Some(file) = terragrunt.render_offline(top, unit)?.state_file {
        // A path that leaves the export means the same place beside the checkout.
        let file = file.strip_prefix(&*planner.checkout.folder(BASE).to_string_lossy()).unwrap_or(&file);
        return planner.state_file(".", file).ok_or_else(|| Error::input("its state file cannot be read"));
    }
    let pulled = terragrunt.run(top, unit, Orders::default(), &["state", "pull"])?;
    StateFacts::of_state(pulled.stdout).map_err(without_hint)
}
