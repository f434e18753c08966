//! A root that a change points at another state, or takes its backend from, never touches its old state again. Whatever
//! that still holds would run on, unmanaged.

use terragucci_model::text::{counted, listed};
use terragucci_pipeline::graph::Removed;
use terragucci_pipeline::report::Attempt;
use terragucci_pipeline::terragrunt::{Rendered, UNIT_FILE};

use super::Planner;
use crate::stage::{Base, schedule};

/// A failed attempt for each root that is none any more, and whose state is not known to be empty.
pub(super) fn unplaced_roots(planner: &Planner<'_>) -> Vec<Attempt> {
    let (context, Some(commit)) = (planner.context, earlier_commit(planner)) else { return Vec::new() };
    let unplaced = |number, root: &Removed| unplaced(planner, root, number, commit);
    schedule::each(&context.selection.removed, context.parallelism, unplaced).into_iter().flatten().collect()
}

/// The commit that the run's code is compared with.
fn earlier_commit<'a>(planner: &'a Planner<'_>) -> Option<&'a Base> {
    let base = planner.context.base.as_ref()?;
    if planner.context.repository.mode.applies() {
        Some(base)
    } else {
        planner.fork.get_or_init(|| base.at_fork().ok()).as_ref()
    }
}

/// For a root whose plan starts from nothing: the error if it had another state at the base, with something in it.
pub(super) fn left_behind(planner: &Planner<'_>, attempt: &Attempt, number: usize) -> Option<String> {
    let (repository, root) = (&planner.context.repository, attempt.path.as_str());
    if repository.mode.ephemeral().is_some() || attempt.facts.as_ref()?.had_state {
        return None;
    }
    let commit = earlier_commit(planner)?;
    let state = match repository.units.get(root) {
        Some(unit) => {
            let top = planner.export(commit).ok().filter(|top| top.join(root).join(UNIT_FILE).exists())?;
            let (was, now) = (planner.terragrunt().ok()?.render_offline(&top, root).ok()?, unit.rendered.as_ref()?);
            let file =
                |rendered: &Rendered| rendered.state_file.as_ref().map(|file| planner.real_path(file).to_owned());
            let has_moved = if was.state_file.is_some() { file(&was) != file(now) } else { was.state != now.state };
            has_moved.then(|| planner.state_of_unit(&top, root))?
        }
        None => {
            let was =
                planner.context.earlier_roots.iter().find(|was| was.name == root && was.setup.refusal.is_none())?;
            let has_moved = !repository.plain.get(root)?.has_place_of(was);
            has_moved.then(|| planner.state_at(was, commit, &format!("moved/{number}")))?
        }
    };
    match state.map(|state| state.resources) {
        Ok(left) if left.is_empty() => None,
        Ok(left) => Some(format!(
            "the change points this root at an empty state, but its old state still holds {}, which would be made again and left running\n{}\n\
             hint: copy the state first, with `init -migrate-state`",
            counted(left.len(), "resource"),
            listed(left.iter(), 50),
        )),
        Err(cause) => Some(format!(
            "the change points this root at an empty state, and it is not known whether its old one is empty\n{cause}"
        )),
    }
}

fn unplaced(planner: &Planner<'_>, root: &Removed, number: usize, commit: &Base) -> Option<Attempt> {
    let was = root.root.as_ref().filter(|_| root.heir.is_none())?;
    let error = match planner.state_at(was, commit, &format!("removed/{number}")).map(|state| state.resources) {
        Ok(left) if left.is_empty() => return None,
        Ok(left) => format!(
            "the change takes away this root's backend or layout, but its state still holds {}, which would be left running\n{}\n\
             hint: delete its code to destroy them, or put `forget: [{}]` into the config",
            counted(left.len(), "resource"),
            listed(left.iter(), 50),
            root.path,
        ),
        Err(cause) => format!(
            "the change takes away this root's backend or layout, and it is not known whether its state is empty\n{cause}"
        ),
    };
    Some(Attempt { path: root.path.clone(), error: Some(error), ..Attempt::default() })
}
