//! What reading a report needs of the type of each field.

use std::collections::BTreeMap;

use super::{Json, Step};
use crate::json::Node;

pub trait Field {
    /// Calls `found` with the key of each extension field in `value`, which is the JSON of this type, so that another
    /// writer's use of the same names is not misread.
    fn find_extensions(_value: Node<'_>, _found: &mut dyn FnMut(Node<'_>)) {}

    /// JSON gives no length in advance, so a list of one is read into room for four.
    fn free_spare_room(&mut self) {}
}

impl<T: Field> Field for Option<T> {
    fn find_extensions(value: Node<'_>, found: &mut dyn FnMut(Node<'_>)) {
        T::find_extensions(value, found);
    }
}

impl<T: Field> Field for Box<T> {
    fn find_extensions(value: Node<'_>, found: &mut dyn FnMut(Node<'_>)) {
        T::find_extensions(value, found);
    }
}

impl<T: Field> Field for Vec<T> {
    fn find_extensions(value: Node<'_>, found: &mut dyn FnMut(Node<'_>)) {
        for item in value.items() {
            T::find_extensions(item, found);
        }
    }

    fn free_spare_room(&mut self) {
        self.shrink_to_fit();
    }
}

impl<T> Field for BTreeMap<String, T> {}
impl Field for Json {}
impl Field for Step {}
impl Field for String {}
impl Field for bool {}
impl Field for f64 {}
impl Field for i64 {}
impl Field for u32 {}
impl Field for u64 {}
