//! Rewriting code for a mirror: references to a `terraform_remote_state` block, and absolute paths.

use std::borrow::Cow;
use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, Traversal};
use hcl_edit::structure::Attribute;
use hcl_edit::visit::{self, Visit};
use terragucci_core::input::decode_text;

use crate::code::syntax::{dotted, parse_mending};

const OBJECT: &str = "data.terraform_remote_state.";

pub(super) fn local_name(label: &str) -> String {
    format!("terragucci_linked_{label}")
}

/// The new text of a file that refers to one of `labels`.
pub(super) fn through_locals(name: &str, bytes: Vec<u8>, labels: &[&str]) -> Option<String> {
    let mut text = Cow::from(decode_text(bytes).ok().filter(|text| text.contains("terraform_remote_state"))?);
    let mut found = Finder { labels, spans: Vec::new() };
    if name.ends_with(".json") {
        found.find_in_json(&text);
    } else {
        found.visit_body(&parse_mending(&mut text).ok()?);
    }
    let mut text = text.into_owned();
    found.spans.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    for (span, label) in &found.spans {
        text.get(span.clone())?;
        text.replace_range(span.clone(), &format!("local.{}", local_name(label)));
    }
    (!found.spans.is_empty()).then_some(text)
}

/// The new text of a file that calls `abspath`. In a mirror, that would give paths which start with `mirror`.
pub fn with_real_paths(bytes: Vec<u8>, mirror: &str) -> Option<String> {
    struct Calls(Vec<Range<usize>>);

    impl Visit for Calls {
        fn visit_expr(&mut self, expression: &Expression) {
            let is_wanted = expression.as_func_call().is_some_and(|call| call.name.name.as_str() == "abspath");
            self.0.extend(expression.span().filter(|_| is_wanted));
            visit::visit_expr(self, expression);
        }
    }

    let mut text = Cow::from(decode_text(bytes).ok().filter(|text| text.contains("abspath"))?);
    let mut calls = Calls(Vec::new());
    calls.visit_body(&parse_mending(&mut text).ok()?);
    let mut text = text.into_owned();
    let end = format!(", {})", super::hcl_text(mirror));
    let mut insertions =
        Vec::from_iter(calls.0.iter().flat_map(|call| [(call.start, "trimprefix("), (call.end, &end)]));
    insertions.sort();
    for (at, addition) in insertions.into_iter().rev() {
        text.get(at..)?;
        text.insert_str(at, addition);
    }
    Some(text)
}

struct Finder<'a> {
    labels: &'a [&'a str],
    spans: Vec<(Range<usize>, &'a str)>,
}

impl Finder<'_> {
    /// The parser gives no usable positions inside a JSON string, so JSON files are searched as text.
    fn find_in_json(&mut self, text: &str) {
        for label in self.labels {
            let reference = format!("{OBJECT}{label}");
            let uses =
                text.match_indices(&reference).filter(|(at, _)| text[at + reference.len()..].starts_with(".outputs"));
            self.spans.extend(uses.map(|(at, _)| (at..at + reference.len(), *label)));
        }
    }
}

impl Visit for Finder<'_> {
    fn visit_attr(&mut self, attribute: &Attribute) {
        if !attribute.has_key("depends_on") {
            visit::visit_attr(self, attribute);
        }
    }

    fn visit_traversal(&mut self, traversal: &Traversal) {
        let found = || {
            let name = dotted(traversal)?;
            let used = name.strip_prefix(OBJECT)?.split('.').next()?;
            let label = self.labels.iter().find(|label| **label == used)?;
            Some((traversal.expr.span().or(traversal.span())?.start..traversal.operators.get(1)?.span()?.end, *label))
        };
        self.spans.extend(found());
        visit::visit_traversal(self, traversal);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn changes_references_and_no_text_that_looks_like_one() {
        let code = |name: &str| {
            format!(
                "# é data.terraform_remote_state.net\nlocals {{\n  a = [ {name}.outputs.id, upper({name}.outputs[\"x\"]) ]\n  \
                 b = <<-T\n    is ${{ {name}.outputs.id }} data.terraform_remote_state.net\n  T\n  c = 1 + {name}\n  \
                 d = data.terraform_remote_state.network.outputs.id\n}}\n"
            )
        };
        let rewritten = super::through_locals("main.tf", code("data.terraform_remote_state.net").into(), &["net"]);
        assert_eq!(rewritten.unwrap(), code("local.terragucci_linked_net"));
    }
}
