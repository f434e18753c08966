//! The one redacted view of a plan: its index, and the places in it that are hidden.

use terragucci_model::json::{self, Node};

use super::cursor::Cursor;
use super::hidden::Hidden;
use super::plan_text::redact_plan_text;
use super::{Marks, Mask, PlanSecrets, Redacted, RedactedChange, Scrubber, Sides};
use crate::plan::{Configuration, ResourceChange, Written};

pub(crate) struct View<'a> {
    root: Node<'a>,
    pub(super) hidden: Hidden,
    pub(super) marks: Marks,
    pub(super) scrubber: &'a Scrubber,
}

impl<'a> View<'a> {
    pub fn of_plan(plan: Node<'a>, first_pass: PlanSecrets, scrubber: &'a Scrubber) -> Self {
        let (hidden, marks) = scrubber.finish_hiding(plan, first_pass);
        Self { root: plan, hidden, marks, scrubber }
    }

    /// For a document in the form of a plan that had no first pass. With `names_only`, every value is hidden.
    pub fn of_document(plan: Node<'a>, names_only: bool, scrubber: &'a Scrubber) -> Self {
        let marks = Marks::of(plan).covering_everything(names_only);
        Self { root: plan, hidden: scrubber.hide_in(plan.source(), &marks, |walk| walk.plan(plan)), marks, scrubber }
    }

    /// Reads a value that is in no plan. `pair` is a list of the value before and after. It is shown as `name`, and
    /// is a secret if `judged_as` is the name of one.
    pub fn with_value<R>(
        name: &str,
        judged_as: &str,
        pair: Node<'a>,
        is_secret: bool,
        scrubber: &'a Scrubber,
        read: impl FnOnce(&Sides<'_>) -> R,
    ) -> R {
        let (marks, mask) = (Marks::default(), is_secret.then(Mask::all));
        let hidden = scrubber.hide_in(pair.source(), &marks, |walk| {
            pair.items().for_each(|side| walk.value(Cursor::named(side, judged_as, mask, &scrubber.rules)));
        });
        let (view, mut sides) = (Self { root: pair, hidden, marks, scrubber }, pair.items());
        read(&Sides::new(name.into(), [sides.next(), sides.next(), None], mask, &view))
    }

    pub fn root(&self) -> Redacted<'_> {
        Redacted { node: self.root, view: self }
    }

    pub fn code(&self) -> Code<'_> {
        Code { configuration: Configuration::new(self.root), scrubber: self.scrubber }
    }

    /// In how many places a secret is replaced.
    pub fn hidden_count(&self) -> u64 {
        self.hidden.count()
    }

    /// Writes the plan's own text with each secret replaced: compact, with a final newline.
    pub fn write(&self, out: &mut dyn FnMut(&str)) {
        // Compact it, so that the stored bytes do not depend on how the plan was formatted or captured.
        if self.root.has_space() || self.root.span().start > 0 {
            let mut compact = String::new();
            json::push_compact(&mut compact, &self.copy_of(self.root));
            out(&compact);
        } else {
            self.hidden.write(self.root, out);
        }
        out("\n");
    }

    /// The plan's human-readable form, redacted.
    pub fn plan_text(&self, text: &str) -> String {
        redact_plan_text(text, &self.hidden.local_secrets, self.scrubber)
    }

    pub fn hides_in(&self, part: Node<'_>) -> bool {
        self.hidden.touches(part)
    }

    /// The redacted JSON of a part of the plan.
    pub fn copy_of(&self, part: Node<'_>) -> String {
        let mut copy = String::with_capacity(part.span().len());
        self.hidden.write(part, &mut |text| copy.push_str(text));
        copy
    }
}

impl<'a> Redacted<'a> {
    /// Reads this as an entry of a list of changes.
    pub fn with_change<R>(self, read: impl FnOnce(&RedactedChange<'_>) -> R) -> R {
        read(&RedactedChange::new(&ResourceChange::new(self.node), self.view))
    }

    /// Reads the arguments of this action invocation, as a new object.
    pub fn with_arguments<R>(self, read: impl FnOnce(&Sides<'_>) -> R) -> R {
        let [values, unknown, sensitive] = self.node.pick(["config_values", "config_unknown", "config_sensitive"]);
        read(&Sides::new("".into(), [None, values, unknown], Mask::of(sensitive).as_ref(), self.view))
    }

    /// The output that this is the name of, and whether the plan marks it.
    pub fn output(self, before: Option<Self>, after: Option<Self>, unknown: Option<Self>) -> (Sides<'a>, bool) {
        let (name, marks) = (self.node.text(), &self.view.marks);
        let (sensitive, is_marked) = (marks.output(&name), marks.has_output(&name));
        (Sides::new(name, [before, after, unknown].map(|side| side.map(|it| it.node)), sensitive, self.view), is_marked)
    }
}

/// What a redacted plan's `configuration` says of an attribute.
pub(crate) struct Code<'a> {
    configuration: Configuration<'a>,
    scrubber: &'a Scrubber,
}

impl Code<'_> {
    /// See [`Configuration::sets`].
    pub fn sets(&self, address: &str, attribute: &str) -> Option<bool> {
        self.configuration.sets(address, attribute)
    }

    /// What the code has at the `path` of a leaf.
    pub fn written(&self, entry: &RedactedChange<'_>, path: &str) -> Written {
        self.configuration.written(&entry.address, path, entry.object.after.node)
    }

    /// See [`Configuration::referenced`].
    pub fn referenced(&self, address: &str, attribute: &str) -> Vec<String> {
        let references = self.configuration.referenced(address, attribute);
        references.iter().map(|reference| self.scrubber.scrub_address(reference).into()).collect()
    }
}
