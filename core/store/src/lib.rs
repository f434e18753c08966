//! The report store, as pure functions. The stored reports are the truth, and every other document is a merge of
//! their [`RunFacts`]. A merge gives the same document in any order, and however often a run is merged.

mod audit;
mod dora;
mod edges;
mod estate;
mod facts;
mod history;
mod index;
pub mod keys;
mod merge;
mod overview;
mod page;
mod roots;
mod run_view;

pub use audit::{AuditDetail, LedgerCommit, Record, ledger_entries, report_entry, report_entry_id};
pub use facts::RunFacts;
pub use index::{IndexMerge, Spill, archive_key};
pub use merge::{Derived, IsStored};
pub use overview::{Overview, ProjectDocuments, overview};
pub use page::{store_page, store_summary};
pub use roots::EnvironmentsMerge;
pub use run_view::{JobTimes, RunViewMerge, job_view};

pub use terragucci_model::schema::store::*;
