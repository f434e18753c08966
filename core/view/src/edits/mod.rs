//! Edits in words: arranged by where they land, and written as diffs.

mod alike;
mod arrange;
mod columns;
mod creates;
mod diff;
mod heads;
mod objects;
mod sections;
mod tables;

pub use arrange::{Block, Bundle, arrange};
pub use columns::{Column, Variant, columns};
pub use diff::own_words;
pub(crate) use diff::{BlockText, block_text, differing_remarks};
pub use heads::{Head, head};
pub use sections::{EditGroup, edit_groups, widest_edits};
pub(crate) use sections::{bundle_lines, edit_sections, sections_of_bundles, without_altered};
pub use tables::whose;
