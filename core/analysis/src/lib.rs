//! What can be asked of a report without its plans: folding, outliers, comparing and querying. Everything here is
//! already redacted.

pub mod compare;
pub mod edits;
pub mod findings;
pub mod groups;
pub mod index;
pub mod items;
pub mod names;
pub mod parts;
pub mod query;
pub mod reasons;
pub mod roots;
pub mod tags;

pub use query::Query;
