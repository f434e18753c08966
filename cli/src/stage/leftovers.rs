//! Undoing what `init` and Terragrunt write into the checkout.
//!
//! They have to write there: with another data folder, `path.module` would differ from what an apply sees.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use terragucci_pipeline::code::LOCK_FILE;

use super::process::locked;

enum Before {
    Absent,
    File(Vec<u8>),
    /// A folder that was there is the user's, and stays.
    Folder,
}

#[derive(Default)]
pub struct Leftovers(Mutex<BTreeMap<PathBuf, Before>>);

impl Leftovers {
    /// Notes how a path is now, before a program changes it.
    pub fn expect(&self, path: PathBuf) {
        locked(&self.0).entry(path).or_insert_with_key(|path| match fs::read(path) {
            Ok(contents) => Before::File(contents),
            Err(_) if path.symlink_metadata().is_ok() => Before::Folder,
            Err(_) => Before::Absent,
        });
    }

    /// Terragrunt applies in the folders that it makes, so from then on they may hold a state or a resource's file.
    pub fn keep_working_folders(&self) {
        locked(&self.0).retain(|path, _| path.ends_with(".terraform") || path.ends_with(LOCK_FILE));
    }
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        for (path, before) in locked(&self.0).iter().rev() {
            _ = match before {
                Before::Absent => fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)),
                Before::File(contents) if fs::read(path).ok().as_ref() != Some(contents) => fs::write(path, contents),
                _ => Ok(()),
            };
        }
    }
}
