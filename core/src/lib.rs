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

mod attributes;
pub mod build;
pub mod config;
pub mod detect;
mod diff;
pub mod digest;
pub mod draft;
mod findings;
mod forge;
pub mod host;
pub mod input;
mod mirrors;
mod openvox;
pub mod plan;
mod recent;
mod records;
pub mod redact;
pub mod render;
pub mod terraform;
pub mod verify;
pub mod waves;
mod yaml;

pub use build::{Built, Options, build};
pub use config::{Config, GateRule, Gates, RedactConfig};
pub use draft::stored_files;
pub use forge::ForgeKind;
pub use host::{Host, Phase, WriteParts};
pub use input::{Folder, Input, MAX_INPUT_BYTES, decode_text, expected_roots, stored_plan_error, too_large_error};
pub use render::{Style, compare};
pub use terragucci_analysis::Query;
pub use terragucci_analysis::index::ReportIndex;
pub use terragucci_analysis::query::Selection;
pub use terragucci_model::text::safe_url;
pub use terragucci_model::{Comparison, Error, ErrorKind, Report, schema};
pub use verify::{Recomputed, Verdict, Verification, check_report, report_json, verify_report};
