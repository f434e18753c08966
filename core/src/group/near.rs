//! Near misses: which larger group each group resembles, and how it differs.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, HashSet};
use terragucci_analysis::compare::differences;
use terragucci_model::schema::{Difference, Entry, Family, NearMiss};

use super::{Cluster, family};

/// A group of another shape is compared with only this many of the largest.
const CANDIDATES: usize = 8;
/// Up to this many groups beside one that holds most of a shape's units are near misses, not a family.
const MAX_NEAR_MISSES: usize = 5;
const MAX_LISTED: usize = 100;

fn fingerprint(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// A change without its values.
fn shape(entries: &[Entry]) -> impl Hash + Eq {
    fn of(entry: &Entry) -> impl Hash + Eq {
        let leaves = entry.leaves.iter();
        let leaves: Vec<_> =
            leaves.map(|leaf| (&leaf.path, leaf.line, leaf.in_json, &leaf.op, leaf.forces_replacement)).collect();
        (&entry.subject, &entry.address, &entry.deposed, &entry.action, entry.remarks.len(), leaves)
    }
    entries.iter().map(of).collect::<Vec<_>>()
}

/// One fingerprint for each line of a change.
fn lines(entries: &[Entry]) -> HashSet<u64> {
    let mut lines = HashSet::default();
    for entry in entries {
        let head = fingerprint((&entry.address, &entry.deposed, &entry.action));
        if entry.leaves.is_empty() {
            lines.insert(head);
        }
        lines.extend(entry.leaves.iter().map(|leaf| fingerprint((head, leaf))));
    }
    lines
}

/// Sets `near`, `extends` and `family` on clusters that are sorted by resource and size.
pub(super) fn relate(clusters: &mut [Cluster]) -> Vec<Family> {
    let mut families = Vec::new();
    for peers in clusters.chunk_by_mut(|a, b| a.group.resource == b.group.resource).filter(|peers| peers.len() > 1) {
        // The first of each shape, and how many units have that shape.
        let mut heads = Vec::new();
        for members in by_shape(peers) {
            let units: usize = members.iter().map(|&at| peers[at].size()).sum();
            let mut head = members[0];
            if peers[head].size() * 2 > units && members.len() <= MAX_NEAR_MISSES + 1 {
                for &at in &members[1..] {
                    set_near(peers, at, head);
                }
            } else {
                for &at in members.iter() {
                    peers[at].group.family = Some(families.len() as u64);
                }
                let family;
                (family, head) = family::tabulate(peers, &members);
                families.push(family);
            }
            heads.push((head, units));
        }
        relate_shapes(peers, heads);
    }
    families
}

fn by_shape(peers: &[Cluster]) -> Vec<Vec<usize>> {
    let (mut positions, mut shapes) = (HashMap::default(), Vec::<Vec<usize>>::new());
    for (at, cluster) in peers.iter().enumerate().filter(|(_, cluster)| !cluster.group.no_changes) {
        let position = *positions.entry(shape(&cluster.entries)).or_insert(shapes.len());
        shapes.resize(shapes.len().max(position + 1), Vec::new());
        shapes[position].push(at);
    }
    shapes
}

/// A shape is near a more common one of which it has at least half the lines, or an equally common one that it holds whole.
fn relate_shapes(peers: &mut [Cluster], mut heads: Vec<(usize, usize)>) {
    heads.sort_by_key(|&(at, units)| (std::cmp::Reverse(units), peers[at].entries.len(), at));
    let candidates: Vec<_> =
        heads.iter().take(CANDIDATES).map(|&(at, units)| (at, units, lines(&peers[at].entries))).collect();
    for &(at, units) in heads.iter().filter(|_| heads.len() > 1) {
        if peers[at].group.family.is_some() {
            continue;
        }
        let own = lines(&peers[at].entries);
        let distance = |(base, base_units, lines): &(usize, usize, HashSet<u64>)| {
            let shared = own.iter().filter(|line| lines.contains(line)).count();
            let is_near = match base_units.cmp(&units) {
                std::cmp::Ordering::Greater => shared > 0 && shared * 2 >= lines.len(),
                std::cmp::Ordering::Equal => shared == lines.len() && shared < own.len(),
                std::cmp::Ordering::Less => false,
            };
            is_near.then_some((std::cmp::Reverse(*base_units), own.len() + lines.len() - 2 * shared, *base))
        };
        if let Some((.., base)) = candidates.iter().filter_map(distance).min() {
            set_near(peers, at, base);
        }
    }
}

fn set_near(peers: &mut [Cluster], at: usize, base: usize) {
    let found = differences(&peers[base].entries, &peers[at].entries);
    let only_adds = found.len() <= MAX_LISTED && found.iter().all(|difference| difference.old.is_none());
    peers[at].group.extends = only_adds.then(|| peers[base].group.id.clone());
    peers[at].group.near = Some(near_miss(&peers[at], &peers[base], found, 0));
}

pub(super) fn near_miss(
    cluster: &Cluster,
    base: &Cluster,
    mut differences: Vec<Difference>,
    unlisted: usize,
) -> NearMiss {
    let unlisted = (unlisted + differences.len().saturating_sub(MAX_LISTED)) as u64;
    differences.truncate(MAX_LISTED);
    let sides = differences.iter_mut().flat_map(|difference| difference.old.iter_mut().chain(&mut difference.new));
    for entry in sides {
        cluster.names.fill_entry(entry);
    }
    NearMiss { group: base.group.id.clone(), differences, unlisted, ..NearMiss::default() }
}
