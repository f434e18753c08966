//! The results of `bolt apply`, and of a Bolt plan's `apply`.

use terragucci_model::json::{Kind, Node};

/// A plan may wrap its results in lists, in hashes or in an error's details.
const MAX_DEPTH: usize = 4;

pub(super) enum TargetResult<'a> {
    Report(Node<'a>),
    /// The target's name, and why it has no report, as when it could not be reached.
    Failure(String, String),
}

/// Each target's result. Empty unless the document holds the result of an apply.
pub(super) fn results_in(document: Node<'_>) -> Vec<TargetResult<'_>> {
    let mut results = Vec::new();
    find(document, MAX_DEPTH, &mut results);
    let is_apply = |result: &Node<'_>| result.get("action").is_some_and(|action| action.text() == "apply");
    if results.iter().any(is_apply) { results.into_iter().filter_map(read).collect() } else { Vec::new() }
}

fn find<'a>(node: Node<'a>, depth: usize, results: &mut Vec<Node<'a>>) {
    if ["target", "status", "value"].iter().all(|name| node.get(name).is_some()) {
        results.push(node);
    } else if depth > 0 && node.kind() == Kind::Array {
        node.items().for_each(|item| find(item, depth - 1, results));
    } else if depth > 0 {
        node.members().for_each(|(_, member)| find(member, depth - 1, results));
    }
}

fn read(result: Node<'_>) -> Option<TargetResult<'_>> {
    let failure = || {
        let cause = result.at(&["value", "_error", "msg"]).map_or("Bolt has no report of it".into(), Node::text);
        let has_failed = result.get("status")?.text() != "success";
        has_failed.then_some(TargetResult::Failure(result.get("target")?.text().into(), cause.into()))
    };
    result
        .at(&["value", "report"])
        .filter(|report| report.kind() == Kind::Object)
        .map(TargetResult::Report)
        .or_else(failure)
}
