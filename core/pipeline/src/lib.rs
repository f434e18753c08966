//! Planning and applying a whole repository: every decision in it, as pure functions. The command line runs the programs.
//!
//! ```text
//! code → graph → selection → (the binary plans each root, linked to its upstreams) → checks → gate → report
//! ```

pub mod checks;
pub mod choudoufu;
pub mod code;
pub mod ephemeral;
pub mod gate;
mod globs;
pub mod graph;
pub mod intent;
pub mod linking;
pub mod paths;
pub mod pins;
mod plan_facts;
pub mod report;
pub mod settings;
mod state_place;
pub mod telemetry;
pub mod terragrunt;
pub mod time;

pub use globs::Globs;
pub use plan_facts::{PlanFacts, StateFacts};
pub use state_place::{Backend, StateObject};

/// A program's output from its first line that opens a JSON document. Wrappers and hooks print before that.
fn json_in(output: &str) -> &str {
    let opens = |line: &&str| line.starts_with('{') || line.starts_with("[{") || matches!(line.trim_end(), "[" | "[]");
    let skipped: usize = output.split_inclusive('\n').take_while(|line| !opens(line)).map(str::len).sum();
    let rest = &output[skipped..];
    terragucci_model::json::Index::leading(rest, terragucci_model::json::MAX_DEPTH, 0)
        .map_or(rest, |index| &rest[..index.end()])
}

/// The last lines of what a program printed, without colours and without the code that a diagnostic quotes.
pub fn last_lines(output: &str, count: usize) -> String {
    let text = terragucci_core::redact::without_snippets(&terragucci_model::text::without_colour(output));
    let lines = text.lines().map(|line| line.trim_start_matches(['│', '╷', '╵']).trim_end());
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
