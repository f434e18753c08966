//! The part of an OTLP export request that we read. The numbers are those of its protobuf definition.

use prost::Message;

use super::Span;

/// The starts of the attribute names that are kept. The others can hold command lines, URLs and messages.
const KEPT: [&str; 8] = [
    "opentofu.resource_instance.",
    "opentofu.resource.",
    "opentofu.provider_instance.",
    "opentofu.provider.address",
    "opentofu.provider.source",
    "opentofu.state.",
    "choudoufu.aggregate.",
    "rpc.method",
];

#[derive(Message)]
struct Request {
    #[prost(message, repeated, tag = "1")]
    resources: Vec<ResourceSpans>,
}

#[derive(Message)]
struct ResourceSpans {
    #[prost(message, repeated, tag = "2")]
    scopes: Vec<ScopeSpans>,
}

#[derive(Message)]
struct ScopeSpans {
    #[prost(message, repeated, tag = "2")]
    spans: Vec<WireSpan>,
}

#[derive(Message)]
struct WireSpan {
    #[prost(bytes, tag = "2")]
    id: Vec<u8>,
    #[prost(bytes, tag = "4")]
    parent: Vec<u8>,
    #[prost(string, tag = "5")]
    name: String,
    #[prost(fixed64, tag = "7")]
    start: u64,
    #[prost(fixed64, tag = "8")]
    end: u64,
    #[prost(message, repeated, tag = "9")]
    attributes: Vec<KeyValue>,
    #[prost(message, optional, tag = "15")]
    status: Option<Status>,
}

#[derive(Message)]
struct Status {
    #[prost(int32, tag = "3")]
    code: i32,
}

#[derive(Message)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, optional, tag = "2")]
    value: Option<AnyValue>,
}

#[derive(Message)]
struct AnyValue {
    #[prost(string, optional, tag = "1")]
    text: Option<String>,
    #[prost(int64, optional, tag = "3")]
    integer: Option<i64>,
    #[prost(double, optional, tag = "4")]
    double: Option<f64>,
}

/// `None` when the bytes are no export request.
pub fn decode_spans(protobuf: &[u8]) -> Option<Vec<Span>> {
    let hex = base16ct::lower::encode_string;
    let attribute = |KeyValue { key, value }| {
        let AnyValue { text, integer, double } = value?;
        let text = text.or(integer.map(|number| number.to_string())).or(double.map(|number| number.to_string()))?;
        KEPT.iter().any(|start| key.starts_with(start)).then_some((key, text))
    };
    let span = |span: WireSpan| Span {
        id: hex(&span.id),
        parent: hex(&span.parent),
        // Terraform names a span after its command line, which may give `-var` values.
        name: if span.name.contains(" -") || span.name.contains('=') { "command".into() } else { span.name },
        start: span.start,
        end: span.end,
        failed: span.status.is_some_and(|status| status.code == 2),
        attributes: span.attributes.into_iter().filter_map(attribute).collect(),
    };
    let scopes = Request::decode(protobuf).ok()?.resources.into_iter().flat_map(|resource| resource.scopes);
    Some(scopes.flat_map(|scope| scope.spans).map(span).collect())
}
