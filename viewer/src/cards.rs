//! Edits in bundles and blocks, known by their positions, so that they can be the properties of components.

use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;

use terragucci_analysis::items::Review;
use terragucci_model::schema::Edit;
use terragucci_view::edits::{Block, EditGroup, arrange};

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

pub fn positions<'a>(edits: impl Iterator<Item = &'a Edit>) -> HashMap<*const Edit, usize> {
    edits.map(ptr::from_ref).zip(0..).collect()
}

pub fn cards(edits: &[&Edit], positions: &HashMap<*const Edit, usize>) -> Vec<Rc<Card>> {
    let block = |block: &Block<'_>| block.edits.iter().map(|edit| positions[&ptr::from_ref(*edit)]).collect();
    let cards = arrange(edits.iter().copied()).into_iter().map(|bundle| Card {
        roots: bundle.roots.into_iter().map(String::from).collect(),
        blocks: bundle.blocks.iter().map(block).collect(),
    });
    cards.map(Rc::new).collect()
}
