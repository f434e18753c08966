//! The UI stream of `plan -json` and `apply -json`: actions, diagnostics and times, but no values.

mod outcome;
mod read;
mod root;
mod timings;

pub(crate) use read::{Stream, Streams};
pub(crate) use root::{add_own_runs, add_streams, read_streams};
