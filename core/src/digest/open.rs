//! The exact digest of a plan in which some new values are left open.

use std::ops::Range;

use terragucci_model::Error;
use terragucci_model::json::{Kind, Node};
use terragucci_model::path::{Step, push_step};

use super::{Digests, ExactEntry, index};
use crate::plan::provisioners;

/// Whether a value is left open. It is given the value's name, as in `aws_instance.web.tags.Built` or `output.built`,
/// and whether that is a text.
pub type IsOpen<'a> = &'a dyn Fn(&str, bool) -> bool;

fn find(name: String, value: Node<'_>, is_open: IsOpen<'_>, found: &mut Vec<(Range<usize>, String)>) {
    if is_open(&name, value.kind() == Kind::String) {
        return found.push((value.span(), name));
    }
    let members = value.members().map(|(key, member)| (Step::Key(key.text().into()), member));
    for (step, part) in members.chain((0..).map(Step::Index).zip(value.items())) {
        let mut inner = name.clone();
        push_step(&mut inner, &step);
        find(inner, part, is_open, found);
    }
}

impl Digests {
    /// The digest, over real values and so not to be published, and the names of the values that it leaves out.
    pub fn exact_but_open(&self, plan: Node<'_>, is_open: IsOpen<'_>) -> Result<(String, Vec<String>), Error> {
        let entries = plan
            .items_of("resource_changes")
            .map(|entry| (entry.str_of("address").unwrap_or_default().into(), entry.get("change")));
        let outputs =
            plan.members_of("output_changes").map(|(name, change)| (format!("output.{}", name.text()), Some(change)));
        let mut found = Vec::new();
        for (name, change) in entries.chain(outputs) {
            if let Some(after) =
                change.filter(|change| !crate::plan::is_no_op(*change)).and_then(|change| change.get("after"))
            {
                find(name, after, is_open, &mut found);
            }
        }
        found.sort_by_key(|(span, _)| span.start);
        let (mut masked, mut at) = (String::new(), plan.span().start);
        for (span, _) in &found {
            masked.extend([&plan.source()[at..span.start], r#""(left open)""#]);
            at = span.end;
        }
        masked += &plan.source()[at..plan.span().end];
        let index = index(&masked)?;
        let plan = index.root(&masked);
        let entries = Vec::from_iter(plan.items_of("resource_changes").map(ExactEntry::new));
        let digest = self.exact(plan, &Vec::from_iter(&entries), &provisioners(plan));
        Ok((digest, found.into_iter().map(|(_, name)| name).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_open_value_is_left_out() {
        let digest = |built: &str, size: &str| {
            let change = format!(
                r#"{{"actions":["update"],"before":{{"size":1}},"after":{{"size":{size},"tags":{{"Built":{built}}}}}}}"#
            );
            let text = format!(r#"{{"resource_changes":[{{"address":"a.b","change":{change}}}]}}"#);
            Digests::default()
                .exact_but_open(index(&text).unwrap().root(&text), &|name, _| name == "a.b.tags.Built")
                .unwrap()
        };
        assert_eq!(digest("1", "2").1, ["a.b.tags.Built"]);
        assert_eq!(digest("1", "2"), digest(r#""later""#, "2"));
        assert_ne!(digest("1", "9007199254740992"), digest("1", "9007199254740993"));
    }
}
