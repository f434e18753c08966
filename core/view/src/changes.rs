//! A whole report, or what a query selects of it, as an outline.

use terragucci_model::index::ReportIndex;
use terragucci_model::schema::{Family, NoValues, Report, Stage};
use terragucci_model::text::{clipped, counted, listed, visible};

use crate::attention::attention;
use crate::cards::{Card, cards, placeholder_legend};
use crate::formats::{unit_noun, vocabulary};
use crate::lines::{diff_lines, difference_lines};
use crate::outline::{Line, Outline, Paragraph, Rich, Section};
use crate::phrases::group_link;
use crate::pipeline;
use crate::verdict::{totals_sentence, verdict};
use crate::words::Sides;

pub(crate) fn title(report: &Report) -> Rich {
    let run = &report.run;
    let stage = match (&vocabulary(run).run_names, &run.stage) {
        (Some(names), _) => names.in_note,
        (_, Stage::Apply) => "apply",
        (_, Stage::Drift) => "drift check",
        _ => "plan",
    };
    let title = Rich::default().words(format!("terragucci {stage}"));
    let title = match run.known_project() {
        Some(project) => title.words(" of ").code(clipped(project, 200)),
        None => title,
    };
    match run.commit.as_str() {
        "" | "unknown" => title,
        commit => title.words(" at ").code(commit.chars().take(12).collect::<String>()),
    }
}

pub fn report_outline(index: &ReportIndex<'_>) -> Outline {
    let (report, verdict) = (index.report, verdict(index));
    let mut lead =
        vec![Rich::default().strong(verdict.headline + ".").words(" ").words(totals_sentence(index, &verdict.scope))];
    let streamed = report.roots.iter().filter(|root| root.no_values == Some(NoValues::Stream)).count();
    if streamed > 0 {
        let which = if report.roots.len() == 1 { "This root".into() } else { counted(streamed, "root") };
        let words = "came from a UI stream alone, which has no values and no digest that an approval could bind";
        lead.push(Rich::default().words(format!("{which} {words}.")));
    }
    lead.extend((vocabulary(&report.run).lead)(report).map(|text| Rich::default().words(text)));
    lead.extend(pipeline::lead(report));
    let mut sections = attention(index);
    sections.extend(pipeline::before_changes(report));
    let paragraphs: Vec<_> = cards(index).iter().map(|card| card_paragraph(index, card)).collect();
    sections.push(Section { title: "Changes".into(), paragraphs, ..Section::default() });
    sections.push(drift(index));
    sections.extend(pipeline::after_changes(report));
    sections.extend((vocabulary(&report.run).appendix)(report));
    sections.retain(|section| !section.paragraphs.is_empty());
    Outline { title: title(report), tone: verdict.tone, lead, sections }
}

fn drift(index: &ReportIndex<'_>) -> Section {
    let drifted = index.report.roots.iter().filter(|root| !root.drift.is_empty());
    let paragraph = |root: &terragucci_model::schema::Root| {
        let addresses = listed(root.drift.iter().map(|change| &change.address), 5);
        Paragraph::item(Rich::default().units([&root.path]).words(": ").code(addresses), root.drift.len())
    };
    let paragraphs = drifted.map(paragraph).collect();
    Section { title: crate::words::drift_title(index.report).into(), paragraphs, ..Section::default() }
}

fn card_paragraph(index: &ReportIndex<'_>, card: &Card) -> Paragraph {
    let groups = card.groups(index);
    let mut paragraph = Paragraph {
        heading: Some(Rich::default().words(card.title(index))),
        count: groups.len(),
        ..Default::default()
    };
    if !matches!(card, Card::Rest(_)) {
        paragraph.anchor = groups.first().map(|group| format!("group-{}", group.id));
        paragraph.text = Rich::default().units(groups.iter().flat_map(|group| &group.units));
    }
    let near = groups.first().and_then(|group| group.near.as_ref()).filter(|near| near.unlisted == 0);
    if let Some(near) = near.filter(|_| matches!(card, Card::Group(_))) {
        paragraph.text = paragraph.text.words(": as ").with(group_link(index, &near.group)).words(", except");
        paragraph.detail = difference_lines(&near.differences, Sides::NEAR_MISS);
    } else {
        paragraph.detail = diff_lines(&card.entries(index));
    }
    paragraph.detail.extend(card.family(index).map(|family| table(index, family)).unwrap_or_default());
    let has_placeholders = paragraph.detail.iter().any(|line| terragucci_model::names::has_placeholder(&line.text));
    if has_placeholders {
        paragraph.detail.push(Line { sign: "#", text: placeholder_legend(index).into() });
    }
    if groups.iter().any(|group| group.uncompared) {
        paragraph
            .detail
            .push(Line { sign: "#", text: "Values that the report does not hold were not compared.".into() });
    }
    paragraph
}

/// A family's values in columns; or, when they would not fit side by side, one under the other.
fn table(index: &ReportIndex<'_>, family: &Family) -> Vec<Line> {
    let units = |id: &str| index.group(id).map(|group| listed(group.units.iter(), 3)).unwrap_or_default();
    let is_unique = |path: &String| family.columns.iter().take(64).filter(|column| column.path == *path).count() == 1;
    let heads: Vec<_> =
        (family.columns.iter())
            .map(|column| {
                if is_unique(&column.path) {
                    column.path.clone()
                } else {
                    format!("{} {}", column.address, column.path)
                }
            })
            .collect();
    let line =
        |is_rare: bool, text: String| Line { sign: if is_rare { "!" } else { " " }, text: text.trim_end().to_owned() };
    let mut lines = vec![line(false, String::new())];
    let cells = |values: &[String]| values.iter().map(|value| visible(value).into_owned()).collect::<Vec<_>>();
    let rows: Vec<_> =
        family.rows.iter().map(|row| (row, [vec![units(&row.group)], cells(&row.values)].concat())).collect();
    let head = [vec![unit_noun(index).to_owned()], heads.clone()].concat();
    let all = || std::iter::once(&head).chain(rows.iter().map(|(_, cells)| cells));
    let width =
        |column: usize| all().filter_map(|cells| cells.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..head.len().min(12)).map(width).collect();
    if head.len() <= 12 && widths.iter().sum::<usize>() <= 160 {
        let aligned =
            |cells: &[String]| cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        lines.push(line(false, aligned(&head)));
        lines.extend(rows.iter().map(|(row, cells)| line(!row.rare.is_empty(), aligned(cells))));
        return lines;
    }
    for (row, cells) in &rows {
        lines.push(line(!row.rare.is_empty(), cells[0].clone()));
        let value = |(column, (head, value)): (usize, (&String, &String))| {
            line(row.rare.contains(&(column as u64)), format!("    {head}: {}", clipped(value, 400)))
        };
        lines.extend(heads.iter().zip(&cells[1..]).enumerate().map(value));
    }
    lines
}
