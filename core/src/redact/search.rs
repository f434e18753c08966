//! Hiding the run's secrets wherever they stand in a JSON text, once all of them are known.

use terragucci_model::json::Node;

use super::cursor::Cursor;
use super::hidden::{Cover, Hidden};
use super::prefilter::Suspects;
use super::walk::{Visitor, Walk};
use super::{Marks, PlanSecrets, Scrubber};

pub(super) struct Searcher<'a>(&'a Scrubber);

impl Visitor for Searcher<'_> {
    const COLLECTS: bool = false;

    #[inline]
    fn scalar(&mut self, value: Node<'_>, hidden: &mut Hidden) {
        match value.as_str() {
            Some(text) => hidden.hide_parts(value, &text, self.0.find(&text)),
            None if self.0.is_secret_number(value.raw()) => hidden.cover(value, Cover::Secret),
            None => {}
        }
    }

    #[inline]
    fn name(&mut self, name: Node<'_>, hidden: &mut Hidden) {
        let text = name.text();
        hidden.hide_parts(name, &text, self.0.find_in_name(&text));
    }
}

impl Scrubber {
    /// The second pass over a plan. It visits only the places that may hold a copy of a secret, and those that the
    /// first left open.
    pub(super) fn finish_hiding(&self, plan: Node<'_>, first_pass: PlanSecrets) -> (Hidden, Marks) {
        let PlanSecrets { marks, hidden, open } = first_pass;
        let suspects = self.prefilter.copies_in(plan.source(), &open);
        let mut walk =
            Walk { rules: &self.rules, marks: &marks, suspects, skips_clear: true, hidden, visitor: Searcher(self) };
        walk.plan(plan);
        (walk.finish().0, marks)
    }

    /// Both passes in one, for a text that had no first. `visit` says where the walk starts.
    pub(super) fn hide_in(&self, text: &str, marks: &Marks, visit: impl FnOnce(&mut Walk<'_, Searcher<'_>>)) -> Hidden {
        let mut suspects = Suspects::of(text, self.rules.has_own());
        self.prefilter.add_needles(text, &mut suspects);
        let hidden = Hidden::default();
        let mut walk =
            Walk { rules: &self.rules, marks, suspects, skips_clear: false, hidden, visitor: Searcher(self) };
        visit(&mut walk);
        walk.finish().0
    }

    /// The same for a document that a string holds.
    pub(super) fn hide_in_document(&self, document: Node<'_>) -> Hidden {
        self.hide_in(document.source(), &Marks::default(), |walk| walk.value(Cursor::new(document, None)))
    }
}
