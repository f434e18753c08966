//! The proof that some run produces each property of each schema.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
#[ignore = "it reads what the other tests leave, so tests/run runs it after them"]
fn every_property_of_every_schema_was_produced() {
    let produced = std::env::var_os("TERRAGUCCI_PRODUCED").and_then(|file| std::fs::read_to_string(file).ok());
    let produced = produced.expect("the other tests have not run");
    let mut missing = BTreeSet::new();
    for (name, (schema, _)) in SCHEMAS.iter() {
        let types = schema["$defs"].as_object().into_iter().flatten().map(|(owner, part)| (owner.as_str(), part));
        for (owner, part) in types.chain([(*name, schema)]) {
            missing.extend(
                part["properties"].as_object().into_iter().flatten().map(|(name, _)| format!("{owner}.{name}")),
            );
        }
    }
    assert!(missing.len() > 600, "the schemas were not walked");
    produced.lines().for_each(|name| _ = missing.remove(name));
    assert_eq!(Vec::from_iter(missing), [""; 0]);
}
