//! Planning and applying a repository: the programs, files and threads around `terragucci_pipeline`.

pub mod apply;
mod checkout;
mod checks;
mod failure;
mod git;
mod leftovers;
mod planning;
mod plans;
mod process;
mod progress;
pub mod rules;
mod run_context;
pub mod schedule;
mod steps;
mod telemetry;
mod tools;

pub use checkout::{Checkout, find_top};
pub use git::Base;
pub use plans::Plans;
pub use process::{interruption, stop_if_interrupted};
pub use run_context::{RunContext, named_base, settings_at};
pub use tools::wrapper;
