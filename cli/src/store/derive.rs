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

/// Runs of one project that are to be merged into its documents.
pub(super) struct Merge<'a> {
    pub store: &'a Store,
    /// The project's folder.
    pub folder: &'a str,
    pub runs: Vec<&'a RunFacts>,
    /// Set for a rebuild, in which `runs` are all that the project has, and the documents forget any other.
    pub rebuild: Option<IsStored<'a>>,
}

impl Merge<'_> {
    fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }

    /// Updates every document, also after one has failed. Returns the index if it was written, and the first error.
    pub fn all(&self) -> (Option<RunIndex>, Result<()>) {
        let index = self.index();
        let views = self.views();
        let others = [
            self.document::<Inventory>(),
            self.document::<Changes>(),
            self.document::<States>(),
            self.document::<Edges>(),
            self.document::<Roots>(),
        ];
        (index.clone().ok(), [index.map(drop), views].into_iter().chain(others).collect())
    }

    fn index(&self) -> Result<RunIndex> {
        let key = self.key(RunIndex::FILE);
        let index = self.store.update(&key, |index: &mut RunIndex| {
            if let Some(is_stored) = self.rebuild {
                index::keep_only(index, is_stored);
            }
            for (day, rows) in index::add_runs(index, self.runs.iter().map(|run| run.row.clone())) {
                let archive = self.store.update(&self.key(&index::archive_key(&day)), |archive: &mut RunIndex| {
                    if let Some(is_stored) = self.rebuild {
                        index::keep_only(archive, is_stored);
                    }
                    index::add_rows(archive, rows.clone());
                    Ok(())
                })?;
                index::count_archived(index, &day, archive.reports.len());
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
            if let Some(is_stored) = self.rebuild {
                document.keep_only(is_stored);
            }
            document.add(&self.runs);
            Ok(())
        };
        self.store.update(&key, update).map(drop)
    }

    fn views(&self) -> Result<()> {
        let mut by_commit = BTreeMap::<_, Vec<_>>::new();
        for view in self.runs.iter().flat_map(|run| &run.view) {
            by_commit.entry(&view.commit).or_default().push(view);
        }
        each(&Vec::from_iter(by_commit.into_values()), |views| self.store.add_views(views)).map(drop)
    }

    /// Writes the pages that compare a run with the one before it. `wanted` gets a page's key and its two rows.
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
            for view in views {
                merge_view(stored, view);
            }
            Ok(())
        })?;
        self.write_page(&key, view, StorePage::Run)
    }

    pub fn set_due(&self, project: &str, due: &RootList) -> Result<()> {
        let update = |stored: &mut Roots| {
            // The same list at a later time says nothing new, and a rebuild could not bring that time back.
            if stored.due.as_ref().is_none_or(|stored| stored.roots != due.roots) {
                roots::set_due(stored, due);
            }
            roots::end_reverted_failures(stored, due);
            Ok(())
        };
        self.update(&format!("{}/{}", project_key(project), Roots::FILE), update).map(drop)
    }

    pub fn update_environments(&self, project: &str, list: impl FnMut(&mut Environments) -> Result<()>) -> Result<()> {
        self.update(&format!("{}/{}", project_key(project), Environments::FILE), list)?;
        self.name_project_with_environments(project)
    }

    pub(super) fn name_project_with_environments(&self, project: &str) -> Result<()> {
        let top = self.update(RunIndex::FILE, |top: &mut RunIndex| {
            index::add_project_with_environments(top, project);
            Ok(())
        })?;
        self.write_page(RunIndex::FILE, top, StorePage::Index)
    }

    /// The projects' indexes are read after the top one, so that no writer puts older rows over newer ones.
    pub(super) fn update_top(&self, folders: &[&str], rebuild: Option<IsStored<'_>>) -> Result<()> {
        let mut has_lost_rows = false;
        let top = self.update(RunIndex::FILE, |top: &mut RunIndex| {
            if let Some(is_stored) = rebuild {
                index::keep_only(top, is_stored);
            }
            let indexes = each(folders, |folder| self.read::<RunIndex>(&format!("{folder}/{}", RunIndex::FILE)))?;
            has_lost_rows = indexes.iter().flatten().any(|index| index::has_lost_rows(index, top));
            index::add_projects(top, indexes.iter().flatten());
            Ok(())
        })?;
        self.put_if("estate.html", NO_ESTATE_YET.as_bytes(), Condition::Absent)?;
        if has_lost_rows {
            crate::console::warning(
                "a project's index lacks runs that the top one lists; `terragucci reindex` brings them back",
            );
        }
        self.write_page(RunIndex::FILE, top, StorePage::Index)
    }
}
