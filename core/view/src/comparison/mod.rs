//! A comparison as an outline.

mod document;

pub use document::compare;

use terragucci_model::schema::{AlikeRoots, ApprovalVerdict, ComparedWave, Comparison, NamedAction, RootStatus, Run};
use terragucci_model::text::{clipped, counted, grouped_digits};

use crate::attention::named_paragraphs;
use crate::formats::vocabulary;
use crate::lines::{difference_lines, message_lines};
use crate::outline::{NAMES_PER_PARAGRAPH, Outline, Paragraph, Rich, Section, Tone};
use crate::verdict::joined;
use crate::words::Sides;

fn run(run: &Run) -> String {
    let finished = clipped(&run.finished, 40);
    match run.commit.as_str() {
        "" | "unknown" => finished.into(),
        commit => format!("{} ({finished})", commit.chars().take(12).collect::<String>()),
    }
}

/// The last section, "What differs", holds one paragraph for each of the comparison's groups.
pub fn comparison_outline(comparison: &Comparison) -> Outline {
    let (words, old_words) = (vocabulary(&comparison.new), vocabulary(&comparison.old));
    let (noun, destroy) = (words.root, &*format!("new {}", words.destroy_noun));
    let count = |status| comparison.roots.iter().filter(|root| root.status == status).count();
    let statuses =
        [RootStatus::Changed, RootStatus::Added, RootStatus::Removed].map(|status| (count(status.clone()), status));
    let moved = statuses
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, status)| format!("{} {status}", counted(*count, noun)));
    let destroys = comparison.new_destroys.iter().filter(|named| named.action != NamedAction::Forget).count();
    let findings = [
        (comparison.now_failing.len(), &*format!("newly failed {noun}")),
        (destroys, destroy),
        (comparison.new_destroys.len() - destroys, "new forget"),
    ]
    .map(|(count, noun)| (count > 0).then(|| counted(count, noun)));
    let findings = joined(findings.into_iter().flatten().collect());
    let moved = joined(moved.collect());
    let headline = if comparison.same && comparison.uncertain {
        "Nothing that the reports show moved.".into()
    } else if comparison.same {
        "Nothing moved.".into()
    } else if findings.is_empty() {
        format!("{moved}; no {destroy}s.")
    } else {
        format!("{findings}; {moved}.")
    };
    let failing = comparison
        .now_failing
        .chunks(NAMES_PER_PARAGRAPH)
        .map(|roots| Paragraph::item(Rich::default().units(roots), roots.len()));
    let same = format!(
        " {} of {} the same.",
        grouped_digits(count(RootStatus::Same) as u64),
        counted(comparison.roots.len(), noun)
    );
    let mut lead = vec![Rich::default().strong(headline).words(same)];
    lead.extend(comparison.caveats.iter().map(|caveat| Rich::default().quote(caveat)));
    let is_void = comparison.waves.iter().any(|wave| wave.approval == ApprovalVerdict::Void);
    let mut sections = vec![
        Section::vital("Failing now", Tone::Danger, failing.collect()),
        Section::vital(
            words.new_destroys_title,
            Tone::Danger,
            named_paragraphs(comparison.new_destroys.iter(), words, None),
        ),
        Section::vital(
            words.gone_destroys_title,
            Tone::Good,
            named_paragraphs(comparison.gone_destroys.iter(), old_words, None),
        ),
        Section::vital(
            "Approvals",
            if is_void { Tone::Caution } else { Tone::Plain },
            comparison.waves.iter().map(wave).collect(),
        ),
        Section::optional(
            "What differs",
            Tone::Plain,
            comparison.groups.iter().map(|group| alike(group, noun)).collect(),
        ),
    ];
    sections.retain(|section| !section.paragraphs.is_empty());
    Outline {
        title: Rich::default()
            .words("terragucci comparison of ")
            .code(run(&comparison.old))
            .words(" with ")
            .code(run(&comparison.new)),
        tone: if destroys > 0 || !comparison.now_failing.is_empty() {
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

fn alike(group: &AlikeRoots, noun: &str) -> Paragraph {
    let mut detail: Vec<_> = group.notes.iter().flat_map(|note| message_lines(note)).collect();
    detail.extend(difference_lines(&group.differences, Sides::COMPARISON));
    let status = match group.status {
        RootStatus::Added => "added",
        RootStatus::Removed => "removed",
        _ if group.roots.len() > 1 => "changed alike",
        _ => "changed",
    };
    let (heading, text) = match &group.roots[..] {
        [only] => (Rich::default().code(only), Rich::default()),
        all => (Rich::default().words(counted(all.len(), noun)), Rich::default().units(all)),
    };
    Paragraph {
        heading: Some(heading.words(format!(" {status}"))),
        anchor: None,
        text,
        detail,
        count: group.roots.len(),
    }
}
