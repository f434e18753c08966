//! Peers that lack an edit.
//!
//! A report lists only what changes, so peers are known by what they do: resources, module calls or roots that make
//! mostly the same edits. One that lacks an edit which nearly all of them make is an outlier.

use foldhash::HashSet;
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::{Ids, bucketed, tallied};
use terragucci_model::schema::{Action, Outlier, OutlierKind, Place, Remark, Subject};

use super::change::Change;
use super::cluster::{Key, Slot};
use super::outliers::{Run, is_clear_minority};

/// Peers are looked for by only this many of the most common features, which bounds the work.
const MAX_ANCHORS: usize = 256;
/// The same for the changes of a root among which a resource is looked for.
const MAX_SEARCHED: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Resource,
    Module,
    Root,
}

/// An edit without its value, so that a peer with another value does not also lack it.
#[derive(PartialEq, Eq, Hash)]
enum Kind<'a> {
    Value(Slot<'a>),
    Object(&'a Action),
}

/// A kind of edit to one address, as a level sees addresses.
struct Feature {
    /// The cluster in which it is most often, and one change there that has it.
    cluster: usize,
    change: usize,
}

/// A resource, a module call or a root.
struct Unit {
    change: usize,
    features: Vec<usize>,
}

pub(super) fn find(run: &Run<'_>) -> Vec<Outlier> {
    // A place that is destroyed or replaced instead is named as that.
    let destroyed = run.changes.iter().filter(|change| change.entry.action.destroys());
    let destroyed: HashSet<_> = destroyed.map(|change| (change.root, without_keys(&change.address))).collect();
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    for level in [Level::Resource, Level::Module, Level::Root] {
        let (units, features) = units(run, level);
        let mut at_level = Vec::new();
        for (unit, feature, peers) in gaps(&units, &features, level, run) {
            let (change, feature) = (&run.changes[unit.change], &features[feature]);
            let address = address_in(change, &run.changes[feature.change], level);
            if !has_it_already(unit.change, &address, feature.cluster, run)
                && !destroyed.contains(&(change.root, without_keys(&address)))
                && !seen.contains(&(change.root, feature.cluster))
            {
                at_level.push((change.root, feature.cluster));
                found.push((feature.cluster, (Place { root: change.root.into(), address, ..Place::default() }, peers)));
            }
        }
        seen.extend(at_level);
    }

    let outlier = |(cluster, gaps): (usize, Vec<(Place, usize)>)| Outlier {
        kind: OutlierKind::Missing,
        edit: run.edits[cluster].id.clone(),
        peers: gaps[0].1 as u64,
        places: gaps.into_iter().map(|(place, _)| place).collect(),
        ..Outlier::default()
    };
    bucketed(found).into_iter().map(outlier).collect()
}

/// Whether the resource at `address`, in the root of the change `near`, needs no edit such as that of `cluster`.
fn has_it_already(near: usize, address: &str, cluster: usize, run: &Run<'_>) -> bool {
    let (edit, leaves) = (&run.edits[cluster], Vec::from_iter(run.leaves_of(cluster)));
    let (block, local) = (without_keys(address), without_keys(split_module(address).1));
    let of_root = (near..run.changes.len()).take_while(|&at| run.changes[at].root == run.changes[near].root);
    let untouched = run.untouched.get(run.root_of(near)).filter(|untouched| untouched.has_object(&local));
    match of_root.take(MAX_SEARCHED).find(|&at| without_keys(&run.changes[at].address) == block) {
        Some(changed) if edit.path.is_some() => run.had_already(changed, &leaves),
        None if edit.path.is_some() => {
            untouched.is_some_and(|it| it.has_outcome_of(&local, &leaves, &run.changes[near].names))
        }
        changed => edit.action == Action::Create && (changed.is_some() || untouched.is_some()),
    }
}

fn units(run: &Run<'_>, level: Level) -> (Vec<Unit>, Vec<Feature>) {
    let (mut units, mut addresses) = (Vec::<Option<Unit>>::new(), Ids::default());
    // For each change, the ids of its unit and of its address as this level sees it.
    let mut places = Vec::with_capacity(run.changes.len());
    for of_root in run.changes.chunk_by(|a, b| a.root_number == b.root_number) {
        let mut own_units = Ids::default();
        for change in of_root {
            let module = change.module();
            let any_module = if module.is_empty() { "" } else { "module" };
            let (unit, modules) = match level {
                Level::Resource => (change.address.as_str(), any_module.into()),
                Level::Module => (module, any_module.into()),
                Level::Root => ("", without_keys(module)),
            };
            places.push((
                units.len() + own_units.insert_full(unit).0,
                addresses.insert_full((modules, &change.local_address)).0,
            ));
        }
        units.resize_with(units.len() + own_units.len(), || None);
    }
    let (mut kinds, mut numbers, mut features) = (Ids::default(), Ids::default(), Vec::new());
    // The most common clusters come first here, so each feature names the one in which it is most often.
    for (position, cluster) in run.clusters.iter().enumerate().rev() {
        let kind = match &cluster.key {
            Key::Value { slot, .. } | Key::OwnValues { slot, .. } if *slot.subject != Subject::Output => {
                Kind::Value(*slot)
            }
            // A read or a refresh only follows other edits.
            Key::Object { subject: Subject::Resource | Subject::Event, action, .. }
                if **action != Action::Read
                    && !run.edits[position]
                        .remarks
                        .iter()
                        .any(|it| matches!(it, Remark::Refreshed | Remark::WouldRefresh)) =>
            {
                Kind::Object(action)
            }
            _ => continue,
        };
        let (kind, _) = kinds.insert_full(kind);
        for change in run.members(cluster) {
            let (unit, address) = places[change];
            let (feature, is_new) = numbers.insert_full((address, kind));
            if is_new {
                features.push(Feature { cluster: position, change });
            }
            units[unit].get_or_insert(Unit { change, features: Vec::new() }).features.push(feature);
        }
    }
    let mut units = Vec::from_iter(units.into_iter().flatten());
    for unit in &mut units {
        unit.features.sort_unstable();
        unit.features.dedup();
    }
    units.sort_by_key(|unit| unit.change);
    (units, features)
}

/// Each unit that lacks a feature, the feature, and how many peers have it.
fn gaps<'a>(units: &'a [Unit], features: &[Feature], level: Level, run: &Run<'_>) -> Vec<(&'a Unit, usize, usize)> {
    let mut holders = vec![Vec::new(); features.len()];
    for unit in units {
        for &feature in &unit.features {
            holders[feature].push(unit);
        }
    }
    // A unit's peers are those that have its most common feature.
    let anchor = |unit: &Unit| unit.features.iter().copied().rev().max_by_key(|&feature| holders[feature].len());
    let mut anchored = bucketed(units.iter().filter_map(|unit| Some((anchor(unit)?, unit))));
    anchored.sort_by_key(|(anchor, _)| std::cmp::Reverse(holders[*anchor].len()));

    let mut gaps = Vec::new();
    for (anchor, members) in anchored.into_iter().take(MAX_ANCHORS) {
        let peers = &holders[anchor];
        let mut common = tallied(peers.iter().flat_map(|unit| &unit.features).copied());
        let all: usize = common.iter().map(|(_, count)| count).sum();
        common.retain(|(_, count)| count * 3 >= peers.len() * 2);
        if peers.len() < 3 || common.iter().map(|(_, count)| count).sum::<usize>() * 4 < all * 3 {
            continue;
        }
        // Of three environments that are built alike, one that lacks an object is worth saying.
        let is_small_estate = |feature: usize| {
            level == Level::Root
                && peers.len() == 3
                && common.len() >= 8
                && run.edits[features[feature].cluster].address.is_some()
        };
        let is_expected = |&&(feature, count): &&(usize, usize)| {
            is_clear_minority(peers.len() - count, count) || (count < peers.len() && is_small_estate(feature))
        };
        let expected: Vec<_> = common.iter().filter(is_expected).collect();
        for unit in members.into_iter().filter(|_| !expected.is_empty()) {
            let has = |feature: &usize| unit.features.binary_search(feature).is_ok();
            let shared = common.iter().filter(|(feature, _)| has(feature)).count();
            if shared * 2 >= common.len() && shared * 2 > unit.features.len() {
                gaps.extend(
                    expected
                        .iter()
                        .filter(|(feature, _)| !has(feature))
                        .map(|&&(feature, _)| (unit, feature, holders[feature].len())),
                );
            }
        }
    }
    gaps
}

/// The address that `peer`'s resource would have in the unit that `own` is a change of.
fn address_in(own: &Change<'_>, peer: &Change<'_>, level: Level) -> String {
    let local = own.names.restore(&peer.local_address);
    match level {
        Level::Resource => own.address.to_string(),
        Level::Module => format!("{}{local}", own.module()),
        Level::Root => format!("{}{local}", peer.module()),
    }
}
