//! From the leaves of a diff to the settings that change: a value, or the elements of a list.

use serde_json::Value as Plain;
use terragucci_catalog::{Meaning, Role, Words};
use terragucci_model::buckets::OrderedMap;
use terragucci_model::path::{Step, steps};
use terragucci_model::schema::{Attribute, Json, Leaf, MARKER, Op, SetBy};

use crate::findings::access::ranges::{Range, addresses, is_vast};
use crate::findings::object::{Object, text_of, texts_at};
use crate::redact::Value;

/// A longer value is a document or a script, and no setting.
const MAX_VALUE_BYTES: usize = 16 * 1024;
const MAX_NAME_BYTES: usize = 80;
const MAX_NETWORKS: usize = 1_000;

pub(super) enum Delta {
    /// `None` is unset or empty.
    Value { old: Option<String>, new: Option<String> },
    /// The code sets it to something that is unknown or hidden.
    Unreadable { old: String },
    /// `kept` counts the elements on both sides. A block is a list of one.
    List { lost: Vec<Plain>, gained: Vec<Plain>, kept: usize },
}

pub(super) struct SettingChange {
    /// From the top of the object. For a pair of a name and a value, the last is that name.
    pub names: Vec<String>,
    /// The same as the diff has them, with dots between.
    pub path: String,
    pub delta: Delta,
    /// It is in an element that is added beside others, or in a new object.
    pub is_added: bool,
    /// The element of a list that it is in.
    pub steps: Vec<Step>,
}

impl SettingChange {
    /// That an object is created, as a setting whose name is only that of its type.
    pub fn creation() -> Self {
        let delta = Delta::Value { old: None, new: None };
        Self { names: Vec::new(), path: String::new(), delta, is_added: true, steps: Vec::new() }
    }
}

/// Stands for the length of a list that only the diff could read, such as one in YAML.
const SOME_ARE_KEPT: usize = 3;

#[derive(Default)]
struct Elements {
    lost: Vec<Plain>,
    gained: Vec<Plain>,
}

struct Reader<'r> {
    object: &'r Object<'r, 'r>,
    attribute: &'r Attribute,
    changes: Vec<SettingChange>,
}

pub(super) fn setting_changes<'r>(object: &'r Object<'r, 'r>, attribute: &'r Attribute) -> Vec<SettingChange> {
    let mut reader = Reader { object, attribute, changes: Vec::new() };
    let mut lists = OrderedMap::<Vec<Step>, Elements>::default();
    for leaf in attribute.leaves.iter().filter(|leaf| leaf.note.is_none()) {
        let is_hidden = leaf.sensitive && leaf.before.is_none() && leaf.after.is_none();
        if is_hidden || (leaf.unknown && leaf.set_by != Some(SetBy::Code)) {
            continue;
        }
        let [old, new] = [&leaf.before, &leaf.after].map(|side| plain(side, leaf.path.ends_with(']')));
        if old.is_none() && new.is_none() {
            continue;
        }
        let mut place = steps(&leaf.path);
        if leaf.unknown {
            reader
                .changes
                .extend(old.as_ref().and_then(scalar).map(|old| reader.change(&place, Delta::Unreadable { old })));
        } else if leaf.line.is_some() && leaf.op == Op::Change {
            reader.line(&place, old, new);
        } else if leaf.line.is_some() || place.pop_if(|step| matches!(step, Step::Index(_))).is_some() {
            if !is_remark(leaf) {
                let elements = lists.entry(place).or_default();
                elements.lost.extend(old);
                elements.gained.extend(new);
            }
        } else {
            reader.pair(&place, old, new, object.is_new());
        }
    }
    // A new block of which the provider fills in all that there is.
    if attribute.before.is_none()
        && matches!(&attribute.leaves[..], [only] if only.unknown && only.op == Op::Add && only.path.contains("]."))
    {
        lists
            .entry(vec![Step::Key(attribute.path.clone())])
            .or_default()
            .gained
            .push(Plain::Object(Default::default()));
    }
    for (place, Elements { mut lost, gained }) in lists {
        reader.keep_uncovered(&place, &mut lost);
        let kept =
            reader.value_at(&place, |value| if let Value::List(items) = value { Some(items.len()) } else { None });
        let kept = kept.map_or(SOME_ARE_KEPT, |length| length.saturating_sub(gained.len()));
        reader.list(&place, lost, gained, kept, object.is_new());
    }
    join_choices(reader.changes)
}

/// A line of a text that holds a comment or only punctuation.
fn is_remark(leaf: &Leaf) -> bool {
    let mut lines = leaf.before.iter().chain(&leaf.after).filter_map(Json::as_string);
    leaf.line.is_some()
        && lines.any(|line| line.trim_start().starts_with(['#', '/']) || !line.contains(char::is_alphanumeric))
}

/// `None` for an empty value. As an element of a list, an empty block is there all the same.
fn plain(json: &Option<Json>, is_element: bool) -> Option<Plain> {
    let text = json.as_ref()?.as_json();
    let is_read =
        !matches!(text, "null" | "\"\"" | "[]") && (is_element || text != "{}") && text.len() <= MAX_VALUE_BYTES;
    is_read.then(|| serde_json::from_str(text).ok()).flatten()
}

pub(super) fn scalar(value: &Plain) -> Option<String> {
    match value {
        Plain::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Plain::Bool(_) | Plain::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Each text and number in a value, with the name of the member that holds it.
pub(super) fn scalars<'v>(name: &'v str, value: &'v Plain) -> Vec<(&'v str, String)> {
    match value {
        Plain::Array(items) => items.iter().flat_map(|item| scalars(name, item)).collect(),
        Plain::Object(members) => members.iter().flat_map(|(name, member)| scalars(name, member)).collect(),
        other => Vec::from_iter(scalar(other).map(|text| (name, text))),
    }
}

/// The name and the value of an element that is such a pair.
fn as_pair(element: &Plain) -> Option<(&str, &Plain)> {
    let name = Role::PairName.paths().iter().find_map(|name| element.get(name)?.as_str())?;
    Some((name, element.get("value")?))
}

/// Whether a block says itself that it is off.
fn is_inert(element: &Plain) -> bool {
    let is_off = |name| element.get(name).and_then(scalar).is_some_and(|it| Meaning::Off.is_in(&Words::of(&it)));
    ["enabled", "enable", "status", "state"].into_iter().any(is_off)
        || element.get("disabled") == Some(&Plain::Bool(true))
}

impl Reader<'_> {
    fn value_at<R>(&self, place: &[Step], read: impl FnOnce(&Value) -> Option<R>) -> Option<R> {
        let whole = self.object.after.attribute(&self.attribute.path).unwrap_or(Value::List(Vec::new()));
        read(descend(&whole, place.get(1..)?)?)
    }

    /// A network is not lost if a wider one of the list has it.
    fn keep_uncovered(&self, place: &[Step], lost: &mut Vec<Plain>) {
        let networks = |value: &Plain| {
            let texts = scalars("", value).into_iter().filter(|(_, text)| text.contains('/'));
            Vec::from_iter(texts.filter_map(|(_, text)| addresses(&text)).take(MAX_NETWORKS))
        };
        // An element with more to it, such as a route, says something else of its part of a wider network.
        let is_only_network = |element: &Plain| {
            networks(element).len() == 1
                && scalars("", element).iter().filter(|(name, _)| !Role::ElementPurpose.has(name)).count() == 1
        };
        if lost.iter().any(is_only_network) {
            let left = self
                .value_at(place, |list| plain(&Some(list.to_json()), false))
                .map(|list| networks(&list))
                .unwrap_or_default();
            let is_covered =
                |own: &Range| left.iter().any(|it| !is_vast(it) && it.contains(own.start()) && it.contains(own.end()));
            lost.retain(|element| !(is_only_network(element) && networks(element).iter().all(is_covered)));
        }
    }

    fn change(&self, place: &[Step], delta: Delta) -> SettingChange {
        let name = |step: &Step| if let Step::Key(name) = step { Some(name.clone()) } else { None };
        let names = Vec::from_iter(place.iter().filter_map(name));
        SettingChange { path: names.join("."), names, delta, is_added: false, steps: place.to_vec() }
    }

    fn pair(&mut self, place: &[Step], old: Option<Plain>, new: Option<Plain>, is_added: bool) {
        let elements = |value: Option<Plain>| match value {
            Some(Plain::Array(items)) => items,
            other => Vec::from_iter(other.filter(|it| !it.is_null() && it.as_str() != Some(""))),
        };
        if old.iter().chain(&new).any(|side| side.is_array() || side.is_object()) {
            return self.list(place, elements(old), elements(new), 0, is_added);
        }
        let [old, new] = [old, new].map(|side| side.as_ref().and_then(scalar));
        if old == new || old.iter().chain(&new).any(|text| text == MARKER) {
            return;
        }
        let mut change = SettingChange { is_added, ..self.change(place, Delta::Value { old, new }) };
        if let Some(name) = self.name_beside(place) {
            change.names.pop();
            change.names.push(name);
        }
        self.changes.push(change);
    }

    /// A changed line of a text is a setting of its own if it reads `name = value` or `name: value`.
    fn line(&mut self, place: &[Step], old: Option<Plain>, new: Option<Plain>) {
        let parts = |line: &Option<Plain>| {
            let (name, value) = line.as_ref()?.as_str()?.split_once(['=', ':'])?;
            Some([name, value].map(|part| part.trim_matches([' ', '"', ',', ';', '\t', '\r']).to_owned()))
        };
        match (parts(&old), parts(&new)) {
            (Some([name, old]), Some([same, new])) if name == same && name.len() <= MAX_NAME_BYTES => {
                self.named(place, &name, Some(old.into()), Some(new.into()), false);
            }
            _ => self.pair(place, old, new, false),
        }
    }

    /// What a lost block pointed at or measured goes with it. What it turned on still counts.
    fn lost_switches(&mut self, place: &[Step], block: &Plain) {
        for (name, value) in block.as_object().into_iter().flatten() {
            let inside = [place, &[Step::Key(name.clone())]].concat();
            match value {
                Plain::Bool(true) => self.pair(&inside, Some(true.into()), None, false),
                Plain::Array(only) if only.len() == 1 => self.lost_switches(&inside, &only[0]),
                _ => {}
            }
        }
    }

    /// A setting whose name is no step of its path.
    fn named(&mut self, place: &[Step], name: &str, old: Option<Plain>, new: Option<Plain>, is_added: bool) {
        let first = self.changes.len();
        self.pair(&[place, &[Step::Key(name.into())]].concat(), old, new, is_added);
        let path = self.change(place, Delta::Value { old: None, new: None }).path;
        self.changes[first..].iter_mut().for_each(|change| change.path.clone_from(&path));
    }

    /// For the `value` of a pair. An object can be such a pair too.
    fn name_beside(&self, place: &[Step]) -> Option<String> {
        let (_, holder) = place.split_last().filter(|(last, _)| matches!(last, Step::Key(name) if name == "value"))?;
        let mut names = Role::PairName.paths().iter();
        if holder.is_empty() {
            let is_setting = self.object.purpose() == terragucci_catalog::Purpose::Setting;
            return names.filter(|_| is_setting).find_map(|name| self.object.after.text(name));
        }
        self.value_at(holder, |element| names.find_map(|name| Some((*texts_at(element, name).first()?).to_owned())))
    }

    fn list(&mut self, place: &[Step], mut lost: Vec<Plain>, mut gained: Vec<Plain>, kept: usize, is_added: bool) {
        let inside = |name: &str| [place, &[Step::Key(name.into())]].concat();
        for (elements, is_lost) in [(&mut lost, true), (&mut gained, false)] {
            elements.retain(|element| !is_inert(element));
            let sides = |value: &Plain| if is_lost { (Some(value.clone()), None) } else { (None, Some(value.clone())) };
            let is_block = kept == 0 && elements.len() == 1;
            for element in elements.iter() {
                if let Some((name, value)) = as_pair(element) {
                    let (old, new) = sides(value);
                    self.named(place, name, old, new, is_added);
                } else if !is_lost {
                    for (name, value) in element.as_object().into_iter().flatten() {
                        self.pair(&inside(name), None, Some(value.clone()), is_added || !is_block);
                    }
                } else if is_block {
                    self.lost_switches(place, element);
                }
            }
        }
        if let ([old], [new]) = (&lost[..], &gained[..])
            && !old.is_object()
            && !new.is_object()
        {
            self.pair(place, Some(old.clone()), Some(new.clone()), is_added);
        }
        if !lost.is_empty() || !gained.is_empty() {
            self.changes.push(SettingChange { is_added, ..self.change(place, Delta::List { lost, gained, kept }) });
        }
    }
}

pub(super) fn descend<'v>(value: &'v Value, steps: &[Step]) -> Option<&'v Value> {
    match (value, steps) {
        (Value::Document(_, document), _) => descend(document, steps),
        (_, []) => Some(value),
        (Value::List(items), [Step::Index(at), rest @ ..]) => descend(items.get(*at as usize)?, rest),
        (Value::Object(members), [Step::Key(name), rest @ ..]) => {
            descend(&members.iter().find(|(key, _)| key.as_str() == name)?.1, rest)
        }
        _ => None,
    }
}

/// The texts that say what the outermost element around a setting is for, and the field that its object is about.
pub(super) fn element_names(object: &Object<'_, '_>, change: &SettingChange) -> Vec<String> {
    fn add(name: &str, value: &Value, names: &mut Vec<String>) {
        match value {
            Value::List(items) => items.iter().for_each(|item| add(name, item, names)),
            Value::Object(members) => members.iter().for_each(|(name, member)| add(name.as_str(), member, names)),
            Value::Document(_, document) => add(name, document, names),
            _ => names.extend(text_of(value).filter(|_| Role::ElementPurpose.matches(name)).map(String::from)),
        }
    }
    let mut names = Vec::from_iter(object.after.text("field"));
    if let Some(whole) = change.names.first().and_then(|name| object.after.attribute(name)) {
        let end = change.steps.iter().position(|step| matches!(step, Step::Index(_)));
        match (end.and_then(|end| descend(&whole, &change.steps[1..=end])), &whole) {
            (Some(element), _) => add("", element, &mut names),
            // An added element has no position here, and is most often the last.
            (None, Value::List(items)) => items.last().into_iter().for_each(|last| add("", last, &mut names)),
            (None, other) => add("", other, &mut names),
        }
    }
    names
}

/// Some providers spell a choice as one of several blocks, as in `action { allow {} }`. One that goes while another
/// comes is a new value of the block around them.
fn join_choices(mut changes: Vec<SettingChange>) -> Vec<SettingChange> {
    let is_verdict = |name: &str| [Meaning::Refusing, Meaning::Lenient].iter().any(|it| it.is_in(&Words::of(name)));
    let blocks = |is_lost: bool| {
        changes.iter().filter_map(move |change| match &change.delta {
            Delta::List { lost, gained, kept: 0 }
                if (lost.len(), gained.len()) == (usize::from(is_lost), usize::from(!is_lost)) =>
            {
                Some((change, change.names.split_last()?))
            }
            _ => None,
        })
    };
    let gained: foldhash::HashMap<_, _> =
        blocks(false).map(|(it, (name, _))| (&it.steps[..it.steps.len() - 1], name)).collect();
    let choice = |(change, (old, holders)): (&SettingChange, (&String, &[String]))| {
        let steps = &change.steps[..change.steps.len() - 1];
        let new = gained.get(steps).filter(|new| !holders.is_empty() && (is_verdict(old) || is_verdict(new)))?;
        let delta = Delta::Value { old: Some(old.clone()), new: Some((*new).clone()) };
        Some(SettingChange {
            names: holders.to_vec(),
            path: holders.join("."),
            delta,
            is_added: false,
            steps: steps.to_vec(),
        })
    };
    let choices = Vec::from_iter(blocks(true).filter_map(choice));
    changes.splice(..0, choices);
    changes
}
