//! A report as people read it. The note, the summary, the static page and the viewer all draw on these, so they
//! agree in what they say.

mod attention;
pub mod board;
mod cards;
mod catalog;
mod cell;
mod changes;
mod comparison;
mod context;
mod drawing;
mod fleet;
mod fold;
mod gates;
mod lines;
mod outline;
mod phrases;
mod pipeline;
mod verdict;
mod words;

pub use attention::attention;
pub(crate) use attention::bucketed;
pub use cards::{Card, cards, group_title, placeholder_legend};
pub use catalog::{Catalog, Item, instance_name};
pub use cell::Cell;
pub use changes::{report_outline, selection_outline};
pub use comparison::comparison_outline;
pub use context::{Context, as_structure, contexts, marked_words};
pub use drawing::{BOX_HEIGHT, BOX_WIDTH, Drawing, Figure, MAX_COLUMNS};
pub(crate) use fleet::host_outcome;
pub use fleet::{declared_at, outcome_words, runs_sentences};
pub use fold::{Block, LeafDifference, TagRepeats, fold, leaf_differences, split_computed};
pub use outline::{Line, Outline, Paragraph, Rich, Section, Span, Tone};
pub use phrases::near_miss_sentence;
pub use verdict::{Tally, Verdict, tallies, totals_omit_changes, verdict};
pub(crate) use words::entry_block;
pub use words::{
    Sides, attribute_of, contrast, drift_title, leaf_label, leaf_remarks, leaf_sign, new_value, old_value,
    partial_reasons, safe_url, sign, verb,
};

pub use crate::json::indent;
pub use crate::query::{Hit, QUERY_HELP, RootMatch, Selection, with_term_toggled};
pub use crate::rank::sort_by_rank;
pub use crate::text::{clipped, counted, grouped_digits, listed, visible, visible_lines};
