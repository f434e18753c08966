//! Looking inside strings: YAML by key, base64 and gzip as their text, and any other text by line.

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
        if self.openings < MAX_OPENINGS
            && let Some((encoding, old, new)) = self.open_both(old, new)
        {
            self.opened(encoding, |walk| walk.changed(&old, &new));
            return Ok(());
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

    /// What both texts hold, if they are of one kind and that shows all that differs.
    fn open_both(&mut self, old: &Text, new: &Text) -> Option<(Encoding, Value, Value)> {
        if let Some((_, old)) = self.redactor.decoded(old) {
            let (encoding, new) = self.redactor.decoded(new)?;
            return (old != new).then_some((encoding, old, new));
        }
        // Parsing drops comments and quotes, and cannot tell one hidden value from another.
        let comments = |text: &'_ Text| -> Vec<String> {
            text.as_str()
                .lines()
                .filter_map(|line| line.split_once('#'))
                .filter(|(code, _)| code.is_empty() || code.ends_with(' '))
                .map(|(_, comment)| comment.into())
                .collect()
        };
        if !old.as_str().contains('\n') || !old.has_secrets_of(new) || comments(old) != comments(new) {
            return None;
        }
        let (before, after) = (self.redactor.yaml(old)?, self.redactor.yaml(new)?);
        let keeps_quotes = || ambiguous_scalars(old.as_str()) == ambiguous_scalars(new.as_str());
        (before != after && keeps_quotes()).then_some((Encoding::Yaml, before, after))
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
