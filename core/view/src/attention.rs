//! What needs a person, in the order in which it does.

use terragucci_model::address::without_keys;
use terragucci_model::buckets::bucketed;
use terragucci_model::index::{Item, ReportIndex};
use terragucci_model::schema::{HighlightReason, Named, NamedAction, Outcome, Root, Stage};
use terragucci_model::text::{clipped, counted};

use crate::formats::{Vocabulary, vocabulary};
use crate::outline::{NAMES_PER_PARAGRAPH, Paragraph, Rich, Section, Tone};
use crate::phrases::near_miss_sentence;
use crate::reasons::partial_words;
use crate::words::remarks_words;
use crate::{gates, pipeline};

/// The sections that have something in them.
pub fn attention(index: &ReportIndex<'_>) -> Vec<Section> {
    let (report, words) = (index.report, vocabulary(&index.report.run));
    let named = |actions: &[NamedAction]| {
        named_paragraphs(report.named.iter().filter(|named| actions.contains(&named.action)), words, Some(index))
    };
    let destroys = if report.run.stage == Stage::Drift { "Deleted outside Terraform" } else { words.destroys_title };
    let mut sections = (words.failures)(index);
    sections.extend([
        Section::vital(&format!("Partial {}s", words.root), Tone::Caution, partial(index)),
        Section::vital("Notices", Tone::Caution, pipeline::notices(report)),
        Section::vital("Planned once others have applied", Tone::Caution, pipeline::deferred(report)),
        Section::vital("Gates and overrides", Tone::Caution, gates::paragraphs(report)),
        Section::vital(destroys, Tone::Danger, named(&[NamedAction::Delete, NamedAction::Replace])),
        Section::vital("Forgotten, and left running", Tone::Caution, named(&[NamedAction::Forget])),
    ]);
    sections.extend((words.cautions)(index));
    sections.extend([
        Section::vital("Failed checks", Tone::Caution, by_root(index, checks)),
        Section::vital("Triggered actions", Tone::Caution, by_root(index, invocations)),
        Section::optional("Near misses", Tone::Caution, near_misses(index)),
        Section::optional("Worth a second look", Tone::Caution, highlights(index)),
        Section::optional("Imports", Tone::Plain, named(&[NamedAction::Import])),
    ]);
    sections.retain(|section| !section.paragraphs.is_empty());
    sections
}

/// The highlights that no other section names, with one paragraph for each reason.
fn highlights(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let is_named_elsewhere =
        |why: &HighlightReason| why.is_grave() || matches!(why, HighlightReason::Forgets | HighlightReason::Corrective);
    let all = index.report.roots.iter().flat_map(|root| root.highlights.iter().map(move |highlight| (highlight, root)));
    let unnamed = all.filter(|(highlight, _)| !highlight.action.destroys() && !is_named_elsewhere(&highlight.why));
    let mut paragraphs = Vec::new();
    for (why, places) in bucketed(unnamed.map(|(highlight, root)| (&highlight.why, (highlight, root)))) {
        let resources = bucketed(places.iter().map(|(highlight, _)| (without_keys(&highlight.address), ())));
        let mut roots: Vec<_> = places.iter().map(|(_, root)| &root.path).collect();
        roots.dedup();
        let text =
            Rich::default().quote(why.to_string()).words(": ").units(resources.into_iter().map(|(name, _)| name));
        let text = match roots[..] {
            _ if !index.has_roots_as_units() => text,
            [only] => text.words(" in ").units([only]),
            _ => text.words(format!(", among {}: ", counted(roots.len(), "root"))).units(roots),
        };
        paragraphs.push(Paragraph::item(text, places.len()));
    }
    paragraphs
}

fn partial(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let reasons = index.report.roots.iter().map(|root| (index.partial(root), root));
    let mut paragraphs = Vec::new();
    for (reasons, roots) in bucketed(reasons.filter(|(reasons, _)| !reasons.is_empty())) {
        paragraphs.extend(roots.chunks(NAMES_PER_PARAGRAPH).map(|roots| {
            let names = Rich::default().units(roots.iter().map(|root| &root.path));
            Paragraph::item(
                names.words(": ").words(reasons.iter().map(partial_words).collect::<Vec<_>>().join("; ")),
                roots.len(),
            )
        }));
    }
    paragraphs
}

/// One paragraph for each address, however many roots it is in.
pub(crate) fn named_paragraphs<'n>(
    named: impl Iterator<Item = &'n Named>,
    words: &Vocabulary,
    index: Option<&ReportIndex<'_>>,
) -> Vec<Paragraph> {
    let is_drift = index.is_some_and(|index| index.report.run.stage == Stage::Drift);
    let outcome = |named: &Named| {
        if let Some(run) = &named.openvox {
            return (run.outcome != Outcome::Applied).then(|| run.outcome.to_string());
        }
        let change = index?.change(index?.root(&named.root)?, named.address.as_ref()?, named.deposed.as_deref())?;
        change.outcome.as_ref().map(|outcome| outcome.as_str().replace('-', " "))
    };
    let key = |named: &'n Named| {
        (&named.action, &named.address, &named.deposed, &named.replace_paths, &named.reason, outcome(named))
    };
    let mut paragraphs = Vec::new();
    for ((action, address, deposed, paths, reason, outcome), roots) in
        bucketed(named.map(|named| (key(named), &named.root)))
    {
        let verb = match action {
            NamedAction::Delete if is_drift => "deleted",
            NamedAction::Delete => words.destroy_verb,
            NamedAction::Replace => "replace",
            NamedAction::Forget => "forget",
            _ => "import",
        };
        let mut start = Rich::default().strong(verb).words(" ").code(address.clone().unwrap_or_default());
        start = deposed.iter().fold(start, |start, key| start.words(" (deposed object ").code(key).words(")"));
        let mut end = Rich::default();
        for (position, path) in paths.iter().take(5).enumerate() {
            let path = path.iter().map(ToString::to_string).collect::<Vec<_>>().join(".");
            end = end.words(if position == 0 { ", forced by " } else { ", " }).code(path);
        }
        end = end.words(if paths.len() > 5 { format!(" and {} more", paths.len() - 5) } else { String::new() });
        end = reason.iter().chain(&outcome).fold(end, |end, remark| end.words(" (").quote(remark).words(")"));
        for chunk in roots.chunks(NAMES_PER_PARAGRAPH) {
            let (place, noun) = (words.in_root, words.root);
            let among = if roots.len() > 3 {
                format!(" {place} {}: ", counted(chunk.len(), noun))
            } else {
                format!(" {place} ")
            };
            let text = start.clone().words(among).units(chunk.iter().copied()).then(end.clone());
            paragraphs.push(Paragraph::item(text, chunk.len()));
        }
    }
    paragraphs
}

/// `list` gives a name and a remark for each thing in a root. Roots that have the same one share a paragraph.
fn by_root(index: &ReportIndex<'_>, list: fn(&Root) -> Vec<(&str, String)>) -> Vec<Paragraph> {
    let all = index.report.roots.iter().flat_map(|root| list(root).into_iter().map(|thing| (thing, &root.path)));
    let paragraph = |((name, remark), roots): ((&str, String), Vec<&String>)| {
        let text = Rich::default().code(name).words(" in ").units(roots.iter().copied());
        Paragraph::item(
            if remark.is_empty() { text } else { text.words(": ").quote(clipped(&remark, 400)) },
            roots.len(),
        )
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

/// The smallest groups first, and of those the ones with another value, which nothing above has named.
fn near_misses(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let mut groups: Vec<_> = index.report.groups.iter().collect();
    groups.sort_by_key(|group| (group.units.len(), group.extends.is_some()));
    let paragraph = |group: &terragucci_model::schema::Group| {
        let sentence = near_miss_sentence(index, group)?;
        Some(Paragraph::item(Rich::default().units(&group.units).words(": ").then(sentence), 1))
    };
    groups.into_iter().filter_map(paragraph).collect()
}
