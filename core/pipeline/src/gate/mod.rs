//! Whether a wave may apply. Each decision is a function of the plans, the ledger, the base's rules and the time, and
//! returns the entries that must be in the ledger before it counts.

mod answer;
mod command;
mod context;
mod contract;
mod decision;
mod history;
mod job;
mod needs;
mod note;
mod overrides;
mod owners;
mod record;
mod review;
mod rules;
mod seal;
mod shares;
mod shown;
mod target;
#[cfg(test)]
mod tests;
mod volatile;

pub use answer::{Naming, Request, SHORT_ID, comment_pointers, is_proven_by, waiting_requests};
pub use command::{Command, answer_marker, answered_comment};
pub use context::ApprovalContext;
pub use contract::{Arrival, Contract, Standing};
pub use decision::{Decision, Outcome, closing_entry, decide, finished_entry, last_terms};
pub use job::Job;
pub use needs::{ApprovalRule, Approver, MatchedRules, People, counted_for, objection_of_all};
pub use note::{
    Draft, NoteFacts, comment_body, has_same_plans, is_own_note, is_plan_note, kept_marker, noted_head, record_part,
    record_parts, since_last_push,
};
pub(crate) use note::{marker, marker_line};
pub use overrides::{Overrides, decide_overrides};
pub use owners::{codeowners_paths, owners_of, roles_in};
pub use record::{Ancestry, Commits, Done, Moment, Outlook, Record, Start, Wanted};
pub use review::{
    Comment, NotedRequest, PullRequest, Review, ReviewState, Reviewed, Unapplied, covering_reviews, reviewed,
};
pub use rules::{ApprovalRules, Mode, WORKSPACE_FILE};
pub use seal::{SEAL_NAMESPACE, Signers, seal_time, sign};
pub use shares::{Decided, ShareRefusal, share_of};
pub use shown::{Overlap, Shown};
pub use target::ApprovalTarget;
pub use volatile::{Volatile, varying_values};
