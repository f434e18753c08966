//! Finding our own fields in a report's JSON, so that another writer's use of the same names is not misread.

use std::collections::BTreeMap;

use super::{Json, Step};
use crate::json::Node;

pub trait HasExtensions {
    /// Calls `found` with the key of each extension field in `value`, which is the JSON of this type.
    fn find_extensions(_value: Node<'_>, _found: &mut dyn FnMut(Node<'_>)) {}
}

impl<T: HasExtensions> HasExtensions for Option<T> {
    fn find_extensions(value: Node<'_>, found: &mut dyn FnMut(Node<'_>)) {
        T::find_extensions(value, found);
    }
}

impl<T: HasExtensions> HasExtensions for Vec<T> {
    fn find_extensions(value: Node<'_>, found: &mut dyn FnMut(Node<'_>)) {
        for item in value.items() {
            T::find_extensions(item, found);
        }
    }
}

impl<T> HasExtensions for BTreeMap<String, T> {}
impl HasExtensions for Json {}
impl HasExtensions for Step {}
impl HasExtensions for String {}
impl HasExtensions for bool {}
impl HasExtensions for f64 {}
impl HasExtensions for i64 {}
impl HasExtensions for u32 {}
impl HasExtensions for u64 {}
