//! The report that a page shows, with what the components look up in it.

use std::collections::HashSet;
use std::rc::Rc;

use self_cell::self_cell;
use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::items::Review;
use terragucci_model::Report;
use terragucci_model::schema::Group;
use terragucci_view::edits::{edit_groups, widest_edits};
use terragucci_view::{Placeholders, Rich, Section, Setting, Vocabulary, attention, vocabulary};

use crate::cards::CardGroup;

self_cell!(
    /// A report together with the index that borrows from it.
    struct IndexedReport {
        owner: Report,
        #[covariant]
        dependent: Lookups,
    }
);

struct Lookups<'a> {
    index: ReportIndex<'a>,
    folded: Folded<'a>,
}

self_cell!(
    /// That, together with its items and its other edits.
    struct ReviewedReport {
        owner: IndexedReport,
        #[covariant]
        dependent: Review,
    }
);

/// A shared handle to a report, which is freed with its last handle. Handles compare by identity, because Yew
/// compares properties on every render and a report can hold megabytes.
#[derive(Clone, derive_more::Deref)]
#[deref(forward)]
pub struct Model(Rc<Loaded>);

pub struct Loaded {
    reviewed: ReviewedReport,
    /// The roots that have an outlier.
    pub outliers: HashSet<String>,
    pub words: &'static Vocabulary,
    pub placeholders: Placeholders,
    /// What needs a person.
    pub attention: Vec<Rc<Section>>,
    /// The edits that no item says.
    pub edit_groups: Vec<CardGroup>,
    pub widest_edits: Option<Rich>,
}

impl Model {
    pub fn new(report: Report) -> Self {
        let words = vocabulary(&report.run);
        let indexed = IndexedReport::new(report, |report| {
            let index = ReportIndex::new(report);
            Lookups { folded: Folded::of(&index), index }
        });
        let reviewed = ReviewedReport::new(indexed, |indexed| {
            let Lookups { index, folded } = indexed.borrow_dependent();
            Review::of_report(index, folded)
        });
        let (Lookups { index, folded }, review) =
            (reviewed.borrow_owner().borrow_dependent(), reviewed.borrow_dependent());
        let setting = Setting::of_report(index).with(review);
        let (groups, placeholders) = (edit_groups(review, setting), Placeholders::of(setting));
        Self(Rc::new(Loaded {
            outliers: folded.outliers.iter().flat_map(|it| &it.places).map(|place| place.root.clone()).collect(),
            words,
            attention: attention(index, review).into_iter().map(Rc::new).collect(),
            widest_edits: widest_edits(&groups, setting, &placeholders),
            edit_groups: CardGroup::all(&groups, review),
            placeholders,
            reviewed,
        }))
    }

    pub fn report(&self) -> &Report {
        self.reviewed.borrow_owner().borrow_owner()
    }

    pub fn index(&self) -> &ReportIndex<'_> {
        &self.reviewed.borrow_owner().borrow_dependent().index
    }

    pub fn folded(&self) -> &Folded<'_> {
        &self.reviewed.borrow_owner().borrow_dependent().folded
    }

    pub fn review(&self) -> &Review<'_> {
        self.reviewed.borrow_dependent()
    }

    pub fn setting(&self) -> Setting<'_> {
        Setting::of_report(self.index()).with(self.review())
    }

    /// The root at the top has no name of its own.
    pub fn root_name<'a>(&'a self, path: &'a str) -> &'a str {
        match path {
            "." if self.report().roots.len() == 1 => self.report().run.known_project().unwrap_or("this root"),
            "." => "the top folder",
            _ => path,
        }
    }

    pub fn group(&self, id: &str) -> Option<&Group> {
        self.index().group(id)
    }

    /// The letters by which the page names a group, such as `B`.
    pub fn group_label(&self, id: &str) -> String {
        self.index().label(id)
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
