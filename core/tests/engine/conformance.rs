//! The published format: its schemas, and reports that others wrote.

use std::fs;

use serde_json::{Value, json};
use terragucci_model::Report;
use terragucci_model::schema::{SCHEMA_NAMES, json_schema};

use crate::support::*;

#[test]
fn the_committed_schemas_are_current() {
    for name in SCHEMA_NAMES {
        let committed = fs::read_to_string(repository(&format!("schemas/{name}.schema.json"))).unwrap_or_default();
        assert!(Some(committed) == json_schema(name), "run `cargo run -- schema {name} > schemas/{name}.schema.json`");
    }
}

/// The path of every property that a schema declares.
fn properties(schema: &Value, top: &Value, path: &str, all: &mut Vec<String>) {
    if let Some(reference) = schema["$ref"].as_str() {
        properties(top.pointer(&reference[1..]).unwrap(), top, path, all);
    }
    if schema["items"].is_object() {
        properties(&schema["items"], top, path, all);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        all.push(format!("{path}.{name}"));
        properties(property, top, &format!("{path}.{name}"), all);
    }
}

#[test]
fn our_schema_has_every_field_of_upstreams() {
    let Some(path) = shared("conformance/report.schema.json") else { return };
    let [theirs, ours] = [path, repository("schemas/report.schema.json")].map(read_json).map(|schema| {
        let mut all = Vec::new();
        properties(&schema, &schema, "", &mut all);
        all
    });
    assert!(theirs.len() > 300);
    assert_eq!(theirs.iter().filter(|field| !ours.contains(field)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_report_with_every_section_is_valid_and_survives_rewriting() {
    let path = repository("tests/fixtures/reports/every-section.json");
    assert_valid(&read_json(&path));
    assert_loads_and_renders(&path);
}

#[test]
fn a_later_minor_keeps_its_fields_and_words_and_is_not_read_as_ours() {
    let mut later = Run::of([("a", plan([create("x.a", json!({"n": 1}))]))]).json;
    later.as_object_mut().unwrap().remove("extensions");
    later["minor"] = json!(99);
    later["roots"][0]["outputs"] = json!("another writer's meaning");
    later["roots"][0]["cone"] = serde_json::from_str(r#"{"big":123456789012345678901234567890}"#).unwrap();
    later["waves"][0]["state"] = json!("blocked");
    let report = Report::parse(&later.to_string()).unwrap();
    assert!(report.roots[0].outputs.is_empty() && report.roots[0].exact_digest.is_none());
    assert_eq!(serde_json::from_str::<Value>(&report.to_json()).unwrap(), later);

    later["schema"] = json!("terragucci.report/v2");
    let refusal = Report::parse(&later.to_string()).unwrap_err();
    assert_eq!(<&str>::from(refusal.kind()), "unsupported-version");
    assert_has(refusal.message(), "terragucci.report/v2");
}

/// The path of every property that our schema describes as an extension, and that is inside no other.
fn extensions(schema: &Value, top: &Value, path: &[String], all: &mut Vec<Vec<String>>) {
    if let Some(reference) = schema["$ref"].as_str() {
        extensions(top.pointer(&reference[1..]).unwrap(), top, path, all);
    }
    if schema["items"].is_object() {
        extensions(&schema["items"], top, &[path, &["0".into()]].concat(), all);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let path = [path, std::slice::from_ref(name)].concat();
        if property["description"].as_str().is_some_and(|text| text.starts_with("Extension")) {
            all.push(path);
        } else {
            extensions(property, top, &path, all);
        }
    }
}

#[test]
fn no_extension_is_interpreted_in_another_writers_report() {
    let (schema, mut paths) = (read_json(repository("schemas/report.schema.json")), Vec::new());
    extensions(&schema, &schema, &[], &mut paths);
    assert!(paths.contains(&vec!["run".into(), "only_roots".into()]));
    let mut theirs = Run::of([("a", plan([delete("x.b"), create("x.a", json!({"n": 1}))]))]).json;
    theirs.as_object_mut().unwrap().remove("extensions");
    theirs["waves"][0]["gate"] = json!({"branch": "b", "path": "p"});
    for path in paths {
        let (name, holder) = path.split_last().unwrap();
        let pointer: String = holder.iter().map(|step| format!("/{step}")).collect();
        // No field of ours has this type.
        theirs.pointer_mut(&pointer).unwrap()[name] = json!([[[-1.5]]]);
    }
    let report = Report::parse(&theirs.to_string()).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&report.to_json()).unwrap(), theirs);
}
