//! Deciding whether a value is hidden, from the plan's marks and from the names above it.

use terragucci_model::json::{Kind, Node};

use super::names::{Says, could_be_secret};
use super::{Mask, Rules};

/// Why a value is hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The plan marks it.
    Marked,
    /// Its name says that it is a secret.
    Named,
}

/// What the names above a value say about it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Plain,
    Secret,
    /// A collection of secrets.
    Collection,
    /// Inside a collection of secrets, and not under a reference name such as `arn`.
    Inside,
}

/// A value with its mask and with what the names above it imply. Every walk over values uses a cursor, so that the
/// report and the stored plan hide the same things.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub node: Node<'a>,
    /// The nearest member name above the value.
    pub name: Option<Node<'a>>,
    pub mask: Option<&'a Mask>,
    /// Some value above this one is a list.
    pub in_list: bool,
    named: Named,
}

impl<'a> Cursor<'a> {
    pub fn new(node: Node<'a>, mask: Option<&'a Mask>) -> Self {
        Self { node, name: None, mask, in_list: false, named: Named::Plain }
    }

    /// A value that goes by `name`, such as an attribute, an output or a variable.
    pub fn named(node: Node<'a>, name: &str, mask: Option<&'a Mask>, rules: &Rules) -> Self {
        Self { named: Self::new(node, None).under(rules.says(name)), ..Self::new(node, mask) }
    }

    fn under(self, says: Says) -> Named {
        match says {
            Says::Secret => Named::Secret,
            Says::HoldsSecrets => Named::Collection,
            Says::Nothing if self.named != Named::Plain => Named::Inside,
            Says::Nothing | Says::Reference => Named::Plain,
        }
    }

    /// Whether no mark and no enclosing name hides any part of the value. Only its own content can then make it secret.
    #[inline]
    pub fn is_unmarked(self) -> bool {
        self.mask.is_none() && self.named == Named::Plain
    }

    #[inline]
    pub fn hidden(self) -> Option<Cause> {
        let kind = self.node.kind();
        if kind != Kind::Null && self.mask.is_some_and(|mask| mask.covers(kind)) {
            return Some(Cause::Marked);
        }
        let named = match (self.named, kind) {
            (Named::Secret | Named::Inside, Kind::String) => could_be_secret(&self.node.text()),
            // A small number under such a name is a setting, as in `max_password = 3`.
            (Named::Secret, Kind::Number) => self.node.raw().len() >= 4,
            _ => false,
        };
        named.then_some(Cause::Named)
    }

    pub fn items(self) -> impl Iterator<Item = Cursor<'a>> {
        let named = if self.named == Named::Collection { Named::Inside } else { self.named };
        self.node.items().enumerate().map(move |(position, node)| {
            let mask = self.mask.and_then(|mask| mask.item(position));
            Self { node, name: self.name, mask, in_list: true, named }
        })
    }

    pub fn members(self, rules: &'a Rules) -> impl Iterator<Item = (Node<'a>, Cursor<'a>)> {
        self.node
            .members()
            .map(move |(key, node)| (key, Self { name: Some(key), ..self.member(&key.text(), node, rules) }))
    }

    #[inline]
    pub fn member(self, name: &str, node: Node<'a>, rules: &Rules) -> Self {
        // Most members of a plan are empty, null or boolean. They cannot be secrets, so their names are not examined.
        let holds_nothing = node.span().len() <= 2 || matches!(node.kind(), Kind::Null | Kind::Bool);
        let named = if holds_nothing { Named::Plain } else { self.under(self.name_of(name, rules)) };
        Self { node, name: None, mask: self.mask.and_then(|mask| mask.key(name)), in_list: self.in_list, named }
    }

    /// What the name of a member implies. The `value` of a `{name, value}` pair is also judged by that `name`.
    fn name_of(self, name: &str, rules: &Rules) -> Says {
        let label = labels_of(name).iter().find_map(|label| self.node.str_of(label));
        if label.is_some_and(|label| rules.says(&label) == Says::Secret) { Says::Secret } else { rules.says(name) }
    }
}

/// The sibling members that may label a member called `name`, as `key` labels `value` in `{key, value}`.
pub(crate) fn labels_of(name: &str) -> &'static [&'static str] {
    match name {
        "value" | "values" => &["name", "key"],
        "Value" | "Values" => &["Name", "Key"],
        "ParameterValue" => &["ParameterKey"],
        "parameter_value" => &["parameter_key", "parameter_name"],
        _ => &[],
    }
}
