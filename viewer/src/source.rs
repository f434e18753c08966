//! The edits that some cards show.

use std::rc::Rc;

use terragucci_model::schema::Edit;
use terragucci_view::edits::Block;

use crate::cards::{Card, CardGroup, cards, positions};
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
