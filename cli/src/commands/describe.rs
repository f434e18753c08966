//! The commands that describe the program itself.

use clap::CommandFactory;
use terragucci_core::findings;
use terragucci_model::schema::json_schema;

use crate::args::Cli;
use crate::{Exit, Result, console};

pub fn schema(name: &str) -> Result<Exit> {
    console::print(&json_schema(name).unwrap_or_default()).map(|()| Exit::Done)
}

pub fn explain(rule: Option<&str>) -> Result<Exit> {
    console::print(&rule.map_or_else(|| Ok(findings::explain_all()), findings::explain)?).map(|()| Exit::Done)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "terragucci", &mut script);
    console::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
}
