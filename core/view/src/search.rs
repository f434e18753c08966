//! What a query selects, in words.

use foldhash::HashSet;
use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::query::Selection;
use terragucci_model::schema::Severity;
use terragucci_model::text::{counted, grouped_digits};

use crate::changes::title;
use crate::edits::{arrange, bundle_paragraphs, outlier_paragraphs};
use crate::failures::by_error;
use crate::findings::finding_paragraphs;
use crate::formats::vocabulary;
use crate::outline::{Outline, Paragraph, Rich, Section, Tone};

/// An example of each kind of term, and what it selects.
pub const QUERY_HELP: [(&str, &str); 16] = [
    ("is:high", "changes with a high finding; also medium and low"),
    ("rule:open-ingress", "changes with a finding of this rule"),
    ("access:wider", "policies, bindings and firewalls that get wider, narrower, same or unknown"),
    ("action:delete,replace", "by action: create, update, replace, delete, forget, read, import, move, output, invoke"),
    ("type:aws_iam_*", "by resource type; * and ? are wildcards"),
    ("root:envs/prod/**", "by root path; * stays within a segment, ** spans any number"),
    ("address:module.db.*", "by address"),
    ("attr:policy", "only the changes to this attribute, or inside it"),
    ("-attr:tags", "a leading - leaves out what a term selects; here, the changes to tags and tags_all"),
    ("edit:3fa9", "by the start of an edit's id"),
    ("group:A", "by a group's letter or id"),
    (
        "is:failed",
        "roots that are failed, partial, changed, unchanged, open or drifted; or changes that are hidden or an outlier",
    ),
    (
        "host:web* is:corrective",
        "Puppet hosts by name, and by outcome: also missing, compile-failed, cached-catalog, pending, skipped",
    ),
    ("outcome:failed", "after an apply: applied, failed, interrupted, not-started, or only planned"),
    ("did:delete", "what an apply really did, also in a replacement that got half way"),
    ("\"0.0.0.0/0\"", "any other text, in a path, an address or a value"),
];

pub fn selection_sentence(index: &ReportIndex<'_>, selection: &Selection) -> String {
    let changes = counted(selection.roots.iter().map(|found| found.items.len()).sum(), "change");
    let all = counted(index.report.roots.len(), vocabulary(&index.report.run).root);
    match selection.roots.len() {
        0 => "Nothing matches.".into(),
        found => format!("{changes} in {} of {all}.", grouped_digits(found as u64)),
    }
}

pub fn selection_outline(index: &ReportIndex<'_>, selection: &Selection) -> Outline {
    let (run, edits) = (&index.report.run, selection.edits(index));
    let roots = || selection.roots.iter().map(|found| &index.report.roots[found.root]);
    let noun = vocabulary(run).root;
    let errors = by_error(index, noun, roots().filter_map(|root| Some((root, root.error.as_deref()?))));
    let bare =
        selection.roots.iter().filter(|found| found.items.is_empty()).map(|found| &index.report.roots[found.root]);
    let bare: Vec<_> = bare.filter(|root| root.error.is_none()).map(|root| &root.path).collect();
    let bare = (!bare.is_empty()).then(|| Paragraph::item(Rich::default().units(bare.iter().copied()), bare.len()));
    // Never "in all roots": the reader asked which.
    let all_roots = if let [only] = &index.report.roots[..] { vec![only.path.as_str()] } else { Vec::new() };
    let matches = bundle_paragraphs(&arrange(edits.iter(), &[]), &[], &all_roots, run, Some(index));
    let mut sections = vec![
        Section::optional("Errors", Tone::Danger, errors),
        selected_findings(index, selection),
        selected_outliers(index, selection),
        Section { shown_count: Some(edits.len()), ..Section::optional("Edits", Tone::Plain, matches) },
        Section::optional("With no matching change", Tone::Plain, bare.into_iter().collect()),
    ];
    sections.retain(|section| !section.paragraphs.is_empty());
    let lead = vec![Rich::default().strong(selection_sentence(index, selection))];
    Outline { title: title(index.report), lead, sections, ..Outline::default() }
}

/// The findings on the selected changes.
pub fn selected_findings(index: &ReportIndex<'_>, selection: &Selection) -> Section {
    let findings = selection.findings(index);
    let tone =
        if findings.iter().any(|finding| finding.severity == Severity::High) { Tone::Danger } else { Tone::Plain };
    Section::optional("Findings", tone, finding_paragraphs(findings.into_iter(), Some(index)))
}

/// For `is:outlier`, what makes the selected roots outliers.
pub fn selected_outliers(index: &ReportIndex<'_>, selection: &Selection) -> Section {
    let mut paragraphs = Vec::new();
    if selection.asks_for_outliers() {
        let roots: HashSet<_> = selection.roots.iter().map(|found| &index.report.roots[found.root].path).collect();
        let mut folded = Folded::of(index);
        folded.outliers.to_mut().retain(|outlier| outlier.places.iter().any(|place| roots.contains(&place.root)));
        paragraphs = outlier_paragraphs(index, &folded);
    }
    Section::optional("Outliers", Tone::Caution, paragraphs)
}
