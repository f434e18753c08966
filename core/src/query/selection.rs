use super::Query;
use super::matching::Matcher;
use crate::rank::sort_by_rank;
use crate::schema::Entry;
use crate::text::counted;
use crate::view::{Catalog, Item, bucketed, instance_name};

/// A root that a query selects.
#[derive(Debug, Clone, PartialEq)]
pub struct RootMatch {
    /// Its position in the report.
    pub root: usize,
    /// The positions of the selected ones among [`Catalog::items`].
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

impl Hit {
    pub fn title(&self, catalog: &Catalog<'_>) -> String {
        let root = &catalog.report.roots[self.root];
        match self.group.map(|at| &catalog.report.groups[at]) {
            Some(group) if self.units.len() == group.units.len() => crate::view::group_title(catalog, group),
            Some(group) => {
                let all = counted(group.units.len(), catalog.unit_noun());
                format!(
                    "Group {}: {} of {all}",
                    catalog.label(&group.id),
                    crate::text::grouped_digits(self.units.len() as u64)
                )
            }
            None if root.is_failed() => format!("A failed {}", catalog.root_noun()),
            None => "Other changes".into(),
        }
    }
}

/// What a query selects of one report.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    query: Query,
    pub roots: Vec<RootMatch>,
    pub hits: Vec<Hit>,
}

impl Selection {
    pub fn new(query: Query, catalog: &Catalog<'_>) -> Self {
        let matcher = Matcher::new(&query, catalog);
        let (mut roots, mut keyed) = (Vec::new(), Vec::new());
        for (at, root) in catalog.report.roots.iter().enumerate().filter(|(_, root)| matcher.admits_root(root)) {
            let found: Vec<_> =
                catalog.items(root).enumerate().filter(|(_, item)| matcher.admits_item(root, *item)).collect();
            if found.is_empty() && !matcher.admits_bare_root(root) {
                continue;
            }
            let items: Vec<_> = found.iter().map(|(position, _)| *position).collect();
            let mut rest = Vec::new();
            for (position, item) in &found {
                match item {
                    Item::Change(change) if !catalog.has_roots_as_units() && !root.is_failed() => {
                        let name = instance_name(change);
                        keyed.push(((catalog.group_of(&name), 0, Vec::new()), (name, at, vec![*position])));
                    }
                    _ => rest.push((*position, item.r#type())),
                }
            }
            if !rest.is_empty() || found.is_empty() {
                let group = root.group.as_ref().and_then(|id| catalog.group_position(id));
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
        sort_by_rank(&mut hits, |hit| hit.group.map_or(0, |at| at as u64 + 1));
        Self { query, roots, hits }
    }

    /// The selected changes of a hit's first unit, with only the leaves that the query keeps.
    pub fn entries(&self, catalog: &Catalog<'_>, hit: &Hit) -> Vec<Entry> {
        self.entries_of(catalog, hit.root, &hit.items)
    }

    pub fn entries_of(&self, catalog: &Catalog<'_>, root: usize, positions: &[usize]) -> Vec<Entry> {
        let matcher = Matcher::new(&self.query, catalog);
        let (mut items, mut next) = (catalog.items(&catalog.report.roots[root]), 0);
        let entry = |&position: &usize| {
            let mut entry = items.nth(position.checked_sub(std::mem::replace(&mut next, position + 1))?)?.entry();
            entry.leaves.retain(|leaf| matcher.admits_leaf(leaf));
            Some(entry)
        };
        positions.iter().filter_map(entry).collect()
    }

    pub fn sentence(&self, catalog: &Catalog<'_>) -> String {
        let changes = counted(self.roots.iter().map(|found| found.items.len()).sum(), "change");
        let all = counted(catalog.report.roots.len(), catalog.root_noun());
        match self.roots.len() {
            0 => "Nothing matches.".into(),
            found => format!("{changes} in {} of {all}.", crate::text::grouped_digits(found as u64)),
        }
    }
}
