//! Places whose value departs from that of a clear majority of their peers, which change the same path of the same
//! resource type.

use foldhash::{HashMap, HashSet};
use terragucci_catalog::Role;
use terragucci_model::buckets::bucketed;
use terragucci_model::path::{ends_in_brackets, last_name};
use terragucci_model::schema::{Leaf, Outlier, OutlierKind};

use super::cluster::{Key, Piece, Slot, Value};
use super::outliers::Run;
use super::peers::{Departure, Sample, by_majority, ids};
use super::quiet::is_blank;
use super::stored::place_of;
use super::{kinds, value_parts};
use crate::names::{Names, has_placeholder};

/// A new object with more odd values than this is another kind of thing, and no mistake.
const MAX_ODD_VALUES: usize = 2;
const MAX_SELDOM_SET: usize = 16;

pub(super) fn find(run: &Run<'_>) -> Vec<Outlier> {
    let mut departures = of_updates(run);
    for (position, cluster) in run.clusters.iter().enumerate() {
        if cluster.key.is_create() && cluster.pieces.len() > 3 {
            departures.extend(of_creates(run, position));
        }
    }
    departures.sort_by_key(|departure| departure.odd[0].change);
    departures.iter().filter_map(|departure| outlier(departure, run)).collect()
}

/// Whether a path leads to text for people, which is no sign of a mistake however it differs.
pub(super) fn is_prose(path: &str) -> bool {
    Role::Prose.matches(last_name(path))
}

fn of_updates<'a>(run: &Run<'a>) -> Vec<Departure<'a>> {
    let by_slot = bucketed(run.clusters.iter().enumerate().filter_map(|(position, cluster)| match &cluster.key {
        // A value that is removed where its peers get another is compared with those. An element is not.
        Key::Value { slot, .. } | Key::OwnValues { slot, .. } if !slot.is_corrective => {
            let is_element = ends_in_brackets(slot.path) || run.leaves_of(position).any(|leaf| leaf.line.is_some());
            Some((Slot { is_removal: slot.is_removal && is_element, ..*slot }, position))
        }
        _ => None,
    }));
    let has_one_value =
        |clusters: &[usize]| matches!(clusters, [only] if matches!(run.clusters[*only].key, Key::Value { .. }));
    let mut by_scope = Vec::new();
    for (slot, clusters) in by_slot.into_iter().filter(|(slot, all)| !has_one_value(all) && !is_prose(slot.path)) {
        let pieces =
            clusters.iter().flat_map(|&cluster| run.clusters[cluster].pieces.iter().map(move |piece| (cluster, piece)));
        let sample = |(cluster, piece): (usize, &Piece)| {
            let change = &run.changes[piece.change];
            let leaf = Some(&change.entry.leaves[piece.leaves[0]]);
            (slot.scope(change), Sample { change: piece.change, cluster, leaf, value: 0 })
        };
        by_scope.extend(bucketed(pieces.filter(|(_, piece)| run.counts(piece.change)).map(sample)));
    }
    by_scope.sort_by_key(|(_, samples)| (samples[0].cluster, samples[0].change));
    by_scope.into_iter().flat_map(|(_, samples)| departures(samples, run)).collect()
}

fn of_creates<'a>(run: &Run<'a>, cluster: usize) -> Vec<Departure<'a>> {
    let members: Vec<_> = run.members(&run.clusters[cluster]).collect();
    let sample = |change, leaf| Sample { change, cluster, leaf, value: 0 };
    let mut samples = Vec::new();
    for &change in &members {
        let entry = &run.changes[change].entry;
        let repeats = crate::tags::TagRepeats::among(&entry.leaves);
        for leaf in
            entry.leaves.iter().filter(|leaf| !repeats.holds(leaf) && !leaf.after.as_ref().is_some_and(is_blank))
        {
            samples.push((Slot::of(leaf, &run.changes[change]), sample(change, Some(leaf))));
        }
    }
    let mut all = Vec::new();
    let slots = bucketed(samples).into_iter().filter(|(slot, _)| !is_prose(slot.path));
    let (common, mut seldom): (Vec<_>, Vec<_>) = slots.partition(|(_, samples)| samples.len() * 2 > members.len());
    // Where many objects have values that the others lack, having one is not odd.
    if seldom.len() > MAX_SELDOM_SET || seldom.len() * 4 > members.len() {
        seldom.clear();
    }
    for (_, mut samples) in common.into_iter().chain(seldom) {
        let holders: HashSet<_> = samples.iter().map(|sample| sample.change).collect();
        samples.extend(members.iter().filter(|change| !holders.contains(change)).map(|&change| sample(change, None)));
        all.extend(departures(samples, run));
    }
    // Whether a value is known yet is no difference in the code.
    all.retain(|it| it.usual.iter().chain(&it.odd[..1]).all(|sample| sample.leaf.is_none_or(|leaf| !leaf.unknown)));
    let mut odd_values = HashMap::<usize, usize>::default();
    for sample in all.iter().flat_map(|departure| &departure.odd) {
        *odd_values.entry(sample.change).or_default() += 1;
    }
    all.retain(|departure| departure.odd.iter().all(|sample| odd_values[&sample.change] <= MAX_ODD_VALUES));
    all
}

/// The departures among the samples of one slot.
fn departures<'a>(mut samples: Vec<Sample<'a>>, run: &Run<'a>) -> Vec<Departure<'a>> {
    // Equal leaves are mostly one in memory, so each is looked at once.
    let mut leaves = terragucci_model::buckets::Ids::<Option<&Leaf>>::default();
    let positions = Vec::from_iter(samples.iter().map(|sample| leaves.insert_full(sample.leaf).0));
    let values = ids(leaves.iter().map(|leaf| leaf.map(|leaf| Value::of(leaf).as_read())));
    if values.iter().all(|value| *value == 0) {
        return Vec::new();
    }
    samples.iter_mut().zip(positions).for_each(|(sample, position)| sample.value = values[position]);

    let (mut found, unsettled) = by_majority(&samples, run);
    for peers in &unsettled {
        let mut of_kind = kinds::departures(peers, run);
        if of_kind.is_empty() {
            // A default that many keep need not look like the values that the others choose.
            let by_value = bucketed(peers.iter().map(|sample| (sample.value, *sample)));
            let chosen = by_value.into_iter().filter(|(_, same)| same.len() * 3 < peers.len()).flat_map(|(_, it)| it);
            of_kind = Some(Vec::from_iter(chosen))
                .filter(|it| it.len() < peers.len())
                .map_or(of_kind, |it| kinds::departures(&it, run));
        }
        found.extend(of_kind);
    }
    if found.is_empty() {
        found = kinds::falls_among_rises(&samples, run);
    }
    if !unsettled.is_empty() {
        let odd = HashSet::from_iter(found.iter().flat_map(|it| &it.odd).map(|sample| sample.change));
        samples.retain(|sample| !odd.contains(&sample.change));
        found.extend(value_parts::departures(&samples, run));
    }
    found
}

/// `None` if the values differ only in how their names were taken out.
fn outlier(departure: &Departure<'_>, run: &Run<'_>) -> Option<Outlier> {
    let (odd, usual) = (&departure.odd, departure.usual?);
    let names = Names::common(odd.iter().map(|sample| &run.changes[sample.change].names));
    let leaf = odd[0].leaf.map(|leaf| names.filled_leaf(leaf));
    let own_names = &run.changes[odd[0].change].names;
    let [ours, theirs] = [odd[0], usual].map(|sample| sample.leaf.map(|leaf| own_names.restored_leaf(leaf)));
    let [part, usual_part] =
        [0, 1].map(|side| departure.parts.as_ref().map(|parts| names.fill(&parts[side]).into_owned()));
    let is_same = ours.as_ref().map(|it| Value::of(it).as_read()) == theirs.as_ref().map(|it| Value::of(it).as_read());
    // The peers' value is made of a name that this place does not have.
    let lacks_name = !departure.varies
        && theirs.as_ref().and_then(|it| it.after.as_ref()).is_some_and(|it| has_placeholder(it.as_json()));
    let is_text = |leaf: &Option<Leaf>| leaf.as_ref().and_then(|it| it.after.as_ref()).is_some_and(|it| !is_blank(it));
    ((!is_same || part != usual_part) && !(lacks_name && is_text(&ours))).then(|| Outlier {
        kind: OutlierKind::Value,
        edit: run.edits[odd[0].cluster].id.clone(),
        places: odd.iter().map(|sample| place_of(&run.changes[sample.change])).collect(),
        leaf,
        usual: usual.leaf.map(|leaf| match departure.varies {
            true => run.changes[usual.change].names.filled_leaf(leaf),
            false => leaf.clone(),
        }),
        usual_edit: Some(run.edits[usual.cluster].id.clone()),
        varies: departure.varies,
        peers: departure.peers as u64,
        part,
        usual_part,
        own: departure.own.map(String::from),
        among: departure.among.clone(),
        like: departure.like.clone(),
        ..Outlier::default()
    })
}
