//! The words for Terraform's and OpenTofu's plans.

use terragucci_analysis::index::ReportIndex;
use terragucci_model::schema::Report;
use terragucci_model::text::{counted, grouped_digits};

use super::Vocabulary;
use crate::failures::by_error;
use crate::outline::{Paragraph, Section, Tone};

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
    all_clear: "No destroys or replacements",
    destroys_title: "Destroys and replacements",
    new_destroys_title: "New destroys, replacements and forgets",
    gone_destroys_title: "No longer planned",
    added: "added",
    removed: "removed",
    placeholders: &[
        ("‹name", "‹name› is the last part of each root's own path"),
        ("‹folder", "‹folder› is each root's folder, before the @"),
        ("‹variant", "‹variant› is what follows the @ in each root's name"),
        ("‹parent", "‹parent› is the folder above each root"),
        ("‹parent2", "‹parent2› is the one above that"),
    ],
    search_example: "Search: action:delete type:aws_iam_* root:envs/prod/** -attr:tags",
    run_names: None,
    failures: |index| vec![Section::vital("Failed roots", Tone::Danger, failed(index))],
    cautions: |_| Vec::new(),
    appendix: |_| Vec::new(),
    headline_counts: |_| Vec::new(),
    lead: only_planned,
    tallies: |_| None,
};

/// An apply takes only the roots that are due, and what an earlier one destroyed is not taken back.
pub(super) const OF_APPLY: Vocabulary = Vocabulary {
    gone_destroys_title: "Destroys of the old run only",
    added: "in the new run only",
    removed: "in the old run only",
    ..VOCABULARY
};

/// A check for drift does nothing. It tells what others did.
pub(super) const OF_DRIFT: Vocabulary = Vocabulary {
    verbs: &[("destroy", "deleted"), ("destroys", "deleted outside"), ("update", "changed"), ("create", "appeared")],
    destroy_noun: "deleted object",
    destroying: "with an object deleted outside",
    destroys_counted: |count| format!("{} deleted outside", counted(count as usize, "object")),
    destroys_title: "Deleted outside Terraform",
    new_destroys_title: "Newly deleted outside Terraform",
    gone_destroys_title: "No longer missing",
    ..VOCABULARY
};

/// In a report on an apply, the roots that it did not take in.
fn only_planned(report: &Report) -> Option<String> {
    let count = report.roots.iter().filter(|root| root.is_only_planned()).count();
    let verb = if count == 1 { "was" } else { "were" };
    (count > 0 && report.has_outcomes())
        .then(|| format!("{} {verb} only planned, and not applied.", counted(count, "root")))
}

fn failed(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let failed = index.report.roots.iter().filter(|root| root.is_failed());
    by_error(index, "root", failed.map(|root| (root, root.error.as_deref().unwrap_or_default())))
}
