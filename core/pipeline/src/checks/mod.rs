//! What judges a plan: policy, cost, and the advice of tips.

pub mod cost;
pub mod policy;
mod policy_input;
mod tips;

pub use policy_input::{PolicyContext, policy_input};
pub(super) use tips::tips;
