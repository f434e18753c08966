//! From the two sides of a value to the attribute that a report holds.

use terragucci_model::path::push_step;
use terragucci_model::schema::{Attribute, AttributeFields, Leaf, LeafFields, LeafNote, Step};

use crate::diff::{self, FoundLeaf};
use crate::redact::{Sides, Value};

/// Of more paths into one attribute, only this many are compared with each leaf.
const MAX_FORCING_PATHS: usize = 64;

/// `replace_paths` are those of its resource.
pub(crate) fn attribute(sides: &Sides<'_>, replace_paths: &[Vec<Step>]) -> Attribute {
    let forcing = Vec::from_iter(paths_into(sides, replace_paths).take(MAX_FORCING_PATHS));
    let diff = || {
        let (mut attribute, leaves) = diffed(sides, &forcing);
        attribute.forces_replacement = !forcing.is_empty();
        // A list index in `replace_paths` may differ from the index that the diff gave the same entry. If no leaf
        // matches, all of the attribute's leaves are marked.
        let all_force = attribute.forces_replacement && !leaves.iter().any(|(_, forces)| *forces);
        let leaf = |(leaf, forces)| Leaf::interned(LeafFields { forces_replacement: forces || all_force, ..leaf });
        attribute.leaves = leaves.into_iter().map(leaf).collect();
        attribute.leaves.shrink_to_fit();
        Attribute::interned(attribute)
    };
    if forcing.is_empty() { sides.diffed_once(diff) } else { diff() }
}

/// The leaves of an attribute that are at, above or below one of `paths` into its resource.
pub(crate) fn leaves_on(sides: &Sides<'_>, paths: &[Vec<Step>]) -> Vec<LeafFields> {
    let asked = Vec::from_iter(paths_into(sides, paths));
    let leaves = if asked.is_empty() { Vec::new() } else { diffed(sides, &asked).1 };
    leaves.into_iter().filter(|(_, is_asked)| *is_asked).map(|(leaf, _)| leaf).collect()
}

fn paths_into<'p>(sides: &Sides<'_>, paths: &'p [Vec<Step>]) -> impl Iterator<Item = &'p [Step]> {
    let name = (!paths.is_empty()).then(|| Step::Key(sides.name().into()));
    paths.iter().map(Vec::as_slice).filter(move |path| path.is_empty() || path.first() == name.as_ref())
}

/// The attribute without its leaves, and those.
fn diffed(sides: &Sides<'_>, asked: &[&[Step]]) -> (AttributeFields, Vec<FoundLeaf>) {
    let path = sides.name().into_owned();
    if sides.is_remarked {
        let leaves = vec![(marking_leaf(&path), !asked.is_empty())];
        return (AttributeFields { path, sensitive: true, ..Default::default() }, leaves);
    }
    let (old, new, mut redactor) = sides.values();
    let (sensitive, unknown) = (old.iter().chain(&new).any(Value::has_hidden), sides.after.has_unknown());
    let leaves = diff::leaves(&path, old.as_ref(), new.as_ref(), &mut redactor, asked);
    let before = old.as_ref().filter(|_| !sensitive).map(Value::to_json);
    let after = new.as_ref().filter(|_| !sensitive && !unknown).map(Value::to_json);
    (AttributeFields { path, before, after, unknown, sensitive, ..Default::default() }, leaves)
}

/// A leaf for a value that is unchanged, and only becomes or stops being sensitive.
pub(crate) fn marking_leaf(name: &str) -> LeafFields {
    let mut path = String::new();
    push_step(&mut path, &Step::Key(name.to_owned()));
    LeafFields { path, sensitive: true, note: Some(LeafNote::Marking), ..Default::default() }
}
