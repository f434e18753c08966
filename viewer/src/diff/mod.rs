//! One root's diff, and the blocks that every diff is made of.

mod block;
mod leaf;

use terragucci_model::edits::is_quiet;
use terragucci_model::schema::{Entry, Leaf, Stage};
use terragucci_view::{fold, sign, verb};
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Shared, use_pager};

pub use block::{BlockView, ContextSource, Head, Row};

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
        let name = |entry: &&Entry| match &entry.deposed {
            Some(key) => format!("{} (deposed {key})", entry.address),
            None => entry.address.clone(),
        };
        let head = Head {
            verb: verb(first),
            sign: sign(first),
            names: block.entries.iter().map(name).collect(),
            remarks: block.remarks().to_vec(),
            is_shared: block.is_shared,
            context: unit.map(|unit| ContextSource { model: model.clone(), unit: unit.clone(), entry: first.clone() }),
        };
        let is_drift = model.report().run.stage == Stage::Drift;
        let row = |leaf: &&Leaf| Row { leaf: (*leaf).clone(), is_quiet: is_quiet(leaf, first, is_drift), share: None };
        let rows = block.leaves.iter().map(row).collect();
        html! { <BlockView contents={Shared::new((head, rows))} /> }
    });
    html! { <div class="diff">{views.collect::<Html>()}{pager.more(blocks.len())}</div> }
}
