//! Roots in which an edit of whole objects lands otherwise than in their peers: on other instances, or from another
//! address or id.

use foldhash::HashSet;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Action, Outlier, OutlierKind, Remark, Subject};

use super::cluster::Key;
use super::outliers::{Run, is_clear_minority};
use super::stored::place_of;
use crate::names::Names;
use crate::roots::is_production;

pub(super) fn find(run: &Run<'_>) -> Vec<Outlier> {
    let mut found = Vec::new();
    for (position, cluster) in run.clusters.iter().enumerate() {
        // A destroy that is unlike the rest is an item in any case.
        if matches!(cluster.key, Key::Object { subject: Subject::Resource, action: Action::Create | Action::NoOp, .. })
        {
            let members = Vec::from_iter(run.members(cluster));
            found.extend(extra_instances(&members, position, run));
            found.extend(other_sources(&members, position, run));
        }
    }
    found
}

/// The instances that only a few roots get, where all the others get the same ones.
fn extra_instances(members: &[usize], cluster: usize, run: &Run<'_>) -> Vec<Outlier> {
    let address = |change: &usize| &run.changes[*change].address;
    let roots = Vec::from_iter(members.chunk_by(|a, b| run.root_of(*a) == run.root_of(*b)));
    let by_addresses = bucketed(roots.iter().map(|own| (Vec::from_iter(own.iter().map(address)), *own)));
    let Some((usual, peers)) = by_addresses.iter().max_by_key(|(_, roots)| roots.len()) else { return Vec::new() };
    if !is_clear_minority(roots.len() - peers.len(), peers.len()) {
        return Vec::new();
    }
    // Production is often larger.
    let is_live = |own: &[usize]| is_production(run.changes[own[0]].root);
    let may_production_differ = !peers.iter().any(|own| is_live(own));
    let (module, usual) = (run.changes[peers[0][0]].module(), HashSet::from_iter(usual.iter().copied()));
    let outlier = |(_, roots): &(_, Vec<&[usize]>)| {
        let judged = roots.iter().filter(|own| !(may_production_differ && is_live(own))).flat_map(|own| *own);
        let extra = judged.filter(|it| !usual.contains(address(it)) && run.changes[**it].module() == module);
        let places = Vec::from_iter(extra.map(|change| place_of(&run.changes[*change])));
        let edit = run.edits[cluster].id.clone();
        (!places.is_empty()).then(|| Outlier {
            kind: OutlierKind::Rare,
            edit,
            places,
            peers: peers.len() as u64,
            ..Outlier::default()
        })
    };
    // Where two kinds of root have the same extra instance, it is not theirs alone.
    if by_addresses.len() == 2 { by_addresses.iter().filter_map(outlier).collect() } else { Vec::new() }
}

/// The few that are moved or imported from elsewhere than the same instance is in all other roots.
fn other_sources(members: &[usize], cluster: usize, run: &Run<'_>) -> Vec<Outlier> {
    let source = |change: usize| {
        run.changes[change].entry.remarks.iter().find_map(|remark| match remark {
            Remark::MovedFrom(source) | Remark::ImportedFrom(source) => Some(source.as_str()),
            _ => None,
        })
    };
    let sourced = members.iter().filter_map(|&change| Some((&run.changes[change].address, (source(change)?, change))));
    let mut found = Vec::new();
    for (_, of_address) in bucketed(sourced) {
        let (count, mut by_source) = (of_address.len(), Vec::from_iter(bucketed(of_address)));
        by_source.sort_by_key(|(_, changes)| changes.len());
        let Some((usual, peers)) = by_source.pop().filter(|(_, it)| is_clear_minority(count - it.len(), it.len()))
        else {
            continue;
        };
        let shared_names = Names::common(peers.iter().map(|peer| &run.changes[*peer].names));
        for (own, change) in
            by_source.into_iter().flat_map(|(own, changes)| changes.into_iter().map(move |it| (own, it)))
        {
            let [part, usual_part] =
                [own, usual].map(|source| Some(run.changes[change].names.fill(source).into_owned()));
            let (edit, places) = (run.edits[cluster].id.clone(), vec![place_of(&run.changes[change])]);
            let outlier =
                Outlier { kind: OutlierKind::Value, edit, places, peers: peers.len() as u64, ..Outlier::default() };
            found.extend((part != usual_part).then(|| Outlier {
                part,
                usual_part: Some(shared_names.fill(usual).into()),
                ..outlier
            }));
        }
    }
    found
}
