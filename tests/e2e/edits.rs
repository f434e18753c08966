//! Edits and outliers, in a stored report and in the review corpus.

use terragucci_core::{ForgeKind, render};
use terragucci_model::Report;
use terragucci_view::compare;

use crate::support::*;

#[test]
fn a_report_of_the_first_release_gets_edits_when_read_and_compares_by_attribute() {
    let text = std::fs::read_to_string(repository("tests/fixtures/reports/0.1-fleet.json")).unwrap();
    let released = Report::parse(&text).unwrap();
    let [written, stored] =
        [&released.to_json(), &text].map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
    assert!(released.edits.is_none() && written == stored);
    assert_has(
        &render::note(&released, ForgeKind::GitHub),
        "gets `message_retention_seconds: 345600 → 604800`. 8 others get `1209600`",
    );

    let sandbox = Sandbox::new();
    let differences = ["before", "after"].map(|side| {
        sandbox.report(fixture(&format!("fleet/{side}"))).exits(0);
        Report::parse(&sandbox.read("out/report.json")).unwrap()
    });
    let [before, after] = &differences;
    let same = compare(&released, before);
    assert!(same.same && !same.uncertain && same.waves[0].approval.as_str() == "unknown");
    assert_has(&same.caveats[0], "a release with other digests");
    sandbox.write("released.json", &text);
    sandbox.shell("terragucci verify released.json").exits(0);
    let addresses = |old: &Report| -> Vec<_> {
        let roots = compare(old, after).roots.into_iter();
        roots
            .flat_map(|root| root.differences)
            .map(|difference| difference.new.or(difference.old).unwrap().address)
            .collect()
    };
    assert_eq!(addresses(&released), addresses(before));
}

#[test]
fn the_cases_of_the_review_corpus_hold() {
    let Some(tool) = shared("tools/check-review") else { return };
    if !has_tool("python3") {
        return;
    }
    let corpus = tool.ancestors().nth(2).unwrap().display();
    let mixed = format!("python3 '{corpus}/tools/make-mixed-estate' mixed --roots 30");
    let check = format!(
        "python3 '{}' \"$TERRAGUCCI\" mixed '{corpus}/corpus/modules' '{corpus}/corpus/review/diffs' '{corpus}/corpus/review/secrets' '{corpus}/corpus/reported/puppet'",
        tool.display()
    );
    assert_has(&Sandbox::new().shell(&format!("{mixed} && {check}")).exits(0).stdout, " hold");
}
