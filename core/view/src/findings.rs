//! Findings as sentences. What many places have alike is said once.

use terragucci_analysis::edits::fingerprint;
use terragucci_analysis::findings::substance;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::names::Names;
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{Finding, InputFormat, Json, MovedBlock, Severity};
use terragucci_model::text::{clipped, counted, grouped_digits};

use crate::outline::{Details, Line, Paragraph, Rich, Section, Tone};
use crate::places::{distinct, roots_named, source_link};

/// Findings of one rule on one block get a line for each of their values, up to this many. Of more, those that only one
/// place has share a line.
const OWN_LINES: usize = 6;
const NAMED: usize = 3;
const VALUE_WIDTH: usize = 200;

/// A section for each severity, the gravest first. Some may be empty.
pub(crate) fn finding_sections<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
    index: &ReportIndex<'_>,
) -> [Section; 3] {
    let [high, medium, low] = [Severity::High, Severity::Medium, Severity::Low].map(|severity| {
        finding_paragraphs(findings.clone().filter(|finding| finding.severity == severity), Some(index))
    });
    [
        Section::vital("High findings", Tone::Danger, high),
        Section::optional("Medium findings", Tone::Caution, medium),
        Section::folded("Low findings", low),
    ]
}

/// Each list is one line, with whether its findings say the same once their places' names are taken out.
pub(crate) fn folded_findings<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<(Vec<&'a Finding>, bool)> {
    let block = |finding: &'a Finding| {
        (&finding.severity, &finding.rule, &finding.path, without_keys(split_module(&finding.address).1).into_owned())
    };
    let said = |finding: &Finding| {
        let own = what(finding).plain() + &moved_block(finding).join("");
        Names::of_place(&finding.root, &finding.address, InputFormat::Terraform).taken_out_of(&own)
    };
    let mut lines = Vec::new();
    for (_, of_block) in bucketed(findings.map(|finding| (block(finding), finding))) {
        // A place's name can be a part of a value by chance, so what is the same word for word stays together.
        let same =
            bucketed(of_block.into_iter().map(|finding| ((what(finding).plain(), moved_block(finding)), finding)));
        let key = |same: &[&Finding]| {
            if same.len() > 1 { what(same[0]).plain() + &moved_block(same[0]).join("") } else { said(same[0]) }
        };
        let mut alike: Vec<_> = bucketed(same.into_iter().map(|(_, same)| (key(&same), same)))
            .into_iter()
            .map(|(_, it)| it.concat())
            .collect();
        if alike.len() > OWN_LINES {
            alike.sort_by_key(|findings| usize::MAX - findings.len());
            let rest = alike.split_off(alike.iter().take(OWN_LINES - 1).take_while(|it| it.len() > 1).count()).concat();
            lines.extend(alike.drain(..).map(|findings| (findings, true)).chain([(rest, false)]));
        }
        lines.extend(alike.into_iter().map(|findings| (findings, true)));
    }
    // The blocks that the same roots miss are pasted together.
    let together = |position: usize, findings: &[&'a Finding]| match findings[0].moved {
        Some(_) => (None, Some(&findings[0].severity), distinct(findings.iter().map(|finding| finding.root.as_str()))),
        None => (Some(position), None, Vec::new()),
    };
    let lines = bucketed(lines.into_iter().enumerate().map(|(position, line)| (together(position, &line.0), line)));
    let joined = |lines: Vec<(Vec<&'a Finding>, bool)>| {
        let is_alike = lines.iter().all(|line| line.1);
        (lines.into_iter().flat_map(|line| line.0).collect(), is_alike)
    };
    lines.into_iter().map(|(_, lines)| joined(lines)).collect()
}

/// `index` is that of their report, if it is at hand.
pub(crate) fn finding_paragraphs<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    index: Option<&ReportIndex<'_>>,
) -> Vec<Paragraph> {
    folded_findings(findings).into_iter().map(|(findings, is_alike)| paragraph(&findings, is_alike, index)).collect()
}

fn paragraph(findings: &[&Finding], is_alike: bool, index: Option<&ReportIndex<'_>>) -> Paragraph {
    let first = findings[0];
    let mut text = Rich::default().strong_quote(&first.message);
    let own = what(first);
    let differ = findings.iter().any(|finding| what(finding) != own);
    let addresses = each_once(findings.iter().map(|finding| finding.address.as_str())).len();
    if first.moved.is_some() {
        text = first.notes.iter().fold(text, |text, note| text.words(" (").quote(note).words(")"));
    } else {
        if !own.0.is_empty() {
            text = text.words(if differ { ", such as " } else { ": " }).then(own);
        }
        text = text.words(", at ").code(&first.address);
        if addresses > 1 {
            text = text.words(format!(" and {} more", grouped_digits(addresses as u64 - 1)));
        }
    }
    let (names, all_roots) = roots_named(&each_once(findings.iter().map(|finding| finding.root.as_str())), "root");
    if index.is_none_or(|index| index.report.roots.len() > 1) {
        text = text.words(" in ").then(names);
    }
    let change =
        index.and_then(|index| index.change(index.root(&first.root)?, &first.address, first.deposed.as_deref()));
    let source = index.zip(change).map(|(index, change)| source_link(change, &index.report.run)).unwrap_or_default();
    let line = |finding: &&Finding| {
        let target = finding.moved.as_ref().map(|block| format!("{} → {}  ", block.from, block.to));
        Line::new(
            " ",
            format!(
                "{}  {}{}",
                finding.root,
                target.unwrap_or(format!("{}  ", finding.address)),
                what(finding).plain()
            ),
        )
    };
    let each = || Details {
        summary: format!("All {}", counted(findings.len(), "place")),
        lines: findings.iter().map(line).collect(),
    };
    let blocks = findings.iter().filter(|finding| finding.root == first.root).flat_map(|finding| moved_block(finding));
    let needs_each = match first.moved {
        Some(_) => {
            !is_alike
                || bucketed(findings.iter().map(|it| (moved_block(it), &it.root)))
                    .iter()
                    .any(|(_, roots)| *roots[0] != first.root)
        }
        None => !is_alike || addresses > 1 || (differ && all_roots.is_some()),
    };
    Paragraph {
        lines: blocks.map(|text| Line::new(" ", text)).collect(),
        details: needs_each.then(each).or(all_roots),
        fingerprint: index.map(|_| fingerprint(&substance(findings))),
        ..Paragraph::item(text.then(source).words(" (").code(&first.rule).words(")"), 1)
    }
}

/// What a finding says beyond its rule and its place.
fn what(finding: &Finding) -> Rich {
    let value = |value: &Option<Json>| clipped(value.as_ref().map_or("null", Json::as_json), VALUE_WIDTH).into_owned();
    let mut parts = Vec::new();
    match (&finding.path, &finding.before, &finding.after) {
        (Some(path), None, None) if finding.items.is_empty() => parts.push(Rich::default().code(path)),
        (_, None, None) | (None, ..) => {}
        (Some(path), before, after) => {
            let new = if before == after { String::new() } else { format!(" → {}", value(after)) };
            parts.push(Rich::default().code(format!("{path}: {}{new}", value(before))));
        }
    }
    parts.extend(finding.items.iter().map(|item| Rich::default().code(item)));
    for (position, other) in finding.related.iter().enumerate().take(NAMED + 1) {
        let place =
            if other.address.is_empty() { Rich::default() } else { Rich::default().code(&other.address).words(" in ") };
        let see = Rich::default().words(if position == 0 { "see " } else { "" });
        parts.push(if position == NAMED {
            Rich::default().words("and more")
        } else {
            see.then(place).units([&other.root])
        });
    }
    parts.extend(finding.notes.iter().map(|note| Rich::default().quote(note)));
    parts.into_iter().reduce(|text, part| text.words(", ").then(part)).unwrap_or_default()
}

fn moved_block(finding: &Finding) -> Vec<String> {
    let lines = |block: &MovedBlock| {
        ["moved {".into(), format!("  from = {}", block.from), format!("  to   = {}", block.to), "}".into()]
    };
    finding.moved.iter().flat_map(lines).collect()
}
