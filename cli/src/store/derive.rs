//! Merging runs into the documents that derive from them.

use std::collections::BTreeMap;

use terragucci_core::render;
use terragucci_embed::VIEWER;
use terragucci_store::keys::{comparison_key, comparisons, project_key, view_folder};
use terragucci_store::*;
use terragucci_view::dashboard::StorePage;

use super::{Store, each};
use crate::Result;
use crate::bucket::Condition;

/// Some runs of one project. In a rebuild they are all, and the documents forget every other.
pub(super) struct Merge<'a> {
    pub store: &'a Store,
    /// The project's folder.
    pub folder: &'a str,
    pub runs: Vec<&'a RunFacts>,
    pub rebuild: Option<IsStored<'a>>,
}

impl Merge<'_> {
    fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }

    /// One document's fault keeps no other from its update. The index is given if it could be written.
    pub fn all(&self) -> (Option<RunIndex>, Result<()>) {
        let (index, views) = (self.index(), self.views());
        let others = [
            self.document::<Inventory>(),
            self.document::<Changes>(),
            self.document::<States>(),
            self.document::<Edges>(),
        ];
        (index.clone().ok(), [index.map(drop), views].into_iter().chain(others).collect())
    }

    fn index(&self) -> Result<RunIndex> {
        let key = self.key(RunIndex::FILE);
        let index = self.store.update(&key, |index: &mut RunIndex| {
            self.rebuild.into_iter().for_each(|is_stored| index.keep_only(is_stored));
            for (day, rows) in index.add_runs(self.runs.iter().map(|run| run.row.clone())) {
                let archive = self.store.update(&self.key(&archive_key(&day)), |archive: &mut RunIndex| {
                    self.rebuild.into_iter().for_each(|is_stored| archive.keep_only(is_stored));
                    archive.add_rows(rows.clone());
                    Ok(())
                })?;
                index.count_archived(&day, archive.reports.len());
            }
            Ok(())
        })?;
        self.store.write_page(&key, index.clone(), StorePage::Index).map(|()| index)
    }

    fn document<D: Derived>(&self) -> Result<()> {
        let key = self.key(D::FILE);
        if !self.runs.iter().any(|run| D::is_changed_by(run))
            && (self.rebuild.is_none() || self.store.get(&key)?.is_none())
        {
            return Ok(());
        }
        let update = |document: &mut D| {
            self.rebuild.into_iter().for_each(|is_stored| document.keep_only(is_stored));
            document.add(&self.runs);
            Ok(())
        };
        self.store.update(&key, update).map(drop)
    }

    fn views(&self) -> Result<()> {
        let mut by_commit = BTreeMap::<_, Vec<_>>::new();
        self.runs
            .iter()
            .flat_map(|run| &run.view)
            .for_each(|view| by_commit.entry(&view.commit).or_default().push(view));
        each(&Vec::from_iter(by_commit.into_values()), |views| self.store.add_views(views)).map(drop)
    }

    /// The pages that compare a run with the one before it, for the pairs that are `wanted` by their key.
    pub fn comparisons(&self, index: &RunIndex, wanted: impl Fn(&str, [&Row; 2]) -> bool) -> Result<()> {
        let mut pairs = comparisons(index);
        pairs.retain(|(run, before)| wanted(&self.key(&comparison_key(run, before)), [run, before]));
        let write = |(run, before): &(&Row, &Row)| {
            // A report that is gone or damaged has no comparison, and `reindex` names it.
            let [new, old] =
                [run, before].map(|row| self.store.find_report(&self.key(&row.path), &row.finished).ok().flatten());
            let Some(((new, _), (old, _))) = new.zip(old) else { return Ok(()) };
            let page = render::comparison_page(&old, &new, &VIEWER);
            self.store.put_if(&self.key(&comparison_key(run, before)), page.as_bytes(), Condition::Absent).map(drop)
        };
        pairs.iter().try_for_each(write)
    }
}

impl Store {
    /// `views` are of one commit.
    pub fn add_views(&self, views: &[&RunView]) -> Result<()> {
        let Some(first) = views.first() else { return Ok(()) };
        let key = format!("{}/{}/{}", project_key(&first.project), view_folder(&first.commit), RunView::FILE);
        let view = self.update(&key, |stored: &mut RunView| {
            views.iter().for_each(|view| stored.add(view));
            Ok(())
        })?;
        self.write_page(&key, view, StorePage::Run)
    }

    pub fn list_copies(&self, project: &str, list: impl FnMut(&mut Environments) -> Result<()>) -> Result<()> {
        self.update(&format!("{}/{}", project_key(project), Environments::FILE), list)?;
        self.name_project_with_copies(project)
    }

    pub(super) fn name_project_with_copies(&self, project: &str) -> Result<()> {
        let top = self.update(RunIndex::FILE, |top: &mut RunIndex| {
            top.add_project_with_copies(project);
            Ok(())
        })?;
        self.write_page(RunIndex::FILE, top, StorePage::Index)
    }

    /// The projects' indexes are read after the top one, so that no writer puts older rows over newer ones.
    pub(super) fn update_top(&self, folders: &[&str], rebuild: Option<IsStored<'_>>) -> Result<()> {
        let mut has_lost_rows = false;
        let top = self.update(RunIndex::FILE, |top: &mut RunIndex| {
            rebuild.into_iter().for_each(|is_stored| top.keep_only(is_stored));
            let indexes = each(folders, |folder| self.read::<RunIndex>(&format!("{folder}/{}", RunIndex::FILE)))?;
            has_lost_rows = indexes.iter().flatten().any(|index| top.has_more_than(index));
            top.add_projects(indexes.iter().flatten());
            Ok(())
        })?;
        if has_lost_rows {
            crate::console::warning(
                "a project's index lacks runs that the top one lists; `terragucci reindex` brings them back",
            );
        }
        self.write_page(RunIndex::FILE, top, StorePage::Index)
    }
}
