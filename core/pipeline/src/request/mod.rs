//! What is said on a pull request around its note. Each text is Markdown in which users' text is code.

mod approvals;
mod outcome;
mod overlap;
mod parts;
mod precedent;

pub use approvals::{approval_part, mentions, need_words, needs_in};
pub use outcome::{Asked, Fate, Outcome, drift_issue, has_call};
pub use overlap::{overlap_part, stale_part};
pub use parts::{Part, part_of, with_part};
pub use precedent::{PRECEDENTS_FILE, Precedents};

/// A commit's status, as every forge has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Pending,
    Success,
    Failure,
}
