//! Adding one run to a store.

use std::path::Path;

use terragucci_model::Report;
use terragucci_store::RunFacts;
use terragucci_store::keys::{attempt_id, listed_attempts, project_key, run_path, trace_page};

use super::Store;
use super::attempts::Local;
use super::derive::Merge;
use crate::bucket::{Condition, Version};
use crate::{Result, console};

/// A small object that only serves to try conditional writes on.
const PROBE: &str = ".terragucci-store";

impl Store {
    /// `report` is the one in `folder`. Gives the key of the folder that has it now.
    pub fn upload(&self, folder: &Path, report: &Report) -> Result<String> {
        let project = project_key(&report.run.project);
        let path = run_path(&report.run)?;
        let run = format!("{project}/{path}");
        let local = Local { folder, report, id: attempt_id(report) };
        self.warn_if_unconditional()?;
        self.place(&run, &local)?;
        if let Some((key, page)) = trace_page(&report.run, &path) {
            self.put(&key, page.as_bytes())?;
        }
        let mut ids = self.attempts(&run)?;
        loop {
            let runs = match ids.last() {
                None => vec![self.facts_of(report, &run, &path)?],
                Some(newest) => {
                    self.copy_to_run_folder(&run, newest)?;
                    self.facts_around(&local.id, &ids, &run, &path)?
                }
            };
            self.merge(&project, &runs)?;
            // If another attempt came meanwhile, what we wrote of ours is out of date.
            if std::mem::replace(&mut ids, self.attempts(&run)?) == ids {
                let is_earlier = ids.last().is_some_and(|newest| *newest != local.id);
                return Ok(if is_earlier { format!("{run}/attempts/{}", local.id) } else { run });
            }
        }
    }

    /// The facts of our attempt and of the one before it, whose rows must follow its move from the run's folder.
    fn facts_around(&self, own: &str, ids: &[String], run: &str, path: &str) -> Result<Vec<RunFacts>> {
        let listed = listed_attempts(ids);
        let at = listed.partition_point(|id| *id < own);
        let mut runs = Vec::new();
        for id in listed.iter().take(at + 1).skip(at.saturating_sub(1)) {
            let folder = format!("{run}/attempts/{id}");
            let path = if listed.last() == Some(id) { path.into() } else { format!("{path}/attempts/{id}") };
            runs.extend(self.report_in(&folder)?.map(|report| self.facts_of(&report, &folder, &path)).transpose()?);
        }
        Ok(runs)
    }

    fn merge(&self, project: &str, runs: &[RunFacts]) -> Result<()> {
        let merge = Merge { store: self, folder: project, runs: runs.iter().collect(), rebuild: None };
        let (index, merged) = merge.all();
        let Some(index) = index else { return merged };
        let is_ours = |row: &&terragucci_store::Row| runs.last().is_some_and(|run| run.row.path == row.path);
        [merged, self.update_top(&[project], None), merge.comparisons(&index, |_, rows| rows.iter().any(is_ours))]
            .into_iter()
            .collect()
    }

    fn warn_if_unconditional(&self) -> Result<()> {
        let stale = Version { tag: Some("\"0\"".into()), id: Some("1".into()) };
        let text = b"A terragucci report store.\n";
        let tries = || {
            self.put_if(PROBE, text, Condition::Absent)?;
            Ok(self.put_if(PROBE, text, Condition::Absent)? || self.put_if(PROBE, text, Condition::Still(&stale))?)
        };
        if !self.is_folder() && tries()? {
            console::warning(&format!(
                "{} ignores conditional writes, so uploads at the same time can lose rows; `terragucci reindex` brings them back",
                self.address
            ));
        }
        Ok(())
    }
}
