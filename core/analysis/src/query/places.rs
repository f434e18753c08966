//! Where the edits, the outliers or the findings that a term names are.

use foldhash::{HashMap, HashSet};
use terragucci_model::schema::{Action, Finding, Leaf, Root};

use super::standings;
use crate::edits::{Folded, leaves_at};
use crate::index::{Operation, ReportIndex};

/// By root, and then by address.
#[derive(Default)]
pub(super) struct Places(HashMap<String, HashMap<String, Reach>>);

/// How much of a change an edit is.
#[derive(Default)]
struct Reach {
    is_whole: bool,
    leaves: HashSet<Leaf>,
}

impl Places {
    /// Of the edits whose ids start with one of `starts`.
    pub fn of_edits(starts: &[String], index: &ReportIndex<'_>) -> Self {
        let (folded, mut places) = (Folded::of(index), Self::default());
        for edit in folded.edits.iter().filter(|edit| starts.iter().any(|start| edit.id.starts_with(start))) {
            for place in &edit.places {
                let reach = places.reach(&place.root, &place.address);
                reach.is_whole |= edit.address.is_some();
                reach.leaves.extend(leaves_at(edit, place, index.report.format()));
            }
        }
        places
    }

    pub fn of_outliers(index: &ReportIndex<'_>) -> Self {
        let mut places = Self::default();
        for place in Folded::of(index).outliers.iter().flat_map(|outlier| &outlier.places) {
            places.reach(&place.root, &place.address).is_whole = true;
        }
        places
    }

    /// Of the roots, or the only root's changes, that have one of these standings.
    pub fn of_standings(names: &[String], index: &ReportIndex<'_>) -> Self {
        let mut places = Self::default();
        let all = standings(index, &Folded::of(index));
        for (_, unit) in all.into_iter().filter(|(standing, _)| names.iter().any(|name| name == standing.name())) {
            match &index.report.roots[..] {
                [only] => places.reach(&only.path, unit),
                _ => places.reach(unit, ""),
            };
        }
        places
    }

    pub fn of_findings(index: &ReportIndex<'_>, is_meant: impl Fn(&Finding) -> bool) -> Self {
        let mut places = Self::default();
        for finding in index.report.findings().iter().filter(|finding| is_meant(finding)) {
            places.reach(&finding.root, &finding.address).is_whole = true;
        }
        places
    }

    fn reach(&mut self, root: &str, address: &str) -> &mut Reach {
        self.0.entry(root.into()).or_default().entry(address.into()).or_default()
    }

    fn find(&self, root: &Root, operation: Operation<'_>) -> Option<&Reach> {
        self.0.get(&root.path)?.get(&*operation.address())
    }

    pub fn has_root(&self, root: &Root) -> bool {
        self.0.contains_key(&root.path)
    }

    pub fn has_operation(&self, root: &Root, operation: Operation<'_>) -> bool {
        self.find(root, operation).is_some()
    }

    /// Whether the operation does nothing besides what is here.
    pub fn covers_operation(&self, root: &Root, operation: Operation<'_>) -> bool {
        let is_replaced = matches!(operation, Operation::Change(change) if change.action == Action::Replace);
        self.find(root, operation).is_some_and(|reach| {
            reach.is_whole || (!is_replaced && operation.leaves().all(|leaf| reach.leaves.contains(&leaf)))
        })
    }

    pub fn has_leaf(&self, root: &Root, operation: Operation<'_>, leaf: &Leaf) -> bool {
        self.find(root, operation).is_some_and(|reach| reach.is_whole || reach.leaves.contains(leaf))
    }
}
