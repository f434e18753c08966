//! Each edit once, under the roots that it lands in.

use std::collections::HashMap;
use std::rc::Rc;

use terragucci_analysis::edits::is_unset;
use terragucci_model::schema::{Action as ChangeAction, Edit, Place};
use terragucci_model::text::{counted, grouped_digits, listed};
use terragucci_view::edits::{Block, Column, columns, head, own_words, whose};
use yew::prelude::*;

use crate::cards::{Card, CardGroup};
use crate::diff::{BlockView, Head, MAX_CHOICES, Row, has_values};
use crate::marks::use_marks;
use crate::model::Model;
use crate::source::{Edits, Source};
use crate::state::Action;
use crate::widgets::{Cell, Fold, Shared, badge, change_url, rich, span, table, use_pager, use_store};

const OPEN_AT_FIRST: usize = 12;
/// Of one path's values, so many have a row. The places have the rest.
const VALUES_SHOWN: usize = 4;

/// The edits that no item says, under the headings that a note has.
pub fn groups(model: &Model) -> Html {
    let section = |group: &CardGroup| {
        html! {
            <section id={group.id}>
                <h2>{group.title}{" "}{span("count", &grouped_digits(group.count as u64))}</h2>
                <Cards source={Source::rest(model, group)} cards={Shared(group.cards.clone())} is_folded={group.is_folded} />
            </section>
        }
    };
    model.edit_groups.iter().map(section).collect()
}

#[derive(Properties, PartialEq)]
pub struct CardsProps {
    pub source: Source,
    /// Without these, it shows all edits of `source`.
    #[prop_or_default]
    pub cards: Option<Shared<Vec<Rc<Card>>>>,
    #[prop_or_default]
    pub is_folded: bool,
}

#[component]
pub fn Cards(CardsProps { source, cards, is_folded }: &CardsProps) -> Html {
    let pager = use_pager(25);
    let cards = use_memo((source.clone(), cards.clone()), |(source, cards)| {
        cards.clone().unwrap_or_else(|| Shared::new(source.cards()))
    });
    let (model, words, marks) = (&source.model, source.model.words, use_marks());
    let card = |(position, card): (usize, &Rc<Card>)| {
        let blocks = Vec::from_iter(card.blocks.iter().map(|block| source.block(block)));
        let edits = Vec::from_iter(blocks.iter().flat_map(|block| &block.edits));
        let place = match &card.roots[..] {
            [only] => span("name unit", model.root_name(only)),
            all if all.len() == model.report().roots.len() => {
                span("name", &format!("All {}", counted(all.len(), words.root)))
            }
            all => {
                html! { <>{span("name", &counted(all.len(), words.root))}{span("unit muted", &listed(all.iter(), 3))}</> }
            }
        };
        let ids = Vec::from_iter(blocks.iter().filter_map(|block| marks.id_of_block(source, block)));
        let read = (!ids.is_empty() && ids.iter().all(|id| marks.has(id))).then(|| badge("good", "read"));
        let head = html! { <>{place}{span("muted", &counted(edits.len(), "edit"))}{read}</> };
        let id = format!("{}edits-{}", source.prefix, edits[0].id);
        let is_long = edits.len() > OPEN_AT_FIRST && edits.iter().all(|edit| edit.action == ChangeAction::Create);
        let starts_open = position < OPEN_AT_FIRST && !is_folded && !is_long;
        html! { <Fold key={format!("{position} {id}")} id={id.clone()} {starts_open} {head}><Blocks source={source.clone()} card={Shared(card.clone())} /></Fold> }
    };
    html! { <>{cards.iter().take(pager.shown).enumerate().map(card).collect::<Html>()}{pager.more(cards.len())}</> }
}

#[derive(Properties, PartialEq)]
struct BlocksProps {
    source: Source,
    card: Shared<Card>,
}

#[component]
fn Blocks(BlocksProps { source, card }: &BlocksProps) -> Html {
    let (pager, marks, placeholders) = (use_pager(25), use_marks(), &source.model.placeholders);
    let blocks = Vec::from_iter(card.blocks.iter().take(pager.shown).map(|positions| source.block(positions)));
    let contents =
        Vec::from_iter(blocks.iter().map(|block| contents(block, &source.model, marks.id_of_block(source, block))));
    let leaves = contents.iter().flat_map(|(_, rows)| rows).map(|row| &row.leaf);
    let texts =
        leaves.flat_map(|leaf| leaf.before.iter().chain(&leaf.after).map(|value| value.as_json()).chain([leaf.name()]));
    let names = contents.iter().flat_map(|(head, _)| &head.names).map(String::as_str);
    let legend =
        placeholders.legend(texts.chain(names)).map(|text| html! { <span class="footnote">{rich(None, &text)}</span> });
    let blocks = contents.into_iter().zip(&card.blocks).map(|((mut head, mut rows), positions)| {
        head.names.iter_mut().for_each(|name| *name = placeholders.in_text(name).into());
        rows.iter_mut().for_each(|row| row.leaf = placeholders.in_leaf(&row.leaf));
        html! { <BlockView model={source.model.clone()} contents={Shared::new((head, rows))}><Places source={source.clone()} positions={positions.clone()} /></BlockView> }
    });
    html! { <div class="diff">{for blocks}{pager.more(card.blocks.len())}{legend}</div> }
}

fn contents(block: &Block<'_>, model: &Model, mark: Option<String>) -> (Head, Vec<Row>) {
    let first = head(block, model.setting());
    let bare = |place: &Place| {
        let (root, address, deposed) = (place.root.clone(), place.address.clone(), place.deposed.clone());
        Place { root, address, deposed, ..Place::default() }
    };
    let places = block.widest().places.iter().filter(|_| has_values(&block.widest().subject)).take(MAX_CHOICES);
    let head = Head {
        verb: first.verb,
        sign: first.sign,
        names: vec![first.name],
        remarks: first.remarks,
        is_shared: false,
        places: places.map(bare).collect(),
        mark,
        ..Head::default()
    };
    let rows =
        block.edits.iter().flat_map(|edit| columns(edit).into_iter().flat_map(|column| rows(&column, edit, model)));
    (head, rows.collect())
}

fn rows(column: &Column<'_>, edit: &Edit, model: &Model) -> Vec<Row> {
    let is_quiet = edit.address.is_some() && column.variants.iter().all(|variant| is_unset(variant.leaf));
    if column.variants.len() > VALUES_SHOWN {
        let share = Some(format!("one of {} values", grouped_digits(column.variants.len() as u64)));
        return vec![Row { leaf: column.usual().clone(), is_quiet, share }];
    }
    let lists = Vec::from_iter(column.variants.iter().map(|variant| &variant.places[..]));
    let is_divided = lists.len() > 1 && column.places() == edit.places.len();
    let labels = is_divided.then(|| whose(&lists, edit, model.setting())).flatten();
    let row = |at: usize| {
        let [own, all] = [lists[at].len(), edit.places.len()].map(|count| grouped_digits(count as u64));
        let label = labels.as_ref().map(|labels| format!(": {}", labels[at])).unwrap_or_default();
        let share = (lists[at].len() < edit.places.len()).then(|| format!("in {own} of {all}{label}"));
        Row { leaf: column.variants[at].leaf.clone(), is_quiet, share }
    };
    (0..lists.len()).map(row).collect()
}

#[derive(Properties, PartialEq)]
struct PlacesProps {
    source: Source,
    positions: Vec<usize>,
}

/// The foot of a block, which opens to where its edits land.
#[component]
fn Places(PlacesProps { source, positions }: &PlacesProps) -> Html {
    let store = use_store();
    let edit = source.block(positions).widest();
    let fold = format!("{}places-{}", source.prefix, edit.id);
    let (is_open, is_chosen) = (store.is_open(&fold, false), store.chosen_edit.as_ref() == Some(&edit.id));
    let (view, other_view, id) = (store.dispatcher(), store.dispatcher(), edit.id.clone());
    let has_map = source.edits == Edits::Rest && source.prefix.is_empty() && super::map::is_drawn(&source.model);
    html! {
        <div class="places">
            <button class="quiet" aria-expanded={is_open.to_string()} onclick={move |_| view.dispatch(Action::Toggle(fold.clone()))}>
                {format!("{} {}", if is_open { "Hide" } else { "Show" }, counted(edit.places.len(), "place"))}
            </button>
            if has_map {
                <button class="quiet" aria-pressed={is_chosen.to_string()} onclick={move |_| other_view.dispatch(Action::ChooseEdit((!is_chosen).then(|| id.clone())))}>
                    {"Show on the map"}
                </button>
            }
            if is_open {
                {place_table(&source.model, &source.block(positions))}
            }
        </div>
    }
}

fn place_table(model: &Model, block: &Block<'_>) -> Html {
    let key = |place: &Place| (place.root.clone(), place.address.clone(), place.deposed.clone());
    // What each place has that the block's rows cannot show.
    let mut own = HashMap::<_, Vec<String>>::new();
    for edit in &block.edits {
        for (place, words) in edit.places.iter().zip(own_words(edit, &model.report().run)) {
            own.entry(key(place)).or_default().extend(words);
        }
    }
    let row = |place: &Place| {
        let name = model.setting().change_at(place).and_then(|change| change.object_name.clone());
        let values = own.get(&key(place)).map(|texts| Cell::lines(texts)).unwrap_or_default();
        vec![
            Cell::Unit(place.root.clone()),
            Cell::Link(place.address.clone(), change_url(&place.root, &place.address)),
            Cell::code(name.as_ref()),
            values,
        ]
    };
    table(
        model,
        "Places",
        &[model.words.root_title, "Address", "Name", "Its own"],
        block.widest().places.iter().map(row).collect(),
    )
}
