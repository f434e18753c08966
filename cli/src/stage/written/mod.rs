//! Files that several roots write, such as the archive of a module that they share.
//!
//! Roots that may write the same path take turns. In its turn a root sees what it wrote itself, and nothing that only
//! others did. That holds for its apply too, since a saved plan names such a file and does not hold it.

mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};

use terragucci_model::schema::Moment;
use terragucci_pipeline::code::{LOCK_FILE, Module, Writes};
use walkdir::{DirEntry, WalkDir};

use self::versions::{Stamp, Versions, stamp_of};
use super::planning::{code_in, module_folders};
use super::process::locked;
use super::{Checkout, RunContext};
use crate::Result;
use crate::console::io_error;

#[derive(Default)]
pub struct WrittenFiles {
    /// The paths that the roots whose turn it is may write.
    taken: Mutex<Vec<PathBuf>>,
    freed: Condvar,
    versions: Mutex<Versions>,
}

/// What a root does in its turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Planning,
    /// Its steps before the apply.
    Preparing,
    /// With `defers_reads`, data sources write their files now. What an apply creates is there for every root.
    Applying {
        defers_reads: bool,
    },
}

/// While it lasts, no other root writes its paths.
pub struct Turn<'a> {
    checkout: &'a Checkout,
    root: &'a str,
    work: Work,
    paths: Vec<PathBuf>,
    /// The folders of other roots inside its paths. What changes there is not its doing.
    foreign: BTreeSet<PathBuf>,
    /// Where `init` puts modules, which it does in no turn.
    data_folder: PathBuf,
    /// The files under the paths when it began, until what it wrote has been kept.
    before: Option<BTreeMap<PathBuf, Stamp>>,
}

impl WrittenFiles {
    pub fn end_wave(&self) {
        locked(&self.versions).leave_latest();
    }
}

impl<'a> Turn<'a> {
    /// Waits until no other root writes any of the files that `root` may.
    pub fn take(context: &RunContext, checkout: &'a Checkout, root: &'a str, work: Work) -> Result<Self> {
        let (files, repository) = (&checkout.written, &context.repository);
        let Writes { planning, applying } = writes_of(context, checkout, root);
        let [planning, applying] =
            [planning, applying].map(|paths| Vec::from_iter(paths.iter().map(|path| checkout.path(path))));
        let in_top =
            Vec::from_iter(planning.iter().chain(&applying).filter(|path| path.starts_with(&checkout.top)).cloned());
        let reads = |file: &Path| in_top.iter().any(|path| file.starts_with(path));
        let mut paths = locked(&files.versions).contested(root, reads);
        if matches!(work, Work::Planning | Work::Applying { defers_reads: true }) {
            paths.extend(planning);
        }
        if work != Work::Planning {
            paths.extend(applying);
        }
        let is_taken = |taken: &mut Vec<PathBuf>| {
            taken.iter().any(|other| paths.iter().any(|own| own.starts_with(other) || other.starts_with(own)))
        };
        let free = files.freed.wait_while(locked(&files.taken), is_taken);
        free.unwrap_or_else(PoisonError::into_inner).extend(paths.iter().cloned());

        let own_folder = repository.folder(root);
        if shares_folder(context, root) {
            locked(&files.versions).shared_folders.insert(checkout.path(own_folder));
        }
        let others = repository.plain.values().filter(|other| !paths.is_empty() && other.folder != own_folder);
        let foreign = others.map(|other| checkout.path(&other.folder)).collect();
        let data_folder = checkout.usual_data_folder(own_folder);
        let mut turn = Self { checkout, root, work, paths, foreign, data_folder, before: None };
        turn.begin(reads)?;
        Ok(turn)
    }

    fn begin(&mut self, reads: impl Fn(&Path) -> bool) -> Result<()> {
        let mut versions = locked(&self.checkout.written.versions);
        // Another root may have written while this one waited.
        for file in versions.contested(self.root, reads) {
            if self.paths.iter().any(|path| file.starts_with(path)) {
                versions.show_to(self.root, &file).map_err(|error| io_error(file.display(), &error))?;
            }
        }
        let before = self.stamps();
        for (file, stamp) in before.iter().filter(|(file, _)| self.hides_from_others(file)) {
            versions.keep_original(file, *stamp);
        }
        self.before = Some(before);
        Ok(())
    }

    fn hides_from_others(&self, file: &Path) -> bool {
        !matches!(self.work, Work::Applying { .. })
            && file.starts_with(&self.checkout.top)
            && !file.starts_with(&self.data_folder)
    }

    fn stamps(&self) -> BTreeMap<PathBuf, Stamp> {
        // A folder outside the top, such as `/tmp`, is full of other programs' files.
        let own = self.paths.iter().filter(|path| path.starts_with(&self.checkout.top) || path.is_file());
        let is_own = |entry: &DirEntry| {
            is_written_by_code(entry) && (entry.depth() == 0 || !self.foreign.contains(entry.path()))
        };
        let entries = own.flat_map(|path| WalkDir::new(path).into_iter().filter_entry(is_own).flatten());
        let stamped = entries.map(|entry| (stamp_of(entry.path()), entry.into_path()));
        stamped.filter(|(stamp, _)| stamp.is_some()).map(|(stamp, file)| (file, stamp)).collect()
    }

    /// Keeps what the root wrote. `named` are the files that its plan says it wrote, wherever they are.
    pub fn end(mut self, named: &[PathBuf]) -> Result<()> {
        self.keep_written(named)
    }

    fn keep_written(&mut self, named: &[PathBuf]) -> Result<()> {
        let Some(before) = self.before.take() else { return Ok(()) };
        let after = self.stamps();
        let changed = before.keys().chain(after.keys()).filter(|file| before.get(*file) != after.get(*file));
        let changed = BTreeSet::from_iter(changed);
        let mut versions = locked(&self.checkout.written.versions);
        for &file in changed.union(&named.iter().collect()) {
            if !matches!(self.work, Work::Applying { .. }) || versions.is_written(file) {
                let is_new = changed.contains(file) && !before.contains_key(file) && self.hides_from_others(file);
                versions.keep(self.root, file, is_new).map_err(|error| io_error(file.display(), &error))?;
            }
        }
        Ok(())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // What a root wrote before it failed must not reach the others either.
        _ = self.keep_written(&[]);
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

fn shares_folder(context: &RunContext, name: &str) -> bool {
    context.repository.graph.roots.get(name).is_some_and(|node| node.shares_folder)
}

/// The moments at which a step runs for any root of a folder that several share, `name` being one of them.
pub fn steps_in_shared_folder(context: &RunContext, name: &str) -> Vec<Moment> {
    let repository = &context.repository;
    if !shares_folder(context, name) {
        return Vec::new();
    }
    let folder = repository.folder(name);
    let siblings = || repository.plain.values().filter(|root| root.folder == folder);
    let steps = repository.settings.steps.iter().filter(|step| siblings().any(|root| step.is_for(&root.name)));
    steps.map(|step| step.when.clone()).collect()
}

/// What a root's code and steps may write. Its fetched modules count once `init` has run.
fn writes_of(context: &RunContext, checkout: &Checkout, name: &str) -> Writes {
    let repository = &context.repository;
    let (Some(root), Some(node)) = (repository.plain.get(name), repository.graph.roots.get(name)) else {
        return Writes::default();
    };
    let mut writes = node.writes.clone();
    if !node.shares_folder {
        return writes;
    }
    for moment in steps_in_shared_folder(context, name) {
        writes.add(root.folder.clone(), !matches!(moment, Moment::BeforeApply | Moment::AfterApply));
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
