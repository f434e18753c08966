//! Finding the release that a pin asks for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use terragucci_model::Error;
use terragucci_pipeline::pins::{Pin, release};

use super::download;
use crate::environment::variable;
use crate::stage::checkout::{Checkout, cache_folder};
use crate::stage::process::{locked, run};
use crate::stage::telemetry;
use crate::{Result, child};

/// Work that is done once for each key, while others who want the same wait.
struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(locked(&self.0).entry(key).or_default());
        cell.get_or_init(work).clone()
    }
}

pub struct Binaries {
    /// `tofu`, `terraform` or `choudoufu`.
    pub name: String,
    /// A flag or the config names it.
    pub is_chosen: bool,
    /// The folder in which a program is asked for its version. A version manager's shim picks a release by that folder.
    top: PathBuf,
    versions: Memo<PathBuf, Option<String>>,
    pinned: Memo<(String, String), Result<PathBuf>>,
}

fn on_path(tool: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders
        .into_iter()
        .filter_map(move |folder| std::path::absolute(folder.join(tool)).ok())
        .filter(|path| path.is_file())
}

impl Binaries {
    pub fn new(chosen: Option<String>, checkout: &Checkout, has_tofu_files: bool) -> Self {
        let signs = [
            (checkout.top.join(".opentofu-version").exists(), "tofu"),
            (checkout.top.join(".terraform-version").exists(), "terraform"),
            (has_tofu_files || on_path("tofu").next().is_some(), "tofu"),
            (on_path("terraform").next().is_some(), "terraform"),
        ];
        let is_chosen = chosen.is_some();
        let name =
            chosen.unwrap_or_else(|| signs.iter().find(|(holds, _)| *holds).map_or("tofu", |(_, name)| name).into());
        Self {
            name,
            is_chosen,
            top: checkout.top.clone(),
            versions: Memo(Mutex::default()),
            pinned: Memo(Mutex::default()),
        }
    }

    /// The program to run for `tool`: the pinned release, which is downloaded if need be, or else the one on PATH.
    pub fn find(&self, tool: &str, pin: Option<&Pin>) -> Result<PathBuf> {
        let named = variable("TERRAGUCCI_TERRAGRUNT").filter(|_| tool == "terragrunt");
        let named =
            named.map(|name| if name.contains('/') { std::path::absolute(name).ok() } else { on_path(&name).next() });
        let own = named.unwrap_or_else(|| on_path(tool).next());
        let Some(Pin { version, source }) = pin else {
            return own.ok_or_else(|| {
                Error::io(format!("{tool} is not on PATH"))
                    .with_hint("install it, or pin a release for terragucci to download")
            });
        };
        let found = self.pinned.get((tool.into(), version.clone()), || {
            let folder = variable("TOFU_INSTALL_DIR")
                .and_then(|folder| std::path::absolute(folder).ok())
                .or_else(|| cache_folder("bin"));
            let target = folder.map(|folder| folder.join(format!("{tool}-{version}")).join(tool));
            let is_match = |path: &PathBuf| path.is_file() && self.version(tool, path).as_ref() == Some(version);
            let mut installed =
                own.into_iter().chain(target.clone()).chain(of_version_managers(tool, version)).chain(on_path(tool));
            installed.find(is_match).map_or_else(
                || {
                    download::install(
                        tool,
                        version,
                        &target.ok_or_else(|| Error::io("there is no folder to keep it in"))?,
                    )
                },
                Ok,
            )
        });
        found.map_err(|cause| {
            Error::io(format!(
                "{source} pins {tool} {version}, which is not installed and could not be downloaded: {cause}"
            ))
            .with_hint(format!("put that release on PATH, or at $TOFU_INSTALL_DIR/{tool}-{version}/{tool}"))
        })
    }

    /// The version that the program reports. For one built from source, that may not be a release.
    pub fn version(&self, tool: &str, program: &Path) -> Option<String> {
        self.versions.get(program.into(), || {
            let arguments = if tool == "terragrunt" { &["--version"][..] } else { &["version", "-json"] };
            let mut command = child::command(program);
            telemetry::withhold_exporter(&mut command);
            let text = run(command.current_dir(&self.top).args(arguments)).or_failure(tool).ok()?.text();
            let mut words = text.split(|c: char| c.is_whitespace() || c == '"').filter(|word| !word.is_empty());
            words.clone().find_map(release).or_else(|| words.next_back().map(String::from))
        })
    }
}

/// Where tenv, tofuenv, tfenv, asdf and mise keep a release.
fn of_version_managers(tool: &str, version: &str) -> Vec<PathBuf> {
    let (product, plugin, manager) = match tool {
        "tofu" => ("OpenTofu", "opentofu", "tofuenv"),
        "terraform" => ("Terraform", tool, "tfenv"),
        _ => ("Terragrunt", tool, "tgenv"),
    };
    let folders = [
        format!(".tenv/{product}/{version}"),
        format!(".{manager}/versions/{version}"),
        format!(".asdf/installs/{plugin}/{version}/bin"),
        format!(".local/share/mise/installs/{plugin}/{version}"),
    ];
    variable("HOME")
        .iter()
        .flat_map(|home| folders.iter().map(move |folder| Path::new(home).join(folder).join(tool)))
        .collect()
}
