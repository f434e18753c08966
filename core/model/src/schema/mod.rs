//! The documents that terragucci writes, as types. `schemas/` is generated from them.
//!
//! A field whose description starts with "Extension" is ours, not upstream's, and is read only from a report that
//! has `extensions`.

#[macro_use]
mod macros;

mod blast;
mod change;
mod comparison;
mod cost;
mod edit;
mod field;
mod finding;
mod format;
#[cfg(feature = "json-schema")]
mod generate;
mod group;
mod openvox;
mod phrases;
mod policy;
mod record;
mod report;
mod root;
mod shared;
mod state;

pub mod store;
mod timings;
mod value;
mod verdict;
mod wave;

pub use crate::path::Step;
pub use blast::*;
pub use change::*;
pub use comparison::*;
pub use cost::*;
pub use edit::*;
pub use field::Field;
pub use finding::*;
pub use format::InputFormat;
#[cfg(feature = "json-schema")]
pub use generate::{SCHEMA_NAMES, json_schema};
pub use group::*;
pub use openvox::*;
pub use phrases::*;
pub use policy::*;
pub use record::{Record, UnknownMembers};
pub use report::*;
pub use root::*;
pub use shared::Shared;
pub use state::*;
pub use timings::*;
pub use value::Json;
pub use verdict::*;
pub use wave::*;
