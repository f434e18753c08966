//! The engine's host: real files, all cores and a progress bar.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use terragucci_core::{Host, MAX_INPUT_BYTES, Phase, WriteParts, too_large_error};

use crate::console::io_cause;
use crate::run_directory::RunDirectory;
use crate::{Result, saved_plan};

/// Work that ends sooner than this shows no bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

pub enum InputSource {
    File(PathBuf),
    /// The bytes of what can be read only once, such as a pipe, or the error of what cannot be read.
    Read(Result<Vec<u8>>),
}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| io_cause(&error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    if size > MAX_INPUT_BYTES { Err(too_large_error()) } else { read_all(file, size as usize) }
}

pub fn read_all(reader: impl Read, expected: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).map_err(|error| io_cause(&error))?;
    if bytes.len() as u64 > MAX_INPUT_BYTES { Err(too_large_error()) } else { Ok(bytes) }
}

pub struct Files<'a> {
    sources: &'a [InputSource],
    out: Option<&'a RunDirectory>,
    binary: Option<String>,
    started: Instant,
    /// The phase, the steps of it that are done, and its bar once there is one.
    progress: Mutex<(Phase, u64, Option<ProgressBar>)>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a [InputSource], out: &'a RunDirectory, binary: Option<String>) -> Self {
        Self { out: Some(out), ..Self::unstored(sources, binary) }
    }

    /// A host that keeps none of a report's files.
    pub fn unstored(sources: &'a [InputSource], binary: Option<String>) -> Self {
        Self { sources, out: None, binary, started: Instant::now(), progress: Mutex::new((Phase::Reading, 0, None)) }
    }
}

impl Host for Files<'_> {
    fn read(&self, input: usize) -> Result<Vec<u8>> {
        match &self.sources[input] {
            InputSource::File(path) => read_file(path),
            InputSource::Read(bytes) => bytes.clone(),
        }
    }

    fn store(&self, path: &str, write: &mut WriteParts<'_>) -> Result<()> {
        match self.out {
            Some(out) => out.write(path, write),
            None => {
                write(&mut |_| {});
                Ok(())
            }
        }
    }

    fn convert(&self, input: usize) -> Option<Result<Vec<u8>>> {
        let InputSource::File(path) = &self.sources[input] else { return None };
        saved_plan::convert(path, self.binary.as_deref())
    }

    fn saved_plan_time(&self, input: usize) -> Option<String> {
        let InputSource::File(path) = &self.sources[input] else { return None };
        saved_plan::time(path)
    }

    fn each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).into_par_iter().for_each(work);
    }

    fn progress(&self, phase: Phase, total: usize) {
        let Ok(mut progress) = self.progress.lock() else { return };
        let (current, done, bar) = &mut *progress;
        *done = if std::mem::replace(current, phase) == phase { *done + 1 } else { 1 };
        if *done == total as u64 {
            if let Some(bar) = bar.take() {
                bar.finish_and_clear();
            }
        } else if self.started.elapsed() > PROGRESS_DELAY {
            bar.get_or_insert_with(|| new_bar(phase, total)).set_position(*done);
        }
    }
}

/// It draws only on a terminal.
fn new_bar(phase: Phase, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}");
    let bar = ProgressBar::new(total as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.with_message(if phase == Phase::Reading { "Reading files" } else { "Reporting roots" })
}
