//! Which elements of two lists belong together.

use std::collections::VecDeque;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::redact::Value;

/// The most elements, on both sides together, that the quadratic alignment takes.
const MAX_ALIGNED: usize = 4_000;
/// The most pairs of a removed and an added object that are scored for likeness.
const MAX_SCORED: usize = 10_000;

/// A removal, an addition, or with both positions a changed or moved element.
#[derive(Debug, PartialEq)]
pub(super) struct Edit {
    pub old: Option<usize>,
    pub new: Option<usize>,
}

impl Edit {
    pub fn position(&self) -> usize {
        self.new.or(self.old).unwrap_or(0)
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Alignment {
    Edits(Vec<Edit>),
    /// The same elements in another order.
    Reordered,
    TooLarge,
}

/// The positions that one side has and the other lacks, between two stretches that both have.
#[derive(Default)]
struct Gap {
    old: Vec<usize>,
    new: Vec<usize>,
}

pub(super) fn align(old: &[Value], new: &[Value]) -> Alignment {
    let [old_ids, new_ids] = content_ids(old, new);
    let sorted = |ids: &[u32]| {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids
    };
    if old.len() == new.len() && sorted(&old_ids) == sorted(&new_ids) {
        return Alignment::Reordered;
    }
    let Some(gaps) = gaps(&old_ids, &new_ids) else { return Alignment::TooLarge };
    let mut pairs = Pairs::default();
    pairs.add_moved(&gaps, &old_ids, &new_ids);
    pairs.add_alike(&gaps, old, new);
    // Two objects that nothing relates are one removed and another added, unless each is all that its list holds.
    let is_block = old.len() == 1 && new.len() == 1;
    pairs.add_in_place(&gaps, |a, b| is_block || !matches!((&old[a], &new[b]), (Value::Object(_), Value::Object(_))));
    Alignment::Edits(pairs.edits(&gaps))
}

pub(super) fn align_lines(old: &[Value], new: &[Value]) -> Alignment {
    let [old_ids, new_ids] = content_ids(old, new);
    let Some(gaps) = gaps(&old_ids, &new_ids) else { return Alignment::TooLarge };
    let mut pairs = Pairs::default();
    pairs.add_moved(&gaps, &old_ids, &new_ids);
    pairs.add_in_place(&gaps, |_, _| true);
    Alignment::Edits(pairs.edits(&gaps))
}

/// Equal elements get one number, so that aligning compares no content.
fn content_ids(old: &[Value], new: &[Value]) -> [Vec<u32>; 2] {
    let mut ids = HashMap::default();
    [old, new].map(|side| {
        let id = |value| {
            let next = ids.len() as u32;
            *ids.entry(value).or_insert(next)
        };
        side.iter().map(id).collect()
    })
}

fn gaps(old: &[u32], new: &[u32]) -> Option<Vec<Gap>> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    let mut gaps =
        if old.len() + new.len() <= MAX_ALIGNED { shortest_gaps(old, new) } else { gaps_in_order(old, new)? };
    gaps.iter_mut().flat_map(|gap| gap.old.iter_mut().chain(&mut gap.new)).for_each(|position| *position += start);
    Some(gaps)
}

fn shortest_gaps(old: &[u32], new: &[u32]) -> Vec<Gap> {
    let operations = capture_diff_slices(Algorithm::Myers, old, new);
    let runs = operations.split(|operation| operation.tag() == DiffTag::Equal).filter(|run| !run.is_empty());
    runs.map(|run| Gap {
        old: run.iter().flat_map(|operation| operation.old_range()).collect(),
        new: run.iter().flat_map(|operation| operation.new_range()).collect(),
    })
    .collect()
}

/// In linear time, for long lists whose common elements kept their order. `None` when they did not.
fn gaps_in_order(old: &[u32], new: &[u32]) -> Option<Vec<Gap>> {
    let mut surplus = HashMap::<u32, i64>::default();
    old.iter().for_each(|id| *surplus.entry(*id).or_default() += 1);
    new.iter().for_each(|id| *surplus.entry(*id).or_default() -= 1);
    let mut spare = |id: Option<&u32>, sign: i64| {
        let count = id.and_then(|id| surplus.get_mut(id)).filter(|count| count.signum() == sign);
        count.map(|count| *count -= sign).is_some()
    };
    let (mut gaps, mut gap, mut a, mut b) = (Vec::new(), Gap::default(), 0, 0);
    while a < old.len() || b < new.len() {
        if old.get(a) == new.get(b) {
            gaps.extend((gap.old.len() + gap.new.len() > 0).then(|| std::mem::take(&mut gap)));
            (a, b) = (a + 1, b + 1);
        } else if spare(old.get(a), 1) {
            gap.old.push(a);
            a += 1;
        } else if spare(new.get(b), -1) {
            gap.new.push(b);
            b += 1;
        } else {
            return None;
        }
    }
    gaps.push(gap);
    Some(gaps)
}

#[derive(Default)]
struct Pairs {
    old_of: HashMap<usize, usize>,
    paired_old: foldhash::HashSet<usize>,
}

impl Pairs {
    fn add(&mut self, old: usize, new: usize) {
        if !self.old_of.contains_key(&new) && self.paired_old.insert(old) {
            self.old_of.insert(new, old);
        }
    }

    fn unpaired(&self, gaps: &[Gap]) -> Gap {
        Gap {
            old: gaps.iter().flat_map(|gap| &gap.old).copied().filter(|at| !self.paired_old.contains(at)).collect(),
            new: gaps.iter().flat_map(|gap| &gap.new).copied().filter(|at| !self.old_of.contains_key(at)).collect(),
        }
    }

    /// An element that left one place and came to another was not removed.
    fn add_moved(&mut self, gaps: &[Gap], old_ids: &[u32], new_ids: &[u32]) {
        let all = self.unpaired(gaps);
        let mut left = HashMap::<u32, VecDeque<usize>>::default();
        all.old.iter().for_each(|&at| left.entry(old_ids[at]).or_default().push_back(at));
        for new in all.new {
            left.get_mut(&new_ids[new]).and_then(VecDeque::pop_front).into_iter().for_each(|old| self.add(old, new));
        }
    }

    /// Across gaps, because a set sorts a changed element into another place.
    fn add_alike(&mut self, gaps: &[Gap], old: &[Value], new: &[Value]) {
        let all = self.unpaired(gaps);
        let candidates: Vec<(usize, usize)> = if all.old.len().saturating_mul(all.new.len()) <= MAX_SCORED {
            all.old.iter().flat_map(|&a| all.new.iter().map(move |&b| (a, b))).collect()
        } else {
            all.old.into_iter().zip(all.new).collect()
        };
        let mut scored: Vec<_> =
            candidates.into_iter().filter_map(|(a, b)| Some((likeness(&old[a], &new[b])?, a, b))).collect();
        scored.sort_by_key(|&(score, a, b)| (std::cmp::Reverse(score), a.abs_diff(b), a));
        scored.into_iter().for_each(|(_, a, b)| self.add(a, b));
    }

    /// Where as many came as went, each took the place of one.
    fn add_in_place(&mut self, gaps: &[Gap], may_pair: impl Fn(usize, usize) -> bool) {
        for gap in gaps {
            let Gap { old, new } = self.unpaired(std::slice::from_ref(gap));
            if old.len() == new.len() {
                old.into_iter().zip(new).filter(|&(a, b)| may_pair(a, b)).for_each(|(a, b)| self.add(a, b));
            }
        }
    }

    fn edits(&self, gaps: &[Gap]) -> Vec<Edit> {
        let mut edits = Vec::new();
        for gap in gaps {
            let removed = gap.old.iter().filter(|at| !self.paired_old.contains(at));
            edits.extend(removed.map(|&at| Edit { old: Some(at), new: None }));
            edits.extend(gap.new.iter().map(|&at| Edit { old: self.old_of.get(&at).copied(), new: Some(at) }));
        }
        edits
    }
}

/// How alike two objects are, in thousandths. `None` when they are not the same thing changed.
fn likeness(old: &Value, new: &Value) -> Option<usize> {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return None };
    let is_blank = |value: &Value| match value {
        Value::Null | Value::Unknown => true,
        Value::Text(text) => text.as_str().is_empty(),
        Value::List(items) => items.is_empty(),
        _ => false,
    };
    let (mut equal, mut compared, mut same_name) = (0, 0, false);
    for (key, before) in old {
        let after = new.binary_search_by(|member| member.0.order(key)).ok().map(|at| &new[at].1);
        if after == Some(&Value::Unknown) || (is_blank(before) && after.is_none_or(is_blank)) {
            continue;
        }
        compared += 1;
        if after == Some(before) {
            equal += 1;
            same_name |= matches!(key.as_str(), "name" | "Name" | "id" | "Sid" | "key" | "Key");
        }
    }
    (same_name || (equal > 0 && equal * 2 >= compared)).then(|| usize::from(same_name) * 1000 + equal * 1000 / compared)
}
