//! What needs a person, in the order in which it does.

use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::{Item, ReportIndex};
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{NamedAction, Outcome, Root};
use terragucci_model::text::{clipped, counted};

use crate::destroys::named_paragraphs;
use crate::edits::outlier_paragraphs;
use crate::findings::finding_sections;
use crate::formats::vocabulary;
use crate::outline::{Details, Line, Paragraph, Rich, Section, Tone};
use crate::places::{distinct, roots_named};
use crate::reasons::partial_words;
use crate::words::{remark_words, remarks_words};
use crate::{gates, pipeline};

/// The sections that have something in them.
pub fn attention(index: &ReportIndex<'_>, folded: &Folded<'_>) -> Vec<Section> {
    let (report, words) = (index.report, vocabulary(&index.report.run));
    let named = |actions: &[NamedAction]| {
        named_paragraphs(report.named.iter().filter(|named| actions.contains(&named.action)), &report.run, Some(index))
    };

    let [high, medium, low] = finding_sections(report.findings().iter(), index);
    let mut sections = (words.failures)(index);
    sections.extend([
        high,
        Section::vital(&format!("Partial {}s", words.root), Tone::Caution, partial(index)),
        Section::vital("Notices", Tone::Caution, pipeline::notices(report)),
        Section::vital("Planned once others have applied", Tone::Caution, pipeline::deferred(report)),
        Section::vital("Gates and overrides", Tone::Caution, gates::paragraphs(report)),
        Section::vital(words.destroys_title, Tone::Danger, named(&[NamedAction::Delete, NamedAction::Replace])),
        Section::vital("Forgotten, and left running", Tone::Caution, named(&[NamedAction::Forget])),
    ]);
    sections.push(Section::vital("Outliers", Tone::Caution, outlier_paragraphs(index, folded)));
    sections.push(medium);
    sections.extend((words.cautions)(index));
    sections.push(Section::vital("Not applied", Tone::Caution, not_applied(index)));
    sections.extend([
        Section::vital("Failed checks", Tone::Caution, by_root(index, checks)),
        Section::vital("Triggered actions", Tone::Caution, by_root(index, invocations)),
        Section::optional("Imports", Tone::Plain, named(&[NamedAction::Import])),
        low,
    ]);
    sections.retain(|section| !section.paragraphs.is_empty());
    sections
}

fn partial(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let reasons = index.report.roots.iter().map(|root| (index.partial(root), root.path.as_str()));
    let paragraph = |(reasons, roots): (Vec<_>, Vec<_>)| {
        let (names, details) = roots_named(&roots, vocabulary(&index.report.run).root);
        let reasons: Vec<_> = reasons.iter().map(partial_words).collect();
        Paragraph { details, ..Paragraph::item(names.words(": ").words(reasons.join("; ")), roots.len()) }
    };
    bucketed(reasons.filter(|(reasons, _)| !reasons.is_empty())).into_iter().map(paragraph).collect()
}

/// In a run that applied some of its changes, those that it did not, by how far they got.
fn not_applied(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let all = || index.report.roots.iter().flat_map(|root| root.changes.iter().map(move |change| (root, change)));
    if !all().any(|(_, change)| change.result() == Some(&Outcome::Applied)) {
        return Vec::new();
    }
    let undone = all().filter_map(|(root, change)| {
        let outcome = change.result().filter(|outcome| !matches!(outcome, Outcome::Applied | Outcome::Audited))?;
        Some((outcome, (root.path.as_str(), change.address.as_str())))
    });
    let words = vocabulary(&index.report.run);
    let paragraph = |(outcome, places): (&Outcome, Vec<(&str, &str)>)| {
        let (roots, _) = roots_named(&distinct(places.iter().map(|place| place.0)), words.root);
        let addresses = each_once(places.iter().map(|place| place.1));
        let start = Rich::default().quote(remark_words(&outcome.into())).words(format!(" {} ", words.in_root));
        let mut text = start.then(roots).words(": ").units(addresses.iter().copied().take(4));
        if let Some(more @ 1..) = addresses.len().checked_sub(4) {
            text = text.words(format!(" and {more} more"));
        }
        let lines = places.iter().map(|(root, address)| Line::new(" ", format!("{root}  {address}"))).collect();
        let details =
            (places.len() > 4).then(|| Details { summary: format!("All {}", counted(places.len(), "change")), lines });
        Paragraph { details, ..Paragraph::item(text, places.len()) }
    };
    bucketed(undone).into_iter().map(paragraph).collect()
}

/// `list` gives a name and a remark for each thing in a root. Roots that have the same one share a paragraph.
fn by_root(index: &ReportIndex<'_>, list: fn(&Root) -> Vec<(&str, String)>) -> Vec<Paragraph> {
    let all =
        index.report.roots.iter().flat_map(|root| list(root).into_iter().map(|thing| (thing, root.path.as_str())));
    let paragraph = |((name, remark), roots): ((&str, String), Vec<&str>)| {
        let (names, details) = roots_named(&roots, vocabulary(&index.report.run).root);
        let text = Rich::default().code(name).words(" in ").then(names);
        let text = if remark.is_empty() { text } else { text.words(": ").quote(clipped(&remark, 400)) };
        Paragraph { details, ..Paragraph::item(text, roots.len()) }
    };
    bucketed(all).into_iter().map(paragraph).collect()
}

fn checks(root: &Root) -> Vec<(&str, String)> {
    root.checks.iter().map(|check| (check.address.as_str(), check.problems.join(" "))).collect()
}

fn invocations(root: &Root) -> Vec<(&str, String)> {
    let remarks = |invocation| remarks_words(&Item::Invocation(invocation).entry().remarks);
    root.invocations.iter().map(|invocation| (invocation.address.as_str(), remarks(invocation))).collect()
}
