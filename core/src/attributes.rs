//! From the two sides of a change to its redacted attributes.

use std::borrow::Cow;

use crate::diff;
use crate::json::{Node, code_unit_order};
use crate::redact::{Mask, Redactor, Scrubber, Side, Value};
use crate::schema::{Attribute, Leaf, LeafNote};

/// One top-level attribute on both sides.
pub(crate) struct Pair<'a> {
    pub name: Cow<'a, str>,
    pub before: Option<Node<'a>>,
    pub after: Option<Node<'a>>,
}

impl Pair<'_> {
    /// Absent and null are the same here.
    pub fn differs(&self) -> bool {
        match (self.before, self.after) {
            (Some(before), Some(after)) => !before.same_as(after),
            (only, None) | (None, only) => only.is_some_and(|only| !only.is_null()),
        }
    }
}

/// The members of two objects, by name in code unit order.
pub(crate) fn attribute_pairs<'a>(before: Option<Node<'a>>, after: Option<Node<'a>>) -> impl Iterator<Item = Pair<'a>> {
    let members = |side: Option<Node<'a>>| side.map(Node::sorted_members).unwrap_or_default().into_iter().peekable();
    let (mut before, mut after) = (members(before), members(after));
    std::iter::from_fn(move || {
        let order = match (before.peek(), after.peek()) {
            (Some(old), Some(new)) if old.0 == new.0 => std::cmp::Ordering::Equal,
            (Some(old), Some(new)) => code_unit_order(&old.0, &new.0),
            (old, new) => new.is_some().cmp(&old.is_some()),
        };
        let (old, new) = (before.next_if(|_| order.is_le()), after.next_if(|_| order.is_ge()));
        let (before, after) = (old.as_ref().map(|old| old.1), new.as_ref().map(|new| new.1));
        Some(Pair { name: old.or(new)?.0, before, after })
    })
}

/// The values of one change, and what hides parts of them.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    pub before: Option<Node<'a>>,
    pub after: Option<Node<'a>>,
    pub unknown: Option<&'a Mask>,
    pub sensitive: Option<&'a Mask>,
}

/// The attributes of a resource or an action that differ between its sides.
pub(crate) fn changed_attributes(sides: Sides<'_>, scrubber: &Scrubber) -> Vec<Attribute> {
    let mut pairs: Vec<_> = attribute_pairs(sides.before, sides.after).collect();
    let known = pairs.len();
    for name in sides.unknown.into_iter().flat_map(Mask::key_names) {
        if pairs[..known].binary_search_by(|pair| code_unit_order(&pair.name, name)).is_err() {
            pairs.push(Pair { name: name.into(), before: None, after: None });
        }
    }
    if pairs.len() > known {
        pairs.sort_by(|a, b| code_unit_order(&a.name, &b.name));
    }
    let attribute = |pair: &Pair<'_>| {
        let unknown = sides.unknown.and_then(|mask| mask.key(&pair.name));
        (unknown.is_some() || pair.differs()).then(|| {
            let before = Side { holder: sides.before, value: pair.before, unknown: None };
            let after = Side { holder: sides.after, value: pair.after, unknown };
            attribute(&pair.name, before, after, sides.sensitive.and_then(|mask| mask.key(&pair.name)), scrubber)
        })
    };
    let mut attributes: Vec<_> = pairs.iter().filter_map(attribute).collect();
    attributes.shrink_to_fit();
    attributes
}

/// One value under its own name, such as an output.
pub(crate) fn changed_value(name: &str, sides: Sides<'_>, scrubber: &Scrubber) -> Attribute {
    let before = Side { holder: None, value: sides.before, unknown: None };
    attribute(
        name,
        before,
        Side { holder: None, value: sides.after, unknown: sides.unknown },
        sides.sensitive,
        scrubber,
    )
}

fn attribute(name: &str, before: Side<'_>, after: Side<'_>, mask: Option<&Mask>, scrubber: &Scrubber) -> Attribute {
    let mut redactor = Redactor::new(scrubber);
    let (old, new) = (redactor.side(name, before, mask), redactor.side(name, after, mask));
    let path = scrubber.scrub_name(name).into_owned();
    let sensitive = old.iter().chain(&new).any(Value::has_hidden);
    let unknown = after.unknown.is_some();
    Attribute {
        before: old.as_ref().filter(|_| !sensitive).map(Value::to_json),
        after: new.as_ref().filter(|_| !sensitive && !unknown).map(Value::to_json),
        leaves: diff::leaves(&path, old.as_ref(), new.as_ref()),
        path,
        unknown,
        sensitive,
        ..Attribute::default()
    }
}

/// A leaf for a value that stays as it is, and only gains or loses its mark.
pub(crate) fn marking_leaf(name: &str) -> Leaf {
    let path = diff::path_text(&[crate::schema::Step::Key(name.to_owned())]);
    Leaf { path, sensitive: true, note: Some(LeafNote::Marking), ..Leaf::default() }
}

/// The attributes of an update that changes nothing but their marks.
pub(crate) fn remarked_attributes(change: Node<'_>, scrubber: &Scrubber) -> Vec<Attribute> {
    let [old, new] = ["before_sensitive", "after_sensitive"].map(|side| Mask::of(change.get(side)).unwrap_or_default());
    attribute_pairs(change.get("before"), change.get("after"))
        .filter(|pair| pair.after.is_some_and(|value| !value.is_null()) && old.key(&pair.name) != new.key(&pair.name))
        .map(|pair| scrubber.scrub_name(&pair.name).into_owned())
        .map(|path| Attribute { leaves: vec![marking_leaf(&path)], path, sensitive: true, ..Attribute::default() })
        .collect()
}
