//! The part of a comparison that a query selects, in either report.

use foldhash::{HashMap, HashSet};
use terragucci_model::schema::{Action, Difference, Entry};

use super::ComparedRoot;
use crate::index::ReportIndex;
use crate::query::{Query, Selection};

/// The paths of the selected leaves, by root and then by address.
pub(super) struct Narrowing(HashMap<String, HashMap<String, HashSet<String>>>);

impl Narrowing {
    pub fn new(query: &Query, sides: [&ReportIndex<'_>; 2]) -> Self {
        let mut roots = HashMap::<_, HashMap<_, HashSet<_>>>::default();
        for (root, entries) in sides.into_iter().flat_map(|side| Selection::new(query.clone(), side).entries(side)) {
            let addresses = roots.entry(root.to_owned()).or_default();
            for Entry { address, leaves, .. } in entries {
                let paths = leaves.iter().flat_map(|leaf| [leaf.path.as_str(), leaf.attribute()]).map(String::from);
                addresses.entry(address).or_default().extend(paths);
            }
        }
        Self(roots)
    }

    pub fn has_root(&self, root: &str) -> bool {
        self.0.contains_key(root)
    }

    pub fn has(&self, root: &str, address: &str) -> bool {
        self.0.get(root).is_some_and(|addresses| addresses.contains_key(address))
    }

    /// Leaves only the selected ones of a root's differences.
    pub fn narrow(&self, root: &mut ComparedRoot) {
        let is_kept = |difference: &mut Difference| {
            let address = &difference.old.as_ref().or(difference.new.as_ref())?.address;
            let paths = self.0.get(&root.path)?.get(address)?;
            let (mut had_values, mut has_more) = (false, false);
            for entry in difference.old.iter_mut().chain(&mut difference.new) {
                had_values |= !entry.leaves.is_empty();
                entry.leaves.retain(|leaf| paths.contains(&leaf.path));
                has_more |= !entry.leaves.is_empty() || entry.action != Action::Update;
            }
            Some(has_more || !had_values)
        };
        root.differences.retain_mut(|difference| is_kept(difference) == Some(true));
    }
}
