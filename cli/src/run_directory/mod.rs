//! The folder of `--out`. A report is written beside the previous one, and takes its place only once it is whole.

mod swap;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use terragucci_core::{WriteParts, report_json, stored_files};
use terragucci_model::Error;
use walkdir::WalkDir;

use crate::Result;
use crate::console::io_error;
use crate::signals::uninterrupted;

/// Where a run writes until it is whole. A killed run leaves it behind, and the next one clears it.
const STAGING: &str = ".terragucci-partial";
/// Removing a file mostly waits for the disk, so it takes more threads than there are cores.
const REMOVING_THREADS: usize = 12;
/// The encrypted plans that a later run may reuse. It is no part of the report, and goes into no store.
pub const HANDOVER: &str = "plans.enc";
pub const TOP_FILES: [&str; 8] = [
    "report.html",
    "note.md",
    "summary.txt",
    "gitlab-terraform.json",
    "issue.md",
    "wave.json",
    "intent.json",
    "report.json",
];

/// Whether a folder is the run directory of a report, ours or upstream's.
pub fn holds_report(folder: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(folder.join("report.json")).and_then(|file| file.take(4096).read_to_end(&mut start));
    String::from_utf8_lossy(&start).contains("\"terragucci.report/")
}

/// The plans that the report in a folder stored there.
pub fn stored_in(folder: &Path) -> Option<HashSet<PathBuf>> {
    let text = |name| fs::read_to_string(folder.join(name)).ok();
    let in_page = || stored_files(&report_json(&text("report.html")?).ok()?);
    let files = text("report.json").and_then(|json| stored_files(&json)).or_else(in_page)?;
    Some(files.iter().map(|file| folder.join(file)).collect())
}

/// The names of the files of the report in a folder. `report.json` is the last.
pub fn files_of(folder: &Path) -> Vec<String> {
    let stored = stored_in(folder).unwrap_or_default();
    // The names come from the report, which may be hostile, so none may lead out of the folder.
    let is_inside = |file: &&PathBuf| {
        file.canonicalize().ok().zip(folder.canonicalize().ok()).is_some_and(|(file, top)| file.starts_with(top))
    };
    let names =
        stored.iter().filter(is_inside).filter_map(|file| Some(file.strip_prefix(folder).ok()?.to_str()?.to_owned()));
    let mut names: Vec<_> = names.filter(|name| name.starts_with("roots/") && !name.contains("/../")).collect();
    names.sort();
    let is_ours = |name: &&str| {
        folder.join(name).symlink_metadata().is_ok_and(|it| it.is_file()) && !is_foreign(&folder.join(name))
    };
    names.extend(TOP_FILES.into_iter().filter(is_ours).map(String::from));
    names
}

/// Writes one file whole, or not at all.
pub fn replace_file(path: &Path, text: &str) -> Result<()> {
    let partial = path.with_file_name(format!("{STAGING}-{}", std::process::id()));
    let written = fs::write(&partial, text).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| _ = fs::remove_file(&partial)).map_err(|error| io_error(path.display(), &error))
}

pub struct RunDirectory {
    path: PathBuf,
    /// The folders that were made for it, innermost first. They are removed if no report is written.
    made: Vec<PathBuf>,
    pub was_empty: bool,
    stored_before: OnceLock<HashSet<PathBuf>>,
    /// Keeps a second run out until this one has ended.
    _lock: Option<File>,
}

impl RunDirectory {
    /// Finishes the swap of a run that was killed during it. Otherwise its stored plans would be taken for input.
    pub fn recover(path: &Path) -> Result<()> {
        if swap::is_unfinished(&path.join(STAGING)) { Self::open(path).map(drop) } else { Ok(()) }
    }

    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| io_error(path.display(), &error).with_hint("give --out a folder that can be written");
        let made = path.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
        fs::create_dir_all(path).map_err(failed)?;
        // Not every file system can lock a folder; there, two runs at once are the user's to avoid.
        let lock = File::open(path).ok().filter(|folder| folder.lock().is_ok());
        let was_empty = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        let directory = Self { path: path.into(), made, was_empty, stored_before: OnceLock::new(), _lock: lock };
        if swap::is_unfinished(&directory.staging()) {
            swap::finish(&directory.staging(), path).map_err(failed)?;
        }
        let in_the_way = TOP_FILES.iter().map(|name| path.join(name)).find(|file| {
            file.symlink_metadata().is_ok() && !(is_foreign(file) && file.extension().is_some_and(|it| it == "json"))
        });
        if let Some(file) = in_the_way.filter(|_| !holds_report(path) && !is_our_page(&path.join("report.html"))) {
            return Err(not_ours(&file));
        }
        if let Some(folder) = TOP_FILES.iter().map(|name| path.join(name)).find(|file| file.is_dir()) {
            return Err(not_ours(&folder));
        }
        if path.join("roots").symlink_metadata().is_ok_and(|roots| !roots.is_dir()) {
            return Err(not_ours(&path.join("roots")));
        }
        _ = fs::remove_dir_all(directory.staging());
        fs::create_dir(directory.staging()).map_err(failed)?;
        Ok(directory)
    }

    /// Drops the plans that were stored so far, so that they can be stored again.
    pub fn forget_stored(&self) {
        _ = fs::remove_dir_all(self.staged("roots"));
    }

    fn staging(&self) -> PathBuf {
        self.path.join(STAGING)
    }

    /// Where a file of the new report is until [`Self::commit`].
    pub fn staged(&self, relative: &str) -> PathBuf {
        self.staging().join(relative)
    }

    pub fn write(&self, relative: &str, parts: &mut WriteParts<'_>) -> Result<()> {
        let path = self.staged(relative);
        let mut write = || {
            path.parent().filter(|folder| !folder.exists()).map_or(Ok(()), fs::create_dir_all)?;
            let mut file = BufWriter::with_capacity(1 << 17, File::create_new(&path)?);
            let mut written = Ok(());
            parts(&mut |part| {
                if written.is_ok() {
                    written = file.write_all(part.as_bytes());
                }
            });
            written.and_then(|()| file.flush())
        };
        write().map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Error::new(
                terragucci_model::ErrorKind::DuplicateRoot,
                format!("two roots would both be stored as {relative}"),
            )
            .with_hint("this file system ignores case; give one of them another name with NAME=FILE"),
            _ => io_error(self.path.join(relative).display(), &error),
        })
    }

    /// Takes over the `wanted` files of the report in a folder.
    pub fn copy_from(&self, folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<()> {
        files_of(folder).iter().filter(|name| wanted(name)).try_for_each(|name| {
            let text =
                fs::read_to_string(folder.join(name)).map_err(|error| io_error(folder.join(name).display(), &error))?;
            self.write(name, &mut |part| part(&text))
        })
    }

    /// The plans that the previous report stored.
    pub fn stored_before(&self) -> &HashSet<PathBuf> {
        self.stored_before.get_or_init(|| stored_in(&self.path).unwrap_or_default())
    }

    /// What is under `roots/` now: the files that the previous report stored, and any others.
    pub fn previous(&self) -> Previous {
        let stored = self.stored_before();
        let entries = WalkDir::new(self.path.join("roots")).into_iter().flatten();
        let files = entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path);
        let (ours, others) = files.partition(|file| stored.contains(file));
        Previous { ours, others }
    }

    /// Puts the new report in the place of the previous one. Files that no report wrote stay.
    pub fn commit(mut self, previous: Previous) -> Result<()> {
        let staging = self.staging();
        let roots = self.path.join("roots");
        let old_roots = staging.join(swap::REPLACED).join("roots");
        let failed = |error| io_error(self.path.display(), &error);
        let foreign: Vec<_> =
            TOP_FILES.iter().map(|name| self.path.join(name)).filter(|file| is_foreign(file)).collect();
        // Linked and not moved, so that a kill at any point leaves them where they were too.
        for file in previous.others.iter().chain(&foreign) {
            let kept = staging.join(file.strip_prefix(&self.path).unwrap_or(file));
            let linked = kept.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::hard_link(file, &kept));
            match linked {
                Err(_) if kept.exists() && fs::read(file).ok() == fs::read(&kept).ok() => {}
                Err(_) if kept.exists() => return Err(not_ours(file)),
                Err(_) => _ = fs::copy(file, &kept).map_err(|_| not_ours(file))?,
                Ok(()) => {}
            }
        }
        uninterrupted(|| swap::finish(&staging, &self.path)).map_err(failed)?;
        self.made.clear();
        // `drop` would remove these too, but one at a time.
        let old = |file: &PathBuf| file.strip_prefix(&roots).map(|relative| old_roots.join(relative)).ok();
        let remove = |file: PathBuf| {
            _ = fs::remove_file(&file);
            _ = file.parent().map(fs::remove_dir);
        };
        let threads = previous.ours.len().clamp(1, REMOVING_THREADS);
        if let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            pool.install(|| previous.ours.par_iter().filter_map(old).for_each(remove));
        }
        Ok(())
    }
}

pub struct Previous {
    ours: Vec<PathBuf>,
    others: Vec<PathBuf>,
}

fn is_our_page(page: &Path) -> bool {
    fs::read_to_string(page).is_ok_and(|page| page.contains("id=\"terragucci-report\""))
}

/// Whether a file has the name of one of a report's optional files, but was written by something else.
fn is_foreign(file: &Path) -> bool {
    let signs =
        [("issue.md", "<!-- terragucci:"), ("wave.json", "\"terragucci.run/"), ("intent.json", "\"terragucci.intent/")];
    let sign = signs.iter().find(|(name, _)| file.ends_with(name));
    sign.is_some_and(|(_, sign)| fs::read(file).is_ok_and(|text| !String::from_utf8_lossy(&text).contains(sign)))
}

fn not_ours(file: &Path) -> Error {
    Error::usage(format!("{} is in the way, and no terragucci report wrote it", file.display()))
        .with_hint("move it, or choose another folder with --out")
}

impl Drop for RunDirectory {
    fn drop(&mut self) {
        if !swap::is_unfinished(&self.staging()) {
            _ = fs::remove_dir_all(self.staging());
        }
        for folder in &self.made {
            _ = fs::remove_dir(folder);
        }
    }
}
