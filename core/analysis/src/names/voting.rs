//! Choosing for each text the reading that most places share. Places with the same value and the same names in it vote
//! together, so the work grows with the distinct values and not with the places.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use terragucci_model::buckets::{Ids, OrderedMap};
use terragucci_model::schema::{Entry, Json, Leaf, Remark, Shared};

use super::Names;
use super::readings::readings;

/// It is given a text, a hash of where that stands, and whether it is JSON. A text that it returns replaces that one.
type Visit<'a> = dyn FnMut(u64, &str, bool) -> Option<String> + 'a;

/// A value with texts in which names may stand.
pub(crate) trait Texts: Clone + Hash + Eq {
    /// `place` is a hash of where the value stands.
    fn each_text(&mut self, place: u64, visit: &mut Visit<'_>);
}

fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// The addresses of one type are compared with one another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub text: Shared<String>,
    type_hash: u64,
}

impl Address {
    pub fn new(text: &Shared<String>, r#type: &str) -> Self {
        Self { text: text.clone(), type_hash: hash(r#type) }
    }
}

impl Texts for Address {
    fn each_text(&mut self, _: u64, visit: &mut Visit<'_>) {
        if let Some(new) = visit(self.type_hash, &self.text, false) {
            self.text = new.into();
        }
    }
}

/// Its address is none of its texts, but says which other entries are in the same place.
impl Texts for Shared<Entry> {
    fn each_text(&mut self, _: u64, visit: &mut Visit<'_>) {
        let (place, entry) = (hash(&self.address), &mut **self);
        for remark in &mut entry.remarks {
            remark.each_text(place, visit);
        }
        for leaf in &mut entry.leaves {
            leaf.each_text(place, visit);
        }
    }
}

impl Texts for Remark {
    fn each_text(&mut self, place: u64, visit: &mut Visit<'_>) {
        if let Some(text) = self.text_mut()
            && let Some(new) = visit(place, text, false)
        {
            *text = new;
        }
    }
}

/// A leaf may be shared, so it is only written to where a text changes.
impl Texts for Leaf {
    fn each_text(&mut self, place: u64, visit: &mut Visit<'_>) {
        let value_place = hash((place, self.name()));
        let mut value = |side: u64, json: &Option<Json>| {
            let text = json.as_ref().map(Json::as_json).filter(|text| text.ends_with(['"', ']', '}']))?;
            visit(value_place ^ side, text, true).filter(|new| new != text).map(Json::from_compact)
        };
        if let Some(new) = value(0, &self.before) {
            self.before = Some(new);
        }
        if let Some(new) = value(1, &self.after) {
            self.after = Some(new);
        }
        let mut plain = |text: &str| visit(place, text, false).filter(|new| new != text);
        if let Some(new) = plain(&self.path) {
            self.path = new;
        }
        if let Some(new) = self.label.as_deref().and_then(&mut plain) {
            self.label = Some(new);
        }
        if let Some(new) = self.context.as_deref().and_then(&mut plain) {
            self.context = Some(new);
        }
    }
}

/// Each place's value with placeholders for that place's names. Equal ones are clones of one another.
pub(crate) fn take_names_out<'n, T: Texts>(places: impl Iterator<Item = (&'n Names, T)>) -> Vec<T> {
    let mut values = Ids::default();
    let places = Vec::from_iter(places.map(|(names, value)| (names, values.insert_full(value).0)));
    let uses = |at: usize| places.iter().flat_map(|(names, _)| names.all()).any(|name| name.respelled[at].is_some());
    let in_use = [uses(0), uses(1)];
    let mut values = Vec::from_iter(values);
    let joined_texts = |value: &mut T| {
        let mut joined = String::new();
        value.each_text(0, &mut |_, text, _| {
            joined.extend([text, "\n"]);
            None
        });
        joined
    };
    let texts = Vec::from_iter(values.iter_mut().map(joined_texts));

    // A ballot is a value with the names that are in it, and has the number of places that cast it.
    let mut ballots = OrderedMap::<_, u32>::default();
    let cast = |(names, value): (&'n Names, usize)| {
        let ballot = ballots.entry((value, names.words_in(&texts[value], in_use)));
        let position = ballot.index();
        *ballot.or_default() += 1;
        position
    };
    let ballots_of_places = Vec::from_iter(places.into_iter().map(cast));

    let mut support = HashMap::<u64, u32>::default();
    for ((value, words), count) in &ballots {
        values[*value].each_text(0, &mut |place, text, is_json| {
            let readings = readings(text, is_json, words);
            for reading in readings.iter().map(String::as_str).chain(readings.is_empty().then_some(text)) {
                *support.entry(hash((place, reading))).or_default() += count;
            }
            None
        });
    }
    let mut chosen = Ids::<T>::default();
    let mut choose = |(value, words): &(usize, Vec<_>)| {
        let mut value = values[*value].clone();
        value.each_text(0, &mut |place, text, is_json| {
            let support = |reading: &String| support.get(&hash((place, reading.as_str()))).copied();
            readings(text, is_json, words).into_iter().min_by_key(|reading| Reverse(support(reading)))
        });
        chosen.insert_full(value).0
    };
    let outcomes = Vec::from_iter(ballots.keys().map(&mut choose));
    ballots_of_places.into_iter().map(|ballot| chosen[outcomes[ballot]].clone()).collect()
}
