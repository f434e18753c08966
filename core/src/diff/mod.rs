//! Diffing two redacted values into leaves: the smallest parts that differ, each with its path.

mod align;

use std::fmt::Write;

use terragucci_model::json;
use terragucci_model::schema::{Leaf, LeafNote, Op, Step};

use crate::redact::{Text, Value};
use align::{Alignment, Edit};

/// A value under a longer path is shown whole. Every leaf repeats its path, so without a limit a deeply nested value
/// could make the report too large for memory.
const MAX_PATH: usize = 1000;

/// The leaves in which two sides of the attribute `name` differ.
pub(crate) fn leaves(name: &str, before: Option<&Value>, after: Option<&Value>) -> Vec<Leaf> {
    let mut walk = Walk::default();
    push_key(&mut walk.path, name);
    match (before, after) {
        (None, Some(after)) => walk.added(after, true),
        _ => walk.pair(before, after),
    }
    walk.leaves.shrink_to_fit();
    walk.leaves
}

/// A path in the spelling of [`Leaf::path`].
pub(crate) fn path_text(steps: &[Step]) -> String {
    let mut path = String::new();
    for step in steps {
        match step {
            Step::Key(key) => push_key(&mut path, key),
            Step::Index(position) => path.push_str(&format!("[{position}]")),
        }
    }
    path
}

fn push_key(path: &mut String, key: &str) {
    let is_plain = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
    if is_plain {
        path.extend([if path.is_empty() { "" } else { "." }, key]);
    } else {
        path.push('[');
        json::push_quoted(path, key);
        path.push(']');
    }
}

#[derive(Default)]
struct Walk {
    path: String,
    in_json: bool,
    leaves: Vec<Leaf>,
}

impl Walk {
    fn at_key(&mut self, key: &Text, inside: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        push_key(&mut self.path, key.as_str());
        inside(self);
        self.path.truncate(length);
    }

    fn at_item(&mut self, position: usize, inside: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        _ = write!(self.path, "[{position}]");
        inside(self);
        self.path.truncate(length);
    }

    fn in_document(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_json, true);
        inside(self);
        self.in_json = outer;
    }

    fn leaf(&mut self, before: Option<&Value>, after: Option<&Value>, note: Option<LeafNote>) -> &mut Leaf {
        let sides = || before.into_iter().chain(after);
        let hidden = sides().any(|side| matches!(side, Value::Hidden { .. }));
        let shown = |side: Option<&Value>| side.filter(|side| !hidden && **side != Value::Unknown).map(Value::to_json);
        let at = self.leaves.len();
        self.leaves.push(Leaf {
            path: self.path.clone(),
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
            ..Leaf::default()
        });
        &mut self.leaves[at]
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
            _ if self.path.len() > MAX_PATH => {}
            Value::Object(members) if spread || value.has_unknown() => {
                let in_json = self.in_json;
                for (key, member) in members.iter().filter(|(_, member)| in_json || *member != Value::Null) {
                    self.at_key(key, |walk| walk.added(member, spread));
                }
            }
            Value::List(items) if (spread && items.iter().any(is_nested)) || value.has_unknown() => {
                for (position, item) in items.iter().enumerate() {
                    self.at_item(position, |walk| walk.added(item, spread));
                }
            }
            Value::Document(_, document) if spread => self.in_document(|walk| walk.added(document, spread)),
            _ => {}
        }
        if self.leaves.len() == count {
            self.leaf(None, Some(value), None);
        }
    }

    fn changed(&mut self, before: &Value, after: &Value) {
        let whole = |walk: &mut Self, note| _ = walk.leaf(Some(before), Some(after), note);
        match (before, after) {
            _ if self.path.len() > MAX_PATH => whole(self, Some(LeafNote::TooLarge)),
            (Value::Object(old), Value::Object(new)) => self.members(old, new),
            (Value::List(old), Value::List(new)) => match align::align(old, new) {
                Alignment::Edits(edits) => self.items(old, new, &edits),
                Alignment::Reordered => whole(self, Some(LeafNote::Order)),
                Alignment::TooLarge => whole(self, Some(LeafNote::TooLarge)),
            },
            (Value::Document(_, old), Value::Document(_, new)) if old == new => whole(self, Some(LeafNote::Formatting)),
            (Value::Document(_, old), Value::Document(_, new)) => self.in_document(|walk| walk.changed(old, new)),
            (Value::Text(old) | Value::Document(old, _), Value::Text(new) | Value::Document(new, _)) => {
                match invisible_difference(old, new) {
                    note @ Some(LeafNote::LineEnds) => whole(self, note),
                    _ if old.as_str().contains('\n') || new.as_str().contains('\n') => {
                        self.lines(old, new).unwrap_or_else(|note| whole(self, Some(note)));
                    }
                    note => whole(self, note),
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
        let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
        loop {
            let first =
                [old.peek(), new.peek()].into_iter().flatten().map(|member| &member.0).min_by(|a, b| a.order(b));
            let Some(key) = first else { return };
            let [before, after] = [&mut old, &mut new].map(|side| side.next_if(|m| m.0 == *key).map(|m| &m.1));
            if before != after {
                self.at_key(key, |walk| walk.pair(before, after));
            }
        }
    }

    fn items(&mut self, old: &[Value], new: &[Value], edits: &[Edit]) {
        for edit in edits {
            let (before, after) = (edit.old.map(|at| &old[at]), edit.new.map(|at| &new[at]));
            self.at_item(edit.position(), |walk| {
                if before == after {
                    walk.leaf(before, after, Some(LeafNote::Order));
                } else {
                    walk.pair(before, after);
                }
            });
        }
    }

    /// Adds a leaf for each changed line. Returns the reason as an error when the two texts should be shown whole
    /// instead.
    fn lines(&mut self, old: &Text, new: &Text) -> Result<(), LeafNote> {
        let [old, new] = [old, new].map(|text| text.lines().into_iter().map(Value::Text).collect::<Vec<_>>());
        let edits = match align::align_lines(&old, &new) {
            Alignment::Edits(edits) => edits,
            Alignment::Reordered => return Err(LeafNote::Order),
            Alignment::TooLarge => return Err(LeafNote::TooLarge),
        };
        for edit in edits {
            let (before, after) = (edit.old.map(|at| &old[at]), edit.new.map(|at| &new[at]));
            let note = match (before, after) {
                _ if before == after => Some(LeafNote::Order),
                (Some(Value::Text(old)), Some(Value::Text(new))) => invisible_difference(old, new),
                _ => None,
            };
            self.leaf(before, after, note).line = Some(edit.position() as u64 + 1);
        }
        Ok(())
    }
}

/// What differs between two unequal texts, when it is only their line ends or white space.
fn invisible_difference(old: &Text, new: &Text) -> Option<LeafNote> {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| !c.is_whitespace())
    }
    let (same_secrets, old, new) = (old.has_secrets_of(new), old.as_str(), new.as_str());
    if !same_secrets || !letters(old).eq(letters(new)) {
        return None;
    }
    Some(if old.lines().eq(new.lines()) { LeafNote::LineEnds } else { LeafNote::Whitespace })
}
