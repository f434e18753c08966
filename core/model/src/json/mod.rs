//! JSON as a flat index over its own text.
//!
//! serde_json reads and writes our documents, but not plans. A plan is redacted by splicing its text, which needs
//! byte positions; its numbers must stay as written; and its digest must keep unpaired surrogates. The index gives
//! all three in one pass, without recursion and without a copy of any value.

mod canonical;
mod indent;
mod index;
mod node;
mod splice;
mod string;
mod write;

pub use canonical::{code_unit_order, write_canonical};
pub use indent::{indent, push_compact};
pub use index::{Fault, FaultKind, Index, MAX_DEPTH, MAX_REPEATS};
pub use node::{Kind, Node};
pub use splice::Splices;
pub use string::{push_escaped, push_quoted, push_respelled, quoted};

pub use write::{compact, indented, write_compact};

/// A value of a plan sits a little deeper in a report.
pub(crate) const MAX_REPORT_DEPTH: usize = MAX_DEPTH + 32;
