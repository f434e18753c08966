//! Peers that lack an edit.
//!
//! A report lists only what changes, so peers are known by what they do: resources, module calls or roots that make
//! mostly the same edits. One that lacks an edit which nearly all of them make is an outlier.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use terragucci_model::address::without_keys;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Action, Outlier, OutlierKind, Place, Root, Subject};

use super::change::Change;
use super::cluster::{Key, Slot};
use super::outliers::{Run, is_clear_minority};

/// Peers are looked for by only this many of the most common features, which bounds the work.
const MAX_ANCHORS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Resource,
    Module,
    Root,
}

/// An edit without its value, so that a peer with another value does not also lack it.
#[derive(Clone, PartialEq, Eq, Hash)]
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
            if !destroyed.contains(&(change.root, without_keys(&address)))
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
    bucketed(found).into_iter().chain(bucketed(unchanged_roots(run))).map(outlier).collect()
}

fn units(run: &Run<'_>, level: Level) -> (Vec<Unit>, Vec<Feature>) {
    let (mut numbers, mut features, mut held) = (HashMap::default(), Vec::new(), Vec::new());
    // The most common clusters come first here, so each feature names the one in which it is most often.
    for (position, cluster) in run.clusters.iter().enumerate().rev() {
        let kind = match &cluster.key {
            Key::Value { slot, .. } | Key::OwnValues { slot, .. } if *slot.subject != Subject::Output => {
                Kind::Value(*slot)
            }
            Key::Object { subject: Subject::Resource | Subject::Event, action, .. } if **action != Action::Read => {
                Kind::Object(action)
            }
            _ => continue,
        };
        for number in run.members(cluster) {
            let change = &run.changes[number];
            let module = change.module();
            let (unit, modules) = match level {
                Level::Resource => (change.address.as_str(), Cow::from(if module.is_empty() { "" } else { "module" })),
                Level::Module => (module, Cow::from(if module.is_empty() { "" } else { "module" })),
                Level::Root => ("", without_keys(module)),
            };
            let feature =
                *numbers.entry((modules, change.local_address.as_str(), kind.clone())).or_insert(features.len());
            if feature == features.len() {
                features.push(Feature { cluster: position, change: number });
            }
            held.push(((change.root_number, unit), (number, feature)));
        }
    }
    let unit = |(_, held): (_, Vec<(usize, usize)>)| {
        let mut features: Vec<_> = held.iter().map(|(_, feature)| *feature).collect();
        features.sort();
        features.dedup();
        Unit { change: held[0].0, features }
    };
    let mut units: Vec<_> = bucketed(held).into_iter().map(unit).collect();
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
        let counts = bucketed(peers.iter().flat_map(|unit| &unit.features).map(|&feature| (feature, ())));
        let all: usize = counts.iter().map(|(_, held)| held.len()).sum();
        let common = counts
            .into_iter()
            .map(|(feature, held)| (feature, held.len()))
            .filter(|(_, count)| count * 3 >= peers.len() * 2);
        let common: Vec<_> = common.collect();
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
                        .map(|&&(feature, count)| (unit, feature, count)),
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
        Level::Resource => own.address.clone(),
        Level::Module => format!("{}{local}", own.module()),
        Level::Root => format!("{}{local}", peer.module()),
    }
}

/// A few roots with no changes, of the size of their peers, when every other root gets one edit.
fn unchanged_roots(run: &Run<'_>) -> Vec<(usize, (Place, usize))> {
    let report = run.report;
    let planned = || report.roots.iter().filter(|root| !root.is_failed());
    let with_changes: HashSet<_> = run.changes.iter().map(|change| change.root).collect();
    let (changed, unchanged): (Vec<_>, Vec<_>) = planned().partition(|root| with_changes.contains(root.path.as_str()));
    // A host with no changes has converged already, and a root with no drift is as it should be.
    let is_rollout = report.format().has_plans() && report.run.stage != terragucci_model::schema::Stage::Drift;
    if !is_rollout || changed.len() < 8 || !is_clear_minority(unchanged.len(), changed.len()) {
        return Vec::new();
    }
    let is_everywhere = |&position: &usize| {
        let cluster = &run.clusters[position];
        !matches!(cluster.key, Key::Quiet { .. }) && run.owners(run.members(cluster)) == changed.len()
    };
    let Some(cluster) = (0..run.clusters.len()).rev().find(is_everywhere) else { return Vec::new() };
    let size = |root: &Root| root.counts.values().sum::<u64>();
    let smallest = changed
        .iter()
        .map(|root| size(root).saturating_sub(root.counts.get("create").copied().unwrap_or(0)))
        .min()
        .unwrap_or(0);
    let peers = unchanged.into_iter().filter(|root| size(root) >= smallest.max(1));
    peers.map(|root| (cluster, (Place { root: root.path.clone(), ..Place::default() }, changed.len()))).collect()
}
