//! Reading the projects' summary documents, for the estate.

use std::path::Path;

use jiff::Timestamp;
use terragucci_embed::STORE_VIEWER;
use terragucci_pipeline::settings::Listed;
use terragucci_store::keys::{encoded, project_key, view_folder};
use terragucci_store::{store_page, *};
use terragucci_view::dashboard::StorePage;

use super::{Store, each};
use crate::Result;

/// A project, and its own store if it has one.
pub struct Place {
    pub listed: Listed,
    own: Option<Result<Store>>,
}

impl Place {
    pub fn store<'a>(&'a self, shared: &'a Store) -> Result<&'a Store> {
        self.own.as_ref().map_or(Ok(shared), |own| own.as_ref().map_err(Clone::clone))
    }
}

/// Files at the top of the store, by name and text.
pub type Files = Vec<(&'static str, String)>;

impl Store {
    /// The projects that a config lists, else those of the top index.
    pub fn projects(&self, mut listed: Vec<Listed>, top: &Path) -> Result<Vec<Place>> {
        if listed.is_empty() {
            let names = index::projects(self.read(RunIndex::FILE)?.unwrap_or_default());
            listed.extend(names.into_iter().map(|name| Listed { name, ..Listed::default() }));
        }
        let own = |listed: &Listed| {
            Some(Self::open(listed.reports.as_ref()?, top))
                .filter(|own| !own.as_ref().is_ok_and(|own| own.is_same_as(self)))
        };
        Ok(listed.into_iter().map(|listed| Place { own: own(&listed), listed }).collect())
    }

    /// Adds the archived rows of these days to a project's index.
    pub(super) fn add_archive(&self, folder: &str, index: &mut RunIndex, days: &[String]) -> Result<()> {
        let archives = each(days, |day| self.read::<RunIndex>(&format!("{folder}/{}", index::archive_key(day))))?;
        if !archives.is_empty() {
            let newest = std::mem::take(&mut index.reports);
            index::add_rows(index, archives.into_iter().flatten().flat_map(|archive| archive.reports).chain(newest));
        }
        Ok(())
    }

    /// Adds the runs that upstream or an earlier release stored, which keep no `roots.json`. Each is opened only once.
    fn catch_up(&self, folder: &str, roots: &mut Roots, index: &RunIndex) -> Result<()> {
        let rows = roots::unmerged(roots, index);
        if rows.is_empty() {
            return Ok(());
        }
        let facts = |row: &&Row| {
            let found = self.find_report(&format!("{folder}/{}", row.path), &row.finished)?;
            found.map(|(report, folder)| self.facts_of(&report, &folder, &row.path)).transpose()
        };
        let runs = each(&rows, facts)?;
        let add = |roots: &mut Roots| {
            roots.add(&Vec::from_iter(runs.iter().flatten()));
            roots::set_merged(roots, rows.iter().copied());
            Ok(())
        };
        // A project's own store may be read-only here.
        _ = self.update(&format!("{folder}/{}", Roots::FILE), add);
        add(roots)
    }

    fn read_project(&self, documents: &mut ProjectDocuments, now: Timestamp) -> Result<()> {
        let folder = project_key(&documents.project);
        let mut faults = Vec::new();
        fn read<D: Document>(store: &Store, folder: &str, faults: &mut Vec<terragucci_model::Error>) -> Option<D> {
            store.read(&format!("{folder}/{}", D::FILE)).map_err(|error| faults.push(error)).ok().flatten()
        }
        documents.index = self.read(&format!("{folder}/{}", RunIndex::FILE))?;
        documents.environments = read(self, &folder, &mut faults).unwrap_or_default();
        documents.inventory = read(self, &folder, &mut faults).unwrap_or_default();
        documents.changes = read(self, &folder, &mut faults).unwrap_or_default();
        documents.states = read(self, &folder, &mut faults).unwrap_or_default();
        documents.edges = read(self, &folder, &mut faults).unwrap_or_default();
        documents.roots = read(self, &folder, &mut faults).unwrap_or_default();
        if let Some(index) = &documents.index {
            faults.extend(self.catch_up(&folder, &mut documents.roots, index).err());
        }
        let view = documents.applied_commit().map(|commit| format!("{folder}/{}", view_folder(commit)));
        documents.view = view.and_then(|folder| read(self, &folder, &mut faults));
        let days = archived_days(documents, now);
        if let Some(index) = &mut documents.index {
            self.add_archive(&folder, index, &days)?;
        }
        faults.into_iter().next().map_or(Ok(()), Err)
    }

    pub fn overview(&self, projects: &[Place], now: Timestamp) -> Result<Overview> {
        let read = |place: &Place| {
            let mut documents = ProjectDocuments { project: place.listed.name.clone(), ..ProjectDocuments::default() };
            let folder = project_key(&documents.project) + "/";
            let read = place.store(self).and_then(|store| {
                documents.base = if place.own.is_none() { Some(encoded(&folder)) } else { store.served_url(&folder) };
                store.read_project(&mut documents, now)
            });
            documents.error = read.err().map(|error| error.message().into());
            Ok(documents)
        };
        let record = self.get(AuditEntry::FILE)?.map(|bytes| Record::parse(&String::from_utf8_lossy(&bytes)));
        let summary = self.read(AuditSummary::FILE).ok().flatten();
        Ok(overview(&each(projects, read)?, record.as_ref(), summary.as_ref(), now))
    }

    pub fn has_estate(&self) -> Result<bool> {
        Ok(self.get(Estate::FILE)?.is_some())
    }

    pub fn put_all(&self, files: &Files) -> Result<()> {
        files.iter().try_for_each(|(name, text)| self.put(name, text.as_bytes()))
    }
}

/// In the order in which to write them: the estate comes last, so that its links work as soon as it is there.
pub fn files_of(Overview { estate, history, dora }: Overview) -> Files {
    let page = |subject| store_page(&subject, &STORE_VIEWER);
    let history = history.map(|it| [(History::FILE, it.to_json()), ("history.html", page(StorePage::History(it)))]);
    let dora = [(Dora::FILE, dora.to_json()), ("dora.html", page(StorePage::Dora(dora)))];
    let estate = [(Estate::FILE, estate.to_json()), ("estate.html", page(StorePage::Estate(estate)))];
    history.into_iter().chain([dora, estate]).flatten().collect()
}
