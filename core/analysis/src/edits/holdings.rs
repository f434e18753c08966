//! What some objects hold, as hashes. It tells a root that is left behind from one that has the new value already.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::path::names;
use terragucci_model::schema::{Json, Leaf};

use crate::names::Names;

/// An object is known by its address within its module, and a value by the names on the way to it.
#[derive(Default)]
pub struct Holdings {
    /// Both are sorted.
    objects: Vec<u32>,
    values: Vec<u32>,
}

fn extended(hash: u64, text: &str) -> u64 {
    FixedState::with_seed(hash).hash_one(text)
}

fn each_scalar(value: Node<'_>, place: u64, found: &mut impl FnMut(u32)) {
    match value.kind() {
        Kind::Null => {}
        Kind::Array => value.items().for_each(|item| each_scalar(item, place, found)),
        Kind::Object => {
            for (name, member) in value.members().filter(|(_, it)| !matches!(it.raw(), "null" | "\"\"" | "[]" | "{}")) {
                each_scalar(member, extended(place, &name.text()), found);
            }
        }
        _ => found(extended(!place, &value.as_str().unwrap_or(value.raw().into())) as u32),
    }
}

impl Holdings {
    /// Each object comes with its address.
    pub fn of<'a>(objects: impl Iterator<Item = (&'a str, Node<'a>)>) -> Self {
        let mut all = Self::default();
        for (address, values) in objects {
            let place = extended(0, &without_keys(split_module(address).1));
            all.objects.push(place as u32);
            each_scalar(values, place, &mut |hash| all.values.push(hash));
        }
        for hashes in [&mut all.objects, &mut all.values] {
            hashes.sort_unstable();
            hashes.dedup();
            hashes.shrink_to_fit();
        }
        all
    }

    pub(super) fn has_object(&self, local_address: &str) -> bool {
        !self.objects.is_empty() && self.objects.binary_search(&(extended(0, local_address) as u32)).is_ok()
    }

    /// Whether it has most of the objects of `other`, which must have some.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        let shared = other.objects.iter().filter(|object| self.objects.binary_search(object).is_ok()).count();
        shared > 0 && shared * 4 >= other.objects.len() * 3
    }

    /// Whether such an object has all of a value at a leaf's path. `None` if the value is empty.
    pub(super) fn has_value(&self, local_address: &str, path: &str, value: &Json) -> Option<bool> {
        let place = names(path).iter().fold(extended(0, local_address), |place, name| extended(place, name));
        let mut has_all = None;
        each_scalar(Index::new(value.as_json()).ok()?.root(value.as_json()), place, &mut |hash| {
            has_all = Some(has_all != Some(false) && self.values.binary_search(&hash).is_ok());
        });
        has_all
    }

    /// Whether such an object is already as one of these leaves would leave it. `names` are those of its place.
    pub(super) fn has_outcome_of(&self, local_address: &str, leaves: &[&Leaf], names: &Names) -> bool {
        let plain = leaves.iter().filter(|leaf| !leaf.in_json && leaf.decoded.is_none() && leaf.line.is_none());
        plain.map(|leaf| names.restored_leaf(leaf)).any(|leaf| {
            let has = |side: &Option<Json>| self.has_value(local_address, &leaf.path, side.as_ref()?);
            has(&leaf.after).unwrap_or_else(|| has(&leaf.before) == Some(false))
        })
    }
}
