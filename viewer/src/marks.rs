//! Which edits and findings the reader has marked as read. A mark is kept in the browser with a hash of what was read,
//! so it holds after a new push only if that is the same.

use std::collections::HashSet;
use std::rc::Rc;

use terragucci_analysis::edits::fingerprint;
use terragucci_model::schema::{Action, Edit, Place};
use terragucci_model::text::grouped_digits;
use terragucci_view::edits::change_at;
use yew::prelude::*;

use crate::dom;
use crate::model::Model;

/// Reports without a pull request share their marks, and the oldest make room.
const MAX_KEPT: usize = 20_000;

#[derive(PartialEq)]
pub struct Marks {
    model: Model,
    /// The ids of edits, and the fingerprints of findings.
    read: HashSet<String>,
}

pub type MarksHandle = UseReducerHandle<Marks>;

/// What can be marked, by its id. Findings have no edit.
fn markable(model: &Model) -> impl Iterator<Item = (&str, Option<&Edit>)> {
    let findings = model.attention.iter().flat_map(|section| &section.paragraphs);
    let findings = findings.filter_map(|paragraph| Some((paragraph.fingerprint.as_deref()?, None)));
    let edits = model.folded().edits.iter().filter(|edit| edit.quiet.is_none() && !edit.places.is_empty());
    findings.chain(edits.map(|edit| (edit.id.as_str(), Some(edit))))
}

/// A mark as it is kept. What an edit destroys is a part of it, since one address can come to mean another object.
fn line(model: &Model, id: &str, edit: Option<&Edit>) -> String {
    let going = edit.iter().filter(|edit| edit.action.destroys() || edit.action == Action::Forget);
    let values = |place: &Place| model.index().objects.of(&place.root, change_at(place, model.index())?);
    let objects: String = going.flat_map(|edit| &edit.places).filter_map(values).collect();
    format!("{id} {}", edit.map(|edit| fingerprint(&(edit, objects))).unwrap_or_default())
}

fn id_in(line: &str) -> &str {
    line.split(' ').next().unwrap_or(line)
}

fn storage_key(model: &Model) -> String {
    let run = &model.report().run;
    format!("terragucci read {} {} {}", run.project, run.stage, run.pull_request.as_deref().unwrap_or_default())
}

impl Marks {
    pub fn load(model: &Model) -> Self {
        let kept = dom::stored(&storage_key(model)).unwrap_or_default();
        let ids: HashSet<_> = kept.lines().map(id_in).collect();
        let lines: HashSet<_> = kept.lines().collect();
        let read =
            markable(model).filter(|(id, edit)| ids.contains(id) && lines.contains(line(model, id, *edit).as_str()));
        Self { model: model.clone(), read: read.map(|(id, _)| id.to_owned()).collect() }
    }

    pub fn has_all(&self, ids: &[String]) -> bool {
        !ids.is_empty() && ids.iter().all(|id| self.read.contains(id))
    }
}

impl Reducible for Marks {
    /// Marks these, or takes the marks away if all of them have one.
    type Action = Vec<String>;

    fn reduce(self: Rc<Self>, ids: Vec<String>) -> Rc<Self> {
        let (key, was_read) = (storage_key(&self.model), self.has_all(&ids));
        let is_meant = |id: &str| ids.iter().any(|own| own == id);
        let kept = dom::stored(&key).unwrap_or_default();
        let (mut text, mut read) = (String::new(), self.read.clone());
        read.retain(|id| !is_meant(id));
        for (id, edit) in markable(&self.model).filter(|(id, _)| !was_read && is_meant(id)) {
            text.extend([&line(&self.model, id, edit), "\n"]);
            read.insert(id.into());
        }
        text.extend(kept.lines().filter(|line| !is_meant(id_in(line))).take(MAX_KEPT).flat_map(|line| [line, "\n"]));
        dom::store(&key, &text);
        Self { model: self.model.clone(), read }.into()
    }
}

#[hook]
pub fn use_marks() -> MarksHandle {
    use_context::<MarksHandle>().expect("`App` provides the marks")
}

/// The checkbox for these.
pub fn mark(marks: &MarksHandle, ids: Vec<String>) -> Html {
    let (checked, marks) = (marks.has_all(&ids), marks.clone());
    html! {
        <label class="mark"><input type="checkbox" {checked} onchange={move |_| marks.dispatch(ids.clone())} />{"Read"}</label>
    }
}

/// "12 of 40 read".
pub fn progress(marks: &Marks) -> Option<Html> {
    let [read, all] = [marks.read.len(), markable(&marks.model).count()].map(|count| grouped_digits(count as u64));
    (all != "0")
        .then(|| html! { <span class="muted" title="Edits and findings">{format!("{read} of {all} read")}</span> })
}
