//! A comparison as an outline.

mod document;

pub use document::{compare, compare_selected};

use std::collections::BTreeSet;

use terragucci_analysis::Query;
use terragucci_analysis::items::{Gravity, Material, Review};
use terragucci_analysis::roots::Dimensions;
use terragucci_model::schema::{
    AlikeRoots, ApprovalVerdict, ComparedWave, Comparison, Edit, Finding, Named, Report, RootStatus, Run,
};
use terragucci_model::text::{clipped, counted, grouped_digits};

use crate::edits::{arrange, sections_of_bundles, without_altered};
use crate::findings::low_section;
use crate::items::item_section;
use crate::lines::message_lines;
use crate::outline::{Outline, Paragraph, Rich, Section, Tone};
use crate::placeholders::Placeholders;
use crate::places::{of_roots, roots_named};
use crate::setting::Setting;
use crate::words::joined;

fn run(run: &Run) -> String {
    let finished = clipped(&run.finished, 40);
    match run.commit.as_str() {
        "" | "unknown" => finished.into(),
        commit => format!("{} ({finished})", commit.chars().take(12).collect::<String>()),
    }
}

pub fn comparison_outline(comparison: &Comparison) -> Outline {
    outline_among(comparison, comparison.roots.iter().map(|root| root.path.as_str()))
}

/// The outline of what a query selects in either report. Its roots are named as in the whole comparison.
pub fn selected_comparison_outline(old: &Report, new: &Report, query: &Query) -> Outline {
    let roots = BTreeSet::from_iter(old.roots.iter().chain(&new.roots).map(|root| root.path.as_str()));
    outline_among(&document::compare_selected(old, new, query), roots.into_iter())
}

fn outline_among<'a>(comparison: &Comparison, roots: impl Iterator<Item = &'a str>) -> Outline {
    let dimensions = Dimensions::new(roots.map(|path| (path, None)));
    let [setting, old_setting] =
        [&comparison.new, &comparison.old].map(|run| Setting::without_report(run, &dimensions));
    let new = review(&comparison.new_edits, &comparison.new_findings, &comparison.new_destroys, &comparison.new);
    let gone = review(&comparison.gone_edits, &comparison.gone_findings, &comparison.gone_destroys, &comparison.old);
    let (words, noun) = (setting.words(), setting.words().root);
    let count = |status| comparison.roots.iter().filter(|root| root.status == status).count();
    let statuses =
        [(RootStatus::Changed, "changed"), (RootStatus::Added, words.added), (RootStatus::Removed, words.removed)]
            .map(|(status, word)| (count(status), word));
    let moved = statuses
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, status)| format!("{} {status}", counted(*count, noun)));
    let failing = Vec::from_iter(comparison.now_failing.iter().map(String::as_str));
    let alerts = [
        (!failing.is_empty()).then(|| counted(failing.len(), &format!("newly failed {noun}"))),
        (!new.items.is_empty()).then(|| counted(new.items.len(), "new thing") + " to check"),
    ];
    let alerts = joined(alerts.into_iter().flatten().collect());
    let moved = joined(moved.collect());
    let headline = if comparison.same && comparison.uncertain {
        "Nothing that the reports show moved.".into()
    } else if comparison.same {
        "Nothing moved.".into()
    } else if alerts.is_empty() {
        format!("{moved}; no new {}s.", words.destroy_noun)
    } else {
        format!("{alerts}; {moved}.")
    };
    let same = format!(
        " {} of {} the same.",
        grouped_digits(count(RootStatus::Same) as u64),
        counted(comparison.roots.len(), noun)
    );
    let mut lead = vec![Rich::default().strong(headline).words(same)];
    lead.extend(comparison.caveats.iter().map(|caveat| Rich::default().quote(caveat)));
    let is_void = comparison.waves.iter().any(|wave| wave.approval == ApprovalVerdict::Void);
    let mut sections = vec![
        Section::vital(
            "Failing now",
            Tone::Danger,
            Vec::from_iter((!failing.is_empty()).then(|| of_roots(&failing, Rich::default(), setting))),
        ),
        item_section("New to check", &new.items, setting),
        Section { tone: Tone::Good, ..item_section(words.gone_title, &gone.items, old_setting) },
        Section::vital(
            "Approvals",
            if is_void { Tone::Caution } else { Tone::Plain },
            comparison.waves.iter().map(wave).collect(),
        ),
        Section::optional(
            "Other differences",
            Tone::Plain,
            comparison.groups.iter().filter_map(|group| other_difference(group, setting)).collect(),
        ),
    ];
    let [new_edits, mut gone_edits] = [&new, &gone].map(|review| arrange(review.edits.iter().map(|edit| &**edit)));
    sections.extend(sections_of_bundles("New or altered edits", &new_edits, &gone_edits, setting));
    without_altered(&mut gone_edits, &new_edits);
    sections.extend(sections_of_bundles("Edits that are gone", &gone_edits, &[], old_setting));
    sections.push(low_section("New low findings", &new.low_findings, setting));
    sections.push(low_section("Low findings that are gone", &gone.low_findings, old_setting));
    sections.retain(|section| !section.paragraphs.is_empty());
    sections.sort_by_key(|section| section.is_folded);
    Placeholders::of(setting).apply(&mut sections);
    Outline {
        title: Rich::default()
            .words("terragucci comparison of ")
            .code(run(&comparison.old))
            .words(" with ")
            .code(run(&comparison.new)),
        tone: if new.items.first().is_some_and(|item| item.gravity <= Gravity::Destroy) || !failing.is_empty() {
            Tone::Danger
        } else if comparison.same && !comparison.uncertain {
            Tone::Good
        } else {
            Tone::Caution
        },
        lead,
        sections,
    }
}

fn wave(wave: &ComparedWave) -> Paragraph {
    let verdict = match wave.approval {
        ApprovalVerdict::Holds => "an approval would still hold",
        ApprovalVerdict::Void => "an approval would no longer hold",
        ApprovalVerdict::NotNeeded => "no approval is needed",
        _ => "whether an approval would hold is not known",
    };
    let text = Rich::default().words(format!("Wave {}: ", wave.number)).strong(verdict);
    Paragraph::item(text.words(", because ").quote(&wave.why), 1)
}

/// What only one of the two reports has.
fn review<'a>(edits: &'a [Edit], findings: &'a [Finding], named: &'a [Named], run: &Run) -> Review<'a> {
    Review::of(Material {
        edits: edits.iter().collect(),
        findings: findings.iter().collect(),
        named: named.iter().collect(),
        outliers: Vec::new(),
        format: run.format(),
        index: None,
    })
}

/// Roots that came or went, or that differ in something besides their changes.
fn other_difference(group: &AlikeRoots, setting: Setting<'_>) -> Option<Paragraph> {
    let words = setting.words();
    let status = match group.status {
        RootStatus::Added => format!(": {}", words.added),
        RootStatus::Removed => format!(": {}", words.removed),
        _ if group.notes.is_empty() => return None,
        _ => ":".into(),
    };
    let (names, details) = roots_named(&Vec::from_iter(group.roots.iter().map(String::as_str)), setting);
    let lines = group.notes.iter().flat_map(|note| message_lines(note)).collect();
    Some(Paragraph { lines, details, ..Paragraph::item(names.words(status), group.roots.len()) })
}
