//! The small parts that every page is made of.

mod drawing;
mod fold;
mod lines;
mod pager;
mod table;
mod text;
mod units;

use std::rc::Rc;

pub use drawing::drawing;
pub use fold::Fold;
pub use lines::Lines;
pub use pager::use_pager;
pub use table::{Facts, cell, facts, table, table_of};
pub use terragucci_view::Cell;
pub use text::{badge, change_url, code, file_url, link, message, query_error, rich, span, time, unit_link, unit_url};
pub use units::UnitList;
use yew::prelude::*;

use crate::state::{Store, View};

/// A property that Yew compares by identity, because it is too large to compare by content on every render.
#[derive(derive_more::Deref)]
#[deref(forward)]
pub struct Shared<T>(pub Rc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[hook]
pub fn use_store() -> UseReducerHandle<View> {
    use_context::<Store>().expect("`App` provides the store")
}
