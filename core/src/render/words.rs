//! The fields of `report.json` that hold words.

use foldhash::HashMap;
use terragucci_analysis::names::NamedChange;
use terragucci_model::Report;
use terragucci_view::{describe_family, describe_group, explain};

use crate::host::Workers;

/// `changes` has the change of each of the report's groups, as grouping returned them.
pub(crate) fn fill_in_words(report: &mut Report, changes: &[NamedChange], workers: Workers<'_>) {
    let by_id: HashMap<_, _> = report.groups.iter().map(|group| group.id.as_str()).zip(changes).collect();
    for family in &mut report.families {
        let changes: Vec<_> = family.rows.iter().map(|row| by_id[row.group.as_str()]).collect();
        describe_family(family, &changes);
    }
    workers.only_if(changes.len() > 64).map(report.groups.iter_mut().zip(changes), |(group, change)| {
        let diff: Vec<_> = change.entries.iter().map(|entry| change.filled(entry)).collect();
        describe_group(group, &diff);
        // The change of a single unit is on its root already.
        if group.units.len() > 1 {
            group.diff = diff;
        }
    });
    explain(report);
}
