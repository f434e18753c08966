//! What needs a person, in the order in which it does.

use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::items::Review;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::Diagnostic;
use terragucci_model::text::clipped;

use crate::findings::low_section;
use crate::items::item_section;
use crate::outline::{Paragraph, Rich, Section, Tone};
use crate::placeholders::Placeholders;
use crate::places::{distinct, of_roots, roots_named};
use crate::reasons::partial_words;
use crate::setting::Setting;
use crate::{failures, gates, pipeline};

/// So many different warnings of one kind are said.
const WARNINGS_OF_A_KIND: usize = 3;

/// The sections that have something in them, as a page shows them above the edits.
pub fn attention(index: &ReportIndex<'_>, review: &Review<'_>) -> Vec<Section> {
    let mut sections = sections(index, review);
    Placeholders::of(Setting::of_report(index)).apply(&mut sections);
    sections
}

/// The same, with their placeholders as a report stores them.
pub(crate) fn sections(index: &ReportIndex<'_>, review: &Review<'_>) -> Vec<Section> {
    let (report, setting) = (index.report, Setting::of_report(index));
    let words = setting.words();
    let mut sections = failures::sections(index);
    sections.extend([
        Section::vital(&format!("Partial {}s", words.root), Tone::Caution, partial(index)),
        Section::vital("No note showed this", Tone::Caution, gates::unshown(report)),
        item_section("To check", &review.items, setting),
        Section::vital("Notices", Tone::Caution, pipeline::notices(report)),
        Section::vital("Planned once others have applied", Tone::Caution, pipeline::deferred(report, setting)),
        Section::vital("Not planned again", Tone::Plain, pipeline::reused(report, setting)),
        Section::vital("Gates and overrides", Tone::Caution, gates::paragraphs(report)),
    ]);
    sections.extend(failures::cautions(index));
    sections.extend([
        Section::vital("Failed checks", Tone::Caution, failed_checks(index)),
        Section::optional("Warnings", Tone::Caution, warnings(index, false)),
        Section::folded("Deprecations", warnings(index, true)),
        low_section("Low findings", &review.low_findings, setting),
    ]);
    sections.retain(|section| !section.paragraphs.is_empty());
    sections
}

fn partial(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let reasons = index.report.roots.iter().map(|root| (index.partial(root), root.path.as_str()));
    let paragraph = |(reasons, roots): (Vec<_>, Vec<_>)| {
        let reasons: Vec<_> = reasons.iter().map(partial_words).collect();
        of_roots(&roots, Rich::default().words(reasons.join("; ")), Setting::of_report(index))
    };
    bucketed(reasons.filter(|(reasons, _)| !reasons.is_empty())).into_iter().map(paragraph).collect()
}

/// The binary's warnings: those that something is deprecated, or all the others.
fn warnings(index: &ReportIndex<'_>, of_deprecation: bool) -> Vec<Paragraph> {
    let is_wanted =
        |it: &&Diagnostic| it.severity == "warning" && it.summary.to_lowercase().contains("deprecat") == of_deprecation;
    let all = index
        .report
        .roots
        .iter()
        .flat_map(|root| root.diagnostics.iter().filter(is_wanted).map(move |it| (&it.summary, (it, root))));
    let mut paragraphs = Vec::new();
    for (summary, of_kind) in bucketed(all) {
        // The first sentence says what is wrong, and the rest how to silence it.
        let gist = |it: &'_ Diagnostic| {
            it.detail.as_deref().and_then(|detail| detail.split(". ").next()?.lines().next()).map(String::from)
        };
        let mut alike = bucketed(of_kind.into_iter().map(|(it, root)| (gist(it), root.path.as_str())));
        let is_sample = alike.len() > WARNINGS_OF_A_KIND;
        if is_sample {
            let mut roots = Vec::from_iter(alike.iter().flat_map(|(_, roots)| roots).copied());
            roots.sort_unstable();
            alike = vec![(alike[0].0.take(), roots)];
        }
        for (gist, roots) in alike {
            let text = Rich::default().quote(clipped(summary, 200));
            let text = gist.map_or(text.clone(), |gist| {
                text.words(if is_sample { ", such as: " } else { ": " }).quote(clipped(&gist, 300))
            });
            paragraphs.push(Paragraph {
                count: 1,
                ..of_roots(&distinct(roots.into_iter()), text, Setting::of_report(index))
            });
        }
    }
    paragraphs
}

/// Roots in which the same check fails in the same way share a paragraph.
fn failed_checks(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let all = index
        .report
        .roots
        .iter()
        .flat_map(|root| root.checks.iter().map(|it| ((&it.address, &it.problems), root.path.as_str())));
    let paragraph = |((name, problems), roots): ((&String, &Vec<String>), Vec<&str>)| {
        let (names, details) = roots_named(&distinct(roots.iter().copied()), Setting::of_report(index));
        let text = Rich::default().code(name).words(" in ").then(names);
        let text = if problems.is_empty() { text } else { text.words(": ").quote(clipped(&problems.join(" "), 400)) };
        Paragraph { details, ..Paragraph::item(text, roots.len()) }
    };
    bucketed(all).into_iter().map(paragraph).collect()
}
