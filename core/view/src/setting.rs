//! What writing of some changes needs to know of their run.

use foldhash::HashSet;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::items::Review;
use terragucci_analysis::roots::Dimensions;
use terragucci_model::schema::{Change, Edit, Leaf, Place, Run};

use crate::formats::{Vocabulary, vocabulary};

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub run: &'a Run,
    /// A comparison has none.
    pub index: Option<&'a ReportIndex<'a>>,
    pub dimensions: &'a Dimensions,
    said_in_items: Option<&'a HashSet<(&'a str, String)>>,
}

impl<'a> Setting<'a> {
    pub fn of_report(index: &'a ReportIndex<'a>) -> Self {
        Self { index: Some(index), ..Self::without_report(&index.report.run, index.dimensions()) }
    }

    pub(crate) fn without_report(run: &'a Run, dimensions: &'a Dimensions) -> Self {
        Self { run, index: None, dimensions, said_in_items: None }
    }

    pub fn with(self, review: &'a Review<'a>) -> Self {
        Self { said_in_items: Some(&review.said_in_items), ..self }
    }

    pub fn words(self) -> &'static Vocabulary {
        vocabulary(self.run)
    }

    pub(crate) fn has_one_root(self) -> bool {
        self.dimensions.roots.len() == 1
    }

    pub fn change_at(self, place: &Place) -> Option<&'a Change> {
        let index = self.index?;
        index.change(index.root(&place.root)?, &place.address, place.deposed.as_deref())
    }

    /// Whether an item says this value of some of an edit's new objects.
    pub(crate) fn is_said_in_item(self, edit: &Edit, leaf: &Leaf) -> bool {
        self.said_in_items
            .is_some_and(|all| !all.is_empty() && all.iter().any(|(id, path)| *id == edit.id && path == leaf.name()))
    }
}
