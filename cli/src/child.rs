//! Starting other programs without handing them our secrets.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::environment::DIGEST_KEY;
use crate::forge;

/// Our own secrets. Any other variable that has the same value is withheld too.
const OURS: [&str; 3] = [DIGEST_KEY, "TG_TOKEN", "TG_MERGE_TOKEN"];

/// The names and values of the variables that children do not get.
pub static WITHHELD: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| {
    let ours: Vec<_> = OURS.iter().filter_map(env::var_os).filter(|value| !value.is_empty()).collect();
    // A name with `TF_` is the user's way to hand a token to the binary, as GitLab's state backend needs.
    let is_copy = |name: &OsStr, value| ours.contains(value) && !name.as_encoded_bytes().starts_with(b"TF_");
    let variables: Vec<_> = env::vars_os().collect();
    let is_withheld = |name: &OsString| OURS.into_iter().chain(forge::token_variables()).any(|listed| name == listed);
    variables.iter().filter(|(name, value)| is_withheld(name) || is_copy(name, value)).cloned().collect()
});

/// A command without the [`WITHHELD`] variables, and set up never to prompt.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in WITHHELD.iter() {
        command.env_remove(name);
    }
    command.envs([
        ("CHECKPOINT_DISABLE", "1"),
        ("TF_IN_AUTOMATION", "1"),
        ("TF_INPUT", "0"),
        ("GIT_TERMINAL_PROMPT", "0"),
    ]);
    command.stdin(Stdio::null());
    command
}
