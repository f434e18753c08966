//! Each edit once, under the roots that it lands in.

use std::collections::HashMap;
use std::rc::Rc;

use terragucci_analysis::edits::is_unset;
use terragucci_model::schema::{Action as ChangeAction, Edit, Place};
use terragucci_model::text::{counted, grouped_digits, listed};
use terragucci_view::edits::{Block, arrange, change_at, columns, head, legend, own_words};
use yew::prelude::*;

use crate::diff::{BlockView, Head, MAX_CHOICES, Row, has_values};
use crate::marks::use_marks;
use crate::model::Model;
use crate::state::Action;
use crate::widgets::{Cell, Fold, Shared, badge, span, table, use_pager, use_store};

const OPEN_AT_FIRST: usize = 12;
/// Of one path's values, so many have a row. The places have the rest.
const VALUES_SHOWN: usize = 4;

/// The report's own edits, or those of a search.
#[derive(Clone, PartialEq)]
pub struct Source {
    pub model: Model,
    pub found: Option<Shared<Vec<Edit>>>,
}

impl Source {
    fn edits(&self) -> &[Edit] {
        self.found.as_ref().map_or(&self.model.folded().edits, |found| found)
    }

    /// The ids of a block's edits that can be marked as read. A search can find a part of an edit, which cannot.
    fn markable(&self, block: &Block<'_>) -> Vec<String> {
        let loud = block.edits.iter().filter(|edit| edit.quiet.is_none());
        let is_whole = |edit: &&Edit| self.found.is_none() || self.model.folded().edits.contains(edit);
        if loud.clone().all(is_whole) { loud.map(|edit| edit.id.clone()).collect() } else { Vec::new() }
    }

    fn block(&self, positions: &[usize]) -> Block<'_> {
        Block { edits: positions.iter().map(|&position| &self.edits()[position]).collect() }
    }
}

/// A bundle of edits by their positions, so that it can be a component's property.
#[derive(PartialEq)]
struct Card {
    roots: Vec<String>,
    blocks: Vec<Vec<usize>>,
}

fn cards(source: &Source, kind: Kind) -> Vec<Rc<Card>> {
    let edits = source.edits();
    let positions: HashMap<_, _> = edits.iter().map(|edit| edit.id.as_str()).zip(0..).collect();
    let outliers = if source.found.is_none() { &source.model.folded().outliers[..] } else { &[] };
    let wanted = edits.iter().filter(|edit| !edit.places.is_empty() && (kind == Kind::All || Kind::of(edit) == kind));
    let cards = arrange(wanted, outliers).into_iter().map(|bundle| Card {
        roots: bundle.roots.into_iter().map(String::from).collect(),
        blocks: bundle
            .blocks
            .iter()
            .map(|block| block.edits.iter().map(|edit| positions[edit.id.as_str()]).collect())
            .collect(),
    });
    cards.map(Rc::new).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    All,
    Changes,
    Creates,
    Quiet,
}

impl Kind {
    fn of(edit: &Edit) -> Self {
        if edit.quiet.is_some() {
            Self::Quiet
        } else if edit.action == ChangeAction::Create {
            Self::Creates
        } else {
            Self::Changes
        }
    }
}

pub fn by_kind(model: &Model) -> Html {
    let source = Source { model: model.clone(), found: None };
    let section = |(id, title, kind): (&'static str, &'static str, Kind)| {
        let count = source.edits().iter().filter(|edit| Kind::of(edit) == kind).count();
        html! {
            if count > 0 {
                <section {id}>
                    <h2>{title}{" "}{span("count", &grouped_digits(count as u64))}</h2>
                    <Cards source={source.clone()} {kind} />
                </section>
            }
        }
    };
    let sections = [
        ("changes", "Edits", Kind::Changes),
        ("creates", "New objects", Kind::Creates),
        ("quiet", "Values that are only empty, computed or reordered", Kind::Quiet),
    ];
    sections.into_iter().map(section).collect()
}

#[derive(Properties, PartialEq)]
pub struct CardsProps {
    pub source: Source,
    pub kind: Kind,
}

#[component]
pub fn Cards(CardsProps { source, kind }: &CardsProps) -> Html {
    let pager = use_pager(25);
    let cards = use_memo((source.clone(), *kind), |(source, kind)| cards(source, *kind));
    let (model, words, marks) = (&source.model, source.model.words, use_marks());
    let card = |(position, card): (usize, &Rc<Card>)| {
        let edits = card.blocks.iter().map(Vec::len).sum();
        let place = match &card.roots[..] {
            [only] => span("name unit", model.root_name(only)),
            all if all.len() == model.report().roots.len() => {
                span("name", &format!("All {}", counted(all.len(), words.root)))
            }
            all => {
                html! { <>{span("name", &counted(all.len(), words.root))}{span("unit muted", &listed(all.iter(), 3))}</> }
            }
        };
        let is_odd = card.blocks.iter().flatten().any(|&position| is_outlier(model, &source.edits()[position]));
        let ids: Vec<_> = card.blocks.iter().flat_map(|block| source.markable(&source.block(block))).collect();
        let badges = [is_odd.then(|| badge("near", "outlier")), marks.has_all(&ids).then(|| badge("good", "read"))];
        let head = html! { <>{place}{span("muted", &counted(edits, "edit"))}{for badges.into_iter().flatten()}</> };
        let id = format!("edits-{}", source.edits()[card.blocks[0][0]].id);
        let starts_open =
            position < OPEN_AT_FIRST && (*kind != Kind::Quiet) && (*kind != Kind::Creates || edits <= OPEN_AT_FIRST);
        html! { <Fold key={id.clone()} id={id.clone()} {starts_open} {head}><Blocks source={source.clone()} card={Shared(card.clone())} /></Fold> }
    };
    html! { <>{cards.iter().take(pager.shown).enumerate().map(card).collect::<Html>()}{pager.more(cards.len())}</> }
}

fn is_outlier(model: &Model, edit: &Edit) -> bool {
    model.folded().outliers.iter().any(|outlier| outlier.edit == edit.id && outlier.places.len() == edit.places.len())
}

#[derive(Properties, PartialEq)]
struct BlocksProps {
    source: Source,
    card: Shared<Card>,
}

#[component]
fn Blocks(BlocksProps { source, card }: &BlocksProps) -> Html {
    let pager = use_pager(25);
    let contents: Vec<_> =
        card.blocks.iter().take(pager.shown).map(|positions| contents(&source.block(positions), source)).collect();
    let leaves = contents.iter().flat_map(|(_, rows)| rows).map(|row| &row.leaf);
    let texts =
        leaves.flat_map(|leaf| leaf.before.iter().chain(&leaf.after).map(|value| value.as_json()).chain([leaf.name()]));
    let names = contents.iter().flat_map(|(head, _)| &head.names).map(String::as_str);
    let legend = legend(texts.chain(names), &source.model.report().run);
    let blocks = contents.into_iter().zip(&card.blocks).map(|(contents, positions)| {
        html! { <BlockView model={source.model.clone()} contents={Shared::new(contents)}><Places source={source.clone()} positions={positions.clone()} /></BlockView> }
    });
    html! { <div class="diff">{for blocks}{pager.more(card.blocks.len())}{legend.map(|legend| span("footnote", &legend))}</div> }
}

fn contents(block: &Block<'_>, source: &Source) -> (Head, Vec<Row>) {
    let model = &source.model;
    let first = head(block, &model.index().report.run, Some(model.index()));
    let bare = |place: &Place| {
        let (root, address, deposed) = (place.root.clone(), place.address.clone(), place.deposed.clone());
        Place { root, address, deposed, ..Place::default() }
    };
    let places = block.widest().places.iter().filter(|_| has_values(&block.widest().subject)).take(MAX_CHOICES);
    let mut rows = Vec::new();
    for edit in &block.edits {
        for column in columns(edit) {
            let is_quiet = edit.address.is_some() && column.variants.iter().all(|(leaf, _)| is_unset(leaf));
            let others = column.variants.len().saturating_sub(VALUES_SHOWN);
            for &(leaf, count) in column.variants.iter().take(if others > 0 { 1 } else { VALUES_SHOWN }) {
                let share = if others > 0 {
                    Some(format!("one of {} values", grouped_digits(column.variants.len() as u64)))
                } else {
                    (count < edit.places.len()).then(|| {
                        format!("in {} of {}", grouped_digits(count as u64), grouped_digits(edit.places.len() as u64))
                    })
                };
                rows.push(Row { leaf: leaf.clone(), is_quiet, share });
            }
        }
    }
    (
        Head {
            verb: first.verb,
            sign: first.sign,
            names: vec![first.name],
            remarks: first.remarks,
            is_shared: false,
            places: places.map(bare).collect(),
            edits: source.markable(block),
        },
        rows,
    )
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
    let fold = format!("places-{}", edit.id);
    let (is_open, is_chosen) = (store.is_open(&fold, false), store.chosen_edit.as_ref() == Some(&edit.id));
    let (view, other_view, id) = (store.dispatcher(), store.dispatcher(), edit.id.clone());
    let has_map = source.found.is_none() && super::map::is_drawn(&source.model);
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
        let name = change_at(place, model.index()).and_then(|change| change.object_name.clone());
        let values = own.get(&key(place)).map(|texts| Cell::lines(texts)).unwrap_or_default();
        vec![Cell::Unit(place.root.clone()), Cell::Code(place.address.clone()), Cell::code(name.as_ref()), values]
    };
    table(
        model,
        "Places",
        &[model.words.root_title, "Address", "Name", "Its own"],
        block.widest().places.iter().map(row).collect(),
    )
}
