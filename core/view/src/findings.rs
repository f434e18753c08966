//! Findings in words. What many places have alike is said once.

use terragucci_analysis::items::alike_findings;
use terragucci_model::Rule;
use terragucci_model::buckets::each_once;
use terragucci_model::schema::{Access, Circumstance, Finding, Json};
use terragucci_model::text::{clipped, counted, grouped_digits};

use crate::outline::{Details, Line, Paragraph, Rich, Section};
use crate::places::{NOTE_LIST, roots_named};
use crate::setting::Setting;

const NAMED: usize = 3;
const VALUE_WIDTH: usize = 200;

/// One line for each rule and path.
pub(crate) fn low_section(title: &str, findings: &[&Finding], setting: Setting<'_>) -> Section {
    let paragraph = |findings: Vec<&Finding>| {
        let (first, said) = (findings[0], alike_words(&findings, &|_| false));
        let mut text = Rich::default().strong_quote(&first.message);
        if !said.0.is_empty() {
            text = text.words(": ").then(said);
        }
        text = text.words(", at ").then(addresses(&findings));
        let (roots, all_roots) = roots_named(&each_once(findings.iter().map(|finding| finding.root.as_str())), setting);
        if !setting.has_one_root() {
            text = text.words(" in ").then(roots);
        }
        let lines = place_lines(&findings);
        let each =
            (!lines.is_empty()).then(|| Details { summary: format!("All {}", counted(lines.len(), "place")), lines });
        Paragraph {
            details: each.or(all_roots),
            change: Some((first.root.clone(), first.address.clone())),
            ..Paragraph::item(text.words(" (").code(&first.rule).words(")"), 1)
        }
    };
    Section::folded(title, alike_findings(findings.iter().copied()).into_iter().map(paragraph).collect())
}

/// "`a.b` and 2 more".
pub(crate) fn addresses(findings: &[&Finding]) -> Rich {
    let count = each_once(findings.iter().map(|finding| finding.address.as_str())).len();
    let first = Rich::default().code(&findings[0].address);
    if count > 1 { first.words(format!(" and {} more", grouped_digits(count as u64 - 1))) } else { first }
}

/// What some alike findings say beyond their rule and their place. `is_shown` tells those whose value a diff has.
pub(crate) fn alike_words(findings: &[&Finding], is_shown: &dyn Fn(&Finding) -> bool) -> Rich {
    let own = what(findings[0], is_shown(findings[0]));
    let differ = findings.iter().any(|finding| what(finding, is_shown(finding)) != own);
    if differ && !own.0.is_empty() { Rich::default().words("for example, ").then(own) } else { own }
}

/// A line for each place, if they do not all say the same.
pub(crate) fn place_lines(findings: &[&Finding]) -> Vec<Line> {
    let first = what(findings[0], false);
    if findings.iter().all(|finding| finding.address == findings[0].address && what(finding, false) == first) {
        return Vec::new();
    }
    let line = |finding: &&Finding| Line {
        is_for_page: findings.len() > NOTE_LIST,
        ..Line::new(" ", format!("{}  {}  {}", finding.root, finding.address, what(finding, false).plain()))
    };
    findings.iter().map(line).collect()
}

/// With `is_shown`, it leaves out what the finding's item says of the change itself: the values, and the object's name.
fn what(finding: &Finding, is_shown: bool) -> Rich {
    let value = |value: &Option<Json>| clipped(value.as_ref().map_or("null", Json::as_json), VALUE_WIDTH).into_owned();
    let mut parts = Vec::new();
    match (&finding.path, &finding.before, &finding.after) {
        (Some(path), None, None) if finding.items.is_empty() && !is_shown => parts.push(Rich::default().code(path)),
        (_, None, None) | (None, ..) => {}
        (Some(_), ..) if is_shown && finding.circumstances.contains(&Circumstance::ValueUnknown) => {}
        (Some(path), before, after) if before == after => {
            parts.push(Rich::default().code(format!("{path}: {}", value(before))))
        }
        _ if is_shown => {}
        (Some(path), before, after) => {
            parts.push(Rich::default().code(format!("{path}: {} → {}", value(before), value(after))))
        }
    }
    let is_grant = finding.access.is_some();
    let verb = match finding.access {
        Some(Access::Narrower) if finding.rule == Rule::RequestsRefused.id() => "it denies ",
        Some(Access::Narrower) => "it takes away ",
        _ => "it allows ",
    };
    for (position, item) in
        finding.items.iter().enumerate().filter(|_| is_grant || !is_shown || !finding.related.is_empty())
    {
        parts.push(Rich::default().words(if is_grant && position == 0 { verb } else { "" }).code(item));
    }
    for (position, other) in finding.related.iter().enumerate().take(NAMED + 1) {
        let address = Rich::default().code(&other.address);
        let place = match (other.address.is_empty(), other.root == finding.root) {
            (true, _) => Rich::default().units([&other.root]),
            (false, true) => address,
            (false, false) => address.words(" in ").units([&other.root]),
        };
        let see = Rich::default().words(if position == 0 { "see " } else { "" });
        parts.push(if position == NAMED { Rich::default().words("and more") } else { see.then(place) });
    }
    // The item's own sentence says that the object goes.
    let is_said =
        is_shown && matches!(finding.circumstances[..], [Circumstance::DeletedOutside | Circumstance::GuardDestroyed]);
    parts.extend(finding.notes.iter().filter(|_| !is_said).map(|note| Rich::default().quote(note)));
    parts.into_iter().reduce(|text, part| text.words(", ").then(part)).unwrap_or_default()
}
