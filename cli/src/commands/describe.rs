//! The commands that describe the program itself.

use clap::CommandFactory;
use terragucci_core::render;
use terragucci_model::schema::json_schema;

use crate::args::Cli;
use crate::{Exit, Result, console};

pub fn schema(name: &str) -> Result<Exit> {
    // The config's is written by hand, since its keys take several forms each.
    let of_config = || include_str!("../../../schemas/config.schema.json").into();
    console::print(&json_schema(name).unwrap_or_else(of_config)).map(|()| Exit::Done)
}

pub fn explain(rule: Option<&str>) -> Result<Exit> {
    console::print(&rule.map_or_else(|| Ok(render::explain_all()), render::explain)?).map(|()| Exit::Done)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "terragucci", &mut script);
    console::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
}
