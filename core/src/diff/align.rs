//! List alignment: deciding which old element of a list corresponds to which new one.

use std::collections::VecDeque;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use terragucci_catalog::Role;
use terragucci_model::buckets::bucketed;

use super::identity;
use crate::redact::Value;

/// The most elements, on both sides together, that the quadratic alignment takes.
const MAX_ALIGNED: usize = 4_000;
/// The most pairs of a removed and an added object that are scored for likeness.
const MAX_SCORED: usize = 10_000;

/// A removal, an addition, or with both positions a changed or moved element.
#[derive(Debug, PartialEq)]
pub(super) struct Pairing {
    pub old: Option<usize>,
    pub new: Option<usize>,
    /// It passes other elements on its way.
    pub is_moved: bool,
}

impl Pairing {
    pub fn position(&self) -> usize {
        self.new.or(self.old).unwrap_or(0)
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Alignment {
    Pairings(Vec<Pairing>),
    /// The same elements in another order.
    Reordered,
    TooLarge,
}

/// A stretch where the lists differ: the positions of its removed (`old`) and added (`new`) elements.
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
    pairs.add_named(&gaps, old, new);
    pairs.add_alike(&gaps, old, new);
    // Two objects with nothing in common are shown as a removal and an addition. The exception is a list of one, which
    // is how Terraform writes a single nested block.
    let is_block = old.len() == 1 && new.len() == 1;
    pairs.add_in_place(&gaps, |a, b| is_block || !matches!((&old[a], &new[b]), (Value::Object(_), Value::Object(_))));
    Alignment::Pairings(pairs.pairings(&gaps))
}

pub(super) fn align_lines(old: &[Value], new: &[Value]) -> Alignment {
    let [old_ids, new_ids] = content_ids(old, new);
    let Some(gaps) = gaps(&old_ids, &new_ids) else { return Alignment::TooLarge };
    let mut pairs = Pairs::default();
    pairs.add_moved(&gaps, &old_ids, &new_ids);
    pairs.add_in_place(&gaps, |_, _| true);
    Alignment::Pairings(pairs.pairings(&gaps))
}

/// Gives equal elements the same number, so that the alignment compares integers and not values.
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
    for position in gaps.iter_mut().flat_map(|gap| gap.old.iter_mut().chain(&mut gap.new)) {
        *position += start;
    }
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

/// Finds the gaps in linear time, for lists too long for Myers. `None` when their common elements changed order.
fn gaps_in_order(old: &[u32], new: &[u32]) -> Option<Vec<Gap>> {
    let mut surplus = HashMap::<u32, i64>::default();
    for id in old {
        *surplus.entry(*id).or_default() += 1;
    }
    for id in new {
        *surplus.entry(*id).or_default() -= 1;
    }
    // Uses up one surplus copy of an element on the old side (`sign` 1) or the new side (-1), if there is one.
    let mut take_surplus = |id: Option<&u32>, sign: i64| match id.and_then(|id| surplus.get_mut(id)) {
        Some(count) if count.signum() == sign => {
            *count -= sign;
            true
        }
        _ => false,
    };
    let mut gaps = Vec::new();
    let mut gap = Gap::default();
    let (mut a, mut b) = (0, 0);
    while a < old.len() || b < new.len() {
        if old.get(a) == new.get(b) {
            if !gap.old.is_empty() || !gap.new.is_empty() {
                gaps.push(std::mem::take(&mut gap));
            }
            a += 1;
            b += 1;
        } else if take_surplus(old.get(a), 1) {
            gap.old.push(a);
            a += 1;
        } else if take_surplus(new.get(b), -1) {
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

    /// Pairs a removed element with an equal added one: it only moved.
    fn add_moved(&mut self, gaps: &[Gap], old_ids: &[u32], new_ids: &[u32]) {
        let all = self.unpaired(gaps);
        let mut left = HashMap::<u32, VecDeque<usize>>::default();
        for &at in &all.old {
            left.entry(old_ids[at]).or_default().push_back(at);
        }
        for new in all.new {
            if let Some(old) = left.get_mut(&new_ids[new]).and_then(VecDeque::pop_front) {
                self.add(old, new);
            }
        }
    }

    /// Pairs the elements that have the same name, where no other on either side has it.
    fn add_named(&mut self, gaps: &[Gap], old: &[Value], new: &[Value]) {
        let all = self.unpaired(gaps);
        let named = |positions: Vec<usize>, side: &[Value]| {
            bucketed(positions.into_iter().filter_map(|at| Some((identity::name(&side[at], false)?, at))))
        };
        let old_named: HashMap<_, _> = named(all.old, old).into_iter().collect();
        for (name, new_positions) in named(all.new, new) {
            if let (Some(&[old]), &[new]) = (old_named.get(&name).map(Vec::as_slice), &new_positions[..]) {
                self.add(old, new);
            }
        }
    }

    /// Pairs similar objects, best match first. It looks across gaps, because a changed element of a set may sort to
    /// another position.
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
        for (_, a, b) in scored {
            self.add(a, b);
        }
    }

    /// Pairs the remaining elements by position, in each gap that has as many added as removed.
    fn add_in_place(&mut self, gaps: &[Gap], may_pair: impl Fn(usize, usize) -> bool) {
        for gap in gaps {
            let Gap { old, new } = self.unpaired(std::slice::from_ref(gap));
            if old.len() == new.len() {
                for (a, b) in old.into_iter().zip(new) {
                    if may_pair(a, b) {
                        self.add(a, b);
                    }
                }
            }
        }
    }

    fn pairings(&self, gaps: &[Gap]) -> Vec<Pairing> {
        let mut pairings = Vec::new();
        for gap in gaps {
            let (removed, kept): (Vec<usize>, Vec<_>) = gap.old.iter().partition(|at| !self.paired_old.contains(at));
            pairings.extend(removed.into_iter().map(|at| Pairing { old: Some(at), new: None, is_moved: false }));
            let sources = Vec::from_iter(gap.new.iter().filter_map(|at| self.old_of.get(at).copied()));
            let moved = out_of_order(&kept, &sources);
            for &at in &gap.new {
                let old = self.old_of.get(&at).copied();
                pairings.push(Pairing { old, new: Some(at), is_moved: old.is_some_and(|old| moved.contains(&old)) });
            }
        }
        pairings
    }
}

/// The fewest of the positions `now` that have come from elsewhere, or must go for the rest to be in the order `before`.
fn out_of_order(before: &[usize], now: &[usize]) -> foldhash::HashSet<usize> {
    let [before_ids, now_ids] = [before, now].map(|side| Vec::from_iter(side.iter().map(|at| *at as u32)));
    match gaps(&before_ids, &now_ids) {
        Some(gaps) => gaps.iter().flat_map(|gap| &gap.new).map(|at| now[*at]).collect(),
        None => now.iter().copied().collect(),
    }
}

/// How similar two objects are: the thousandths of their members that are equal, plus 1,000 for an equal name or id.
/// `None` when they are too different to be versions of one object.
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
            same_name |= Role::ElementId.has(key.as_str());
        }
    }
    (same_name || (equal > 0 && equal * 2 >= compared)).then(|| usize::from(same_name) * 1000 + equal * 1000 / compared)
}
