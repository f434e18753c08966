//! Which of a repository's configs a command works under.

use std::path::Path;

use terragucci_core::Config;
use terragucci_pipeline::ledger::Scope;
use terragucci_pipeline::paths::{file_name, parent, resolved};
use terragucci_pipeline::settings::CONFIG_NAMES;

use super::git;
use crate::environment::variable;
use crate::host;

/// A config's path from the top; `None` when it lies elsewhere.
pub fn path_under(top: &Path, file: &Path) -> Option<String> {
    let path = std::path::absolute(file).ok()?;
    let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
    Some(path.strip_prefix(top).ok()?.to_string_lossy().into())
}

pub fn scope_of(top: &Path, config: Option<&Path>) -> Scope {
    let own = config.and_then(|config| path_under(top, config)).filter(|path| !CONFIG_NAMES.contains(&path.as_str()));
    let (prefix, usual) =
        git::tracked(top, &CONFIG_NAMES.map(|name| format!("**/{name}"))).unwrap_or_else(|_| (".".into(), Vec::new()));
    let mut is_one_of_several = usual.iter().any(|path| parent(path) != prefix);
    let mut name = prefix.clone();
    if let Some(own) = own {
        // A config that git does not track is the pipeline's own, and may have another name in every job.
        let folder = resolved(&prefix, parent(&own));
        let beside = git::tracked(top, &["yml", "yaml", "json"].map(|kind| resolved(&folder, &format!("*.{kind}"))));
        let beside = beside.map(|(_, paths)| paths).unwrap_or_default();
        let is_config = |path: &&String| {
            let file = top.join(parent(&own)).join(file_name(path));
            host::read_file(&file).and_then(Config::parse).is_ok()
        };
        if beside.contains(&resolved(&prefix, &own)) {
            is_one_of_several =
                usual.iter().chain(beside.iter().filter(is_config)).any(|path| *path != resolved(&prefix, &own));
            name = resolved(&prefix, &own);
        }
    }
    let given = variable("TG_SCOPE");
    let label = (is_one_of_several && name != ".").then(|| name.clone()).into_iter().chain(given.clone());
    let label = Vec::from_iter(label).join("-").replace(['/', '@'], "-");
    // Each workspace has states of its own, so one's apply says nothing of another's.
    let workspace = variable("TF_WORKSPACE").filter(|workspace| workspace != "default");
    let key = Vec::from_iter([name].into_iter().chain(given).chain(workspace)).join("@");
    Scope { key, label: Some(label).filter(|label| !label.is_empty()) }
}
