//! Roots that an edit should reach and does not, and those that it reaches against its pattern.
//!
//! A root could get an edit if it has that resource, changed or not, and lacks the new value. An edit that follows a
//! dimension, as one for production alone does, is judged within each of that dimension's words.

use foldhash::{HashMap, HashSet};
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{Action, Leaf, Outlier, OutlierKind, Place, Shared, Stage, Subject};

use super::cluster::{Key, Slot};
use super::outliers::{Run, is_clear_minority};
use super::stored::place_of;
use crate::names::{Names, has_placeholder};
use crate::roots::Dimension;

/// Only this many of the widest edits are followed, which bounds the work.
const MAX_FEATURES: usize = 128;
/// An edit can follow a dimension of at most this many words with exceptions.
const MAX_WORDS: usize = 12;
/// A root would get a new object if it has this many of the other resources that all which get it have.
const WITNESSES: usize = 3;

/// One kind of edit to one resource, whatever its value.
struct Feature<'a> {
    address: &'a str,
    /// `None` for a new object.
    slot: Option<Slot<'a>>,
    /// Each change that has it, with its cluster. The most common cluster comes first.
    holders: Vec<(usize, usize)>,
}

/// A root that could get an edit and does not, and its change of that resource if it has another.
type Lacking = (usize, Option<usize>);

pub(super) fn find(run: &Run<'_>) -> Vec<Outlier> {
    // A host with no changes has converged already, and a root with no drift is as it should be.
    if !run.report.format().has_plans() || run.report.run.stage == Stage::Drift || run.report.roots.len() < 4 {
        return Vec::new();
    }
    let counted = (0..run.changes.len()).filter(|&change| run.counts(change));
    let by_address = bucketed(counted.map(|change| (&run.changes[change].local_address, change)));
    let by_address: HashMap<_, _> = by_address.into_iter().map(|(address, all)| (address.as_str(), all)).collect();
    let mut found = Vec::new();
    for feature in features(run) {
        let holders = each_once(feature.holders.iter().map(|(change, _)| run.root_of(*change)));
        let lacking = lacking(&feature, &holders, &by_address, run);
        if holders.len() >= 3 && !lacking.is_empty() {
            found.extend(judge(&feature, &holders, &lacking, run));
        }
    }
    found
}

fn features<'a>(run: &Run<'a>) -> Vec<Feature<'a>> {
    let mut features = Vec::new();
    let slots = run.clusters.iter().enumerate().rev().filter_map(|(position, cluster)| match &cluster.key {
        // An unknown value only follows another edit.
        Key::Value { slot, value } if *slot.subject == Subject::Resource && value.text().is_some() => {
            Some((Some(*slot), position))
        }
        Key::OwnValues { slot, .. } if *slot.subject == Subject::Resource => Some((Some(*slot), position)),
        Key::Object { subject: Subject::Resource, action: Action::Create, .. } => Some((None, position)),
        _ => None,
    });
    for (slot, clusters) in bucketed(slots) {
        let members = clusters.iter().flat_map(|&at| run.members(&run.clusters[at]).map(move |change| (change, at)));
        let by_address = bucketed(members.map(|holder| (&run.changes[holder.0].local_address, holder)));
        let wide = by_address.into_iter().filter(|(_, holders): &(&Shared<String>, Vec<_>)| holders.len() >= 3);
        features.extend(wide.map(|(address, holders)| Feature { address, slot, holders }));
    }
    features.sort_by_key(|feature| std::cmp::Reverse(feature.holders.len()));
    features.truncate(MAX_FEATURES);
    features
}

fn lacking(
    feature: &Feature<'_>,
    holders: &[usize],
    by_address: &HashMap<&str, Vec<usize>>,
    run: &Run<'_>,
) -> Vec<Lacking> {
    let holders: HashSet<_> = holders.iter().copied().collect();
    let changes_of = |address: &str| by_address.get(address).into_iter().flatten().map(|&it| (run.root_of(it), it));
    let changed: HashMap<_, _> = changes_of(feature.address).filter(|(root, _)| !holders.contains(root)).collect();
    let holds_untouched = |root: usize, address: &str| {
        run.untouched.get(root).is_some_and(|it| match has_placeholder(address) {
            true => it.has_object(&names_of(root, run).restore(address)),
            false => it.has_object(address),
        })
    };
    let others =
        (0..run.report.roots.len()).filter(|root| !holders.contains(root) && !run.report.roots[*root].is_failed());
    if feature.slot.is_none() {
        let without =
            Vec::from_iter(others.filter(|it| !changed.contains_key(it) && !holds_untouched(*it, feature.address)));
        let first = run.changes[feature.holders[0].0].root_number;
        let start = run.changes.partition_point(|change| change.root_number < first);
        let of_first = run.changes[start..].iter().take_while(|it| it.root_number == first && !without.is_empty());
        let existing = of_first.filter(|it| it.entry.subject == Subject::Resource && it.entry.action == Action::Update);
        let witnesses = existing.take(4 * WITNESSES).filter_map(|change| {
            let changing: HashSet<_> = changes_of(&change.local_address).map(|(root, _)| root).collect();
            let has = move |root: usize| changing.contains(&root) || holds_untouched(root, &change.local_address);
            holders.iter().all(|root| has(*root)).then_some(has)
        });
        let witnesses = Vec::from_iter(witnesses.take(WITNESSES));
        let is_peer = |root: &usize| match run.untouched.get(*root) {
            _ if !witnesses.is_empty() => witnesses.iter().all(|has| has(*root)),
            Some(own) => holders.iter().take(WITNESSES).all(|holder| own.resembles(&run.untouched[*holder])),
            None => false,
        };
        return without.into_iter().filter(is_peer).map(|root| (root, None)).collect();
    }
    let could_get_it = |root: usize| match changed.get(&root) {
        Some(&change) => (run.changes[change].entry.action == Action::Update).then_some((root, Some(change))),
        None => holds_untouched(root, feature.address).then_some((root, None)),
    };
    let leaves = new_values(feature, run);
    let has_it = |&(root, change): &Lacking| match change {
        Some(change) => run.had_already(change, &leaves),
        None => {
            let names = names_of(root, run);
            run.untouched[root].has_outcome_of(&names.restore(feature.address), &leaves, &names)
        }
    };
    others.filter_map(could_get_it).filter(|candidate| !has_it(candidate)).collect()
}

fn names_of(root: usize, run: &Run<'_>) -> Names {
    Names::of(&run.report.roots[root].path, run.report.format())
}

/// One leaf for each of the most common values that a feature has.
fn new_values<'a>(feature: &Feature<'_>, run: &Run<'a>) -> Vec<&'a Leaf> {
    let clusters = each_once(feature.holders.iter().map(|(_, cluster)| *cluster));
    clusters.into_iter().take(8).flat_map(|cluster| run.leaves_of(cluster)).collect()
}

fn judge(feature: &Feature<'_>, holders: &[usize], lacking: &[Lacking], run: &Run<'_>) -> Vec<Outlier> {
    let dimensions = run.dimensions();
    // By word: the roots that get the edit, and those that do not.
    let split = |dimension: &Dimension| {
        let mut sides = vec![(Vec::new(), Vec::new()); dimension.words().len()];
        holders.iter().for_each(|&root| sides[dimension.id(root) as usize].0.push(root));
        lacking.iter().for_each(|&other| sides[dimension.id(other.0) as usize].1.push(other));
        sides
    };
    let is_exact =
        |dimension: &Dimension| split(dimension).iter().all(|(with, without)| with.is_empty() || without.is_empty());
    if is_clear_minority(lacking.len(), holders.len()) {
        // A change often reaches the environments one after another.
        let is_rollout = dimensions.environment().is_some_and(is_exact);
        return Vec::from_iter((!is_rollout).then(|| missing(feature, lacking, holders.len(), None, run)));
    }
    let roots = holders.len() + lacking.len();
    if dimensions.all.iter().any(|dimension| dimension.words().len() * 2 <= roots && is_exact(dimension)) {
        return Vec::new();
    }
    let exceptions = |dimension: &Dimension| {
        let counts = split(dimension)
            .into_iter()
            .map(|(with, without)| (with.len().min(without.len()), with.len().max(without.len())));
        counts.map(|(few, many)| (few == 0 || is_clear_minority(few, many)).then_some(few)).sum::<Option<usize>>()
    };
    let small = dimensions.all.iter().filter(|dimension| dimension.words().len() <= MAX_WORDS);
    let best = small.filter_map(|dimension| Some((exceptions(dimension)?, dimension))).min_by_key(|(count, _)| *count);
    let Some((_, dimension)) = best.filter(|(count, _)| is_clear_minority(*count, holders.len())) else {
        return Vec::new();
    };
    let sides = split(dimension);
    let word = |root: usize| Some(dimension.word(root).to_owned()).filter(|word| !word.is_empty());
    let home = sides.iter().max_by_key(|(with, _)| with.len()).and_then(|(with, _)| word(*with.first()?));
    let mut found = Vec::new();
    for (with, without) in sides.iter().filter(|(with, without)| !with.is_empty() && !without.is_empty()) {
        if with.len() > without.len() {
            found.push(missing(feature, without, with.len(), word(with[0]), run));
            continue;
        }
        let strays = feature.holders.iter().filter(|(change, _)| with.contains(&run.root_of(*change)));
        for (cluster, changes) in bucketed(strays.map(|(change, cluster)| (*cluster, *change))) {
            found.push(Outlier {
                kind: OutlierKind::Rare,
                edit: run.edits[cluster].id.clone(),
                places: changes.into_iter().map(|change| place_of(&run.changes[change])).collect(),
                peers: without.len() as u64,
                among: word(with[0]),
                like: home.clone(),
                ..Outlier::default()
            });
        }
    }
    found
}

fn missing(feature: &Feature<'_>, lacking: &[Lacking], peers: usize, among: Option<String>, run: &Run<'_>) -> Outlier {
    let (peer, cluster) = feature.holders[0];
    let place = |&(root, change): &Lacking| match change {
        Some(change) => place_of(&run.changes[change]),
        None => {
            let address = format!("{}{}", run.changes[peer].module(), names_of(root, run).restore(feature.address));
            let root = &run.report.roots[root];
            Place {
                root: root.path.clone(),
                address: if root.is_changed() { address } else { String::new() },
                ..Place::default()
            }
        }
    };
    Outlier {
        kind: OutlierKind::Missing,
        edit: run.edits[cluster].id.clone(),
        places: lacking.iter().map(place).collect(),
        peers: peers as u64,
        among,
        ..Outlier::default()
    }
}
