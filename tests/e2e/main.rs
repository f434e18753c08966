//! Tests of the built program, on plans that the real binaries wrote.
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
mod adoption;
#[cfg(unix)]
mod apply;
mod architecture;
mod catalog;
mod command_line;
mod comparison;
mod conformance;
mod corpus;
mod digests;
mod edits;
mod findings;
#[cfg(unix)]
mod gitea;
mod inputs;
mod openvox;
mod query;
mod real_binaries;
mod redaction;
#[cfg(unix)]
mod request;
mod schemas;
#[cfg(unix)]
mod servers;
mod snapshots;
#[cfg(unix)]
mod stage;
#[cfg(unix)]
mod stand_in;
#[cfg(unix)]
mod store;
mod streams;
mod support;
mod terragrunt;
