//! Masks: the trees with which a plan says which parts of a value are sensitive or unknown.

use std::collections::BTreeMap;

use terragucci_model::json::{Kind, Node, quoted};

/// The marked places of a value: a plan's `*_sensitive` or `after_unknown`, without its unmarked branches.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Mask {
    all: bool,
    keys: BTreeMap<String, Mask>,
    items: BTreeMap<usize, Mask>,
}

static ALL: Mask = Mask { all: true, keys: BTreeMap::new(), items: BTreeMap::new() };

impl Mask {
    pub(super) fn all() -> &'static Self {
        &ALL
    }

    /// `None` when nothing is marked.
    pub fn of(mask: Option<Node<'_>>) -> Option<Self> {
        let node = mask.filter(|node| node.holds_true())?;
        let mut mask = Self::default();
        mask.add(node);
        Some(mask)
    }

    pub(super) fn add(&mut self, node: Node<'_>) {
        self.all |= node.is_true();
        for (key, child) in node.members().filter(|(_, child)| child.holds_true()) {
            self.keys.entry(key.text().into_owned()).or_default().add(child);
        }
        for (position, child) in node.items().enumerate().filter(|(_, child)| child.holds_true()) {
            self.items.entry(position).or_default().add(child);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.all |= other.all;
        for (key, child) in &other.keys {
            self.keys.entry(key.clone()).or_default().merge(child);
        }
        for (position, child) in &other.items {
            self.items.entry(*position).or_default().merge(child);
        }
    }

    /// Marks in each of the members `names` whatever is marked in any of them.
    pub(super) fn share_between(&mut self, names: &[&str]) {
        let marked: Vec<_> = names.iter().filter_map(|name| self.keys.get(*name)).cloned().collect();
        for mask in &marked {
            for name in names {
                self.keys.entry((*name).to_owned()).or_default().merge(mask);
            }
        }
    }

    pub(super) fn key_mut(&mut self, name: &str) -> &mut Self {
        self.keys.entry(name.to_owned()).or_default()
    }

    pub(super) fn item_mut(&mut self, position: usize) -> &mut Self {
        self.items.entry(position).or_default()
    }

    pub(super) fn mark_all(&mut self) {
        self.all = true;
    }

    pub(super) fn is_all(&self) -> bool {
        self.all
    }

    /// Whether all of a value of this kind is marked. A mask of another shape than the value cannot be applied part by
    /// part, so to be safe it covers everything.
    pub(super) fn covers(&self, kind: Kind) -> bool {
        self.all || (kind != Kind::Object && !self.keys.is_empty()) || (kind != Kind::Array && !self.items.is_empty())
    }

    pub(super) fn key(&self, name: &str) -> Option<&Self> {
        if self.all { Some(self) } else { self.keys.get(name) }
    }

    pub(super) fn item(&self, position: usize) -> Option<&Self> {
        if self.all { Some(self) } else { self.items.get(&position) }
    }

    /// The part at one step of a path in a plan.
    pub(super) fn step(&self, step: Node<'_>) -> Option<&Self> {
        step.as_u64().map_or_else(|| self.key(&step.text()), |position| self.item(position as usize))
    }

    /// Writes the marked places as JSON: `true`, or an object by key and position.
    pub fn write(&self, out: &mut String) {
        if self.all {
            return out.push_str("true");
        }
        let items = self.items.iter().map(|(position, mask)| (position.to_string(), mask));
        out.push('{');
        for (at, (name, mask)) in self.keys.iter().map(|(name, mask)| (name.clone(), mask)).chain(items).enumerate() {
            out.extend([if at == 0 { "" } else { "," }, &quoted(&name), ":"]);
            mask.write(out);
        }
        out.push('}');
    }

    pub(super) fn key_names(&self) -> impl Iterator<Item = &str> {
        self.keys.keys().map(String::as_str)
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        self.items.keys().copied()
    }
}
