//! The reports of OpenVox and Puppet runs. A host is a root, and what its run did are that root's changes.

mod change;
mod fleet;
mod host;
mod read;
mod records;

pub(crate) use records::FORMAT;
