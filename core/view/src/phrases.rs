//! How a near miss differs, in a sentence.

use terragucci_model::index::ReportIndex;
use terragucci_model::schema::{Difference, Entry, Group, Leaf, Op, Remark, Subject};
use terragucci_model::text::{clipped, counted};

use crate::fold::{LeafDifference, leaf_differences};
use crate::lines::{rival_values, values};
use crate::outline::{Rich, Span};
use crate::words::{leaf_label, remarks_words, verb};

const MAX_PHRASES: usize = 3;

pub(crate) fn group_link(index: &ReportIndex<'_>, id: &str) -> Span {
    Span::Group { id: id.to_owned(), label: index.label(id) }
}

/// "as group A, but `message_retention_seconds` → `604800`, not `1209600`". Upstream's groups say less.
pub fn near_miss_sentence(index: &ReportIndex<'_>, group: &Group) -> Option<Rich> {
    let (base, phrases, unlisted) = match &group.near {
        Some(near) => {
            // A noop run differs in every change, which is one fact.
            let (pending, others): (Vec<_>, Vec<_>) = near.differences.iter().partition(|found| is_only_pending(found));
            let pending = (!pending.is_empty()).then(|| {
                Rich::default().words(format!("with {} only pending (noop)", counted(pending.len(), "change")))
            });
            let others = others.into_iter().flat_map(|found| phrases(found, group.resource.is_some()));
            (&near.group, pending.into_iter().chain(others).collect(), near.unlisted as usize)
        }
        None => upstream_phrases(group).map(|(base, phrases)| (base, phrases, 0))?,
    };
    let mut sentence = match group.family.filter(|_| unlisted > 0) {
        Some(_) => Rich::default().words("as most of its family, but "),
        None => Rich::default().words("as ").with(group_link(index, base)).words(", but "),
    };
    let more = phrases.len().saturating_sub(MAX_PHRASES) + if group.family.is_some() { 0 } else { unlisted };
    for (position, phrase) in phrases.into_iter().take(MAX_PHRASES).enumerate() {
        sentence = sentence.words(if position == 0 { "" } else { "; " }).then(phrase);
    }
    Some(if more > 0 { sentence.words(format!("; and {}", counted(more, "more difference"))) } else { sentence })
}

fn upstream_phrases(group: &Group) -> Option<(&String, Vec<Rich>)> {
    let differing = group.changes.iter().filter(|change| change.differs_from.is_some());
    let base = group.extends.as_ref().or(differing.clone().find_map(|change| change.differs_from.as_ref()))?;
    let plus = group.plus.iter().map(|change| Rich::default().words("also ").code(&change.line));
    Some((
        base,
        plus.chain(differing.map(|change| Rich::default().words("other values in ").code(&change.line))).collect(),
    ))
}

fn is_only_pending(difference: &Difference) -> bool {
    let (Some(old), Some(new)) = (&difference.old, &difference.new) else { return false };
    verb(old) == verb(new)
        && old.remarks.is_empty()
        && new.remarks == [Remark::Pending]
        && leaf_differences(difference).is_empty()
}

fn does(entry: &Entry) -> String {
    if entry.subject == Subject::Hole { "has an unreadable change to ".into() } else { format!("{}s ", verb(entry)) }
}

fn phrases(difference: &Difference, is_instance: bool) -> Vec<Rich> {
    let start = Rich::default;
    match (&difference.old, &difference.new) {
        (None, None) => Vec::new(),
        (_, Some(new)) if new.subject == Subject::Run => vec![start().quote(&new.address)],
        (Some(old), None) if old.subject == Subject::Run => vec![start().words("not ").quote(&old.address)],
        (None, Some(new)) => vec![start().words("also ").words(does(new)).code(&new.address)],
        (Some(old), None) if old.subject == Subject::Hole => vec![start().code(&old.address).words(" could be read")],
        (Some(old), None) => vec![start().words(format!("does not {} ", verb(old))).code(&old.address)],
        (Some(old), Some(new)) if verb(old) != verb(new) => {
            vec![start().words(does(new)).code(&new.address).words(format!(", where it {}s it", verb(old)))]
        }
        (Some(old), Some(new)) => {
            let remarks = (old.remarks != new.remarks).then(|| {
                match (remarks_words(&new.remarks), remarks_words(&old.remarks)) {
                    (ours, theirs) if theirs.is_empty() => start().quote(ours).words(" only here"),
                    (ours, theirs) if ours.is_empty() => start().words("not ").quote(theirs),
                    (ours, theirs) => start().quote(ours).words(", not ").quote(theirs),
                }
            });
            let all = leaf_differences(difference).into_iter().map(leaf_phrase).chain(remarks);
            let place = if is_instance { start() } else { start().words("in ").code(&new.address).words(", ") };
            all.enumerate().map(|(at, phrase)| if at == 0 { place.clone().then(phrase) } else { phrase }).collect()
        }
    }
}

fn leaf_phrase(difference: LeafDifference<'_>) -> Rich {
    let verb = |leaf: &Leaf| match leaf.op {
        Op::Add => "set",
        Op::Remove => "remove",
        _ => "change",
    };
    let start = Rich::default();
    match difference {
        LeafDifference::Added(new) => {
            let phrase = start.words(format!("also {}s ", verb(new))).code(leaf_label(new));
            phrase.words(": ").code(clipped(&values(new), 120))
        }
        LeafDifference::Dropped(old) => start.words(format!("does not {} ", verb(old))).code(leaf_label(old)),
        LeafDifference::Altered { old, new } => {
            let (same_start, [ours, theirs]) = rival_values(old, new, 80);
            start
                .code(leaf_label(new))
                .words(if same_start { " → " } else { ": " })
                .code(ours)
                .words(", not ")
                .code(theirs)
        }
    }
}
