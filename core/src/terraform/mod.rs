//! What Terraform, OpenTofu and Terragrunt write, turned into roots of a report.

mod change;
mod drift;
mod explained;
mod highlight;
mod noise;
mod object_name;
mod root;
pub mod stream;
pub mod terragrunt;

#[cfg(test)]
pub(crate) use explained::{COMPUTED, LISTS, WHOLES};
pub(crate) use root::read_root;
