//! Putting a run's files in the store, so that no attempt at it is lost.
//!
//! A first attempt goes into the run's folder, and overwrites nothing. From the second on, every attempt has a folder
//! under `attempts/`, and the run's folder is a copy of the newest. `report.json` is written last, so a folder
//! that has it is whole.

use std::path::Path;

use terragucci_core::{decode_text, render, stored_files};
use terragucci_embed::VIEWER;
use terragucci_model::Report;
use terragucci_store::keys::{attempt_id, run_of, stamp};
use terragucci_store::{Document, RunFacts, RunView, time};

use super::{Store, each};
use crate::bucket::Condition;
use crate::run_directory::{TOP_FILES, files_of};
use crate::{Result, host};

const REPORT: &str = "report.json";
/// The indexes link to it, so a folder that lacks it gets one.
const PAGE: &str = "report.html";

/// A run directory on this machine.
pub struct Local<'a> {
    pub folder: &'a Path,
    pub report: &'a Report,
    pub id: String,
}

impl Local<'_> {
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.folder.join(name);
        if name == PAGE && !path.exists() {
            return Ok(render::report_page(self.report, &VIEWER).into());
        }
        let bytes = host::read_file(&path).map_err(|error| error.about(path.display()))?;
        // Whatever encoding the report was saved in, the store has it in one.
        if name == REPORT { decode_text(bytes).map(String::into_bytes) } else { Ok(bytes) }
    }
}

fn parse(bytes: &[u8]) -> Result<Report> {
    Report::parse(&decode_text(bytes.into())?)
}

impl Store {
    /// The ids of a run's attempts, oldest first; none while it has had only one.
    pub(super) fn attempts(&self, run: &str) -> Result<Vec<String>> {
        let folder = format!("{run}/attempts");
        let id = |key: &String| Some(key.strip_prefix(&folder)?.strip_suffix("/report.json")?[1..].to_owned());
        Ok(self.list(&folder)?.iter().filter_map(id).filter(|id| !id.contains('/')).collect())
    }

    pub(super) fn place(&self, run: &str, local: &Local<'_>) -> Result<()> {
        // The attempts are listed again after the write: an upload that began a second one meanwhile may have missed ours.
        if self.attempts(run)?.is_empty() && self.put_whole(run, local)? && self.attempts(run)?.is_empty() {
            return Ok(());
        }
        self.put_whole(&format!("{run}/attempts/{}", local.id), local)?;
        self.keep_first(run)
    }

    /// Writes an attempt's files, and overwrites no file of another attempt. Returns whether the folder now holds ours.
    fn put_whole(&self, folder: &str, local: &Local<'_>) -> Result<bool> {
        let own = local.read(REPORT)?;
        let mut names = files_of(local.folder);
        names.retain(|name| name != REPORT && name != PAGE);
        names.push(PAGE.into());
        let stored = self.get(&format!("{folder}/{REPORT}"))?;
        let is_same =
            |bytes: &Vec<u8>| *bytes == own || parse(bytes).is_ok_and(|report| attempt_id(&report) == local.id);
        if stored.as_ref().is_some_and(|bytes| !is_same(bytes)) {
            return Ok(false);
        }
        // `respond description` adds its result to a report that is already stored.
        let is_amended = local.report.intent.is_some() && stored.as_ref().is_some_and(|bytes| *bytes != own);
        let is_ours = stored.is_some() || run_of(folder) != folder;
        let put = |name: &String| {
            let (key, bytes) = (format!("{folder}/{name}"), local.read(name)?);
            if is_amended {
                return self.put(&key, &bytes).map(|()| true);
            }
            Ok(self.put_if(&key, &bytes, Condition::Absent)? || is_ours || self.get(&key)? == Some(bytes))
        };
        Ok(each(&names, put)?.into_iter().all(|is_put| is_put) && put(&REPORT.into())?)
    }

    /// Copies the attempt in the run's folder to `attempts/`, before a later attempt replaces it.
    pub(super) fn keep_first(&self, run: &str) -> Result<()> {
        let key = format!("{run}/{REPORT}");
        let Some(bytes) = self.get(&key)? else { return Ok(()) };
        let Ok(report) = parse(&bytes) else { return self.set_aside(&key, &bytes) };
        let id = attempt_id(&report);
        if self.attempts(run)?.contains(&id) {
            return Ok(());
        }
        self.copy(run, &format!("{run}/attempts/{id}"), &bytes, |key, bytes| {
            self.put_if(key, bytes, Condition::Absent).map(drop)
        })
    }

    /// Makes the run's folder a copy of this attempt's.
    pub(super) fn copy_to_run_folder(&self, run: &str, id: &str) -> Result<()> {
        let from = format!("{run}/attempts/{id}");
        let report = self.get(&format!("{from}/{REPORT}"))?;
        report.map_or(Ok(()), |report| self.copy(&from, run, &report, |key, bytes| self.put(key, bytes)))
    }

    fn copy(&self, from: &str, to: &str, report: &[u8], put: impl Fn(&str, &[u8]) -> Result<()> + Sync) -> Result<()> {
        let mut names = stored_files(&String::from_utf8_lossy(report)).unwrap_or_default();
        names.retain(|name| name.starts_with("roots/") && !name.split('/').any(|part| matches!(part, "" | "." | "..")));
        names.extend(TOP_FILES.iter().filter(|name| **name != REPORT).map(|name| (*name).into()));
        each(&names, |name| {
            self.get(&format!("{from}/{name}"))?.map_or(Ok(()), |bytes| put(&format!("{to}/{name}"), &bytes))
        })?;
        put(&format!("{to}/{REPORT}"), report)
    }

    pub(super) fn report_in(&self, folder: &str) -> Result<Option<Report>> {
        let key = format!("{folder}/{REPORT}");
        self.get(&key)?.map(|bytes| parse(&bytes).map_err(|error| error.about(self.name(&key)))).transpose()
    }

    /// The report that ended at this time, and its folder, also if a rerun has moved it from `folder`.
    pub(super) fn find_report(&self, folder: &str, finished: &str) -> Result<Option<(Report, String)>> {
        if let Some(report) =
            self.report_in(folder)?.filter(|report| time::parse(&report.run.finished) == time::parse(finished))
        {
            return Ok(Some((report, folder.into())));
        }
        let run = run_of(folder);
        let Some(id) = self.attempts(run)?.into_iter().rfind(|id| id.starts_with(&stamp(finished))) else {
            return Ok(None);
        };
        let folder = format!("{run}/attempts/{id}");
        Ok(self.report_in(&folder)?.map(|report| (report, folder)))
    }

    /// `path` is what the documents are to call the report in `folder`.
    pub(super) fn facts_of(&self, report: &Report, folder: &str, path: &str) -> Result<RunFacts> {
        let view = (report.run.wave.is_some()).then(|| self.get(&format!("{folder}/wave.json"))).transpose()?.flatten();
        Ok(RunFacts::new(report, path, view.and_then(|bytes| RunView::parse(&decode_text(bytes).ok()?).ok())))
    }
}
