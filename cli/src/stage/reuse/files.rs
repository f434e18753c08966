//! Hashing the files that roots are made of, whether git tracks them or not.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::run_directory::{HANDOVER, holds_report};
use crate::stage::Checkout;
use crate::stage::handover::is_share_name;

/// Past either limit, a plan is likely to be quicker than the hash.
const MAX_FILES: usize = 20_000;
const MAX_BYTES: u64 = 500 << 20;
/// The folders that tools keep for themselves.
const SKIPPED: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

type Hashed = Result<Vec<u8>, &'static str>;

pub(super) struct FileHashes<'a> {
    checkout: &'a Checkout,
    root_folders: BTreeSet<PathBuf>,
    /// Many roots have the same modules.
    known: HashMap<String, Hashed>,
}

impl<'a> FileHashes<'a> {
    pub fn new<'b>(checkout: &'a Checkout, root_folders: impl Iterator<Item = &'b String>) -> Self {
        Self { checkout, root_folders: root_folders.map(|it| checkout.path(it)).collect(), known: HashMap::new() }
    }

    /// A root's own folder, without the roots inside it and the `others` files.
    pub fn of_root(&self, folder: &str, others: &BTreeSet<String>) -> Hashed {
        let others = BTreeSet::from_iter(others.iter().map(|file| self.checkout.path(file)));
        hash(&self.checkout.path(folder), |path| self.root_folders.contains(path) || others.contains(path))
    }

    /// A file or a folder, which need not exist.
    pub fn of_path(&mut self, path: &str) -> Hashed {
        self.known.entry(path.into()).or_insert_with(|| hash(&self.checkout.path(path), |_| false)).clone()
    }
}

fn is_output(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if entry.file_type().is_dir() {
        SKIPPED.contains(&&*name) || holds_report(entry.path()) || entry.path().join(HANDOVER).exists()
    } else {
        is_share_name(&name)
    }
}

fn hash(top: &Path, is_left_out: impl Fn(&Path) -> bool) -> Hashed {
    const UNREADABLE: &str = "one of its files cannot be read";
    if !top.exists() {
        return Ok(Vec::new());
    }
    let entries = WalkDir::new(top).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.depth() == 0 || !(is_output(entry) || is_left_out(entry.path())));
    let (mut hash, mut bytes) = (Sha256::new(), 0);
    for (count, entry) in entries.enumerate() {
        let entry = entry.map_err(|_| UNREADABLE)?;
        if !entry.file_type().is_file() {
            continue;
        }
        bytes += entry.metadata().map_err(|_| UNREADABLE)?.len();
        if count > MAX_FILES || bytes > MAX_BYTES {
            return Err("it is made of too many or too large files to compare");
        }
        let contents = fs::read(entry.path()).map_err(|_| UNREADABLE)?;
        if entry.path().extension().is_some_and(|it| it == "hcl") && runs_programs(&String::from_utf8_lossy(&contents))
        {
            return Err("Terragrunt runs a program for it");
        }
        hash.update(Sha256::digest(entry.path().strip_prefix(top).unwrap_or(top).as_os_str().as_encoded_bytes()));
        hash.update(Sha256::digest(contents));
    }
    Ok(hash.finalize().to_vec())
}

fn runs_programs(config: &str) -> bool {
    ["run_cmd", "before_hook", "after_hook"].iter().any(|word| config.contains(word))
}
