//! Waiting for a state's lock, and saying so first.

use std::process::Command;

use terragucci_pipeline::held_lock;

use super::process::Ran;
use crate::console;
use crate::environment::variable;

/// Runs `command` without waiting for the lock. If that is held, says by whom, and runs it again with a wait: the user's
/// own, or five minutes. `verb` is `plan` or `apply`, and `attempt` runs the command once.
pub fn run_when_free(
    root: &str,
    verb: &str,
    command: &mut Command,
    mut attempt: impl FnMut(&mut Command) -> Ran,
) -> Ran {
    let name = format!("TF_CLI_ARGS_{verb}");
    let of_root = command.get_envs().find(|(own, _)| *own == name.as_str()).and_then(|(_, flags)| flags?.to_str());
    let flags = of_root.map(String::from).or_else(|| variable(&name)).unwrap_or_default();
    let ran = attempt(command.env(&name, format!("{flags} -lock-timeout=0s")));
    let Some(lock) = (!ran.is_ok()).then(|| held_lock(&(ran.text() + &ran.stderr))).flatten() else { return ran };
    console::waiting(
        &format!("the state of {root} is {lock}"),
        "this job goes on by itself if the lock is released in time",
    );
    // Of two such flags, the later one counts.
    attempt(command.env(&name, format!("-lock-timeout=5m {flags}")))
}
