//! The UI stream of `plan -json` and `apply -json`: actions, diagnostics and times, but no values.

mod outcome;
mod read;
mod root;
mod timings;

pub use read::Stream;
pub(crate) use read::Streams;
pub use root::add_own_runs;
pub(crate) use root::{add_streams, read_streams};
