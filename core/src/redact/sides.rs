//! A value of a redacted plan before and after a change.

use std::borrow::Cow;

use terragucci_model::json::Node;
use terragucci_model::schema::Attribute;

use super::{Mask, Redacted, Redactor, Value, View};
use crate::plan::{Pair, changed_pairs};

/// An object, an attribute or an output, on one side of its change.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub(super) node: Option<Node<'a>>,
    /// Its part of `after_unknown`.
    pub(super) unknown: Option<Node<'a>>,
    /// It says which of the unknown values will be secrets. The known ones are hidden already.
    pub(super) sensitive: Option<&'a Mask>,
    pub(super) view: &'a View<'a>,
}

impl<'a> Side<'a> {
    /// `None` where it is absent or null.
    pub fn redacted(self) -> Option<Redacted<'a>> {
        self.node.filter(|node| !node.is_null()).map(|node| Redacted { node, view: self.view })
    }

    /// The side of an object that does not exist.
    pub fn absent(self) -> Self {
        Self { node: None, unknown: None, ..self }
    }

    pub fn member(self, name: &str) -> Self {
        let [node, unknown] = [self.node, self.unknown].map(|object| object?.get(name));
        Self { node, unknown, sensitive: self.sensitive.and_then(|mask| mask.key(name)), ..self }
    }

    /// Whether any part of it is known only after apply.
    pub fn has_unknown(self) -> bool {
        self.unknown.is_some_and(Node::holds_true)
    }

    pub fn value(self) -> Option<Value> {
        Redactor::new(self.view.scrubber).side(self)
    }
}

pub(crate) struct Sides<'a> {
    /// Not redacted.
    pub(super) name: Cow<'a, str>,
    pub before: Side<'a>,
    pub after: Side<'a>,
    /// The value is unchanged, and only becomes or stops being sensitive.
    pub is_remarked: bool,
}

impl<'a> Sides<'a> {
    /// `sides` has the value before, the value after, and the mask of its unknown parts.
    pub(super) fn new(
        name: Cow<'a, str>,
        sides: [Option<Node<'a>>; 3],
        sensitive: Option<&'a Mask>,
        view: &'a View<'a>,
    ) -> Self {
        let [before, after, unknown] = sides;
        let before = Side { node: before, unknown: None, sensitive, view };
        Self { name, before, after: Side { node: after, unknown, ..before }, is_remarked: false }
    }

    pub(super) fn of_member(&self, pair: &Pair<'a>) -> Self {
        let name = pair.name();
        let sensitive = self.after.sensitive.and_then(|mask| mask.key(&name));
        Self::new(name, [pair.before, pair.after, pair.unknown], sensitive, self.after.view)
    }

    /// The members of an object that is new.
    pub fn new_members(&self) -> Vec<Self> {
        changed_pairs(None, self.after.node, self.after.unknown).iter().map(|pair| self.of_member(pair)).collect()
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.after.view.scrubber.scrub_name(&self.name)
    }

    /// Both values, and the redactor that tells their secrets apart.
    pub fn values(&self) -> (Option<Value>, Option<Value>, Redactor<'a>) {
        let mut redactor = Redactor::new(self.after.view.scrubber);
        (redactor.side(self.before), redactor.side(self.after), redactor)
    }

    /// An attribute in which nothing is marked or hidden depends only on its texts, so equal ones are diffed once.
    pub fn diffed_once(&self, diff: impl FnOnce() -> Attribute) -> Attribute {
        let (view, nodes) = (self.after.view, [self.before.node, self.after.node, self.after.unknown]);
        if self.is_remarked
            || self.after.sensitive.is_some()
            || nodes.iter().flatten().any(|node| view.hidden.touches(*node))
        {
            return diff();
        }
        // JSON holds no NUL, so no two attributes have one key.
        let [before, after, unknown] = nodes.map(|node| node.map_or("", Node::raw));
        view.scrubber.attributes.get_or(&[before, after, unknown, &self.name].join("\0"), diff)
    }
}
