//! Writing the redacted copy of a plan that is stored beside the report.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use terragucci_model::json::{self, Kind, Node, Splices};
use terragucci_model::schema::MARKER;

use super::cursor::{Cause, Cursor};
use super::rules::Found;
use super::scrubber::replaced;
use super::secrets::{Reach, is_distinctive, reach};
use super::walk::{Visitor, Walk};
use super::{Marks, PlanSecrets, Scrubber};

/// Hidden values that are too ordinary to scrub everywhere, by attribute name. The plan's text hides them under that
/// name only.
pub(crate) type LocalSecrets = HashMap<String, HashSet<String>>;

/// A plan with what replaces each of its secrets.
pub(crate) struct RedactedPlan<'a> {
    plan: Node<'a>,
    splices: Splices,
    /// The number of secrets that are replaced.
    pub hidden: u64,
    pub local_secrets: LocalSecrets,
}

impl<'a> RedactedPlan<'a> {
    pub fn new(plan: Node<'a>, plan_secrets: &PlanSecrets, marks: &Marks, scrubber: &Scrubber) -> Self {
        let mut suspects = plan_secrets.suspects.clone();
        scrubber.prefilter.add_needles(plan.source(), &mut suspects);
        let visitor =
            Store { scrubber, splices: Splices::default(), hidden: 0, local_secrets: LocalSecrets::default() };
        let mut walk = Walk { rules: &scrubber.rules, marks, suspects, visitor };
        walk.plan(plan);
        let Store { splices, hidden, local_secrets, .. } = walk.visitor;
        Self { plan, splices, hidden, local_secrets }
    }

    /// Writes the plan's own text with each secret replaced: compact, with a final newline.
    pub fn write(&self, out: &mut dyn FnMut(&str)) {
        let text = self.plan.source();
        // Compact it, so that the stored bytes do not depend on how the plan was formatted or captured.
        if self.plan.has_space() || self.plan.span().len() < text.len() {
            let mut compact = String::new();
            json::push_compact(&mut compact, &self.splices.apply(text));
            out(&compact);
        } else {
            self.splices.write(text, 0..text.len(), out);
        }
        out("\n");
    }

    pub fn hides_in(&self, part: Node<'_>) -> bool {
        self.splices.touches(&part.span())
    }

    /// The redacted plan with only the top-level members `names`.
    pub fn members(&self, names: &[&str]) -> String {
        let mut out = String::from("{");
        for (name, member) in names.iter().filter_map(|name| Some((name, self.plan.get(name)?))) {
            out.extend([if out.len() == 1 { "\"" } else { ",\"" }, name, "\":"]);
            self.splices.write(self.plan.source(), member.span(), &mut |part| out.push_str(part));
        }
        out + "}"
    }
}

struct Store<'a> {
    scrubber: &'a Scrubber,
    splices: Splices,
    hidden: u64,
    local_secrets: LocalSecrets,
}

impl Store<'_> {
    fn replace(&mut self, node: Node<'_>, with: &str) {
        self.splices.replace(node.span(), json::quoted(with));
    }

    fn replace_found(&mut self, node: Node<'_>, text: &str, found: &[Found]) {
        if found.is_empty() {
            return;
        }
        self.hidden += 1;
        self.replace(node, &replaced(text, found, MARKER));
        for Found { span, name, .. } in found {
            if let Some(name) = name {
                self.keep_local(name, &text[span.clone()], Cause::Named);
            }
        }
    }

    fn keep_local(&mut self, name: &str, secret: &str, cause: Cause) {
        let is_scrubbed = cause == Cause::Marked || (cause == Cause::Named && is_distinctive(secret));
        if reach(secret) != Reach::Anywhere || !is_scrubbed {
            self.local_secrets.entry(name.to_owned()).or_default().insert(secret.to_owned());
        }
    }

    fn keep_parts_local(&mut self, name: &str, value: Node<'_>, cause: Cause) {
        match value.kind() {
            Kind::Null => {}
            Kind::Array | Kind::Object if value.span().len() > 2 => {
                // A printed collection reveals its keys and length. The empty string tells the plan's text to hide any
                // collection under this name.
                self.local_secrets.entry(name.to_owned()).or_default().insert(String::new());
            }
            Kind::Array | Kind::Object => {}
            _ => self.keep_local(name, &value.as_str().unwrap_or(Cow::Borrowed(value.raw())), cause),
        }
    }
}

impl Visitor for Store<'_> {
    const LOOKS_INSIDE: bool = false;

    fn hidden(&mut self, cursor: Cursor<'_>, cause: Cause) {
        self.hidden += 1;
        self.replace(cursor.node, MARKER);
        if let Some(name) = cursor.name.filter(|_| cursor.node.raw() != "\"\"") {
            self.keep_parts_local(&name.text(), cursor.node, cause);
        }
    }

    fn withheld(&mut self, value: Node<'_>) {
        self.replace(value, MARKER);
    }

    #[inline]
    fn scalar(&mut self, value: Node<'_>) {
        match value.as_str() {
            Some(text) => self.replace_found(value, &text, &self.scrubber.find(&text)),
            None if self.scrubber.is_secret_number(value.raw()) => self.hidden(Cursor::new(value, None), Cause::Marked),
            None => {}
        }
    }

    #[inline]
    fn name(&mut self, name: Node<'_>) {
        let text = name.text();
        self.replace_found(name, &text, &self.scrubber.find_in_name(&text));
    }

    fn outline(&mut self, outline: Node<'_>, with: &'static str) {
        self.splices.replace(outline.span(), with);
    }
}
