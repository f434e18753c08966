//! The fields of `report.json` that hold words.

use terragucci_analysis::edits::Changes;
use terragucci_model::Report;
use terragucci_model::schema::Group;
use terragucci_view::{describe_finding, explain, summary_line};

pub(crate) fn groups(changes: &Changes<'_>, report: &Report) -> Vec<Group> {
    terragucci_analysis::groups::groups(changes, report, summary_line)
}

pub(crate) fn fill_in_words(report: &mut Report) {
    report.findings.iter_mut().flatten().for_each(describe_finding);
    explain(report);
}
