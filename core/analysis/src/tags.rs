//! Tags and labels, which providers report twice.

use foldhash::HashMap;
use terragucci_model::schema::{Json, Leaf, Op};

const ORIGINALS: [&str; 2] = ["tags", "labels"];
const COPIES: [&str; 3] = ["tags_all", "effective_labels", "terraform_labels"];

pub fn is_tag(path: &str) -> bool {
    let attribute = path.split(['.', '[']).next().unwrap_or(path);
    ORIGINALS.contains(&attribute) || COPIES.contains(&attribute)
}

/// Tells the leaves that a provider merely copies from `tags` or `labels` into an attribute of its own.
pub struct TagRepeats<'a>(HashMap<TagChange<'a>, usize>);

type TagChange<'a> = (&'a str, &'a Op, Option<&'a Json>, Option<&'a Json>, bool);

impl<'a> TagRepeats<'a> {
    pub fn among(leaves: impl IntoIterator<Item = &'a Leaf>) -> Self {
        let originals = leaves.into_iter().enumerate().filter(|(_, leaf)| ORIGINALS.contains(&leaf.attribute()));
        Self(originals.map(|(position, leaf)| (Self::key(leaf), position)).collect())
    }

    fn key(leaf: &'a Leaf) -> TagChange<'a> {
        (&leaf.path[leaf.attribute().len()..], &leaf.op, leaf.before.as_ref(), leaf.after.as_ref(), leaf.unknown)
    }

    /// The position of the leaf that this one repeats.
    pub fn original_of(&self, leaf: &'a Leaf) -> Option<usize> {
        let may_repeat = COPIES.contains(&leaf.attribute()) && !leaf.forces_replacement;
        if may_repeat { self.0.get(&Self::key(leaf)).copied() } else { None }
    }

    pub fn holds(&self, leaf: &'a Leaf) -> bool {
        self.original_of(leaf).is_some()
    }
}
