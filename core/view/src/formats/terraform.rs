//! The words for Terraform's and OpenTofu's plans.

use terragucci_model::buckets::bucketed;
use terragucci_model::index::ReportIndex;
use terragucci_model::schema::Root;
use terragucci_model::text::{clipped, grouped_digits};

use super::Vocabulary;
use crate::lines::{diff_lines, message_lines};
use crate::outline::{NAMES_PER_PARAGRAPH, Paragraph, Rich, Section, Tone};

pub(super) const VOCABULARY: Vocabulary = Vocabulary {
    root: "root",
    root_title: "Root",
    whole: "run",
    in_root: "in",
    destroy_verb: "destroy",
    destroy_noun: "destroy",
    destroying: "destroying",
    destroys_counted: |count| match count {
        1 => "1 destroy or replacement".into(),
        many => format!("{} destroys or replacements", grouped_digits(many)),
    },
    all_clear: "No destroys or replacements",
    destroys_title: "Destroys and replacements",
    new_destroys_title: "New destroys, replacements and forgets",
    gone_destroys_title: "No longer planned",
    legend: "‹name› is the last part of each root's own path, and ‹parent› the part before it.",
    search_example: "Search: action:delete type:aws_iam_* root:envs/prod/** -attr:tags",
    run_names: None,
    failures: |index| vec![Section::vital("Failed roots", Tone::Danger, failed(index))],
    cautions: |_| Vec::new(),
    appendix: |_| Vec::new(),
    headline_counts: |_| Vec::new(),
    lead: |_| None,
    tallies: |_| None,
};

fn failed(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let failed = index.report.roots.iter().filter(|root| root.is_failed());
    // A root that keeps changes stands alone, since they are shown with it.
    let key = |root: &'_ Root| (root.error.clone().unwrap_or_default(), root.is_changed().then(|| root.path.clone()));
    let mut paragraphs = Vec::new();
    for ((error, _), roots) in bucketed(failed.map(|root| (key(root), root))) {
        let (first, rest) = error.split_once('\n').unwrap_or((&error, ""));
        for (position, roots) in roots.chunks(NAMES_PER_PARAGRAPH).enumerate() {
            let names = Rich::default().units(roots.iter().map(|root| &root.path)).words(": ");
            let mut paragraph = Paragraph::item(names.quote(clipped(first, 400)), roots.len());
            if position == 0 {
                paragraph.detail = message_lines(rest);
                paragraph.detail.extend(diff_lines(&index.entries(roots[0])));
            }
            paragraphs.push(paragraph);
        }
    }
    paragraphs
}
