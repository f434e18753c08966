//! Telling findings apart by their typed fields, so that a change of wording makes none new.

use foldhash::HashSet;
use serde::Serialize;
use terragucci_model::json::compact;
use terragucci_model::schema::{Access, Finding, Report};

/// All that these findings say, without the fields that hold words.
pub fn substance<'a>(findings: &[&'a Finding]) -> impl Serialize + use<'a> {
    Vec::from_iter(findings.iter().map(|finding| identity(finding, true)))
}

/// What makes two findings the same. With `is_typed` false, its `notes` and `items` stand in for its `circumstances` and `grants`.
fn identity(finding: &Finding, is_typed: bool) -> impl Serialize {
    let Finding { rule, severity, root, address, deposed, path, before, after, access, moved, related, .. } = finding;
    let items = (!is_typed || finding.grants.is_empty()).then_some(&finding.items);
    let typed = is_typed.then_some((&finding.circumstances, &finding.grants, finding.unlisted));
    let notes = (!is_typed).then_some(&finding.notes);
    (rule, severity, root, address, deposed, path, before, after, access, moved, related, items, typed, notes)
}

/// A stored report may have circumstances and grants only as words, which are then all that can be compared. A test
/// checks that today's words still match the stored ones.
fn is_typed(findings: &[Finding]) -> bool {
    findings.iter().any(|it| !it.circumstances.is_empty() || !it.grants.is_empty())
        || findings.iter().all(|it| it.notes.is_empty() && it.access != Some(Access::Wider))
}

/// The findings that `other` lacks. There are none if it was not judged.
pub(crate) fn only_in(report: &Report, other: &Report) -> Vec<Finding> {
    let Some(others) = &other.findings else { return Vec::new() };
    let are_typed = is_typed(report.findings()) && is_typed(others);
    let key = |finding| compact(&identity(finding, are_typed));
    let known: HashSet<_> = others.iter().map(key).collect();
    report.findings().iter().filter(|finding| !known.contains(&key(finding))).cloned().collect()
}
