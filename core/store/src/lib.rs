//! The report store, as pure functions. The stored reports are the source of truth, and every other document is a merge
//! of their [`RunFacts`]. A merge gives the same document in any order, and however often a run is merged.

mod audit;
mod derived;
mod dora;
mod drift;
mod edge_status;
mod environments;
mod estate;
mod facts;
mod history;
pub mod index;
pub mod keys;
mod merge;
mod outcome;
mod overview;
mod page;
mod project;

#[cfg(test)]
mod properties;
pub mod roots;
mod run_view;
mod standing;
pub mod time;
mod waits;

pub use audit::{LedgerCommit, Record, ledger_entries, link_approval, report_entry, report_entry_id};
pub use derived::Derived;
pub use dora::archived_days;
pub use environments::set_environments;
pub use facts::RunFacts;
pub use merge::IsStored;
pub use overview::{Overview, overview};
pub use page::{NO_ESTATE_YET, store_page, store_summary};
pub use project::ProjectDocuments;
pub use run_view::{JobTimes, job_view, merge_view};
pub use terragucci_model::schema::store::*;
