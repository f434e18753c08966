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
use super::{PlanSecrets, Scrubber};

/// Hidden values that are too ordinary to scrub everywhere, by attribute name. The plan's text hides them under that
/// name only.
pub(crate) type LocalSecrets = HashMap<String, HashSet<String>>;

#[derive(Default)]
pub(crate) struct StoredPlan {
    /// The number of secrets that were replaced.
    pub hidden: u64,
    pub local_secrets: LocalSecrets,
}

/// Writes the plan's own text with each secret replaced: compact, with a final newline.
pub(crate) fn redact_plan(
    plan: Node<'_>,
    plan_secrets: &PlanSecrets,
    scrubber: &Scrubber,
    out: &mut dyn FnMut(&str),
) -> StoredPlan {
    let text = plan.source();
    let mut suspects = plan_secrets.suspects.clone();
    scrubber.prefilter.add_needles(text, &mut suspects);
    let visitor = Store { scrubber, splices: Splices::default(), hidden: 0, local_secrets: LocalSecrets::default() };
    let mut walk = Walk { rules: &scrubber.rules, marks: &plan_secrets.marks, suspects, visitor };
    walk.plan(plan);
    let Store { splices, hidden, local_secrets, .. } = walk.visitor;
    // Compact it, so that the stored bytes do not depend on how the plan was formatted or captured.
    if plan.has_space() || plan.span().len() < text.len() {
        let mut compact = String::new();
        json::push_compact(&mut compact, &splices.apply(text));
        out(&compact);
    } else {
        splices.write(text, out);
    }
    out("\n");
    StoredPlan { hidden, local_secrets }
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
        for Found { span, name } in found {
            if let Some(name) = name {
                self.keep_local(name, &text[span.clone()], Cause::Named);
            }
        }
    }

    fn keep_local(&mut self, name: &str, secret: &str, cause: Cause) {
        if reach(secret) != Reach::Anywhere || (cause == Cause::Named && !is_distinctive(secret)) {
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
