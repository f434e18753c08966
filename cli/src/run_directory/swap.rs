//! Putting a staged report in the place of the previous one, by renames that a later run can finish.
//!
//! `report.json` is the first file to leave and the last to come, so the files beside it are always of the same run.

use std::fs;
use std::io::{ErrorKind, Result};
use std::path::{Path, PathBuf};

use super::{HANDOVER, TOP_FILES};

/// In the staging folder. Once it exists the new report is whole, and the previous one is on its way there.
pub const REPLACED: &str = "replaced";
/// In the staging folder. Once it exists all of the previous report is out of the way.
const CLEARED: &str = "cleared";

#[derive(Debug)]
enum Step {
    Mark(PathBuf),
    Move(PathBuf, PathBuf),
}

pub fn is_unfinished(staging: &Path) -> bool {
    staging.join(REPLACED).exists() && staging.join("report.json").exists()
}

/// Does the swap, or what is left of it. If a step fails, as on a full disk, those before it are taken back.
pub fn finish(staging: &Path, out: &Path) -> Result<()> {
    let mut taken = Vec::new();
    for step in steps(staging, out) {
        match take(&step) {
            Ok(true) => taken.push(step),
            Ok(false) => {}
            Err(error) => {
                _ = taken.iter().rev().try_for_each(take_back);
                return Err(error);
            }
        }
    }
    Ok(())
}

fn steps(staging: &Path, out: &Path) -> Vec<Step> {
    let names = || ["roots", HANDOVER].into_iter().chain(TOP_FILES);
    let mut steps = Vec::new();
    if !staging.join(CLEARED).exists() {
        steps.push(Step::Mark(staging.join(REPLACED)));
        steps.extend(names().rev().map(|name| Step::Move(out.join(name), staging.join(REPLACED).join(name))));
        steps.push(Step::Mark(staging.join(CLEARED)));
    }
    steps.extend(names().map(|name| Step::Move(staging.join(name), out.join(name))));
    steps
}

/// Whether there was anything to do.
fn take(step: &Step) -> Result<bool> {
    let done = match step {
        Step::Mark(folder) => fs::create_dir_all(folder),
        Step::Move(from, to) => fs::rename(from, to),
    };
    done.map(|()| true).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(false) } else { Err(error) })
}

fn take_back(step: &Step) -> Result<()> {
    match step {
        Step::Mark(folder) => fs::remove_dir(folder),
        Step::Move(from, to) => fs::rename(to, from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run_directory::{RunDirectory, STAGING};

    const OLD: [&str; 4] = ["report.json", "report.html", "issue.md", "roots/old/plan.json"];
    const NEW: [&str; 3] = ["report.json", "report.html", "roots/new/plan.json"];

    fn content(run: &str) -> String {
        format!(r#"{{"schema":"terragucci.report/v1","run":"{run}"}}"#)
    }

    fn holds_only(out: &Path, run: &str, files: &[&str]) -> bool {
        let is_right = |file| fs::read_to_string(out.join(file)).ok() == files.contains(file).then(|| content(run));
        OLD.iter().chain(&NEW).all(is_right)
    }

    fn staged(out: &Path) -> PathBuf {
        let staging = out.join(STAGING);
        let files =
            OLD.map(|file| (out.join(file), "old")).into_iter().chain(NEW.map(|file| (staging.join(file), "new")));
        for (file, run) in files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content(run)).unwrap();
        }
        staging
    }

    #[test]
    fn a_swap_that_stops_anywhere_mixes_no_runs_and_the_next_run_finishes_it() {
        for taken in 0..=steps("a".as_ref(), "b".as_ref()).len() {
            let folder = tempfile::tempdir().unwrap();
            let (out, staging) = (folder.path(), staged(folder.path()));
            for step in &steps(&staging, out)[..taken] {
                take(step).unwrap();
            }
            assert!(!out.join("report.json").exists() || holds_only(out, "old", &OLD) || holds_only(out, "new", &NEW));

            drop(RunDirectory::open(out).unwrap());
            assert!(if taken == 0 { holds_only(out, "old", &OLD) } else { holds_only(out, "new", &NEW) }, "{taken}");
            assert!(!staging.exists());
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_swap_that_fails_puts_the_previous_report_back() {
        let folder = tempfile::tempdir().unwrap();
        let (out, staging) = (folder.path(), staged(folder.path()));
        // Like a full disk, a dangling link keeps the mark from being made.
        std::os::unix::fs::symlink("nowhere", staging.join(CLEARED)).unwrap();
        assert!(finish(&staging, out).is_err());
        assert!(holds_only(out, "old", &OLD) && !is_unfinished(&staging));
    }
}
