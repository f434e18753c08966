//! Whether a wave may apply. Each decision is a function of the plans, the ledger, the base's rules and the time, and
//! returns the lines that must be in the ledger before it counts.

mod answer;
mod circumstances;
mod decision;
mod history;
mod line;
mod note;
mod overrides;
mod review;
mod seal;
mod shares;
mod subject;
#[cfg(test)]
mod tests;

pub use answer::{Request, waiting_requests};
pub use circumstances::ApprovalContext;
pub use decision::{Decision, Outcome, closing_line, decide, finished_line};
pub(crate) use line::without_nulls;
pub use line::{BRANCH, GateName, Ledger, Line, Member};
pub use note::{NoteFacts, comment_body, is_plan_note, noted_head};
pub use overrides::{Overrides, decide_overrides};
pub use review::{Comment, PullRequest, Review, ReviewState, Reviewed, reviewed};
pub use seal::{SEAL_NAMESPACE, Signers, seal_time, sign};
pub use shares::{Decided, share_of};
pub use subject::Subject;

use terragucci_core::config::GateRule;

/// What counts as an approval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Any line in the ledger.
    #[default]
    Ledger,
    /// That, or a review of the pull request.
    Review,
    /// A line that a listed signer signed.
    Sealed,
}

impl Mode {
    pub const NAMES: [(&str, Self); 3] =
        [("ledger", Self::Ledger), ("pr-review", Self::Review), ("sealed", Self::Sealed)];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, mode)| *mode == self).map_or("ledger", |(name, _)| name)
    }

    /// What a `chant.workspace.json` asks for.
    pub fn of_workspace(json: &str) -> Option<Self> {
        let workspace: serde_json::Value = serde_json::from_str(json).ok()?;
        let gates = &workspace["identity"]["gates"];
        let count = gates.as_array().map(Vec::len).or(gates.as_object().map(serde_json::Map::len));
        count.filter(|count| *count > 0).map(|_| Self::Sealed)
    }
}

/// They come from the base.
#[derive(Default)]
pub struct Rules {
    pub gate: GateRule,
    pub mode: Mode,
    pub signers: Signers,
    /// Who may override a policy's denial.
    pub overriders: Vec<String>,
}

/// The job that asks.
#[derive(Clone, Default)]
pub struct Asker {
    pub repository: String,
    pub commit: String,
    pub run_id: Option<String>,
    /// Which share it applies, and of how many.
    pub share: Option<(u32, u32)>,
    /// In milliseconds since 1970.
    pub now: i64,
}

impl Rules {
    fn lets_override(&self, answer: &Line) -> bool {
        self.overriders.iter().any(|name| is_same_person(name, answer.by()))
    }

    /// Why an approval or an override does not count, if it does not.
    fn fault_of(&self, line: &Line, repository: &str) -> Option<&'static str> {
        match self.mode {
            _ if line.repository.as_ref().is_some_and(|own| !own.eq_ignore_ascii_case(repository)) => {
                Some("it is for another repository")
            }
            Mode::Sealed => self.signers.check(line).err(),
            _ => None,
        }
    }
}

/// Names are equal after NFKC, trimming and lower-casing.
fn is_same_person(a: &str, b: &str) -> bool {
    let normal = |name| icu_normalizer::ComposingNormalizerBorrowed::new_nfkc().normalize(name).trim().to_lowercase();
    normal(a) == normal(b)
}
