//! Our check of a report's shape, against a general validator.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use terragucci_core::digest::Digests;
use terragucci_core::verify_report;

use crate::support::*;

/// One pointer for each kind of place: the items of a list count as one.
fn places(value: &Value, kind: String, pointer: String, all: &mut BTreeMap<String, String>) {
    for (position, item) in list(value).iter().enumerate() {
        places(item, format!("{kind}/*"), format!("{pointer}/{position}"), all);
    }
    for (name, member) in value.as_object().into_iter().flatten().filter(|(name, _)| !name.contains(['/', '~'])) {
        places(member, format!("{kind}/{name}"), format!("{pointer}/{name}"), all);
    }
    all.insert(kind, pointer);
}

#[test]
fn every_wrong_value_is_found_where_the_jsonschema_crate_finds_it() {
    let validator = jsonschema::validator_for(&read_json(repository("schemas/report.schema.json"))).unwrap();
    let mut report = read_json(repository("tests/fixtures/reports/every-section.json"));
    report["extensions"] = json!(1);
    let mut all = BTreeMap::new();
    places(&report, String::new(), String::new(), &mut all);
    all.retain(|kind, _| !["", "/schema", "/extensions"].contains(&kind.as_str()));
    let wrong = [json!(null), json!(-1), json!(1.5), json!("x"), json!([true]), json!({}), json!(2.0)];
    let mut refused = 0;
    for (pointer, value) in all.values().flat_map(|pointer| [pointer; 2]).zip(wrong.iter().cycle()) {
        let mut edited = report.clone();
        *edited.pointer_mut(pointer).unwrap() = value.clone();
        let expected: BTreeSet<_> =
            validator.iter_errors(&edited).map(|error| error.instance_path().to_string()).collect();
        // What the schema allows and the types do not, such as a count of 2.0, is an error instead.
        let problems =
            verify_report(&edited.to_string(), &Digests::default()).map_or(Vec::new(), |found| found.schema_problems);
        let found = problems.iter().map(|problem| problem["at ".len()..].split(": ").next().unwrap().to_owned());
        assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{value} at {pointer}");
        refused += usize::from(!expected.is_empty());
    }
    assert!(refused > 300, "{refused}");
}
