use yew::prelude::*;

use super::{Shared, unit_link, use_pager};
use crate::model::Model;

#[derive(Properties, PartialEq)]
pub struct UnitListProps {
    pub model: Option<Model>,
    pub units: Shared<Vec<String>>,
}

#[component]
pub fn UnitList(UnitListProps { model, units }: &UnitListProps) -> Html {
    let pager = use_pager(12);
    let links = units.iter().take(pager.shown).map(|unit| unit_link(model.as_ref(), unit));
    html! { <div class="units">{for links}{pager.more(units.len())}</div> }
}
