//! The `terragucci.verdict/v1` document: the top of a note, for scripts and agents.

use terragucci_analysis::Query;
use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::{Operation, ReportIndex};
use terragucci_analysis::items::{Gravity, Item, Review, Spot, alike_findings};
use terragucci_analysis::query::Selection;
use terragucci_model::Rule;
use terragucci_model::buckets::each_once;
use terragucci_model::path::attribute;
use terragucci_model::schema::{
    Action, Counts, Finding, Leaf, NoValues, NotJudged, RootCause, Severity, VERDICT_SCHEMA, Verdict, VerdictItem,
    VerdictPlace,
};

use crate::advice::rule_advice;
use crate::findings::low_section;
use crate::items::item_section;
use crate::outline::Paragraph;
use crate::placeholders::Placeholders;
use crate::reasons::partial_words;
use crate::search::{review_of, selection_sentence};
use crate::setting::Setting;
use crate::tallies::totals_sentence;
use crate::verdict::verdict;

const MAX_LISTED: usize = 10;

/// Its `risky` is for the caller to set, who knows the gate.
pub fn verdict_document(index: &ReportIndex<'_>, query: &Query) -> Verdict {
    let (folded, selection) = (Folded::of(index), Selection::new(query.clone(), index));
    let edits = if query.is_empty() { Vec::new() } else { selection.edits(index) };
    let (review, headline);
    if query.is_empty() {
        review = Review::of_report(index, &folded);
        let verdict = verdict(index, &review);
        headline = format!("{} {}", verdict.headline, totals_sentence(index, &verdict.scope));
    } else {
        (review, headline) = (review_of(index, &folded, &selection, &edits), selection_sentence(index, &selection));
    }
    let setting = Setting::of_report(index).with(&review);
    let mut sections = vec![item_section("", &review.items, setting), low_section("", &review.low_findings, setting)];
    Placeholders::of(setting).apply(&mut sections);
    let of_findings = |findings| Item { findings, gravity: Gravity::MediumFinding, ..Item::default() };
    let low = Vec::from_iter(alike_findings(review.low_findings.iter().copied()).into_iter().map(of_findings));
    let paragraphs = sections.iter().flat_map(|section| &section.paragraphs);
    let items = review.items.iter().chain(&low).zip(paragraphs).map(|(it, paragraph)| item(it, paragraph, index));
    let mut counts = Counts::default();
    for (_, operation) in selection.operations(index).filter(|(root, _)| !root.is_cut_short()) {
        let action = match operation {
            Operation::Change(change) if change.action != Action::NoOp => change.action.as_str(),
            Operation::Change(change) if change.importing.is_some() => "import",
            Operation::Change(_) => "move",
            Operation::Output(_) => "output",
            Operation::Invocation(_) => "invoke",
            _ => continue,
        };
        *counts.entry(action.into()).or_default() += 1;
    }
    Verdict {
        schema: VERDICT_SCHEMA.into(),
        headline,
        roots: index.report.roots.len() as u64,
        counts,
        items: items.collect(),
        not_judged: not_judged(index),
        ..Verdict::default()
    }
}

fn item(item: &Item<'_>, paragraph: &Paragraph, index: &ReportIndex<'_>) -> VerdictItem {
    let odd = item.outliers.iter().flat_map(|(outlier, _)| &outlier.places).map(Spot::from);
    let found = item.findings.iter().map(|finding| Spot::from(*finding));
    let spots = each_once(item.causes.iter().map(|member| member.spot).chain(odd).chain(found));
    let change = |spot: &Spot<'_>| index.change(index.root(spot.root)?, spot.address, spot.deposed);
    let place = |spot: &Spot<'_>| VerdictPlace {
        root: spot.root.into(),
        address: spot.address.into(),
        action: change(spot).map(|change| change.action.clone()),
        name: change(spot).and_then(|change| change.object_name.clone()),
        source: change(spot).and_then(|change| change.source.clone()),
        ..VerdictPlace::default()
    };
    // Of a replaced object, most values change only because it is new.
    let is_named = item.causes.iter().any(|member| member.named.is_some());
    let edited = item.edits.iter().filter(|edit| edit.action == Action::Update && !is_named).map(|edit| &edit.path);
    let paths = Vec::from_iter(edited.chain(item.findings.iter().map(|it| &it.path)).flatten().map(|it| attribute(it)));
    let is_meant = |leaf: &Leaf| leaf.forces_replacement || paths.contains(&attribute(&leaf.path));
    let leaves = spots.first().and_then(change).into_iter().flat_map(|change| Operation::Change(change).leaves());
    let severity = item.findings.first().map(|finding| finding.severity.clone());
    VerdictItem {
        severity: severity
            .filter(|it| *it != Severity::Low || item.gravity == Gravity::MediumFinding)
            .unwrap_or(Severity::Medium),
        text: paragraph.text.plain(),
        rules: each_once(item.findings.iter().map(|finding| finding.rule.clone())),
        places: spots.iter().take(MAX_LISTED).map(place).collect(),
        place_count: spots.len() as u64,
        values: leaves.map(|leaf| leaf.into_owned()).filter(is_meant).take(MAX_LISTED).collect(),
        cure: cure(item),
        ..VerdictItem::default()
    }
}

fn cure(item: &Item<'_>) -> String {
    let advice = |finding: &&Finding| Rule::with_id(&finding.rule).ok().map(|rule| rule_advice(rule).1);
    let advice = each_once(item.findings.iter().filter_map(advice));
    let general = match item.gravity {
        Gravity::Destroy => "Check that the object may go. A `moved` block keeps one that was renamed.",
        Gravity::Outlier => "Check that the difference from the other roots is meant.",
        Gravity::Outside => "Put the outside edit into the code, or check that it may be undone.",
        Gravity::HighFinding | Gravity::MediumFinding => "Follow the rule of this name in the config.",
    };
    if advice.is_empty() { general.into() } else { advice.join(" ") }
}

fn not_judged(index: &ReportIndex<'_>) -> NotJudged {
    let report = index.report;
    let listed = |root: &String, cause: String| RootCause { root: root.clone(), cause, ..RootCause::default() };
    let failed = report.roots.iter().filter(|root| root.is_failed());
    let partial = report.roots.iter().flat_map(|root| index.partial(root).into_iter().map(move |it| (root, it)));
    // A stream lists every change, so its root is not partial. No rule has seen its values, though.
    let streamed = report.roots.iter().filter(|root| root.no_values == Some(NoValues::Stream) && root.is_changed());
    let streamed = streamed.map(|root| listed(&root.path, "names only: a UI stream has no values".into()));
    let deferred = report.deferred.iter().map(|it| listed(&it.unit, it.why.clone()));
    NotJudged {
        failed: failed.map(|root| listed(&root.path, root.error.clone().unwrap_or_default())).collect(),
        partial: partial
            .map(|(root, reason)| listed(&root.path, partial_words(&reason)))
            .chain(streamed)
            .chain(deferred)
            .collect(),
        holes: report.holes.clone(),
        unknown_types: report.unknown_types.clone(),
        ..NotJudged::default()
    }
}
