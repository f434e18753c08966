//! The first pass of redaction: collecting the secrets of one plan.

use terragucci_model::json::{Index, Kind, MAX_DEPTH, Node};

use super::cursor::{Cause, Cursor};
use super::prefilter::Suspects;
use super::secrets::is_distinctive;
use super::walk::{Visitor, Walk};
use super::{Marks, Rules, Secrets};
use crate::host::Workers;

/// What the first pass learned about one plan, kept so that the second pass need not work it out again.
pub(crate) struct PlanSecrets {
    pub marks: Marks,
    pub(super) suspects: Suspects,
}

/// Gathers what a plan marks or names as secret.
pub(crate) fn collect_secrets(plan: Node<'_>, rules: &Rules, workers: Workers<'_>) -> (Secrets, PlanSecrets) {
    let (suspects, marks) = workers.both(|| Suspects::of(plan.source(), rules.has_own()), || Marks::of(plan));
    let mut walk = Walk { rules, marks: &marks, suspects, visitor: Collector { rules, secrets: Secrets::default() } };
    walk.plan(plan);
    let Walk { visitor, suspects, .. } = walk;
    (visitor.secrets, PlanSecrets { marks, suspects })
}

struct Collector<'a> {
    rules: &'a Rules,
    secrets: Secrets,
}

impl Collector<'_> {
    /// Adds a value that a rule found but the plan does not mark, if it is distinctive enough to scrub everywhere.
    fn guess(&mut self, text: &str) {
        if is_distinctive(text) {
            self.secrets.add(text);
        }
    }
}

impl Visitor for Collector<'_> {
    const LOOKS_INSIDE: bool = true;

    fn hidden(&mut self, cursor: Cursor<'_>, cause: Cause) {
        match cause {
            // The marks of both sides are merged, so in a list whose elements shifted a mark may fall on an ordinary
            // value. `marked_by` collects the real secrets of a list, from each side's own marks.
            Cause::Marked if cursor.in_list => {}
            Cause::Marked => self.secrets.add_value(cursor.node),
            Cause::Named => self.guess(&cursor.node.as_str().unwrap_or(cursor.node.raw().into())),
        }
    }

    fn marked_by(&mut self, value: Node<'_>, mask: Node<'_>) {
        if !mask.holds_true() {
            return;
        }
        if mask.kind() != value.kind() {
            return self.secrets.add_value(value);
        }
        for (item, mask) in value.items().zip(mask.items()) {
            self.marked_by(item, mask);
        }
        let masks: foldhash::HashMap<_, _> =
            mask.members().filter(|(_, mask)| mask.holds_true()).map(|(key, mask)| (key.text(), mask)).collect();
        for (key, member) in value.members() {
            if let Some(mask) = masks.get(&key.text()) {
                self.marked_by(member, *mask);
            }
        }
    }

    fn scalar(&mut self, value: Node<'_>) {
        if value.kind() != Kind::String {
            return;
        }
        let text = value.text();
        let mut found = Vec::new();
        self.rules.find(&text, &mut found, 0, &|_| false);
        for found in found {
            let secret = &text[found.span.clone()];
            self.guess(secret);
            // Also add the secret without its URL and JSON escapes, since a copy elsewhere may have neither.
            self.guess(&percent_encoding::percent_decode_str(secret).decode_utf8_lossy());
            if found.name.is_some() && text[..found.span.start].ends_with('"') {
                let literal = &text[found.span.start - 1..];
                if let Ok(index) = Index::leading(literal, MAX_DEPTH, 1) {
                    self.guess(&index.root(literal).text());
                }
            }
        }
    }
}
