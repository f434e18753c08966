//! What the roots of a run have in common, and how a set of them is said.

mod dimensions;
mod pattern;
mod words;

pub use dimensions::{Dimension, Dimensions};
pub use pattern::RootPattern;
pub use words::{has_word, is_production, is_region};
