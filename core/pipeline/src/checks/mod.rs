//! The checks that can hold or refuse a plan: policy and cost.

mod conftest;
pub mod cost;
pub mod policy;
mod policy_input;

pub use policy_input::{PolicyContext, policy_input};
