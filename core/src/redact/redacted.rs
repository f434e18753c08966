//! A value of a redacted plan.

use std::borrow::Cow;

use terragucci_catalog::Role;
use terragucci_model::json::{Kind, Node};
use terragucci_model::schema::Step;

use super::View;
use crate::plan::{Opaque, Verb, resources_in, unknown_actions, value_at};

/// It is walked as JSON is, but the only text that it gives is redacted.
#[derive(Clone, Copy)]
pub(crate) struct Redacted<'a> {
    pub(super) node: Node<'a>,
    pub(super) view: &'a View<'a>,
}

impl<'a> Redacted<'a> {
    fn inner(self, node: Node<'a>) -> Self {
        Self { node, view: self.view }
    }

    pub fn kind(self) -> Kind {
        self.node.kind()
    }

    /// Whether its JSON is one of these.
    pub fn is_one_of(self, literals: &[&str]) -> bool {
        literals.contains(&self.node.raw())
    }

    /// Whether the member `name` is this string.
    pub fn has(self, name: &str, text: &str) -> bool {
        self.node.get(name).is_some_and(|member| member.is_text(text))
    }

    pub fn get(self, name: &str) -> Option<Self> {
        self.node.get(name).map(|node| self.inner(node))
    }

    /// The members that have these names, in the order of the names.
    pub fn pick(self, names: &[&str]) -> impl Iterator<Item = Self> + use<'a> {
        self.node.pick_all(names).into_iter().flatten().map(move |node| self.inner(node))
    }

    /// See [`value_at`].
    pub fn at(self, path: &str) -> Option<Self> {
        value_at(self.node, path).map(|node| self.inner(node))
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.node.items().map(move |node| self.inner(node))
    }

    pub fn items_of(self, name: &str) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.get(name).into_iter().flat_map(Self::items)
    }

    /// Names and values, in the order of the names.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        self.node.members_in_order().map(move |(name, member)| (self.inner(name), self.inner(member)))
    }

    /// The resources and data sources in the state that this plan starts from.
    pub fn prior_resources(self) -> impl Iterator<Item = Self> {
        resources_in(self.node.at(&["prior_state", "values"])).map(move |node| self.inner(node))
    }

    /// The ids of this object.
    pub fn ids(self) -> impl Iterator<Item = Self> {
        self.pick(Role::Id.paths()).filter(|id| id.kind() == Kind::String)
    }

    /// What other objects refer to this one by: its ids and its name.
    pub fn handles(self) -> impl Iterator<Item = Opaque<'a>> {
        self.ids().chain(self.get("name").filter(|name| name.kind() == Kind::String)).map(Self::opaque)
    }

    /// The text of a string, with the marker for what is hidden.
    pub fn shown(self) -> Option<Cow<'a, str>> {
        self.view.hidden.shown(self.node)
    }

    pub fn shown_of(self, name: &str) -> Option<String> {
        self.get(name)?.shown().map(String::from)
    }

    /// The text of a string of which nothing is hidden.
    pub fn known_text(self) -> Option<Cow<'a, str>> {
        self.node.as_str().filter(|_| !self.view.hidden.touches(self.node))
    }

    /// The text of a string that is an address, or a part of one.
    pub fn address(self) -> Option<Cow<'a, str>> {
        self.known_text().or_else(|| Some(self.view.scrubber.scrub_address(&self.node.as_str()?).into_owned().into()))
    }

    /// An instance key, or a step of a path.
    pub fn step(self) -> Option<Step> {
        self.shown().map(|key| Step::Key(key.into())).or_else(|| self.node.raw().parse().ok().map(Step::Index))
    }

    /// What the `actions` of this change mean, or why that is not known.
    pub fn verb(self) -> Result<Verb, String> {
        Verb::of(self.node).ok_or_else(|| unknown_actions(self.node))
    }

    pub fn opaque(self) -> Opaque<'a> {
        Opaque::of(self.node)
    }

    pub fn opaque_document(self) -> Opaque<'a> {
        Opaque::of_document(self.node)
    }

    pub fn opaque_canonical(self) -> Opaque<'a> {
        Opaque::canonical(self.node)
    }

    /// Whether the real values are the same.
    pub fn same_as(self, other: Self) -> bool {
        self.node.same_as(other.node)
    }
}
