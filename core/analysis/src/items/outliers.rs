//! Giving each outlier to the item of its change, or to one for all that is odd in its root.

use foldhash::{HashMap, HashSet};
use terragucci_model::buckets::bucketed;
use terragucci_model::path::names;
use terragucci_model::schema::{Edit, Finding, InputFormat, Json, Leaf, Outlier, OutlierKind};

use super::{Gravity, Item, Material, Spot};
use crate::names::Names;

pub(super) fn add<'a>(items: &mut Vec<Item<'a>>, material: &Material<'a, '_>) {
    let members = items.iter().enumerate().flat_map(|(at, item)| item.causes.iter().map(move |it| (it.spot, at)));
    let owners: HashMap<_, _> = members.filter(|_| !material.outliers.is_empty()).collect();
    let has_one_root = material.index.is_some_and(|index| index.report.roots.len() == 1);
    let followers = items.iter().flat_map(|item| &item.followers).map(|member| member.spot);
    let followers: HashSet<_> = followers.filter(|_| !material.outliers.is_empty()).collect();
    // An object that comes with another change is explained by that.
    let is_explained = |outlier: &Outlier, edit: Option<&Edit>| {
        outlier.kind == OutlierKind::Rare
            && edit.is_some_and(|edit| edit.address.is_some())
            && outlier.places.iter().all(|place| followers.contains(&Spot::from(place)))
    };
    let mut loose = Vec::new();
    for &(outlier, edit) in material.outliers.iter().filter(|(outlier, edit)| !is_explained(outlier, *edit)) {
        let owner = |place| owners.get(&Spot::from(place)).copied();
        let first = outlier.places.first().and_then(owner).filter(|_| outlier.kind != OutlierKind::Missing);
        // An item of many updates would bury what is odd in another of their values.
        let is_about = |at: &usize| {
            let (item, path) = (&items[*at], edit.and_then(|edit| edit.path.as_deref()));
            let is_judged = |finding: &&Finding| {
                path.zip(finding.path.as_deref()).is_none_or(|(own, judged)| names(own).join(".").starts_with(judged))
            };
            item.causes.len() <= outlier.places.len()
                || item.causes[0].named.is_some()
                || item.findings.is_empty()
                || item.findings.iter().any(is_judged)
        };
        match first.filter(|_| outlier.places.iter().all(|place| owner(place) == first)).filter(is_about) {
            Some(at) => {
                items[at].outliers.push((outlier, edit));
                items[at].gravity = items[at].gravity.min(Gravity::Outlier);
            }
            None => loose.push((outlier, edit)),
        }
    }

    // Outliers go together if they share a root, or if each has what the other should.
    let mut sets = Sets((0..loose.len()).collect());
    let (mut by_unit, mut by_values, mut swaps) = (HashMap::default(), HashMap::default(), Vec::new());
    for (position, (outlier, _)) in loose.iter().enumerate() {
        for place in &outlier.places {
            sets.join(
                position,
                *by_unit.entry(if has_one_root { &place.address } else { &place.root }).or_insert(position),
            );
        }
        if let Some([has, expected]) = values(outlier, material.format) {
            if let Some(&other) = by_values
                .get(&[expected.clone(), has.clone()])
                .filter(|other: &&usize| are_a_pair(outlier, loose[**other].0))
            {
                sets.join(position, other);
                swaps.push(position);
            }
            by_values.insert([has, expected], position);
        }
    }
    let swaps = Vec::from_iter(swaps.into_iter().map(|position| sets.first(position)));
    for (first, outliers) in bucketed((0..loose.len()).map(|position| (sets.first(position), loose[position]))) {
        items.push(Item { gravity: Gravity::Outlier, outliers, is_swap: swaps.contains(&first), ..Item::default() });
    }
}

/// Two values of one object can be swapped, and so can one value of two.
fn are_a_pair(a: &Outlier, b: &Outlier) -> bool {
    let path = |outlier: &Outlier| outlier.leaf.as_ref().map(|leaf| leaf.path.clone());
    // A flag is always what some other peers have, so it is a swap only between the copies of one thing.
    let is_flag =
        a.leaf.as_ref().and_then(|leaf| leaf.after.as_ref()).is_some_and(|it| matches!(it.as_json(), "true" | "false"));
    let stem = |outlier: &Outlier| outlier.places[0].root.replacen(outlier.among.as_deref().unwrap_or_default(), "", 1);
    if path(a) == path(b) { !is_flag || stem(a) == stem(b) } else { a.places == b.places && !is_flag }
}

/// What an outlier has, and what it would have if it followed its peers.
fn values(outlier: &Outlier, format: InputFormat) -> Option<[String; 2]> {
    if let Some((part, usual)) = outlier.part.clone().zip(outlier.usual_part.clone()) {
        return Some([part, usual]);
    }
    let place = outlier.places.first().filter(|_| !outlier.varies)?;
    let names = Names::of_place(&place.root, &place.address, format);
    let value =
        |leaf: &Option<Leaf>| Some(names.restore(leaf.as_ref()?.after.as_ref().map(Json::as_json)?).into_owned());
    Some([value(&outlier.leaf)?, value(&outlier.usual)?])
}

/// Disjoint sets of positions. Each position points at an earlier one of its set, or at itself.
struct Sets(Vec<usize>);

impl Sets {
    fn first(&self, mut position: usize) -> usize {
        while self.0[position] != position {
            position = self.0[position];
        }
        position
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b)] = a.min(b);
    }
}
