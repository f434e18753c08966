//! Telling findings apart by what they say, and never by their words.

use foldhash::HashSet;
use serde::Serialize;
use terragucci_model::json::compact;
use terragucci_model::schema::{Access, Finding, Report};

/// All that these findings say, without the fields that hold words.
pub fn substance<'a>(findings: &[&'a Finding]) -> impl Serialize + use<'a> {
    Vec::from_iter(findings.iter().map(|finding| without_words(finding, true)))
}

/// With `is_typed` false, it has only what a finding without `circumstances` and `grants` says too.
fn without_words(finding: &Finding, is_typed: bool) -> impl Serialize {
    let Finding { rule, severity, root, address, deposed, path, before, after, access, moved, related, .. } = finding;
    let items = (!is_typed || finding.grants.is_empty()).then_some(&finding.items);
    let typed = is_typed.then_some((&finding.circumstances, &finding.grants, finding.unlisted));
    (rule, severity, root, address, deposed, path, before, after, access, moved, related, items, typed)
}

/// A stored report may have a finding's circumstances and grants only as words.
fn is_typed(finding: &Finding) -> bool {
    let lacks_circumstances = !finding.notes.is_empty() && finding.circumstances.is_empty() && finding.unlisted == 0;
    !lacks_circumstances && (finding.access != Some(Access::Wider) || !finding.grants.is_empty())
}

/// The findings that `other` lacks. There are none if it was not judged.
pub(crate) fn only_in(report: &Report, other: &Report) -> Vec<Finding> {
    let Some(others) = &other.findings else { return Vec::new() };
    let are_typed = report.findings().iter().chain(others).all(is_typed);
    let key = |finding| compact(&without_words(finding, are_typed));
    let known: HashSet<_> = others.iter().map(key).collect();
    report.findings().iter().filter(|finding| !known.contains(&key(finding))).cloned().collect()
}
