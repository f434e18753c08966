use terragucci_model::json::{Index, Kind, MAX_DEPTH, Node};

use super::cursor::{Cause, Cursor};
use super::prefilter::Suspects;
use super::secrets::is_distinctive;
use super::walk::{Visitor, Walk};
use super::{Marks, Rules, Secrets};
use crate::host::Workers;

/// What the survey learned of one plan, for redacting the same text later.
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
            // A mark borrowed from the other side may fall on an ordinary neighbour once a list has shifted.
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
        value.items().zip(mask.items()).for_each(|(item, mask)| self.marked_by(item, mask));
        let masks: foldhash::HashMap<_, _> =
            mask.members().filter(|(_, mask)| mask.holds_true()).map(|(key, mask)| (key.text(), mask)).collect();
        for (key, member) in value.members() {
            masks.get(&key.text()).into_iter().for_each(|mask| self.marked_by(member, *mask));
        }
    }

    fn scalar(&mut self, value: Node<'_>) {
        if value.kind() != Kind::String {
            return;
        }
        let (text, mut found) = (value.text(), Vec::new());
        self.rules.find(&text, &mut found, 0, &|_| false);
        for found in found {
            let secret = &text[found.span.clone()];
            self.guess(secret);
            // A copy elsewhere has neither the escapes of JSON nor those of a URL.
            self.guess(&percent_encoding::percent_decode_str(secret).decode_utf8_lossy());
            if found.name.is_some() && text[..found.span.start].ends_with('"') {
                let literal = &text[found.span.start - 1..];
                Index::leading(literal, MAX_DEPTH, 1).iter().for_each(|index| self.guess(&index.root(literal).text()));
            }
        }
    }
}
