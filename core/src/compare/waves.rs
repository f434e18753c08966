//! Whether an approval of a wave in the old report would cover the same wave in the new one.

use foldhash::HashSet;

use super::Pair;
use crate::rank::sort_by_rank;
use crate::schema::{ApprovalVerdict, ComparedRoot, ComparedWave, Root, RootStatus, Wave};
use crate::text::counted;
use crate::view::Catalog;

/// Old records spell the prefix of a plain digest `sha256:`.
pub(crate) fn bare_digest(digest: &str) -> &str {
    digest.strip_prefix("jcs1-").unwrap_or(digest)
}

pub(super) fn compare(pair: &Pair<'_>, roots: &[ComparedRoot]) -> Vec<ComparedWave> {
    let (old, new) = (&pair.old.report.waves, &pair.new.report.waves);
    let moved: HashSet<_> =
        roots.iter().filter(|root| root.status != RootStatus::Same).map(|root| &root.path).collect();
    let wave = |number| {
        let [old, new] = [old, new].map(|waves| waves.iter().find(|wave| wave.number == number));
        let (approval, why) = match (old, new) {
            (Some(old), Some(new)) => judge(pair, old, new, &moved),
            (None, _) => (ApprovalVerdict::Void, "the old report has no such wave".into()),
            (_, None) => (ApprovalVerdict::NotNeeded, "the new report has no such wave".into()),
        };
        ComparedWave { number, approval, why, ..ComparedWave::default() }
    };
    let mut numbers: Vec<_> = old.iter().chain(new).map(|wave| wave.number).collect();
    sort_by_rank(&mut numbers, |number| (*number).into());
    numbers.dedup();
    numbers.into_iter().map(wave).collect()
}

/// The digest that an approval names: a plan's `review_digest`, an apply's `set_digest`.
fn bound(wave: &Wave) -> Option<&str> {
    wave.review_digest.as_ref().unwrap_or(&wave.set_digest).as_deref().map(bare_digest)
}

fn judge(pair: &Pair<'_>, old: &Wave, new: &Wave, moved: &HashSet<&String>) -> (ApprovalVerdict, String) {
    let any = |catalog: &Catalog<'_>, wave: &Wave, test: &dyn Fn(&Root) -> bool| {
        wave.roots.iter().filter_map(|path| catalog.root(path)).any(test)
    };
    let unbound = |root: &Root| root.plan_digest.is_none();
    let moved = old.roots.iter().chain(&new.roots).filter(|path| moved.contains(path)).collect::<HashSet<_>>().len();
    let exact = old.exact_digest.as_ref().zip(new.exact_digest.as_ref());
    let (verdict, why) = match () {
        () if any(&pair.new, new, &|root| unbound(root) && root.is_failed()) => {
            (ApprovalVerdict::Void, "a root of it failed")
        }
        () if any(&pair.old, old, &unbound) => (ApprovalVerdict::Void, "the old wave had no digest to approve"),
        () if any(&pair.new, new, &unbound) => (ApprovalVerdict::Unknown, "a root of it has no digest"),
        () if !pair.is_coarse && !any(&pair.new, new, &Root::would_act) => {
            (ApprovalVerdict::NotNeeded, "it changes nothing")
        }
        () if !old.replans_after.is_empty() || !new.replans_after.is_empty() => {
            (ApprovalVerdict::Void, "it plans again after earlier waves apply")
        }
        () if !pair.digests_compare => (ApprovalVerdict::Unknown, "only one report has keyed digests"),
        () if bound(old) == bound(new) && exact.is_none_or(|(old, new)| old == new) => {
            (ApprovalVerdict::Holds, "its digests are the same")
        }
        () if moved > 0 => return (ApprovalVerdict::Void, format!("{} in it moved", counted(moved, "root"))),
        () if old.review_digest.is_some() != new.review_digest.is_some() && pair.is_coarse => {
            (ApprovalVerdict::Unknown, "the two reports take its digest over different roots")
        }
        () => {
            (ApprovalVerdict::Void, "its digest also covers its cost and untouched resources, and one of those moved")
        }
    };
    (verdict, why.into())
}
