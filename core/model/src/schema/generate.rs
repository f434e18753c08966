use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use super::{Comparison, DIFF_SCHEMA, REPORT_SCHEMA, Report, VERDICT_SCHEMA, Verdict};

/// The names that [`json_schema`] knows.
pub const SCHEMA_NAMES: &[&str] = &[
    "report",
    "diff",
    "verdict",
    "report-index",
    "inventory",
    "changes",
    "state-versions",
    "state-edges",
    "roots",
    "run",
    "ephemeral",
    "estate",
    "history",
    "dora",
    "audit",
    "audit-summary",
];

/// The JSON Schema of a document, indented, with a final newline.
pub fn json_schema(name: &str) -> Option<String> {
    match name {
        "report" => Some(generate::<Report>(REPORT_SCHEMA)),
        "diff" => Some(generate::<Comparison>(DIFF_SCHEMA)),
        "verdict" => Some(generate::<Verdict>(VERDICT_SCHEMA)),
        _ => super::store::json_schema(name),
    }
}

pub(super) fn generate<T: JsonSchema>(title: &str) -> String {
    let settings = SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(tighten));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    if let Some(name) = schema.pointer_mut("/properties/schema") {
        name["const"] = title.into();
    }
    serde_json::to_string_pretty(&schema).unwrap_or_default() + "\n"
}

/// An optional member is left out, never null, unless it says so. Rust's number formats mean nothing to a validator.
fn tighten(schema: &mut Schema) {
    schema.remove("format");
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (name, property) in properties {
        let Value::Object(property) = property else { continue };
        property.remove("default");
        if property.remove("x-nullable").is_some() || required.iter().any(|known| known == name) {
            continue;
        }
        if let Some(Value::Array(types)) = property.get("type") {
            let only = types[0].clone();
            property.insert("type".into(), only);
        }
        if let Some(Value::Array(mut choices)) = property.remove("anyOf")
            && let Value::Object(only) = choices.swap_remove(0)
        {
            property.extend(only);
        }
    }
}
