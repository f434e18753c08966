//! The changes of a report, each once.

use std::borrow::Cow;

use terragucci_model::index::{Item, ReportIndex};
use terragucci_model::schema::{Entry, Family, Group};
use terragucci_model::text::{counted, listed};

use crate::formats::{unit_noun, vocabulary};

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
pub fn cards(index: &ReportIndex<'_>) -> Vec<Card> {
    let report = index.report;
    let (mut cards, mut rest, mut shown) = (Vec::new(), Vec::new(), vec![false; report.families.len()]);
    for (at, group) in report.groups.iter().enumerate() {
        match group.family.map(|family| family as usize).filter(|family| *family < shown.len()) {
            Some(family) => {
                if !shown[family] {
                    shown[family] = true;
                    cards.push(Card::Family(family));
                }
            }
            None if !index.has_roots_as_units() && group.units.len() == 1 && group.near.is_none() => rest.push(at),
            None => cards.push(Card::Group(at)),
        }
    }
    if !rest.is_empty() || other_items(index).next().is_some() {
        cards.push(Card::Rest(rest));
    }
    cards.sort_by_key(|card| matches!(card, Card::Group(at) if report.groups[*at].no_changes));
    cards
}

/// What the only root of a report does besides changing resources.
fn other_items<'a>(index: &ReportIndex<'a>) -> impl Iterator<Item = Item<'a>> {
    let root = index.report.roots.first().filter(|root| !index.has_roots_as_units() && !root.is_failed());
    root.into_iter().flat_map(|root| index.items(root).skip(root.changes.len()))
}

impl Card {
    pub fn entries<'a>(&self, index: &ReportIndex<'a>) -> Cow<'a, [Entry]> {
        let report = index.report;
        match self {
            Self::Group(at) => index.group_entries(&report.groups[*at]),
            Self::Family(at) => report.families[*at].diff.as_slice().into(),
            Self::Rest(groups) => {
                let changes = groups.iter().flat_map(|&at| index.group_entries(&report.groups[at]).into_owned());
                changes.chain(other_items(index).map(Item::entry)).collect()
            }
        }
    }

    pub fn groups<'a>(&self, index: &ReportIndex<'a>) -> Vec<&'a Group> {
        let report = index.report;
        match self {
            Self::Group(at) => vec![&report.groups[*at]],
            Self::Family(at) => report.families[*at].rows.iter().filter_map(|row| index.group(&row.group)).collect(),
            Self::Rest(groups) => groups.iter().map(|&at| &report.groups[at]).collect(),
        }
    }

    pub fn title(&self, index: &ReportIndex<'_>) -> String {
        let groups = self.groups(index);
        let units = counted(groups.iter().map(|group| group.units.len()).sum(), unit_noun(index));
        match self {
            Self::Group(at) => group_title(index, &index.report.groups[*at]),
            Self::Family(_) => {
                let mut positions: Vec<_> = groups.iter().filter_map(|group| index.group_position(&group.id)).collect();
                positions.sort_unstable();
                let labels = positions.iter().map(|&at| index.label(&index.report.groups[at].id));
                format!("Groups {}: {units} with one change and different values", listed(labels, 3))
            }
            Self::Rest(rest) if rest.len() == index.report.groups.len() => "All changes".into(),
            Self::Rest(_) => "Other changes".into(),
        }
    }

    pub fn family<'a>(&self, index: &ReportIndex<'a>) -> Option<&'a Family> {
        if let Self::Family(at) = self { index.report.families.get(*at) } else { None }
    }
}

pub fn group_title(index: &ReportIndex<'_>, group: &Group) -> String {
    let units = counted(group.units.len(), unit_noun(index));
    format!("Group {}: {units}{}", index.label(&group.id), if group.no_changes { " with no changes" } else { "" })
}

pub fn placeholder_legend(index: &ReportIndex<'_>) -> &'static str {
    if index.has_roots_as_units() {
        vocabulary(&index.report.run).legend
    } else {
        "‹key› is each instance's own key."
    }
}
