//! Diffing two redacted values into leaves: the smallest parts that differ, each with its path.

mod align;
mod context;
mod identity;
mod set_order;
mod text;

use terragucci_catalog::is_unordered;
use terragucci_model::path::push_step;
use terragucci_model::schema::{Encoding, LeafFields, LeafNote, MARKER, Op, Step};

use crate::redact::{Redactor, Text, Value};
use align::{Alignment, Pairing};

/// A value under a longer path is shown whole. Every leaf repeats its path, so without a limit a deeply nested value
/// could make the report too large for memory.
const MAX_PATH: usize = 1000;

/// A leaf, and whether it is at, above or below one of the paths that the caller asked about.
pub(crate) type FoundLeaf = (LeafFields, bool);

/// The leaves in which two sides of the attribute `name` differ.
pub(crate) fn leaves(
    name: &str,
    before: Option<&Value>,
    after: Option<&Value>,
    redactor: &mut Redactor<'_>,
    asked: &[&[Step]],
) -> Vec<FoundLeaf> {
    let mut walk = Walk {
        steps: Vec::new(),
        path_bytes: 0,
        asked,
        in_json: false,
        decoded: None,
        openings: 0,
        redactor,
        leaves: Vec::new(),
    };
    walk.at(Step::Key(name.into()), None, |walk| match (before, after) {
        (None, Some(after)) => walk.added(after, true),
        _ => walk.pair(before, after),
    });
    walk.leaves
}

struct Walk<'w, 'r> {
    /// Each with its name, if it is to an element that has one.
    steps: Vec<(Step, Option<String>)>,
    /// About how long they are when written.
    path_bytes: usize,
    asked: &'w [&'w [Step]],
    in_json: bool,
    decoded: Option<Encoding>,
    /// How many encoded strings the path runs through.
    openings: usize,
    /// Whatever is decoded passes through it first.
    redactor: &'w mut Redactor<'r>,
    leaves: Vec<FoundLeaf>,
}

impl Walk<'_, '_> {
    fn at(&mut self, step: Step, name: Option<&str>, inside: impl FnOnce(&mut Self)) {
        let bytes = if let Step::Key(key) = &step { key.len() + 1 } else { "[0]".len() };
        self.path_bytes += bytes;
        self.steps.push((step, name.map(String::from)));
        inside(self);
        self.steps.pop();
        self.path_bytes -= bytes;
    }

    fn at_key(&mut self, key: &Text, inside: impl FnOnce(&mut Self)) {
        self.at(Step::Key(key.as_str().into()), None, inside);
    }

    fn at_item(&mut self, position: usize, name: Option<&str>, inside: impl FnOnce(&mut Self)) {
        self.at(Step::Index(position as i64), name, inside);
    }

    /// The path as a leaf has it: with list elements by position, or else by their names.
    fn written(&self, by_name: bool) -> String {
        let mut path = String::with_capacity(self.path_bytes);
        for (step, name) in &self.steps {
            match name.as_ref().filter(|_| by_name) {
                Some(name) => path.extend(["[", name, "]"]),
                None => push_step(&mut path, step),
            }
        }
        path
    }

    fn in_document(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_json, true);
        inside(self);
        self.in_json = outer;
    }

    fn leaf(&mut self, before: Option<&Value>, after: Option<&Value>, note: Option<LeafNote>) -> &mut LeafFields {
        let sides = || before.into_iter().chain(after);
        let hidden = sides().any(|side| matches!(side, Value::Hidden { .. }));
        let shown = |side: Option<&Value>| side.filter(|side| !hidden && **side != Value::Unknown).map(Value::to_json);
        let at = self.leaves.len();
        let is_asked = self.asked.iter().any(|path| path.iter().zip(&self.steps).all(|(step, (own, _))| step == own));
        let path = self.written(false);
        let has_names = self.steps.iter().any(|(_, name)| name.is_some());
        let leaf = LeafFields {
            label: has_names.then(|| self.written(true)).filter(|label| *label != path),
            path,
            decoded: self.decoded.clone(),
            in_json: self.in_json,
            op: match (before, after) {
                (None, _) => Op::Add,
                (_, None) => Op::Remove,
                _ => Op::Change,
            },
            before: shown(before),
            after: shown(after),
            unknown: matches!(after, Some(Value::Unknown | Value::Hidden { unknown: true, .. })),
            sensitive: sides().any(Value::has_secret),
            note,
            ..Default::default()
        };
        self.leaves.push((leaf, is_asked));
        let (leaf, _) = &mut self.leaves[at];
        // Text that was parsed after its secrets were taken out has only their markers.
        leaf.sensitive |=
            leaf.decoded.is_some() && leaf.before.iter().chain(&leaf.after).any(|side| side.as_json().contains(MARKER));
        leaf
    }

    fn pair(&mut self, before: Option<&Value>, after: Option<&Value>) {
        match (before, after) {
            _ if before == after => {}
            (None, Some(after)) => self.added(after, false),
            (Some(before), Some(after)) => self.changed(before, after),
            _ => _ = self.leaf(before, after, None),
        }
    }

    /// Adds leaves for a new value. It is one leaf, unless it is a whole new attribute (`spread`) or has unknown parts,
    /// which need leaves of their own.
    fn added(&mut self, value: &Value, spread: bool) {
        let count = self.leaves.len();
        let is_nested = |item: &Value| matches!(item, Value::Object(_) | Value::List(_));
        match value {
            _ if self.path_bytes > MAX_PATH => {}
            Value::Object(members) if spread || value.has_unknown() => {
                let in_json = self.in_json;
                for (key, member) in members.iter().filter(|(_, member)| in_json || *member != Value::Null) {
                    self.at_key(key, |walk| walk.added(member, spread));
                }
            }
            Value::List(items) if (spread && items.iter().any(is_nested)) || value.has_unknown() => {
                let names = identity::labels(items, items.len());
                for (position, item) in items.iter().enumerate() {
                    self.at_item(position, names[position].as_deref(), |walk| walk.added(item, spread));
                }
            }
            Value::Document(_, document) if spread => self.in_document(|walk| walk.added(document, spread)),
            Value::Text(text) => self.added_text(text, spread),
            _ => {}
        }
        if self.leaves.len() == count {
            self.leaf(None, Some(value), None);
        }
    }

    fn changed(&mut self, before: &Value, after: &Value) {
        let whole = |walk: &mut Self, note| _ = walk.leaf(Some(before), Some(after), note);
        match (before, after) {
            _ if self.path_bytes > MAX_PATH => whole(self, Some(LeafNote::TooLarge)),
            (Value::Object(old), Value::Object(new)) => self.members(old, new),
            (Value::List(old), Value::List(new)) => match align::align(old, new) {
                Alignment::Pairings(pairings) => self.items(old, new, &pairings),
                Alignment::Reordered => whole(self, Some(LeafNote::Order)),
                Alignment::TooLarge => whole(self, Some(LeafNote::TooLarge)),
            },
            (Value::Document(_, old), Value::Document(_, new)) if old == new => whole(self, Some(LeafNote::Formatting)),
            (Value::Document(_, old), Value::Document(_, new)) => self.in_document(|walk| walk.changed(old, new)),
            (Value::Text(old) | Value::Document(old, _), Value::Text(new) | Value::Document(new, _)) => {
                if let Err(note) = self.changed_text(old, new) {
                    whole(self, note);
                }
            }
            (_, Value::Object(_) | Value::List(_)) if after.has_unknown() => {
                if *before != Value::Null {
                    self.leaf(Some(before), None, None);
                }
                self.added(after, false);
            }
            _ => whole(self, None),
        }
    }

    fn members(&mut self, old: &[(Text, Value)], new: &[(Text, Value)]) {
        let new_members = new;
        let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
        loop {
            let first =
                [old.peek(), new.peek()].into_iter().flatten().map(|member| &member.0).min_by(|a, b| a.order(b));
            let Some(key) = first else { return };
            let [before, after] = [&mut old, &mut new].map(|side| side.next_if(|m| m.0 == *key).map(|m| &m.1));
            if before == after {
                continue;
            }
            if before.is_some() && after == Some(&Value::Unknown) && identity::is_looked_up(key.as_str(), new_members) {
                self.at_key(key, |walk| _ = walk.leaf(before, after, Some(LeafNote::Derived)));
            } else {
                self.at_key(key, |walk| walk.pair(before, after));
            }
        }
    }

    fn items(&mut self, old: &[Value], new: &[Value], pairings: &[Pairing]) {
        let [old_names, new_names] = [old, new].map(|side| identity::labels(side, old.len().max(new.len())));
        // An element of a set that changes may sort elsewhere.
        let is_ordered = pairings.iter().any(|pairing| pairing.is_moved)
            && !is_unordered(&self.written(false))
            && !(set_order::holds(old) && set_order::holds(new));
        for pairing in pairings {
            let (before, after) = (pairing.old.map(|at| &old[at]), pairing.new.map(|at| &new[at]));
            let is_plain = |value: &Value| !matches!(value, Value::Object(_) | Value::List(_) | Value::Unknown);
            let name = match before.xor(after) {
                // Such a value is its own name.
                Some(only) if is_plain(only) => Some(""),
                _ => pairing
                    .old
                    .and_then(|at| old_names[at].as_deref())
                    .or(pairing.new.and_then(|at| new_names[at].as_deref())),
            };
            self.at_item(pairing.position(), name, |walk| {
                if before == after || (pairing.is_moved && is_ordered) {
                    walk.leaf(before, before, Some(LeafNote::Order));
                }
                walk.pair(before, after);
            });
        }
    }
}
