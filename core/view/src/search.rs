//! What a query selects, in words.

use terragucci_model::index::ReportIndex;
use terragucci_model::query::{Hit, Selection};
use terragucci_model::text::{counted, grouped_digits};

use crate::cards::group_title;
use crate::changes::title;
use crate::formats::{unit_noun, vocabulary};
use crate::lines::{diff_lines, message_lines};
use crate::outline::{Outline, Paragraph, Rich, Section};

/// An example of each kind of term, and what it selects.
pub const QUERY_HELP: [(&str, &str); 11] = [
    ("action:delete,replace", "by action: create, update, replace, delete, forget, read, import, move, output, invoke"),
    ("type:aws_iam_*", "by resource type; * and ? are wildcards"),
    ("root:envs/prod/**", "by root path; * stays within a segment, ** spans any number"),
    ("address:module.db.*", "by address"),
    ("attr:policy", "only the changes to this attribute, or inside it"),
    ("-attr:tags", "a leading - leaves out what a term selects; here, the changes to tags and tags_all"),
    ("group:A", "by a group's letter or id"),
    (
        "is:failed",
        "roots that are failed, partial, changed, unchanged, open, near or drifted; or changes that are hidden",
    ),
    (
        "host:web* is:corrective",
        "Puppet hosts by name, and by outcome: also missing, compile-failed, cached-catalog, pending, skipped",
    ),
    ("outcome:failed", "after an apply: applied, failed, interrupted or not-started"),
    ("\"0.0.0.0/0\"", "any other text, in a path, an address or a value"),
];

pub fn hit_title(index: &ReportIndex<'_>, hit: &Hit) -> String {
    match hit.group.map(|at| &index.report.groups[at]) {
        Some(group) if hit.units.len() == group.units.len() => group_title(index, group),
        Some(group) => {
            let (found, all) = (grouped_digits(hit.units.len() as u64), counted(group.units.len(), unit_noun(index)));
            format!("Group {}: {found} of {all}", index.label(&group.id))
        }
        None if index.report.roots[hit.root].is_failed() => format!("A failed {}", vocabulary(&index.report.run).root),
        None => "Other changes".into(),
    }
}

pub fn selection_sentence(index: &ReportIndex<'_>, selection: &Selection) -> String {
    let changes = counted(selection.roots.iter().map(|found| found.items.len()).sum(), "change");
    let all = counted(index.report.roots.len(), vocabulary(&index.report.run).root);
    match selection.roots.len() {
        0 => "Nothing matches.".into(),
        found => format!("{changes} in {} of {all}.", grouped_digits(found as u64)),
    }
}

pub fn selection_outline(index: &ReportIndex<'_>, selection: &Selection) -> Outline {
    let paragraph = |hit: &Hit| {
        let root = &index.report.roots[hit.root];
        let mut detail = root.error.as_deref().map(message_lines).unwrap_or_default();
        detail.extend(diff_lines(&selection.entries(index, hit)));
        let text = Rich::default().units(&hit.units);
        Paragraph {
            heading: Some(Rich::default().words(hit_title(index, hit))),
            text: if hit.units.len() > 1 && !detail.is_empty() {
                text.words(" (the names below are the first's)")
            } else {
                text
            },
            detail,
            count: hit.units.len(),
            anchor: None,
        }
    };
    let paragraphs = selection.hits.iter().map(paragraph).collect();
    let section = Section { title: "Matches".into(), paragraphs, ..Section::default() };
    Outline {
        title: title(index.report),
        lead: vec![Rich::default().strong(selection_sentence(index, selection))],
        sections: Some(section).filter(|section| !section.paragraphs.is_empty()).into_iter().collect(),
        ..Outline::default()
    }
}
