//! What Terraform, OpenTofu and Terragrunt write, turned into roots of a report.

mod change;
mod drift;
mod highlight;
mod noise;
mod object_name;
mod root;
pub mod stream;
pub mod terragrunt;

pub(crate) use root::read_root;
