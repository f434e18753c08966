//! Writing a run's spans as an OpenTelemetry trace.

use serde_json::{Value, json};

use super::Span;

/// An OTLP/JSON export request. `resource` describes the service, and `scrub` sees every text of a span.
pub fn trace_document(
    trace_id: &str,
    resource: &[(String, String)],
    spans: &[Span],
    scrub: &dyn Fn(&str) -> String,
) -> String {
    let attribute = |key: &str, text: &str| json!({ "key": key, "value": { "stringValue": text } });
    let span = |span: &Span| {
        let attributes: Vec<_> = span.attributes.iter().map(|(key, text)| attribute(key, &scrub(text))).collect();
        json!({
            "traceId": trace_id,
            "spanId": span.id,
            "parentSpanId": span.parent,
            "name": scrub(&span.name),
            "kind": 1,
            "startTimeUnixNano": span.start.to_string(),
            "endTimeUnixNano": span.end.to_string(),
            "attributes": attributes,
            "status": { "code": if span.failed { 2 } else { 0 } },
        })
    };
    let resource: Vec<_> = resource.iter().map(|(key, text)| attribute(key, text)).collect();
    let scope = json!({ "scope": { "name": "terragucci" }, "spans": spans.iter().map(span).collect::<Value>() });
    json!({ "resourceSpans": [{ "resource": { "attributes": resource }, "scopeSpans": [scope] }] }).to_string()
}

/// `key=value,key=value`, as OpenTelemetry's variables have headers and attributes.
pub fn listed_pairs(list: &str) -> Vec<(String, String)> {
    let decoded = |text: &str| percent_encoding::percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    list.split(',').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (decoded(key), decoded(value))).collect()
}
