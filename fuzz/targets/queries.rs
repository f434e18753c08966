//! A search in a report that has every section.
#![no_main]

use std::sync::LazyLock;

use terragucci_analysis::query::with_terms_toggled;
use terragucci_core::render::summary;
use terragucci_core::{Report, Style};

static REPORT: LazyLock<Report> = LazyLock::new(|| {
    Report::parse(include_str!("../../tests/fixtures/reports/every-section.json")).expect("the fixture is a report")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    with_terms_toggled(text, "action:delete");
    if let Ok(query) = text.parse() {
        assert!(!summary(&REPORT, &query, Style::FILE).contains(|c: char| c.is_control() && c != '\n'));
    }
});
