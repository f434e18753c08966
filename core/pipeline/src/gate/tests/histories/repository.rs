//! The commits, the roots and the plans of the model.

use std::collections::BTreeMap;

use terragucci_model::schema::{Action, AttributeFields, Change, Report, Root};

use crate::gate::{Ancestry, Commits};
use crate::graph::{Graph, Node, Selected};
use crate::ledger::Commit;

#[derive(Clone, Default)]
pub struct Revision {
    pub parent: Option<usize>,
    pub values: [[u8; 3]; 2],
    pub is_gated: [bool; 2],
    /// Set if it came by a pull request: what the note of each config showed.
    pub notes: Option<[Vec<Update>; 2]>,
}

/// A root, with its value before and after.
pub type Update = (usize, u8, u8);

/// A checkout of one commit, in the folder of one config.
pub struct Checkout<'a> {
    pub revisions: &'a [Revision],
    pub config: usize,
    pub head: Commit,
}

pub fn commit(number: usize) -> Commit {
    Commit { id: number.to_string(), tree: format!("tree-{number}") }
}

pub fn descends(revisions: &[Revision], later: usize, earlier: usize) -> bool {
    std::iter::successors(Some(later), |number| revisions[*number].parent).any(|number| number == earlier)
}

pub fn number(text: &str) -> usize {
    text.parse().unwrap()
}

impl Commits for Checkout<'_> {
    fn head(&self) -> &Commit {
        &self.head
    }

    fn ancestry(&self, other: &Commit) -> Ancestry {
        let (head, other) = (number(&self.head.id), number(&other.id));
        match (descends(self.revisions, head, other), descends(self.revisions, other, head)) {
            (true, _) => Ancestry::Earlier,
            (_, true) => Ancestry::Later,
            _ => Ancestry::Apart,
        }
    }

    fn is_own_config(&self, _: &str, _: &Commit) -> bool {
        false
    }

    fn reached_since(&self, commit: &str, _: &Graph) -> Option<BTreeMap<String, Selected>> {
        let [was, now] = [commit, &self.head.id].map(|id| self.revisions[number(id)].values[self.config]);
        Some(
            (0..3)
                .filter(|root| was[*root] != now[*root])
                .map(|root| (root.to_string(), Selected::default()))
                .collect(),
        )
    }
}

/// Root 1 follows root 0. Root 2 is in its wave, and follows nothing.
pub fn graph() -> Graph {
    let node = |wave, upstreams: &[&str]| Node {
        wave,
        dependencies: upstreams.iter().map(ToString::to_string).collect(),
        ..Node::default()
    };
    let roots = [("0", node(1, &[])), ("1", node(2, &["0"])), ("2", node(2, &[]))];
    Graph { roots: roots.map(|(name, node)| (name.into(), node)).into(), ..Graph::default() }
}

pub fn report(updates: &[Update]) -> Report {
    let root = |(root, before, after): &Update| {
        let leaf = serde_json::json!({"path": "size", "op": "change", "before": before, "after": after});
        let attribute =
            AttributeFields { leaves: vec![serde_json::from_value(leaf).unwrap()], ..AttributeFields::default() }
                .into();
        let change =
            Change { address: "a.b".into(), action: Action::Update, attributes: vec![attribute], ..Change::default() };
        Root { path: root.to_string(), changing: true, changes: vec![change], ..Root::default() }
    };
    Report { roots: updates.iter().map(root).collect(), ..Report::default() }
}

/// The commits from `head` back to `last`, or to the first.
pub fn commits_since(revisions: &[Revision], head: usize, last: Option<usize>) -> Vec<usize> {
    let history = std::iter::successors(Some(head), |number| revisions[*number].parent);
    history.take_while(|number| *number > 0 && last.is_none_or(|last| !descends(revisions, last, *number))).collect()
}

pub fn edits(revisions: &[Revision], commit: usize, config: usize, root: usize) -> bool {
    revisions[commit]
        .parent
        .is_some_and(|parent| revisions[parent].values[config][root] != revisions[commit].values[config][root])
}
