//! Diffs of entries, and differences between two sets of them.

mod block;
mod leaf;

use terragucci_model::schema::{Difference, Entry};
use terragucci_view::{LeafDifference, Sides, fold, leaf_differences, verb};
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Shared, use_pager};
use block::{BlockView, ContextSource, Head, Row};

const BLOCKS_AT_FIRST: usize = 25;

#[derive(Properties, PartialEq)]
pub struct DiffProps {
    pub model: Model,
    pub entries: Shared<Vec<Entry>>,
    /// The root or instance in which to look up unchanged context.
    pub unit: Option<String>,
}

#[component]
pub fn Diff(DiffProps { model, entries, unit }: &DiffProps) -> Html {
    let pager = use_pager(BLOCKS_AT_FIRST);
    let blocks = fold(entries);
    let views = blocks.iter().take(pager.shown).map(|block| {
        let first = block.entries[0];
        let unit = unit.as_ref().filter(|_| !block.is_shared);
        let head = Head {
            is_shared: block.is_shared,
            context: unit.map(|unit| ContextSource { model: model.clone(), unit: unit.clone(), entry: first.clone() }),
            ..Head::new(&block.entries, block.remarks())
        };
        let rows = block.leaves.iter().map(|leaf| Row { leaf: (*leaf).clone(), ..Row::default() }).collect();
        html! { <BlockView contents={Shared::new((head, rows))} /> }
    });
    html! { <div class="diff">{views.collect::<Html>()}{pager.more(blocks.len())}</div> }
}

#[derive(Properties, PartialEq)]
pub struct DifferencesProps {
    pub differences: Shared<Vec<Difference>>,
    pub sides: Sides,
}

#[component]
pub fn Differences(&DifferencesProps { ref differences, sides }: &DifferencesProps) -> Html {
    let pager = use_pager(BLOCKS_AT_FIRST);
    let view = |difference: &Difference| {
        let entry = difference.new.as_ref().or(difference.old.as_ref())?;
        let head = Head {
            relation: match &difference.new {
                Some(new) => sides.relation(difference.old.as_ref(), new),
                None => Some(format!("{}: {}", sides.dropped, verb(entry))),
            },
            is_dropped: difference.new.is_none(),
            ..Head::new(&[entry], &entry.remarks)
        };
        let on_both = difference.old.is_some() && difference.new.is_some();
        let row = |found: LeafDifference<'_>| {
            let row = Row { leaf: found.leaf().clone(), ..Row::default() };
            match found {
                LeafDifference::Added(_) => Row { relation: on_both.then_some(sides.added), ..row },
                LeafDifference::Dropped(_) => {
                    Row { relation: on_both.then_some(sides.dropped), is_dropped: true, ..row }
                }
                LeafDifference::Altered { old, .. } => Row { rival: Some((sides.instead, old.clone())), ..row },
            }
        };
        let rows = leaf_differences(difference).into_iter().map(row).collect();
        Some(html! { <BlockView contents={Shared::new((head, rows))} /> })
    };
    html! { <div class="diff">{for differences.iter().take(pager.shown).filter_map(view)}{pager.more(differences.len())}</div> }
}
