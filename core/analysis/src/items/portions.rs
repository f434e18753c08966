//! Cutting an edit down to some of its places, and joining the edits that give one path different values.

use std::borrow::Cow;

use foldhash::HashSet;
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::bucketed;
use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{Action, Edit, InputFormat, Leaf, Op, Place, Remark, Subject};

use super::Spot;
use crate::names::Names;
use crate::tags::TagRepeats;

/// Up to this many places are asked for the names that they share.
const FEW_PLACES: usize = 100;
/// A longer value is shown line by line, and does not fit a table.
const MAX_JOINED_VALUE: usize = 320;

fn without_places(edit: &Edit) -> Edit {
    let Edit { id, subject, action, r#type, address, path, quiet, varies, alike, remarks, leaves, .. } = edit;
    Edit {
        id: id.clone(),
        subject: subject.clone(),
        action: action.clone(),
        r#type: r#type.clone(),
        address: address.clone(),
        path: path.clone(),
        quiet: quiet.clone(),
        varies: *varies,
        alike: *alike,
        remarks: remarks.clone(),
        leaves: leaves.clone(),
        ..Edit::default()
    }
}

/// The edit as it is in some of its places.
pub(super) fn portion<'a>(edit: &'a Edit, places: &[&Place], format: InputFormat) -> Cow<'a, Edit> {
    if places.len() == edit.places.len() {
        return Cow::Borrowed(edit);
    }
    let mut portion = Edit { places: places.iter().copied().cloned().collect(), ..without_places(edit) };
    if let Some(remarks) =
        places[0].remarks.as_ref().filter(|_| places.iter().all(|it| it.remarks == places[0].remarks))
    {
        portion.remarks.clone_from(remarks);
        portion.places.iter_mut().for_each(|place| place.remarks = None);
    }
    if places.len() <= FEW_PLACES {
        let names = Vec::from_iter(places.iter().map(|place| Names::of_place(&place.root, &place.address, format)));
        let common = Names::common(names.iter());
        portion.leaves = edit.leaves.iter().map(|leaf| common.filled_leaf(leaf)).collect();
        portion.remarks = portion.remarks.iter().map(|remark| common.filled_remark(remark)).collect();
        portion.path = edit.path.as_ref().map(|path| common.fill(path).into());
    }
    Cow::Owned(portion)
}

fn shared_positions(place: &Place, edit: &Edit) -> Vec<u64> {
    place.shared.clone().unwrap_or_else(|| (0..edit.leaves.len() as u64).collect())
}

/// Takes the value at the path of `like` out of one place of an edit of new objects, and returns it as an edit.
pub(super) fn take_value(edit: &mut Edit, position: usize, like: &Leaf, format: InputFormat) -> Option<Edit> {
    let place = &edit.places[position];
    let names = Names::of_place(&place.root, &place.address, format);
    let all =
        Vec::from_iter(place.shared_leaves(edit).map(|it| names.restored_leaf(it)).chain(place.leaves.iter().cloned()));
    let at = all.iter().position(|leaf| leaf.name() == names.restore(like.name()))?;
    let repeats = TagRepeats::among(&all);
    let (value, mut stays) =
        (all[at].clone(), (0..all.len()).map(|it| it != at && repeats.original_of(&all[it]) != Some(at)));
    let shared = Vec::from_iter(shared_positions(place, edit).into_iter().filter(|_| stays.next() == Some(true)));
    let leaves = Vec::from_iter(place.leaves.iter().filter(|_| stays.next() == Some(true)).cloned());
    let taken = Edit {
        address: None,
        path: Some(value.name().into()),
        remarks: Vec::new(),
        leaves: Vec::new(),
        places: vec![Place { remarks: None, shared: None, leaves: vec![value], ..place.clone() }],
        ..without_places(edit)
    };
    (edit.places[position].shared, edit.places[position].leaves) = (Some(shared), leaves);
    Some(taken)
}

/// The same edits, with those that give one path of one resource different values as one.
pub(super) fn joined(edits: Vec<Cow<'_, Edit>>) -> Vec<Cow<'_, Edit>> {
    type Slot = (String, Action, Vec<Remark>, String, bool);
    let slot = |edit: &Edit| -> Option<Slot> {
        let path = edit.path.clone().filter(|_| edit.quiet.is_none() && !edit.alike)?;
        let leaf = edit.places.first().and_then(|place| place.shared_leaves(edit).chain(&place.leaves).next())?;
        let is_plain = |value: &str| value.len() <= MAX_JOINED_VALUE && !value.contains("\\n");
        let fits =
            leaf.line.is_none() && leaf.note.is_none() && leaf.after.as_ref().is_none_or(|it| is_plain(it.as_json()));
        let address = &edit.places[0].address;
        let resource =
            if edit.subject == Subject::Resource { without_keys(split_module(address).1) } else { address.into() };
        fits.then(|| (path, edit.action.clone(), edit.remarks.clone(), resource.into(), leaf.op == Op::Remove))
    };
    let by_slot = bucketed(edits.into_iter().enumerate().map(|(position, edit)| (slot(&edit).ok_or(position), edit)));
    let mut all = Vec::new();
    for (_, same) in by_slot {
        let mut seen = HashSet::default();
        // One place can gain several elements of a list, which are no alternatives.
        if same.len() > 1 && same.iter().flat_map(|edit| &edit.places).all(|place| seen.insert(Spot::from(place))) {
            all.push(Cow::Owned(join(&same)));
        } else {
            drop(seen);
            all.extend(same);
        }
    }
    all
}

fn join(edits: &[Cow<'_, Edit>]) -> Edit {
    let mut joined = Edit { varies: true, leaves: Vec::new(), ..without_places(&edits[edits.len() - 1]) };
    joined.r#type = joined.r#type.filter(|own| edits.iter().all(|edit| edit.r#type.as_ref() == Some(own)));
    for edit in edits {
        let offset = joined.leaves.len() as u64;
        joined.leaves.extend(edit.leaves.iter().cloned());
        let shared = |place| Some(shared_positions(place, edit).into_iter().map(|at| at + offset).collect());
        joined.places.extend(edit.places.iter().map(|place| Place { shared: shared(place), ..place.clone() }));
    }
    joined
        .places
        .sort_by(|a, b| code_unit_order(&a.root, &b.root).then_with(|| code_unit_order(&a.address, &b.address)));
    joined
}
