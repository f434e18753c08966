//! One root's diff, and the blocks that every diff is made of.

mod block;
mod leaf;
mod whole;

use terragucci_analysis::edits::is_quiet;
use terragucci_model::schema::{Entry, Leaf, Place, Stage, Subject};
use terragucci_view::{fold, sign, verb};
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Shared, use_pager};

pub use block::{BlockView, Head, Row};
pub use whole::MAX_CHOICES;

const BLOCKS_AT_FIRST: usize = 25;

pub fn has_values(subject: &Subject) -> bool {
    matches!(subject, Subject::Resource | Subject::Output)
}

#[derive(Properties, PartialEq)]
pub struct DiffProps {
    pub model: Model,
    pub entries: Shared<Vec<Entry>>,
    /// The root that has these entries, if they are one root's changes.
    pub root: Option<String>,
}

#[component]
pub fn Diff(DiffProps { model, entries, root }: &DiffProps) -> Html {
    let pager = use_pager(BLOCKS_AT_FIRST);
    let blocks = fold(entries);
    let views = blocks.iter().take(pager.shown).map(|block| {
        let first = block.entries[0];
        let place = |entry: &&Entry| {
            let (address, deposed) = (entry.address.clone(), entry.deposed.clone());
            Some(Place {
                root: root.clone().filter(|_| has_values(&entry.subject))?,
                address,
                deposed,
                ..Place::default()
            })
        };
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
            places: block.entries.iter().take(MAX_CHOICES).filter_map(place).collect(),
            mark: None,
        };
        let is_drift = model.report().run.stage == Stage::Drift;
        let row = |leaf: &&Leaf| Row { leaf: (*leaf).clone(), is_quiet: is_quiet(leaf, first, is_drift), share: None };
        let rows = block.leaves.iter().map(row).collect();
        html! { <BlockView model={model.clone()} contents={Shared::new((head, rows))} /> }
    });
    html! { <div class="diff">{views.collect::<Html>()}{pager.more(blocks.len())}</div> }
}
