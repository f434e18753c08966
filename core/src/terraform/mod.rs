//! What Terraform, OpenTofu and Terragrunt write, turned into roots of a report.

mod change;
mod drift;
mod explained;
mod facts;
mod highlight;
mod noise;
mod outside;
mod root;
mod scope;
mod setters;
pub mod stream;
pub mod terragrunt;

pub(crate) use root::read_root;
