//! A whole report as an outline.

use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::ReportIndex;
use terragucci_model::schema::{NoValues, Report, Stage};
use terragucci_model::text::{clipped, counted, listed};

use crate::attention::attention;
use crate::edits::edit_sections;
use crate::formats::vocabulary;
use crate::outline::{Outline, Paragraph, Rich, Section};
use crate::pipeline;
use crate::tallies::totals_sentence;
use crate::verdict::verdict;
use crate::words::drift_title;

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
    let folded = Folded::of(index);
    let (report, verdict) = (index.report, verdict(index, &folded));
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
    let mut sections = attention(index, &folded);
    sections.extend(pipeline::before_changes(report));
    sections.extend(edit_sections(index, &folded));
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
    Section::folded(drift_title(index.report), paragraphs)
}
