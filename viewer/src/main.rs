//! Links the library into the module that a report's page embeds. The page calls the library's `start_viewer`.
//!
//! The dashboards' module is the library itself, built as a `cdylib`. If this one were too, both would have one file
//! name, and Cargo would rebuild each whenever it had built the other.

use terragucci_viewer as _;

fn main() {}
