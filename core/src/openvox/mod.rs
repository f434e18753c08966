//! The reports of OpenVox and Puppet runs. A host is a root, and what its run did are that root's changes.

mod change;
mod fleet;
mod host;
mod read;

pub(crate) use fleet::{describe_run, summarize};
pub(crate) use host::{Host, hosts, read_host};
pub(crate) use read::{PuppetRun, runs_in};
