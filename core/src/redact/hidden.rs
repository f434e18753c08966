//! The places of a JSON text that are hidden.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use terragucci_model::json::{self, Kind, Node};
use terragucci_model::schema::MARKER;

use super::cursor::{Cause, Cursor};
use super::rules::Found;
use super::scrubber::replaced;
use super::secrets::{Reach, is_distinctive, reach};

/// Hidden values that are too ordinary to scrub everywhere, by attribute name. The plan's text hides them under that
/// name only.
pub(super) type LocalSecrets = HashMap<String, HashSet<String>>;

/// What stands in a hidden place. Of two for one place, the first counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cover {
    /// The marker, for a value that may be a secret which nothing marks.
    Withheld,
    /// The marker, for a secret.
    Secret,
    /// The string with the marker in parts of it. This is its position among such strings.
    Parts(u32),
    /// A flag, for a mask that would give away the keys of a secret.
    Mask(bool),
    /// Any type, for one that would do the same.
    Type,
}

/// A run holds these for all its plans at once, so they are small.
struct Place {
    start: u32,
    end: u32,
    cover: Cover,
}

#[derive(Default)]
pub(super) struct Hidden {
    /// Once settled, in order and with none inside another.
    places: Vec<Place>,
    /// The secrets of each string that is hidden in parts, and what is left of it.
    parts: Vec<(Vec<Found>, String)>,
    pub local_secrets: LocalSecrets,
}

impl Hidden {
    pub fn cover(&mut self, node: Node<'_>, cover: Cover) {
        self.places.push(Place { start: node.span().start as u32, end: node.span().end as u32, cover });
    }

    pub fn hide_whole(&mut self, cursor: Cursor<'_>, cause: Cause) {
        let value = cursor.node;
        self.cover(value, Cover::Secret);
        let Some(name) = cursor.name.map(Node::text) else { return };
        match value.kind() {
            Kind::Array | Kind::Object | Kind::String if value.span().len() <= 2 => {}
            // A printed collection reveals its keys and length. The empty string tells the plan's text to hide any
            // collection under this name.
            Kind::Array | Kind::Object => _ = self.local_secrets.entry(name.into()).or_default().insert(String::new()),
            _ => self.keep_local(&name, &value.as_str().unwrap_or(Cow::Borrowed(value.raw())), cause),
        }
    }

    /// `text` is that of `string`.
    pub fn hide_parts(&mut self, string: Node<'_>, text: &str, found: Vec<Found>) {
        if found.is_empty() {
            return;
        }
        for Found { span, name, .. } in &found {
            if let Some(name) = name {
                self.keep_local(name, &text[span.clone()], Cause::Named);
            }
        }
        self.cover(string, Cover::Parts(self.parts.len() as u32));
        let shown = replaced(text, &found, MARKER).into_owned();
        self.parts.push((found, shown));
    }

    fn keep_local(&mut self, name: &str, secret: &str, cause: Cause) {
        let is_scrubbed = cause == Cause::Marked || (cause == Cause::Named && is_distinctive(secret));
        if reach(secret) != Reach::Anywhere || !is_scrubbed {
            self.local_secrets.entry(name.to_owned()).or_default().insert(secret.to_owned());
        }
    }

    pub fn settle(&mut self) {
        self.places.sort_by_key(|place| (place.start, Reverse(place.end), place.cover));
        self.places.dedup_by(|later, outer| later.start < outer.end);
        self.places.shrink_to_fit();
    }

    /// In how many places a secret is replaced.
    pub fn count(&self) -> u64 {
        self.places.iter().filter(|place| matches!(place.cover, Cover::Secret | Cover::Parts(_))).count() as u64
    }

    fn overlapping(&self, span: Range<usize>) -> impl Iterator<Item = &Place> {
        let first = self.places.partition_point(|place| place.end as usize <= span.start);
        self.places[first..].iter().take_while(move |place| (place.start as usize) < span.end)
    }

    /// Whether any part of a value is hidden.
    pub fn touches(&self, node: Node<'_>) -> bool {
        self.overlapping(node.span()).next().is_some()
    }

    /// The cover of a value, or of one that it is in.
    fn cover_of(&self, node: Node<'_>) -> Option<Cover> {
        let first = self.overlapping(node.span()).next();
        first.filter(|place| place.start as usize <= node.span().start).map(|place| place.cover)
    }

    pub fn hides_whole(&self, node: Node<'_>) -> bool {
        self.cover_of(node).is_some_and(|cover| !matches!(cover, Cover::Parts(_)))
    }

    /// The secrets in a string that is not hidden whole.
    pub fn found_in(&self, string: Node<'_>) -> &[Found] {
        match self.cover_of(string) {
            Some(Cover::Parts(position)) => &self.parts[position as usize].0,
            _ => &[],
        }
    }

    /// The text of a string, with the marker for what is hidden.
    pub fn shown<'a>(&'a self, string: Node<'a>) -> Option<Cow<'a, str>> {
        string.as_str().map(|text| match self.cover_of(string) {
            None => text,
            Some(Cover::Parts(position)) => self.parts[position as usize].1.as_str().into(),
            Some(_) => MARKER.into(),
        })
    }

    /// Writes the JSON of a value that is in no hidden one.
    pub fn write(&self, node: Node<'_>, out: &mut dyn FnMut(&str)) {
        let (text, mut copied) = (node.source(), node.span().start);
        for place in self.overlapping(node.span()) {
            out(&text[copied..place.start as usize]);
            match place.cover {
                Cover::Withheld | Cover::Secret => ["\"", MARKER, "\""].into_iter().for_each(&mut *out),
                Cover::Parts(position) => out(&json::quoted(&self.parts[position as usize].1)),
                Cover::Mask(flag) => out(if flag { "true" } else { "false" }),
                Cover::Type => out("\"dynamic\""),
            }
            copied = place.end as usize;
        }
        out(&text[copied..]);
    }
}
