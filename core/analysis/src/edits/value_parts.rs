//! Values that differ by right as wholes, and depart from their peers in one part, such as an ARN's account.

use foldhash::HashMap;
use terragucci_model::buckets::{bucketed, tallied};
use terragucci_model::schema::Json;

use super::outliers::{Run, is_clear_minority};
use super::peers::{Departure, Sample, by_majority, ids, owners};
use crate::parts::Parts;
use crate::roots::{Dimension, has_word};

/// Longer values, and their parts past this many, are not compared.
const MAX_LENGTH: usize = 1_000;
const MAX_PARTS: usize = 64;
/// The words of a dimension that has no more than this many are also looked for between dashes.
const FEW_WORDS: usize = 16;

fn text<'a>(sample: &Sample<'a>) -> Option<&'a str> {
    let value = sample.leaf.filter(|leaf| !leaf.sensitive)?.after.as_ref().map(Json::as_json)?;
    Some(value).filter(|text| text.len() <= MAX_LENGTH && text.ends_with(['"', ']', '}']))
}

pub(super) fn departures<'a>(samples: &[Sample<'a>], run: &Run<'a>) -> Vec<Departure<'a>> {
    let mut samples = Vec::from_iter(samples.iter().copied().filter(|sample| text(sample).is_some()));
    let mut cut = HashMap::default();
    for sample in &samples {
        cut.entry(sample.value).or_insert_with(|| Parts::of(text(sample).unwrap_or_default()));
    }
    let mut found = Vec::new();
    if cut.len() < 2 {
        return found;
    }
    for dimension in run.dimensions().all.iter().filter(|it| !it.name.is_empty() || it.words().len() <= FEW_WORDS) {
        add(naming_others(&samples, dimension, &cut, run), &mut found, &mut samples);
    }
    let shapes = bucketed(samples.iter().map(|sample| (&cut[&sample.value].shape, *sample)));
    let Some((shape, mut alike)) = shapes.into_iter().find(|(_, alike)| alike.len() * 2 > samples.len()) else {
        return found;
    };
    for position in (0..shape.len() - 1).take(MAX_PARTS).filter(|_| shape.len() > 2) {
        let part = |sample: &Sample<'_>| cut[&sample.value].parts[position];
        let values = ids(alike.iter().map(part));
        if !(1..alike.len().div_ceil(3)).contains(&values.iter().copied().max().unwrap_or(0)) {
            continue;
        }
        let of_part = Vec::from_iter(alike.iter().zip(values).map(|(sample, value)| Sample { value, ..*sample }));
        let own_part = |sample: &Sample<'_>| Parts::of(text(sample).unwrap_or_default()).parts[position].to_owned();
        let with_parts = |it: Departure<'a>| Departure {
            parts: it.usual.map(|usual| [own_part(&it.odd[0]), own_part(&usual)]),
            varies: true,
            ..it
        };
        add(by_majority(&of_part, run).0.into_iter().map(with_parts).collect(), &mut found, &mut alike);
    }
    found
}

/// A value departs only once, in the first way that is found.
fn add<'a>(new: Vec<Departure<'a>>, found: &mut Vec<Departure<'a>>, samples: &mut Vec<Sample<'a>>) {
    let odd = foldhash::HashSet::from_iter(new.iter().flat_map(|it| &it.odd).map(|sample| sample.change));
    samples.retain(|sample| !odd.contains(&sample.change));
    found.extend(new);
}

/// Where most values name their own root's account, region or environment, those that name another root's.
fn naming_others<'a>(
    samples: &[Sample<'a>],
    dimension: &Dimension,
    cut: &HashMap<usize, Parts<'_>>,
    run: &Run<'a>,
) -> Vec<Departure<'a>> {
    let own_word = |sample: &Sample<'_>| dimension.word(run.root_of(sample.change));
    let names_own = |sample: &&Sample<'_>| has_word(text(sample).unwrap_or_default(), own_word(sample));
    // Most values name no such thing, which a few of them show.
    if samples.iter().step_by(samples.len().div_ceil(8).max(1)).filter(names_own).count() < 2 {
        return Vec::new();
    }
    let (usual, others): (Vec<Sample<'_>>, Vec<_>) = samples.iter().partition(names_own);
    let words = dimension.words();
    let foreign = |sample: &Sample<'_>| match words.len() {
        ..=FEW_WORDS => words.iter().find(|word| has_word(text(sample).unwrap_or_default(), word)),
        _ => cut[&sample.value].parts.iter().find_map(|part| words.get(*part)),
    };
    // If nearly all roots have one word, a value that has it may be meant for the others too.
    let is_everyones = tallied(usual.iter().map(own_word)).iter().any(|(_, count)| count * 10 > usual.len() * 9);
    if is_everyones || !is_clear_minority(owners(&others, run), owners(&usual, run)) {
        return Vec::new();
    }
    let placed = others.iter().filter(|sample| !own_word(sample).is_empty());
    let odd = bucketed(placed.filter_map(|sample| Some(([foreign(sample)?.as_str(), own_word(sample)], *sample))));
    let departure = |(parts, odd): ([&str; 2], _)| Departure {
        parts: Some(parts.map(String::from)),
        own: Some(if dimension.name.is_empty() { "name" } else { dimension.name }),
        ..Departure::new(odd, &usual, true)
    };
    odd.into_iter().map(departure).collect()
}
