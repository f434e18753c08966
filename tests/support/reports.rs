//! Reading reports, and writing those of OpenVox.

use std::path::PathBuf;

use serde_json::{Value, json};
use terragucci_analysis::Query;
use terragucci_core::ForgeKind;
use terragucci_core::render::{self, Viewer};
use terragucci_model::Report;
use terragucci_view::Style;

use super::*;

/// Numbers by value, since `25` and `25.0` are one cost.
pub fn by_value(value: Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.into_iter().map(by_value).collect(),
        Value::Object(members) => members.into_iter().map(|(name, value)| (name, by_value(value))).collect(),
        other => other,
    }
}

pub fn assert_loads_and_renders(path: &std::path::Path) {
    let report = Report::parse(&fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(by_value(serde_json::from_str(&report.to_json()).unwrap()), by_value(read_json(path)));
    assert_has(&render::note(&report, ForgeKind::GitHub), &report.roots[0].changes[0].address);
    assert_eq!(
        Report::parse(&render::report_page(&report, &Viewer::new("", "", ""))).unwrap().to_json(),
        report.to_json()
    );
}

/// The addresses of the changes that pass a test, as `expected.json` spells them.
pub fn addresses(root: &Value, test: impl Fn(&Value) -> bool) -> Vec<String> {
    sorted(list(&root["changes"]).iter().filter(|change| test(change)).map(|change| {
        let deposed = change["deposed"].as_str().map(|key| format!(" (deposed object {key})")).unwrap_or_default();
        format!("{}{deposed}", change["address"].as_str().unwrap())
    }))
}

pub fn runs(path: &str) -> PathBuf {
    repository("tests/fixtures/openvox").join(path)
}

pub fn run_report(host: &str, minute: u8, more: Value) -> (String, Vec<u8>) {
    let mut report = json!({"host": host, "time": format!("2026-03-02T09:{minute:02}:00Z"), "report_format": 11, "status": "unchanged", "resource_statuses": {}});
    report.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    (format!("{host}/{minute}.json"), report.to_string().into())
}
