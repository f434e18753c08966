//! The caller's files and folders as the engine's inputs, by the rules of the command line.

use std::collections::HashSet;

use serde::Deserialize;
use terragucci_core::{Error, Folder, Input, decode_text, stored_files};

/// One file, or with `files` a folder. Contents are numbered in the order in which they are listed.
#[derive(Deserialize)]
pub struct Given {
    path: Option<String>,
    root: Option<String>,
    files: Option<Vec<String>>,
}

/// The engine's inputs, and for each the number by which JavaScript knows its content.
pub fn inputs(given: &[Given], read: impl Fn(usize) -> Result<Vec<u8>, Error>) -> (Vec<Input>, Vec<usize>) {
    let mut inputs = Vec::new();
    // The number of the current item's first content.
    let mut first = 0;
    for Given { path, root, files } in given {
        let label = path.as_deref().or(root.as_deref()).unwrap_or_default();
        let Some(files) = files else {
            inputs.push((root.as_ref().map_or_else(|| Input::file(label), |root| Input::named(root, label)), first));
            first += 1;
            continue;
        };
        let files: Vec<_> = files.iter().map(|file| file.replace('\\', "/")).collect();
        let earlier = outputs_of_earlier_reports(&files, |at| read(first + at));
        let folder = Folder { name: root.as_deref(), among_others: path.as_deref().filter(|_| given.len() > 1) };
        for (at, file) in files.iter().enumerate().filter(|(_, file)| is_wanted(file) && !earlier.contains(*file)) {
            let label = if label.is_empty() { file.clone() } else { format!("{}/{file}", label.trim_end_matches('/')) };
            inputs.push((folder.input(file, &label), first + at));
        }
        first += files.len();
    }
    inputs.into_iter().unzip()
}

fn is_wanted(file: &str) -> bool {
    let mut segments = file.rsplit('/');
    segments.next().is_some_and(Input::is_candidate) && !segments.any(Folder::is_passed_over)
}

/// The files that earlier reports in the folder wrote. They include redacted copies of plans, which would otherwise be
/// read as more roots.
fn outputs_of_earlier_reports(files: &[String], read: impl Fn(usize) -> Result<Vec<u8>, Error>) -> HashSet<String> {
    let mut written = HashSet::new();
    for (at, file) in files.iter().enumerate() {
        let Some(folder) = file.strip_suffix("report.json").filter(|rest| rest.is_empty() || rest.ends_with('/'))
        else {
            continue;
        };
        if let Some(stored) = read(at).and_then(decode_text).ok().and_then(|text| stored_files(&text)) {
            let names = stored.iter().map(String::as_str).chain(["report.json", "summary.txt"]);
            written.extend(names.map(|name| format!("{folder}{name}")));
        }
    }
    written
}
