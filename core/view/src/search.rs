//! What a query selects, in words.

use foldhash::HashSet;
use terragucci_analysis::edits::{Folded, edits_of};
use terragucci_analysis::index::{Operation, ReportIndex};
use terragucci_analysis::items::{Material, Review, Spot};
use terragucci_analysis::query::Selection;
use terragucci_model::schema::{Edit, Stage};
use terragucci_model::text::{counted, grouped_digits};

use crate::changes::title;
use crate::edits::{arrange, sections_of_bundles};
use crate::failures::by_error;
use crate::findings::low_section;
use crate::formats::vocabulary;
use crate::items::item_section;
use crate::outline::{Outline, Rich, Section, Tone};
use crate::placeholders::Placeholders;
use crate::places::of_roots;
use crate::setting::Setting;
use crate::words::drift_title;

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
        "Puppet hosts by name, and by outcome: also missing, compile-failed, silent, cached-catalog, pending, skipped",
    ),
    ("outcome:failed", "after an apply: applied, failed, interrupted, not-started, or only planned"),
    ("did:delete", "what an apply really did, also in a replacement that got half way"),
    ("\"0.0.0.0/0\"", "any other text, in a path, an address or a value"),
];

pub fn selection_sentence(index: &ReportIndex<'_>, selection: &Selection) -> String {
    let changes = counted(selection.roots.iter().map(|found| found.operations.len()).sum(), "change");
    let all = counted(index.report.roots.len(), vocabulary(&index.report.run).root);
    if let Err(error) = selection.query().check(index.report) {
        let hint = error.hint().unwrap_or_default();
        let stop = if hint.ends_with('?') { "" } else { "." };
        return format!("{}: {hint}{stop}", error.message());
    }
    match selection.roots.len() {
        0 => "Nothing matches.".into(),
        found if shows_drift(index, selection) => {
            format!("{} of {all} drifted, with {changes} planned.", grouped_digits(found as u64))
        }
        found => format!("{changes} in {} of {all}.", grouped_digits(found as u64)),
    }
}

/// Outside a check for drift, a root's changes are not its drift.
fn shows_drift(index: &ReportIndex<'_>, selection: &Selection) -> bool {
    selection.asks_for("drifted")
        && selection.roots.iter().any(|found| !index.report.roots[found.root].drift.is_empty())
        && index.report.run.stage != Stage::Drift
}

fn drift_sections(index: &ReportIndex<'_>, selection: &Selection) -> Vec<Section> {
    let roots = selection.roots.iter().map(|found| &index.report.roots[found.root]);
    let entries =
        roots.flat_map(|root| root.drift.iter().map(|change| (root.path.as_str(), Operation::Change(change).entry())));
    let edits = edits_of(entries, &index.report.run);
    sections_of_bundles(drift_title(index.report), &arrange(edits.iter()), &[], Setting::of_report(index)).into()
}

pub fn selection_outline(index: &ReportIndex<'_>, selection: &Selection) -> Outline {
    let (edits, folded) = (selection.edits(index), Folded::of(index));
    let review = review_of(index, &folded, selection, &edits);
    let setting = Setting::of_report(index).with(&review);
    let bare =
        selection.roots.iter().filter(|found| found.operations.is_empty()).map(|found| &index.report.roots[found.root]);
    let bare = Vec::from_iter(bare.filter(|root| root.error.is_none()).map(|root| root.path.as_str()));
    let bare = (!bare.is_empty()).then(|| of_roots(&bare, Rich::default(), setting));
    let mut sections = concerns(index, selection, &review);
    let others = arrange(review.edits.iter().chain(&review.stranded).map(|edit| &**edit));
    sections.extend(sections_of_bundles(
        if review.items.is_empty() { "Edits" } else { "Other edits" },
        &others,
        &[],
        setting,
    ));
    sections.push(Section::optional("With no matching change", Tone::Plain, bare.into_iter().collect()));
    sections.retain(|section| !section.paragraphs.is_empty());
    Placeholders::of(setting).apply(&mut sections);
    let lead = vec![match selection.query().check(index.report) {
        Ok(()) => Rich::default().strong(selection_sentence(index, selection)),
        Err(_) => Rich::default().quote(selection_sentence(index, selection)),
    }];
    Outline { title: title(index.report), lead, sections, ..Outline::default() }
}

/// The errors, the items and the low findings among what is selected. `edits` are the selection's.
pub fn selected_concerns(
    index: &ReportIndex<'_>,
    folded: &Folded<'_>,
    selection: &Selection,
    edits: &[Edit],
) -> Vec<Section> {
    let mut sections = concerns(index, selection, &review_of(index, folded, selection, edits));
    Placeholders::of(Setting::of_report(index)).apply(&mut sections);
    sections
}

fn concerns(index: &ReportIndex<'_>, selection: &Selection, review: &Review<'_>) -> Vec<Section> {
    let (roots, setting) =
        (selection.roots.iter().map(|found| &index.report.roots[found.root]), Setting::of_report(index));
    let errors = by_error(index, roots.filter_map(|root| Some((root, root.error.as_deref()?))));
    let mut sections = if shows_drift(index, selection) { drift_sections(index, selection) } else { Vec::new() };
    sections.extend([
        Section::optional("Errors", Tone::Danger, errors),
        item_section("To check", &review.items, setting),
        Section { is_folded: false, ..low_section("Low findings", &review.low_findings, setting) },
    ]);
    sections.retain(|section| !section.paragraphs.is_empty());
    sections
}

/// Outliers are a part of it only if the query asks for them.
pub(crate) fn review_of<'a>(
    index: &ReportIndex<'a>,
    folded: &'a Folded<'_>,
    selection: &Selection,
    edits: &'a [Edit],
) -> Review<'a> {
    let objects =
        HashSet::from_iter(edits.iter().filter(|it| it.address.is_some()).flat_map(|it| &it.places).map(Spot::from));
    let roots: HashSet<_> = selection.roots.iter().map(|found| &index.report.roots[found.root].path).collect();
    Review::of(Material {
        edits: edits.iter().collect(),
        findings: selection.findings(index),
        named: index.report.named.iter().filter(|named| objects.contains(&Spot::from(*named))).collect(),
        outliers: folded.with_edits(|it| {
            selection.asks_for("outlier") && it.places.iter().any(|place| roots.contains(&place.root))
        }),
        format: index.report.format(),
        index: Some(index),
    })
}
