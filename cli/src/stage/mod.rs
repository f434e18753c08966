//! Planning and applying a repository: the programs, files and threads around `terragucci_pipeline`.

pub mod apply;
pub mod approvers;
mod checkout;
mod checks;
mod failure;
mod git;
pub mod handover;
mod leftovers;
mod lineage;
mod planning;
mod plans;
mod process;
mod progress;
mod recorder;
mod reuse;
pub mod rules;
mod run_context;
pub mod schedule;
mod scope;
mod state_lock;
mod steps;
mod telemetry;
mod tools;
mod written;

pub use checkout::{Checkout, find_top};
pub use git::Base;
pub use plans::{Plans, plan_share};
pub use process::{interruption, stop_if_interrupted};
pub use recorder::Recorder;
pub use reuse::Reuse;
pub use run_context::{RunContext, config_at, settings_at};
pub use scope::scope_of;
pub use tools::wrapper;
