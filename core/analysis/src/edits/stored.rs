//! An edit as a report stores it, and the way back from there to what one place does.

use foldhash::HashMap;
use sha2::{Digest, Sha256};
use terragucci_model::buckets::tallied;
use terragucci_model::json::compact;
use terragucci_model::path::without_positions;
use terragucci_model::schema::{Action, Edit, InputFormat, Leaf, Place, Remark};

use super::change::Change;
use super::cluster::{Cluster, Key, Piece};
use crate::names::Names;

pub(crate) fn short_hash(text: &str, bytes: usize) -> String {
    base16ct::lower::encode_string(&Sha256::digest(text)[..bytes])
}

/// A hash of all that an edit or a list of findings says, too long for two to be made alike on purpose.
pub fn fingerprint(content: &impl serde::Serialize) -> String {
    short_hash(&compact(content), 16)
}

pub(super) fn edit(cluster: &Cluster<'_>, changes: &[Change<'_>]) -> Edit {
    let members = || cluster.pieces.iter().map(|piece| (piece, &changes[piece.change]));
    let first = &changes[cluster.pieces[0].change].entry;
    // A name that all places share reads better than its placeholder.
    let common = Names::common(members().map(|(_, change)| &change.names));
    let mut edit = Edit {
        id: short_hash(&compact(&cluster.key), 6),
        subject: first.subject.clone(),
        action: Action::Update,
        r#type: members().all(|(_, change)| change.entry.r#type == first.r#type).then(|| first.r#type.clone()),
        ..Edit::default()
    };
    match &cluster.key {
        Key::Object { action, .. } => {
            edit.action = (*action).clone();
            edit.address = Some(common.fill(&changes[cluster.pieces[0].change].local_address).into());
        }
        Key::OwnNames { r#type } => (edit.action, edit.address) = (Action::Create, Some(format!("{type}.‹resource›"))),
        Key::Alike { .. } => {
            let path = without_positions(&first.leaves[cluster.pieces[0].leaves[0]].path);
            (edit.path, edit.alike) = (Some(common.fill(&path).into()), true);
        }
        Key::Value { slot, .. } => edit.path = Some(common.fill(slot.path).into()),
        Key::OwnValues { slot, .. } => (edit.path, edit.varies) = (Some(common.fill(slot.path).into()), true),
        Key::Quiet { reason, path } => (edit.path, edit.quiet) = (Some(common.fill(path).into()), Some(reason.clone())),
    }

    // A value carries only how far its change got. What else there is to say belongs to the edit of the object.
    let is_object = edit.address.is_some();
    let remarks = |change: &Change<'_>| -> Vec<Remark> {
        let is_kept = |remark: &&Remark| is_object || remark.goes_with_values();
        change.entry.remarks.iter().filter(is_kept).cloned().collect()
    };
    let by_remarks = tallied(members().map(|(_, change)| remarks(change)));
    let usual = by_remarks
        .into_iter()
        .rev()
        .max_by_key(|(_, holders)| *holders)
        .map(|(remarks, _)| remarks)
        .unwrap_or_default();
    edit.remarks = usual.iter().map(|remark| common.filled_remark(remark)).collect();

    let shared = shared_leaves(cluster, changes);
    let positions: HashMap<_, _> = shared.iter().copied().zip(0..).collect();
    edit.leaves = shared.iter().map(|leaf| common.filled_leaf(leaf)).collect();
    edit.places.reserve_exact(cluster.pieces.len());
    let mut held = Vec::new();
    for (piece, change) in members() {
        let mut place = place_of(change);
        let own_remarks = remarks(change);
        if own_remarks != usual {
            place.remarks = Some(own_remarks.iter().map(|remark| change.names.restored_remark(remark)).collect());
        }
        held.clear();
        for leaf in leaves(piece, changes) {
            match positions.get(leaf) {
                Some(position) => held.push(*position),
                None => place.leaves.push(change.names.restored_leaf(leaf)),
            }
        }
        place.leaves.shrink_to_fit();
        if !held.iter().copied().eq(0..shared.len() as u64) {
            place.shared = Some(held.clone());
        }
        edit.places.push(place);
    }
    edit
}

pub(super) fn place_of(change: &Change<'_>) -> Place {
    Place {
        root: change.root.into(),
        address: change.address.to_string(),
        deposed: change.entry.deposed.clone(),
        ..Place::default()
    }
}

fn leaves<'a>(piece: &'a Piece, changes: &'a [Change<'_>]) -> impl Iterator<Item = &'a Leaf> {
    piece.leaves.iter().map(|&position| &changes[piece.change].entry.leaves[position])
}

fn shared_leaves<'a>(cluster: &'a Cluster<'_>, changes: &'a [Change<'_>]) -> Vec<&'a Leaf> {
    let all = tallied(cluster.pieces.iter().flat_map(|piece| leaves(piece, changes)));
    all.into_iter().filter(|(_, holders)| *holders > 1 || cluster.pieces.len() == 1).map(|(leaf, _)| leaf).collect()
}

/// The leaves that an edit changes in one of its places, with that place's names put back.
pub fn leaves_at(edit: &Edit, place: &Place, format: InputFormat) -> Vec<Leaf> {
    let names = Names::of_place(&place.root, &place.address, format);
    place.shared_leaves(edit).map(|leaf| names.restored_leaf(leaf)).chain(place.leaves.iter().cloned()).collect()
}

pub fn remarks_at(edit: &Edit, place: &Place, format: InputFormat) -> Vec<Remark> {
    place.remarks.clone().unwrap_or_else(|| {
        let names = Names::of_place(&place.root, &place.address, format);
        edit.remarks.iter().map(|remark| names.restored_remark(remark)).collect()
    })
}
