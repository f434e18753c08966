//! Planning and applying a repository: the programs, files and threads around `terragucci_pipeline`.

pub mod apply;
mod checks;
mod git;
mod leftovers;
mod planning;
mod plans;
mod process;
mod progress;
pub mod rules;
pub mod schedule;
mod steps;
mod survey;
mod telemetry;
mod tools;
mod workplace;

pub use git::Base;
pub use plans::Plans;
pub use process::{interruption, stop_if_interrupted};
pub use survey::{Survey, named_base, settings_at};
pub use tools::wrapper;
pub use workplace::{Workplace, find_top};
