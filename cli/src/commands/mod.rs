//! One module for each command, and what several of them share.

#[cfg(unix)]
pub mod answer;
#[cfg(unix)]
mod apply;
#[cfg(unix)]
mod apply_verdict;
#[cfg(unix)]
pub mod comment;
#[cfg(unix)]
pub mod config;
pub mod describe;
pub mod diff;
#[cfg(unix)]
pub mod drift_issue;
#[cfg(unix)]
pub mod ephemeral;
#[cfg(unix)]
pub mod init;
#[cfg(unix)]
pub mod merge;
pub mod outputs;
#[cfg(unix)]
pub mod plan_note;
pub mod report;
#[cfg(unix)]
pub mod respond;
#[cfg(unix)]
pub mod roots;
pub mod show;
#[cfg(unix)]
pub mod stage;
#[cfg(unix)]
pub mod store;
pub mod verify;

use std::path::{Path, PathBuf};

use terragucci_core::decode_text;
use terragucci_embed::VIEWER;
use terragucci_model::Report;

use crate::{Result, host};

/// Runs `read` on the text of a report file, of the one in a folder, or of standard input. Errors name the file.
fn with_report_text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let path = report_file(path);
    let bytes =
        if path == Path::new("-") { host::read_all(std::io::stdin().lock(), 0) } else { host::read_file(&path) };
    bytes.and_then(decode_text).and_then(|text| read(&text)).map_err(|error| error.about(path.display()))
}

fn report_file(given: &Path) -> PathBuf {
    if given.is_dir() { given.join("report.json") } else { given.into() }
}

fn read_report(path: &Path) -> Result<Report> {
    with_report_text(path, Report::parse)
}

/// For when the process is about to end: freeing a large report piece by piece is slow.
fn abandon<T>(value: T) {
    std::mem::forget(value);
}

/// The run directory that is `given`, or that a given file is in.
#[cfg(unix)]
fn report_folder(given: &Path) -> &Path {
    let folder = given.parent().filter(|_| given.is_file()).unwrap_or(given);
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// For the commands that work on a pull request's plan. `given` is where the user said that the report is.
#[cfg(unix)]
fn require_plan(report: &Report, given: &Path) -> Result<()> {
    if report.run.stage == terragucci_model::schema::Stage::Plan && report.format().has_plans() {
        return Ok(());
    }
    let error = terragucci_model::Error::usage("this is not the report of a plan");
    Err(error.about(given.display()).with_hint("give that of `stage tf-plan`"))
}
