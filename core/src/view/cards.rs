//! The changes of a report, each once.

use std::borrow::Cow;

use super::{Catalog, Item};
use crate::rank::sort_by_rank;
use crate::schema::{Entry, Family, Group};
use crate::text::{counted, listed};

/// One diff to read.
#[derive(Clone, PartialEq)]
pub enum Card {
    /// By its position in `groups`.
    Group(usize),
    /// By its position in `families`.
    Family(usize),
    /// In a report on one root: the groups of one instance that resemble no other, and all that is no resource.
    Rest(Vec<usize>),
}

/// In the report's order, with the units that change nothing last.
pub fn cards(catalog: &Catalog<'_>) -> Vec<Card> {
    let report = catalog.report;
    let (mut cards, mut rest, mut shown) = (Vec::new(), Vec::new(), vec![false; report.families.len()]);
    for (at, group) in report.groups.iter().enumerate() {
        match group.family.map(|family| family as usize).filter(|family| *family < shown.len()) {
            Some(family) => {
                cards.extend((!std::mem::replace(&mut shown[family], true)).then_some(Card::Family(family)))
            }
            None if !catalog.has_roots_as_units() && group.units.len() == 1 && group.near.is_none() => rest.push(at),
            None => cards.push(Card::Group(at)),
        }
    }
    if !rest.is_empty() || other_items(catalog).next().is_some() {
        cards.push(Card::Rest(rest));
    }
    sort_by_rank(&mut cards, |card| matches!(card, Card::Group(at) if report.groups[*at].no_changes).into());
    cards
}

/// What the only root of a report does besides changing resources.
fn other_items<'a>(catalog: &Catalog<'a>) -> impl Iterator<Item = Item<'a>> {
    let root = catalog.report.roots.first().filter(|root| !catalog.has_roots_as_units() && !root.is_failed());
    root.into_iter().flat_map(|root| catalog.items(root).skip(root.changes.len()))
}

impl Card {
    pub fn entries<'a>(&self, catalog: &Catalog<'a>) -> Cow<'a, [Entry]> {
        let report = catalog.report;
        match self {
            Self::Group(at) => catalog.group_entries(&report.groups[*at]),
            Self::Family(at) => report.families[*at].diff.as_slice().into(),
            Self::Rest(groups) => {
                let changes = groups.iter().flat_map(|&at| catalog.group_entries(&report.groups[at]).into_owned());
                changes.chain(other_items(catalog).map(Item::entry)).collect()
            }
        }
    }

    pub fn groups<'a>(&self, catalog: &Catalog<'a>) -> Vec<&'a Group> {
        let report = catalog.report;
        match self {
            Self::Group(at) => vec![&report.groups[*at]],
            Self::Family(at) => report.families[*at].rows.iter().filter_map(|row| catalog.group(&row.group)).collect(),
            Self::Rest(groups) => groups.iter().map(|&at| &report.groups[at]).collect(),
        }
    }

    pub fn title(&self, catalog: &Catalog<'_>) -> String {
        let groups = self.groups(catalog);
        let units = counted(groups.iter().map(|group| group.units.len()).sum(), catalog.unit_noun());
        match self {
            Self::Group(at) => group_title(catalog, &catalog.report.groups[*at]),
            Self::Family(_) => {
                let mut positions: Vec<_> =
                    groups.iter().filter_map(|group| catalog.group_position(&group.id)).collect();
                sort_by_rank(&mut positions, |at| *at as u64);
                let labels = positions.iter().map(|&at| catalog.label(&catalog.report.groups[at].id));
                format!("Groups {}: {units} with one change and different values", listed(labels, 3))
            }
            Self::Rest(rest) if rest.len() == catalog.report.groups.len() => "All changes".into(),
            Self::Rest(_) => "Other changes".into(),
        }
    }

    pub fn family<'a>(&self, catalog: &Catalog<'a>) -> Option<&'a Family> {
        if let Self::Family(at) = self { catalog.report.families.get(*at) } else { None }
    }
}

pub fn group_title(catalog: &Catalog<'_>, group: &Group) -> String {
    let units = counted(group.units.len(), catalog.unit_noun());
    format!("Group {}: {units}{}", catalog.label(&group.id), if group.no_changes { " with no changes" } else { "" })
}

pub fn placeholder_legend(catalog: &Catalog<'_>) -> &'static str {
    match catalog.has_roots_as_units() {
        true if catalog.report.is_of_hosts() => "‹host› is each host's own name, and ‹name› its first label.",
        true => "‹name› is the last part of each root's own path, and ‹parent› the part before it.",
        false => "‹key› is each instance's own key.",
    }
}
