//! What an apply did with each change.

use foldhash::HashMap;
use terragucci_model::address;
use terragucci_model::schema::{Action, AppliedAction, AppliedChange, Change, Outcome};

use super::read::{Moment, Stream, Summary};
use crate::redact::Scrubber;
use crate::terraform::highlight;

/// How each operation on each address ended, in the order of starting. A replacement is two operations.
type Operations = HashMap<String, Vec<(Action, Outcome)>>;

fn operations(stream: &Stream, scrubber: &Scrubber) -> Operations {
    let mut operations = Operations::default();
    for moment in [Moment::Start, Moment::Complete, Moment::Errored] {
        for hook in stream.hooks.iter().filter(|hook| hook.moment == moment) {
            let Some(action) = &hook.action else { continue };
            let known = operations.entry(scrubber.scrub_address(&hook.address).into_owned()).or_default();
            let outcome = match moment {
                Moment::Start => Outcome::Interrupted,
                Moment::Complete => Outcome::Applied,
                Moment::Errored => Outcome::Failed,
            };
            match known
                .iter_mut()
                .find(|open| moment != Moment::Start && **open == (action.clone(), Outcome::Interrupted))
            {
                Some(open) => open.1 = outcome,
                None => known.push((action.clone(), outcome)),
            }
        }
    }
    operations
}

/// Sets each change's outcome, adds those that only the apply mentions, and returns what was really done.
pub(super) fn record_outcomes(changes: &mut Vec<Change>, stream: &Stream, scrubber: &Scrubber) -> Vec<AppliedChange> {
    let mut operations = operations(stream, scrubber);
    let finished = stream.apply_summary.is_some();
    let mut applied: Vec<_> =
        changes.iter_mut().filter_map(|change| settle(change, &mut operations, finished)).collect();
    let mut unplanned: Vec<_> = operations.keys().cloned().collect();
    unplanned.sort();
    for address in unplanned {
        while let Some(action) = next_action(&operations[&address]) {
            let r#type = address::parts(&address).r#type.into();
            let mut change = Change { address: address.clone(), r#type, action, ..Change::default() };
            highlight::classify(&mut change);
            applied.extend(settle(&mut change, &mut operations, finished));
            changes.push(change);
        }
    }
    applied.sort_by(|a, b| terragucci_model::json::code_unit_order(&a.address, &b.address));
    applied
}

/// What the remaining operations on an address amount to. Reading a data source is no change of its own.
fn next_action(operations: &[(Action, Outcome)]) -> Option<Action> {
    let has = |wanted: Action| operations.iter().any(|(action, _)| *action == wanted);
    let first = operations.iter().map(|(action, _)| action).find(|action| **action != Action::Read);
    if has(Action::Create) && has(Action::Delete) { Some(Action::Replace) } else { first.cloned() }
}

/// Sets a change's outcome from the operations on its address, which it removes from `operations`. Returns the part of
/// the change that was applied, if any.
fn settle(change: &mut Change, operations: &mut Operations, finished: bool) -> Option<AppliedChange> {
    let mut take = |wanted: &Action| {
        let known = operations.get_mut(&change.address)?;
        Some(known.remove(known.iter().position(|(action, _)| action == wanted)?).1)
    };
    let parts = match take(&change.action) {
        None if change.action == Action::Replace => {
            [Action::Delete, Action::Create].map(|part| (take(&part), part)).into()
        }
        // The stream has no operation for a move, an import or a forget. They count as applied once the apply has
        // finished.
        None if matches!(change.action, Action::NoOp | Action::Forget) && finished => {
            vec![(Some(Outcome::Applied), change.action.clone())]
        }
        outcome => vec![(outcome, change.action.clone())],
    };
    let any = |wanted: Outcome| parts.iter().any(|(outcome, _)| outcome.as_ref() == Some(&wanted));
    let outcome = if parts.iter().all(|(outcome, _)| *outcome == Some(Outcome::Applied)) {
        Outcome::Applied
    } else if any(Outcome::Failed) {
        Outcome::Failed
    } else if any(Outcome::Applied) || any(Outcome::Interrupted) {
        Outcome::Interrupted
    } else if finished && change.action == Action::Update {
        Outcome::NotNeeded
    } else {
        Outcome::NotStarted
    };
    // Half a replacement has still destroyed or created something.
    let done = parts.iter().find(|(outcome, _)| *outcome == Some(Outcome::Applied)).map(|(_, part)| part);
    let done = if outcome == Outcome::Applied { Some(&change.action) } else { done }.cloned();
    change.outcome = Some(outcome);
    applied_change(change, &done?)
}

fn applied_change(change: &Change, done: &Action) -> Option<AppliedChange> {
    let actions = [
        change.previous_address.as_ref().map(|_| AppliedAction::Move),
        change.importing.as_ref().map(|_| AppliedAction::Import),
        (!matches!(done, Action::NoOp | Action::Read)).then(|| done.as_str().into()),
    ];
    let actions: Vec<_> = actions.into_iter().flatten().collect();
    let attributes = change.attributes.iter().filter(|_| matches!(done, Action::Update | Action::Replace));
    (!actions.is_empty()).then(|| AppliedChange {
        address: change.address.clone(),
        r#type: change.r#type.clone(),
        actions,
        attributes: attributes.map(|attribute| attribute.path.clone()).collect(),
        previous_address: change.previous_address.clone(),
        ..AppliedChange::default()
    })
}

/// The changes as a `change_summary` counts them.
pub(super) fn summary_of<'a>(changes: impl Iterator<Item = &'a Change>) -> Summary {
    changes.fold(Summary::default(), |sum, change| Summary {
        add: sum.add + u64::from(matches!(change.action, Action::Create | Action::Replace)),
        change: sum.change + u64::from(change.action == Action::Update),
        remove: sum.remove + u64::from(change.action.destroys()),
        import: sum.import + u64::from(change.importing.is_some()),
    })
}
