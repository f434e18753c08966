//! Tests of `core`'s public interface. They need no other program, so they rerun quickly after an edit.
// The engine does no IO, but its tests read their fixtures.
#![allow(clippy::unwrap_used, clippy::disallowed_methods, clippy::disallowed_types, clippy::disallowed_macros)]

mod comparison;
mod conformance;
mod corpus;
mod diffs;
mod digests;
mod edits;
mod findings;
mod grouping;
mod note;
mod openvox;
mod outliers;
mod properties;
mod quiet;
mod readable_diffs;
mod reader;
mod redaction;
mod released;
mod schema_check;
mod streams;
#[path = "../../../tests/support/mod.rs"]
mod support;
