//! A report in words. The note, the terminal's summary, the static page and the viewer all draw on this crate, so
//! they agree in what they say.
//!
//! A report first becomes an [`Outline`], which keeps our words apart from users' text. [`note`] and [`terminal`]
//! then write an outline out.

mod attention;
mod cards;
mod cell;
mod changes;
mod comparison;
mod context;
pub mod dashboard;
mod drawing;
mod fold;
mod formats;
mod gates;
mod groups;
mod lines;
mod markdown;
pub mod note;
mod outline;
mod phrases;
mod pipeline;
mod reasons;
mod search;
pub mod terminal;
mod verdict;
mod words;

pub use attention::attention;
pub use cards::{Card, cards, group_title, placeholder_legend};
pub use cell::Cell;
pub use changes::report_outline;
pub use comparison::{compare, comparison_outline};
pub use context::{Context, as_structure, contexts, marked_words};
pub use drawing::{BOX_HEIGHT, BOX_WIDTH, Drawing, Figure, MAX_COLUMNS};
pub use fold::{Block, LeafDifference, fold, leaf_differences, split_computed};
pub use formats::{Vocabulary, openvox, unit_noun, vocabulary};
pub use groups::{describe_family, describe_group};
pub use outline::{Line, Outline, Paragraph, Rich, Section, Span, Tally, Tone};
pub use phrases::near_miss_sentence;
pub use reasons::{explain, reason_words};
pub use search::{QUERY_HELP, hit_title, selection_outline, selection_sentence};
pub use terminal::Style;
pub use verdict::{Verdict, tallies, totals_omit_changes, verdict};
pub use words::{
    Sides, contrast, drift_title, leaf_label, leaf_remarks, leaf_sign, new_value, old_value, remark_words, sign, verb,
};
