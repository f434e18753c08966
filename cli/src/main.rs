//! The `terragucci` command: files, processes, git and threads around `terragucci-core`.

#![cfg_attr(not(unix), allow(dead_code, reason = "the stages and the store, which use it, are left out there"))]

mod args;
#[cfg(unix)]
mod bucket;
mod child;
mod clock;
mod commands;
mod conditions;
mod console;
#[cfg(unix)]
mod conversation;
mod discover;
mod environment;
mod facts;
#[cfg_attr(not(unix), allow(unused_imports, reason = "there, only the CI's variables are read"))]
mod forge;
mod host;
mod http;
mod judging;
#[cfg(unix)]
mod ledger;
mod run_directory;
mod saved_plan;
mod settings;
mod signals;
#[cfg(unix)]
mod signing;
#[cfg(unix)]
mod stage;
#[cfg(unix)]
mod store;

use std::process::ExitCode;

use terragucci_model::Error;

use args::Command;

// Several threads making many small strings is what the system allocator is slowest at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command ended. `docs/cli.md` has the table.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Look = 3,
    Moved = 4,
    HungUp = 129,
    Interrupted = 130,
    Terminated = 143,
}

type Result<T> = std::result::Result<T, Error>;

fn main() -> ExitCode {
    let ended = match args::parse().command {
        Command::Report(args) => commands::report::run(&args),
        #[cfg(unix)]
        Command::Stage(command) => commands::stage::run(&command),
        #[cfg(unix)]
        Command::Merge(args) => commands::merge::run(&args),
        #[cfg(unix)]
        Command::Roots(args) => commands::roots::run(&args),
        #[cfg(unix)]
        Command::Wrap { arguments } => return stage::wrapper::run(&arguments),
        #[cfg(unix)]
        Command::Approve(args) => commands::answer::approve(&args),
        #[cfg(unix)]
        Command::Override(args) => commands::answer::r#override(&args),
        #[cfg(unix)]
        Command::PlanNote(args) => commands::plan_note::run(&args),
        #[cfg(unix)]
        Command::Upload(args) => commands::store::upload(&args),
        #[cfg(unix)]
        Command::Estate(args) => commands::store::estate(&args),
        #[cfg(unix)]
        Command::Audit(args) => commands::store::audit(&args),
        #[cfg(unix)]
        Command::Reindex(args) => commands::store::reindex(&args),
        #[cfg(unix)]
        Command::Respond(args::RespondCommand::Description(args)) => commands::respond::description(&args),
        #[cfg(unix)]
        Command::Respond(args::RespondCommand::Comment(args)) => commands::comment::run(&args),
        #[cfg(unix)]
        Command::Respond(args::RespondCommand::Drift(args)) => commands::drift_issue::run(&args),
        #[cfg(unix)]
        Command::Ephemeral(command) => commands::ephemeral::run(&command),
        #[cfg(unix)]
        Command::Init(args) => commands::init::run(&args),
        #[cfg(unix)]
        Command::Config(args::ConfigCommand::Check { config, project }) => commands::config::check(config, project),
        Command::Outputs { report } => commands::outputs::run(&report),
        Command::Show(args) => commands::show::run(&args),
        Command::Diff(args) => commands::diff::run(&args),
        Command::Verify(args) => commands::verify::run(&args),
        Command::Explain { rule } => commands::describe::explain(rule.as_deref()),
        Command::Schema { name } => commands::describe::schema(&name),
        Command::Completions { shell } => commands::describe::completions(shell),
    };
    let exit = ended.unwrap_or_else(|error| {
        console::error(&error);
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}
