//! Edits in words: arranged by where they land, and written as diffs.

mod arrange;
mod columns;
mod creates;
mod diff;
mod outliers;
mod sections;

pub use arrange::{Block, Bundle, arrange};
pub use columns::{Column, columns};
pub use diff::{Head, change_at, head, legend, own_words};
pub(crate) use outliers::outlier_paragraphs;
pub use outliers::{outlier_count, outlier_roots};

pub(crate) use sections::{bundle_paragraphs, edit_sections, without_altered};
