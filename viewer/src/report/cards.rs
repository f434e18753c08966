//! The "Changes" section: one card for each group of roots that change alike.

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

/// The first this many cards start open. So do cards up to twice as far down that the report marks as open.
const OPEN_AT_FIRST: usize = 7;
const MEMBERS_OFFERED: usize = 50;

#[derive(Properties, PartialEq)]
pub struct CardsProps {
    pub model: Model,
    pub anchor: String,
}

#[component]
pub fn Cards(CardsProps { model, anchor }: &CardsProps) -> Html {
    let pager = use_pager(25);
    let linked = anchor.strip_prefix("group-").and_then(|id| model.with_index(|index| index.group_position(id)));
    let holds_linked = |card: &Card| matches!(card, Card::Group(at) if Some(*at) == linked);
    // A linked group that has no card of its own among those shown gets one at the top.
    let pinned = linked.filter(|_| !model.cards.iter().take(pager.shown).any(holds_linked)).map(Card::Group);
    let cards = pinned.iter().chain(model.cards.iter().take(pager.shown)).enumerate().map(|(position, card)| {
        let groups = model.groups_of(card);
        let (id, group) = match card {
            Card::Group(_) => (format!("group-{}", groups[0].id), groups.first()),
            Card::Family(at) => (format!("family-{at}"), None),
            Card::Rest(_) => ("other-changes".into(), None),
        };
        let has_reason = groups.iter().any(|group| group.fold == Folding::Open);
        let is_early = position < OPEN_AT_FIRST * if has_reason { 2 } else { 1 };
        let starts_open = group.is_none_or(|group| !group.no_changes) && (is_early || matches!(card, Card::Rest(_)));
        let title = model.with_index(|index| card.title(index));
        let last = groups.last().filter(|_| !matches!(card, Card::Rest(_)));
        let head = html! { <>{span("name", &title)}{last.map(|last| summary(model, last, group.is_some()))}</> };
        html! { <Fold key={id.clone()} id={id.clone()} {starts_open} {head}><CardBody model={model.clone()} card={card.clone()} /></Fold> }
    });
    html! {
        if !model.cards.is_empty() {
            <section id="changes"><h2>{"Changes"}</h2>{cards.collect::<Html>()}{pager.more(model.cards.len())}</section>
        }
    }
}

/// What follows a card's title. `is_alone` says that the card shows this group only, and not a family of groups.
fn summary(model: &Model, group: &Group, is_alone: bool) -> Html {
    let mut parts = Vec::new();
    if is_alone {
        let name = if let [only] = &group.units[..] { Some(only) } else { group.resource.as_ref() };
        parts.extend(name.map(|name| span("unit", name)));
        parts.extend(near_badge(group));
    }
    let reasons = model.with_index(|index| group_reasons(index, group));
    let reasons = reasons.iter().filter(|reason| **reason != OpenReason::OutlierGroup);
    parts.extend(reasons.take(3).map(|reason| reason_badge(model, reason)));
    parts.into_iter().collect()
}

pub(super) fn near_badge(group: &Group) -> Option<Html> {
    (group.near.is_some() || group.extends.is_some()).then(|| badge("near", "near miss"))
}

/// The sentence that says how a near miss differs from the larger group that it resembles.
pub(super) fn near_miss(model: &Model, group: Option<&Group>) -> Html {
    let sentence = group.and_then(|group| model.with_index(|index| near_miss_sentence(index, group)));
    sentence.map(|sentence| html! { <p class="near-miss">{badge("near", "near miss")}{" "}{rich(Some(model), &sentence)}</p> }).unwrap_or_default()
}

/// A badge that says why a root or a group starts open. It holds the reason's first clause, and is red for a destroy
/// or a failure.
pub(super) fn reason_badge(model: &Model, reason: &OpenReason<'_>) -> Html {
    let words = reason_words(reason, &model.report().run);
    badge(if reason.is_grave() { "destroy" } else { "note" }, words.split([':', ',']).next().unwrap_or(&words))
}

#[derive(Properties, PartialEq)]
struct CardProps {
    model: Model,
    card: Card,
}

#[component]
fn CardBody(CardProps { model, card }: &CardProps) -> Html {
    let store = use_store();
    let units = use_memo(card.clone(), |card| {
        let groups = model.groups_of(card).into_iter().filter(|_| !matches!(card, Card::Rest(_)));
        groups.flat_map(|group| group.units.iter().cloned()).collect::<Vec<_>>()
    });
    let picked = store.picked.iter().find(|unit| units.len() > 1 && units.contains(unit)).cloned();
    // A group can have thousands of members, so the menu gets all of them only when it is about to open.
    let is_in_use = use_state(|| false);
    let on_focus = is_in_use.setter();
    let on_hover = is_in_use.setter();
    let offered = units.iter().take(if *is_in_use { usize::MAX } else { MEMBERS_OFFERED });
    let offered = offered.clone().chain(picked.iter().filter(|unit| !offered.clone().any(|known| known == *unit)));
    let option = |unit: &String| {
        html! {
            <option value={unit.clone()} selected={Some(unit) == picked.as_ref()}>{visible(unit).into_owned()}</option>
        }
    };
    let view = store.dispatcher();
    let previous = picked.clone();
    let onchange = move |event: Event| {
        let unit = event.target_unchecked_into::<HtmlSelectElement>().value();
        view.dispatch(Action::Pick(previous.clone(), Some(unit).filter(|unit| !unit.is_empty())));
    };
    let noun = model.with_index(unit_noun);
    let has_changes = model.groups_of(card).first().is_some_and(|group| !group.no_changes);
    html! {
        <>
            if !units.is_empty() { <UnitList model={model.clone()} units={Shared(units.clone())} /> }
            if units.len() > 1 && has_changes {
                <label class="pick">
                    {"Show the names of "}
                    <select {onchange} onfocus={move |_| on_focus.set(true)} onpointerenter={move |_| on_hover.set(true)}>
                        <option value="" selected={picked.is_none()}>{format!("any {noun}")}</option>
                        {for offered.map(option)}
                    </select>
                </label>
            }
            <CardDiff model={model.clone()} card={card.clone()} picked={picked.clone()} />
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
fn CardDiff(CardDiffProps { model, card, picked }: &CardDiffProps) -> Html {
    let shows_whole = use_state(|| false);
    let groups = model.groups_of(card);
    let group = groups.first().filter(|_| matches!(card, Card::Group(_)));
    let first_unit = groups.first().filter(|_| !matches!(card, Card::Rest(_))).and_then(|group| group.units.first());
    let unit = picked.as_ref().or(first_unit).or(model.report().roots.first().map(|root| &root.path)).cloned();
    let near = group.and_then(|group| group.near.as_ref()).filter(|_| picked.is_none());
    let sentence = group.and_then(|group| model.with_index(|index| near_miss_sentence(index, group)));
    let diff = match near.filter(|near| !*shows_whole && near.unlisted == 0) {
        Some(near) => {
            html! { <Differences differences={Shared::new(near.differences.clone())} sides={Sides::NEAR_MISS} /> }
        }
        None => {
            let entries = model.with_index(|index| match picked {
                Some(unit) => index.unit_entries(unit),
                None => card.entries(index).into_owned(),
            });
            html! { <Diff model={model.clone()} entries={Shared::new(entries)} {unit} /> }
        }
    };
    let is_template = picked.is_none() && groups.iter().any(|group| !group.diff.is_empty() || group.family.is_some());
    let varies = groups.iter().any(|group| !group.varies.is_empty());
    let mut notes = Vec::new();
    if varies && is_template {
        notes.push(model.with_index(placeholder_legend).to_owned());
    } else if varies
        && picked.is_none()
        && let Some(unit) = first_unit
    {
        notes.push(format!("Some values differ between these; those of {unit} are shown."));
    }
    if groups.iter().any(|group| group.uncompared) {
        notes.push("Values that the report does not hold were not compared.".into());
    }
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
            {model.with_index(|index| card.family(index)).map(|family| family_table(model, family))}
            {for notes.iter().map(|note| span("footnote", note))}
        </>
    }
}

fn family_table(model: &Model, family: &Family) -> Html {
    let head = |column: &terragucci_model::schema::Column| format!("{} {}", column.address, column.path);
    let heads: Vec<_> =
        std::iter::once(model.with_index(unit_noun).to_owned()).chain(family.columns.iter().map(head)).collect();
    let row = |row: &terragucci_model::schema::FamilyRow| {
        let units = Cell::Units(model.group(&row.group).map(|group| group.units.clone()).unwrap_or_default());
        let value = |(column, value): (usize, &String)| {
            let code = Cell::Code(value.clone());
            if row.rare.contains(&(column as u64)) {
                Cell::Several(vec![code, Cell::Badge("near", "rare".into())])
            } else {
                code
            }
        };
        std::iter::once(units).chain(row.values.iter().enumerate().map(value)).collect()
    };
    let heads: Vec<_> = heads.iter().map(String::as_str).collect();
    table(model, "The values, rare ones first", &heads, family.rows.iter().map(row).collect())
}
