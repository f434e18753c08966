//! Checking documents against our schemas and upstream's, and recording which properties they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::Value;
use terragucci_model::schema::SCHEMA_NAMES;

use super::{list, read_json, repository, shared};

pub static SCHEMAS: LazyLock<BTreeMap<&str, (Value, Vec<Validator>)>> = LazyLock::new(|| {
    let theirs = shared("conformance");
    let load = |name: &&'static str| {
        let file = format!("{name}.schema.json");
        let paths = [repository("schemas")].into_iter().chain(theirs.clone()).map(|folder| folder.join(&file));
        let all: Vec<_> = paths.filter(|path| path.exists()).map(read_json).collect();
        (*name, (all[0].clone(), all.iter().map(|schema| jsonschema::validator_for(schema).unwrap()).collect()))
    };
    SCHEMA_NAMES.iter().map(load).collect()
});

/// Adds `Type.property` for each property of `part` that `value` has.
fn add_properties(schema: &Value, owner: &str, part: &Value, value: &Value, found: &mut BTreeSet<String>) {
    if let Some(name) = part["$ref"].as_str().and_then(|target| target.strip_prefix("#/$defs/")) {
        return add_properties(schema, name, &schema["$defs"][name], value, found);
    }
    list(&part["anyOf"]).iter().for_each(|choice| add_properties(schema, owner, choice, value, found));
    if part["items"].is_object() {
        list(value).iter().for_each(|item| add_properties(schema, owner, &part["items"], item, found));
    }
    for (name, member) in value.as_object().into_iter().flatten().filter(|(_, member)| !member.is_null()) {
        if let Some(inner) = part["properties"].get(name) {
            found.insert(format!("{owner}.{name}"));
            add_properties(schema, owner, inner, member, found);
        }
    }
}

/// For a document that the product wrote.
#[track_caller]
pub fn assert_valid(document: &Value) {
    let name = document["schema"].as_str().unwrap().trim_start_matches("terragucci.").trim_end_matches("/v1");
    let (schema, validators) = &SCHEMAS[name];
    let errors = validators.iter().flat_map(|validator| validator.iter_errors(document));
    let errors: Vec<_> =
        errors.map(|error| format!("{name} at {}: {}", error.instance_path(), error.masked())).collect();
    assert_eq!(errors, [""; 0]);

    // `tests/run` names a file that collects the properties which any test produced, one on a line.
    let Some(produced) = std::env::var_os("TERRAGUCCI_PRODUCED") else { return };
    static KNOWN: std::sync::Mutex<BTreeSet<String>> = std::sync::Mutex::new(BTreeSet::new());
    let mut found = BTreeSet::new();
    add_properties(schema, name, schema, document, &mut found);
    let mut known = KNOWN.lock().unwrap();
    let new: String = found.into_iter().filter(|name| known.insert(name.clone())).map(|name| name + "\n").collect();
    std::fs::File::options().create(true).append(true).open(produced).unwrap().write_all(new.as_bytes()).unwrap();
}
