//! The report that a page shows, with what the components look up in it.

use std::ops::Deref;
use std::rc::Rc;

use self_cell::self_cell;
use terragucci_model::Report;
use terragucci_model::index::ReportIndex;
use terragucci_model::schema::Group;
use terragucci_view::{Card, Vocabulary, cards, vocabulary};

self_cell!(
    /// A report together with the index that borrows from it.
    struct IndexedReport {
        owner: Report,
        #[not_covariant]
        dependent: ReportIndex,
    }
);

/// A shared handle to a report, which is freed with its last handle. Handles compare by identity, because Yew
/// compares properties on every render and a report can hold megabytes.
#[derive(Clone)]
pub struct Model(Rc<Loaded>);

pub struct Loaded {
    indexed: IndexedReport,
    pub cards: Vec<Card>,
    pub words: &'static Vocabulary,
}

impl Model {
    pub fn new(report: Report) -> Self {
        let words = vocabulary(&report.run);
        let indexed = IndexedReport::new(report, |report| ReportIndex::new(report));
        let cards = indexed.with_dependent(|_, index| cards(index));
        Self(Rc::new(Loaded { indexed, cards, words }))
    }

    pub fn report(&self) -> &Report {
        self.indexed.borrow_owner()
    }

    /// Lends the index to `read`. It cannot be returned, because it caches borrowed keys and so is not covariant.
    pub fn with_index<'a, T>(&'a self, read: impl for<'r> FnOnce(&'a ReportIndex<'r>) -> T) -> T {
        self.indexed.with_dependent(|_, index| read(index))
    }

    pub fn group(&self, id: &str) -> Option<&Group> {
        self.with_index(|index| index.group(id))
    }

    /// The letters by which the page names a group, such as `B`.
    pub fn group_label(&self, id: &str) -> String {
        self.with_index(|index| index.label(id))
    }

    pub fn groups_of(&self, card: &Card) -> Vec<&Group> {
        self.with_index(|index| card.groups(index))
    }
}

impl Deref for Model {
    type Target = Loaded;

    fn deref(&self) -> &Loaded {
        &self.0
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// The properties of a component that needs nothing but the report.
#[derive(yew::Properties, PartialEq)]
pub struct ModelProps {
    pub model: Model,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_freed_with_its_last_handle() {
        let report = Report::parse(include_str!("../../tests/fixtures/reports/every-section.json")).unwrap();
        let first = Model::new(report);
        let second = first.clone();
        let loaded = Rc::downgrade(&first.0);

        drop(first);
        assert_eq!(second.group("bbbbbbbbbbbb").unwrap().units, ["data/db"]);
        drop(second);
        assert!(loaded.upgrade().is_none());
    }
}
