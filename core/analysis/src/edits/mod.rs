//! Folding a run's changes into edits, and finding the places that depart from their peers.
//!
//! ```text
//! entries → changes (own names taken out) → clusters (equal edits meet in a map) → edits, and outliers
//! ```
//!
//! No step compares every pair of anything, and nothing depends on the order of a hash map.

mod alike;
mod change;
mod cluster;
mod holdings;
mod instances;
mod kinds;
mod missing;
mod outliers;
mod own_values;
mod peers;
mod quiet;
mod reach;
mod stored;
mod value_parts;
mod values;

use std::borrow::Cow;

use foldhash::HashMap;
use terragucci_model::schema::{Edit, Entry, Outlier, Report, Run};

use crate::index::ReportIndex;

pub use alike::{element_names, field_of, is_move};
pub(crate) use change::Change;
pub use change::Changes;
pub use holdings::Holdings;
pub use kinds::direction;
pub use outliers::is_clear_minority;
pub use quiet::{is_blank, is_quiet, is_unset};
pub(crate) use stored::short_hash;
pub use stored::{fingerprint, leaves_at, remarks_at};

/// The edits and the outliers of one report.
#[derive(Clone, Default, PartialEq)]
pub struct Folded<'a> {
    pub edits: Cow<'a, [Edit]>,
    pub outliers: Cow<'a, [Outlier]>,
}

impl<'a> Folded<'a> {
    /// The report's stored edits and outliers. For a report without any, such as upstream's, they are worked out from its roots.
    pub fn of(index: &ReportIndex<'a>) -> Self {
        if let Some(edits) = &index.report.edits {
            return Self { edits: edits.into(), outliers: index.report.outliers.as_slice().into() };
        }
        Self::of_changes(&Changes::of_report(index), index.report, &[])
    }

    /// The outliers that pass `test`, each with the edit that it names.
    pub fn with_edits(&self, test: impl Fn(&Outlier) -> bool) -> Vec<(&Outlier, Option<&Edit>)> {
        let edits: HashMap<_, _> = self.edits.iter().map(|edit| (&edit.id, edit)).collect();
        self.outliers.iter().filter(|it| test(it)).map(|it| (it, edits.get(&it.edit).copied())).collect()
    }

    /// `untouched` has, in the order of the roots, what their unchanged objects hold.
    pub fn of_changes(Changes(changes): &Changes<'_>, report: &Report, untouched: &[Holdings]) -> Self {
        let clusters = cluster::clusters(changes, &report.run);
        let edits: Vec<_> = clusters.iter().map(|cluster| stored::edit(cluster, changes)).collect();
        let outliers = outliers::find(&outliers::Run::new(report, changes, &clusters, &edits, untouched));
        Self { edits: edits.into(), outliers: outliers.into() }
    }
}

/// The edits in some of a run's entries, each given with its root's path. The entries of one root stand together.
pub fn edits_of<'a>(entries: impl Iterator<Item = (&'a str, Entry)>, run: &Run) -> Vec<Edit> {
    let Changes(changes) = Changes::of(entries, run);
    cluster::clusters(&changes, run).iter().map(|cluster| stored::edit(cluster, &changes)).collect()
}
