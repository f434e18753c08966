//! Files that several roots write, such as the archive of a module that they share.
//!
//! Roots that may write the same path take turns. A saved plan names such a file and does not hold it, so what each
//! root's plan wrote is kept, and put back for its apply.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::SystemTime;

use tempfile::NamedTempFile;
use terragucci_model::schema::Moment;
use terragucci_pipeline::code::{LOCK_FILE, Module, Writes};
use walkdir::{DirEntry, WalkDir};

use super::planning::{code_in, module_folders};
use super::process::locked;
use super::tools::copy_hashed;
use super::{Checkout, RunContext};
use crate::Result;
use crate::console::io_error;

#[derive(Default)]
pub struct WrittenFiles {
    /// The paths that the roots whose turn it is may write.
    taken: Mutex<Vec<PathBuf>>,
    freed: Condvar,
    /// By file and then by root, the copy of what that root wrote, or `None` if it deleted the file. Equal contents have
    /// one copy.
    versions: Mutex<BTreeMap<PathBuf, Versions>>,
}

/// While it lasts, no other root writes its paths.
pub struct Turn<'a> {
    checkout: &'a Checkout,
    root: &'a str,
    paths: Vec<PathBuf>,
    /// The files under the paths when it began. `None` if what it writes is not to be kept.
    before: Option<BTreeMap<PathBuf, Stamp>>,
}

type Versions = BTreeMap<String, Option<PathBuf>>;
type Stamp = (u64, Option<SystemTime>);

impl WrittenFiles {
    /// The files that `root` wrote and that another root wrote differently, each with the copy of its own version.
    fn contested(&self, root: &str) -> BTreeMap<PathBuf, PathBuf> {
        let own_if_contested = |(file, copies): (&PathBuf, &Versions)| {
            let own = copies.get(root)?.as_ref()?;
            copies.values().any(|copy| copy.as_ref() != Some(own)).then(|| (file.clone(), own.clone()))
        };
        locked(&self.versions).iter().filter_map(own_if_contested).collect()
    }
}

impl<'a> Turn<'a> {
    /// Waits until no other root writes any of `paths`, which start at the top. With `keeps`, [`Self::end`] keeps
    /// what is written in the meantime.
    pub fn take(checkout: &'a Checkout, root: &'a str, paths: &BTreeSet<String>, keeps: bool) -> Result<Self> {
        let files = &checkout.written;
        let contested = files.contested(root);
        let paths: Vec<_> = paths.iter().map(|path| checkout.path(path)).chain(contested.keys().cloned()).collect();
        let is_taken = |taken: &mut Vec<PathBuf>| {
            taken.iter().any(|other| paths.iter().any(|own| own.starts_with(other) || other.starts_with(own)))
        };
        let free = files.freed.wait_while(locked(&files.taken), is_taken);
        free.unwrap_or_else(PoisonError::into_inner).extend(paths.iter().cloned());

        let mut turn = Self { checkout, root, paths, before: None };
        // Another root may have written while this one waited.
        for (file, copy) in files.contested(root).iter().filter(|(file, _)| turn.covers(file)) {
            restore(copy, file).map_err(|error| io_error(file.display(), &error))?;
        }
        turn.before = keeps.then(|| turn.stamps());
        Ok(turn)
    }

    fn covers(&self, file: &Path) -> bool {
        self.paths.iter().any(|path| file.starts_with(path))
    }

    fn stamps(&self) -> BTreeMap<PathBuf, Stamp> {
        // A folder outside the top, such as `/tmp`, is full of other programs' files.
        let own = self.paths.iter().filter(|path| path.starts_with(&self.checkout.top) || path.is_file());
        let entries = own.flat_map(|path| WalkDir::new(path).into_iter().filter_entry(is_written_by_code).flatten());
        let stamp = |entry: DirEntry| {
            let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((entry.into_path(), (metadata.len(), metadata.modified().ok())))
        };
        entries.filter_map(stamp).collect()
    }

    pub fn end(self) -> Result<()> {
        let Some(before) = &self.before else { return Ok(()) };
        let after = self.stamps();
        for file in before
            .keys()
            .chain(after.keys())
            .filter(|file| before.get(*file) != after.get(*file))
            .collect::<BTreeSet<_>>()
        {
            let copy = after.contains_key(file).then(|| keep(file, &self.checkout.folder("written"))).transpose();
            let copy = copy.map_err(|error| io_error(file.display(), &error))?;
            locked(&self.checkout.written.versions).entry(file.clone()).or_default().insert(self.root.into(), copy);
        }
        Ok(())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let files = &self.checkout.written;
        locked(&files.taken).retain(|path| !self.paths.contains(path));
        files.freed.notify_all();
    }
}

/// False for what belongs to git or to the binary. A state above all must never be put back.
fn is_written_by_code(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_state = name.contains(".tfstate") || name.ends_with(".lock.info");
    !is_state && name != ".git" && name != LOCK_FILE && !entry.path().ends_with(".terraform/providers")
}

fn keep(file: &Path, folder: &Path) -> io::Result<PathBuf> {
    let mut temporary = NamedTempFile::new_in(folder)?;
    let copy = folder.join(copy_hashed(File::open(file)?, &mut temporary)?);
    temporary.persist(&copy)?;
    Ok(copy)
}

fn restore(copy: &Path, file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    io::copy(&mut File::open(copy)?, &mut File::create(file)?).map(drop)
}

/// What a root's code and steps may write. Its fetched modules count once `init` has run.
pub fn writes_of(context: &RunContext, checkout: &Checkout, name: &str) -> Writes {
    let repository = &context.repository;
    let (Some(root), Some(node)) = (repository.plain.get(name), repository.graph.roots.get(name)) else {
        return Writes::default();
    };
    let mut writes = node.writes.clone();
    if !node.shares_folder {
        return writes;
    }
    for step in repository.settings.steps.iter().filter(|step| step.is_for(name)) {
        writes.add(root.folder.clone(), !matches!(step.when, Moment::BeforeApply | Moment::AfterApply));
    }
    let data = checkout.usual_data_folder(&root.folder);
    for folder in module_folders(&checkout.path(&root.folder), &checkout.data_folder(root)) {
        if folder.starts_with(&data) {
            let files = code_in(&folder).into_iter().map(|(name, bytes)| (name, Ok(bytes)));
            Module::read(".", files.collect()).add_writes(&root.folder, &mut writes);
        }
    }
    writes
}
