//! Finding and reading the code of a checkout.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rayon::prelude::*;
use terragucci_pipeline::code::{Module, Modules, is_code, is_module_file};
use terragucci_pipeline::paths::{parent, resolved};
use terragucci_pipeline::terragrunt::{STACK_FILE, UNIT_FILE};
use walkdir::WalkDir;

use crate::console::io_error;
use crate::stage::Checkout;
use crate::{Result, host};

#[derive(Default)]
pub struct Found {
    pub modules: Modules,
    pub has_terragrunt: bool,
    pub stack_files: Vec<String>,
}

pub fn find(checkout: &Checkout) -> Result<Found> {
    let mut found = Found::default();
    let mut folders = Vec::new();
    for path in files_under(&checkout.top, |name| name.starts_with('.') || name == "node_modules")? {
        let name = terragucci_pipeline::paths::file_name(&path);
        found.has_terragrunt |= [UNIT_FILE, STACK_FILE, "root.hcl"].contains(&name);
        if is_code(name) {
            folders.push(parent(&path).to_owned());
        }
        if name == STACK_FILE {
            found.stack_files.push(path.clone());
        }
    }
    add_folders(&mut found.modules, folders, checkout);
    Ok(found)
}

/// A folder that cannot be listed is an error, since it may hold a root.
pub fn files_under(top: &Path, is_skipped: fn(&str) -> bool) -> Result<Vec<String>> {
    let is_entered =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_skipped(&entry.file_name().to_string_lossy());
    let mut files = Vec::new();
    for entry in WalkDir::new(top).into_iter().filter_entry(is_entered) {
        let entry = entry.map_err(|error| io_error(error.path().unwrap_or(top).to_owned().display(), &error.into()))?;
        let path = entry.path().strip_prefix(top).ok().filter(|_| !entry.file_type().is_dir());
        files.extend(path.map(|path| path.to_string_lossy().into_owned()));
    }
    Ok(files)
}

/// Reads these folders, and the local modules that they call, wherever those lie.
pub fn add_folders(modules: &mut Modules, mut folders: Vec<String>, checkout: &Checkout) {
    // Links can make a chain of calls that never ends.
    for _ in 0..32 {
        let new: BTreeSet<_> = folders.into_iter().filter(|folder| !modules.contains_key(folder)).collect();
        let read: Vec<_> =
            new.into_par_iter().filter_map(|folder| Some((read_module(&folder, checkout)?, folder))).collect();
        folders = read.iter().flat_map(|(module, folder)| module.local_calls(folder)).collect();
        modules.extend(read.into_iter().map(|(module, folder)| (folder, module)));
    }
}

fn read_module(folder: &str, checkout: &Checkout) -> Option<Module> {
    let entries: Vec<_> = fs::read_dir(checkout.path(folder)).ok()?.flatten().collect();
    let names = entries.iter().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let files: Vec<_> = names
        .filter(|(name, path)| is_module_file(name) && path.is_file())
        .map(|(name, path)| (name, host::read_file(&path)))
        .collect();
    if !files.iter().any(|(name, _)| is_code(name)) {
        return None;
    }
    let mut module = Module::read(folder, files);
    let links =
        entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(fs::DirEntry::path);
    let targets = links.chain([checkout.path(folder)]).filter_map(|path| path.canonicalize().ok());
    let targets = targets.filter_map(|target| Some(resolved(".", target.strip_prefix(&checkout.top).ok()?.to_str()?)));
    module.files_read.extend(targets.filter(|target| target != folder));
    Some(module)
}
