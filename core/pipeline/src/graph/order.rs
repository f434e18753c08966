//! The graph is the order: a root waits for those that it follows and for the canaries, and for nothing else.

use std::collections::BTreeSet;

use super::Graph;

impl Graph {
    /// Those of the roots that are `left` to apply which must go before `root`.
    pub fn awaited_by<'l>(&self, root: &str, left: &'l BTreeSet<String>) -> BTreeSet<&'l str> {
        let Some(node) = self.roots.get(root) else { return BTreeSet::new() };
        let (mut followed, mut pending) = (BTreeSet::new(), Vec::from_iter(node.upstreams()));
        while let Some(upstream) = pending.pop() {
            if followed.insert(upstream) {
                pending.extend(self.roots.get(upstream).into_iter().flat_map(|node| node.upstreams()));
            }
        }
        let goes_first =
            |other: &&str| followed.contains(other) || self.roots.get(*other).is_some_and(|it| it.rank < node.rank);
        left.iter().map(String::as_str).filter(goes_first).collect()
    }

    /// The roots that read the state of one of `upstreams`.
    pub fn readers_of(&self, upstreams: &BTreeSet<&str>) -> Vec<String> {
        let readers = self.roots.iter().filter(|(_, node)| {
            !node.is_never_applied && node.upstreams().iter().any(|upstream| upstreams.contains(upstream))
        });
        readers.map(|(path, _)| path.clone()).collect()
    }
}
