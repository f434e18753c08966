//! Whether an approval of a wave in the old report would cover the same wave in the new one.

use foldhash::HashSet;
use terragucci_model::schema::{Root, RootStatus, Wave};

use super::{ComparedRoot, Pair, WaveReason};
use crate::index::ReportIndex;

/// Old records spell the prefix of a plain digest `sha256:`.
pub fn bare_digest(digest: &str) -> &str {
    digest.strip_prefix("jcs1-").unwrap_or(digest)
}

pub(super) fn compare(pair: &Pair<'_>, roots: &[ComparedRoot]) -> Vec<(u32, WaveReason)> {
    let (old, new) = (&pair.old.report.waves, &pair.new.report.waves);
    let moved: HashSet<_> =
        roots.iter().filter(|root| root.status != RootStatus::Same).map(|root| &root.path).collect();
    let wave = |number| {
        let [old, new] = [old, new].map(|waves| waves.iter().find(|wave| wave.number == number));
        let reason = match (old, new) {
            (Some(old), Some(new)) => judge(pair, old, new, &moved),
            (None, _) => WaveReason::OnlyInNew,
            (_, None) => WaveReason::OnlyInOld,
        };
        (number, reason)
    };
    let mut numbers: Vec<_> = old.iter().chain(new).map(|wave| wave.number).collect();
    numbers.sort();
    numbers.dedup();
    numbers.into_iter().map(wave).collect()
}

/// The digest that an approval names: a plan's `review_digest`, an apply's `set_digest`.
fn bound(wave: &Wave) -> Option<&str> {
    wave.review_digest.as_ref().unwrap_or(&wave.set_digest).as_deref().map(bare_digest)
}

fn judge(pair: &Pair<'_>, old: &Wave, new: &Wave, moved: &HashSet<&String>) -> WaveReason {
    let any = |index: &ReportIndex<'_>, wave: &Wave, test: &dyn Fn(&Root) -> bool| {
        wave.roots.iter().filter_map(|path| index.root(path)).any(test)
    };
    let unbound = |root: &Root| root.plan_digest.is_none();
    let moved = old.roots.iter().chain(&new.roots).filter(|path| moved.contains(path)).collect::<HashSet<_>>().len();
    let is_same = match old.exact_digest.as_ref().zip(new.exact_digest.as_ref()) {
        Some((old_exact, new_exact)) => old_exact == new_exact && old.hidden_digest == new.hidden_digest,
        None => bound(old) == bound(new),
    };
    let mut pairs = new.roots.iter().filter_map(|path| pair.old.root(path).zip(pair.new.root(path)));
    let is_same_kind = (pair.has_same_rules || pair.is_coarse) && pairs.all(|(old, new)| pair.is_same_kind(old, new));
    if any(&pair.new, new, &|root| unbound(root) && root.is_failed()) {
        WaveReason::RootFailed
    } else if any(&pair.old, old, &unbound) {
        WaveReason::OldHadNoDigest
    } else if any(&pair.new, new, &unbound) {
        WaveReason::NewHasNoDigest
    } else if !pair.is_coarse && !any(&pair.new, new, &Root::would_act) {
        WaveReason::ChangesNothing
    } else if !old.replans_after.is_empty() || !new.replans_after.is_empty() {
        WaveReason::PlansAgain
    } else if !pair.digests_compare {
        WaveReason::OtherKey
    } else if is_same_kind && is_same {
        WaveReason::SameDigests
    } else if moved > 0 {
        WaveReason::RootsMoved(moved)
    } else if !is_same_kind {
        WaveReason::OtherKindOfDigest
    } else if old.review_digest.is_some() != new.review_digest.is_some() && pair.is_coarse {
        WaveReason::DigestsCoverDifferentRoots
    } else {
        WaveReason::UnlistedPartMoved
    }
}
