//! Separating real drift from noise: providers often read an unset value back as an empty one.

use terragucci_model::schema::{Action, Attribute, Change, Fold, Root};

use super::drift::is_noise;

/// Moves attributes that only go between null and empty from a root's `changes` to its folded `drift`, so that they do
/// not count as drift.
pub(super) fn fold_noise(root: &mut Root) {
    let is_only_noise = |attribute: &Attribute| !attribute.leaves.is_empty() && attribute.leaves.iter().all(is_noise);
    root.changes.retain_mut(|change| {
        if change.action != Action::Update || !change.attributes.iter().any(is_only_noise) {
            return true;
        }
        let (noise, real) = std::mem::take(&mut change.attributes).into_iter().partition(is_only_noise);
        root.drift.push(Change { attributes: noise, fold: Fold::Folded, why: None, ..change.clone() });
        change.attributes = real;
        let stays = !change.attributes.is_empty() || change.previous_address.is_some();
        if !stays && let Some(count) = root.counts.get_mut(Action::Update.as_str()) {
            *count -= 1;
        }
        stays
    });
    root.counts.retain(|_, count| *count > 0);
}
