//! Edits in bundles and blocks, known by their positions, so that they can be the properties of components.

use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;

use terragucci_analysis::items::Review;
use terragucci_model::schema::Edit;
use terragucci_view::edits::{Block, EditGroup, arrange};

use crate::model::Model;
use crate::widgets::Shared;

/// Which edits a position counts among.
#[derive(Clone, PartialEq)]
pub enum Edits {
    /// Those that no item says.
    Rest,
    /// Those of the item at this position.
    Item(usize),
    Found(Shared<Vec<Edit>>),
}

#[derive(Clone, PartialEq)]
pub struct Source {
    pub model: Model,
    pub edits: Edits,
    /// Starts the ids of its folds, since a part of an edit has the id of the whole.
    pub prefix: String,
}

impl Source {
    pub fn rest(model: &Model, group: &CardGroup) -> Self {
        let prefix = if matches!(group.id, "undone" | "stranded") { format!("{}-", group.id) } else { String::new() };
        Self { model: model.clone(), edits: Edits::Rest, prefix }
    }

    pub fn edit(&self, position: usize) -> Option<&Edit> {
        let review = self.model.review();
        let (first, second) = match &self.edits {
            Edits::Rest => (&review.edits, &review.stranded),
            Edits::Item(item) => (&review.items[*item].edits, &review.items[*item].consequences),
            Edits::Found(found) => return found.get(position),
        };
        first.get(position).or_else(|| second.get(position - first.len())).map(|edit| &**edit)
    }

    pub fn block(&self, positions: &[usize]) -> Block<'_> {
        Block { edits: positions.iter().filter_map(|&position| self.edit(position)).collect() }
    }

    /// The cards of all its edits.
    pub fn cards(&self) -> Vec<Rc<Card>> {
        let all = Vec::from_iter((0..).map_while(|position| self.edit(position)));
        cards(&all, &positions(all.iter().copied()))
    }
}

/// The edits that land in the same roots.
#[derive(PartialEq)]
pub struct Card {
    pub roots: Vec<String>,
    pub blocks: Vec<Vec<usize>>,
}

/// The cards under one heading.
pub struct CardGroup {
    pub id: &'static str,
    pub title: &'static str,
    pub is_folded: bool,
    pub count: usize,
    pub cards: Rc<Vec<Rc<Card>>>,
}

impl CardGroup {
    pub fn all(groups: &[EditGroup<'_>], review: &Review<'_>) -> Vec<Self> {
        let positions = positions(review.edits.iter().chain(&review.stranded).map(|edit| &**edit));
        let group = |group: &EditGroup<'_>| Self {
            id: group.id,
            title: group.title,
            is_folded: group.is_folded,
            count: group.count(),
            cards: cards(&group.edits, &positions).into(),
        };
        groups.iter().map(group).collect()
    }
}

fn positions<'a>(edits: impl Iterator<Item = &'a Edit>) -> HashMap<*const Edit, usize> {
    edits.map(ptr::from_ref).zip(0..).collect()
}

fn cards(edits: &[&Edit], positions: &HashMap<*const Edit, usize>) -> Vec<Rc<Card>> {
    let block = |block: &Block<'_>| block.edits.iter().map(|edit| positions[&ptr::from_ref(*edit)]).collect();
    let cards = arrange(edits.iter().copied()).into_iter().map(|bundle| Card {
        roots: bundle.roots.into_iter().map(String::from).collect(),
        blocks: bundle.blocks.iter().map(block).collect(),
    });
    cards.map(Rc::new).collect()
}
