//! The summary documents of one project, as the estate reads them.

use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{Changes, Edges, Environments, Inventory, Roots, Row, RunIndex, RunView, States};
use terragucci_model::store_keys::encoded;

/// What was read of one project.
#[derive(Default)]
pub struct ProjectDocuments {
    pub project: String,
    /// The link to its folder, with a final slash, if there can be one.
    pub base: Option<String>,
    /// Includes the archived rows that the metrics need. `None` if there is no index, or if it could not be read.
    pub index: Option<RunIndex>,
    pub error: Option<String>,
    pub inventory: Inventory,
    pub changes: Changes,
    pub states: States,
    pub edges: Edges,
    pub roots: Roots,
    pub view: Option<RunView>,
    pub environments: Environments,
}

impl ProjectDocuments {
    pub(crate) fn link(&self, key: &str) -> Option<String> {
        Some(self.base.clone()? + &encoded(key))
    }

    pub(crate) fn report(&self, path: &str) -> Option<String> {
        self.link(&format!("{path}/report.html"))
    }

    /// Newest first.
    pub(crate) fn rows(&self) -> impl DoubleEndedIterator<Item = &Row> + Clone {
        self.index.iter().flat_map(|index| &index.reports).filter(|row| row.project == self.project)
    }

    /// The plans, drift checks or applies, newest first. Runs on Puppet hosts are none of these.
    pub(crate) fn rows_of(&self, stage: Stage) -> impl DoubleEndedIterator<Item = &Row> + Clone {
        self.rows().filter(move |row| row.stage == stage && row.source.is_none())
    }

    /// The commit whose run view the estate needs.
    pub fn applied_commit(&self) -> Option<&str> {
        Some(&self.rows_of(Stage::Apply).next()?.commit)
    }
}
