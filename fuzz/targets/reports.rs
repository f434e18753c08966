//! Another writer's report, as JSON or in a page, through every view.
#![no_main]

use terragucci_core::digest::Digests;
use terragucci_core::render::{comparison_note, comparison_text, summary};
use terragucci_core::{ForgeKind, Report, Style, compare, verify_report};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = verify_report(text, &Digests::default());
    let Ok(report) = Report::parse(text) else { return };
    let page = terragucci_fuzz::check_views(&report);
    assert!(Report::parse(&page).expect("our page opens").to_json() == report.to_json());
    summary(&report, &"a".parse().expect("it is a query"), Style::FILE);
    let mut other = report.clone();
    other.roots.pop();
    other.roots.iter_mut().for_each(|root| (root.plan_digest, _) = (None, root.changes.pop()));
    for comparison in [compare(&report, &other), compare(&other, &report)] {
        comparison_text(&comparison, Style::FILE);
        comparison_note(&comparison, ForgeKind::GitHub);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    terragucci_fuzz::mutate_json(data, size, max_size, seed)
});
