//! Separating real drift from what no one did, and no apply would clear.

use foldhash::HashSet;
use terragucci_model::schema::{Action, Attribute, Change, Fold, Json, Leaf, Op, Root};

use super::drift::is_noise;
use super::explained::Explainer;
use crate::config::DriftConfig;
use crate::redact::{Code, Redacted, RedactedChange};

/// Takes what is no drift out of `changes`, and returns it: a value that only changes its spelling, one that another
/// resource explains or that a provider computes, and what the config ignores.
pub(super) fn take_noise<'a>(
    changes: &mut Vec<(&RedactedChange<'a>, Change)>,
    plan: Redacted<'a>,
    code: &Code<'_>,
    config: &DriftConfig,
) -> Vec<Change> {
    let explainer = Explainer::new(plan, code);
    let mut taken = Vec::new();
    changes.retain_mut(|(entry, change)| {
        let folded = |change: &Change| Change { fold: Fold::Folded, why: None, ..change.clone() };
        if config.ignores(&change.address) {
            taken.push(folded(change));
            return false;
        }
        let is_only_noise = |attribute: &Attribute| {
            let is_ignored = |leaf: &Leaf| {
                is_noise(leaf)
                    || is_zero_for_null(leaf)
                    || explainer.is_kept_by_service(entry, leaf)
                    || config.ignores(&format!("{}.{}", change.address, leaf.path))
            };
            (!attribute.leaves.is_empty() && attribute.leaves.iter().all(is_ignored))
                || explainer.is_mirror(entry, &attribute.path)
        };
        let (noise, real): (Vec<_>, Vec<_>) = change.attributes.iter().cloned().partition(is_only_noise);
        if change.action != Action::Update || noise.is_empty() {
            return true;
        }
        change.attributes = real;
        taken.push(Change { attributes: noise, ..folded(change) });
        !change.attributes.is_empty() || change.previous_address.is_some()
    });
    taken
}

/// Providers read an unset number back as 0, and an unset flag as false.
pub(super) fn is_zero_for_null(leaf: &Leaf) -> bool {
    let [before, after] = [&leaf.before, &leaf.after].map(|side| side.as_ref().map_or("null", Json::as_json));
    !leaf.sensitive && before == "null" && matches!(after, "0" | "false") && leaf.op != Op::Add
}

/// Takes the objects with nothing but noise out of a root's counts.
pub(super) fn count_without_noise(root: &mut Root) {
    let drifted: HashSet<_> = root.changes.iter().map(|change| &change.address).collect();
    for noise in root.drift.iter().filter(|noise| !drifted.contains(&noise.address)) {
        if let Some(count) = root.counts.get_mut(noise.action.as_str()) {
            *count = count.saturating_sub(1);
        }
    }
    root.counts.retain(|_, count| *count > 0);
}
