//! The documents that terragucci writes, as types, and their JSON. Everything here is already redacted.

pub mod address;
pub mod buckets;
pub mod bulk;
pub mod document;
mod error;
pub mod glob;
pub mod json;
pub mod objects;
pub mod path;
mod rule;
pub mod schema;
pub mod store_keys;
pub mod text;

pub use error::{Error, ErrorKind, Result};
pub use rule::Rule;
pub use schema::{Comparison, Report};
