//! From the two sides of a change to its redacted attributes.

use std::borrow::Cow;

use terragucci_model::json::{Node, code_unit_order};
use terragucci_model::schema::{Attribute, AttributeFields, Leaf, LeafFields, LeafNote};

use crate::diff;
use crate::recent::Recent;
use crate::redact::{Mask, Redactor, Scrubber, Side, Value, siblings_of};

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

/// Pairs the members of two objects by name, in code unit order. A member with the same text on both sides is skipped,
/// unless `keeps_alike` returns true for its name.
pub(crate) fn attribute_pairs<'a>(
    before: Option<Node<'a>>,
    after: Option<Node<'a>>,
    keeps_alike: impl Fn(Node<'a>) -> bool,
) -> impl Iterator<Item = Pair<'a>> {
    let mut sides = [before, after].map(|side| side.map(Node::members_in_order));
    let mut advance = move |side: usize| sides[side].as_mut()?.next();
    let (mut old, mut new) = (advance(0), advance(1));
    std::iter::from_fn(move || {
        loop {
            let order = match (old, new) {
                (Some(old), Some(new)) => old.0.text_order(new.0),
                _ => new.is_some().cmp(&old.is_some()),
            };
            let before = order.is_le().then(|| std::mem::replace(&mut old, advance(0))).flatten();
            let after = order.is_ge().then(|| std::mem::replace(&mut new, advance(1))).flatten();
            let (key, before, after) = (before.or(after)?.0, before.map(|old| old.1), after.map(|new| new.1));
            if before.map(Node::raw) != after.map(Node::raw) || keeps_alike(key) {
                return Some(Pair { name: key.text(), before, after });
            }
        }
    })
}

/// The values before and after a change, with the masks of their unknown and sensitive parts.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a, 'm> {
    pub before: Option<Node<'a>>,
    pub after: Option<Node<'a>>,
    pub unknown: Option<&'m Mask>,
    pub sensitive: Option<&'m Mask>,
}

/// The attributes of a resource or an action that differ between its sides.
pub(crate) fn changed_attributes<'a>(sides: Sides<'a, '_>, scrubber: &Scrubber) -> Vec<Attribute> {
    let unknown_at = |name: &str| sides.unknown.and_then(|mask| mask.key(name));
    let is_unknown = |key: Node<'_>| sides.unknown.is_some() && unknown_at(&key.text()).is_some();
    let mut pairs: Vec<_> = attribute_pairs(sides.before, sides.after, is_unknown).collect();
    let known = pairs.len();
    for name in sides.unknown.into_iter().flat_map(Mask::key_names) {
        if pairs[..known].binary_search_by(|pair| code_unit_order(&pair.name, name)).is_err() {
            pairs.push(Pair { name: name.to_owned().into(), before: None, after: None });
        }
    }
    if pairs.len() > known {
        pairs.sort_by(|a, b| code_unit_order(&a.name, &b.name));
    }
    pairs.retain(|pair| unknown_at(&pair.name).is_some() || pair.differs());
    let attribute = |pair: Pair<'a>| {
        let (unknown, mask) = (unknown_at(&pair.name), sides.sensitive.and_then(|mask| mask.key(&pair.name)));
        let before = Side { holder: sides.before, value: pair.before, unknown: None };
        let after = Side { holder: sides.after, value: pair.after, unknown };
        let compute = || attribute(&pair.name, before, after, mask, scrubber);
        let [before, after] = [pair.before, pair.after].map(|side| side.map_or("", Node::raw));
        let stands_alone = unknown.is_none() && mask.is_none() && siblings_of(&pair.name).is_empty();
        if stands_alone && Recent::<Attribute>::keeps(pair.name.len() + before.len() + after.len()) {
            // JSON holds no NUL, so no two attributes have one key.
            scrubber.attributes.get_or(&[before, after, &pair.name].join("\0"), compute)
        } else {
            compute()
        }
    };
    let mut attributes: Vec<_> = pairs.into_iter().map(attribute).collect();
    attributes.shrink_to_fit();
    attributes
}

/// One value under its own name, such as an output.
pub(crate) fn changed_value(name: &str, sides: Sides<'_, '_>, scrubber: &Scrubber) -> Attribute {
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
    Attribute::from(AttributeFields {
        before: old.as_ref().filter(|_| !sensitive).map(Value::to_json),
        after: new.as_ref().filter(|_| !sensitive && !unknown).map(Value::to_json),
        leaves: diff::leaves(&path, old.as_ref(), new.as_ref(), &mut redactor),
        path,
        unknown,
        sensitive,
        ..Default::default()
    })
}

/// A leaf for a value that is unchanged, and only becomes or stops being sensitive.
pub(crate) fn marking_leaf(name: &str) -> Leaf {
    let path = diff::path_text(&[terragucci_model::schema::Step::Key(name.to_owned())]);
    LeafFields { path, sensitive: true, note: Some(LeafNote::Marking), ..Default::default() }.into()
}

/// The attributes of an update that changes only which values are sensitive.
pub(crate) fn remarked_attributes(change: Node<'_>, scrubber: &Scrubber) -> Vec<Attribute> {
    let [old, new] = ["before_sensitive", "after_sensitive"].map(|side| Mask::of(change.get(side)).unwrap_or_default());
    attribute_pairs(change.get("before"), change.get("after"), |_| true)
        .filter(|pair| pair.after.is_some_and(|value| !value.is_null()) && old.key(&pair.name) != new.key(&pair.name))
        .map(|pair| scrubber.scrub_name(&pair.name).into_owned())
        .map(|path| {
            AttributeFields { leaves: vec![marking_leaf(&path)], path, sensitive: true, ..Default::default() }.into()
        })
        .collect()
}
