//! What a pull request gets beside its plan.

mod comments;
mod description;
mod ephemeral;
