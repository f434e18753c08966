//! Places whose value departs from that of a clear majority of their peers.
//!
//! Peers change the same path of the same resource type. Where something about the places explains their values,
//! such as `prod` in a root's path, only places that agree in it are peers.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use terragucci_model::address::without_keys;
use terragucci_model::buckets::{bucketed, tallied};
use terragucci_model::schema::{Action, Json, Leaf, Outlier, OutlierKind};

use super::cluster::{Key, Piece, Slot, Value};
use super::outliers::{Run, is_clear_minority};
use super::own_values::{Aspect, is_having_ones_own_usual};
use super::quiet::is_blank;
use super::stored::place_of;
use crate::names::Names;

/// How many segments of a root's path, from either end, are tried as an explanation.
const SEGMENTS: usize = 4;
/// A new object with more odd values than this is another kind of thing, and no mistake.
const MAX_ODD_VALUES: usize = 2;
const MAX_USUAL: usize = 16;
const MIN_OF_ONE_KIND: usize = 5;
const MAX_SELDOM_SET: usize = 16;
/// What roots in production are called.
const PRODUCTION: [&str; 3] = ["prod", "production", "prd"];

/// One place's value in one slot.
#[derive(Clone, Copy)]
struct Sample<'a> {
    change: usize,
    cluster: usize,
    /// `None` where a new object leaves the value unset.
    leaf: Option<&'a Leaf>,
}

impl<'a> Sample<'a> {
    fn value(&self) -> Option<Value<'a>> {
        self.leaf.map(Value::of)
    }
}

struct Departure<'a> {
    odd: Vec<Sample<'a>>,
    usual: Rc<Usual<'a>>,
}

/// The majority, summed up once for all that depart from it.
struct Usual<'a> {
    first: Sample<'a>,
    count: usize,
    names: Names,
    has_production: bool,
    /// Its values all differ, and are only of one kind.
    varies: bool,
}

impl<'a> Usual<'a> {
    fn of(samples: &[Sample<'a>], varies: bool, run: &Run<'_>) -> Rc<Self> {
        Rc::new(Self {
            first: samples[0],
            count: samples.len(),
            names: common_names(samples, run),
            has_production: samples.iter().any(|sample| is_in_production(sample, run)),
            varies,
        })
    }
}

pub(super) fn find(run: &Run<'_>) -> Vec<Outlier> {
    let mut departures = of_updates(run);
    for (position, cluster) in run.clusters.iter().enumerate() {
        if matches!(cluster.key, Key::Object { action: Action::Create, .. }) && cluster.pieces.len() > 3 {
            departures.extend(of_creates(run, position));
        }
    }
    departures.sort_by_key(|departure| departure.odd[0].change);
    departures.iter().map(|departure| outlier(departure, run)).collect()
}

fn of_updates<'a>(run: &Run<'a>) -> Vec<Departure<'a>> {
    let by_slot = bucketed(run.clusters.iter().enumerate().filter_map(|(position, cluster)| match &cluster.key {
        Key::Value { slot, .. } | Key::OwnValues { slot, .. } if !slot.is_corrective => Some((*slot, position)),
        _ => None,
    }));
    let has_one_value =
        |clusters: &[usize]| matches!(clusters, [only] if matches!(run.clusters[*only].key, Key::Value { .. }));
    let mut by_scope = Vec::new();
    for (slot, clusters) in by_slot.into_iter().filter(|(_, clusters)| !has_one_value(clusters)) {
        let pieces =
            clusters.iter().flat_map(|&cluster| run.clusters[cluster].pieces.iter().map(move |piece| (cluster, piece)));
        let sample = |(cluster, piece): (usize, &Piece)| {
            let change = &run.changes[piece.change];
            (
                slot.scope(change),
                Sample { change: piece.change, cluster, leaf: Some(&change.entry.leaves[piece.leaves[0]]) },
            )
        };
        by_scope.extend(bucketed(pieces.filter(|(_, piece)| run.counts(piece.change)).map(sample)));
    }
    by_scope.sort_by_key(|(_, samples)| (samples[0].cluster, samples[0].change));
    by_scope.into_iter().flat_map(|(_, samples)| departures(samples, run)).collect()
}

fn of_creates<'a>(run: &Run<'a>, cluster: usize) -> Vec<Departure<'a>> {
    let members: Vec<_> = run.members(&run.clusters[cluster]).collect();
    let mut samples = Vec::new();
    for &change in &members {
        let entry = &run.changes[change].entry;
        let repeats = crate::tags::TagRepeats::among(&entry.leaves);
        for leaf in
            entry.leaves.iter().filter(|leaf| !repeats.holds(leaf) && !leaf.after.as_ref().is_some_and(is_blank))
        {
            samples.push((Slot::of(leaf, &run.changes[change]), Sample { change, cluster, leaf: Some(leaf) }));
        }
    }
    let mut all = Vec::new();
    let (common, mut seldom): (Vec<_>, Vec<_>) =
        bucketed(samples).into_iter().partition(|(_, samples)| samples.len() * 2 > members.len());
    // Where many objects have values that the others lack, having one is not odd.
    if seldom.len() > MAX_SELDOM_SET || seldom.len() * 4 > members.len() {
        seldom.clear();
    }
    for (_, mut samples) in common.into_iter().chain(seldom) {
        let holders: HashSet<_> = samples.iter().map(|sample| sample.change).collect();
        let unset = members.iter().filter(|change| !holders.contains(change));
        samples.extend(unset.map(|&change| Sample { change, cluster, leaf: None }));
        all.extend(departures(samples, run));
    }
    // Whether a value is known yet is no difference in the code.
    all.retain(|departure| {
        [departure.odd[0], departure.usual.first].iter().all(|sample| sample.leaf.is_none_or(|leaf| !leaf.unknown))
    });
    let mut odd_values = HashMap::<usize, usize>::default();
    for sample in all.iter().flat_map(|departure| &departure.odd) {
        *odd_values.entry(sample.change).or_default() += 1;
    }
    all.retain(|departure| departure.odd.iter().all(|sample| odd_values[&sample.change] <= MAX_ODD_VALUES));
    all
}

/// The departures among the samples of one slot.
fn departures<'a>(samples: Vec<Sample<'a>>, run: &Run<'a>) -> Vec<Departure<'a>> {
    if samples.iter().all(|sample| sample.value() == samples[0].value()) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for peers in peer_groups(samples, run) {
        found.extend(among_peers(peers, run));
    }
    // Production is expected to differ from every other environment.
    found.retain(|Departure { odd, usual }| {
        usual.varies || usual.has_production || !odd.iter().all(|sample| is_in_production(sample, run))
    });
    found
}

fn among_peers<'a>(peers: Vec<Sample<'a>>, run: &Run<'a>) -> Vec<Departure<'a>> {
    let places = peers.iter().map(|sample| sample.change).collect::<HashSet<_>>().len();
    let all_owners = owners(&peers, run);
    let by_value =
        bucketed(peers.into_iter().map(|sample| (sample.value(), sample))).into_iter().map(|(_, samples)| samples);
    // A list can gain several usual elements at once.
    let (usual, others): (Vec<_>, Vec<_>) = by_value.partition(|samples| samples.len() * 3 >= places * 2);
    let usual: Vec<_> = usual
        .iter()
        .take(MAX_USUAL)
        .map(|samples| {
            let holders: HashSet<_> = samples.iter().map(|sample| sample.change).collect();
            (Usual::of(samples, false, run), owners(samples, run), holders)
        })
        .collect();
    let mut found = Vec::new();
    for odd in &others {
        let odd_owners = owners(odd, run);
        let replaced = usual.iter().find(|(usual, owners, holders)| {
            let is_clear = is_clear_minority(odd_owners, *owners) || is_clear_minority(odd.len() * 2, usual.count);
            is_clear && odd.iter().all(|sample| !holders.contains(&sample.change))
        });
        found.extend(replaced.map(|(usual, ..)| Departure { odd: odd.clone(), usual: usual.clone() }));
    }
    let departing = run.owners(found.iter().map(|departure| departure.odd[0].change));
    if !usual.is_empty() && !is_having_ones_own_usual(departing, all_owners) {
        return found;
    }
    let found = of_another_kind(&others.concat(), run);
    // A default that many keep need not look like the values that the others choose.
    let chosen: Vec<_> = others.iter().filter(|samples| samples.len() * 3 < places).flatten().copied().collect();
    if found.is_empty() { of_another_kind(&chosen, run) } else { found }
}

fn owners(samples: &[Sample<'_>], run: &Run<'_>) -> usize {
    run.owners(samples.iter().map(|sample| sample.change))
}

fn common_names(samples: &[Sample<'_>], run: &Run<'_>) -> Names {
    Names::common(samples.iter().map(|sample| &run.changes[sample.change].names))
}

fn is_in_production(sample: &Sample<'_>, run: &Run<'_>) -> bool {
    words(run.changes[sample.change].root).any(|word| PRODUCTION.contains(&word))
}

/// Among values that mostly differ, the few that are not even of the same kind, such as a wildcard among ids.
fn of_another_kind<'a>(samples: &[Sample<'a>], run: &Run<'a>) -> Vec<Departure<'a>> {
    let with_aspects = samples.iter().filter_map(|sample| Some((Aspect::all_of(sample.value()?.text()?), *sample)));
    let (mut rest, mut found): (Vec<_>, _) = (with_aspects.collect(), Vec::new());
    for position in 0..rest.first().map_or(0, |(aspects, _)| aspects.len()) {
        let mut kinds = bucketed(rest.iter().map(|(aspects, sample)| (aspects[position], *sample)));
        kinds.sort_by_key(|(_, samples)| samples.len());
        let Some((aspect, usual)) = kinds.pop() else { break };
        let odd: Vec<_> = kinds.into_iter().flat_map(|(_, samples)| samples).collect();
        let usual_owners = owners(&usual, run);
        if aspect.is_telling() && usual_owners >= MIN_OF_ONE_KIND && is_clear_minority(owners(&odd, run), usual_owners)
        {
            rest.retain(|(aspects, _)| aspects[position] == aspect);
            let by_value = bucketed(odd.into_iter().map(|sample| (sample.value(), sample)));
            let usual = Usual::of(&usual, true, run);
            found.extend(by_value.into_iter().map(|(_, odd)| Departure { odd, usual: usual.clone() }));
        }
    }
    found
}

fn words(root: &str) -> impl DoubleEndedIterator<Item = &str> {
    root.split(['/', '-', '_', '.'])
}

/// Something about a place that may explain its value.
#[derive(Clone, Copy)]
enum Trait {
    SegmentFromStart(usize),
    SegmentFromEnd(usize),
    /// A word of a root's path, for names such as `payments-prod`.
    WordFromStart(usize),
    WordFromEnd(usize),
    LocalAddress,
    Address,
    OldValue,
}

impl Trait {
    fn all() -> impl Iterator<Item = Self> {
        let segments = (0..SEGMENTS).flat_map(|depth| {
            [
                Self::SegmentFromStart(depth),
                Self::SegmentFromEnd(depth),
                Self::WordFromStart(depth),
                Self::WordFromEnd(depth),
            ]
        });
        segments.chain([Self::LocalAddress, Self::Address, Self::OldValue])
    }

    fn of<'a>(self, sample: &Sample<'a>, run: &Run<'a>) -> Cow<'a, str> {
        let change = &run.changes[sample.change];
        match self {
            Self::SegmentFromStart(depth) => change.root.split('/').nth(depth).unwrap_or_default().into(),
            Self::SegmentFromEnd(depth) => change.root.rsplit('/').nth(depth).unwrap_or_default().into(),
            Self::WordFromStart(depth) => words(change.root).nth(depth).unwrap_or_default().into(),
            Self::WordFromEnd(depth) => words(change.root).nth_back(depth).unwrap_or_default().into(),
            Self::LocalAddress => change.local_address.as_str().into(),
            Self::Address => without_keys(&change.address),
            Self::OldValue => sample.leaf.and_then(|leaf| leaf.before.as_ref()).map_or("", Json::as_json).into(),
        }
    }
}

/// The samples split by the trait that best explains their values, or all together if none does.
fn peer_groups<'a>(samples: Vec<Sample<'a>>, run: &Run<'a>) -> Vec<Vec<Sample<'a>>> {
    let (usual, holders) = most_common(&samples);
    let misfits = samples.len() - holders;
    // One owner alone can be explained by anything.
    if run.owners(samples.iter().filter(|sample| sample.value() != usual).map(|sample| sample.change)) < 2 {
        return vec![samples];
    }
    let split = |by: Trait| {
        // The first group is of all whose value is mostly the usual one.
        let mut groups = vec![Vec::new()];
        for (_, alike) in bucketed(samples.iter().map(|sample| (by.of(sample, run), *sample))) {
            let (own, _) = most_common(&alike);
            let agreeing = alike.iter().filter(|sample| sample.value() == own).map(|sample| sample.change);
            if own != usual && run.owners(agreeing) > 1 { groups.push(alike) } else { groups[0].extend(alike) }
        }
        let left: usize = groups.iter().map(|group| group.len() - most_common(group).1).sum();
        (left * 2 <= misfits && left * 6 <= samples.len()).then(|| (left + groups.len(), groups))
    };
    let best = Trait::all().filter_map(split).min_by_key(|(cost, _)| *cost);
    best.map_or_else(|| vec![samples], |(_, groups)| groups)
}

/// The value that most samples have, the first of several, and how many have it.
fn most_common<'a>(samples: &[Sample<'a>]) -> (Option<Value<'a>>, usize) {
    tallied(samples.iter().map(Sample::value)).into_iter().rev().max_by_key(|(_, count)| *count).unwrap_or_default()
}

fn outlier(departure: &Departure<'_>, run: &Run<'_>) -> Outlier {
    let Departure { odd, usual } = departure;
    let names = common_names(odd, run);
    Outlier {
        kind: OutlierKind::Value,
        edit: run.edits[odd[0].cluster].id.clone(),
        places: odd.iter().map(|sample| place_of(&run.changes[sample.change])).collect(),
        leaf: odd[0].leaf.map(|leaf| names.filled_leaf(leaf)),
        usual: usual.first.leaf.map(|leaf| usual.names.filled_leaf(leaf)),
        usual_edit: Some(run.edits[usual.first.cluster].id.clone()),
        varies: usual.varies,
        peers: usual.count as u64,
        ..Outlier::default()
    }
}
