//! One root's diff, and the blocks that every diff is made of.

mod block;
mod leaf;
mod whole;

use std::collections::HashMap;

use terragucci_analysis::edits::is_quiet;
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{Entry, Leaf, Place, Severity, Stage, Subject};
use terragucci_view::{fold, sign, verb};
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Shared, use_pager, use_store};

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
    let store = use_store();
    let findings = Vec::from_iter(model.report().findings().iter().filter(|it| Some(&it.root) == root.as_ref()));
    let by_address: HashMap<_, _> = bucketed(findings.into_iter().map(|it| (&it.address, it))).into_iter().collect();
    let linked = root.as_deref().filter(|root| store.anchor.strip_prefix("root-") == Some(root)).map(|_| &store.change);
    let mut blocks = fold(entries);
    blocks.sort_by_key(|block| !block.entries.iter().any(|entry| by_address.contains_key(&entry.address)));
    let linked = blocks.iter().position(|block| block.entries.iter().any(|entry| Some(&entry.address) == linked));
    // The change that a link points at is shown wherever it stands in the list.
    let shown = blocks.iter().enumerate().filter(|(position, _)| *position < pager.shown || Some(*position) == linked);
    let views = shown.map(|(position, block)| {
        let findings = block.entries.iter().flat_map(|entry| by_address.get(&entry.address)).flatten();
        let findings = each_once(findings.map(|finding| (finding.severity == Severity::High, finding.message.clone())));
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
            findings,
            is_linked: Some(position) == linked,
        };
        let is_drift = model.report().run.stage == Stage::Drift;
        let row = |leaf: &&Leaf| Row { leaf: (*leaf).clone(), is_quiet: is_quiet(leaf, first, is_drift), share: None };
        let rows = block.leaves.iter().map(row).collect();
        html! { <BlockView model={model.clone()} contents={Shared::new((head, rows))} /> }
    });
    html! { <div class="diff">{views.collect::<Html>()}{pager.more(blocks.len())}</div> }
}
