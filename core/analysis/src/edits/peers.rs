//! Who a place's peers are, and which few depart from them.
//!
//! Where something about the places explains their values, such as `prod` in a root's path, only places that agree in
//! it are peers.

use foldhash::{HashMap, HashSet};
use terragucci_model::address::without_keys;
use terragucci_model::buckets::{Ids, bucketed, tallied};
use terragucci_model::schema::Leaf;

use super::outliers::{Run, is_clear_minority};
use super::own_values::is_having_ones_own_usual;
use crate::roots::Dimension;

const MAX_USUAL: usize = 16;

/// One place's value in one slot, or a part of that value.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub change: usize,
    pub cluster: usize,
    /// `None` where a new object leaves the value unset.
    pub leaf: Option<&'a Leaf>,
    /// The same for two samples if what is compared of them is.
    pub value: usize,
}

/// A few samples with one value, and the many that they depart from.
#[derive(Clone, Default)]
pub(super) struct Departure<'a> {
    pub odd: Vec<Sample<'a>>,
    /// One of the many, and how many they are.
    pub usual: Option<Sample<'a>>,
    pub peers: usize,
    /// Their values all differ, and are only of one kind.
    pub varies: bool,
    pub among: Option<String>,
    pub like: Option<String>,
    /// What departs and what the peers have there, if that is only a part of the value.
    pub parts: Option<[String; 2]>,
    /// The dimension whose own word each peer has there.
    pub own: Option<&'static str>,
}

impl<'a> Departure<'a> {
    pub fn new(odd: Vec<Sample<'a>>, usual: &[Sample<'a>], varies: bool) -> Self {
        Self { odd, usual: usual.first().copied(), peers: usual.len(), varies, ..Self::default() }
    }
}

pub(super) fn owners(samples: &[Sample<'_>], run: &Run<'_>) -> usize {
    run.owners(samples.iter().map(|sample| sample.change))
}

/// The samples that depart from the value of most of their peers, and the groups of peers that have no such value.
pub(super) fn by_majority<'a>(samples: &[Sample<'a>], run: &Run<'a>) -> (Vec<Departure<'a>>, Vec<Vec<Sample<'a>>>) {
    let (groups, dimension) = peer_groups(samples, run);
    let (mut found, mut unsettled) = (Vec::new(), Vec::new());
    for peers in groups.iter().filter(|peers| !peers.is_empty()) {
        let places = peers.iter().map(|sample| sample.change).collect::<HashSet<_>>().len();
        let by_value = bucketed(peers.iter().map(|sample| (sample.value, *sample))).into_iter().map(|(_, all)| all);
        // A list can gain several usual elements at once.
        let (usual, others): (Vec<_>, Vec<_>) = by_value.partition(|samples| samples.len() * 3 >= places * 2);
        let usual = Vec::from_iter(usual.iter().take(MAX_USUAL).map(|samples| {
            (samples, owners(samples, run), HashSet::from_iter(samples.iter().map(|sample| sample.change)))
        }));
        let pairs = Vec::from_iter(others.iter().filter_map(|odd| {
            let odd_owners = owners(odd, run);
            let replaced = usual.iter().find(|(usual, owners, holders)| {
                let is_clear = is_clear_minority(odd_owners, *owners) || is_clear_minority(odd.len() * 2, usual.len());
                is_clear && odd.iter().all(|sample| !holders.contains(&sample.change))
            });
            Some((odd, replaced?.0))
        }));
        let departing = run.owners(pairs.iter().map(|(odd, _)| odd[0].change));
        if usual.is_empty() || is_having_ones_own_usual(departing, owners(peers, run)) {
            unsettled.push(others.concat());
        } else {
            let unexcused = pairs.into_iter().filter(|(odd, usual)| !is_excused(odd, usual, run));
            found.extend(unexcused.map(|(odd, usual)| departure(odd, usual, dimension, samples, run)));
        }
    }
    (found, unsettled)
}

/// An environment is expected to differ from the others. So several roots of one must be few within it, and production
/// may stand alone unless it gets nothing.
fn is_excused(odd: &[Sample<'_>], usual: &[Sample<'_>], run: &Run<'_>) -> bool {
    let root = |sample: &Sample<'_>| run.root_of(sample.change);
    let Some(environment) = run.dimensions().environment() else { return false };
    let own = environment.id(root(&odd[0]));
    if odd.iter().any(|sample| environment.id(root(sample)) != own) {
        return false;
    }
    let beside = Vec::from_iter(usual.iter().copied().filter(|sample| environment.id(root(sample)) == own));
    let is_nothing = odd[0].leaf.is_some_and(super::kinds::is_zero_or_nothing);
    match (owners(odd, run), owners(&beside, run)) {
        (_, 0) if crate::roots::is_production(run.changes[odd[0].change].root) => !is_nothing,
        (1, _) => false,
        (few, many) => !is_clear_minority(few, many),
    }
}

/// Says in the words of the dimension that explains the values who the peers are, and whose value the odd one is.
fn departure<'a>(
    odd: &[Sample<'a>],
    usual: &[Sample<'a>],
    dimension: Option<&Dimension>,
    all: &[Sample<'a>],
    run: &Run<'_>,
) -> Departure<'a> {
    let plain = Departure::new(odd.into(), usual, false);
    let Some(dimension) = dimension else { return plain };
    let word = |sample: &Sample<'_>| dimension.word(run.root_of(sample.change));
    let beside = Vec::from_iter(usual.iter().copied().filter(|sample| word(sample) == word(&odd[0])));
    if beside.is_empty() || word(&odd[0]).is_empty() || odd.iter().any(|sample| word(sample) != word(&odd[0])) {
        return plain;
    }
    let alike = all.iter().filter(|sample| sample.value == odd[0].value && word(sample) != word(&odd[0]));
    let homes =
        Vec::from_iter(tallied(alike.map(word)).into_iter().filter(|(word, count)| *count > 1 && !word.is_empty()));
    let like = if let [(only, _)] = homes[..] { Some(only.into()) } else { None };
    Departure { among: Some(word(&odd[0]).into()), like, ..Departure::new(odd.into(), &beside, false) }
}

/// The samples split by the trait that best explains their values, or all together if none does. With them is that
/// trait, if it is a dimension of the roots.
fn peer_groups<'a, 'r>(samples: &[Sample<'a>], run: &'r Run<'a>) -> (Vec<Vec<Sample<'a>>>, Option<&'r Dimension>) {
    let values = tallied(samples.iter().map(|sample| sample.value));
    let (usual, holders) = values.iter().copied().rev().max_by_key(|(_, count)| *count).unwrap_or_default();
    let misfits = samples.len() - holders;
    // One owner alone can be explained by anything, and nothing explains values that mostly differ.
    let others = samples.iter().filter(|sample| sample.value != usual).map(|sample| sample.change);
    if run.owners(others) < 2 || values.len() * 3 > samples.len() * 2 {
        return (vec![samples.into()], None);
    }
    let split = |traits: Vec<usize>| {
        // For each trait and value: how many samples have both, their first owner, and whether there is another.
        let mut counts = HashMap::<(usize, usize), (usize, usize, bool)>::default();
        for (sample, own) in samples.iter().zip(&traits) {
            let seen = counts.entry((*own, sample.value)).or_insert((0, run.owner(sample.change), false));
            *seen = (seen.0 + 1, seen.1, seen.2 || seen.1 != run.owner(sample.change));
        }
        let mut expected = HashMap::<usize, (usize, bool, usize)>::default();
        for (&(own, value), &(count, ..)) in counts.iter().filter(|((_, value), seen)| seen.2 || *value == usual) {
            let best = expected.entry(own).or_default();
            *best = (*best).max((count, value == usual, value));
        }
        let expected_of = |own: &usize| expected.get(own).map_or(usual, |(.., value)| *value);
        let left = samples.iter().zip(&traits).filter(|(sample, own)| sample.value != expected_of(own)).count();
        let cost = left + expected.values().filter(|(_, is_usual, _)| !is_usual).count();
        (left * 2 <= misfits && left * 6 <= samples.len())
            .then(|| (cost, Vec::from_iter(traits.iter().map(expected_of))))
    };
    let of_roots = run.dimensions().all.iter().map(|dimension| {
        (samples.iter().map(|sample| dimension.id(run.root_of(sample.change)) as usize).collect(), Some(dimension))
    });
    let change = |sample: &Sample<'_>| &run.changes[sample.change];
    let of_places = [
        ids(samples.iter().map(|sample| &change(sample).local_address)),
        ids(samples.iter().map(|sample| without_keys(&change(sample).address))),
        ids(samples.iter().map(|sample| &change(sample).address)),
        ids(samples.iter().map(|sample| sample.leaf.and_then(|leaf| leaf.before.as_ref()))),
    ];
    let traits = of_roots.chain(of_places.into_iter().map(|traits| (traits, None)));
    match traits.filter_map(|(traits, dimension)| Some((split(traits)?, dimension))).min_by_key(|((cost, _), _)| *cost)
    {
        Some(((_, expected), dimension)) => (
            bucketed(expected.into_iter().zip(samples.iter().copied())).into_iter().map(|(_, it)| it).collect(),
            dimension,
        ),
        None => (vec![samples.into()], None),
    }
}

/// Gives equal values the same number.
pub(super) fn ids<T: std::hash::Hash + Eq>(values: impl Iterator<Item = T>) -> Vec<usize> {
    let mut known = Ids::default();
    values.map(|value| known.insert_full(value).0).collect()
}
