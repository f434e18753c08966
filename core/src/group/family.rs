//! Families: groups of one shape, as one diff and a table of their values.

use foldhash::HashMap;
use terragucci_analysis::names::Names;
use terragucci_analysis::tags::TagRepeats;
use terragucci_model::schema::{Column, Difference, Entry, Family, FamilyRow, Leaf, Remark};

use super::Cluster;
use super::near::near_miss;

/// A leaf of the shape, or with no leaf an entry's remarks.
#[derive(Clone, Copy)]
struct Place {
    entry: usize,
    leaf: Option<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Cell<'a> {
    Leaf(&'a Leaf),
    Remarks(&'a [Remark]),
}

impl Place {
    fn cell(self, cluster: &Cluster) -> Cell<'_> {
        let entry = &cluster.entries[self.entry];
        self.leaf.map_or(Cell::Remarks(&entry.remarks), |leaf| Cell::Leaf(&entry.leaves[leaf]))
    }
}

/// The family of `members`, which share a shape, and the member that is most typical of it.
/// The headings and values of its table are words, and are filled in later.
pub(super) fn tabulate(peers: &mut [Cluster], members: &[usize]) -> (Family, usize) {
    let clusters: Vec<_> = members.iter().map(|&at| &peers[at]).collect();
    let mut places = varying_places(&clusters);
    let mut diff = clusters[0].entries.clone();
    let shared_names = Names::common(clusters.iter().map(|cluster| &cluster.names));
    for entry in diff.iter_mut() {
        shared_names.fill_entry(entry);
    }
    for place in &places {
        match place.leaf {
            Some(leaf) => blank(&mut diff[place.entry].leaves[leaf]),
            None => diff[place.entry].remarks.clear(),
        }
    }
    let repeats: Vec<Vec<_>> = clusters
        .iter()
        .map(|cluster| cluster.entries.iter().map(|entry| TagRepeats::among(&entry.leaves)).collect())
        .collect();
    places.retain(|place| {
        let is_repeat = |(cluster, repeats): (&&Cluster, &Vec<_>)| match place.cell(cluster) {
            Cell::Leaf(leaf) => TagRepeats::holds(&repeats[place.entry], leaf),
            Cell::Remarks(_) => false,
        };
        !clusters.iter().zip(&repeats).all(is_repeat)
    });
    drop(repeats);
    let columns = places.iter().map(|place| column(*place, &diff)).collect();

    let units: usize = clusters.iter().map(|cluster| cluster.size()).sum();
    let row = |cluster: &&Cluster| (units, FamilyRow { group: cluster.group.id.clone(), ..FamilyRow::default() });
    let mut rows: Vec<_> = clusters.iter().map(row).collect();
    for (position, place) in places.iter().enumerate() {
        let mut counts = HashMap::<Cell<'_>, usize>::default();
        for cluster in clusters.iter() {
            *counts.entry(place.cell(cluster)).or_default() += cluster.size();
        }
        let has_majority = counts.values().any(|count| count * 2 > units);

        for (cluster, (rarity, row)) in clusters.iter().zip(&mut rows) {
            let count = counts[&place.cell(cluster)];

            if has_majority && count * 2 < units {
                row.rare.push(position as u64);
                *rarity = count.min(*rarity);
            }
        }
    }

    let typical = (0..rows.len()).min_by_key(|&at| rows[at].1.rare.len()).unwrap_or(0);
    let near = |at: usize| {
        let (cluster, base, rare) = (clusters[at], clusters[typical], &rows[at].1.rare);
        let differing = places.iter().enumerate().filter(|(_, place)| place.cell(cluster) != place.cell(base));
        let (rare, common): (Vec<_>, Vec<_>) =
            differing.partition(|(column, _)| rare.binary_search(&(*column as u64)).is_ok());
        let rare: Vec<_> = rare.into_iter().map(|(_, place)| *place).collect();
        (!rare.is_empty()).then(|| near_miss(cluster, base, differences_at(&rare, base, cluster), common.len()))
    };
    let near: Vec<_> = (0..rows.len()).map(near).collect();
    let mut order: Vec<_> = rows.into_iter().zip(clusters.iter().map(|cluster| cluster.size())).collect();
    order.sort_by_key(|((rarity, _), size)| (*rarity, *size));
    for (&at, near) in members.iter().zip(near) {
        peers[at].group.near = near;
    }
    (
        Family { diff, columns, rows: order.into_iter().map(|((_, row), _)| row).collect(), ..Family::default() },
        members[typical],
    )
}

fn varying_places(clusters: &[&Cluster]) -> Vec<Place> {
    let places = clusters[0].entries.iter().enumerate().flat_map(|(entry, shape)| {
        std::iter::once(None).chain((0..shape.leaves.len()).map(Some)).map(move |leaf| Place { entry, leaf })
    });
    let varies = |place: &Place| clusters.iter().any(|cluster| place.cell(cluster) != place.cell(clusters[0]));
    places.filter(varies).collect()
}

fn blank(leaf: &mut Leaf) {
    (leaf.before, leaf.after, leaf.unknown, leaf.sensitive, leaf.note) = (None, None, false, false, None);
}

fn column(place: Place, diff: &[Entry]) -> Column {
    Column {
        address: diff[place.entry].address.clone(),

        entry: place.entry as u64,
        leaf: place.leaf.map(|leaf| leaf as u64),
        ..Column::default()
    }
}

/// How `cluster` differs from `base` in `places` alone.
fn differences_at(places: &[Place], base: &Cluster, cluster: &Cluster) -> Vec<Difference> {
    let side = |cluster: &Cluster, places: &[Place]| {
        let entry = &cluster.entries[places[0].entry];
        let leaves = places.iter().filter_map(|place| Some(entry.leaves[place.leaf?].clone())).collect();
        Some(Entry { leaves, ..entry.clone() })
    };
    let by_entry = places.chunk_by(|a, b| a.entry == b.entry);
    by_entry
        .map(|places| Difference { old: side(base, places), new: side(cluster, places), ..Default::default() })
        .collect()
}
