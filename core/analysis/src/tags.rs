//! Tags and labels, which providers report twice.

use foldhash::HashMap;
use terragucci_catalog::Role;
use terragucci_model::path::attribute;
use terragucci_model::schema::{Json, Leaf, Op};

pub fn is_tag(path: &str) -> bool {
    Role::Tags.has(attribute(path)) || Role::TagsCopy.has(attribute(path))
}

/// For a leaf of a copy, the path that it has in the attribute that the code sets: `tags.a` for `tags_all.a`.
pub fn original_path(leaf: &Leaf) -> Option<String> {
    let copy = Some(leaf.attribute()).filter(|name| Role::TagsCopy.has(name))?;
    let original = Role::Tags.paths().iter().find(|name| copy.contains(*name))?;
    Some(leaf.path.replacen(copy, original, 1))
}

/// Tells the leaves that a provider merely copies from `tags` or `labels` into an attribute of its own.
pub struct TagRepeats<'a>(HashMap<TagChange<'a>, usize>);

type TagChange<'a> = (&'a str, &'a Op, Option<&'a Json>, Option<&'a Json>, bool);

impl<'a> TagRepeats<'a> {
    pub fn among(leaves: impl IntoIterator<Item = &'a Leaf>) -> Self {
        let originals = leaves.into_iter().enumerate().filter(|(_, leaf)| Role::Tags.has(leaf.attribute()));
        Self(originals.map(|(position, leaf)| (Self::key(leaf), position)).collect())
    }

    fn key(leaf: &'a Leaf) -> TagChange<'a> {
        (&leaf.path[leaf.attribute().len()..], &leaf.op, leaf.before.as_ref(), leaf.after.as_ref(), leaf.unknown)
    }

    /// The position of the leaf that this one repeats.
    pub fn original_of(&self, leaf: &'a Leaf) -> Option<usize> {
        let may_repeat = Role::TagsCopy.has(leaf.attribute()) && !leaf.forces_replacement;
        if may_repeat { self.0.get(&Self::key(leaf)).copied() } else { None }
    }

    pub fn holds(&self, leaf: &'a Leaf) -> bool {
        self.original_of(leaf).is_some()
    }
}
