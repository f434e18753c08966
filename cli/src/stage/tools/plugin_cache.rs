//! One provider cache for all roots, used so that no `init` writes a file that another root is running.
//!
//! | The root's lock file | `init` |
//! |---|---|
//! | vouches for copies that are all in the cache | only links to them, beside other inits |
//! | names a provider that is not there yet, or there is no lock file | adds to the cache, alone |
//! | does not vouch for a copy that is there | would overwrite it, so it installs without the cache |

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use base64::Engine;
use sha2::{Digest, Sha256};
use terragucci_pipeline::code::{LOCK_FILE, locked_providers};

use super::checksum::copy_hashed;
use super::download::platform;
use crate::environment::variable;
use crate::stage::checkout::cache_folder;
use crate::stage::process::locked;

const VARIABLE: &str = "TF_PLUGIN_CACHE_DIR";

/// The job's own cache, or else ours.
pub fn folder() -> Option<PathBuf> {
    let own =
        variable(VARIABLE).and_then(|cache| fs::create_dir_all(&cache).and_then(|()| fs::canonicalize(cache)).ok());
    own.or_else(|| cache_folder("plugins"))
}

/// Readies an `init` in `folder`. The lock that it may return must be held until that has ended.
pub fn prepare(init: &mut Command, folder: &Path) -> Option<File> {
    init.env_remove(VARIABLE);
    let cache = self::folder()?;
    // Other processes honour the lock too. A cache that cannot be locked is not shared.
    let turn = File::open(&cache).ok().filter(|folder| folder.lock().is_ok())?;
    let Some(providers) = fs::read(folder.join(LOCK_FILE)).ok().and_then(locked_providers) else {
        // Otherwise it would download each provider again, over the cached one. The lock file that it writes is not kept.
        init.env(VARIABLE, &cache).env("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "true");
        return Some(turn);
    };
    let mut is_complete = true;
    for provider in providers {
        match package_hash(cache.join(&provider.folder).join(platform())) {
            Some(hash) if !provider.hashes.contains(&hash) => return None,
            hash => is_complete &= hash.is_some(),
        }
    }
    init.env(VARIABLE, &cache);
    (!is_complete).then_some(turn)
}

/// The `h1:` hash of an unpacked provider: that of a list of its files and their hashes.
fn package_hash(folder: PathBuf) -> Option<String> {
    static KNOWN: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());
    if let Some(hash) = locked(&KNOWN).get(&folder) {
        return Some(hash.clone());
    }
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&folder).follow_links(true) {
        let entry = entry.ok()?;
        if entry.file_type().is_file() {
            let hash = copy_hashed(File::open(entry.path()).ok()?, std::io::sink()).ok()?;
            files.insert(entry.path().strip_prefix(&folder).ok()?.to_str()?.to_owned(), hash);
        }
    }
    let list: String = files.iter().map(|(name, hash)| format!("{hash}  {name}\n")).collect();
    let hash = format!("h1:{}", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(list)));
    (!files.is_empty()).then(|| locked(&KNOWN).entry(folder).or_insert(hash).clone())
}
