//! The folders that a stage works in.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;
use terragucci_model::Error;
use terragucci_pipeline::ephemeral::SUFFIX_VARIABLES;
use terragucci_pipeline::layout::PlainRoot;
use terragucci_store::keys::fingerprint;

use super::leftovers::Leftovers;
use super::written::WrittenFiles;
use super::{Base, process};
use crate::args::RepositoryArgs;
use crate::console::{self, io_error};
use crate::{Result, environment, host, settings};

/// The code that a stage runs on, and a scratch folder. Dropping it puts the code back as it was, and removes every
/// plan.
pub struct Checkout {
    /// The folder of the config, else the current one. It is absolute.
    pub top: PathBuf,
    pub config: Option<PathBuf>,
    pub written: WrittenFiles,
    pub leftovers: Leftovers,
    turns: Mutex<BTreeMap<String, Arc<Mutex<()>>>>,
    /// Only its owner can enter it, since plans hold secrets in clear text.
    scratch: TempDir,
    /// For an ephemeral environment, what the names of its states end in.
    pub ephemeral_suffix: Option<String>,
    /// For an ephemeral environment, the folder that its code was exported to.
    _exported: Option<TempDir>,
    /// Fields are dropped in order, so this is held until the rest is cleaned up.
    lock: Option<File>,
}

/// The top folder, and the config: the one that is `given`, or else the nearest one. The top is the folder of a config
/// that was found, and otherwise the current folder.
pub fn find_top(given: Option<&Path>) -> Result<(PathBuf, Option<PathBuf>)> {
    let found = if given.is_none() { settings::find_config()? } else { None };
    let top = found.as_deref().and_then(Path::parent).map_or(".".into(), |folder| Path::new(".").join(folder));
    let top = top.canonicalize().map_err(|error| io_error("the current folder", &error))?;
    Ok((top, given.map(Path::to_owned).or(found)))
}

pub(super) fn scratch() -> Result<TempDir> {
    let temporary = std::env::temp_dir();
    let private = |folder| {
        tempfile::Builder::new().prefix("terragucci-").permissions(fs::Permissions::from_mode(0o700)).tempdir_in(folder)
    };
    temporary
        .canonicalize()
        .and_then(private)
        .map_err(|error| io_error(temporary.display(), &error).with_hint("set TMPDIR to a folder that can be written"))
}

fn wait_for_lock(file: &File, holder: &str) {
    let is_taken = || matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
    if is_taken() {
        console::warning(&format!("{holder}; waiting for it to end"));
        while is_taken() && process::stop_if_interrupted().is_ok() {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// An empty folder whose path is the same in every run, since `abspath` can put that path in a plan; and its lock.
fn lasting_folder(name: &str) -> Option<(TempDir, File)> {
    // This name is part of paths that plans hold, so changing it would show as a change in every environment.
    let parent = cache_folder("copies")?;
    let lock = File::create(parent.join(format!("{name}.lock"))).ok()?;
    wait_for_lock(&lock, "another command is working on this ephemeral environment");
    process::stop_if_interrupted().ok()?;
    _ = fs::remove_dir_all(parent.join(name));
    let mut builder = tempfile::Builder::new();
    builder.prefix(name).rand_bytes(0).permissions(fs::Permissions::from_mode(0o700));
    Some((builder.tempdir_in(parent).ok()?, lock))
}

impl Checkout {
    pub fn new(args: &RepositoryArgs) -> Result<Self> {
        process::forward_signals();
        let (top, config) = find_top(args.config.as_deref())?;
        Ok(Self {
            top,
            config,
            leftovers: Leftovers::default(),
            written: WrittenFiles::default(),
            turns: Mutex::default(),
            scratch: scratch()?,
            lock: None,
            ephemeral_suffix: None,
            _exported: None,
        })
    }

    /// Exports the commit `code` for an ephemeral environment, so that the working tree plays no part.
    pub fn of_ephemeral(code: &Base, suffix: String) -> Result<Self> {
        let lasting = lasting_folder(&format!("{}{suffix}", fingerprint(code.top().as_os_str().as_encoded_bytes())));
        let (exported, lock) = lasting
            .map_or_else(|| scratch().map(|folder| (folder, None)), |(folder, lock)| Ok((folder, Some(lock))))?;
        let folder = exported.path().join("code");
        fs::create_dir(&folder).map_err(|error| io_error("the temporary folder", &error))?;
        let top = code.export_all(&folder).map_err(|cause| {
            Error::io(format!("the code of {} cannot be had: {}", code.name, cause.message()))
                .with_hint("fetch that commit, or name another with --head")
        })?;
        let leftovers = Leftovers::default();
        Ok(Self {
            top,
            config: None,
            leftovers,
            written: WrittenFiles::default(),
            turns: Mutex::default(),
            scratch: scratch()?,
            lock,
            ephemeral_suffix: Some(suffix),
            _exported: Some(exported),
        })
    }

    /// Replaces the scratch folder between two waves, so that the later one sees no file of the earlier.
    pub fn renew_scratch(&mut self) -> Result<()> {
        self.scratch = scratch()?;
        self.written.end_wave();
        Ok(())
    }

    /// Keeps a second stage out of the checkout, where it would remove what this one's `init` made.
    pub fn lock(&mut self, out: &Path) {
        // The report's folder has a lock of its own.
        let is_out = out.canonicalize().is_ok_and(|out| out == self.top);
        let Some(folder) = File::open(&self.top).ok().filter(|_| !is_out) else { return };
        wait_for_lock(&folder, "another stage is running in this checkout");
        self.lock = Some(folder);
    }

    /// A folder inside the scratch folder. If it cannot be made, what is written into it fails and says why.
    pub fn folder(&self, name: impl AsRef<Path>) -> PathBuf {
        let folder = self.scratch.path().join(name);
        _ = fs::create_dir_all(&folder);
        folder
    }

    /// Set if a root needs a data folder of its own. Another root of its folder may have another backend, and an
    /// absolute `TF_DATA_DIR` would give all roots one.
    fn own_data_folder(&self, root: &PlainRoot) -> Option<PathBuf> {
        let is_shared = environment::variable("TF_DATA_DIR").is_some_and(|data| data.starts_with('/'));
        (is_shared || root.setup.variant.is_some())
            .then(|| self.folder(format!("data/{}", fingerprint(root.name.as_bytes()))))
    }

    /// The data folder that the binary would use in `folder` if it were run by hand.
    pub fn usual_data_folder(&self, folder: &str) -> PathBuf {
        let data = environment::variable("TF_DATA_DIR").filter(|data| !data.starts_with('/'));
        self.path(folder).join(data.as_deref().unwrap_or(".terraform"))
    }

    pub fn data_folder(&self, root: &PlainRoot) -> PathBuf {
        self.own_data_folder(root).unwrap_or_else(|| self.usual_data_folder(&root.folder))
    }

    /// Sets the variables that a step or the binary needs. `root` is `None` for a Terragrunt unit.
    pub fn set_variables(&self, command: &mut Command, root: Option<&PlainRoot>) {
        if let Some(root) = root {
            command.envs(root.setup.env.iter().map(|(name, value)| (name, value)));
            command.envs(root.setup.workspace.as_ref().map(|name| ("TF_WORKSPACE", name)));
            command.envs(self.own_data_folder(root).map(|data| ("TF_DATA_DIR", data)));
        }
        command.envs(self.ephemeral_suffix.iter().flat_map(|suffix| SUFFIX_VARIABLES.map(|name| (name, suffix))));
    }

    pub fn read(&self, file: &str) -> Result<Vec<u8>> {
        host::read_file(&self.path(file))
    }

    /// The lock for the commands that write into a folder of code, which several roots may share.
    pub fn turn_in(&self, folder: &str) -> Arc<Mutex<()>> {
        Arc::clone(process::locked(&self.turns).entry(folder.into()).or_default())
    }

    /// The absolute path of a root or a file.
    pub fn path(&self, relative: &str) -> PathBuf {
        terragucci_pipeline::paths::resolved(&self.top.to_string_lossy(), relative).into()
    }
}

/// A folder that is kept between runs: for providers, pinned binaries, or the code of ephemeral environments.
pub fn cache_folder(name: &str) -> Option<PathBuf> {
    let home = || Some(PathBuf::from(environment::variable("HOME")?).join(".cache"));
    let cache = environment::variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)?.join("terragucci").join(name);
    fs::create_dir_all(&cache).and_then(|()| cache.canonicalize()).ok()
}

/// Writes a file in the scratch folder.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).map_err(|error| io_error("the temporary folder", &error))
}
