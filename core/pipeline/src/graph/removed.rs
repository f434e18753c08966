//! The roots of the base that a change deletes or renames, and the states that it leaves behind.

use super::Graph;
use super::plain::Writers;
use crate::code::Modules;
use crate::layout::{PlainRoot, PlainRoots};

#[derive(Clone, Default)]
pub struct Removed {
    pub path: String,
    /// The root that now uses its state, if the code only moved.
    pub heir: Option<String>,
    /// As the base has it. `None` for a Terragrunt unit.
    pub root: Option<PlainRoot>,
}

/// A root that reads, or may read, a state that no root writes any longer.
pub struct StrandedReader<'a> {
    pub name: &'a str,
    /// The root of the base that wrote that state.
    pub writer: &'a str,
    pub is_certain: bool,
}

pub fn stranded_readers<'a>(earlier: &'a [PlainRoot], roots: &PlainRoots, graph: &'a Graph) -> Vec<StrandedReader<'a>> {
    let writers = Writers::new(roots);
    // A folder that cannot be planned fails as that, and it is not known which states it writes.
    let is_refused = |folder: &str| roots.values().any(|root| root.folder == folder && root.setup.refusal.is_some());
    let is_left = |was: &&PlainRoot| {
        let was_known = was.setup.refusal.is_none() && was.unaddressed.is_none();
        was_known && writers.at(&was.address).next().is_none() && !is_refused(&was.folder)
    };
    let mut stranded = Vec::new();
    for was in earlier.iter().filter(is_left) {
        for (name, node) in &graph.roots {
            let reads = node.untraced.iter().filter(|read| was.address.may_be(&read.address));
            let is_certain = reads.map(|read| read.address.key == was.address.key).max();
            stranded.extend(is_certain.map(|is_certain| StrandedReader { name, writer: &was.name, is_certain }));
        }
    }
    stranded
}

/// Those of the base's roots, `earlier`, that are none of `roots`.
pub fn removed_roots(earlier: &[PlainRoot], roots: &PlainRoots, modules: &Modules) -> Vec<Removed> {
    let writers = Writers::new(roots);
    // One with only a provider block may have become another's module.
    let is_module_now = |root: &PlainRoot| {
        !root.has_backend()
            && modules.contains_key(&root.folder)
            && !roots.values().any(|other| other.folder == root.folder)
    };
    let removed = |root: &PlainRoot| {
        let by_address = writers.at(&root.address).next().filter(|_| root.unaddressed.is_none());
        let in_place = || roots.values().find(|other| other.folder == root.folder && other.has_place_of(root));
        let heir = by_address.map(String::from).or_else(|| Some(in_place()?.name.clone()));
        Removed { path: root.name.clone(), heir, root: Some(root.clone()) }
    };
    // A root whose layout was not known was never planned, so nothing is known of its state.
    let was_planned = |root: &PlainRoot| root.setup.refusal.is_none();
    let gone =
        earlier.iter().filter(|root| !roots.contains_key(&root.name) && was_planned(root) && !is_module_now(root));
    gone.map(removed).collect()
}
