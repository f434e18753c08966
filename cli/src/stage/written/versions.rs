//! What each root has made of the files that several may write, and what those were before.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::{NamedTempFile, TempDir};
use terragucci_pipeline::code::{is_code, is_loaded_tfvars};

use crate::stage::checkout::scratch;
use crate::stage::tools::copy_hashed;

/// Differs once a file has been written, even with its old time put back. `None` if there is no file or link.
pub(super) type Stamp = Option<[i64; 6]>;

#[derive(Clone, PartialEq)]
enum Version {
    Absent,
    Link(PathBuf),
    /// Equal contents have one copy.
    File {
        copy: PathBuf,
        permissions: Permissions,
        modified: SystemTime,
    },
}

struct History {
    /// What a root that has not written it sees. `None` leaves it as it is for such a root.
    original: Option<Version>,
    by_root: BTreeMap<String, Version>,
    /// What was written last, which is left in the end.
    latest: Version,
    /// What is there now, if the file still has `stamp`.
    present: Version,
    stamp: Stamp,
}

#[derive(Default)]
pub(super) struct Versions {
    /// The files that no root has written yet.
    originals: BTreeMap<PathBuf, (Stamp, Version)>,
    written: BTreeMap<PathBuf, History>,
    /// The folders of which each is several roots.
    pub shared_folders: BTreeSet<PathBuf>,
    copies: Option<TempDir>,
}

pub(super) fn stamp_of(file: &Path) -> Stamp {
    let about = file.symlink_metadata().ok().filter(|about| about.is_file() || about.is_symlink());
    about.map(|it: Metadata| {
        [it.ino() as i64, it.size() as i64, it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()]
    })
}

impl Version {
    fn has_content_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { copy, .. }, Self::File { copy: other, .. }) => copy == other,
            _ => self == other,
        }
    }

    fn write(&self, file: &Path) -> io::Result<()> {
        // A file is written in place, since a program may have it open.
        let is_in_place = matches!(self, Self::File { .. })
            && file.symlink_metadata().is_ok_and(|about| about.is_file() && !about.permissions().readonly());
        if !is_in_place && stamp_of(file).is_some() {
            fs::remove_file(file)?;
        }
        let make_folder = || file.parent().map_or(Ok(()), fs::create_dir_all);
        match self {
            Self::Absent => Ok(()),
            Self::Link(target) => make_folder().and_then(|()| symlink(target, file)),
            Self::File { copy, permissions, modified } => {
                make_folder()?;
                let mut written = File::create(file)?;
                written.set_permissions(permissions.clone())?;
                io::copy(&mut File::open(copy)?, &mut written)?;
                written.set_modified(*modified)
            }
        }
    }
}

impl History {
    fn seen_by(&self, root: &str) -> Option<&Version> {
        self.by_root.get(root).or(self.original.as_ref())
    }

    fn put(&mut self, version: Version, file: &Path) -> io::Result<()> {
        if !version.has_content_of(&self.present) {
            version.write(file)?;
            (self.present, self.stamp) = (version, stamp_of(file));
        }
        Ok(())
    }
}

impl Versions {
    /// The files that `root` wrote or `reads`, and that another root sees differently.
    pub fn contested(&self, root: &str, reads: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let is_contested = |(file, history): &(&PathBuf, &History)| {
            let own = history.seen_by(root).filter(|_| history.by_root.contains_key(root) || reads(file));
            own.is_some_and(|own| {
                history.by_root.values().chain(&history.original).any(|other| !other.has_content_of(own))
            })
        };
        self.written.iter().filter(is_contested).map(|(file, _)| file.clone()).collect()
    }

    /// Makes the file what `root` last made it, or else what it was before any root wrote it.
    pub fn show_to(&mut self, root: &str, file: &Path) -> io::Result<()> {
        let Some(history) = self.written.get_mut(file) else { return Ok(()) };
        if history.stamp != stamp_of(file) {
            // It was written in no root's turn. That counts for all, unless several have versions of their own.
            if history.by_root.len() == 1 {
                history.by_root.clear();
            }
            (history.stamp, history.present) = (stamp_of(file), read(file, &mut self.copies)?);
            history.latest = history.present.clone();
            history.original = history.original.as_ref().map(|_| history.present.clone());
        }
        history.seen_by(root).cloned().map_or(Ok(()), |own| history.put(own, file))
    }

    pub fn is_written(&self, file: &Path) -> bool {
        self.written.contains_key(file)
    }

    /// Copies a file that a root may be about to write. One that cannot be read gets no original.
    pub fn keep_original(&mut self, file: &Path, stamp: Stamp) {
        if !self.is_written(file)
            && self.originals.get(file).is_none_or(|(known, _)| *known != stamp)
            && let Ok(version) = read(file, &mut self.copies)
        {
            self.originals.insert(file.into(), (stamp, version));
        }
    }

    /// Keeps what `root` has made of a file. `is_new` says that the other roots are to find no such file.
    pub fn keep(&mut self, root: &str, file: &Path, is_new: bool) -> io::Result<()> {
        let (stamp, version) = (stamp_of(file), read(file, &mut self.copies)?);
        let original = self.originals.remove(file).map(|(_, original)| original);
        let (original, mut by_root) = match self.written.remove(file) {
            Some(history) => (history.original, history.by_root),
            None => (if is_new { Some(Version::Absent) } else { original }, BTreeMap::new()),
        };
        by_root.insert(root.into(), version.clone());
        self.written
            .insert(file.into(), History { original, by_root, latest: version.clone(), present: version, stamp });
        Ok(())
    }

    /// Brings back what was taken away for another root's turn.
    pub fn leave_latest(&mut self) {
        for (file, history) in &mut self.written {
            if history.original.is_some() && history.stamp == stamp_of(file) {
                _ = history.put(history.latest.clone(), file);
            }
        }
    }
}

impl Drop for Versions {
    fn drop(&mut self) {
        // The binary loads these by itself, so in the next stage one root's would reach all of its folder.
        for (file, history) in &mut self.written {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let is_shared = file.parent().is_some_and(|folder| self.shared_folders.contains(folder));
            if let Some(original) =
                history.original.as_ref().filter(|_| is_shared && (is_code(&name) || is_loaded_tfvars(&name)))
            {
                history.latest = original.clone();
            }
        }
        self.leave_latest();
    }
}

fn read(file: &Path, copies: &mut Option<TempDir>) -> io::Result<Version> {
    if stamp_of(file).is_none() {
        return Ok(Version::Absent);
    }
    let about = file.symlink_metadata()?;
    if about.is_symlink() {
        return fs::read_link(file).map(Version::Link);
    }
    let folder = match copies {
        Some(folder) => folder,
        None => copies.insert(scratch().map_err(io::Error::other)?),
    };
    let mut temporary = NamedTempFile::new_in(&folder)?;
    let copy = folder.path().join(copy_hashed(File::open(file)?, &mut temporary)?);
    temporary.persist(&copy)?;
    Ok(Version::File { copy, permissions: about.permissions(), modified: about.modified()? })
}
