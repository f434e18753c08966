//! Running a query on a report.

use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{Edit, Entry, Finding, Root};

use super::matching::Matcher;
use super::{Field, Query};
use crate::edits::edits_of;
use crate::index::{Operation, ReportIndex};

/// A root that a query selects.
#[derive(Debug, Clone, PartialEq)]
pub struct RootMatch {
    /// Its position in the report.
    pub root: usize,
    /// The positions of the selected ones among [`ReportIndex::operations`].
    pub operations: Vec<usize>,
}

/// What a query selects of one report.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    query: Query,
    pub roots: Vec<RootMatch>,
}

impl Selection {
    pub fn new(query: Query, index: &ReportIndex<'_>) -> Self {
        let matcher = Matcher::new(&query, index);
        let mut roots = Vec::new();
        for (at, root) in index.report.roots.iter().enumerate().filter(|(_, root)| matcher.admits_root(root)) {
            let found =
                index.operations(root).enumerate().filter(|(_, operation)| matcher.admits_operation(root, *operation));
            let operations: Vec<_> = found.map(|(position, _)| position).collect();
            if !operations.is_empty() || matcher.admits_bare_root(root) {
                roots.push(RootMatch { root: at, operations });
            }
        }
        Self { query, roots }
    }

    /// The selected changes, outputs and actions, each with its root.
    pub fn operations<'a>(&self, index: &ReportIndex<'a>) -> impl Iterator<Item = (&'a Root, Operation<'a>)> {
        self.roots.iter().flat_map(|found| {
            let root = &index.report.roots[found.root];
            let selected =
                index.operations(root).enumerate().filter(|(at, _)| found.operations.binary_search(at).is_ok());
            selected.map(move |(_, operation)| (root, operation))
        })
    }

    /// Each selected root's path and its selected changes, with only the leaves that the query keeps.
    pub fn entries<'a>(&self, index: &ReportIndex<'a>) -> Vec<(&'a str, Vec<Entry>)> {
        let matcher = Matcher::new(&self.query, index);
        let of_root = |found: &RootMatch| {
            let root = &index.report.roots[found.root];
            let operations = index
                .operations(root)
                .enumerate()
                .filter(|(position, _)| found.operations.binary_search(position).is_ok());
            let entries = operations.map(|(_, operation)| {
                let mut entry = operation.entry();
                entry.leaves.retain(|leaf| matcher.admits_leaf(root, operation, leaf));
                entry
            });
            (root.path.as_str(), entries.collect())
        };
        self.roots.iter().map(of_root).collect()
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Whether the query has `is:` with this value, such as `outlier`.
    pub fn asks_for(&self, state: &str) -> bool {
        let mut terms = self.query.terms.iter().filter(|term| term.field == Field::Is && !term.negated);
        terms.any(|term| term.values.iter().any(|value| value == state))
    }

    /// The findings on the selected changes, but for those that a term on findings leaves out.
    pub fn findings<'a>(&self, index: &ReportIndex<'a>) -> Vec<&'a Finding> {
        let is_selected = |finding: &&Finding| {
            let position = index.root_position(&finding.root)?;
            let found = &self.roots[self.roots.binary_search_by_key(&position, |found| found.root).ok()?];
            let root = &index.report.roots[position];
            let first =
                root.changes.partition_point(|change| code_unit_order(&change.address, &finding.address).is_lt());
            let mut same = root.changes[first..].iter().take_while(|change| change.address == finding.address);
            found.operations.binary_search(&(first + same.position(|change| change.deposed == finding.deposed)?)).ok()
        };
        let terms = || self.query.terms.iter().filter(|term| term.is_about_findings());
        let is_named = |finding: &&Finding| terms().all(|term| term.names(finding) != term.negated);
        index.report.findings().iter().filter(is_named).filter(|finding| is_selected(finding).is_some()).collect()
    }

    /// The selected changes, folded.
    pub fn edits(&self, index: &ReportIndex<'_>) -> Vec<Edit> {
        let entries = self
            .entries(index)
            .into_iter()
            .flat_map(|(root, entries)| entries.into_iter().map(move |entry| (root, entry)));
        edits_of(entries, &index.report.run)
    }
}
