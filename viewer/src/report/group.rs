//! The group that a link points at: roots that are alike as wholes, as `groups[]` has them.

use terragucci_model::text::counted;
use yew::prelude::*;

use crate::diff::Diff;
use crate::model::Model;
use crate::widgets::{Fold, Shared, UnitList, span};

pub fn linked_group(model: &Model, anchor: &str) -> Option<Html> {
    let id = anchor.strip_prefix("group-")?;
    let units = model.group(id)?.units.clone();
    let entries = model.index().unit_entries(units.first()?);
    let noun = if model.index().has_roots_as_units() { model.words.root } else { "instance" };
    let example = if units.len() > 1 { format!(", each like {}", units[0]) } else { String::new() };
    let head = span("name", &format!("Group {}: {}{example}", model.group_label(id), counted(units.len(), noun)));
    Some(html! {
        <section>
            <Fold id={anchor.to_owned()} starts_open=true {head}>
                <UnitList model={model.clone()} units={Shared::new(units)} />
                <Diff model={model.clone()} entries={Shared::new(entries)} root={None} />
            </Fold>
        </section>
    })
}
