//! The changes, each once.

use terragucci_model::reasons::{OpenReason, group_reasons};
use terragucci_model::schema::{Family, Fold as Folding, Group};
use terragucci_model::text::visible;
use terragucci_view::{Card, Sides, near_miss_sentence, placeholder_legend, reason_words, unit_noun};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::diff::{Diff, Differences};
use crate::model::Model;
use crate::state::Action;
use crate::widgets::{Cell, Fold, Shared, UnitList, badge, rich, span, table, use_pager, use_store};

/// So many cards start open whatever they hold, and up to twice as many that have a reason to.
const OPEN_AT_FIRST: usize = 7;
const MEMBERS_OFFERED: usize = 50;

#[derive(Properties, PartialEq)]
pub struct CardsProps {
    pub model: Model,
    pub anchor: String,
}

#[component]
pub fn Cards(&CardsProps { model, ref anchor }: &CardsProps) -> Html {
    let pager = use_pager(25);
    let linked = anchor.strip_prefix("group-").and_then(|id| model.index.group_position(id));
    let holds_linked = |card: &Card| matches!(card, Card::Group(at) if Some(*at) == linked);
    // A linked group that has no card of its own among those shown gets one at the top.
    let pinned = linked.filter(|_| !model.cards.iter().take(pager.shown).any(holds_linked)).map(Card::Group);
    let cards = pinned.iter().chain(model.cards.iter().take(pager.shown)).enumerate().map(|(position, card)| {
        let groups = card.groups(&model.index);
        let (id, group) = match card {
            Card::Group(_) => (format!("group-{}", groups[0].id), groups.first()),
            Card::Family(at) => (format!("family-{at}"), None),
            Card::Rest(_) => ("other-changes".into(), None),
        };
        let has_reason = groups.iter().any(|group| group.fold == Folding::Open);
        let is_early = position < OPEN_AT_FIRST * if has_reason { 2 } else { 1 };
        let starts_open = group.is_none_or(|group| !group.no_changes) && (is_early || matches!(card, Card::Rest(_)));
        let head = html! { <>{span("name", &card.title(&model.index))}{groups.last().filter(|_| !matches!(card, Card::Rest(_))).map(|last| summary(model, last, group.is_some()))}</> };
        html! { <Fold key={id.clone()} id={id.clone()} {starts_open} {head}><CardBody {model} card={card.clone()} /></Fold> }
    });
    html! {
        if !model.cards.is_empty() {
            <section id="changes"><h2>{"Changes"}</h2>{cards.collect::<Html>()}{pager.more(model.cards.len())}</section>
        }
    }
}

fn summary(model: Model, group: &Group, is_alone: bool) -> Html {
    let name = if let [only] = &group.units[..] { Some(only) } else { group.resource.as_ref() };
    let reasons = group_reasons(&model.index, group).into_iter().filter(|reason| *reason != OpenReason::OutlierGroup);
    let reasons = reasons.take(3).map(|reason| reason_badge(model, &reason));
    name.map(|name| span("unit", name))
        .into_iter()
        .chain(near_badge(group))
        .filter(|_| is_alone)
        .chain(reasons)
        .collect()
}

pub(super) fn near_badge(group: &Group) -> Option<Html> {
    (group.near.is_some() || group.extends.is_some()).then(|| badge("near", "near miss"))
}

/// How a group differs, for wherever one of its units is shown in full.
pub(super) fn near_miss(model: Model, group: Option<&Group>) -> Html {
    let sentence = group.and_then(|group| near_miss_sentence(&model.index, group));
    sentence.map(|sentence| html! { <p class="near-miss">{badge("near", "near miss")}{" "}{rich(Some(model), &sentence)}</p> }).unwrap_or_default()
}

/// Why something is open, by the first words of the reason.
pub(super) fn reason_badge(model: Model, reason: &OpenReason<'_>) -> Html {
    let words = reason_words(reason, &model.report.run);
    badge(if reason.is_grave() { "destroy" } else { "note" }, words.split([':', ',']).next().unwrap_or(&words))
}

#[derive(Properties, PartialEq)]
struct CardProps {
    model: Model,
    card: Card,
}

#[component]
fn CardBody(&CardProps { model, ref card }: &CardProps) -> Html {
    let store = use_store();
    let units = use_memo(card.clone(), |card| {
        let groups = card.groups(&model.index).into_iter().filter(|_| !matches!(card, Card::Rest(_)));
        groups.flat_map(|group| group.units.iter().cloned()).collect::<Vec<_>>()
    });
    let picked = store.picked.iter().find(|unit| units.len() > 1 && units.contains(unit)).cloned();
    // A large group's members are put into the page only when its list is about to open.
    let is_in_use = use_state(|| false);
    let (on_focus, on_press) = (is_in_use.setter(), is_in_use.setter());
    let offered = units.iter().take(if *is_in_use { usize::MAX } else { MEMBERS_OFFERED });
    let offered = offered.clone().chain(picked.iter().filter(|unit| !offered.clone().any(|known| known == *unit)));
    let option = |unit: &String| {
        html! {
            <option value={unit.clone()} selected={Some(unit) == picked.as_ref()}>{visible(unit).into_owned()}</option>
        }
    };
    let (view, previous) = (store.dispatcher(), picked.clone());
    let onchange = move |event: Event| {
        let unit = event.target_unchecked_into::<HtmlSelectElement>().value();
        view.dispatch(Action::Pick(previous.clone(), Some(unit).filter(|unit| !unit.is_empty())));
    };
    let has_changes = card.groups(&model.index).first().is_some_and(|group| !group.no_changes);
    html! {
        <>
            if !units.is_empty() { <UnitList {model} units={Shared(units.clone())} /> }
            if units.len() > 1 && has_changes {
                <label class="pick">
                    {"Show the names of "}
                    <select {onchange} onfocus={move |_| on_focus.set(true)} onpointerenter={move |_| on_press.set(true)}>
                        <option value="" selected={picked.is_none()}>{format!("any {}", unit_noun(&model.index))}</option>
                        {for offered.map(option)}
                    </select>
                </label>
            }
            <CardDiff {model} card={card.clone()} picked={picked.clone()} />
        </>
    }
}

#[derive(Properties, PartialEq)]
struct CardDiffProps {
    model: Model,
    card: Card,
    picked: Option<String>,
}

#[component]
fn CardDiff(&CardDiffProps { model, ref card, ref picked }: &CardDiffProps) -> Html {
    let shows_whole = use_state(|| false);
    let index = &model.index;
    let groups = card.groups(index);
    let group = groups.first().filter(|_| matches!(card, Card::Group(_)));
    let first_unit = groups.first().filter(|_| !matches!(card, Card::Rest(_))).and_then(|group| group.units.first());
    let unit = picked.as_ref().or(first_unit).or(model.report.roots.first().map(|root| &root.path)).cloned();
    let near = group.and_then(|group| group.near.as_ref()).filter(|_| picked.is_none());
    let sentence = group.and_then(|group| near_miss_sentence(index, group));
    let diff = match near.filter(|near| !*shows_whole && near.unlisted == 0) {
        Some(near) => {
            html! { <Differences differences={Shared::new(near.differences.clone())} sides={Sides::NEAR_MISS} /> }
        }
        None => {
            let entries =
                picked.as_ref().map_or_else(|| card.entries(index).into_owned(), |unit| index.unit_entries(unit));
            html! { <Diff {model} entries={Shared::new(entries)} {unit} /> }
        }
    };
    let is_template = picked.is_none() && groups.iter().any(|group| !group.diff.is_empty() || group.family.is_some());
    let varies = groups.iter().any(|group| !group.varies.is_empty());
    let notes = [
        (varies && is_template).then(|| placeholder_legend(index).to_owned()),
        first_unit
            .filter(|_| varies && !is_template && picked.is_none())
            .map(|unit| format!("Some values differ between these; those of {unit} are shown.")),
        groups
            .iter()
            .any(|group| group.uncompared)
            .then(|| "Values that the report does not hold were not compared.".into()),
    ];
    let whole = shows_whole.clone();
    html! {
        <>
            if let Some(sentence) = sentence {
                <p class="near-miss">
                    {rich(Some(model), &sentence)}
                    if near.is_some_and(|near| near.unlisted == 0) {
                        <button class="quiet" onclick={move |_| whole.set(!*whole)}>
                            {if *shows_whole { "Show only what differs" } else { "Show its whole change" }}
                        </button>
                    }
                </p>
            }
            {diff}
            {card.family(index).map(|family| family_table(model, family))}
            {for notes.iter().flatten().map(|note| span("footnote", note))}
        </>
    }
}

fn family_table(model: Model, family: &Family) -> Html {
    let head = |column: &terragucci_model::schema::Column| format!("{} {}", column.address, column.path);
    let heads: Vec<_> =
        std::iter::once(unit_noun(&model.index).to_owned()).chain(family.columns.iter().map(head)).collect();
    let row = |row: &terragucci_model::schema::FamilyRow| {
        let units = Cell::Units(model.index.group(&row.group).map(|group| group.units.clone()).unwrap_or_default());
        let value = |(column, value): (usize, &String)| match row.rare.contains(&(column as u64)) {
            true => Cell::Several(vec![Cell::Code(value.clone()), Cell::Badge("near", "rare".into())]),
            false => Cell::Code(value.clone()),
        };
        std::iter::once(units).chain(row.values.iter().enumerate().map(value)).collect()
    };
    let heads: Vec<_> = heads.iter().map(String::as_str).collect();
    table(model, "The values, rare ones first", &heads, family.rows.iter().map(row).collect())
}
