//! Whether a wave may apply. Each decision is a function of the plans, the ledger, the base's rules and the time, and
//! returns the entries that must be in the ledger before it counts.

mod answer;
mod context;
mod decision;
mod history;
mod job;
mod note;
mod overrides;
mod record;
mod review;
mod rules;
mod seal;
mod shares;
mod target;
#[cfg(test)]
mod tests;

pub use answer::{Naming, Request, waiting_requests};
pub use context::ApprovalContext;
pub use decision::{Decision, Outcome, closing_entry, decide, finished_entry};
pub use job::Job;
pub use note::{
    Draft, NoteFacts, comment_body, has_same_plans, is_own_note, is_plan_note, noted_head, since_last_push,
};
pub use overrides::{Overrides, decide_overrides};
pub use record::{Ancestry, Commits, Done, Moment, Outlook, Record, Wanted};
pub use review::{Comment, PullRequest, Review, ReviewState, Reviewed, reviewed};
pub use rules::{ApprovalRules, Mode, WORKSPACE_FILE};
pub use seal::{SEAL_NAMESPACE, Signers, seal_time, sign};
pub use shares::{Decided, ShareRefusal, share_of};
pub use target::ApprovalTarget;
