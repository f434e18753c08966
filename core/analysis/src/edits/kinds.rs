//! Among values that mostly differ, the few that are not even of the same kind: a wildcard among ids, a zero among
//! sizes, or a number of another order of magnitude.

use std::cmp::Ordering;

use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Json, Leaf};

use super::outliers::{Run, is_clear_minority};
use super::peers::{Departure, Sample, owners};
use super::quiet::is_blank;

type Described<'a> = ([Aspect<'a>; 4], Sample<'a>);

const MIN_OF_ONE_KIND: usize = 5;
const MIN_OF_ONE_DIRECTION: usize = 8;
/// A number is of another magnitude from this factor on.
const FAR: f64 = 5.0;

/// Something that values which all differ can still have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aspect<'a> {
    Nothing(bool),
    Wildcard(bool),
    /// The word before a colon, such as `arn` or `user`.
    Scheme(Option<&'a str>),
    /// Whether it has a digit after its last colon, as `api:3f2a91c` does and `api:latest` does not.
    Digit(bool),
}

impl<'a> Aspect<'a> {
    fn all_of(leaf: Option<&'a Leaf>) -> [Self; 4] {
        let json = leaf.and_then(|leaf| leaf.after.as_ref().or(leaf.before.as_ref())).map_or("", Json::as_json);
        let text = json.trim_matches(['[', ']', '"']);
        let is_word = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphabetic());
        [
            Self::Nothing(leaf.is_none_or(is_zero_or_nothing)),
            Self::Wildcard(["\"*\"", ":*\"", "/0\""].iter().any(|wildcard| json.contains(wildcard))),
            Self::Scheme(text.split_once(':').map(|(scheme, _)| scheme).filter(is_word)),
            Self::Digit(text.rsplit(':').next().is_some_and(|last| last.contains(|c: char| c.is_ascii_digit()))),
        ]
    }

    /// Whether a value that lacks this stands out when nearly all others have it.
    fn is_telling(self) -> bool {
        matches!(self, Self::Nothing(false) | Self::Wildcard(false) | Self::Scheme(Some(_)) | Self::Digit(true))
    }
}

pub(super) fn is_zero_or_nothing(leaf: &Leaf) -> bool {
    let is_element = leaf.line.is_some() || leaf.name().ends_with(']');
    match &leaf.after {
        Some(after) => is_blank(after) || quantity(after) == Some(0.0),
        None => !leaf.unknown && !leaf.sensitive && !is_element,
    }
}

pub(super) fn departures<'a>(samples: &[Sample<'a>], run: &Run<'a>) -> Vec<Departure<'a>> {
    let known = samples.iter().filter(|sample| sample.leaf.is_none_or(|leaf| !leaf.unknown && !leaf.sensitive));
    let mut rest = Vec::from_iter(known.map(|sample| (Aspect::all_of(sample.leaf), *sample)));
    let mut found = Vec::new();
    let mut take_out = |rest: &mut Vec<(_, Sample<'a>)>, is_odd: &dyn Fn(&Described<'_>) -> bool| {
        let [odd, usual] =
            [true, false].map(|side| Vec::from_iter(rest.iter().filter(|it| is_odd(it) == side).map(|it| it.1)));
        let usual_owners = if odd.is_empty() { 0 } else { owners(&usual, run) };
        if usual_owners >= MIN_OF_ONE_KIND && is_clear_minority(owners(&odd, run), usual_owners) {
            rest.retain(|it| !is_odd(it));
            let by_value = bucketed(odd.into_iter().map(|sample| (sample.value, sample)));
            found.extend(by_value.into_iter().map(|(_, odd)| Departure::new(odd, &usual, true)));
        }
    };
    for position in 0..4 {
        let kinds = bucketed(rest.iter().map(|(aspects, _)| (aspects[position], ())));
        let most_common = kinds.into_iter().max_by_key(|(_, all)| all.len()).map(|(aspect, _)| aspect);
        if let Some(usual) = most_common.filter(|aspect| aspect.is_telling()) {
            take_out(&mut rest, &|(aspects, _)| aspects[position] != usual);
        }
    }
    if let Some(scale) = Scale::of(rest.iter().map(|(_, sample)| sample)) {
        take_out(&mut rest, &|(_, sample)| scale.is_far(sample));
    }
    found
}

/// The few values that go down where all the others go up.
pub(super) fn falls_among_rises<'a>(samples: &[Sample<'a>], run: &Run<'a>) -> Vec<Departure<'a>> {
    let directions = samples.iter().map(|sample| Some((direction(sample.leaf?)?, *sample))).collect::<Option<Vec<_>>>();
    let (falling, rising): (Vec<_>, Vec<_>) = directions.into_iter().flatten().partition(|(it, _)| it.is_lt());
    let [falling, rising] = [falling, rising].map(|all| Vec::from_iter(all.into_iter().map(|(_, sample)| sample)));
    // One that comes down to what others get is only brought into line.
    let is_alone =
        |sample: &Sample<'_>| rising.iter().filter(|other| other.value == sample.value).count() * 3 < rising.len();
    let usual_owners = if falling.is_empty() { 0 } else { owners(&rising, run) };
    if usual_owners < MIN_OF_ONE_DIRECTION || !is_clear_minority(owners(&falling, run) * 2, usual_owners) {
        return Vec::new();
    }
    let by_value = bucketed(falling.iter().filter(|it| is_alone(it)).map(|sample| (sample.value, *sample)));
    by_value.into_iter().map(|(_, odd)| Departure::new(odd, &rising, true)).collect()
}

/// How a new amount or version compares with the old one.
pub fn direction(leaf: &Leaf) -> Option<Ordering> {
    let (old, new) = (leaf.before.as_ref()?, leaf.after.as_ref()?);
    let version = |value: &Json| {
        let last = value.as_json().trim_matches('"').rsplit([':', '/', '@']).next()?.trim_start_matches('v');
        last.split('.')
            .map(|part| part.parse::<u32>().ok())
            .collect::<Option<Vec<_>>>()
            .filter(|parts| parts.len() == 3)
    };
    match quantity(old).zip(quantity(new)) {
        Some((old, new)) => new.partial_cmp(&old),
        None => Some(version(new)?.cmp(&version(old)?)),
    }
}

/// A number, or a text such as `512Mi` or `30s`, in the smallest of its units.
fn quantity(value: &Json) -> Option<f64> {
    const UNITS: [(&str, f64); 12] = [
        ("", 1.0),
        ("Ki", 1e3),
        ("Mi", 1e6),
        ("Gi", 1e9),
        ("Ti", 1e12),
        ("KB", 1e3),
        ("MB", 1e6),
        ("GB", 1e9),
        ("M", 1e6),
        ("G", 1e9),
        ("s", 1.0),
        ("h", 3600.0),
    ];
    let text = value.as_json().trim_matches('"');
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let (_, factor) = UNITS.into_iter().find(|(unit, _)| *unit == &text[digits.len()..])?;
    // A longer number is an id.
    digits.parse::<f64>().ok().filter(|number| *number >= 0.0 && digits.len() <= 11).map(|number| number * factor)
}

/// How large the new values of some samples are, and by what factor they change.
struct Scale {
    /// The range of the values that have neighbours.
    usual: (f64, f64),
    /// The factor that most samples are near, if they have old values and there is one.
    growth: Option<f64>,
}

impl Scale {
    fn sides(sample: &Sample<'_>) -> [Option<f64>; 2] {
        let side = |side: &Option<Json>| side.as_ref().and_then(quantity).filter(|number| *number > 0.0);
        sample.leaf.map_or([None; 2], |leaf| [side(&leaf.before), side(&leaf.after)])
    }

    fn of<'s>(samples: impl ExactSizeIterator<Item = &'s Sample<'s>>) -> Option<Self> {
        let count = samples.len();
        let sides = Vec::from_iter(samples.map(Self::sides));
        let sorted = |mut numbers: Vec<f64>| {
            numbers.sort_by(f64::total_cmp);
            numbers
        };
        let values = sorted(sides.iter().filter_map(|[_, new]| *new).collect());
        let factors = sorted(sides.iter().filter_map(|[old, new]| Some((*new)? / (*old)?)).collect());
        let middle = values.len() / 2;
        let median = *values.get(middle).filter(|_| values.len() * 10 >= count * 9)?;
        let gap_below =
            (1..=middle).rev().find(|&at| values[at] >= values[at - 1] * FAR && median >= values[at - 1] * 8.0);
        let gap_above =
            (middle + 1..values.len()).find(|&at| values[at] >= values[at - 1] * FAR && values[at] >= median * 8.0);
        // From one old value for all, the factors say no more than the new values do.
        let had_own_values = sides.iter().any(|[old, _]| *old != sides[0][0]);
        let growth = factors.get(factors.len() / 2).copied().filter(|growth| {
            had_own_values
                && factors.iter().filter(|factor| distance(**factor, *growth) <= 2.5).count() * 10 >= count * 8
        });
        Some(Self { usual: (values[gap_below.unwrap_or(0)], values[gap_above.unwrap_or(values.len()) - 1]), growth })
    }

    /// A value that was large before, and grows as the others do, is in order.
    fn is_far(&self, sample: &Sample<'_>) -> bool {
        match (Self::sides(sample), self.growth) {
            ([Some(old), Some(new)], Some(growth)) => distance(new / old, growth) >= FAR,
            ([_, Some(new)], _) => new < self.usual.0 || new > self.usual.1,
            _ => false,
        }
    }
}

/// How many times as large the larger of two numbers is.
fn distance(a: f64, b: f64) -> f64 {
    (a / b).max(b / a)
}
