//! What moved between two reports, as data. `terragucci-view` puts it into words.

mod alike;
mod entries;
mod narrowing;
mod result;
mod waves;

use foldhash::{HashMap, HashSet};
use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{
    Action, Difference, Entry, MARKER, Named, NamedAction, Remark, Report, Root, RootStatus, Wave,
};
use terragucci_model::text::clipped;

use self::narrowing::Narrowing;
use crate::edits::edits_of;
use crate::index::{Operation, ReportIndex};
use crate::{Query, findings};
use entries::differences;
pub use result::{AlikeRoots, Caveat, ComparedRoot, ReportDiff, RootFact, RootNote, WaveReason};
pub use waves::bare_digest;

/// Compares the plans of two reports, root by root. With a query, only what that selects in either is compared, and no
/// wave is.
pub fn compare(old: &Report, new: &Report, query: &Query) -> ReportDiff {
    let pair = Pair::new(old, new);
    let narrowing = (!query.is_empty()).then(|| Narrowing::new(query, [&pair.old, &pair.new]));
    let mut paths: Vec<_> = old.roots.iter().chain(&new.roots).map(|root| root.path.as_str()).collect();
    paths.sort_by(|a, b| code_unit_order(a, b));
    paths.dedup();
    paths.retain(|path| narrowing.as_ref().is_none_or(|it| it.has_root(path)));
    let mut roots: Vec<_> = paths.into_iter().map(|path| pair.root(path)).collect();
    if let Some(narrowing) = &narrowing {
        roots.iter_mut().for_each(|root| narrowing.narrow(root));
    }
    let moved: HashSet<_> =
        roots.iter().filter(|root| root.status != RootStatus::Same).map(|root| root.path.as_str()).collect();
    let is_moved = &|path: &str| moved.contains(path);
    let mut gone_destroys = destroys_only_in(old, new, is_moved);
    gone_destroys.retain(|named| !pair.new.root(&named.root).is_some_and(Root::is_cut_short));
    let edits = |run, side: fn(&Difference) -> &Option<Entry>| {
        let entries = roots.iter().flat_map(|root| {
            root.differences
                .iter()
                .filter_map(move |difference| Some((root.path.as_str(), only_in_side(difference, side)?)))
        });
        edits_of(entries, run)
    };
    let mut gone_findings = findings::only_in(old, new);
    gone_findings.retain(|finding| !pair.new.root(&finding.root).is_some_and(Root::is_cut_short));
    let mut diff = ReportDiff {
        new_findings: findings::only_in(new, old),
        gone_findings,
        new_edits: edits(&new.run, |difference| &difference.new),
        gone_edits: edits(&old.run, |difference| &difference.old),
        uncertain: !pair.digests_compare || roots.iter().any(|root| pair.may_differ_unseen(root)),
        now_failing: new
            .roots
            .iter()
            .filter(|root| root.is_failed() && !pair.old.root(&root.path).is_some_and(Root::is_failed))
            .map(|root| root.path.clone())
            .collect(),
        new_destroys: destroys_only_in(new, old, is_moved),
        gone_destroys,
        groups: alike::alike(&roots, new.format()),
        waves: waves::compare(&pair, &roots),
        caveats: pair.caveats(&roots),
        roots,
    };
    if let Some(narrowing) = narrowing {
        for findings in [&mut diff.new_findings, &mut diff.gone_findings] {
            findings.retain(|finding| narrowing.has(&finding.root, &finding.address));
        }
        for destroys in [&mut diff.new_destroys, &mut diff.gone_destroys] {
            destroys.retain(|named| narrowing.has(&named.root, named.address.as_deref().unwrap_or_default()));
        }
        diff.now_failing.retain(|root| narrowing.has_root(root));
        diff.waves.clear();
    }
    diff
}

/// The report without what only a query reads, which is a third of a large one's memory.
pub fn only_what_is_compared(report: Report) -> Report {
    let edits = report.edits.as_ref().map(|_| Vec::new());
    Report { edits, outliers: Vec::new(), groups: Vec::new(), objects: Vec::new(), ..report }
}

/// One side of a difference, unless all that differs is that the other side has more leaves.
fn only_in_side(difference: &Difference, side: fn(&Difference) -> &Option<Entry>) -> Option<Entry> {
    let entry = side(difference).as_ref()?;
    let both = difference.old.as_ref().zip(difference.new.as_ref());
    let only_leaves_differ = both.is_some_and(|(old, new)| old.action == new.action && old.remarks == new.remarks);
    if !only_leaves_differ {
        return Some(entry.clone());
    }
    if entry.leaves.is_empty() {
        return None;
    }
    let mut entry = entry.clone();
    // The object is in both reports, so each value that differs is an edit of its own.
    if entry.action == Action::Create && entry.is_resource() {
        (entry.action, entry.remarks) = (Action::Update, vec![Remark::NewObject]);
    } else if entry.action == Action::Replace && entry.is_resource() {
        (entry.action, entry.remarks) = (Action::Update, vec![Remark::InReplacement]);
    }
    Some(entry)
}

fn destroys_only_in<'a>(report: &'a Report, other: &'a Report, is_moved: &dyn Fn(&str) -> bool) -> Vec<Named> {
    // One address can come to mean another object. Reports name their objects since they have edits.
    let has_names = report.edits.is_some() && other.edits.is_some();
    let key = |named: &'a Named| {
        (
            &named.root,
            &named.address,
            &named.deposed,
            &named.action,
            named.object_name.as_ref().filter(|_| has_names && is_moved(&named.root)),
        )
    };
    // Two addresses with a hidden key read alike without being the same, unless the digests say so.
    let is_comparable = |named: &&Named| {
        !is_moved(&named.root) || !named.address.as_ref().is_some_and(|address| address.contains(MARKER))
    };
    let mut known = HashMap::<_, usize>::default();
    for named in other.named.iter().filter(is_comparable) {
        *known.entry(key(named)).or_default() += 1;
    }
    let destroys =
        report.named.iter().filter(|named| !matches!(named.action, NamedAction::Refused | NamedAction::Import));
    destroys
        .filter(|named| known.get_mut(&key(named)).filter(|left| **left > 0).map(|left| *left -= 1).is_none())
        .cloned()
        .collect()
}

struct Pair<'a> {
    old: ReportIndex<'a>,
    new: ReportIndex<'a>,
    /// One of them is upstream's, so only what both record can be compared.
    is_coarse: bool,
    /// Both found their leaves by the same rules, which changed when reports gained `edits`.
    leaves_compare: bool,
    /// Both have the same key, or neither has one.
    digests_compare: bool,
    /// Both hid values, and took exact digests, by the same rules, which changed when reports gained `digests`.
    has_same_rules: bool,
    /// The roots that hide a value, in waves that differ only in their hidden values. With each is their number.
    hidden_moved: HashMap<&'a str, usize>,
}

impl<'a> Pair<'a> {
    fn new(old: &'a Report, new: &'a Report) -> Self {
        let is_keyed = |report: &Report| report.change_set.contains("hmac");
        let mut pair = Self {
            has_same_rules: old.digests.is_some() == new.digests.is_some(),
            hidden_moved: HashMap::default(),
            old: ReportIndex::new(old),
            new: ReportIndex::new(new),
            is_coarse: old.extensions.is_none() || new.extensions.is_none(),
            leaves_compare: old.edits.is_some() == new.edits.is_some(),
            digests_compare: is_keyed(old) == is_keyed(new)
                && old.digest_key_id.as_ref().zip(new.digest_key_id.as_ref()).is_none_or(|(old, new)| old == new),
        };
        for wave in new.waves.iter().filter(|wave| pair.same_hidden_values(wave) == Some(false)).collect::<Vec<_>>() {
            let roots = wave.roots.iter().filter_map(|path| pair.new.root(path));
            let mut roots: Vec<_> = roots.filter(|root| root.redacted_digests && root.would_act()).collect();
            if roots.iter().any(|root| !pair.hiding_addresses(root).is_empty()) {
                roots.retain(|root| !pair.hiding_addresses(root).is_empty());
            }
            pair.hidden_moved.extend(roots.iter().map(|root| (root.path.as_str(), roots.len())));
        }
        pair
    }

    /// Whether a wave of the new report has the hidden values that it had. One digest covers them all, and is salted
    /// with all that is shown, so this is `None` if anything else moved.
    fn same_hidden_values(&self, new: &Wave) -> Option<bool> {
        let old = self.old.report.waves.iter().find(|old| old.number == new.number)?;
        let is_comparable = self.old.report.digests == self.new.report.digests && old.exact_digest == new.exact_digest;
        (is_comparable && new.exact_digest.is_some()).then(|| old.hidden_digest == new.hidden_digest)
    }

    /// Whether the digests of two roots were taken alike.
    fn is_same_kind(&self, old: &Root, new: &Root) -> bool {
        let are_both_plain = !old.redacted_digests && !new.redacted_digests;
        self.digests_compare && (are_both_plain || self.old.report.digests == self.new.report.digests)
    }

    /// Whether a root seems the same, although it hides a value and its plan digest has moved. Between two definitions
    /// of the exact digest, that may be the hidden value or an untouched one.
    fn may_differ_unseen(&self, root: &ComparedRoot) -> bool {
        let Some((old, new)) = self.old.root(&root.path).zip(self.new.root(&root.path)) else { return false };
        root.status == RootStatus::Same
            && !self.has_same_rules
            && self.is_same_kind(old, new)
            && old.plan_digest != new.plan_digest
            && !self.hiding_addresses(new).is_empty()
    }

    /// Whether a root that seems the same may differ in a hidden value.
    fn has_unchecked_values(&self, roots: &[ComparedRoot]) -> bool {
        let waves = self.new.report.waves.iter().filter(|wave| self.same_hidden_values(wave).is_some());
        let checked: HashSet<_> = waves.flat_map(|wave| &wave.roots).collect();
        let unchecked = roots.iter().filter(|root| root.status == RootStatus::Same && !checked.contains(&root.path));
        let hides = |root: &Root| root.redacted_digests && root.would_act() && !self.hiding_addresses(root).is_empty();
        unchecked.flat_map(|root| [self.old.root(&root.path), self.new.root(&root.path)]).flatten().any(hides)
            || roots.iter().any(|root| self.may_differ_unseen(root))
    }

    fn caveats(&self, roots: &[ComparedRoot]) -> Vec<Caveat> {
        let (old, new) = (self.old.report, self.new.report);
        let has_no_values =
            old.roots.iter().chain(&new.roots).any(|root| root.plan_digest.is_none() && !root.is_failed());
        let projects = old.run.known_project().zip(new.run.known_project());
        let caveats = [
            (self.is_coarse, Caveat::NoExtensions),
            (!self.digests_compare, Caveat::OtherKey),
            (!self.has_same_rules && !self.is_coarse, Caveat::OtherRules),
            (self.digests_compare && self.has_unchecked_values(roots), Caveat::HiddenValuesUnchecked),
            (has_no_values, Caveat::RootsWithoutDigest),
            (projects.is_some_and(|(old, new)| old != new), Caveat::DifferentProjects),
            (old.format() != new.format(), Caveat::DifferentFormats),
            (old.run.stage != new.run.stage && new.format().has_plans(), Caveat::DifferentStages),
        ];
        caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat).collect()
    }

    fn entries(&self, index: &ReportIndex<'a>, root: Option<&'a Root>) -> Vec<Entry> {
        let operations = root.into_iter().flat_map(|root| index.operations(root));
        if self.is_coarse {
            operations.filter_map(Operation::coarse_entry).collect()
        } else if self.leaves_compare {
            operations.map(Operation::entry).collect()
        } else {
            operations.map(Operation::entry_by_attribute).collect()
        }
    }

    /// Whether the digests say that two plans do the same. `None` when they cannot say.
    fn same_plan(&self, old: &Root, new: &Root) -> Option<bool> {
        if !self.is_same_kind(old, new) || !(self.has_same_rules || self.is_coarse) {
            return None;
        }
        let exact = old.exact_digest.as_ref().zip(new.exact_digest.as_ref());
        let (old_digest, new_digest) = exact.or(old.plan_digest.as_ref().zip(new.plan_digest.as_ref()))?;
        let is_same = bare_digest(old_digest) == bare_digest(new_digest);
        // A redacted digest does not even see whether a hidden value changes.
        (!is_same || !(old.redacted_digests || new.redacted_digests)).then_some(is_same)
    }

    fn root(&self, path: &str) -> ComparedRoot {
        let (old, new) = (self.old.root(path), self.new.root(path));
        let same_plan = old.zip(new).and_then(|(old, new)| self.same_plan(old, new));
        let is_applied = |root: Option<&Root>| root.is_some_and(|root| root.applied_changes.is_some());
        let mut compared =
            ComparedRoot { path: path.to_owned(), notes: self.notes(old, new), ..ComparedRoot::default() };
        if same_plan != Some(true) || (is_applied(old) && is_applied(new)) {
            let (mut old, mut new) = (self.entries(&self.old, old), self.entries(&self.new, new));
            if !self.has_same_rules {
                entries::drop_hidden_leaves(&mut old, &mut new);
            }
            old.iter_mut().chain(&mut new).for_each(entries::forget_setters);
            compared.differences = differences(&old, &new);
        }
        compared.differences.retain(|difference| difference.new.is_some() || !new.is_some_and(Root::is_cut_short));
        let suspects = self.hidden_moved.get(path).copied().or((same_plan == Some(false)).then_some(1));
        // The destroy of another object at the same address is said as that.
        let names = |root: &Root| Vec::from_iter(root.changes.iter().map(|change| change.object_name.clone()));
        let names_others =
            self.leaves_compare && !self.is_coarse && old.zip(new).is_some_and(|(old, new)| names(old) != names(new));
        if let Some((new, suspects)) = new.zip(suspects).filter(|_| compared.differences.is_empty()) {
            compared.hidden_only = true;
            let note = match suspects {
                1 => RootNote::HiddenValueDiffers { addresses: self.hiding_addresses(new), is_coarse: self.is_coarse },
                _ => RootNote::HiddenValueOfWaveDiffers,
            };
            compared.notes.extend((!names_others).then_some(note));
        }
        compared.status = match (old, new) {
            (None, _) => RootStatus::Added,
            (_, None) => RootStatus::Removed,
            _ if compared.notes.is_empty() && compared.differences.is_empty() && !compared.hidden_only => {
                RootStatus::Same
            }
            _ => RootStatus::Changed,
        };
        compared
    }

    fn hiding_addresses(&self, root: &Root) -> Vec<String> {
        let hides = |operation: &Operation<'_>| {
            operation.address().contains(MARKER) || operation.leaves().any(|leaf| leaf.sensitive)
        };
        self.new.operations(root).filter(hides).map(|operation| operation.address().into_owned()).collect()
    }

    fn notes(&self, old: Option<&Root>, new: Option<&Root>) -> Vec<RootNote> {
        let Some(new) = new else { return Vec::new() };
        let error = |root: &Root| {
            root.is_failed().then(|| clipped(root.error.as_deref().unwrap_or_default(), 600).into_owned())
        };
        let mut notes = Vec::new();
        notes.extend(match (old.and_then(error), error(new)) {
            (None, Some(error)) => Some(RootNote::FailsNow(error)),
            // A plan does not show that a failed apply would now succeed.
            (Some(_), None) if new.is_only_planned() && old.is_some_and(|old| old.applied_changes.is_some()) => None,
            (Some(_), None) => Some(RootNote::NoLongerFails),
            (Some(before), Some(error)) if before != error => Some(RootNote::FailsDifferently(error)),
            _ => None,
        });
        let facts = |index: &ReportIndex<'_>, root: &Root| {
            if self.is_coarse {
                return Vec::new();
            }
            let checks = root.checks.iter().map(|check| RootFact::CheckFails(check.address.clone()));
            index.partial(root).into_iter().map(RootFact::Partial).chain(checks).collect()
        };
        let (before, now) = (old.map(|old| facts(&self.old, old)).unwrap_or_default(), facts(&self.new, new));
        notes.extend(only_in(&now, &before).map(RootNote::Now));
        notes.extend(only_in(&before, &now).map(RootNote::NoLonger));
        notes
    }
}

fn only_in<'a>(facts: &'a [RootFact], others: &'a [RootFact]) -> impl Iterator<Item = RootFact> + 'a {
    let others: HashSet<_> = others.iter().collect();
    facts.iter().filter(move |fact| !others.contains(fact)).cloned()
}
