use std::ops::Deref;

use terragucci_model::Report;
use terragucci_model::index::ReportIndex;
use terragucci_view::{Card, Vocabulary, cards, vocabulary};

/// The page's report. It lives as long as the page, so this handle is free to copy and to compare.
#[derive(Clone, Copy)]
pub struct Model(&'static Loaded);

pub struct Loaded {
    pub report: &'static Report,
    pub index: ReportIndex<'static>,
    pub cards: Vec<Card>,
    pub words: &'static Vocabulary,
}

impl Model {
    pub fn new(report: Report) -> Self {
        let report = &*Box::leak(Box::new(report));
        let index = ReportIndex::new(report);
        Self(Box::leak(Box::new(Loaded { report, cards: cards(&index), index, words: vocabulary(&report.run) })))
    }
}

impl Deref for Model {
    type Target = Loaded;

    fn deref(&self) -> &Loaded {
        self.0
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

/// The properties of a component that needs nothing but the report.
#[derive(yew::Properties, PartialEq)]
pub struct ModelProps {
    pub model: Model,
}
