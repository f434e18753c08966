//! Keeping secrets out of everything that is written.
//!
//! [`collect_secrets`] walks a plan once. It hides what the plan marks or names as secret, and gathers those values. Once
//! a [`Scrubber`] has the secrets of all roots, a second pass looks only for their copies. The result is the plan's
//! [`View`], through which the stored plan, the published digests, diffs, rules and drift all read it. The view's types
//! keep their nodes private to this module, so no other can reach an unredacted value through them.
//! `docs/redaction.md` has the rules and their limits.

mod change;
mod collect;
mod credentials;
mod cursor;
mod decoded;
mod encoded;
mod hashes;
mod hidden;
mod looks;
mod marks;
mod mask;
mod names;
mod plan_text;
mod prefilter;
mod proposed;
mod redacted;
mod rules;
mod scrubber;
mod search;
mod secrets;
mod shapes;
mod sides;
mod value;
mod view;
mod walk;
mod wrapped;
mod yaml_lines;

pub(crate) use change::RedactedChange;
pub(crate) use collect::{PlanSecrets, collect_secrets};
use marks::Marks;
pub(crate) use mask::Mask;
pub use plan_text::{without_opaque_words, without_snippets};
pub(crate) use redacted::Redacted;
pub use rules::Rules;
pub use scrubber::Scrubber;
pub(crate) use secrets::Secrets;
pub(crate) use sides::{Side, Sides};
pub(crate) use value::{Redactor, Text, Value};
pub(crate) use view::{Code, View};
