//! Tags and labels, which providers report twice.

use foldhash::HashSet;

use crate::schema::{Json, Leaf, Op};

/// Tells the leaves that a provider merely copies from `tags` or `labels` into an attribute of its own.
pub struct TagRepeats<'a>(HashSet<TagChange<'a>>);

type TagChange<'a> = (&'a str, &'a Op, Option<&'a Json>, Option<&'a Json>, bool);

impl<'a> TagRepeats<'a> {
    pub fn among(leaves: &'a [Leaf]) -> Self {
        Self(leaves.iter().filter(|leaf| matches!(leaf.attribute(), "tags" | "labels")).map(Self::key).collect())
    }

    fn key(leaf: &'a Leaf) -> (&'a str, &'a Op, Option<&'a Json>, Option<&'a Json>, bool) {
        (&leaf.path[leaf.attribute().len()..], &leaf.op, leaf.before.as_ref(), leaf.after.as_ref(), leaf.unknown)
    }

    pub fn holds(&self, leaf: &'a Leaf) -> bool {
        matches!(leaf.attribute(), "tags_all" | "effective_labels" | "terraform_labels")
            && !leaf.forces_replacement
            && self.0.contains(&Self::key(leaf))
    }
}
