//! Which items and blocks of edits the reader has marked as read. A mark is kept in the browser with a hash of what was
//! read, so it holds after a new push only if that is the same.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use terragucci_analysis::edits::fingerprint;
use terragucci_model::schema::{Action, Place};
use terragucci_model::text::grouped_digits;
use terragucci_view::Paragraph;
use terragucci_view::edits::Block;
use yew::prelude::*;

use crate::dom;
use crate::model::Model;
use crate::source::{Edits, Source};
use crate::widgets::Shared;

/// Reports without a pull request share their marks, and the oldest make room.
const MAX_KEPT: usize = 20_000;

/// What one checkbox stands for: some edits of a source, by their positions.
type Subject = (Source, Vec<usize>);

#[derive(Clone, PartialEq)]
pub struct Marks {
    model: Model,
    /// By id.
    all: Shared<HashMap<String, Subject>>,
    read: HashSet<String>,
}

pub type MarksHandle = UseReducerHandle<Marks>;

fn item_id(paragraph: &Paragraph) -> String {
    format!("item-{}", &fingerprint(&(paragraph.text.plain(), &paragraph.change))[..12])
}

fn block_id(source: &Source, block: &Block<'_>) -> String {
    let edit = block.edits[0];
    format!(
        "{}{}-{}",
        source.prefix,
        edit.id,
        &fingerprint(&edit.places.first().map(|it| (&it.root, &it.address)))[..6]
    )
}

fn subjects(model: &Model) -> HashMap<String, Subject> {
    let mut all = HashMap::new();
    let paragraphs = model.attention.iter().filter(|section| section.is_numbered).flat_map(|it| &it.paragraphs);
    for (position, (paragraph, item)) in paragraphs.zip(&model.review().items).enumerate() {
        let source = Source { model: model.clone(), edits: Edits::Item(position), prefix: String::new() };
        all.insert(item_id(paragraph), (source, (0..item.edits.len() + item.consequences.len()).collect()));
    }
    for group in model.edit_groups.iter().filter(|group| !group.is_folded) {
        let source = Source::rest(model, group);
        for positions in group.cards.iter().flat_map(|card| &card.blocks) {
            all.insert(block_id(&source, &source.block(positions)), (source.clone(), positions.clone()));
        }
    }
    all
}

/// A mark as it is kept. What an edit destroys is a part of it, since one address can come to mean another object. A
/// report does not tell whether a hidden value is the same as in another, so a mark on one holds for this report alone.
fn line(id: &str, (source, positions): &Subject) -> String {
    let (model, edits) = (&source.model, source.block(positions).edits);
    let report = model.report();
    let going = edits.iter().filter(|edit| edit.action.destroys() || edit.action == Action::Forget);
    let object = |place: &Place| {
        let values = model.setting().change_at(place).and_then(|change| model.index().objects.of(&place.root, change));
        values.or_else(|| model.index().root(&place.root)?.plan_digest.as_deref())
    };
    let mut unseen: String = going.flat_map(|edit| &edit.places).filter_map(object).collect();
    let mut leaves =
        edits.iter().flat_map(|edit| edit.leaves.iter().chain(edit.places.iter().flat_map(|it| &it.leaves)));
    if leaves.any(|leaf| leaf.sensitive) {
        let digests = report.waves.iter().flat_map(|wave| &wave.hidden_digest);
        unseen.extend(digests.chain([&report.run.commit, &report.run.finished]).map(String::as_str));
    }
    format!("{id} {}", fingerprint(&(&edits, unseen)))
}

fn id_in(line: &str) -> &str {
    line.split(' ').next().unwrap_or(line)
}

fn storage_key(model: &Model) -> String {
    let run = &model.report().run;
    format!("terragucci read {} {} {}", run.project, run.stage, run.pull_request.as_deref().unwrap_or_default())
}

impl Marks {
    /// Nothing can be marked while the report `is_loading`, since what a mark stands for is not yet known.
    pub fn load(model: &Model, is_loading: bool) -> Self {
        let kept = dom::stored(&storage_key(model)).unwrap_or_default();
        let all = if is_loading { HashMap::new() } else { subjects(model) };
        let holds = |kept: &&str| all.get(id_in(kept)).is_some_and(|subject| line(id_in(kept), subject) == **kept);
        let read = kept.lines().filter(holds).map(|line| id_in(line).to_owned()).collect();
        Self { model: model.clone(), all: Shared::new(all), read }
    }

    pub fn are_of(&self, model: &Model) -> bool {
        self.model == *model
    }

    pub fn has(&self, id: &str) -> bool {
        self.read.contains(id)
    }

    /// The id of the mark of the item that a paragraph says, and that item's edits.
    pub fn item(&self, paragraph: &Paragraph) -> Option<(String, Source)> {
        let id = item_id(paragraph);
        let (source, _) = self.all.get(&id)?;
        Some((id.clone(), Source { prefix: format!("{id}-"), ..source.clone() }))
    }

    /// A search can find a part of a block, which has no mark.
    pub fn id_of_block(&self, source: &Source, block: &Block<'_>) -> Option<String> {
        let id = block_id(source, block);
        let (own, positions) = self.all.get(&id)?;
        (source.edits == Edits::Rest || own.block(positions).edits == block.edits).then_some(id)
    }
}

pub enum MarkAction {
    /// Marks what has this id, or takes its mark away.
    Toggle(String),
    /// The page now shows this report, as it does when a large one has been read in full.
    Show(Model),
}

impl Reducible for Marks {
    type Action = MarkAction;

    fn reduce(self: Rc<Self>, action: MarkAction) -> Rc<Self> {
        let id = match action {
            MarkAction::Toggle(id) => id,
            MarkAction::Show(model) => {
                return if self.are_of(&model) { self } else { Self::load(&model, false).into() };
            }
        };
        let (key, mut marks, mut text) = (storage_key(&self.model), Self::clone(&self), String::new());
        if let Some(subject) = self.all.get(&id).filter(|_| !marks.read.remove(&id)) {
            text.extend([&line(&id, subject), "\n"]);
            marks.read.insert(id.clone());
        }
        let kept = dom::stored(&key).unwrap_or_default();
        text.extend(kept.lines().filter(|line| id_in(line) != id).take(MAX_KEPT).flat_map(|line| [line, "\n"]));
        dom::store(&key, &text);
        marks.into()
    }
}

#[hook]
pub fn use_marks() -> MarksHandle {
    use_context::<MarksHandle>().expect("`App` provides the marks")
}

pub fn mark(marks: &MarksHandle, id: &str) -> Html {
    let (checked, marks, id) = (marks.has(id), marks.clone(), id.to_owned());
    html! {
        <label class="mark"><input type="checkbox" {checked} onchange={move |_| marks.dispatch(MarkAction::Toggle(id.clone()))} />{"Read"}</label>
    }
}

/// "12 of 40 read".
pub fn progress(marks: &Marks) -> Option<Html> {
    let [read, all] = [marks.read.len(), marks.all.len()].map(|count| grouped_digits(count as u64));
    (all != "0")
        .then(|| html! { <span class="muted" title="Items and changes">{format!("{read} of {all} read")}</span> })
}
