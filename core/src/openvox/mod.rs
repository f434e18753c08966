//! Reading the reports of OpenVox and Puppet runs. Each host becomes a root, and each resource with events becomes a
//! change.

mod bolt;
mod change;
mod fleet;
mod host;
mod read;
mod records;

pub(crate) use records::FORMAT;
