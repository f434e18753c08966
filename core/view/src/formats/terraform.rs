//! The words for Terraform's and OpenTofu's plans.

use terragucci_model::schema::Report;
use terragucci_model::text::{counted, grouped_digits};

use super::Vocabulary;

pub(super) const VOCABULARY: Vocabulary = Vocabulary {
    root: "root",
    root_title: "Root",
    whole: "run",
    in_root: "in",
    verbs: &[],
    destroy_noun: "destroy",
    destroying: "destroying or replacing",
    destroys_counted: |count| match count {
        1 => "1 destroy or replacement".into(),
        many => format!("{} destroys or replacements", grouped_digits(many)),
    },
    destroyed: "Destroyed",
    gone_title: "No longer planned",
    added: "added",
    removed: "removed",
    search_example: "Search: action:delete type:aws_iam_* root:envs/prod/** -attr:tags",
    run_names: None,
    appendix: |_| Vec::new(),
    headline_counts: |_| Vec::new(),
    lead: only_planned,
    tallies: |_| None,
};

/// An apply takes only the roots that are due, and what an earlier one destroyed is not taken back.
pub(super) const OF_APPLY: Vocabulary = Vocabulary {
    gone_title: "In the old run only",
    added: "in the new run only",
    removed: "in the old run only",
    ..VOCABULARY
};

/// A check for drift does nothing. It tells what others did.
pub(super) const OF_DRIFT: Vocabulary = Vocabulary {
    verbs: &[
        ("destroy", "deleted"),
        ("destroys", "deleted outside"),
        ("update", "changed"),
        ("create", "appeared"),
        ("destroyed", "deleted outside Terraform"),
        ("gets", "got"),
        ("get", "show"),
    ],
    destroy_noun: "deleted object",
    destroying: "with an object deleted outside",
    destroys_counted: |count| format!("{} deleted outside", counted(count as usize, "object")),
    destroyed: "Deleted",
    gone_title: "No longer drifted",
    ..VOCABULARY
};

/// In a report on an apply, the roots that it did not take in.
fn only_planned(report: &Report) -> Option<String> {
    let count = report.roots.iter().filter(|root| root.is_only_planned()).count();
    let verb = if count == 1 { "was" } else { "were" };
    (count > 0 && report.has_outcomes())
        .then(|| format!("{} {verb} only planned, and not applied.", counted(count, "root")))
}
