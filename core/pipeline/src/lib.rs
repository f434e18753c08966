//! Every decision in planning and applying a whole repository, as pure functions. The command line runs the programs.
//!
//! ```text
//! code → layout → graph → selection → (the binary plans each root, linked to its upstreams) → checks → gate → report
//! ```

pub mod changes;
pub mod checks;
pub mod choudoufu;
pub mod code;
mod config_values;
pub mod ephemeral;
mod evaluate;
pub mod gate;
mod globs;
pub mod graph;
pub mod intent;
pub mod layout;
pub mod ledger;
pub mod linking;
mod output;
pub mod paths;
pub mod pins;
mod plan_facts;
pub mod report;
mod repository;
pub mod request;
pub mod reuse;
pub mod settings;
pub mod shares;
mod state_address;
mod state_lock;
mod state_place;
pub mod telemetry;
pub mod terragrunt;
mod tree;

pub use globs::Globs;
pub use output::{json_in, last_lines};
pub use plan_facts::{PlanFacts, StateFacts, StateRead};
pub use repository::{Repository, RunMode};
pub use state_lock::held_lock;
pub use state_place::{Backend, StateObject};
pub use tree::Tree;
