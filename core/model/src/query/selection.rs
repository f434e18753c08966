//! Running a query on a report.

use super::Query;
use super::matching::Matcher;
use crate::buckets::bucketed;
use crate::index::{Item, ReportIndex, instance_name};
use crate::schema::Entry;

/// A root that a query selects.
#[derive(Debug, Clone, PartialEq)]
pub struct RootMatch {
    /// Its position in the report.
    pub root: usize,
    /// The positions of the selected ones among [`ReportIndex::items`].
    pub items: Vec<usize>,
}

/// Units of one group in which a query selects the same changes.
#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    pub group: Option<usize>,
    pub units: Vec<String>,
    /// The root and the items of the first unit.
    pub root: usize,
    pub items: Vec<usize>,
}

/// What a query selects of one report.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    query: Query,
    pub roots: Vec<RootMatch>,
    pub hits: Vec<Hit>,
}

impl Selection {
    pub fn new(query: Query, index: &ReportIndex<'_>) -> Self {
        let matcher = Matcher::new(&query, index);
        let mut roots = Vec::new();
        // Units with the same key become one hit. The key is the group, a number that keeps roots without a group
        // apart, and the selected items.
        let mut keyed = Vec::new();
        for (at, root) in index.report.roots.iter().enumerate().filter(|(_, root)| matcher.admits_root(root)) {
            let found: Vec<_> =
                index.items(root).enumerate().filter(|(_, item)| matcher.admits_item(root, *item)).collect();
            if found.is_empty() && !matcher.admits_bare_root(root) {
                continue;
            }
            let items: Vec<_> = found.iter().map(|(position, _)| *position).collect();
            let mut rest = Vec::new();
            for (position, item) in &found {
                match item {
                    Item::Change(change) if !index.has_roots_as_units() && !root.is_failed() => {
                        let name = instance_name(change);
                        keyed.push(((index.group_of(&name), 0, Vec::new()), (name, at, vec![*position])));
                    }
                    _ => rest.push((*position, item.r#type())),
                }
            }
            if !rest.is_empty() || found.is_empty() {
                let group = root.group.as_ref().and_then(|id| index.group_position(id));
                let positions = rest.iter().map(|(position, _)| *position).collect();
                keyed.push((
                    (group, if group.is_some() { 0 } else { at + 1 }, rest),
                    (root.path.as_str().into(), at, positions),
                ));
            }
            roots.push(RootMatch { root: at, items });
        }
        let mut hits = Vec::new();
        for ((group, ..), mut units) in bucketed(keyed) {
            let (root, items) = (units[0].1, std::mem::take(&mut units[0].2));
            hits.push(Hit {
                group,
                root,
                items,
                units: units.into_iter().map(|(name, ..)| name.into_owned()).collect(),
            });
        }
        hits.sort_by_key(|hit| hit.group);
        Self { query, roots, hits }
    }

    /// The selected changes of a hit's first unit, with only the leaves that the query keeps.
    pub fn entries(&self, index: &ReportIndex<'_>, hit: &Hit) -> Vec<Entry> {
        self.entries_of(index, hit.root, &hit.items)
    }

    /// `positions` are among the root's items, in ascending order.
    pub fn entries_of(&self, index: &ReportIndex<'_>, root: usize, positions: &[usize]) -> Vec<Entry> {
        let matcher = Matcher::new(&self.query, index);
        let mut items = index.items(&index.report.roots[root]).enumerate();
        let mut entries = Vec::new();
        for position in positions {
            let Some((_, item)) = items.find(|(at, _)| at == position) else { break };
            let mut entry = item.entry();
            entry.leaves.retain(|leaf| matcher.admits_leaf(leaf));
            entries.push(entry);
        }
        entries
    }
}
