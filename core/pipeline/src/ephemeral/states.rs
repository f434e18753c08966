//! Where an ephemeral environment keeps its states.

use terragucci_model::{Error, Result};

use crate::code::{Module, is_gitlab_state};
use crate::paths::resolved;

fn suffixed(name: &str, suffix: &str) -> String {
    let name = name.trim_end_matches('/');
    name.strip_suffix(".tfstate").map_or_else(|| format!("{name}{suffix}"), |stem| format!("{stem}{suffix}.tfstate"))
}

/// The backend settings that give a root a state of its own, whose name ends in `suffix`. `folder` is the root's folder
/// in the user's checkout: a local state must be kept there, since the environment's code is removed after each run.
pub fn backend_settings(module: &Module, folder: &str, suffix: &str) -> Result<Vec<(&'static str, String)>> {
    let backend = module.backend.clone().unwrap_or_default();
    let refuse = |cause: String, hint: &str| {
        Error::config(format!("it cannot be in an ephemeral environment, because {cause}")).with_hint(hint)
    };
    let written = |name: &str| {
        let text = backend.settings.get(name).cloned().flatten().filter(|text| !text.is_empty());
        text.ok_or_else(|| {
            refuse(format!("its backend's `{name}` is not plain text in its code"), "write it in the backend block")
        })
    };
    let one = |name| Ok(vec![(name, suffixed(&written(name)?, suffix))]);
    match backend.kind.as_str() {
        _ if module.is_live => Err(refuse("it is a live root".into(), "take it out of `ephemeral.roots`")),
        "" | "local" => {
            let path = module.local_state().map_or_else(|| written("path"), |path| Ok(path.into()))?;
            Ok(vec![("path", suffixed(&resolved(folder, &path), suffix))])
        }
        "s3" | "azurerm" => one("key"),
        "gcs" => one("prefix"),
        "http" if is_gitlab_state(&written("address")?) => {
            let address = suffixed(&written("address")?, suffix);
            Ok(vec![
                ("lock_address", format!("{address}/lock")),
                ("unlock_address", format!("{address}/lock")),
                ("address", address),
            ])
        }
        kind => Err(refuse(
            format!("its backend is {kind}"),
            "an ephemeral environment needs s3, gcs, azurerm, local or GitLab's state",
        )),
    }
}

/// Whether `flags` has `-state` or `-state-out`, which overrule a local backend without `init` knowing.
pub fn names_a_state(flags: &str) -> bool {
    let flags = flags.replace(['"', '\'', '\\'], "");
    let mut names = flags.split_whitespace().filter_map(|word| word.strip_prefix('-')?.split('=').next());
    names.any(|name| matches!(name.trim_start_matches('-'), "state" | "state-out"))
}
