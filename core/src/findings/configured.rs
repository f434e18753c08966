//! What the config adds: other severities, and rules that are queries.

use terragucci_analysis::index::{Operation, ReportIndex};
use terragucci_analysis::query::Selection;
use terragucci_model::schema::{Finding, Report};

use crate::config::FindingsConfig;

pub(super) fn set_severities(findings: &mut Vec<Finding>, config: &FindingsConfig) {
    findings.retain_mut(|finding| match config.severity_of(&finding.rule, &finding.root) {
        None => true,
        Some(None) => false,
        Some(Some(severity)) => {
            finding.severity = severity;
            true
        }
    });
}

/// A finding for each change that a query selects.
pub(super) fn run_queries(report: &Report, config: &FindingsConfig) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in &config.rules {
        let index = ReportIndex::new(report);
        let selection = Selection::new(rule.query.clone(), &index);
        for (found, (_, entries)) in selection.roots.iter().zip(selection.entries(&index)) {
            let root = &report.roots[found.root];
            let items = index
                .operations(root)
                .enumerate()
                .filter(|(position, _)| found.operations.binary_search(position).is_ok());
            for ((_, item), entry) in items.zip(entries) {
                let leaf = entry.leaves.first().filter(|_| entry.leaves.len() == 1);
                findings.push(Finding {
                    rule: rule.name.clone(),
                    severity: rule.severity.clone(),
                    message: rule.message.clone(),
                    root: root.path.clone(),
                    address: item.address().into(),
                    deposed: if let Operation::Change(change) = item { change.deposed.clone() } else { None },
                    path: leaf.map(|leaf| leaf.name().into()),
                    before: leaf.and_then(|leaf| leaf.before.clone()),
                    after: leaf.and_then(|leaf| leaf.after.clone()),
                    ..Finding::default()
                });
            }
        }
    }
    findings
}
