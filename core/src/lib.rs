//! The terragucci report engine: many plans in, one grouped and redacted report out.
//!
//! This crate touches no file, clock, environment, process, network or thread. A [`Host`] supplies all of those, so
//! the command line and the browser give the same bytes for the same input.
//!
//! ```
//! use terragucci_core::{Error, Host, Input, Options, build};
//!
//! struct OnePlan;
//!
//! impl Host for OnePlan {
//!     fn read(&self, _input: usize) -> Result<Vec<u8>, Error> {
//!         Ok(br#"{"resource_changes":[{"address":"aws_db_instance.main","change":{"actions":["delete"]}}]}"#.into())
//!     }
//! }
//!
//! let report = build(&[Input::file("envs/prod/plan.json")], Options::default(), &OnePlan)?.report;
//! assert_eq!(report.named[0].root, "envs/prod");
//! assert_eq!(report.named[0].address.as_deref(), Some("aws_db_instance.main"));
//! # Ok::<(), Error>(())
//! ```

// The viewer's build leaves out the engine and the npm package's the stages, and so the callers of shared helpers.
#![cfg_attr(not(feature = "stage"), allow(dead_code, unused_imports))]

mod address;
mod compare;
mod document;
mod error;
mod json;
mod names;
mod query;
mod rank;
pub mod schema;
mod text;
/// Shared with the viewer and the command line. It is not part of the stable interface.
#[doc(hidden)]
pub mod view;

pub use compare::compare;
pub use error::Error;
pub use query::Query;
pub use schema::{Comparison, Report};

#[cfg(feature = "engine")]
mod attributes;
#[cfg(feature = "engine")]
mod build;
#[cfg(feature = "engine")]
mod config;
#[cfg(feature = "engine")]
mod diff;
#[cfg(feature = "engine")]
pub mod digest;
#[cfg(feature = "engine")]
mod group;
#[cfg(feature = "engine")]
mod input;
#[cfg(feature = "engine")]
mod openvox;
#[cfg(feature = "engine")]
mod redact;
#[cfg(feature = "engine")]
pub mod render;
/// For the command line. It is not part of the stable interface.
#[cfg(feature = "stage")]
#[doc(hidden)]
pub mod stage;
/// For the command line. It is not part of the stable interface.
#[cfg(feature = "stage")]
#[doc(hidden)]
pub mod store;
#[cfg(feature = "engine")]
mod terraform;
#[cfg(feature = "stage")]
mod time;
#[cfg(feature = "engine")]
mod verify;
#[cfg(feature = "engine")]
mod workers;
#[cfg(feature = "engine")]
mod yaml;

#[cfg(feature = "engine")]
pub use {
    build::{Built, Host, Options, Phase, WriteParts, build, stored_files},
    config::{Config, Forge, GateRule, RedactConfig},
    input::{Folder, Input, MAX_INPUT_BYTES, decode_text, expected_roots},
    verify::{Recomputed, Verdict, Verification, check_report, report_json, verify_report},
};
