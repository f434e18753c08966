//! From the arguments of `report` to the files that they stand for.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use terragucci_core::{Folder, Input, stored_plan_error};
use terragucci_model::Error;
use walkdir::{DirEntry, WalkDir};

use crate::console::io_cause;
use crate::host::{InputSource, read_all, read_file};
use crate::run_directory::{holds_report, stored_in};

#[derive(Default)]
pub struct Found {
    pub inputs: Vec<Input>,
    pub sources: Vec<InputSource>,
    earlier: EarlierReports,
}

/// `piped` is standard input, if that has been read already.
pub fn discover(arguments: &[OsString], mut piped: Option<Vec<u8>>) -> crate::Result<Found> {
    let mut found = Found::default();
    let arguments: Vec<_> = arguments.iter().map(|argument| split_name(argument)).collect();
    if arguments.iter().filter(|(_, path)| path == Path::new("-")).count() > 1 {
        return Err(
            Error::usage("standard input is given twice").with_hint("give `-` once, or save each plan to a file")
        );
    }
    for (name, path) in &arguments {
        if path == Path::new("-") {
            let input = Input::named(name.as_deref().unwrap_or("."), "standard input");
            found.add(input, InputSource::Read(piped.take().map_or_else(|| read_all(std::io::stdin().lock(), 0), Ok)));
        } else if path.is_dir() {
            found.add_folder(name.as_deref(), path, arguments.len() > 1);
        } else {
            found.add_file(name.as_deref(), path);
        }
    }
    Ok(found)
}

pub fn is_input(argument: &OsStr) -> bool {
    let (_, path) = split_name(argument);
    path == Path::new("-") || path.exists()
}

/// `NAME=PATH`, unless the whole argument is a path that exists.
fn split_name(argument: &OsStr) -> (Option<String>, PathBuf) {
    use clap_lex::OsStrExt;
    match argument.split_once("=").filter(|(name, _)| !name.is_empty() && !Path::new(argument).exists()) {
        Some((name, path)) => (Some(text(name)), path.into()),
        None => (None, argument.into()),
    }
}

/// A name as text, with `%XX` for each byte that is not UTF-8, so that two names never become one.
fn text(name: impl AsRef<OsStr>) -> String {
    let mut out = String::new();
    for chunk in name.as_ref().as_encoded_bytes().utf8_chunks() {
        out.push_str(chunk.valid());
        out.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    out
}

/// A path inside the current folder is named from there, however it was typed.
fn from_here(path: &Path) -> String {
    static HERE: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_dir().ok());
    text(HERE.as_ref().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path))
}

/// The files that each earlier report stored, by its folder. `None` for a report too damaged to say.
#[derive(Default)]
struct EarlierReports(HashMap<PathBuf, Option<HashSet<PathBuf>>>);

impl EarlierReports {
    fn stored(&mut self, file: &Path) -> bool {
        let file = file.canonicalize().unwrap_or_else(|_| file.into());
        let mut folders = file.ancestors().filter(|folder| folder.ends_with("roots")).filter_map(Path::parent);
        folders.any(|folder| {
            let files = self
                .0
                .entry(folder.into())
                .or_insert_with(|| if holds_report(folder) { stored_in(folder) } else { Some(HashSet::new()) });
            files.as_ref().is_none_or(|files| files.contains(&file))
        })
    }
}

impl Found {
    fn add(&mut self, input: Input, source: InputSource) {
        self.inputs.push(input);
        self.sources.push(source);
    }

    fn add_file(&mut self, name: Option<&str>, path: &Path) {
        let input = name.map_or_else(|| Input::file(&from_here(path)), |name| Input::named(name, &text(path)));
        if self.earlier.stored(path) {
            return self.add(input, InputSource::Read(Err(stored_plan_error())));
        }
        if !path.is_file() {
            // A pipe can be read only once.
            let input = if name.is_none() && path.starts_with("/dev") {
                Input::named(&text(path.file_name().unwrap_or_default()), &text(path))
            } else {
                input
            };
            return self.add(input, InputSource::Read(read_file(path)));
        }
        if let Some(beside) = text_beside(path) {
            self.add(input.text_beside(&text(&beside)), InputSource::File(beside));
        }
        self.add(input, InputSource::File(path.into()));
    }

    fn add_folder(&mut self, name: Option<&str>, folder: &Path, among_others: bool) {
        let own_path = from_here(folder);
        let named = Folder { name, among_others: among_others.then_some(&own_path) };
        let input = |path: &Path, file_name: &str| {
            named.input(&(text(path.strip_prefix(folder).unwrap_or(path)) + file_name), &from_here(path))
        };
        // Resolving a path is slow, so it is done only where a folder called `roots` may lie above it.
        let is_under_roots = folder.canonicalize().is_ok_and(|folder| folder.iter().any(|name| name == "roots"));
        let may_be_stored = |entry: &DirEntry| {
            is_under_roots || entry.path_is_symlink() || entry.path().iter().any(|name| name == "roots")
        };
        // A link to a folder is followed only if the walk does not reach that folder another way.
        let mut walked: HashSet<_> = folder.canonicalize().into_iter().collect();
        let is_wanted = |entry: &DirEntry| {
            if entry.depth() == 0 || !entry.file_type().is_dir() {
                return true;
            }
            let mut is_new =
                |target: PathBuf| !target.ancestors().any(|above| walked.contains(above)) && walked.insert(target);
            !entry.file_name().to_str().is_some_and(Folder::is_passed_over)
                && (!entry.path_is_symlink() || entry.path().canonicalize().is_ok_and(&mut is_new))
        };
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if may_be_stored(&entry) && self.earlier.stored(entry.path()) => {}
                Ok(entry) if entry.file_type().is_file() && is_candidate(entry.path()) => {
                    self.add(input(entry.path(), ""), InputSource::File(entry.into_path()));
                }
                Ok(_) => {}
                Err(error) => match (error.path(), error.io_error()) {
                    // What cannot be listed may hold a plan.
                    (Some(path), Some(cause)) if path.is_dir() => {
                        self.add(input(path, "/plan.json"), InputSource::Read(Err(io_cause(cause))))
                    }
                    (Some(path), Some(cause)) if is_candidate(path) => {
                        self.add(input(path, ""), InputSource::Read(Err(io_cause(cause))))
                    }
                    _ => {}
                },
            }
        }
    }
}

fn is_candidate(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_report_file = (name == "summary.txt" || name == "report.json") && path.parent().is_some_and(holds_report);
    Input::is_candidate(&text(name)) && !is_report_file
}

/// Finds a plan's human-readable text: the file of the same name that ends in `.txt`, else `plan.txt` if no other plan
/// in the folder could own it.
fn text_beside(plan: &Path) -> Option<PathBuf> {
    let plain =
        if plan.extension().is_some_and(|extension| extension == "gz") { plan.with_extension("") } else { plan.into() };
    let (own, generic) = (plain.with_extension("txt"), plan.with_file_name("plan.txt"));
    let is_only_plan = || {
        let files = fs::read_dir(plan.with_file_name(".")).into_iter().flatten().flatten();
        files.filter(|file| text(file.file_name()).contains(".json")).count() <= 1
    };
    let is_generic = Input::is_generic_name(&text(plan.file_name()?));
    let beside = if own.is_file() {
        own
    } else {
        Some(generic).filter(|text| text.is_file() && (is_generic || is_only_plan()))?
    };
    (beside != plan).then_some(beside)
}
