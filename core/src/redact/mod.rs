//! Keeping secrets out of everything that is written.
//!
//! Redaction takes two passes over a run. First [`collect_secrets`] gathers the values that each plan marks as
//! sensitive, or that have a secret's name. Then a [`Scrubber`], built from the secrets of all roots, hides them in
//! every root: in the stored plan, in the plan's text, and in the [`Value`]s from which the report is built.
//! `docs/redaction.md` has the rules and their limits.

mod collect;
mod credentials;
mod cursor;
mod decoded;
mod encoded;
mod hashes;
mod looks;
mod marks;
mod mask;
mod names;
mod plan_text;
mod prefilter;
mod proposed;
mod reader;
mod rules;
mod scrubber;
mod secrets;
mod shapes;
mod stored;
mod value;
mod walk;
mod yaml_lines;

pub(crate) use collect::{PlanSecrets, collect_secrets};
pub(crate) use cursor::siblings_of;
pub(crate) use marks::Marks;
pub(crate) use mask::Mask;
pub(crate) use plan_text::redact_plan_text;
pub use plan_text::{without_opaque_words, without_snippets};
pub(crate) use reader::Reader;
pub use rules::Rules;
pub use scrubber::Scrubber;
pub(crate) use secrets::Secrets;
pub(crate) use stored::RedactedPlan;
pub(crate) use value::{Redactor, Side, Text, Value};
