use serde_json::Value;

use crate::support::*;

#[test]
fn the_amended_fleet_moved_in_exactly_three_roots() {
    let sandbox = Sandbox::new();
    sandbox
        .shell(
            "terragucci report $FIXTURES/fleet/before --out old && terragucci report $FIXTURES/fleet/after --out new",
        )
        .exits(0);
    let found: Value = serde_json::from_str(
        &sandbox.shell("terragucci diff old/report.html new/report.json --format json").exits(0).stdout,
    )
    .unwrap();
    assert_valid(&found);
    let expected = &read_json(fixture("expected.json"))["diffs"][0];
    let paths = |status: &str| {
        column(&list(&found["roots"]).iter().filter(|root| root["status"] == status).cloned().collect(), "path")
    };
    assert_eq!(paths("changed"), expected["changed"].as_object().unwrap().keys().cloned().collect::<Vec<_>>());
    assert_eq!(paths("same"), texts(&expected["identical"]));

    for format in ["text", "markdown", "html"] {
        let printed = sandbox.shell(&format!("terragucci diff old new --exit-code --format {format}")).exits(3).stdout;
        let reasons = [
            "value: (sensitive)",
            "345600 → 864000  # was 604800",
            "acme-prod-search-legacy-index",
            "No longer planned",
        ];
        reasons.iter().for_each(|reason| assert_has(&printed, reason));
        assert_has(&printed, "an approval would no longer hold");
        assert!(!printed.contains("CANARY-"));
    }
    assert_has(&sandbox.shell("terragucci diff old old --exit-code").exits(0).stdout, "an approval would still hold");
    assert_has(
        &sandbox.shell("terragucci diff old $FIXTURES/wrapped/plain.json").exits(2).stderr,
        "plain.json: this is a plan, not a report",
    );
}

#[test]
fn a_keyed_report_and_a_plain_one_are_not_said_to_be_the_same() {
    let (sandbox, fleet) = (Sandbox::new(), fixture("fleet/before"));
    sandbox.shell(&format!("terragucci report {fleet:?} -o old; TERRAGUCCI_DIGEST_KEY=a-long-enough-key terragucci report {fleet:?} -o new")).exits(0);
    let found: Value = serde_json::from_str(&sandbox.shell("terragucci diff old new --format json").stdout).unwrap();
    assert_valid(&found);
    assert_eq!(found["uncertain"], true);
    assert_has(&sandbox.shell("terragucci diff old new").stdout, "Nothing that the reports show moved");
}
