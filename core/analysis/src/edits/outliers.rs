//! The places that depart from their peers, and what all three kinds of them share.

use std::cell::Cell;

use foldhash::{HashMap, HashSet};
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::{bucketed, tallied};
use terragucci_model::json::Index;
use terragucci_model::schema::{Action, Edit, Leaf, Outlier, OutlierKind, Remark, Report, Subject};

use super::alike::Likeness;
use super::change::Change;
use super::cluster::{Cluster, Key};
use super::holdings::Holdings;
use super::stored::place_of;
use super::{instances, missing, reach, values};
use crate::index::ReportIndex;
use crate::names::has_placeholder;
use crate::roots::Dimensions;

/// The old values of only this many changed objects are unpacked, which bounds the work.
const MAX_UNPACKED: usize = 2_000;
/// An edit is widespread from this many roots, or in a report on one root from this many changes.
const WIDESPREAD: usize = 8;
/// With more rare edits than this, a root simply has a change of its own.
const MAX_RARE_PER_ROOT: usize = 10;

/// All that is known of a run's edits. `clusters` and `edits` have the same order.
pub(super) struct Run<'a> {
    pub report: &'a Report,
    pub changes: &'a [Change<'a>],
    pub clusters: &'a [Cluster<'a>],
    pub edits: &'a [Edit],
    pub untouched: &'a [Holdings],
    /// By their numbers, the roots with changes: the position of each in the report, unless it has failed.
    positions: Vec<Option<usize>>,
    spans_roots: bool,
    index: ReportIndex<'a>,
    unpacked: Cell<usize>,
}

impl<'a> Run<'a> {
    pub fn new(
        report: &'a Report,
        changes: &'a [Change<'a>],
        clusters: &'a [Cluster<'a>],
        edits: &'a [Edit],
        untouched: &'a [Holdings],
    ) -> Self {
        let index = ReportIndex::new(report);
        let position = |path| index.root_position(path).filter(|at| !report.roots[*at].is_failed());
        let roots = changes.chunk_by(|a, b| a.root_number == b.root_number);
        let positions = Vec::from_iter(roots.map(|same| position(same[0].root)));
        let (spans_roots, unpacked) = (positions.len() > 1, Cell::new(0));
        Self { report, changes, clusters, edits, untouched, positions, spans_roots, index, unpacked }
    }

    /// A failed root is named as that, and is no one's peer.
    pub fn counts(&self, change: usize) -> bool {
        self.positions[self.changes[change].root_number].is_some()
    }

    /// The position in the report of the root of a change that counts.
    pub fn root_of(&self, change: usize) -> usize {
        self.positions[self.changes[change].root_number].unwrap_or_default()
    }

    pub fn dimensions(&self) -> &Dimensions {
        self.index.dimensions()
    }

    /// The value of a cluster of changed values, as its first place has it.
    pub fn leaves_of(&self, cluster: usize) -> impl Iterator<Item = &'a Leaf> + use<'a> {
        let (piece, changes) = (&self.clusters[cluster].pieces[0], self.changes);
        piece.leaves.first().map(|&leaf| &changes[piece.change].entry.leaves[leaf]).into_iter()
    }

    /// Whether a changed object was already as one of these leaves would leave it.
    pub fn had_already(&self, change: usize, leaves: &[&Leaf]) -> bool {
        let Change { root, address, names, entry, .. } = &self.changes[change];
        let holdings = || {
            let own = self.index.change(self.index.root(root)?, address, entry.deposed.as_deref())?;
            let text = self.index.objects.of(root, own)?;
            Some(Holdings::of([(address.as_str(), Index::new(text).ok()?.root(text))].into_iter()))
        };
        self.unpacked.replace(self.unpacked.get() + 1) < MAX_UNPACKED
            && holdings().is_some_and(|it| it.has_outcome_of(&without_keys(split_module(address).1), leaves, names))
    }

    /// What a mistake is counted in: its root, since one mistake can reach many resources there; or with only one
    /// root, its change.
    pub fn owner(&self, change: usize) -> usize {
        if self.spans_roots { self.changes[change].root_number } else { change }
    }

    pub fn owners(&self, changes: impl Iterator<Item = usize>) -> usize {
        changes.map(|change| self.owner(change)).collect::<HashSet<_>>().len()
    }

    /// The changes of a cluster that count.
    pub fn members(&self, cluster: &Cluster<'_>) -> impl Iterator<Item = usize> + Clone {
        cluster.pieces.iter().map(|piece| piece.change).filter(|&change| self.counts(change))
    }
}

/// Whether `few` are a clear minority beside `many`: 1 beside 3, 2 beside 8, 10 beside 120.
pub fn is_clear_minority(few: usize, many: usize) -> bool {
    few > 0 && many / few >= few + 2
}

pub(super) fn find(run: &Run<'_>) -> Vec<Outlier> {
    let mut outliers = values::find(run);
    let departing: HashSet<_> = outliers.iter().map(|outlier| outlier.edit.clone()).collect();
    outliers.extend(rare(run, &departing));
    outliers.extend(instances::find(run));
    outliers.extend(missing::find(run));
    // The same edit may have been found at the same root in another way.
    let paths: HashMap<_, _> = run.edits.iter().map(|it| (&it.id, it.path.as_ref().or(it.address.as_ref()))).collect();
    let key = |outlier: &Outlier, root: &String| (paths.get(&outlier.edit).copied(), root.clone());
    let known = outliers.iter().flat_map(|outlier| outlier.places.iter().map(move |place| key(outlier, &place.root)));
    let known: HashSet<_> = known.collect();
    for mut outlier in reach::find(run) {
        let places = std::mem::take(&mut outlier.places);
        outlier.places = places.into_iter().filter(|place| !known.contains(&key(&outlier, &place.root))).collect();
        outliers.extend((!outlier.places.is_empty()).then_some(outlier));
    }
    outliers
}

/// The edits that only a few places get, among widespread ones. `departing` are outliers already.
fn rare<'a>(run: &Run<'a>, departing: &HashSet<String>) -> Vec<Outlier> {
    let is_loud = |cluster: &&Cluster<'_>| !matches!(cluster.key, Key::Quiet { .. });
    let spread = |cluster: &Cluster<'_>| (run.owners(run.members(cluster)), run.members(cluster).count());
    let (widest, widest_places) = run.clusters.iter().filter(is_loud).map(spread).max().unwrap_or_default();
    if widest < WIDESPREAD {
        return Vec::new();
    }
    let counted = || (0..run.changes.len()).filter(|&change| run.counts(change));
    let by_type = bucketed(counted().map(|change| (run.changes[change].entry.r#type.as_str(), change)));
    let owners_of_type: HashMap<_, _> =
        by_type.into_iter().map(|(name, changes)| (name, run.owners(changes.into_iter()))).collect();

    let replaced = run.changes.iter().filter(|change| change.entry.action == Action::Replace);
    let replaced: HashMap<_, _> = tallied(replaced.map(|change| &change.local_address)).into_iter().collect();
    // Where many change a path, a value that several share is one more choice. So is a lone one, if the many are made of
    // their own names, since it may be the same word.
    let slot = |cluster: &Cluster<'a>| match &cluster.key {
        Key::Value { slot, .. } | Key::OwnValues { slot, .. } => {
            let change = &run.changes[cluster.pieces[0].change];
            let is_line = change.entry.leaves[cluster.pieces[0].leaves[0]].line.is_some();
            (!is_line && !slot.path.ends_with("[]")).then(|| (*slot, slot.scope(change)))
        }
        _ => None,
    };
    let wide = || run.clusters.iter().filter(|cluster| cluster.pieces.len() >= WIDESPREAD);
    let has_names = |cluster: &&Cluster<'_>| matches!(&cluster.key, Key::Value { value, .. } if value.text().is_some_and(has_placeholder));
    let (common_slots, named_slots) =
        (HashSet::from_iter(wide().filter_map(slot)), HashSet::from_iter(wide().filter(has_names).filter_map(slot)));
    let is_rare = |(cluster, edit): &(&Cluster<'a>, &Edit)| {
        let Some(first) = run.members(cluster).next().map(|change| &run.changes[change].entry) else { return false };
        let owners = run.owners(run.members(cluster));
        // The same edit to all the few resources of some type is deliberate.
        let has_peers_without = is_clear_minority(owners, owners_of_type[first.r#type.as_str()].saturating_sub(owners));
        let is_few =
            owners == 1 || (has_peers_without && is_clear_minority(owners, widest) && owners <= (widest / 200).max(3));
        let is_in_replacement = |change: usize| run.changes[change].entry.action == Action::Replace;
        // A lone replacement is named anyway, with its values.
        let is_named = run
            .members(cluster)
            .any(|it| is_in_replacement(it) && replaced[&run.changes[it].local_address] < WIDESPREAD);
        is_few
            && !is_named
            && is_remarkable(cluster, run)
            && slot(cluster).is_none_or(|it| !(if owners == 1 { &named_slots } else { &common_slots }).contains(&it))
            && !departing.contains(&edit.id)
    };
    let rare = run.clusters.iter().zip(run.edits).filter(is_rare);
    let by_root = bucketed(rare.map(|(cluster, edit)| (run.changes[cluster.pieces[0].change].root, (cluster, edit))));
    let rare: Vec<_> =
        by_root.into_iter().filter(|(_, rare)| rare.len() <= MAX_RARE_PER_ROOT).flat_map(|(_, rare)| rare).collect();
    // Where many have an edit of their own, having one is not odd.
    if run.owners(rare.iter().flat_map(|(cluster, _)| run.members(cluster))) * 4 > run.owners(counted()) {
        return Vec::new();
    }
    let outlier = |(cluster, edit): (&Cluster<'_>, &Edit)| Outlier {
        kind: OutlierKind::Rare,
        edit: edit.id.clone(),
        places: run.members(cluster).map(|change| place_of(&run.changes[change])).collect(),
        peers: widest_places as u64,
        ..Outlier::default()
    };
    rare.into_iter().map(outlier).collect()
}

/// Destroys, imports and corrections are named anyway, and a read or an output only follows other edits.
fn is_remarkable(cluster: &Cluster<'_>, run: &Run<'_>) -> bool {
    let is_edit = match &cluster.key {
        Key::Value { slot, .. } | Key::OwnValues { slot, .. } => !values::is_prose(slot.path),
        Key::Alike { likeness, .. } => matches!(likeness, Likeness::Moved { .. } | Likeness::Repeated { .. }),
        other => matches!(other, Key::Object { action: Action::Create, .. }),
    };
    is_edit
        && cluster.pieces.iter().map(|piece| &run.changes[piece.change].entry).all(|entry| {
            matches!(entry.subject, Subject::Resource | Subject::Event) && !entry.remarks.contains(&Remark::Corrective)
        })
}
