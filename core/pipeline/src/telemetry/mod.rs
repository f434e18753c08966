//! OpenTofu's spans: reading them, timing a root by them, and exporting a run's trace.

mod export;
mod otlp;
mod timings;

use std::collections::BTreeMap;

pub use export::{listed_pairs, trace_document};
pub use otlp::decode_spans;
pub(super) use timings::add_spans;

/// A span, with no attribute that could hold a value of the configuration.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Span {
    /// In hexadecimal.
    pub id: String,
    pub parent: String,
    pub name: String,
    /// Nanoseconds since 1970.
    pub start: u64,
    pub end: u64,
    pub failed: bool,
    pub attributes: BTreeMap<String, String>,
}
