//! The first line of a block of edits: what happens, and to which resources.

use terragucci_analysis::names::Names;
use terragucci_analysis::tags::is_tag;
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::each_once;
use terragucci_model::schema::{Action, Edit, Entry, HighlightReason, Place, Remark, Run, Subject};
use terragucci_model::text::{counted, listed};

use super::arrange::Block;
use super::objects::PACKED_WIDTH;
use crate::setting::Setting;
use crate::words::{sign, verb};

pub struct Head {
    pub sign: &'static str,
    pub verb: &'static str,
    /// Which resources it is about.
    pub name: String,
    pub remarks: Vec<Remark>,
}

pub fn head(block: &Block<'_>, setting: Setting<'_>) -> Head {
    let (first, widest) = (block.edits[0], block.widest());
    let entry = Entry {
        subject: first.subject.clone(),
        action: first.action.clone(),
        remarks: first.remarks.clone(),
        ..Entry::default()
    };
    // What only some places have is said with those places.
    let is_uniform = first.places.iter().all(|place| place.remarks.is_none());
    let is_said = |remark: &&Remark| {
        **remark != Remark::Applied && (is_uniform || (!remark.is_outcome() && remark.parts().1.is_empty()))
    };
    let mut remarks: Vec<_> = first.remarks.iter().filter(is_said).cloned().collect();
    // The values of a replaced object are edits of their own, and must not read as an update in place.
    let is_replaced = |place: &Place| setting.change_at(place).is_some_and(|change| change.action == Action::Replace);
    if entry.action == Action::Update && entry.subject == Subject::Resource && widest.places.iter().all(is_replaced) {
        remarks.extend((!remarks.contains(&Remark::InReplacement)).then_some(Remark::InReplacement));
    }
    remarks.extend(routine(first, setting));
    remarks.extend(highlight(block, setting).map(|why| Remark::Other(why.to_string())));
    Head { sign: sign(&entry), verb: verb(&entry), name: name(widest, setting.run), remarks }
}

/// A destroy or a replacement among the edits says that it is routine, and the real names of what goes for good.
fn routine(edit: &Edit, setting: Setting<'_>) -> Option<Remark> {
    let changes = || edit.places.iter().map(|place| setting.change_at(place).filter(|change| change.routine));
    if edit.address.is_none() || !edit.action.destroys() || changes().any(|change| change.is_none()) {
        return None;
    }
    let names = each_once(
        changes().filter_map(|change| change?.object_name.as_deref()).filter(|_| edit.action == Action::Delete),
    );
    Some(Remark::Other(if names.is_empty() {
        "routine".into()
    } else {
        format!("routine: {}", listed(names.iter(), 3))
    }))
}

/// Why all of a block's resources deserve a second look, unless an item says it.
pub(super) fn highlight<'a>(block: &Block<'_>, setting: Setting<'a>) -> Option<&'a HighlightReason> {
    let edit = block.widest();
    let place = edit.places.first().filter(|_| edit.r#type.is_some())?;
    let is_about_tags = block.edits.iter().all(|edit| edit.path.as_deref().is_some_and(is_tag));
    let why = setting.change_at(place)?.why.as_ref()?;
    (!is_about_tags && !why.is_grave() && !matches!(why, HighlightReason::Forgets | HighlightReason::Corrective))
        .then_some(why)
}

fn instance_name(address: &str, deposed: Option<&str>) -> String {
    deposed.map_or_else(|| address.into(), |key| format!("{address} (deposed {key})"))
}

pub(super) fn place_name(place: &Place) -> String {
    instance_name(&place.address, place.deposed.as_deref())
}

/// The address, if an edit's places have one in common; otherwise how many they are, and what they have in common.
fn name(edit: &Edit, run: &Run) -> String {
    let places = each_once(edit.places.iter().map(|place| (&place.address, &place.deposed)));
    let addresses = Vec::from_iter(places.iter().map(|(address, deposed)| instance_name(address, deposed.as_deref())));
    let kinds = |kind: &dyn Fn(&str) -> String| each_once(places.iter().map(|(address, _)| kind(address)));
    if let [only] = &addresses[..] {
        return only.clone();
    }
    let count = |noun| counted(edit.places.len(), noun);
    if edit.subject == Subject::Output {
        return listed(addresses.iter(), 4);
    }
    if !run.format().has_plans() {
        let without_names = |place: &Place| Names::of(&place.root, run.format()).taken_out_of(&place.address);
        let addresses = each_once(edit.places.iter().map(without_names));
        return if let [only] = &addresses[..] {
            only.clone()
        } else {
            format!("{}: {}", count("resource"), listed(addresses.iter(), 3))
        };
    }
    let blocks = kinds(&|address| without_keys(address).into());
    if let [only] = &blocks[..] {
        let keys = addresses
            .iter()
            .map(|address| address.rsplit_once('[').map_or(address.clone(), |(_, key)| format!("[{key}")));
        let differs_in_own_key =
            addresses.iter().all(|address| split_module(address).0 == split_module(&addresses[0]).0);
        let keys = if differs_in_own_key { format!(": {}", listed(keys, 4)) } else { String::new() };
        return format!("{only} ({}{keys})", count("instance"));
    }
    let locals = kinds(&|address| without_keys(split_module(address).1).into());
    match (&locals[..], &edit.r#type) {
        ([only], _) => format!("{only} in {}", count("place")),
        _ if locals.len() <= 4 && locals.iter().map(String::len).sum::<usize>() < PACKED_WIDTH => {
            format!("{}: {}", count("resource"), locals.join(", "))
        }
        (_, Some(r#type)) => format!("{} of type {type}", count("resource")),
        (_, None) => {
            let types = kinds(&|address| terragucci_model::address::parts(address).r#type.into());
            format!("{}: {}", count("resource"), listed(types.iter(), 3).replace(" more", " more types"))
        }
    }
}
