//! What a pull request gets beside its plan.

mod description;
mod ephemeral;
