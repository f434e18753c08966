//! Looking inside strings: YAML by key, base64 and gzip as their text, and any other text by line.

use foldhash::HashMap;
use terragucci_model::buckets::{each_once, tallied};
use terragucci_model::schema::{Encoding, LeafNote};

use super::Walk;
use super::align::{self, Alignment};
use super::context::contexts;
use crate::redact::{Text, Value};
use crate::yaml::ambiguous_scalars;

/// The most encoded strings inside one another that are opened.
const MAX_OPENINGS: usize = 4;

impl Walk<'_, '_> {
    fn opened(&mut self, encoding: Encoding, inside: impl FnOnce(&mut Self)) {
        let outer = self.decoded.clone();
        // That text was decoded matters more to a reader than how it was then parsed.
        if !matches!(outer, Some(Encoding::Base64 | Encoding::Gzip)) {
            self.decoded = Some(encoding);
        }
        self.openings += 1;
        inside(self);
        self.openings -= 1;
        self.decoded = outer;
    }

    /// Adds nothing unless the text is encoded.
    pub(super) fn added_text(&mut self, text: &Text, spread: bool) {
        if self.openings < MAX_OPENINGS
            && let Some((encoding, inner)) = self.redactor.decoded(text)
        {
            self.opened(encoding, |walk| walk.added(&inner, spread));
        }
    }

    /// When the two texts are to be shown whole, the error is the note for that leaf.
    pub(super) fn changed_text(&mut self, old: &Text, new: &Text) -> Result<(), Option<LeafNote>> {
        let note = slight_difference(old, new);
        if note == Some(LeafNote::LineEnds) {
            return Err(note);
        }
        if self.openings < MAX_OPENINGS {
            if let Some((_, before)) = self.redactor.decoded(old) {
                if let Some((encoding, after)) = self.redactor.decoded(new).filter(|(_, after)| *after != before) {
                    self.opened(encoding, |walk| walk.changed(&before, &after));
                    return Ok(());
                }
            } else if let Some(outcome) = self.changed_yaml(old, new) {
                return outcome.map_err(Some);
            }
        }
        if let Some((old, new)) = old.xml_lines().zip(new.xml_lines()).filter(|(old, new)| old != new) {
            let mut outcome = Ok(());
            self.opened(Encoding::Xml, |walk| outcome = walk.lines(old, new, true));
            return outcome.map_err(Some);
        }
        if old.as_str().contains('\n') || new.as_str().contains('\n') {
            return self.lines(old.lines(), new.lines(), old.as_str().trim_start().starts_with('<')).map_err(Some);
        }
        Err(note)
    }

    /// Adds leaves for the keys that differ, and for the lines whose comments or quotes do, since parsing drops those.
    /// `None` unless both texts are YAML.
    fn changed_yaml(&mut self, old: &Text, new: &Text) -> Option<Result<(), LeafNote>> {
        // Parsing cannot tell one hidden value from another.
        if !old.as_str().contains('\n') || !old.has_secrets_of(new) {
            return None;
        }
        let (before, after) = (self.redactor.yaml(old)?, self.redactor.yaml(new)?);
        let [old_dropped, new_dropped] = [old, new].map(|text| dropped_by_parsing(text.as_str()));
        let only_in = |text: &Text, own: &[(usize, String)], other: &[(usize, String)]| {
            let mut counts: HashMap<_, _> = tallied(other.iter().map(|(_, it)| it)).into_iter().collect();
            let mut is_matched =
                |it: &String| counts.get_mut(it).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
            let lines = text.lines();
            let unmatched = each_once(own.iter().filter(|(_, it)| !is_matched(it)).map(|(line, _)| *line));
            Vec::from_iter(
                unmatched.into_iter().filter_map(|line| Some((line, Value::Text(lines.get(line - 1)?.clone())))),
            )
        };
        let (removed, added) = (only_in(old, &old_dropped, &new_dropped), only_in(new, &new_dropped, &old_dropped));
        if before == after && removed.is_empty() && added.is_empty() {
            return Some(Err(LeafNote::Formatting));
        }
        if before != after {
            self.opened(Encoding::Yaml, |walk| walk.changed(&before, &after));
        }
        removed.iter().for_each(|(line, text)| self.leaf(Some(text), None, None).line = Some(*line as u64));
        added.iter().for_each(|(line, text)| self.leaf(None, Some(text), None).line = Some(*line as u64));
        Some(Ok(()))
    }

    /// Adds a leaf for each changed line. The error says why the two texts should be shown whole instead.
    fn lines(&mut self, old: Vec<Text>, new: Vec<Text>, is_markup: bool) -> Result<(), LeafNote> {
        let [old, new] = [old, new].map(|lines| lines.into_iter().map(Value::Text).collect::<Vec<_>>());
        let pairings = match align::align_lines(&old, &new) {
            Alignment::Pairings(pairings) => pairings,
            Alignment::Reordered => return Err(LeafNote::Order),
            Alignment::TooLarge => return Err(LeafNote::TooLarge),
        };
        let [old_contexts, new_contexts] = [&old, &new].map(|lines| contexts(lines, is_markup));
        let mut last_position = None;
        for pairing in pairings {
            let (before, after) = (pairing.old.map(|at| &old[at]), pairing.new.map(|at| &new[at]));
            let note = match (before, after) {
                _ if before == after => Some(LeafNote::Order),
                (Some(Value::Text(old)), Some(Value::Text(new))) => slight_difference(old, new),
                _ => None,
            };
            let (position, contexts) =
                (pairing.position(), if after.is_some() { &new_contexts } else { &old_contexts });
            // Of a run of lines, the first says where it is.
            let continues = last_position.is_some_and(|last| position == last || position == last + 1);
            last_position = Some(position);
            let leaf = self.leaf(before, after, note);
            leaf.line = Some(position as u64 + 1);
            leaf.context = if continues { None } else { contexts.of(position) };
        }
        Ok(())
    }
}

/// The comments of a YAML text, and its scalars that mean something else with quotes, each with its line from 1.
fn dropped_by_parsing(text: &str) -> Vec<(usize, String)> {
    let comments = (1..).zip(text.lines()).filter_map(|(number, line)| {
        let (code, comment) = line.split_once('#')?;
        (code.is_empty() || code.ends_with(' ')).then(|| (number, format!("#{comment}")))
    });
    comments.chain(ambiguous_scalars(text)).collect()
}

/// What differs between two unequal texts, when it is only their line ends, white space or case.
fn slight_difference(old: &Text, new: &Text) -> Option<LeafNote> {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| !c.is_whitespace())
    }
    let (same_secrets, old, new) = (old.has_secrets_of(new), old.as_str(), new.as_str());
    if same_secrets && old.eq_ignore_ascii_case(new) {
        return Some(LeafNote::Case);
    }
    if !same_secrets || !letters(old).eq(letters(new)) {
        return None;
    }
    Some(if old.lines().eq(new.lines()) { LeafNote::LineEnds } else { LeafNote::Whitespace })
}
