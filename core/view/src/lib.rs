//! A report in words. The note, the terminal's summary, the static page and the viewer all draw on this crate, so
//! they agree in what they say.
//!
//! A report first becomes an [`Outline`], which keeps our words apart from users' text. [`note`] and [`terminal`]
//! then write an outline out.

mod advice;
mod attention;

mod cell;
mod changes;
mod comparison;
mod context;
pub mod dashboard;
mod drawing;
pub mod edits;
mod failures;
mod findings;
mod fold;
mod formats;
mod gates;
mod items;
mod lines;
mod markdown;
pub mod note;
mod outline;
mod rules;

mod pipeline;
mod placeholders;
mod places;
mod reasons;
mod search;
mod setting;
pub mod since;
mod tallies;
pub mod terminal;
mod verdict;
mod verdict_document;
mod whole;
mod words;

pub use attention::attention;

pub use advice::rule_advice;
pub use cell::Cell;
pub use changes::{not_flagged, report_outline};
pub use comparison::{compare, compare_selected, comparison_outline, selected_comparison_outline};
pub use context::{as_structure, marked_words};
pub use drawing::{BOX_HEIGHT, BOX_WIDTH, Drawing, Figure, MAX_COLUMNS};

pub use fold::{Block, fold};
pub use formats::{Vocabulary, openvox, vocabulary};
pub use rules::{describe_finding, rule_words};
pub use whole::whole_object;

pub use outline::{Details, Line, Outline, Paragraph, Rich, Section, Span, Tally, Tone};

pub use placeholders::Placeholders;
pub use reasons::{explain, reason_words};
pub use search::{QUERY_HELP, selected_concerns, selection_outline, selection_sentence};
pub use setting::Setting;
pub use tallies::{tallies, totals_omit_changes};
pub use terminal::Style;
pub use verdict::{Verdict, verdict};
pub use verdict_document::verdict_document;
pub use words::{
    contrast, drift_title, leaf_label, leaf_remarks, leaf_sign, new_value, old_value, remark_words, sign, summary_line,
    verb,
};
