//! A whole report as an outline.

use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::items::Review;
use terragucci_model::buckets::{bucketed, tallied};
use terragucci_model::schema::{Change, NamedAction, NoValues, Report, Root, Stage};
use terragucci_model::text::{clipped, counted, listed};

use crate::attention;
use crate::edits::{edit_groups, edit_sections, widest_edits};
use crate::formats::vocabulary;
use crate::outline::{Outline, Paragraph, Rich, Section};
use crate::pipeline;
use crate::placeholders::Placeholders;
use crate::places::of_roots;
use crate::setting::Setting;
use crate::tallies::totals_sentence;
use crate::verdict::verdict;
use crate::words::{drift_title, joined};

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
    let review = Review::of_report(index, &folded);
    let (report, verdict, setting) = (index.report, verdict(index, &review), Setting::of_report(index).with(&review));
    let (mut sections, groups) = (attention::sections(index, &review), edit_groups(&review, setting));
    let mut lead = vec![
        Rich::default()
            .strong(verdict.headline)
            .words(" ")
            .words(totals_sentence(index, &verdict.scope))
            .then(not_flagged(report)),
    ];
    let placeholders = Placeholders::of(setting);
    // Without anything above them, the edits speak for themselves.
    lead.extend(
        widest_edits(&groups, setting, &placeholders).filter(|_| sections.iter().any(|section| !section.is_folded)),
    );
    let streamed = report.roots.iter().filter(|root| root.no_values == Some(NoValues::Stream)).count();
    if streamed > 0 {
        let which = if report.roots.len() == 1 { "This root".into() } else { counted(streamed, "root") };
        let words = "came from a UI stream alone, which has no values and no digest that an approval could bind";
        lead.push(Rich::default().words(format!("{which} {words}.")));
    }
    lead.extend((vocabulary(&report.run).lead)(report).map(|text| Rich::default().words(text)));
    lead.extend(pipeline::lead(report));
    sections.extend(pipeline::before_changes(report, setting));
    sections.extend(edit_sections(&groups, setting));
    sections.push(drift(index));
    sections.extend(pipeline::after_changes(report, setting));
    sections.extend((vocabulary(&report.run).appendix)(report));
    sections.retain(|section| !section.paragraphs.is_empty());
    sections.sort_by_key(|section| section.is_folded);
    placeholders.apply(&mut sections);
    Outline { title: title(report), tone: verdict.tone, lead, sections }
}

/// What a reader might miss among the items: the routine destroys, and the changes that no rule knows.
pub fn not_flagged(report: &Report) -> Rich {
    let mut text = Rich::default();
    let routine = tallied(report.named.iter().filter(|named| named.routine).map(|named| &named.action));
    if !routine.is_empty() {
        let noun = |action: &NamedAction| if *action == NamedAction::Replace { "replacement" } else { "destroy" };
        let counts = routine.iter().map(|(action, count)| counted(*count, noun(action)));
        text = text.words(format!(" Routine: {}.", joined(counts.collect())));
    }
    let unknown = report.unknown_types.values().sum::<u64>() as usize;
    if let Some(first) = report.unknown_types.keys().next() {
        let which = if report.unknown_types.len() == 1 { "in" } else { "such as in" };
        text = text
            .words(format!(" Only partly judged: {} of unknown kind, {which} ", counted(unknown, "change")))
            .code(clipped(first, 80))
            .words(".");
    }
    text
}

/// What changed outside Terraform, and is in no item.
fn drift(index: &ReportIndex<'_>) -> Section {
    let is_in_item = |root: &Root, drift: &Change| {
        let planned = index.root(&root.path).and_then(|root| index.change(root, &drift.address, None));
        planned.is_some_and(|it| {
            it.vanished || (!it.undoes.is_empty() && drift.attributes.iter().all(|own| it.undoes.contains(&own.path)))
        })
    };
    let drifted = index.report.roots.iter().filter_map(|root| {
        let addresses = Vec::from_iter(root.drift.iter().filter(|it| !is_in_item(root, it)).map(|it| &it.address));
        (!addresses.is_empty()).then_some((addresses, root.path.as_str()))
    });
    let paragraph = |(addresses, roots): (Vec<&String>, Vec<&str>)| {
        let text = Rich::default().code(listed(addresses.iter(), 5));
        Paragraph { count: addresses.len() * roots.len(), ..of_roots(&roots, text, Setting::of_report(index)) }
    };
    Section::folded(drift_title(index.report), bucketed(drifted).into_iter().map(paragraph).collect())
}
