//! Building every derived document again from the stored reports.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::render;
use terragucci_embed::VIEWER;
use terragucci_model::{Error, ErrorKind};
use terragucci_store::keys::{listed_attempts, project_key, run_of, run_path, trace_page};
use terragucci_store::{Document, Environments, RunFacts, RunIndex, time};

use super::derive::Merge;
use super::{AT_ONCE, Store};
use crate::Result;
use crate::bucket::Condition;
use crate::stage::schedule;

#[derive(Default)]
pub struct Reindexed {
    pub runs: usize,
    pub projects: usize,
    /// The reports that could not be read. Their rows are gone.
    pub faults: Vec<Error>,
}

/// The folders of runs and attempts. A folder under `roots/` can hold a `report.json` too, so the name is checked.
fn run_folders(keys: &[String]) -> BTreeSet<&str> {
    let folders =
        keys.iter().filter_map(|key| key.strip_suffix("/report.json")).filter(|folder| !folder.starts_with("views/"));
    folders.filter(|folder| run_of(folder).rsplit('/').next().is_some_and(|name| name.starts_with("tf-"))).collect()
}

impl Store {
    pub fn reindex(&mut self) -> Result<Reindexed> {
        self.replaces_damaged = true;
        let mut keys = self.list("")?;
        loop {
            let done = self.rebuild(&keys)?;
            // The rebuild may have dropped the rows of a run that was uploaded meanwhile.
            let earlier = std::mem::replace(&mut keys, self.list("")?);
            if run_folders(&earlier) == run_folders(&keys) {
                return Ok(done);
            }
        }
    }

    fn rebuild(&self, keys: &[String]) -> Result<Reindexed> {
        let folders = run_folders(keys);
        let runs = Vec::from_iter(folders.iter().map(|folder| run_of(folder)).collect::<BTreeSet<_>>());
        let mut projects = BTreeMap::<_, Vec<_>>::new();
        let mut done = Reindexed::default();
        for found in schedule::each(&runs, AT_ONCE, |_, run| self.read_run(run, keys)) {
            for facts in found? {
                match facts {
                    Ok(facts) => projects.entry(project_key(&facts.row.project)).or_default().push(facts),
                    Err(fault) => done.faults.push(fault),
                }
            }
        }
        done.runs = projects.values().map(Vec::len).sum();
        done.projects = projects.len();
        if runs.is_empty() {
            return Ok(done);
        }
        // A project whose reports are all gone still has documents to empty.
        let listed = self.read::<RunIndex>(RunIndex::FILE).ok().flatten().unwrap_or_default();
        for row in &listed.reports {
            projects.entry(project_key(&row.project)).or_default();
        }
        let mut everywhere = BTreeSet::new();
        for (folder, runs) in &projects {
            let stored = runs
                .iter()
                .flat_map(|run| [run_of(&run.row.path), ""].map(|path| (path, time::parse(&run.row.finished))));
            let stored: BTreeSet<_> = stored.collect();
            everywhere.extend(stored.iter().map(|(path, at)| (format!("{folder}/{path}"), *at)));
            let is_stored = |path: &str, finished: &str| stored.contains(&(run_of(path), time::parse(finished)));
            let merge = Merge { store: self, folder, runs: runs.iter().collect(), rebuild: Some(&is_stored) };
            let (index, merged) = merge.all();
            merged?;
            if let Some(index) = index {
                merge.comparisons(&index, |key, _| keys.binary_search_by(|it| it.as_str().cmp(key)).is_err())?;
            }
        }
        let is_stored = |path: &str, finished: &str| everywhere.contains(&(run_of(path).into(), time::parse(finished)));
        self.update_top(&Vec::from_iter(projects.keys().map(String::as_str)), Some(&is_stored))?;
        let lists = keys.iter().filter(|key| key.rsplit('/').next() == Some(Environments::FILE));
        for list in lists.filter_map(|key| self.read::<Environments>(key).ok().flatten()) {
            self.name_project_with_environments(&list.project)?;
        }
        Ok(done)
    }

    /// The facts of each attempt at a run, or what is wrong with it. Also writes the files that an interrupted upload
    /// left out.
    fn read_run(&self, run: &str, keys: &[String]) -> Result<Vec<Result<RunFacts>>> {
        let has = |key: String| keys.binary_search(&key).is_ok();
        let attempts = format!("{run}/attempts/");
        let mut ids = Vec::new();
        if keys.get(keys.partition_point(|key| *key < attempts)).is_some_and(|key| key.starts_with(&attempts)) {
            self.keep_first(run)?;
            ids = self.attempts(run)?;
        }
        let listed = listed_attempts(&ids);
        let folders =
            if ids.is_empty() { vec![run.into()] } else { listed.iter().map(|id| format!("{attempts}{id}")).collect() };
        let mut found = Vec::new();
        for folder in folders {
            let report = match self.report_in(&folder) {
                Err(error) if error.kind() == ErrorKind::Io => return Err(error),
                Err(fault) => {
                    found.push(Err(fault.with_hint("upload that run again, or delete its folder")));
                    continue;
                }
                Ok(report) => report.unwrap_or_default(),
            };
            let path =
                run_path(&report.run).ok().filter(|path| run == format!("{}/{path}", project_key(&report.run.project)));
            let Some(path) = path else {
                let fault =
                    Error::input("this is not where its project, time and commit put it").about(self.name(&folder));
                found.push(Err(fault.with_hint("check --bucket-prefix, or upload that folder")));
                continue;
            };
            if !has(format!("{folder}/report.html")) {
                let page = render::report_page(&report, &VIEWER);
                self.put_if(&format!("{folder}/report.html"), page.as_bytes(), Condition::Absent)?;
            }
            if let Some((key, page)) = trace_page(&report.run, &path) {
                self.put(&key, page.as_bytes())?;
            }
            let is_newest = listed.last().is_none_or(|id| folder.ends_with(id));
            let path = if is_newest { path } else { format!("{path}{}", &folder[run.len()..]) };
            found.push(Ok(self.facts_of(&report, &folder, &path)?));
        }
        if let Some(newest) = ids.last() {
            self.copy_to_run_folder(run, newest)?;
        }
        Ok(found)
    }
}
