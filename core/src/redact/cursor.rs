//! Deciding whether a value is hidden, from the plan's marks and from the names above it.

use terragucci_catalog::{RelationKind, deciding_siblings};
use terragucci_model::json::{Kind, Node};

use super::names::NameKind;
use super::{Mask, Rules, shapes};

/// Why a value is hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The plan marks it.
    Marked,
    /// Its name or its place says that it is a secret.
    Named,
    /// A name that the change under review adds says so.
    Proposed,
}

/// What the names above a value say about it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Plain,
    /// What its own name says, or that of the list that it is in.
    Own(NameKind),
    /// Inside a collection of secrets, and not under a reference name such as `arn`.
    Inside,
    /// Any text here is a secret: the data of a Kubernetes `Secret`, or the argument of an option such as `--password`.
    Always,
}

/// A value with its mask and with what the names above it imply.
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
        Self { named: Self::new(node, None).under(rules.kind_of(name)), ..Self::new(node, mask) }
    }

    fn under(self, naming: NameKind) -> Named {
        let is_inside = match self.named {
            Named::Always => return Named::Always,
            Named::Own(outer) => outer.covers_members(),
            named => named == Named::Inside,
        };
        match naming {
            NameKind::Nothing | NameKind::SecretIfOpaque if is_inside => Named::Inside,
            NameKind::Nothing | NameKind::Reference => Named::Plain,
            naming => Named::Own(naming),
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
        let is_named = match (self.named, kind) {
            (Named::Own(naming), Kind::String) => naming.hides(&self.node.text()),
            (Named::Own(naming), Kind::Number) => naming != NameKind::SecretIfOpaque && naming.hides(self.node.raw()),
            (Named::Inside, Kind::String) => NameKind::SecretOrMode.hides(&self.node.text()),
            (Named::Always, Kind::String) => self.node.span().len() > 2,
            _ => false,
        };
        is_named.then_some(if self.named == Named::Own(NameKind::Proposed) { Cause::Proposed } else { Cause::Named })
    }

    pub fn items(self, rules: &Rules) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        let named = if self.named == Named::Own(NameKind::HoldsSecrets) { Named::Inside } else { self.named };
        let arguments = secret_arguments(self.node, rules);
        self.node.items().enumerate().map(move |(position, node)| {
            let mask = self.mask.and_then(|mask| mask.item(position));
            let named = if arguments.binary_search(&position).is_ok() { Named::Always } else { named };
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
        let named = if holds_nothing(node) { Named::Plain } else { self.named_by_siblings(name, rules) };
        Self { node, name: None, mask: self.mask.and_then(|mask| mask.key(name)), in_list: self.in_list, named }
    }

    /// What the name of a member implies, given the members beside it.
    fn named_by_siblings(self, name: &str, rules: &Rules) -> Named {
        let Some(row) = deciding_siblings(name) else { return self.under(rules.kind_of(name)) };
        let mut siblings = row.others.iter().filter_map(|sibling| self.node.get(sibling));
        match row.kind {
            RelationKind::SecretByKind if siblings.any(|kind| kind.is_text("Secret")) => Named::Always,
            RelationKind::ReferenceBeside if siblings.next().is_some() => self.under(NameKind::Reference),
            RelationKind::LabelledBy => {
                let label =
                    siblings.filter_map(Node::as_str).map(|label| rules.kind_of(&label)).find(|label| label.can_hide());
                self.under(label.unwrap_or_else(|| rules.kind_of(name)))
            }
            _ => self.under(rules.kind_of(name)),
        }
    }
}

/// Most members of a plan are empty, null or boolean. They cannot be secrets, so their names are not examined.
#[inline]
pub(super) fn holds_nothing(value: Node<'_>) -> bool {
    value.span().len() <= 2 || matches!(value.kind(), Kind::Null | Kind::Bool)
}

/// In a command's list of arguments, the positions of those that are secrets only because of the ones before them.
fn secret_arguments(list: Node<'_>, rules: &Rules) -> Vec<usize> {
    let is_option = |item: Node<'_>| item.raw().starts_with("\"-") && item.text().contains(char::is_alphabetic);
    if !list.items().any(is_option) {
        return Vec::new();
    }
    let (mut command, mut starts) = (String::new(), Vec::new());
    for item in list.items() {
        starts.push(command.len());
        command.extend([&*item.as_str().unwrap_or_default(), " "]);
    }
    let mut positions = Vec::new();
    shapes::find(rules, &command, &mut |span| positions.push(starts.partition_point(|start| *start <= span.start) - 1));
    positions.sort_unstable();
    positions.dedup();
    starts.push(command.len());
    positions.retain(|&position| {
        let mut is_found_alone = false;
        shapes::find(rules, &command[starts[position]..starts[position + 1] - 1], &mut |_| is_found_alone = true);
        !is_found_alone
    });
    positions
}
