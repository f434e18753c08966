//! Starting other programs without handing them our secrets.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::environment::{DIGEST_KEY, PLAN_KEY, variable};
use crate::forge;

/// Our own secrets. Any other variable that has the same value is withheld too.
const OURS: [&str; 4] = [DIGEST_KEY, PLAN_KEY, "TG_TOKEN", "TG_MERGE_TOKEN"];

/// The tokens that are also a provider's credentials.
#[cfg(unix)]
pub const PROVIDER_TOKENS: [(&str, &str); 2] = [("github", "GITHUB_TOKEN"), ("gitlab", "GITLAB_TOKEN")];

/// Those of [`PROVIDER_TOKENS`] that are set and are not the token that we use. Only the binary gets them.
#[cfg(unix)]
pub fn provider_tokens() -> impl Iterator<Item = (&'static str, String)> {
    let own = variable("TG_TOKEN");
    let set = PROVIDER_TOKENS.into_iter().filter_map(|(_, name)| Some((name, variable(name)?)));
    set.filter(move |(_, value)| own.as_ref().is_some_and(|own| own != value))
}

/// With this flag, GitLab's runner has git read the job's token from the environment.
fn is_for_git(name: &str) -> bool {
    name == "CI_JOB_TOKEN" && variable("FF_GIT_URLS_WITHOUT_TOKENS").is_some_and(|on| on == "true" || on == "1")
}

/// The names and values of the variables that children do not get.
pub static WITHHELD: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| {
    let ours: Vec<_> = OURS.iter().filter_map(env::var_os).filter(|value| !value.is_empty()).collect();
    // A name with `TF_` is the user's way to hand a token to the binary, as GitLab's state backend needs.
    let is_copy = |name: &OsStr, value| ours.contains(value) && !name.as_encoded_bytes().starts_with(b"TF_");
    let variables: Vec<_> = env::vars_os().collect();
    let listed = Vec::from_iter(OURS.into_iter().chain(forge::token_variables().filter(|name| !is_for_git(name))));
    let is_withheld = |name: &OsString| listed.iter().any(|listed| name == listed);
    variables.iter().filter(|(name, value)| is_withheld(name) || is_copy(name, value)).cloned().collect()
});

/// The variables that children get.
#[cfg(unix)]
pub fn variables() -> impl Iterator<Item = (String, String)> {
    crate::environment::variables()
        .into_iter()
        .filter(|(name, _)| WITHHELD.iter().all(|(withheld, _)| withheld != name.as_str()))
}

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
