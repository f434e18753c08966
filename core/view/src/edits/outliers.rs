//! Outliers as sentences, each with both values and both counts.

use foldhash::{HashMap, HashSet};
use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::ReportIndex;
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{Action, Edit, Leaf, Op, Outlier, OutlierKind, Place};
use terragucci_model::text::{clipped, counted, grouped_digits};

use super::arrange::arrange;
use super::diff::{Setting, block_lines};
use crate::formats::vocabulary;
use crate::outline::{Paragraph, Rich};
use crate::places::{distinct, roots_named};
use crate::words::{contrast, leaf_label, new_value, old_value};

const VALUE_WIDTH: usize = 80;
const NAMED_GAPS: usize = 4;

/// As many as [`outlier_paragraphs`] gives: what the same roots lack, or alone do, is one outlier.
pub fn outlier_count(folded: &Folded<'_>) -> usize {
    let values = folded.outliers.iter().filter(|outlier| outlier.kind == OutlierKind::Value).count();
    values + by_roots(folded, OutlierKind::Rare).len() + by_roots(folded, OutlierKind::Missing).len()
}

pub fn outlier_roots<'a>(folded: &'a Folded<'_>) -> HashSet<&'a str> {
    folded.outliers.iter().flat_map(|outlier| &outlier.places).map(|place| place.root.as_str()).collect()
}

fn roots_of(places: &[Place]) -> Vec<&str> {
    distinct(places.iter().map(|place| place.root.as_str()))
}

fn by_roots<'a>(folded: &'a Folded<'_>, kind: OutlierKind) -> Vec<(Vec<&'a str>, Vec<&'a Outlier>)> {
    bucketed(
        folded
            .outliers
            .iter()
            .filter(|outlier| outlier.kind == kind)
            .map(|outlier| (roots_of(&outlier.places), outlier)),
    )
}

pub(crate) fn outlier_paragraphs(index: &ReportIndex<'_>, folded: &Folded<'_>) -> Vec<Paragraph> {
    let (run, has_one_root) = (&index.report.run, index.report.roots.len() == 1);
    let noun = vocabulary(run).root;
    let edits: HashMap<_, _> = folded.edits.iter().map(|edit| (edit.id.as_str(), edit)).collect();
    let paragraph = |roots: &[&str], sentence: Rich| {
        let (names, details) = roots_named(roots, noun);
        let text = if has_one_root { sentence } else { names.words(": ").then(sentence) };
        Paragraph { details, ..Paragraph::item(text, 1) }
    };

    let mut paragraphs = Vec::new();
    for outlier in folded.outliers.iter().filter(|outlier| outlier.kind == OutlierKind::Value) {
        paragraphs.extend(other_value(outlier).map(|sentence| paragraph(&roots_of(&outlier.places), sentence)));
    }
    for (roots, outliers) in by_roots(folded, OutlierKind::Missing) {
        let gaps: Vec<_> =
            outliers.iter().filter_map(|outlier| Some((*outlier, *edits.get(outlier.edit.as_str())?))).collect();
        paragraphs.push(paragraph(&roots, missing(&gaps)));
    }
    for (roots, outliers) in by_roots(folded, OutlierKind::Rare) {
        let rare = outliers.iter().filter_map(|outlier| edits.get(outlier.edit.as_str()).copied());
        let blocks = arrange(rare, &[]).into_iter().flat_map(|bundle| bundle.blocks);
        let lines = blocks.flat_map(|block| block_lines(&block, None, Setting { run, index: Some(index) }));
        let lines = lines.map(|line| crate::outline::Line { count: 0, ..line }).collect();
        let what = if outliers.len() == 1 { "an edit".into() } else { counted(outliers.len(), "edit") };
        let others = if has_one_root { "resource" } else { noun };
        paragraphs.push(Paragraph {
            lines,
            ..paragraph(&roots, Rich::default().words(format!("{what} that no other {others} gets")))
        });
    }
    paragraphs
}

fn addresses(places: &[Place]) -> Rich {
    let all = each_once(places.iter().map(|place| place.address.as_str()));
    let first = Rich::default().code(all.first().copied().unwrap_or_default());
    if all.len() > 1 { first.words(format!(" and {} more", grouped_digits(all.len() as u64 - 1))) } else { first }
}

/// "`retention` is `120960` here, `1209600` in 355 others, in `aws_sqs_queue.jobs`".
fn other_value(outlier: &Outlier) -> Option<Rich> {
    let usual = outlier.usual.as_ref().or(outlier.leaf.as_ref())?;
    let value = |leaf: &Leaf| new_value(leaf).or(old_value(leaf)).unwrap_or("null".into()).into_owned();
    let [ours, theirs] = contrast(&outlier.leaf.as_ref().map(value).unwrap_or_default(), &value(usual), VALUE_WIDTH);
    let verb = match usual.op {
        Op::Remove => " loses ",
        Op::Add if usual.name().ends_with("[]") => " gains ",
        _ => " is ",
    };
    let label = leaf_label(outlier.leaf.as_ref().unwrap_or(usual));
    let text = Rich::default().code(clipped(label.trim_end_matches("[]"), 200)).words(verb);
    let text = if outlier.leaf.is_some() { text.code(ours) } else { text.strong("unset") };
    let others = format!(" in {}, at ", counted(outlier.peers as usize, "other"));
    let text = text.words(if outlier.varies { " here, and like " } else { " here, " });
    let text = if outlier.usual.is_some() { text.code(theirs) } else { text.strong("unset") };
    Some(text.words(others).then(addresses(&outlier.places)))
}

/// "does not create `aws_db_instance.this`, as 2 peers do".
fn missing(gaps: &[(&Outlier, &Edit)]) -> Rich {
    let Some((first, _)) = gaps.first() else { return Rich::default() };
    let peers = counted(first.peers as usize, "peer");
    if first.places.iter().all(|place| place.address.is_empty()) {
        let name = gaps[0].1.path.as_ref().or(gaps[0].1.address.as_ref()).cloned().unwrap_or_default();
        return Rich::default().words(format!("no changes, while {peers} change ")).code(name);
    }
    let (mut text, mut last_verb) = (Rich::default().words(format!("unlike {peers}, ")), "");
    for (position, (outlier, edit)) in gaps.iter().take(NAMED_GAPS).enumerate() {
        let verb = match edit.action {
            _ if edit.path.is_some() => "does not change ",
            Action::Create => "does not create ",
            Action::Delete => "does not destroy ",
            Action::Replace => "does not replace ",
            _ => "does not touch ",
        };
        text = text.words(if position == 0 { "" } else { ", " }).words(if verb == last_verb { "" } else { verb });
        if let Some(path) = &edit.path {
            text = text.code(path.trim_end_matches("[]")).words(" of ");
        }
        (text, last_verb) = (text.then(addresses(&outlier.places)), verb);
    }
    match gaps.len().checked_sub(NAMED_GAPS) {
        Some(more @ 1..) => text.words(format!(", and lacks {}", counted(more, "more edit"))),
        _ => text,
    }
}
