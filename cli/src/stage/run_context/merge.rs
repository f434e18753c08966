//! A plan shows what its merge would apply, which can be more or other than what the branch changes.

use terragucci_model::text::listed;
use terragucci_pipeline::Repository;
use terragucci_pipeline::changes::reached;
use terragucci_pipeline::graph::{Selected, Selection};
use terragucci_pipeline::ledger::Scope;

use super::config_in;
use crate::stage::recorder::Recorder;
use crate::stage::{Base, Checkout};

/// For a branch that lacks changes of its base in the roots that it plans.
pub(super) fn behind_notice(
    base: &Base,
    fork: &Base,
    selection: &Selection,
    repository: &Repository,
    checkout: &Checkout,
) -> Option<String> {
    let files = fork.differences(base).ok()?;
    let moved = reached(&files, &repository.graph, config_in(checkout).as_deref()).roots;
    let roots = Vec::from_iter(moved.keys().filter(|root| selection.roots.contains_key(*root)));
    (!roots.is_empty()).then(|| {
        format!(
            "this branch is behind {}, which has changed {} since. The plan shows those changes as undone, though a merge keeps them. Merge or rebase for a true plan",
            base.name,
            listed(roots.iter(), 10)
        )
    })
}

/// Adds the roots that earlier commits have left to apply, and returns a notice on them.
pub(super) fn add_due_roots(
    selection: &mut Selection,
    base: &Base,
    repository: &Repository,
    checkout: &Checkout,
    scope: &Scope,
) -> Option<String> {
    let mut due = match Recorder::open(checkout, scope).ok()?.due_at(base, &repository.graph) {
        Ok(due) => due,
        Err(error) => {
            return Some(format!(
                "roots that earlier commits left to apply may be missing here, because {}",
                error.message()
            ));
        }
    };
    due.retain(|root, _| !selection.roots.contains_key(root));
    let notice = format!("a merge also applies what earlier commits left to apply in {}", listed(due.keys(), 20));
    let has_any = !due.is_empty();
    for (root, Selected { reasons, .. }) in due {
        let reasons = vec![format!("it is still due: {}", reasons.join(", "))];
        selection.roots.insert(root, Selected { reasons, ..Selected::default() });
    }
    has_any.then_some(notice)
}
